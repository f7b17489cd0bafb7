// Keeps large JSON from outside from exhausting the heap, both when it is parsed and when it is validated.
import { z } from 'zod';

const [COMMA, QUOTE, BACKSLASH] = [0x2c, 0x22, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/**
 * Measures JSON without parsing it. `values` counts commas and opening brackets: a parsed value takes far more memory
 * than the bytes that write it, so a limit on size is not enough.
 */
export function measureJson(json: Buffer): { values: number; maxDepth: number } {
  let values = 0;
  let depth = 0;
  let maxDepth = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
    } else if (byte === COMMA) {
      values++;
    } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      values++;
      maxDepth = Math.max(maxDepth, ++depth);
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
      depth--;
    }
  }
  return { values, maxDepth };
}

/**
 * A list of any length. `z.array` would copy it and build an error object for every bad item; this stops at the first
 * bad item and returns the list itself, so the item's defaults and transforms do not apply.
 */
export function largeArray<T>(item: z.ZodType<T, T>): z.ZodType<T[], T[]> {
  const isValid = (input: unknown): boolean => Array.isArray(input) && input.every((one) => z.validate(item, one));
  return z.custom<T[]>(isValid, 'not a list, or an item is malformed');
}

/** A map of any size, which is to `z.record` what `largeArray` is to `z.array`. */
export function largeRecord<T>(
  value: z.ZodType<T, T>,
  key = z.string(),
): z.ZodType<Record<string, T>, Record<string, T>> {
  const isValid = (input: unknown): boolean => {
    if (typeof input !== 'object' || input === null || Array.isArray(input)) return false;
    const record = input as Record<string, unknown>;
    return Object.keys(record).every((name) => z.validate(key, name) && z.validate(value, record[name]));
  };
  return z.custom<Record<string, T>>(isValid, 'not a map, or an entry is malformed');
}
