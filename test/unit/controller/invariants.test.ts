import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Json } from '../../sandbox/client.js';
import {
  at,
  cancel,
  cancelled,
  drained,
  draining,
  error,
  failed,
  later,
  machine,
  machineRef,
  reconcileOnce,
  pod,
  queued,
  request,
  start,
  terminating,
} from './reconcile-once.js';

const oneOf = (...choices: Json[]) => fc.constantFrom(...choices);
const merged = (...parts: fc.Arbitrary<Json>[]) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));

const statuses = merged(
  oneOf({}, queued, draining, drained, failed, cancelled, { ...failed, held: true }, { ...drained, goneTime: at(-1) }),
  oneOf({}, { origin: 'User' }, { handledRequest: 2 }, { handledCommand: '1' }, { sequence: undefined }),
  oneOf(
    ...[{}, request(), request({ afterSequence: 0 }), request({ withdrawn: true }), request({ uid: 'uid-2' })],
    ...[request({ empty: true }), request({ scaleDown: { id: 'x', victims: 2 }, machine: machineRef })],
  ),
);
const observations = merged(
  oneOf(
    ...[
      {},
      { target: null },
      { error },
      { machine: machine({}, terminating) },
      { machine: machine({ timeout: '1m' }) },
    ],
    ...[{ leaving: true }, { hasOwnChanges: true }, { revoked: 'uncordoned' }, { uid: 'uid-2' }].map((target) => ({
      target,
    })),
  ),
  oneOf({}, { spec: cancel }, { spec: start }, { spec: { origin: 'User' } }, { spec: { timeout: '1m' } }),
  oneOf({}, {}, { metadata: terminating }),
  oneOf(
    {},
    { scaleDown: { failed: { metadata: { name: 'b' } }, requestedAt: 0 } },
    { settings: { mode: 'Audit' } },
    { settings: { onTimeout: 'Force' } },
  ),
  oneOf({}, { replies: { position: 'Start' } }, { replies: { blockers: [pod('late', 'Unmanaged')] } }),
  oneOf({}, { steps: { hasEvicted: true, isDone: true } }),
  oneOf(later(0), later(55), later(200), later(20_000)),
);

function always(
  check: (before: Json, result: Awaited<ReturnType<typeof reconcileOnce>>, observed: Json) => void,
  stored = statuses,
) {
  const property = fc.asyncProperty(stored, observations, async (status, observed) =>
    check(status, await reconcileOnce(status, observed), observed),
  );
  return fc.assert(property, { seed: 1, numRuns: 3000 });
}

const isActive = ({ phase, goneTime }: Json) => !goneTime && /Queued|Draining|Drained/.test(phase);

test('a pass ends within a few actions, and asks for a wait that is a number, whatever times are stored', async () => {
  const fields = ['queueTime', 'startTime', 'deadline', 'finishTime', 'goneTime', 'requestTime', 'idleTime'];
  const times = ['2099-01-01T00:00:00,5Z', '9999-12-31T23:59:59Z', '0001-01-01T00:00:00Z'];
  const damage = oneOf({}, ...fields.flatMap((field) => times.map((time) => ({ [field]: time }))));
  await always(
    (_, { actions, waitMs }) => {
      expect(actions.length).toBeLessThan(10);
      expect(waitMs).toBeGreaterThanOrEqual(0);
    },
    merged(statuses, damage),
  );
});

test('no drain starts without a place, and none is Drained without its proof having been written', async () => {
  await always((before, { status, actions }, { replies }) => {
    if (status.phase === before.phase) return;
    if (status.phase === 'Drained') expect(actions.join()).toContain('WriteProof');
    if (status.phase === 'Draining' && before.phase !== 'Drained') expect(replies?.position).toBe('Start');
  });
});

test('an attempt keeps its start, and only one that has ended or lost its proof is followed by another', async () => {
  await always((before, { status }) => {
    if (status.attempt === before.attempt && before.startTime) expect(status.startTime).toBe(before.startTime);
    if (status.attempt !== before.attempt) expect(before.phase === 'Draining' && isActive(before)).toBe(false);
  });
});

test('nothing is cancelled or undone while its target is leaving', async () => {
  await always((before, { status, actions }, { target, machine }) => {
    if (!target?.leaving && !machine?.object.metadata.deletionTimestamp) return;
    expect(actions).not.toContain('Undo');
    if (['Draining', 'Drained'].includes(before.phase)) expect(status.phase).not.toBe('Cancelled');
  });
});

test('a target that cannot be read is never taken for gone, and nothing is done to it', async () => {
  await always((before, { status, actions }, observed) => {
    if (!observed.error) return;
    if (!before.goneTime) expect(status.goneTime).toBeUndefined();
    expect(actions.join()).not.toMatch(/Proof|Cordon|Evict|Undo|Annotate/);
  });
});

test('the record of changes is kept until they are undone or their target is gone', async () => {
  await always((before, { status, actions }) => {
    if (!before.held) return;
    if (!status.held && !actions.includes('Undo')) expect(status.goneTime).toBeDefined();
    if (/RemoveFinalizer|DeleteDrain/.test(actions.join())) expect(status.goneTime).toBeDefined();
  });
});
