import { isRolled, type Roll } from '../../api/roll.js';
import { count, firstFew } from '../../api/text.js';
import type { RollView } from '../terminal/results.js';
import type { Line } from '../terminal/terminal.js';

export function rollView({ metadata: { name }, spec: { selector, runner, nodes } }: Roll): RollView {
  return { name, selector, runner, nodes: nodes.map(({ name, step, message }) => ({ name, step, message })) };
}

export function rollLine({ name, selector, runner, nodes }: RollView): Line {
  const state = runner ? `was last run by ${runner.id} at ${runner.renewTime.replace(/\.\d+/, '')}` : 'has stopped';
  const notable = nodes
    .filter((node) => !isRolled(node) && (node.step !== 'Waiting' || node.message))
    .map(({ name, step, message }) => `${name} is ${step}${message ? ` (${message})` : ''}`);
  const progress = [`${nodes.filter(isRolled).length} of ${count(nodes.length, 'node')} done`, ...notable];
  return { text: `The roll of ${selector} (${name}) ${state}: ${firstFew(progress, 4)}`, style: 'yellow' };
}
