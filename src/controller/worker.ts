import { blockerFor } from '../api/blocker.js';
import { type Drain, type DrainStatus, isActive } from '../api/drain.js';
import { messageOf } from '../api/text.js';
import type { Drainer } from '../drainers/drainer.js';
import { hasStatus } from '../kube/client.js';
import { backoff, type Clock, Notifier, pause } from '../kube/clock.js';
import { DRAINS } from '../kube/resources.js';
import { perform } from './actions.js';
import type { Action, ClusterState, Observed, Results } from './decision.js';
import type { ControllerDeps } from './deps.js';
import { observe } from './observe.js';
import { observeController } from './observe-controller.js';
import { observePause } from './pauses.js';
import type { Queues } from './queue.js';
import { reconcile } from './reconcile.js';
import { Steps } from './steps.js';
import { StoredDrain } from './stored-drain.js';

/** Whatever is stored or observed, one Drain cannot keep the process busy: past these, its worker slows down. */
const MAX_ACTIONS_PER_PASS = 20;
const MAX_PASSES_PER_SECOND = 50;
/** After errors, the wait doubles up to the first while an attempt is under way, and up to the second after it. */
const ACTIVE_RETRY_MS = 2000;
const ENDED_RETRY_MS = 30_000;
const SHORTEST_ERROR_WAIT_MS = 500;
const CONFLICTS_BEFORE_BACKOFF = 5;

/**
 * What these do must be on record first, so that the next coordinator can finish or undo it. The check for local data
 * can take a second, in which a repeated request would make the write that starts the drain conflict.
 */
const AFTER_SAVE: readonly Action['type'][] = ['Annotate', 'RunStep', 'PrepareProof', 'Undo', 'CheckLocalData'];

/** Takes one Drain through its life. In each pass it observes, and does what the reconciler says until that waits. */
export class Worker {
  readonly notifier: Notifier;
  private readonly clock: Clock;
  private steps?: Steps;
  /** Steps that have ended, until that end is stored. If the write fails, the next pass goes on from what they did. */
  private ended?: { attempt?: number; steps: Steps };
  /** Monotonic times. `proofWithdrawn` is Infinity while the stored Drain is Drained. */
  private readonly last = {
    emptyCheck: -Infinity,
    blockerCheck: -Infinity,
    proofCheck: -Infinity,
    proofWithdrawn: -Infinity,
  };
  private failures = 0;
  private second = { start: 0, passes: 0 };

  constructor(
    private readonly name: string,
    private readonly queues: Queues,
    private readonly deps: ControllerDeps,
  ) {
    this.clock = deps.client.clock;
    this.notifier = new Notifier(this.clock);
  }

  /** Ends when the Drain is gone. */
  async run(): Promise<void> {
    const { client, drains } = this.deps;
    let conflicts = 0;
    // After an error the caches may lag behind a write, so the next pass reads live.
    let stale = false;
    while (!client.signal.aborted) {
      try {
        await this.limitRate();
        const drain = stale ? await this.read() : drains.get(this.name);
        if (!drain) break;
        const { waitMs, failed } = await this.pass(new StoredDrain(drain, this.deps), stale);
        [conflicts, stale] = [0, failed];
        if (!failed) this.failures = 0;
        await (failed ? this.waitAfterFailure(waitMs) : this.waitForChange(waitMs));
      } catch (error) {
        stale = true;
        if (hasStatus(error, 409) && ++conflicts < CONFLICTS_BEFORE_BACKOFF) continue;
        this.queues.stepAside(this.name);
        await this.recordError(error);
        await this.waitAfterFailure(ACTIVE_RETRY_MS);
      }
    }
    await this.discardSteps();
  }

  private async pass(stored: StoredDrain, live: boolean): Promise<{ waitMs: number; failed: boolean }> {
    const drainer = this.deps.drainers[stored.drain.spec.target.kind];
    let cluster = await this.observe(stored.drain, live);
    let results: Results = {};
    let status = stored.drain.status;
    if (this.ended && status?.phase === 'Draining' && status.attempt === this.ended.attempt)
      this.steps = this.ended.steps;
    this.ended = undefined;

    for (let actions = 0; actions < MAX_ACTIONS_PER_PASS; actions++) {
      const steps = (this.steps ??= new Steps(drainer, this.deps, this.notifier.notify));
      const observed = { ...cluster, ...this.memory(stored.drain, drainer), steps, results };
      const decision = reconcile({ ...stored.drain, status }, observed, this.clock.now());
      const { action, requeueAfterMs } = decision;
      if (status?.phase === 'Draining' && decision.status.phase !== 'Draining')
        this.ended = { attempt: status.attempt, steps };
      status = decision.status;
      if (status.phase !== 'Draining') await this.discardSteps();
      const isLast = requeueAfterMs !== undefined;
      if (results.deleted) return { waitMs: requeueAfterMs ?? 0, failed: false };
      if (isLast || (action && AFTER_SAVE.includes(action.type))) await this.save(stored, status);
      const draft = { ...stored.drain, status };
      if (isLast) {
        if (action?.type === 'RunStep') steps.run(action.step, draft, action.terms);
        if (!results.position || cluster.error) this.queues.stepAside(this.name);
        const hasWorkLeft = isActive(draft) || status.held === true || cluster.actionFailed === true;
        return { waitMs: requeueAfterMs, failed: cluster.error !== undefined && hasWorkLeft };
      }

      try {
        if (action?.type === 'ReadLive') cluster = await this.observe(draft, true);
        else if (action) {
          const context = { ...this.deps, queues: this.queues, drainer, steps, stored, draft, cluster, results };
          results = { ...results, ...(await perform(action, context)) };
          this.noteCheck(action);
        }
      } catch (error) {
        if (hasStatus(error, 409) || this.deps.client.signal.aborted) throw error;
        this.deps.log.warn({ drain: this.name }, `retrying after an error: ${messageOf(error)}`);
        cluster = { ...cluster, error: blockerFor(error, draft.spec.target), actionFailed: true };
      }
    }
    throw new Error(`no decision after ${MAX_ACTIONS_PER_PASS} actions`);
  }

  private async observe(drain: Drain, live: boolean): Promise<ClusterState> {
    const state = await observeController(drain, await observe(drain, live, this.deps), this.deps);
    return observePause(drain, state, this.deps);
  }

  /** All that the reconciler is told besides the state of the cluster. */
  private memory(
    drain: Drain,
    drainer: Drainer,
  ): Pick<Observed, 'policy' | 'scaleDown' | 'sequence' | 'drainer' | 'msSince'> {
    const { policy, scaleDowns, nextSequence } = this.deps;
    this.noteProof(drain);
    const now = this.clock.monotonic();
    const { emptyCheck, blockerCheck, proofCheck, proofWithdrawn } = this.last;
    return {
      policy: policy(),
      scaleDown: scaleDowns.stateOf(drain),
      sequence: nextSequence(),
      drainer: { pollMs: drainer.pollMs, undoDelayMs: drainer.undoDelayMs, isWatched: drainer.subscribe !== undefined },
      msSince: {
        emptyCheck: now - emptyCheck,
        blockerCheck: now - blockerCheck,
        proofCheck: now - proofCheck,
        proofWithdrawn: Math.max(0, now - proofWithdrawn),
      },
    };
  }

  private noteCheck({ type }: Action): void {
    const now = this.clock.monotonic();
    if (type === 'CheckEmpty') this.last.emptyCheck = now;
    if (type === 'CheckBlockers') this.last.blockerCheck = now;
    if (type === 'Verify' || type === 'WriteProof' || type === 'CordonAndWriteProof') this.last.proofCheck = now;
  }

  private noteProof({ status }: Drain): void {
    const { last } = this;
    last.proofWithdrawn =
      status?.phase === 'Drained' ? Infinity : Math.min(last.proofWithdrawn, this.clock.monotonic());
  }

  private async save(stored: StoredDrain, status: DrainStatus): Promise<void> {
    await stored.save(status);
    this.ended = undefined;
    this.noteProof(stored.drain);
  }

  private async discardSteps(): Promise<void> {
    await this.steps?.stop();
    this.steps = undefined;
  }

  private async read(): Promise<Drain | undefined> {
    const drain = await this.deps.client.get(DRAINS, { name: this.name });
    return drain && this.deps.drains.upsert(drain);
  }

  private async limitRate(): Promise<void> {
    const now = this.clock.monotonic();
    if (now - this.second.start >= 1000) this.second = { start: now, passes: 0 };
    if (++this.second.passes <= MAX_PASSES_PER_SECOND) return;
    await pause(this.clock, this.second.start + 1000 - now, this.deps.client.signal);
  }

  private waitForChange(ms: number): Promise<void> {
    return ms > 0 ? this.notifier.wait(ms, this.deps.client.signal) : Promise.resolve();
  }

  /** Writing the error is itself a change, so the first part of the wait ignores changes. */
  private async waitAfterFailure(longestMs: number): Promise<void> {
    const { phase } = this.deps.drains.get(this.name)?.status ?? {};
    const capMs = phase === 'Queued' || phase === 'Draining' ? ACTIVE_RETRY_MS : ENDED_RETRY_MS;
    const waitMs = Math.min(longestMs, backoff(this.clock, ++this.failures, 100, capMs));
    const deafMs = Math.min(waitMs, SHORTEST_ERROR_WAIT_MS);
    await pause(this.clock, deafMs, this.deps.client.signal);
    await this.waitForChange(waitMs - deafMs);
  }

  /** Shows an error on the Drain, if the Drain can be written at all. */
  private async recordError(error: unknown): Promise<void> {
    const { client, log } = this.deps;
    if (client.signal.aborted) return;
    log.warn({ drain: this.name }, `retrying after an error: ${messageOf(error)}`);
    try {
      const drain = await this.read();
      if (!drain) return;
      const { message } = blockerFor(error, drain.spec.target);
      await new StoredDrain(drain, this.deps).save({ ...drain.status, error: message });
    } catch {
      // The log has it.
    }
  }
}
