import { describe, expect, test } from 'vitest';
import { withDefaults } from '../../../src/api/settings.js';
import { isNoLongerBlocked } from '../../../src/cli/status/ended-drains.js';
import { poolViews } from '../../../src/cli/status/pools.js';
import { ChangeLog } from '../../../src/cli/status/watch-changes.js';
import { frameOf } from '../../../src/cli/status/watch-frame.js';
import { viewOf, viewsOf } from '../../../src/cli/terminal/drain-view.js';
import { drain, screen } from './fixtures.js';

const blocker = (name, reason, more?) => ({
  kind: 'Pod',
  namespace: 'shop',
  name,
  reason,
  message: `Mend ${reason}.`,
  ...more,
});

describe('the screen of status --watch', () => {
  /** A tenth of the nodes is draining under one budget, one has failed, and the rest is queued. */
  async function rowsFor(size, columns, rows) {
    const names = Array.from({ length: size }, (_, index) => `ip-10-0-${index}.eu-west-1.compute.internal`);
    const pools = Array.from({ length: size / 5 }, (_, index) => ({
      name: `p${index}`,
      nodeSelector: { matchLabels: { pool: `${index}` } },
    }));
    const nodes = names.map((name, index) => ({ metadata: { name, labels: { pool: `${index % pools.length}` } } }));
    const statusOf = (index) => {
      if (index === 1) return { phase: 'Failed', blockers: [blocker('db', 'Unmanaged')] };
      if (index % 10 > 0) return { phase: 'Queued', message: 'it waits for a slot '.repeat(12) };
      return { phase: 'Draining', blockers: [blocker(`web-${index}`, 'DisruptionBudget')] };
    };
    const drains = viewsOf(names.map((name, index) => drain(name, statusOf(index))));
    const enforcement = { state: 'Enforcing', message: 'Enforcing: and so on.' };
    const result = { enforcement, pools: poolViews(withDefaults({ pools }), nodes, drains), drains };
    const { terminal, stderr } = screen({ isTTY: true, columns, rows }, { NO_COLOR: '1' });
    await terminal.enableLiveDisplay();
    terminal.draw(frameOf({ result, leftOut: [] }, undefined, terminal.screen, { client: { clock: Date } }));
    return stderr.text.split('\n').slice(0, -1);
  }

  test.for([
    [80, 24],
    [160, 50],
  ])('of 1,000 nodes in %i by %i has every section, and counts what it leaves out', async ([columns, height]) => {
    const rows = await rowsFor(1000, columns, height);
    const text = rows.join('\n');
    expect(rows).toHaveLength(height - 1);
    expect(Math.max(...rows.map((row) => row.length))).toBeLessThanOrEqual(columns);
    expect(text).toMatch(/^Enforcing[^]*^POOL[^]*^… and \d+ more pools$[^]*^DRAIN[^]*^BLOCKERS$/m);
    const shown = rows.filter((row) => row.startsWith('node-')).length;
    expect(text).toContain(`… and ${1000 - shown} more: ${100 - shown} Draining, 1 Failed, 899 Queued`);
    expect(text).toMatch(/and 99 more:\s+DisruptionBudget\.[^]*pod shop\/db on .*:\s+Unmanaged\./);
  });

  test('of 5 nodes leaves nothing out, and has a failure above the queue', async () => {
    const rows = await rowsFor(5, 80, 24);
    expect(rows.join('\n')).not.toContain('… and');
    expect(rows.flatMap((row) => /^node-\S+ +(\w+)/.exec(row)?.[1] ?? [])).toEqual([
      'Draining',
      'Failed',
      'Queued',
      'Queued',
      'Queued',
    ]);
  });

  test('is not used when only stderr is a terminal', async () => {
    const { terminal, stdout } = screen({ isTTY: true });
    stdout.isTTY = false;
    await terminal.enableLiveDisplay();
    expect([terminal.live, terminal.screen]).toEqual([true, undefined]);
  });
});

test('a roll counts down on a terminal, and in a pipe adds no line as time passes', async () => {
  const roll = { name: 'patch', phase: 'Running', estimatedEndTime: '1970-01-01T00:10:00Z', nodes: [] };
  const snapshot = { result: { rolls: [roll], drains: [] }, leftOut: [] };
  let now = 0;
  const connection = { client: { clock: { now: () => now } } };
  const { terminal } = screen({ isTTY: true });
  await terminal.enableLiveDisplay();
  expect(frameOf(snapshot, undefined, terminal.screen, connection)[0].text).toContain('about 10m left');
  const log = new ChangeLog(connection);
  expect(log.linesFor(snapshot, undefined, now)[0]).toContain('ends at about 1970-01-01T00:10:00Z');
  now += 60_000;
  expect(log.linesFor(snapshot, undefined, now)).toEqual([]);
});

const gone = blocker('a', 'Unmanaged', { gone: true });

test.for([
  ['its one blocker has gone', { blockers: [gone] }, true],
  [
    'only pods whose turn never came are left',
    { blockers: [gone, blocker('b', 'NeverAttempted')], moreBlockers: 9 },
    true,
  ],
  ['another blocker is left', { blockers: [gone, blocker('b', 'Unmanaged')] }, false],
  ['not all blockers are listed', { blockers: [gone], moreBlockers: 1 }, false],
  ['it names no blocker', {}, false],
  ['its node is not Ready', { blockers: [gone], nodeNotReady: {} }, false],
])('a failed drain is history if %s: %j, %s', ([, status, expected]) => {
  expect(isNoLongerBlocked(viewOf(drain('n', { phase: 'Failed', ...status })))).toBe(expected);
});
