import { LRUCache } from 'lru-cache';

interface Read<T> {
  serial: number;
  result: Promise<T>;
}

/** More than a policy can name. */
const MAX_CLUSTERS = 256;

/** Runs one read at a time for each key, and gives it to every caller that it is fresh enough for. */
export class SharedReads<T> {
  private begun = 0;
  private readonly latest = new LRUCache<string, Read<T>>({ max: MAX_CLUSTERS });

  /** This moment, for `after`. */
  mark(): number {
    return this.begun;
  }

  /** The result of a read that began after the mark. */
  async after(mark: number, key: string, read: () => Promise<T>): Promise<T> {
    const earlier = this.latest.get(key);
    if (earlier && earlier.serial <= mark) await Promise.allSettled([earlier.result]);
    let current = this.latest.get(key);
    if (!current || current.serial <= mark) {
      current = { serial: ++this.begun, result: read() };
      this.latest.set(key, current);
    }
    return current.result;
  }
}
