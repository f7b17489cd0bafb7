import { expect, test } from 'vitest';
import { withPodLists } from '../../../../src/api/conversions.js';
import { keepsReturningOf, ReturningPods } from '../../../../src/drainers/node/returning-pods.js';
import { boundAt } from '../../../../src/kube/pods.js';
import type { Json } from '../../../sandbox/index.js';
import { ownedBy, pod, secondsLater } from './objects.js';

const tolerant = (name: string, more = {}) => pod(name, { spec: { tolerations: [{ operator: 'Exists' }] }, ...more });
const [old, late] = [tolerant('old'), tolerant('late', { creationTimestamp: secondsLater(5) })];
const listsOf = (status: Json) => withPodLists({ phase: 'Drained', ...status }, [old, late], boundAt);

test.for([-7200, 0, 7200])("pods are told apart by UID when the coordinator's clock is off by %i s", (skew) => {
  const time = secondsLater(skew);
  const status = {
    phase: 'Drained' as const,
    startTime: time,
    finishTime: time,
    excusedPods: ['uid-old'],
    podsAtCordon: ['uid-old'],
  };
  expect(listsOf(status).excusedPods).toEqual(['uid-old']);
  expect([old, late].map(keepsReturningOf(listsOf(status)))).toEqual([false, true]);
});

test("a proof of version 0.1 excuses by time, and not a pod from the proof's own second", () => {
  expect(listsOf({ finishTime: secondsLater(5.9) }).excusedPods).toEqual(['uid-old']);
  expect(listsOf({ finishTime: secondsLater(6) }).excusedPods).toEqual(['uid-old', 'uid-late']);
});

test('until a drain has listed its pods, none counts as having come after the cordon', () => {
  expect(keepsReturningOf(listsOf({ phase: 'Draining', startTime: secondsLater(0) }))(late)).toBe(false);
});

test('pods that land together are one landing, and only the third landing of one controller is a loop', () => {
  const status = { podsAtCordon: [] };
  const job: Json = { drain: () => ({ status }), note: (change) => Object.assign(status, change) };
  // Each landing is seen by a new coordinator.
  const land = (...pods) => pods.map(new ReturningPods(job).observe(pods));
  expect(land(tolerant('a'), tolerant('b'), tolerant('c'))).toEqual([false, false, false]);
  expect(land(tolerant('d'))).toEqual([false]);
  expect(land(tolerant('d'), tolerant('e'))).toEqual([false, true]);
  expect(land(tolerant('f', { ownerReferences: ownedBy('ReplicaSet', 'other') }))).toEqual([false]);
});
