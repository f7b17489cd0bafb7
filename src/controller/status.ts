import { type Blocker, summarize } from '../api/blocker.js';
import type { Drain, DrainStatus, Origin, Outcome } from '../api/drain.js';
import { dated, type OnTimeout } from '../api/fields.js';
import type { LastRequest } from '../api/request.js';
import type { Settings } from '../api/settings.js';
import { instant, parseDuration, timestamp } from '../api/time.js';

const NO_BLOCKERS = summarize([]);
const NO_PROOF = { outcome: undefined, proofUids: undefined, finishTime: undefined };

/** The latest request, unless it was for an earlier object of the same name. */
export function requestOf({ lastRequest, uid }: DrainStatus): LastRequest | undefined {
  return lastRequest?.uid === undefined || uid === undefined || lastRequest.uid === uid ? lastRequest : undefined;
}

/** The Drain's own timeout wins, then the Machine's, which means Proceed, then the policy's. */
export function timeoutOf({ spec, status = {} }: Drain, settings: Settings): { own?: string; onTimeout: OnTimeout } {
  const machines = requestOf(status)?.timeout;
  const byDefault = spec.target.kind === 'Pod' ? 'Fail' : machines && !spec.timeout ? 'Proceed' : settings.onTimeout;
  return { own: spec.timeout ?? machines, onTimeout: spec.onTimeout ?? byDefault };
}

export function queued(status: DrainStatus, origin: Origin, uid: string | undefined, now: number): DrainStatus {
  return {
    ...status,
    ...NO_BLOCKERS,
    ...NO_PROOF,
    phase: 'Queued',
    attempt: (status.attempt ?? 0) + 1,
    origin,
    uid,
    queueTime: timestamp(now),
    reason: undefined,
    message: undefined,
    startTime: undefined,
    deadline: undefined,
    leavingTime: undefined,
    goneTime: undefined,
  };
}

export function started(drain: Drain, settings: Settings, now: number): DrainStatus {
  return {
    ...drain.status,
    ...NO_BLOCKERS,
    ...NO_PROOF,
    phase: 'Draining',
    held: true,
    pool: settings.pool?.name,
    startTime: timestamp(now),
    deadline: timestamp(now + parseDuration(timeoutOf(drain, settings).own ?? settings.timeout)),
    reason: undefined,
    message: 'starting',
  };
}

/** After a proof has failed its live read. A deadline that is still ahead stays; past it, this is a new attempt. */
export function resumed(drain: Drain, settings: Settings, blockers: Blocker[], now: number): DrainStatus {
  const { status = {} } = drain;
  const base: DrainStatus =
    instant(status.deadline) > now
      ? { ...status, ...NO_PROOF, phase: 'Draining' }
      : { ...started(drain, settings, now), attempt: (status.attempt ?? 0) + 1 };
  return { ...base, ...summarize(blockers), message: 'its proof no longer held, so the drain goes on' };
}

const OUTCOME_MESSAGES: Record<Outcome, string> = {
  Complete: 'nothing is left to move',
  TimedOut: 'the deadline passed, and it may be removed as it is',
  Forced: 'the deadline passed, and the remaining pods were deleted',
  NodeDead: 'the node is dead',
};

/** An attempt that ran out of time keeps its blockers. */
export function drained(status: DrainStatus, outcome: Outcome, time: string, proofUids: string[]): DrainStatus {
  const blockers = outcome === 'TimedOut' || outcome === 'Forced' ? {} : NO_BLOCKERS;
  const message = OUTCOME_MESSAGES[outcome];
  return { ...status, ...blockers, phase: 'Drained', outcome, finishTime: time, proofUids, reason: undefined, message };
}

export function ended(
  status: DrainStatus,
  phase: 'Failed' | 'Cancelled',
  [reason, message]: [string, string],
  now: number,
): DrainStatus {
  const blockers = phase === 'Cancelled' ? NO_BLOCKERS : {};
  return { ...status, ...blockers, ...NO_PROOF, phase, reason, message, finishTime: timestamp(now) };
}

/** The latest request has had its answer, and will not start another attempt. */
export function answered(status: DrainStatus): DrainStatus {
  return { ...status, handledRequest: status.lastRequest?.serial };
}

export function withConditions({ metadata, status = {} }: Drain, now: number): DrainStatus {
  if (!status.phase) return status;
  const conditions = (['Drained', 'Failed'] as const).map((type) =>
    dated(
      {
        type,
        status: status.phase === type ? 'True' : 'False',
        reason: (status.phase === type ? (status.outcome ?? status.reason) : undefined) ?? status.phase ?? '',
        message: status.phase === type ? (status.message ?? '') : '',
        observedGeneration: metadata.generation,
      },
      status.conditions,
      timestamp(now),
    ),
  );
  return { ...status, conditions };
}
