// Whether a denied request, or a controller that still wants its Machine deleted, begins another attempt.
import type { Blocker } from '../../api/blocker.js';
import type { DrainStatus } from '../../api/drain.js';
import { instant, parseDuration } from '../../api/time.js';
import { cameAfterEnd, isPending } from '../../requests/record.js';
import { proceedsAtDeadline, retryAt, specToIgnore, standingCause } from '../deadlines.js';
import type { Pass } from '../pass.js';
import { failedSibling } from '../reasons.js';
import { queued } from '../status.js';

/** A controller may ask every second, and the question whether a failed drain is still blocked costs calls. */
export const BLOCKER_CHECK_EVERY_MS = 5000;

/** It has failed, and its Machine's controller still wants it. That controller may not ask again for a long time. */
export function awaitsRetry({ status, observed }: Pass): boolean {
  return status.phase === 'Failed' && !status.goneTime && standingCause(status, observed) !== undefined;
}

/** Returns 0 if it has queued an attempt, a longer wait if the request is kept for later, and otherwise nothing. */
export async function queueIfRequested(pass: Pass): Promise<number | undefined> {
  const { status, observed } = pass;
  const { target, error } = observed;
  const request = status.lastRequest;
  const isAsked = isPending(status) || awaitsRetry(pass);
  if (!request || !isAsked || request.withdrawn || target?.settings.mode === 'Audit') return undefined;
  const isForThisTarget = target ? (request.uid ?? target.uid) === target.uid : error !== undefined;
  if (!isForThisTarget || (status.goneTime && target?.isNewerThanRequest)) return undefined;

  const nextAttempt = (): DrainStatus => ({
    ...queued(status, 'Denial', target?.uid ?? request.uid, pass.at),
    ignoredSpec: specToIgnore(pass.drain),
  });
  const queue = (more?: DrainStatus): number => {
    pass.status = { ...nextAttempt(), ...more };
    return 0;
  };
  if (!status.phase || status.goneTime) return queue();
  const isNew = isPending(status) && cameAfterEnd(request, status);
  if (!isNew && !awaitsRetry(pass)) return undefined;
  if (status.phase === 'Cancelled')
    return failedSibling(nextAttempt(), observed) ? undefined : queue({ contested: isContested(pass) || undefined });

  const retry = { failures: status.failures ?? 1, retryPods: podsToRetry(status.blockers ?? []) };
  // A gate also takes a dead node for empty, and the node may not be dead by the time the attempt starts.
  if (isNew && request.empty) return queue(retry);
  if (error) return undefined;
  // The wait before a retry keeps a node from being drained in vain. An attempt that will proceed is not in vain.
  const hadToFail = (status.onTimeout ?? 'Fail') === 'Fail';
  const willProceed = target && proceedsAtDeadline({ ...pass.drain, status: nextAttempt() }, target, observed.machine);
  if ((hadToFail && willProceed) || pass.now >= retryAt(status)) return queue(retry);
  const checkInMs = BLOCKER_CHECK_EVERY_MS - pass.msSince('blockerCheck');
  if (checkInMs > 0) return checkInMs;
  const haveCleared = await pass.drainer.blockersCleared(pass.drain);
  pass.noteTime('blockerCheck');
  return haveCleared ? queue(retry) : undefined;
}

/** Asked for again so soon, it has two callers. They would otherwise keep replacing each other's victims. */
function isContested({ status, observed, now }: Pass): boolean {
  const hadRival = status.reason === 'Superseded' || (status.reason === 'SiblingFailed' && status.contested === true);
  return hadRival && now < instant(status.finishTime) + parseDuration(observed.policy.abandonAfter);
}

/** The pods that held a failed attempt. None if time alone frees one of them, which may take longer than a retry lasts. */
function podsToRetry(blockers: readonly Blocker[]): string[] | undefined {
  if (blockers.some(({ reason, until }) => reason === 'Notice' || until !== undefined)) return undefined;
  const pods = blockers.flatMap(({ uid, reason }) => (uid && reason !== 'NeverAttempted' ? uid : []));
  return pods.length > 0 ? pods : undefined;
}
