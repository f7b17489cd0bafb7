#!/usr/bin/env node
import { report } from './cli/terminal/exit.js';
import { commandFirst, createProgram } from './cli/program.js';
import { Terminal } from './cli/terminal/terminal.js';

// Node keeps quiet about deprecated calls under node_modules, but cannot tell that the bundle holds libraries. Those of
// the Kubernetes client's node-fetch would otherwise head the output of every command.
process.noDeprecation = true;

// A reader such as `head` may leave early, which is no failure. The server's log does not use these streams.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') process.exit(report(error, process.stderr));
  });
}

try {
  const program = createProgram(new Terminal(process.stdout, process.stderr, process.env));
  await program.parseAsync(commandFirst(process.argv.slice(2)), { from: 'user' });
} catch (error) {
  const code = report(error, process.stderr);
  // Whatever a failed command left open must not keep the process alive.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(code)));
}
