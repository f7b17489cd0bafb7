// Whether a pod came before or after a cordon or a proof. Pods are told apart by UID, since their times and a Drain's
// come from different clocks. Only a proof of version 0.1, which recorded no UIDs, is still checked by time.
import type { DrainStatus, LandedPod } from '../../api/drain.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import { instant } from '../../api/time.js';
import type { Pod } from '../../kube/resources.js';
import { arrivalOf, toleratesCordon } from '../../kube/pods.js';

/** How often a controller's pods are evicted after they have landed on the cordoned node, before that counts as a loop. */
const MAX_LANDINGS = 2;

type PodTest = (pod: Pod) => boolean;

/** Its controller would replace it, and the replacement could land on the cordoned node. */
function canReturn(pod: Pod): boolean {
  const controller = controllerOf(pod);
  return controller !== undefined && controller.kind !== 'DaemonSet' && toleratesCordon(pod);
}

export function podsThatCanReturn(pods: readonly Pod[]): string[] {
  return pods.filter(canReturn).map(({ metadata }) => metadata.uid);
}

function landedAfterCordon(pod: Pod, { podsAtCordon, phase, startTime }: DrainStatus): boolean {
  if (!canReturn(pod)) return false;
  if (podsAtCordon) return !podsAtCordon.includes(pod.metadata.uid);
  return phase === 'Drained' && startTime !== undefined && arrivalOf(pod) > instant(startTime);
}

/** Returns the test for a pod whose eviction would only bring another. Version 0.1 took every landing for that. */
export function keepsLandingOf(status: DrainStatus = {}): PodTest {
  const { landedPods, phase } = status;
  return (pod) => {
    if (!landedAfterCordon(pod, status)) return false;
    if (!landedPods) return phase === 'Drained';
    const earlier = landedPods.filter(({ owner }) => owner === controllerOf(pod)?.uid);
    return earlier.some(({ round }) => round >= MAX_LANDINGS) && !earlier.some(({ uid }) => uid === pod.metadata.uid);
  };
}

/** The list with the pods that have newly landed and are to be evicted. The same list if there are none. */
export function withLandings(status: DrainStatus & { landedPods: LandedPod[] }, pods: readonly Pod[]): LandedPod[] {
  const { landedPods } = status;
  const keepsLanding = keepsLandingOf(status);
  const isNew = (pod: Pod): boolean =>
    landedAfterCordon(pod, status) && !keepsLanding(pod) && !landedPods.some(({ uid }) => uid === pod.metadata.uid);
  const arrivals = pods.filter(isNew);
  if (arrivals.length === 0) return landedPods;
  const running = new Set(pods.filter((pod) => !isTerminating(pod)).map(({ metadata }) => metadata.uid));
  const entryOf = (pod: Pod): LandedPod => {
    const owner = controllerOf(pod)?.uid ?? '';
    const evicted = landedPods.filter((each) => each.owner === owner && !running.has(each.uid));
    return { uid: pod.metadata.uid, owner, round: Math.max(0, ...evicted.map(({ round }) => round)) + 1 };
  };
  return [...landedPods, ...arrivals.map(entryOf)];
}

/** Whether the Drain's TimedOut or Forced proof lets this pod go with the node. */
export function isExcused(pod: Pod, { excusedPods, finishTime }: DrainStatus): boolean {
  if (excusedPods) return excusedPods.includes(pod.metadata.uid);
  // Arrival times are whole seconds: a pod from the proof's own second counts as newer.
  return arrivalOf(pod) < Math.floor(instant(finishTime) / 1000) * 1000;
}
