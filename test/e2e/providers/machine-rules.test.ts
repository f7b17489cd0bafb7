/** What a Machine or NodeClaim says about its own drain holds for draingate's, and is not done twice. */
import { beforeAll, describe, test } from 'vitest';
import { installYaml } from '../../generate/manifests.js';
import { paths, useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, installSmallCrd, openShift, usePools, v1beta1, type Pool } from '../../sandbox/machines/index.js';
import { drainSteps, timeoutOf } from '../drain-steps.js';
import { machineSteps } from '../machine-steps.js';
import { drainOf, nodeSteps } from '../node-steps.js';
import { boundClaim, localDisk } from '../volume-steps.js';

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  install: await installYaml({ gates: { karpenter: true } }),
  policy: { maxUnavailable: '100%', podRules: [{ selector: { matchLabels: { app: 'overruled' } }, action: 'Evict' }] },
});
const newPool = usePools(sandbox, v1beta1);
const { remove: removeNode, drain, reaches, blockedBy, status, expire, heldNode } = nodeSteps(sandbox);
const { age, coordinatorCatchesUp } = drainSteps(sandbox);
const { blockedPool, remove, setConditions, passOf, hasDrain } = machineSteps(sandbox, newPool);

beforeAll(() =>
  Promise.all([
    installCrds(sandbox.api, v1beta1),
    installCrds(sandbox.api, openShift),
    installSmallCrd(sandbox.api, v1beta1.apiVersion, 'MachineDrainRule'),
    installSmallCrd(sandbox.api, 'karpenter.sh/v1', 'NodeClaim', 'Cluster'),
  ]),
);

const nodeNamed = (name: string) => ({ kind: 'Node', metadata: { name } });
const app = (name: string) => [{ selector: { matchLabels: { app: name } } }];

function addRule({ namespace }: Pool, name: string, drain: Json, selectors: Json) {
  const metadata = { namespace, name };
  return sandbox.api.create({
    apiVersion: v1beta1.apiVersion,
    kind: 'MachineDrainRule',
    metadata,
    spec: { drain, ...selectors },
  });
}

describe.concurrent('MachineDrainRules', () => {
  test('skip, wait and order for whoever asks, in the plan too, and podRules win', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    const [node] = pool.names;
    const apps = ['agent', 'batch', 'overruled', 'storage'];
    await Promise.all(apps.map((name) => pool.scene.replicaSet(name, { node })));
    await Promise.all([
      addRule(pool, 'a', { behavior: 'Skip' }, { pods: [...app('agent'), ...app('overruled')] }),
      addRule(pool, 'b', { behavior: 'WaitCompleted' }, { pods: [...app('batch'), ...app('agent')] }),
      addRule(pool, 'c', { behavior: 'Drain', order: 2_000_000_000 }, { pods: app('storage') }),
    ]);
    const planned = JSON.parse((await sandbox.cli('plan', node, '-o', 'json')).stdout).nodes[0].pods;
    expect(planned.map(({ name, action, tier }: Json) => [name.split('-')[0], action, tier])).toEqual([
      ['batch', 'Block', 1],
      ['overruled', 'Evict', 1],
      ['storage', 'Evict', 2],
      ['agent', 'Leave', undefined],
    ]);

    expect((await removeNode(node)).status).toBe(403);
    const { blockers } = await blockedBy(node, 'Waiting', 'NeverAttempted');
    expect(blockers[0].message).toContain('MachineDrainRule b');
    await sandbox.api.delete((await pool.scene.pods({ app: 'batch', node }))[0]);
    await reaches(node, 'Drained');
    expect(await pool.podNames(node)).toEqual([expect.stringMatching(/^agent/)]);

    const wouldPass = async () => (await removeNode(node, { dryRun: ['All'] })).status === 200;
    expect(await wouldPass()).toBe(true);
    await pool.scene.budget('agent', { maxUnavailable: 0 });
    await sandbox.api.delete(pool.path('MachineDrainRule'));
    expect(await wouldPass()).toBe(false);
  });

  const other = { matchLabels: { other: 'yes' } };
  const own = { matchLabels: { own: 'yes' } };
  test.for([
    ['other Machines', { machines: [{ selector: other }] }, 403],
    ['other Clusters', { machines: [{ clusterSelector: other }] }, 403],
    ['other namespaces', { pods: [{ namespaceSelector: other }] }, 403],
    ['all of these', { machines: [{ selector: own, clusterSelector: own }], pods: [{ namespaceSelector: own }] }, 200],
  ] as const)('that select %s', async ([, selectors, code], { expect }) => {
    const pool = await blockedPool({ replicas: 1 });
    const [name] = pool.names;
    const labelled = [
      pool.path('Machine', name),
      pool.path('Cluster', pool.cluster),
      `/api/v1/namespaces/${pool.namespace}`,
    ];
    await Promise.all(labelled.map((path) => sandbox.api.patch(path, { metadata: { labels: own.matchLabels } })));
    await addRule(pool, 'skip', { behavior: 'Skip' }, selectors);
    await remove(pool, name);
    await (code === 200 ? reaches(name, 'Drained') : blockedBy(name, 'Unmanaged'));
    expect((await remove(pool, name)).status).toBe(code);
  });

  test('do not keep a plan from somebody who may not read Machines', async ({ expect }) => {
    const pool = await blockedPool({ replicas: 1 });
    const groups = ['', 'apps', 'policy', 'draingate.io', 'admissionregistration.k8s.io'];
    await sandbox.grant('viewer', [{ apiGroups: groups, resources: ['*'], verbs: ['get', 'list'] }]);
    const { code, stdout, stderr } = await sandbox.cli(
      'plan',
      pool.names[0],
      '--kubeconfig',
      sandbox.userKubeconfig('viewer'),
    );
    expect([code, stdout]).toEqual([3, expect.stringContaining('Unmanaged')]);
    expect(stderr).toMatch(/leaves out what Machines ask for: .*cannot list resource "machines"/);
  });
});

describe.concurrent("a Machine's wait for volumes", () => {
  async function withVolume(machineChange: Json) {
    const pool = await newPool({ replicas: 1 });
    const [node] = pool.names;
    await sandbox.api.patch(pool.path('Machine', node), machineChange);
    const volumesAttached = [{ name: 'kubernetes.io/csi/disks^stuck', devicePath: '' }];
    await sandbox.api.patch(`${paths.node(node)}/status`, { status: { volumesAttached } });
    return { pool, node };
  }

  test('has a timeout of its own, which starts after the pods have gone and excuses none', async ({ expect }) => {
    const { pool, node } = await withVolume({ spec: { nodeVolumeDetachTimeout: '10m' } });
    await pool.block();
    await drain(node);
    expect((await blockedBy(node, 'Unmanaged')).volumeWaitTime).toBeUndefined();
    await pool.release();
    await blockedBy(node, 'VolumeAttached');

    await pool.block();
    await blockedBy(node, 'Unmanaged');
    await age(drainOf(node), 11 * 60_000);
    await coordinatorCatchesUp();
    expect((await status(node)).phase).toBe('Draining');
    await pool.release();
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'TimedOut', excusedPods: [] });
  });

  test('ends by itself, and names the volume', async ({ expect }) => {
    const { node } = await withVolume({ spec: { nodeVolumeDetachTimeout: '3s' } });
    await removeNode(node);
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'TimedOut', blockers: [{ kind: 'Volume' }] });
  });

  test('can be switched off', async ({ expect }) => {
    const annotations = { 'machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach': '' };
    const { node } = await withVolume({ metadata: { annotations } });
    await drain(node);
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
  });
});

describe.concurrent.each([v1beta1, openShift])('on $name', (provider) => {
  const exclusionOf = async (pool: Pool) =>
    (await pool.machine(pool.names[0])).metadata.annotations?.[provider.exclude];

  async function timedOut() {
    const pool = await blockedPool({ provider, replicas: 1 });
    await remove(pool, pool.names[0]);
    await blockedBy(pool.names[0], 'Unmanaged');
    await expire(pool.names[0], 'Proceed');
    return pool;
  }

  test('a drain that timed out is not run again, while its Machine is terminating and its proof holds', async ({
    expect,
  }) => {
    const pool = await timedOut();
    const [name] = pool.names;
    await coordinatorCatchesUp();
    expect(await exclusionOf(pool)).toBeUndefined();
    await sandbox.api.patch(paths.drain(drainOf(name)), { spec: { timeout: '1h' } });
    expect((await remove(pool, name)).status).toBe(200);
    await expect.poll(() => exclusionOf(pool)).toBe('draingate');
    expect(Object.keys((await pool.machine(name)).metadata.annotations)).not.toContainEqual(
      expect.stringContaining('volume'),
    );

    await pool.scene.pod('late', { node: name });
    await expect.poll(() => exclusionOf(pool)).toBeUndefined();
  });

  test("somebody else's exclusion is left as it is, and a complete drain sets none", async ({ expect }) => {
    const [theirs, complete] = await Promise.all([timedOut(), blockedPool({ provider, replicas: 1 })]);
    await theirs.annotate(theirs.names[0], { [provider.exclude]: 'mine' });
    await complete.release();
    for (const pool of [theirs, complete]) {
      await expect.poll(async () => (await remove(pool, pool.names[0])).status).toBe(200);
      await reaches(pool.names[0], ({ leavingTime }) => leavingTime);
    }
    await coordinatorCatchesUp();
    expect([await exclusionOf(theirs), await exclusionOf(complete)]).toEqual(['mine', undefined]);
  });

  test("a Node passes once its Machine is past its own drain, and another's annotation is no help", async ({
    expect,
  }) => {
    const pool = await blockedPool({ provider, replicas: 2 });
    const [name, other] = pool.names;
    await pool.annotate(name, { 'draingate.io/bypass': 'testing' });
    await remove(pool, name);
    expect((await removeNode(name)).status).toBe(403);

    await setConditions(pool, name, { [provider === openShift ? 'Drained' : 'DrainingSucceeded']: ['True', 'Done'] });
    const annotations = {
      'cluster.x-k8s.io/machine': name,
      'cluster.x-k8s.io/cluster-namespace': pool.namespace,
      'machine.openshift.io/machine': `${pool.namespace}/${name}`,
    };
    await sandbox.api.patch(paths.node(other), { metadata: { annotations } });
    expect((await removeNode(other)).status).toBe(403);
    await expect.poll(async () => (await removeNode(name)).status, { timeout: 9000 }).toBe(200);
    expect(await passOf(nodeNamed(name))).toBe('MachineDeleted');

    await pool.scene.node({ name, providerID: 'sandbox://another-vm' });
    await pool.scene.pod('on-the-new-vm', { node: name });
    expect((await removeNode(name)).status).toBe(403);
  });

  test('a spot interruption waits for no drain', async ({ expect }) => {
    const pool = await blockedPool({ provider, replicas: 1 });
    const [name] = pool.names;
    const conditions = [{ type: 'Terminating', status: 'True' }];
    if (provider === openShift)
      await sandbox.api.patch(`${paths.node(name)}/status`, { status: { conditions } }, 'strategic');
    else await pool.annotate(name, { 'hypershift.openshift.io/spot-interruption-signal': 'spot-itn' });
    expect((await remove(pool, name)).status).toBe(200);
    expect([await passOf(await pool.machine(name)), await hasDrain(name)]).toEqual(['Interrupted', false]);
  });
});

describe.concurrent("a NodeClaim's terminationGracePeriod", () => {
  const karpenter = () => sandbox.api.as('system:serviceaccount:kube-system:karpenter', ['system:masters']);

  /** Karpenter has tainted it for drift. Its pod has 30 s of grace. */
  async function claimedNode(terminationGracePeriod: string, annotations?: Json, reason = 'Drifted') {
    const { scene, node, pod } = await heldNode({
      spec: { taints: [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule' }] },
    });
    const metadata = { name: node, annotations, finalizers: ['karpenter.sh/termination'] };
    const conditions = reason ? [{ type: 'DisruptionReason', status: 'True', reason }] : [];
    const kind = { apiVersion: 'karpenter.sh/v1', kind: 'NodeClaim' };
    const claim = await sandbox.api.create({ ...kind, metadata, spec: { terminationGracePeriod } });
    await sandbox.api.patch(`${await sandbox.api.pathOf(claim)}/status`, { status: { nodeName: node, conditions } });
    await sandbox.api.patch(paths.node(node), {
      metadata: { ownerReferences: [{ ...kind, name: node, uid: claim.metadata.uid }] },
    });
    return { scene, node, pod, claim };
  }

  test("sets the drain's deadline by the NodeClaim's deletion and its pod's grace period", async ({ expect }) => {
    const { node, claim } = await claimedNode('48h');
    const { deletionTimestamp } = (await sandbox.api.delete(claim)).body.metadata;
    expect((await karpenter().delete(paths.node(node))).status).toBe(403);
    const { deadline, onTimeout } = await blockedBy(node, 'Unmanaged');
    expect([Date.parse(deadline) - Date.parse(deletionTimestamp), onTimeout]).toEqual([
      48 * 3_600_000 - 35_000,
      'Proceed',
    ]);
  });

  test.for<[string, string, Json?, string?]>([
    ['its pod needs all the time that is left', '30s'],
    ['Karpenter repairs it', '48h', { 'karpenter.sh/nodeclaim-termination-timestamp': new Date().toISOString() }],
    ['its NodeClaim has no DisruptionReason', '48h', undefined, ''],
  ])('leaves the Node to Karpenter at once when %s', async ([, ...made], { expect }) => {
    const { node, claim } = await claimedNode(...made);
    await sandbox.api.delete(claim);
    expect((await karpenter().delete(paths.node(node))).status).toBe(200);
    expect(await hasDrain(node)).toBe(false);
  });

  test('drains a node whose local volume was bound too late to save it', async ({ expect }) => {
    const { scene, node, claim } = await claimedNode('48h');
    await boundClaim(sandbox.api, scene, 'data', localDisk(node));
    await sandbox.api.delete(claim);
    await karpenter().delete(paths.node(node));
    expect(await blockedBy(node, 'Unmanaged')).toMatchObject({ phase: 'Draining' });
  });

  test("leaves a person's drain to the policy", async ({ expect }) => {
    const { node } = await claimedNode('1s');
    await drain(node);
    expect(timeoutOf(await blockedBy(node, 'Unmanaged'))).toBe(3_600_000);
  });
});
