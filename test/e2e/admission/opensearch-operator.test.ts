/** What the OpenSearch operator does besides scaling down. */
import { afterAll, beforeAll, describe, test } from 'vitest';
import { patchTypes, paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { guardedLabels, Operator } from '../../sandbox/opensearch-operator.js';
import { serve, type Served } from '../../sandbox/opensearch-server.js';
import { StandInCluster } from '../../sandbox/opensearch-stand-in.js';

const sandbox = useSandbox();
const members = ['data-0', 'data-1', 'data-2'];
const namespaces = [
  'recreated',
  'moved',
  'emptied',
  'red',
  'silent',
  'glass',
  'lost',
  'flux',
  'on-empty-dir',
  'claims-go',
  'voters',
];
const clusters = Object.fromEntries(namespaces.map((name) => [name, new StandInCluster(members)]));
let servers: Served[];

beforeAll(async () => {
  servers = await Promise.all(namespaces.map((name) => serve(clusters[name])));
  const statefulSets = namespaces.map((namespace, index) => ({ namespace, opensearch: { url: servers[index].url } }));
  await sandbox.setPolicy({ statefulSets });
});
afterAll(() => servers.forEach((server) => server.close()));

const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const onEmptyDir = { spec: { volumes: [{ name: 'data', emptyDir: {} }] } };
/** With an emptyDir beside the claim, as the operator's pods have. */
const onClaims = {
  spec: { volumes: [{ name: 'scratch', emptyDir: {} }] },
  workloadSpec: { volumeClaimTemplates: [{ metadata: { name: 'disk' }, spec: claimSpec }] },
};

async function running(namespace: string, storage?: Json) {
  const scene = await sandbox.scene(namespace, guardedLabels);
  await scene.node();
  if (storage === onClaims)
    await Promise.all(members.map((name) => scene.claim(`disk-${name}`, { nfs: { server: 'nfs.test', path: '/' } })));
  clusters[namespace].addIndex('logs', members);
  return { scene, set: await scene.statefulSet('data', { replicas: 3, ...storage }) };
}

/** Deletes the set and leaves its pods. Returns the way to create it again. */
async function orphaned(namespace: string, storage?: Json) {
  const { scene, set } = await running(namespace, storage);
  await sandbox.api.delete(set, { propagationPolicy: 'Orphan' });
  await until('the set to go', async () => !(await sandbox.api.find(set)));
  const create = (spec: Json, annotations?: Json) =>
    sandbox.api.request('POST', `/apis/apps/v1/namespaces/${namespace}/statefulsets`, {
      ...set,
      metadata: { name: 'data', annotations },
      spec: { ...set.spec, ...spec },
    });
  return { scene, create };
}

describe.concurrent('a StatefulSet that is created again over its orphaned members', () => {
  test('is refused with fewer replicas, and accepted with the old count', async ({ expect }) => {
    const { scene, create } = await orphaned('recreated');
    const { status, body } = await create({ replicas: 1 });
    expect([status, body.message]).toEqual([
      403,
      expect.stringMatching(/delete data-1, data-2.*Create it with 3 replicas, and then scale/),
    ]);
    expect(await sandbox.api.find(paths.drain('pod-recreated.data-2'))).toBeUndefined();
    expect((await create({ replicas: 3 })).status).toBe(201);
    expect(await scene.pods()).toHaveLength(3);
  });

  test('is refused with a later first ordinal', async ({ expect }) => {
    const { create } = await orphaned('moved');
    const { body } = await create({ ordinals: { start: 1 } });
    expect(body.message).toMatch(/delete data-0 without.*3 replicas from ordinal 0/);
  });

  test('passes when the members outside its range hold nothing', async ({ expect }) => {
    const { create } = await orphaned('emptied');
    clusters.emptied.shardsOn('data-2')[0].node = 'data-0';
    const { status, headers } = await create({ replicas: 2 });
    expect([status, headers.warning]).toEqual([201, undefined]);
  });

  test.for([
    ['red', /cluster is red/, (cluster: StandInCluster) => cluster.leave('data-0')],
    ['silent', /does not answer/, (cluster: StandInCluster) => (cluster.intercept = () => new Promise(() => {}))],
  ] as const)('passes with a warning when the cluster is %s', async ([namespace, cause, breakIt], { expect }) => {
    const { create } = await orphaned(namespace, onClaims);
    breakIt(clusters[namespace]);
    const { status, headers } = await create({ replicas: 2 });
    expect([status, headers.warning]).toEqual([201, expect.stringContaining('this deletes data-2')]);
    expect(headers.warning).toMatch(cause);
  });

  test.for([
    ['on-empty-dir', onEmptyDir, {}, (cluster: StandInCluster) => cluster.leave('data-0')],
    [
      'claims-go',
      onClaims,
      { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } },
      (cluster: StandInCluster) => (cluster.intercept = () => new Promise(() => {})),
    ],
  ] as const)(
    'is refused over a broken cluster where the data would go too: %s',
    async ([namespace, storage, spec, breakIt], { expect }) => {
      const { create } = await orphaned(namespace, storage);
      breakIt(clusters[namespace]);
      const { status, body } = await create({ ...spec, replicas: 2 });
      expect([status, body.message]).toEqual([403, expect.stringContaining('delete data-2 with their data')]);
      expect((await create({ ...spec, replicas: 3 })).status).toBe(201);
    },
  );

  test('is refused over cluster managers that hold no shard', async ({ expect }) => {
    const { create } = await orphaned('voters');
    Object.assign(clusters.voters, { shards: [], managers: members });
    expect((await create({ replicas: 1 })).body.message).toContain('delete data-1, data-2 without a drain');
  });

  test('passes with break glass, which is audited', async ({ expect }) => {
    const { create } = await orphaned('glass');
    expect((await create({ replicas: 1 }, { 'draingate.io/bypass': 'restoring a snapshot' })).status).toBe(201);
    const line = { namespace: 'glass', operation: 'CREATE', verdict: 'Passed', reason: 'Bypass' };
    await expect.poll(() => sandbox.replicas.audit()).toContainEqual(expect.objectContaining(line));
  });
});

test.concurrent('the refused delete of a lost emptyDir cluster gives a command that ends it', async ({ expect }) => {
  const { set } = await running('lost', onEmptyDir);
  clusters.lost.intercept = () => Promise.reject(new Error('down'));
  const command = /run: kubectl (annotate statefulset data -n lost) (draingate.io\/bypass)="(.+?)"/;
  await expect.poll(async () => (await sandbox.api.delete(set)).body.message).toMatch(command);
  const { message } = await new Operator(sandbox, 'lost').blocker('data-0', 'Unreachable');
  const [, words, key, value] = command.exec(message)!;
  expect((await sandbox.kubectl(words.split(' '), `${key}=${value}`)).code).toBe(0);
  expect((await sandbox.api.delete(set)).status).toBe(200);
});

test.concurrent('a dry run of fewer replicas passes with a warning', async ({ expect }) => {
  const scene = await sandbox.scene('flux', guardedLabels);
  await scene.node();
  const path = await sandbox.api.pathOf(await scene.statefulSet('data', { replicas: 3 }));
  const dryRun = (url: string) =>
    sandbox.api.request('PATCH', `${url}?dryRun=All`, { spec: { replicas: 2 } }, patchTypes.merge);
  const { status, headers } = await dryRun(path);
  expect([status, headers.warning]).toEqual([200, expect.stringContaining('has drained member flux/data-2')]);
  expect((await dryRun(`${path}/scale`)).status).toBe(403);
  expect(await sandbox.api.find(paths.drain('pod-flux.data-2'))).toBeUndefined();
});
