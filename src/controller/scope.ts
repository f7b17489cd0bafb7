import type { Drain, DrainStatus } from '../api/drain.js';
import { UNDO_FINALIZER } from '../api/names.js';
import type { Drainer, TargetState } from '../drainers/drainer.js';
import { DRAINS } from '../kube/resources.js';
import { acknowledged } from '../requests/record.js';
import { withDeadline } from './deadlines.js';
import type { ControllerDeps } from './deps.js';
import type { ClusterState, Observed } from './observe.js';
import type { Queues } from './queue.js';
import { newCommand } from './reasons.js';
import { saveStatus } from './save-status.js';
import { type Moment, withNodeNotice, withoutNodeNotice } from './status.js';
import { Steps } from './steps.js';

/** What a reconciliation must not repeat too soon. `proofWithdrawn` is in the future for as long as the stored Drain is Drained. */
type Timed = 'emptyCheck' | 'blockerCheck' | 'proofCheck' | 'proofWithdrawn' | 'unpaused';

/** What outlives a reconciliation. A restart can do without all that is remembered here. */
export interface WorkerState {
  deps: ControllerDeps;
  queues: Queues;
  observe: (drain: Drain, live: boolean) => Promise<ClusterState>;
  /** Asks for another reconciliation. */
  wake: () => void;
  /** Kept while the stored Drain is Draining, so that after a failed write the next reconciliation goes on from what they did. */
  steps?: Steps;
  /** On the monotonic clock. */
  lastTimes: Partial<Record<Timed, number>>;
}

/** What one reconciliation of a Drain works on. The phases change `status`, which `save` stores. */
export class DrainScope {
  status: DrainStatus;
  observed!: Observed;
  /** It has asked the queue for a slot. Otherwise others may go first. */
  isInQueue = false;
  /** The Drain has been deleted, so there is nothing to store. */
  isDeleted = false;
  /** The command that had yet to be run when it began. */
  readonly command: ReturnType<typeof newCommand>;
  readonly deps: ControllerDeps;
  readonly queues: Queues;
  readonly drainer: Drainer;

  private constructor(
    private readonly context: WorkerState,
    /** As last read or written. */
    private stored: Drain,
  ) {
    ({ deps: this.deps, queues: this.queues } = context);
    this.command = newCommand(stored);
    this.drainer = this.deps.drainers[stored.spec.target.kind];
    this.status = withoutNodeNotice(stored.status ?? {});
  }

  /** Unless `live`, caches may answer. */
  static async begin(context: WorkerState, drain: Drain, live: boolean): Promise<DrainScope> {
    const scope = new DrainScope(context, drain);
    await scope.followStored();
    await scope.observe(live);
    return scope;
  }

  /** The stored Drain, with the status that has been decided so far. */
  get drain(): Drain {
    return { ...this.stored, status: this.status };
  }

  get now(): number {
    return this.deps.client.clock.now();
  }

  /** For a change of phase. */
  get at(): Moment {
    return { now: this.now, sequence: this.deps.nextSequence() };
  }

  get steps(): Steps {
    return (this.context.steps ??= new Steps(this.drainer, this.deps, this.context.wake));
  }

  async observe(live: boolean): Promise<void> {
    const { policy, scaleDowns } = this.deps;
    const state = await this.context.observe(this.drain, live);
    this.observed = { ...state, policy: policy(), scaleDown: scaleDowns.stateOf(this.stored) };
  }

  update(change: DrainStatus): void {
    this.status = { ...this.status, ...change };
  }

  /** The latest request has been seen, and will not start another attempt. */
  acknowledge(): void {
    this.status = acknowledged(this.status, this.now);
  }

  updateDeadline(target: TargetState): void {
    this.status = withDeadline(this.status, target, this.observed.machine, this.now);
  }

  /** Resolves once the drainer has let go of the target, with all that it found in the status. */
  async stopSteps(): Promise<void> {
    await this.steps.stop();
    this.update(this.steps.results);
  }

  /** Called before each change to the target, so that the next coordinator can finish or undo it. */
  async save(): Promise<void> {
    if (this.status.phase !== 'Draining') await this.context.steps?.stop();
    this.stored = await saveStatus(this.deps, this.stored, withNodeNotice(this.status, this.observed.target?.notReady));
    await this.followStored();
  }

  async setFinalizer(isWanted: boolean): Promise<void> {
    const { client, drains } = this.deps;
    const { finalizers = [] } = this.stored.metadata;
    if (finalizers.includes(UNDO_FINALIZER) === isWanted) return;
    const others = finalizers.filter((finalizer) => finalizer !== UNDO_FINALIZER);
    const metadata = { finalizers: isWanted ? [...others, UNDO_FINALIZER] : others };
    const patched = await client.patch(DRAINS, this.stored, { metadata });
    // The reply to the last removal describes an object that no longer exists.
    if (isWanted) this.stored = drains.upsert(patched);
  }

  noteTime(what: Timed): void {
    this.context.lastTimes[what] = this.deps.client.clock.monotonic();
  }

  /** Infinity for what this process has never seen happen. */
  msSince(what: Timed): number {
    return Math.max(0, this.deps.client.clock.monotonic() - (this.context.lastTimes[what] ?? -Infinity));
  }

  private async followStored(): Promise<void> {
    const { context } = this;
    const { phase } = this.stored.status ?? {};
    if (phase === 'Drained') context.lastTimes.proofWithdrawn = Infinity;
    else if (context.lastTimes.proofWithdrawn === Infinity) this.noteTime('proofWithdrawn');
    if (phase === 'Draining') return;
    await context.steps?.stop();
    context.steps = undefined;
  }
}
