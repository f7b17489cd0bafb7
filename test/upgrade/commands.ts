import { run, type Json, type Sandbox } from '../sandbox/index.js';
import { startPool, v1beta2 } from '../sandbox/machines/index.js';

/** Runs a command of that program with `-o json`, and throws unless it exits with `code`. */
export async function jsonOf(sandbox: Sandbox, program: string, line: string, { code = 0, input = '' } = {}) {
  const env = { KUBECONFIG: sandbox.kubeconfig };
  const result = await run(process.execPath, [program, ...line.split(' '), '-o', 'json'], { env, input });
  if (result.code !== code) throw new Error(`draingate ${line} exited with ${result.code}: ${result.stderr}`);
  return JSON.parse(result.stdout);
}

/** What the commands that only read say about the stored objects. They need no server. */
export async function runReports(sandbox: Sandbox, program: string): Promise<Json> {
  const [status, audit, plan, uninstall] = await Promise.all([
    jsonOf(sandbox, program, 'status --all'),
    jsonOf(sandbox, program, 'audit'),
    jsonOf(sandbox, program, 'plan stored-budget-1 stored-failed-1', { code: 3 }),
    jsonOf(sandbox, program, 'uninstall'),
  ]);
  return { status, audit, plan, uninstall };
}

/** What the commands that ask for something print. They run against the server, on a pool of their own. */
export async function runRequests(sandbox: Sandbox, program: string, name: string) {
  const pool = await startPool(sandbox, { provider: v1beta2, name, replicas: 2 });
  try {
    const [kept, removed] = await pool.scene.nodes(2);
    await pool.occupy([pool.names[0], kept, removed]);
    const command = (line: string) => jsonOf(sandbox, program, line);
    const [[drain, cancel], remove, scale] = await Promise.all([
      command(`drain ${kept}`).then(async (drained) => [drained, await command(`cancel ${kept}`)]),
      command(`delete node ${removed}`),
      command(`scale machineset/${pool.name} --replicas 1 -n ${name}`),
    ]);
    await pool.settle(1);
    return { pool, kept, removed, output: { drain, cancel, delete: remove, scale } };
  } finally {
    await pool.controllers.stop();
  }
}
