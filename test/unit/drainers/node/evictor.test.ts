import { expect, test } from 'vitest';
import type { Json } from '../../../sandbox/index.js';
import { budget, BUDGET_REFUSAL, ownedBy, pod, secondsLater } from './objects.js';
import { ACCEPTED, scriptedCluster } from './scripted-cluster.js';

function drainOf(pods: Json[], evictionSlots: number, status?: Json) {
  const budgets = [budget()];
  const cluster = scriptedCluster(pods, { budgets, settings: { evictionSlots } });
  return { ...cluster, ...cluster.drainOf('a', status), budgets };
}

/** No pod of a Job waits for another. */
const ofJob = (name: string, more?: Json) => pod(name, { ownerReferences: ownedBy('Job'), ...more });
const named = (...names: string[]) => names.map((name) => ofJob(name));

test('a slot is held for the call alone, and a pod without a call comes before every retry', async () => {
  const pods = named('a', 'b');
  const drain = drainOf(pods, 1);
  expect(await drain.after(0)).toEqual(['a']);
  expect(drain.reasons()).toEqual(['Evicting', 'NeverAttempted']);
  await drain.answer(BUDGET_REFUSAL);
  expect(await drain.after(1000)).toEqual(['b']);
  pods.push(ofJob('c'));
  expect(await drain.after(0)).toEqual(['b']);
  expect(drain.reasons()).toEqual(['DisruptionBudget', 'Evicting', 'NeverAttempted']);
  await drain.answer(ACCEPTED);
  expect(await drain.after(0)).toEqual(['c']);
  await drain.answer(ACCEPTED);
  expect(await drain.after(0)).toEqual(['a']);
});

test('retries back off from half a second to fifteen', async () => {
  const drain = drainOf(named('a'), 1);
  await drain.after(0);
  for (const wait of [500, 1000, 2000, 4000, 8000, 15_000, 15_000]) {
    await drain.answer(BUDGET_REFUSAL);
    expect(await drain.after(wait - 1)).toEqual([]);
    expect(await drain.after(1)).toEqual(['a']);
  }
});

test('a budget wakes at once as many pods as it has room for, and once for each state of it', async () => {
  const drain = drainOf(named('a', 'b', 'c'), 5);
  await drain.after(0);
  await drain.answer(BUDGET_REFUSAL);
  drain.budgets[0] = budget({ disruptionsAllowed: 2, observedGeneration: 0 });
  expect(await drain.after(0)).toEqual([]);
  drain.budgets[0] = budget({ disruptionsAllowed: 2 });
  expect(await drain.after(0)).toEqual(['a', 'b']);
  await drain.answer(BUDGET_REFUSAL);
  expect(await drain.after(0)).toEqual([]);
});

test("room in a budget does not cut short another webhook's Retry-After", async () => {
  const drain = drainOf(named('a'), 5);
  await drain.after(0);
  await drain.answer({ status: 429, body: {}, retryAfterSeconds: 10 });
  drain.budgets[0] = budget({ disruptionsAllowed: 1 });
  expect(await drain.after(9999)).toEqual([]);
});

test('after the deadline no call starts, and a late reply blames nobody', async () => {
  const drain = drainOf(named('a', 'b'), 1);
  await drain.after(0);
  drain.stop();
  await drain.answer({ status: 500, body: {} });
  expect(await drain.after(1000)).toEqual([]);
  expect(drain.reasons()).toEqual(['Evicting', 'NeverAttempted']);
});

test('a pod that is protected while it waits for a slot is not evicted', async () => {
  const pods = named('a', 'b');
  const drain = drainOf(pods, 1);
  await drain.after(0);
  pods[1] = ofJob('b', { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } });
  await drain.after(0);
  await drain.answer(ACCEPTED);
  expect(await drain.after(0)).toEqual([]);
});

test('no pod that waits for a slot is evicted once the node has been uncordoned', async () => {
  const drain = drainOf(named('a', 'b'), 1);
  await drain.after(0);
  drain.uncordoned.add('a');
  await drain.answer(ACCEPTED);
  expect(await drain.after(0)).toEqual([]);
  expect((await drain.ended).blocker.reason).toBe('NotCordoned');
});

test('the next tier starts as soon as the last pod of a tier has gone', async () => {
  const pods = [ofJob('a'), ofJob('critical', { spec: { priority: 2e9 } })];
  const drain = drainOf(pods, 5);
  expect(await drain.after(0)).toEqual(['a']);
  await drain.answer(ACCEPTED);
  expect(await drain.after(0)).toEqual([]);
  pods.shift();
  expect(await drain.after(0)).toEqual(['critical']);
});

test('after a restart it repeats an earlier refusal, and no reason that may have lapsed', async () => {
  const blockers = [
    { uid: 'uid-b', reason: 'DisruptionBudget' },
    { uid: 'uid-c', reason: 'Unmanaged' },
  ];
  const drain = drainOf(named('a', 'b', 'c'), 1, { blockers });
  await drain.after(0);
  expect(drain.reasons()).toEqual(['Evicting', 'DisruptionBudget', 'NeverAttempted']);
});

test.for([
  ['each made after the last was evicted are evicted three times over', 1, 3],
  ['replaced twice a second are evicted until three seconds have shown the loop', 0.5, 6],
  ['made before the cordon and bound late are all evicted', 0, 8],
] as const)("one controller's pods that are %s", async ([, secondsApart, evictions]) => {
  const pods = [ofJob('stays', { ownerReferences: [] })];
  const drain = drainOf(pods, 5);
  const called = await drain.after(0);
  for (let i = 0; i < 8; i++) {
    pods[1] = ofJob(`p${i}`, { creationTimestamp: secondsLater(Math.floor(i * secondsApart)) });
    called.push(...(await drain.after(1000)));
    await drain.answer(ACCEPTED);
  }
  expect(called).toHaveLength(evictions);
  expect(drain.blockerOf('p7').reason).toBe(evictions < 8 ? 'KeepsReturning' : 'Terminating');
});
