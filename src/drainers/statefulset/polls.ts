import { LRUCache } from 'lru-cache';

/** More clusters than a policy can name. */
const MAX_CLUSTERS = 256;

/** Runs one poll at a time for each cluster, and shares it among all who asked before it began. */
export class Polls {
  /** The number of the latest poll to begin, of any cluster. To share later ones, read it before the first await. */
  last = 0;
  private readonly latest = new LRUCache<string, { sequence: number; result: Promise<unknown> }>({ max: MAX_CLUSTERS });

  /** The result of a poll that began after the one with this number. It starts one if there is none. */
  async share<T>(cluster: readonly unknown[], afterPoll: number, poll: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(cluster);
    const earlier = this.latest.get(key);
    if (earlier && earlier.sequence <= afterPoll) await Promise.allSettled([earlier.result]);
    const current = this.latest.get(key);
    if (current && current.sequence > afterPoll) return current.result as Promise<T>;
    const started = { sequence: ++this.last, result: poll() };
    this.latest.set(key, started);
    return started.result;
  }
}
