import { LRUCache } from 'lru-cache';
import type { Clock } from './clock.js';

const MAX_ENTRIES = 5000;

/** For what is not watched: callers share a read, and its error, for a short time. */
export class RecentReads<T> {
  private readonly reads: LRUCache<string, { began: number; result: Promise<T> }>;

  constructor(
    private readonly clock: Clock,
    private readonly freshMs = 2000,
    max = MAX_ENTRIES,
  ) {
    this.reads = new LRUCache({ max });
  }

  /** With `live`, no earlier read answers. */
  get(key: string, live: boolean, read: () => Promise<T>): Promise<T> {
    return this.since(key, live ? Infinity : this.clock.monotonic() - this.freshMs, read);
  }

  /** Only a read that began after this time answers. It is on the monotonic clock. */
  since(key: string, time: number, read: () => Promise<T>): Promise<T> {
    const known = this.reads.get(key);
    if (known && known.began > time) return known.result;
    const began = this.clock.monotonic();
    const result = read();
    this.reads.set(key, { began, result });
    return result;
  }
}
