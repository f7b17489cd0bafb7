/** draingate's own pods are real processes here, on nodes that come and go. */
import { beforeAll, describe, expect, test } from 'vitest';
import { isReady, paths, until, useSandbox, WEBHOOK, type Json } from '../../sandbox/index.js';

const sandbox = useSandbox({ install: false });
const ownPods = () => sandbox.api.list(paths.pod('draingate'));
const remove = (node: string) => sandbox.api.delete(paths.node(node));
const moves = () => sandbox.replicas.logs().filter(({ msg }) => /evicted a replica that shared/.test(msg)).length;

/** Waits until the only pods are two ready ones on these nodes. */
function runsOn(...nodes: string[]): Promise<unknown> {
  let found: string[] = [];
  return until(
    () => `the replicas to be ready on ${nodes}, not on ${found}`,
    async () => {
      const pods = await ownPods();
      found = pods.map((pod) => (isReady(pod) && !pod.metadata.deletionTimestamp ? pod.spec.nodeName : 'none')).sort();
      return found.join() === nodes.join();
    },
    { timeout: 100_000, interval: 200 },
  );
}

/** Runs `work`, and returns the fewest replicas that were ever ready and staying meanwhile. */
async function fewestReadyDuring(work: () => Promise<unknown>): Promise<number> {
  const ready = new Set((await ownPods()).map(({ metadata }) => metadata.uid));
  let fewest = ready.size;
  const stop = await sandbox.api.watch(paths.pod('draingate'), (type, pod) => {
    if (type !== 'DELETED' && isReady(pod) && !pod.metadata.deletionTimestamp) ready.add(pod.metadata.uid);
    else ready.delete(pod.metadata.uid);
    fewest = Math.min(fewest, ready.size);
  });
  await work().finally(stop);
  return fewest;
}

beforeAll(async () => {
  sandbox.runDraingatePods();
  await sandbox.kubelets.add('old-1');
  await sandbox.install();
  await runsOn('old-1', 'old-1');
});

describe('replicas that share a node', () => {
  test('move apart, by one eviction, when a node comes that can take one', async () => {
    await sandbox.kubelets.add('cordoned', { spec: { unschedulable: true } });
    await sandbox.kubelets.add('tainted', { spec: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] } });
    await sandbox.kubelets.add('windows', { labels: { 'kubernetes.io/os': 'windows' } });
    const fewest = await fewestReadyDuring(async () => {
      await sandbox.kubelets.add('old-2');
      await runsOn('old-1', 'old-2');
    });
    expect([moves(), fewest]).toEqual([1, 1]);
  });
});

describe('the delete of an unreachable Node', () => {
  let unreachable: string;
  let notReady: string;

  beforeAll(async () => {
    const scene = await sandbox.scene();
    [unreachable, notReady] = await scene.nodes(2);
    for (const node of [unreachable, notReady]) await scene.pod(`on-${node}`, { node });
    await sandbox.kubelets.markNotReady(unreachable);
    await sandbox.kubelets.markNotReady(notReady, new Date(), 'False');
  });

  test('is refused while draingate is up, until the node counts as dead', async () => {
    const { webhooks } = await sandbox.api.get(WEBHOOK);
    expect(webhooks.find(({ name }: Json) => name.startsWith('unreachable')).failurePolicy).toBe('Ignore');
    const { status, body } = await remove(unreachable);
    expect([status, body.message]).toEqual([403, expect.stringContaining('"unreachable-nodes.draingate.io" denied')]);
  });

  test('passes once every node of draingate is off, and draingate comes back on the fresh one', async () => {
    await sandbox.kubelets.add('fresh');
    for (const node of ['old-1', 'old-2']) await sandbox.kubelets.markNotReady(node);
    await sandbox.replicas.stopAll('SIGKILL');
    for (const node of ['fresh', notReady]) expect((await remove(node)).body.message).toMatch(/failed calling webhook/);
    const stranded = await ownPods();
    for (const node of ['old-1', 'old-2']) expect((await remove(node)).status).toBe(200);
    // The pod garbage collector would do this within a minute.
    for (const pod of stranded) await sandbox.api.delete(pod, { gracePeriodSeconds: 0 });
    await runsOn('fresh', 'fresh');
    expect((await remove(unreachable)).status).toBe(403);
  });
});
