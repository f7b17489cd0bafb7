import { expect, test } from 'vitest';
import { isExcused, keepsLandingOf, withLandings } from '../../../../src/drainers/node/arrivals.js';
import { ownedBy, pod, secondsLater } from './objects.js';

const tolerant = (name: string, more = {}) => pod(name, { spec: { tolerations: [{ operator: 'Exists' }] }, ...more });
const [old, late] = [tolerant('old'), tolerant('late', { creationTimestamp: secondsLater(5) })];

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
  expect([old, late].map(keepsLandingOf(status))).toEqual([false, true]);
});

test("a proof of version 0.1 excuses by time, and not a pod from the proof's own second", () => {
  expect([old, late].map((each) => isExcused(each, { finishTime: secondsLater(5.9) }))).toEqual([true, false]);
  expect(isExcused(late, { finishTime: secondsLater(6) })).toBe(true);
});

test('until a drain has listed its pods, none counts as having come after the cordon', () => {
  expect(keepsLandingOf({ phase: 'Draining', startTime: secondsLater(0) })(late)).toBe(false);
});

test('pods that land together are one landing, and only the third landing of one controller is a loop', () => {
  const status = { podsAtCordon: [], landedPods: [] };
  const land = (...pods) => {
    status.landedPods = withLandings(status, pods);
    return pods.map(keepsLandingOf(status));
  };
  expect(land(tolerant('a'), tolerant('b'), tolerant('c'))).toEqual([false, false, false]);
  expect(land(tolerant('d'))).toEqual([false]);
  expect(land(tolerant('d'), tolerant('e'))).toEqual([false, true]);
  expect(land(tolerant('f', { ownerReferences: ownedBy('ReplicaSet', 'other') }))).toEqual([false]);
});
