// Reconciles a Drain: first what applies in every phase, and then the function of its phase. Each returns how long to wait.
import { blockerFor } from '../api/blocker.js';
import { isActive } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import { messageOf } from '../api/text.js';
import { instant, timestamp } from '../api/time.js';
import { hasStatus } from '../kube/client.js';
import { machineOf } from '../requests/record.js';
import { currentCause, nextMomentOf } from './deadlines.js';
import { whileDrained } from './phases/drained.js';
import { whileDraining } from './phases/draining.js';
import { ENDED_RESYNC_MS, removeFinalizer, whileEnded } from './phases/ended.js';
import { finishDeadNode } from './phases/finish.js';
import { whileQueued } from './phases/queued.js';
import { awaitsRetry } from './phases/retry.js';
import { isLeaving, newCommand, reasonToCancel } from './reasons.js';
import type { DrainScope } from './scope.js';
import { cancelled, choicesOfStart, failed, invalidTime, withEditedChoices, withPause } from './status.js';
import { undoIfNeeded } from './undo.js';

/** Reconciles the Drain and stores its status. `failed` says that an error keeps it from work that it has left. */
export async function reconcileAndSave(scope: DrainScope): Promise<{ waitMs: number; failed: boolean }> {
  const waitMs = await reconcile(scope).catch((error: unknown) => reconcileAfterError(scope, error));
  if (scope.isDeleted) return { waitMs, failed: false };
  const { error, actionFailed = false } = scope.observed;
  const hasWorkLeft = isActive(scope.drain) || scope.status.held === true || actionFailed;
  // Any other Drain is not read again soon, and would show the error long after its cause had gone.
  const shownError = hasWorkLeft || awaitsRetry(scope) ? error : undefined;
  scope.update({ error: shownError?.message ?? invalidTime(scope.status) });
  await scope.save();
  if (!scope.isInQueue || error) scope.queues.stepAside(scope.drain.metadata.name);
  const untilNextMoment = nextMomentOf(scope.status, scope.observed, scope.now) - scope.now;
  return { waitMs: Math.max(0, Math.min(waitMs, untilNextMoment)), failed: error !== undefined && hasWorkLeft };
}

/** No phase changes the target once it knows of an error. Each shows it, and a deadline still passes. */
function reconcileAfterError(scope: DrainScope, error: unknown): Promise<number> {
  const { client, log } = scope.deps;
  const { metadata, spec } = scope.drain;
  if (hasStatus(error, 409) || client.signal.aborted) throw error;
  log.warn({ drain: metadata.name }, `retrying after an error: ${messageOf(error)}`);
  scope.observed = { ...scope.observed, error: blockerFor(error, spec.target), actionFailed: true };
  return reconcile(scope);
}

async function reconcile(scope: DrainScope): Promise<number> {
  const rightName = drainName(scope.drain.spec.target);
  if (scope.drain.metadata.name !== rightName) return whileWronglyNamed(scope, rightName);
  const invalid = isActive(scope.drain) && invalidTime(scope.status);
  if (invalid) {
    scope.acknowledge();
    scope.status = failed(scope.status, ['InvalidStatus', invalid], scope.at);
  }
  noteIfTargetIsGone(scope);
  if (!isActive(scope.drain)) {
    const waitMs = await whileEnded(scope);
    if (!isActive(scope.drain)) return waitMs;
  }
  return whileActive(scope);
}

async function whileWronglyNamed(scope: DrainScope, rightName: string): Promise<number> {
  if (isTerminating(scope.drain) && !scope.observed.error) return removeFinalizer(scope);
  if (scope.status.phase !== 'Failed')
    scope.status = failed(scope.status, ['WrongName', `the Drain of this target must be named ${rightName}`], scope.at);
  return ENDED_RESYNC_MS;
}

function noteIfTargetIsGone(scope: DrainScope): void {
  const { phase, uid, goneTime } = scope.status;
  const { target, error } = scope.observed;
  const isThere = target !== undefined && (uid ?? target.uid) === target.uid;
  if (!phase || goneTime || error || isThere) return;
  scope.update({ goneTime: timestamp(scope.now) });
  if (phase !== 'Queued' && phase !== 'Draining') return;
  scope.status =
    uid === undefined
      ? failed(scope.status, ['NotFound', 'the target does not exist, or is not a guarded member'], scope.at)
      : cancelled(scope.status, ['TargetGone', 'the target was removed before the drain finished'], scope.at);
}

/** For an attempt that is Queued, Draining or Drained. */
async function whileActive(scope: DrainScope): Promise<number> {
  if (machineOf(scope.status)?.uid !== scope.observed.machineUid) await scope.observe(true);
  noteIfTargetIsGone(scope);
  if (!isActive(scope.drain)) return 0;
  const { target, error, live, pause } = scope.observed;
  const isFromCache = !live && !error;

  const cancellation = reasonToCancel(scope.drain, scope.observed, scope.now);
  if (cancellation) {
    // A cache may not show yet that the removal has begun, or what made a controller ask for it.
    const mayBeOutdated = scope.status.held === true || ['NoLongerWanted', 'ClusterPaused'].includes(cancellation[0]);
    if (mayBeOutdated && isFromCache) return againOnLiveReads(scope);
    await scope.stopSteps();
    scope.acknowledge();
    // A Start that comes with a cancellation is kept, and begins the next attempt.
    if (newCommand(scope.drain) === 'Cancel') scope.update({ handledCommand: scope.drain.spec.command?.id });
    scope.status = cancelled(scope.status, cancellation, scope.at);
    return (await undoIfNeeded(scope)) ?? 0;
  }

  if (!isTerminating(scope.drain) && !error) await scope.setFinalizer(true);
  takeCommand(scope);
  refreshStatus(scope);
  if (scope.status.phase === 'Drained') return whileDrained(scope);
  if (!error && (target?.deadAt ?? Infinity) <= scope.now) return finishDeadNode(scope);
  if (scope.status.phase === 'Queued') {
    const waitMs = await whileQueued(scope);
    if (waitMs !== 'Started') return waitMs;
  }
  // What happens at the deadline cannot be taken back, so it is not decided from a cache.
  if (!pause && isFromCache && scope.now >= instant(scope.status.deadline)) {
    await scope.stopSteps();
    return againOnLiveReads(scope);
  }
  return whileDraining(scope);
}

async function againOnLiveReads(scope: DrainScope): Promise<number> {
  await scope.observe(true);
  return whileActive(scope);
}

/** A Start makes the attempt a user's. A Cancel that has cancelled nothing came too late: the removal is under way. */
function takeCommand(scope: DrainScope): void {
  const command = newCommand(scope.drain);
  if (command) scope.update({ handledCommand: scope.drain.spec.command?.id });
  if (command !== 'Start') return;
  const choices = { ...scope.status.choices, ...choicesOfStart(scope.drain) };
  scope.update({ origin: 'User', choices, retryPods: undefined, failures: undefined });
}

/** The fields that follow from what has just been observed. */
function refreshStatus(scope: DrainScope): void {
  const { status, observed, drain, now } = scope;
  const { target, error, pause } = observed;
  if (!pause) scope.noteTime('unpaused');
  scope.status = {
    ...withPause(status, pause, now, scope.msSince('unpaused') < Infinity),
    machine: machineOf(status),
    cause: currentCause(status, observed),
    uid: status.uid ?? target?.uid,
    pool: target ? target.settings.pool?.name : status.pool,
    leavingTime: status.leavingTime ?? (isLeaving(observed) ? timestamp(now) : undefined),
    ...withEditedChoices(drain),
  };
  if (status.phase !== 'Draining') return;
  scope.update(scope.steps.results);
  if (target && !error) scope.updateDeadline(target);
}
