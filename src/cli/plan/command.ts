import type { NoRoom } from '../../api/fields.js';
import { parseSelection } from '../shared/arguments.js';
import {
  type Example,
  noRoomOption,
  runInCluster,
  selectorOption,
  type SelectorOptions,
  Subcommand,
} from '../shared/subcommand.js';
import type { Terminal } from '../shared/terminal.js';

const EXAMPLES: Example[] = [
  ['See what draining a node would take', 'draingate plan worker-1'],
  ['Check a whole pool in a script', 'draingate plan -l pool=blue -o json'],
];

export function planCommand(terminal: Terminal): Subcommand {
  return new Subcommand('plan', EXAMPLES)
    .summary('say what a drain would evict, leave and be blocked by')
    .description(
      'Say what a drain would evict, leave and be blocked by, and what harm it would do. It changes nothing, and works before draingate is installed.',
    )
    .argument('[target...]', 'NODE, or KIND/NAME or KIND NAME of a node or machine')
    .addOption(selectorOption())
    .addOption(noRoomOption())
    .addCommonOptions()
    .action(async (words: string[], options: SelectorOptions & { noRoom?: NoRoom }) => {
      const selection = parseSelection(words, ['Node', 'Machine'], options.selector);
      const { plan } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => plan(connection, selection, options.noRoom));
    });
}
