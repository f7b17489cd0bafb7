import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { matches } from '../../../src/cli/audit/filter.js';
import { oldDenialsOf } from '../../../src/api/conversions.js';
import { withOldIds } from '../../../src/cli/audit/old-lines.js';
import { rowsOf } from '../../../src/cli/audit/rows.js';
import { AuditLog } from '../../../src/cli/audit/from-log.js';
import { LogFile } from '../../../src/cli/audit/log-file.js';
import { auditResult } from '../../../src/cli/terminal/results.js';
import { builtProgram, run } from '../../sandbox/index.js';

const at = (seconds) => new Date(seconds * 1000).toISOString();

/** As version 0.2.0 wrote it. */
function line(seconds, verdict, more = {}) {
  const request = { user: 'ann', operation: 'DELETE', kind: 'Node', name: 'a', uid: '1', dryRun: false };
  const why = { reason: verdict === 'Allowed' ? 'Drained' : 'NotDrained', drains: [`node-${more.name ?? 'a'}`] };
  return JSON.stringify({ level: 30, time: at(seconds), audit: 1, verdict, ...request, ...why, ...more });
}

function records(lines, filter = {}, ...otherFiles) {
  const log = new AuditLog();
  for (const each of [lines, ...otherFiles]) {
    const withId = withOldIds();
    const file = new LogFile((found) => log.add(withId(found)));
    each.forEach((text) => file.add(text));
    file.end();
  }
  return log.rows(filter);
}

const recordsOfDrains = (drains, filter) =>
  drains
    .flatMap(oldDenialsOf)
    .flatMap(({ record }) => rowsOf(record))
    .filter((row) => matches(filter, row));

const auditLog = (input, ...flags) =>
  run(process.execPath, [builtProgram, 'audit', '--log', '-', ...flags], { input, env: { KUBECONFIG: 'absent' } });

test("denials are counted for each user, and end with anybody's request that is allowed", () => {
  const lines = [
    line(1, 'Denied', { obstacles: ['Queued'] }),
    line(2, 'Denied', { user: 'bob' }),
    line(3, 'Denied', { msg: 'latest' }),
    line(4, 'Allowed', { user: 'bob' }),
  ];
  const expected = [
    { user: 'ann', count: 2, firstTime: at(1), lastTime: at(3), reasons: ['NotDrained', 'Queued'], message: 'latest' },
    { user: 'bob', count: 1 },
  ].map((record) => ({ ...record, ending: 'Allowed', endedBy: { user: 'bob', time: at(4) } }));
  expect(records(lines)).toMatchObject(expected);
  expect(records(lines.toReversed())).toMatchObject(expected);
  expect(records(lines, { user: 'ann', since: 2000, until: 3000 })).toMatchObject([{ count: 2, ending: 'Allowed' }]);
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
  const lines = [
    line(1, 'Denied'),
    line(2, 'Passed', { reason: 'Bypass', drains: undefined }),
    line(3, 'WouldDeny', { name: 'b' }),
  ];
  expect(records(lines)).toMatchObject([
    { verdict: 'Denied', ending: 'Allowed', endedBy: { reason: 'Bypass' } },
    { verdict: 'Passed', reasons: ['Bypass'] },
    { verdict: 'WouldDeny', ending: 'Allowed' },
  ]);
});

test('two people who drained one node in turn each have their own pods, which its name finds', () => {
  const old = (seconds, fields) => JSON.stringify({ level: 30, time: at(seconds), ...fields });
  const drain = { override: 1, operation: 'UPDATE', kind: 'Drain', name: 'node-a', drains: ['node-a'] };
  const pod = { podRemoval: 1, action: 'Evicted', namespace: 'shop', drain: 'node-a' };
  const lines = [
    old(1, { ...drain, action: 'Drain', user: 'ann' }),
    old(2, { ...pod, name: 'first' }),
    old(3, { ...drain, action: 'Cancel', user: 'ann' }),
    old(4, { ...drain, action: 'Drain', user: 'bob' }),
    old(5, { ...pod, name: 'second' }),
  ];
  expect(records(lines, { object: { kind: 'Node', name: 'a' } })).toMatchObject([
    { user: 'ann', ending: 'Cancelled', pods: [{ name: 'first' }] },
    { action: 'Cancel' },
    { user: 'bob', pods: [{ name: 'second' }] },
  ]);
});

test('what two saves of a log both have counts once, and equal lines of one save each count', () => {
  const lines = [line(1, 'Denied'), line(2, 'Denied'), line(2, 'Denied'), line(3, 'Denied')];
  expect(records(lines.slice(0, 3), {}, lines.slice(1))).toMatchObject([{ count: 4 }]);
});

test('an audit line that is quoted inside another line is no record', () => {
  expect(records([JSON.stringify({ level: 40, msg: line(1, 'Denied') })])).toEqual([]);
});

test('the requests on a Drain of version 0.1 are reported with its blockers and its ending', () => {
  const request = { operation: 'DELETE', kind: 'Machine', count: 3, firstTime: at(10), lastTime: at(20) };
  const drain = (name, status) => ({
    metadata: { name: `node-${name}`, uid: name },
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
  const audit = (...flags) => auditLog(input, ...flags);
  const { code, stdout, stderr } = await audit();
  expect({ code, stderr }).toEqual({ code: 0, stderr: 'Skipped 1 damaged audit line.\n' });
  expect(stdout).toMatch(/^FIRST.*\n.*eve \[2J root +DELETE Node +node a +Denied +1 +NotDrained +Open\n$/);
  expect(auditResult.parse(JSON.parse((await audit('-o', 'json')).stdout)).records).toHaveLength(1);
});

const STORY = [
  line(1, 'Denied', { msg: 'x'.repeat(17_000) }),
  line(2, 'Denied', { msg: 'not yet' }),
  line(3, 'Allowed'),
];
const each = (wrap) => STORY.flatMap(wrap).map((entry) => (typeof entry === 'string' ? entry : JSON.stringify(entry)));
const pretty = (value) => JSON.stringify(value, null, 2).split('\n');
const parsed = STORY.map((text) => JSON.parse(text));
const STAMP = '2026-01-01T00:00:00.000000001Z';

test.for([
  [
    'containerd, which splits a long line',
    each((text) => [`${STAMP} stdout P ${text.slice(0, 99)}`, `${STAMP} stdout F ${text.slice(99)}`]),
  ],
  [
    "Docker's json-file, which does too",
    each((text) => `${text}\n`.match(/[^]{1,16384}/g).map((log) => ({ log, stream: 'stdout', time: STAMP }))),
  ],
  [
    'Fluent Bit',
    each((text) => ({ date: 1, log: `${STAMP} stdout F ${text}`, kubernetes: { labels: { audit: '1' } } })),
  ],
  ['a shipper that parses a line and keeps its text', each((text) => ({ log: text, log_processed: JSON.parse(text) }))],
  ['logcli', each((text) => ({ labels: {}, line: text, timestamp: STAMP }))],
  ["Loki's API", [JSON.stringify({ data: { result: [{ stream: {}, values: STORY.map((text) => ['1', text]) }] } })]],
  ['CloudWatch', pretty({ events: STORY.map((log) => ({ timestamp: 1, message: JSON.stringify({ log }) })) })],
  [
    'Cloud Logging',
    pretty(parsed.map(({ time, msg, ...more }) => ({ timestamp: time, jsonPayload: { ...more, message: msg } }))),
  ],
  [
    'CloudWatch Logs Insights',
    pretty({
      results: STORY.map((value) => [
        { field: '@timestamp', value: '2026-01-01 00:00:00.000' },
        { field: '@message', value },
      ]),
    }),
  ],
  ['a JSON array on one line', [JSON.stringify(parsed)]],
  ['a JSON array with an entry on each line', `[${STORY.join(',\n')}]`.split('\n')],
  ['a JSON array of texts', pretty(STORY)],
  ['jq', parsed.flatMap(pretty)],
] as const)('a log from %s tells the same story', ([, lines]) => {
  expect(records(lines)).toEqual(records(STORY));
  expect(records(lines)).toMatchObject([{ count: 2, message: 'not yet', ending: 'Allowed' }]);
});

test.concurrent.for([
  ['is empty', '\n', /it is empty/],
  ["is another program's", '{"level":"info","msg":"hello"}\n', /none of it is the output of draingate serve/],
  ['is compressed', gzipSync(STORY.join('\n')), /not compressed/],
  ['is UTF-16', Buffer.from(STORY.join('\n'), 'utf16le'), /UTF-8/],
  ['is an array that was cut off', pretty(parsed).slice(0, 20).join('\n'), /malformed or cut off/],
  ['has only damaged lines', line(1, 'Denied', { user: undefined }), /1 audit line, cut off or lacking fields/],
] as const)('a log that %s is an error, and no empty report', async ([, input, cause], { expect }) => {
  expect(await auditLog(input, '-o', 'json')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(cause),
  });
});

test('the log of a server that was asked nothing is an empty report, with or without a byte order mark', async () => {
  const { code, stdout } = await auditLog(`\uFEFF${JSON.stringify({ level: 30, msg: 'listening' })}\n`, '-o', 'json');
  expect([code, JSON.parse(stdout).records]).toEqual([0, []]);
});

test('in CSV, what a spreadsheet would run stays text', async () => {
  const names = ['=nightly-job', '+1', '-2', '@sum', ' =spaced', 'a,"b"\nc'];
  const { stdout } = await auditLog(
    names.map((user, index) => line(index, 'Denied', { user })).join('\n'),
    '-o',
    'csv',
  );
  const users = stdout
    .trimEnd()
    .split('\n')
    .map((row) => /"Remove",(".*"),"DELETE"/.exec(row)?.[1]);
  expect(users).toEqual([undefined, `"'=nightly-job"`, `"'+1"`, `"'-2"`, `"'@sum"`, `"'=spaced"`, '"a,""b"" c"']);
});

test('a removal that was allowed at once shows only with --all, and an object can be asked for', () => {
  const lines = [line(1, 'Allowed', { reason: 'Drained' }), line(2, 'Denied', { name: 'b' })];
  const names = (filter) => records(lines, filter).map(({ object }) => object.name);
  expect([names({}), names({ all: true }), names({ all: true, object: { kind: 'Node', name: 'a' } })]).toEqual([
    ['b'],
    ['a', 'b'],
    ['a'],
  ]);
});
