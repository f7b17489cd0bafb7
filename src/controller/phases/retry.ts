// When a drain that has failed is tried again, and on which pods.
import type { Blocker } from '../../api/blocker.js';
import type { DrainStatus } from '../../api/drain.js';
import { currentCause, proceedsAtDeadline, retryAt } from '../deadlines.js';
import type { DrainScope } from '../scope.js';

/** A controller may ask every second, and the question whether a failed drain is still blocked costs calls. */
export const BLOCKER_CHECK_EVERY_MS = 5000;

/** It has failed, and its Machine's controller still wants it. That controller may not ask again for a long time. */
export function awaitsRetry({ status, observed }: DrainScope): boolean {
  return status.phase === 'Failed' && !status.goneTime && currentCause(status, observed) !== undefined;
}

/** The fields that make the next attempt a retry. */
export function retryFields({ failures = 1, blockers = [] }: DrainStatus): DrainStatus {
  return { failures, retryPods: podsToRetry(blockers) };
}

/** Returns 0 if a retry is due, a longer wait if the request is kept until the next check, and otherwise nothing. */
export async function untilRetry(scope: DrainScope): Promise<number | undefined> {
  const { status } = scope;
  const { target, machine, error } = scope.observed;
  if (error) return undefined;
  // The wait before a retry keeps a node from being drained in vain. An attempt that will proceed is not in vain.
  const hadToFail = (status.onTimeout ?? 'Fail') === 'Fail';
  const willProceed = target && proceedsAtDeadline(target, machine);
  if ((hadToFail && willProceed) || scope.now >= retryAt(status)) return 0;
  const checkInMs = BLOCKER_CHECK_EVERY_MS - scope.msSince('blockerCheck');
  if (checkInMs > 0) return checkInMs;
  const haveCleared = await scope.drainer.blockersCleared(scope.drain);
  scope.noteTime('blockerCheck');
  return haveCleared ? 0 : undefined;
}

/** The pods that held a failed attempt. None if time alone frees one of them, which may take longer than a retry lasts. */
function podsToRetry(blockers: readonly Blocker[]): string[] | undefined {
  if (blockers.some(({ reason, until }) => reason === 'Notice' || until !== undefined)) return undefined;
  const pods = blockers.flatMap(({ uid, reason }) => (uid && reason !== 'NeverAttempted' ? uid : []));
  return pods.length > 0 ? pods : undefined;
}
