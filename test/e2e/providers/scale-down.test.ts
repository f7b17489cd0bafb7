import { test } from 'vitest';
import { patchTypes, paths, until, useSandbox, type Json, type Reply } from '../../sandbox/index.js';
import { forEachProvider, openShift, updatingInPlace, type Pool } from '../../sandbox/machines/index.js';

const oneAtATime = { pace: 'slow' };
const rolling = { pace: 'rolling' };
const sandbox = useSandbox({
  evictsWithoutRoom: true,
  policy: {
    maxUnavailable: '100%',
    pools: [
      { name: 'slow', nodeSelector: { matchLabels: oneAtATime }, maxUnavailable: 1 },
      { name: 'rolling', nodeSelector: { matchLabels: rolling }, maxUnavailable: 1 },
    ],
  },
});

const drained = (names: string[]) => names.map((name) => ({ name, outcome: 'Complete', pods: [] }));
const removed = (pool: Pool) => pool.controllers.removed.toSorted((a, b) => a.name.localeCompare(b.name));
const phaseOf = async (node: string) => (await sandbox.api.find(paths.drain(`node-${node}`)))?.status?.phase;

async function put(path: string, replicas?: number): Promise<Reply> {
  const live = await sandbox.api.get(path);
  return sandbox.api.request('PUT', path, { ...live, spec: { ...live.spec, replicas } });
}
const send = (path: string, body: Json, type: string) => sandbox.api.request('PATCH', path, body, type);
const forms: Record<string, (path: string, replicas: number, owner: Json) => Promise<Reply>> = {
  update: put,
  'merge patch': (path, replicas) => send(path, { spec: { replicas } }, patchTypes.merge),
  'JSON patch': (path, value) => send(path, [{ op: 'replace', path: '/spec/replicas', value }], patchTypes.json),
  apply: (path, replicas, { apiVersion, kind }) =>
    send(`${path}?fieldManager=gitops&force=true`, { apiVersion, kind, spec: { replicas } }, patchTypes.apply),
  'update of /scale': (path, replicas) => put(`${path}/scale`, replicas),
  'patch of /scale': (path, replicas) => send(`${path}/scale`, { spec: { replicas } }, patchTypes.merge),
};

forEachProvider(sandbox, (provider, newPool) => {
  const topKind = provider === openShift ? 'MachineSet' : 'MachineDeployment';

  for (const kind of provider.poolKinds) {
    test.concurrent(`a ${kind} loses only drained Machines, by every form of write, down to 0`, async ({ expect }) => {
      const pool = await newPool({ kind, replicas: Object.keys(forms).length });
      const path = await sandbox.api.pathOf(pool.owner);
      await pool.block();
      // Custom resources take no strategic merge patch, so the third kind of patch cannot lower a count.
      expect((await send(path, { spec: { replicas: 1 } }, patchTypes.strategic)).status).toBe(415);

      for (const [step, [form, write]] of Object.entries(forms).entries()) {
        const [victim, ...rest] = pool.names.slice(step);
        const ask = () => write(path, rest.length, pool.owner);
        expect(await ask(), form).toMatchObject({ status: 403, body: { message: expect.stringContaining(victim) } });
        await pool.release([victim]);
        await sandbox.waitForDrain(`node-${victim}`, 'Drained');
        await expect.poll(ask, { message: form }).toMatchObject({ status: 200 });
        await pool.settle(rest.length);
      }
      expect(pool.controllers.removed).toEqual(drained(pool.names));
      expect(pool.controllers.refusals).toEqual([]);
    });

    test.concurrent(`a ${kind} is gated when replicas is dropped, and unseen when it grows`, async ({ expect }) => {
      const pool = await newPool({ kind, replicas: 2 });
      await pool.controllers.stop();
      await pool.block();
      const path = await sandbox.api.pathOf(pool.owner);
      await sandbox.api.patch(path, { metadata: { labels: { edited: 'yes' } } });
      await sandbox.api.patch(path, { spec: { replicas: 3 } });
      expect((await pool.scale(4)).status).toBe(200);
      expect((await send(path, [{ op: 'remove', path: '/spec/replicas' }], patchTypes.json)).status).toBe(403);

      const seen = () =>
        sandbox.replicas.audit().filter(({ namespace }) => namespace === pool.owner.metadata.namespace);
      // An API server repeats a denied review if its cache of the object was behind, so there may be two lines.
      const lines = () => new Set(seen().map((line) => `${line.verdict} ${line.operation} ${line.kind}`));
      await expect.poll(lines).toEqual(new Set([`Denied UPDATE ${kind}`]));
    });

    if (kind === 'NodePool') continue;

    test.concurrent(`a ${kind}'s own deletion order picks the victim`, async ({ expect }) => {
      const victimOf = async (order: 'Random' | 'Oldest' | 'Newest') => {
        const pool = await newPool({ kind, order, suffixes: ['b', 'a', 'c'] });
        await pool.occupy();
        await pool.scaleUntilDone(2);
        expect(pool.controllers.refusals).toEqual([]);
        return pool.controllers.removed.map(({ name, outcome }) => `${name.at(-1)} ${outcome}`).join();
      };
      const victims = await Promise.all([victimOf('Random'), victimOf('Oldest'), victimOf('Newest')]);
      expect(victims).toEqual(['a Complete', 'b Complete', 'c Complete']);
    });
  }

  test.concurrent('pinned, updating and unhealthy Machines go before the others, in that order', async ({ expect }) => {
    const pool = await newPool({ kind: topKind, replicas: 4 });
    const [, unhealthy, updating, pinned] = pool.names;
    await pool.markUnhealthy(unhealthy);
    if (provider !== openShift) await pool.annotate(updating, { [updatingInPlace]: '' });
    await pool.annotate(pinned, { [provider.pin]: 'yes' });
    await pool.occupy();

    if (provider === openShift) {
      // It ranks a pinned Machine and a failed one alike.
      await pool.scaleUntilDone(2);
      expect(removed(pool)).toEqual(drained([unhealthy, pinned]));
    } else {
      for (const replicas of [3, 2, 1]) await pool.scaleUntilDone(replicas);
      expect(pool.controllers.removed).toEqual(drained([pinned, updating, unhealthy]));
    }
    expect(pool.controllers.refusals).toEqual([]);
  });

  test.concurrent('a Machine that never joined is never held', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    await pool.controllers.stop();
    await pool.block();
    await pool.scale(2);
    await pool.addMachine(pool.owner, 'stillborn', { joins: false });
    await pool.controllers.start();

    expect(await pool.scale(1)).toMatchObject({ status: 200 });
    await pool.settle(1);
    expect(pool.controllers.removed).toMatchObject([{ name: 'stillborn' }]);
    expect(await pool.cordoned()).toEqual([]);
  });

  test.concurrent('a pin holds the victim when another Machine turns unhealthy', async ({ expect }) => {
    const pool = await newPool({ kind: topKind });
    const [victim, , other] = pool.names;
    await pool.block();
    expect((await pool.scale(2, '?dryRun=All')).status).toBe(403);
    expect(await phaseOf(victim)).toBeUndefined();

    expect((await pool.scale(2)).status).toBe(403);
    await expect.poll(() => pool.cordoned()).toEqual([victim]);
    expect(await pool.pins()).toEqual({ [victim]: 'draingate' });
    await pool.markUnhealthy(other);
    await pool.release([victim]);
    await pool.scaleUntilDone(2);
    expect(pool.controllers.removed).toEqual(drained([victim]));
  });

  test.concurrent("someone else's pin outranks ours, which is then undone", async ({ expect }) => {
    const pool = await newPool({ kind: topKind });
    const [ours, , theirs] = pool.names;
    await pool.occupy();
    await pool.scale(2);
    await sandbox.waitForDrain(`node-${ours}`, 'Drained');

    await pool.annotate(theirs, { [provider.pin]: 'yes' });
    await pool.scaleUntilDone(2);
    expect(pool.controllers.removed).toEqual(drained([theirs]));
    expect(await pool.pins()).toEqual({});
    await expect.poll(() => pool.cordoned()).toEqual([]);
  });

  test.concurrent('a surplus pin is gone before a smaller scale-down passes', async ({ expect }) => {
    const pool = await newPool({ kind: topKind });
    const [surplus, victim] = pool.names;
    await pool.block();
    await pool.scale(1);
    await expect.poll(() => pool.pins()).toEqual({ [surplus]: 'draingate', [victim]: 'draingate' });
    await pool.release([surplus, victim]);
    await Promise.all([surplus, victim].map((node) => sandbox.waitForDrain(`node-${node}`, 'Drained')));

    await pool.controllers.stop();
    await expect.poll(async () => (await pool.scale(2)).status).toBe(200);
    const pinned = Object.keys(await pool.pins());
    expect(pinned).toHaveLength(1);
    await pool.controllers.start();
    await pool.settle(2);
    expect(pool.controllers.removed).toEqual(drained(pinned));
    await expect.poll(() => pool.cordoned()).toEqual([]);
  });

  test.concurrent('3 → 2 does not vouch for 2 → 1, however slowly the first Machine goes', async ({ expect }) => {
    const pool = await newPool({ kind: topKind });
    const [first, second] = pool.names;
    await pool.controllers.stop();
    await pool.block([second]);
    await expect.poll(async () => (await pool.scale(2)).status).toBe(200);
    const refusal = { status: 403, body: { message: expect.stringContaining(second) } };
    expect(await pool.scale(1)).toMatchObject(refusal);

    const finish = pool.controllers.hold(first);
    await pool.controllers.start();
    await until('the first Machine to terminate', async () => (await pool.machine(first)).metadata.deletionTimestamp);
    expect(await pool.scale(1)).toMatchObject(refusal);

    await pool.release([second]);
    await expect.poll(async () => (await pool.scale(1)).status).toBe(200);
    finish();
    await pool.settle(1);
    expect(removed(pool)).toEqual(drained([first, second]));
  });

  test.concurrent('the Machine gate catches a victim that the controller chose after the write', async ({ expect }) => {
    const pool = await newPool({ replicas: 2 });
    const [guessed, chosen] = pool.names;
    await pool.controllers.stop();
    await pool.block([chosen]);
    await expect.poll(async () => (await pool.scale(1)).status).toBe(200);
    await sandbox.api.delete(paths.drain(`node-${guessed}`));
    await expect.poll(() => pool.pins()).toEqual({});
    await pool.annotate(chosen, { [provider.pin]: 'yes' });

    await pool.controllers.start();
    await expect.poll(() => pool.controllers.refusals[0]).toMatchObject({ kind: 'Machine', name: chosen });
    await pool.release([chosen]);
    await pool.settle(1);
    expect(pool.controllers.removed).toEqual(drained([chosen]));
  });

  test.concurrent('a mistyped zero drains one wave, and each further wave has to be asked for', async ({ expect }) => {
    const pool = await newPool({ kind: topKind, nodeLabels: oneAtATime });
    const phases = async () => (await Promise.all(pool.names.map(phaseOf))).sort();
    await pool.occupy();
    expect((await pool.scale(0)).status).toBe(403);
    await expect.poll(phases).toEqual(['Drained', 'Queued', 'Queued']);

    // The coordinator has time for a whole other drain, and still starts no second wave.
    const bystander = await newPool({ replicas: 1 });
    await bystander.occupy();
    await bystander.scaleUntilDone(0);
    expect(await phases()).toEqual(['Drained', 'Queued', 'Queued']);
    expect(await pool.cordoned()).toHaveLength(1);

    await pool.scaleUntilDone(0);
    expect(removed(pool)).toEqual(drained(pool.names));
  });

  if (provider === openShift) return;

  test.concurrent(
    'a scale-down of more than a wave in mid-rollout ends, and no node goes undrained',
    async ({ expect }) => {
      const pool = await newPool({ kind: 'MachineDeployment', replicas: 4, nodeLabels: rolling });
      const [first, ...rest] = pool.names;
      await pool.block([first]);
      await pool.occupy(rest);
      await sandbox.api.patch(pool.owner, { spec: { template: { spec: { version: 'v2' } } } });
      await expect.poll(() => pool.controllers.refusals[0]).toMatchObject({ kind: 'Machine', name: first });

      expect((await pool.scale(2)).status).toBe(403);
      await pool.release([first]);
      await pool.scaleUntilDone(2);
      await expect.poll(async () => (await pool.machines()).map(({ spec }) => spec.version)).toEqual(['v2', 'v2']);
      expect(pool.controllers.removed).toEqual(drained(pool.controllers.removed.map(({ name }) => name)));
      expect(pool.controllers.refusals.filter(({ kind }) => kind === 'MachineSet')).toEqual([]);
      await expect.poll(() => pool.cordoned()).toEqual([]);
    },
  );

  test.concurrent("a NodePool's drain timeout counts before its Machines have it", async ({ expect }) => {
    const pool = await newPool({ kind: 'NodePool', replicas: 2, inPlace: true });
    await pool.block();
    await pool.controllers.stop();
    await sandbox.api.patch(pool.owner, { spec: { nodeDrainTimeout: '2s' } });
    await expect.poll(async () => (await pool.scale(1)).status).toBe(200);
    await pool.controllers.start();
    await pool.settle(1);
    expect(pool.controllers.removed).toMatchObject([{ name: pool.names[0], outcome: 'TimedOut' }]);
  });
});
