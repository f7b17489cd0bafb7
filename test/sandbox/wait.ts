import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

const MAX_BACKOFF_MS = 300;

/** Polls until `probe` gives a truthy value, and returns it. What it throws is passed on. */
export async function until<T>(
  what: string | (() => string),
  probe: () => T | Promise<T>,
  { timeout = 60_000, interval = 50 } = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeout;
  for (;;) {
    const began = Date.now();
    const value = await probe();
    if (value) return value as Exclude<NonNullable<T>, false>;
    if (Date.now() > deadline) {
      throw new Error(`Gave up after ${timeout / 1000} s waiting for ${typeof what === 'string' ? what : what()}`);
    }
    // A slow probe means a busy machine, which polling at full rate would slow down further.
    await sleep(Math.max(interval, Math.min(MAX_BACKOFF_MS, 2 * (Date.now() - began))));
  }
}
