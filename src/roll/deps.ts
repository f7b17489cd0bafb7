import type { MaintenancePlan } from '../api/maintenance-plan.js';
import type { Roll } from '../api/roll.js';
import type { ControllerDeps } from '../controller/deps.js';
import type { Informer } from '../kube/informer.js';

/** What rolls and plans work with, for one term of the Lease. */
export interface RollDeps extends Pick<
  ControllerDeps,
  'client' | 'drains' | 'drainers' | 'drainPauses' | 'policy' | 'events' | 'log'
> {
  rolls: Informer<Roll>;
  plans: Informer<MaintenancePlan>;
}
