import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { RecordBatches } from '../../../src/audit/records/batches.js';
import { systemClock } from '../../../src/kube/clock.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function start(isGateBusy = () => false) {
  const stored = [];
  const client = {
    clock: systemClock,
    signal: new AbortController().signal,
    listRecent: async () => [],
    create: async (_resource, record) => (stored.push(record.spec), record),
  };
  const batches = new RecordBatches({ client, isGateBusy, drains: new Map(), sequence: { latest: () => 0 } });
  const allow = (operation) =>
    batches.addVerdict(
      { operation, kind: 'Node', name: 'a', uid: 'a', user: 'ann', groups: [] },
      { verdict: 'Allowed', reason: 'Drained', message: 'drained', victims: [{ kind: 'Node', name: 'a' }] },
    );
  return { stored, allow };
}

test.for([
  ['DELETE', 1],
  ['UPDATE', 2],
])('a %s that is allowed twice in a row makes %i records', async ([operation, records]) => {
  const { stored, allow } = start();
  allow(operation);
  allow(operation);
  await vi.advanceTimersByTimeAsync(5000);
  expect(stored).toHaveLength(records);
});

test('records give way to a busy gate, but not for ever', async () => {
  const { stored, allow } = start(() => true);
  allow('DELETE');
  await vi.advanceTimersByTimeAsync(10_000);
  expect(stored).toEqual([]);
  await vi.advanceTimersByTimeAsync(5000);
  expect(stored).toMatchObject([{ user: 'ann', count: 1 }]);
});
