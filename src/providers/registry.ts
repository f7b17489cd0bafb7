import { controllerOf } from '../api/object.js';
import { clusterApi } from './cluster-api/provider.js';
import { isRollingOut } from './cluster-api/rollout.js';
import { nodePools } from './hypershift/node-pool.js';
import { mirroredSetPass } from './openshift/mirror.js';
import { openShift } from './openshift/provider.js';
import { controllingPool, type PoolKind } from './pool.js';
import type { Provider } from './provider.js';

export const PROVIDERS: readonly Provider[] = [clusterApi, openShift];

export const POOL_KINDS: readonly PoolKind[] = [
  {
    ...controllingPool(clusterApi.group, 'machinedeployments', 'MachineDeployment'),
    isRollingOut: (_client, deployment, machines, sets) => Promise.resolve(isRollingOut(deployment, machines, sets)),
  },
  {
    ...controllingPool(clusterApi.group, 'machinesets', 'MachineSet'),
    async passOf(client, set) {
      if (controllerOf(set)?.kind !== 'MachineDeployment') return mirroredSetPass(client, set);
      return { reason: 'ControlledMachineSet', message: 'its MachineDeployment and Machines are gated' };
    },
  },
  { ...controllingPool(openShift.group, 'machinesets', 'MachineSet'), passOf: mirroredSetPass },
  nodePools,
];

export function providerOf(apiVersion: string): Provider {
  const provider = PROVIDERS.find(({ group }) => apiVersion.startsWith(`${group}/`));
  if (!provider) throw new Error(`${apiVersion} is not a Machine API that draingate knows`);
  return provider;
}
