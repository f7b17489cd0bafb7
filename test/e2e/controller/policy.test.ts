import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { stringify } from 'yaml';
import { behaviour, isReady, paths, until, useSandbox, type Json, type Scene } from '../../sandbox/index.js';
import { inPool, nodeSteps, pools } from '../node-steps.js';

/** A daily window of two hours that opened about an hour ago on Tokyo's clocks, which have no daylight saving. */
const inTokyo = new Date(Date.now() + 8 * 3_600_000);
const schedule = `${inTokyo.getUTCMinutes()} ${inTokyo.getUTCHours()} * * *`;
const byApp = (app: string) => ({ matchLabels: { app } });
const policy = {
  maxUnavailable: '100%',
  timeout: '2h',
  podRules: [
    { namespaces: ['elsewhere'], action: 'Skip' },
    { selector: byApp('skipped'), action: 'Skip' },
    { selector: byApp('awaited'), action: 'Wait' },
    { selector: byApp('scratch'), action: 'Evict' },
    { selector: byApp('proxy'), action: 'Evict', order: 10 },
    { selector: { matchExpressions: [{ key: 'app', operator: 'In', values: ['scratch', 'proxy'] }] }, action: 'Skip' },
  ],
  pools: [
    ...pools({
      audited: { mode: 'Audit' },
      tokyo: { windows: [{ schedule, duration: '2h', timeZone: 'Asia/Tokyo' }] },
      utc: { windows: [{ schedule, duration: '2h' }] },
      surge: { surge: true },
      lenient: { unmanagedPods: 'Evict' },
    }),
    { name: 'gpu', nodeSelector: { matchExpressions: [{ key: 'gpu', operator: 'Exists' }] }, timeout: '3h' },
  ],
};
const sandbox = useSandbox({ evictsWithoutRoom: true, policy });
const { remove, marks, status, drain, command, reaches, blockedBy, expire, undone, heldNode } = nodeSteps(sandbox);

const auditOf = (node: string) => sandbox.replicas.audit().filter(({ name }) => name === node);
const hoursOf = ({ startTime, deadline }: Json) => (Date.parse(deadline) - Date.parse(startTime)) / 3_600_000;
const tryApply = (input: string) => sandbox.kubectl('apply', '--dry-run=server', '-f', '-', { input });

describe.concurrent('pools, windows and pod rules', () => {
  test('the first pool that matches wins, and inherits what it does not set', async ({ expect }) => {
    const both = await heldNode({ labels: { pool: 'lenient', gpu: '' } });
    const gpu = await heldNode({ labels: { gpu: '' } });
    await Promise.all([drain(both.node), drain(gpu.node)]);
    const lenient = await reaches(both.node, 'Drained');
    expect([lenient.pool, hoursOf(lenient)]).toEqual(['lenient', 2]);
    const blocked = await blockedBy(gpu.node, 'Unmanaged');
    expect([blocked.pool, hoursOf(blocked)]).toEqual(['gpu', 3]);
  });

  test('a drain starts only inside a window, by the clocks of its time zone', async ({ expect }) => {
    const [open, closed] = await Promise.all([heldNode(inPool('tokyo')), heldNode(inPool('utc'))]);
    await Promise.all([remove(open.node), remove(closed.node)]);
    await reaches(open.node, 'Draining');
    const { phase, message } = await reaches(closed.node, ({ reason }) => reason === 'WindowClosed');
    expect(phase).toBe('Queued');
    expect(message).toBe(`it waits for the next window (${inTokyo.toISOString().slice(0, 16)}:00.000Z)`);
    expect(await marks(closed.node)).toEqual([]);
  });

  test('the first rule that matches skips a pod, waits for it, evicts it or orders it', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    const [awaited] = await Promise.all(
      ['awaited', 'skipped', 'scratch', 'proxy'].map((app) => scene.pod(app, { node })),
    );
    await drain(node);
    const { blockers } = await blockedBy(node, 'Waiting', 'NeverAttempted');
    expect(blockers).toMatchObject([{ name: 'awaited' }, { name: 'proxy' }]);
    await sandbox.api.patch(awaited, { metadata: { annotations: { [behaviour.phase]: 'Succeeded' } } });
    await reaches(node, 'Drained');
    expect((await scene.pods()).map(({ metadata }) => metadata.name)).toEqual(['awaited', 'skipped']);
    await expect.poll(async () => (await remove(node)).status).toBe(200);
  });

  test('a pool in Audit mode allows, warns, logs WouldDeny and drains nothing', async ({ expect }) => {
    const { node } = await heldNode(inPool('audited'));
    const { code, stderr } = await sandbox.kubectl('delete', 'node', node);
    expect(code).toBe(0);
    expect(stderr).toMatch(new RegExp(`^Warning: .*would have denied.*node ${node}`));
    await expect.poll(() => auditOf(node)).toMatchObject([{ verdict: 'WouldDeny', reason: 'NotDrained' }]);
    expect(await status(node)).toBeUndefined();
  });
});

describe.concurrent('surge', () => {
  /** Follows a scene's pods: how few were ever Ready, and which were released from their ReplicaSet. */
  async function follow(scene: Scene) {
    const serving = new Set<string>();
    const seen = { fewest: Infinity, released: new Set<string>() };
    const stop = await sandbox.api.watch(paths.pod(scene.namespace), (type, pod) => {
      const { uid, deletionTimestamp, annotations } = pod.metadata;
      if (annotations?.['draingate.io/surge']) seen.released.add(uid);
      if (type !== 'DELETED' && isReady(pod) && !deletionTimestamp) serving.add(uid);
      else if (serving.delete(uid)) seen.fewest = Math.min(seen.fewest, serving.size);
    });
    return { seen, stop };
  }

  test.for([
    [1, { minAvailable: 1 }, 1],
    [1, { minAvailable: '100%' }, 1],
    [1, undefined, 1],
    [2, { maxUnavailable: 0 }, 2],
    [2, { minAvailable: 2 }, 2],
    [2, { maxUnavailable: 2 }, 1],
    [2, undefined, 1],
  ] as const)('%i replicas under the budget %j keep %i ready', async ([replicas, budget, fewest], { expect }) => {
    const scene = await sandbox.scene();
    const [node, spare] = await scene.nodes(2, inPool('surge'));
    const deployment = await scene.deployment('web', { node, replicas, startDelay: 700, stopDelay: 500 });
    if (budget) await scene.budget('web', budget);
    const { seen, stop } = await follow(scene);
    await drain(node);
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
    await expect.poll(async () => (await scene.pods({ node: spare })).filter(isReady)).toHaveLength(replicas);
    stop();
    expect(seen.fewest).toBeGreaterThanOrEqual(fewest);
    expect(seen.released.size).toBeGreaterThan(0);
    expect((await sandbox.api.get(deployment)).metadata.generation).toBe(1);
  });

  test('two nodes that drain together do not each count on the replica of the other', async ({ expect }) => {
    const scene = await sandbox.scene();
    const nodes = await scene.nodes(2, inPool('surge'));
    const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector: byApp('web') }];
    const spec = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } };
    await scene.deployment('web', { replicas: 2, startDelay: 1500, spec });
    await scene.nodes(2);
    const { seen, stop } = await follow(scene);
    await Promise.all(nodes.map((node) => drain(node)));
    await Promise.all(nodes.map((node) => reaches(node, 'Drained')));
    stop();
    expect(seen.fewest).toBeGreaterThanOrEqual(1);
  });

  test.for(['Cancel', 'Fail', 'Proceed'])('with nowhere to go, it is undone by %s', async (ending, { expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node(inPool('surge'));
    await scene.deployment('web', { node });
    const [{ metadata }] = await scene.pods();
    await drain(node);
    await blockedBy(node, 'Surging');
    await expect.poll(() => scene.pods()).toHaveLength(2);
    await (ending === 'Cancel' ? command(node, 'Cancel') : expire(node, ending));
    if (ending !== 'Proceed') await undone(node);
    const owners = async () => (await scene.pods()).map((pod) => pod.metadata.ownerReferences);
    await expect.poll(owners).toEqual([metadata.ownerReferences]);
    const [kept] = await scene.pods();
    expect(kept.metadata.labels).toEqual(metadata.labels);
    expect(kept.metadata.annotations).toEqual(metadata.annotations);
  });

  test.for([
    ['is recreated', { type: 'Recreate' }],
    ['allows no surge', { rollingUpdate: { maxSurge: '0%', maxUnavailable: 1 } }],
  ] as const)('is not for a Deployment that %s', async ([, strategy], { expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2, inPool('surge'));
    await scene.deployment('web', { node, workloadSpec: { strategy } });
    await scene.budget('web', { minAvailable: 1 });
    await drain(node);
    await blockedBy(node, 'DisruptionBudget');
    expect(await scene.pods()).toHaveLength(1);
  });
});

describe.concurrent('kubectl apply', () => {
  const yamlOf = (kind: string, name: string, spec: Json) =>
    stringify({ apiVersion: 'draingate.io/v1', kind, metadata: { name }, spec });
  const pool = (own: Json) => ({ name: 'a', nodeSelector: {}, ...own });

  test.for([
    ['spec.timeout', { timeout: '5 minutes' }],
    ['spec.retention', { retention: '7d' }],
    ['spec.abandonAfter', { abandonAfter: '0s' }],
    ['spec.deadNodeAfter', { deadNodeAfter: 300 }],
    ['spec.evictionSlots', { evictionSlots: 0 }],
    ['spec.maxUnavailable', { maxUnavailable: '150%' }],
    ['spec.maxUnavailable', { maxUnavailable: 0 }],
    ['spec.maxUnavailable', { maxUnavailable: '3' }],
    ['spec.maxUnavailable', { maxUnavailable: '0%' }],
    ['spec.mode', { mode: 'audit' }],
    ['spec.timeOut', { timeOut: '5m' }],
    ['spec.pools[0].timeout', { pools: [pool({ timeout: '-5m' })] }],
    ['spec.pools[0].nodeSelector', { pools: [{ name: 'a' }] }],
    ['spec.pools', { pools: [pool({}), pool({})] }],
    ['spec.windows[0].schedule', { windows: [{ schedule: '22:00', duration: '1h' }] }],
    ['spec.podRules[0].action', { podRules: [{ action: 'Delete' }] }],
  ] as const)('refuses a policy, naming %s: %j', async ([field, spec], { expect }) => {
    const { code, stderr } = await tryApply(yamlOf('DrainPolicy', 'default', spec));
    expect(code).toBe(1);
    expect(stderr).toContain(field);
  });

  test.for([
    ['metadata.name must be default', 'DrainPolicy', 'mine', {}],
    ['metadata.name must be node-', 'Drain', 'a', { target: { kind: 'Node', name: 'a' } }],
    ['spec.timeout', 'Drain', 'node-a', { target: { kind: 'Node', name: 'a' }, timeout: '1 h' }],
  ] as const)('refuses with "%s" for a %s', async ([text, kind, name, spec], { expect }) => {
    expect(await tryApply(yamlOf(kind, name, spec))).toMatchObject({ code: 1, stderr: expect.stringContaining(text) });
  });
});

describe('the whole policy', () => {
  const conditions = async () => {
    const { status } = await sandbox.api.get(paths.policy);
    return Object.fromEntries(status.conditions.map((condition: Json) => [condition.type, condition]));
  };

  test('every example in the manual is accepted, with windows that open', async ({ expect }) => {
    const root = new URL('../../../', import.meta.url);
    const pages = [...readdirSync(root), ...readdirSync(new URL('docs', root)).map((name) => `docs/${name}`)];
    const examples = pages
      .filter((page) => page.endsWith('.md'))
      .flatMap((page) => [...readFileSync(new URL(page, root), 'utf8').matchAll(/^( *)```\w+\n([^]*?)^\1```/gm)])
      .map(([, indent, block]) => block.replace(new RegExp(`^${indent}`, 'gm'), ''))
      .flatMap((block) => (block.match(/<<-?\s*'?EOF'?.*\n([^]*?)^EOF/m)?.[1] ?? block).split(/^---\n/m))
      .filter((block) => /^kind: DrainPolicy$/m.test(block));
    expect(examples.length).toBeGreaterThanOrEqual(5);
    for (const input of examples) {
      await sandbox.api.delete(paths.policy);
      expect(await sandbox.kubectl('apply', '-f', '-', { input }), input).toMatchObject({ code: 0, stderr: '' });
      await until('its conditions', async () => (await sandbox.api.get(paths.policy)).status);
      expect((await conditions()).WindowsValid, input).toMatchObject({ status: 'True' });
    }
  });

  test('what only the server can check becomes a condition, and opens nothing', async ({ expect }) => {
    const windows = [
      { schedule: '* * * * *', duration: '1h', timeZone: 'Europe/Atlantis' },
      { schedule: '0 25 * * *', duration: '24h' },
    ];
    const statefulSets = [{ namespace: 'default', opensearch: { url: 'http://127.0.0.1:9' } }];
    await sandbox.setPolicy({ maxUnavailable: '100%', windows, statefulSets });
    expect(await conditions()).toMatchObject({
      WindowsValid: { status: 'False', message: expect.stringMatching(/spec.windows\[0].*spec.windows\[1]/) },
      NamespacesLabelled: { status: 'False', message: expect.stringContaining('kubectl label namespace default') },
    });
    const { node } = await heldNode();
    expect((await remove(node)).status).toBe(403);
    expect(await reaches(node, ({ reason }) => reason)).toMatchObject({ phase: 'Queued', reason: 'WindowClosed' });

    await sandbox.setPolicy({ maxUnavailable: '100%' });
    await reaches(node, 'Draining');
    const { stdout } = await sandbox.kubectl('get', 'drainpolicy');
    expect(stdout).toMatch(/WINDOWS VALID +NAMESPACES LABELLED.*\ndefault +True +True/);
  });

  test("Audit mode cancels the drains that denials began, and not a user's", async ({ expect }) => {
    const [denied, users] = await Promise.all([heldNode(), heldNode()]);
    await Promise.all([remove(denied.node), drain(users.node)]);
    await Promise.all([blockedBy(denied.node, 'Unmanaged'), blockedBy(users.node, 'Unmanaged')]);
    await sandbox.setPolicy({ maxUnavailable: '100%', mode: 'Audit' });
    expect(await reaches(denied.node, 'Cancelled')).toMatchObject({ reason: 'AuditMode' });
    await undone(denied.node);
    expect((await remove(denied.node)).status).toBe(200);
    await expect.poll(() => auditOf(denied.node).at(-1)).toMatchObject({ verdict: 'WouldDeny' });
    expect(await status(users.node)).toMatchObject({ phase: 'Draining' });
  });

  test('--mode Audit overrules the policy and its pools', async ({ expect }) => {
    await sandbox.replicas.shutDown();
    await sandbox.setPolicy({ mode: 'Enforce', pools: pools({ strict: { mode: 'Enforce' } }) });
    const [{ node }] = await Promise.all([
      heldNode(inPool('strict')),
      sandbox.replicas.start(1, { args: ['--mode', 'Audit'] }),
    ]);
    const { status: code, headers } = await remove(node);
    expect([code, headers.warning]).toEqual([200, expect.stringContaining('Audit mode')]);
    await expect.poll(() => auditOf(node)).toMatchObject([{ verdict: 'WouldDeny' }]);
    expect(await status(node)).toBeUndefined();
  });
});
