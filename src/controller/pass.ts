import type { Drain, DrainStatus } from '../api/drain.js';
import type { Drainer, TargetState } from '../drainers/drainer.js';
import { handled } from '../requests/record.js';
import { withDeadline } from './deadlines.js';
import type { ControllerDeps } from './deps.js';
import type { ClusterState, Observed } from './observed.js';
import type { Queues } from './queue.js';
import { type Moment, withNodeNotice, withoutNodeNotice } from './status.js';
import { Steps } from './steps.js';
import { StoredDrain } from './stored-drain.js';

/** What a pass must not repeat too soon. `proofWithdrawn` is in the future for as long as the stored Drain is Drained. */
type Timed = 'emptyCheck' | 'blockerCheck' | 'proofCheck' | 'proofWithdrawn';

/** What outlives a pass. A restart can do without all that is remembered here. */
export interface PassContext {
  deps: ControllerDeps;
  queues: Queues;
  observe: (drain: Drain, live: boolean) => Promise<ClusterState>;
  /** Asks for another pass. */
  wake: () => void;
  /** Kept while the stored Drain is Draining, so that after a failed write the next pass goes on from what they did. */
  steps?: Steps;
  /** On the monotonic clock. */
  lastTimes: Partial<Record<Timed, number>>;
}

/** One look at a Drain and its target. The phases change `status`, which is stored by `save` and when the pass ends. */
export class Pass {
  status: DrainStatus;
  observed!: Observed;
  /** It has asked the queue for a slot. Otherwise others may go first. */
  isInQueue = false;
  /** The Drain has been deleted, so there is nothing to store. */
  isDeleted = false;
  readonly stored: StoredDrain;
  readonly deps: ControllerDeps;
  readonly queues: Queues;
  readonly drainer: Drainer;

  private constructor(
    private readonly context: PassContext,
    drain: Drain,
  ) {
    ({ deps: this.deps, queues: this.queues } = context);
    this.stored = new StoredDrain(drain, this.deps);
    this.drainer = this.deps.drainers[drain.spec.target.kind];
    this.status = withoutNodeNotice(drain.status ?? {});
  }

  /** Unless `live`, caches may answer. */
  static async begin(context: PassContext, drain: Drain, live: boolean): Promise<Pass> {
    const pass = new Pass(context, drain);
    await pass.followStored();
    await pass.observe(live);
    return pass;
  }

  /** The stored Drain, with the status that has been decided so far. */
  get drain(): Drain {
    return { ...this.stored.drain, status: this.status };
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
    this.observed = { ...state, policy: policy(), scaleDown: scaleDowns.stateOf(this.stored.drain) };
  }

  update(change: DrainStatus): void {
    this.status = { ...this.status, ...change };
  }

  /** The latest request has been seen, and will not start another attempt. */
  acknowledge(): void {
    this.status = handled(this.status, this.now);
  }

  updateDeadline(target: TargetState): void {
    this.status = withDeadline(this.drain, target, this.observed.machine, this.now);
  }

  /** Resolves once the drainer has let go of the target, with all that it found in the status. */
  async stopSteps(): Promise<void> {
    await this.steps.stop();
    this.update(this.steps.findings);
  }

  /** Called before each change to the target, so that the next coordinator can finish or undo it. */
  async save(): Promise<void> {
    if (this.status.phase !== 'Draining') await this.context.steps?.stop();
    await this.stored.save(withNodeNotice(this.status, this.observed.target?.notReady));
    await this.followStored();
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
    const { phase } = this.stored.drain.status ?? {};
    if (phase === 'Drained') context.lastTimes.proofWithdrawn = Infinity;
    else if (context.lastTimes.proofWithdrawn === Infinity) this.noteTime('proofWithdrawn');
    if (phase === 'Draining') return;
    await context.steps?.stop();
    context.steps = undefined;
  }
}
