/** Machine APIs for the sandbox: `installCrds`, then `startPool` for Machines, Nodes and simulated controllers. */
export { controllerUser } from './actor.js';
export { bestCrds, installCrds, installSmallCrd, removeCrds, type CrdSource } from './crds.js';
export { olderOpenShiftPin, updatingInPlace } from './deletion-order.js';
export { startPool, type Pool, type PoolOptions } from './pool.js';
export { openShift, v1beta1, v1beta2, type PoolKind, type Provider } from './providers.js';
export { forEachProvider, usePools } from './suites.js';
