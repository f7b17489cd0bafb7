/** With no policy but a wide queue, a drain leaves every workload an available pod. */
import { describe, test } from 'vitest';
import { behaviour, isReady, paths, until, useSandbox, type Json } from '../../../sandbox/index.js';
import { drainSteps } from '../../drain-steps.js';
import { nodeSteps, pools } from '../../node-steps.js';
import { watchServing } from './serving.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%', pools: pools({ steps: { surge: false } }) } });
const { remove, drain, reaches, blockedBy, plan, expire, undone } = nodeSteps(sandbox);
const { coordinatorCatchesUp, survives } = drainSteps(sandbox);

const noSurge = { workloadSpec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } } };
const reasons = ({ warnings = [] }: Json) => warnings.map(({ reason }: Json) => reason);

describe.concurrent('with no budget', () => {
  test.for([
    ['a Deployment of one', 'deployment', { replicas: 1 }, 'Surge'],
    ['a Deployment of two on one node', 'deployment', { replicas: 2 }, 'Surge'],
    ['a Deployment of two with maxSurge: 0', 'deployment', { replicas: 2, ...noSurge }, 'Evict'],
    ['a StatefulSet of two on one node', 'statefulSet', { replicas: 2 }, 'Evict'],
    ['a ReplicaSet of five on one node', 'replicaSet', { replicas: 5 }, 'Evict'],
  ] as const)('%s keeps a ready pod', async ([, kind, options, action], { expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene[kind]('web', { node, startDelay: 700, ...options });
    expect(await plan(node)).toMatchObject({ code: 0, pods: Array(options.replicas).fill({ action, warnings: [] }) });
    const seen = await watchServing(sandbox, scene);
    await remove(node);
    expect((await reaches(node, 'Drained')).warnings).toBeUndefined();
    expect(seen.stop()).toBe(1);
  });

  test.for([
    ['statefulSet', 'other'],
    ['deployment', 'other'],
    ['deployment', 'steps'],
  ] as const)('a %s on three nodes that drain together keeps one (pool %s)', async ([kind, pool], { expect }) => {
    const scene = await sandbox.scene();
    const nodes = await scene.nodes(3, { labels: { pool }, resources: { cpu: '1' } });
    await scene[kind]('web', { replicas: 3, startDelay: 700, requests: { cpu: '1' } });
    await scene.node();
    const seen = await watchServing(sandbox, scene);
    await Promise.all(nodes.map((node) => drain(node)));
    for (const node of nodes) await reaches(node, 'Drained');
    expect(seen.stop()).toBeGreaterThanOrEqual(1);
  });

  test('a surged pod stays until its replacement has been Ready for minReadySeconds', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    const deployment = await scene.deployment('web', { node, workloadSpec: { minReadySeconds: 500 } });
    const [old] = await scene.pods();
    await drain(node);
    await reaches(node, ({ blockers }) => blockers?.[0].message.includes('minReadySeconds'));
    await coordinatorCatchesUp();
    expect(await survives(old)).toBe(true);
    await sandbox.api.patch(deployment, { spec: { minReadySeconds: 1 } });
    await reaches(node, 'Drained');
  });

  test('the last available pod waits for a sibling that is not Ready, and names it', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2, { resources: { cpu: '1' } });
    await scene.statefulSet('db', { replicas: 2, requests: { cpu: '1' } });
    await scene.node();
    const [own] = await scene.pods({ node });
    const sibling = (await scene.pods()).find(({ spec }) => spec.nodeName !== node);
    const setNeverReady = (value: string | null) =>
      sandbox.api.patch(paths.pod(scene.namespace, sibling.metadata.name), {
        metadata: { annotations: { [behaviour.neverReady]: value } },
      });
    await setNeverReady('true');
    await until('the sibling to fail', async () => (await scene.pods()).filter(isReady).length === 1);

    expect(await plan(node)).toMatchObject({ code: 3, pods: [{ action: 'Block', reason: 'LastAvailable' }] });
    await drain(node);
    const { blockers } = await blockedBy(node, 'LastAvailable');
    expect(blockers[0].message).toContain(`Pod ${sibling.metadata.name} is not Ready`);
    expect(await survives(own)).toBe(true);
    await setNeverReady(null);
    expect((await reaches(node, 'Drained')).warnings).toBeUndefined();
  });

  test('a surge whose replacement never starts ends at the deadline, with the pod back in its ReplicaSet', async ({
    expect,
  }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    await scene.deployment('web');
    const [pod] = await scene.pods();
    await drain(node);
    await reaches(node, ({ blockers }) => blockers?.[0].message.includes('has no node'));
    expect(await expire(node)).toMatchObject({ phase: 'Failed', blockers: [{ reason: 'Surging' }] });
    await undone(node);
    await expect.poll(async () => (await scene.pods()).map(({ metadata }) => metadata.uid)).toEqual([pod.metadata.uid]);
  });

  test.for([
    ['a StatefulSet of one', 'statefulSet', {}],
    ['a Deployment of one with Recreate', 'deployment', { workloadSpec: { strategy: { type: 'Recreate' } } }],
  ] as const)('%s is evicted, with the warning Downtime', async ([, kind, options], { expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene[kind]('db', { node, ...options });
    expect(await plan(node)).toMatchObject({
      code: 0,
      pods: [{ action: 'Evict', warnings: [{ reason: 'Downtime' }] }],
    });
    await drain(node);
    expect(reasons(await reaches(node, 'Drained'))).toEqual(['Downtime']);
  });

  test('a pod that its Service would lose is not surged, so its budget holds it', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene.deployment('web', { node });
    await scene.budget('web', { minAvailable: 1 });
    const [{ metadata }] = await scene.pods();
    const expose = ['expose', 'pod', metadata.name, '-n', scene.namespace, '--name=web', '--cluster-ip=None'];
    expect(await sandbox.kubectl(expose)).toMatchObject({ code: 0 });
    expect(await plan(node)).toMatchObject({ code: 3, pods: [{ action: 'Block' }] });
    await drain(node);
    await reaches(node, ({ blockers }) => blockers?.[0].reason === 'DisruptionBudget');
    expect((await scene.pods()).map((pod) => pod.metadata.labels)).toEqual([metadata.labels]);
  });

  test('a pod whose anti-affinity leaves its replacement no zone is not surged', async ({ expect }) => {
    const scene = await sandbox.scene();
    const topologyKey = 'topology.kubernetes.io/zone';
    const labels = { [topologyKey]: scene.namespace };
    const node = await scene.node({ labels });
    const term = { topologyKey, labelSelector: { matchLabels: { app: 'web' } } };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    await scene.deployment('web', { spec: { affinity } });
    await scene.node({ labels });
    await drain(node);
    expect(reasons(await reaches(node, 'Drained'))).toEqual(['Downtime']);
  });

  test('pods that can all run only on this node go together, since none could come back first', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene.statefulSet('db', { replicas: 2, spec: { nodeSelector: { 'kubernetes.io/hostname': node } } });
    await drain(node);
    expect(reasons(await reaches(node, 'Drained'))).toEqual(['NodeBound', 'NodeBound']);
  });
});

describe.concurrent('pods that are no service are not held or surged', () => {
  test('a filler pod with no room', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    const metadata = { name: `filler-${scene.namespace}` };
    await sandbox.api.create({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata, value: -1000 });
    await scene.deployment('filler', { spec: { priorityClassName: metadata.name } });
    expect((await plan(node)).pods).toMatchObject([{ action: 'Evict' }]);
    await drain(node);
    expect(await reaches(node, 'Drained')).not.toHaveProperty('surgedPods');
  });

  test('two pods of a Job with one retry, each with the warning JobFails', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    await scene.job('report', { replicas: 2, workloadSpec: { parallelism: 2, backoffLimit: 1 } });
    expect((await plan(node)).pods.map(reasons)).toEqual(Array(2).fill(['NoRoom', 'JobFails']));
    await drain(node);
    expect(reasons(await reaches(node, 'Drained'))).toEqual(['NoRoom', 'NoRoom', 'JobFails', 'JobFails']);
  });
});

test.concurrent('a plan says which pods lose an emptyDir on disk', async ({ expect }) => {
  const scene = await sandbox.scene();
  const [node] = await scene.nodes(2);
  await scene.deployment('disk', { node, spec: { volumes: [{ name: 'cache', emptyDir: {} }] } });
  await scene.deployment('memory', { node, spec: { volumes: [{ name: 'cache', emptyDir: { medium: 'Memory' } }] } });
  const warnings = [{ reason: 'EmptyDir', message: expect.stringContaining('emptyDir cache') }];
  expect(await plan(node)).toMatchObject({ code: 0, pods: [{ warnings }, { warnings: [] }] });
});

test('twenty single-replica Deployments of one namespace are surged together, and none loses its pod', async ({
  expect,
}) => {
  const scene = await sandbox.scene();
  const node = await scene.node();
  const apps = Array.from({ length: 20 }, (_, index) => `app-${index}`);
  await Promise.all(apps.map((app) => scene.deployment(app)));
  await drain(node);
  await expect.poll(async () => (await scene.pods()).filter(({ spec }) => !spec.nodeName)).toHaveLength(20);
  const seen = await watchServing(sandbox, scene);
  await scene.node();
  expect((await reaches(node, 'Drained')).warnings).toBeUndefined();
  expect(seen.stop()).toBe(20);
});
