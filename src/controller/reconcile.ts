// One pass over a Drain: what holds in every phase, and then the function of its phase. Each returns how long to wait.
import { blockerFor } from '../api/blocker.js';
import { isActive } from '../api/drain.js';
import { drainName, UNDO_FINALIZER } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import { messageOf } from '../api/text.js';
import { instant, timestamp } from '../api/time.js';
import { hasStatus } from '../kube/client.js';
import { machineOf } from '../requests/record.js';
import { nextMomentOf, standingCause, stillIgnored } from './deadlines.js';
import type { Pass } from './pass.js';
import { withPause } from './pauses.js';
import { whileDrained } from './phases/drained.js';
import { whileDraining } from './phases/draining.js';
import { ENDED_RESYNC_MS, removeFinalizer, undoIfNeeded, whileEnded } from './phases/ended.js';
import { finishDeadNode } from './phases/finish.js';
import { whileQueued } from './phases/queued.js';
import { isLeaving, newCommand, reasonToCancel } from './reasons.js';
import { adopted, cancelled, failed, invalidTime, needsAdoption } from './status.js';

/** Reconciles the Drain and stores its status. `failed` says that an error keeps it from work that it has left. */
export async function runPass(pass: Pass): Promise<{ waitMs: number; failed: boolean }> {
  const waitMs = await reconcile(pass).catch((error: unknown) => reconcileAfterError(pass, error));
  if (pass.isDeleted) return { waitMs, failed: false };
  const { error, actionFailed = false } = pass.observed;
  pass.update({ error: error?.message ?? invalidTime(pass.status) });
  await pass.save();
  if (!pass.isInQueue || error) pass.queues.stepAside(pass.drain.metadata.name);
  const hasWorkLeft = isActive(pass.drain) || pass.status.held === true || actionFailed;
  const untilNextMoment = nextMomentOf(pass.status, pass.observed, pass.now) - pass.now;
  return { waitMs: Math.max(0, Math.min(waitMs, untilNextMoment)), failed: error !== undefined && hasWorkLeft };
}

/** No phase changes the target once it knows of an error. Each shows it, and a deadline still passes. */
function reconcileAfterError(pass: Pass, error: unknown): Promise<number> {
  const { client, log } = pass.deps;
  const { metadata, spec } = pass.drain;
  if (hasStatus(error, 409) || client.signal.aborted) throw error;
  log.warn({ drain: metadata.name }, `retrying after an error: ${messageOf(error)}`);
  pass.observed = { ...pass.observed, error: blockerFor(error, spec.target), actionFailed: true };
  return reconcile(pass);
}

async function reconcile(pass: Pass): Promise<number> {
  const rightName = drainName(pass.drain.spec.target);
  if (pass.drain.metadata.name !== rightName) return whileWronglyNamed(pass, rightName);
  const invalid = isActive(pass.drain) && invalidTime(pass.status);
  if (invalid) {
    pass.acknowledge();
    pass.status = failed(pass.status, ['InvalidStatus', invalid], pass.at);
  }
  if (needsAdoption(pass.drain)) pass.status = adopted(pass.drain, pass.at);
  noteIfTargetIsGone(pass);
  if (!isActive(pass.drain)) {
    const waitMs = await whileEnded(pass);
    if (!isActive(pass.drain)) return waitMs;
  }
  return whileActive(pass);
}

async function whileWronglyNamed(pass: Pass, rightName: string): Promise<number> {
  if (isTerminating(pass.drain) && !pass.observed.error) return removeFinalizer(pass);
  if (pass.status.phase !== 'Failed')
    pass.status = failed(pass.status, ['WrongName', `the Drain of this target must be named ${rightName}`], pass.at);
  return ENDED_RESYNC_MS;
}

function noteIfTargetIsGone(pass: Pass): void {
  const { phase, uid, goneTime } = pass.status;
  const { target, error } = pass.observed;
  const isThere = target !== undefined && (uid ?? target.uid) === target.uid;
  if (!phase || goneTime || error || isThere) return;
  pass.update({ goneTime: timestamp(pass.now) });
  if (phase !== 'Queued' && phase !== 'Draining') return;
  pass.status =
    uid === undefined
      ? failed(pass.status, ['NotFound', 'the target does not exist, or is not a guarded member'], pass.at)
      : cancelled(pass.status, ['TargetGone', 'the target was removed before the drain finished'], pass.at);
}

/** For an attempt that is Queued, Draining or Drained. */
async function whileActive(pass: Pass): Promise<number> {
  if (machineOf(pass.status)?.uid !== pass.observed.machineUid) await pass.observe(true);
  noteIfTargetIsGone(pass);
  if (!isActive(pass.drain)) return 0;
  const { target, error, live, pause } = pass.observed;
  const isFromCache = !live && !error;

  const cancellation = reasonToCancel(pass.drain, pass.observed, pass.now);
  if (cancellation) {
    // A cache may not show yet that the removal has begun, or what made a controller ask for it.
    const mayBeOutdated = pass.status.held === true || ['NoLongerWanted', 'ClusterPaused'].includes(cancellation[0]);
    if (mayBeOutdated && isFromCache) return againOnLiveReads(pass);
    await pass.stopSteps();
    pass.acknowledge();
    // A Start that comes with a cancellation is kept, and begins the next attempt.
    if (newCommand(pass.drain) === 'Cancel') pass.update({ handledCommand: pass.drain.spec.command?.id });
    pass.status = cancelled(pass.status, cancellation, pass.at);
    return (await undoIfNeeded(pass)) ?? 0;
  }

  if (!isTerminating(pass.drain) && !pass.drain.metadata.finalizers?.includes(UNDO_FINALIZER) && !error)
    await pass.stored.setFinalizer(true);
  takeCommand(pass);
  refreshStatus(pass);
  if (pass.status.phase === 'Drained') return whileDrained(pass);
  if (!error && (target?.deadAt ?? Infinity) <= pass.now) return finishDeadNode(pass);
  if (pass.status.phase === 'Queued') {
    const waitMs = await whileQueued(pass);
    if (waitMs !== 'Started') return waitMs;
  }
  // What happens at the deadline cannot be taken back, so it is not decided from a cache.
  if (!pause && isFromCache && pass.now >= instant(pass.status.deadline)) {
    await pass.stopSteps();
    return againOnLiveReads(pass);
  }
  return whileDraining(pass);
}

async function againOnLiveReads(pass: Pass): Promise<number> {
  await pass.observe(true);
  return whileActive(pass);
}

/** A Start makes the attempt a user's. A Cancel that has cancelled nothing came too late: the removal is under way. */
function takeCommand(pass: Pass): void {
  const command = newCommand(pass.drain);
  if (command) pass.update({ handledCommand: pass.drain.spec.command?.id });
  if (command === 'Start') pass.update({ origin: 'User', retryPods: undefined, failures: undefined });
}

/** The fields that follow from what has just been observed. */
function refreshStatus(pass: Pass): void {
  const { status, observed, drain, now } = pass;
  const { target, error, pause } = observed;
  pass.status = {
    ...withPause(status, pause, now),
    machine: machineOf(status),
    cause: standingCause(status, observed),
    uid: status.uid ?? target?.uid,
    pool: target ? target.settings.pool?.name : status.pool,
    leavingTime: status.leavingTime ?? (isLeaving(observed) ? timestamp(now) : undefined),
    ignoredSpec: stillIgnored(drain),
  };
  if (status.phase !== 'Draining') return;
  pass.update(pass.steps.findings);
  if (target && !error) pass.updateDeadline(target);
}
