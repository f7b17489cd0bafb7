import { expect, test } from 'vitest';
import { createProgram } from '../../../src/cli/program.js';
import { Terminal } from '../../../src/cli/terminal/terminal.js';

test.for([
  ['-- true', 'choose the nodes in one way'],
  ['worker-1 -l pool=a -- true', 'choose the nodes in one way'],
  ['--all -l pool=a -- true', 'choose the nodes in one way'],
  ['worker-1 patch', 'say what to run'],
  ['--all --job ops/patch -- true', '--job takes no command'],
  ['--all --abort -- true', '--abort takes no command'],
  ['--all --no-wait -- true', '--no-wait needs --job'],
  ['--all --rerun -- true', '--rerun needs --resume'],
  ['roll/weekly -- true', 'for --resume or --abort'],
  ['pod/web -- true', 'not a kind that this command takes'],
])('roll %s is refused before it reaches a cluster', async ([line, message]) => {
  const program = createProgram(new Terminal(process.stdout, process.stderr, {}));
  const args = ['roll', '--kubeconfig', '/dev/null', ...line.split(' ')];
  await expect(program.parseAsync(args, { from: 'user' })).rejects.toMatchObject({
    code: 2,
    message: expect.stringContaining(message),
  });
});
