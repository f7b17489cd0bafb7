import fc from 'fast-check';
import { expect, test } from 'vitest';
import { thousandthsOf } from '../../../src/api/quantity.js';

test.for([
  ['1.125G', 1_125_000_000_000],
  ['1.5Gi', 1_610_612_736_000],
  ['0.1', 100],
  ['1.1', 1100],
  ['.5', 500],
  ['+2', 2000],
  ['250m', 250],
  ['1500u', 2],
  ['1n', 1],
  ['129e6', 129_000_000_000],
  ['12E-1', 1200],
  ['1E', 1e21],
  ['2k', 2_000_000],
  ['2Ki', 2_048_000],
  ['0', 0],
  ['lots', 0],
] as const)('%s is %d thousandths', ([quantity, thousandths]) => {
  expect(thousandthsOf(quantity)).toBe(thousandths);
});

test('a decimal number of cores is the same as its millicores', () => {
  const property = fc.property(fc.nat(1_000_000), (milli) => thousandthsOf((milli / 1000).toFixed(3)) === milli);
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
