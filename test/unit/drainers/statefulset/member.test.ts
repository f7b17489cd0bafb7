import { describe, expect, test, vi } from 'vitest';
import { type GuardedSet, memberDrain, setUid } from '../../../sandbox/guarded-set.js';
import { threeMembers } from '../../../sandbox/opensearch-scene.js';
import { excludeIds, StandInCluster } from '../../../sandbox/opensearch-stand-in.js';

const deletionTimestamp = '2026-01-01T00:00:00Z';
const request = { serial: 1, time: deletionTimestamp };

describe('the live check', () => {
  test("does not take one member's drain for another's", async () => {
    const { drained, reasons } = threeMembers();
    const drain = await drained('data-2');
    expect(await reasons(drain)).toEqual([]);
    expect(await reasons(memberDrain('data-1', drain.status))).toEqual(['DataRemaining', 'NotExcluded']);
  });

  test('counts a shard that is moving to the member', async () => {
    const { cluster, drained, reasons } = threeMembers();
    const drain = await drained();
    cluster.shards[0].target = 'data-2';
    expect(await reasons(drain)).toEqual(['DataRemaining']);
  });

  test('takes an absent member for drained only while the cluster is not red', async () => {
    const { cluster, drainer, reasons } = threeMembers();
    const drain = memberDrain('data-2');
    cluster.leave('data-2');
    expect(await reasons(drain)).toEqual(['ClusterRed']);
    expect(await drainer.isEmpty(drain.spec.target)).toBe(false);
    for (const copy of cluster.shardsOn('data-2')) copy.primary = false;
    expect(await reasons(drain)).toEqual([]);
    expect(await drainer.isEmpty(drain.spec.target)).toBe(true);
  });

  test('sees a member leave between the health and the routing table', async () => {
    const { cluster, reasons } = threeMembers();
    cluster.leave('data-2');
    cluster.intercept = (_call, honest) => ({ status: 200, text: honest().text.replace('"red"', '"green"') });
    expect(await reasons(memberDrain('data-2'))).toEqual(['ClusterRed']);
  });

  test('does not take absence from another cluster for a drain, even while the pod is down', async () => {
    const { world } = threeMembers();
    const drainer = world.drainer(new StandInCluster(['data-warm-0', 'metrics-2']));
    const wrong = { blockers: [{ reason: 'WrongCluster' }] };
    expect(await drainer.verify(memberDrain('data-2'), 'Complete')).toMatchObject(wrong);
    world.pods.delete('data-2');
    world.set.status = { readyReplicas: 2 };
    expect(await drainer.verify(memberDrain('data-2'), 'Complete')).toMatchObject(wrong);
  });

  test('asks nothing of OpenSearch for TimedOut', async () => {
    const { cluster, drainer } = threeMembers();
    expect(await drainer.verify(memberDrain('data-2'), 'TimedOut')).toMatchObject({ uid: setUid, blockers: [] });
    expect(cluster.calls).toEqual([]);
  });

  test('shares one poll among those who ask together', async () => {
    const { cluster, reasons } = threeMembers();
    await Promise.all(['data-0', 'data-1', 'data-2'].map((name) => reasons(memberDrain(name))));
    expect(cluster.calls).toHaveLength(3);
  });

  test('never rests on a poll that began before the call', async () => {
    const { cluster, drained, reasons } = threeMembers();
    const drain = await drained();
    cluster.intercept = (_call, honest) => {
      const reply = honest();
      return new Promise((resolve) => setTimeout(resolve, 100, reply));
    };
    const early = reasons(drain);
    await vi.advanceTimersByTimeAsync(250);
    cluster.addIndex('late', ['data-2']);
    const late = reasons(drain);
    await vi.advanceTimersByTimeAsync(1000);
    expect([await early, await late]).toEqual([[], ['DataRemaining']]);
  });

  test('keeps a failed drain blocked until its shards have somewhere to go', async () => {
    const { cluster, drainer } = threeMembers();
    const blockers = [{ kind: 'Pod', name: 'data-2', reason: 'ShardsCannotMove', message: '' }];
    const failed = memberDrain('data-2', { phase: 'Failed', blockers });
    cluster.settings.persistent[excludeIds] = 'id-data-0,id-data-1';
    expect(await drainer.blockersCleared(failed)).toBe(false);
    cluster.join('data-3');
    expect(await drainer.blockersCleared(failed)).toBe(true);
  });
});

describe('a member', () => {
  test('is still there without its pod, while its set wants it', async () => {
    const { world, drainer } = threeMembers();
    world.pods.delete('data-2');
    expect(await drainer.observe(memberDrain('data-2'))).toEqual({
      uid: setUid,
      leaving: false,
      hasOwnChanges: false,
      settings: world.policy,
    });
  });

  test("has the timeout of its set's entry in the policy", async () => {
    const { world, drainer } = threeMembers();
    world.policy.statefulSets[0].timeout = '6h';
    expect((await drainer.observe(memberDrain('data-2')))!.settings.timeout).toBe('6h');
  });

  test.each([
    ['a scale-down', (world: GuardedSet) => (world.set.spec.replicas = 2)],
    ['a moved start', (world: GuardedSet) => (world.set.spec.ordinals = { start: 3 })],
    ['a deletion in the foreground', (world: GuardedSet) => (world.set.metadata.deletionTimestamp = deletionTimestamp)],
    ['a deletion in the background', (world: GuardedSet) => (world.set = undefined)],
  ])('is leaving after %s, until both its pod and its node have gone', async (_name, removal) => {
    const { world, cluster, drainer, drained } = threeMembers();
    const drain = await drained();
    removal(world);
    expect(await drainer.observe(drain)).toMatchObject({ uid: setUid, leaving: true, hasOwnChanges: true });
    world.pods.delete('data-2');
    expect(await drainer.observe(drain)).toMatchObject({ uid: setUid, leaving: true });
    cluster.leave('data-2');
    cluster.intercept = () => Promise.reject(new Error('down'));
    await expect(drainer.observe(drain)).rejects.toThrow('down');
    cluster.intercept = undefined;
    expect(await drainer.observe(drain)).toBeUndefined();
  });

  test('that was evicted is leaving until its pod has been replaced', async () => {
    const { world, drainer } = threeMembers();
    const drain = memberDrain('data-2', { lastRequest: { ...request, podUid: 'uid-of-data-2' } });
    expect(await drainer.observe(drain)).toMatchObject({ leaving: false });
    world.pods.get('data-2').metadata.deletionTimestamp = deletionTimestamp;
    expect(await drainer.observe(drain)).toMatchObject({ leaving: true });
    world.pods.delete('data-2');
    expect(await drainer.observe(drain)).toMatchObject({ leaving: true });
    world.addPod('data-2', 'replacement');
    expect(await drainer.observe(drain)).toBeUndefined();
  });

  test('has its drain revoked by a scale-down and up that nobody saw, and not by a restart', async () => {
    const { world, drainer } = threeMembers();
    const lastRequest = { ...request, generation: 1 };
    const drain = memberDrain('data-2', {
      phase: 'Drained',
      origin: 'Denial',
      proofUids: ['uid-of-data-2'],
      lastRequest,
    });
    world.addPod('data-2', 'replacement');
    world.set.metadata.generation = 2;
    expect(await drainer.observe(drain)).toMatchObject({ revoked: undefined, isNewerThanRequest: undefined });
    world.set.metadata.generation = 3;
    expect(await drainer.observe(drain)).toMatchObject({
      revoked: expect.stringContaining('scaled'),
      isNewerThanRequest: true,
    });
  });

  test('is gone once it is orphaned, and was never there under a name with no ordinal', async () => {
    const { world, drainer } = threeMembers();
    expect(await drainer.observe(memberDrain('data'))).toBeUndefined();
    world.set = undefined;
    world.pods.get('data-2').metadata.ownerReferences = [];
    expect(await drainer.observe(memberDrain('data-2'))).toBeUndefined();
  });
});
