// Karpenter with its kwok provider, which creates Nodes for the sandbox's kubelets. It has a control plane of its own.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Child, freePort, paths, sleep, startSandbox, until, type Sandbox } from '../sandbox/index.js';
import { KARPENTER, type Karpenter } from '../sandbox/karpenter/objects.js';
import {
  admitPlaceholders,
  karpenterPolicy,
  runKarpenterJob,
  type KarpenterJob,
  type Outcome,
} from '../scenarios/karpenter-jobs.js';
import type { Stage } from '../scenarios/karpenter-pool.js';
import { readYamlFolder, writeLogs } from './programs.js';

const pace = { podStopMs: 20_000, expireAfter: '40s', graceSeconds: 60, leadSeconds: 25, patienceMs: 150_000 };
const MAX_RATIO = 1.1;
/** It sends a taint four times before it gives that try up. */
const REVIEWS_OF_ONE_TRY = 4;
/** It looks every 10 s, and checks its choice again after 15 s. */
const ROUND_MS = 28_000;

type Round = Map<KarpenterJob, Outcome | Error>;

export const hasKarpenter = (programs: string) => existsSync(join(programs, 'karpenter'));

/** Its metrics and health ports listen on every address, so the caller must be in a namespace with only loopback. */
async function startKarpenter(sandbox: Sandbox, programs: string): Promise<Karpenter & { child: Child }> {
  const { api, kubelets } = sandbox;
  await api.applyAll(readYamlFolder(join(programs, 'karpenter-crds')));
  const nodeClass = { apiVersion: 'karpenter.kwok.sh/v1alpha1', kind: 'KWOKNodeClass', metadata: { name: 'default' } };
  await api.create({ ...nodeClass, spec: { nodeRegistrationDelay: '3s' } });
  const stopWatching = await api.watch(paths.node(), (type, node) => {
    if (type === 'ADDED' && node.spec.providerID?.startsWith('kwok://')) kubelets.adopt(node).catch(console.error);
  });
  const healthPort = await freePort();
  const child = new Child(
    join(programs, 'karpenter'),
    ['--disable-leader-election=true', `--health-probe-port=${healthPort}`, `--metrics-port=${await freePort()}`],
    { env: { KUBECONFIG: sandbox.userKubeconfig(KARPENTER, ['system:masters']) } },
  );
  const isReady = async () => {
    child.assertRunning();
    return (await fetch(`http://127.0.0.1:${healthPort}/readyz`).catch(() => undefined))?.ok;
  };
  await until(() => `Karpenter:\n${child.tail()}`, isReady, { interval: 250 });
  return { child, looksAgain: () => sleep(ROUND_MS), stop: () => child.kill().finally(stopWatching) };
}

async function runRound(stage: Stage, jobs: KarpenterJob[], round: string, hasNodeGate = false): Promise<Round> {
  console.error(`Karpenter, round "${round}"…`);
  const outcomes: Round = new Map();
  const run = async (job: KarpenterJob) => {
    const outcome = await runKarpenterJob(job, stage, round, hasNodeGate).catch((error: Error) => error);
    console.error(`  ${job.id}: ${outcome instanceof Error ? outcome.message : JSON.stringify(outcome)}`);
    outcomes.set(job, outcome);
  };
  await Promise.all(jobs.filter(({ runsAlone }) => !runsAlone).map(run));
  for (const job of jobs.filter(({ runsAlone }) => runsAlone)) await run(job);
  return outcomes;
}

/** Prints one row, and returns what is wrong with the job. */
function report(job: KarpenterJob, [without, ...gated]: (Outcome | Error | undefined)[]): string[] {
  const problems: string[] = [];
  const base = without instanceof Error ? undefined : without?.seconds;
  const cell = (outcome: Outcome | Error | undefined) => {
    if (!outcome) return '';
    if (outcome instanceof Error) return problems.push(outcome.message) && 'failed';
    const { seconds, refusals = 0 } = outcome;
    if (refusals > REVIEWS_OF_ONE_TRY) problems.push(`a node was refused ${refusals} times`);
    if (!seconds) return refusals > 0 ? `passed, ${refusals} refusals` : 'passed';
    if (!base || outcome === without) return `${seconds.toFixed(1)} s`;
    if (seconds / base > MAX_RATIO) problems.push(`takes ${(seconds / base).toFixed(2)} times as long`);
    return `${seconds.toFixed(1)} s (${(seconds / base).toFixed(2)})`;
  };
  console.log(`| ${[job.title, ...[without, ...gated].map(cell)].join(' | ')} |`);
  return problems.map((problem) => `karpenter:${job.id}: ${problem}`);
}

/** Runs the jobs without draingate, with its defaults, and with the installation `withNodeGate`. Returns what is wrong. */
export async function runKarpenter(programs: string, jobs: KarpenterJob[], withNodeGate: string): Promise<string[]> {
  const sandbox = await startSandbox({ install: false, audit: true });
  let karpenter;
  try {
    karpenter = await startKarpenter(sandbox, programs);
    const stage = { sandbox, karpenter, pace };
    const rounds = [
      await runRound(
        stage,
        jobs.filter(({ isTimed }) => isTimed),
        'without',
      ),
    ];
    for (const [round, yaml] of [['default'], ['gated', withNodeGate]]) {
      await sandbox.replicas.shutDown();
      await sandbox.install(yaml);
      await admitPlaceholders(sandbox);
      await sandbox.replicas.start(2);
      await sandbox.setPolicy(karpenterPolicy(round));
      rounds.push(await runRound(stage, jobs, round, yaml !== undefined));
    }
    console.log('\n| Karpenter | Without draingate | With its defaults | With `gates.karpenter` |\n|---|---|---|---|');
    return jobs.flatMap((job) =>
      report(
        job,
        rounds.map((round) => round.get(job)),
      ),
    );
  } finally {
    writeLogs('karpenter', [...(karpenter ? [karpenter.child] : []), ...sandbox.replicas.all]);
    await karpenter?.stop();
    await sandbox.stop();
  }
}
