import { describe, expect, test } from 'vitest';
import { paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { drainSteps, HOUR, MINUTE, timeoutOf } from '../drain-steps.js';
import { drainOf, inPool, nodeSteps } from '../node-steps.js';

const sandbox = useSandbox({ evictsWithoutRoom: true, policy: { maxUnavailable: '100%' } });
const {
  remove,
  removed,
  drain,
  change,
  command,
  reaches,
  blockedBy,
  waitsFor,
  status,
  marks,
  undone,
  findDrain,
  budgetedNode,
  heldNode,
} = nodeSteps(sandbox);
const { age, coordinatorCatchesUp, survives } = drainSteps(sandbox);

const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();
const isPaused = ({ reason, pauseTime }: Json) => reason === 'Paused' && pauseTime;
const refusal = async (node: string) => (await remove(node, { dryRun: ['All'] })).body.message;

/** A pause of the nodes that are labelled `pool: <pool>`. */
function pause(pool: string, spec: Json = {}, name = pool) {
  const nodeSelector = { matchLabels: { pool } };
  const metadata = { name };
  return sandbox.api.create({
    apiVersion: 'draingate.io/v1',
    kind: 'DrainPause',
    metadata,
    spec: { reason: `because ${name}`, nodeSelector, ...spec },
  });
}

describe.concurrent('a pause of some nodes', () => {
  test('refuses their removal, empty or drained, with its reason and its end, and starts no drain', async ({
    expect,
  }) => {
    const scene = await sandbox.scene();
    const [empty, drained] = await scene.nodes(2, inPool('some'));
    await drain(drained);
    await reaches(drained, 'Drained');
    const until = inSeconds(3600).replace(/\.\d+/, '');
    await pause('some', { until });
    await expect.poll(() => refusal(empty)).toContain(`paused until ${until} by DrainPause some: because some`);
    for (const node of [empty, drained]) {
      expect(await remove(node)).toMatchObject({
        status: 403,
        body: { details: { causes: [{ reason: 'Paused', message: 'some' }] } },
      });
    }
    expect(await findDrain(empty)).toBeUndefined();
    await removed(await scene.node());
  });

  test('lets a dead node go, and a cancellation be undone', async ({ expect }) => {
    const [dead, busy] = await Promise.all([heldNode(inPool('going-on')), heldNode(inPool('going-on'))]);
    await drain(busy.node);
    await blockedBy(busy.node, 'Unmanaged');
    await pause('going-on');
    await reaches(busy.node, isPaused);
    expect(await marks(busy.node)).toContain('cordon');
    await command(busy.node, 'Cancel');
    await undone(busy.node);
    await sandbox.kubelets.markNotReady(dead.node, new Date(Date.now() - HOUR));
    await removed(dead.node);
  });

  test('that overlaps another holds the queue until the later one ends', async ({ expect }) => {
    const node = await (await sandbox.scene()).node(inPool('twice'));
    await pause('twice', { until: inSeconds(3600) }, 'short');
    const long = await pause('twice', {}, 'long');
    await expect.poll(() => refusal(node)).toContain('with no end set by DrainPause long');
    await drain(node);
    await waitsFor(node, 'Paused');
    await sandbox.api.delete(long);
    await reaches(node, ({ message }) => message.includes('DrainPause short'));
    expect(await marks(node)).toEqual([]);
    await sandbox.api.patch(paths.pause('short'), { spec: { until: inSeconds(1) } });
    await reaches(node, 'Drained');
  });

  test('that lies in the future does nothing until its time, and then needs no write', async ({ expect }) => {
    const { node } = await heldNode(inPool('future'));
    await pause('future', { from: inSeconds(3600) });
    await remove(node);
    await blockedBy(node, 'Unmanaged');
    expect((await sandbox.cli('status')).stdout).toMatch(
      /Every node with pool=future will be paused from .*because future/,
    );
    await sandbox.api.patch(paths.pause('future'), { spec: { from: inSeconds(2) } });
    await reaches(node, isPaused);
    // The denial of a moment ago is not repeated from memory.
    expect((await remove(node)).body.message).toContain('because future');
  });

  test('keeps a drain that nobody can ask for from being abandoned', async ({ expect }) => {
    const { node, free } = await heldNode(inPool('quiet'));
    await remove(node);
    await free();
    await reaches(node, 'Drained');
    const own = await pause('quiet');
    await reaches(node, ({ pauseTime }) => pauseTime);
    await age(drainOf(node), 3 * HOUR);
    await sandbox.api.delete(own);
    await reaches(node, ({ pauseTime }) => !pauseTime);
    await coordinatorCatchesUp();
    expect(await status(node)).toMatchObject({ phase: 'Drained', attempt: 1 });
  });

  test('that ends before it begins is refused', async ({ expect }) => {
    await expect(pause('never', { from: inSeconds(60), until: inSeconds(30) })).rejects.toThrow(
      'until must be later than from',
    );
  });
});

test('pause stops evictions and a Force deadline, across a restart; resume goes on with the time that was left', async () => {
  const { node, pod, budget } = await budgetedNode();
  await drain(node, { timeout: '30m', onTimeout: 'Force' });
  await blockedBy(node, 'DisruptionBudget');
  await age(drainOf(node), 10 * MINUTE);

  const paused = await sandbox.cli('pause', '--reason', 'INC-1', '--for', '2d');
  expect(paused).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Everything is paused until 20.*: INC-1\n$/),
  });
  expect(isPaused(await status(node))).toBeTruthy();
  await sandbox.api.delete(budget);
  await sandbox.replicas.shutDown();
  await age(drainOf(node), 5 * HOUR);
  const [replica] = await sandbox.replicas.start();
  // A drain that ends shows that the new coordinator is at work.
  const dead = await (await sandbox.scene()).node();
  await sandbox.kubelets.markNotReady(dead, new Date(Date.now() - HOUR));
  await removed(dead);
  expect([await survives(pod), (await status(node)).phase]).toEqual([true, 'Draining']);
  expect((await sandbox.cli('status')).stdout).toMatch(/^(.*\n)*Everything is paused until 20.*: INC-1\n(.*\n)*DRAIN/);
  expect(await replica.metrics()).toMatch(/^draingate_pauses\{ends="true"\} [1-9]/m);

  expect((await sandbox.cli('resume', '--reason', 'over')).code).toBe(0);
  await until('the eviction', async () => !(await survives(pod)));
  const resumed = await blockedBy(node, 'Terminating');
  expect(timeoutOf(resumed)).toBe(30 * MINUTE + resumed.pausedSeconds * 1000);
  expect(Math.ceil((Date.parse(resumed.deadline) - Date.now()) / (5 * MINUTE))).toBeOneOf([4, 5]);
  await change(node, { timeout: '1ms' });
  expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Forced' });
});

test('resume says so when a change freeze still holds everything', async () => {
  await pause('', { nodeSelector: undefined }, 'freeze');
  expect(await sandbox.cli('resume')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('draingate resume freeze'),
  });
  expect(await sandbox.cli('resume', 'frieze')).toMatchObject({ code: 1, stderr: expect.stringContaining('freeze') });
  expect((await sandbox.cli('resume', 'freeze')).code).toBe(0);
});
