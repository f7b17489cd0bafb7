import { type Drain, isActive, siblingsOf, type Target } from '../api/drain.js';
import { drainName } from '../api/names.js';
import type { DrainPolicy } from '../api/policy.js';
import { Notifier, pause } from '../kube/clock.js';
import type { Informer } from '../kube/informer.js';
import { reportOnPolicy } from './policy-status.js';
import { Queue } from './queue.js';
import type { CoordinatorDeps } from './record.js';
import { Worker } from './worker.js';

/** Changes to many Drains at once lead to one look at the queue. */
const QUEUE_REST_MS = 20;

/** Coordinates every Drain until the client's signal aborts, and resolves when all work on them has stopped. */
export async function coordinate(deps: CoordinatorDeps, policies: Informer<DrainPolicy>): Promise<void> {
  const { client, drains, drainers } = deps;
  const { clock, signal } = client;
  await Promise.all([drains.start(), policies.start()]);
  while (!(drains.synced && policies.synced) && !signal.aborted) await pause(clock, 200, signal);

  const queue = new Queue(drains);
  const queueNotifier = new Notifier(clock);
  const workers = new Map<string, { worker: Worker; done: Promise<void> }>();

  function wake(name: string, target: Target, doubtful = false): void {
    const known = workers.get(name);
    if (known || signal.aborted) return known?.worker.notifier.notify();
    const worker = new Worker(name, target, queue, deps);
    const done = worker.work(doubtful, queueNotifier.notify).then(async () => {
      // The informer may still show a Drain that a live read found gone, or already show its successor.
      await pause(clock, drains.get(name) ? 100 : 0, signal);
      workers.delete(name);
      queueNotifier.notify();
      const successor = drains.get(name);
      if (successor) wakeDrain(successor);
    });
    workers.set(name, { worker, done });
  }

  function wakeDrain({ metadata, spec }: Drain): void {
    wake(metadata.name, spec.target);
  }

  // The last coordinator's final writes may not have reached this replica's informer yet.
  for (const drain of drains.values()) {
    wake(drain.metadata.name, drain.spec.target, isActive(drain) || drain.status?.held === true);
  }
  const unsubscribes = [
    drains.subscribe((current, previous) => {
      const drain = current ?? previous;
      if (drain) wakeDrain(drain);
      if (current?.status?.phase === 'Failed' && previous?.status?.phase !== 'Failed') {
        siblingsOf(current, drains.values()).forEach(wakeDrain);
      }
    }),
    policies.subscribe(() => drains.values().forEach(wakeDrain)),
  ];
  for (const drainer of Object.values(drainers)) {
    drainer.follow?.((target, marked) => {
      const name = drainName(target);
      if (marked || workers.has(name)) wake(name, target);
    });
  }

  const reporting = reportOnPolicy(deps, policies);
  while (!signal.aborted) {
    await queueNotifier.wait(60_000, signal);
    for (const name of queue.stirred(clock.now())) workers.get(name)?.worker.notifier.notify();
    await pause(clock, QUEUE_REST_MS, signal);
  }
  for (const unsubscribe of unsubscribes) unsubscribe();
  await Promise.all([reporting, ...[...workers.values()].map(({ done }) => done)]);
}
