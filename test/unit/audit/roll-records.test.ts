import { expect, test } from 'vitest';
import { RollRecords } from '../../../src/audit/coordinator/rolls.js';

const NOW = Date.parse('2026-01-01T00:00:02Z');
const roll = {
  metadata: { name: 'quick', uid: 'uid', creationTimestamp: '2026-01-01T00:00:00Z' },
  spec: { nodes: [{ name: 'a' }] },
  status: { phase: 'Complete', nodes: [{ name: 'a', step: 'Done' }] },
};

const watchOf = (values) => ({ hasListed: true, values: () => values, subscribe() {} });

/** What a coordinator notes of the Roll, given the records that are open. */
function notesOf(open, signal) {
  const notes = [];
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

test('a roll that is deleted as the term ends gets its user from a record that the gate writes late', async () => {
  const notes = [];
  const listeners = [];
  const lists = [[], [{ spec: { key: 'Roll/uid', user: 'alice' } }]];
  const clock = { now: () => NOW, after: (ms, callback) => (queueMicrotask(callback), () => {}) };
  const records = new RollRecords({
    client: { signal: AbortSignal.abort(), clock },
    rolls: { ...watchOf([]), subscribe: (listener) => listeners.push(listener) },
    drains: watchOf([]),
    records: watchOf([]),
    writer: { flush: async () => true },
    trail: { note: (note) => notes.push(note) },
  });
  records.noteChanges();
  for (const listener of listeners) listener(undefined, roll);

  await records.readUsersOfDeleted({ signal: new AbortController().signal, clock, listRecent: () => lists.shift() });
  records.noteChanges();

  expect(notes).toMatchObject([
    { action: 'Roll', user: 'alice', ending: 'Complete', endTime: expect.any(String) },
    { action: 'RollNode', user: 'alice', ending: 'Done', endTime: expect.any(String) },
  ]);
});
