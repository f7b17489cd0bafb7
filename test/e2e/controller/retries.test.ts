/** When a request tries a failed drain again, and which pods that attempt touches. */
import { beforeAll, describe, test } from 'vitest';
import { paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { machineSteps } from '../machine-steps.js';
import { drainOf, nodeSteps, pools, reasonsOf } from '../node-steps.js';
import { drainSteps, HOUR, MINUTE, timeoutOf } from '../drain-steps.js';

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  policy: {
    maxUnavailable: '100%',
    abandonAfter: '24h',
    pools: pools({ Force: { onTimeout: 'Force' }, Proceed: { onTimeout: 'Proceed', timeout: '10m' } }),
    podRules: [
      { selector: { matchLabels: { app: 'earlier' } }, order: -1 },
      { selector: { matchLabels: { app: 'later' } }, order: 1 },
    ],
  },
});
beforeAll(() => installCrds(sandbox.api, v1beta2));
const machines = machineSteps(sandbox, usePools(sandbox, v1beta2));
const { remove, removed, marks, status, command, reaches, blockedBy, undone } = nodeSteps(sandbox);
const { age, coordinatorCatchesUp, denialsSettle, survives } = drainSteps(sandbox);

async function fail(node: string, after: number): Promise<Json> {
  await age(drainOf(node), after);
  const ended = await reaches(node, ({ phase, held }) => phase === 'Drained' || (phase === 'Failed' && !held));
  if (ended.phase === 'Failed') await undone(node);
  return ended;
}

/** A node whose drain has failed on one pod, and that has since been given pods of each order. */
async function failedNode(blocker: 'DisruptionBudget' | 'Unmanaged' = 'DisruptionBudget') {
  const scene = await sandbox.scene();
  const [node] = await scene.nodes(2);
  await (blocker === 'Unmanaged' ? scene.pod('db', { node }) : scene.deployment('db', { node }));
  const budget = blocker === 'Unmanaged' ? undefined : await scene.budget('db', { maxUnavailable: 0 });
  const [refused] = await scene.pods();
  await remove(node);
  await blockedBy(node, blocker);
  await fail(node, 2 * HOUR);

  await until('the taint to go', async () => !(await sandbox.api.get(paths.node(node))).spec.taints);
  await Promise.all(['earlier', 'same', 'later'].map((name) => scene.replicaSet(name, { node })));
  const others = (await scene.pods({ node })).filter(({ metadata }) => metadata.uid !== refused.metadata.uid);
  return { scene, node, budget, refused, survivors: () => Promise.all(others.map(survives)) };
}

/** Asks once when that much more time has passed, and returns the status after that. */
async function askAfter(node: string, ms: number): Promise<Json> {
  await age(drainOf(node), ms);
  const askedAt = Date.now();
  await remove(node);
  return denialsSettle(drainOf(node), askedAt);
}

const isRefused = (status: Json) => status.phase === 'Draining' && reasonsOf(status).includes('DisruptionBudget');

describe.concurrent('a failed drain that is still blocked', () => {
  test('is tried again by a request after five minutes', async ({ expect }) => {
    const { node } = await failedNode();
    expect(await askAfter(node, 3 * MINUTE)).toMatchObject({ phase: 'Failed', attempt: 1 });
    expect(await askAfter(node, 2 * MINUTE)).toMatchObject({ attempt: 2 });
  });

  test('waits twice as long after its second failure', async ({ expect }) => {
    const { node } = await failedNode();
    expect(await askAfter(node, 5 * MINUTE)).toMatchObject({ attempt: 2 });
    await reaches(node, isRefused);
    await fail(node, 5 * MINUTE);
    expect(await askAfter(node, 8 * MINUTE)).toMatchObject({ phase: 'Failed', attempt: 2 });
    expect(await askAfter(node, 2 * MINUTE)).toMatchObject({ attempt: 3 });
  });

  test('waits for an hour at most', async ({ expect }) => {
    const { node } = await failedNode();
    await sandbox.api.patch(`${paths.drain(drainOf(node))}/status`, { status: { failures: 20 } });
    expect(await askAfter(node, 58 * MINUTE)).toMatchObject({ phase: 'Failed', attempt: 1 });
    expect(await askAfter(node, 2 * MINUTE)).toMatchObject({ attempt: 2 });
  });

  test('tries the refused pod whatever its order, and the others once that has gone', async ({ expect }) => {
    const { scene, node, budget, survivors } = await failedNode();
    expect(await askAfter(node, 5 * MINUTE)).toMatchObject({ attempt: 2 });
    await reaches(node, isRefused);
    await coordinatorCatchesUp();
    expect(await marks(node)).toContain('cordon');
    expect(await survivors()).toEqual([true, true, true]);

    await sandbox.api.patch(budget, { spec: { maxUnavailable: 1 } });
    expect(await reaches(node, 'Drained')).toMatchObject({ attempt: 2, outcome: 'Complete' });
    expect(await scene.pods({ node })).toEqual([]);
  });

  test('fails after five minutes with every pod in place', async ({ expect }) => {
    const { node, refused, survivors } = await failedNode();
    expect(await askAfter(node, 5 * MINUTE)).toMatchObject({ attempt: 2 });
    expect(timeoutOf(await reaches(node, isRefused))).toBe(5 * MINUTE);
    expect(await fail(node, 5 * MINUTE)).toMatchObject({ phase: 'Failed', attempt: 2 });
    expect([await survives(refused), ...(await survivors())]).toEqual([true, true, true, true]);
  });

  test('evicts the other pods when a user starts it', async ({ expect }) => {
    const { node, survivors } = await failedNode();
    await command(node, 'Start');
    // The third has a later order than the refused pod, and waits for it.
    await expect.poll(async () => (await survivors()).filter(Boolean)).toHaveLength(1);
    expect(timeoutOf(await status(node))).toBe(HOUR);
  });
});

describe.concurrent('a failed drain that may now proceed', () => {
  test.for([
    ['Proceed', 10 * MINUTE, 'TimedOut'],
    ['Force', HOUR, 'Forced'],
  ] as const)('runs to its timeout under %s, and the delete passes', async ([pool, timeout, outcome], { expect }) => {
    const { node, survivors } = await failedNode();
    await sandbox.api.patch(paths.node(node), { metadata: { labels: { pool } } });
    expect(await askAfter(node, 0)).toMatchObject({ attempt: 2 });
    expect(timeoutOf(await reaches(node, isRefused))).toBe(timeout);
    // The third has a later order than the refused pod, and waits for it.
    expect((await survivors()).filter(Boolean)).toHaveLength(1);
    expect(await fail(node, timeout)).toMatchObject({ phase: 'Drained', outcome });
    await removed(node);
  });

  test("runs to the timeout that its Machine has been given, and the Machine's delete passes", async ({ expect }) => {
    const pool = await machines.blockedPool({ replicas: 1 });
    const [name] = pool.names;
    await machines.remove(pool, name);
    await blockedBy(name, 'Unmanaged');
    expect(await fail(name, 2 * HOUR)).toMatchObject({ phase: 'Failed' });

    await sandbox.api.patch(pool.path('Machine', name), { spec: v1beta2.drainTimeout!(600) });
    await until('another attempt', async () => (await machines.remove(pool, name), (await status(name)).attempt === 2));
    expect(timeoutOf(await reaches(name, 'Draining'))).toBe(10 * MINUTE);
    expect(await fail(name, 10 * MINUTE)).toMatchObject({ phase: 'Drained', outcome: 'TimedOut' });
    await expect.poll(async () => (await machines.remove(pool, name)).status).toBe(200);
  });
});

describe.concurrent('a failed drain is tried again by the next request once', () => {
  test.for([
    ['the budget is gone', 'DisruptionBudget', ({ budget }) => sandbox.api.delete(budget)],
    [
      'the budget has room',
      'DisruptionBudget',
      async ({ budget }) => {
        await sandbox.api.patch(budget, { spec: { maxUnavailable: 1 } });
        await until('room in the budget', async () => (await sandbox.api.get(budget)).status.disruptionsAllowed);
      },
    ],
    ['the pod is gone', 'Unmanaged', ({ refused }) => sandbox.api.delete(refused, { gracePeriodSeconds: 0 })],
  ] as const)('%s', async ([, blocker, clear], { expect }) => {
    const failed = await failedNode(blocker);
    await clear(failed);
    expect(await askAfter(failed.node, 0)).toMatchObject({ attempt: 2 });
    expect(await reaches(failed.node, 'Drained')).toMatchObject({ attempt: 2, outcome: 'Complete' });
  });
});
