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

/** A drain can be cancelled while it is active or about to start, and after it has ended with changes left to undo. */
function isCancellable(drain: Drain): boolean {
  const hasChangesToUndo = drain.status?.held === true && !drain.status.goneTime;
  return isActive(drain) || !isHandled(drain) || hasChangesToUndo;
}

export async function cancel(connection: Connection, selection: Selection | 'all', reason?: string): Promise<void> {
  const { client, terminal } = connection;
  const all = await listDrains(client);
  let drains = all.filter(isCancellable);
  if (selection !== 'all' && 'names' in selection) drains = await drainsNamed(connection, selection.names, all);
  else if (selection !== 'all') {
    const names = new Set((await targetsOf(connection, selection)).map(drainName));
    drains = drains.filter(({ metadata }) => names.has(metadata.name));
  }
  if (drains.length === 0) terminal.note('No drains to cancel.');
  const sendCancel = (drain: Drain): Promise<Drain | undefined> =>
    retryConflicts(async () => {
      const live = await client.get(DRAINS, drain.metadata);
      if (!live || !isCancellable(live)) return live;
      return client.patch(DRAINS, live, {
        spec: { reason: reason ?? null, command: { action: 'Cancel', id: randomUUID() } },
      });
    });
  // A node that is being deleted stays cordoned, so there is no undo to wait for.
  const isDone = ({ status }: Drain): boolean => !status?.held || status.leavingTime !== undefined;
  const views = await updateAndWait(connection, drains, sendCancel, isDone);
  const tooLate = views.find(({ phase, goneTime }) => !goneTime && /Queued|Draining|Drained/.test(phase));
  if (tooLate)
    throw new Stop(
      EXIT.blocked,
      `${describeTarget(tooLate.target)} stays ${stateOf(tooLate)}: its removal is under way, and cannot be taken back`,
    );
}
