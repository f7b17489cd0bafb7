import { expect, test } from 'vitest';
import { atFirstStep } from '../../../src/rules/reserve.js';
import type { Json } from '../../sandbox/index.js';

const object = { metadata: { name: 'a', uid: 'a' } };
const reservations: Json = [{ uid: 'a', allowed: 'UPDATE MachineDeployment' }];

test.for<[string, string, Json, boolean]>([
  ['UPDATE', 'MachineDeployment', {}, true],
  ['UPDATE', 'MachineSet', {}, false],
  ['DELETE', 'Machine', { request: { cause: { reason: 'Surplus' } } }, false],
  ['DELETE', 'Node', { isLaterStep: true }, false],
  // The scale-down was allowed, and never stored.
  ['DELETE', 'Machine', {}, true],
  ['DELETE', 'Node', {}, true],
])('after an allowed scale-down, %s %s with %j is a first step: %s', ([operation, kind, found, isFirst]) => {
  const victims = [{ object, request: {}, ...found }];
  expect(atFirstStep(victims, { operation, kind } as Json, reservations)).toEqual(isFirst ? victims : []);
});
