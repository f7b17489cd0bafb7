/** A replica whose clock is wrong, or that has been paused, does nothing that a healthy one would not. */
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { AFTER_OUTAGE_MS } from '../../../src/tls/secret-paths.js';
import { until, useSandbox, type ReplicaOptions } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { becomesLeader, isLeader, sendReviewsTo } from '../replica-roles.js';
import { drainOf, nodeSteps, pools } from '../node-steps.js';
import { ApiProxy } from '../api-proxy.js';
import { drainSteps } from '../drain-steps.js';

const sandbox = useSandbox({
  replicas: 0,
  policy: { maxUnavailable: '100%', pools: pools({ single: { maxUnavailable: 1 } }) },
});
const { remove, marks, status, change, command, drain, reaches, blockedBy, expire, undone, heldNode } =
  nodeSteps(sandbox);
const { coordinatorCatchesUp, denialsSettle, survives } = drainSteps(sandbox);
const newPool = usePools(sandbox, v1beta2);

const aMinuteAhead = {
  nodeFlags: ['--import', 'data:text/javascript,const { now } = Date; Date.now = () => now() + 60_000;'],
};

async function startLeader(options?: ReplicaOptions) {
  const [leader] = await sandbox.replicas.start(1, options);
  await becomesLeader(leader);
  return leader;
}

beforeAll(() => installCrds(sandbox.api, v1beta2));
afterEach(async () => {
  await sandbox.replicas.stopAll('SIGKILL');
  await sandbox.replicas.releaseLease();
});

test('one scale-down from 5 to 0 drains one node, though the clock of its gate is ahead', async () => {
  const [pool] = await Promise.all([newPool({ name: 'single', replicas: 5 }), startLeader()]);
  const [[gate]] = await Promise.all([sandbox.replicas.start(1, aMinuteAhead), pool.block()]);
  await sendReviewsTo(sandbox, gate);
  expect((await pool.scale(0)).status).toBe(403);
  await expect.poll(() => pool.cordoned()).toHaveLength(1);
  const [first] = await pool.cordoned();

  await pool.release();
  await reaches(first, 'Drained');
  await denialsSettle(drainOf(first));
  expect(await pool.cordoned()).toEqual([first]);
});

test("a pod that lands after a TimedOut proof voids it, though the coordinator's clock is ahead", async () => {
  const [{ scene, node }] = await Promise.all([heldNode(), startLeader(aMinuteAhead)]);
  await drain(node);
  await blockedBy(node, 'Unmanaged');
  expect(await expire(node, 'Proceed')).toMatchObject({ outcome: 'TimedOut' });
  expect((await remove(node, { dryRun: ['All'] })).status).toBe(200);

  // Without this the drain would time out again at once, and excuse the new pod too.
  await change(node, { timeout: '1h' });
  await scene.pod('late', { node });
  expect((await remove(node)).status).toBe(403);
});

test('a leader that wakes up after another has undone its drain writes only as a gate', async () => {
  const proxy = await ApiProxy.start(sandbox);
  onTestFinished(() => proxy.close());
  const scene = await sandbox.scene();
  const [node] = await scene.nodes(2);
  const [paused] = await Promise.all([startLeader({ kubeconfig: proxy.kubeconfig }), scene.replicaSet('db', { node })]);
  const budget = await scene.budget('db', { maxUnavailable: 0 });
  const [pod] = await scene.pods();
  await drain(node);
  await blockedBy(node, 'DisruptionBudget');
  // A write that has passed its check of the Lease can land after a pause. The Event follows the status.
  await until('the Event', () =>
    proxy.calls.some(({ url, body }) => url.endsWith('/events') && body.includes(drainOf(node))),
  );

  paused.process.kill('SIGSTOP');
  const gateHasWorkDue = sleep(AFTER_OUTAGE_MS);
  await sendReviewsTo(sandbox, await startLeader());
  await command(node, 'Cancel');
  await undone(node);
  await sandbox.api.delete(budget);
  await gateHasWorkDue;

  const earlier = proxy.calls.length;
  paused.process.kill('SIGCONT');
  await expect.poll(() => isLeader(paused)).toBe(false);
  await coordinatorCatchesUp();
  // Every replica replaces the webhook's paths, and stores its records and heartbeat. The checkpoint is the coordinator's.
  const isOfGate = ({ url }) =>
    url.includes('/validatingwebhookconfigurations/') || (url.includes('/auditrecords') && !url.includes('checkpoint'));
  const writes = proxy.calls
    .slice(earlier)
    .filter((call) => call.method !== 'GET' && !call.url.includes('/leases/') && !isOfGate(call));
  expect(writes.map(({ method, url }) => `${method} ${url}`)).toEqual([]);
  expect([await survives(pod), await marks(node), (await status(node)).phase]).toEqual([true, [], 'Cancelled']);
});
