import { expect, test } from 'vitest';
import { orderOf } from '../../../../src/drainers/node/order.js';
import type { Json } from '../../../sandbox/index.js';
import { ownedBy, pod } from './objects.js';

/** Tiers 0 and 1 are the ordinary and the critical pods of order 0; tier 2 begins order 1. */
const inTier = (name: string, tier: number, owner?: string) => ({
  pod: pod(name, owner && { ownerReferences: ownedBy('Pod', owner) }),
  tier,
});

function due(leaving: Json[], refusedForMs: Record<string, number> = {}): string[] {
  const waitsFor = orderOf(leaving, { refusedForMs: ({ metadata }) => refusedForMs[metadata.name] ?? 0 });
  return leaving.filter((each) => !waitsFor(each)).map((each) => each.pod.metadata.name);
}

test('the built-in order gives way only when every earlier pod has been refused for 30 s, and a written one never', () => {
  const leaving = [inTier('a', 0), inTier('b', 0), inTier('critical', 1), inTier('later', 2)];
  expect(due(leaving, { a: 30_000, b: 29_999 })).toEqual(['a', 'b']);
  expect(due(leaving, { a: 30_000, b: 30_000 })).toEqual(['a', 'b', 'critical']);
  expect(due(leaving.slice(2), { critical: 3_600_000 })).toEqual(['critical']);
});

test('an owned pod waits for its owner, and does not hold up an owner of a later tier', () => {
  expect(due([inTier('helper', 0, 'vm'), inTier('vm', 2)])).toEqual(['vm']);
  expect(due([inTier('helper', 0, 'vm')])).toEqual(['helper']);
});

test('of pods that own each other, one goes first', () => {
  expect(due([inTier('a', 0, 'b'), inTier('b', 0, 'a')])).toHaveLength(1);
  expect(due([inTier('a', 0, 'a')])).toEqual(['a']);
});
