import { describe, expect, test } from 'vitest';
import { formatDuration, viewsOf } from '../../../src/cli/terminal/drain-view.js';
import { statusLines } from '../../../src/cli/status/lines.js';
import { drain } from './fixtures.js';

describe('status', () => {
  const at = (seconds) => new Date(seconds * 1000).toISOString();

  test('shows running drains, then the queue in its order, then each blocker with its remedy', () => {
    const blockers = [{ kind: 'Pod', namespace: 'shop', name: 'db', reason: 'Unmanaged', message: 'Delete it.' }];
    const views = viewsOf([
      drain('a', { phase: 'Queued', queueTime: at(90) }),
      drain('b', { phase: 'Queued', queueTime: at(30) }),
      drain('c', {
        phase: 'Draining',
        startTime: at(0),
        deadline: at(3700),
        message: '3 left',
        blockers,
        moreBlockers: 2,
      }),
    ]);
    expect(statusLines(views, 100_000).map((line) => line.text ?? line)).toEqual([
      'DRAIN    PHASE      FOR     DEADLINE   MESSAGE',
      'node-c   Draining   1m40s   in 1h      3 left',
      'node-b   Queued     1m10s   -',
      'node-a   Queued     10s     -',
      '',
      'node c:',
      '  pod shop/db: Unmanaged. Delete it.',
      '  and 2 more blockers',
    ]);
  });

  test.each([
    [-5, '0s'],
    [400, '0s'],
    [59_600, '1m'],
    [250_000, '4m10s'],
    [3_605_000, '1h'],
    [3_725_000, '1h2m'],
    [90_000_000, '1d1h'],
    [NaN, '?'],
  ])('%d ms are shown as %s', (ms, text) => {
    expect(formatDuration(ms)).toBe(text);
  });
});
