import { controllerOf } from '../../api/object.js';
import type { Pod } from '../../kube/resources.js';
import { toleratesCordon } from '../../kube/pods.js';

const MAX_ROUNDS = 3;

interface Arrival {
  /** 0 for a pod that was there before; otherwise one more than the last evicted pod of its controller. */
  round: number;
  /** On the monotonic clock. */
  firstCallAt?: number;
}

/** Keeps a drain from looping on controllers that bind their pods to the cordoned node themselves. */
export class Returns {
  private readonly arrivals = new Map<string, Arrival>();
  /** By controller UID: the highest round that has been evicted. */
  private readonly evictedRounds = new Map<string, number>();
  /** By controller UID: when the newest of its pods on the node was created, by the API server's clock. */
  private readonly newestPods = new Map<string, string>();

  observe(pods: readonly Pod[], now: number): void {
    for (const pod of pods) {
      const { uid, creationTimestamp } = pod.metadata;
      if (this.arrivals.has(uid)) continue;
      const owner = controllerOf(pod)?.uid ?? '';
      const evictedRound = toleratesCordon(pod) ? undefined : this.evictedRounds.get(owner);
      const isNewest = creationTimestamp > (this.newestPods.get(owner) ?? '');
      if (isNewest) this.newestPods.set(owner, creationTimestamp);
      // A pod that is no newer than one already seen here may have been bound late, and then replaces nothing.
      // Creation times are whole seconds. Its eviction waits for one, so that a successor is plainly newer.
      const arrival = isNewest ? { round: (evictedRound ?? -1) + 1 } : { round: 0, firstCallAt: now + 1000 };
      this.arrivals.set(uid, evictedRound === undefined ? { round: 0 } : arrival);
    }
  }

  firstCallAt({ metadata }: Pod): number {
    return this.arrivals.get(metadata.uid)?.firstCallAt ?? 0;
  }

  evicting(pod: Pod): void {
    const owner = controllerOf(pod)?.uid;
    const round = this.arrivals.get(pod.metadata.uid)?.round ?? 0;
    if (owner) this.evictedRounds.set(owner, Math.max(round, this.evictedRounds.get(owner) ?? 0));
  }

  keepsReturning({ metadata }: Pod): boolean {
    return (this.arrivals.get(metadata.uid)?.round ?? 0) >= MAX_ROUNDS;
  }
}
