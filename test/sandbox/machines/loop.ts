/** What a reconcile asks for: nothing, a retry after its back-off, or no call at all for so many milliseconds. */
export type Result = void | 'Refused' | { deferMs: number };

const AFTER_ERROR_MS = 200;

/** One key of a controller's work queue. Each refusal in a row doubles the wait, and only an event cuts it short. */
export class Loop {
  private pass: Promise<void> = Promise.resolve();
  private timer?: NodeJS.Timeout;
  private refusals = 0;
  private queued = false;
  private deferred = false;
  private stopped = false;

  constructor(
    private readonly reconcile: () => Promise<Result>,
    private readonly firstRetryMs: number,
  ) {}

  wake(): void {
    if (this.queued || this.deferred) return;
    this.queued = true;
    this.pass = this.pass.then(async () => {
      this.queued = false;
      if (!this.stopped && !this.deferred) await this.run();
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.pass;
    clearTimeout(this.timer);
  }

  private async run(): Promise<void> {
    clearTimeout(this.timer);
    const result = await this.reconcile().catch(() => ({ deferMs: AFTER_ERROR_MS }));
    if (!result) return void (this.refusals = 0);
    this.deferred = result !== 'Refused';
    const waitMs = result === 'Refused' ? this.firstRetryMs * 2 ** this.refusals++ : result.deferMs;
    const resume = () => {
      this.deferred = false;
      this.wake();
    };
    this.timer = setTimeout(resume, Math.min(waitMs, 1_000_000)).unref();
  }
}
