import { expect, onTestFinished, vi } from 'vitest';
import type { Drain } from '../../src/api/drain.js';
import { GuardedSet, memberDrain, RecordingJob } from './guarded-set.js';
import { StandInCluster } from './opensearch-stand-in.js';

/** A drainer over three members in memory, on fake timers. data-2 holds two shards, and the others one each. */
export function threeMembers() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const world = new GuardedSet();
  const cluster = new StandInCluster(['data-0', 'data-1', 'data-2']);
  cluster.addIndex('logs', ['data-0', 'data-1', 'data-2', 'data-2']);
  const drainer = world.drainer(cluster);

  function start(drain: Drain, siblings?: Drain[]) {
    const job = new RecordingJob(drain, siblings);
    const run = { job, end: undefined as unknown };
    drainer.evict(job).then(
      () => (run.end = 'empty'),
      (error) => (run.end = error),
    );
    return run;
  }
  /** Each second, the cluster takes one step. */
  async function pass(seconds: number) {
    for (let n = 0; n < seconds; n++) {
      await vi.advanceTimersByTimeAsync(500);
      cluster.step();
      await vi.advanceTimersByTimeAsync(500);
    }
  }
  async function drained(name = 'data-2', drain = memberDrain(name)) {
    const run = start(drain);
    await pass(4);
    expect(run.end).toBe('empty');
    return drain;
  }
  const reasons = async (drain: Drain) =>
    (await drainer.verify(drain, 'Complete')).blockers.map(({ reason }) => reason);
  return { world, cluster, drainer, start, pass, drained, reasons };
}
