import { describe, expect, test } from 'vitest';
import {
  at,
  cancel,
  draining,
  drained,
  error,
  later,
  machine,
  machineRef,
  NOW,
  pass,
  pod,
  queued,
  request,
  start,
  terminating,
} from './passes.js';

describe('a new Drain', () => {
  test('is queued at once if a user made it', () => {
    const { status, actions } = pass({}, { spec: { origin: undefined }, metadata: { finalizers: [] } });
    expect(status).toMatchObject({ phase: 'Queued', origin: 'User', attempt: 1, uid: 'uid-1' });
    expect(actions).toEqual(['AddFinalizer', 'AskQueue']);
  });

  test("waits for the gate's request, and is cancelled if that never comes", () => {
    expect(pass({})).toEqual({ status: {}, actions: [], waitMs: 40 * 60_000 });
    expect(pass(request()).status).toMatchObject({ phase: 'Queued', origin: 'Denial', handledRequest: 2 });
    expect(pass({}, later(40)).status).toMatchObject({ phase: 'Cancelled', reason: 'Abandoned' });
  });

  test('fails under any name but that of its target, and its deletion undoes nothing', () => {
    const { status } = pass({}, { metadata: { name: 'mine' } });
    expect(status).toMatchObject({ phase: 'Failed', reason: 'WrongName' });
    const deleted = { metadata: { name: 'mine', ...terminating }, target: { marked: true } };
    expect(pass(status, deleted).actions).toEqual(['RemoveFinalizer']);
  });

  test('fails if its target never existed', () => {
    expect(pass({ ...queued, uid: undefined }, { target: null }).status).toMatchObject({
      phase: 'Failed',
      reason: 'NotFound',
    });
  });
});

describe('an attempt', () => {
  test('waits for a place, and starts when it has one', () => {
    expect(pass(queued)).toMatchObject({
      status: { phase: 'Queued', reason: 'MaxUnavailable' },
      actions: ['AskQueue'],
    });
    const { status, actions } = pass(queued, { replies: { position: 'Start' } });
    expect(status).toMatchObject({ phase: 'Draining', held: true, startTime: at(0), deadline: at(60) });
    expect(actions).toEqual(['AskQueue', 'Cordon']);
  });

  test('marks the Machine, cordons, evicts, waits for volumes and writes the proof, in that order', () => {
    const scaleDown = request({ machine: machineRef, group: 'g', scaleDown: { id: 'x', victims: 1 } });
    const after = (done: string[], hasVolumes = true) =>
      pass(
        { ...draining, ...scaleDown },
        { steps: { done }, target: { hasVolumes }, machine: machine({ group: 'g' }) },
      );
    expect(after([]).actions).toEqual(['Annotate', 'Cordon']);
    expect(after(['Cordon']).actions.at(-1)).toBe('Evict');
    expect(after(['Cordon', 'Evict']).actions.at(-1)).toBe('WaitForVolumes');
    expect(after(['Cordon', 'Evict'], false).actions.at(-1)).toBe('WriteProof Complete');
    expect(after(['Cordon', 'Evict', 'WaitForVolumes']).status).toMatchObject({
      phase: 'Drained',
      outcome: 'Complete',
    });
  });

  test('goes on if the proof fails its live check', () => {
    const blockers = [pod('late', 'Unmanaged')];
    const options = { steps: { done: ['Cordon', 'Evict'] }, replies: { issued: { blockers } } };
    expect(pass(draining, options).status).toMatchObject({ phase: 'Draining', blockers });
  });

  test('checks its proof now and then, and for each request, and resumes if it no longer holds', () => {
    expect(pass(drained).actions).toEqual([]);
    expect(pass(drained, { msSince: { proofCheck: 15_000 } }).actions).toEqual(['Verify Complete']);
    const replies = { blockers: [pod('late', 'Unmanaged')] };
    const asked = { ...drained, ...request() };
    expect(pass(asked, { replies }).status).toMatchObject({ phase: 'Draining', attempt: 1, deadline: at(50) });
    expect(pass(asked, { replies, ...later(51) }).status).toMatchObject({ attempt: 2, deadline: at(111) });
  });

  test.each([queued, draining])('declares a dead node dead while $phase', (status) => {
    expect(pass(status, { target: { deadAt: NOW } }).status).toMatchObject({ outcome: 'NodeDead', held: true });
  });

  test('gives a node back before it queues for it again', () => {
    expect(pass({ ...queued, held: true }).actions).toEqual(['Undo']);
  });

  test.each([
    ['gone', null],
    ['another one of its name', { uid: 'uid-2' }],
  ])('ends when its node is %s', (_, target) => {
    expect(pass(draining, { target }).status).toMatchObject({ phase: 'Cancelled', reason: 'TargetGone' });
    expect(pass(drained, { target }).status).toMatchObject({ phase: 'Drained', goneTime: at(0) });
  });

  test("follows its node into another pool, so that it counts against that pool's limit", () => {
    expect(pass({ ...drained, pool: 'old' }, { settings: { pool: { name: 'new' } } }).status.pool).toBe('new');
  });
});

describe('an empty node whose removal is waiting', () => {
  const asked = request({ empty: true });
  const target = { cordonWithProof: () => {} };

  test('is proved at once, whatever the queue', () => {
    expect(pass(asked, { target })).toMatchObject({ status: { phase: 'Drained' }, actions: ['CordonAndWriteProof'] });
  });

  test('is given back, and has to queue, if a pod has landed meanwhile', () => {
    const { status } = pass(asked, { target, replies: { issued: { blockers: [pod('late', 'Unmanaged')] } } });
    expect(status).toMatchObject({ phase: 'Queued', held: true });
    expect(pass(status, { target }).actions).toEqual(['Undo']);
  });

  test('skips the queue by the usual steps where no watch would find a write that was left over', () => {
    expect(pass(asked, { replies: { isEmpty: true } }).status.phase).toBe('Draining');
    expect(pass(asked).status.phase).toBe('Queued');
  });
});

describe.each([queued, draining, drained])('a Drain that is $phase', (status) => {
  const causes = {
    CancelRequested: { spec: cancel },
    Deleted: { metadata: terminating },
    AuditMode: { settings: { mode: 'Audit' } },
    SiblingFailed: { scaleDown: { failed: { metadata: { name: 'node-b' } }, requestedAt: 0 } },
  };

  test.each(Object.entries(causes))('is cancelled, and loses its proof, for the reason %s', (reason, options) => {
    const next = pass(status, options).status;
    expect(next).toMatchObject({ phase: 'Cancelled', reason, sequence: { finished: 100 } });
    expect(next.proofUids).toBeUndefined();
  });

  test('is cancelled when its scale-down chooses other victims, or its Machine leaves the pool', () => {
    expect(pass({ ...status, ...request({ withdrawn: true }) }).status.reason).toBe('Superseded');
    const scaleDown = request({ machine: machineRef, group: 'g', scaleDown: { id: 'x', victims: 1 } });
    expect(pass({ ...status, ...scaleDown }, { machine: machine({ group: 'other' }) }).status.reason).toBe(
      'Superseded',
    );
  });

  test('stops evicting for a Machine that has been excluded from draining', () => {
    const next = pass({ ...status, ...request({ machine: machineRef }) }, { machine: machine({ excluded: 'a hook' }) });
    expect(next.status.reason).toBe(status === drained ? undefined : 'DrainExcluded');
  });

  test("outlives Audit mode, a sibling's failure and silence if a user began it", () => {
    const users = { ...status, origin: 'User' };
    const options = { ...causes.SiblingFailed, ...later(49), settings: { abandonAfter: '1m', mode: 'Audit' } };
    expect(pass(users, options).status).toEqual(pass(users).status);
    expect(pass(users).status.phase).toBe(status.phase);
  });

  test("becomes a user's when a user starts it", () => {
    expect(pass(status, { spec: start }).status).toMatchObject({ phase: status.phase, origin: 'User' });
  });

  test.each(['queueTime', 'deadline', 'requestTime'])('fails, and says why, if its %s is no time', (field) => {
    const { status: next } = pass({ ...status, [field]: '2099-01-01T00:00:00,5Z' });
    expect(next).toMatchObject({ phase: 'Failed', reason: 'InvalidStatus' });
    expect(next.error).toContain(`status.${field} is "2099-01-01T00:00:00,5Z"`);
    expect(pass(next, { spec: start }).status.error).toBeUndefined();
  });
});

test.each([draining, drained])("somebody else's uncordon cancels a Drain that is $phase", (status) => {
  expect(pass(status, { target: { revoked: 'uncordoned' } }).status.reason).toBe('Revoked');
});

describe('a denial that nobody repeats', () => {
  const settings = { abandonAfter: '5m' };

  test('is abandoned while queued, and not in mid-drain', () => {
    expect(pass(queued, { settings }).status.reason).toBe('Abandoned');
    expect(pass(draining, { settings }).status.phase).toBe('Draining');
  });

  test('is marked idle while drained, then abandoned, and remembers the place that it freed', () => {
    const { status, waitMs } = pass(drained, { settings });
    expect([status.phase, status.idleTime, waitMs]).toEqual(['Drained', at(0), 10_000]);
    expect(pass(status, { settings, ...later(1) }).status).toMatchObject({
      reason: 'Abandoned',
      abandonedSequence: 100,
    });
    expect(pass({ ...status, ...request() }, { settings, ...later(1) }).status).not.toHaveProperty('idleTime');
  });

  test("counts from when the coordinator saw a request, whatever the gate's clock said", () => {
    for (const time of [at(-600), at(600)]) {
      const { status } = pass({ ...queued, ...request({ time }) }, { settings });
      expect(pass(status, { settings, ...later(4) }).status.phase).toBe('Queued');
      expect(pass(status, { settings, ...later(5) }).status.reason).toBe('Abandoned');
    }
  });

  test('is kept by a request that was recorded on another Drain of its scale-down', () => {
    expect(pass(queued, { settings, scaleDown: { requestedAt: NOW - 60_000 } }).status.phase).toBe('Queued');
  });
});

test("a node that cannot be read is not cancelled by the cluster's Audit mode, which its pool may overrule", () => {
  expect(pass(draining, { error, settings: { mode: 'Audit' } }).status).toMatchObject({
    phase: 'Draining',
    error: 'no route',
  });
});
