import { controllerOf } from '../../api/object.js';
import { mirroredSetPass } from '../openshift/mirror.js';
import { controllingPool, type PoolKind } from '../pool.js';
import { clusterApi } from './provider.js';
import { isRollingOut } from './rollout.js';

export const machineDeployments: PoolKind = {
  ...controllingPool(clusterApi.group, 'machinedeployments', 'MachineDeployment'),
  isRollingOut: (_client, deployment, machines, sets) => Promise.resolve(isRollingOut(deployment, machines, sets)),
};

export const machineSets: PoolKind = {
  ...controllingPool(clusterApi.group, 'machinesets', 'MachineSet'),
  async passOf(client, set) {
    if (controllerOf(set)?.kind !== machineDeployments.kind) return mirroredSetPass(client, set);
    return { reason: 'ControlledMachineSet', message: 'its MachineDeployment and Machines are gated' };
  },
};
