import { parseNames } from '../terminal/arguments.js';
import type { CommonOptions } from '../client/connection.js';
import { type Example, runInCluster, Subcommand } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';

const EXAMPLES: Example[] = [
  ['Show the queue and what blocks it', 'draingate status'],
  ['Show one drain', 'draingate status node/worker-1'],
];

export function statusCommand(terminal: Terminal): Subcommand {
  return new Subcommand('status', EXAMPLES)
    .summary('show the queue, the deadlines and the blockers')
    .description('Show the queue, the deadlines, and each blocker with its remedy.')
    .argument('[target...]', 'NODE, or KIND/NAME or KIND NAME of a node, machine, pod or drain')
    .option('--all', 'include cancelled drains and those whose target is gone')
    .addCommonOptions()
    .action(async (words: string[], options: CommonOptions & { all?: boolean }) => {
      const names = parseNames(words, ['Node', 'Machine', 'Pod', 'Drain']);
      const { status } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => status(connection, names, options.all === true));
    });
}
