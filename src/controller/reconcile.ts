// The whole life of a Drain, as one pure function. Every change of phase is in this file.
import { type Blocker, isVolumeBlocker, summarize } from '../api/blocker.js';
import { type Drain, type DrainStatus, isActive, type Outcome } from '../api/drain.js';
import { drainName, UNDO_FINALIZER } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import type { DrainPause } from '../api/pause.js';
import { instant, parseDuration, timestamp } from '../api/time.js';
import type { TargetState } from '../drainers/drainer.js';
import { annotationsAreCurrent, uidsOf } from '../proof/annotations.js';
import { cameAfterEnd, detached, handled, isPending, machineOf, requestOf } from '../requests/record.js';
import {
  abandonment,
  deadlineOf,
  endsRetry,
  lastRequestAt,
  ownChoices,
  proceedsAtDeadline,
  retentionEndsAt,
  retryAt,
  specToIgnore,
  standingCause,
  stillIgnored,
  termsOf,
  volumeDeadlineOf,
  wakeAt,
} from './deadlines.js';
import type { Action, Decision, Observed, Step } from './decision.js';
import { pauseReason, withPause } from './pauses.js';
import { failedSibling, hasLeftPool, isLeaving, newCommand, reasonToCancel, reasonToHold } from './reasons.js';
import * as phases from './status.js';

/** Watches announce changes. These only bound how long a missed one goes unnoticed, and keep those watches open. */
const QUEUED_RESYNC_MS = 2 * 60_000;
const ENDED_RESYNC_MS = 10 * 60_000;
const UNWATCHED_QUEUE_POLL_MS = 15_000;
/** How often a queued node that somebody else has cordoned is checked for having been emptied. */
const EMPTY_CHECK_EVERY_MS = 60_000;
/** A controller may ask every second, and the question whether a failed drain is still blocked costs calls. */
const BLOCKER_CHECK_EVERY_MS = 5000;
/** How long past its deadline a drain that may proceed keeps trying to issue the proof, before it fails. */
const PROOF_GRACE_MS = 10_000;
const SOON_MS = 500;
/** Far more changes of status than any pass needs. Nothing that is stored may keep the reconciler going for ever. */
const MAX_CHANGES = 20;

const PROOF_AT_DEADLINE = { Fail: undefined, Proceed: 'TimedOut', Force: 'Forced' } as const;

/** One Drain at one moment. */
interface Pass {
  drain: Drain;
  status: DrainStatus;
  observed: Observed;
  now: number;
  at: phases.Moment;
}

/** Go on deciding from this status. */
const next = (status: DrainStatus): Decision => ({ status });
const act = (status: DrainStatus, action: Action): Decision => ({ status, action });
const wait = (status: DrainStatus, requeueAfterMs: number): Decision => ({ status, requeueAfterMs });

/** Takes a Drain, what was observed and the time. Returns the next status, and an action or how long to wait. */
export function reconcile(drain: Drain, observed: Observed, now: number): Decision {
  const at = { now, sequence: observed.sequence };
  let status = phases.withoutNodeNotice(drain.status ?? {});
  for (let changes = 0; changes < MAX_CHANGES; changes++) {
    const decision = decide({ drain: { ...drain, status }, status, observed, now, at });
    status = decision.status;
    const shown = { ...decision, status: phases.withNodeNotice(status, observed.target?.notReady) };
    if (decision.requeueAfterMs !== undefined) return endOfPass(shown, observed, now);
    if (decision.action) return shown;
  }
  throw new Error(`its status does not settle: it is ${status.phase} (${status.reason}) again`);
}

function decide(pass: Pass): Decision {
  const { drain, status, observed, at } = pass;
  const { target, error, results } = observed;
  if (results.deleted) return wait(status, ENDED_RESYNC_MS);
  if (results.undone)
    return wait({ ...status, held: undefined, exclusion: undefined, surgedPods: undefined, notices: undefined }, 0);

  const rightName = drainName(drain.spec.target);
  if (drain.metadata.name !== rightName) {
    if (isTerminating(drain) && !error) return act(status, { type: 'RemoveFinalizer' });
    if (status.phase === 'Failed') return wait(status, ENDED_RESYNC_MS);
    return next(phases.failed(status, ['WrongName', `the Drain of this target must be named ${rightName}`], at));
  }
  const invalid = isActive(drain) && phases.invalidTime(status);
  if (invalid) return next(phases.failed(handled(status, at.now), ['InvalidStatus', invalid], at));
  if (phases.needsAdoption(drain)) return next(phases.adopted(drain, at));

  const isThere = target !== undefined && (status.uid ?? target.uid) === target.uid;
  if (status.phase && !status.goneTime && !error && !isThere) return targetGone(pass);
  return isActive(drain) ? whileActive(pass) : whileEnded(pass);
}

function targetGone({ status, now, at }: Pass): Decision {
  const gone = { ...status, goneTime: timestamp(now) };
  if (status.phase !== 'Queued' && status.phase !== 'Draining') return next(gone);
  return status.uid === undefined
    ? next(phases.failed(gone, ['NotFound', 'the target does not exist, or is not a guarded member'], at))
    : next(phases.cancelled(gone, ['TargetGone', 'the target was removed before the drain finished'], at));
}

function whileActive(pass: Pass): Decision {
  const { drain, status, observed, now, at } = pass;
  const { target, error, live } = observed;
  const command = newCommand(drain);
  const handledCommand = drain.spec.command?.id;

  const machine = machineOf(status);
  if (machine?.uid !== observed.machineUid) return act(status, { type: 'ReadLive' });
  const cause = reasonToCancel(drain, observed, now);
  // A cache may not show yet that the removal has begun, or what made a controller ask for it.
  const restsOnCache = status.held === true || cause?.[0] === 'NoLongerWanted' || cause?.[0] === 'ClusterPaused';
  if (cause && restsOnCache && !live && !error) return act(status, { type: 'ReadLive' });
  // A Start that comes with a cancellation is kept, and begins the next attempt.
  const withCancel = command === 'Cancel' ? { ...status, handledCommand } : status;
  if (cause) return next(phases.cancelled({ ...handled(withCancel, now), ...observed.steps.findings }, cause, at));
  if (command === 'Cancel') return next(withCancel);
  if (command === 'Start') {
    return next({ ...status, handledCommand, origin: 'User', retryPods: undefined, failures: undefined });
  }

  const needsFinalizer = !isTerminating(drain) && !drain.metadata.finalizers?.includes(UNDO_FINALIZER);
  if (needsFinalizer && !error) return act(status, { type: 'AddFinalizer' });
  const current: DrainStatus = {
    ...withPause(status, observed.pause, now),
    machine,
    cause: standingCause(status, observed),
    uid: status.uid ?? target?.uid,
    pool: target ? target.settings.pool?.name : status.pool,
    leavingTime: status.leavingTime ?? (isLeaving(observed) ? timestamp(now) : undefined),
    ignoredSpec: stillIgnored(drain),
  };
  const updated = { ...pass, drain: { ...drain, status: current }, status: current };
  if (status.phase === 'Drained') return whileDrained(updated);
  if (!error && (target?.deadAt ?? Infinity) <= now) return whileDead(updated);
  return status.phase === 'Queued' ? whileQueued(updated) : whileDraining(updated);
}

function whileQueued(pass: Pass): Decision {
  const { drain, status, observed, now, at } = pass;
  const { target, error, results, msSince } = observed;
  if (error || !target) {
    const unreachable = { reason: 'Unreachable', message: 'it starts once its target can be read' };
    return wait({ ...handled(status, now), ...unreachable, ...summarize(error ? [error] : []) }, QUEUED_RESYNC_MS);
  }
  const start = (): DrainStatus =>
    withDeadline(pass, phases.started(handled(status, now), target.settings, at), target);

  // The fast path: nothing is evicted from an empty target, so it needs no place in the queue.
  const isAskedEmpty = isPending(status) && requestOf(status)?.empty === true;
  const issued = results.proofs?.Complete;
  if (issued?.proof) return wait(phases.drained(start(), issued.proof, at), 0);
  if (issued) return wait({ ...handled(status, now), held: true }, 0);
  if (needsUndo(pass)) return undo(pass);
  if (isAskedEmpty && target.cordonWithProof && !status.machine) return act(status, { type: 'CordonAndWriteProof' });
  if (observed.pause && (!isAskedEmpty || results.isEmpty === false)) {
    return wait({ ...handled(status, now), ...pauseReason(observed.pause), ...summarize([]) }, QUEUED_RESYNC_MS);
  }

  if (ownChoices(drain).now && !observed.pause) return next(start());

  const hold = observed.pause
    ? { ...pauseReason(observed.pause), until: undefined }
    : reasonToHold(drain, target.settings, now);
  if (!hold && !results.position) return act(status, { type: 'AskQueue' });
  const position = hold ?? results.position;
  if (position === 'Start' || results.isEmpty) return next(start());
  // A node that somebody else has cordoned and emptied is drained already.
  const isCheckDue = target.cordoned && (isPending(status) || msSince.emptyCheck >= EMPTY_CHECK_EVERY_MS);
  if ((isAskedEmpty || isCheckDue) && results.isEmpty === undefined) return act(status, { type: 'CheckEmpty' });

  const why = typeof position === 'object' ? { reason: position.reason, message: position.message } : {};
  const resyncMs = target.cordoned ? EMPTY_CHECK_EVERY_MS : QUEUED_RESYNC_MS;
  const pollMs = observed.drainer.isWatched ? resyncMs : UNWATCHED_QUEUE_POLL_MS;
  const waiting = { ...handled(status, now), ...why, ...summarize([]) };
  return wait(waiting, Math.min(pollMs, (hold?.until ?? Infinity) - now));
}

/** The steps of a drain, in order. After a failure or a cancellation, `whileEnded` undoes them. */
function whileDraining(pass: Pass): Decision {
  const { observed, now, at } = pass;
  const { target, error, steps, results } = observed;
  const found = { ...pass.status, ...steps.findings };
  const status = target && !error ? withDeadline(pass, found, target) : found;
  if (observed.pause) return whilePaused(pass, status, observed.pause);
  const deadline = instant(status.deadline);
  if (now >= deadline) return atDeadline({ ...pass, drain: { ...pass.drain, status }, status });

  const pollMs = Math.min(observed.drainer.pollMs, deadline - now);
  const reported = { ...handled(status, now), ...steps.progress };
  if (error && (observed.actionFailed || !steps.progress)) return wait({ ...reported, ...summarize([error]) }, pollMs);
  if (error || !target) return wait(reported, pollMs);
  const terms = termsOf({ ...pass.drain, status }, target, observed.machine);
  const run = (step: Step): Decision => ({ ...wait(reported, pollMs), action: { type: 'RunStep', step, terms } });

  // A volume may have been bound since the gate looked: the node took pods while it was queued, or had failed.
  const isUntouchedNode = target.labels !== undefined && !target.marked && !steps.done.includes('Cordon');
  const mayBeRefused = status.origin === 'Denial' && isUntouchedNode && !isLeaving(observed);
  if (mayBeRefused && results.localData === undefined) return act(reported, { type: 'CheckLocalData' });
  if (results.localData) return next(phases.cancelled(handled(status, now), ['LocalData', results.localData], at));

  // 1. Mark the Machine: pin it for its scale-down, and take off any earlier proof.
  if (needsAnnotations(pass)) return act(status, { type: 'Annotate', pinned: wantsPin(pass) });
  // 2. Cordon.
  if (!steps.done.includes('Cordon')) return run('Cordon');
  // 3. Evict.
  if (!steps.done.includes('Evict')) return afterEvictions(pass, status, target) ?? run('Evict');
  // 4. Wait for volumes.
  if (target.hasVolumes && !steps.done.includes('WaitForVolumes')) {
    if (target.volumeTimeout && !status.volumeWaitTime) return next({ ...status, volumeWaitTime: timestamp(now) });
    return afterVolumeTimeout(pass, reported, target) ?? run('WaitForVolumes');
  }
  // 5. Write the proof. If its live check fails, the steps start over.
  const issued = results.proofs?.Complete;
  if (!issued) return writeProof(pass, status, 'Complete');
  if (issued.proof) return wait(phases.drained(handled(status, now), issued.proof, at), 0);
  return wait({ ...handled(status, now), ...summarize(issued.blockers) }, SOON_MS);
}

/** Nothing is evicted and no deadline passes. A removal that was allowed before the pause may still need a proof. */
function whilePaused(pass: Pass, status: DrainStatus, pause: DrainPause): Decision {
  const { observed, now, at } = pass;
  const { steps, results, error } = observed;
  if (steps.stoppedForMs === undefined) return act(status, { type: 'StopSteps' });
  if (requestOf(status)?.empty && !error) {
    if (results.isEmpty === undefined) return act(status, { type: 'CheckEmpty' });
    if (results.isEmpty && !results.prepared) return act(status, { type: 'PrepareProof', outcome: 'Complete' });
    const issued = results.proofs?.Complete;
    if (results.isEmpty && !issued) return writeProof(pass, status, 'Complete');
    if (issued?.proof) return wait(phases.drained(handled(status, now), issued.proof, at), 0);
  }
  return wait({ ...handled(status, now), ...pauseReason(pause), ...summarize([]) }, QUEUED_RESYNC_MS);
}

/** Ends the drain of a node that is dead once its pods have been evicted, if they have. */
function afterEvictions(pass: Pass, status: DrainStatus, { deadOnceEvicted }: TargetState): Decision | undefined {
  const { steps, results } = pass.observed;
  const areAllEvicted = steps.progress?.blockers?.every(({ reason }) => reason === 'Terminating');
  if (!deadOnceEvicted || !areAllEvicted) return undefined;
  if (!results.verification) return act(status, { type: 'Verify', outcome: 'NodeDead', live: true });
  return results.verification.blockers.length === 0 ? whileDead({ ...pass, status }) : undefined;
}

/** Ends the drain if the Machine's timeout for volumes has passed. That timeout excuses no pod. */
function afterVolumeTimeout(pass: Pass, status: DrainStatus, target: TargetState): Decision | undefined {
  const { observed, now, at } = pass;
  const { verification, proofs } = observed.results;
  if (now < volumeDeadlineOf(status, target)) return undefined;
  if (!verification) return act(status, { type: 'Verify', outcome: 'Complete', live: true });
  if (!verification.blockers.every(isVolumeBlocker)) return undefined;
  if (!proofs?.TimedOut) return writeProof(pass, status, 'TimedOut');
  return proofs.TimedOut.proof && wait(phases.drained(status, proofs.TimedOut.proof, at), 0);
}

function atDeadline(pass: Pass): Decision {
  const { drain, observed, now, at } = pass;
  const { target, machine, error, steps, results } = observed;
  if (steps.stoppedForMs === undefined) return act(pass.status, { type: 'StopSteps' });
  // What happens now cannot be taken back, so it is not decided from a cache.
  if (!observed.live && !error) return act(pass.status, { type: 'ReadLive' });

  const hasEvicted = steps.done.includes('Evict');
  let status = { ...handled(pass.status, now), ...(hasEvicted && !target?.hasVolumes ? {} : steps.progress) };
  // With the target or its Machine unread, nobody knows which settings apply. The drain can then only fail.
  const onTimeout = target && deadlineOf(drain, target, machine).onTimeout;
  const outcome = onTimeout && PROOF_AT_DEADLINE[onTimeout];
  const proof = results.proofs?.Complete?.proof ?? (outcome && results.proofs?.[outcome]?.proof);
  if (proof) return wait(phases.drained(status, proof, at), 0);

  if (!error) {
    // The target may have emptied at the last moment, or while no coordinator was running.
    const mayBeEmpty = hasEvicted || !steps.progress;
    // A drain that is to proceed does not depend on either of these two reads.
    const mayFail = outcome !== undefined;
    if (mayBeEmpty && results.isEmpty === undefined) return act(status, { type: 'CheckEmpty', mayFail });
    if (results.isEmpty && !results.proofs?.Complete) return writeProof(pass, status, 'Complete');
    if (!status.blockers) {
      if (!results.verification) return act(status, { type: 'Verify', outcome: 'Complete', live: true, mayFail });
      status = { ...status, ...summarize(results.verification.blockers) };
    }
    if (outcome && !results.prepared) return act(status, { type: 'PrepareProof', outcome });
    if (outcome && !results.proofs?.[outcome]) return writeProof(pass, status, outcome);
  }

  if (onTimeout !== 'Fail' && steps.stoppedForMs < PROOF_GRACE_MS) return wait(status, SOON_MS);
  const obstacles = error ? [error] : ((outcome && results.proofs?.[outcome]?.blockers) ?? []);
  const blockers = status.blockers ? {} : summarize(obstacles);
  const left = results.isEmpty ? 'the proof could not be issued' : status.message;
  return wait(phases.failed({ ...status, ...blockers }, ['DeadlineExceeded', `the deadline passed: ${left}`], at), 0);
}

/** A dead node waits for neither the queue nor its pods. */
function whileDead(pass: Pass): Decision {
  const { observed, now, at } = pass;
  const status = { ...pass.status, ...observed.steps.findings, held: true };
  if (!observed.results.prepared) return act(status, { type: 'PrepareProof', outcome: 'NodeDead' });
  const issued = observed.results.proofs?.NodeDead;
  if (!issued) return writeProof(pass, status, 'NodeDead');
  return issued.proof ? wait(phases.drained(handled(status, now), issued.proof, at), 0) : wait(status, SOON_MS);
}

/** Checks the proof now and then, and whenever a request comes; and gives it to any object that lacks it. */
function whileDrained(pass: Pass): Decision {
  const { status, observed, now, at } = pass;
  const { target, machine, error, results, msSince, drainer } = observed;
  if (error || !target) return wait(handled(status, now), drainer.pollMs);

  const outcome = status.outcome as Outcome;
  const cameBack = outcome === 'NodeDead' && (target.deadAt ?? 0) > now;
  const isInDoubt = isPending(status) || cameBack || needsAnnotations(pass);
  const { verification } = results;
  if (!verification && (isInDoubt || msSince.proofCheck >= drainer.pollMs)) {
    return act(status, { type: 'Verify', outcome, live: isInDoubt });
  }
  if (verification && verification.uid !== status.uid) return wait(status, SOON_MS);
  if (verification?.blockers.length) {
    // A node that comes back to life never had a place in the queue. After a partition they would all evict at once.
    if (outcome === 'NodeDead' && !isLeaving(observed)) {
      return wait(phases.queued(status, status.origin ?? 'User', status.uid, at), 0);
    }
    return wait(withDeadline(pass, phases.resumed(status, target.settings, verification.blockers, at), target), 0);
  }
  if (needsAnnotations(pass)) return act(status, { type: 'Annotate', pinned: wantsPin(pass) });

  const proofUids = uidsOf({ annotated: (verification ?? target).annotated, machine: machine?.object });
  const isIdle = status.origin === 'Denial' && !isLeaving(observed) && now >= abandonment(status, observed, now).idleAt;
  const idleTime = isIdle ? (status.idleTime ?? timestamp(now)) : undefined;
  const isAwaited = machine && status.cause && !isLeaving(observed) && !results.woken;
  const wakeInMs = isAwaited ? wakeAt(status, machine) - now : Infinity;
  if (wakeInMs <= 0 && !results.annotated) return act(status, { type: 'WakeController' });
  const pollMs = Math.min(drainer.pollMs - msSince.proofCheck, wakeInMs);
  return wait({ ...handled(status, now), proofUids, idleTime }, pollMs);
}

/** For a Drain with no attempt under way: undoes the last one, and starts the next when somebody asks. */
function whileEnded(pass: Pass): Decision {
  const { drain, status, observed, now, at } = pass;
  const { target, error, policy } = observed;
  if (status.held && leftNothingToUndo(pass)) return next({ ...status, held: undefined, surgedPods: undefined });

  if (status.cause && !standingCause(status, observed)) return next({ ...status, cause: undefined });

  const hasExpired = now >= retentionEndsAt(status, policy) && !hasChangesElsewhere(pass);
  const isDeleted = isTerminating(drain);
  if (!observed.actionFailed) {
    if (hasExpired && !isDeleted && !isPending(status)) return act(status, { type: 'DeleteDrain' });
    if (isDeleted && (hasExpired || (!status.held && !needsUndo(pass))))
      return act(status, { type: 'RemoveFinalizer' });
  }
  if (needsUndo(pass)) return undo(pass);
  // A request that arrives while the undo is outstanding stays pending, and starts the next attempt afterwards.
  const pollMs = status.held ? observed.drainer.pollMs : ENDED_RESYNC_MS;
  // While the target is leaving there is no undo to wait for, and its removal may still need a proof.
  if ((status.held || isDeleted) && !isLeaving(observed)) return wait(status, error ? ENDED_RESYNC_MS : pollMs);

  const command = newCommand(drain);
  const handledCommand = drain.spec.command?.id;
  if (command === 'Start' || (!status.phase && drain.spec.origin !== 'Denial')) {
    const lastRequest = status.phase && detached(status.lastRequest);
    if (lastRequest) return act({ ...status, lastRequest }, { type: 'ReadLive' });
    return next(phases.queued(command === 'Start' ? { ...status, handledCommand } : status, 'User', target?.uid, at));
  }
  const restart = afterRequest(pass);
  if (restart) return restart;
  if (command) return next({ ...status, handledCommand });
  if (!status.phase) {
    // The gate was stopped between creating the Drain and recording the request.
    const abandonAt = instant(drain.metadata.creationTimestamp) + parseDuration(policy.abandonAfter);
    if (now >= abandonAt) return next(phases.cancelled(status, ['Abandoned', 'no request was ever recorded'], at));
    return wait(handled(status, now), abandonAt - now);
  }
  return wait(status.held ? status : handled(status, now), awaitsRetry(pass) ? BLOCKER_CHECK_EVERY_MS : pollMs);
}

/** It has failed, and its Machine's controller still wants it. That controller may not ask again for a long time. */
function awaitsRetry({ status, observed }: Pass): boolean {
  return status.phase === 'Failed' && !status.goneTime && standingCause(status, observed) !== undefined;
}

/** The attempt that a pending request or a standing cause begins, if it begins one. */
function afterRequest(pass: Pass): Decision | undefined {
  const { drain, status, observed, now, at } = pass;
  const { target, error, results, msSince } = observed;
  const request = status.lastRequest;
  const isAsked = isPending(status) || awaitsRetry(pass);
  if (!request || !isAsked || request.withdrawn || target?.settings.mode === 'Audit') return undefined;
  const isForThisTarget = target ? (request.uid ?? target.uid) === target.uid : error !== undefined;
  if (!isForThisTarget || (status.goneTime && target?.isNewerThanRequest)) return undefined;

  const uid = target?.uid ?? request.uid;
  const attempt = { ...phases.queued(status, 'Denial', uid, at), ignoredSpec: specToIgnore(drain) };
  if (!status.phase || status.goneTime) return next(attempt);
  const isNew = isPending(status) && cameAfterEnd(request, status);
  if (!isNew && !awaitsRetry(pass)) return undefined;
  if (status.phase === 'Cancelled') {
    if (failedSibling(attempt, observed)) return undefined;
    // Asked for again so soon, it has two callers. They would otherwise keep replacing each other's victims.
    const hadRival = status.reason === 'Superseded' || (status.reason === 'SiblingFailed' && status.contested === true);
    const isSoon = now < instant(status.finishTime) + parseDuration(observed.policy.abandonAfter);
    return next({ ...attempt, contested: (hadRival && isSoon) || undefined });
  }

  const pods = podsToRetry(status.blockers ?? []);
  const retry = { ...attempt, failures: status.failures ?? 1, retryPods: pods?.length ? pods : undefined };
  // A gate also takes a dead node for empty, and the node may not be dead by the time the attempt starts.
  if (isNew && request.empty) return next(retry);
  if (error) return undefined;
  // The wait keeps a node from being drained in vain again and again. This attempt is not in vain.
  const hadToFail = (status.onTimeout ?? 'Fail') === 'Fail';
  if (hadToFail && target && proceedsAtDeadline({ ...drain, status: attempt }, target, observed.machine))
    return next(retry);
  if (now < retryAt(status) && !results.blockersCleared) {
    if (results.blockersCleared === false) return undefined;
    const checkInMs = BLOCKER_CHECK_EVERY_MS - msSince.blockerCheck;
    return checkInMs > 0 ? wait(status, checkInMs) : act(status, { type: 'CheckBlockers' });
  }
  return next(retry);
}

/** The pods that held a failed attempt. None if time alone frees one of them, which may take longer than a retry lasts. */
function podsToRetry(blockers: readonly Blocker[]): string[] | undefined {
  if (blockers.some(({ reason, until }) => reason === 'Notice' || until !== undefined)) return undefined;
  return blockers.flatMap(({ uid, reason }) => (uid && reason !== 'NeverAttempted' ? uid : []));
}

function needsUndo({ status, observed }: Pass): boolean {
  const { target, machine, error, clusterGone, results } = observed;
  const hasChanges = Boolean(status.held || target?.marked || machine?.marked);
  return hasChanges && !error && !clusterGone && !isLeaving(observed) && results.undone === undefined;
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

/** The status is stored first, which withdraws the proof before the target is given back. */
function undo({ status, observed: { drainer, msSince } }: Pass): Decision {
  const delayMs = status.goneTime ? 0 : drainer.undoDelayMs - msSince.proofWithdrawn;
  return delayMs > 0 ? wait(status, delayMs) : act(status, { type: 'Undo' });
}

function withDeadline({ drain, observed, now }: Pass, status: DrainStatus, target: TargetState): DrainStatus {
  const fixed = { ...status, policyTimeout: status.policyTimeout ?? target.settings.timeout };
  const isOrdinary = endsRetry({ ...drain, status: fixed }, target, observed.machine, now);
  const current = isOrdinary ? { ...fixed, retryPods: undefined } : fixed;
  const { at, onTimeout } = deadlineOf({ ...drain, status: current }, target, observed.machine);
  return { ...current, deadline: timestamp(at), onTimeout };
}

function writeProof(pass: Pass, status: DrainStatus, outcome: Outcome): Decision {
  return act(status, { type: 'WriteProof', outcome, pinned: wantsPin(pass) });
}

/** A user's drain outlives a scale-down that was given up, but the pin does not. */
function wantsPin({ status, observed, now }: Pass): boolean {
  if (status.cause === 'Surplus' && observed.machine?.needsPin) return true;
  if (!requestOf(status)?.scaleDown || hasLeftPool(status, observed)) return false;
  const isStillAsked = now < lastRequestAt(status, observed, now) + parseDuration(observed.policy.abandonAfter);
  return status.origin === 'Denial' || isLeaving(observed) || isStillAsked;
}

function needsAnnotations(pass: Pass): boolean {
  const { target, machine, results } = pass.observed;
  const objects = { annotated: (results.verification ?? target)?.annotated, machine: machine?.object };
  return !results.annotated && !annotationsAreCurrent(pass.drain, objects, wantsPin(pass));
}

/** Shows any error, and makes sure of a pass at each moment when time alone changes something. */
function endOfPass({ status, action, requeueAfterMs = 0 }: Decision, observed: Observed, now: number): Decision {
  const { target } = observed;
  const { idleAt, at: abandonAt } = abandonment(status, observed, now);
  const mayBeAbandoned = status.origin === 'Denial' && (status.phase === 'Queued' || status.phase === 'Drained');
  const moments = status.goneTime
    ? [retentionEndsAt(status, observed.policy)]
    : [
        target?.deadAt ?? 0,
        target ? volumeDeadlineOf(status, target) : 0,
        ...(mayBeAbandoned ? [idleAt, abandonAt] : []),
      ];
  return {
    status: { ...status, error: observed.error?.message ?? phases.invalidTime(status) },
    action,
    requeueAfterMs: Math.min(requeueAfterMs, ...moments.filter((moment) => moment > now).map((moment) => moment - now)),
  };
}
