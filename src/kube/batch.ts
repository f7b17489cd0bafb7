import pLimit from 'p-limit';
import type { KubeClient } from './client.js';
import { pause } from './clock.js';

/** Calls that are made at the same moment, or while `work` is running for earlier ones, share its next run and result. */
export function batched<Item, Result>(
  { clock, signal }: KubeClient,
  work: (items: Item[]) => Promise<Result>,
): (item: Item) => Promise<Result> {
  const oneAtATime = pLimit(1);
  const items: Item[] = [];
  let nextRun: Promise<Result> | undefined;
  return (item) => {
    items.push(item);
    return (nextRun ??= oneAtATime(async () => {
      await pause(clock, 0, signal);
      nextRun = undefined;
      return work(items.splice(0));
    }));
  };
}
