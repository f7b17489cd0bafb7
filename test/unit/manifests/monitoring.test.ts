import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Metrics } from '../../../src/audit/metrics.js';
import { chart } from '../../generate/manifests.js';
import { installTools, prometheusTools, run, scratchDirectory, type Json } from '../../sandbox/index.js';

const alertsFile = join(chart, 'files/alerts.yaml');
const rules: Json[] = parse(readFileSync(alertsFile, 'utf8')).groups[0].rules;
const manual = readFileSync(new URL('../../../docs/monitoring.md', import.meta.url), 'utf8');
const scratch = scratchDirectory();
let promtool: string;

beforeAll(async () => {
  promtool = join(await installTools(prometheusTools), 'promtool');
}, 600_000);
afterAll(scratch.remove);

const DAY = 86_400;
const rejections = (name: string, type: string) =>
  `apiserver_admission_webhook_rejection_count{name="${name}",error_type="${type}"}`;
const healthy = {
  'draingate_ready{pod="a"}': '1x60',
  'draingate_ready{pod="b"}': '1x60',
  'draingate_leader{pod="a"}': '1x60',
  'draingate_leader{pod="b"}': '0x60',
  'draingate_bypasses_total{pod="a"}': '3x60',
  'draingate_drains_finished_total{phase="Failed"}': '2x60',
  'draingate_drains_finished_total{phase="Drained"}': '0+1x60',
  'draingate_oldest_drain_seconds{phase="Draining"}': '120x60',
  'draingate_oldest_drain_seconds{phase="Queued"}': '7200+60x60',
  'draingate_certificate_expiry_timestamp_seconds{pod="a"}': `${30 * DAY}x60`,
  [rejections('nodes.draingate.io', 'no_error')]: '0+9x60',
  [rejections('other.example.com', 'calling_webhook_error')]: '0+9x60',
};

/** One sample a minute; the alerts are read at minute 40. */
const scenes: [story: string, changes: Record<string, string>, firing: string[]][] = [
  ['a healthy installation, with denials and a long queue', {}, []],
  ['one replica that is not ready', { 'draingate_ready{pod="a"}': '0x60' }, []],
  ['no ready replica', { 'draingate_ready{pod="a"}': '0x60', 'draingate_ready{pod="b"}': '1x30 0x30' }, ['Down']],
  ['no replica to scrape', { 'draingate_ready{pod="a"}': '1x20', 'draingate_ready{pod="b"}': '1x20' }, ['Down']],
  [
    'calls that keep failing',
    { [rejections('nodes.draingate.io', 'calling_webhook_error')]: '0+2x60' },
    ['Unreachable'],
  ],
  ['one failed call', { [rejections('nodes.draingate.io', 'calling_webhook_error')]: '0x35 1x25' }, []],
  ['a fail-over', { 'draingate_leader{pod="a"}': '1x39 0x20', 'draingate_leader{pod="b"}': '0x40 1x20' }, []],
  ['no holder of the Lease', { 'draingate_leader{pod="a"}': '1x30 0x30' }, ['NoCoordinator']],
  ['a long drain', { 'draingate_oldest_drain_seconds{phase="Draining"}': '0+60x60' }, ['DrainStuck']],
  ['a failed drain', { 'draingate_drains_finished_total{phase="Failed"}': '0x35 1x25' }, ['DrainFailed']],
  ['a bypass', { 'draingate_bypasses_total{pod="a"}': '0x38 1x22' }, ['BypassUsed']],
  ['a pause with no end, since yesterday', { 'draingate_oldest_pause_seconds{ends="false"}': `${DAY}+60x60` }, ['PauseForgotten']],
  ['a change freeze of two weeks', { 'draingate_oldest_pause_seconds{ends="true"}': `${14 * DAY}+60x60` }, []],
  ['a stopped roll', { 'draingate_rolls{phase="Stopped"}': '0x30 1x30' }, ['RollStopped']],
  ['a roll that is resumed at once', { 'draingate_rolls{phase="Stopped"}': '0x37 1x3 0x20' }, []],
  ['a Job that hangs', { draingate_oldest_rolled_node_seconds: '6000+60x60' }, ['RollStuck']],
  [
    'a roll that has been stopped for hours',
    { draingate_oldest_rolled_node_seconds: '9000+60x60', 'draingate_rolls{phase="Stopped"}': '1x60' },
    ['RollStopped'],
  ],
  ['a roll that is held', { 'draingate_rolls{phase="Held"}': '1x60' }, []],
  ['a plan that cannot work', { 'draingate_maintenance_plans{ready="false"}': '1x60' }, ['PlanNotReady']],
  ['a bypass long ago, and a restart', { 'draingate_bypasses_total{pod="a"}': '0 1x30 0x30' }, []],
  ['a replica with no certificate yet', { 'draingate_certificate_expiry_timestamp_seconds{pod="b"}': '0x60' }, []],
  [
    'one replica with an old certificate',
    { 'draingate_certificate_expiry_timestamp_seconds{pod="b"}': `${13 * DAY}x60` },
    ['CertificateExpiring'],
  ],
];

test.each(scenes)('the right alerts fire for %s', async (_story, changes, firing) => {
  const input_series = Object.entries({ ...healthy, ...changes }).map(([series, values]) => ({ series, values }));
  const alert_rule_test = rules.map(({ alert, labels, annotations }) => ({
    eval_time: '40m',
    alertname: alert,
    exp_alerts: firing.includes(alert.replace('Draingate', ''))
      ? [{ exp_labels: labels, exp_annotations: annotations }]
      : [],
  }));
  const file = join(scratch.path, 'test.json');
  const tests = [{ interval: '1m', input_series, alert_rule_test }];
  writeFileSync(file, JSON.stringify({ rule_files: [alertsFile], tests }));
  const { code, stdout, stderr } = await run(promtool, ['test', 'rules', file]);
  expect(code, stdout + stderr).toBe(0);
});

test('every alert is seen to fire, and has an entry in the runbook', () => {
  const fired = new Set(scenes.flatMap(([, , firing]) => firing.map((name) => `Draingate${name}`)));
  expect(new Set(rules.map(({ alert }) => alert))).toEqual(fired);
  for (const { alert, annotations } of rules) {
    expect(manual).toContain(`\n### ${alert}\n`);
    expect(annotations.runbook).toBe(`docs/monitoring.md#${alert.toLowerCase()}`);
  }
});

test('the manual lists exactly the metrics that the server has', () => {
  const listed = [...manual.matchAll(/^\| `(draingate_\w+)`/gm)].map(([, name]) => name);
  const served = new Metrics().registry.getMetricsAsArray().map(({ name }) => name);
  expect(listed.sort()).toEqual(served.sort());
});
