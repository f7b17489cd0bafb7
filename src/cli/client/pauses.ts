import { type DrainPause, isInForce, periodOf } from '../../api/pause.js';
import { selectorText } from '../../api/selector.js';
import { timestamp } from '../../api/time.js';
import type { PauseView } from '../terminal/results.js';
import type { Line } from '../terminal/terminal.js';

/** The one that `draingate pause` and `draingate resume` manage unless they are given a name. */
export const MANUAL_PAUSE = 'manual';

/** Those that have ended are left out. */
export function pauseViews(pauses: readonly DrainPause[], now: number): PauseView[] {
  return pauses
    .filter((pause) => now < periodOf(pause).until)
    .map((pause) => ({
      name: pause.metadata.name,
      state: isInForce(pause, now) ? 'InForce' : 'Future',
      reason: pause.spec.reason,
      from: timestamp(periodOf(pause).from),
      until: pause.spec.until,
      nodeSelector: pause.spec.nodeSelector && selectorText(pause.spec.nodeSelector),
    }));
}

export function pauseLine({ name, state, reason, from, until, nodeSelector }: PauseView): Line {
  const subject = nodeSelector === undefined ? 'Everything' : `Every node${nodeSelector && ` with ${nodeSelector}`}`;
  const verb = state === 'InForce' ? 'is paused' : `will be paused from ${from.replace('.000', '')}`;
  const text = `${subject} ${verb} ${until ? `until ${until}` : 'with no end set'} by DrainPause ${name}: ${reason}`;
  return { text, style: state === 'InForce' ? 'red' : 'yellow' };
}
