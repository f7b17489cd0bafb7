/** A node that has the only copy of a volume is not removed. */
import { afterAll, beforeAll, describe, test } from 'vitest';
import { drainsResult, planResult } from '../../../src/cli/terminal/results.js';
import { installYaml } from '../../generate/manifests.js';
import { paths, until, useSandbox, type Json, type Scene } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { guardedLabels } from '../../sandbox/opensearch-operator.js';
import { listen, serve } from '../../sandbox/opensearch-server.js';
import { StandInCluster } from '../../sandbox/opensearch-stand-in.js';
import { autoscalerSteps, SCALE_DOWN_DISABLED } from '../autoscaler-steps.js';
import { drainSteps } from '../drain-steps.js';
import { machineSteps } from '../machine-steps.js';
import { inPool, nodeSteps, pools } from '../node-steps.js';
import { affinityTo, boundClaim, claimPath, DISPOSABLE, localDisk, volumePath } from '../volume-steps.js';

const sandbox = useSandbox({
  install: await installYaml({ gates: { poolDeletes: true } }),
});
const newPool = usePools(sandbox, v1beta2);
beforeAll(() => installCrds(sandbox.api, v1beta2));
const search = new StandInCluster(['data-0', 'data-1', 'data-2']);
let searchServer;
let ingester;

beforeAll(async () => {
  searchServer = await serve(search);
  ingester = await listen((_request, reply) => reply.end('set\n'));
  await sandbox.setPolicy({
    maxUnavailable: '100%',
    pools: pools({ discard: { localData: 'Discard' }, audited: { mode: 'Audit' }, single: { maxUnavailable: 1 } }),
    removalRules: [{ name: 'precious', nodeSelector: { matchLabels: { pool: 'precious' } }, protect: true }],
    statefulSets: [
      { namespace: 'search', opensearch: { url: searchServer.url } },
      {
        namespace: 'ingesters',
        http: { port: Number(new URL(ingester.url).port), path: '/', protocol: 'PrepareShutdown' },
      },
    ],
  });
});
afterAll(() => [searchServer, ingester].forEach((server) => server?.close()));

const { remove, removed, marks, findDrain, drain, reaches, waitsFor, heldNode, command } = nodeSteps(sandbox);
const { survives, coordinatorCatchesUp } = drainSteps(sandbox);
const machines = machineSteps(sandbox, newPool);
const { addTaint } = autoscalerSteps(sandbox);

const bound = (scene: Scene, name: string, spec: Json) => boundClaim(sandbox.api, scene, name, spec);
const causesOf = ({ body }: Json): string[] => (body.details?.causes ?? []).map(({ reason }: Json) => reason);

/** A node with the claim `data` on its own disk, and no pod. */
async function nodeWithData(options?: Json, spec?: Json) {
  const scene = await sandbox.scene();
  const node = await scene.node(options);
  const volume = await bound(scene, 'data', { ...localDisk(node), ...spec });
  return { scene, node, volume, claim: claimPath(scene.namespace, 'data') };
}

async function database(options?: Json) {
  const made = await nodeWithData(options);
  await made.scene.statefulSet('db', { spec: { volumes: [made.volume] } });
  const [pod] = await made.scene.pods();
  return { ...made, pod };
}

describe.concurrent('the delete of a Node', () => {
  test('is refused before anything is cordoned or evicted, and names the claims and the ways on', async ({
    expect,
  }) => {
    const { scene, node, pod } = await database();
    await bound(scene, 'wal', localDisk(node));
    const { status, body } = await remove(node);
    expect(status).toBe(403);
    expect(body.details.causes).toEqual([{ reason: 'LocalData', message: `${scene.namespace}/data` }]);
    const ways = ['delete the claim', 'draingate.io/disposable=true', 'localData: Discard', 'draingate.io/bypass'];
    for (const text of [`${scene.namespace}/data`, `${scene.namespace}/wal`, ...ways])
      expect(body.message).toContain(text);
    await coordinatorCatchesUp();
    expect([await findDrain(node), await marks(node), await survives(pod)]).toEqual([undefined, [], true]);

    const isRecord = ({ spec }: Json) => spec.object.name === node;
    await expect
      .poll(async () => (await sandbox.api.list(paths.records)).find(isRecord)?.spec)
      .toMatchObject({ verdict: 'Denied', reasons: ['LocalData'], victims: [{ name: node }] });
    expect(await sandbox.replicas.running[0].metrics()).toContain('verdict="Denied",kind="Node",reason="LocalData"');
  });

  test('is refused when no pod uses the volume, in a dry run, and when the node is dead', async ({ expect }) => {
    const { node } = await nodeWithData();
    expect(causesOf(await remove(node, { dryRun: ['All'] }))).toEqual(['LocalData']);
    expect(causesOf(await remove(node))).toEqual(['LocalData']);
    await sandbox.kubelets.markNotReady(node, new Date(Date.now() - 3_600_000));
    expect(causesOf(await remove(node))).toEqual(['LocalData']);
  });

  test("is refused for a CSI volume that names the node under its driver's key", async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    const csi = { driver: 'topolvm.io', volumeHandle: node };
    await bound(scene, 'data', { csi, ...affinityTo('topology.topolvm.io/node', node) });
    expect(causesOf(await remove(node))).toEqual(['LocalData']);
  });

  test('passes with a zonal disk, though its zone has no other node', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [key, zone] = ['topology.kubernetes.io/zone', `zone-${scene.namespace}`];
    const node = await scene.node({ labels: { [key]: zone } });
    await bound(scene, 'data', { csi: { driver: 'ebs.csi.aws.com', volumeHandle: node }, ...affinityTo(key, zone) });
    expect((await remove(node)).status).toBe(200);
  });

  test('passes with a generic ephemeral volume', async ({ expect }) => {
    const { node, pod, claim } = await database();
    // What the controller of ephemeral volumes writes. The sandbox does not run it.
    const { name, uid } = pod.metadata;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }];
    await sandbox.api.patch(claim, { metadata: { ownerReferences } });
    expect(causesOf(await remove(node, { dryRun: ['All'] }))).not.toContain('LocalData');
    await removed(node);
  });

  test.for<[string, (made: Json) => Promise<unknown>]>([
    ['the claim is deleted, though its pod still runs', ({ claim }) => sandbox.api.delete(claim)],
    ['the claim is disposable', ({ claim }) => sandbox.api.patch(claim, DISPOSABLE)],
    ['the volume is disposable', ({ scene }) => sandbox.api.patch(volumePath(`${scene.namespace}-data`), DISPOSABLE)],
    [
      'its StorageClass is disposable',
      async ({ scene: { namespace: name } }) => {
        const metadata = { name, ...DISPOSABLE.metadata };
        await sandbox.api.create({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata, provisioner: 'a' });
        await sandbox.api.patch(volumePath(`${name}-data`), { spec: { storageClassName: name } });
      },
    ],
    [
      'its pool has localData: Discard',
      ({ node }) => sandbox.api.patch(paths.node(node), { metadata: inPool('discard') }),
    ],
    [
      'somebody breaks glass',
      ({ node }) => sandbox.api.patch(paths.node(node), { metadata: { annotations: { 'draingate.io/bypass': 'x' } } }),
    ],
  ])('passes once %s', async ([, wayOn], { expect }) => {
    const made = await database();
    expect(causesOf(await remove(made.node))).toEqual(['LocalData']);
    await wayOn(made);
    await removed(made.node);
  });

  test('is refused for a second claim when the first is disposable', async ({ expect }) => {
    const { scene, node, claim } = await nodeWithData();
    await Promise.all([sandbox.api.patch(claim, DISPOSABLE), bound(scene, 'wal', localDisk(node))]);
    const { message } = (await remove(node)).body;
    expect(message).toContain(`claim ${scene.namespace}/wal`);
    expect(message).not.toContain(`${scene.namespace}/data`);
  });

  test('names a rule that protects the node, not the claim that it would be useless to delete', async ({ expect }) => {
    const { node } = await nodeWithData(inPool('precious'));
    expect(causesOf(await remove(node))).toEqual(['RemovalRule']);
  });

  test('passes in Audit mode, with a warning', async ({ expect }) => {
    const { scene, node } = await nodeWithData(inPool('audited'));
    const { status, headers } = await remove(node);
    expect([status, headers.warning]).toEqual([200, expect.stringContaining(`claim ${scene.namespace}/data`)]);
    await expect
      .poll(() => sandbox.replicas.audit().find(({ name }) => name === node))
      .toMatchObject({ verdict: 'WouldDeny', reason: 'LocalData' });
  });

  test("is not held by a member's volume while that member has a valid proof", async ({ expect }) => {
    const scene = await sandbox.scene('search', guardedLabels);
    const nodes = await scene.nodes(3);
    await Promise.all(nodes.map((node, ordinal) => bound(scene, `os-disk-data-${ordinal}`, localDisk(node))));
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const volumeClaimTemplates = [{ metadata: { name: 'os-disk' }, spec }];
    await scene.statefulSet('data', { replicas: 3, workloadSpec: { volumeClaimTemplates } });
    search.addIndex('logs', ['data-0', 'data-1', 'data-2']);
    expect(causesOf(await remove(nodes[2]))).toEqual(['LocalData']);

    await sandbox.cli('drain', 'pod/data-2', '-n', 'search', '--no-wait');
    await until('the member to be drained', async () => {
      search.step();
      return (await sandbox.api.get(paths.drain('pod-search.data-2'))).status?.phase === 'Drained';
    });
    expect(causesOf(await remove(nodes[1]))).toEqual(['LocalData']);
    await removed(nodes[2]);
  });

  test('is held by the volume of a member that is only prepared', async ({ expect }) => {
    const scene = await sandbox.scene('ingesters', guardedLabels);
    const node = await scene.node();
    await bound(scene, 'wal-data-0', localDisk(node));
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await scene.statefulSet('data', { workloadSpec: { volumeClaimTemplates: [{ metadata: { name: 'wal' }, spec }] } });
    expect((await sandbox.cli('drain', 'pod/data-0', '-n', 'ingesters')).code).toBe(0);
    expect(causesOf(await remove(node))).toEqual(['LocalData']);
  });
});

describe.concurrent('a drain', () => {
  test('that gives the node back is not held, and its proof lets no removal pass', async ({ expect }) => {
    const { node, pod } = await database();
    await drain(node);
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
    expect(await survives(pod)).toBe(false);
    expect(causesOf(await remove(node))).toEqual(['LocalData']);
  });

  test('in a roll is not held', async ({ expect }) => {
    const { node, pod } = await database();
    const roll = await sandbox.cli('roll', '-l', `kubernetes.io/hostname=${node}`, '--no-reboot', '--', 'true');
    expect(roll, roll.stderr).toMatchObject({ code: 0 });
    expect([await survives(pod), await marks(node)]).toEqual([false, []]);
  });

  test('that a delete queued does not start if a volume has been bound meanwhile', async ({ expect }) => {
    const { node: first } = await heldNode(inPool('single'));
    await remove(first);
    await reaches(first, 'Draining');
    const scene = await sandbox.scene();
    const node = await scene.node(inPool('single'));
    await scene.job('batch');
    await remove(node);
    await waitsFor(node, 'MaxUnavailable');

    await scene.statefulSet('db', { spec: { volumes: [await bound(scene, 'data', localDisk(node))] } });
    const pods = await scene.pods();
    await command(first, 'Cancel');
    const ended = await reaches(node, ({ phase }) => phase !== 'Queued' && phase !== 'Draining');
    expect(ended).toMatchObject({ phase: 'Cancelled', reason: 'LocalData' });
    expect([await marks(node), await Promise.all(pods.map(survives))]).toEqual([[], [true, true]]);
  });
});

describe.concurrent('Machines', () => {
  async function poolWithData() {
    const pool = await newPool({ kind: 'MachineDeployment', replicas: 2 });
    await pool.occupy();
    await Promise.all(pool.names.map((node) => bound(pool.scene, node, localDisk(node))));
    return pool;
  }

  test('a delete, a scale-down and a pool delete are refused, with no pin and no drain', async ({ expect }) => {
    const pool = await poolWithData();
    const replies = [
      await machines.remove(pool, pool.names[0]),
      await pool.scale(1),
      await pool.scale(1, '?dryRun=All'),
      await sandbox.api.delete(pool.owner),
    ];
    expect(replies.map(causesOf)).toEqual(Array(4).fill(['LocalData']));
    for (const node of pool.names) expect(replies[3].body.message).toContain(`claim ${pool.namespace}/${node}`);
    await coordinatorCatchesUp();
    expect([await pool.pins(), await pool.cordoned()]).toEqual([{}, []]);
    expect(await Promise.all(pool.names.map(machines.hasDrain))).toEqual([false, false]);

    const scale = await sandbox.cli('scale', 'machinedeployment/workers', '-n', pool.namespace, '--replicas', '1');
    expect(scale).toMatchObject({ code: 3, stderr: expect.stringContaining('has the only copy of claim') });
  });

  test('one that is only excused from its drain is refused too', async ({ expect }) => {
    const pool = await poolWithData();
    await pool.annotate(pool.names[0], { 'machine.cluster.x-k8s.io/exclude-node-draining': 'true' });
    expect(causesOf(await machines.remove(pool, pool.names[0]))).toEqual(['LocalData']);
  });

  test('one that is removed by break glass takes its Node with it', async ({ expect }) => {
    const pool = await poolWithData();
    await pool.annotate(pool.names[0], { 'draingate.io/bypass': 'the disk has failed' });
    expect((await machines.remove(pool, pool.names[0])).status).toBe(200);
    await expect.poll(() => sandbox.api.find(paths.node(pool.names[0]))).toBeUndefined();
  });
});

describe.concurrent('others who are told', () => {
  test('cluster-autoscaler is refused its taint, and kept off the node until the claim has gone', async ({
    expect,
  }) => {
    const { node, claim } = await nodeWithData();
    const ban = async () => (await sandbox.api.get(paths.node(node))).metadata.annotations?.[SCALE_DOWN_DISABLED];
    expect(causesOf(await addTaint(node))).toEqual(['LocalData']);
    await expect.poll(ban).toBe('true');
    await sandbox.api.delete(claim);
    await expect.poll(ban).toBeUndefined();
    expect((await addTaint(node)).status).toBe(200);
  });

  test.for([
    ['enforces', undefined],
    ['only audits', inPool('audited')],
  ] as const)('delete stops, and evicts nothing, where the gate %s', async ([, options], { expect }) => {
    const { scene, node, pod } = await database(options);
    const { code, stderr } = await sandbox.cli('delete', `node/${node}`, '--timeout', '5m');
    expect([code, stderr]).toEqual([3, expect.stringContaining(`claim ${scene.namespace}/data`)]);
    expect([await findDrain(node), await survives(pod)]).toEqual([undefined, true]);
  });

  test('plan and status show the refusal', async ({ expect }) => {
    const { scene, node } = await nodeWithData();
    const [planned] = planResult.parse(JSON.parse((await sandbox.cli('plan', node, '-o', 'json')).stdout)).nodes;
    expect(planned.refusals).toMatchObject([{ reason: 'LocalData', name: `${scene.namespace}/data` }]);
    expect((await remove(node)).body.message).toContain(planned.refusals![0].message);
    const { localData } = drainsResult.parse(JSON.parse((await sandbox.cli('status', '-o', 'json')).stdout));
    expect(localData?.nodes).toContain(node);
    expect((await sandbox.cli('status')).stdout).toContain('Local data holds the removal of');
  });
});
