/** Helm moves between a release whose webhook has fixed paths and this one, whose server writes them. */
import { X509Certificate } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { chart } from '../../generate/manifests.js';
import {
  helmTools,
  installTools,
  paths,
  run,
  sleep,
  until,
  useSandbox,
  WEBHOOK,
  webhookPaths,
  type Json,
} from '../../sandbox/index.js';
import { HOUR } from '../drain-steps.js';
import { v2 } from '../../upgrade/release.js';
import { shiftCertificates } from '../../upgrade/restore.js';

const standIn = fileURLToPath(new URL('fixed-paths-server.js', import.meta.url));
const [storedSecret] = v2.objects('tls-secret');
const issued = Date.parse(new X509Certificate(atob(storedSecret.data['tls.crt'])).validFrom);
const tls = shiftCertificates(storedSecret.data, Date.now() - HOUR - issued);

const sandbox = useSandbox({ install: false });
const guarded: string[] = [];
let stopWatching: () => void;

async function helm(...args: string[]) {
  const env = { KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: join(sandbox.directory, 'helm') };
  const program = join(await installTools(helmTools), 'helm');
  const { code, stderr } = await run(program, [...args, '--namespace=draingate', '--timeout=90s', '--wait'], { env });
  expect(code, stderr).toBe(0);
  await until('the old pods to go', async () => (await sandbox.api.list(paths.pod('draingate'))).length === 2);
}

const verdicts = () =>
  Promise.all(guarded.map(async (node) => (await sandbox.api.delete(paths.node(node), { dryRun: ['All'] })).status));

/** The statuses of the deletes that were tried during the work. After it, draingate must give verdicts again. */
async function statusesDuring(work: () => Promise<unknown>): Promise<number[]> {
  const seen = new Set<number>();
  let working = true;
  const trying = (async () => {
    for (; working; await sleep(50)) for (const status of await verdicts()) seen.add(status);
  })();
  await work().finally(() => (working = false));
  await trying;
  await expect.poll(verdicts).toEqual([403, 403]);
  return [...seen];
}

/** What the released server did at its first start. */
async function storeReleasedCertificate(): Promise<void> {
  await sandbox.api.create({ ...storedSecret, metadata: { ...storedSecret.metadata, uid: undefined }, data: tls });
  const { webhooks } = await sandbox.api.get(WEBHOOK);
  const trusting = webhooks.map(({ name }: Json) => ({ name, clientConfig: { caBundle: tls['ca.crt'] } }));
  await sandbox.api.patch(WEBHOOK, { webhooks: trusting }, 'strategic');
}

/** A released replica coordinates until its pod is stopped, which is not before a new pod is ready. */
async function holdLeaseUntilAPodStops(): Promise<void> {
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
  const metadata = { namespace: 'draingate', name: 'draingate' };
  const [running, spec] = [sandbox.replicas.running, { holderIdentity: 'released', leaseDurationSeconds: 15 }];
  for (; running.every((replica) => replica.running); await sleep(500)) {
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    await sandbox.api.apply({ ...lease, metadata, spec: { ...spec, renewTime } });
  }
  await sandbox.replicas.releaseLease();
}

beforeAll(async () => {
  sandbox.kubelets.pods.launch = async (pod) => {
    const { image } = pod.spec.containers[0];
    const released = { program: standIn, env: { TLS_KEY: atob(tls['tls.key']), TLS_CERT: atob(tls['tls.crt']) } };
    if (!image.includes('draingate')) return undefined;
    return sandbox.replicas.launch(pod, image.endsWith(':released') ? released : {});
  };
  stopWatching = await sandbox.api.watch('/api/v1/namespaces/draingate/services', (_type, { spec }) => {
    sandbox.service.selector = spec.selector;
  });
  await Promise.all(['system-1', 'system-2'].map((name) => sandbox.kubelets.add(name)));
  const scene = await sandbox.scene();
  guarded.push(...(await scene.nodes(2)));
  for (const node of guarded) await scene.pod(`on-${node}`, { node });
  await sandbox.kubelets.markNotReady(guarded[1]);
  await helm('install', 'gate', v2.pathOf('manifests/chart'), '--create-namespace', '--set=image.tag=released');
  await storeReleasedCertificate();
  await until('verdicts', async () => (await verdicts()).every((status) => status === 403));
});
afterAll(() => stopWatching?.());

test('an upgrade allows nothing, not even the delete of an unreachable Node', async () => {
  const upgrade = () => Promise.all([holdLeaseUntilAPodStops(), helm('upgrade', 'gate', chart, '--set=image.tag=new')]);
  expect(await statusesDuring(upgrade)).not.toContain(200);
  expect((await webhookPaths(sandbox.api)).nodes).toMatch(/\/[0-9a-f]{32}$/);
});

test('a later upgrade and its rollback fail no review', async () => {
  const upgrade = () => helm('upgrade', 'gate', chart, '--set=image.tag=newer,gates.poolDeletes=true');
  expect(await statusesDuring(upgrade)).toEqual([403]);
  expect((await webhookPaths(sandbox.api))['pool-deletes']).toMatch(/\/[0-9a-f]{32}$/);
  expect(await statusesDuring(() => helm('rollback', 'gate', '2'))).toEqual([403]);
  expect(await webhookPaths(sandbox.api)).not.toHaveProperty('pool-deletes');
});

test('a rollback to the release needs no force, allows nothing, and brings its paths back', async () => {
  expect(await statusesDuring(() => helm('rollback', 'gate', '1'))).not.toContain(200);
  expect(await webhookPaths(sandbox.api)).toMatchObject({ nodes: '/validate', 'observe-nodes': '/observe' });
});
