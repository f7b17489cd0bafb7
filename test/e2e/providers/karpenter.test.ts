/** The jobs that `npm run test:controllers` gives to the real Karpenter, here against the simulated one. */
import { afterAll, beforeAll, describe, test } from 'vitest';
import { installYaml } from '../../generate/manifests.js';
import { useSandbox } from '../../sandbox/index.js';
import { SimulatedKarpenter } from '../../sandbox/karpenter/simulator.js';
import { admitPlaceholders, karpenterJobs, karpenterPolicy, runKarpenterJob } from '../../scenarios/karpenter-jobs.js';
import type { Stage } from '../../scenarios/karpenter-pool.js';

const pace = { podStopMs: 600, expireAfter: '10s', graceSeconds: 600, leadSeconds: 10, patienceMs: 60_000 };
const sandbox = useSandbox({ audit: true });
let stage: Stage;

beforeAll(async () => {
  await admitPlaceholders(sandbox);
  stage = { sandbox, pace, karpenter: await SimulatedKarpenter.start(sandbox.api, sandbox.kubelets) };
});
afterAll(() => stage?.karpenter.stop());

describe.each([
  ['by default', 'default', false],
  ['with gates.karpenter', 'gated', true],
])('%s', (_, round, hasNodeGate) => {
  beforeAll(async () => {
    if (hasNodeGate) {
      await sandbox.replicas.shutDown();
      await sandbox.install(await installYaml({ gates: { karpenter: true } }));
      await sandbox.replicas.start();
    }
    await sandbox.setPolicy(karpenterPolicy(round));
  });

  for (const job of karpenterJobs) {
    test(job.title, { concurrent: !job.runsAlone }, () => runKarpenterJob(job, stage, round, hasNodeGate));
  }
});
