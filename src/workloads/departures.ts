import type { Clock } from '../kube/clock.js';

/** Longer than any read of a workload is relied on. */
const REMEMBERED_MS = 5 * 60_000;

/**
 * The pods that the drains of one cluster have begun to move: given notice, released or evicted. A read of their workload
 * may not show that yet. Each is entered before its move starts, so no two drains count on each other's pod.
 */
export class Departures {
  /** By workload key, the UIDs of its pods. */
  private readonly byWorkload = new Map<string, Set<string>>();
  /** By pod UID, oldest first: the pods whose drains have let go of them. */
  private readonly ended = new Map<string, { workload: string; at: number }>();

  constructor(private readonly clock: Clock) {}

  /** The UIDs of a workload's departing pods. */
  of(workload: string): ReadonlySet<string> | undefined {
    this.forgetOld();
    return this.byWorkload.get(workload);
  }

  add(workload: string, uid: string): void {
    this.byWorkload.set(workload, (this.byWorkload.get(workload) ?? new Set<string>()).add(uid));
    this.ended.delete(uid);
  }

  /** The pod stays after all. */
  remove(workload: string, uid: string): void {
    const uids = this.byWorkload.get(workload);
    if (uids?.delete(uid) && uids.size === 0) this.byWorkload.delete(workload);
  }

  /** The pod has been evicted. It is forgotten once no read can still show it. */
  expire(workload: string, uid: string): void {
    this.ended.set(uid, { workload, at: this.clock.monotonic() });
  }

  private forgetOld(): void {
    for (const [uid, { workload, at }] of this.ended) {
      if (this.clock.monotonic() - at < REMEMBERED_MS) return;
      this.ended.delete(uid);
      this.remove(workload, uid);
    }
  }
}
