import { describe, expect, test } from 'vitest';
import { drainsAwaited } from '../../../src/cli/client/denial.js';
import { hasGivenUp } from '../../../src/cli/client/request-removal.js';
import { drain } from './fixtures.js';

describe('repeating a denied request', () => {
  test('only a 403 that names Drains is a denial', () => {
    const details = {
      causes: [
        { reason: 'Drain', message: 'node-a' },
        { reason: 'Other', message: 'x' },
      ],
    };
    expect(drainsAwaited({ status: 403, body: { details } })).toEqual(['node-a']);
    expect(drainsAwaited({ status: 403, body: { message: 'draingate status' } })).toEqual([]);
    expect(drainsAwaited({ status: 422, body: { details } })).toEqual([]);
  });

  test('a failure or cancellation from before the command counts only once the coordinator has handled the new request', () => {
    const old = { phase: 'Cancelled', finishTime: 't1', lastRequest: { serial: 4 }, handledRequest: 4 };
    const before = drain('a', old);
    expect(hasGivenUp(drain('a', { ...old, lastRequest: { serial: 5 } }), before)).toBe(false);
    expect(hasGivenUp(drain('a', { ...old, lastRequest: { serial: 5 }, handledRequest: 5 }), before)).toBe(true);
    expect(hasGivenUp(drain('a', { ...old, finishTime: 't2' }), before)).toBe(true);
    expect(hasGivenUp(drain('a', { ...old, phase: 'Drained', finishTime: 't2' }), before)).toBe(false);
  });
});
