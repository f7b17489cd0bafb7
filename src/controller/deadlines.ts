// Every moment at which time alone changes something for a Drain. They are on the coordinator's wall clock.
import type { DrainStatus } from '../api/drain.js';
import type { OnTimeout } from '../api/fields.js';
import { WAKE_ANNOTATION } from '../api/names.js';
import type { Policy } from '../api/policy.js';
import { instant, isValidTime, parseDuration, timestamp } from '../api/time.js';
import type { TargetState } from '../drainers/drainer.js';
import { isPending } from '../requests/record.js';
import type { MachineState, Observed } from './observe.js';

const FIRST_RETRY_MS = 5 * 60_000;
const LONGEST_RETRY_MS = 60 * 60_000;
/** How long a retry waits for one of the pods that held the last attempt to go. */
const RETRY_LASTS_MS = 5 * 60_000;
/** The least time between marking a drain idle and abandoning it, which lets a gate that is about to allow renew it. */
const IDLE_NOTICE_MS = 10_000;
const FIRST_WAKE_MS = 500;
const WAKE_GROWTH = 4;

interface Deadline {
  at: number;
  onTimeout: OnTimeout;
}

/** The attempt's start, moved on by the time for which it was paused. */
function startOf(status: DrainStatus): number {
  return instant(status.startTime) + (status.pausedSeconds ?? 0) * 1000;
}

/** The Drain's own timeout wins, then the Machine's or NodeClaim's, which means Proceed, then the policy's. */
function ordinaryDeadlineOf(status: DrainStatus, target: TargetState, machine: MachineState | undefined): Deadline {
  const { settings, handOverAt = Infinity } = target;
  const ownerTimeout = machine?.timeout;
  const own = status.choices ?? {};
  if (handOverAt < Infinity && !own.timeout) return { at: handOverAt, onTimeout: own.onTimeout ?? 'Proceed' };
  const length = parseDuration(own.timeout ?? ownerTimeout ?? status.policyTimeout ?? settings.timeout);
  const byDefault = ownerTimeout && !own.timeout ? 'Proceed' : settings.onTimeout;
  return { at: startOf(status) + Math.ceil(length), onTimeout: own.onTimeout ?? byDefault };
}

/** A retry has left the node's other pods alone, so it can only fail. */
function deadlineOf(status: DrainStatus, target: TargetState, machine: MachineState | undefined): Deadline {
  const ordinary = ordinaryDeadlineOf(status, target, machine);
  if (!status.retryPods) return ordinary;
  return { at: Math.min(ordinary.at, startOf(status) + RETRY_LASTS_MS), onTimeout: 'Fail' };
}

/** Whether the target would go at the deadline of an attempt that a denial begins. */
export function proceedsAtDeadline(target: TargetState, machine: MachineState | undefined): boolean {
  return ordinaryDeadlineOf({}, target, machine).onTimeout !== 'Fail';
}

/**
 * Whether a retry must become an ordinary attempt. It spares the other pods only because the node is likely to stay. If
 * a new timeout has run out already, the retry fails, and the next attempt gives those pods their time.
 */
function endsRetry(status: DrainStatus, target: TargetState, machine: MachineState | undefined, now: number): boolean {
  if (status.choices?.timeout) return true;
  const { at, onTimeout } = ordinaryDeadlineOf(status, target, machine);
  return onTimeout !== 'Fail' && now < at;
}

/** When the wait for volumes ends, if the Machine limits it. */
export function volumeDeadlineOf({ volumeWaitTime }: DrainStatus, { volumeTimeout }: TargetState): number {
  return volumeTimeout && volumeWaitTime ? instant(volumeWaitTime) + parseDuration(volumeTimeout) : Infinity;
}

/**
 * When to remind a drained Machine's controller, whose back-off may be many minutes. The proof itself wakes it, but
 * possibly a moment too early. Each reminder comes four times as long after the proof as the last.
 */
export function wakeAt({ finishTime }: DrainStatus, { object }: MachineState): number {
  const lastAfterMs = instant(object.metadata.annotations?.[WAKE_ANNOTATION]) - instant(finishTime);
  return instant(finishTime) + Math.max(FIRST_WAKE_MS, lastAfterMs * WAKE_GROWTH);
}

/** Why the Machine's controller wants it deleted. Where that was not read, the last answer is kept. */
export function currentCause(status: DrainStatus, { cause }: Observed): string | undefined {
  if (!status.lastRequest?.cause || cause === 'None') return undefined;
  return cause ?? status.cause;
}

/** From when a request retries a failed drain whose blockers are still there. */
export function retryAt({ finishTime, failures = 1 }: DrainStatus): number {
  return instant(finishTime) + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** Math.max(0, failures - 1));
}

/** When the victim, or its scale-down, was last asked for. A controller that still wants it gone counts as asking all the time, and so does a pause. */
export function lastRequestAt(status: DrainStatus, observed: Observed, now: number): number {
  if (isPending(status) || currentCause(status, observed) || observed.pause || status.pauseTime) return now;
  return Math.max(instant(status.requestTime), observed.scaleDown?.requestedAt ?? 0);
}

/** When a drain that a denial began is marked idle, and when it is abandoned, if nobody asks again. */
export function abandonment(status: DrainStatus, observed: Observed, now: number): { idleAt: number; at: number } {
  const after = parseDuration(observed.policy.abandonAfter);
  const since = Math.max(lastRequestAt(status, observed, now), instant(status.queueTime), instant(status.finishTime));
  const idleAt = since + after / 2;
  if (status.phase !== 'Drained') return { idleAt, at: since + after };
  const noticeEnds = status.idleTime ? instant(status.idleTime) + Math.min(IDLE_NOTICE_MS, after / 2) : Infinity;
  return { idleAt, at: Math.max(since + after, noticeEnds) };
}

/** When the Drain of a target that is gone is deleted. One that cannot tell stays, and shows its error. */
export function retentionEndsAt({ goneTime }: DrainStatus, { retention }: Policy): number {
  return goneTime && isValidTime(goneTime) ? instant(goneTime) + parseDuration(retention) : Infinity;
}

/** The next moment at which time alone changes something that no phase waits for by itself. */
export function nextMomentOf(status: DrainStatus, observed: Observed, now: number): number {
  const { target, policy } = observed;
  const { idleAt, at: abandonAt } = abandonment(status, observed, now);
  const mayBeAbandoned = status.origin === 'Denial' && (status.phase === 'Queued' || status.phase === 'Drained');
  const ofTarget = target ? [target.deadAt ?? 0, target.handOverAt ?? 0, volumeDeadlineOf(status, target)] : [];
  const moments = status.goneTime
    ? [retentionEndsAt(status, policy)]
    : [...ofTarget, ...(mayBeAbandoned ? [idleAt, abandonAt] : [])];
  const ofPauses = status.goneTime ? undefined : observed.pausesChangeAt;
  return Math.min(ofPauses ?? Infinity, ...moments.filter((moment) => moment > now));
}

/** The status with the deadline that follows from the settings as they are now. */
export function withDeadline(
  stored: DrainStatus,
  target: TargetState,
  machine: MachineState | undefined,
  now: number,
): DrainStatus {
  const fixed = { ...stored, policyTimeout: stored.policyTimeout ?? target.settings.timeout };
  const status = endsRetry(fixed, target, machine, now) ? { ...fixed, retryPods: undefined } : fixed;
  const { at, onTimeout } = deadlineOf(status, target, machine);
  return { ...status, deadline: timestamp(at), onTimeout };
}
