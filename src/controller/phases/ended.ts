// A Drain with no attempt under way: the last one is undone, and the next is queued when somebody asks.
import { isTerminating } from '../../api/object.js';
import { instant, parseDuration } from '../../api/time.js';
import { DRAINS } from '../../kube/resources.js';
import { detached, isPending } from '../../requests/record.js';
import { retentionEndsAt, standingCause } from '../deadlines.js';
import type { Pass } from '../pass.js';
import { isLeaving, newCommand } from '../reasons.js';
import { cancelled, queued } from '../status.js';
import { undoDrain } from '../undo.js';
import { awaitsRetry, BLOCKER_CHECK_EVERY_MS, queueIfRequested } from './next-attempt.js';

/** Watches announce changes. This only bounds how long a missed one goes unnoticed, and keeps those watches open. */
export const ENDED_RESYNC_MS = 10 * 60_000;

export async function whileEnded(pass: Pass): Promise<number> {
  const { error, actionFailed, policy } = pass.observed;
  if (pass.status.held && leftNothingToUndo(pass)) pass.update({ held: undefined, surgedPods: undefined });
  if (!standingCause(pass.status, pass.observed)) pass.update({ cause: undefined });

  const { status, drain } = pass;
  const hasExpired = pass.now >= retentionEndsAt(status, policy) && !hasChangesElsewhere(pass);
  const isDeleted = isTerminating(drain);
  if (!actionFailed && !isDeleted && hasExpired && !isPending(status)) return deleteDrain(pass);
  if (!actionFailed && isDeleted && (hasExpired || (!status.held && !needsUndo(pass)))) return removeFinalizer(pass);
  const untilUndone = await undoIfNeeded(pass);
  if (untilUndone !== undefined) return untilUndone;

  // A request that arrives while the undo is outstanding stays pending, and starts the next attempt afterwards.
  // While the target is leaving there is no undo to wait for, and its removal may still need a proof.
  const pollMs = status.held ? pass.drainer.pollMs : ENDED_RESYNC_MS;
  if ((status.held || isDeleted) && !isLeaving(pass.observed)) return error ? ENDED_RESYNC_MS : pollMs;

  const command = newCommand(drain);
  if (command === 'Start' || (!status.phase && drain.spec.origin !== 'Denial')) return queueForUser(pass);
  const untilNextAttempt = await queueIfRequested(pass);
  if (untilNextAttempt !== undefined) return untilNextAttempt;
  if (command) pass.update({ handledCommand: drain.spec.command?.id });
  if (!status.phase) return waitForFirstRequest(pass);
  if (!status.held) pass.acknowledge();
  return awaitsRetry(pass) ? BLOCKER_CHECK_EVERY_MS : pollMs;
}

async function queueForUser(pass: Pass): Promise<number> {
  const lastRequest = pass.status.phase && detached(pass.status.lastRequest);
  if (lastRequest) {
    pass.update({ lastRequest });
    await pass.observe(true);
  }
  if (newCommand(pass.drain) === 'Start') pass.update({ handledCommand: pass.drain.spec.command?.id });
  pass.status = queued(pass.status, 'User', pass.observed.target?.uid, pass.at);
  return 0;
}

/** The gate may have been stopped between creating the Drain and recording the request. */
function waitForFirstRequest(pass: Pass): number {
  const abandonAt = instant(pass.drain.metadata.creationTimestamp) + parseDuration(pass.observed.policy.abandonAfter);
  pass.acknowledge();
  if (pass.now >= abandonAt)
    pass.status = cancelled(pass.status, ['Abandoned', 'no request was ever recorded'], pass.at);
  return abandonAt - pass.now;
}

/** Takes back draingate's changes, if it has made any. Returns how long to wait, or nothing if the pass may go on. */
export async function undoIfNeeded(pass: Pass): Promise<number | undefined> {
  if (!needsUndo(pass)) return undefined;
  const delayMs = pass.status.goneTime ? 0 : pass.drainer.undoDelayMs - pass.msSince('proofWithdrawn');
  if (delayMs > 0) return delayMs;
  // Storing the status withdraws the proof, which must come before the target is given back.
  await pass.save();
  // Nothing is undone if the Machine turns out to be terminating.
  if (!(await undoDrain(pass.drain, pass.deps))) return undefined;
  pass.update({ held: undefined, exclusion: undefined, surgedPods: undefined, notices: undefined });
  return 0;
}

function needsUndo({ status, observed }: Pass): boolean {
  const { target, machine, error, clusterGone } = observed;
  const hasChanges = Boolean(status.held || target?.marked || machine?.marked);
  return hasChanges && !error && !clusterGone && !isLeaving(observed);
}

/** A target that is gone took its cordon with it. Its Machine can outlive it, and so can an exclusion. */
function hasChangesElsewhere(pass: Pass): boolean {
  const { status, observed } = pass;
  if (observed.error) return status.held === true && status.machine !== undefined;
  return Boolean(status.exclusion ?? observed.machine) && needsUndo(pass);
}

/** A drained target has no surged pod, and took its cordon with it. */
function leftNothingToUndo({ status, observed: { target, machine, error, clusterGone } }: Pass): boolean {
  const wasRemovedDrained = status.phase === 'Drained' && !target && !machine && !error && !status.exclusion;
  return wasRemovedDrained || clusterGone === true;
}

async function deleteDrain(pass: Pass): Promise<number> {
  await pass.deps.client.delete(DRAINS, pass.drain);
  pass.isDeleted = true;
  return ENDED_RESYNC_MS;
}

export async function removeFinalizer(pass: Pass): Promise<number> {
  await pass.stored.setFinalizer(false);
  pass.isDeleted = true;
  return ENDED_RESYNC_MS;
}
