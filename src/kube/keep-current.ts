import type { Logger } from 'pino';
import { messageOf } from '../api/text.js';
import { hasStatus, type KubeClient } from './client.js';
import { backoff, type Notifier, pause } from './clock.js';

/** Prevents a busy loop when another writer, such as a GitOps tool, keeps erasing what the server writes. */
const MIN_INTERVAL_MS = 100;

/** For `catch`, where work is tried again or can be done without. It says nothing of what the client's own end causes. */
export function warnOf(
  { client, log }: { client: KubeClient; log: Logger },
  what: string,
): (error: unknown) => undefined {
  return (error) => {
    if (!client.signal.aborted) log.warn(`${what}: ${messageOf(error)}`);
  };
}

/**
 * Runs `sync` at once and after each change, until the client's signal aborts. `sync` returns the milliseconds after
 * which it has to run again if nothing changes. A failure is logged as "cannot TASK", and retried.
 */
export async function keepCurrent(
  { client: { clock, signal }, log }: { client: KubeClient; log: Logger },
  task: string,
  changed: Notifier,
  sync: () => Promise<number>,
): Promise<void> {
  let lastError: string | undefined;
  for (let failures = 0; !signal.aborted;) {
    let waitMs: number;
    try {
      waitMs = await sync();
      failures = 0;
      lastError = undefined;
    } catch (error) {
      waitMs = backoff(clock, ++failures, 200, 5000);
      const lostRace = hasStatus(error, 409);
      if (!lostRace && !signal.aborted && lastError !== messageOf(error)) {
        lastError = messageOf(error);
        log.warn(`cannot ${task}: ${lastError}`);
      }
    }
    await pause(clock, MIN_INTERVAL_MS, signal);
    await changed.wait(waitMs, signal);
  }
}
