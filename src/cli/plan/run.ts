import { describeTarget } from '../../api/names.js';
import { count, firstFew } from '../../api/text.js';
import type { Selection } from '../terminal/arguments.js';
import type { Connection } from '../client/connection.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { targetsOf } from '../client/locate.js';
import type { PlanResult } from '../terminal/results.js';
import { blockingPods, groupsOf } from './groups.js';
import { Planner, type PlanOptions } from './planner.js';
import { COLUMNS, planLines } from './report.js';

/** Without a selection, every node of this cluster. */
export async function plan(
  connection: Connection,
  selection: Selection | undefined,
  options: PlanOptions,
): Promise<void> {
  const { terminal } = connection;
  const targets = selection && (await targetsOf(connection, selection));
  const { nodes, together } = await (await Planner.open(connection, options)).plan(targets);
  const result: PlanResult = { nodes, together, groups: options.groupBy && groupsOf(nodes) };
  const pods =
    connection.csv && nodes.flatMap(({ target, pods }) => pods.map((pod) => ({ ...pod, node: target.name })));
  if (connection.json) terminal.json(result);
  else if (pods) await terminal.csv(COLUMNS, pods);
  else terminal.print(planLines(result, options));
  const blocked = nodes.filter((node) => node.blocked);
  if (blocked.length === 0) return;
  const which = firstFew(blocked.map(({ target }) => describeTarget(target)));
  const blockers = blocked.flatMap(blockingPods);
  throw new Stop(EXIT.blocked, `${count(blockers.length, 'pod')} would hold up a drain of ${which}`);
}
