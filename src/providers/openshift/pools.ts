import { controllingPool, type PoolKind } from '../pool.js';
import { mirroredSetPass } from './mirror.js';
import { openShift } from './provider.js';

export const machineSets: PoolKind = {
  ...controllingPool(openShift.group, 'machinesets', 'MachineSet'),
  passOf: mirroredSetPass,
};
