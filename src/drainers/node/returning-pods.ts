// Pods whose eviction only brings another to the cordoned node: they tolerate the cordon, or their template sets nodeName.
// Pods are told apart by UID, since their times and a Drain's come from different clocks.
import type { DrainStatus, LandedPod } from '../../api/drain.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import { toleratesCordon } from '../../kube/pods.js';
import type { Pod } from '../../kube/resources.js';
import type { DrainTask } from '../drainer.js';

/** How often a controller's pods are evicted after they have landed on the cordoned node, before that counts as a loop. */
const MAX_LANDINGS = 2;

type Landings = Pick<DrainStatus, 'podsAtCordon' | 'landedPods'>;

/** The UID of the controller that would replace the pod. */
function ownerOf(pod: Pod): string | undefined {
  const controller = controllerOf(pod);
  return controller?.kind === 'DaemonSet' ? undefined : controller?.uid;
}

export function podsThatCanReturn(pods: readonly Pod[]): string[] {
  return pods.filter((pod) => ownerOf(pod) && toleratesCordon(pod)).map(({ metadata }) => metadata.uid);
}

/** It came after the cordon, and is not among the landed pods that are evicted. */
function isUncounted(pod: Pod, { podsAtCordon, landedPods = [] }: Landings): boolean {
  const { uid } = pod.metadata;
  if (!podsAtCordon || !ownerOf(pod)) return false;
  return !podsAtCordon.includes(uid) && !landedPods.some((landed) => landed.uid === uid);
}

function isLooping(pod: Pod, landings: Landings): boolean {
  const hasLandedEnough = landings.landedPods?.some(
    ({ owner, round }) => round >= MAX_LANDINGS && owner === ownerOf(pod),
  );
  return hasLandedEnough === true && isUncounted(pod, landings);
}

/** The pods that have newly landed and are to be evicted. Those that land side by side are one round. */
function newlyLanded(pods: readonly Pod[], landings: Landings): LandedPod[] {
  const running = new Set(pods.filter((pod) => !isTerminating(pod)).map(({ metadata }) => metadata.uid));
  return pods
    .filter((pod) => isUncounted(pod, landings) && !isLooping(pod, landings))
    .map((pod) => {
      const owner = ownerOf(pod) ?? '';
      const evicted = landings.landedPods?.filter((each) => each.owner === owner && !running.has(each.uid)) ?? [];
      return { uid: pod.metadata.uid, owner, round: Math.max(0, ...evicted.map(({ round }) => round)) + 1 };
    });
}

/** A Drain stores the landings of the pods that tolerate the cordon, because a proof lets those stay. */
export function keepsReturningOf(status: Landings): (pod: Pod) => boolean {
  return (pod) => isLooping(pod, status) && toleratesCordon(pod);
}

/** Counts the pods that land on the node in the course of one drain. */
export class ReturningPods {
  private stored?: Required<Landings>;
  /** Of the pods that do not tolerate the cordon. They block a proof in any case, so this need not outlast a restart. */
  private readonly selfBound: Required<Landings> = { podsAtCordon: [], landedPods: [] };
  /** By controller UID: when the newest of those pods was created, by the API server's clock. */
  private readonly newest = new Map<string | undefined, string>();

  constructor(private readonly task: DrainTask) {}

  /** Takes all the pods of the node, and returns the test for one that keeps returning. */
  observe(pods: readonly Pod[]): (pod: Pod) => boolean {
    const stored = this.observeTolerating(pods.filter(toleratesCordon));
    this.observeSelfBound(pods.filter((pod) => !toleratesCordon(pod)));
    return (pod) => isLooping(pod, toleratesCordon(pod) ? stored : this.selfBound);
  }

  private observeTolerating(pods: readonly Pod[]): Landings {
    const { podsAtCordon = podsThatCanReturn(pods), landedPods = [] } = this.stored ?? this.task.drain().status ?? {};
    const landed = newlyLanded(pods, { podsAtCordon, landedPods });
    if (!this.stored || landed.length > 0) {
      this.stored = { podsAtCordon, landedPods: [...landedPods, ...landed] };
      this.task.note(this.stored);
    }
    return this.stored;
  }

  /** The scheduler may bind a pod just after the cordon. So only a pod newer than all its siblings here counts as a landing. */
  private observeSelfBound(pods: readonly Pod[]): void {
    const before = new Map(this.newest);
    for (const pod of pods.filter((each) => isUncounted(each, this.selfBound))) {
      const { uid, creationTimestamp: created } = pod.metadata;
      const owner = ownerOf(pod);
      if (created <= (before.get(owner) ?? created)) this.selfBound.podsAtCordon.push(uid);
      if (created > (this.newest.get(owner) ?? '') && !isLooping(pod, this.selfBound)) this.newest.set(owner, created);
    }
    this.selfBound.landedPods.push(...newlyLanded(pods, this.selfBound));
  }
}
