import { expect, test } from 'vitest';
import { withDenials } from '../../../src/controller/denials.js';
import { at } from './reconcile-once.js';

const denied = (record: string | undefined, count: number, from: number, to: number, more = {}) => ({
  ...{ user: 'ada', operation: 'DELETE', kind: 'Node', record },
  ...{ count, firstTime: at(from), lastTime: at(to), ...more },
});

test("a record's count replaces its earlier one, and another record's stays beside it", () => {
  const requests = [denied('a', 2, 1, 2), denied('b', 1, 0, 0)];
  const later = denied('a', 5, 0, 3);
  expect(withDenials({ requests }, [later, later, denied('a', 3, 0, 2)])).toEqual([later, requests[1]]);
});

test('an entry of version 0.2 is taken over by its record, and not by a later one', () => {
  const requests = [denied(undefined, 1, 0, 0)];
  expect(withDenials({ requests }, [denied('a', 2, 0.05, 3)])).toMatchObject([{ record: 'a', count: 2 }]);
  expect(withDenials({ requests }, [denied('b', 1, 90, 90)])).toHaveLength(2);
});

test('those for an earlier Node of the same name go once the new one has an attempt', () => {
  const requests = [denied('new', 1, 5, 5, { uid: '2' }), denied('old', 7, 0, 1, { uid: '1' })];
  expect(withDenials({ requests, uid: '1', goneTime: at(2) }, [])).toEqual(requests);
  expect(withDenials({ requests, uid: '2' }, [])).toEqual([requests[0]]);
});

test('the latest 20 are kept', () => {
  const all = Array.from({ length: 25 }, (_, index) => denied(`record-${index}`, 1, index, index));
  expect(withDenials({}, all)).toEqual(all.slice(5).reverse());
});
