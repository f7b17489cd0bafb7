// The fields that each phase sets and clears. reconcile.ts and phases/ decide when a phase changes.
import { type Blocker, summarize } from '../api/blocker.js';
import {
  type Choices,
  CHOICES,
  choicesIn,
  type Drain,
  type DrainStatus,
  type Origin,
  type Outcome,
} from '../api/drain.js';
import { withTransitionTime } from '../api/fields.js';
import { type NotReady, withNotice, withoutNotice } from '../api/not-ready.js';
import { type DrainPause, periodOf } from '../api/pause.js';
import type { Settings } from '../api/settings.js';
import { plain } from '../api/text.js';
import { instant, isValidTime, timestamp } from '../api/time.js';
import type { IssuedProof } from '../proof/issue.js';

/** When something happens: by the coordinator's wall clock, and by the counter that orders events. */
export interface Moment {
  now: number;
  sequence: number;
}

export type Ending = [reason: string, message: string];

const NO_BLOCKERS = summarize([]);
const NO_PROOF = {
  outcome: undefined,
  proofUids: undefined,
  excusedPods: undefined,
  finishTime: undefined,
  idleTime: undefined,
  volumeWaitTime: undefined,
  pauseTime: undefined,
};
const TIME_FIELDS = [
  ...(['queueTime', 'startTime', 'deadline', 'finishTime', 'leavingTime', 'goneTime'] as const),
  ...(['requestTime', 'idleTime', 'volumeWaitTime', 'pauseTime'] as const),
];

/** A new attempt, on the object with this UID. It keeps only what has been asked, and what is still to be undone. */
export function queued(status: DrainStatus, origin: Origin, uid: string | undefined, at: Moment): DrainStatus {
  const { lastRequest, handledRequest, handledCommand, observedChoices, requests, cause } = status;
  const { held, backend, surgedPods, pool, abandonedSequence, conditions } = status;
  return {
    ...{ lastRequest, handledRequest, handledCommand, observedChoices, requests, cause },
    ...{ held, backend, surgedPods, pool, abandonedSequence, conditions },
    machine: status.goneTime && !held ? undefined : status.machine,
    phase: 'Queued',
    attempt: (status.attempt ?? 0) + 1,
    origin,
    uid,
    choices: {},
    queueTime: timestamp(at.now),
    sequence: { queued: at.sequence },
  };
}

/** The caller adds the deadline. */
export function started(status: DrainStatus, settings: Settings, at: Moment): DrainStatus {
  return {
    ...status,
    ...NO_BLOCKERS,
    ...NO_PROOF,
    phase: 'Draining',
    held: true,
    pool: settings.pool?.name,
    startTime: timestamp(at.now),
    policyTimeout: settings.timeout,
    pausedSeconds: undefined,
    sequence: { queued: status.sequence?.queued, started: at.sequence },
    abandonedSequence: undefined,
    reason: undefined,
    message: 'starting',
  };
}

/** After a proof has failed its live check. A deadline that is still ahead stays; past it, this is a new attempt. */
export function resumed(status: DrainStatus, settings: Settings, blockers: Blocker[], at: Moment): DrainStatus {
  const draining: DrainStatus =
    instant(status.deadline) > at.now
      ? { ...status, ...NO_PROOF, phase: 'Draining', sequence: { ...status.sequence, finished: undefined } }
      : started(
          { ...status, attempt: (status.attempt ?? 0) + 1, podsAtCordon: undefined, landedPods: undefined },
          settings,
          at,
        );
  return { ...draining, ...summarize(blockers), message: 'its proof no longer held, so the drain goes on' };
}

const OUTCOME_MESSAGES: Record<Outcome, string> = {
  Complete: 'nothing is left to move',
  TimedOut: 'the deadline passed, and it may be removed as it is',
  Forced: 'the deadline passed, and the remaining pods were deleted',
  NodeDead: 'the node is dead',
};

/** An attempt that ran out of time keeps its blockers. */
export function drained(status: DrainStatus, proof: IssuedProof, at: Moment): DrainStatus {
  const ranOutOfTime = proof.outcome === 'TimedOut' || proof.outcome === 'Forced';
  const { queued, started = at.sequence } = status.sequence ?? {};
  return {
    ...status,
    ...(ranOutOfTime ? {} : NO_BLOCKERS),
    ...proof,
    phase: 'Drained',
    sequence: { queued, started, finished: at.sequence },
    abandonedSequence: undefined,
    failures: undefined,
    retryPods: undefined,
    reason: undefined,
    message: proof.message ?? OUTCOME_MESSAGES[proof.outcome],
  };
}

function ended(status: DrainStatus, [reason, message]: Ending, at: Moment): DrainStatus {
  const sequence = { ...status.sequence, finished: at.sequence };
  return { ...status, ...NO_PROOF, retryPods: undefined, reason, message, finishTime: timestamp(at.now), sequence };
}

export function failed(status: DrainStatus, ending: Ending, at: Moment): DrainStatus {
  return { ...ended(status, ending, at), phase: 'Failed', failures: (status.failures ?? 0) + 1 };
}

export function cancelled(status: DrainStatus, ending: Ending, at: Moment): DrainStatus {
  const freesSlot = ending[0] === 'Abandoned' && status.phase === 'Drained';
  const abandonedSequence = freesSlot ? at.sequence : status.abandonedSequence;
  return {
    ...ended(status, ending, at),
    ...NO_BLOCKERS,
    phase: 'Cancelled',
    cause: undefined,
    failures: undefined,
    abandonedSequence,
  };
}

/**
 * The status once a pause has begun or ended. A coordinator that has seen the drain unpaused counts from now: an older pause
 * may hold the node only since its labels changed, or could not be read. Any other may have missed the start of the pause.
 */
export function withPause(
  status: DrainStatus,
  pause: DrainPause | undefined,
  now: number,
  wasSeenUnpaused: boolean,
): DrainStatus {
  const { phase, pauseTime, startTime, volumeWaitTime, pausedSeconds = 0 } = status;
  if (pause) {
    const earliest = instant(startTime) + pausedSeconds * 1000;
    const since = wasSeenUnpaused ? now : Math.min(now, Math.max(periodOf(pause).from, earliest));
    return { ...status, pauseTime: pauseTime ?? timestamp(since) };
  }
  if (!pauseTime) return status;
  // Nobody could ask during the pause, so abandonAfter starts over.
  const resumed = { ...status, pauseTime: undefined, requestTime: timestamp(now), idleTime: undefined };
  if (phase !== 'Draining') return resumed;
  const seconds = Math.ceil(Math.max(0, now - instant(pauseTime)) / 1000);
  return {
    ...resumed,
    reason: undefined,
    message: 'resuming',
    pausedSeconds: pausedSeconds + seconds,
    volumeWaitTime: volumeWaitTime && timestamp(instant(volumeWaitTime) + seconds * 1000),
  };
}

/** The choices of an attempt that a user begins or takes over. */
export function choicesOfStart({ spec }: Drain): Choices {
  return spec.command?.choices ?? choicesIn(spec);
}

/** An edit of a choice in the spec applies to the attempt that is under way, whoever began it. */
export function withEditedChoices({ spec, status = {} }: Drain): Pick<DrainStatus, 'choices' | 'observedChoices'> {
  const edited = CHOICES.filter((field) => spec[field] !== (status.observedChoices ?? spec)[field]);
  return { choices: { ...status.choices, ...choicesIn(spec, edited) }, observedChoices: choicesIn(spec) };
}

/** A Drain that is waiting for a node that is not Ready, or has given up on it, says so first. */
export function withNodeNotice(status: DrainStatus, nodeNotReady: NotReady | undefined): DrainStatus {
  const isUnfinished = status.phase === 'Queued' || status.phase === 'Draining' || status.phase === 'Failed';
  if (!nodeNotReady || !isUnfinished || status.goneTime) return status;
  return { ...status, nodeNotReady, message: withNotice(status.message ?? '', nodeNotReady) };
}

export function withoutNodeNotice(status: DrainStatus): DrainStatus {
  const { nodeNotReady, message = '' } = status;
  if (!nodeNotReady) return status;
  return { ...status, nodeNotReady: undefined, message: withoutNotice(message, nodeNotReady) || undefined };
}

/** Names a stored time that cannot be used, if there is one. */
export function invalidTime(status: DrainStatus): string | undefined {
  const field = TIME_FIELDS.find((each) => status[each] !== undefined && !isValidTime(status[each]));
  const example = 'write it like 2026-01-31T09:00:00Z';
  return field && plain(`status.${field} is ${JSON.stringify(status[field])}, which is not a valid time: ${example}`);
}

export function withConditions({ metadata, status = {} }: Drain, now: number): DrainStatus {
  const { phase } = status;
  if (!phase) return status;
  const conditions = (['Drained', 'Failed'] as const).map((type) => {
    const condition =
      phase === type
        ? { status: 'True' as const, reason: status.outcome ?? status.reason ?? phase, message: status.message ?? '' }
        : { status: 'False' as const, reason: phase, message: '' };
    const next = { type, ...condition, observedGeneration: metadata.generation };
    return withTransitionTime(next, status.conditions, timestamp(now));
  });
  return { ...status, conditions };
}
