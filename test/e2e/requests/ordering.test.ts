/** A drain runs only for a request that still stands. */
import { beforeAll, describe, test } from 'vitest';
import { useSandbox } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { drainOf, inPool, nodeSteps, pools } from '../node-steps.js';
import { drainSteps, HOUR } from '../drain-steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%', pools: pools({ single: { maxUnavailable: 1 } }) } });
const { remove, marks, status, cordon, command, reaches, blockedBy, undone, heldNode } = nodeSteps(sandbox);
const { age, coordinatorCatchesUp, denialsSettle } = drainSteps(sandbox);
const newPool = usePools(sandbox, v1beta2);

beforeAll(() => installCrds(sandbox.api, v1beta2));

describe.concurrent('right after a denial', () => {
  test.for([
    ['a cancel', (node: string) => command(node, 'Cancel')],
    ['an uncordon', (node: string) => cordon(node, false)],
  ] as const)('%s stands until the next request', async ([, stop], { expect }) => {
    const { node } = await heldNode();
    expect((await remove(node)).status).toBe(403);
    await blockedBy(node, 'Unmanaged');
    const askedAt = Date.now();
    expect((await remove(node)).status).toBe(403);
    await stop(node);
    await reaches(node, ({ phase, attempt }) => phase === 'Cancelled' || attempt > 1);
    expect(await denialsSettle(drainOf(node), askedAt)).toMatchObject({ phase: 'Cancelled', attempt: 1 });
    await undone(node);

    expect((await remove(node)).status).toBe(403);
    expect(await reaches(node, 'Draining')).toMatchObject({ attempt: 2 });
  });
});

test.concurrent('the place of an abandoned drain goes only to a node that is asked for again', async ({ expect }) => {
  const scene = await sandbox.scene();
  const nodes = await scene.nodes(4, inPool('single'));
  const [blocker] = await Promise.all(nodes.map((node) => scene.pod(`on-${node}`, { node })));
  const [first, ...others] = nodes;
  for (const node of nodes) expect((await remove(node)).status).toBe(403);
  await sandbox.api.delete(blocker);
  await reaches(first, 'Drained');
  await Promise.all(nodes.map((node) => denialsSettle(drainOf(node))));

  await age(drainOf(first), HOUR / 2);
  await reaches(first, ({ idleTime }) => idleTime);
  await age(drainOf(first), HOUR);
  expect(await reaches(first, 'Cancelled')).toMatchObject({ reason: 'Abandoned' });
  await undone(first);
  await coordinatorCatchesUp();
  expect(await Promise.all(others.map(marks))).toEqual([[], [], []]);
  await expect.poll(() => status(others[0])).toMatchObject({ phase: 'Queued', reason: 'AwaitingRequest' });

  expect((await remove(others[2])).status).toBe(403);
  await reaches(others[2], 'Draining');
  expect(await Promise.all(others.slice(0, 2).map(marks))).toEqual([[], []]);
});

test.concurrent("two callers who want different sizes stop replacing each other's Machines", async ({ expect }) => {
  const pool = await newPool({ replicas: 3 });
  await pool.block();
  const [both, contested] = pool.names;
  const denied = async (replicas: number) => expect((await pool.scale(replicas)).status).toBe(403);
  await denied(1);
  await Promise.all([both, contested].map((node) => blockedBy(node, 'Unmanaged')));
  await denied(2);
  expect(await reaches(contested, ({ held }) => !held)).toMatchObject({ phase: 'Cancelled', reason: 'Superseded' });
  await denied(1);
  await reaches(contested, 'Draining');

  for (const replicas of [2, 1, 2, 1, 2]) await denied(replicas);
  await coordinatorCatchesUp();
  expect(await status(contested)).toMatchObject({ phase: 'Draining', attempt: 2 });
  expect(await status(both)).toMatchObject({ phase: 'Draining', attempt: 1 });

  await pool.release([both, contested]);
  await pool.scaleUntilDone(2);
  expect(pool.controllers.removed).toMatchObject([{ outcome: 'Complete', pods: [] }]);
});
