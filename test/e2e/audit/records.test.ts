/** An auditor's questions, answered from the cluster. */
import { beforeAll, describe, expect, test } from 'vitest';
import { deleteNodeReview } from '../../reviews.js';
import { paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { auditSteps } from '../audit-steps.js';
import { inPool, nodeSteps, pools } from '../node-steps.js';

const policy = {
  maxUnavailable: '100%',
  pools: pools({ audited: { mode: 'Audit' } }),
  removalRules: [{ name: 'precious', nodeSelector: { matchLabels: { pool: 'precious' } }, protect: true }],
};
const sandbox = useSandbox({ evictsWithoutRoom: true, replicas: 2, policy });
const newPool = usePools(sandbox, v1beta2);
const { reaches, blockedBy, budgetedNode, heldNode, undone } = nodeSteps(sandbox);

const { as, cliAs, stored, audit, auditOfLog, goes } = auditSteps(sandbox);

const stories = {
  /** Refused for a budget, which is then lifted. */
  async refused() {
    const scene = await sandbox.scene('shop');
    const node = await scene.node({ name: 'refused' });
    await scene.statefulSet('db');
    const budget = await scene.budget('db', { maxUnavailable: 0 });
    await until('the budget in a denial', async () =>
      (await as('ann').delete(paths.node(node))).body.message.includes('DisruptionBudget'),
    );
    await sandbox.api.delete(budget);
    await reaches(node, 'Drained');
    await goes('ann', node);
  },
  /** One person sets the bypass, and another uses it. */
  async bypassed() {
    const { node } = await heldNode({ name: 'bypassed' });
    await as('bob').delete(paths.node(node));
    await as('carol').patch(paths.node(node), { metadata: { annotations: { 'draingate.io/bypass': '=INC-7' } } });
    await goes('dave', node);
  },
  async forced() {
    const scene = await sandbox.scene('batch');
    const node = await scene.node({ name: 'forced' });
    await Promise.all([scene.pod('bare', { node }), scene.statefulSet('web')]);
    await cliAs('erin', 'drain', node, '--no-wait', '--reason', 'kernel patch');
    await blockedBy(node, 'Unmanaged');
    await cliAs('frank', 'drain', node, '--timeout', '1ms', '--on-timeout', 'Force', '--reason', 'cannot wait');
  },
  async cancelled() {
    const { node } = await budgetedNode({ name: 'cancelled' });
    await as('grace').delete(paths.node(node));
    await cliAs('heidi', 'cancel', node, '--reason', 'wrong node');
    await undone(node);
  },
  async scaled() {
    const pool = await newPool({ name: 'fleet', replicas: 3 });
    await pool.occupy();
    await pool.scaleUntilDone(1);
  },
  async others() {
    const scene = await sandbox.scene();
    await goes('ivan', await scene.node({ name: 'empty' }));
    await as('judy').delete(paths.node(await scene.node({ name: 'protected', ...inPool('precious') })));
    await goes('ken', (await heldNode({ name: 'audited', ...inPool('audited') })).node);
    await as('liz').delete(paths.node(await scene.node({ name: 'dry' })), { dryRun: ['All'] });
  },
};

describe('after every Drain and every server has been replaced, audit still says', () => {
  let rows: Json[];
  const of = (user: string) => rows.filter((row) => row.user === user);

  beforeAll(async () => {
    await installCrds(sandbox.api, v1beta2);
    await Promise.all(Object.values(stories).map((story) => story()));
    await cliAs('mallory', 'pause', '--reason', 'sale');
    await cliAs('nick', 'resume', '--reason', 'sold out');
    const isWritten = (specs: Json[], user: string, test: (spec: Json) => unknown) =>
      specs.some((spec) => spec.user === user && test(spec));
    await until('the records', async () => {
      const specs = await stored();
      const ended = ['ann', 'bob', 'dave', 'erin', 'frank', 'ivan', 'ken', 'nick'].every((user) =>
        isWritten(specs, user, ({ ending }) => ending && ending !== 'Allowed'),
      );
      return (
        ended &&
        isWritten(specs, 'admin', ({ endedBy, endTime }) => endedBy && endTime) &&
        isWritten(specs, 'grace', ({ endTime }) => endTime)
      );
    });
    await sandbox.api.delete(paths.drain());
    await until('the Drains to go', async () => (await sandbox.api.list(paths.drain())).length === 0);
    await sandbox.replicas.shutDown();
    await sandbox.replicas.start(2);
    rows = await audit('--since', '90d');
  });

  test('who was refused, why at the time, how it ended and which pods went', () => {
    expect(of('ann')).toMatchObject([
      {
        ...{ object: { kind: 'Node', name: 'refused' }, verdict: 'Denied', ending: 'Removed', outcome: 'Complete' },
        reasons: expect.arrayContaining(['DisruptionBudget']),
        pods: [{ namespace: 'shop', name: 'db-0', action: 'Evicted' }],
      },
    ]);
    expect(of('ann')[0].refusals.at(-1).message).toContain('relax the budget');
    expect(of('judy')).toMatchObject([
      { reasons: ['RemovalRule'], message: expect.stringContaining('rule precious'), ending: 'Open' },
    ]);
  });

  test('who set a bypass, who used it, and whose refusal it ended', () => {
    expect(of('carol')).toMatchObject([{ action: 'SetBypass', object: { name: 'bypassed' }, givenReason: '=INC-7' }]);
    const pods = [{ name: 'on-bypassed', action: 'Undrained' }];
    expect(of('dave')).toMatchObject([{ verdict: 'Passed', reasons: ['Bypass'], givenReason: '=INC-7', pods }]);
    expect(of('bob')).toMatchObject([
      { ending: 'Removed', endedBy: { user: 'dave', reason: 'Bypass', givenReason: '=INC-7' } },
    ]);
  });

  test('who chose Force, and which pods that killed', () => {
    const pods = [
      { name: 'bare', action: 'Deleted' },
      { name: 'web-0', action: 'Evicted' },
    ];
    expect(of('erin')).toMatchObject([{ action: 'Drain', givenReason: 'kernel patch' }]);
    expect(of('frank')).toMatchObject([
      { action: 'Force', givenReason: 'cannot wait', ending: 'Drained', outcome: 'Forced', pods },
    ]);
  });

  test('who cancelled, paused and resumed', () => {
    expect(of('heidi')).toMatchObject([{ action: 'Cancel', object: { name: 'cancelled' }, givenReason: 'wrong node' }]);
    expect(of('grace')).toMatchObject([{ ending: 'Cancelled' }]);
    expect([...of('mallory'), ...of('nick')]).toMatchObject([
      { action: 'Pause', givenReason: 'sale' },
      { action: 'Resume', givenReason: 'sold out' },
    ]);
  });

  test('each node of a scale-down, with its own pods', () => {
    const scaled = of('admin').filter(({ requestKind }) => requestKind === 'MachineSet');
    const row = (name: string) => ({ object: { name }, requestObject: { name: 'workers' }, ending: 'Removed' });
    expect(scaled).toMatchObject([row('fleet-a'), row('fleet-b')]);
    expect(scaled[0].pods[0].name).toMatch(/^on-fleet-a/);
  });

  test('what Audit mode would have denied, and with --all what went at once; never a dry run', async () => {
    expect(of('ken')).toMatchObject([{ verdict: 'WouldDeny', object: { name: 'audited' }, ending: 'Removed' }]);
    expect([...of('ivan'), ...of('liz')]).toEqual([]);
    expect(await audit('--all', '--object', 'node/empty', '--user', 'ivan')).toMatchObject([
      { verdict: 'Allowed', count: 1 },
    ]);
  });

  test('the same in a table, in CSV, through kubectl and from the log', async () => {
    const [table, csv, kubectl, fromLog] = await Promise.all([
      sandbox.cli('audit', '--object', 'pod/bare'),
      sandbox.cli('audit', '--user', 'carol', '-o', 'csv'),
      sandbox.kubectl('get', 'auditrecords'),
      auditOfLog('--user', 'frank'),
    ]);
    expect(table.stdout).toMatch(
      /frank .*Drained \(Forced\)\n.*onTimeout: Force.*\n {2}Reason given: cannot wait\n {2}Deleted: batch\/bare/,
    );
    expect(csv.stdout.split('\n')[1]).toContain(`"'=INC-7"`);
    expect(kubectl.stdout).toMatch(/SetBypass +carol +Node +bypassed/);
    expect(fromLog).toEqual(await audit('--user', 'frank'));
  });
});

test('denials on two replicas make one record with the full count', async () => {
  const { node } = await heldNode();
  const review = deleteNodeReview(await sandbox.api.get(paths.node(node)));
  for (let round = 0; round < 5; round++)
    await Promise.all(sandbox.replicas.running.map((replica) => replica.review(review)));
  const counts = async () => (await stored()).filter(({ object }) => object.name === node).map(({ count }) => count);
  await expect.poll(async () => (await counts()).reduce((sum, count) => sum + count, 0)).toBe(10);
});

test('the cap removes routine records, then refusals and no override, and says what went', async () => {
  const scene = await sandbox.scene();
  const node = await scene.node(inPool('precious'));
  for (let user = 0; user < 40; user++) await as(`flood-${user}`).delete(paths.node(node));
  for (const empty of await scene.nodes(3)) await goes('late', empty);
  const ofFlood = async () => (await stored()).filter(({ object }) => object.name === node);
  const late = async () => (await stored()).filter(({ user, endTime }) => user === 'late' && endTime);
  await expect.poll(async () => [(await ofFlood()).length, (await late()).length]).toEqual([40, 3]);
  const isOverride = ({ action, reasons }: Json) => action !== 'Remove' || reasons.includes('Bypass');
  const before = await stored();
  const overrides = before.filter((spec) => isOverride(spec) && spec.endTime);

  await sandbox.setPolicy({ ...policy, audit: { maxRecords: overrides.length + 10 } });
  const removals = (specs: Json[]) => specs.filter((spec) => !isOverride(spec)).length;
  const pruned = async () => (await audit('--since', '1h')).filter(({ action }) => action === 'Prune');
  await expect
    .poll(async () => (await pruned()).reduce((sum, { count }) => sum + count, removals(await stored())))
    .toBe(removals(before));
  await expect
    .poll(async () => (await pruned()).map(({ reasons }) => reasons[0]).sort())
    .toEqual(['Refusals', 'Routine']);
  expect(await late()).toEqual([]);
  // The gaps of the replicas that were killed may have come since, and take a place each.
  const isCapped = ({ action }: Json) => !['Prune', 'Checkpoint', 'Heartbeat'].includes(action);
  await expect.poll(async () => (await stored()).filter(isCapped).length).toBe(overrides.length + 10);
  const kept = (await stored()).filter((spec) => !isOverride(spec)).map(({ user }) => user);
  expect(kept).toContain('flood-39');
  expect(kept.sort()).toEqual(kept.map((_, index) => `flood-${40 - kept.length + index}`));
  expect(await stored()).toEqual(expect.arrayContaining(overrides));
  await expect
    .poll(() => audit('--object', 'default'))
    .toContainEqual(
      expect.objectContaining({ action: 'ChangePolicy', message: expect.stringContaining('maxRecords') }),
    );
});

test('a record goes when its retention has run out, and a refusal that nobody repeats ends', async () => {
  const record = (name: string, daysAgo: number, more: Json) => {
    const time = new Date(Date.now() - daysAgo * 86_400_000).toISOString();
    const spec = {
      action: 'Remove',
      user: name,
      operation: 'DELETE',
      object: { kind: 'Node', name },
      verdict: 'Denied',
      count: 1,
      reasons: [],
      message: '',
    };
    const metadata = { name: `${time.slice(0, 10).replaceAll('-', '')}-0000-${name}`, labels: more.labels };
    return sandbox.api.create({
      apiVersion: 'draingate.io/v1',
      kind: 'AuditRecord',
      metadata,
      spec: { ...spec, firstTime: time, lastTime: time, ending: more.ending },
    });
  };
  const [old, recent, quiet] = await Promise.all([
    record('old', 91, { ending: 'Removed' }),
    record('recent', 89, { ending: 'Removed' }),
    record('quiet', 1, { labels: { 'draingate.io/open': 'without-drains' } }),
  ]);
  await sandbox.setPolicy(policy);
  await expect.poll(() => sandbox.api.find(old)).toBeUndefined();
  expect(await sandbox.api.find(recent)).toBeDefined();
  await expect.poll(async () => (await sandbox.api.get(quiet)).spec.ending).toBe('NotRepeated');
});

test('a verdict does not depend on records, and those that could not be written come later', async () => {
  const role = await sandbox.api.get('/apis/rbac.authorization.k8s.io/v1/clusterroles/draingate');
  await sandbox.api.patch(role, {
    rules: role.rules.filter(({ resources }: Json) => !resources.includes('auditrecords')),
  });
  const node = await (await sandbox.scene()).node();
  await goes('olga', node);
  await until('a warning', () =>
    sandbox.replicas.logs().some(({ msg }: Json) => msg?.includes('audit records could not be written')),
  );
  await sandbox.api.patch(role, { rules: role.rules });
  await expect.poll(async () => (await stored()).filter(({ user }) => user === 'olga')).toHaveLength(1);
});

test('with the server dead, break glass and cancel are still accepted, and the records outlive an uninstall until it purges', async () => {
  const [{ node }, other] = await Promise.all([heldNode(), heldNode()]);
  await sandbox.api.delete(paths.node(other.node));
  await sandbox.replicas.shutDown();
  await as('pat').patch(paths.node(node), { metadata: { annotations: { 'draingate.io/bypass': 'server down' } } });
  expect((await as('pat').delete(paths.node(node))).status).toBe(200);
  expect((await sandbox.cli('cancel', other.node, '--max-wait', '1ms')).code).toBe(4);
  expect((await sandbox.api.get(paths.drain(`node-${other.node}`))).spec.command.action).toBe('Cancel');

  expect((await cliAs('quinn', 'uninstall', '--yes', '--reason', 'trial over')).stdout).toContain(
    'kept customresourcedefinition/auditrecords.draingate.io',
  );
  expect(await audit('--user', 'quinn')).toMatchObject([{ action: 'Uninstall', givenReason: 'trial over' }]);
  expect(await audit('--user', 'dave')).toMatchObject([{ reasons: ['Bypass'] }]);
  expect((await sandbox.cli('uninstall', '--yes', '--purge')).code).toBe(0);
  await expect.poll(async () => (await sandbox.cli('audit')).stderr).toContain('is not installed');
});
