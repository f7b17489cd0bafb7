import { blocked, type Blocker } from '../../../api/blocker.js';
import type { Drain } from '../../../api/drain.js';
import { API_VERSION } from '../../../api/names.js';
import { isTerminating, type OwnerReference } from '../../../api/object.js';
import type { Clock } from '../../../kube/clock.js';
import type { Pod } from '../../../kube/resources.js';
import { subjectOf } from '../../../kube/pods.js';
import type { NoRoom } from '../../../scheduling/room.js';
import type { ClusterPlaceholders } from './cluster-placeholders.js';
import { placeholderNameOf } from './placeholder-pod.js';

/** A little more than the scheduler's longest back-off. After that, a placeholder is Pending for a reason of its own. */
const WAIT_FOR_SCHEDULER_MS = 15_000;

/** An owner must be in the same cluster, which a Drain is only for that cluster's own Nodes. */
function ownerFor({ metadata, spec: { target }, status }: Drain): OwnerReference {
  return target.cluster
    ? { apiVersion: 'v1', kind: 'Node', name: target.name, uid: status?.uid ?? '' }
    : { apiVersion: API_VERSION, kind: 'Drain', name: metadata.name, uid: metadata.uid };
}

/** The placeholder pods of one drain. */
export class DrainPlaceholders {
  /** By the placeholder's name: since when the room check has found room for its pod, on the monotonic clock. */
  private readonly asked = new Map<string, { hasRoomSince?: number }>();

  constructor(
    private readonly cluster: ClusterPlaceholders,
    private readonly clock: Clock,
    private readonly drain: Drain,
  ) {}

  /** Asks for a placeholder for the pod. Returns its blocker with a word on that. */
  ask(pod: Pod, needs: NoRoom['needs'], blocker: Blocker): Blocker {
    const { cluster, drain } = this;
    const name = placeholderNameOf(pod);
    this.asked.set(name, {});
    cluster.ask(name, { pod, needs, drain: drain.metadata.name, owner: ownerFor(drain) });
    const [placeholder, error] = [cluster.get(name), cluster.errorOf(name)];
    const note = placeholder
      ? `Pod ${placeholder.metadata.namespace}/${name} asks an autoscaler for one.`
      : error && `No placeholder pod can ask an autoscaler for one: ${error}`;
    return note ? blocked(subjectOf(pod), 'NoRoom', `${blocker.message} ${note}`) : blocker;
  }

  /** For a pod that now has room. Other Pending pods may be about to take that, which only the scheduler knows. */
  whyToWait(pod: Pod): Blocker | undefined {
    if (this.asked.size === 0) return undefined;
    const name = placeholderNameOf(pod);
    const [state, now] = [this.asked.get(name), this.clock.monotonic()];
    if (!state) return undefined;
    this.cluster.keepOnly(name);
    if (!this.isPending(name)) return undefined;
    state.hasRoomSince ??= now;
    if (now - state.hasRoomSince >= WAIT_FOR_SCHEDULER_MS) return undefined;
    return blocked(
      subjectOf(pod),
      'NoRoom',
      'There is room now. It is evicted once its placeholder pod has been scheduled.',
    );
  }

  /** A placeholder keeps its node from being scaled down until its pod has gone. One that has no node is not needed that long. */
  keepFor(pods: readonly Pod[]): void {
    if (this.asked.size === 0) return;
    const needed = pods.filter((pod) => !isTerminating(pod) || !this.isPending(placeholderNameOf(pod)));
    const kept = new Set(needed.map(placeholderNameOf));
    for (const name of this.asked.keys()) {
      if (kept.has(name)) continue;
      this.asked.delete(name);
      this.cluster.withdraw(name);
    }
  }

  private isPending(name: string): boolean {
    const placeholder = this.cluster.get(name);
    return placeholder !== undefined && !placeholder.spec?.nodeName;
  }
}
