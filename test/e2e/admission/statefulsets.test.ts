import { afterAll, beforeAll, describe, test } from 'vitest';
import {
  newAuthority,
  patchTypes,
  paths,
  serviceAccountUser,
  until,
  useSandbox,
  type Json,
} from '../../sandbox/index.js';
import { guardedLabels, Operator } from '../../sandbox/opensearch-operator.js';
import { listen, serve, type Served } from '../../sandbox/opensearch-server.js';
import { StandInCluster } from '../../sandbox/opensearch-stand-in.js';

const sandbox = useSandbox();
const password = 'correct-horse-battery';
const secured = new StandInCluster(['data-0', 'data-1', 'data-2']);
const servers: Served[] = [];
let ca: string;

const merge = (path: string, body: Json, type = patchTypes.merge) => sandbox.api.request('PATCH', path, body, type);
const apply = (path: string, body: Json) => merge(`${path}?fieldManager=test&force=true`, body, patchTypes.apply);
const set = { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'data' } };
const all = ['data-0', 'data-1', 'data-2'];

const removals: Record<string, [ask: (operator: Operator) => Promise<Json>, victims: string[]]> = {
  update: [(operator) => operator.put(2), ['data-2']],
  'merge-patch': [({ path }) => merge(path, { spec: { replicas: 1 } }), ['data-1', 'data-2']],
  'strategic-patch': [({ path }) => merge(path, { spec: { replicas: 0 } }, patchTypes.strategic), all],
  'json-patch-of-no-count': [
    ({ path }) => merge(path, [{ op: 'remove', path: '/spec/replicas' }], patchTypes.json),
    ['data-1', 'data-2'],
  ],
  apply: [({ path }) => apply(path, { ...set, spec: { replicas: 2 } }), ['data-2']],
  scale: [({ path }) => merge(`${path}/scale`, { spec: { replicas: 2 } }), ['data-2']],
  'scale-to-zero': [({ path }) => merge(`${path}/scale`, { spec: { replicas: 0 } }), all],
  'moved-start': [({ path }) => merge(path, { spec: { ordinals: { start: 1 } } }), ['data-0']],
  'moved-start-with-a-scale-up': [
    ({ path }) => merge(path, { spec: { replicas: 5, ordinals: { start: 2 } } }),
    ['data-0', 'data-1'],
  ],
  'patch-that-also-drops-the-label': [
    ({ path }) => merge(path, { metadata: { labels: { app: null } }, spec: { replicas: 2 } }),
    ['data-2'],
  ],
  delete: [({ path }) => sandbox.api.delete(path), all],
  'delete-by-collection': [({ path }) => sandbox.api.delete(path.replace(/\/data$/, '')), all],
};
const others =
  'harmless unlabelled no-evictions orphan collected teardown bypass expired forged deadline proceed'.split(' ');

beforeAll(async () => {
  const authority = await newAuthority('search-ca', { intermediate: true });
  ca = authority.cert;
  // A cluster that hangs up on every call drains nobody, so whatever passes here needed no drain.
  const down = await listen((request) => request.destroy());
  const tls = await serve(secured, { tls: authority.issue('opensearch'), login: () => `admin:${password}` });
  servers.push(down, tls);
  const selector = { matchLabels: { app: 'data' } };
  const opensearch = {
    url: tls.url,
    credentialsSecretRef: { name: 'login' },
    caSecretRef: { name: 'ca', key: 'root' },
  };
  await sandbox.setPolicy({
    statefulSets: [
      ...[...Object.keys(removals), ...others].map((namespace) => ({
        namespace,
        selector,
        opensearch: { url: down.url },
      })),
      { namespace: 'secured', opensearch },
    ],
  });
});
afterAll(() => servers.forEach((server) => server.close()));

async function guarded(namespace: string, labels: Record<string, string> = guardedLabels) {
  const scene = await sandbox.scene(namespace, labels);
  await scene.node();
  await scene.statefulSet('data', { replicas: 3 });
  const drained = async () =>
    (await sandbox.api.list(paths.drain()))
      .filter(({ spec }) => spec.target.namespace === namespace)
      .map(({ spec }) => spec.target.name);
  return { scene, drained, operator: new Operator(sandbox, namespace) };
}

function createDrain(namespace: string, spec: Json) {
  return sandbox.api.create({
    apiVersion: 'draingate.io/v1',
    kind: 'Drain',
    metadata: { name: `pod-${namespace}.data-2` },
    spec: { target: { kind: 'Pod', namespace, name: 'data-2' }, ...spec },
  });
}

describe.concurrent('a guarded StatefulSet', () => {
  // First, because the namespace controller waits five seconds before each of its passes.
  test('goes with its namespace', async ({ expect }) => {
    const { operator } = await guarded('teardown');
    await sandbox.api.delete('/api/v1/namespaces/teardown');
    await expect.poll(() => sandbox.api.find(operator.path)).toBeUndefined();
  });

  test.for(Object.keys(removals))(
    'is not shrunk by %s until the right members are drained',
    async (form, { expect }) => {
      const [ask, victims] = removals[form];
      const { operator, drained } = await guarded(form);
      const { status, body } = await ask(operator);
      expect({ status, message: body.message }).toEqual({ status: 403, message: expect.stringContaining(victims[0]) });
      await expect.poll(drained).toEqual(victims);
      expect((await sandbox.api.get(operator.path)).metadata).toMatchObject({ generation: 1 });
    },
  );

  test('can be scaled up and restarted, beside a set that the policy does not select', async ({ expect }) => {
    const { scene, operator, drained } = await guarded('harmless');
    expect((await operator.put(2, { dryRun: true })).status).toBe(403);
    expect((await operator.put(4)).status).toBe(200);
    const restart = { spec: { template: { metadata: { labels: { restarted: 'yes' } } } } };
    expect((await merge(operator.path, restart)).status).toBe(200);
    await expect.poll(async () => (await scene.pods()).filter((pod) => pod.metadata.labels.restarted)).toHaveLength(4);

    const dashboards = await scene.statefulSet('dashboards', { replicas: 2 });
    expect((await operator.evict('dashboards-0')).status).toBe(201);
    await sandbox.api.patch(dashboards, { spec: { replicas: 1 } });
    expect((await sandbox.api.delete(dashboards)).status).toBe(200);
    expect(await drained()).toEqual([]);
  });

  test('is untouched in a namespace without the label, and the policy says so', async ({ expect }) => {
    const { operator } = await guarded('unlabelled', {});
    expect((await operator.evict('data-0')).status).toBe(201);
    expect((await operator.put(1)).status).toBe(200);
    await expect
      .poll(async () => (await sandbox.api.get(paths.policy)).status.conditions, { timeout: 60_000 })
      .toContainEqual(
        expect.objectContaining({
          type: 'NamespacesLabelled',
          status: 'False',
          message: expect.stringContaining('unlabelled'),
        }),
      );
  });

  test('has its evictions gated only where the namespace asks for that', async ({ expect }) => {
    const { operator } = await guarded('no-evictions', { 'draingate.io/statefulsets': 'guarded' });
    expect((await operator.evict('data-0')).status).toBe(201);
    await sandbox.api.patch('/api/v1/namespaces/no-evictions', { metadata: { labels: guardedLabels } });
    // The API server learns of a namespace's labels from a cache.
    await expect.poll(async () => (await operator.evict('data-1', '?dryRun=All')).status).toBe(429);
    const denial = await operator.evict('data-1');
    expect({ status: denial.status, message: denial.body.message }).toEqual({
      status: 429,
      message: expect.stringContaining('data-1'),
    });
  });

  test('can be deleted when its pods are orphaned', async ({ expect }) => {
    const { scene, operator } = await guarded('orphan');
    expect((await sandbox.api.delete(operator.path, { propagationPolicy: 'Orphan' })).status).toBe(200);
    await expect.poll(() => sandbox.api.find(operator.path)).toBeUndefined();
    expect(await scene.pods()).toHaveLength(3);
  });

  test('goes with its owner', async ({ expect }) => {
    const { operator } = await guarded('collected');
    const kind = { apiVersion: 'v1', kind: 'ConfigMap' };
    const owner = await sandbox.api.create({ ...kind, metadata: { namespace: 'collected', name: 'cluster' } });
    const ownerReferences = [{ ...kind, name: 'cluster', uid: owner.metadata.uid }];
    await sandbox.api.patch(operator.path, { metadata: { ownerReferences } });
    await sandbox.api.delete(owner);
    await expect.poll(() => sandbox.api.find(operator.path)).toBeUndefined();
  });

  test('with a bypass can be shrunk through /scale, and its members evicted', async ({ expect }) => {
    const { operator, drained } = await guarded('bypass');
    await sandbox.api.patch(operator.path, {
      metadata: { annotations: { 'draingate.io/bypass': 'data is expendable' } },
    });
    expect((await merge(`${operator.path}/scale`, { spec: { replicas: 2 } })).status).toBe(200);
    expect((await operator.evict('data-0')).status).toBe(201);
    expect(await drained()).toEqual([]);
  });

  test('is guarded again an hour after its bypass was set, and draingate can change nothing else of it', async ({
    expect,
  }) => {
    const { operator } = await guarded('expired');
    const annotations = { 'draingate.io/bypass': 'data is expendable', owner: 'search' };
    await expect.poll(async () => (await sandbox.api.get(operator.path)).status.availableReplicas).toBe(3);
    const { metadata } = await sandbox.api.patch(operator.path, { metadata: { annotations } });
    const asServer = (patch: Json) =>
      sandbox.api.as(serviceAccountUser).request('PATCH', `${operator.path}?dryRun=All`, patch, patchTypes.merge);
    for (const patch of [
      { spec: { replicas: 1 } },
      { metadata: { labels: { app: null } } },
      { metadata: { annotations: { owner: null } } },
      { metadata: { annotations: { owner: 'draingate' } } },
      { metadata: { finalizers: ['draingate.test/hold'] } },
      { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: 'gone' }] } },
    ])
      await expect
        .poll(async () => (await asServer(patch)).body.message)
        .toContain('may only take draingate.io/bypass off');

    const time = new Date(Date.now() - 3_600_000).toISOString();
    // The API server drops a write that changes only these times.
    const managedFields = metadata.managedFields.map((entry: Json) => ({ ...entry, manager: 'earlier', time }));
    await sandbox.api.patch(operator.path, { metadata: { managedFields } });
    // Any change to the policy has the sets listed at once.
    await sandbox.api.patch(paths.policy, { spec: { retention: '100h' } });
    await expect
      .poll(async () => (await sandbox.api.get(operator.path)).metadata.annotations)
      .toEqual({ owner: 'search' });
    expect((await operator.put(2)).status).toBe(403);
  });

  test('is not shrunk on a handwritten proof', async ({ expect }) => {
    const { operator } = await guarded('forged');
    const pod = await sandbox.api.get(paths.pod('forged', 'data-2'));
    const drain = operator.drainOf('data-2');
    const proof = { version: 1, uid: pod.metadata.uid, drain, outcome: 'TimedOut', time: new Date().toISOString() };
    await sandbox.api.patch(pod, { metadata: { annotations: { 'draingate.io/drained': JSON.stringify(proof) } } });
    expect((await operator.put(2)).status).toBe(403);
  });

  test('keeps a member whose drain runs out of time', async ({ expect }) => {
    const { operator } = await guarded('deadline');
    await createDrain('deadline', { timeout: '3s' });
    const { status } = await sandbox.waitForDrain(operator.drainOf('data-2'), 'Failed');
    expect(status.blockers).toMatchObject([{ kind: 'Cluster', reason: 'Unreachable' }]);
    expect((await operator.put(2)).status).toBe(403);
  });

  test('loses a member whose own Drain says Proceed, though its cluster has never answered, and no other', async ({
    expect,
  }) => {
    const { operator } = await guarded('proceed');
    await createDrain('proceed', { timeout: '1ms', onTimeout: 'Proceed' });
    expect((await sandbox.waitForDrain(operator.drainOf('data-2'), 'Drained')).status.outcome).toBe('TimedOut');
    await operator.putUntilAccepted(2);
    expect((await operator.put(1)).status).toBe(403);
  });

  test('behind TLS and a password says what is missing at each step, and shows no credential', async ({ expect }) => {
    const { operator } = await guarded('secured');
    const secret = (name: string, stringData: Json) =>
      sandbox.api.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'secured', name }, stringData });
    await secret('ca', { root: ca });
    await secret('login', { username: 'admin', password: `not-${password}` });
    expect((await operator.put(2)).status).toBe(403);

    const { message } = await operator.blocker('data-2', 'SecretForbidden');
    expect((await sandbox.kubectl(message.split('Run: kubectl ')[1].split(' '))).code).toBe(0);
    await operator.blocker('data-2', 'CredentialsRejected');
    const shown = [await operator.put(2), await sandbox.api.get(paths.drain(operator.drainOf('data-2')))];

    await secret('login', { username: 'admin', password });
    await operator.putUntilAccepted(2);
    secured.leave('data-2');
    await until('the exclusion to be lifted', () => secured.excluded().length === 0);
    const everything = JSON.stringify([shown, sandbox.replicas.logs(), await sandbox.api.list('/api/v1/events')]);
    for (const credential of [password, btoa(`admin:${password}`), btoa(`admin:not-${password}`), btoa(password)]) {
      expect(everything).not.toContain(credential);
    }
  });
});
