import { beforeAll, describe, expect, test } from 'vitest';
import { installYaml } from '../../generate/manifests.js';
import { paths, until, useSandbox } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { autoscalerSteps } from '../autoscaler-steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%' } });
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

const { updateSpec, addTaint, removeTaint, tryToRemove } = autoscalerSteps(sandbox);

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

  test("cluster-autoscaler's taint is not gated", async ({ expect }) => {
    const { node } = await blockedNode();
    expect((await addTaint(node)).status).toBe(200);
    expect(await drainOf(node)).toBeUndefined();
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
  beforeAll(() => sandbox.replicas.shutDown());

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

describe.concurrent('with gates.autoscalerTaint and gates.karpenter', () => {
  beforeAll(async () => {
    await sandbox.replicas.shutDown();
    await sandbox.install(await installYaml({ gates: { autoscalerTaint: true, karpenter: true } }));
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

  test("Karpenter's delete waits for the drain", async ({ expect }) => {
    const { node, release } = await blockedNode();
    const ask = async () => (await as('karpenter').delete(paths.node(node))).status;
    expect(await ask()).toBe(403);
    await release();
    await expect.poll(ask).toBe(200);
  });
});
