import { until, type Json } from '../sandbox/index.js';
import { jobs, type Job, type Pace, type Run } from './jobs.js';

/** What a job did to its cluster. */
export interface Report {
  seconds: number;
  newVms: number;
  /** The pods that were on a VM when it went. */
  lostPods: string[];
}

/** A policy with a pool for each job, so that jobs can run side by side. */
export function policyFor(pace: Pace, maxUnavailable: number | string): Json {
  return {
    maxUnavailable: '100%',
    pools: jobs.map(({ id, policy }) => ({
      name: id,
      nodeSelector: { matchLabels: { job: id } },
      maxUnavailable,
      ...policy?.(pace),
    })),
  };
}

export const poolOptionsOf = (job: Job, pace: Pace) => ({ ...job.pool(pace), nodeLabels: { job: job.id } });

/** Gives every node a pod that is slow to stop, and the scene a node for them to move to. */
export async function prepareJob(job: Job, run: Run): Promise<void> {
  const { pool, pace } = run;
  await pool.scene.node();
  await Promise.all(pool.names.map((node) => pool.scene.replicaSet(`on-${node}`, { node, stopDelay: pace.podStopMs })));
  await job.prepare?.(run);
}

/** Throws if the job hangs, or leaves a Node cordoned or without its Machine. */
export async function runJob(job: Job, run: Run): Promise<Report> {
  const { pool } = run;
  const [began, vmsBefore] = [Date.now(), pool.vms.size];
  await job.run(run);
  const seconds = (Date.now() - began) / 1000;

  let strays: string[] = [];
  const isClean = async () => {
    const machines = (await pool.machines()).map(({ metadata }) => metadata.name);
    const isStray = ({ metadata, spec }: Json) => spec.unschedulable || !machines.includes(metadata.name);
    strays = (await pool.nodes()).filter(isStray).map(({ metadata }) => metadata.name);
    return strays.length === 0;
  };
  await until(() => `these Nodes to be given back or deleted: ${strays}`, isClean, { timeout: 30_000, interval: 250 });
  const lostPods = [...pool.vms.values()].flatMap(({ destroyed }) => destroyed?.pods ?? []);
  return { seconds, newVms: pool.vms.size - vmsBefore, lostPods };
}
