import { Option } from 'commander';
import type { NoRoom, OnTimeout } from '../../api/fields.js';
import { parseSelection } from '../terminal/arguments.js';
import {
  type Example,
  maxWaitOption,
  noRoomOption,
  reasonOption,
  runInCluster,
  selectorOption,
  type SelectorOptions,
  Subcommand,
  timeoutOption,
} from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';

interface DrainOptions extends SelectorOptions {
  timeout?: string;
  onTimeout?: OnTimeout;
  noRoom?: NoRoom;
  now?: boolean;
  reason?: string;
  wait: boolean;
}

const EXAMPLES: Example[] = [
  ['Drain a node for maintenance', 'draingate drain worker-1'],
  ['Drain the nodes with a label', 'draingate drain -l pool=blue'],
  ['Delete the pods that are left after ten minutes', 'draingate drain worker-1 --timeout 10m --on-timeout Force'],
  ['Get a node out ahead of the queue', 'draingate drain worker-1 --now --reason "disk is failing"'],
];

export function drainCommand(terminal: Terminal): Subcommand {
  return new Subcommand('drain', EXAMPLES)
    .summary('drain nodes and follow the progress')
    .description(
      'Drain nodes or guarded members, and follow the progress. They stay drained, and count against maxUnavailable, until they are removed or the drain is cancelled. A failed or cancelled drain is queued again at once, without its earlier --timeout, --on-timeout, --no-room and --now.',
    )
    .argument('[target...]', 'NODE, or KIND/NAME or KIND NAME of a node, machine, pod or drain')
    .addOption(selectorOption())
    .addOption(timeoutOption())
    .addOption(
      new Option('--on-timeout <action>', "what to do at the deadline, instead of the policy's choice").choices([
        'Fail',
        'Proceed',
        'Force',
      ]),
    )
    .addOption(noRoomOption())
    .addOption(
      new Option(
        '--now',
        'start the named nodes at once, whatever maxUnavailable and the windows say; budgets and pauses still hold',
      ).conflicts('selector'),
    )
    .addOption(reasonOption())
    .option('--no-wait', 'return once the drains are requested')
    .addOption(maxWaitOption().conflicts('wait'))
    .addCommonOptions()
    .action(async (words: string[], options: DrainOptions) => {
      const selection = parseSelection(words, ['Node', 'Machine', 'Pod', 'Drain'], options.selector);
      const { timeout, onTimeout, noRoom, now, reason, wait } = options;
      const { drain } = await import('./run.js');
      await runInCluster(options, terminal, (connection) =>
        drain(connection, selection, { timeout, onTimeout, noRoom, now, reason }, wait),
      );
    });
}
