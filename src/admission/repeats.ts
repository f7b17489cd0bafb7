import { LRUCache } from 'lru-cache';
import { digest } from '../api/names.js';
import type { Removal } from '../requests/removal.js';

/** The API server repeats a review as soon as it has read the object again. */
const REPEATED_WITHIN_MS = 1000;

const keyOf = ({ user, operation, uid }: Removal): string => `${operation} ${uid} ${user}`;
const specOf = ({ object }: Removal): string => digest(JSON.stringify(object?.spec ?? null));

/**
 * The API server has a request reviewed again if its object changed during the review, as a Node does when it is cordoned.
 * No field says so, but the second review follows at once, and shows a newer version of the object.
 */
export class RepeatedReviews {
  private readonly answered = new LRUCache<string, { version?: string; spec: string; at: number }>({ max: 2048 });

  /** Call it when the review arrives. */
  isRepeat(removal: Removal): boolean {
    const version = removal.oldObject?.metadata.resourceVersion;
    if (removal.dryRun || version === undefined) return false;
    const key = keyOf(removal);
    const last = this.answered.get(key);
    if (!last) return false;
    this.answered.delete(key);
    return (
      last.version !== version && performance.now() - last.at < REPEATED_WITHIN_MS && last.spec === specOf(removal)
    );
  }

  /** For an answer after which the API server may ask again. */
  expect(removal: Removal): void {
    const version = removal.oldObject?.metadata.resourceVersion;
    if (!removal.dryRun) this.answered.set(keyOf(removal), { version, spec: specOf(removal), at: performance.now() });
  }
}
