import type { Pod } from '../../kube/resources.js';
import type { Terms } from '../drainer.js';
import { gracePeriodMsOf } from '../../kube/pods.js';

/** If the node goes at the deadline whatever is on it: the last moment at which this pod can still stop in order. */
export function lastChanceOf(pod: Pod, { deadline, onTimeout }: Terms): number {
  return onTimeout === 'Fail' ? Infinity : deadline - gracePeriodMsOf(pod);
}
