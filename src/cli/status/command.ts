import { parseNames } from '../terminal/arguments.js';
import type { CommonOptions } from '../client/connection.js';
import { type Example, runInCluster, Subcommand } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';

const EXAMPLES: Example[] = [
  ['Show the queue and what blocks it', 'draingate status'],
  ['Keep the pools, the drains and the rolls on screen', 'draingate status --watch'],
  ['Show one drain', 'draingate status node/worker-1'],
];

export function statusCommand(terminal: Terminal): Subcommand {
  return new Subcommand('status', EXAMPLES)
    .summary('show what is enforced, the queue and the blockers')
    .description(
      'Show whether removals are being refused, and then the queue, the deadlines, and each blocker with its remedy.',
    )
    .argument('[target...]', 'NODE, or KIND/NAME or KIND NAME of a node, machine, pod or drain')
    .option('--all', 'include drains that were cancelled, whose target is gone, or that failed on pods that have gone')
    .option('-w, --watch', 'go on until Ctrl-C: in place on a terminal, and elsewhere with a line for each change')
    .addCommonOptions()
    .action(async (words: string[], options: CommonOptions & { all?: boolean; watch?: boolean }) => {
      const names = parseNames(words, ['Node', 'Machine', 'Pod', 'Drain']);
      const run = options.watch ? (await import('./watch.js')).watchStatus : (await import('./run.js')).status;
      await runInCluster(options, terminal, (connection) => run(connection, names, options.all === true));
    });
}
