import { durationOption } from '../terminal/arguments.js';
import type { CommonOptions } from '../client/connection.js';
import { type Example, reasonOption, runInCluster, Subcommand } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';
import type { PauseOptions } from './run.js';

const EXAMPLES: Example[] = [
  ['Stop everything, now', 'draingate pause --reason "INC-4211: the storage is degraded"'],
  ['The same, with an end', 'draingate pause --reason "launch day" --for 6h'],
];

export function pauseCommand(terminal: Terminal): Subcommand {
  return new Subcommand('pause', EXAMPLES)
    .summary('stop every drain and refuse every removal')
    .description(
      'Stop evictions, hold the queue and refuse gated removals, by the DrainPause "manual". It returns once the running drains have stopped. Cordons stay, and no deadline passes meanwhile.',
    )
    .addOption(reasonOption().makeOptionMandatory())
    .option('--for <duration>', 'end it by itself after this long', durationOption)
    .option('--shorten', 'replace a longer pause that is in force, which otherwise stays')
    .addCommonOptions()
    .action(async (options: CommonOptions & PauseOptions) => {
      const { pause } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => pause(connection, options));
    });
}
