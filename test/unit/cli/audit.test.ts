import { expect, test } from 'vitest';
import { AuditLog, recordsOfDrains } from '../../../src/cli/audit/records.js';
import { auditResult } from '../../../src/cli/shared/results.js';
import { builtProgram, run } from '../../sandbox/index.js';

const at = (seconds) => new Date(seconds * 1000).toISOString();

function line(seconds, verdict, more = {}) {
  const request = { user: 'ann', operation: 'DELETE', kind: 'Node', name: 'a', uid: '1', dryRun: false };
  return JSON.stringify({ level: 30, time: at(seconds), audit: 1, verdict, ...request, reason: 'Draining', ...more });
}

function records(lines, filter = {}) {
  const log = new AuditLog();
  lines.forEach((text) => log.add(text));
  return log.records(filter);
}

test("denials are counted for each user, and end with anybody's request that is allowed", () => {
  const lines = [
    line(1, 'Denied', { reason: 'Queued', drains: ['node-a'] }),
    line(2, 'Denied', { user: 'bob' }),
    line(3, 'Denied', { msg: 'latest' }),
    line(4, 'Allowed', { user: 'bob' }),
  ];
  const expected = [
    { user: 'ann', count: 2, firstTime: at(1), lastTime: at(3), reasons: ['Queued', 'Draining'], message: 'latest' },
    { user: 'bob', count: 1 },
  ].map((record) => ({ ...record, ending: 'Allowed', endTime: at(4) }));
  expect(records(lines)).toMatchObject(expected);
  expect(records(lines.toReversed())).toMatchObject(expected);
  expect(records(lines, { user: 'ann', since: 2000, until: 3000 })).toMatchObject([{ count: 1, ending: 'Allowed' }]);
});

test('a second scale-down of one object is a record of its own', () => {
  const lines = [line(1, 'Denied'), line(2, 'Allowed'), line(3, 'Denied')];
  expect(records(lines)).toMatchObject([{ ending: 'Allowed' }, { ending: 'Open' }]);
});

test('neither a dry run nor another object of the same name ends a denial', () => {
  const lines = [line(1, 'Denied'), line(2, 'Allowed', { dryRun: true }), line(3, 'Allowed', { uid: '2' })];
  expect(records(lines)).toMatchObject([{ ending: 'Open' }]);
});

test('passes and the verdicts of Audit mode are reported too', () => {
  const lines = [line(1, 'Denied'), line(2, 'Passed', { reason: 'Bypass' }), line(3, 'WouldDeny', { name: 'b' })];
  expect(records(lines)).toMatchObject([
    { verdict: 'Denied', ending: 'Passed' },
    { verdict: 'Passed', reasons: ['Bypass'] },
    { verdict: 'WouldDeny', ending: 'Allowed' },
  ]);
});

test('an audit line that is quoted inside another line is no record', () => {
  expect(records([JSON.stringify({ level: 40, msg: line(1, 'Denied') })])).toEqual([]);
});

test("a Drain's requests are reported with its blockers and its ending", () => {
  const request = { operation: 'DELETE', kind: 'Machine', count: 3, firstTime: at(10), lastTime: at(20) };
  const drain = (name, status) => ({
    metadata: { name: `node-${name}` },
    spec: { target: { kind: 'Node', name } },
    status: { ...status, requests: [{ ...request, user: name }] },
  });
  const drains = [
    drain('a', { phase: 'Failed', reason: 'Deadline', finishTime: at(30), blockers: [{ reason: 'Unmanaged' }] }),
    drain('b', { phase: 'Drained', outcome: 'Complete', goneTime: at(40) }),
  ];
  expect(recordsOfDrains(drains, { since: 15_000 })).toMatchObject([
    { user: 'a', requestKind: 'Machine', count: 3, reasons: ['Unmanaged', 'Deadline'], ending: 'Failed' },
    { user: 'b', ending: 'Removed', endTime: at(40) },
  ]);
  expect(recordsOfDrains(drains, { user: 'b' })).toHaveLength(1);
  for (const filter of [{ since: 21_000 }, { until: 9000 }, { namespace: 'x' }]) {
    expect(recordsOfDrains(drains, filter)).toEqual([]);
  }
});

test("a saved log needs no cluster, and may hold kubectl's prefixes, other lines and a truncated one", async () => {
  const input = [
    'starting',
    `[pod/draingate-1/draingate] 2026-01-01T00:00:00.123456789Z ${line(1, 'Denied', { user: 'eve\x1b[2J\nroot' })}\r`,
    line(2, 'Denied').slice(0, -9),
  ].join('\n');
  const audit = (...flags) =>
    run(process.execPath, [builtProgram, 'audit', '--log', '-', ...flags], { input, env: { KUBECONFIG: 'absent' } });
  const { code, stdout, stderr } = await audit();
  expect({ code, stderr }).toEqual({ code: 0, stderr: 'Skipped 1 damaged audit line.\n' });
  expect(stdout).toMatch(/^FIRST.*\n.*eve \[2J root +DELETE Node +node a +Denied +1 +Draining +Open\n$/);
  expect(auditResult.parse(JSON.parse((await audit('-o', 'json')).stdout)).records).toHaveLength(1);
});
