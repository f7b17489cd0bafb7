// What a DrainPause does to a Drain.
import { blockerFor } from '../api/blocker.js';
import { type Drain, type DrainStatus, isActive } from '../api/drain.js';
import { describePause, type DrainPause, pauseOf, periodOf } from '../api/pause.js';
import { instant, timestamp } from '../api/time.js';
import type { ClusterState } from './observed.js';
import type { ControllerDeps } from './deps.js';

/** Adds the pause to what was observed. A deadline cannot be taken back, so a live pass of a running drain reads it live. */
export async function observePause(
  drain: Drain,
  state: ClusterState,
  { drainPauses }: Pick<ControllerDeps, 'drainPauses'>,
): Promise<ClusterState> {
  const labels = state.target ? state.target.labels : 'Unknown';
  const cached = { ...state, pause: pauseOf(drainPauses.inForce(), labels) };
  if (cached.pause || !state.live || !isActive(drain) || drain.status?.phase !== 'Draining') return cached;
  try {
    return { ...state, pause: pauseOf(await drainPauses.readInForce(), labels) };
  } catch (error) {
    return { ...state, error: state.error ?? blockerFor(error, drain.spec.target) };
  }
}

export function pauseReason(pause: DrainPause): { reason: string; message: string } {
  return { reason: 'Paused', message: `it is ${describePause(pause)}` };
}

/** The status once a pause has begun or ended. The time of a pause counts even if no coordinator was running then. */
export function withPause(status: DrainStatus, pause: DrainPause | undefined, now: number): DrainStatus {
  const { phase, pauseTime, startTime, volumeWaitTime, pausedSeconds = 0 } = status;
  if (pause) {
    const earliest = instant(startTime) + pausedSeconds * 1000;
    return { ...status, pauseTime: pauseTime ?? timestamp(Math.min(now, Math.max(periodOf(pause).from, earliest))) };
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
