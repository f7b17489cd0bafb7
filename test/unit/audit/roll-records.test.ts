import { expect, test } from 'vitest';
import { RollRecords } from '../../../src/audit/coordinator/rolls.js';

const NOW = Date.parse('2026-01-01T00:00:02Z');
const roll = {
  metadata: { name: 'quick', uid: 'uid', creationTimestamp: '2026-01-01T00:00:00Z' },
  spec: { nodes: [{ name: 'a' }] },
  status: { phase: 'Complete', nodes: [{ name: 'a', step: 'Done' }] },
};

/** What a coordinator notes of the Roll, given the records that are open. */
function notesOf(open, signal) {
  const notes = [];
  const watchOf = (values) => ({ hasListed: true, values: () => values, subscribe() {} });
  new RollRecords({
    client: { signal, clock: { now: () => NOW } },
    rolls: watchOf([roll]),
    drains: watchOf([]),
    records: watchOf(open.map((spec) => ({ spec }))),
    trail: { note: (note) => notes.push(note) },
  }).noteChanges();
  return notes;
}

test('a roll that ends with the term, before its user is known, gets that user from the next coordinator', () => {
  const leftOpen = notesOf([], AbortSignal.abort()).filter(({ endTime }) => !endTime);
  const ofGate = { key: 'Roll/uid', user: 'alice' };
  expect(notesOf([...leftOpen, ofGate], new AbortController().signal)).toMatchObject([
    { action: 'Roll', user: 'alice', ending: 'Complete', endTime: expect.any(String) },
    { action: 'RollNode', user: 'alice', ending: 'Done', endTime: expect.any(String) },
  ]);
});
