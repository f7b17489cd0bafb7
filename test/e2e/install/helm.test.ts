/** One Helm release from install to uninstall. Its pods, the hook's included, are real processes with no home. */
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { chart } from '../../generate/manifests.js';
import {
  helmTools,
  installTools,
  isReady,
  paths,
  prometheusTools,
  run,
  until,
  useSandbox,
} from '../../sandbox/index.js';
import type { Json, Scene } from '../../sandbox/index.js';
import { homeless } from './packages.js';
import { auditSteps } from '../audit-steps.js';

const sandbox = useSandbox({ install: false });
const namespace = 'platform';
const WEBHOOK = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/draingate';
const POLICY = '/apis/draingate.io/v1/drainpolicies/default';
const FIRST_POLICY = ['--set=policy.maxNotice=5m', '--set=policy.timeout=2h'];
let tools: { helm: string; promtool: string };
let scene: Scene;
let busy: string;
let before: Json;

async function helm(...args: string[]) {
  const env = { KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: join(sandbox.directory, 'helm') };
  const { code, stderr } = await run(tools.helm, [...args, '--namespace', namespace, '--timeout=90s'], { env });
  expect(code, stderr).toBe(0);
}

const ownPods = () => sandbox.api.list(paths.pod(namespace));
const settled = () =>
  until('two ready pods and no others', async () => {
    const pods = await ownPods();
    return pods.length === 2 && pods.every((pod) => isReady(pod) && !pod.metadata.deletionTimestamp) && pods;
  });

beforeAll(async () => {
  const [helmBin, promtoolBin] = [await installTools(helmTools), await installTools(prometheusTools)];
  tools = { helm: join(helmBin, 'helm'), promtool: join(promtoolBin, 'promtool') };
  sandbox.runDraingatePods({ nodeFlags: homeless });
  await Promise.all(['system-1', 'system-2', 'system-3'].map((name) => sandbox.kubelets.add(name)));
  scene = await sandbox.scene();
  busy = await scene.node();
  await scene.replicaSet('web', { node: busy });
  await scene.node();
  await scene.budget('web', { maxUnavailable: 0 });
  before = await sandbox.api.get(paths.node(busy));
});

test('installed in Audit mode, in a namespace of its own choosing, it warns and drains nothing', async () => {
  await helm('install', 'gate', chart, '--create-namespace', '--set=mode=Audit', ...FIRST_POLICY, '--wait');
  expect((await sandbox.api.get(POLICY)).spec).toEqual({ maxNotice: '5m', timeout: '2h' });
  const node = await scene.node();
  await scene.pod('bare', { node });
  const { code, stderr } = await sandbox.kubectl('delete', 'node', node);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^Warning: /)]);
  await expect.poll(() => sandbox.replicas.audit().map(({ verdict }) => verdict)).toContain('WouldDeny');
  expect(await sandbox.api.list(paths.drain())).toEqual([]);
});

test('an upgrade to Enforce keeps the CA, and gives a new entry its caBundle', async () => {
  const bundles = async () =>
    (await sandbox.api.get(WEBHOOK)).webhooks.map((entry: Json) => entry.clientConfig.caBundle);
  const old = await bundles();
  await helm('upgrade', 'gate', chart, '--set=mode=Enforce,gates.karpenter=true', ...FIRST_POLICY, '--wait');
  await settled();
  expect(await bundles()).toEqual([...old, old[0]]);
  expect((await sandbox.api.delete(paths.node(busy))).status).toBe(403);
  await sandbox.waitForDrain(`node-${busy}`, ({ status }) => status?.blockers?.[0]?.reason === 'DisruptionBudget');
});

test('an upgrade changes the policy in place, and removes what the values no longer have', async () => {
  const { metadata } = await sandbox.api.get(POLICY);
  await helm('upgrade', 'gate', chart, '--set=gates.karpenter=true,policy.maxUnavailable=100%');
  const policy = await sandbox.api.get(POLICY);
  expect([policy.metadata.uid, policy.spec]).toEqual([metadata.uid, { maxUnavailable: '100%' }]);
});

test('a policy that somebody else made is taken over, and stays when the value is removed', async () => {
  const { apiVersion, kind, spec } = await sandbox.api.get(POLICY);
  await helm('upgrade', 'gate', chart, '--set=gates.karpenter=true');
  await sandbox.api.delete(POLICY);
  const { metadata } = await sandbox.api.create({ apiVersion, kind, metadata: { name: 'default' }, spec });
  const takeOver = ['upgrade', 'gate', chart, '--reuse-values', '--set=policy.maxUnavailable=100%', '--take-ownership'];
  const annotate = ['annotate', 'drainpolicy', 'default', 'helm.sh/resource-policy=keep'];
  await expect(helm(...takeOver)).rejects.toThrow(`kubectl ${annotate.join(' ')}`);
  await sandbox.kubectl(annotate);
  await helm(...takeOver);
  await helm('upgrade', 'gate', chart, '--set=gates.karpenter=true');
  expect(await sandbox.api.get(POLICY)).toMatchObject({ metadata: { uid: metadata.uid }, spec });
});

test('its two pods are on two nodes, and it drains the node that its coordinator runs on', async () => {
  const pods = await settled();
  expect(pods[0]!.spec.nodeName).not.toBe(pods[1]!.spec.nodeName);
  const node = await until('a leader', async () => {
    for (const replica of sandbox.replicas.running) {
      if (!/^draingate_leader 1$/m.test(await replica.metrics())) continue;
      return pods.find(({ metadata }) => metadata.name === replica.podName)!.spec.nodeName;
    }
  });
  expect((await sandbox.api.delete(paths.node(node))).status).toBe(403);
  expect((await sandbox.waitForDrain(`node-${node}`, 'Drained')).status.outcome).toBe('Complete');
  expect((await sandbox.api.delete(paths.node(node))).status).toBe(200);
  expect((await settled()).map(({ spec }) => spec.nodeName)).not.toContain(node);
});

test('every query of the dashboard finds data in the real metrics, and every alert its series', async () => {
  await until('an eviction call of this coordinator', async () => {
    const pages = await Promise.all(sandbox.replicas.running.map((replica) => replica.metrics()));
    return /^draingate_evictions_total\{/m.test(pages.join(''));
  });
  const { webhooks } = await sandbox.api.get(WEBHOOK);
  const ca = Buffer.from(webhooks[0].clientConfig.caBundle, 'base64');
  const gate = {
    host: '127.0.0.1',
    port: sandbox.replicas.running[0]!.port,
    servername: `draingate.${namespace}.svc`,
    ca,
  };
  const [refusal] = await once(request({ ...gate, method: 'POST', path: '/validate', agent: false }).end(), 'response');
  expect(refusal.resume().statusCode).toBe(401);

  const input_series = [];
  for (const replica of sandbox.replicas.running) {
    const page = await replica.metrics();
    const own = page.split('\n').filter((line) => /^(# \w+ )?draingate_/.test(line));
    expect(await run(tools.promtool, ['check', 'metrics'], { input: `${own.join('\n')}\n` })).toMatchObject({
      code: 0,
    });
    for (const [, name, labels = '', value] of page.matchAll(/^(\w+)(?:\{(.*)\})? ([\d.e+-]+)$/gm)) {
      const series = `${name}{job="draingate",instance="${replica.podName}",${labels}}`;
      input_series.push({ series, values: `${value}+${value}x10` });
    }
  }
  const read = (path: string) => readFileSync(join(chart, path), 'utf8');
  const panels: Json[] = JSON.parse(read('../grafana-dashboard.json')).panels;
  const alerts: Json[] = parse(read('files/alerts.yaml')).groups[0].rules;
  const queries = [
    ...panels.flatMap(({ targets }) => targets.map(({ expr }: Json) => expr.replaceAll('$__rate_interval', '5m'))),
    ...alerts.flatMap(({ expr }) => expr.match(/draingate_\w+(\{.*?\})?/g) ?? []),
  ];
  const promql_expr_test = queries.map((query) => ({
    expr: `count(${query}) > bool 0`,
    eval_time: '10m',
    exp_samples: [{ labels: '{}', value: 1 }],
  }));
  const file = join(sandbox.directory, 'queries.json');
  writeFileSync(file, JSON.stringify({ tests: [{ interval: '1m', input_series, promql_expr_test }] }));
  const { code, stdout, stderr } = await run(tools.promtool, ['test', 'rules', file]);
  expect(code, stdout + stderr).toBe(0);
});

test('uninstalling in the middle of a drain leaves the audit trail, and no cordon, finalizer, webhook or right', async () => {
  expect((await sandbox.api.get(paths.node(busy))).spec.unschedulable).toBe(true);
  await helm('uninstall', 'gate');

  const kinds =
    'crd,clusterrole,clusterrolebinding,priorityclass,validatingwebhookconfiguration,validatingadmissionpolicy,validatingadmissionpolicybinding,all,configmap,secret,lease,sa,role,rolebinding,pdb';
  const left = async () =>
    (await sandbox.kubectl('get', kinds, '-n', namespace, '-o', 'name')).stdout.match(/.*draingate.*/g);
  await expect.poll(left, { interval: 500 }).toEqual([expect.stringMatching(/\/auditrecords.draingate.io$/)]);
  const rows = await auditSteps(sandbox).audit();
  const hook = `system:serviceaccount:${namespace}:draingate-uninstall`;
  expect(rows.filter(({ action }) => action === 'Uninstall')).toMatchObject([{ user: hook }]);
  expect(rows.find(({ reasons }) => reasons.includes('AuditMode'))).toMatchObject({
    ...{ action: 'Gap', ending: 'Done' },
    message: expect.stringContaining("set by the chart's value"),
  });
  // The coordinator's own pod, whose eviction ended its term.
  expect(rows.flatMap(({ pods = [] }) => pods)).toContainEqual(
    expect.objectContaining({ namespace, action: 'Evicted' }),
  );
  const { spec, metadata } = await sandbox.api.get(paths.node(busy));
  expect([spec.unschedulable, metadata.labels, metadata.annotations]).toEqual([
    undefined,
    before.metadata.labels,
    before.metadata.annotations,
  ]);
  expect((await sandbox.api.delete(paths.node(busy))).status).toBe(200);
});
