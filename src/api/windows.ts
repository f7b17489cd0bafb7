import { Cron } from 'croner';
import type { Window } from './policy.js';
import { messageOf } from './text.js';
import { parseDuration } from './time.js';

/** The first opening after a moment, or what is wrong with the window. */
function opening({ schedule, timeZone = 'UTC' }: Window, after: number): number | string {
  try {
    return new Cron(schedule, { timezone: timeZone }).nextRun(new Date(after))?.getTime() ?? 'it never opens';
  } catch (error) {
    return messageOf(error);
  }
}

export function windowError(window: Window, now: number): string | undefined {
  const next = opening(window, now);
  return typeof next === 'string' ? next : undefined;
}

/** The earliest moment, from now on, at which a drain may start. A faulty window never opens. */
export function nextOpen(windows: readonly Window[], now: number): number {
  if (windows.length === 0) return now;
  const openings = windows.map((window) => opening(window, now - parseDuration(window.duration)));
  return Math.max(now, Math.min(...openings.filter((next) => typeof next === 'number')));
}
