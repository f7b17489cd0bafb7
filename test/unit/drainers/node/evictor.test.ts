import { expect, test } from 'vitest';
import { Metrics } from '../../../../src/audit/metrics.js';
import { Evictor } from '../../../../src/drainers/node/evictor.js';
import type { Reply } from '../../../../src/kube/transport.js';
import type { Json } from '../../../sandbox/index.js';
import { budget, BUDGET_REFUSAL, pod, scriptedClient, secondsLater, settle } from './objects.js';

const ACCEPTED = { status: 201, body: {} };

function drainOf(pods: Json[], slots: number, inherited: Json[] = []) {
  const open: { name: string; answer: (reply: Reply) => void }[] = [];
  const { client, time, life } = scriptedClient(
    ({ body }: Json) => new Promise((answer) => open.push({ name: body.metadata.name, answer })),
  );
  const budgets = [budget()];
  const evictor = new Evictor({
    client,
    metrics: new Metrics(),
    budgets: () => budgets,
    inFlight: new Set(),
    mayEvict: () => true,
    evicted: () => {},
    ended: () => {},
    inherited: new Map(inherited.map((blocker) => [blocker.uid, blocker])),
  });
  return {
    time,
    life,
    budgets,
    reasons: () => pods.map((each) => evictor.blockerOf(each).reason),
    /** Returns the pods whose calls are in flight. */
    fill(): string[] {
      evictor.observe(pods);
      evictor.fillSlots(pods, slots);
      return open.map(({ name }) => name);
    },
    async answer(reply: Reply): Promise<void> {
      for (const call of open.splice(0)) call.answer(reply);
      await settle();
    },
  };
}

const named = (...names: string[]) => names.map((name) => pod(name));

test('a slot is held for the call alone, and a pod without a call comes before every retry', async () => {
  const drain = drainOf(named('a', 'b', 'c'), 2);
  expect(drain.fill()).toEqual(['a', 'b']);
  expect(drain.fill()).toEqual(['a', 'b']);
  expect(drain.reasons()).toEqual(['Evicting', 'Evicting', 'NeverAttempted']);
  await drain.answer(BUDGET_REFUSAL);
  expect(drain.reasons()).toEqual(['DisruptionBudget', 'DisruptionBudget', 'NeverAttempted']);
  drain.time.now += 60_000;
  expect(drain.fill()).toEqual(['c', 'a']);
});

test('retries back off from half a second to fifteen', async () => {
  const drain = drainOf(named('a'), 1);
  drain.fill();
  for (const wait of [500, 1000, 2000, 4000, 8000, 15_000, 15_000]) {
    await drain.answer(BUDGET_REFUSAL);
    drain.time.now += wait - 1;
    expect(drain.fill()).toEqual([]);
    drain.time.now += 1;
    expect(drain.fill()).toEqual(['a']);
  }
});

test('a budget wakes at once as many pods as it has room for, and once for each state of it', async () => {
  const drain = drainOf(named('a', 'b', 'c'), 5);
  drain.fill();
  await drain.answer(BUDGET_REFUSAL);
  drain.budgets[0] = budget({ disruptionsAllowed: 2, observedGeneration: 0 });
  expect(drain.fill()).toEqual([]);
  drain.budgets[0] = budget({ disruptionsAllowed: 2 });
  expect(drain.fill()).toEqual(['a', 'b']);
  await drain.answer(BUDGET_REFUSAL);
  expect(drain.fill()).toEqual([]);
});

test("room in a budget does not cut short another webhook's Retry-After", async () => {
  const drain = drainOf(named('a'), 5);
  drain.fill();
  await drain.answer({ status: 429, body: {}, retryAfterSeconds: 10 });
  drain.budgets[0] = budget({ disruptionsAllowed: 1 });
  drain.time.now += 9999;
  expect(drain.fill()).toEqual([]);
});

test('after the deadline no call starts, and a late reply blames nobody', async () => {
  const drain = drainOf(named('a', 'b'), 1);
  drain.fill();
  drain.life.abort();
  await drain.answer({ status: 500, body: {} });
  expect(drain.fill()).toEqual([]);
  expect(drain.reasons()).toEqual(['Evicting', 'NeverAttempted']);
});

test('after a restart it repeats an earlier refusal, and no reason that may have lapsed', () => {
  const earlier = [
    { uid: 'uid-a', reason: 'DisruptionBudget' },
    { uid: 'uid-b', reason: 'Unmanaged' },
  ];
  expect(drainOf(named('a', 'b'), 1, earlier).reasons()).toEqual(['DisruptionBudget', 'NeverAttempted']);
});

test('a pod that may be a replacement from the same second waits for the next, so that a loop shows', async () => {
  const pods = named('a');
  const drain = drainOf(pods, 5);
  drain.fill();
  await drain.answer(ACCEPTED);
  pods[0] = pod('b');
  expect(drain.fill()).toEqual([]);
  drain.time.now += 999;
  expect(drain.fill()).toEqual([]);
  drain.time.now += 1;
  expect(drain.fill()).toEqual(['b']);
});

test.for([
  ['each made after the last was evicted are evicted three times over', 1, 3],
  ['made before the cordon and bound late are all evicted', 0, 8],
] as const)("one controller's pods that are %s", async ([, secondsApart, evictions]) => {
  const pods: Json[] = [];
  const drain = drainOf(pods, 5);
  const called = [];
  for (let i = 0; i < 8; i++) {
    pods[0] = pod(`p${i}`, { creationTimestamp: secondsLater(i * secondsApart - 1) });
    drain.fill();
    drain.time.now += 1000;
    called.push(...drain.fill());
    await drain.answer(ACCEPTED);
  }
  expect(called).toHaveLength(evictions);
});
