import { LRUCache } from 'lru-cache';

interface Read<T> {
  serial: number;
  result: Promise<T>;
}

/** More clusters than a policy can name. */
const MAX_CLUSTERS = 256;

/** Runs one read at a time for each key, and shares it among the callers that took their mark before it began. */
export class SharedReads<T> {
  private readsStarted = 0;
  private readonly latest = new LRUCache<string, Read<T>>({ max: MAX_CLUSTERS });

  /** Marks the present moment in the order of reads, for `after`. */
  mark(): number {
    return this.readsStarted;
  }

  /** Returns the result of a read that began after the mark, and starts one if there is none. */
  async after(mark: number, key: string, read: () => Promise<T>): Promise<T> {
    const earlier = this.latest.get(key);
    if (earlier && earlier.serial <= mark) await Promise.allSettled([earlier.result]);
    let current = this.latest.get(key);
    if (!current || current.serial <= mark) {
      current = { serial: ++this.readsStarted, result: read() };
      this.latest.set(key, current);
    }
    return current.result;
  }
}
