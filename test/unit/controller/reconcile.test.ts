import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../../../src/api/settings.js';
import { nextStep } from '../../../src/controller/transitions.js';
import type { Json } from '../../sandbox/client.js';

const NOW = Date.parse('2026-01-01T12:00:00Z');
const at = (minutes: number) => new Date(NOW + minutes * 60_000).toISOString();

const node = { labels: {}, cordoned: false, deadAt: Infinity, peers: () => [] };
const sighting = { uid: 'uid-1', leaving: false, marked: false, node };
const fault = { kind: 'Node', name: 'a', reason: 'Unreachable', message: 'no route' };
const terminating = { deletionTimestamp: at(0) };
const cancel = { command: { action: 'Cancel', id: '1' } };
const start = { command: { action: 'Start', id: '1' } };

const request = (minutes: number, more = {}) => ({
  lastRequest: { serial: 2, uid: 'uid-1', time: at(minutes), ...more },
});
const queued = { phase: 'Queued', attempt: 1, origin: 'Denial', uid: 'uid-1', queueTime: at(-20) };
const draining = { ...queued, phase: 'Draining', held: true, startTime: at(-10), deadline: at(50) };
const drained = { ...draining, phase: 'Drained', outcome: 'Complete', finishTime: at(-6), proofUids: ['uid-1'] };
const failed = { ...draining, phase: 'Failed', held: undefined, finishTime: at(-6) };
const cancelled = { ...failed, phase: 'Cancelled' };

function stepOf(status: Json, { spec, metadata, settings, now = NOW, ...facts }: Json = {}): Json {
  const drain = {
    metadata: { name: 'node-a', creationTimestamp: at(-20), ...metadata },
    spec: { target: { kind: 'Node', name: 'a' }, origin: 'Denial', ...spec },
    status,
  };
  return nextStep(drain, { sighting, settings: { ...DEFAULT_POLICY, ...settings }, ...facts }, now);
}

const becomes = (status: Json) => ({ do: 'become', status });
const later = (minutes: number) => ({ now: NOW + minutes * 60_000 });

describe('a new Drain', () => {
  test('is queued at once if a user made it', () => {
    expect(stepOf({}, { spec: { origin: undefined } })).toMatchObject(
      becomes({ phase: 'Queued', origin: 'User', attempt: 1, uid: 'uid-1' }),
    );
  });

  test("waits for the gate's request, and is cancelled if that never comes", () => {
    expect(stepOf({})).toEqual({ do: 'rest' });
    expect(stepOf(request(0))).toMatchObject(becomes({ phase: 'Queued', origin: 'Denial' }));
    expect(stepOf({}, later(40))).toMatchObject(becomes({ phase: 'Cancelled', reason: 'Abandoned' }));
  });

  test('fails under any name but that of its target', () => {
    expect(stepOf({}, { metadata: { name: 'mine' } })).toMatchObject(becomes({ phase: 'Failed', reason: 'WrongName' }));
  });

  test('fails if its target never existed', () => {
    expect(stepOf({ ...queued, uid: undefined }, { sighting: undefined })).toMatchObject(
      becomes({ phase: 'Failed', reason: 'NotFound' }),
    );
  });
});

describe('an attempt', () => {
  test('waits, drains, and then keeps its proof', () => {
    expect([queued, draining, drained].map((status) => stepOf(status).do)).toEqual(['wait', 'drain', 'keep']);
  });

  test('expires at its deadline, also while its target cannot be read', () => {
    expect(stepOf(draining, { now: NOW + 50 * 60_000 - 1 }).do).toBe('drain');
    expect(stepOf(draining, later(50)).do).toBe('expire');
    expect(stepOf(draining, { ...later(50), sighting: undefined, fault }).do).toBe('expire');
  });

  test("counts its own timeout, or else its Machine's, from its start", () => {
    const asked = { ...draining, ...request(0, { timeout: '30m' }) };
    expect(stepOf(asked)).toMatchObject(becomes({ deadline: at(20) }));
    expect(stepOf(asked, { spec: { timeout: '15m' } })).toMatchObject(becomes({ deadline: at(5) }));
  });

  test("keeps its deadline when the policy's timeout changes", () => {
    expect(stepOf(draining, { settings: { timeout: '1m' } }).do).toBe('drain');
  });

  test.each([queued, draining])('declares a dead node dead while $phase', (status) => {
    expect(stepOf(status, { sighting: { ...sighting, node: { ...node, deadAt: NOW } } }).do).toBe('declare dead');
  });

  test('gives a node back before it queues for it again', () => {
    expect(stepOf({ ...queued, held: true }).do).toBe('undo');
  });

  test.each([
    ['gone', undefined],
    ['another one of its name', { ...sighting, uid: 'uid-2' }],
  ])('ends when its node is %s', (_, sighting) => {
    expect(stepOf(draining, { sighting })).toMatchObject(becomes({ phase: 'Cancelled', reason: 'TargetGone' }));
    expect(stepOf(drained, { sighting })).toMatchObject(becomes({ phase: 'Drained', goneTime: at(0) }));
  });
});

describe.each([queued, draining, drained])('a Drain that is $phase', (status) => {
  const causes = {
    CancelRequested: { spec: cancel },
    Deleted: { metadata: terminating },
    AuditMode: { settings: { mode: 'Audit' } },
    SiblingFailed: { failedSibling: 'node-b' },
  };

  test.each(Object.entries(causes))('is cancelled, and loses its proof, for the reason %s', (reason, circumstances) => {
    expect(stepOf(status, circumstances)).toMatchObject(becomes({ phase: 'Cancelled', reason, proofUids: undefined }));
  });

  test('is cancelled when its scale-down chooses other victims', () => {
    expect(stepOf({ ...status, ...request(0, { withdrawn: true }) }).status.reason).toBe('Superseded');
  });

  test("outlives Audit mode, a sibling's failure and silence if a user began it", () => {
    const circumstances = {
      ...causes.AuditMode,
      ...causes.SiblingFailed,
      ...later(49),
      settings: { abandonAfter: '1m' },
    };
    expect(stepOf({ ...status, origin: 'User' }, circumstances)).toEqual(stepOf(status));
    expect(stepOf({ ...status, origin: 'User' }, causes.AuditMode)).toEqual(stepOf(status));
  });

  test("becomes a user's when a user starts it", () => {
    expect(stepOf(status, { spec: start })).toMatchObject(becomes({ phase: status.phase, origin: 'User' }));
  });
});

test.each([draining, drained])("somebody else's uncordon cancels a Drain that is $phase", (status) => {
  expect(stepOf(status, { sighting: { ...sighting, revoked: 'uncordoned' } }).status.reason).toBe('Revoked');
});

test('a denial that nobody repeats is abandoned while queued or drained, and not in mid-drain', () => {
  const settings = { abandonAfter: '5m' };
  expect(stepOf(queued, { settings }).status.reason).toBe('Abandoned');
  expect(stepOf(drained, { settings }).status.reason).toBe('Abandoned');
  expect(stepOf(draining, { settings }).do).toBe('drain');
  expect(stepOf({ ...drained, ...request(-4) }, { settings }).do).toBe('keep');
});

describe('a Drain that has ended', () => {
  test.each([failed, cancelled])('is undone before anything else when $phase', (status) => {
    expect(stepOf({ ...status, held: true, ...request(0) }, { spec: start }).do).toBe('undo');
    expect(stepOf(status, { sighting: { ...sighting, marked: true } }).do).toBe('undo');
  });

  test.each([failed, cancelled])('starts at once on a command when $phase', (status) => {
    expect(stepOf(status, { spec: start })).toMatchObject(
      becomes({ phase: 'Queued', attempt: 2, origin: 'User', deadline: undefined, handledCommand: '1' }),
    );
    expect(stepOf({ ...status, handledCommand: '1' }, { spec: start }).do).toBe('rest');
  });

  test('is queued again by a request that came after its cancellation, and by no earlier one', () => {
    expect(stepOf({ ...cancelled, ...request(-5) })).toMatchObject(becomes({ phase: 'Queued', queueTime: at(0) }));
    expect(stepOf({ ...cancelled, ...request(-7) }).do).toBe('rest');
  });

  test('is retried no sooner than five minutes after its failure', () => {
    expect(stepOf({ ...failed, ...request(-1.1) }).do).toBe('rest');
    expect(stepOf({ ...failed, ...request(-1) })).toMatchObject({ do: 'retry', status: { queueTime: at(0) } });
  });

  test('does not wait out its failure for a node that has been emptied', () => {
    const asked = request(-5, { empty: true, waitUntil: at(0.05) });
    expect(stepOf({ ...failed, ...asked })).toMatchObject(becomes({ phase: 'Queued' }));
  });

  test('starts anew for a new Node of the old name, and not for a request about the old one', () => {
    const [gone, successor] = [
      { ...drained, held: undefined, goneTime: at(-1) },
      { ...sighting, uid: 'uid-2' },
    ];
    expect(stepOf({ ...gone, ...request(0) }, { sighting: successor }).do).toBe('rest');
    expect(stepOf({ ...gone, ...request(0, { uid: 'uid-2' }) }, { sighting: successor })).toMatchObject(
      becomes({ phase: 'Queued', uid: 'uid-2', outcome: undefined, proofUids: undefined, goneTime: undefined }),
    );
  });

  test('lets go of its finalizer only once it is undone', () => {
    expect(stepOf({ ...cancelled, held: true }, { metadata: terminating }).do).toBe('undo');
    expect(stepOf({ ...cancelled, held: true }, { metadata: terminating, sighting: undefined, fault }).do).toBe('rest');
    expect(stepOf(cancelled, { metadata: terminating }).do).toBe('release');
  });

  test('outlasts its retention until its exclusion is lifted, unless that cluster no longer answers', () => {
    const gone = { ...drained, goneTime: at(-5), exclusion: { nodeId: 'id', scopes: ['persistent'] } };
    const circumstances = { settings: { retention: '2m' }, sighting: undefined };
    expect(stepOf(gone, circumstances).do).toBe('undo');
    expect(stepOf(gone, { ...circumstances, fault }).do).toBe('forget');
  });

  test('is forgotten when its target has been gone for the retention', () => {
    const [gone, settings] = [{ ...cancelled, goneTime: at(-1) }, { retention: '2m' }];
    expect(stepOf(gone, { settings, sighting: undefined }).do).toBe('rest');
    expect(stepOf(gone, { settings, sighting: undefined, ...later(1) }).do).toBe('forget');
  });
});

describe('in any circumstances', () => {
  const oneOf = (...choices: Json[]) => fc.constantFrom(...choices);
  const statuses = fc
    .tuple(
      oneOf(
        {},
        queued,
        draining,
        drained,
        failed,
        cancelled,
        { ...failed, held: true },
        { ...drained, goneTime: at(-1) },
      ),
      oneOf({}, { origin: 'User' }, { handledRequest: 2 }, { handledCommand: '1' }),
      oneOf(
        ...[{}, request(0), request(-90), request(0, { withdrawn: true }), request(0, { timeout: '1m' })],
        ...[request(0, { uid: 'uid-2' }), request(0, { empty: true, waitUntil: at(0.05) })],
        request(0, { scaleDown: { id: 'x', victims: 2 }, machine: { apiVersion: 'v', uid: 'm' } }),
      ),
    )
    .map((parts) => Object.assign({}, ...parts));
  const circumstances = fc
    .tuple(
      oneOf(
        ...[{}, { sighting: undefined }, { sighting: undefined, fault }, { machine: { metadata: terminating } }],
        ...[{ leaving: true }, { marked: true }, { revoked: 'uncordoned' }, { uid: 'uid-2' }].map((change) => ({
          sighting: { ...sighting, ...change },
        })),
      ),
      oneOf({}, { spec: cancel }, { spec: start }, { spec: { origin: 'User' } }, { spec: { timeout: '1m' } }),
      oneOf({}, {}, { metadata: terminating }),
      oneOf({}, {}, { failedSibling: 'node-b' }, { settings: { mode: 'Audit' } }),
      oneOf(later(0), later(55), later(200), later(20_000)),
    )
    .map((parts) => Object.assign({}, ...parts));

  /** Checks every step up to the first that acts. */
  function always(check: (status: Json, step: Json, circumstances: Json, steps: number) => void) {
    const property = fc.property(statuses, circumstances, (status, circumstances) => {
      for (let steps = 1; steps <= 20; steps++) {
        const step = stepOf(status, circumstances);
        check(status, step, circumstances, steps);
        if (step.do !== 'become') return;
        status = step.status;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 4000 });
  }

  test('a Drain comes to rest or to an action within a few steps', () => {
    always((_status, _step, _circumstances, steps) => expect(steps).toBeLessThan(10));
  });

  test('no decision alone starts a drain or issues a proof', () => {
    always((status, step) => {
      if (['Draining', 'Drained'].includes(step.status?.phase)) expect(step.status.phase).toBe(status.phase);
    });
  });

  test('an attempt keeps its start, and only one that has ended is followed by another', () => {
    always((status, step) => {
      if (!step.status) return;
      if (step.status.attempt === status.attempt) expect(step.status.startTime).toBe(status.startTime);
      else expect(status.goneTime ?? status.phase ?? 'new').not.toMatch(/Queued|Draining|Drained/);
    });
  });

  test('nothing is cancelled or undone while its victim is leaving', () => {
    always((status, step, { sighting, machine }) => {
      if (!sighting?.leaving && !machine) return;
      expect(step.do).not.toBe('undo');
      if (['Draining', 'Drained'].includes(status.phase)) expect(step.status?.phase).not.toBe('Cancelled');
    });
  });

  test('a target that cannot be read is never taken for gone', () => {
    always((status, step, { fault }) => {
      if (fault && !status.goneTime) expect(step.status?.goneTime).toBeUndefined();
    });
  });

  test('the record of changes is kept until they are undone or their target is long gone', () => {
    always((status, step) => {
      if (!status.held) return;
      if (step.status) expect(step.status.held).toBe(true);
      if (step.do === 'release' || step.do === 'forget') expect(status.goneTime).toBeDefined();
    });
  });
});
