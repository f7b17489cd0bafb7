// Answers in the format of Cobra, which the library's scripts and kubectl both read.
import { type ArgumentHandler, type Command as Completed, RootCommand, ShellCompDirective } from '@bomb.sh/tab';
import type { Command } from 'commander';
import type { CommonOptions } from '../client/connection.js';
import { commandFirst } from '../program.js';
import { kindOf } from '../terminal/arguments.js';
import { runInCluster } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';

/** How each command that takes nodes lets one be written. */
const NODE_ARGUMENTS: Record<string, 'Bare' | 'WithKind'> = {
  plan: 'Bare',
  drain: 'Bare',
  roll: 'Bare',
  status: 'Bare',
  cancel: 'Bare',
  delete: 'WithKind',
};

function offer(values: readonly string[] = []): (add: Parameters<ArgumentHandler>[0]) => void {
  return (add) => values.forEach((value) => add(value, ''));
}

function addFlags(completed: Completed, command: Command): void {
  for (const { long, short, description, required, argChoices } of command.createHelp().visibleOptions(command)) {
    if (!long) continue;
    if (required) completed.option(long.slice(2), description, offer(argChoices), short?.slice(1));
    else completed.option(long.slice(2), description, short?.slice(1));
  }
}

/** What goes before a node's name in the word that is being typed. Nothing if no node belongs there. */
function nodePrefix(command: Command, [firstOperand = '']: string[], typed: string): string | undefined {
  const form = NODE_ARGUMENTS[command.name()];
  if (!form || command.registeredArguments.length === 0) return undefined;
  const writtenKind = typed.includes('/') ? typed.slice(0, typed.indexOf('/')) : undefined;
  const kind = kindOf(writtenKind ?? firstOperand)?.kind;
  if (writtenKind !== undefined) return kind === 'Node' ? `${writtenKind}/` : undefined;
  if (kind) return kind === 'Node' ? '' : undefined;
  return form === 'Bare' ? '' : 'node/';
}

async function readNodeNames(options: CommonOptions, terminal: Terminal): Promise<string[]> {
  const { NODES } = await import('../../kube/resources.js');
  let names: string[] = [];
  await runInCluster(options, terminal, async ({ client }) => {
    names = (await client.list(NODES, {}, ({ metadata }) => metadata.name)).items;
  });
  return names;
}

/** It goes by the flags that have been typed, such as --context. A wrong flag or a cluster that is down gives nothing. */
async function nodeWords(command: Command, before: string[], typed: string, terminal: Terminal): Promise<string[]> {
  try {
    const { operands } = command.configureOutput({ outputError: () => undefined }).parseOptions(before);
    const prefix = nodePrefix(command, operands, typed);
    if (prefix === undefined) return [];
    const names = await readNodeNames(command.opts(), terminal);
    // The script for bash expands what it is given.
    const words = names.filter((name) => /^[a-z0-9.-]+$/.test(name)).map((name) => prefix + name);
    return words.filter((word) => !operands.includes(word));
  } catch {
    return [];
  }
}

export async function complete(program: Command, words: string[], terminal: Terminal): Promise<void> {
  const typed = words.at(-1) ?? '';
  const before = commandFirst(words.slice(0, -1));
  const commands = program.createHelp().visibleCommands(program);
  const current = commands.find((command) => command.name() === before[0]);
  const wantsFile = current?.options.some(({ long, flags }) => long === before.at(-1) && flags.includes('<file'));
  // The library would turn off the shell's own completion of file names.
  if (wantsFile || before.includes('--')) return terminal.print([`:${ShellCompDirective.ShellCompDirectiveDefault}`]);

  const root = Object.assign(new RootCommand(), { optionLookupMode: 'local' as const });
  addFlags(root, program);
  for (const command of commands) {
    const completed = root.command(command.name(), command.summary() || command.description());
    if (command !== current) continue;
    addFlags(completed, command);
    const choices = command.registeredArguments[0]?.argChoices;
    const nodes = typed.startsWith('-') ? [] : await nodeWords(command, before.slice(1), typed, terminal);
    completed.argument('argument', offer(choices ?? nodes), !choices);
  }
  // The library takes the word after any flag for its value, even if that flag has one after an equals sign.
  root.parse([...before.filter((word) => !/^(--[^=]+=|-\w.)/.test(word)), typed]);
}
