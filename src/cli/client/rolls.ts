import { isRolled, nodesOf, type Roll } from '../../api/roll.js';
import { count } from '../../api/text.js';
import { instant } from '../../api/time.js';
import { formatDuration } from '../terminal/drain-view.js';
import type { RollView } from '../terminal/results.js';
import type { Style } from '../terminal/terminal.js';

const STATES: Record<string, string> = {
  Pending: 'has yet to be picked up',
  Running: 'is running',
  Held: 'is held',
  Stopped: 'has stopped',
  Complete: 'is complete',
  Aborted: 'was aborted',
};

export function rollView(roll: Roll): RollView {
  const { selector = '', runner, plan } = roll.spec;
  const { phase = 'Pending', reason, message, estimatedEndTime } = roll.status ?? {};
  return {
    ...{ name: roll.metadata.name, selector, plan: plan?.name, runner },
    ...{ phase, reason, message, estimatedEndTime },
    nodes: nodesOf(roll).map(({ name, step, message }) => ({ name, step, message })),
  };
}

export function describeRoll({ name, selector }: RollView): string {
  return selector ? `the roll of ${selector} (roll/${name})` : `roll/${name}`;
}

/** With `now` it says how long is left, and otherwise when it ends. */
export function rollLine(view: RollView, now?: number): { text: string; style: Style } {
  const { phase, message, estimatedEndTime: end, nodes } = view;
  const leftMs = now === undefined ? 0 : instant(end) - now;
  const estimate =
    leftMs > 0
      ? `about ${formatDuration(leftMs)} left`
      : `${now === undefined ? 'ends' : 'was to end'} at about ${end}`;
  const progress = `${nodes.filter(isRolled).length} of ${count(nodes.length, 'node')} done${end ? `, ${estimate}` : ''}`;
  const subject = describeRoll(view).replace(/^the/, 'The');
  const text = `${subject} ${STATES[phase] ?? phase}: ${progress}${message ? `; ${message}` : ''}`;
  return { text, style: phase === 'Stopped' ? 'red' : 'yellow' };
}
