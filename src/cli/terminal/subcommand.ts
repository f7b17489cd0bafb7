// `--help` loads this file and every command's definition, so they import the cluster's code only inside an action.
import { Command, Option } from 'commander';
import { durationOption, nonEmptyOption, reasonText, selectorText } from './arguments.js';
import type { CommonOptions, Connection } from '../client/connection.js';
import type { Terminal } from './terminal.js';

export type Example = [purpose: string, commandLine: string];
export type SelectorOptions = CommonOptions & { selector?: string };

/** A command with examples, which its help and docs/reference.md both show. */
export class Subcommand extends Command {
  constructor(
    name: string,
    readonly examples: readonly Example[],
  ) {
    super(name);
    const paragraphs = examples.map(([purpose, commandLine]) => `  # ${purpose}\n  ${commandLine}`);
    this.addHelpText('after', `\nExamples:\n${paragraphs.join('\n\n')}`);
  }

  /** Adds the flags of every command that acts with the caller's credentials. */
  addCommonOptions(
    namespaceHelp = "namespace of the named objects (default: the context's)",
    formats = ['json'],
  ): this {
    return this.option('-n, --namespace <name>', namespaceHelp, nonEmptyOption)
      .addOption(new Option('-o, --output <format>', 'print the result for a program').choices(formats))
      .option('--kubeconfig <file>', 'kubeconfig to use (default: $KUBECONFIG, then ~/.kube/config)', nonEmptyOption)
      .option('--context <name>', 'context to use (default: the current one)', nonEmptyOption)
      .option('--as <user>', 'user to impersonate', nonEmptyOption)
      .option('--as-group <group>', 'group to impersonate; can be repeated', (group, groups: string[] = []) => [
        ...groups,
        nonEmptyOption(group),
      ]);
  }
}

export function selectorOption(): Option {
  return new Option('-l, --selector <labels>', 'the nodes with these labels').argParser(selectorText);
}

export function reasonOption(help = 'why, for the audit trail'): Option {
  return new Option('--reason <text>', help).argParser(reasonText);
}

export function timeoutOption(): Option {
  const help = "how long each drain may take (default: the policy's)";
  return new Option('--timeout <duration>', help).argParser(durationOption);
}

export function maxWaitOption(help = 'stop waiting after this long; the drain goes on'): Option {
  return new Option('--max-wait <duration>', help).argParser(durationOption);
}

/** Loads the Kubernetes client, and runs a command's work against the cluster. */
export async function runInCluster(
  options: CommonOptions,
  terminal: Terminal,
  work: (connection: Connection) => Promise<void>,
): Promise<void> {
  const { withCluster } = await import('../client/connection.js');
  await withCluster(options, terminal, work);
}

export function noRoomOption(help = "for pods that no other node can take, instead of the policy's noRoom"): Option {
  const option = new Option('--no-room <action>', help);
  // Commander would read the name as the negation of --room.
  option.negate = false;
  option.attributeName = () => 'noRoom';
  return option.choices(['Warn', 'Pace']);
}

export function noDrainOption(): Option {
  return new Option(
    '--no-drain',
    'where the gate does not enforce, remove what is not drained, with whatever runs there',
  );
}
