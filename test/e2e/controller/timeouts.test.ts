/** An attempt's timeout, and what happens at it, come from what is stored now and is meant for that attempt. */
import { afterAll, beforeAll, describe, test } from 'vitest';
import { review } from '../../reviews.js';
import { patchTypes, paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { Members } from '../../upgrade/members.js';
import { drainOf, inPool, nodeSteps, pools } from '../node-steps.js';
import { ApiProxy } from '../api-proxy.js';
import { drainSteps, HOUR, MINUTE, timeoutOf } from '../drain-steps.js';

const sandbox = useSandbox({ replicas: 0 });
const { remove, status, command, drain, reaches, blockedBy, undone, heldNode } = nodeSteps(sandbox);
const { age, coordinatorCatchesUp, survives } = drainSteps(sandbox);
const newPool = usePools(sandbox, v1beta2);
let proxy: ApiProxy;
let members: Members;

beforeAll(async () => {
  await installCrds(sandbox.api, v1beta2);
  [proxy, members] = await Promise.all([ApiProxy.start(sandbox), Members.serve(sandbox, 'earlier-proceed')]);
  await sandbox.setPolicy({
    maxUnavailable: '100%',
    abandonAfter: '24h',
    timeout: '1h',
    onTimeout: 'Force',
    pools: pools({ careful: { onTimeout: 'Fail' }, unreadable: { onTimeout: 'Fail' } }),
    statefulSets: [members.guard],
  });
  await sandbox.replicas.start(1, { kubeconfig: proxy.kubeconfig });
});
afterAll(() => {
  proxy?.close();
  members?.server.close();
});

/** Ages the running attempt past any timeout, and returns how it ends. */
async function endOf(name: string): Promise<Json> {
  await age(name, 2 * HOUR);
  return (await sandbox.waitForDrain(name, ({ status }) => status.phase !== 'Draining')).status;
}

describe("a Machine's timeout", () => {
  const oneSecond = [
    ['MachineSet', { template: { spec: v1beta2.drainTimeout!(1) } }],
    ['NodePool', { nodeDrainTimeout: '1s' }],
  ] as const;

  test.concurrent.for(oneSecond)(
    'is not set by the %s in the body of a review',
    async ([kind, timeout], { expect }) => {
      const pool = await newPool({ kind, replicas: 1 });
      await pool.block();
      const [node] = pool.names;
      const oldObject = await sandbox.api.get(pool.owner);
      const [group, version] = oldObject.apiVersion.split('/');
      const response = await sandbox.replicas.running[0].review(
        review({
          operation: 'UPDATE',
          resource: { group, version, resource: `${kind.toLowerCase()}s` },
          namespace: oldObject.metadata.namespace,
          name: pool.name,
          object: { ...oldObject, spec: { ...oldObject.spec, ...timeout, replicas: 0 } },
          oldObject,
        }),
      );
      expect(response.allowed).toBe(false);
      await reaches(node, ({ deadline }) => deadline);

      await age(drainOf(node), 10 * MINUTE);
      await coordinatorCatchesUp();
      expect((await sandbox.api.delete(pool.path('Machine', node))).status).toBe(403);
      expect(timeoutOf(await status(node))).toBe(HOUR);
    },
  );

  test.concurrent.for(oneSecond)(
    'in a refused write to a %s has to be applied first',
    async ([kind, timeout], { expect }) => {
      const pool = await newPool({ kind, replicas: 1 });
      await pool.block();
      const write = (spec: Json) => sandbox.api.request('PATCH', pool.owner, { spec }, patchTypes.merge);
      const advice = 'Apply the new drain timeout by itself first';
      expect((await write({ ...timeout, replicas: 0 })).body).toMatchObject({
        code: 403,
        message: expect.stringContaining(advice),
      });
      expect((await write({ replicas: 0 })).body).toMatchObject({
        code: 403,
        message: expect.not.stringContaining(advice),
      });
      expect((await write(timeout)).status).toBe(200);
    },
  );

  test.concurrent('that is set on its NodePool during the drain ends it', async ({ expect }) => {
    const pool = await newPool({ kind: 'NodePool', replicas: 1 });
    await pool.block();
    expect((await pool.scale(0)).status).toBe(403);
    await blockedBy(pool.names[0], 'Unmanaged');
    await sandbox.api.patch(pool.owner, { spec: { nodeDrainTimeout: '1s' } });
    await pool.scaleUntilDone(0);
    expect(pool.controllers.removed).toMatchObject([{ outcome: 'TimedOut' }]);
  });

  test.concurrent('that is removed no longer ends its drain', async ({ expect }) => {
    const pool = await newPool({ replicas: 1, drainTimeout: 600 });
    await pool.block();
    const [node] = pool.names;
    expect((await sandbox.api.delete(pool.path('Machine', node))).status).toBe(403);
    await expect.poll(async () => timeoutOf(await blockedBy(node, 'Unmanaged'))).toBe(10 * MINUTE);

    await sandbox.api.patch(pool.path('Machine', node), { spec: { deletion: null } });
    await expect.poll(async () => timeoutOf(await status(node))).toBe(HOUR);
    await age(drainOf(node), 20 * MINUTE);
    await coordinatorCatchesUp();
    expect(await status(node)).toMatchObject({ phase: 'Draining' });
  });
});

// No other test here needs a Machine, so they can run while none can be read.
describe('at the deadline', () => {
  const force = { timeout: '10m', onTimeout: 'Force' };

  test.concurrent("a pool's Fail holds when the Machine cannot be read", async ({ expect, onTestFinished }) => {
    const pool = await newPool({ name: 'unreadable', replicas: 1 });
    await pool.block();
    const [[node], [pod]] = [pool.names, await pool.scene.pods()];
    expect((await sandbox.api.delete(pool.path('Machine', node))).status).toBe(403);
    await blockedBy(node, 'Unmanaged');

    onTestFinished(proxy.drop(({ url }) => /\/machines\b/.test(url)));
    const { phase } = await endOf(drainOf(node));
    expect({ phase, survives: await survives(pod) }).toEqual({ phase: 'Failed', survives: true });
  });

  test.concurrent('a denial does not inherit the Force of a drain that was cancelled', async ({ expect }) => {
    const { node, pod } = await heldNode(inPool('careful'));
    await drain(node, force);
    await blockedBy(node, 'Unmanaged');
    await command(node, 'Cancel');
    await reaches(node, ({ phase, held }) => phase === 'Cancelled' && !held);
    await undone(node);

    expect((await remove(node)).status).toBe(403);
    const timeout = timeoutOf(await reaches(node, 'Draining'));
    const { phase } = await endOf(drainOf(node));
    expect({ timeout, phase, survives: await survives(pod) }).toEqual({
      timeout: HOUR,
      phase: 'Failed',
      survives: true,
    });
  });

  test.concurrent('nor does a user who takes that attempt over without asking for Force', async ({ expect }) => {
    const { node } = await heldNode(inPool('careful'));
    await drain(node, { timeout: '2h', onTimeout: 'Force' });
    await blockedBy(node, 'Unmanaged');
    await command(node, 'Cancel');
    await reaches(node, ({ phase, held }) => phase === 'Cancelled' && !held);
    await until('a new attempt', async () => (await remove(node)).body.message.includes('is draining'));

    expect((await sandbox.cli('drain', node, '--no-wait')).code).toBe(0);
    const takenOver = await reaches(node, ({ origin }) => origin === 'User');
    expect([timeoutOf(takenOver), takenOver.choices, takenOver.onTimeout === 'Force']).toEqual([HOUR, {}, false]);
  });

  test.concurrent('a new Node does not inherit the Force of an earlier one of its name', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node(inPool('careful'));
    await drain(node, force);
    await reaches(node, 'Drained');
    expect((await remove(node)).status).toBe(200);
    await reaches(node, ({ goneTime }) => goneTime);

    const { pod } = await heldNode({ name: node, ...inPool('careful') }, scene);
    expect((await remove(node)).status).toBe(403);
    const timeout = timeoutOf(await reaches(node, 'Draining'));
    const { phase } = await endOf(drainOf(node));
    expect({ timeout, phase, survives: await survives(pod) }).toEqual({
      timeout: HOUR,
      phase: 'Failed',
      survives: true,
    });
  });

  test.concurrent('a member does not inherit the Proceed of a drain that was cancelled', async ({ expect }) => {
    const { operator, namespace } = members;
    const name = operator.drainOf('data-2');
    await members.createSet();
    await sandbox.api.create({
      apiVersion: 'draingate.io/v1',
      kind: 'Drain',
      metadata: { name },
      spec: { target: { kind: 'Pod', namespace, name: 'data-2' }, timeout: '10m', onTimeout: 'Proceed' },
    });
    await sandbox.waitForDrain(name, 'Draining');
    await sandbox.api.patch(paths.drain(name), { spec: { command: { action: 'Cancel', id: 'first' } } });
    await sandbox.waitForDrain(name, ({ status }) => status.phase === 'Cancelled' && !status.held);

    expect((await operator.put(2)).status).toBe(403);
    await sandbox.waitForDrain(name, 'Draining');
    expect(await endOf(name)).toMatchObject({ phase: 'Failed' });
    expect((await operator.put(2)).status).toBe(403);
  });
});
