import { countOption, durationOption } from '../terminal/arguments.js';
import type { CommonOptions } from '../client/connection.js';
import {
  type Example,
  maxWaitOption,
  noRoomOption,
  reasonOption,
  runInCluster,
  selectorOption,
  Subcommand,
  timeoutOption,
} from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';
import type { RollOptions } from './run.js';

const EXAMPLES: Example[] = [
  ['Patch a pool, one node at a time', 'draingate roll -l pool=a -- ./patch.sh {node}'],
  ['Reboot it, two at a time', 'draingate roll -l pool=a --parallel 2 --reboot -- ssh {node} sudo shutdown -r +1'],
  ['Go on after a failure, from any machine', 'draingate roll -l pool=a --resume -- ./patch.sh {node}'],
];

export function rollCommand(terminal: Terminal): Subcommand {
  return new Subcommand('roll', EXAMPLES)
    .summary('drain each node, run a command for it, and put it back in service')
    .description(
      'For each node: drain it, run the command on this machine, wait until the node is Ready and has sent a heartbeat since, put it back in service, and wait for its workloads. A failing command stops the roll and leaves that node drained. The progress is in the cluster. --resume runs the command again for a node where its success was not recorded, so it must be safe to repeat.',
    )
    .usage('-l <labels> [options] -- <command...>')
    .argument('<command...>', 'run with no shell; {node} in an argument, and $NODE, are the name of the node')
    .addOption(selectorOption().makeOptionMandatory())
    .option('--parallel <count>', 'how many nodes at once, as far as maxUnavailable allows', countOption, 1)
    .option('--skip-blocked', 'go on past a node whose drain fails; --resume tries it again')
    .option('--reboot', 'also wait until the node has a new boot ID')
    .option('--resume', 'go on with the unfinished roll of this selector')
    .addOption(timeoutOption())
    .option(
      '--ready-timeout <duration>',
      'how long a node, and then its workloads, may take to come back',
      durationOption,
      '30m',
    )
    .addOption(noRoomOption().default('Pace'))
    .addOption(reasonOption())
    .addOption(maxWaitOption('stop after this long, once no command is running'))
    .addCommonOptions()
    .action(async (command: string[], options: CommonOptions & Omit<RollOptions, 'command'>) => {
      const { roll } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => roll(connection, { ...options, command }));
    });
}
