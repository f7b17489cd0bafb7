import { randomUUID } from 'node:crypto';
import { type Drain, isActive } from '../../api/drain.js';
import { describeTarget, drainName } from '../../api/names.js';
import { retryConflicts } from '../../kube/client.js';
import { DRAINS } from '../../kube/resources.js';
import type { Selection } from '../shared/arguments.js';
import { type Connection, listDrains } from '../shared/connection.js';
import { stateOf } from '../shared/drain-view.js';
import { EXIT, Stop } from '../shared/exit.js';
import { drainsNamed, targetsOf } from '../shared/locate.js';
import { isHandled, updateAndWait } from '../shared/update-drains.js';

/** Under way or about to be, or ended with changes still to undo. */
function isCancellable(one: Drain): boolean {
  return isActive(one) || !isHandled(one) || (one.status?.held === true && !one.status.goneTime);
}

export async function cancel(connection: Connection, selection: Selection | 'all'): Promise<void> {
  const { client, terminal } = connection;
  const all = await listDrains(client);
  let drains = all.filter(isCancellable);
  if (selection !== 'all' && 'names' in selection) drains = await drainsNamed(connection, selection.names, all);
  else if (selection !== 'all') {
    const names = new Set((await targetsOf(connection, selection)).map(drainName));
    drains = drains.filter(({ metadata }) => names.has(metadata.name));
  }
  if (drains.length === 0) terminal.note('No drains to cancel.');
  const send = (one: Drain): Promise<Drain | undefined> =>
    retryConflicts(async () => {
      const live = await client.get(DRAINS, one.metadata);
      if (!live || !isCancellable(live)) return live;
      return client.patch(DRAINS, live, { spec: { command: { action: 'Cancel', id: randomUUID() } } });
    });
  const settled = ({ status }: Drain): boolean => !status?.held || status.leavingTime !== undefined;
  const views = await updateAndWait(connection, drains, send, settled);
  const late = views.find(({ phase, goneTime }) => !goneTime && /Queued|Draining|Drained/.test(phase));
  if (late)
    throw new Stop(
      EXIT.blocked,
      `${describeTarget(late.target)} stays ${stateOf(late)}: its removal is under way, and cannot be taken back`,
    );
}
