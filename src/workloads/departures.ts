import type { Clock } from '../kube/clock.js';

/** Longer than any read of a workload is relied on. */
const REMEMBERED_MS = 5 * 60_000;

/**
 * The pods that the drains of one cluster have begun to move: given notice, released or evicted. A read of their workload
 * may not show that yet. Each is entered before its move starts, so no two drains count on each other's pod.
 */
export class Departures {
  /** By pod UID. `forgetAt` is on the monotonic clock. */
  private readonly pods = new Map<string, { workload: string; forgetAt: number }>();

  constructor(private readonly clock: Clock) {}

  has(uid: string): boolean {
    return this.clock.monotonic() < (this.pods.get(uid)?.forgetAt ?? -Infinity);
  }

  countOf(workload: string): number {
    return [...this.pods].filter(([uid, departure]) => departure.workload === workload && this.has(uid)).length;
  }

  add(workload: string, uid: string): void {
    this.pods.set(uid, { workload, forgetAt: Infinity });
  }

  /** The pod stays after all. */
  remove(uid: string): void {
    this.pods.delete(uid);
  }

  /** The pod may have been evicted. It is forgotten once no read can still show it. */
  expire(uid: string): void {
    const [departure, now] = [this.pods.get(uid), this.clock.monotonic()];
    if (departure) departure.forgetAt = now + REMEMBERED_MS;
    for (const [each, { forgetAt }] of this.pods) if (forgetAt <= now) this.pods.delete(each);
  }
}
