// The fields that each phase sets and clears. reconcile.ts and phases/ decide when a phase changes.
import { type Blocker, summarize } from '../api/blocker.js';
import {
  type Drain,
  type DrainStatus,
  isActive,
  type Origin,
  type Outcome,
  sequenceOf,
  withRemovedPods,
} from '../api/drain.js';
import { withTransitionTime } from '../api/fields.js';
import { type NotReady, withNotice, withoutNotice } from '../api/not-ready.js';
import type { Settings } from '../api/settings.js';
import { plain } from '../api/text.js';
import { instant, isValidTime, MAX_DURATION_MS, timestamp } from '../api/time.js';
import { summarizeWarnings } from '../api/warning.js';
import type { IssuedProof } from '../proof/issue.js';
import { requestOf } from '../requests/record.js';
import { specToIgnore } from './deadlines.js';

/** When something happens: by the coordinator's wall clock, and by the counter that orders events. */
export interface Moment {
  now: number;
  sequence: number;
}

export type Cause = [reason: string, message: string];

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
const NO_ARRIVALS = { podsAtCordon: undefined, landedPods: undefined };
const TIME_FIELDS = ['queueTime', 'startTime', 'deadline', 'finishTime', 'leavingTime', 'goneTime'] as const;

/** A new attempt, on the object with this UID. */
export function queued(status: DrainStatus, origin: Origin, uid: string | undefined, at: Moment): DrainStatus {
  const attempt = (status.attempt ?? 0) + 1;
  return {
    ...status,
    ...NO_BLOCKERS,
    ...NO_PROOF,
    ...Object.fromEntries(TIME_FIELDS.map((field) => [field, undefined])),
    phase: 'Queued',
    attempt,
    origin,
    uid,
    machine: status.goneTime && !status.held ? undefined : status.machine,
    queueTime: timestamp(at.now),
    sequence: { attempt, queued: at.sequence },
    reason: undefined,
    message: undefined,
    requestTime: undefined,
    policyTimeout: undefined,
    onTimeout: undefined,
    ...NO_ARRIVALS,
    ...summarizeWarnings([]),
    notices: undefined,
    ...withRemovedPods({}, []),
    pausedSeconds: undefined,
    contested: undefined,
    failures: undefined,
    retryPods: undefined,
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
    sequence: { attempt: status.attempt, queued: sequenceOf(status).queued, started: at.sequence },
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
      : started({ ...status, attempt: (status.attempt ?? 0) + 1, ...NO_ARRIVALS }, settings, at);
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
  const { queued, started = at.sequence } = sequenceOf(status);
  return {
    ...status,
    ...(ranOutOfTime ? {} : NO_BLOCKERS),
    ...proof,
    phase: 'Drained',
    sequence: { attempt: status.attempt, queued, started, finished: at.sequence },
    abandonedSequence: undefined,
    failures: undefined,
    retryPods: undefined,
    reason: undefined,
    message: OUTCOME_MESSAGES[proof.outcome],
  };
}

function ended(status: DrainStatus, [reason, message]: Cause, at: Moment): DrainStatus {
  const sequence = { ...sequenceOf(status), attempt: status.attempt, finished: at.sequence };
  return { ...status, ...NO_PROOF, retryPods: undefined, reason, message, finishTime: timestamp(at.now), sequence };
}

export function failed(status: DrainStatus, cause: Cause, at: Moment): DrainStatus {
  return { ...ended(status, cause, at), phase: 'Failed', failures: (status.failures ?? 0) + 1 };
}

export function cancelled(status: DrainStatus, cause: Cause, at: Moment): DrainStatus {
  const freesPlace = cause[0] === 'Abandoned' && status.phase === 'Drained';
  const abandonedSequence = freesPlace ? at.sequence : status.abandonedSequence;
  return {
    ...ended(status, cause, at),
    ...NO_BLOCKERS,
    phase: 'Cancelled',
    cause: undefined,
    failures: undefined,
    abandonedSequence,
  };
}

/** An attempt that a coordinator of version 0.1 began lacks the newer fields, or has those of an earlier attempt. */
export function needsAdoption(drain: Drain): boolean {
  return isActive(drain) && (!drain.status?.sequence || drain.status.sequence.attempt !== drain.status.attempt);
}

export function adopted(drain: Drain, at: Moment): DrainStatus {
  const { spec, status = {} } = drain;
  const request = requestOf(status);
  const length = instant(status.deadline) - instant(status.startTime);
  const hasPolicyDeadline = length > 0 && length < MAX_DURATION_MS && !spec.timeout && !request?.timeout;
  return {
    ...status,
    sequence: { attempt: status.attempt, finished: status.phase === 'Drained' ? at.sequence : undefined },
    policyTimeout: hasPolicyDeadline ? `${length}ms` : undefined,
    ignoredSpec: status.origin === 'Denial' ? specToIgnore(drain) : undefined,
    requestTime: request && timestamp(Math.min(instant(request.time), at.now)),
    excusedPods: undefined,
    pauseTime: undefined,
    pausedSeconds: undefined,
    ...NO_ARRIVALS,
    retryPods: undefined,
    contested: undefined,
  };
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
  const field = [
    ...TIME_FIELDS,
    'requestTime' as const,
    'idleTime' as const,
    'volumeWaitTime' as const,
    'pauseTime' as const,
  ].find((each) => {
    const time = status[each];
    return time !== undefined && !isValidTime(time);
  });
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
