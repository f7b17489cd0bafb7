import { blockerFor } from '../api/blocker.js';
import type { Drain } from '../api/drain.js';
import type { DeniedRequest } from '../api/request.js';
import { messageOf } from '../api/text.js';
import { hasStatus } from '../kube/client.js';
import { backoff, type Clock, Notifier, pause } from '../kube/clock.js';
import { DRAINS } from '../kube/resources.js';
import { withDenials } from './denials.js';
import type { ControllerDeps } from './deps.js';
import { observeAll } from './observe.js';
import { DrainScope, type WorkerState } from './scope.js';
import type { Queues } from './queue.js';
import { reconcileAndSave } from './reconcile.js';
import { saveStatus } from './save-status.js';

/** Whatever is stored or observed, one Drain cannot keep the process busy: past this, its worker slows down. */
const MAX_RECONCILIATIONS_PER_SECOND = 50;
/** After errors, the wait doubles up to the first while an attempt is under way, and up to the second after it. */
const ACTIVE_RETRY_MS = 2000;
const ENDED_RETRY_MS = 30_000;
const SHORTEST_ERROR_WAIT_MS = 500;
const CONFLICTS_BEFORE_BACKOFF = 5;

/** Takes one Drain through its life: it reconciles it, and waits until something changes or its time is up. */
export class Worker {
  readonly notifier: Notifier;
  /** Those that the status has yet to show. */
  readonly denials: DeniedRequest[] = [];
  private readonly clock: Clock;
  private readonly context: WorkerState;
  private failures = 0;
  private second = { start: 0, count: 0 };

  constructor(
    private readonly name: string,
    private readonly queues: Queues,
    private readonly deps: ControllerDeps,
  ) {
    this.clock = deps.client.clock;
    this.notifier = new Notifier(this.clock);
    const observe: WorkerState['observe'] = (drain, live) => observeAll(drain, live, deps);
    this.context = { deps, queues, observe, wake: this.notifier.notify, lastTimes: {} };
  }

  /** Ends when the Drain is gone. */
  async run(): Promise<void> {
    const { client, drains } = this.deps;
    let conflicts = 0;
    // After an error the caches may lag behind a write, so the next reconciliation reads live.
    let stale = false;
    while (!client.signal.aborted) {
      try {
        await this.limitRate();
        const drain = stale ? await this.read() : drains.get(this.name);
        if (!drain) break;
        const scope = await DrainScope.begin(this.context, drain, stale);
        const denials = [...this.denials];
        scope.update({ requests: withDenials(scope.status, denials) });
        const { waitMs, failed } = await reconcileAndSave(scope);
        this.denials.splice(0, denials.length);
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
    await this.context.steps?.stop();
  }

  private async read(): Promise<Drain | undefined> {
    const drain = await this.deps.client.get(DRAINS, { name: this.name });
    return drain && this.deps.drains.upsert(drain);
  }

  private async limitRate(): Promise<void> {
    const now = this.clock.monotonic();
    if (now - this.second.start >= 1000) this.second = { start: now, count: 0 };
    if (++this.second.count <= MAX_RECONCILIATIONS_PER_SECOND) return;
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
      await saveStatus(this.deps, drain, { ...drain.status, error: message });
    } catch {
      // The log has it.
    }
  }
}
