import type { Drain } from '../../api/drain.js';
import { describeTarget, drainName } from '../../api/names.js';
import type { Selection } from '../terminal/arguments.js';
import { type Connection, listDrains } from '../client/connection.js';
import { endDrain, isCancellable, isUndone } from '../../requests/drain-commands.js';
import { stateOf } from '../terminal/drain-view.js';
import { EXIT, Stop } from '../terminal/exit.js';
import { drainsNamed, targetsOf } from '../client/locate.js';
import { updateAndWait } from '../client/update-drains.js';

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
  const sendCancel = ({ metadata }: Drain): Promise<Drain | undefined> =>
    endDrain(connection.client, metadata.name, { reason });
  const views = await updateAndWait(connection, drains, sendCancel, isUndone);
  const tooLate = views.find(({ phase, goneTime }) => !goneTime && /Queued|Draining|Drained/.test(phase));
  if (tooLate)
    throw new Stop(
      EXIT.blocked,
      `${describeTarget(tooLate.target)} stays ${stateOf(tooLate)}: its removal is under way, and cannot be taken back`,
    );
}
