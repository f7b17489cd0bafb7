import type { NoRoom } from '../../api/fields.js';
import { isSeveral, parseSelection } from '../terminal/arguments.js';
import { EXIT, Stop } from '../terminal/exit.js';
import {
  type Example,
  maxWaitOption,
  noDrainOption,
  noRoomOption,
  reasonOption,
  runInCluster,
  selectorOption,
  type SelectorOptions,
  Subcommand,
  timeoutOption,
} from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';

interface DeleteOptions extends SelectorOptions {
  timeout?: string;
  noRoom?: NoRoom;
  reason?: string;
  drain: boolean;
}

const EXAMPLES: Example[] = [
  ['Drain a node, then delete it', 'draingate delete node worker-1'],
  ['The same for a Machine', 'draingate delete machine/workers-x7k2p -n prod'],
  ['Retire a pool, and give each node ten minutes', 'draingate delete nodes -l pool=old --timeout 10m'],
];

export function deleteCommand(terminal: Terminal): Subcommand {
  return new Subcommand('delete', EXAMPLES)
    .summary('delete nodes, machines or a statefulset once they are drained')
    .description(
      'Delete objects: follow their drains, and repeat each request until it is allowed or its drain fails. Where the gate does not enforce, it starts the drain itself, or refuses. With several names or a selector, 20 wait in the queue at most, each has its own result, and --no-room is Pace by default. With those, --timeout or --no-room, it asks for the drains as `draingate drain` does, so they stay until they are cancelled.',
    )
    .argument('[object...]', 'KIND/NAME or KIND NAME of nodes, machines or one statefulset')
    .addOption(selectorOption())
    .addOption(timeoutOption())
    .addOption(noRoomOption())
    .addOption(noDrainOption())
    .addOption(reasonOption())
    .addOption(maxWaitOption())
    .addCommonOptions()
    .action(async (words: string[], options: DeleteOptions) => {
      const selection = parseSelection(words, ['Node', 'Machine', 'StatefulSet'], options.selector, false);
      const names = 'names' in selection ? selection.names : [];
      const { timeout, noRoom = isSeveral(selection) ? 'Pace' : undefined, drain, reason } = options;
      const choices = (timeout ?? noRoom) ? { timeout, noRoom } : undefined;
      if (choices && names.some(({ kind }) => kind === 'StatefulSet'))
        throw new Stop(EXIT.usage, 'a statefulset is deleted by itself, and without --timeout or --no-room');
      const { deleteObjects } = await import('./run.js');
      await runInCluster(options, terminal, (connection) =>
        deleteObjects(connection, selection, { drain, choices, reason }),
      );
    });
}
