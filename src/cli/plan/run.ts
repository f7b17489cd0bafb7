import type { NoRoom } from '../../api/fields.js';
import { describeTarget } from '../../api/names.js';
import { count, firstFew } from '../../api/text.js';
import type { Selection } from '../shared/arguments.js';
import type { Connection } from '../shared/connection.js';
import { EXIT, Stop } from '../shared/exit.js';
import { targetsOf } from '../shared/locate.js';
import type { PlannedNode, PlanResult } from '../shared/results.js';
import { type Line, type Style, table } from '../shared/terminal.js';
import { Planner } from './planner.js';

const STYLES: Record<string, Style> = { Block: 'red', Leave: 'dim' };

function planLines({ target, pool, dead, refusals = [], pods }: PlannedNode): Line[] {
  const total = (...actions: string[]): number => pods.filter(({ action }) => actions.includes(action)).length;
  const totals = `${total('Evict', 'Surge')} to evict, ${total('Leave')} to leave, ${total('Block')} blocking`;
  const rows = pods.map(({ action, tier, namespace, name, reason, message = '' }) => [
    action,
    String(tier ?? '-'),
    `${namespace}/${name}`,
    reason ? `${reason}. ${message}` : message,
  ]);
  const lines = rows.length > 0 ? table([['ACTION', 'TIER', 'POD', 'WHY'], ...rows]) : [];
  return [
    { text: `${describeTarget(target)}${pool ? ` (pool ${pool})` : ''}: ${totals}`, style: 'bold' },
    ...(dead ? ['The node counts as dead, so a drain would wait for none of its pods.'] : []),
    ...refusals.map(({ reason, message }): Line => ({ text: `${reason}: ${message}`, style: 'red' })),
    ...lines.map((text, row) => ({ text, style: STYLES[pods[row - 1]?.action ?? ''] })),
    ...pods.flatMap(({ namespace, name, warnings = [] }) =>
      warnings.map(({ reason, message }): Line => ({
        text: `Warning: pod ${namespace}/${name}: ${reason}. ${message}`,
        style: 'yellow',
      })),
    ),
  ];
}

export async function plan(connection: Connection, selection: Selection, noRoom?: NoRoom): Promise<void> {
  const { terminal } = connection;
  const targets = await targetsOf(connection, selection);
  const planner = await Planner.open(connection);
  const nodes: PlannedNode[] = [];
  for (const target of targets) nodes.push(await planner.plan(target, noRoom));
  if (connection.json) terminal.json({ nodes } satisfies PlanResult);
  else terminal.print(nodes.flatMap((node) => ['', ...planLines(node)]).slice(1));
  const blocked = nodes.filter((node) => node.blocked);
  if (blocked.length === 0) return;
  const blockers = blocked.flatMap(({ pods }) => pods.filter(({ action }) => action === 'Block'));
  const which = firstFew(blocked.map(({ target }) => describeTarget(target)));
  throw new Stop(EXIT.blocked, `${count(blockers.length, 'pod')} would hold up a drain of ${which}`);
}
