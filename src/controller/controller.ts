import { type Drain, isActive } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { withoutManagedFields } from '../api/object.js';
import type { Target } from '../api/target.js';
import { messageOf } from '../api/text.js';
import { backoff, pause } from '../kube/clock.js';
import { DRAINS } from '../kube/resources.js';
import { ReservationUpkeep } from '../rules/reservation-upkeep.js';
import { BypassExpiry } from './bypass-expiry.js';
import { followDenials } from './denials.js';
import type { ControllerDeps } from './deps.js';
import { reportOnPolicy } from './policy-status.js';
import { Queues } from './queue.js';
import { undoOrphanedChanges } from './undo.js';
import { Worker } from './worker.js';

/** Repeats the work after each error, for as long as the term lasts and it `isNeeded`. */
async function untilDone(
  { client: { clock, signal }, log }: ControllerDeps,
  task: string,
  work: () => Promise<void>,
  isNeeded = (): boolean => true,
): Promise<void> {
  for (let failures = 1; !signal.aborted; failures++) {
    try {
      return await work();
    } catch (error) {
      if (!signal.aborted) log.warn(`cannot ${task}: ${messageOf(error)}`);
      await pause(clock, backoff(clock, failures, 100, 2000), signal);
      if (!isNeeded()) return;
    }
  }
}

/** Gives every Drain a worker, and tells it of each change that concerns it. */
class Controller {
  private readonly queues: Queues;
  private readonly workers = new Map<string, { worker: Worker; done: Promise<void> }>();

  constructor(private readonly deps: ControllerDeps) {
    this.queues = new Queues(deps.drainers, deps.client.clock, (name) => this.notify(name));
  }

  async run(): Promise<void> {
    const { drains, policies, drainers, drainPauses } = this.deps;
    const { signal } = this.deps.client;
    const { machineCache, drainsOfMachine, drainsOfMachineSet, causes, pauses } = this.deps;
    const notifyActive = (): void => {
      for (const { metadata } of drains.values().filter(isActive)) this.notify(metadata.name);
    };
    for (const drain of drains.values()) this.queues.update(drain.metadata.name, drain);
    for (const { metadata, spec } of drains.values()) this.wake(metadata.name, spec.target);
    drains.subscribe((current, previous) => this.drainChanged(current, previous), signal);
    policies.subscribe(() => {
      this.queues.recompute();
      for (const name of this.workers.keys()) this.notify(name);
    }, signal);
    machineCache.subscribe((current, previous) => {
      const uid = (previous ?? current)?.metadata.uid ?? '';
      for (const { metadata } of drainsOfMachine(uid)) this.notify(metadata.name);
    }, signal);
    causes.subscribe((uid, ofSet) => {
      const concerned = drainsOfMachineSet(uid).filter(({ status }) => ofSet || status?.cause === 'Surplus');
      for (const { metadata } of concerned) this.notify(metadata.name);
    }, signal);
    pauses.subscribe(notifyActive, signal);
    drainPauses.informer.subscribe(notifyActive, signal);
    for (const drainer of Object.values(drainers)) {
      drainer.subscribe?.({
        changed: (target, hasOwnChanges) =>
          hasOwnChanges ? this.wake(drainName(target), target) : this.notify(drainName(target)),
        limitsChanged: () => this.queues.recompute(),
      });
    }

    await Promise.all([
      reportOnPolicy(this.deps),
      new BypassExpiry(this.deps).run(),
      followDenials(this.deps, (name, denied) => {
        this.workers.get(name)?.worker.denials.push(denied);
        this.notify(name);
      }),
      new ReservationUpkeep(this.deps).run(),
      this.deps.leavingTaints.run(),
    ]);
    this.queues.stop();
    await Promise.all([...this.workers.values()].map(({ done }) => done));
  }

  private drainChanged(current: Drain | undefined, previous: Drain | undefined): void {
    const drain = current ?? previous;
    if (!drain) return;
    this.queues.update(drain.metadata.name, current);
    this.wake(drain.metadata.name, drain.spec.target);
    if (current?.status?.phase === 'Failed' && previous?.status?.phase !== 'Failed') {
      for (const { metadata } of this.deps.scaleDowns.siblingsOf(current)) this.notify(metadata.name);
    }
  }

  private notify(name: string): void {
    this.workers.get(name)?.worker.notifier.notify();
  }

  private wake(name: string, target: Target): void {
    if (this.workers.has(name) || this.deps.client.signal.aborted) return this.notify(name);
    const worker = new Worker(name, this.queues, this.deps);
    this.workers.set(name, { worker, done: worker.run().then(() => this.afterWorker(name, target)) });
  }

  private async afterWorker(name: string, target: Target): Promise<void> {
    const { client, drains } = this.deps;
    const { clock, signal } = client;
    // A wrongly named Drain never changed its target, and the changes there are those of the real one.
    if (name === drainName(target))
      await untilDone(
        this.deps,
        `undo what the deleted Drain ${name} left`,
        () => undoOrphanedChanges(target, this.deps),
        () => !drains.get(name),
      );
    // The cache may still show a Drain that a live read found gone, or already show its successor.
    await pause(clock, drains.get(name) ? 100 : 0, signal);
    this.workers.delete(name);
    const successor = drains.get(name);
    if (successor) this.wake(name, successor.spec.target);
  }
}

/** Coordinates every Drain until the client's signal aborts, and resolves when all work on them has stopped. */
export async function coordinate(deps: ControllerDeps): Promise<void> {
  const { client, drains } = deps;
  const { clock, signal } = client;
  await Promise.all([drains.start(), deps.policies.start()]);
  while (deps.syncError() && !signal.aborted) await pause(clock, 200, signal);
  // The last coordinator's final writes may not have reached this replica's cache yet.
  await untilDone(deps, 'list the Drains', async () => {
    for (const drain of (await client.list(DRAINS, {}, withoutManagedFields)).items) drains.upsert(drain);
  });
  await new Controller(deps).run();
}
