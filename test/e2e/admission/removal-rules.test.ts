/** Removal rules on two replicas. Each test has nodes and a rule of its own. */
import { beforeAll, describe, expect, test } from 'vitest';
import { deleteNodeReview } from '../../reviews.js';
import { paths, patchTypes, until, useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { AUTOSCALER, autoscalerSteps, SCALE_DOWN_DISABLED } from '../autoscaler-steps.js';
import { HOUR, MINUTE } from '../drain-steps.js';
import { nodeSteps } from '../node-steps.js';

const under = (rule: string, labels?: Json) => ({ labels: { rule, ...labels } });
const rate = (count: number) => ({ maxRemovals: { count, per: '1h' } });
const ofAutoscaler = { requesters: { users: [AUTOSCALER] } };
const RULES = {
  seven: { minNodes: 7 },
  three: { requesters: { users: ['bot'] }, ...rate(3) },
  once: rate(1),
  precious: { protect: true },
  unused: { minNodes: 1 },
  undone: { minNodes: 1 },
  dry: { minNodes: 1 },
  dead: { windows: [{ schedule: '0 0 29 2 *', duration: '1s' }] },
  five: { ...ofAutoscaler, ...rate(5) },
  shown: { minNodes: 2 },
  cordoned: { minNodes: 2 },
  batch: { minNodes: 2 },
  edited: rate(2),
  busy: rate(1000),
  busier: rate(1000),
  quiet: rate(1),
  lifted: { protect: true },
};
const removalRules = (without?: string) =>
  Object.entries(RULES)
    .filter(([name]) => name !== without)
    .map(([name, rule]) => ({ name, nodeSelector: { matchLabels: { rule: name } }, ...rule }));
const policy = {
  maxUnavailable: '100%',
  exempt: { groups: ['teardown'] },
  pools: [{ name: 'audited', nodeSelector: { matchLabels: { pool: 'audited' } }, mode: 'Audit' }],
  removalRules: removalRules(),
};

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  replicas: 2,
  policy,
});
beforeAll(() => installCrds(sandbox.api, v1beta2));
const newPool = usePools(sandbox, v1beta2);
const { remove, removed, marks, findDrain, command, undone, heldNode, cordon, drain, waitsFor, reaches } =
  nodeSteps(sandbox);
const autoscaler = autoscalerSteps(sandbox);

const removeAs = (user: string, node: string, ...groups: string[]) =>
  sandbox.api.as(user, ['system:masters', ...groups]).delete(paths.node(node));
const refusedBy = (rule: string, text = '') => ({
  status: 403,
  body: {
    message: expect.stringMatching(`removal rule ${rule} refuses.*${text}`),
    details: { causes: [{ reason: 'RemovalRule', message: rule }] },
  },
});
const reservationsOf = async (...nodes: string[]): Promise<Json[]> =>
  ((await sandbox.api.find(paths.reservations))?.spec.reservations ?? []).filter(({ name }: Json) =>
    nodes.includes(name),
  );

/** Moves a stored time of these nodes' reservations back, once they all have it. */
async function age(nodes: string[], field: 'idleTime' | 'goneTime', ms: number) {
  await until(`${field} on the reservations`, async () => {
    const set = await sandbox.api.get(paths.reservations);
    const own = set.spec.reservations.filter(({ name }: Json) => nodes.includes(name));
    for (const each of own) each[field] &&= new Date(Date.parse(each[field]) - ms).toISOString();
    const allHaveIt = own.length === nodes.length && own.every((each: Json) => each[field]);
    return allHaveIt && (await sandbox.api.request('PUT', set, set)).status === 200;
  });
}

describe.concurrent('a rule', () => {
  test('holds a pool to five of its ten unneeded nodes, and the autoscaler does not spin on the rest', async ({
    expect,
  }) => {
    const pool = await newPool({ kind: 'MachineDeployment', replicas: 10, nodeLabels: { rule: 'five' } });
    expect(await autoscaler.round(pool)).toBe(10);
    await expect.poll(() => autoscaler.banned(pool)).toHaveLength(5);
    expect(await autoscaler.round(pool)).toBe(5);
    await pool.settle(5);
    expect(await autoscaler.round(pool)).toBe(0);
    expect([await pool.cordoned(), pool.controllers.refusals]).toEqual([[], []]);

    await age(
      pool.controllers.removed.map(({ name }) => name),
      'goneTime',
      HOUR,
    );
    await expect.poll(() => autoscaler.banned(pool)).toEqual([]);
    expect(JSON.stringify(await pool.nodes())).not.toContain('draingate.io/');
  });

  test('lets a reservation that is never used lapse', async ({ expect }) => {
    const [first, second] = await (await sandbox.scene()).nodes(2, under('unused'));
    expect((await autoscaler.addTaint(first)).status).toBe(200);
    await autoscaler.removeTaint(first);
    expect(await remove(second)).toMatchObject(refusedBy('unused'));
    await age([first], 'idleTime', 5 * MINUTE);
    await removed(second);
  });

  test("does not let a protected node keep the rest of the autoscaler's batch", async ({ expect }) => {
    const pool = await newPool({ kind: 'MachineDeployment', replicas: 3 });
    await sandbox.api.patch(paths.node(pool.names[1]), { metadata: under('precious') });
    await autoscaler.round(pool);
    await expect.poll(() => autoscaler.banned(pool)).toEqual([pool.names[1]]);
    await autoscaler.round(pool);
    expect((await pool.machines()).map(({ metadata }) => metadata.name)).toEqual([pool.names[1]]);
  });

  test('counts a removal once through the taint, /scale, the Machine and the Node, and lets it finish', async ({
    expect,
  }) => {
    const pool = await newPool({ kind: 'MachineDeployment', replicas: 2, nodeLabels: { rule: 'once' } });
    const [node, other] = pool.names;
    await pool.occupy([node]);
    expect((await autoscaler.addTaint(node, { unschedulable: true })).status).toBe(200);
    expect(await findDrain(node)).toBeUndefined();
    const spec = { reason: 'too late', nodeSelector: { matchLabels: { rule: 'once' } } };
    const pause = await sandbox.api.create({
      apiVersion: 'draingate.io/v1',
      kind: 'DrainPause',
      metadata: { name: 'late' },
      spec,
    });
    await expect.poll(async () => (await remove(other, { dryRun: ['All'] })).body.message).toContain('too late');

    expect(await autoscaler.removeTainted(pool, node)).toBe(true);
    await pool.settle(1);
    expect(pool.controllers.refusals).toEqual([]);
    await sandbox.api.delete(pause);
    await expect
      .poll(() => reservationsOf(node))
      .toMatchObject([{ user: AUTOSCALER, rules: ['once'], goneTime: expect.any(String) }]);
    await expect.poll(() => pool.scale(0)).toMatchObject(refusedBy('once', 'allows this from 20'));
  });

  test('does not even cordon a protected node, whatever is asked for, and holds it when dead', async ({ expect }) => {
    const pool = await newPool({ replicas: 1, nodeLabels: { rule: 'precious' } });
    const [node] = pool.names;
    await pool.occupy();
    const machine = pool.path('Machine', node);
    for (const reply of [await remove(node), await sandbox.api.delete(machine), await pool.scale(0)]) {
      expect(reply).toMatchObject(refusedBy('precious', 'protected'));
    }
    await pool.annotate(node, { [v1beta2.exclude]: '' });
    expect(await sandbox.api.delete(machine)).toMatchObject(refusedBy('precious'));
    await sandbox.kubelets.markNotReady(node, new Date(Date.now() - HOUR));
    expect(await remove(node)).toMatchObject(refusedBy('precious'));
    expect([await marks(node), await findDrain(node), await reservationsOf(node)]).toEqual([[], undefined, []]);
  });

  test('gives way to Audit mode, exempt and break glass', async ({ expect }) => {
    const scene = await sandbox.scene();
    const audited = await scene.node(under('precious', { pool: 'audited' }));
    const exempt = await scene.node(under('precious'));
    const bypassed = await scene.node({ ...under('precious'), annotations: { 'draingate.io/bypass': 'on fire' } });
    expect((await sandbox.cli('plan', audited)).stdout).toContain('In Audit mode the removal passes');
    expect(await remove(audited)).toMatchObject({
      status: 200,
      headers: { warning: expect.stringContaining('rule precious') },
    });
    expect((await removeAs('ci', exempt, 'teardown')).status).toBe(200);
    expect((await remove(bypassed)).status).toBe(200);
  });

  test('with a closed window holds an empty node, and not a dead one', async ({ expect }) => {
    const node = await (await sandbox.scene()).node(under('dead'));
    expect(await remove(node)).toMatchObject(refusedBy('dead', 'next opens: 20\\d\\d-02-29'));
    await sandbox.kubelets.markNotReady(node, new Date(Date.now() - HOUR));
    await removed(node);
  });

  test('counts a node as gone from before its drain, until that is undone', async ({ expect }) => {
    const { scene, node } = await heldNode(under('undone'));
    const other = await scene.node(under('undone'));
    expect((await remove(node)).body.message).toMatch(/is (draining|queued for a drain)/);
    expect(await remove(other)).toMatchObject(refusedBy('undone'));
    await command(node, 'Cancel');
    await undone(node);
    await removed(other);
  });

  test('counts no cordoned node toward its minimum, and lets one go only while that holds', async ({ expect }) => {
    const [open, first, second] = await (await sandbox.scene()).nodes(3, under('cordoned'));
    await Promise.all([cordon(first), cordon(second)]);
    expect(await remove(open)).toMatchObject(refusedBy('cordoned', 'and 0 would.*2 more are Ready and not cordoned'));
    expect(await remove(first)).toMatchObject(refusedBy('cordoned', 'and 1 would'));
    await cordon(second, false);
    await removed(first);
  });

  test('counts the nodes that an autoscaler has cordoned unseen, so a part of its batch can go', async ({ expect }) => {
    const pool = await newPool({ kind: 'MachineDeployment', replicas: 3, nodeLabels: { rule: 'batch' } });
    const spec = { unschedulable: true, taints: [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }] };
    for (const node of pool.names)
      await sandbox.api.as('ci', ['system:masters', 'teardown']).patch(paths.node(node), { spec });
    expect(await autoscaler.removeTainted(pool, pool.names[0])).toBe(true);
    await until('the node to go', async () => !(await pool.machine(pool.names[0])));
    expect(await autoscaler.removeTainted(pool, pool.names[1])).toBe(false);
  });

  test('gives a dry run the same refusal, and reserves nothing for one', async ({ expect }) => {
    const [first, second] = await (await sandbox.scene()).nodes(2, under('dry'));
    expect((await remove(first, { dryRun: ['All'] })).body.message).toContain('A dry run starts no drain');
    expect(await reservationsOf(first)).toEqual([]);
    await removed(second);
    expect(await remove(first, { dryRun: ['All'] })).toMatchObject(refusedBy('dry'));
  });

  test('shows in plan and status, and ends delete with the exit code for blocked', async ({ expect }) => {
    const [node] = await (await sandbox.scene()).nodes(2, under('shown'));
    const why = '2 Ready nodes must stay, and 1 would';
    const [plan, status, deleting] = await Promise.all([
      sandbox.cli('plan', node),
      sandbox.cli('status'),
      sandbox.cli('delete', 'node', node),
    ]);
    expect(plan).toMatchObject({ code: 0, stdout: expect.stringContaining(why) });
    expect(status.stdout).toMatch(new RegExp(`Removal rule shown \\(2 Ready nodes\\) refuses 2 nodes.*${why}`));
    expect(deleting).toMatchObject({ code: 3, stderr: expect.stringContaining(why) });
  });

  test.for([
    ['has no limit', { name: 'r' }, /spec\.removalRules\[0\].*limits nothing/],
    ['has only empty ones', { name: 'r', protect: false, windows: [] }, /spec\.removalRules\[0\].*limits nothing/],
    ['contradicts itself', { name: 'r', protect: true, minNodes: 3 }, /spec\.removalRules\[0\].*keep one or the other/],
    [
      'allows no removal at all',
      { name: 'r', maxRemovals: { count: 0, per: '1h' } },
      /spec\.removalRules\[0\]\.maxRemovals\.count/,
    ],
    ['has no period', { name: 'r', maxRemovals: { count: 1 } }, /spec\.removalRules\[0\]\.maxRemovals\.per/],
  ] as const)('is refused when it %s', async ([, rule, error], { expect }) => {
    const reply = await sandbox.api.request(
      'PATCH',
      `${paths.policy}?dryRun=All`,
      { spec: { removalRules: [rule] } },
      patchTypes.merge,
    );
    expect(reply).toMatchObject({ status: 422, body: { message: expect.stringMatching(error) } });
  });
});

test('twenty deletes of empty nodes at once, ten to each replica, leave exactly seven', async () => {
  const nodes = await (await sandbox.scene()).nodes(20, under('seven'));
  const objects = await Promise.all(nodes.map((node) => sandbox.api.get(paths.node(node))));
  // An API server keeps to one connection, so the reviews are first put to the replicas directly.
  const reviews = objects.map((node, index) => sandbox.replicas.running[index % 2].review(deleteNodeReview(node)));
  const refusals = (await Promise.all(reviews)).filter(
    ({ auditAnnotations }) => auditAnnotations.reason === 'RemovalRule',
  );
  expect(refusals).toHaveLength(7);
  const isSettled = ({ status, body }: Json) => status === 200 || body.message.includes('removal rule');
  await Promise.all(
    nodes.map((node) => until(`a final answer for ${node}`, async () => isSettled(await remove(node)))),
  );
  expect(await sandbox.api.list(paths.node(), { labelSelector: 'rule=seven' })).toHaveLength(7);
});

test("a refusal at /scale bans the autoscaler's node until the rule goes, and somebody else's ban stays", async () => {
  const pool = await newPool({ kind: 'MachineDeployment', replicas: 2 });
  const [ours, theirs] = pool.names;
  await sandbox.api.patch(paths.node(theirs), { metadata: { annotations: { [SCALE_DOWN_DISABLED]: 'true' } } });
  for (const node of pool.names) {
    // As in a workload cluster, whose taints the gate does not see.
    await sandbox.api.as('ci', ['system:masters', 'teardown']).patch(paths.node(node), {
      metadata: under('lifted'),
      spec: { taints: [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }] },
    });
    expect(await autoscaler.removeTainted(pool, node)).toBe(false);
  }
  await expect.poll(() => autoscaler.banned(pool)).toEqual([ours, theirs]);
  await sandbox.setPolicy({ ...policy, removalRules: removalRules('lifted') });
  await expect.poll(() => autoscaler.banned(pool)).toEqual([theirs]);
});

test('what a rule has counted is still there when the rule comes back to the policy', async () => {
  const scene = await sandbox.scene();
  const nodes = await scene.nodes(3, under('edited'));
  for (const node of nodes.slice(0, 2)) await removed(node);
  await age(nodes.slice(0, 2), 'goneTime', 0);
  await sandbox.setPolicy({ ...policy, removalRules: removalRules('edited') });
  // Once this node is seen gone, the coordinator has been through the reservations without the rule.
  const other = await scene.node(under('busy'));
  await removed(other);
  await age([other], 'goneTime', HOUR);
  await sandbox.setPolicy(policy);
  await expect.poll(() => remove(nodes[2], { dryRun: ['All'] })).toMatchObject(refusedBy('edited', '2 have gone'));
});

test("2,000 past removals under two rules stop those rules, and not a third one's pool", async () => {
  const goneTime = (index: number) => new Date(Date.now() - MINUTE - index * 1000).toISOString();
  const past = ['busy', 'busier'].flatMap((rule) =>
    Array.from({ length: 1000 }, (_, index) => ({
      ...{ name: `${rule}-${index}`, uid: `${rule}-${index}`, user: 'bot', afterSequence: 0, rules: [rule] },
      ...{ time: goneTime(index), goneTime: goneTime(index) },
    })),
  );
  await until('the history to be stored', async () => {
    const set = await sandbox.api.get(paths.reservations);
    const reservations = [...set.spec.reservations, ...past];
    return (await sandbox.api.request('PUT', set, { ...set, spec: { ...set.spec, reservations } })).status === 200;
  });
  const scene = await sandbox.scene();
  const [quiet, busier] = [await scene.node(under('quiet')), await scene.node(under('busier'))];
  await removed(quiet);
  await expect.poll(async () => (await sandbox.api.get(paths.reservations)).spec.reservations.length).toBeLessThan(600);
  expect(await remove(busier)).toMatchObject(refusedBy('busier', '1000 have gone.*allows this from 20'));
  expect((await sandbox.cli('status')).stdout).toContain(
    'Removal rule busier (1 Ready node, 1000 recent removals) refuses',
  );
});

test("one user's three removals an hour hold across a restart of both replicas, and bind nobody else", async () => {
  const nodes = await (await sandbox.scene()).nodes(6, under('three'));
  const goes = (user: string, node: string) =>
    until(`${node} to go`, async () => (await removeAs(user, node)).status === 200);
  for (const node of nodes.slice(0, 3)) await goes('bot', node);
  await sandbox.replicas.shutDown();
  await sandbox.replicas.start(2);
  await expect.poll(() => removeAs('bot', nodes[3])).toMatchObject(refusedBy('three', 'at most 3 nodes may go in 1h'));
  await goes('ann', nodes[4]);
  await age([nodes[0]], 'goneTime', HOUR);
  await goes('bot', nodes[3]);
  expect(await removeAs('bot', nodes[5])).toMatchObject(refusedBy('three'));
});

test('under countUnavailable, nodes that are down or cordoned by others use up the limit', async () => {
  const pool = { name: 'counted', nodeSelector: { matchLabels: { pool: 'counted' } }, maxUnavailable: 2 };
  await sandbox.setPolicy({ maxUnavailable: 1000, countUnavailable: true, pools: [pool] });
  const [node, down, cordoned] = await (await sandbox.scene()).nodes(3, { labels: { pool: 'counted' } });
  await Promise.all([sandbox.kubelets.markNotReady(down), cordon(cordoned)]);
  await drain(node);
  expect((await waitsFor(node, 'MaxUnavailable')).message).toContain('2 nodes not Ready or cordoned by others');
  await sandbox.kubelets.resume(down);
  await reaches(node, 'Drained');
});
