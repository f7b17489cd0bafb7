import { expect, test } from 'vitest';
import { cameAfterCordonOf, isExcused } from '../../../../src/drainers/node/arrivals.js';
import { pod, secondsLater } from './objects.js';

const [old, late] = [pod('old'), pod('late', { creationTimestamp: secondsLater(5) })];

test.for([-7200, 0, 7200])("pods are told apart by UID when the coordinator's clock is off by %i s", (skew) => {
  const time = secondsLater(skew);
  const status = {
    phase: 'Drained' as const,
    startTime: time,
    finishTime: time,
    excusedPods: ['uid-old'],
    podsAtCordon: ['uid-old'],
  };
  expect([old, late].map((each) => isExcused(each, status))).toEqual([true, false]);
  expect([old, late].map(cameAfterCordonOf(status))).toEqual([false, true]);
});

test("a proof of version 0.1 excuses by time, and not a pod from the proof's own second", () => {
  expect([old, late].map((each) => isExcused(each, { finishTime: secondsLater(5.9) }))).toEqual([true, false]);
  expect(isExcused(late, { finishTime: secondsLater(6) })).toBe(true);
});

test('until a drain has listed its pods, none counts as having come after the cordon', () => {
  expect(cameAfterCordonOf({ phase: 'Draining', startTime: secondsLater(0) })(late)).toBe(false);
});
