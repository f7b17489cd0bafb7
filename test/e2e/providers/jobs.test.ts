/** The jobs that `npm run test:controllers` gives to the real controllers, here against the simulated ones. */
import { beforeAll, test } from 'vitest';
import { useSandbox } from '../../sandbox/index.js';
import { bestCrds, installCrds, installSmallCrd, openShift, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { jobs, type Pace } from '../../scenarios/jobs.js';
import { policyFor, poolOptionsOf, prepareJob, runJob } from '../../scenarios/run-job.js';

const pace: Pace = { podStopMs: 600, timeoutSeconds: 4, failsAfter: '4s', blockedMs: 0, patienceMs: 90_000 };
const sandbox = useSandbox({ policy: policyFor(pace, 1) });
const newPool = usePools(sandbox, v1beta2);

beforeAll(() =>
  Promise.all([
    installCrds(sandbox.api, v1beta2, bestCrds),
    installCrds(sandbox.api, openShift, bestCrds),
    installSmallCrd(sandbox.api, v1beta2.apiVersion, 'MachineDrainRule'),
  ]),
);

test.concurrent.for(jobs.map((job) => [job.title, job] as const))('%s', async ([, job], { expect }) => {
  // A controller that has been refused does not try again for an hour, unless a write wakes it.
  const pool = await newPool({ ...poolOptionsOf(job, pace), firstRetryMs: 3_600_000 });
  const run = { sandbox, pool, pace, gated: true };
  await prepareJob(job, run);
  const { lostPods, newVms } = await runJob(job, run);

  if (job.losesPods) expect(lostPods).not.toEqual([]);
  else expect(lostPods).toEqual([]);
  if (job.id === 'recovery') expect(pool.controllers.removed).toEqual([]);
  if (job.id === 'shrink') expect(newVms).toBe(3);
  const ownDrains = [...pool.vms.values()].map(({ destroyed }) => destroyed?.drain);
  expect(ownDrains, 'the timeout must not run a second time').not.toContain('TimedOut');
  expect(pool.controllers.refusals.filter(({ kind }) => kind !== 'Machine')).toEqual([]);
});
