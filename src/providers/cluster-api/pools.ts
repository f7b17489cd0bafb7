import { controllerOf } from '../../api/object.js';
import { controllingPool, type PoolKind } from '../pool.js';
import { clusterApi } from './provider.js';

export const machineDeployments = controllingPool(clusterApi.group, 'machinedeployments', 'MachineDeployment');

export const machineSets: PoolKind = {
  ...controllingPool(clusterApi.group, 'machinesets', 'MachineSet'),
  passOf: (set) =>
    controllerOf(set)?.kind === machineDeployments.kind
      ? { reason: 'ControlledMachineSet', message: 'its MachineDeployment and Machines are gated' }
      : undefined,
};
