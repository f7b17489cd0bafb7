import { expect, test } from 'vitest';
import { stallAdvice } from '../../../src/cli/client/update-drains.js';
import { drain } from './fixtures.js';

test('a selection that waits only for its own drained nodes is told so', () => {
  const stalled = [drain('a', { phase: 'Drained' }), drain('b', { phase: 'Queued', reason: 'MaxUnavailable' })];
  expect(stallAdvice(stalled)).toEqual([expect.stringContaining('maxUnavailable')]);
  expect(stallAdvice([...stalled, drain('c', { phase: 'Draining' })])).toEqual([]);
});
