import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { batched } from '../../../src/kube/batch.js';
import { systemClock } from '../../../src/kube/clock.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('all calls that are made in the interval between two runs share the second', async () => {
  const runs = [];
  const client = { clock: systemClock, signal: new AbortController().signal };
  const call = batched(
    client,
    async (items) => runs.push(items),
    () => 1000,
  );
  const results = [];
  for (const item of ['a', 'b', 'c', 'd']) {
    results.push(call(item));
    await vi.advanceTimersByTimeAsync(200);
  }
  expect(runs).toEqual([['a']]);

  await vi.runAllTimersAsync();
  expect(runs).toEqual([['a'], ['b', 'c', 'd']]);
  expect(await Promise.all(results)).toEqual([1, 2, 2, 2]);
});
