import { Option } from 'commander';
import type { NoRoom, OnTimeout } from '../../api/fields.js';
import { durationOption, parseSelection } from '../shared/arguments.js';
import {
  type Example,
  maxWaitOption,
  noRoomOption,
  reasonOption,
  runInCluster,
  selectorOption,
  type SelectorOptions,
  Subcommand,
} from '../shared/subcommand.js';
import type { Terminal } from '../shared/terminal.js';

interface DrainOptions extends SelectorOptions {
  timeout?: string;
  onTimeout?: OnTimeout;
  noRoom?: NoRoom;
  reason?: string;
  wait: boolean;
}

const EXAMPLES: Example[] = [
  ['Drain a node for maintenance', 'draingate drain worker-1'],
  ['Drain the nodes with a label', 'draingate drain -l pool=blue'],
  ['Delete the pods that are left after ten minutes', 'draingate drain worker-1 --timeout 10m --on-timeout Force'],
];

export function drainCommand(terminal: Terminal): Subcommand {
  return new Subcommand('drain', EXAMPLES)
    .summary('drain nodes and follow the progress')
    .description(
      'Drain nodes or guarded members, and follow the progress. They stay drained, and count against maxUnavailable, until they are removed or the drain is cancelled. A failed or cancelled drain is queued again at once, without its earlier --timeout, --on-timeout and --no-room.',
    )
    .argument('[target...]', 'NODE, or KIND/NAME or KIND NAME of a node, machine, pod or drain')
    .addOption(selectorOption())
    .option('--timeout <duration>', "how long each attempt may take (default: the policy's)", durationOption)
    .addOption(
      new Option('--on-timeout <action>', "what to do at the deadline, instead of the policy's choice").choices([
        'Fail',
        'Proceed',
        'Force',
      ]),
    )
    .addOption(noRoomOption())
    .addOption(reasonOption())
    .option('--no-wait', 'return once the drains are requested')
    .addOption(maxWaitOption().conflicts('wait'))
    .addCommonOptions()
    .action(async (words: string[], options: DrainOptions) => {
      const selection = parseSelection(words, ['Node', 'Machine', 'Pod', 'Drain'], options.selector);
      const { timeout, onTimeout, noRoom, reason, wait } = options;
      const { drain } = await import('./run.js');
      await runInCluster(options, terminal, (connection) =>
        drain(connection, selection, { timeout, onTimeout, noRoom, reason }, wait),
      );
    });
}
