// `npm run test:controllers [job…]` runs the jobs of test/scenarios against the real controllers.
import { installYaml } from '../generate/manifests.js';
import { installTools, kubernetesTools } from '../sandbox/index.js';
import { jobs } from '../scenarios/jobs.js';
import { karpenterJobs } from '../scenarios/karpenter-jobs.js';
import { hasKarpenter, runKarpenter } from './karpenter.js';
import { continueWithLoopbackOnly } from './loopback-only.js';
import { runMachineJobs } from './machines.js';
import { findPrograms } from './programs.js';

const programs = findPrograms();
const ofMachines = [...jobs.map(({ id }) => id), 'autoscaler'];
const known = [...ofMachines, 'karpenter', ...karpenterJobs.map(({ id }) => `karpenter:${id}`)];
const ids = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = ids.find((id) => !known.includes(id));
if (unknown) {
  console.error(`There is no job "${unknown}". Choose from: ${known.join(', ')}`);
  process.exit(2);
}
await installTools(kubernetesTools());
// Helm may have to be fetched for this, which the namespace would not allow.
const withNodeGate = await installYaml({ gates: { karpenter: true } });
continueWithLoopbackOnly();

const problems = ids.some((id) => ofMachines.includes(id)) ? await runMachineJobs(programs, ids) : [];
const ofKarpenter = karpenterJobs.filter(({ id }) => ids.includes('karpenter') || ids.includes(`karpenter:${id}`));
if (ofKarpenter.length > 0) {
  if (hasKarpenter(programs)) problems.push(...(await runKarpenter(programs, ofKarpenter, withNodeGate)));
  else console.error('There is no karpenter, so its jobs are left out.');
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
