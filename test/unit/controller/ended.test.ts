import { describe, expect, test } from 'vitest';
import {
  at,
  cancelled,
  drained,
  error,
  failed,
  later,
  machine,
  machineRef,
  reconcileOnce,
  pod,
  request,
  start,
  terminating,
} from './reconcile-once.js';

describe('a Drain that has ended', async () => {
  test.each([failed, cancelled])('is undone before anything else when $phase', async (status) => {
    expect((await reconcileOnce({ ...status, held: true, ...request() }, { spec: start })).actions).toEqual(['Undo']);
    expect((await reconcileOnce(status, { target: { hasOwnChanges: true } })).actions).toEqual(['Undo']);
    expect(
      (await reconcileOnce({ ...status, machine: machineRef }, { machine: machine({ hasOwnChanges: true }) })).actions,
    ).toEqual(['Undo']);
  });

  test("waits with a member's undo until a verdict that was just given has shown", async () => {
    const drainer = { pollMs: 1000, undoDelayMs: 1000 };
    expect(
      await reconcileOnce({ ...cancelled, held: true }, { drainer, msSince: { proofWithdrawn: 400 } }),
    ).toMatchObject({
      actions: [],
      waitMs: 600,
    });
  });

  test.each([failed, cancelled])('starts at once on a command when $phase', async (status) => {
    const next = (await reconcileOnce(status, { spec: start })).status;
    expect(next).toMatchObject({ phase: 'Queued', attempt: 2, origin: 'User', handledCommand: '1' });
    expect(next.deadline).toBeUndefined();
    expect((await reconcileOnce({ ...status, handledCommand: '1' }, { spec: start })).status.phase).toBe(status.phase);
  });

  test("is queued again by a request that came after its cancellation, and by no earlier one, whatever the gate's clock", async () => {
    expect((await reconcileOnce({ ...cancelled, ...request({ time: at(-600) }) })).status).toMatchObject({
      phase: 'Queued',
      queueTime: at(0),
    });
    for (const afterSequence of [29, undefined]) {
      const earlier = request({ afterSequence, time: at(600), waitUntil: at(600), empty: true });
      expect((await reconcileOnce({ ...cancelled, ...earlier })).status).toMatchObject({
        phase: 'Cancelled',
        handledRequest: 2,
      });
    }
  });

  test('is contested if its scale-down comes again soon after another replaced it', async () => {
    const superseded = { ...cancelled, reason: 'Superseded', ...request({ scaleDown: { id: 'x', victims: 2 } }) };
    expect((await reconcileOnce(superseded)).status.contested).toBe(true);
    expect((await reconcileOnce(superseded, later(60))).status.contested).toBeUndefined();
  });

  test('starts anew for a new member of the old name, and not for a late record of a request about the old one', async () => {
    const gone = { ...drained, held: undefined, goneTime: at(-1), ...request() };
    const late = (await reconcileOnce(gone, { target: { isNewerThanRequest: true } })).status;
    expect(late).toMatchObject({ phase: 'Drained', attempt: 1, handledRequest: 2 });
    expect((await reconcileOnce(gone)).status).toMatchObject({ phase: 'Queued', attempt: 2 });
  });

  test('starts anew for a new Node of the old name, and not for a request about the old one', async () => {
    const gone = { ...drained, held: undefined, goneTime: at(-1) };
    const target = { uid: 'uid-2' };
    expect((await reconcileOnce({ ...gone, ...request() }, { target })).status).toMatchObject({
      phase: 'Drained',
      attempt: 1,
    });
    const { status } = await reconcileOnce({ ...gone, machine: machineRef, ...request({ uid: 'uid-2' }) }, { target });
    expect(status).toMatchObject({ phase: 'Queued', uid: 'uid-2' });
    for (const field of ['outcome', 'proofUids', 'goneTime', 'machine']) expect(status).not.toHaveProperty(field);
  });

  test('lets go of its finalizer only once it is undone', async () => {
    const held = { ...cancelled, held: true };
    expect((await reconcileOnce(held, { metadata: terminating })).actions).toEqual(['Undo']);
    expect((await reconcileOnce(held, { metadata: terminating, error })).actions).toEqual([]);
    expect((await reconcileOnce(cancelled, { metadata: terminating })).actions).toEqual(['RemoveFinalizer']);
  });

  test('has nothing to undo in a cluster that has been torn down', async () => {
    const { status, actions } = await reconcileOnce(
      { ...cancelled, held: true, error: 'no Secret' },
      { target: null, clusterGone: true },
    );
    expect([status.goneTime, status.held, status.error, actions]).toEqual([at(0), undefined, undefined, []]);
  });

  test('shows an error only while it has something left to do', async () => {
    expect((await reconcileOnce({ ...cancelled, held: true }, { error })).status.error).toBe(error.message);
    expect((await reconcileOnce(cancelled, { error })).status.error).toBeUndefined();
  });

  test('outlasts its retention until its exclusion is lifted, also while that cluster does not answer', async () => {
    const gone = { ...drained, goneTime: at(-5), backend: { opensearch: { nodeId: 'id', scopes: ['persistent'] } } };
    const options = { settings: { retention: '2m' }, target: null };
    expect((await reconcileOnce(gone, options)).actions).toEqual(['Undo']);
    expect(await reconcileOnce(gone, { ...options, error })).toMatchObject({
      actions: [],
      status: { error: error.message },
    });
  });

  test('is deleted when its target has been gone for the retention', async () => {
    const [gone, options] = [
      { ...cancelled, goneTime: at(-1) },
      { settings: { retention: '2m' }, target: null },
    ];
    expect(await reconcileOnce(gone, options)).toMatchObject({ actions: [], waitMs: 60_000 });
    expect((await reconcileOnce(gone, { ...options, ...later(1) })).actions).toEqual(['DeleteDrain']);
  });
});

describe('a failed drain', async () => {
  const blockers = [pod('db', 'DisruptionBudget'), pod('web', 'NeverAttempted')];
  const asked = { ...failed, finishTime: at(0), blockers, ...request() };

  test.each([
    [1, 5],
    [2, 10],
    [4, 40],
    [5, 60],
    [2000, 60],
  ])('after %i failures is retried by a request %i minutes later, and no sooner', async (failures, minutes) => {
    expect((await reconcileOnce({ ...asked, failures }, later(minutes - 0.1))).status).toMatchObject({
      phase: 'Failed',
      handledRequest: 2,
    });
    expect((await reconcileOnce({ ...asked, failures }, later(minutes))).status).toMatchObject({
      phase: 'Queued',
      failures,
    });
  });

  test('is not retried without a request', async () => {
    expect((await reconcileOnce({ ...asked, handledRequest: 2 }, later(100))).status.phase).toBe('Failed');
  });

  test('is retried at once when its blockers have cleared, or its node has been emptied', async () => {
    expect((await reconcileOnce(asked, { replies: { blockersCleared: true } })).status.phase).toBe('Queued');
    expect((await reconcileOnce({ ...asked, ...request({ empty: true }) })).status.phase).toBe('Queued');
  });

  test('keeps a request for later if its blockers have only just been checked', async () => {
    const { status, waitMs } = await reconcileOnce(asked, { msSince: { blockerCheck: 1000 } });
    expect([status.handledRequest, waitMs]).toEqual([undefined, 4000]);
  });

  describe('in its retry', async () => {
    const retry = async () => (await reconcileOnce(asked, { ...later(5), replies: { position: 'Start' } })).status;
    const steps = { progress: { message: '2 pods left', blockers } };

    test('tries only the pods that held it, and fails after five minutes', async () => {
      expect(await retry()).toMatchObject({ phase: 'Draining', retryPods: ['uid-db'], deadline: at(10) });
      const { status } = await reconcileOnce(await retry(), { steps, ...later(10) });
      expect(status).toMatchObject({ phase: 'Failed', failures: 2 });
    });

    const ofMachine = (timeout: string) => ({ machine: machine({ timeout }) });
    const proceeding = [
      ["its Machine's or NodePool's timeout", ofMachine('10m'), 10, 'TimedOut'],
      ['onTimeout: Proceed', { settings: { onTimeout: 'Proceed' } }, 60, 'TimedOut'],
      ['onTimeout: Force', { settings: { onTimeout: 'Force' } }, 60, 'Forced'],
    ] as const;

    test.each(proceeding)('starts at once as an ordinary drain under %s', async (_, options, minutes, outcome) => {
      const { status } = await reconcileOnce(asked, { ...options, replies: { position: 'Start' } });
      expect([status.phase, status.retryPods, status.deadline]).toEqual(['Draining', undefined, at(minutes)]);
      expect((await reconcileOnce(status, { ...options, steps, ...later(minutes) })).status.outcome).toBe(outcome);
    });

    test.each([
      ...proceeding,
      ["the Drain's own timeout", { spec: { timeout: '10m', onTimeout: 'Proceed' } }, 10, 'TimedOut'] as const,
    ])('follows %s when that is set during it', async (_, options, minutes, outcome) => {
      const { status } = await reconcileOnce(await retry(), { ...options, ...later(6) });
      expect([status.retryPods, status.deadline]).toEqual([undefined, at(5 + minutes)]);
      expect((await reconcileOnce(status, { ...options, steps, ...later(5 + minutes) })).status.outcome).toBe(outcome);
    });

    test("ends by its NodeClaim's deadline, whenever it started", async () => {
      const options = { target: { handOverAt: Date.parse(at(10)) } };
      const first = await reconcileOnce(asked, { ...options, replies: { position: 'Start' } });
      const retried = await reconcileOnce(await retry(), { ...options, ...later(6) });
      for (const { status } of [first, retried]) {
        expect([status.phase, status.retryPods, status.deadline]).toEqual(['Draining', undefined, at(10)]);
        expect((await reconcileOnce(status, { ...options, steps, ...later(10) })).status.outcome).toBe('TimedOut');
      }
    });

    test('does not let the node go with pods that it never tried, under a timeout that has run out already', async () => {
      const { status } = await reconcileOnce(await retry(), { ...ofMachine('1m'), steps, ...later(8) });
      expect(status.phase).toBe('Failed');
      const again = { ...status, held: undefined, ...request({ serial: 3, afterSequence: 100 }) };
      const next = (await reconcileOnce(again, { ...ofMachine('1m'), ...later(8), replies: { position: 'Start' } }))
        .status;
      expect([next.attempt, next.retryPods, next.deadline]).toEqual([3, undefined, at(9)]);
    });

    test('waits as usual if the last attempt failed although it could proceed', async () => {
      expect((await reconcileOnce({ ...asked, onTimeout: 'Proceed' }, ofMachine('10m'))).status.phase).toBe('Failed');
    });

    test.each([pod('db', 'Notice'), { ...pod('db', 'Waiting'), until: at(40) }])(
      'has the whole timeout for a pod that only time holds: $reason',
      async (blocker) => {
        const { status } = await reconcileOnce(
          { ...asked, blockers: [blocker] },
          { ...later(5), replies: { position: 'Start' } },
        );
        expect([status.retryPods, status.deadline]).toEqual([undefined, at(65)]);
      },
    );

    test('becomes an ordinary drain once one of them has gone, or a user starts it', async () => {
      for (const options of [{ steps: { results: { retryPods: undefined } } }, { spec: start }]) {
        const { status } = await reconcileOnce(await retry(), { ...options, ...later(6) });
        expect([status.retryPods, status.deadline]).toEqual([undefined, at(65)]);
      }
    });
  });
});
