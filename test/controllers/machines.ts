// The jobs of Cluster API, OpenShift and cluster-autoscaler.
import { startSandbox, type Child, type Sandbox } from '../sandbox/index.js';
import { openShift, type Pool } from '../sandbox/machines/index.js';
import { jobs, type Job, type Pace } from '../scenarios/jobs.js';
import { policyFor, poolOptionsOf, prepareJob, runJob, type Report } from '../scenarios/run-job.js';
import { AUTOSCALER_POLICY, AutoscalerJobs, hasAutoscaler } from './autoscaler.js';
import { startClusterApi } from './cluster-api.js';
import { ClusterApiPool, installInfrastructure } from './infrastructure.js';
import { OpenShiftPool, startOpenShift } from './openshift.js';
import { writeLogs } from './programs.js';
import { QueueTime } from './queue-time.js';

const pace: Pace = { podStopMs: 8000, timeoutSeconds: 30, failsAfter: '20s', blockedMs: 50_000, patienceMs: 400_000 };
const MAX_RATIO = 1.25;
const MAX_AUTOSCALER_RATIO = 1.1;

type Outcome = (Report & { queuedSeconds: number }) | Error;
type Round = Map<Job, Outcome>;

const isOfOpenShift = (job: Job) => job.pool(pace).provider === openShift;

async function buildPool(sandbox: Sandbox, job: Job, round: string): Promise<Pool> {
  const scene = await sandbox.scene(`${job.id}-${round}`);
  // OpenShift's own drain looks again as often as kubectl's does.
  const options = { ...poolOptionsOf(job, pace), drainRetryMs: 1000 };
  const parts = [sandbox.api, scene.namespace, sandbox.api, scene, options] as const;
  const pool = isOfOpenShift(job) ? new OpenShiftPool(...parts) : new ClusterApiPool(...parts);
  await (pool instanceof ClusterApiPool ? pool.buildIn(sandbox) : pool.build());
  return pool;
}

/** The jobs run side by side, each in a Cluster of its own. */
async function runRound(sandbox: Sandbox, chosen: Job[], round: string, gated: boolean): Promise<Round> {
  console.error(`Round "${round}"…`);
  const prepared = await Promise.all(
    chosen
      .filter((job) => gated || !job.needsGate)
      .map(async (job) => {
        const run = { sandbox, pace, gated, pool: await buildPool(sandbox, job, round) };
        await prepareJob(job, run);
        return { job, run };
      }),
  );
  const queue = new QueueTime();
  const stopWatching = gated ? await queue.watch(sandbox.api) : undefined;
  const outcomes = prepared.map(async ({ job, run }): Promise<[Job, Outcome]> => {
    const report = await runJob(job, run).catch((error: Error) => error);
    console.error(`  ${job.id}: ${report instanceof Error ? report.message : `${report.seconds} s`}`);
    await (run.pool instanceof ClusterApiPool ? run.pool.stop() : run.pool.controllers.stop());
    return [job, report instanceof Error ? report : { ...report, queuedSeconds: queue.secondsOf(job.id) }];
  });
  return new Map(await Promise.all(outcomes).finally(stopWatching));
}

/** Prints one row, and returns what is wrong with the job. */
function report(job: Job, [without, unlimited, limited]: (Outcome | undefined)[]): string[] {
  const problems: string[] = [];
  const cell = (outcome: Outcome | undefined) => {
    if (!outcome) return '';
    if (outcome instanceof Error) return problems.push(outcome.message) && 'failed';
    if (outcome !== without && outcome.lostPods.length > 0 && !job.losesPods) problems.push(`lost ${outcome.lostPods}`);
    return `${outcome.seconds.toFixed(0)} s, ${outcome.newVms} new VMs`;
  };
  const ratio = (outcome: Outcome | undefined) => {
    if (!outcome || !without || outcome instanceof Error || without instanceof Error) return '';
    const value = (outcome.seconds - outcome.queuedSeconds) / without.seconds;
    // Nothing wakes the garbage collector, whose back-off can double the time of OpenShift's job.
    if (value > MAX_RATIO && !isOfOpenShift(job)) problems.push(`takes ${value.toFixed(2)} times as long`);
    return value.toFixed(2);
  };
  const queued = limited && !(limited instanceof Error) ? `${limited.queuedSeconds.toFixed(0)} s` : '';
  const cells = [job.title, cell(without), cell(unlimited), ratio(unlimited), cell(limited), queued, ratio(limited)];
  console.log(`| ${cells.join(' | ')} |`);
  return problems.map((problem) => `${job.id}: ${problem}`);
}

/** Runs cluster-autoscaler's jobs, prints them, and returns what is wrong. */
async function reportAutoscaler(
  sandbox: Sandbox,
  autoscaler: AutoscalerJobs,
  ungatedSeconds: number,
): Promise<string[]> {
  await sandbox.setPolicy(AUTOSCALER_POLICY);
  const seconds = await autoscaler.timed('rules');
  const ratio = seconds / ungatedSeconds;
  console.log(
    `\ncluster-autoscaler: ${ungatedSeconds.toFixed(0)} s without the gate, ${seconds.toFixed(0)} s with rules: ${ratio.toFixed(2)}`,
  );
  const held = {
    'Under a limit of five': autoscaler.limited(),
    'With a protected node': autoscaler.withProtectedNode(),
    'With local data': autoscaler.withLocalData(),
    'Beside a roll': autoscaler.besideRoll(),
  };
  await Promise.all(Object.entries(held).map(async ([title, job]) => console.log(`${title}: ${await job}`)));
  console.log(`While draingate is down: ${await autoscaler.duringOutage()}`);
  return ratio > MAX_AUTOSCALER_RATIO ? [`autoscaler: takes ${ratio.toFixed(2)} times as long`] : [];
}

/** Runs the jobs with these names three times over, and returns what is wrong. */
export async function runMachineJobs(programs: string, ids: string[]): Promise<string[]> {
  const sandbox = await startSandbox({ install: false });
  const controllers: Child[] = [];
  const autoscaler = new AutoscalerJobs(sandbox, programs);
  try {
    await installInfrastructure(sandbox.api);
    controllers.push(await startClusterApi(sandbox, programs));
    const machineSets = await startOpenShift(sandbox, programs);
    if (machineSets) controllers.push(machineSets);
    else console.error("There is no openshift-machineset, so OpenShift's job is left out.");
    const chosen = jobs.filter((job) => ids.includes(job.id) && (machineSets || !isOfOpenShift(job)));

    const rounds = [await runRound(sandbox, chosen, 'without', false)];
    const runsAutoscaler = ids.includes('autoscaler') && hasAutoscaler(programs);
    if (!hasAutoscaler(programs)) console.error('There is no cluster-autoscaler, so its jobs are left out.');
    const ungated = runsAutoscaler ? await autoscaler.timed('without') : 0;
    await sandbox.install();
    await sandbox.replicas.start(2);
    await sandbox.setPolicy(policyFor(pace, '100%'));
    rounds.push(await runRound(sandbox, chosen, 'unlimited', true));
    await sandbox.setPolicy(policyFor(pace, 1));
    rounds.push(await runRound(sandbox, chosen, 'limited', true));

    console.log(
      '| Job | Without the gate | With it, no limit | Ratio | One node at a time | Of that, queued | Ratio without that |',
    );
    console.log('|---|---|---|---|---|---|---|');
    const problems = chosen.flatMap((job) =>
      report(
        job,
        rounds.map((round) => round.get(job)),
      ),
    );
    if (runsAutoscaler) problems.push(...(await reportAutoscaler(sandbox, autoscaler, ungated)));
    return problems;
  } finally {
    writeLogs('machines', [...controllers, ...autoscaler.processes, ...sandbox.replicas.all]);
    await Promise.all(controllers.map((controller) => controller.kill()));
    await sandbox.stop();
  }
}
