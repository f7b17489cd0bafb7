import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { pipeline, Readable } from 'node:stream';
import { describe, test } from 'vitest';
import { newAuthority } from '../../../sandbox/authority.js';
import { run } from '../../../sandbox/child.js';
import { memberDrain } from '../../../sandbox/guarded-set.js';
import { numbered, valkeyScene } from '../../../sandbox/valkey-scene.js';
import { findServer } from '../../../sandbox/valkey.js';
import { until } from '../../../sandbox/wait.js';

const servers = [await findServer('Valkey'), await findServer('Redis')];
const survivors = ['data-0', 'data-1', 'data-2'];
const password = 'CORRECT-HORSE';
/** Those that the manual tells users to grant. */
const commands = readFileSync('docs/statefulsets.md', 'utf8')
  .match(/The user needs .*/)![0]
  .match(/(?<=`)[A-Z-]+(?=`)/g)!;
const eviction = { serial: 1, time: '', podUid: 'uid' };
const MIB = 2 ** 20;

describe.for(servers)('$name', { timeout: 180_000 }, (server) => {
  const real = test.skipIf(!server.program).concurrent;

  real.for([
    ['atomically', { atomic: true }],
    ['atomically, with the least rights, a password and TLS', { atomic: true, commands, password, tls: true }],
    ['by the old commands', { atomic: false }],
    ['by the old commands, with a password', { atomic: false, password }],
    [
      'by the old commands, with the least rights, a password and TLS',
      { atomic: false, commands, password, tls: true },
    ],
  ] as const)(
    'goes from four primaries to three %s, and loses no write',
    async ([, options], { expect, onTestFinished }) => {
      const { cluster, startAll, remove, reasons } = await valkeyScene(server, options, onTestFinished);
      const stored = await cluster.fill(numbered('key:', 3000));
      const binary = Buffer.from([0xff, 0xfe, 0x00, ...Buffer.from('{a}')]);
      await cluster.route('SET', binary, 'value', 'EX', '9000');
      const stopWriting = cluster.keepWriting();
      onTestFinished(async () => void (await stopWriting()));
      expect(await reasons(memberDrain('data-3'))).toEqual(['DataRemaining']);
      const drain = await startAll('data-3')[0].done();
      expect(await reasons(drain)).toEqual([]);
      expect((await cluster.stat('data-3', 'cmdstat_migrate')) === 0).toBe(options.atomic);
      expect((await cluster.stat('data-3', 'cmdstat_cluster|getkeysinslot')) === 0).toBe(options.atomic);
      expect(await cluster.call('data-3', 'ROLE')).toContain('master');
      await remove(drain);

      const written = await stopWriting();
      expect(written).not.toEqual([]);
      expect(await cluster.lost([...stored, ...written])).toEqual([]);
      expect(await cluster.route('TTL', binary)).toBeGreaterThan(0);
      for (const name of survivors)
        expect(await cluster.known(name)).toEqual(survivors.map((each) => cluster.ids[each]).sort());
      for (const name of survivors) expect(await cluster.call(name, 'CLUSTER', 'INFO')).toContain('cluster_size:3');
    },
  );

  real('fails over to a replica that stays, and moves no slot', async ({ expect, onTestFinished }) => {
    const { cluster, startAll, remove, reasons, allSlots } = await valkeyScene(
      server,
      { primaries: [0, 1, 3, 3] },
      onTestFinished,
    );
    const stored = await cluster.fill(numbered('key:', 1000));
    const [first, second, , third] = await allSlots();
    const stopWriting = cluster.keepWriting();
    onTestFinished(async () => void (await stopWriting()));
    const drain = await startAll('data-3')[0].done();
    expect(await reasons(drain)).toEqual([]);
    await remove(drain);
    expect(await allSlots(survivors)).toEqual([first, second, third]);
    expect(await cluster.lost([...stored, ...(await stopWriting())])).toEqual([]);
  });

  real(
    'moves the slots first when a primary and its only replica leave together',
    async ({ expect, onTestFinished }) => {
      const { cluster, start, remove, reasons } = await valkeyScene(
        server,
        { primaries: [0, 1, 2, 3, 3] },
        onTestFinished,
      );
      const stored = await cluster.fill(numbered('key:', 1000));
      const drains = [memberDrain('data-3'), memberDrain('data-4')];
      const replica = start(drains[1], [drains[0]]);
      expect((await replica.blocker('DataRemaining')).message).toContain('Its primary data-3 leaves too');
      await Promise.all([start(drains[0], [drains[1]]).done(), replica.done()]);
      for (const drain of drains) expect(await reasons(drain)).toEqual([]);
      await remove(...drains);
      expect(await cluster.lost(stored)).toEqual([]);
      for (const name of survivors) expect(await cluster.known(name)).toHaveLength(3);
    },
  );

  real('refuses two primaries of four, together or straight after each other', async ({ expect, onTestFinished }) => {
    const { world, startAll, allSlots } = await valkeyScene(server, {}, onTestFinished);
    const before = await allSlots();
    const together = startAll('data-2', 'data-3');
    for (const run of together) await run.blocker('TooFewPrimaries');
    await Promise.all(together.map((run) => run.stop()));
    expect(await allSlots()).toEqual(before);

    await startAll('data-3')[0].done();
    world.set.spec.replicas = 3;
    const { message } = await startAll('data-2')[0].blocker('TooFewPrimaries');
    expect(message).toContain('Without data-2 the cluster would have 2 of the 3 primaries');
  });

  real(
    'moves no key to survivors that would evict others, and goes on once they have room',
    async ({ expect, onTestFinished }) => {
      const config = { 'maxmemory-policy': 'allkeys-lru' };
      const { cluster, startAll, allSlots } = await valkeyScene(server, { config }, onTestFinished);
      // All of it is in one slot of data-3. An even share would fit into each survivor.
      const stored = await cluster.fill([...numbered('key:', 1000), ...numbered('{a}', 120)], 0);
      await cluster.fill(numbered('{a}', 120), 100_000);
      const spare = async (name: string, bytes: number) =>
        cluster.call(name, 'CONFIG', 'SET', 'maxmemory', (await cluster.stat(name, 'used_memory')) + bytes);
      const before = await allSlots();
      for (const bytes of [2 * MIB, 9 * MIB]) {
        for (const name of survivors) await spare(name, bytes);
        const [run] = startAll('data-3');
        await run.blocker('NotEnoughMemory');
        await run.stop();
        expect(await allSlots()).toEqual(before);
      }

      await spare('data-1', 25 * MIB);
      await startAll('data-3')[0].done();
      expect(await cluster.lost(stored)).toEqual([]);
      for (const name of survivors) expect(await cluster.stat(name, 'evicted_keys')).toBe(0);
    },
  );

  real('takes no last replica, except by an eviction, which forgets nobody', async ({ expect, onTestFinished }) => {
    const scene = await valkeyScene(server, { primaries: [0, 1, 2, 0, 0] }, onTestFinished);
    const { cluster, world, start, startAll, reasons, undo } = scene;
    for (const run of startAll('data-3', 'data-4')) {
      expect((await run.blocker('LastReplica')).message).toContain('data-0 would be left');
      await run.stop();
    }
    const drain = await startAll('data-4')[0].done();
    await cluster.kill('data-3');
    expect(await reasons(drain)).toEqual(['LastReplica']);

    const evicted = await start(memberDrain('data-4', { lastRequest: eviction })).done();
    expect([await reasons(evicted), await reasons(evicted, {})]).toEqual([[], ['LastReplica']]);
    world.addPod('data-4', 'replacement');
    await undo(evicted);
    expect(await cluster.known('data-0')).toHaveLength(5);
  });

  real(
    'leaves a member that returns with its old volume outside, until it is joined as the docs say',
    async ({ expect, onTestFinished }) => {
      const { cluster, world, startAll, remove } = await valkeyScene(server, {}, onTestFinished);
      const stored = await cluster.fill(numbered('key:', 1000));
      await remove(await startAll('data-3')[0].done());
      await cluster.launch('data-3');
      world.set.spec.replicas = 4;
      world.addPod('data-3');
      expect([await cluster.slotsOf('data-3'), await cluster.known('data-0')]).toEqual([
        '',
        expect.objectContaining({ length: 3 }),
      ]);
      await startAll('data-3')[0].done();

      await cluster.call('data-3', 'FLUSHALL');
      await cluster.call('data-3', 'CLUSTER', 'RESET', 'HARD');
      await startAll('data-3')[0].done();
      const cli = (...args: string[]) => run(server.program!.replace(/server$/, 'cli'), ['--cluster', ...args]);
      const [member, survivor] = ['data-3', 'data-0'].map((name) => `${cluster.ipOf(name)}:${cluster.port}`);
      expect(await cli('add-node', member, survivor)).toMatchObject({ code: 0 });
      for (const name of cluster.names)
        await until(`${name} to know all`, async () => (await cluster.known(name)).length === 4 && cluster.isUp(name));
      // A small share, since it takes 10 ms for each slot.
      const share = ['--cluster-weight', `${await cluster.call('data-3', 'CLUSTER', 'MYID')}=0.01`];
      const rebalanced = await cli('rebalance', survivor, '--cluster-use-empty-masters', ...share);
      expect([rebalanced.code, await cluster.slotsOf('data-3')], rebalanced.stdout).toEqual([
        0,
        expect.stringMatching(/^\d/),
      ]);
      expect(await cluster.lost(stored)).toEqual([]);
    },
  );
});

describe.skipIf(!servers[0].program).concurrent('with Valkey, draingate', { timeout: 180_000 }, () => {
  const [valkey] = servers;

  test('empties two primaries of five, and never into each other', async ({ expect, onTestFinished }) => {
    const { cluster, startAll, remove } = await valkeyScene(valkey, { primaries: [0, 1, 2, 3, 4] }, onTestFinished);
    const stored = await cluster.fill(numbered('key:', 1000));
    const drains = await Promise.all(startAll('data-3', 'data-4').map((run) => run.done()));
    for (const name of ['data-3', 'data-4'])
      expect((await cluster.call(name, 'CLUSTER', 'GETSLOTMIGRATIONS')).flat()).not.toContain('IMPORT');
    await remove(...drains);
    expect(await cluster.lost(stored)).toEqual([]);
  });

  test('moves no slot while another victim of the request is refused', async ({ expect, onTestFinished }) => {
    const { startAll, allSlots } = await valkeyScene(valkey, { primaries: [0, 1, 2, 3, 0] }, onTestFinished);
    const before = await allSlots();
    const [primary, replica] = startAll('data-3', 'data-4');
    await replica.blocker('LastReplica');
    await until('many more looks at the cluster', () => primary.job.reports.length > 10);
    expect(await allSlots()).toEqual(before);
  });

  test('uses the old commands when an atomic migration fails, in every database', async ({
    expect,
    onTestFinished,
  }) => {
    const config = { masterauth: 'outdated', 'cluster-databases': '4' };
    const { cluster, startAll } = await valkeyScene(valkey, { password, config, slotsOfLast: 600 }, onTestFinished);
    const stored = await cluster.fill(numbered('key:', 300));
    const select = (database: number) =>
      Promise.all(cluster.names.map((name) => cluster.call(name, 'SELECT', database)));
    await select(2);
    const other = await cluster.fill(numbered('other:', 300));
    await startAll('data-3')[0].done();
    expect((await cluster.call('data-3', 'CLUSTER', 'GETSLOTMIGRATIONS')).flat()).toContain('failed');
    expect(await cluster.lost(other)).toEqual([]);
    await select(0);
    expect(await cluster.lost(stored)).toEqual([]);
  });

  test('takes any doubt for "not drained", and writes nothing then', async ({ expect, onTestFinished }) => {
    const { cluster, world, drainer, hooks, startAll, reasons } = await valkeyScene(
      valkey,
      { primaries: [0, 1, 2, 4, 4] },
      onTestFinished,
    );
    let writes = 0;
    hooks.beforeWrite = () => void writes++;
    const refusal = async (reason: string) => {
      const [run] = startAll('data-4');
      const { message } = await run.blocker(reason);
      return (await run.stop(), message);
    };
    const members = ['data-3', 'data-4'].map((name) => ({ namespace: 'search', name, pod: world.pods.get(name) }));
    expect(await drainer.backends.valkey.undrained(members, cluster.endpoint)).toEqual(members);

    await cluster.kill('data-3');
    expect(await refusal('ClusterDown')).toContain('is down or not in sync');
    await expect(reasons(memberDrain('data-3'))).rejects.toThrow('ECONNREFUSED');
    world.pods.delete('data-3');
    expect(await reasons(memberDrain('data-3'))).toEqual(['Unreachable']);
    await cluster.call('data-0', 'CLUSTER', 'SETSLOT', 0, 'MIGRATING', cluster.ids['data-1']);
    for (const name of [...survivors, 'data-4'])
      await cluster.call(name, 'CLUSTER', 'FORGET', cluster.ids['data-3']).catch(() => {});
    expect(await refusal('SlotsOpen')).toContain('Slot 0 is half moved');
    await cluster.kill('data-1');
    expect(await refusal('ClusterDown')).toContain('No pod that answers serves 4096 slots');
    expect(writes).toBe(0);
  });

  test('stops reading a reply that has no end', async ({ expect, onTestFinished }) => {
    const { cluster, reasons } = await valkeyScene(valkey, {}, onTestFinished);
    await cluster.kill('data-3');
    function* endless() {
      yield `$${2 ** 30}\r\n`;
      for (;;) yield Buffer.alloc(MIB);
    }
    const impostor = createServer((socket) =>
      socket.once('data', () => pipeline(Readable.from(endless()), socket, () => {})),
    );
    onTestFinished(() => void impostor.close());
    await once(impostor.listen(cluster.port, cluster.ipOf('data-3')), 'listening');
    await expect(reasons(memberDrain('data-3'))).rejects.toMatchObject({
      blocker: { reason: 'BadReply', message: expect.stringContaining('is larger than 2 MiB') },
    });
  });

  test("counts a survivor's memory limit, and its replica's", async ({ onTestFinished }) => {
    const { cluster, world, startAll } = await valkeyScene(valkey, { primaries: [0, 1, 2, 3, 0] }, onTestFinished);
    await cluster.fill(numbered('key:', 300));
    for (const name of ['data-1', 'data-2', 'data-4'])
      world.pods.get(name).spec = { containers: [{ name: 'valkey', resources: { limits: { memory: '1Mi' } } }] };
    await startAll('data-3')[0].blocker('NotEnoughMemory');
  });

  test('has a member forgotten only once it has no slots, and by every survivor', async ({
    expect,
    onTestFinished,
  }) => {
    const { cluster, world, drainer, startAll, undo } = await valkeyScene(valkey, {}, onTestFinished);
    const backend = { valkey: { endpoint: cluster.endpoint, nodeId: cluster.ids['data-3'] } };
    const gone = () => ((world.set.spec.replicas = 3), world.pods.delete('data-3'));
    gone();
    await expect(drainer.undo(memberDrain('data-3', { backend }))).rejects.toThrow('slots are still assigned');
    world.set.spec.replicas = 4;
    world.addPod('data-3');

    const drain = await startAll('data-3')[0].done();
    gone();
    await Promise.all(['data-3', 'data-1'].map((name) => cluster.kill(name)));
    await expect(drainer.undo(drain)).rejects.toThrow(`CLUSTER FORGET ${cluster.ids['data-3']}`);
    await cluster.launch('data-1');
    await undo(drain);
    for (const name of survivors) expect(await cluster.known(name)).toHaveLength(3);
  });

  test('names what is wrong with the password or TLS, and shows no credential', async ({ expect, onTestFinished }) => {
    const config = { 'rename-command': 'MIGRATE ""' };
    const { cluster, world, startAll, reasons } = await valkeyScene(
      valkey,
      { password, tls: true, atomic: false, config },
      onTestFinished,
    );
    const blocker = () => reasons(memberDrain('data-3')).catch((error) => error.blocker);
    world.secrets.set('login', { password: 'wrong' });
    expect(await blocker()).toMatchObject({ reason: 'CredentialsRejected' });
    world.secrets.set('login', { username: 'default', password });
    world.secrets.set('tls', { ...cluster.secrets.tls, 'ca.crt': (await newAuthority('stranger')).cert });
    expect(await blocker()).toMatchObject({ reason: 'Unreachable', message: expect.stringMatching(/CERT|SIGNATURE/) });
    world.secrets.set('tls', cluster.secrets.tls);

    // A server quotes the arguments of a command that it does not know.
    await cluster.fill(numbered('key:', 3000));
    const [run] = startAll('data-3');
    expect((await run.blocker('WriteRefused')).message).toContain('answered MIGRATE');
    expect(JSON.stringify([run.job.reports, run.drain])).not.toMatch(/HORSE|key:\d/);
  });
});
