import { describe, expect, test, vi } from 'vitest';
import { memberDrain, RecordingJob } from '../../../sandbox/guarded-set.js';
import { threeMembers } from '../../../sandbox/opensearch-scene.js';
import { excludeIds } from '../../../sandbox/opensearch-stand-in.js';

describe('draining', () => {
  test('shows shards and bytes left, and ends only when the relocations have', async () => {
    const { cluster, start, pass } = threeMembers();
    const run = start(memberDrain('data-2'));
    await pass(1);
    expect(cluster.shardsOn('data-2').map(({ target }) => target)).toEqual(['data-1', 'data-1']);
    expect(run.end).toBeUndefined();
    expect(run.job.reports.at(-1)).toMatchObject({
      message: '2 shards (2 MiB) left',
      blockers: [{ kind: 'Pod', name: 'data-2', reason: 'DataRemaining' }],
    });
    await pass(1);
    expect(run.end).toBe('empty');
  });

  test('sets no exclusion that it could not record', async () => {
    const { cluster, drainer } = threeMembers();
    const job = new RecordingJob(memberDrain('data-2'));
    job.record = () => Promise.reject(new Error('the attempt is over'));
    await expect(drainer.evict(job)).rejects.toThrow('the attempt is over');
    expect(cluster.callsTo('PUT')).toEqual([]);
  });

  test('sets no exclusion for a job that was aborted while it recorded', async () => {
    const { cluster, drainer } = threeMembers();
    const job = new RecordingJob(memberDrain('data-2'));
    job.record = async () => job.abort();
    await expect(drainer.evict(job)).rejects.toThrow('aborted');
    expect(cluster.callsTo('PUT')).toEqual([]);
  });

  test('ends as soon as it is aborted, although the cluster is silent', async () => {
    const { cluster, start } = threeMembers();
    cluster.intercept = () => new Promise(() => {});
    const run = start(memberDrain('data-2'));
    await vi.advanceTimersByTimeAsync(1000);
    run.job.abort();
    await vi.advanceTimersByTimeAsync(0);
    expect(run.end).toEqual(new Error('aborted'));
  });

  test('excludes the victims of one request in one write, even when one starts late', async () => {
    const { cluster, start, pass } = threeMembers();
    const [one, two] = [memberDrain('data-1'), memberDrain('data-2')];
    const first = start(two, [one]);
    await pass(3);
    expect(cluster.excluded()).toEqual([]);
    const second = start(one, [two]);
    await pass(4);
    expect([first.end, second.end]).toEqual(['empty', 'empty']);
    expect(cluster.callsTo('PUT').map(({ body }) => body)).toEqual([
      { persistent: { [excludeIds]: 'id-data-2,id-data-1' } },
    ]);
  });

  test('waits for no sibling that is absent or cancelled, and not for long for one that stays queued', async () => {
    const { cluster, start, pass } = threeMembers();
    start(memberDrain('data-2'), [memberDrain('data-3'), memberDrain('data-1', { phase: 'Cancelled' })]);
    start(memberDrain('data-1'), [memberDrain('data-0', { phase: 'Queued' })]).job.abort();
    await pass(1);
    expect(cluster.excluded()).toEqual(['id-data-2']);
    start(memberDrain('data-1'), [memberDrain('data-0', { phase: 'Queued' })]);
    await pass(11);
    expect(cluster.excluded()).toEqual(['id-data-2', 'id-data-1']);
  });

  test('does not exclude a sibling that was aborted after it had recorded', async () => {
    const { cluster, start, pass } = threeMembers();
    const [one, two] = [memberDrain('data-1'), memberDrain('data-2')];
    const aborted = start(one, [two]);
    await pass(1);
    aborted.job.abort();
    one.status!.phase = 'Cancelled';
    start(two, [one]);
    await pass(1);
    expect(one.status!.backend).toBeDefined();
    expect(cluster.excluded()).toEqual(['id-data-2']);
  });

  test('polls once a second for all victims, and repeats itself while nothing changes', async () => {
    const { cluster, start } = threeMembers();
    const runs = ['data-0', 'data-1', 'data-2'].map((name) => start(memberDrain(name)));
    await vi.advanceTimersByTimeAsync(1500);
    const before = cluster.callsTo('GET /_cluster/state').length;
    await vi.advanceTimersByTimeAsync(30_000);
    expect(cluster.callsTo('GET /_cluster/state').length - before).toBe(30);
    const reports = runs[2].job.reports.slice(1);
    expect(new Set(reports.map((report) => JSON.stringify(report))).size).toBe(1);
    expect(reports[0].blockers).toMatchObject([
      { reason: 'ShardsCannotMove', message: expect.stringContaining('data-0, data-1 (filter): the node is excluded') },
    ]);
  });

  test('leaves a slow cluster alone for four times as long as a poll took', async () => {
    const { cluster, drainer, start } = threeMembers();
    cluster.intercept = ({ url }, honest) =>
      url.includes('/state') ? new Promise((resolve) => setTimeout(resolve, 2000, honest())) : honest();
    start(memberDrain('data-2'));
    await vi.advanceTimersByTimeAsync(5000);
    cluster.calls.length = 0;
    await vi.advanceTimersByTimeAsync(60_000);
    expect(cluster.callsTo('GET /_cluster/state')).toHaveLength(6);
    expect(drainer.pollMs).toBe(8000);
  });

  test('writes at most once a poll to a cluster that forgets every write', async () => {
    const { cluster, start, pass } = threeMembers();
    cluster.intercept = (call, honest) =>
      call.method === 'PUT' ? { status: 200, text: '{"acknowledged":true}' } : honest();
    const { job } = start(memberDrain('data-2'));
    await pass(5);
    expect(cluster.callsTo('PUT')).toHaveLength(6);
    expect(job.reports.at(-1)!.blockers.map(({ reason }) => reason)).toContain('NotExcluded');
  });

  test('lifts the old ID of a member that comes back on a new volume', async () => {
    const { cluster, drained, reasons } = threeMembers();
    const drain = await drained();
    cluster.join('data-2', 'fresh');
    expect(await reasons(drain)).toEqual(['NotExcluded']);
    await drained('data-2', drain);
    expect(cluster.excluded()).toEqual(['fresh']);
  });
});

describe('undoing', () => {
  const lift = `curl -X PUT http://127.0.0.1:9200/_cluster/settings --json '{"persistent":{"${excludeIds}":null}}'`;

  test.each([
    ['no list', {}, {}],
    ["other people's IDs", { [excludeIds]: 'a,b' }, {}],
    ['the same ID, listed by someone else', { [excludeIds]: 'id-data-2' }, {}],
    ['a transient list', { [excludeIds]: 'a' }, { [excludeIds]: 'b' }],
    ['the same ID in a transient list', {}, { [excludeIds]: 'id-data-2' }],
    ['an empty transient list that masks the persistent one', { [excludeIds]: 'id-data-1' }, { [excludeIds]: '' }],
  ])('leaves the settings as they were, given %s', async (_name, persistent, transient) => {
    const { cluster, drainer, drained } = threeMembers();
    Object.assign(cluster.settings, structuredClone({ persistent, transient }));
    const drain = await drained();
    expect(cluster.excluded()).toContain('id-data-2');
    await drainer.undo(drain);
    await drainer.undo(drain);
    expect(cluster.settings).toEqual({ persistent, transient });
  });

  test('covers a transient list that appeared after the proof', async () => {
    const { cluster, drainer, drained, reasons } = threeMembers();
    const drain = await drained();
    cluster.settings.transient[excludeIds] = 'theirs';
    expect(await reasons(drain)).toEqual(['NotExcluded']);
    await drainer.undo(await drained('data-2', drain));
    expect(cluster.settings).toEqual({ persistent: {}, transient: { [excludeIds]: 'theirs' } });
  });

  test('of two members at once loses neither change', async () => {
    const { cluster, drainer, drained } = threeMembers();
    const drains = [await drained('data-2'), await drained('data-1')];
    await Promise.all(drains.map((drain) => drainer.undo(drain)));
    expect(cluster.excluded()).toEqual([]);
  });

  test('removes the proof and the exclusion from another process, after the policy has dropped the set', async () => {
    const { world, cluster, drainer, drained } = threeMembers();
    const drain = await drained();
    await (await drainer.verify(drain, 'Complete')).annotated!.setProof('proof');
    expect(world.pods.get('data-2').metadata.annotations).toEqual({ 'draingate.io/drained': 'proof' });
    world.policy = { ...world.policy, statefulSets: [] };
    await world.drainer(cluster).undo(drain);
    expect(world.pods.get('data-2').metadata.annotations).toEqual({});
    expect(cluster.excluded()).toEqual([]);
  });

  test('keeps failing while the cluster is unreachable, and gives the command that lifts the exclusion', async () => {
    const { world, cluster, drainer, drained } = threeMembers();
    const drain = await drained();
    cluster.intercept = () => Promise.reject(new Error('down'));
    const blocker = { reason: 'Unreachable', message: expect.stringContaining(lift) };
    await expect(drainer.undo(drain)).rejects.toMatchObject({ blocker });
    expect(world.created).toEqual([]);
  });

  test('leaves that command in an Event and a record once the namespace has gone', async () => {
    const { world, cluster, drainer, drained } = threeMembers();
    const drain = await drained();
    cluster.intercept = () => Promise.reject(new Error('down'));
    world.namespace = undefined;
    await drainer.undo(drain);
    const message = expect.stringContaining(lift);
    expect(world.created).toMatchObject([
      { type: 'Warning', reason: 'Leftover', message },
      { kind: 'AuditRecord', spec: { action: 'Leftover', message, victims: [{ name: 'data-2' }] } },
    ]);
  });

  test('writes nothing without the Lease', async () => {
    const { world, cluster, drained } = threeMembers();
    const drain = await drained();
    const deposed = world.drainer(cluster, () => {
      throw new Error('the Lease has been lost');
    });
    await expect(deposed.undo(drain)).rejects.toThrow('the Lease has been lost');
    expect(cluster.excluded()).toEqual(['id-data-2']);
  });
});
