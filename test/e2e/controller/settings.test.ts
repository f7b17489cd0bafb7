import { describe, test } from 'vitest';
import { paths, useSandbox } from '../../sandbox/index.js';
import { drainOf, inPool, nodeSteps, pools } from '../node-steps.js';

const policy = { maxUnavailable: '100%', pools: pools({ single: { maxUnavailable: 1 } }) };
const sandbox = useSandbox({ evictsWithoutRoom: true, policy });
const { remove, marks, status, drain, command, reaches, blockedBy, undone, heldNode } = nodeSteps(sandbox);
const { findDrain, waitsFor, removed, budgetedNode } = nodeSteps(sandbox);

describe("with the cluster's own settings", () => {
  test("maxUnavailable holds whatever a pool's allows, and a new value applies at once", async ({ expect }) => {
    await sandbox.setPolicy({ maxUnavailable: 1, pools: pools({ wide: { maxUnavailable: 5 } }) });
    const [first, second] = await (await sandbox.scene()).nodes(2, inPool('wide'));
    await drain(first);
    await reaches(first, 'Drained');
    await drain(second);
    const { message } = await waitsFor(second, 'MaxUnavailable');
    expect(message).toBe(`maxUnavailable allows 1 node at once, held by node-${first}`);
    await sandbox.setPolicy(policy);
    await reaches(second, 'Drained');
  });

  test('autoDrain: false leaves the start to a person', async ({ expect }) => {
    await sandbox.setPolicy({ ...policy, autoDrain: false });
    const { node } = await heldNode();
    await remove(node);
    await waitsFor(node, 'AutoDrainOff');
    expect((await remove(node)).body.message).toContain(`draingate drain drain/node-${node}`);
    expect(await marks(node)).toEqual([]);
    await command(node, 'Start');
    await reaches(node, 'Draining');
  });

  test('abandonAfter undoes what a denial began, queued or drained, and nothing else', async ({ expect }) => {
    await sandbox.setPolicy(policy);
    const [draining, queued, drained, users] = await Promise.all([
      heldNode(inPool('single')),
      heldNode(inPool('single')),
      heldNode(),
      heldNode(),
    ]);
    await Promise.all([remove(draining.node), remove(drained.node), drain(users.node)]);
    await reaches(draining.node, 'Draining');
    await Promise.all([remove(queued.node), drained.free(), users.free()]);
    await Promise.all([reaches(drained.node, 'Drained'), reaches(users.node, 'Drained')]);

    await sandbox.setPolicy({ ...policy, abandonAfter: '2s' });
    for (const { node } of [queued, drained]) {
      expect(await reaches(node, 'Cancelled')).toMatchObject({ reason: 'Abandoned' });
      await undone(node);
    }
    expect(await status(draining.node)).toMatchObject({ phase: 'Draining' });
    expect(await status(users.node)).toMatchObject({ phase: 'Drained' });
  });

  test('retention counts from when the node is gone', async ({ expect }) => {
    await sandbox.setPolicy(policy);
    const [gone, kept] = await (await sandbox.scene()).nodes(2);
    await Promise.all([removed(gone), drain(kept)]);
    const { goneTime } = await reaches(gone, ({ goneTime }) => goneTime);
    await sandbox.setPolicy({ ...policy, retention: '2s' });
    await expect.poll(() => findDrain(gone)).toBeUndefined();
    expect(Date.now() - Date.parse(goneTime)).toBeGreaterThanOrEqual(2000);
    expect(await status(kept)).toMatchObject({ phase: 'Drained' });
  });

  test('a restart moves no deadline, and picks up what happened meanwhile', async ({ expect }) => {
    await sandbox.setPolicy(policy);
    const [overdue, going, deleted, stripped] = await Promise.all([budgetedNode(), heldNode(), heldNode(), heldNode()]);
    await Promise.all([going, overdue, deleted, stripped].map(({ node }) => drain(node)));
    const { startTime, deadline } = await blockedBy(going.node, 'Unmanaged');
    await blockedBy(overdue.node, 'DisruptionBudget');
    for (const { node } of [deleted, stripped]) await blockedBy(node, 'Unmanaged');

    await sandbox.replicas.shutDown();
    await sandbox.api.patch(paths.drain(drainOf(overdue.node)), { spec: { timeout: '1ms' } });
    await sandbox.api.patch(paths.drain(drainOf(stripped.node)), { metadata: { finalizers: null } });
    for (const { node } of [deleted, stripped]) await sandbox.api.delete(paths.drain(drainOf(node)));
    await going.scene.pod('late', { node: going.node });
    await sandbox.setPolicy({ ...policy, timeout: '5h' });
    await sandbox.replicas.start();

    expect(await blockedBy(going.node, 'Unmanaged', 'Unmanaged')).toMatchObject({ attempt: 1, startTime, deadline });
    expect(await reaches(overdue.node, 'Failed')).toMatchObject({ blockers: [{ reason: 'DisruptionBudget' }] });
    await Promise.all([overdue, deleted, stripped].map(({ node }) => undone(node)));
  });
});
