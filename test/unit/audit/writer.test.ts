import { pino } from 'pino';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Metrics } from '../../../src/audit/metrics.js';
import { RecordWriter } from '../../../src/audit/records/writer.js';
import { Trail } from '../../../src/audit/trail.js';
import { systemClock as clock } from '../../../src/kube/clock.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function start(isGateBusy = () => false) {
  const records = new Map();
  const faults = { lostReplies: 0 };
  const write = async (_resource, record) => {
    records.set(record.metadata.name, record);
    if (faults.lostReplies-- > 0) throw new Error('no answer');
    return record;
  };
  const listRecent = async () => [...records.values()];
  const client = { clock, signal: new AbortController().signal, listRecent, create: write, replace: write };
  const [log, metrics] = [pino({ enabled: false }), new Metrics()];
  const trail = new Trail({ clock, log, metrics, writer: new RecordWriter({ client, isGateBusy, log, metrics }) });
  const ask = (verdict, { user = 'ann', repeated = false } = {}) =>
    trail.verdict({ operation: 'DELETE', kind: 'Node', name: 'a', uid: 'a', user }, verdict, 0, repeated);
  return { stored: () => [...records.values()].map(({ spec }) => spec), ask, faults };
}

const denial = () => ({ verdict: 'Denied', reason: 'Paused', message: 'paused' });

test('a denial counts each time, from the cache or not, and a repeated review does not', async () => {
  const { stored, ask } = start();
  const cached = denial();
  for (const verdict of [denial(), cached, cached, cached]) ask(verdict);
  ask(denial(), { repeated: true });
  await vi.advanceTimersByTimeAsync(2000);
  ask(cached);
  await vi.advanceTimersByTimeAsync(2000);
  expect(stored()).toMatchObject([{ count: 5 }]);
});

test('a write whose reply was lost is not counted again', async () => {
  const { stored, ask, faults } = start();
  faults.lostReplies = 1;
  ask(denial());
  await vi.advanceTimersByTimeAsync(2000);
  ask(denial());
  await vi.advanceTimersByTimeAsync(5000);
  expect(stored()).toMatchObject([{ count: 2 }]);
});

test('records give way to a busy gate, but not for ever', async () => {
  const { stored, ask } = start(() => true);
  ask(denial());
  await vi.advanceTimersByTimeAsync(10_000);
  expect(stored()).toEqual([]);
  await vi.advanceTimersByTimeAsync(5000);
  expect(stored()).toMatchObject([{ user: 'ann', count: 1 }]);
});

test('what does not fit in the queue is marked as a gap', async () => {
  const { stored, ask } = start();
  for (let times = 0; times < 2003; times++) ask(denial());
  await vi.advanceTimersByTimeAsync(2000);
  expect(stored()).toMatchObject([
    { count: 2000 },
    { action: 'Gap', reasons: ['Dropped'], message: expect.stringContaining('3 events') },
  ]);
});
