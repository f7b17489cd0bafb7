import { summarize } from '../../api/blocker.js';
import { isPending, requestOf } from '../../requests/record.js';
import { ownChoices } from '../deadlines.js';
import type { Pass } from '../pass.js';
import { pauseReason } from '../pauses.js';
import type { QueuePosition } from '../queue-order.js';
import { reasonToHold } from '../reasons.js';
import { undoIfNeeded } from './ended.js';
import { finish, start } from './finish.js';

/** Watches announce changes. This only bounds how long a missed one goes unnoticed, and keeps those watches open. */
export const QUEUED_RESYNC_MS = 2 * 60_000;
const UNWATCHED_QUEUE_POLL_MS = 15_000;
/** How often a queued node that somebody else has cordoned is checked for having been emptied. */
const EMPTY_CHECK_EVERY_MS = 60_000;

/** Starts the drain if it may, and otherwise says what it waits for. */
export async function whileQueued(pass: Pass): Promise<number | 'Started'> {
  const { target, error, pause } = pass.observed;
  if (error || !target) {
    pass.acknowledge();
    pass.update({
      reason: 'Unreachable',
      message: 'it starts once its target can be read',
      ...summarize(error ? [error] : []),
    });
    return QUEUED_RESYNC_MS;
  }
  const untilUndone = await undoIfNeeded(pass);
  if (untilUndone !== undefined) return untilUndone;

  // Nothing is evicted from an empty target, so it needs no slot in the queue.
  const isAskedEmpty = isPending(pass.status) && requestOf(pass.status)?.empty === true;
  if (isAskedEmpty && target.cordonWithProof && !pass.status.machine) {
    const blockers = await finish(pass, 'Complete');
    // A pod has landed meanwhile. The next pass takes the cordon back.
    if (blockers) pass.update({ held: true });
    pass.acknowledge();
    return 0;
  }

  const isForced = ownChoices(pass.drain).now === true;
  const hold = pause
    ? { ...pauseReason(pause), until: undefined }
    : reasonToHold(pass.drain, target.settings, pass.now);
  const position = isForced && !pause ? 'Start' : (hold ?? (await askQueue(pass)));
  // A node that somebody else has cordoned and emptied is drained already.
  const isCheckDue = isPending(pass.status) || pass.msSince('emptyCheck') >= EMPTY_CHECK_EVERY_MS;
  const mayBeEmpty = isAskedEmpty || (target.cordoned === true && isCheckDue && !pause);
  if (position === 'Start' || (mayBeEmpty && (await isEmpty(pass)))) {
    start(pass, target);
    return 'Started';
  }

  pass.acknowledge();
  pass.update(summarize([]));
  if (typeof position === 'object') pass.update({ reason: position.reason, message: position.message });
  if (pause) return QUEUED_RESYNC_MS;
  const resyncMs = target.cordoned ? EMPTY_CHECK_EVERY_MS : QUEUED_RESYNC_MS;
  return Math.min(pass.drainer.subscribe ? resyncMs : UNWATCHED_QUEUE_POLL_MS, (hold?.until ?? Infinity) - pass.now);
}

async function askQueue(pass: Pass): Promise<QueuePosition> {
  const { drain, deps, queues, observed } = pass;
  // A change to the Drain is on its way to this worker, and a write over the older version would fail.
  const isCurrent = deps.drains.get(drain.metadata.name)?.metadata.resourceVersion === drain.metadata.resourceVersion;
  pass.isInQueue = true;
  return isCurrent ? queues.position(drain, observed.target?.limits) : 'Undecided';
}

async function isEmpty(pass: Pass): Promise<boolean> {
  const found = await pass.drainer.isEmpty(pass.drain.spec.target);
  pass.noteTime('emptyCheck');
  return found;
}
