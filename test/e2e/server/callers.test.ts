/** With no setting, only the API server is heard. */
import { join } from 'node:path';
import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { installFile, installYaml } from '../../generate/manifests.js';
import { deleteNodeReview, review } from '../../reviews.js';
import { paths, until, useSandbox, WEBHOOK, webhookPaths, type Json } from '../../sandbox/index.js';
import { useReviewTraffic } from '../review-traffic.js';

const sandbox = useSandbox({ replicas: 2, policy: { removalRules: [{ name: 'keep-one', minNodes: 1 }] } });
const { ask, withoutFailedAdmission } = useReviewTraffic(sandbox);
const FORGER = { userInfo: { username: 'forged-name' } };

async function busyNode(): Promise<Json> {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await scene.pod('app', { node });
  return sandbox.api.get(paths.node(node));
}

/** What every running replica answers to a dry run on this path. */
async function statusesAt(path: string, node: Json): Promise<number[]> {
  const body = deleteNodeReview(node, { dryRun: true });
  return Promise.all(sandbox.replicas.running.map(async (replica) => (await replica.post(path, body)).status));
}

/** All that draingate has said or stored. */
async function everythingWritten(): Promise<string> {
  const kinds = ['drains', 'auditrecords', 'reservationsets', 'drainpolicies'];
  const lists = ['/api/v1/events', ...kinds.map((plural) => `/apis/draingate.io/v1/${plural}`)];
  const objects = await Promise.all(lists.map((path) => sandbox.api.list(path)));
  const metrics = await Promise.all(sandbox.replicas.running.map((replica) => replica.metrics()));
  return JSON.stringify([objects, metrics, sandbox.replicas.all.map(({ stdout, stderr }) => stdout + stderr)]);
}

describe('a caller with no credentials', () => {
  test('gets 401 on every route, and nothing is started, reserved or recorded', async () => {
    const node = await busyNode();
    const { name } = node.metadata;
    const resource = { group: 'draingate.io', version: 'v1', resource: 'drainpauses' };
    const pause = review({
      ...FORGER,
      operation: 'CREATE',
      resource,
      name: 'a',
      object: { metadata: { name: 'a' }, spec: {} },
    });
    const entries = Object.keys(await webhookPaths(sandbox.api)).map((entry) => `/${entry}.draingate.io/`);
    const guesses = [
      '/',
      '/validate',
      '/rules',
      '/observe',
      '/overrides',
      ...entries.map((entry) => entry + '0'.repeat(32)),
    ];
    const posts = sandbox.replicas.running.flatMap((replica) =>
      guesses.flatMap((path) => [replica.post(path, deleteNodeReview(node, FORGER)), replica.post(path, pause)]),
    );
    expect(new Set((await Promise.all(posts)).map(({ status }) => status))).toEqual(new Set([401]));

    // Records are written in order, so the record of a later request would follow any of these.
    const later = await busyNode();
    await Promise.all(sandbox.replicas.running.map((replica) => replica.review(deleteNodeReview(later))));
    const records = async () => JSON.stringify(await sandbox.api.list('/apis/draingate.io/v1/auditrecords'));
    await expect.poll(records).toContain(later.metadata.name);
    expect(await everythingWritten()).not.toContain(FORGER.userInfo.username);
    expect(JSON.stringify(await sandbox.api.list('/apis/draingate.io/v1/reservationsets'))).not.toContain(name);
    expect(await sandbox.api.find(paths.drain(`node-${name}`))).toBeUndefined();
    expect((await sandbox.api.get(paths.node(name))).spec.unschedulable).toBeUndefined();
  });

  test("cannot use one entry's secret for another entry's resource", async () => {
    const [node, known] = [await busyNode(), await webhookPaths(sandbox.api)];
    expect(await statusesAt(known.nodes, node)).toEqual([200, 200]);
    for (const path of [known.evictions, known.statefulsets]) expect(await statusesAt(path, node)).toEqual([401, 401]);
  });
});

test('no review fails while replicas start and replace the secrets', async () => {
  await withoutFailedAdmission(async () => {
    const before = await webhookPaths(sandbox.api);
    const [old] = sandbox.replicas.running;
    await sandbox.replicas.start();
    expect((await webhookPaths(sandbox.api)).nodes).not.toBe(before.nodes);
    await old.stop();
  });
});

test.for([
  ['apply', []],
  ['apply --server-side', ['--server-side']],
] as const)('no review fails when install.yaml is given to kubectl %s again', async ([, flags]) => {
  await withoutFailedAdmission(async () => {
    const { code, stderr } = await sandbox.kubectl('apply', [...flags], '-f', installFile);
    expect(code, stderr).toBe(0);
  });
});

test('a configuration that is replaced whole, or made anew, gets its paths and its failurePolicy back', async () => {
  const live = await sandbox.api.get(WEBHOOK);
  const isUnreachable = ({ name }: Json) => name === 'unreachable-nodes.draingate.io';
  for (const entry of live.webhooks) delete entry.clientConfig.service.path;
  delete live.webhooks.find(isUnreachable).failurePolicy;
  const file = join(sandbox.directory, 'webhook.json');
  writeFileSync(
    file,
    JSON.stringify({ ...live, metadata: { name: 'draingate', annotations: live.metadata.annotations } }),
  );
  for (const flags of [[], ['--force']]) {
    await until(
      'a replace with no conflict',
      async () => (await sandbox.kubectl('replace', flags, '-f', file)).code === 0,
    );
    await expect
      .poll(async () => (await sandbox.api.get(WEBHOOK)).webhooks.find(isUnreachable).failurePolicy)
      .toBe('Ignore');
    await expect.poll(async () => (await ask()).status).toBe(403);
  }
});

test('the secret in the error of its own failed eviction reaches nothing that draingate writes', async () => {
  const scene = await sandbox.scene(undefined, { 'draingate.io/evictions': 'guarded' });
  const [node] = await scene.nodes(2);
  await scene.replicaSet('web', { node });
  const [{ metadata, spec }] = await scene.pods();
  // Only the eviction of a pod that is named like a member is reviewed.
  await sandbox.api.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      namespace: scene.namespace,
      name: 'data-0',
      ownerReferences: [{ ...metadata.ownerReferences[0], kind: 'Other', uid: 'not-the-replicaset' }],
    },
    spec,
  });
  const endpoints = [...sandbox.service.endpoints];
  sandbox.service.endpoints.clear();
  sandbox.service.dropConnections();
  const drain = { apiVersion: 'draingate.io/v1', kind: 'Drain', metadata: { name: `node-${node}` } };
  await sandbox.api.create({ ...drain, spec: { target: { kind: 'Node', name: node }, now: true } });
  const quotesUrl = ({ status }: Json) => JSON.stringify(status ?? {}).includes('/evictions.draingate.io/');
  await sandbox.waitForDrain(drain.metadata.name, quotesUrl);
  const written = await everythingWritten();
  expect(written).toContain('/evictions.draingate.io/REDACTED');
  expect(written).not.toMatch(/draingate\.io\/[0-9a-f]{32}/);
  for (const endpoint of endpoints) sandbox.service.endpoints.add(endpoint);
});

test('the secret that the API server quotes in an outage is worthless once draingate is back', async () => {
  const node = await busyNode();
  await sandbox.replicas.stopAll('SIGKILL');
  const [, quoted] = /\.svc:443(\/[^?]+)/.exec((await ask()).body.message)!;
  expect(quoted).toBe((await webhookPaths(sandbox.api)).nodes);
  await sandbox.replicas.start(2);
  expect(await statusesAt(quoted, node)).toEqual([401, 401]);
  expect((await ask()).status).toBe(403);
});

test('in Audit mode, where every entry fails open, strangers are refused and the API server is heard', async () => {
  await sandbox.replicas.shutDown();
  await sandbox.install(await installYaml({ mode: 'Audit' }));
  await sandbox.replicas.start();
  expect(await statusesAt('/validate', await busyNode())).toEqual([401]);
  await expect.poll(async () => (await ask()).headers.warning).toContain('would have denied');
});
