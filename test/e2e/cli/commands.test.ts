import { afterAll, beforeAll, describe, test } from 'vitest';
import {
  auditResult,
  deletionsResult,
  drainsResult,
  planResult,
  requestResult,
  uninstallResult,
} from '../../../src/cli/terminal/results.js';
import { paths, until, useSandbox } from '../../sandbox/index.js';
import { ApiProxy } from '../api-proxy.js';
import { installCrds, startPool, v1beta2 } from '../../sandbox/machines/index.js';
import { guardedLabels } from '../../sandbox/opensearch-operator.js';
import { serve } from '../../sandbox/opensearch-server.js';
import { StandInCluster } from '../../sandbox/opensearch-stand-in.js';

const AUDITED = { audited: 'yes' };
const LEAP_DAY = { schedule: '0 0 29 2 *', duration: '1m' };
const sandbox = useSandbox({ evictsWithoutRoom: true });
const search = new StandInCluster(['data-0', 'data-1', 'data-2']);
let searchServer;

beforeAll(async () => {
  searchServer = await serve(search);
  await installCrds(sandbox.api, v1beta2);
  await sandbox.setPolicy({
    maxUnavailable: '100%',
    pools: [
      { name: 'waves', nodeSelector: { matchLabels: { waves: 'yes' } }, maxUnavailable: 1 },
      { name: 'audited', nodeSelector: { matchLabels: AUDITED }, mode: 'Audit' },
      { name: 'old', nodeSelector: { matchLabels: { pool: 'old' } }, maxUnavailable: 2 },
      { name: 'shut', nodeSelector: { matchLabels: { pool: 'shut' } }, maxUnavailable: 1, windows: [LEAP_DAY] },
      { name: 'surging', nodeSelector: { matchLabels: { surge: 'yes' } }, surge: true },
    ],
    removalRules: [{ name: 'floor', nodeSelector: { matchLabels: { pool: 'floor' } }, minNodes: 2 }],
    statefulSets: [{ namespace: 'search', opensearch: { url: searchServer.url } }],
  });
  const scene = await sandbox.scene('search', guardedLabels);
  await scene.node();
  await scene.statefulSet('data', { replicas: 3 });
  search.addIndex('logs', ['data-0', 'data-1', 'data-2']);
});
afterAll(() => searchServer?.close());

const WEBHOOK = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/draingate';

const cordoned = async (node) => (await sandbox.api.get(paths.node(node))).spec.unschedulable === true;
const said = (child, text) =>
  until(
    () => `"${text}" in:\n${child.tail()}`,
    () => child.stderr.includes(text) || child.assertRunning(),
  );
const release = (scene) => sandbox.api.delete(paths.pod(scene.namespace, 'bare'), { gracePeriodSeconds: 0 });

/** A node that a pod without a controller keeps from draining. */
async function blockedNode(options) {
  const scene = await sandbox.scene();
  const node = await scene.node(options);
  await scene.pod('bare', { node });
  return { scene, node };
}

async function json(schema, ...args) {
  const { code, stdout, stderr } = await sandbox.cli(...args, '-o', 'json');
  if (!stdout) throw new Error(`Exit code ${code} and no output: ${stderr}`);
  return { code, stderr, ...schema.parse(JSON.parse(stdout)) };
}

describe.concurrent('with the server running', () => {
  test('plan says what would be evicted, left and blocked, and changes nothing', async ({ expect }) => {
    const { scene, node } = await blockedNode();
    await Promise.all([
      scene.replicaSet('free', { node }),
      scene.replicaSet('kept', { node }),
      scene.daemonSet('agent'),
    ]);
    await scene.budget('kept', { minAvailable: 1 });
    const { code, nodes } = await json(planResult, 'plan', node);
    expect(code).toBe(3);
    expect(nodes[0].pods.map(({ name, action, reason }) => [name.split('-')[0], action, reason])).toEqual([
      ['bare', 'Block', 'Unmanaged'],
      ['kept', 'Block', 'DisruptionBudget'],
      ['free', 'Evict', undefined],
      ['agent', 'Leave', undefined],
    ]);
    expect((await scene.pods()).map(({ metadata }) => metadata.deletionTimestamp)).toEqual(Array(4).fill(undefined));
    expect(await cordoned(node)).toBe(false);
    expect(await sandbox.api.find(paths.drain(`node-${node}`))).toBeUndefined();
  });

  test('drain empties the nodes of a label selection, and cancel gives them back', async ({ expect }) => {
    const scene = await sandbox.scene();
    const nodes = await scene.nodes(2, { labels: { colour: 'blue' } });
    const other = await scene.node();
    await scene.deployment('web', { node: nodes[0], replicas: 2 });
    const { code, stdout } = await sandbox.cli('drain', '-l', 'colour=blue');
    expect(code).toBe(0);
    for (const node of nodes) expect(stdout).toContain(`node ${node}: Drained (Complete)`);
    expect(await scene.pods({ node: nodes[0] })).toEqual([]);
    expect(await Promise.all([...nodes, other].map(cordoned))).toEqual([true, true, false]);

    const cancelled = await json(drainsResult, 'cancel', 'nodes', ...nodes);
    expect(cancelled).toMatchObject({ code: 0, drains: [{ phase: 'Cancelled' }, { phase: 'Cancelled' }] });
    expect(await Promise.all(nodes.map(cordoned))).toEqual([false, false]);
  });

  test('Ctrl-C leaves the drain running and says how to cancel it, and status shows its blocker', async ({
    expect,
  }) => {
    const { scene, node } = await blockedNode();
    const child = sandbox.spawnCli('drain', `node/${node}`);
    await said(child, `pod ${scene.namespace}/bare: Unmanaged`);
    const { code, stdout, stderr } = await child.kill('SIGINT');
    expect({ code, stdout }).toEqual({ code: 130, stdout: '' });
    expect(stderr).toContain(`To cancel: draingate cancel drain/node-${node}\n`);
    expect(stderr).not.toContain('\x1b');

    const status = await sandbox.cli('status', `drain/node-${node}`);
    expect(status.stdout).not.toContain('No server');
    expect(status.stdout).toMatch(/Draining +\w+ +in \d+[hm]/);
    expect(status.stdout).toContain('Delete it, or set unmanagedPods: Evict.');
  });

  test('a failed drain exits with 3, and the next begins at once without its timeout', async ({ expect }) => {
    const { scene, node } = await blockedNode();
    expect(await json(drainsResult, 'drain', node, '--timeout', '1s')).toMatchObject({
      code: 3,
      drains: [{ phase: 'Failed', blockers: [{ name: 'bare', reason: 'Unmanaged' }] }],
    });
    const refused = await sandbox.cli('delete', 'node', node);
    expect(refused).toMatchObject({ code: 3, stderr: expect.stringContaining(`draingate drain drain/node-${node}`) });
    await release(scene);
    const again = await json(drainsResult, 'drain', `drain/node-${node}`);
    expect(again).toMatchObject({ code: 0, drains: [{ phase: 'Drained', attempt: 2 }] });
    expect((await sandbox.api.get(paths.drain(`node-${node}`))).status.choices.timeout).toBeUndefined();
  });

  test('drain --now goes ahead of the queue and the windows, not of a pause, and its reason is audited', async ({
    expect,
  }) => {
    const scene = await sandbox.scene();
    const [queued, first, second] = await scene.nodes(3, { labels: { pool: 'shut' } });
    await sandbox.cli('drain', queued, '--no-wait');
    const waiting = await sandbox.waitForDrain(`node-${queued}`, 'Queued');
    const urgent = await json(drainsResult, 'drain', first, second, '--now', '--reason', 'disk is failing');
    expect(urgent).toMatchObject({ code: 0, drains: [{ phase: 'Drained' }, { phase: 'Drained' }] });
    expect((await sandbox.api.get(waiting)).status.phase).toBe('Queued');
    await expect
      .poll(async () => (await json(auditResult, 'audit', '--object', first)).records)
      .toMatchObject([{ action: 'Drain', givenReason: 'disk is failing', message: expect.stringContaining('now') }]);

    const nodeSelector = { matchLabels: { 'kubernetes.io/hostname': queued } };
    const spec = { reason: 'freeze', nodeSelector };
    await sandbox.api.create({ apiVersion: 'draingate.io/v1', kind: 'DrainPause', metadata: { name: queued }, spec });
    await sandbox.waitForDrain(`node-${queued}`, ({ status }) => status.reason === 'Paused');
    const paused = await json(drainsResult, 'drain', queued, '--now', '--max-wait', '2s');
    expect(paused).toMatchObject({ code: 4, drains: [{ phase: 'Queued', reason: 'Paused' }] });
    await sandbox.api.delete(`/apis/draingate.io/v1/drainpauses/${queued}`);
    await sandbox.waitForDrain(`node-${queued}`, 'Drained');
    await sandbox.cli('cancel', queued, first, second);
  });

  test('the --reason of a delete is in the audit trail', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene.replicaSet('web', { node });
    expect((await sandbox.cli('delete', 'node', node, '--reason', 'lease ends')).code).toBe(0);
    await expect
      .poll(async () => (await json(auditResult, 'audit', '--object', node)).records.map((each) => each.givenReason))
      .toContain('lease ends');
  });

  test('delete asks until the node is drained, and audit tells the story from both sources', async ({ expect }) => {
    const { scene, node } = await blockedNode();
    await sandbox.grant('ann');
    const child = sandbox.spawnCli('delete', 'node', node, '--kubeconfig', sandbox.userKubeconfig('ann'));
    await said(child, 'Unmanaged');
    await release(scene);
    expect(await child.exited).toMatchObject({ code: 0, stdout: `node/${node} deleted\n` });
    expect(await sandbox.api.find(paths.node(node))).toBeUndefined();

    await sandbox.waitForDrain(`node-${node}`, ({ status }) => status.goneTime && status.requests);
    const record = { user: 'ann', operation: 'DELETE', object: { kind: 'Node', name: node }, verdict: 'Denied' };
    const fromDrains = await json(auditResult, 'audit', '--user', 'ann', '--since', '1h');
    expect(fromDrains.records).toMatchObject([{ ...record, ending: 'Removed' }]);
    const input = sandbox.replicas.all.map(({ stdout }) => stdout).join('');
    const fromLog = await json(auditResult, 'audit', '--user', 'ann', '--log', '-', { input });
    expect(fromLog.records).toMatchObject([{ ...record, ending: 'Removed', drains: [`node-${node}`] }]);
  });

  test('delete stops when its drain is cancelled, and a later one starts it again', async ({ expect }) => {
    const { node } = await blockedNode();
    const child = sandbox.spawnCli('delete', `node/${node}`);
    await said(child, 'Unmanaged');
    expect((await sandbox.cli('cancel', node)).code).toBe(0);
    expect(await child.exited).toMatchObject({ code: 3, stderr: expect.stringContaining('Cancelled') });
    expect(await cordoned(node)).toBe(false);

    const later = await json(requestResult, 'delete', `node/${node}`, '--max-wait', '3s');
    expect(later).toMatchObject({ code: 4, passed: false });
    await sandbox.waitForDrain(`node-${node}`, ({ status }) => status.attempt === 2 && status.phase === 'Draining');
  });

  test('delete drains first where the gate does not enforce', async ({ expect }) => {
    const { scene, node } = await blockedNode({ labels: AUDITED });
    const child = sandbox.spawnCli('delete', 'node', node);
    await said(child, 'Unmanaged');
    expect(child.stderr).toContain(`this command drains node ${node} first`);
    expect(await cordoned(node)).toBe(true);
    await release(scene);
    expect(await child.exited).toMatchObject({ code: 0, stdout: `node/${node} deleted\n` });
  });

  test('delete does not go by a proof that has stopped being true, where the gate does not enforce', async ({
    expect,
  }) => {
    const scene = await sandbox.scene();
    const node = await scene.node({ labels: AUDITED });
    expect((await sandbox.cli('drain', node)).code).toBe(0);
    await scene.pod('bare', { node });
    const child = sandbox.spawnCli('delete', 'node', node);
    await said(child, 'Unmanaged');
    expect(await cordoned(node)).toBe(true);
    await release(scene);
    expect(await child.exited).toMatchObject({ code: 0, stdout: `node/${node} deleted\n` });
  });

  test("delete takes the gate's word for a drained node, and leaves its Drain alone", async ({ expect }) => {
    const node = await (await sandbox.scene()).node();
    expect((await sandbox.cli('drain', node)).code).toBe(0);
    const { spec } = await sandbox.api.get(paths.drain(`node-${node}`));
    expect(await sandbox.cli('delete', 'node', node)).toMatchObject({ code: 0, stderr: '' });
    expect((await sandbox.api.get(paths.drain(`node-${node}`))).spec).toEqual(spec);
  });

  test('delete removes nothing when the gate stops enforcing while it waits', async ({ expect, onTestFinished }) => {
    const { node } = await blockedNode();
    const proxy = await ApiProxy.start(sandbox, sandbox.kubeconfig);
    onTestFinished(() => proxy.close());
    const child = sandbox.spawnCli('delete', 'node', node, '--kubeconfig', proxy.kubeconfig);
    onTestFinished(() => void child.kill());
    await said(child, 'Unmanaged');
    // As if its webhook had been deleted, which would also free the other tests' nodes.
    let isOpen = false;
    proxy.answer = ({ method, body }) => {
      isOpen ||= method === 'DELETE' && body.includes('dryRun');
      return isOpen && method === 'DELETE' ? { status: 200, body: {} } : undefined;
    };
    await said(child, `this command drains node ${node} first`);
    const deletes = () => proxy.calls.filter(({ method }) => method === 'DELETE');
    const before = deletes().length;
    await until('another try', () => deletes().length > before);
    expect(
      deletes()
        .slice(before - 1)
        .filter(({ body }) => !JSON.parse(body).dryRun),
    ).toEqual([]);
  });

  test('delete retires more nodes than may drain at once, and a blocked one hides no result', async ({ expect }) => {
    const old = { labels: { pool: 'old' } };
    const { node: blocked } = await blockedNode(old);
    const scene = await sandbox.scene();
    const nodes = await scene.nodes(4, old);
    await scene.node();
    await Promise.all(nodes.map((node) => scene.replicaSet(`on-${node}`, { node })));
    const child = sandbox.spawnCli('delete', 'nodes', '-l', 'pool=old', '-o', 'json');
    await until(
      'the others to go',
      async () => (await sandbox.api.list(paths.node(), { labelSelector: 'pool=old' })).length === 1,
      { timeout: 90_000 },
    );
    const drain = await sandbox.api.patch(paths.drain(`node-${blocked}`), { spec: { timeout: '1ms' } });
    expect(drain.status.choices.noRoom).toBe('Pace');
    const { code, stdout } = await child.exited;
    const results = new Map(deletionsResult.parse(JSON.parse(stdout)).results.map((each) => [each.object.name, each]));
    expect(code).toBe(3);
    expect(results.get(blocked)).toMatchObject({ passed: false, error: expect.stringContaining('Failed') });
    for (const node of nodes)
      expect(results.get(node)).toMatchObject({ passed: true, drains: [{ outcome: 'Complete' }] });
    expect(await sandbox.cli('delete', 'nodes', '-l', 'pool=none')).toMatchObject({ code: 1, stdout: '' });
  });

  test('delete of several nodes drains none that a rule keeps', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [first, ...kept] = await scene.nodes(3, { labels: { pool: 'floor' } });
    await Promise.all([first, ...kept].map((node) => scene.replicaSet(`on-${node}`, { node })));
    const { code, stdout } = await sandbox.cli('delete', 'node', first, ...kept);
    expect(code).toBe(3);
    expect(stdout.trim().split('\n').sort()).toEqual([
      `node/${first} deleted`,
      ...kept.map((node) => expect.stringMatching(`^node/${node} not deleted: .*floor`)),
    ]);
    for (const node of kept) expect(await sandbox.api.find(paths.drain(`node-${node}`))).toBeUndefined();
  });

  test('scale refuses where the gate does not enforce, unless it is told not to drain', async ({ expect }) => {
    const pool = await startPool(sandbox, { provider: v1beta2, replicas: 2, nodeLabels: AUDITED });
    await pool.occupy();
    await pool.controllers.stop();
    const replicas = async () => (await sandbox.api.get(pool.owner)).spec.replicas;
    const scale = ['scale', 'ms', pool.name, '--replicas=1', '-n', pool.namespace];
    expect(await sandbox.cli(scale)).toMatchObject({ code: 3, stderr: expect.stringContaining('pass --no-drain') });
    expect(await replicas()).toBe(2);
    expect((await sandbox.cli(scale, '--no-drain')).code).toBe(0);
    expect(await replicas()).toBe(1);
  });

  test('a missing right or name ends a command at once, in one line', async ({ expect }) => {
    const { node } = await blockedNode();
    await sandbox.grant('viewer', [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }]);
    const env = { KUBECONFIG: sandbox.userKubeconfig('viewer') };
    for (const [args, text] of [
      [['delete', 'node', node], 'cannot delete resource "nodes"'],
      [['drain', node], 'cannot create resource "drains"'],
      [['drain', 'absent'], 'there is no node absent'],
    ]) {
      const { code, stderr } = await sandbox.cli(args, { env });
      expect({ code, lines: stderr.split('\n') }).toEqual({ code: 1, lines: [expect.stringContaining(text), ''] });
    }
  });

  test("scale waits for a member's shards to move", async ({ expect }) => {
    const child = sandbox.spawnCli('scale', 'sts', 'data', '--replicas', '2', '-n', 'search');
    await said(child, 'member search/data-2: Draining');
    await until('the shards to move', () => (search.step(), search.shardsOn('data-2').length === 0));
    expect(await child.exited).toMatchObject({ code: 0, stdout: 'statefulset/data scaled to 2\n' });
    search.leave('data-2');
    await sandbox.waitForDrain('pod-search.data-2', ({ status }) => status.goneTime && !status.held);
    expect((await sandbox.cli('status', 'pod/data-2', '-n', 'search')).stdout).toContain('Drained (Complete), gone');
  });

  test('scale keeps asking, wave after wave, until the pool has shrunk', async ({ expect }) => {
    const pool = await startPool(sandbox, { provider: v1beta2, replicas: 4, nodeLabels: { waves: 'yes' } });
    await pool.occupy();
    const scaled = await json(requestResult, 'scale', 'ms', pool.name, '--replicas', '2', '-n', pool.namespace);
    expect(scaled).toMatchObject({ code: 0, passed: true, drains: [{ phase: 'Drained' }, { phase: 'Drained' }] });
    await pool.settle(2);
    const left = (await pool.machines()).map(({ metadata }) => metadata.name);
    expect([...scaled.drains.map(({ target }) => target.name), ...left].sort()).toEqual(pool.names);

    const planned = await json(planResult, 'plan', `machine/${left[0]}`, '-n', pool.namespace);
    expect(planned).toMatchObject({ code: 0, nodes: [{ target: { name: left[0] } }] });
    await pool.controllers.stop();
  });

  test('scale goes on when it is throttled, and when its first request gets no verdict', async ({
    expect,
    onTestFinished,
  }) => {
    const pool = await startPool(sandbox, { provider: v1beta2, replicas: 2 });
    const proxy = await ApiProxy.start(sandbox, sandbox.kubeconfig);
    onTestFinished(() => proxy.close());
    const throttled = { status: 429, headers: { 'retry-after': '1' }, body: { message: 'Too many requests' } };
    const undecided = { status: 403, body: { message: 'Try again.', details: { causes: [{ reason: 'Undecided' }] } } };
    const replies = { GET: [throttled], PATCH: [throttled, undecided] };
    proxy.answer = ({ method, url }) => (url.includes('machinesets') ? replies[method].shift() : undefined);
    const args = ['scale', 'ms', pool.name, '--replicas=1', '-n', pool.namespace, '--kubeconfig', proxy.kubeconfig];
    expect(await sandbox.cli(args)).toMatchObject({ code: 0, stdout: 'machineset/workers scaled to 1\n' });
    expect(replies).toEqual({ GET: [], PATCH: [] });
    await pool.settle(1);
    await pool.controllers.stop();
  });

  test('scale does not overrule a count that somebody set while it waited', async ({ expect }) => {
    const pool = await startPool(sandbox, { provider: v1beta2, replicas: 2 });
    await pool.block();
    const child = sandbox.spawnCli('scale', `machineset/${pool.name}`, '--replicas=1', '-n', pool.namespace);
    await said(child, 'Unmanaged');
    await pool.controllers.stop();
    await pool.scale(3);
    expect(await child.exited).toMatchObject({ code: 1, stderr: expect.stringContaining('has set workers to 3') });
  });
});

describe('with the server dead', () => {
  const marked = async () => {
    const lists = [paths.node(), '/api/v1/pods', `/apis/${v1beta2.apiVersion}/machines`];
    const objects = (await Promise.all(lists.map((path) => sandbox.api.list(path)))).flat();
    return objects
      .filter(({ metadata: { labels, annotations }, spec }) => {
        return spec.unschedulable || JSON.stringify([labels, annotations]).includes('draingate');
      })
      .filter(({ metadata }) => metadata.namespace !== 'draingate')
      .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  };

  test('uninstall undoes everything, keeps what it cannot undo yet, and finishes on a second run', async ({
    expect,
  }) => {
    const pool = await startPool(sandbox, { provider: v1beta2, replicas: 2 });
    await pool.block();
    await pool.controllers.stop();
    const scene = await sandbox.scene();
    const surged = await scene.node({ labels: { surge: 'yes' } });
    await scene.deployment('web', { node: surged });
    const [leaving, orphan, theirs] = await (await sandbox.scene()).nodes(3);
    await sandbox.api.patch(paths.node(theirs), { spec: { unschedulable: true } });
    await sandbox.api.patch(paths.node(leaving), { metadata: { finalizers: ['example.com/slow'] } });
    expect((await pool.scale(1)).body.message).toContain('draingate status');
    expect((await sandbox.cli('drain', surged, leaving, orphan, theirs, '--no-wait')).code).toBe(0);
    for (const node of [leaving, orphan, theirs]) await sandbox.waitForDrain(`node-${node}`, 'Drained');
    expect((await sandbox.cli('drain', 'pod/data-1', '-n', 'search', '--no-wait')).code).toBe(0);
    await until('the exclusion', () => search.excluded().includes('id-data-1'));
    await until('the surge', async () => (await scene.pods()).length === 2);
    await until('the pin', async () => Object.keys(await pool.pins()).length === 1);
    expect((await sandbox.api.delete(paths.node(leaving))).status).toBeLessThan(300);

    await sandbox.replicas.stopAll('SIGKILL');
    await sandbox.api.patch(paths.drain(`node-${orphan}`), { metadata: { finalizers: null } });
    await sandbox.api.delete(paths.drain(`node-${orphan}`));
    const down = await sandbox.cli('delete', 'node', orphan);
    expect(down).toMatchObject({ code: 1, stderr: expect.stringContaining('draingate gives no verdict') });

    await sandbox.api.patch(paths.drain(`node-${theirs}`), { spec: { command: { action: 'Cancel', id: 'late' } } });
    await expect
      .poll(async () => (await sandbox.cli('status')).stdout.split('\n').slice(0, 3))
      .toEqual([
        expect.stringMatching(/^Failing closed: no replica answers/),
        expect.stringMatching(/^No server has been coordinating since \d{4}-/),
        `A command to cancel still waits for the coordinator: drain/node-${theirs}.`,
      ]);

    const before = await marked();
    const dry = await sandbox.cli('uninstall');
    expect(dry.stdout).toMatch(/^would delete validatingwebhookconfiguration\/draingate\n/);
    expect(dry.stdout).toContain(`would undo node/${orphan}`);
    expect(dry.stderr.split('\n')).toEqual([
      'Nothing was changed. To do this, run: draingate uninstall --yes -n draingate',
      '',
    ]);
    expect(await marked()).toEqual(before);
    expect(await sandbox.api.find(WEBHOOK)).toBeDefined();

    search.intercept = () => ({ status: 503, text: '' });
    const first = await json(uninstallResult, 'uninstall', '--yes', '--max-wait', '1s');
    expect(first).toMatchObject({ code: 3, complete: false });
    const failed = first.steps.filter(({ state }) => state === 'Failed');
    expect(failed.sort((a, b) => a.object.name.localeCompare(b.object.name))).toMatchObject([
      { object: { name: `node-${leaving}` }, message: expect.stringContaining('is being removed') },
      { object: { name: 'pod-search.data-1' }, message: expect.stringContaining('503') },
    ]);
    expect(await sandbox.api.find(WEBHOOK)).toBeUndefined();
    expect((await marked()).sort()).toEqual([`Node ${leaving}`, `Node ${theirs}`]);
    expect((await sandbox.api.list(paths.drain())).map(({ metadata }) => metadata.name)).toEqual([
      `node-${leaving}`,
      'pod-search.data-1',
    ]);

    search.intercept = undefined;
    await sandbox.api.patch(paths.node(leaving), { metadata: { finalizers: null } });
    expect(await json(uninstallResult, 'uninstall', '--yes', '--reason', 'trial over')).toMatchObject({
      code: 0,
      complete: true,
    });
    const events = await sandbox.api.list('/api/v1/namespaces/default/events', { fieldSelector: 'reason=Uninstalled' });
    expect(events).toMatchObject([{ message: expect.stringContaining('trial over') }]);
    expect(await marked()).toEqual([`Node ${theirs}`]);
    expect(search.excluded()).toEqual([]);
    const manifest = new URL('../../../manifests/install.yaml', import.meta.url).pathname;
    const remains = async () =>
      (await sandbox.kubectl('get', '-f', manifest, '--ignore-not-found', '-o', 'name')).stdout;
    await expect
      .poll(remains)
      .toMatch(/^(namespace\/draingate\n)?customresourcedefinition\S+\/auditrecords.draingate.io\n$/);
    expect((await sandbox.api.find('/api/v1/namespaces/draingate'))?.status.phase).not.toBe('Active');
    expect(await sandbox.cli('status')).toMatchObject({ code: 1, stderr: expect.stringContaining('is not installed') });
    expect((await sandbox.cli('plan', theirs)).code).toBe(0);
  });

  test('with nothing installed, delete removes an empty node and refuses a busy one', async ({ expect }) => {
    const { scene, node } = await blockedNode();
    const empty = await scene.node();
    const [refused, deleted] = await Promise.all([node, empty].map((name) => sandbox.cli('delete', 'node', name)));
    expect(refused).toMatchObject({ code: 3, stderr: expect.stringContaining('draingate is not installed') });
    expect(await sandbox.api.find(paths.node(node))).toBeDefined();
    expect(deleted).toMatchObject({ code: 0, stdout: `node/${empty} deleted\n` });
  });
});
