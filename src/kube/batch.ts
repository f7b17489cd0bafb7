import pLimit from 'p-limit';
import type { KubeClient } from './client.js';
import { pause } from './clock.js';

/**
 * Calls that are made at the same moment, or while `work` is running for earlier ones, share its next run and result.
 * So do those that are made in the `intervalMs` that must pass between two runs.
 */
export function batched<Item, Result>(
  { clock, signal }: KubeClient,
  work: (items: Item[]) => Promise<Result>,
  intervalMs = (): number => 0,
): (item: Item) => Promise<Result> {
  const oneAtATime = pLimit(1);
  const items: Item[] = [];
  let nextRun: Promise<Result> | undefined;
  let nextRunAt = 0;
  return (item) => {
    items.push(item);
    return (nextRun ??= oneAtATime(async () => {
      await pause(clock, Math.max(0, nextRunAt - clock.monotonic()), signal);
      nextRun = undefined;
      return work(items.splice(0)).finally(() => (nextRunAt = clock.monotonic() + intervalMs()));
    }));
  };
}
