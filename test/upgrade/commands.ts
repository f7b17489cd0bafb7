import { paths, run, sleep, type Json, type Sandbox } from '../sandbox/index.js';
import { startPool, v1beta2 } from '../sandbox/machines/index.js';

export { ROLLS } from '../sandbox/roll-heartbeats.js';

export const setBootId = (sandbox: Sandbox, node: string, bootID: string) =>
  sandbox.api.patch(`${paths.node(node)}/status`, { status: { nodeInfo: { bootID } } });

/** A roll waits for a minute of each node's heartbeats, so here their clocks run fast. */
export async function withHeartbeats<T>(sandbox: Sandbox, nodes: string[], work: Promise<T>): Promise<T> {
  const ended = work.then(
    () => true,
    () => true,
  );
  do await Promise.all(nodes.map((node) => sandbox.kubelets.advanceClock(node, 20_000)));
  while (!(await Promise.race([ended, sleep(300)])));
  return work;
}

/** Runs a command of that program with `-o json`, and throws unless it exits with `code`. */
export async function jsonOf(sandbox: Sandbox, program: string, line: string, { code = 0 } = {}) {
  const env = { KUBECONFIG: sandbox.kubeconfig };
  const result = await run(process.execPath, [program, ...line.split(' '), '-o', 'json'], { env });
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

/** A node that empties while the gate waits goes at the first request, and the command then prints no Drain. */
async function wasDenied(sandbox: Sandbox, node: string): Promise<void> {
  const isDenial = ({ verdict, drains }: Json) => verdict === 'Denied' && drains?.includes(`node-${node}`);
  await sandbox.waitForDrain(
    `node-${node}`,
    ({ status }) => status?.requests && sandbox.replicas.audit().some(isDenial),
  );
}

/** What the commands that ask for something print. They run against the server, on a pool of their own. */
export async function runRequests(sandbox: Sandbox, program: string, name: string) {
  const pool = await startPool(sandbox, { provider: v1beta2, name, replicas: 2 });
  try {
    const [kept, removed] = await pool.scene.nodes(2);
    await Promise.all([pool.occupy([pool.names[0], kept]), pool.block([removed])]);
    const command = (line: string) => jsonOf(sandbox, program, line);
    const [[drain, cancel], remove, scale] = await Promise.all([
      command(`drain ${kept}`).then(async (drained) => [drained, await command(`cancel ${kept}`)]),
      command(`delete node ${removed}`),
      command(`scale machineset/${pool.name} --replicas 1 -n ${name}`),
      wasDenied(sandbox, removed).then(() => pool.release([removed])),
    ]);
    await pool.settle(1);
    return { pool, kept, removed, output: { drain, cancel, delete: remove, scale } };
  } finally {
    await pool.controllers.stop();
  }
}
