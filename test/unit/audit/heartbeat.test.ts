import { expect, test } from 'vitest';
import { gapOfStopped } from '../../../src/audit/records/heartbeat.js';

test("a lost replica's gap lasts until it counts as stopped, since it may have run on past a beat that was late", () => {
  const spec = {
    object: { kind: 'Pod', name: 'draingate-0' },
    firstTime: '2026-01-01T00:00:00.000Z',
    lastTime: '2026-01-01T00:01:00.000Z',
  };
  expect(gapOfStopped({ spec })).toMatchObject({
    firstTime: '2026-01-01T00:00:45.000Z',
    endTime: '2026-01-01T00:01:40.000Z',
  });
});
