import { pick, sortBy } from 'es-toolkit';
import prettyMs from 'pretty-ms';
import { describeSubject, obstacles } from '../../api/blocker.js';
import type { Drain } from '../../api/drain.js';
import { describeTarget } from '../../api/names.js';
import { diesFirst, withoutNotice } from '../../api/not-ready.js';
import { count } from '../../api/text.js';
import { instant } from '../../api/time.js';
import type { Warning } from '../../api/warning.js';
import { newCommand } from '../../controller/reasons.js';
import { type DrainView, drainView } from './results.js';
import type { Line, Style } from './terminal.js';

const PHASE_ORDER = ['Draining', 'Queued', 'Pending', 'Failed', 'Drained', 'Cancelled'];
const PHASE_STYLES: Record<string, Style> = { Draining: 'yellow', Failed: 'red', Drained: 'green', Cancelled: 'dim' };

export function viewOf(drain: Drain): DrainView {
  const { metadata, spec, status } = drain;
  const unset = { phase: 'Pending', blockers: [], moreBlockers: 0, requests: [] };
  const all = { ...unset, ...status, name: metadata.name, target: spec.target, waitingCommand: newCommand(drain) };
  return pick(all, drainView.keyof().options);
}

export function viewsOf(drains: readonly Drain[]): DrainView[] {
  const rankOf = ({ phase }: DrainView): number => PHASE_ORDER.indexOf(phase);
  return sortBy(drains.map(viewOf), [rankOf, ({ queueTime }) => instant(queueTime), 'name']);
}

/** At most two units, such as 4m10s or 3d2h. A stored time that cannot be parsed makes `ms` NaN. */
export function formatDuration(ms: number): string {
  if (!Number.isFinite(ms)) return '?';
  const seconds = Math.round(ms / 1000);
  if (seconds <= 0) return '0s';
  return prettyMs(seconds * 1000, { unitCount: 2, hideSeconds: seconds >= 3600 }).replaceAll(' ', '');
}

export function styleOf({ phase }: DrainView): Style | undefined {
  return PHASE_STYLES[phase];
}

export function stateOf({ phase, outcome, reason }: DrainView): string {
  const detail = phase === 'Drained' ? outcome : reason;
  return detail ? `${phase} (${detail})` : phase;
}

/** What ends the wait next, and in how long: the deadline, or the moment at which the node counts as dead. */
export function countdownOf(view: DrainView, now: number): { to: 'deadline' | 'dead'; left: string } | undefined {
  const left = (time: string): string => formatDuration(instant(time) - now);
  const deadline = view.phase === 'Draining' && !view.reason ? view.deadline : undefined;
  const deadTime = view.nodeNotReady?.deadTime;
  if (deadTime && diesFirst({ ...view, deadline })) return { to: 'dead', left: left(deadTime) };
  return deadline ? { to: 'deadline', left: left(deadline) } : undefined;
}

/** With `now` it also counts down. */
export function headline(view: DrainView, now?: number): { text: string; style?: Style } {
  const countdown = now === undefined ? undefined : countdownOf(view, now);
  const deadline = countdown ? `, ${countdown.to} in ${countdown.left}` : '';
  const message = view.message ? `: ${view.message}` : '';
  return { text: `${describeTarget(view.target)}: ${stateOf(view)}${deadline}${message}`, style: styleOf(view) };
}

/** What needs a person, and the harm that the drain does. The headline counts the pods that are merely on their way. */
export function blockerLines(view: DrainView, shown = Infinity): string[] {
  const { phase, moreBlockers, warnings = [], moreWarnings = 0, error } = view;
  const blockers = obstacles(view.blockers, phase, view.nodeNotReady);
  const errorIsNew = error && !blockers.some(({ message }) => message === error);
  const lines = (all: readonly Warning[], unlisted: number, noun: string, prefix = ''): string[] => {
    const more = unlisted + Math.max(0, all.length - shown);
    return [
      ...all
        .slice(0, shown)
        .map(
          (each) =>
            `  ${prefix}${describeSubject(each)}: ${each.reason}. ${withoutNotice(each.message, view.nodeNotReady)}`,
        ),
      ...(more > 0 ? [`  and ${count(more, `more ${noun}`)}`] : []),
    ];
  };
  return [
    ...lines(blockers, blockers.length === view.blockers.length ? moreBlockers : 0, 'blocker'),
    ...lines(warnings, moreWarnings, 'warning', 'Warning: '),
    ...(errorIsNew ? [`  Error: ${error}`] : []),
  ];
}

/** A drain's state and all of its blockers, for the end of a command. */
export function summary(view: DrainView): Line[] {
  return [headline(view), ...blockerLines(view)];
}
