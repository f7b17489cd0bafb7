import { Option } from 'commander';
import { parseSelection } from '../terminal/arguments.js';
import { EXIT, Stop } from '../terminal/exit.js';
import {
  type Example,
  maxWaitOption,
  reasonOption,
  runInCluster,
  selectorOption,
  type SelectorOptions,
  Subcommand,
} from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';

const EXAMPLES: Example[] = [
  ['Put a node back in service', 'draingate cancel worker-1'],
  ['Stop and undo everything', 'draingate cancel --all'],
];

export function cancelCommand(terminal: Terminal): Subcommand {
  return new Subcommand('cancel', EXAMPLES)
    .summary('stop a drain and undo it')
    .description(
      'Stop drains and wait until they are undone. Evicted pods do not move back, and a new request starts a new drain.',
    )
    .argument('[target...]', 'NODE, or KIND/NAME or KIND NAME of a node, machine, pod or drain')
    .addOption(selectorOption())
    .addOption(new Option('--all', 'every drain').conflicts('selector'))
    .addOption(maxWaitOption('stop waiting for the undo after this long').default('2m'))
    .addOption(reasonOption())
    .addCommonOptions()
    .action(async (words: string[], options: SelectorOptions & { all?: boolean; reason?: string }) => {
      if (options.all && words.length > 0) throw new Stop(EXIT.usage, 'both names and --all are given: choose one');
      const selection = options.all
        ? 'all'
        : parseSelection(words, ['Node', 'Machine', 'Pod', 'Drain'], options.selector);
      const { cancel } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => cancel(connection, selection, options.reason));
    });
}
