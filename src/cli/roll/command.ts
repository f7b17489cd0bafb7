import { type Command, InvalidArgumentError, Option } from 'commander';
import type { JobTemplate } from '../../api/roll.js';
import type { CommonOptions } from '../client/connection.js';
import { countOption, durationOption, parseNames } from '../terminal/arguments.js';
import { EXIT, Stop } from '../terminal/exit.js';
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
import type { RollChoice, RollOptions } from './stored-roll.js';

const EXAMPLES: Example[] = [
  ['Patch a pool, one node at a time', 'draingate roll -l pool=a -- ./patch.sh {node}'],
  ['Reboot it, two at a time', 'draingate roll -l pool=a --parallel 2 --reboot -- ssh {node} sudo shutdown -r +1'],
  ['Have a Job patch and reboot every node', 'draingate roll --all --by-zone --job ops/patch --reboot --no-wait'],
  ['Go on after a failure, from any machine', 'draingate roll -l pool=a --resume -- ./patch.sh {node}'],
  ['Give a roll up', 'draingate roll roll/reboots-5f3a9c1e --abort'],
];

type Flags = CommonOptions & RollOptions & { selector?: string; all?: boolean };

function jobOption(text: string): JobTemplate {
  const [, namespace, cronJob] = /^([a-z0-9][-a-z0-9]*)\/([a-z0-9][-a-z0-9.]*)$/.exec(text) ?? [];
  if (namespace && cronJob) return { namespace, cronJob };
  throw new InvalidArgumentError('Write it as NAMESPACE/CRONJOB.');
}

/** Commander drops the `--` that parts the names from the command. After -l or --all, a command needs none. */
function splitWords(
  words: string[],
  { selector, all }: Flags,
  { parent }: Command,
): [names: string[], command: string[]] {
  const given = (parent as Command & { rawArgs: string[] }).rawArgs;
  const hasNoNames = selector !== undefined || all;
  const dashes = given.indexOf('--');
  const commandLength = dashes >= 0 ? given.length - dashes - 1 : hasNoNames ? words.length : 0;
  const firstOfCommand = Math.max(0, words.length - commandLength);
  return [words.slice(0, firstOfCommand), words.slice(firstOfCommand)];
}

function choiceOf(words: string[], { selector, all, resume, abort }: Flags): RollChoice {
  if ([words.length > 0, selector !== undefined, all].filter(Boolean).length !== 1)
    throw new Stop(EXIT.usage, 'choose the nodes in one way: by their names, with -l SELECTOR, or with --all');
  if (words.length === 0) return { selector: selector ?? '' };
  const [, roll] = /^rolls?\/(.+)$/.exec(words[0] ?? '') ?? [];
  if (roll === undefined) return { names: [...new Set(parseNames(words, ['Node']).map(({ name }) => name))] };
  if (words.length > 1 || !(resume || abort))
    throw new Stop(EXIT.usage, 'roll/NAME names one roll, for --resume or --abort');
  return { roll };
}

function assertConsistent(command: string[], { job, resume, rerun, abort, wait }: Flags): void {
  const refuse = (message: string): never => {
    throw new Stop(EXIT.usage, message);
  };
  const hasCommand = command.length > 0;
  if (hasCommand && (job || abort)) refuse(`--${job ? 'job' : 'abort'} takes no command`);
  if (!hasCommand && !job && !resume && !abort) refuse('say what to run: -- COMMAND, or --job NAMESPACE/CRONJOB');
  if (hasCommand && !wait) refuse('--no-wait needs --job: a local command runs only while this process does');
  if (rerun && !resume) refuse('--rerun needs --resume');
}

export function rollCommand(terminal: Terminal): Subcommand {
  return new Subcommand('roll', EXAMPLES)
    .summary('drain each node, run a command or a Job for it, and put it back in service')
    .description(
      'For each node: drain it, run the command on this machine or the Job on the node, wait until the node and its DaemonSet and static pods are back, put it in service, and wait for its workloads. A failure stops the roll and leaves that node drained. The server runs the roll, and keeps its progress in a Roll. --resume runs the command again for a node where its success was not recorded, so it must be safe to repeat.',
    )
    .usage('(<node...> | -l <labels> | --all) [options] (-- <command...> | --job <namespace/cronjob>)')
    .argument('[node...]', 'names of nodes; with --resume or --abort, also roll/NAME')
    .addOption(selectorOption())
    .option('--all', 'every node')
    .option('--job <namespace/cronjob>', "run this template's Job on each node, in place of a command", jobOption)
    .option('--parallel <count>', 'how many nodes at once, as far as maxUnavailable allows (default: 1)', countOption)
    .option('--by-zone', 'finish each zone before the next begins')
    .option('--delay <duration>', 'wait this long after a node is back before the next one starts', durationOption)
    .option('--skip-blocked', 'go on past a node whose drain fails; --resume tries it again')
    .option('--reboot', 'wait until the node has a new boot ID')
    .option('--no-reboot', 'the node does not reboot: do not keep it cordoned for a minute to see whether it does')
    .option('--resume', 'go on with the unfinished roll of these nodes')
    .option('--rerun', 'with --resume: run the command or Job again for each node that has not come back')
    .addOption(
      new Option(
        '--abort',
        'give that roll up: running commands finish, and the nodes at which it has stopped go back in service as they are',
      ).conflicts(['resume', 'job']),
    )
    .addOption(
      new Option('--dry-run', 'print the nodes in their order, and change nothing').conflicts(['resume', 'abort']),
    )
    .addOption(timeoutOption())
    .option(
      '--ready-timeout <duration>',
      'how long a node, and then its workloads, may take to come back (default: 30m)',
      durationOption,
    )
    .addOption(noRoomOption('for pods that no other node can take (default: Pace)'))
    .addOption(reasonOption())
    .option('--no-wait', 'with --job or --abort: return once the server has the request')
    .addOption(
      maxWaitOption('stop after this long, once no command is running; a roll by Job goes on').conflicts('wait'),
    )
    .addCommonOptions()
    .action(async (words: string[], flags: Flags, self: Command) => {
      const [names, command] = splitWords(words, flags, self);
      const choice = choiceOf(names, flags);
      assertConsistent(command, flags);
      const { roll } = await import('./run.js');
      await runInCluster(flags, terminal, (connection) => roll(connection, choice, command, flags));
    });
}
