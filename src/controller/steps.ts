import pLimit from 'p-limit';
import { blockerFor, summarize } from '../api/blocker.js';
import { type Drain, type DrainStatus, type RemovedPod, withRemovedPods } from '../api/drain.js';
import { instant } from '../api/time.js';
import type { Drainer, StepResults, DrainTask, Progress } from '../drainers/drainer.js';
import { retryConflicts } from '../kube/client.js';
import { backoff, childOf, type Clock, pause } from '../kube/clock.js';
import { DRAINS } from '../kube/resources.js';
import type { ControllerDeps } from './deps.js';
import { saveStatus } from './save-status.js';

/** Long enough for the first evictions to have had their replies, which the first denial then quotes. */
const FIRST_REPORT_MS = 250;
const REPORT_EVERY_MS = 1000;
/** A full list of blockers costs the API server as much as several evictions. */
const FULL_REPORT_EVERY_MS = 3000;

/**
 * Runs the slow steps of a drain in the background, so that its worker can stop them at any moment, and passes their
 * progress on at a bounded rate. It remembers nothing that a restart could not do without.
 */
export class Steps {
  hasEvicted = false;
  isDone = false;
  progress?: Pick<DrainStatus, 'message' | 'blockers' | 'moreBlockers'>;
  results: StepResults = {};

  private readonly clock: Clock;
  private readonly oneRecordAtATime = pLimit(1);
  private running?: { life: AbortController; ended: Promise<void> };
  private hasVolumes = false;
  private failures = 0;
  private stoppedAt?: number;
  private latest?: Progress;
  private nextReportAt?: number;
  private cancelReport?: () => void;
  private cancelDeadline?: () => void;

  constructor(
    private readonly drainer: Drainer,
    private readonly deps: ControllerDeps,
    /** Asks for another reconciliation. */
    private readonly wake: () => void,
  ) {
    this.clock = deps.client.clock;
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  get stoppedForMs(): number {
    return this.clock.monotonic() - (this.stoppedAt ?? this.clock.monotonic());
  }

  /** Starts the steps unless they are running, and gives them the latest deadline. Their end leads to another reconciliation. */
  run(drain: Drain, hasVolumes: boolean): void {
    this.hasVolumes = hasVolumes;
    this.stoppedAt = undefined;
    this.nextReportAt ??= this.clock.monotonic() + FIRST_REPORT_MS;
    if (!this.running && !this.isDone) {
      const life = childOf(this.deps.client.signal);
      const task = this.taskFor(drain, life.signal);
      const ended = this.inOrder(task)
        .catch((error: unknown) => this.afterError(task, error))
        .finally(() => {
          life.abort();
          this.cancelDeadline?.();
          this.running = undefined;
          this.wake();
        });
      this.running = { life, ended };
    }
    this.abortAt(instant(drain.status?.deadline));
  }

  /** Resolves once the drainer has let go of the target. The progress is then as it stood at the end. */
  async stop(): Promise<void> {
    this.abort();
    await this.running?.ended;
    this.stoppedAt ??= this.clock.monotonic();
  }

  noteRemoval({ status }: Drain, pod: RemovedPod): void {
    this.results = { ...this.results, ...withRemovedPods({ ...status, ...this.results }, [pod]) };
  }

  startOver(): void {
    this.hasEvicted = this.isDone = false;
    this.latest = this.progress = undefined;
  }

  /** No eviction starts after the deadline, whatever the worker is waiting for at that moment. */
  private abortAt(deadline: number): void {
    this.cancelDeadline?.();
    if (!this.running) return;
    this.cancelDeadline = this.clock.after(deadline - this.clock.now(), () =>
      this.clock.now() < deadline ? this.abortAt(deadline) : this.abort(),
    );
  }

  private abort(): void {
    this.publish();
    this.running?.life.abort();
  }

  private async inOrder(task: DrainTask): Promise<void> {
    const { drainer } = this;
    if (!this.hasEvicted) {
      await drainer.cordon?.(task);
      task.signal.throwIfAborted();
      await drainer.evict(task);
      task.signal.throwIfAborted();
      this.hasEvicted = true;
    }
    if (this.hasVolumes) {
      // The Machine's timeout for volumes counts from here.
      this.wake();
      await drainer.waitForVolumes?.(task);
      task.signal.throwIfAborted();
    }
    this.isDone = true;
  }

  private async afterError(task: DrainTask, error: unknown): Promise<void> {
    if (task.signal.aborted) return;
    const pods = this.latest?.blockers.filter(({ uid }) => uid !== undefined) ?? [];
    task.report({
      message: 'retrying after an error',
      blockers: [blockerFor(error, task.drain().spec.target), ...pods],
    });
    // The error may be that an earlier step has been undone, as by an uncordon.
    this.hasEvicted = false;
    await pause(this.clock, backoff(this.clock, ++this.failures, 500, 5000), task.signal);
  }

  private taskFor(first: Drain, signal: AbortSignal): DrainTask {
    const { client, drains, scaleDowns, leavingTaints, policy } = this.deps;
    const drain = (): Drain => {
      const latest = drains.get(first.metadata.name) ?? first;
      return { ...latest, status: { ...latest.status, ...this.results } };
    };
    // A sibling that waits for a person is not about to join in.
    const mayJoin = ({ status }: Drain): boolean =>
      status?.phase !== 'Queued' || (policy().autoDrain && drain().status?.origin === 'Denial');
    const record = async (change: DrainStatus): Promise<void> => {
      const live = await client.get(DRAINS, first.metadata);
      const isSameAttempt = live?.metadata.uid === first.metadata.uid && live.status?.attempt === first.status?.attempt;
      if (!isSameAttempt || live.status?.phase !== 'Draining') throw new Error('the attempt is over');
      await saveStatus(this.deps, live, { ...live.status, ...change });
    };
    return {
      signal,
      drain,
      siblings: () => scaleDowns.siblingsOf(drain()).filter(mayJoin),
      taintOthers: () => leavingTaints.taintOthers(drain(), signal),
      record: (change) => this.oneRecordAtATime(() => retryConflicts(() => record(change))),
      note: (results) => {
        this.results = { ...this.results, ...results };
        // The end of a retry moves the deadline.
        if ('retryPods' in results) this.wake();
      },
      report: (progress) => {
        if (!signal.aborted) this.report(progress);
      },
    };
  }

  private report(progress: Progress): void {
    this.latest = progress;
    this.cancelReport ??= this.clock.after((this.nextReportAt ?? 0) - this.clock.monotonic(), () => {
      const before = JSON.stringify(this.progress);
      this.publish();
      this.nextReportAt =
        this.clock.monotonic() + (this.progress?.moreBlockers ? FULL_REPORT_EVERY_MS : REPORT_EVERY_MS);
      if (JSON.stringify(this.progress) !== before) this.wake();
    });
  }

  private publish(): void {
    this.cancelReport?.();
    this.cancelReport = undefined;
    if (this.latest) this.progress = { message: this.latest.message, ...summarize(this.latest.blockers) };
  }
}
