// Every moment at which time alone changes something for a Drain. They are on the coordinator's wall clock.
import type { Drain, DrainSpec, DrainStatus } from '../api/drain.js';
import type { OnTimeout } from '../api/fields.js';
import type { Policy } from '../api/policy.js';
import type { Settings } from '../api/settings.js';
import { instant, isValidTime, parseDuration } from '../api/time.js';
import { isPending } from '../requests/record.js';
import type { MachineState, Observed } from './decision.js';

const FIRST_RETRY_MS = 5 * 60_000;
const LONGEST_RETRY_MS = 60 * 60_000;
/** How long a retry waits for one of the pods that held the last attempt to go. */
const RETRY_LASTS_MS = 5 * 60_000;
/** The least time between marking a drain idle and abandoning it, which lets a gate that is about to allow renew it. */
const IDLE_NOTICE_MS = 10_000;

/** What is left of `status.ignoredSpec`: a field that somebody has changed since was meant for this attempt. */
export function stillIgnored({ spec, status }: Drain): DrainStatus['ignoredSpec'] {
  const ignored = status?.origin === 'Denial' ? status.ignoredSpec : undefined;
  const timeout = ignored?.timeout === spec.timeout ? spec.timeout : undefined;
  const onTimeout = ignored?.onTimeout === spec.onTimeout ? spec.onTimeout : undefined;
  return timeout || onTimeout ? { timeout, onTimeout } : undefined;
}

function ownChoices(drain: Drain): Pick<DrainSpec, 'timeout' | 'onTimeout'> {
  const ignored = stillIgnored(drain);
  return {
    timeout: ignored?.timeout ? undefined : drain.spec.timeout,
    onTimeout: ignored?.onTimeout ? undefined : drain.spec.onTimeout,
  };
}

export interface Deadline {
  at: number;
  onTimeout: OnTimeout;
}

/** The Drain's own timeout wins, then the Machine's, which means Proceed, then the policy's. */
export function deadlineOf(drain: Drain, settings: Settings, machine: MachineState | undefined): Deadline {
  const { startTime, policyTimeout, retryPods } = drain.status ?? {};
  const own = ownChoices(drain);
  const length = parseDuration(own.timeout ?? machine?.timeout ?? policyTimeout ?? settings.timeout);
  if (retryPods && length > RETRY_LASTS_MS) return { at: instant(startTime) + RETRY_LASTS_MS, onTimeout: 'Fail' };
  const byDefault = machine?.timeout && !own.timeout ? 'Proceed' : settings.onTimeout;
  return { at: instant(startTime) + Math.ceil(length), onTimeout: own.onTimeout ?? byDefault };
}

/** From when a request retries a failed drain whose blockers are still there. */
export function retryAt({ finishTime, failures = 1 }: DrainStatus): number {
  return instant(finishTime) + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** Math.max(0, failures - 1));
}

/** When the victim, or its scale-down, was last asked for. */
export function lastRequestAt(status: DrainStatus, { scaleDown }: Observed, now: number): number {
  return isPending(status) ? now : Math.max(instant(status.requestTime), scaleDown?.requestedAt ?? 0);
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
