/** A rollout and a rollback: one version coordinates while the other gives the verdicts, and then takes over. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { builtProgram, paths, useSandbox, type Json, type Replica } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { Members } from '../members.js';
import { released } from '../release.js';
import { becomesLeader, sendReviewsTo } from '../roles.js';
import { drainOf, nodeSteps, pools } from '../../e2e/node-steps.js';

const sandbox = useSandbox({ replicas: 0 });
const { remove, status, command, drain, reaches, blockedBy, expire, undone, heldNode } = nodeSteps(sandbox);
const newPool = usePools(sandbox, v1beta2);
const programs = { old: released.program, new: builtProgram };
let leader: Replica | undefined;

beforeAll(() => installCrds(sandbox.api, v1beta2));

describe.for([
  ['old', 'new'],
  ['new', 'old'],
] as const)('with the %s version as coordinator and the %s one as gate', ([coordinating, gating]) => {
  const wavePool = `waves-${coordinating}`;
  let gate: Replica;
  let members: Members;

  beforeAll(async () => {
    members = await Members.serve(sandbox, `members-${coordinating}`);
    await sandbox.setPolicy({
      maxUnavailable: '100%',
      pools: pools({ [wavePool]: { maxUnavailable: 1 } }),
      statefulSets: [members.guard],
    });
    // The hand-over of the previous suite has left the right version in charge, unless that suite did not run.
    if (!leader?.process.spawnargs.includes(programs[coordinating])) {
      await sandbox.replicas.shutDown();
      [leader] = await sandbox.replicas.start(1, { program: programs[coordinating] });
      await becomesLeader(leader);
    }
    [gate] = await sandbox.replicas.start(1, { program: programs[gating] });
    await sendReviewsTo(sandbox, gate);
  });
  afterAll(() => members?.server.close());

  test.concurrent('a busy node goes only once it is drained, and an empty one goes too', async ({ expect }) => {
    const { scene, node, free } = await heldNode();
    expect((await remove(node)).status).toBe(403);
    await blockedBy(node, 'Unmanaged');
    expect((await remove(node)).status).toBe(403);
    await free();
    await reaches(node, 'Drained');
    expect((await remove(node)).status).toBe(200);
    const empty = await scene.node();
    await expect.poll(async () => (await remove(empty)).status).toBe(200);
  });

  test.concurrent.for(['Complete', 'TimedOut'])('a %s proof holds until a pod lands', async (outcome, { expect }) => {
    const { scene, node, free } = await heldNode();
    await drain(node);
    await blockedBy(node, 'Unmanaged');
    if (outcome === 'Complete') await free();
    else {
      // The released version excuses a pod only if it is from an earlier second than the proof.
      const second = Math.floor(Date.now() / 1000);
      await expect.poll(() => Math.floor(Date.now() / 1000)).toBeGreaterThan(second);
      await expire(node, 'Proceed');
    }
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome });
    expect((await remove(node, { dryRun: ['All'] })).status).toBe(200);

    // Without this the drain would time out again at once, and excuse the new pod too.
    await sandbox.api.patch(paths.drain(drainOf(node)), { spec: { timeout: '1h' } });
    await scene.pod('late', { node });
    expect((await remove(node)).status).toBe(403);
  });

  test.concurrent('a cancelled drain leaves no proof', async ({ expect }) => {
    const node = await (await sandbox.scene()).node();
    await drain(node);
    await reaches(node, 'Drained');
    await command(node, 'Cancel');
    await undone(node);
    expect((await remove(node, { dryRun: ['All'] })).status).toBe(403);
  });

  test.concurrent('a scale-down that is asked for once drains one wave, and does not pass', async ({ expect }) => {
    const pool = await newPool({ name: wavePool, replicas: 2 });
    await pool.block();
    expect((await pool.scale(0)).status).toBe(403);
    await expect.poll(() => pool.cordoned()).toHaveLength(1);
    const [first] = await pool.cordoned();
    await pool.release([first]);
    await reaches(
      pool.names.find((name) => name !== first)!,
      ({ reason }) => reason === 'NextWave',
    );
    expect(await pool.cordoned()).toEqual([first]);
    expect((await pool.scale(0)).status).toBe(403);
  });

  test('a hand-over in the middle of three drains keeps their attempts, and nothing goes undrained', async () => {
    const [{ node, free }, pool] = await Promise.all([heldNode(), newPool({ replicas: 1 }), members.createSet()]);
    await pool.block();
    const ask = async () =>
      (await Promise.all([remove(node), pool.scale(0), members.operator.put(2)])).map((reply) => reply.status);
    const names = [drainOf(node), drainOf(pool.names[0]), members.operator.drainOf('data-2')];
    const attempts = async (phase: string) =>
      (await Promise.all(names.map((name) => sandbox.waitForDrain(name, phase)))).map(
        ({ status: { attempt, startTime, deadline } }: Json) => ({ attempt, startTime, deadline }),
      );
    expect(await ask()).toEqual([403, 403, 403]);
    const before = await attempts('Draining');

    void leader!.stop();
    expect(await ask()).toEqual([403, 403, 403]);
    await becomesLeader((leader = gate));
    expect(await ask()).toEqual([403, 403, 403]);

    await Promise.all([free(), pool.release(), members.moveShardsOff('data-2')]);
    expect(await attempts('Drained')).toEqual(before);
    expect(await ask()).toEqual([200, 200, 200]);
    await pool.settle(0);
    expect(pool.controllers.removed).toEqual([{ name: pool.names[0], outcome: 'Complete', pods: [] }]);
    expect(await status(node)).toMatchObject({ outcome: 'Complete' });
    members.cluster.leave('data-2');
    await expect.poll(() => members.cluster.excluded()).toEqual([]);
  });
});
