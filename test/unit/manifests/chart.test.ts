import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { chart, crdsFile, crdsYaml, installFile, installYaml, renderChart, valuesSchema, valuesSchemaFile } from '../../generate/manifests.js';
import { helmTools, installTools, run, type Json } from '../../sandbox/index.js';

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');
const objectsIn = (yaml: string): Json[] => parseAllDocuments(yaml).flatMap((document) => document.toJS() ?? []);
let helm: string;

beforeAll(async () => {
  helm = join(await installTools(helmTools), 'helm');
}, 600_000);

async function render(values: Json, ...flags: string[]) {
  const all = objectsIn(await renderChart(values, flags));
  const find = (kind: string, name = 'draingate') => all.find((one) => one.kind === kind && one.metadata.name === name);
  const pod = find('Deployment').spec.template;
  return {
    all,
    find,
    pod,
    container: pod.spec.containers[0],
    entries: find('ValidatingWebhookConfiguration').webhooks,
    routes: JSON.parse(find('ValidatingWebhookConfiguration').metadata.annotations['draingate.io/routes']),
  };
}

describe('what is generated is current (run `npm run manifests`)', () => {
  test('the CRDs of the chart', () => expect(readFileSync(crdsFile, 'utf8')).toBe(crdsYaml()));
  test("the policy's fields in the schema of the values", () =>
    expect(readFileSync(valuesSchemaFile, 'utf8')).toBe(valuesSchema()));
  test('install.yaml', async () => expect(readFileSync(installFile, 'utf8')).toBe(await installYaml()));
});

test('the chart passes helm lint, and has the version of the package', async () => {
  const { code, stdout } = await run(helm, ['lint', '--strict', '--kube-version=1.30.0', chart]);
  expect(code, stdout).toBe(0);
  const { version } = JSON.parse(read('package.json'));
  expect(parse(read('manifests/chart/Chart.yaml'))).toMatchObject({ version, appVersion: version });
});

test.each([
  [{ mode: 'audit' }, /mode/],
  [{ policy: { pools: [{ name: 'a', noroom: 'Pace' }] } }, /noroom/],
  [{ replicas: 0 }, /replicas/],
  [{ webhook: { port: 443 } }, /port/],
  [{ webhook: { port: 8080 } }, /port/],
  [{ gates: { karpenter: 'yes' } }, /karpenter/],
  [{ gate: { karpenter: true } }, /gate/],
  [{ users: { karpenter: 'someone' } }, /karpenter/],
  [{ image: { digest: 'latest' } }, /digest/],
  [{ tls: { caBundle: '-----BEGIN CERTIFICATE-----' } }, /secretName/],
  [{ clientCertificate: { commonName: 'kube-apiserver' } }, /caConfigMap/],
])('the values %j are refused by name', async (values, field) => {
  await expect(renderChart(values)).rejects.toThrow(new RegExp(`schema[^]*${field.source}`));
});

test('gates fail closed and observers open, and in Audit mode all fail open', async () => {
  const gates = { autoscalerTaint: 'rules' };
  const policies = ({ entries, routes }: Json) =>
    new Set(entries.map(({ name, failurePolicy = 'Fail' }: Json) => `${routes[name]} ${failurePolicy}`));
  const observers = ['observe Ignore', 'overrides Ignore'];
  expect(policies(await render({ gates }))).toEqual(new Set(['validate Fail', 'rules Fail', ...observers]));
  const audit = await render({ gates, mode: 'Audit' });
  expect(policies(audit)).toEqual(new Set(['validate Ignore', 'rules Ignore', ...observers]));
  expect(audit.container.args.join(' ')).toBe('serve --namespace draingate --port 10250 --mode Audit');
});

test.for([
  [{}, ['autoscaler-taint rules Fail', 'karpenter-taint rules Fail']],
  [{ autoscalerTaint: false }, []],
  [{ autoscalerTaint: false, karpenter: true }, ['karpenter-taint rules Fail', 'karpenter-nodes validate Ignore']],
] as const)('the gates %j hold autoscalers at %j', async ([gates, expected]) => {
  const { entries, routes } = await render({ gates });
  const found = entries
    .filter(({ name }: Json) => /^(autoscaler|karpenter)-/.test(name))
    .map(({ name, failurePolicy }: Json) => `${name.split('.')[0]} ${routes[name]} ${failurePolicy}`);
  expect(found).toEqual(expected);
});

test('every entry has a route, and none has a field that the server writes', async () => {
  const { entries, routes } = await render({ gates: { autoscalerTaint: true, poolDeletes: true } });
  expect(Object.keys(routes).sort()).toEqual(entries.map(({ name }: Json) => name).sort());
  for (const { clientConfig } of entries) {
    expect(clientConfig).toEqual({ service: { namespace: 'draingate', name: 'draingate', port: 443 } });
  }
  const withoutPolicy = entries.filter(({ failurePolicy }: Json) => !failurePolicy);
  expect(withoutPolicy.map(({ name }: Json) => name)).toEqual(['unreachable-nodes.draingate.io']);
});

test('everything follows the namespace of the release, even one that looks like a number', async () => {
  const optional = { enabled: true };
  const values = { networkPolicy: optional, serviceMonitor: optional, prometheusRule: optional };
  const { all, container } = await render({ ...values, secrets: { readEverywhere: true } }, '--namespace=123');
  const resources = all.filter(({ kind }) => kind !== 'CustomResourceDefinition');
  expect(new Set(JSON.stringify(resources).match(/"namespace":[^,}]+/g))).toEqual(new Set(['"namespace":"123"']));
  expect(container.args).toEqual(['serve', '--namespace', '123', '--port', '10250']);
});

test('the port can be changed, for the server and for its Service', async () => {
  const { container, find } = await render({ webhook: { port: 9443 } });
  expect(container.args.slice(3)).toEqual(['--port', '9443']);
  expect(container.ports).toContainEqual({ name: find('Service').spec.ports[0].targetPort, containerPort: 9443 });
});

test("AKS is told not to rewrite the webhook, and the pods tolerate OpenShift's control plane", async () => {
  const annotationsWith = async (annotations: Json) =>
    (await render({ webhook: { annotations } })).find('ValidatingWebhookConfiguration').metadata.annotations;
  expect(await annotationsWith({ team: 'a' })).toMatchObject({ team: 'a', 'admissions.enforcer/disabled': 'true' });
  expect(await annotationsWith({ 'admissions.enforcer/disabled': 'false' })).toMatchObject({ 'admissions.enforcer/disabled': 'false' });
  const master = { key: 'node-role.kubernetes.io/master', operator: 'Exists', effect: 'NoSchedule' };
  expect((await render({})).pod.spec.tolerations).toContainEqual(master);
});

test('the values of release 0.1 alone, as after --reuse-values, give the new defaults', async () => {
  const unset = { gates: { poolDeletes: null }, users: { vmRecreation: null }, webhook: { port: null } };
  const [old, current] = [await render(unset), await render({})];
  expect([old.entries, old.container]).toEqual([current.entries, current.container]);
});

test('the image is named by tag or digest, in the uninstall Job too', async () => {
  const digest = `sha256:${'a'.repeat(64)}`;
  const { find, container } = await render({ image: { repository: 'registry.example/dg', tag: 'v1', digest } });
  expect(container.image).toBe(`registry.example/dg@${digest}`);
  expect(find('Job', 'draingate-uninstall').spec.template.spec.containers[0].image).toBe(container.image);
  expect((await render({ image: { tag: 'v1' } })).container.image).toBe('draingate:v1');
});

test('the Service and the budget select the server, whatever labels are added, and never the uninstall Job', async () => {
  const { find, pod } = await render({ podLabels: { team: 'a', 'app.kubernetes.io/name': 'other' } });
  const job = find('Job', 'draingate-uninstall').spec.template;
  for (const selector of [find('Service').spec.selector, find('PodDisruptionBudget').spec.selector.matchLabels]) {
    expect(pod.metadata.labels).toMatchObject({ ...selector, team: 'a' });
    expect(job.metadata.labels).not.toMatchObject(selector);
  }
});

test('with cert-manager it serves the issued Secret, and loses its rights to Secrets', async () => {
  const { find, pod, container } = await render(parse(read('certs/values.yaml')));
  const issued = objectsIn(read('certs/cert-manager.yaml')).find(({ spec }) => spec.dnsNames);
  const { metadata, webhooks } = find('ValidatingWebhookConfiguration');
  const { name, namespace } = webhooks[0].clientConfig.service;
  expect(issued.spec.dnsNames).toEqual([`${name}.${namespace}.svc`]);
  expect(metadata.annotations['cert-manager.io/inject-ca-from']).toBe(`${namespace}/${issued.metadata.name}`);
  expect(pod.spec.volumes).toEqual([{ name: 'tls', secret: { secretName: issued.spec.secretName } }]);
  const [{ mountPath }] = container.volumeMounts;
  expect(container.args.slice(5)).toEqual(['--tls-cert', `${mountPath}/tls.crt`, '--tls-key', `${mountPath}/tls.key`]);
  expect(JSON.stringify([find('Role').rules, find('ClusterRole').rules])).not.toMatch(/secrets/);
});

test('the client CA is mounted where the server is told to read it', async () => {
  const { pod, container } = await render({ clientCertificate: { caConfigMap: 'ca', commonName: 'apiserver' } });
  expect(pod.spec.volumes).toEqual([{ name: 'client-ca', configMap: { name: 'ca' } }]);
  const file = `${container.volumeMounts[0].mountPath}/ca.crt`;
  expect(container.args.slice(5)).toEqual(['--client-ca', file, '--client-name', 'apiserver']);
});

test('the NetworkPolicy, the ServiceMonitor and the PrometheusRule come only when asked for', async () => {
  const webhookFrom = [{ ipBlock: { cidr: '192.0.2.0/28' } }];
  const { all, find } = await render({
    networkPolicy: { enabled: true, webhookFrom },
    serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
    prometheusRule: { enabled: true },
  });
  expect(all.length - (await render({})).all.length).toBe(3);
  expect(find('NetworkPolicy').spec.ingress).toEqual([
    { ports: [{ port: 'metrics', protocol: 'TCP' }] },
    { ports: [{ port: 'webhook', protocol: 'TCP' }], from: webhookFrom },
  ]);
  const { metadata, spec } = find('ServiceMonitor');
  expect(metadata.labels.release).toBe('prometheus');
  expect(find('Service').metadata.labels).toMatchObject(spec.selector.matchLabels);
  expect(find('Service').spec.ports.map(({ name }: Json) => name)).toContain(spec.endpoints[0].port);
  expect(find('PrometheusRule').spec).toEqual(parse(read('manifests/chart/files/alerts.yaml')));
});

test('the manual describes every value of the chart', () => {
  const manual = read('docs/chart.md');
  const missing = Object.keys(parse(read('manifests/chart/values.yaml'))).filter((key) => !manual.includes(`\`${key}`));
  expect(missing).toEqual([]);
});
