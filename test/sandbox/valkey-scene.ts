import type { Drain } from '../../src/api/drain.js';
import { httpClient } from '../../src/drainers/statefulset/http-client.js';
import type { Json } from './client.js';
import { GuardedSet, memberDrain, RecordingJob } from './guarded-set.js';
import { type ClusterOptions, type Server, ValkeyCluster } from './valkey.js';
import { sleep, until } from './wait.js';

export const numbered = (prefix: string, length: number) => Array.from({ length }, (_, n) => `${prefix}${n}`);

/** The real drainer over real servers, with Kubernetes held in memory. */
export async function valkeyScene(
  server: Server,
  options: ClusterOptions,
  onEnd: (cleanUp: () => Promise<void>) => void,
) {
  const cluster = new ValkeyCluster(server, options);
  const jobs: RecordingJob[] = [];
  onEnd(() => (jobs.forEach((job) => job.abort()), cluster.stop()));
  await cluster.start();
  const world = new GuardedSet(cluster.names.length);
  world.guardBy({ valkey: cluster.endpoint }, cluster.ipOf);
  for (const [name, data] of Object.entries(cluster.secrets)) world.secrets.set(name, data);
  const hooks: { beforeWrite?: () => void } = {};
  const drainer = world.drainer(httpClient, () => hooks.beforeWrite?.());

  /** As the coordinator does, it shows an error as a blocker and tries again. */
  function start(drain: Drain, siblings: Drain[] = []) {
    const job = new RecordingJob(drain, siblings);
    jobs.push(job);
    const ended = (async () => {
      while (!job.signal.aborted) {
        try {
          return await drainer.evict(job);
        } catch (error: Json) {
          job.report({ message: 'error', blockers: [error.blocker ?? { reason: 'Error', message: String(error) }] });
          await sleep(200);
        }
      }
    })();
    const shown = () => JSON.stringify(job.reports.at(-1));
    const blocker = (reason: string) =>
      until(
        () => `${reason}, not ${shown()}`,
        () => job.reports.at(-1)?.blockers.find((each) => each.reason === reason),
        { timeout: 40_000 },
      );
    let hasEnded = false;
    void ended.then(() => (hasEnded = true));
    const done = () =>
      until(
        () => `the drain to end: ${shown()}`,
        () => hasEnded,
        { timeout: 100_000, interval: 10 },
      ).then(() => drain);
    return { drain, job, blocker, done, stop: () => (job.abort(), ended) };
  }

  /** The victims of one request. */
  function startAll(...names: string[]) {
    const drains = names.map((name) => memberDrain(name));
    return drains.map((drain) =>
      start(
        drain,
        drains.filter((other) => other !== drain),
      ),
    );
  }

  async function undo(drain: Drain): Promise<void> {
    let error: unknown;
    await until(
      () => `the undo: ${error}`,
      () =>
        drainer.undo(drain).then(
          () => true,
          (failure) => void (error = failure),
        ),
      { timeout: 40_000 },
    );
  }

  /** Scales the set down, ends those members, and has the drainer clean up after them. */
  async function remove(...drains: Drain[]): Promise<void> {
    world.set.spec.replicas -= drains.length;
    for (const { spec } of drains) {
      await cluster.kill(spec.target.name);
      world.pods.delete(spec.target.name);
    }
    await Promise.all(drains.map(undo));
  }

  const reasons = async (drain: Drain, request?: Json) =>
    (await drainer.verify(drain, 'Complete', undefined, request)).blockers.map(({ reason }) => reason);
  const allSlots = (names = cluster.names) => Promise.all(names.map((name) => cluster.slotsOf(name)));
  return { cluster, world, drainer, hooks, start, startAll, undo, remove, reasons, allSlots };
}
