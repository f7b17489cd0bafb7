import { LRUCache } from 'lru-cache';
import type { Clock } from './clock.js';

const MAX_ENTRIES = 5000;

/** For what is not watched: callers share a read, and its error, for a short time. */
export class RecentReads<T> {
  private readonly reads = new LRUCache<string, { began: number; result: Promise<T> }>({ max: MAX_ENTRIES });

  constructor(
    private readonly clock: Clock,
    private readonly freshMs = 2000,
  ) {}

  /** With `live`, no earlier read answers. */
  get(key: string, live: boolean, read: () => Promise<T>): Promise<T> {
    const now = this.clock.monotonic();
    const known = this.reads.get(key);
    if (known && !live && now - known.began < this.freshMs) return known.result;
    const result = read();
    this.reads.set(key, { began: now, result });
    return result;
  }
}
