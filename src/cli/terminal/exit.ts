import { CommanderError } from 'commander';
import { messageOf } from '../../api/text.js';

export const EXIT = { done: 0, error: 1, usage: 2, blocked: 3, stillRunning: 4, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export const EXIT_MEANINGS: Record<ExitCode, string> = {
  0: 'Done.',
  1: 'An error, such as an unreachable cluster, a missing right or an unknown name.',
  2: 'The command line is wrong. Nothing was changed.',
  3: 'Blocked: a drain failed or was cancelled, a rule, a pause or local data refuses, a roll stopped or skipped a node, plan found a blocker, or uninstall could not undo something.',
  4: 'The --max-wait ran out. The work goes on in the cluster.',
  130: 'Interrupted by Ctrl-C or SIGTERM. The work goes on in the cluster.',
};

/** Ends a command with one line on stderr and a code of its own. */
export class Stop extends Error {
  constructor(
    readonly code: ExitCode,
    message: string,
  ) {
    super(message);
  }
}

export function codeOf(error: unknown): ExitCode {
  return error instanceof Stop ? error.code : EXIT.error;
}

/** For a command that acts on several things. Nothing if all are done. */
export function worstOf(codes: readonly ExitCode[]): ExitCode | undefined {
  return [EXIT.interrupted, EXIT.error, EXIT.blocked, EXIT.stillRunning].find((code) => codes.includes(code));
}

/** Writes the one line for an error, and returns the exit code. */
export function report(error: unknown, stderr: { write(text: string): unknown }): ExitCode {
  // Commander has already printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  stderr.write(`draingate: ${messageOf(error)}\n`);
  return codeOf(error);
}
