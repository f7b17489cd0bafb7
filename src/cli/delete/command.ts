import { parseOneName } from '../shared/arguments.js';
import type { CommonOptions } from '../shared/connection.js';
import { type Example, maxWaitOption, noDrainOption, runInCluster, Subcommand } from '../shared/subcommand.js';
import type { Terminal } from '../shared/terminal.js';

const EXAMPLES: Example[] = [
  ['Drain a node, then delete it', 'draingate delete node worker-1'],
  ['The same for a Machine', 'draingate delete machine/workers-x7k2p -n prod'],
];

export function deleteCommand(terminal: Terminal): Subcommand {
  return new Subcommand('delete', EXAMPLES)
    .summary('delete a node, machine or statefulset once it is drained')
    .description(
      'Delete an object: follow its drain, and repeat the request until it is allowed or the drain fails. Where the gate does not enforce, it starts the drain itself, or refuses.',
    )
    .argument('<object...>', 'KIND/NAME or KIND NAME of a node, machine or statefulset')
    .addOption(noDrainOption())
    .addOption(maxWaitOption())
    .addCommonOptions()
    .action(async (words: string[], options: CommonOptions & { drain: boolean }) => {
      const named = parseOneName(words, ['Node', 'Machine', 'StatefulSet']);
      const { deleteObject } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => deleteObject(connection, named, options.drain));
    });
}
