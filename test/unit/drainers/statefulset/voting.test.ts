import { expect, test } from 'vitest';
import { memberDrain, RecordingJob } from '../../../sandbox/guarded-set.js';
import { threeMembers } from '../../../sandbox/opensearch-scene.js';

function threeManagers() {
  const scene = threeMembers();
  scene.cluster.shards = [];
  scene.cluster.managers = ['data-0', 'data-1', 'data-2'];
  return scene;
}

test('a cluster manager with no shard is not drained while it votes', async () => {
  const { cluster, drainer, drained, reasons } = threeManagers();
  expect(await drainer.isEmpty(memberDrain('data-2').spec.target)).toBe(false);
  const drain = await drained();
  expect([cluster.voters(), await reasons(drain)]).toEqual([['id-data-0', 'id-data-1'], []]);
  cluster.votingExclusions = [];
  expect(await reasons(drain)).toEqual(['StillVoting']);
});

test('the last one is never drained', async () => {
  const { cluster, start, pass } = threeManagers();
  cluster.managers = ['data-2'];
  const run = start(memberDrain('data-2'));
  await pass(5);
  expect([run.end, run.job.reports.at(-1)!.blockers]).toMatchObject([undefined, [{ reason: 'StillVoting' }]]);
  expect(cluster.callsTo('POST /_cluster/voting')).toHaveLength(1);
});

test('one that is only evicted keeps its vote, and that proof allows no scale-down', async () => {
  const { cluster, drainer, drained } = threeManagers();
  const drain = await drained('data-2', memberDrain('data-2', { lastRequest: { serial: 1, time: '', podUid: 'uid' } }));
  expect(cluster.votingExclusions).toEqual([]);
  expect((await drainer.verify(drain, 'Complete', undefined, {})).blockers).toMatchObject([{ reason: 'StillVoting' }]);
});

test('no vote is taken that could not be recorded', async () => {
  const { cluster, drainer } = threeManagers();
  const job = new RecordingJob(memberDrain('data-2'));
  job.record = async ({ backend }) => {
    if (backend!.opensearch!.voting) throw new Error('the attempt is over');
  };
  await expect(drainer.evict(job)).rejects.toThrow('the attempt is over');
  expect(cluster.votingExclusions).toEqual([]);
});

test("an undo gives the vote back, and keeps other people's exclusions", async () => {
  const { cluster, drainer, drained } = threeManagers();
  cluster.votingExclusions = ['theirs'];
  const drains = [await drained('data-2'), await drained('data-1')];
  expect(cluster.votingExclusions).toEqual(['theirs', 'id-data-2', 'id-data-1']);
  await Promise.all(drains.map((drain) => drainer.undo(drain)));
  expect(cluster.votingExclusions).toEqual(['theirs']);
});

test('the list is not cleared while another excluded manager is still being removed', async () => {
  const { world, cluster, drainer, drained } = threeManagers();
  const [last] = [await drained('data-2'), await drained('data-1')];
  world.set.spec.replicas = 1;
  world.pods.delete('data-2');
  cluster.leave('data-2');
  await expect(drainer.undo(last)).rejects.toThrow(/data-1.*voting_config_exclusions/);
  expect(cluster.callsTo('DELETE')).toEqual([]);
  cluster.leave('data-1');
  await drainer.undo(last);
  expect(cluster.votingExclusions).toEqual(['id-data-1']);
});
