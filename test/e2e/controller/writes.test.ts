/** Writes that arrive late, and stored values that cannot be read, do no lasting harm. */
import { afterAll, beforeAll, describe, test } from 'vitest';
import { paths, sleep, until, useSandbox } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { drainOf, inPool, nodeSteps, pools } from '../node-steps.js';
import { ApiProxy, type Call } from '../api-proxy.js';
import { drainSteps } from '../drain-steps.js';

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  replicas: 0,
  policy: { maxUnavailable: '100%', pools: pools({ surge: { surge: true } }) },
});
const { remove, status, command, drain, reaches, blockedBy, undone, heldNode } = nodeSteps(sandbox);
const { coordinatorCatchesUp } = drainSteps(sandbox);
const newPool = usePools(sandbox, v1beta2);
let proxy: ApiProxy;

beforeAll(async () => {
  await installCrds(sandbox.api, v1beta2);
  proxy = await ApiProxy.start(sandbox);
  await sandbox.replicas.start(1, { kubeconfig: proxy.kubeconfig });
});
afterAll(() => proxy?.close());

describe('a write that reaches the API server only after the undo', () => {
  /** Keeps such writes from the API server while the drain starts and is cancelled, and then delivers them. */
  async function deliverAfterUndo(node: string, isLate: (call: Call) => boolean, start: () => Promise<unknown>) {
    proxy.drop(isLate);
    await start();
    await until('the write', () => proxy.calls.some(isLate));
    await command(node, 'Cancel');
    await reaches(node, ({ phase, held }) => phase === 'Cancelled' && !held);
    for (const call of proxy.calls.filter(isLate)) (await call.forward()).resume();
  }

  test.concurrent('leaves no pin', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    await pool.block();
    const [node] = pool.names;
    const pins = ({ url, body }: Call) => url.includes(`/machines/${node}`) && body.includes(`"${v1beta2.pin}":"`);
    await deliverAfterUndo(node, pins, () => pool.scale(0));
    await expect.poll(() => pool.pins()).toEqual({});
  });

  test.concurrent('leaves no pod outside its ReplicaSet', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node(inPool('surge'));
    await scene.deployment('web', { node });
    const [pod] = await scene.pods();
    const surges = ({ url, body }: Call) => url.includes(pod.metadata.name) && body.includes('"draingate.io/surge":"');
    await deliverAfterUndo(node, surges, () => drain(node));
    await expect.poll(async () => (await sandbox.api.get(pod)).metadata.labels).toEqual(pod.metadata.labels);
  });
});

test('a pod that is gone before the reply to its eviction comes is on record all the same', async ({
  expect,
  onTestFinished,
}) => {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await scene.statefulSet('db', { node });
  const evicts = ({ url }: Call) => url.includes(`${scene.namespace}/pods/db-0/eviction`);
  proxy.before = async (call) => {
    if (!evicts(call)) return;
    (await call.forward()).resume();
    await until('the pod to go', async () => (await scene.pods({ node })).length === 0);
    await sleep(300);
  };
  proxy.answer = (call) => (evicts(call) ? { status: 201, body: {} } : undefined);
  onTestFinished(() => void (proxy.before = proxy.answer = undefined));
  await drain(node);
  expect(await reaches(node, 'Drained')).toMatchObject({ removedPods: [{ name: 'db-0', action: 'Evicted' }] });
});

test('evicted pods cost no write of their own, and are not lost when the last write meets a conflict', async ({
  expect,
}) => {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await scene.replicaSet('web', { node, replicas: 40 });
  const conflicts = [{ status: 409, body: { message: 'the object has been modified' } }];
  proxy.answer = ({ url, body }) =>
    url.includes(node) && body.includes('"phase":"Drained"') ? conflicts.shift() : undefined;
  await drain(node);
  expect((await reaches(node, 'Drained')).removedPods).toHaveLength(40);
  const writes = proxy.calls
    .filter(({ url, body }) => url.endsWith(`/${drainOf(node)}/status`) && body.includes('"phase":"Draining"'))
    .map(({ body }) => JSON.stringify({ ...JSON.parse(body).status, removedPods: undefined }));
  expect(conflicts).toEqual([]);
  const sinceConflict = proxy.calls.slice(
    proxy.calls.findIndex(({ url, body }) => url.includes(node) && body.includes('"phase":"Drained"')),
  );
  const podWatches = sinceConflict.filter(({ url }) => url.includes(node) && url.includes('/pods?watch'));
  expect(podWatches, 'the evictions start over').toEqual([]);
  expect(writes.filter((write, index) => write === writes[index - 1])).toEqual([]);
});

describe('a write to the Drain just before the one that says Drained', () => {
  /** Drains a node with that write in between. Counts the writes that say Drained. */
  async function drainWith(interfere: (path: string) => Promise<unknown>, phase: string) {
    const scene = await sandbox.scene();
    const node = await scene.node();
    await scene.replicaSet('web', { node });
    const once = [interfere];
    proxy.before = ({ url, body }) =>
      url.includes(node) && body.includes('"phase":"Drained"') ? once.shift()?.(paths.drain(drainOf(node))) : undefined;
    await drain(node);
    await reaches(node, phase);
    const writes = proxy.calls.filter(({ url, body }) => url.includes(node) && body.includes('"phase":"Drained"'));
    return { writes: writes.length, status: await status(node) };
  }

  const request = { serial: 1, time: new Date().toISOString() };

  test('is answered if it is a request', async ({ expect }) => {
    const result = await drainWith((path) => sandbox.api.patch(path, { spec: { request } }), 'Drained');
    expect(result).toMatchObject({ writes: 2, status: { lastRequest: request, handledRequest: 1 } });
  });

  test('wins if it also cancels the drain', async ({ expect }) => {
    const command = { id: 'late', action: 'Cancel' };
    const result = await drainWith((path) => sandbox.api.patch(path, { spec: { request, command } }), 'Cancelled');
    expect(result).toMatchObject({ writes: 1, status: { handledRequest: 1 } });
  });
});

describe('a time that the API server accepts and JavaScript cannot parse', () => {
  const time = '2099-01-01T00:00:00,5Z';

  test.concurrent.for([
    ['deadline', { deadline: time }],
    ['startTime', { startTime: time }],
    ['queueTime', { queueTime: time }],
  ] as const)('in %s fails that one Drain, which shows it', async ([field, patch], { expect }) => {
    const [{ node }, other] = await Promise.all([heldNode(), heldNode()]);
    for (const name of [node, other.node]) expect((await remove(name)).status).toBe(403);
    await blockedBy(node, 'Unmanaged');

    await sandbox.api.patch(`${paths.drain(drainOf(node))}/status`, { status: patch });
    await expect.poll(() => status(node)).toMatchObject({ phase: 'Failed', reason: 'InvalidStatus' });
    const { message } = await status(node);
    for (const part of [field, time]) expect(message).toContain(part);
    await undone(node);
    await other.free();
    await reaches(other.node, 'Drained');
    expect((await remove(other.node)).status).toBe(200);
  });

  test.concurrent('shows as the error of a Drain that has ended', async ({ expect }) => {
    const { node } = await heldNode();
    await drain(node);
    await blockedBy(node, 'Unmanaged');
    await command(node, 'Cancel');
    await reaches(node, ({ held }) => !held);

    await sandbox.api.patch(`${paths.drain(drainOf(node))}/status`, { status: { finishTime: time } });
    await expect.poll(async () => (await status(node)).error ?? '').toContain(time);
    expect(await status(node)).toMatchObject({ phase: 'Cancelled', error: expect.stringContaining('finishTime') });
    await coordinatorCatchesUp();
  });
});

test('whoever may write Drains cannot forge a request, and can still command a Drain that has one', async ({
  expect,
}) => {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await scene.pod('bare', { node });
  await remove(node);
  await sandbox.grant('operator', [{ apiGroups: ['draingate.io'], resources: ['drains'], verbs: ['create', 'patch'] }]);
  const write = (spec: object) =>
    sandbox.api.as('operator').request('PATCH', paths.drain(drainOf(node)), { spec }, 'application/merge-patch+json');

  const machine = { apiVersion: v1beta2.apiVersion, namespace: 'other', name: 'theirs', uid: 'any' };
  expect(await write({ request: { serial: 99, machine } })).toMatchObject({
    status: 403,
    body: { message: expect.stringContaining('only draingate writes spec.request') },
  });
  expect((await write({ command: { action: 'Cancel', id: '1' } })).status).toBe(200);
  await undone(node);
});
