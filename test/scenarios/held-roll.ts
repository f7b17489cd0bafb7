import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until, type Sandbox } from '../sandbox/index.js';

/** Rolls one node with a command that runs for as long as `meanwhile` does. Throws unless the roll succeeds. */
export async function duringRoll<T>(
  sandbox: Sandbox,
  node: string,
  selector: string,
  meanwhile: () => Promise<T>,
): Promise<T> {
  const [started, mayEnd] = ['started', 'may-end'].map((name) => join(sandbox.directory, `${node}-${name}`));
  const command = ['sh', '-c', 'touch "$0"; until [ -e "$1" ] || [ ! -e "$0" ]; do sleep 0.5; done', started, mayEnd];
  const roll = sandbox.spawnCli('roll', '-l', selector, '--no-reboot', '--', command);
  await until('the command to start', () => existsSync(started) || roll.assertRunning());
  const result = await meanwhile().finally(() => writeFileSync(mayEnd, ''));
  const hasEnded = async () => !roll.running || sandbox.kubelets.heartbeat(node).catch(() => {});
  await until('the roll to end', hasEnded, { interval: 250 });
  assert.equal((await roll.exited).code, 0, roll.tail());
  return result;
}
