import { summarize } from '../../api/blocker.js';
import { isPending, requestOf } from '../../requests/record.js';
import type { QueuePosition } from '../queue-order.js';
import { pauseReason, reasonToWait } from '../reasons.js';
import type { DrainScope } from '../scope.js';
import { undoIfNeeded } from '../undo.js';
import { finish, start } from './finish.js';

/** Watches announce changes. This only bounds how long a missed one goes unnoticed, and keeps those watches open. */
export const QUEUED_RESYNC_MS = 2 * 60_000;
const UNWATCHED_QUEUE_POLL_MS = 15_000;
/** How often a queued node that somebody else has cordoned is checked for having been emptied. */
const EMPTY_CHECK_EVERY_MS = 60_000;

/** Starts the drain if it may, and otherwise says what it waits for. */
export async function whileQueued(scope: DrainScope): Promise<number | 'Started'> {
  const { target, error, pause } = scope.observed;
  if (error || !target) {
    scope.acknowledge();
    scope.update({
      reason: 'Unreachable',
      message: 'it starts once its target can be read',
      ...summarize(error ? [error] : []),
    });
    return QUEUED_RESYNC_MS;
  }
  const untilUndone = await undoIfNeeded(scope);
  if (untilUndone !== undefined) return untilUndone;

  // Nothing is evicted from an empty target, so it needs no slot in the queue.
  const isAskedEmpty = isPending(scope.status) && requestOf(scope.status)?.empty === true;
  if (isAskedEmpty && target.cordonWithProof && !scope.status.machine) {
    const blockers = await finish(scope, 'Complete');
    // A pod has landed meanwhile. The next reconciliation takes the cordon back.
    if (blockers) scope.update({ held: true });
    scope.acknowledge();
    return 0;
  }

  const isForced = scope.status.choices?.now === true || scope.now >= (target.handOverAt ?? Infinity);
  const wait = pause
    ? { ...pauseReason(pause), until: undefined }
    : reasonToWait(scope.drain, target.settings, scope.now);
  const position = isForced && !pause ? 'Start' : (wait ?? (await askQueue(scope)));
  // A node that somebody else has cordoned and emptied is drained already.
  const isCheckDue = isPending(scope.status) || scope.msSince('emptyCheck') >= EMPTY_CHECK_EVERY_MS;
  const mayBeEmpty = isAskedEmpty || (target.cordoned === true && isCheckDue && !pause);
  if (position === 'Start' || (mayBeEmpty && (await isEmpty(scope)))) {
    start(scope, target);
    return 'Started';
  }

  scope.acknowledge();
  scope.update(summarize([]));
  if (typeof position === 'object') scope.update({ reason: position.reason, message: position.message });
  if (pause) return QUEUED_RESYNC_MS;
  const resyncMs = target.cordoned ? EMPTY_CHECK_EVERY_MS : QUEUED_RESYNC_MS;
  return Math.min(scope.drainer.subscribe ? resyncMs : UNWATCHED_QUEUE_POLL_MS, (wait?.until ?? Infinity) - scope.now);
}

async function askQueue(scope: DrainScope): Promise<QueuePosition> {
  const { drain, deps, queues, observed } = scope;
  // A change to the Drain is on its way to this worker, and a write over the older version would fail.
  const isCurrent = deps.drains.get(drain.metadata.name)?.metadata.resourceVersion === drain.metadata.resourceVersion;
  scope.isInQueue = true;
  return isCurrent ? queues.position(drain, observed.target?.limits) : 'Undecided';
}

async function isEmpty(scope: DrainScope): Promise<boolean> {
  const found = await scope.drainer.isEmpty(scope.drain.spec.target);
  scope.noteTime('emptyCheck');
  return found;
}
