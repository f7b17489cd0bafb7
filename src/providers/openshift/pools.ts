import { controllingPool } from '../pool.js';
import { openShift } from './provider.js';

export const machineSets = controllingPool(openShift.group, 'machinesets', 'MachineSet');
