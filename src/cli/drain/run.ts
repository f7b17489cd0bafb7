import { type Drain, isActive } from '../../api/drain.js';
import { describeTarget, drainName } from '../../api/names.js';
import type { Selection } from '../terminal/arguments.js';
import type { Connection } from '../client/connection.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { blockedBy } from '../client/follower.js';
import { targetsOf } from '../client/locate.js';
import { type DrainChoices, startDrain } from '../../requests/drain-commands.js';
import { updateAndWait } from '../client/update-drains.js';

export async function drain(
  connection: Connection,
  selection: Selection,
  options: DrainChoices,
  wait: boolean,
): Promise<void> {
  const targets = await targetsOf(connection, selection);
  const member = options.now && targets.find(({ kind }) => kind === 'Pod');
  if (member)
    throw new Stop(EXIT.usage, `--now is for nodes: ${describeTarget(member)} must wait for the others of its set`);
  const isDone = (current: Drain): boolean => !isActive(current) || current.status?.phase === 'Drained';
  const views = await updateAndWait(
    connection,
    targets,
    (target) => startDrain(connection.client, target, options),
    wait ? isDone : undefined,
  );
  if (!wait) return;
  const blocked = blockedBy(views, connection);
  if (blocked) throw blocked;
  const deleted = targets.find((target) => !views.some(({ name }) => name === drainName(target)));
  if (deleted) throw new Stop(EXIT.blocked, `somebody deleted the Drain of ${describeTarget(deleted)}, which undid it`);
}
