import type { CommonOptions } from '../client/connection.js';
import { parseOneName, replicasOption } from '../terminal/arguments.js';
import {
  type Example,
  maxWaitOption,
  noDrainOption,
  reasonOption,
  runInCluster,
  Subcommand,
} from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';
import type { ScaleOptions } from './run.js';

const EXAMPLES: Example[] = [
  ['Shrink a pool, wave by wave', 'draingate scale machinedeployment/workers --replicas 2 -n prod'],
  ['Remove a member of a StatefulSet once it is drained', 'draingate scale sts data --replicas 4 -n search'],
];

export function scaleCommand(terminal: Terminal): Subcommand {
  return new Subcommand('scale', EXAMPLES)
    .summary('scale a pool or statefulset once what it removes is drained')
    .description(
      'Set a replica count: follow the drains, and repeat the request until it is allowed or a drain fails. It stops if somebody else changes the count meanwhile. Where the gate does not enforce, it drains a single member itself, and otherwise refuses.',
    )
    .argument('<object...>', 'KIND/NAME or KIND NAME of a machinedeployment, machineset, nodepool or statefulset')
    .requiredOption('--replicas <count>', 'the new count', replicasOption)
    .addOption(noDrainOption())
    .addOption(reasonOption())
    .addOption(maxWaitOption())
    .addCommonOptions()
    .action(async (words: string[], options: CommonOptions & ScaleOptions) => {
      const named = parseOneName(words, ['MachineDeployment', 'MachineSet', 'NodePool', 'StatefulSet']);
      const { scale } = await import('./run.js');
      await runInCluster(options, terminal, (connection) => scale(connection, named, options));
    });
}
