import type { CommonOptions } from '../client/connection.js';
import { type Example, reasonOption, runInCluster, Subcommand } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';

const EXAMPLES: Example[] = [
  ['End the pause that `draingate pause` began', 'draingate resume'],
  ['End another', 'draingate resume year-end --reason "the freeze was lifted early"'],
];

export function resumeCommand(terminal: Terminal): Subcommand {
  return new Subcommand('resume', EXAMPLES)
    .summary('end a pause')
    .description(
      'Delete a DrainPause. Drains go on where they stopped, with the time that they had left. It exits with 3 if another pause of everything is still in force.',
    )
    .argument('[name]', 'the DrainPause, by default "manual"')
    .addOption(reasonOption())
    .addCommonOptions()
    .action(async (name: string | undefined, options: CommonOptions & { reason?: string }) => {
      const { resume } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => resume(connection, name, options.reason));
    });
}
