import { expect, test } from 'vitest';
import { withDefaults } from '../../../src/api/settings.js';
import { BypassExpiry } from '../../../src/controller/bypass-expiry.js';
import type { Json } from '../../sandbox/client.js';

const BYPASS = 'draingate.io/bypass';
const MINUTE = 60_000;

function bypassed(name: string, ownerWroteAt?: number): Json {
  const entry = (minute: number, annotation: string) => ({
    time: new Date(minute * MINUTE).toISOString(),
    fieldsV1: { 'f:metadata': { 'f:annotations': { [`f:${annotation}`]: {} } } },
  });
  const managedFields = [entry(1, 'other'), ...(ownerWroteAt ? [entry(ownerWroteAt, BYPASS)] : [])];
  return { metadata: { namespace: 'search', name, uid: name, annotations: { [BYPASS]: 'why' }, managedFields } };
}

function scene(sets: Json[]) {
  const takenOff: string[] = [];
  let now = 0;
  const client = {
    clock: { now: () => now },
    list: async () => ({ items: sets }),
    async patch(_resource, { metadata: { name } }) {
      if (name === 'locked') throw new Error('refused');
      takenOff.push(name);
    },
  };
  const selector = { matchExpressions: [{ key: 'unguarded', operator: 'DoesNotExist' }] };
  const policy = () => withDefaults({ statefulSets: [{ namespace: 'search', selector }] } as Json);
  const expiry = new BypassExpiry({ client, policy, events: { emit() {} }, log: { info() {} } } as Json);
  return { takenOff, sweepAt: (minute: number) => ((now = minute * MINUTE), expiry.sweep()) };
}

test('a bypass ends an hour after it was set, also if no coordinator saw that', async () => {
  const { takenOff, sweepAt } = scene([bypassed('data', 100)]);
  expect([await sweepAt(159.5), takenOff]).toEqual([MINUTE / 2, []]);
  await sweepAt(160);
  expect(takenOff).toEqual(['data']);
});

test.each([
  ['whose field manager keeps writing', 159],
  ['with a time in the future', 9999],
  ['with no field manager', undefined],
])('one %s ends an hour after it was first seen', async (_name, wroteAt) => {
  const sets = [bypassed('data', wroteAt && 100)];
  const { takenOff, sweepAt } = scene(sets);
  await sweepAt(100);
  sets[0] = bypassed('data', wroteAt);
  await sweepAt(159);
  expect(takenOff).toEqual([]);
  await sweepAt(160);
  expect(takenOff).toEqual(['data']);
});

test('a new reason starts a new hour', async () => {
  const sets = [bypassed('data', 100)];
  const { takenOff, sweepAt } = scene(sets);
  await sweepAt(100);
  sets[0] = bypassed('data', 150);
  sets[0].metadata.annotations[BYPASS] = 'still broken';
  await sweepAt(160);
  expect(takenOff).toEqual([]);
});

test('an unguarded set is left alone, and one that cannot be written holds up no other', async () => {
  const sets = ['unguarded', 'locked', 'data'].map((name) => bypassed(name, 100));
  sets[0].metadata.labels = { unguarded: '' };
  const { takenOff, sweepAt } = scene(sets);
  await expect(sweepAt(200)).rejects.toThrow('refused');
  expect(takenOff).toEqual(['data']);
});
