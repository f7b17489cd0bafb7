import { Cron } from 'croner';
import { z } from 'zod';
import { duration, rules } from './fields.js';
import { cronPatternOf } from './schedule.js';
import { messageOf } from './text.js';
import { parseDuration, timestamp } from './time.js';

export const window = z.object({
  schedule: z
    .string()
    .max(128)
    .meta(
      rules([
        "self.matches('^[[:space:]]*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([[:graph:]]+[[:space:]]+){4}[[:graph:]]+)[[:space:]]*$')",
        'must be five cron fields, such as "0 22 * * 1-5", or a macro such as @daily (@every has no fixed start, and a time zone goes in timeZone)',
      ]),
    )
    .describe("When the window opens, written like a CronJob's schedule."),
  duration: duration.describe('How long it stays open.'),
  timeZone: z.string().max(64).optional().describe('An IANA time zone such as Europe/Berlin. Default: UTC.'),
});
export type Window = z.infer<typeof window>;

/** The first opening after a moment, or what is wrong with the window. */
export function opening({ schedule, timeZone = 'UTC' }: Omit<Window, 'duration'>, after: number): number | string {
  try {
    return (
      new Cron(cronPatternOf(schedule), { timezone: timeZone }).nextRun(new Date(after))?.getTime() ?? 'it never opens'
    );
  } catch (error) {
    return messageOf(error);
  }
}

export function windowError(window: Window, now: number): string | undefined {
  const next = opening(window, now);
  return typeof next === 'string' ? next : undefined;
}

/** The last answer for each list of windows. Reading a schedule is slow, and every queued Drain asks. */
const knownOpenings = new WeakMap<readonly Window[], { second: number; opensAt: number }>();

/** The earliest moment, from now on, at which a drain may start. An invalid window never opens. */
export function nextOpen(windows: readonly Window[], now: number): number {
  if (windows.length === 0) return now;
  const second = Math.floor(now / 1000);
  let known = knownOpenings.get(windows);
  if (known?.second !== second) {
    const openings = windows.map((window) => opening(window, now - parseDuration(window.duration)));
    known = { second, opensAt: Math.min(...openings.filter((next) => typeof next === 'number')) };
    knownOpenings.set(windows, known);
  }
  return Math.max(now, known.opensAt);
}

/** For a message: the result of `nextOpen`. */
export function describeOpening(opensAt: number): string {
  return opensAt === Infinity ? "never, see the DrainPolicy's conditions" : timestamp(opensAt);
}
