import fc from 'fast-check';
import { expect, test } from 'vitest';
import { placeSlots } from '../../../../src/drainers/statefulset/valkey/placement.js';
import { parseNodeTable, rangesOf } from '../../../../src/drainers/statefulset/valkey/replies.js';

test('slots go in runs to those who have the fewest', () => {
  const slots = Array.from({ length: 300 }, (_, slot) => ({ slot, bytes: 1 }));
  const targets = [1000, 1100, 5000].map((count) => ({ slots: count, freeBytes: Infinity }));
  expect([...placeSlots(slots, targets)!.values()].map(rangesOf)).toEqual([[[0, 199]], [[200, 299]]]);
});

test('each slot is placed once and nobody is overfilled, or none is placed', () => {
  const target = fc.record({ slots: fc.nat(20), freeBytes: fc.nat(600) });
  const property = fc.property(fc.array(fc.nat(100)), fc.array(target, { minLength: 1 }), (sizes, targets) => {
    const total = (slots: number[]) => slots.reduce((sum, slot) => sum + sizes[slot], 0);
    const placed = placeSlots(
      sizes.map((bytes, slot) => ({ slot, bytes })),
      targets,
    );
    if (!placed)
      return void expect(Math.max(...targets.map(({ freeBytes }) => freeBytes))).toBeLessThan(total([...sizes.keys()]));
    expect([...placed.values()].flat().sort((a, b) => a - b)).toEqual([...sizes.keys()]);
    for (const [{ freeBytes }, slots] of placed) expect(total(slots)).toBeLessThanOrEqual(freeBytes);
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});

test.each(['0-16384', '9-3', '0-16383 0-16383', 'many', '[5->-nobody]'])(
  'a node table with the slots %s is malformed',
  (slots) => {
    const line = `${'a'.repeat(40)} 127.0.0.1:6379@16379 myself,master - 0 0 1 connected`;
    expect(parseNodeTable(`${line} 0-5 7`)).toMatchObject([
      {
        ranges: [
          [0, 5],
          [7, 7],
        ],
      },
    ]);
    expect(() => parseNodeTable(`${line} ${slots}`)).toThrow();
  },
);
