import { expect, test } from 'vitest';
import { withDenials } from '../../../src/controller/denials.js';
import { at } from './reconcile-once.js';

const denied = (user: string, count: number, from: number, to: number) => ({
  ...{ user, operation: 'DELETE', kind: 'Node' },
  ...{ count, firstTime: at(from), lastTime: at(to) },
});

test("a record's count replaces its earlier one, also when another replica's denial came first", () => {
  const stored = [denied('ada', 2, 1, 2), denied('bea', 1, 0, 0)];
  const later = denied('ada', 5, 0, 3);
  expect(withDenials(withDenials(stored, later), later)).toEqual([later, stored[1]]);
});

test("a user's earlier series of denials stays beside a new one", () => {
  const [earlier, later] = [denied('ada', 7, 0, 1), denied('ada', 1, 90, 90)];
  expect(withDenials([earlier], later)).toEqual([later, earlier]);
});

test('a denial that is dated by its arrival, as 0.2 did, is not counted again for its record', () => {
  const stored = [denied('ada', 1, 0, 0)];
  expect(withDenials(stored, denied('ada', 1, 0.05, 0.05))).toBe(stored);
  expect(withDenials(stored, denied('ada', 2, 0.05, 3))).toMatchObject([{ count: 2 }]);
});

test('only the latest 20 are kept', () => {
  const all = Array.from({ length: 25 }, (_, index) => denied(`user-${index}`, 1, index, index));
  expect(all.reduce(withDenials, [])).toEqual(all.slice(5).reverse());
});
