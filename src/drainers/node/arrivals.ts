// Whether a pod came before or after a cordon or a proof. Pods are told apart by UID, since their times and a Drain's
// come from different clocks. Only a proof of version 0.1, which recorded no UIDs, is still checked by time.
import type { DrainStatus } from '../../api/drain.js';
import { controllerOf } from '../../api/object.js';
import { instant } from '../../api/time.js';
import type { Pod } from '../../kube/resources.js';
import { arrivalOf, toleratesCordon } from './pods.js';

/** Answers only for pods that can return. */
export type CameAfterCordon = (pod: Pod) => boolean;

/** Its controller would replace it, and the replacement could land on the cordoned node. */
export function canReturn(pod: Pod): boolean {
  const controller = controllerOf(pod);
  return controller !== undefined && controller.kind !== 'DaemonSet' && toleratesCordon(pod);
}

export function podsThatCanReturn(pods: readonly Pod[]): string[] {
  return pods.filter(canReturn).map(({ metadata }) => metadata.uid);
}

export function cameAfterCordonOf({ podsAtCordon, phase, startTime }: DrainStatus = {}): CameAfterCordon {
  if (podsAtCordon) return ({ metadata }) => !podsAtCordon.includes(metadata.uid);
  if (phase === 'Drained' && startTime) return (pod) => arrivalOf(pod) > instant(startTime);
  return () => false;
}

/** Whether the Drain's TimedOut or Forced proof lets this pod go with the node. */
export function isExcused(pod: Pod, { excusedPods, finishTime }: DrainStatus): boolean {
  if (excusedPods) return excusedPods.includes(pod.metadata.uid);
  // Arrival times are whole seconds: a pod from the proof's own second counts as newer.
  return arrivalOf(pod) < Math.floor(instant(finishTime) / 1000) * 1000;
}
