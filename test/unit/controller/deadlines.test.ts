import { describe, expect, test } from 'vitest';
import type { Json } from '../../sandbox/client.js';
import {
  at,
  cancelled,
  drained,
  draining,
  error,
  later,
  machine,
  machineRef,
  NOW,
  reconcileOnce,
  pod,
  request,
  start,
} from './reconcile-once.js';

const progress = { message: '1 pod left', blockers: [pod('db', 'DisruptionBudget')] };
const users = { ...draining, origin: 'User' };
const withMachine = { ...draining, machine: machineRef };
const overdue = async (status: Json, options: Json = {}) =>
  await reconcileOnce(status, { steps: { progress }, ...later(50), ...options });
const ending = async (...args: Parameters<typeof overdue>) =>
  (await overdue(...args)).status.outcome ?? (await overdue(...args)).status.phase;

describe('the deadline', async () => {
  test('ends an attempt, with what held it', async () => {
    expect((await overdue(draining, { now: NOW + 50 * 60_000 - 1 })).status.phase).toBe('Draining');
    expect((await overdue(draining)).status).toMatchObject({
      phase: 'Failed',
      failures: 1,
      blockers: progress.blockers,
    });
  });

  test("is counted from the start by the Drain's own timeout, or else its Machine's", async () => {
    const options = { machine: machine({ timeout: '30m' }) };
    expect((await reconcileOnce(withMachine, options)).status.deadline).toBe(at(20));
    expect((await reconcileOnce(withMachine, { ...options, spec: { timeout: '15m' } })).status.deadline).toBe(at(5));
  });

  test("goes back to the policy's when the Machine loses its timeout", async () => {
    expect((await reconcileOnce({ ...withMachine, deadline: at(-1) }, { machine: machine() })).status).toMatchObject({
      phase: 'Draining',
      deadline: at(50),
    });
  });

  test('takes nothing from the record of a request', async () => {
    expect((await reconcileOnce({ ...draining, ...request({ timeout: '1s' }) })).status.deadline).toBe(at(50));
  });

  test("stays when the policy's timeout changes", async () => {
    expect((await reconcileOnce(draining, { settings: { timeout: '1m' } })).status).toMatchObject({
      phase: 'Draining',
      deadline: at(50),
    });
  });
});

describe('at the deadline', async () => {
  test("the policy chooses, unless a Machine's timeout means Proceed", async () => {
    const settings = { onTimeout: 'Force' };
    expect((await overdue(draining, { settings })).actions).toEqual([
      'PrepareProof Forced',
      'Verify Forced',
      'WriteProof Forced',
    ]);
    expect(await ending(withMachine, { settings, machine: machine({ timeout: '1h' }) })).toBe('TimedOut');
  });

  test('a drain whose node or Machine cannot be read waits a moment and fails, whatever the cluster would do', async () => {
    const options = { error, settings: { onTimeout: 'Force' } };
    expect(await overdue(draining, options)).toMatchObject({ status: { phase: 'Draining' }, actions: [] });
    const { status, actions } = await overdue(draining, { ...options, steps: { stoppedForMs: 10_000 } });
    expect(status).toMatchObject({ phase: 'Failed', reason: 'DeadlineExceeded', blockers: [error] });
    expect(actions).toEqual([]);
  });

  test('a node that emptied while no coordinator ran is Complete', async () => {
    expect(await ending(draining, { steps: {}, replies: { isEmpty: true } })).toBe('Complete');
  });
});

describe("a Drain's own timeout and onTimeout", async () => {
  const spec = { timeout: '6s', onTimeout: 'Force' };
  const begunByDenial = async (status: Json, options: Json = {}) =>
    (
      await reconcileOnce(
        { ...status, ...request(options.request) },
        { spec, target: options.target, replies: { position: 'Start' } },
      )
    ).status;

  test("apply to a user's attempt", async () => {
    expect(await ending(users, { spec })).toBe('Forced');
  });

  test.each([
    ['after a cancellation', async () => await begunByDenial(cancelled)],
    [
      'on a new Node of that name',
      async () =>
        await begunByDenial(
          { ...drained, held: undefined, goneTime: at(-1) },
          { request: { uid: 'uid-2' }, target: { uid: 'uid-2' } },
        ),
    ],
  ])('do not apply to one that a denial begins %s', async (_, begin) => {
    const status = await begin();
    expect(status).toMatchObject({ phase: 'Draining', attempt: 2, deadline: at(60) });
    expect(await ending(status, { spec, target: { uid: status.uid }, ...later(60) })).toBe('Failed');
  });

  test('apply to that one once a user takes it over', async () => {
    expect(await ending(await begunByDenial(cancelled), { spec: { ...spec, ...start } })).toBe('Forced');
  });

  test('give way to those of a command, even if it has none', async () => {
    const startedWith = async (choices: Json) =>
      (await reconcileOnce(cancelled, { spec: { ...spec, command: { ...start.command, choices } } })).status.choices;
    expect(await startedWith({ timeout: '9s' })).toEqual({ timeout: '9s' });
    expect(await startedWith({})).toEqual({});
  });

  test('apply one by one when somebody edits them during it', async () => {
    const status = await begunByDenial(cancelled);
    expect(await ending(status, { spec: { ...spec, timeout: '7s' } })).toBe('Failed');
    expect(await ending(status, { spec: { timeout: '7s', onTimeout: 'Proceed' } })).toBe('TimedOut');
  });

  test('do not apply to an attempt that version 0.1 began for a denial', async () => {
    const stored = { ...draining, sequence: undefined, policyTimeout: undefined, deadline: at(-9.9) };
    expect((await reconcileOnce(stored, { spec })).status).toMatchObject({ phase: 'Draining', deadline: at(50) });
  });
});

test('an attempt that version 0.1 began keeps its deadline, whatever the policy says now', async () => {
  const stored = { ...draining, sequence: undefined, policyTimeout: undefined };
  expect((await reconcileOnce(stored, { settings: { timeout: '1m' } })).status).toMatchObject({
    attempt: 1,
    deadline: at(50),
  });
});
