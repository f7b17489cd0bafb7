import * as clusterApiPools from './cluster-api/pools.js';
import { clusterApi } from './cluster-api/provider.js';
import { nodePools } from './hypershift/node-pool.js';
import * as openShiftPools from './openshift/pools.js';
import { openShift } from './openshift/provider.js';
import type { PoolKind } from './pool.js';
import type { Provider } from './provider.js';

export const PROVIDERS: readonly Provider[] = [clusterApi, openShift];

export const POOL_KINDS: readonly PoolKind[] = [
  clusterApiPools.machineDeployments,
  clusterApiPools.machineSets,
  openShiftPools.machineSets,
  nodePools,
];

export function providerOf(apiVersion: string): Provider {
  const provider = PROVIDERS.find(({ group }) => apiVersion.startsWith(`${group}/`));
  if (!provider) throw new Error(`${apiVersion} is not a Machine API that draingate knows`);
  return provider;
}
