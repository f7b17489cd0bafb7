import { beforeAll, describe, expect, test } from 'vitest';
import { installYaml } from '../../generate/manifests.js';
import { paths, serviceAccountUser, until, useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { autoscalerSteps, SCALE_DOWN_DISABLED } from '../autoscaler-steps.js';

const sandbox = useSandbox({
  audit: true,
  policy: {
    maxUnavailable: '100%',
    removalRules: [
      { name: 'kept', nodeSelector: { matchLabels: { rule: 'kept' } }, protect: true },
      {
        name: 'counted',
        nodeSelector: { matchLabels: { rule: 'counted' } },
        minNodes: 1,
        maxRemovals: { count: 9, per: '1h' },
      },
    ],
  },
});
beforeAll(() => installCrds(sandbox.api, v1beta2));
const newPool = usePools(sandbox, v1beta2);

const account = (name: string) => `system:serviceaccount:kube-system:${name}`;
const as = (name: string) => sandbox.api.as(account(name), ['system:masters']);

const drainOf = (node: string) => sandbox.api.find(paths.drain(`node-${node}`));
const verdictOn = (node: string) =>
  until(`an audit line for ${node}`, () => sandbox.replicas.audit().findLast(({ name }) => name === node));

async function blockedNode() {
  const scene = await sandbox.scene();
  const node = await scene.node();
  const pod = await scene.pod('bare', { node });
  return { node, release: () => sandbox.api.delete(pod, { gracePeriodSeconds: 0 }) };
}

const { updateSpec, addTaint, removeTaint, removeTainted, tryToRemove } = autoscalerSteps(sandbox);

test('the review of a taint makes no call without a rule, and at most three with one', async () => {
  const scene = await sandbox.scene();
  const [first, free] = await scene.nodes(2);
  const [counted] = await scene.nodes(2, { labels: { rule: 'counted' } });
  // The first one opens the watch of the volumes.
  await addTaint(first);
  const isOfReview = ({ verb, objectRef, requestURI }: Json) =>
    verb !== 'watch' &&
    (/nodes|volume|storage|reservation|machine/.test(objectRef?.resource) || requestURI === '/apis');
  const callsDuring = async (node: string) => {
    const taints = [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule' }];
    await as('karpenter').patch(paths.node(node), { spec: { taints } });
    const isTaint = ({ objectRef }: Json) => objectRef?.name === node;
    const taint = await until('the audit event', () => sandbox.requests(account('karpenter')).find(isTaint));
    return sandbox
      .requests(serviceAccountUser)
      .filter(
        ({ requestReceivedTimestamp: time }) => time > taint.requestReceivedTimestamp && time < taint.stageTimestamp,
      )
      .filter(isOfReview)
      .map(({ verb, requestURI }) => `${verb} ${requestURI}`);
  };
  expect(await callsDuring(free)).toEqual([]);
  const calls = await callsDuring(counted);
  expect(calls.length, calls.join()).toBeOneOf([2, 3]);
});

describe.concurrent('by default', () => {
  test('cluster-autoscaler removes a node that it has emptied on its first try', async ({ expect }) => {
    const pool = await newPool({ kind: 'MachineDeployment' });
    await pool.occupy();
    expect(await tryToRemove(pool, pool.names[1], { cordon: true })).toBe(true);
    await pool.settle(2);
    expect(pool.controllers.removed).toEqual([{ name: pool.names[1], outcome: 'Complete', pods: [] }]);
  });

  test.for([{ cordon: true }, { cordon: false }])(
    'no cordon piles up while a denied cluster-autoscaler tries node after node (its own cordon: $cordon)',
    async (settings, { expect }) => {
      const pool = await newPool({ kind: 'MachineDeployment', replicas: 4 });
      const [first, second, third, free] = pool.names;
      await pool.block([first, second, third]);
      for (const node of [third, first, second, third]) {
        expect(await tryToRemove(pool, node, settings)).toBe(false);
        await expect.poll(async () => (await pool.cordoned()).filter((name) => name !== node)).toEqual([]);
      }

      await expect.poll(() => tryToRemove(pool, free, settings)).toBe(true);
      await pool.settle(3);
      expect(pool.controllers.removed).toEqual([{ name: free, outcome: 'Complete', pods: [] }]);
      await expect.poll(() => pool.cordoned()).toEqual([]);
      await expect.poll(() => pool.pins()).toEqual({});
      await expect.poll(async () => JSON.stringify(await pool.nodes())).not.toMatch(/draingate\.io\/|load-balancers/);
    },
  );

  test("cluster-autoscaler's taint starts no drain", async ({ expect }) => {
    const { node } = await blockedNode();
    expect((await addTaint(node)).status).toBe(200);
    expect(await drainOf(node)).toBeUndefined();
  });

  test('on a cloud, its taint is refused by a rule, and the mark comes back if somebody takes it off', async ({
    expect,
  }) => {
    const node = await (await sandbox.scene()).node({ labels: { rule: 'kept' } });
    const annotations = async () => (await sandbox.api.get(paths.node(node))).metadata.annotations;
    const marked = { [SCALE_DOWN_DISABLED]: 'true', 'draingate.io/scale-down-disabled': 'removal rule kept' };
    expect((await addTaint(node)).status).toBe(403);
    await expect.poll(annotations).toEqual(marked);
    await sandbox.api.patch(paths.node(node), { metadata: { annotations: { [SCALE_DOWN_DISABLED]: 'false' } } });
    await expect.poll(annotations).toEqual(marked);
  });

  test('a pause refuses its taint, and lets it finish with a node that it had tainted before', async ({ expect }) => {
    const pool = await newPool({ kind: 'MachineDeployment', replicas: 2, nodeLabels: { paused: 'late' } });
    const [early, late] = pool.names;
    expect((await addTaint(early, { unschedulable: true }, Date.now() - 5000)).status).toBe(200);
    const spec = { reason: 'too late', nodeSelector: { matchLabels: { paused: 'late' } } };
    await sandbox.api.create({ apiVersion: 'draingate.io/v1', kind: 'DrainPause', metadata: { name: 'late' }, spec });
    const dryRun = async () => (await sandbox.api.delete(paths.node(late), { dryRun: ['All'] })).body.message;
    await expect.poll(dryRun).toContain('too late');
    expect((await addTaint(late)).body.message).toContain('too late');
    expect(await removeTainted(pool, early)).toBe(true);
    await pool.settle(1);
  });

  test("Karpenter's delete of a busy Node is only observed", async ({ expect }) => {
    const { node } = await blockedNode();
    expect((await as('karpenter').delete(paths.node(node))).status).toBe(200);
    expect(await verdictOn(node)).toMatchObject({ verdict: 'Passed', user: account('karpenter') });
    expect(await drainOf(node)).toBeUndefined();
  });

  test.for(['node-controller', 'cloud-controller-manager'])(
    'the delete of a Node by %s is observed when the Node is not Ready, and gated when it is',
    async (name, { expect }) => {
      const [ready, lost] = await Promise.all([blockedNode(), blockedNode()]);
      expect((await as(name).delete(paths.node(ready.node))).status).toBe(403);

      await sandbox.kubelets.markNotReady(lost.node);
      expect((await as(name).delete(paths.node(lost.node))).status).toBe(200);
      expect(await verdictOn(lost.node)).toMatchObject({ verdict: 'Passed', user: account(name) });
    },
  );
});

describe('with draingate down', () => {
  let tainted: string;
  beforeAll(async () => {
    tainted = await (await sandbox.scene()).node();
    await addTaint(tainted, { unschedulable: true });
    await sandbox.replicas.shutDown();
  });

  test('cluster-autoscaler can begin no removal, and can give back a node that it has tainted', async () => {
    expect((await addTaint((await blockedNode()).node, { unschedulable: true })).status).toBe(500);
    expect((await removeTaint(tainted, { unschedulable: false })).status).toBe(200);
  });

  test('Karpenter and the cloud controller go on, and a pool can grow but not shrink', async () => {
    const [spot, lost, pool] = await Promise.all([blockedNode(), blockedNode(), newPool({ replicas: 1 })]);
    await sandbox.kubelets.markNotReady(lost.node);
    expect((await as('karpenter').delete(paths.node(spot.node))).status).toBe(200);
    expect((await as('node-controller').delete(paths.node(lost.node))).status).toBe(200);
    expect((await pool.scale(2)).status).toBe(200);
    expect((await pool.scale(1)).status).toBe(500);
    expect((await sandbox.api.delete(pool.path('Machine', pool.names[0]))).status).toBe(500);
  });
});

describe.concurrent('with gates.autoscalerTaint: true', () => {
  beforeAll(async () => {
    await sandbox.replicas.shutDown();
    await sandbox.install(await installYaml({ gates: { autoscalerTaint: true } }));
    await sandbox.replicas.start();
  });

  test('the taint is refused until the node is drained, and can always be taken off', async ({ expect }) => {
    const { node, release } = await blockedNode();
    const candidate = { key: 'DeletionCandidateOfClusterAutoscaler', effect: 'PreferNoSchedule' };
    expect((await updateSpec(node, () => ({ taints: [candidate] }))).status).toBe(200);
    expect(await addTaint(node)).toMatchObject({ status: 403, body: { message: expect.stringContaining(node) } });
    await sandbox.kubelets.heartbeat(node);

    await release();
    await sandbox.waitForDrain(`node-${node}`, 'Drained');
    await expect.poll(async () => (await addTaint(node)).status).toBe(200);
    expect((await removeTaint(node)).status).toBe(200);
  });

  test('the taint on an empty node passes without a denial', async ({ expect }) => {
    const node = await (await sandbox.scene()).node();
    expect(await addTaint(node)).toMatchObject({ status: 200 });
  });
});
