import { createRequire } from 'node:module';
import { Command } from 'commander';
import { plain } from '../api/text.js';
import { adoptPolicyCommand } from './adopt-policy/command.js';
import { auditCommand } from './audit/command.js';
import { cancelCommand } from './cancel/command.js';
import { completeCommand, completionCommand } from './completion/command.js';
import { deleteCommand } from './delete/command.js';
import { drainCommand } from './drain/command.js';
import { pauseCommand } from './pause/command.js';
import { planCommand } from './plan/command.js';
import { resumeCommand } from './resume/command.js';
import { rollCommand } from './roll/command.js';
import { scaleCommand } from './scale/command.js';
import { serveCommand } from './serve.js';
import { EXIT_MEANINGS } from './terminal/exit.js';
import type { Terminal } from './terminal/terminal.js';
import { statusCommand } from './status/command.js';
import { uninstallCommand } from './uninstall/command.js';

const { version } = createRequire(import.meta.url)('#package.json') as { version: string };

/** In the order in which the help lists them. */
const COMMANDS = [
  planCommand,
  drainCommand,
  rollCommand,
  deleteCommand,
  scaleCommand,
  statusCommand,
  cancelCommand,
  pauseCommand,
  resumeCommand,
  auditCommand,
  uninstallCommand,
  completionCommand,
  serveCommand,
];
/** Only programs run these. */
const HIDDEN_COMMANDS = [adoptPolicyCommand, completeCommand];

function reportErrorsInOneLine(command: Command, help: string): void {
  command.exitOverride().configureOutput({
    outputError: (text, write) => write(`draingate: ${plain(text.trim().replace(/^error: /, ''))} (see ${help})\n`),
  });
}

export function createProgram(terminal: Terminal): Command {
  const codes = Object.entries(EXIT_MEANINGS).map(([code, meaning]) => `  ${code.padEnd(5)}${meaning}`);
  const program = new Command('draingate')
    .description('Refuses to remove a Kubernetes node until it has drained it.')
    .version(version)
    .addHelpText('after', `\nExit codes:\n${codes.join('\n')}\n\nEach command has examples: draingate COMMAND --help`);
  reportErrorsInOneLine(program, 'draingate --help');
  for (const createCommand of [...COMMANDS, ...HIDDEN_COMMANDS]) {
    const command = createCommand(terminal);
    reportErrorsInOneLine(command, `draingate ${command.name()} --help`);
    program.addCommand(command, { hidden: HIDDEN_COMMANDS.some((hidden) => hidden === createCommand) });
  }
  return program;
}

const GLOBAL_FLAG = /^(--kubeconfig|--context|--as|--as-group|--namespace|--output|-n|-o)(=.*)?$/s;

/** kubectl's users write `--context prod drain n`, so such flags are moved after the command. */
export function commandFirst(args: readonly string[]): string[] {
  let commandIndex = 0;
  while (GLOBAL_FLAG.test(args[commandIndex] ?? '')) commandIndex += args[commandIndex]?.includes('=') ? 1 : 2;
  const leadingFlags = args.slice(0, commandIndex);
  const command = args.slice(commandIndex, commandIndex + 1);
  const moved = [...command, ...leadingFlags, ...args.slice(commandIndex + 1)];
  // kubectl takes `-o=json`, where Commander would read the equals sign as a part of the value.
  const flagsEnd = moved.includes('--') ? moved.indexOf('--') : moved.length;
  return moved.map((arg, index) => (index < flagsEnd ? arg.replace(/^(-[nol])=(?=.)/, '$1') : arg));
}
