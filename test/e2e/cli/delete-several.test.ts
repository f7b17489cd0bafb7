/** `delete -l` over more nodes than it asks for at once. */
import { expect, test } from 'vitest';
import { paths, until, useSandbox } from '../../sandbox/index.js';
import { inPool, nodeSteps, pools } from '../node-steps.js';

// The restart needs a control plane that no other file shares.
const sandbox = useSandbox({
  nodeMonitorGrace: 300,
  policy: { maxUnavailable: '100%', pools: pools({ slow: { maxUnavailable: 2 } }) },
});
const { status } = nodeSteps(sandbox);

const nodesIn = async (pool: string) =>
  (await sandbox.api.list(paths.node(), { labelSelector: `pool=${pool}` })).length;

async function poolOf(pool: string, size: number, blocked: number) {
  const scene = await sandbox.scene();
  const names = Array.from({ length: size }, (_, index) => `${pool}-${10 + index}`);
  await Promise.all(names.map((name) => scene.node({ name, ...inPool(pool) })));
  const pods = await Promise.all(names.slice(0, blocked).map((node) => scene.pod(`on-${node}`, { node })));
  return { names, free: () => Promise.all(pods.map((pod) => sandbox.api.delete(pod, { gracePeriodSeconds: 0 }))) };
}

test('five empty nodes go although the twenty before them are blocked', async () => {
  const { free } = await poolOf('wide', 25, 20);
  const deleting = sandbox.cli('delete', 'nodes', '-l', 'pool=wide');
  await expect.poll(() => nodesIn('wide'), { timeout: 60_000 }).toBe(20);
  await free();
  expect((await deleting).code).toBe(0);
});

test('no node is given up when the API server restarts', async () => {
  const { names, free } = await poolOf('slow', 30, 30);
  const deleting = sandbox.cli('delete', 'nodes', '-l', 'pool=slow');
  await until('the first drain', async () => (await status(names[0]))?.phase === 'Draining');
  await sandbox.plane.killComponents();
  await sandbox.plane.startComponents();
  await free();
  const { code, stdout } = await deleting;
  expect(stdout.match(/not deleted.*/g)).toBeNull();
  expect([code, await nodesIn('slow')]).toEqual([0, 0]);
}, 180_000);
