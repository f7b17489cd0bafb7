import { expect, test } from 'vitest';
import { countOf, MAX_PAST_REMOVALS } from '../../../src/api/reservation.js';
import { withDefaults } from '../../../src/api/settings.js';
import { afterRemoval, countsAgainst, withPastMerged } from '../../../src/rules/past-removals.js';
import type { Json } from '../../sandbox/index.js';

const MINUTE = 60_000;
const NOW = Date.parse('2030-01-01T12:00:00Z');
const ruleWith = (per: string) => ({ name: 'r', maxRemovals: { count: 2, per } });
const policyWith = (per?: string) => withDefaults({ removalRules: per ? [ruleWith(per)] : [] });
const gone = (agoMs: number, rule = 'r'): Json => ({
  uid: `${rule} ${agoMs}`,
  rules: [rule],
  periods: [{ rule, per: '1h' }],
  goneTime: new Date(NOW - agoMs).toISOString(),
});

test.for([undefined, '1m'])('a removal is kept for its period while the rule has the period %s', (per) => {
  expect(afterRemoval(gone(59 * MINUTE), policyWith(per), NOW)).toEqual(gone(59 * MINUTE));
  expect(afterRemoval(gone(60 * MINUTE), policyWith(per), NOW)).toBeUndefined();
});

test('a longer period applies to what has been counted, and a shorter one only while it is set', () => {
  expect(afterRemoval(gone(59 * MINUTE), policyWith('2h'), NOW)?.periods).toEqual([{ rule: 'r', per: '2h' }]);
  const counts = ['1m', '1h'].map((per) => countsAgainst(ruleWith(per), gone(30 * MINUTE), NOW));
  expect(counts).toEqual([false, true]);
});

test("a gate whose clock is ahead does not end a removal's count", () => {
  expect(countsAgainst(ruleWith('1h'), gone(0), NOW + 120 * MINUTE)).toBe(true);
});

test('merging keeps the count of each rule, and ends no removal earlier', () => {
  const past = ['r', 's'].flatMap((rule) => Array.from({ length: 1000 }, (_, index) => gone(index ** 2, rule)));
  const underWay: Json = { uid: 'under way', rules: ['r'] };
  const merged = withPastMerged([underWay, ...past]);
  expect([merged.length, merged.at(-1)]).toEqual([MAX_PAST_REMOVALS + 1, underWay]);
  const since = (all: Json[], rule: string, time: string) =>
    countOf(all.filter(({ rules, goneTime }) => rules[0] === rule && goneTime >= time));
  for (const rule of ['r', 's']) expect(since(merged, rule, '')).toBe(1000);
  for (const { rules, goneTime } of past)
    expect(since(merged, rules[0], goneTime)).toBeGreaterThanOrEqual(since(past, rules[0], goneTime));
});

test("one rule's long history leaves the few removals of another as they are", () => {
  const many = Array.from({ length: 1000 }, (_, index) => gone(index * 1000, 'busy'));
  const few = [gone(3), gone(2), gone(1)];
  expect(withPastMerged([...many, ...few]).filter(({ rules }) => rules[0] === 'r')).toEqual(few);
});
