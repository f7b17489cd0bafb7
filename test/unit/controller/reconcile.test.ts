import { describe, expect, test } from 'vitest';
import type { Json } from '../../sandbox/client.js';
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
  reconcileOnce,
  pod,
  queued,
  request,
  start,
  terminating,
} from './reconcile-once.js';

describe('a new Drain', async () => {
  test('is queued at once if a user made it', async () => {
    const { status, actions } = await reconcileOnce({}, { spec: { origin: undefined }, metadata: { finalizers: [] } });
    expect(status).toMatchObject({ phase: 'Queued', origin: 'User', attempt: 1, uid: 'uid-1' });
    expect(actions).toEqual(['AddFinalizer', 'AskQueue']);
  });

  test("waits for the gate's request, and is cancelled if that never comes", async () => {
    expect(await reconcileOnce({})).toEqual({ status: {}, actions: [], waitMs: 40 * 60_000 });
    expect((await reconcileOnce(request())).status).toMatchObject({
      phase: 'Queued',
      origin: 'Denial',
      handledRequest: 2,
    });
    expect((await reconcileOnce({}, later(40))).status).toMatchObject({ phase: 'Cancelled', reason: 'Abandoned' });
  });

  test('fails under any name but that of its target, and its deletion undoes nothing', async () => {
    const { status } = await reconcileOnce({}, { metadata: { name: 'mine' } });
    expect(status).toMatchObject({ phase: 'Failed', reason: 'WrongName' });
    const deleted = { metadata: { name: 'mine', ...terminating }, target: { hasOwnChanges: true } };
    expect((await reconcileOnce(status, deleted)).actions).toEqual(['RemoveFinalizer']);
  });

  test('fails if its target never existed', async () => {
    expect((await reconcileOnce({ ...queued, uid: undefined }, { target: null })).status).toMatchObject({
      phase: 'Failed',
      reason: 'NotFound',
    });
  });
});

describe('an attempt', async () => {
  test('waits for a place, and starts when it has one', async () => {
    expect(await reconcileOnce(queued)).toMatchObject({
      status: { phase: 'Queued', reason: 'MaxUnavailable' },
      actions: ['AskQueue'],
    });
    const { status, actions } = await reconcileOnce(queued, { replies: { position: 'Start' } });
    expect(status).toMatchObject({ phase: 'Draining', held: true, startTime: at(0), deadline: at(60) });
    expect(actions).toEqual(['AskQueue', 'Cordon']);
  });

  test('marks the Machine, cordons, evicts, waits for volumes and writes the proof, in that order', async () => {
    const scaleDown = request({ machine: machineRef, group: 'g', scaleDown: { id: 'x', victims: 1 } });
    const actionsOf = async (options: Json) =>
      (await reconcileOnce({ ...draining, ...scaleDown }, { machine: machine({ group: 'g' }), ...options })).actions;
    const withVolumes = { target: { hasVolumes: true } };
    expect(await actionsOf(withVolumes)).toEqual(['Annotate', 'Cordon']);
    expect(await actionsOf({ ...withVolumes, replies: { ends: ['Cordon'] } })).toEqual(['Annotate', 'Cordon', 'Evict']);
    const replies = { ends: ['Cordon', 'Evict'] };
    expect((await actionsOf({ ...withVolumes, replies })).at(-1)).toBe('WaitForVolumes');
    expect((await actionsOf({ replies })).at(-1)).toBe('Evict');
    const { status, actions } = await reconcileOnce(draining, { steps: { isDone: true } });
    expect(actions).toEqual(['Verify Complete', 'WriteProof Complete']);
    expect(status).toMatchObject({ phase: 'Drained', outcome: 'Complete' });
  });

  test('goes on if the proof fails its live check', async () => {
    const blockers = [pod('late', 'Unmanaged')];
    const options = { steps: { isDone: true }, replies: { blockers } };
    expect((await reconcileOnce(draining, options)).status).toMatchObject({ phase: 'Draining', blockers });
  });

  test('checks its proof now and then, and for each request, and resumes if it no longer holds', async () => {
    expect((await reconcileOnce(drained)).actions).toEqual([]);
    expect((await reconcileOnce(drained, { msSince: { proofCheck: 15_000 } })).actions).toEqual(['Verify Complete']);
    const replies = { blockers: [pod('late', 'Unmanaged')] };
    const asked = { ...drained, ...request() };
    expect((await reconcileOnce(asked, { replies })).status).toMatchObject({
      phase: 'Draining',
      attempt: 1,
      deadline: at(50),
    });
    expect((await reconcileOnce(asked, { replies, ...later(51) })).status).toMatchObject({
      attempt: 2,
      deadline: at(111),
    });
  });

  test.each([queued, draining])('declares a dead node dead while $phase', async (status) => {
    expect((await reconcileOnce(status, { target: { deadAt: NOW } })).status).toMatchObject({
      outcome: 'NodeDead',
      held: true,
    });
  });

  test('gives a node back before it queues for it again', async () => {
    expect((await reconcileOnce({ ...queued, held: true })).actions).toEqual(['Undo']);
  });

  test.each([
    ['gone', null],
    ['another one of its name', { uid: 'uid-2' }],
  ])('ends when its node is %s', async (_, target) => {
    expect((await reconcileOnce(draining, { target })).status).toMatchObject({
      phase: 'Cancelled',
      reason: 'TargetGone',
    });
    expect((await reconcileOnce(drained, { target })).status).toMatchObject({ phase: 'Drained', goneTime: at(0) });
  });

  test("follows its node into another pool, so that it counts against that pool's limit", async () => {
    expect(
      (await reconcileOnce({ ...drained, pool: 'old' }, { settings: { pool: { name: 'new' } } })).status.pool,
    ).toBe('new');
  });
});

describe('an empty node whose removal is waiting', async () => {
  const asked = request({ empty: true });
  const target = { cordonWithProof: () => {} };

  test('is proved at once, whatever the queue', async () => {
    expect(await reconcileOnce(asked, { target })).toMatchObject({
      status: { phase: 'Drained' },
      actions: ['Verify Complete'],
    });
  });

  test('is given back, and has to queue, if a pod has landed meanwhile', async () => {
    const { status } = await reconcileOnce(asked, { target, replies: { blockers: [pod('late', 'Unmanaged')] } });
    expect(status).toMatchObject({ phase: 'Queued', held: true });
    expect((await reconcileOnce(status, { target })).actions).toEqual(['Undo']);
  });

  test('skips the queue by the usual steps where no watch would find a write that was left over', async () => {
    expect((await reconcileOnce(asked, { replies: { isEmpty: true } })).status.phase).toBe('Draining');
    expect((await reconcileOnce(asked)).status.phase).toBe('Queued');
  });
});

describe.each([queued, draining, drained])('a Drain that is $phase', async (status) => {
  const causes = {
    CancelRequested: { spec: cancel },
    Deleted: { metadata: terminating },
    AuditMode: { settings: { mode: 'Audit' } },
    SiblingFailed: { scaleDown: { failed: { metadata: { name: 'node-b' } }, requestedAt: 0 } },
  };

  test.each(Object.entries(causes))('is cancelled, and loses its proof, for the reason %s', async (reason, options) => {
    const next = (await reconcileOnce(status, options)).status;
    expect(next).toMatchObject({ phase: 'Cancelled', reason, sequence: { finished: 100 } });
    expect(next.proofUids).toBeUndefined();
  });

  test('is cancelled when its scale-down chooses other victims, or its Machine leaves the pool', async () => {
    expect((await reconcileOnce({ ...status, ...request({ withdrawn: true }) })).status.reason).toBe('Superseded');
    const scaleDown = request({ machine: machineRef, group: 'g', scaleDown: { id: 'x', victims: 1 } });
    expect(
      (await reconcileOnce({ ...status, ...scaleDown }, { machine: machine({ group: 'other' }) })).status.reason,
    ).toBe('Superseded');
  });

  test('stops evicting for a Machine that has been excluded from draining', async () => {
    const next = await reconcileOnce(
      { ...status, ...request({ machine: machineRef }) },
      { machine: machine({ excluded: 'a hook' }) },
    );
    expect(next.status.reason).toBe(status === drained ? undefined : 'DrainExcluded');
  });

  test("outlives Audit mode, a sibling's failure and silence if a user began it", async () => {
    const users = { ...status, origin: 'User' };
    const options = { ...causes.SiblingFailed, ...later(49), settings: { abandonAfter: '1m', mode: 'Audit' } };
    expect((await reconcileOnce(users, options)).status).toEqual((await reconcileOnce(users)).status);
    expect((await reconcileOnce(users)).status.phase).toBe(status.phase);
  });

  test("becomes a user's when a user starts it", async () => {
    expect((await reconcileOnce(status, { spec: start })).status).toMatchObject({
      phase: status.phase,
      origin: 'User',
    });
  });

  test.each(['queueTime', 'deadline', 'requestTime'])('fails, and says why, if its %s is no time', async (field) => {
    const { status: next } = await reconcileOnce({ ...status, [field]: '2099-01-01T00:00:00,5Z' });
    expect(next).toMatchObject({ phase: 'Failed', reason: 'InvalidStatus' });
    expect(next.error).toContain(`status.${field} is "2099-01-01T00:00:00,5Z"`);
    expect((await reconcileOnce(next, { spec: start })).status.error).toBeUndefined();
  });
});

test.each([draining, drained])("somebody else's uncordon cancels a Drain that is $phase", async (status) => {
  expect((await reconcileOnce(status, { target: { revoked: 'uncordoned' } })).status.reason).toBe('Revoked');
});

describe('a denial that nobody repeats', async () => {
  const settings = { abandonAfter: '5m' };

  test('is abandoned while queued, and not in mid-drain', async () => {
    expect((await reconcileOnce(queued, { settings })).status.reason).toBe('Abandoned');
    expect((await reconcileOnce(draining, { settings })).status.phase).toBe('Draining');
  });

  test('is marked idle while drained, then abandoned, and remembers the place that it freed', async () => {
    const { status, waitMs } = await reconcileOnce(drained, { settings });
    expect([status.phase, status.idleTime, waitMs]).toEqual(['Drained', at(0), 10_000]);
    expect((await reconcileOnce(status, { settings, ...later(1) })).status).toMatchObject({
      reason: 'Abandoned',
      abandonedSequence: 100,
    });
    expect((await reconcileOnce({ ...status, ...request() }, { settings, ...later(1) })).status).not.toHaveProperty(
      'idleTime',
    );
  });

  test("counts from when the coordinator saw a request, whatever the gate's clock said", async () => {
    for (const time of [at(-600), at(600)]) {
      const { status } = await reconcileOnce({ ...queued, ...request({ time }) }, { settings });
      expect((await reconcileOnce(status, { settings, ...later(4) })).status.phase).toBe('Queued');
      expect((await reconcileOnce(status, { settings, ...later(5) })).status.reason).toBe('Abandoned');
    }
  });

  test('is kept by a request that was recorded on another Drain of its scale-down', async () => {
    expect((await reconcileOnce(queued, { settings, scaleDown: { requestedAt: NOW - 60_000 } })).status.phase).toBe(
      'Queued',
    );
  });
});

test("a node that cannot be read is not cancelled by the cluster's Audit mode, which its pool may overrule", async () => {
  expect((await reconcileOnce(draining, { error, settings: { mode: 'Audit' } })).status).toMatchObject({
    phase: 'Draining',
    error: 'no route',
  });
});
