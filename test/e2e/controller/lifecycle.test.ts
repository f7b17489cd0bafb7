import { describe, test } from 'vitest';
import { paths, useSandbox } from '../../sandbox/index.js';
import { drainOf, inPool, nodeSteps, pools, PROOF } from '../node-steps.js';

const policy = {
  maxUnavailable: '100%',
  pools: pools({
    single: { maxUnavailable: 1 },
    half: { maxUnavailable: '50%' },
    dying: { maxUnavailable: 1 },
    surge: { surge: true },
    impatient: { deadNodeAfter: '2s' },
    fail: { timeout: '2s' },
    proceed: { timeout: '2s', onTimeout: 'Proceed' },
    force: { timeout: '2s', onTimeout: 'Force' },
  }),
};
const sandbox = useSandbox({ evictsWithoutRoom: true, policy });
const { remove, marks, status, drain, command, reaches, blockedBy, expire, undone, heldNode } = nodeSteps(sandbox);
const { findDrain, waitsFor, removed, budgetedNode } = nodeSteps(sandbox);

/** Asks again, and returns the status once the coordinator has dealt with that request. */
async function askAgain(node: string) {
  const serial = (await status(node)).lastRequest?.serial ?? 0;
  await remove(node);
  return reaches(node, ({ handledRequest }) => handledRequest > serial);
}

describe.concurrent('the queue', () => {
  test('goes oldest first, and a drained node counts as unavailable until it is gone', async ({ expect }) => {
    const { scene, node: first, free } = await heldNode(inPool('single'));
    const { node: second } = await heldNode({ name: `${scene.namespace}-z`, ...inPool('single') }, scene);
    const { node: third } = await heldNode({ name: `${scene.namespace}-a`, ...inPool('single') }, scene);
    await drain(first);
    await reaches(first, 'Draining');
    for (const node of [second, third]) {
      expect((await remove(node)).status).toBe(403);
      const { message } = await waitsFor(node, 'MaxUnavailable');
      expect(message).toBe(`pool single allows 1 node at once, held by node-${first}`);
    }
    await free();
    await reaches(first, 'Drained');
    expect(await askAgain(second)).toMatchObject({ phase: 'Queued' });
    expect(await marks(second)).toEqual([]);

    await removed(first);
    await reaches(second, 'Draining');
    expect(await askAgain(third)).toMatchObject({ phase: 'Queued' });
    await expire(second);
    await reaches(third, 'Draining');
  });

  test('rounds a percentage down', async ({ expect }) => {
    const scene = await sandbox.scene();
    const nodes = await scene.nodes(5, inPool('half'));
    await Promise.all(nodes.map((node) => drain(node)));
    const statuses = await Promise.all(nodes.map((node) => reaches(node, ({ reason, outcome }) => reason ?? outcome)));
    expect(statuses.map(({ phase }) => phase).sort()).toEqual(['Drained', 'Drained', 'Queued', 'Queued', 'Queued']);
  });
});

describe.concurrent('at the deadline', () => {
  test('Fail gives the node back, keeps the blockers, and goes on denying', async ({ expect }) => {
    const { node, pod } = await heldNode(inPool('fail'));
    await remove(node);
    const failed = await reaches(node, 'Failed');
    expect(failed).toMatchObject({ reason: 'DeadlineExceeded', pool: 'fail' });
    expect(failed.blockers).toMatchObject([{ name: pod.metadata.name, reason: 'Unmanaged' }]);
    expect(Date.parse(failed.deadline) - Date.parse(failed.startTime)).toBe(2000);
    expect(Date.parse(failed.finishTime)).toBeGreaterThanOrEqual(Date.parse(failed.deadline));
    await undone(node);
    expect((await remove(node)).body.message).toContain(`run "draingate drain drain/node-${node}"`);
  });

  test('Proceed issues the proof and touches no pod', async ({ expect }) => {
    const { node, pod } = await budgetedNode(inPool('proceed'));
    await remove(node);
    expect(await reaches(node, 'Drained')).toMatchObject({
      outcome: 'TimedOut',
      blockers: [{ uid: pod.metadata.uid }],
    });
    expect((await sandbox.api.get(pod)).metadata.deletionTimestamp).toBeUndefined();
    await removed(node);
  });

  test('Force deletes the pods with their own grace, and leaves those that stay', async ({ expect }) => {
    const { scene, node, pod } = await budgetedNode(inPool('force'));
    await scene.daemonSet('agent');
    await remove(node);
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Forced', blockers: [{ uid: pod.metadata.uid }] });
    const graces = (await scene.pods({ node })).map(({ metadata }) => metadata.deletionGracePeriodSeconds);
    expect(graces).toEqual([undefined, 600]);
    await removed(node);
  });

  test("the Drain's own timeout and choice win over the policy's", async ({ expect }) => {
    const { node, pod } = await heldNode(inPool('force'));
    await drain(node, { timeout: '1h30m', onTimeout: 'Fail' });
    const { startTime, deadline } = await blockedBy(node, 'Unmanaged');
    expect(Date.parse(deadline) - Date.parse(startTime)).toBe(90 * 60_000);
    expect(await expire(node, 'Fail')).toMatchObject({ phase: 'Failed' });
    expect((await sandbox.api.get(pod)).metadata.deletionTimestamp).toBeUndefined();
  });
});

describe.concurrent('a failed drain', () => {
  async function failed() {
    const budgeted = await budgetedNode();
    await remove(budgeted.node);
    await blockedBy(budgeted.node, 'DisruptionBudget');
    await expire(budgeted.node);
    await undone(budgeted.node);
    await sandbox.api.patch(paths.drain(drainOf(budgeted.node)), { spec: { timeout: null } });
    return budgeted;
  }
  const age = (node: string) =>
    sandbox.api.patch(`${paths.drain(drainOf(node))}/status`, {
      status: { finishTime: new Date(Date.now() - 301_000).toISOString() },
    });

  test('is retried by a request only after five minutes', async ({ expect }) => {
    const { node } = await failed();
    expect(await askAgain(node)).toMatchObject({ phase: 'Failed', attempt: 1 });
    await age(node);
    await remove(node);
    expect(await reaches(node, 'Draining')).toMatchObject({ attempt: 2, origin: 'Denial' });
  });

  test.for([
    ['Surging', {}],
    ['KeepsReturning', { tolerations: [{ operator: 'Exists' }] }],
  ] as const)(
    'is not retried early for a pod that was %s, though its budget has room',
    async ([reason, spec], { expect }) => {
      const scene = await sandbox.scene();
      const node = await scene.node(reason === 'Surging' ? inPool('surge') : {});
      await scene.deployment('web', { spec, stopDelay: 3000 });
      await scene.budget('web', { maxUnavailable: 1 });
      await remove(node);
      await blockedBy(node, reason);
      await expire(node);
      await undone(node);
      expect(await askAgain(node)).toMatchObject({ phase: 'Failed', attempt: 1 });
    },
  );

  test("leaves its blocker's neighbours alone in a retry, until a person takes that over", async ({ expect }) => {
    const { scene, node } = await failed();
    await scene.replicaSet('neighbour', { node });
    await age(node);
    await remove(node);
    expect(await blockedBy(node, 'DisruptionBudget', 'NeverAttempted')).toMatchObject({ attempt: 2 });
    expect(await scene.pods({ app: 'neighbour', node })).toHaveLength(1);
    await command(node, 'Start');
    expect(await blockedBy(node, 'DisruptionBudget')).toMatchObject({ attempt: 2, origin: 'User' });
    expect(await scene.pods({ app: 'neighbour', node })).toEqual([]);
  });
});

describe.concurrent('a dead node', () => {
  test('waits for neither the queue nor its pods', async ({ expect }) => {
    const [{ node: ahead }, { node }] = await Promise.all([heldNode(inPool('dying')), budgetedNode(inPool('dying'))]);
    await drain(ahead);
    await reaches(ahead, 'Draining');
    await sandbox.kubelets.markNotReady(node, new Date(Date.now() - 240_000));
    expect((await remove(node)).status).toBe(403);
    await waitsFor(node, 'MaxUnavailable');
    await sandbox.kubelets.markNotReady(node, new Date(Date.now() - 301_000));
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'NodeDead' });
    await removed(node);
  });

  test('is one that stays not Ready for deadNodeAfter, in the middle of a drain too', async ({ expect }) => {
    const { node } = await heldNode(inPool('impatient'));
    await drain(node);
    await blockedBy(node, 'Unmanaged');
    const since = Math.floor(Date.now() / 1000) * 1000;
    await sandbox.kubelets.markNotReady(node, new Date(since), 'False');
    const { outcome, finishTime } = await reaches(node, 'Drained');
    expect(outcome).toBe('NodeDead');
    expect(Date.parse(finishTime) - since).toBeGreaterThanOrEqual(2000);
  });

  test('is one that is tainted out-of-service', async ({ expect }) => {
    const { node } = await budgetedNode();
    const taints = [{ key: 'node.kubernetes.io/out-of-service', value: 'nodeshutdown', effect: 'NoSchedule' }];
    await sandbox.api.patch(paths.node(node), { spec: { taints } });
    await removed(node);
    expect(await status(node)).toMatchObject({ outcome: 'NodeDead' });
  });
});

describe.concurrent('undoing', () => {
  test.for(['Draining', 'Drained'])('a cancellation when %s gives the node back', async (phase, { expect }) => {
    const { scene, node, free } = await heldNode();
    await remove(node);
    if (phase === 'Drained') await free();
    await reaches(node, phase);
    await command(node, 'Cancel');
    expect(await reaches(node, 'Cancelled')).toMatchObject({ reason: 'CancelRequested' });
    await undone(node);

    await scene.pod('next', { node });
    expect((await remove(node)).status).toBe(403);
    expect(await reaches(node, 'Draining')).toMatchObject({ attempt: 2 });
  });

  test.for(['Draining', 'Drained'])('deleting a Drain when %s gives the node back first', async (phase, { expect }) => {
    const { node, free } = await heldNode();
    await drain(node);
    await blockedBy(node, 'Unmanaged');
    if (phase === 'Drained') await free();
    await reaches(node, phase);
    expect((await sandbox.kubectl('delete', 'drain', drainOf(node), '--timeout=45s')).code).toBe(0);
    expect(await marks(node)).toEqual([]);
  });

  test('waits while the node is terminating', async ({ expect }) => {
    const node = await (await sandbox.scene()).node();
    await sandbox.api.patch(paths.node(node), { metadata: { finalizers: ['example.com/vm'] } });
    await removed(node);
    await command(node, 'Cancel');
    expect(await reaches(node, ({ handledCommand }) => handledCommand)).toMatchObject({ phase: 'Drained' });
    await sandbox.api.delete(paths.drain(drainOf(node)));
    expect(await marks(node)).toEqual(['cordon', 'label', PROOF, 'draingate.io/held']);
    await sandbox.api.patch(paths.node(node), { metadata: { finalizers: null } });
    await expect.poll(() => findDrain(node)).toBeUndefined();
  });
});

describe.concurrent('a Drain', () => {
  test('of a node that does not exist fails, and says so', async ({ expect }) => {
    await drain('nowhere');
    expect(await reaches('nowhere', 'Failed')).toMatchObject({ reason: 'NotFound' });
  });

  test('ends with its node, and leaves a new Node of that name alone until it is asked for', async ({ expect }) => {
    const { scene, node } = await heldNode();
    await remove(node);
    await blockedBy(node, 'Unmanaged');
    await sandbox.api.patch(paths.node(node), { metadata: { annotations: { 'draingate.io/bypass': 'test' } } });
    await removed(node);
    expect(await reaches(node, 'Cancelled')).toMatchObject({ reason: 'TargetGone' });

    await scene.node({ name: node });
    await scene.pod('second', { node });
    expect(await marks(node)).toEqual([]);
    expect((await remove(node)).status).toBe(403);
    const { uid } = (await sandbox.api.get(paths.node(node))).metadata;
    expect(await reaches(node, 'Draining')).toMatchObject({ attempt: 2, uid });
    expect((await status(node)).goneTime).toBeUndefined();
  });
});
