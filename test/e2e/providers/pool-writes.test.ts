/** Writes to a pool other than a plain scale-down: deletes, dry runs, rollouts, and OpenShift's mirrors. */
import { beforeAll, describe, test } from 'vitest';
import { installYaml } from '../../generate/manifests.js';
import { patchTypes, paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { createSet } from '../../sandbox/machines/deployment-controller.js';
import { installCrds, installSmallCrd, openShift, usePools, v1beta2, type Pool } from '../../sandbox/machines/index.js';
import { controllerOf } from '../../sandbox/machines/pool.js';
import { nodePoolApi } from '../../sandbox/machines/providers.js';
import { drainSteps } from '../drain-steps.js';
import { machineSteps } from '../machine-steps.js';
import { nodeSteps, pools } from '../node-steps.js';

const sandbox = useSandbox({
  install: await installYaml({ gates: { poolDeletes: true } }),
  policy: { maxUnavailable: '100%', pools: pools({ two: { maxUnavailable: 2 }, half: { maxUnavailable: '50%' } }) },
});
const newPool = usePools(sandbox, v1beta2);
const { reaches, status, blockedBy } = nodeSteps(sandbox);
const { coordinatorCatchesUp } = drainSteps(sandbox);
const { blockedPool, passOf, hasDrain, untilDecided } = machineSteps(sandbox, newPool);

beforeAll(() =>
  Promise.all([
    installCrds(sandbox.api, v1beta2),
    installCrds(sandbox.api, openShift),
    installSmallCrd(sandbox.api, nodePoolApi, 'HostedCluster'),
  ]),
);

const kinds = [
  { provider: v1beta2, kind: 'MachineDeployment' },
  { provider: v1beta2, kind: 'MachineSet' },
  { provider: v1beta2, kind: 'NodePool' },
  { provider: openShift, kind: 'MachineSet' },
] as const;

const write = async ({ owner }: Pool, spec: Json, query = '') =>
  sandbox.api.request('PATCH', (await sandbox.api.pathOf(owner)) + query, { spec }, patchTypes.merge);

async function startDeleting(object: Json) {
  await sandbox.api.patch(object, { metadata: { finalizers: ['sandbox.test/hold'] } });
  await sandbox.api.delete(object);
}

describe.concurrent.each(kinds)('a $kind of $provider.name', (options) => {
  test('is deleted only when all its nodes are drained', async ({ expect }) => {
    const pool = await newPool({ ...options, replicas: 2 });
    await pool.block();
    expect((await sandbox.api.delete(pool.owner, { dryRun: ['All'] })).status).toBe(403);
    const denial = await untilDecided(() => sandbox.api.delete(pool.owner));
    expect(denial).toMatchObject({ status: 403, body: { message: expect.stringContaining('0 of 2 drained') } });
    await pool.release();
    await expect.poll(async () => (await sandbox.api.delete(pool.owner)).status).toBe(200);
    // The garbage collector learns of a new kind only within half a minute.
    if (options.provider === openShift) await sandbox.api.delete(pool.path('Machine'));
    await pool.settle(0);
    expect(pool.controllers.removed.map(({ outcome, pods }) => [outcome, pods])).toEqual(
      Array(2).fill(['Complete', []]),
    );
    expect(pool.controllers.refusals).toEqual([]);
  });

  test('takes a dry run of fewer replicas with a warning, and may be orphaned', async ({ expect }) => {
    const pool = await blockedPool({ ...options, replicas: 2 });
    const { status: code, headers } = await untilDecided(() => write(pool, { replicas: 1 }, '?dryRun=All'));
    expect([code, headers.warning]).toEqual([
      200,
      expect.stringContaining(`until it has drained node ${pool.names[0]}`),
    ]);
    expect((await pool.scale(1, '?dryRun=All')).status).toBe(403);

    expect((await sandbox.api.delete(pool.owner, { propagationPolicy: 'Orphan' })).status).toBe(200);
    expect([await passOf(pool.owner), await hasDrain(pool.names[0])]).toEqual(['Orphan', false]);
  });
});

describe.concurrent('a pool goes without a drain', () => {
  test('with its Cluster', async ({ expect }) => {
    const pool = await blockedPool({ kind: 'MachineDeployment', replicas: 1 });
    await startDeleting(pool.path('Cluster', pool.cluster));
    expect((await sandbox.api.delete(pool.owner)).status).toBe(200);
    expect(await passOf(pool.owner)).toBe('Teardown');
  });

  test('with its HostedCluster, whose Cluster is deleted only later', async ({ expect }) => {
    const pool = await blockedPool({ kind: 'NodePool', replicas: 1 });
    const metadata = { namespace: pool.owner.metadata.namespace, name: pool.cluster };
    await startDeleting(await sandbox.api.create({ apiVersion: nodePoolApi, kind: 'HostedCluster', metadata }));
    expect((await sandbox.api.delete(pool.owner)).status).toBe(200);
    expect(await passOf(pool.owner)).toBe('Teardown');
  });
});

describe.concurrent('in the middle of a rollout', () => {
  async function beginRollout(pool: Pool) {
    const deployment = await sandbox.api.patch(pool.path('MachineDeployment', pool.name), {
      spec: { template: { spec: { version: 'v2' } } },
    });
    await createSet(pool, deployment, 0, 2);
  }

  async function rollingPool(options: Json = {}) {
    const pool = await blockedPool({ kind: 'MachineDeployment', replicas: 4, nodeLabels: { pool: 'two' }, ...options });
    await beginRollout(pool);
    return pool;
  }
  const wouldPass = async (pool: Pool, replicas: number) =>
    (await untilDecided(() => pool.scale(replicas, '?dryRun=All'))).status === 200;

  test.for([
    ['MachineDeployment', 'two'],
    ['NodePool', 'two'],
    ['MachineDeployment', 'half'],
  ])('a %s in pool %s may lose as many as maxUnavailable', async ([kind, name], { expect }) => {
    const pool = await rollingPool({ kind, nodeLabels: { pool: name } });
    expect(await wouldPass(pool, 1)).toBe(false);
    expect((await pool.scale(2)).status).toBe(200);
    expect([await passOf(pool.owner), await pool.cordoned()]).toEqual(['Rollout', []]);
    expect(await wouldPass(pool, 0)).toBe(false);
  });

  test.for([
    ['paused', { paused: true }],
    ['OnDelete', { rollout: { strategy: { type: 'OnDelete' } } }],
  ])('a deployment that is %s, or is made so by the same write, is gated as ever', async ([, spec], { expect }) => {
    const pool = await rollingPool({ nodeLabels: {} });
    expect((await untilDecided(() => write(pool, { replicas: 3, ...(spec as Json) }))).status).toBe(403);
    await write(pool, spec);
    expect(await wouldPass(pool, 3)).toBe(false);
  });

  test('the drains of an earlier scale-down are undone, so that they hold no place', async ({ expect }) => {
    const pool = await blockedPool({ kind: 'MachineDeployment', replicas: 4 });
    expect((await pool.scale(3)).status).toBe(403);
    await blockedBy(pool.names[0], 'Unmanaged');
    await beginRollout(pool);
    await expect.poll(async () => (await pool.scale(3)).status).toBe(200);
    expect(await status(pool.names[0])).toMatchObject({ phase: 'Cancelled', reason: 'Superseded' });
    expect(await pool.pins()).toEqual({});
  });
});

describe("OpenShift's mirror of a Machine", () => {
  const namespaces = { MachineAPI: 'openshift-machine-api', ClusterAPI: 'openshift-cluster-api' };
  const providers = { MachineAPI: openShift, ClusterAPI: v1beta2 };
  type Api = keyof typeof providers;

  beforeAll(() => Promise.all(Object.values(namespaces).map((name) => sandbox.scene(name))));

  /** A set of one Machine in both APIs, and a controller that copies annotations to the mirror as OpenShift's does. */
  async function mirrored(authority: Api) {
    const scene = await sandbox.scene();
    const name = await scene.node();
    const pod = await scene.pod('bare', { node: name });
    const create = async (api: Api) => {
      const { apiVersion } = providers[api];
      const metadata = { namespace: namespaces[api], name, finalizers: ['sync.machine.openshift.io/finalizer'] };
      const labels = { set: name };
      const set = await sandbox.api.create({
        apiVersion,
        kind: 'MachineSet',
        metadata,
        spec: { replicas: 1, selector: { matchLabels: labels } },
      });
      const machine = await sandbox.api.create({
        apiVersion,
        kind: 'Machine',
        metadata: { ...metadata, labels, ownerReferences: controllerOf(set) },
        spec: { providerID: `sandbox://${name}`, clusterName: 'self' },
      });
      const authoritativeAPI = api === 'MachineAPI' ? authority : undefined;
      await sandbox.api.patch(`${await sandbox.api.pathOf(set)}/status`, { status: { authoritativeAPI } });
      await sandbox.api.patch(`${await sandbox.api.pathOf(machine)}/status`, {
        status: { authoritativeAPI, nodeRef: { name } },
      });
      return { set, machine, pin: providers[api].pin };
    };
    const original = await create(authority);
    const mirror = await create(authority === 'MachineAPI' ? 'ClusterAPI' : 'MachineAPI');
    const copyAnnotations = async () => {
      const { [original.pin]: pin, ...rest } = (await sandbox.api.get(original.machine)).metadata.annotations;
      return sandbox.api.patch(mirror.machine, { metadata: { annotations: { ...rest, [mirror.pin]: pin } } });
    };
    return { name, pod, original, mirror, copyAnnotations };
  }

  const scale = async (set: Json, replicas: number) =>
    sandbox.api.request('PATCH', `${await sandbox.api.pathOf(set)}/scale`, { spec: { replicas } }, patchTypes.merge);

  describe.concurrent.each(['MachineAPI', 'ClusterAPI'] as const)('whose authority is %s', (authority) => {
    test('shares its drain, whichever is deleted first', async ({ expect }) => {
      const { name, pod, original, mirror, copyAnnotations } = await mirrored(authority);
      for (const { machine } of [mirror, original, mirror]) {
        expect((await untilDecided(() => sandbox.api.delete(machine))).status).toBe(403);
      }
      await sandbox.api.delete(pod, { gracePeriodSeconds: 0 });
      expect(await reaches(name, 'Drained')).toMatchObject({
        attempt: 1,
        machine: { uid: original.machine.metadata.uid },
      });
      await copyAnnotations();
      for (const { machine } of [mirror, original]) expect((await sandbox.api.delete(machine)).status).toBe(200);
    });

    test('follows a scale-down, and its copied pin and proof neither count nor change', async ({ expect }) => {
      const { name, pod, original, mirror, copyAnnotations } = await mirrored(authority);
      await sandbox.api.delete(pod, { gracePeriodSeconds: 0 });
      await until('the scale-down to pass', async () => (await scale(original.set, 0)).status === 200);
      const { metadata } = await copyAnnotations();
      expect(metadata.annotations[mirror.pin]).toBe('draingate');
      expect((await scale(mirror.set, 0)).status).toBe(200);
      expect(await passOf(mirror.set)).toBe('Mirror');

      await sandbox.api.delete(paths.drain(`node-${name}`));
      await until('the undo', async () => !(await hasDrain(name)));
      await sandbox.api.create({ ...pod, metadata: { namespace: pod.metadata.namespace, name: 'again' } });
      expect((await sandbox.api.delete(mirror.machine)).status).toBe(403);
      await coordinatorCatchesUp();
      expect((await sandbox.api.get(mirror.machine)).metadata.resourceVersion).toBe(metadata.resourceVersion);
    });

    test('passes once the original is terminating', async ({ expect }) => {
      const { original, mirror } = await mirrored(authority);
      await sandbox.api.patch(original.machine, { metadata: { annotations: { 'draingate.io/bypass': 'testing' } } });
      await sandbox.api.delete(original.machine);
      expect((await sandbox.api.delete(mirror.machine)).status).toBe(200);
      expect(await passOf(mirror.machine)).toBe('Mirror');
    });
  });
});
