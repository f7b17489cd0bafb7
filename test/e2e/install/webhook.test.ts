/** What the API server does with the shipped match conditions and break-glass policy. No draingate process runs. */
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { issueAuthority, issueServing } from '../../../src/tls/issue.js';
import { installYaml } from '../../generate/manifests.js';
import { paths, patchTypes, until, useSandbox, WEBHOOK, type Json, type Reply } from '../../sandbox/index.js';
import { installCrds, openShift, v1beta2 } from '../../sandbox/machines/index.js';

const sandbox = useSandbox({ install: false });
const BYPASS = 'draingate.io/bypass';
const bypassed = { annotations: { [BYPASS]: 'the disk is on fire' } };
const CLOUD = 'system:serviceaccount:kube-system:node-controller';
const KARPENTER = 'system:serviceaccount:kube-system:karpenter';
const taint = { key: 'ToBeDeletedByClusterAutoscaler', value: '1', effect: 'NoSchedule' };
const disrupted = { key: 'karpenter.sh/disrupted', effect: 'NoSchedule' };

/** The API server drops a warning that repeats another. */
let calls = 0;
/** Takes draingate's place: allows everything, and answers with the path that it was called on. */
const recorder = createServer(async (request, reply) => {
  const { apiVersion, kind, request: review }: Json = await json(request);
  const response = { uid: review.uid, allowed: true, warnings: [`called ${request.url!.split('?')[0]} ${++calls}`] };
  reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
});
const endpoint = { port: 0, ready: true };
let tls: Json;

async function routeOf(request: Promise<Reply>): Promise<string> {
  const { status, headers, body } = await request;
  expect(status, body.message).toBeLessThan(300);
  return (
    [...String(headers.warning).matchAll(/called (\/\w+)/g)]
      .map(([, path]) => path)
      .sort()
      .join() || 'unseen'
  );
}

/** Installs the chart, and gives each entry its route as its path. */
async function install(values: Json) {
  await sandbox.install(await installYaml(values));
  const configuration = await sandbox.api.get(WEBHOOK);
  const routes = JSON.parse(configuration.metadata.annotations['draingate.io/routes']);
  const webhooks = Object.entries(routes).map(([name, route]) => ({
    name,
    clientConfig: { service: { path: `/${route}` } },
  }));
  await sandbox.api.patch(WEBHOOK, { webhooks }, 'strategic');
}

let serial = 0;
const node = (options: Json = {}) => sandbox.kubelets.add(`node-${++serial}`, options);
const create = (apiVersion: string, kind: string, spec: Json, metadata?: Json) =>
  sandbox.api.create({ apiVersion, kind, metadata: { namespace: 'guarded', name: `o${++serial}`, ...metadata }, spec });
const statefulSet = (spec: Json, metadata?: Json) => {
  const labels = { app: `set-${serial}` };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'simulated' }] } };
  return create('apps/v1', 'StatefulSet', { selector: { matchLabels: labels }, template, ...spec }, metadata);
};
const remove = (object: Json, api = sandbox.api) => api.delete(object, { dryRun: ['All'] });
const patch = async (object: Json, body: Json, subresource = '', api = sandbox.api) =>
  api.request('PATCH', `${await api.pathOf(object)}${subresource}?dryRun=All`, body, patchTypes.merge);
const scale = (object: Json, replicas: number) => patch(object, { spec: { replicas } }, '/scale');

beforeAll(async () => {
  const ca = await issueAuthority(Date.now());
  recorder.setSecureContext(await issueServing(ca, 'draingate.draingate.svc', Date.now()));
  await once(recorder.listen(0, '127.0.0.1'), 'listening');
  sandbox.service.endpoints.add(Object.assign(endpoint, { port: (recorder.address() as AddressInfo).port }));
  tls = { secretName: 'unused', caBundle: ca.cert };
  await install({ tls });
  await Promise.all([installCrds(sandbox.api, v1beta2), installCrds(sandbox.api, openShift)]);
  await sandbox.scene('guarded', { 'draingate.io/statefulsets': 'guarded', 'draingate.io/evictions': 'guarded' });
  await sandbox.scene('plain');
  await Promise.all([CLOUD, KARPENTER].map((user) => sandbox.grant(user)));
  const probe = await node();
  await until('the webhook and the policy to apply', async () => {
    const empty = await patch(probe, { metadata: { annotations: { [BYPASS]: '' } } });
    return empty.status === 403 && (await routeOf(remove(probe))) === '/validate';
  });
});
afterAll(() => void recorder.close().closeAllConnections());

const machineApis = [v1beta2.apiVersion, openShift.apiVersion];

describe.concurrent('with the default values', () => {
  test('a Node delete is gated, unless the Node is bypassed or already terminating', async ({ expect }) => {
    expect(await routeOf(remove(await node()))).toBe('/validate');
    expect(await routeOf(remove(await node(bypassed)))).toBe('/observe');
    const leaving = await sandbox.api.patch(await node(), { metadata: { finalizers: ['example.com/hold'] } });
    await sandbox.api.delete(leaving);
    expect(await routeOf(remove(leaving))).toBe('unseen');
  });

  test('the cloud controller is only observed on a Node that is not Ready', async ({ expect }) => {
    const cloud = sandbox.api.as(CLOUD);
    const [ready, down] = [await node(), await node()];
    await sandbox.kubelets.markNotReady(down.metadata.name);
    const silent = await sandbox.api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'no-conditions' } });
    expect(await routeOf(remove(ready, cloud))).toBe('/validate');
    expect(await routeOf(remove(down, cloud))).toBe('/observe');
    expect(await routeOf(remove(silent, cloud))).toBe('/observe');
    expect(await routeOf(remove(down))).toBe('/validate');
  });

  test('the delete of a Node that is not Ready is reviewed once, whatever the cause', async ({ expect }) => {
    for (const status of ['Unknown', 'False'] as const) {
      const [plain, marked] = [await node(), await node(bypassed)];
      for (const { metadata } of [plain, marked])
        await sandbox.kubelets.markNotReady(metadata.name, new Date(), status);
      expect([await routeOf(remove(plain)), await routeOf(remove(marked))]).toEqual(['/validate', '/observe']);
    }
  });

  test("GKE's delete of the Node of a re-created VM is only observed, even while it is Ready", async ({ expect }) => {
    const gke = sandbox.api.as('system:gcp-controller-manager', ['system:masters']);
    expect(await routeOf(remove(await node(), gke))).toBe('/observe');
  });

  test('the delete of a pool is not seen', async ({ expect }) => {
    expect(await routeOf(remove(await create(v1beta2.apiVersion, 'MachineDeployment', { replicas: 3 })))).toBe(
      'unseen',
    );
  });

  test("Karpenter's deletes are observed", async ({ expect }) => {
    for (const taints of [[], [disrupted]])
      expect(await routeOf(remove(await node({ spec: { taints } }), sandbox.api.as(KARPENTER)))).toBe('/observe');
  });

  test.for([taint, disrupted])(
    'of the writes to a Node, only that which adds $key is seen',
    async (own, { expect }) => {
      const other = { key: 'other', effect: 'NoSchedule' };
      const write = async (options: Json, spec: Json) => routeOf(patch(await node(options), { spec }));
      expect(await write({}, { taints: [other, own] })).toBe('/rules');
      expect(await write(bypassed, { taints: [own] })).toBe('/observe');
      expect(await write({}, { taints: [other], unschedulable: true })).toBe('unseen');
      expect(await write({ spec: { taints: [own] } }, { taints: [own, other] })).toBe('unseen');
      expect(await write({ spec: { taints: [own] } }, { taints: null })).toBe('unseen');
      const leaving = await sandbox.api.patch(await node(), { metadata: { finalizers: ['example.com/hold'] } });
      await sandbox.api.delete(leaving);
      expect(await routeOf(patch(leaving, { spec: { taints: [own] } }))).toBe('unseen');
    },
  );

  test.for(machineApis)('a Machine delete of %s is gated likewise', async (apiVersion, { expect }) => {
    expect(await routeOf(remove(await create(apiVersion, 'Machine', {})))).toBe('/validate');
    expect(await routeOf(remove(await create(apiVersion, 'Machine', {}, bypassed)))).toBe('/observe');
    const leaving = await create(apiVersion, 'Machine', {}, { finalizers: ['example.com/hold'] });
    await sandbox.api.delete(leaving);
    expect(await routeOf(remove(leaving))).toBe('unseen');
  });

  test.for([
    [v1beta2.apiVersion, 'MachineDeployment'],
    [v1beta2.apiVersion, 'MachineSet'],
    [openShift.apiVersion, 'MachineSet'],
    ['hypershift.openshift.io/v1beta1', 'NodePool'],
  ])('of the writes to a %s %s, only fewer replicas are seen', async ([apiVersion, kind], { expect }) => {
    const owner = await create(apiVersion!, kind!, { replicas: 3 }, bypassed);
    const write = (spec: Json) => routeOf(patch(owner, { spec }));
    for (const replicas of [2, 0, null]) expect(await write({ replicas })).toBe('/validate');
    for (const replicas of [2, 0]) expect(await routeOf(scale(owner, replicas))).toBe('/validate');
    for (const spec of [{ replicas: 4 }, { paused: true }]) expect(await write(spec)).toBe('unseen');
    expect(await routeOf(scale(owner, 4))).toBe('unseen');
    expect(await write(null)).toBe('/validate');
    expect(await write({ replicas: 1, autoScaling: { min: 1 } })).toBe('/validate');
    expect(await write({ replicas: null, autoScaling: { min: 1 } })).toBe(kind === 'NodePool' ? 'unseen' : '/validate');
    expect(await routeOf(scale(await create(apiVersion!, kind!, { replicas: 0 }), 1))).toBe('unseen');
  });

  test.for([
    [{ replicas: 2 }, '/validate'],
    [{ replicas: 0 }, '/validate'],
    [{ ordinals: { start: 3 } }, '/validate'],
    [{ ordinals: { start: 3 }, replicas: 9 }, '/validate'],
    [{ ordinals: { start: 1 } }, '/validate'],
    [{ ordinals: null }, '/validate'],
    [{ ordinals: { start: 1 }, replicas: 4 }, 'unseen'],
    [{ replicas: 4 }, 'unseen'],
    [{ template: { metadata: { annotations: { restartedAt: 'now' } } } }, 'unseen'],
  ])('on a StatefulSet of members 2 to 4, %j goes to %s', async ([spec, route], { expect }) => {
    expect(await routeOf(patch(await statefulSet({ replicas: 3, ordinals: { start: 2 } }), { spec }))).toBe(route);
  });

  test("a StatefulSet's /scale and DELETE are gated in guarded namespaces only", async ({ expect }) => {
    const routes = (set: Json) =>
      Promise.all([scale(set, 0), scale(set, 4), patch(set, { spec: { replicas: 1 } }), remove(set)].map(routeOf));
    const three = { replicas: 3 };
    expect(await routes(await statefulSet(three))).toEqual(['/validate', 'unseen', '/validate', '/validate']);
    expect(await routes(await statefulSet(three, bypassed))).toEqual(['/validate', 'unseen', '/observe', '/observe']);
    expect(new Set(await routes(await statefulSet(three, { namespace: 'plain' })))).toEqual(new Set(['unseen']));
  });

  test('a bypass in the same write as the scale-down does not count', async ({ expect }) => {
    const set = await statefulSet({ replicas: 3 });
    expect(await routeOf(patch(set, { metadata: bypassed, spec: { replicas: 1 } }))).toBe('/overrides,/validate');
  });

  test.for([
    ['guarded', 'data-0', '/validate'],
    ['guarded', 'web-5d4f8-x7k2p', 'unseen'],
    ['plain', 'data-0', 'unseen'],
  ])('the eviction of %s/%s goes to %s', async ([namespace, name, route], { expect }) => {
    const metadata = { namespace, name };
    await create('v1', 'Pod', { containers: [{ name: 'app', image: 'simulated' }] }, metadata);
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata };
    expect(await routeOf(sandbox.api.request('POST', `${paths.pod(namespace!, name)}/eviction`, eviction))).toBe(route);
  });
});

describe('with both autoscaler gates on', () => {
  beforeAll(async () => {
    const gates = { autoscalerTaint: true, karpenter: true };
    await install({ tls, gates, users: { cloudController: [] } });
    const probe = await node();
    await until(
      'the new entries',
      async () => (await routeOf(patch(probe, { spec: { taints: [taint] } }))) === '/validate',
    );
  });

  test("cluster-autoscaler's taint waits for a drain, and Karpenter's does not", async () => {
    expect(await routeOf(patch(await node(), { spec: { taints: [taint] } }))).toBe('/validate');
    expect(await routeOf(patch(await node(), { spec: { taints: [disrupted] } }))).toBe('/rules');
  });

  test("Karpenter's delete is gated only after its taint, and a cloud controller that is not listed is gated", async () => {
    const tainted = { spec: { taints: [disrupted] } };
    const [voluntary, down] = [await node(tainted), await node(tainted)];
    await sandbox.kubelets.markNotReady(down.metadata.name);
    const routes = [voluntary, down, await node(), await node({ ...tainted, ...bypassed })].map((each) =>
      routeOf(remove(each, sandbox.api.as(KARPENTER))),
    );
    expect(await Promise.all(routes)).toEqual(['/validate', '/validate', '/observe', '/observe']);
    expect(await routeOf(remove(voluntary))).toBe('/validate');
    expect(await routeOf(remove(down, sandbox.api.as(CLOUD)))).toBe('/validate');
  });
});

describe('break glass, with the server dead', () => {
  const kinds: [string, (metadata?: Json) => Promise<Json>][] = [
    ['Node', (metadata) => node(metadata)],
    // Only with a bypass can a guarded one be created now.
    [
      'StatefulSet',
      async (metadata) => {
        const set = await statefulSet({ replicas: 1 }, bypassed);
        return metadata ? set : sandbox.api.patch(set, annotate(null));
      },
    ],
    ...machineApis.map((api): Json => [`Machine of ${api}`, (metadata: Json) => create(api, 'Machine', {}, metadata)]),
  ];
  const annotate = (value: string | null) => ({ metadata: { annotations: { [BYPASS]: value } } });

  beforeAll(async () => {
    endpoint.ready = false;
    sandbox.service.dropConnections();
    const apiGroups = ['', 'apps', v1beta2.group, openShift.group];
    for (const user of ['operator', 'on-call'])
      await sandbox.grant(user, [{ apiGroups, resources: ['*'], verbs: ['*'] }]);
    await sandbox.kubectl(
      'create',
      'clusterrolebinding',
      'on-call',
      '--clusterrole=draingate-bypass',
      '--user=on-call',
    );
    const canI = ['auth', 'can-i', 'bypass', 'drains.draingate.io', '--as=on-call'];
    await until('the binding', async () => (await sandbox.kubectl(canI)).code === 0);
  });

  test.concurrent.for(kinds)('a user with the verb removes a %s, given a reason', async ([, make], { expect }) => {
    const [object, onCall] = [await make(), sandbox.api.as('on-call')];
    expect((await onCall.delete(object)).body.message).toMatch(/failed calling webhook/);
    for (const blank of ['', ' \n'])
      await expect(onCall.patch(object, annotate(blank))).rejects.toThrow(/give a reason/);
    await onCall.patch(object, annotate('incident 7'));
    expect((await onCall.delete(object)).status).toBe(200);
  });

  test.concurrent.for(kinds)('every right on a %s is not enough to set or change it', async ([, make], { expect }) => {
    const operator = sandbox.api.as('operator');
    const refusal = /403 .*needs the verb "bypass"/;
    const [object, marked] = [await make(), await make(bypassed)];
    await expect(operator.patch(object, annotate('mine'))).rejects.toThrow(refusal);
    await expect(operator.patch(marked, annotate('another reason'))).rejects.toThrow(refusal);
    const copy = {
      ...object,
      metadata: { namespace: object.metadata.namespace, name: `copy-${++serial}`, ...bypassed },
    };
    await expect(operator.create(copy)).rejects.toThrow(refusal);

    // The API server itself drops metadata from the status write of a custom resource.
    const viaStatus = operator.patch(`${await operator.pathOf(object)}/status`, annotate('mine'));
    await (object.kind === 'Machine' ? viaStatus : expect(viaStatus).rejects.toThrow(refusal));
    expect((await operator.get(object)).metadata.annotations?.[BYPASS]).toBeUndefined();
    expect((await operator.delete(object)).status).toBe(500);
  });

  test.concurrent.for(kinds)('anyone may edit a bypassed %s, and remove the bypass', async ([, make], { expect }) => {
    const [marked, operator] = [await make(bypassed), sandbox.api.as('operator')];
    await operator.patch(marked, { metadata: { labels: { edited: 'yes' } } });
    await operator.patch(marked, annotate(null));
    expect((await operator.delete(marked)).status).toBe(500);
  });

  test("nothing stops draingate's own replacement: a new Node joins, and new pods start on it", async () => {
    const pods = () => sandbox.api.list(paths.pod('draingate'));
    const before = await pods();
    await sandbox.kubelets.heartbeat((await node()).metadata.name);
    for (const pod of before) await sandbox.api.delete(pod);
    const isNew = (pod: Json) => !before.some(({ metadata }) => metadata.uid === pod.metadata.uid);
    await expect
      .poll(async () => (await pods()).filter((pod) => isNew(pod) && pod.status.phase === 'Running'))
      .toHaveLength(2);
  });
});
