import { describe, test } from 'vitest';
import { memberDrain } from '../../../sandbox/guarded-set.js';
import { numbered, valkeyScene } from '../../../sandbox/valkey-scene.js';
import { findServer, type Server, type ValkeyCluster } from '../../../sandbox/valkey.js';
import { until } from '../../../sandbox/wait.js';

const servers = [await findServer('Valkey'), await findServer('Redis')];
/** The first slot of data-3, which goes to data-0, and a hash tag that leads to it. */
const [SLOT, TAG] = [16_324, '{t2335}'];
/** Few, since a primary with a replica goes to disk twice for each step on each slot. */
const slotsOfLast = 60;
/** The setting, IMPORTING, MIGRATING, and two calls that move 100 keys each. */
const WRITES_TO_THE_MIDDLE = 5;

async function expectWhole(expect, cluster: ValkeyCluster, keys: string[]) {
  for (const name of cluster.names) await until(`${name} to be up`, () => cluster.isUp(name));
  expect(await cluster.lost(keys)).toEqual([]);
  for (const name of cluster.names) expect(await cluster.slotsOf(name)).not.toContain('[');
}

/** Stops the coordinator in the middle of a slot, and before that does what the test asks. */
async function halfMoved(server: Server, { expect, onTestFinished }, options = {}) {
  const scene = await valkeyScene(server, { slotsOfLast, atomic: false, ...options }, onTestFinished);
  const { cluster, hooks } = scene;
  const keys = await cluster.fill([...numbered(TAG, 1000), ...numbered('key:', 1000)]);
  let writes = 0;
  hooks.beforeWrite = () => {
    if (++writes > WRITES_TO_THE_MIDDLE) throw new Error('the Lease has been lost');
  };
  const runs = scene.startAll(...cluster.names.slice(3));
  await runs[0].blocker('Error');
  await Promise.all(runs.map((run) => run.stop()));
  hooks.beforeWrite = undefined;
  for (const name of ['data-0', 'data-3'])
    expect(await cluster.call(name, 'CLUSTER', 'COUNTKEYSINSLOT', SLOT)).toBeGreaterThan(0);
  keys.push(...(await cluster.fill([`${TAG}late`])));
  return { ...scene, keys, drain: runs[0].drain, drains: runs.map(({ drain }) => drain) };
}

/** Has an atomic migration under way that would take minutes. */
async function migrating(server: Server, { onTestFinished }) {
  const scene = await valkeyScene(server, { slotsOfLast }, onTestFinished);
  const { cluster } = scene;
  const keys = await cluster.fill([...numbered(TAG, 1000), ...numbered('key:', 1000)]);
  await cluster.call('data-3', 'CONFIG', 'SET', 'rdb-key-save-delay', 200_000);
  const [run] = scene.startAll('data-3');
  await until('the snapshot to begin', async () => (await cluster.stat('data-3', 'total_forks')) > 0);
  await cluster.call('data-3', 'CONFIG', 'SET', 'rdb-key-save-delay', 0);
  return { ...scene, keys, run };
}

describe.for(servers)('$name', { timeout: 180_000 }, (server) => {
  const real = test.skipIf(!server.program).concurrent;
  const victims = [
    ['the coordinator', undefined],
    ['the source', 'data-3'],
    ['the target', 'data-0'],
  ] as const;

  real.for(victims)('is drained whole after %s was killed in the middle of a slot', async ([, killed], context) => {
    const { cluster, start, reasons, drain, keys } = await halfMoved(server, context);
    if (killed) await cluster.kill(killed);
    const run = start(drain);
    if (killed) await run.blocker('Unreachable').then(() => cluster.launch(killed));
    await run.done();
    context.expect([await reasons(drain), await cluster.slotsOf('data-3')]).toEqual([[], '']);
    await expectWhole(context.expect, cluster, keys);
  });

  real.for(victims)(
    'has no slot left open by a cancellation after %s was killed there',
    async ([, killed], context) => {
      const { expect } = context;
      const { cluster, world, drainer, undo, drain, keys } = await halfMoved(server, context);
      if (killed) {
        await cluster.kill(killed);
        await expect(drainer.undo(drain)).rejects.toThrow('--cluster fix');
        await cluster.launch(killed);
      }
      await undo(drain);
      await expectWhole(expect, cluster, keys);
      expect(await cluster.slotsOf('data-3')).toBe('16345-16383');
      expect(await cluster.call('data-3', 'CONFIG', 'GET', 'cluster-allow-replica-migration')).toContain('yes');
      expect(world.created[0]).toMatchObject({ reason: 'Leftover', message: expect.stringContaining('rebalance') });
    },
  );

  real(
    'finishes its batch when it is stopped in the middle of a slot, as by a pause',
    async ({ expect, onTestFinished }) => {
      const { cluster, hooks, start } = await valkeyScene(server, { slotsOfLast, atomic: false }, onTestFinished);
      const keys = await cluster.fill(numbered(TAG, 1000));
      let writes = 0;
      const run = start(memberDrain('data-3'));
      hooks.beforeWrite = () => void (++writes > WRITES_TO_THE_MIDDLE && run.job.abort());
      await run.done();
      await expectWhole(expect, cluster, keys);
      expect(await cluster.slotsOf('data-3')).toBe('16345-16383');
    },
  );

  real('has the slot finished by a leaving replica that took over in the middle of it', async (context) => {
    const { cluster, start, drains, keys } = await halfMoved(server, context, { primaries: [0, 1, 2, 3, 3] });
    await cluster.call('data-4', 'CLUSTER', 'FAILOVER');
    await until('the failover', async () => (await cluster.call('data-3', 'ROLE'))[0] === 'slave');
    await Promise.all([start(drains[0], [drains[1]]).done(), start(drains[1], [drains[0]]).done()]);
    await expectWhole(context.expect, cluster, keys);
  });

  real.for(victims.slice(1))(
    'is drained whole after %s was killed in an atomic migration',
    async ([, killed], context) => {
      const { cluster, run, keys } = await migrating(server, context);
      context.expect(await cluster.slotsOf('data-3')).toBe('16324-16383');
      await cluster.kill(killed!);
      await cluster.launch(killed!);
      await run.done();
      context.expect(await cluster.slotsOf('data-3')).toBe('');
      await expectWhole(context.expect, cluster, keys);
    },
  );

  real('has an atomic migration outlive its coordinator, and rolled back by a cancellation', async (context) => {
    const { expect } = context;
    const { cluster, hooks, start, undo, run, keys } = await migrating(server, context);
    await run.stop();
    let writes = 0;
    hooks.beforeWrite = () => void writes++;
    const next = start(run.drain);
    await until('many looks at the cluster', () => next.job.reports.length > 5);
    await next.stop();
    expect(writes).toBe(0);

    await undo(run.drain);
    const list = server.name === 'Valkey' ? ['GETSLOTMIGRATIONS'] : ['MIGRATION', 'STATUS', 'ALL'];
    await until('the rollback', async () =>
      /cancel|failed/.test(String(await cluster.call('data-0', 'CLUSTER', ...list))),
    );
    expect(await cluster.slotsOf('data-3')).toBe('16324-16383');
    await expectWhole(expect, cluster, keys);
  });
});
