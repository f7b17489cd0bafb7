export const EPOCH = Date.parse('2026-01-01T00:00:00Z');

interface Timer {
  at: number;
  callback?: () => void;
}

/** Time that passes only from one timer to the next, once everything that the last one woke is idle. */
export class VirtualClock {
  private time = EPOCH;
  /** The next one last. */
  private readonly timers: Timer[] = [];

  now() {
    return this.time;
  }

  after(ms: number, callback: () => void) {
    const timer: Timer = { at: this.time + Math.ceil(Math.max(0, ms)), callback };
    let index = this.timers.length;
    while (index > 0 && this.timers[index - 1].at <= timer.at) index--;
    this.timers.splice(index, 0, timer);
    return () => {
      timer.callback = undefined;
      const position = this.timers.indexOf(timer);
      if (position >= 0) this.timers.splice(position, 1);
    };
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.after(ms, resolve));
  }

  every(ms: number, callback: () => void) {
    this.after(ms, () => {
      callback();
      this.every(ms, callback);
    });
  }

  /** The Kubernetes API keeps whole seconds. */
  timestamp() {
    return new Date(this.time).toISOString().replace(/\.\d+/, '');
  }

  async runUntil(done: () => boolean) {
    while (!done()) {
      const timer = this.timers.pop()!;
      this.time = timer.at;
      timer.callback?.();
      // A tick that is queued from a promise runs only when no promise callback is left.
      await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
    }
  }
}
