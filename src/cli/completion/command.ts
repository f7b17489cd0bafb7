import { Argument, type Command } from 'commander';
import { type Example, Subcommand } from '../terminal/subcommand.js';
import type { Terminal } from '../terminal/terminal.js';

const EXAMPLES: Example[] = [
  ['In ~/.bashrc or ~/.zshrc, write: source <(draingate completion SHELL)', 'draingate completion bash'],
  ['Save this as ~/.config/fish/completions/draingate.fish', 'draingate completion fish'],
];

export function completionCommand(terminal: Terminal): Subcommand {
  return new Subcommand('completion', EXAMPLES)
    .summary('print the completion script for a shell')
    .description(
      "Print the script that completes commands, flags and node names. bash needs the package bash-completion. `kubectl draingate` needs only kubectl's own completion.",
    )
    .addArgument(
      new Argument('<shell>', 'bash, zsh, fish or powershell').choices(['bash', 'zsh', 'fish', 'powershell']),
    )
    .action(async (shell: string) => {
      const { script } = await import('@bomb.sh/tab');
      script(shell, 'draingate', 'draingate');
      // Without this, bash offers no file names where a flag takes one.
      if (shell === 'bash') terminal.print(['compopt -o default draingate']);
    });
}

export function completeCommand(terminal: Terminal): Subcommand {
  return new Subcommand('complete', [])
    .description('Print the ways to complete a command line. Only the completion scripts and kubectl run this.')
    .argument('[word...]', 'what has been typed, after --. The last word is the one to complete')
    .action(async (words: string[], _options: object, command: Command) => {
      const { complete } = await import('./run.js');
      await complete(command.parent as Command, words, terminal);
    });
}
