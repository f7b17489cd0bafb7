// The user's command for one node. No shell sees it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import which from 'which';
import { messageOf } from '../../api/text.js';
import { orElse } from '../../kube/clock.js';
import type { Connection } from '../client/connection.js';
import { EXIT, Stop } from '../terminal/exit.js';

/** Something that the command left running, such as ssh's control master, can hold its output open for ever. */
const LAST_OUTPUT_MS = 1000;

/** So that a typing mistake is found before a node has been drained for it. */
export async function assertRunnable([program = '']: readonly string[]): Promise<void> {
  if (program.includes('{node}') || (await which(program, { nothrow: true }))) return;
  const hint = /\s/.test(program)
    ? 'no shell splits it, so give each argument by itself'
    : 'check its path, and that it is executable';
  throw new Stop(EXIT.usage, `cannot run ${JSON.stringify(program)}: ${hint}`);
}

/**
 * Returns how the command failed, if it did. Its output goes to stderr, each line after the node's name. When the
 * client's signal aborts it gets SIGTERM, and is waited for.
 */
export async function runCommand(
  { client, terminal }: Connection,
  command: readonly string[],
  node: string,
): Promise<string | undefined> {
  const [program = '', ...args] = command.map((word) => word.replaceAll('{node}', node));
  client.signal.throwIfAborted();
  const child = spawn(program, args, { env: { ...process.env, NODE: node }, stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = new Promise((resolve) => child.once('close', resolve));
  for (const input of [child.stdout, child.stderr])
    createInterface({ input }).on('line', (line) => terminal.note(`${node} | ${line}`));
  const stop = (): void => {
    terminal.note(`node ${node}: waiting for its command to stop`);
    child.kill('SIGTERM');
  };
  client.signal.addEventListener('abort', stop);
  try {
    const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
    if (code === 0) return undefined;
    return signal ? `was killed by ${signal}` : `exited with ${code}`;
  } catch (error) {
    return `could not start (${messageOf(error)})`;
  } finally {
    client.signal.removeEventListener('abort', stop);
    await orElse(client.clock, LAST_OUTPUT_MS, closed, () => undefined);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
