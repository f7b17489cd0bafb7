import { expect, onTestFinished } from 'vitest';
import type { Drain } from '../../src/api/drain.js';
import type { StatefulSetDrainer } from '../../src/drainers/statefulset/drainer.js';
import { RecordingJob } from './guarded-set.js';

export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 45_000 });

/** Runs a member's drain in real time, until it ends or the test does. */
export function startDrain(drainer: StatefulSetDrainer, drain: Drain, siblings?: Drain[]) {
  const job = new RecordingJob(drain, siblings);
  const ended = drainer.evict(job);
  const settled = ended.catch(() => {});
  onTestFinished(() => (job.abort(), settled));
  return { job, ended };
}
