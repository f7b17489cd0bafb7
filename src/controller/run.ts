import { blockerFor, summarize } from '../api/blocker.js';
import type { DrainStatus } from '../api/drain.js';
import type { Drainer, Job, Progress } from '../drainers/drainer.js';
import { backoff, childOf, type Clock, pause } from '../kube/clock.js';

/** Long enough for the first evictions to have had their replies, which the first denial then quotes. */
const FIRST_REPORT_MS = 250;
const REPORT_EVERY_MS = 1000;
/** A full list of blockers costs the API server as much as several evictions. */
const FULL_REPORT_EVERY_MS = 3000;

export type Report = Pick<DrainStatus, 'message' | 'blockers' | 'moreBlockers'>;

/** Keeps a drainer at work on one victim through its errors, and passes its progress on at a bounded rate. */
export class Run {
  state: 'running' | 'finished' | 'stopped' = 'running';
  /** The progress as last passed on; once stopped, as it stood at the end. */
  report?: Report;
  readonly done: Promise<void>;

  private readonly life: AbortController;
  private latest?: Progress;
  private nextReportAt: number;
  private cancelReport?: () => void;
  private cancelStop?: () => void;

  constructor(
    drainer: Drainer,
    { signal, ...job }: Omit<Job, 'report'>,
    private readonly clock: Clock,
    private readonly wake: () => void,
  ) {
    this.life = childOf(signal);
    this.nextReportAt = clock.now() + FIRST_REPORT_MS;
    this.done = this.work(drainer, { ...job, signal: this.life.signal, report: (progress) => this.note(progress) });
  }

  /** No eviction starts after the deadline, whatever the coordinator is waiting for at that moment. */
  stopAt(deadline: number): void {
    this.cancelStop?.();
    if (this.state !== 'running') return;
    this.cancelStop = this.clock.after(deadline - this.clock.now(), () => {
      if (this.clock.now() < deadline) return this.stopAt(deadline);
      this.stop();
      this.wake();
    });
  }

  stop(): void {
    if (this.state === 'running') {
      this.state = 'stopped';
      this.publish();
    }
    this.cancelReport?.();
    this.cancelStop?.();
    this.life.abort();
  }

  private async work(drainer: Drainer, job: Job): Promise<void> {
    for (let failures = 1; !job.signal.aborted; failures++) {
      try {
        await drainer.drain(job);
        if (job.signal.aborted) break;
        this.state = 'finished';
        this.wake();
        break;
      } catch (error) {
        if (job.signal.aborted) break;
        const pods = this.latest?.blockers.filter(({ uid }) => uid !== undefined) ?? [];
        const blockers = [blockerFor(error, job.drain().spec.target), ...pods];
        this.note({ message: 'retrying after an error', blockers });
        await pause(this.clock, backoff(this.clock, failures, 500, 5000), job.signal);
      }
    }
    this.stop();
  }

  private note(progress: Progress): void {
    if (this.state !== 'running') return;
    this.latest = progress;
    this.cancelReport ??= this.clock.after(this.nextReportAt - this.clock.now(), () => {
      const before = JSON.stringify(this.report);
      this.cancelReport = undefined;
      this.publish();
      this.nextReportAt = this.clock.now() + (this.report?.moreBlockers ? FULL_REPORT_EVERY_MS : REPORT_EVERY_MS);
      if (JSON.stringify(this.report) !== before) this.wake();
    });
  }

  private publish(): void {
    if (this.latest) this.report = { message: this.latest.message, ...summarize(this.latest.blockers) };
  }
}
