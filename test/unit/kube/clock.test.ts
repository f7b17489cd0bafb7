import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { childOf, pause, systemClock } from '../../../src/kube/clock.js';

test('any number of waits and children take one listener of their signal, and all end with it', async () => {
  const parent = new AbortController();
  const waits = Array.from({ length: 100 }, () => pause(systemClock, 3_600_000, parent.signal));
  const [finished, child] = [childOf(parent.signal), childOf(parent.signal)];
  const grandchild = childOf(child.signal);
  finished.abort('done');
  expect(getEventListeners(parent.signal, 'abort')).toHaveLength(1);

  parent.abort('over');
  await Promise.all(waits);
  const reasons = [finished, child, grandchild, childOf(parent.signal)].map(({ signal }) => signal.reason);
  expect(reasons).toEqual(['done', 'over', 'over', 'over']);
});
