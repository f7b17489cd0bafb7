/** The nodes that one command has yet to drain are tainted, so that each pod moves once. */
import { describe, test } from 'vitest';
import { paths, until, useSandbox, type Json, type Scene } from '../../sandbox/index.js';
import { nodeSteps, pools } from '../node-steps.js';

const sandbox = useSandbox({
  policy: {
    maxUnavailable: '100%',
    pools: pools({ old: { maxUnavailable: 1 }, rolled: { maxUnavailable: 1 }, held: { maxUnavailable: 1 } }),
  },
});
const { blockedBy, command, status } = nodeSteps(sandbox);

const LEAVING = { key: 'draingate.io/leaving', effect: 'PreferNoSchedule' };
const THEIRS = { key: 'theirs', effect: 'PreferNoSchedule' };
const taintsOf = async (node: string) =>
  ((await sandbox.api.get(paths.node(node))).spec.taints ?? []).filter(({ key }: Json) => !key.startsWith('node.'));

/** Counts the pods that are created from now on, which is one for each eviction. */
async function countMoves(scene: Scene) {
  const before = new Set((await scene.pods()).map(({ metadata }) => metadata.uid));
  const created = new Set<string>();
  const stop = await sandbox.api.watch(paths.pod(scene.namespace), (_type, { metadata }) => {
    if (!before.has(metadata.uid)) created.add(metadata.uid);
  });
  return () => (stop(), created.size);
}

describe.concurrent('a command', () => {
  test('delete -l of six nodes with 18 pods, beside two new nodes, moves 18', async ({ expect }) => {
    const scene = await sandbox.scene();
    await scene.nodes(6, { labels: { pool: 'old' } });
    await scene.deployment('web', { replicas: 18 });
    await scene.nodes(2);
    const moves = await countMoves(scene);
    expect(await sandbox.cli('delete', 'nodes', '-l', 'pool=old')).toMatchObject({ code: 0 });
    await until('the last replacement', async () => (await scene.pods()).length === 18);
    expect(moves()).toBe(18);
  });

  test('a roll moves each pod once, to a node that it has finished with, and leaves no taint', async ({ expect }) => {
    const scene = await sandbox.scene();
    const nodes = await scene.nodes(4, { labels: { pool: 'rolled' } });
    await scene.deployment('web', { replicas: 12 });
    await scene.node();
    const moves = await countMoves(scene);
    const heartbeats = setInterval(
      () => nodes.forEach((node) => sandbox.kubelets.heartbeat(node).catch(() => {})),
      500,
    );
    const rolled = await sandbox
      .cli('roll', '-l', 'pool=rolled', '--no-reboot', '--', 'true')
      .finally(() => clearInterval(heartbeats));
    expect(rolled).toMatchObject({ code: 0 });
    expect(moves()).toBe(12);
    expect(await Promise.all(nodes.map(taintsOf))).toEqual([[], [], [], []]);
  });
});

test("the taint goes when a node is no longer to be drained, and somebody else's taint stays", async ({ expect }) => {
  const scene = await sandbox.scene();
  const nodes = await scene.nodes(2, { labels: { pool: 'held' }, spec: { taints: [THEIRS] } });
  for (const node of nodes) await scene.pod(`on-${node}`, { node });
  const deleting = sandbox.cli('delete', 'nodes', '-l', 'pool=held');
  const waiting = await until('one node to wait', async () => {
    const phases = (await Promise.all(nodes.map(status))).map((each) => each?.phase);
    return phases.includes('Draining') && nodes[phases.indexOf('Queued')];
  });
  const draining = nodes.find((node) => node !== waiting)!;
  await blockedBy(draining, 'Unmanaged');
  expect(await taintsOf(waiting)).toEqual([THEIRS, LEAVING]);

  await command(waiting, 'Cancel');
  await expect.poll(() => taintsOf(waiting)).toEqual([THEIRS]);
  await command(draining, 'Cancel');
  expect((await deleting).code).toBe(3);
  expect(await sandbox.api.list('/apis/draingate.io/v1/leavingsets')).toEqual([]);
});

test('a taint that nothing accounts for is removed by the next coordinator', async ({ expect }) => {
  const scene = await sandbox.scene();
  const fromManagement = { ...LEAVING, value: 'management-cluster' };
  await sandbox.replicas.shutDown();
  const [own, foreign] = [
    await scene.node({ spec: { taints: [LEAVING] } }),
    await scene.node({ spec: { taints: [fromManagement] } }),
  ];
  await sandbox.replicas.start(1);
  await expect.poll(() => taintsOf(own)).toEqual([]);
  expect(await taintsOf(foreign)).toEqual([fromManagement]);
});
