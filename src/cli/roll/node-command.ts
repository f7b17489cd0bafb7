// The user's command for one node. No shell sees it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import which from 'which';
import { messageOf } from '../../api/text.js';
import { type Clock, orElse, pause } from '../../kube/clock.js';
import type { Connection } from '../client/connection.js';
import { EXIT, Stop } from '../terminal/exit.js';

/** Something that the command left running, such as ssh's control master, can hold its output open for ever. */
const LAST_OUTPUT_MS = 1000;
/** Under the 30 s after which Kubernetes, for one, kills this process and leaves the command behind. */
const GRACE_MS = 20_000;
const GROUP_POLL_MS = 50;

/** So that a typing mistake is found before a node has been drained for it. */
export async function assertRunnable([program = '']: readonly string[]): Promise<void> {
  if (program.includes('{node}') || (await which(program, { nothrow: true }))) return;
  const hint = /\s/.test(program)
    ? 'no shell splits it, so give each argument by itself'
    : 'check its path, and that it is executable';
  throw new Stop(EXIT.usage, `cannot run ${JSON.stringify(program)}: ${hint}`);
}

/** Returns whether any process of the group was there to get the signal. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch (error) {
    // A process that sudo has started cannot be signalled, and is still there.
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** SIGTERM, and SIGKILL after the grace period or at the next signal to this process. */
async function endGroup(clock: Clock, leader: number): Promise<void> {
  const never = new AbortController().signal;
  let killAt = clock.monotonic() + GRACE_MS;
  const hurry = (): void => void (killAt = 0);
  const waitWhile = async (isPatient: () => boolean): Promise<void> => {
    while (signalGroup(leader, 0) && isPatient()) await pause(clock, GROUP_POLL_MS, never);
  };
  process.on('SIGINT', hurry).on('SIGTERM', hurry);
  signalGroup(leader, 'SIGTERM');
  await waitWhile(() => clock.monotonic() < killAt);
  signalGroup(leader, 'SIGKILL');
  // Where nothing reaps orphans, as in some containers, the dead stay in the group.
  const giveUpAt = clock.monotonic() + LAST_OUTPUT_MS;
  await waitWhile(() => clock.monotonic() < giveUpAt);
  process.off('SIGINT', hurry).off('SIGTERM', hurry);
}

/**
 * Returns how the command failed, if it did. Its output goes to stderr, each line after the node's name. It has a process
 * group of its own. When the client's signal aborts, that whole group is ended, and then this throws.
 */
export async function runCommand(
  { client, terminal }: Connection,
  command: readonly string[],
  node: string,
): Promise<string | undefined> {
  const { clock, signal } = client;
  const [program = '', ...args] = command.map((word) => word.replaceAll('{node}', node));
  signal.throwIfAborted();
  const env = { ...process.env, NODE: node };
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'], detached: true });
  const closed = new Promise((resolve) => child.once('close', resolve));
  for (const input of [child.stdout, child.stderr])
    createInterface({ input }).on('line', (line) => terminal.note(`${node} | ${line}`));
  try {
    const [code, killedBy] = (await once(child, 'exit', { signal })) as [number | null, string | null];
    if (code === 0) return undefined;
    return killedBy ? `was killed by ${killedBy}` : `exited with ${code}`;
  } catch (error) {
    if (!signal.aborted || child.pid === undefined) return `could not start (${messageOf(error).slice(0, 500)})`;
    // A command that was told to stop may exit with 0 having done half of its work, so it has no result.
    const ending = endGroup(clock, child.pid);
    terminal.note(`node ${node}: waiting for its command to stop`);
    await ending;
    throw signal.reason;
  } finally {
    await orElse(clock, LAST_OUTPUT_MS, closed, () => undefined);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
