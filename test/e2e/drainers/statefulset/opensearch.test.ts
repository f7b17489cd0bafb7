import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { paths, until, useSandbox, type Json } from '../../../sandbox/index.js';
import { findOpenSearch } from '../../../sandbox/opensearch-home.js';
import { guardedLabels, Operator } from '../../../sandbox/opensearch-operator.js';
import { excludeIds } from '../../../sandbox/opensearch-stand-in.js';
import { OpenSearch } from '../../../sandbox/opensearch.js';

const bin = await findOpenSearch();
const members = ['data-0', 'data-1', 'data-2'];
const documents = 300;
const excludeNames = 'cluster.routing.allocation.exclude._name';
const allocation = 'cluster.routing.allocation.enable';

describe.skipIf(!bin)('a StatefulSet of three real OpenSearch members', () => {
  const search = new OpenSearch(members);
  let started: Promise<void>;
  // The members start while the sandbox does. A later hook reports their failure.
  beforeAll(() => void (started = search.start(bin!)).catch(() => {}));
  const sandbox = useSandbox();
  const operator = new Operator(sandbox, 'search');
  const last = operator.drainOf('data-2');
  let ids: Record<string, string>;

  const set = (settings: Json) => search.call('PUT', '/_cluster/settings', settings);
  const excluded = async () => (await search.settings()).persistent[excludeIds]?.split(',').sort() ?? [];
  const pod = (name: string) => sandbox.api.find(paths.pod('search', name));
  const proofOn = async (name: string) =>
    JSON.parse((await pod(name))?.metadata.annotations?.['draingate.io/drained'] ?? 'null');
  const label = (labels: Json) => sandbox.api.patch('/api/v1/namespaces/search', { metadata: { labels } });
  const load = () => search.load('logs', { shards: 3, documents });

  async function drainLast() {
    expect((await operator.put(2)).status).toBe(403);
    await operator.putUntilAccepted(2, { dryRun: true });
  }

  beforeAll(async () => {
    await started;
    ids = await search.members();
    await sandbox.setPolicy({ statefulSets: [{ namespace: 'search', opensearch: { url: search.url } }] });
    sandbox.kubelets.pods.launch = async ({ metadata }) => search.launch(metadata.name);
    const scene = await sandbox.scene('search', guardedLabels);
    await scene.node();
    await scene.statefulSet('data', { replicas: 3 });
  });
  afterAll(() => search.stop());

  beforeEach(async () => {
    search.keptDown.clear();
    await label(guardedLabels);
    await operator.put(3);
    await search.waitForMembers(members);
    await sandbox.api.delete(paths.drain());
    await until('the Drains to go', async () => (await sandbox.api.list(paths.drain())).length === 0);
    expect(await excluded()).not.toContain(ids['data-2']);
    await search.call('DELETE', '/*?expand_wildcards=all');
    await set({ persistent: { '*': null }, transient: { '*': null } });
  }, 120_000);

  test('keeps every document through 3 → 2 → 1, keeps the last member, and fills new members again', async () => {
    await load();
    const first = await operator.putUntilAccepted(2);
    const second = await operator.putUntilAccepted(1);
    expect(first[0]).toContain('data-2');
    expect(second[0]).toContain('data-1');
    await search.waitForMembers(['data-0']);
    expect(await search.count('logs')).toBe(documents);
    await expect.poll(excluded).toEqual([]);

    expect((await operator.put(0)).status).toBe(403);
    expect((await operator.blocker('data-0', 'ShardsCannotMove')).message).toContain('no other data node');
    await expect.poll(async () => (await operator.put(0)).body.message).toMatch(/3 shards \([\d.]+ KiB\) left/);
    await sandbox.api.delete(paths.drain(operator.drainOf('data-0')));

    expect((await operator.put(3)).status).toBe(200);
    await search.waitForMembers(members);
    expect(await search.members()).toEqual(ids);
    // A gate writes a repeated denial late, and may do so after the scale-up.
    const removed = operator.drainOf('data-1');
    const serial = (await sandbox.api.get(paths.drain(removed))).status.lastRequest.serial + 1;
    await sandbox.api.patch(`${paths.drain(removed)}/status`, { status: { lastRequest: { serial } } });
    const { status } = await sandbox.waitForDrain(removed, (drain) => drain.status.handledRequest >= serial);
    expect(status).toMatchObject({ attempt: 1, goneTime: expect.any(String) });
    for (const member of members)
      await expect.poll(() => search.shardsOn(member)).toMatchObject([{ state: 'STARTED' }]);
  });

  test('excludes two victims in one write, and empties them of hidden and closed indices too', async () => {
    await search.load('.hidden', { shards: 3, settings: { hidden: true } });
    await search.load('closed-2026.01', { shards: 3 });
    await search.call('POST', '/closed-2026.01/_close?wait_for_active_shards=all');
    const before = await search.settingsWrites();

    expect((await operator.put(1)).body.message).toMatch(/data-1[^]*data-2/);
    await operator.putUntilAccepted(1, { dryRun: true });
    expect(await search.shardsOn('data-0')).toHaveLength(6);
    expect((await search.settingsWrites()) - before).toBe(1);
    expect(await excluded()).toEqual([ids['data-1'], ids['data-2']].sort());
    for (const member of ['data-1', 'data-2']) {
      expect(await proofOn(member)).toMatchObject({ uid: (await pod(member)).metadata.uid, outcome: 'Complete' });
    }
  });

  test("outlasts the operator's list of names and an erased exclusion, and leaves other people's alone", async () => {
    await load();
    await set({ persistent: { [allocation]: 'none', [excludeIds]: 'retired' } });
    await operator.put(2);
    expect((await operator.blocker('data-2', 'ShardsCannotMove')).message).toContain(`${allocation}=none`);

    await set({ transient: { [excludeNames]: 'data-14' } });
    await set({ persistent: { [excludeIds]: 'retired' } });
    await expect.poll(excluded).toContain(ids['data-2']);
    await set({ transient: { [excludeIds]: 'masking' }, persistent: { [allocation]: null } });
    await operator.putUntilAccepted(2, { dryRun: true });
    expect(await search.shardsOn('data-2')).toEqual([]);

    expect((await sandbox.cli('cancel', 'pod/data-2', '-n', 'search')).code).toBe(0);
    await expect
      .poll(() => search.settings())
      .toEqual({
        persistent: { [excludeIds]: 'retired' },
        transient: { [excludeIds]: 'masking', [excludeNames]: 'data-14' },
      });
    expect(await proofOn('data-2')).toBeNull();
  });

  test("names the remedy when the operator's rolling restart has left allocation at primaries", async () => {
    const onlyOn = (names: string | null) => ({ 'routing.allocation.include._name': names });
    await search.load('logs', { shards: 1, settings: onlyOn('data-0') });
    await search.call('PUT', '/logs/_settings', { index: { ...onlyOn('data-0,data-2'), number_of_replicas: 1 } });
    await search.call('GET', '/_cluster/health?wait_for_status=green&wait_for_no_relocating_shards=true');
    await set({ transient: { [allocation]: 'primaries' } });
    await search.call('PUT', '/logs/_settings', { index: onlyOn(null) });
    const remedy = new RegExp(`${allocation}=primaries.*set ${allocation} to null`);
    await expect.poll(async () => (await operator.put(2)).body.message).toMatch(remedy);

    await set({ transient: { [allocation]: null } });
    await operator.putUntilAccepted(2, { dryRun: true });
  });

  test('refuses a proof once a shard has landed on the member, and drains again', async () => {
    await load();
    await drainLast();
    // The gate must not depend on the coordinator having noticed, so both are frozen while the shard lands.
    const [replica] = sandbox.replicas.running;
    replica.process.kill('SIGSTOP');
    try {
      await set({ persistent: { [excludeIds]: null, 'cluster.routing.rebalance.enable': 'none' } });
      await search.load('late', { shards: 1, settings: { 'routing.allocation.require._name': 'data-2' } });
      await set({ persistent: { [excludeIds]: ids['data-2'] } });
    } finally {
      replica.process.kill('SIGCONT');
    }
    expect((await operator.put(2)).status).toBe(403);
    expect((await operator.blocker('data-2', 'ShardsCannotMove')).message).toMatch(/index late .*\(filter\)/);
    expect(await proofOn('data-2')).toBeNull();

    await search.call('PUT', '/late/_settings', { 'index.routing.allocation.require._name': null });
    await operator.putUntilAccepted(2, { dryRun: true });
    expect(await search.shardsOn('data-2')).toEqual([]);
  });

  test('holds a member that restarts with data on it, and drains it when it is back', async () => {
    await load();
    await set({ persistent: { [allocation]: 'none' } });
    await operator.put(2);
    await expect.poll(excluded).toEqual([ids['data-2']]);
    search.keptDown.add('data-2');
    await sandbox.api.delete(paths.pod('search', 'data-2'));
    await operator.blocker('data-2', 'ClusterRed');
    expect((await operator.put(2)).status).toBe(403);

    search.keptDown.clear();
    await set({ persistent: { [allocation]: null } });
    await operator.putUntilAccepted(2, { dryRun: true });
    expect(await search.shardsOn('data-2')).toEqual([]);
    expect(await search.count('logs')).toBe(documents);

    const { uid } = await proofOn('data-2');
    await sandbox.api.delete(paths.pod('search', 'data-2'));
    await expect.poll(async () => (await proofOn('data-2'))?.uid ?? uid).not.toBe(uid);
    await operator.putUntilAccepted(2, { dryRun: true });
    expect(await excluded()).toEqual([ids['data-2']]);
  });

  test('takes no proof on trust while OpenSearch is down', async () => {
    await load();
    await drainLast();
    search.keptDown.add('data-0');
    await search.kill('data-0');
    expect((await operator.put(2)).body.message).toContain('OpenSearch cannot be read');
    expect((await operator.put(2, { dryRun: true })).status).toBe(403);

    search.keptDown.clear();
    await operator.putUntilAccepted(2, { dryRun: true });
    expect(await excluded()).toEqual([ids['data-2']]);
  });

  test('drains a member before its eviction, and lifts the exclusion after a crash', async () => {
    await load();
    const { metadata } = await sandbox.api.patch(paths.pod('search', 'data-2'), {
      metadata: { finalizers: ['sandbox.test/hold'] },
    });
    expect((await operator.evict('data-2')).status).toBe(429);
    await sandbox.waitForDrain(last, 'Drained');
    await expect.poll(async () => (await operator.evict('data-2')).status).toBe(201);
    await sandbox.replicas.stopAll('SIGKILL');
    await sandbox.replicas.releaseLease();
    await search.waitForMembers(['data-0', 'data-1']);
    expect(await search.count('logs')).toBe(documents);
    expect(await excluded()).toEqual([ids['data-2']]);

    await sandbox.api.patch(paths.pod('search', 'data-2'), { metadata: { finalizers: null } });
    await expect.poll(async () => (await pod('data-2'))?.metadata.uid ?? metadata.uid).not.toBe(metadata.uid);
    await sandbox.replicas.start();
    await expect.poll(excluded, { timeout: 60_000 }).toEqual([]);
    await expect.poll(() => search.shardsOn('data-2')).toHaveLength(1);
  });

  test('keeps its quorum from three cluster managers to one, and has no voting exclusion left', async () => {
    const others = members.slice(1);
    for (const name of others) search.managers.add(name);
    await Promise.all(others.map((name) => search.kill(name)));
    const voters = async () => (await search.coordination()).last_committed_config.sort();
    await expect.poll(voters, { timeout: 100_000 }).toEqual(Object.values(ids).sort());
    search.managers.clear();

    expect((await operator.put(1)).status).toBe(403);
    await operator.putUntilAccepted(1, { dryRun: true });
    expect(await voters()).toEqual([ids['data-0']]);
    await operator.putUntilAccepted(1);
    await search.waitForMembers(['data-0']);
    for (const name of others) await sandbox.waitForDrain(operator.drainOf(name), ({ status }) => !status.backend);
    expect([(await search.coordination()).voting_config_exclusions, await excluded()]).toEqual([[], []]);
    await load();
    expect(await search.count('logs')).toBe(documents);

    await search.call('DELETE', '/logs');
    expect((await operator.put(0)).status).toBe(403);
    await operator.blocker('data-0', 'StillVoting');
    await sandbox.cli('cancel', 'pod/data-0', '-n', 'search');
    await expect.poll(async () => (await search.coordination()).voting_config_exclusions).toEqual([]);
  }, 240_000);

  // Last, because it leaves two members stopped, and they are slow to start.
  test('loses documents in the same replay without the gate, and an absent member is then not drained', async () => {
    await load();
    await label({ 'draingate.io/statefulsets': null });
    await operator.putUntilAccepted(2, { dryRun: true });
    expect([await operator.putUntilAccepted(2), await operator.putUntilAccepted(1)]).toEqual([[], []]);
    await search.waitForMembers(['data-0']);
    expect(await search.count('logs')).toBeLessThan(documents / 2);

    search.keptDown.add('data-1').add('data-2');
    await label(guardedLabels);
    await operator.put(3);
    await expect.poll(async () => (await operator.put(2, { dryRun: true })).status).toBe(403);
    expect((await operator.put(2)).status).toBe(403);
    expect((await operator.blocker('data-2', 'ClusterRed')).message).toContain('allocation/explain');
  });
});
