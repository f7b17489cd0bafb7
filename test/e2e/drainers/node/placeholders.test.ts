/** A workload's only pod has no room. Adding a node for a Pending pod is the test's part, as it would be an autoscaler's. */
import { beforeAll, describe, test } from 'vitest';
import {
  paths,
  sceneLabel,
  serviceAccountUser,
  until,
  useSandbox,
  type Json,
  type Scene,
} from '../../../sandbox/index.js';
import { drainSteps } from '../../drain-steps.js';
import { drainOf, nodeSteps } from '../../node-steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%' } });
const { drain, command, reaches, blockedBy, expire } = nodeSteps(sandbox);
const { survives } = drainSteps(sandbox);

const ZONE = 'topology.kubernetes.io/zone';
const GPU = 'example.com/gpu';
const placeholderPath = ({ metadata }: Json) => paths.pod('draingate', `placeholder-${metadata.uid}`);
const placeholderOf = (pod: Json) => sandbox.api.find(placeholderPath(pod));
const refused = (pod: Json) =>
  until('the scheduler to refuse the placeholder', async () => {
    const placeholder = await placeholderOf(pod);
    return placeholder?.status.conditions?.some(({ reason }: Json) => reason === 'Unschedulable') && placeholder;
  });

beforeAll(async () => {
  // The sandbox confines each namespace to its own nodes, and a placeholder must reach those of its pod.
  const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': '' };
  await sandbox.api.patch('/api/v1/namespaces/draingate', { metadata: { annotations } });
});

async function heldDatabase(options: (scene: Scene) => Json = () => ({}), node?: Json) {
  const scene = await sandbox.scene();
  const name = await scene.node(node);
  await scene.statefulSet('db', await options(scene));
  const [pod] = await scene.pods();
  return { scene, node: name, pod };
}

describe.concurrent('a placeholder pod', () => {
  test('asks for what the pod needs, and the pod moves once a node has come for it', async ({ expect }) => {
    const taints = [{ key: 'dedicated', value: 'db', effect: 'NoSchedule' }];
    const inZone = (zone: string) => ({ labels: { [ZONE]: zone }, resources: { [GPU]: '1' }, spec: { taints } });
    const { scene, node, pod } = await heldDatabase(async (scene) => {
      const nodeAffinity = {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['a'] }] }] },
      };
      const volume = await scene.claim('data', {
        csi: { driver: 'zonal.test', volumeHandle: scene.namespace },
        nodeAffinity,
      });
      const resources = { requests: { cpu: '1500m', memory: '1.125G' }, limits: { [GPU]: '1' } };
      return {
        spec: { volumes: [volume], tolerations: taints, containers: [{ name: 'db', image: 'simulated', resources }] },
      };
    }, inZone('a'));
    await scene.node(inZone('b'));
    await drain(node);

    const { spec } = await refused(pod);
    const { spec: installed } = await sandbox.api.get('/apis/apps/v1/namespaces/draingate/deployments/draingate');
    expect(spec).toMatchObject({
      priority: -5,
      automountServiceAccountToken: false,
      nodeSelector: { [sceneLabel]: scene.namespace },
      tolerations: expect.arrayContaining(taints),
      containers: [
        {
          image: installed.template.spec.containers[0].image,
          resources: { requests: { cpu: '1500m', memory: '1125M', [GPU]: '1' } },
        },
      ],
    });
    await reaches(node, ({ blockers }) => blockers?.[0].message.includes(`draingate/placeholder-${pod.metadata.uid}`));
    expect(await survives(pod)).toBe(true);

    const added = await scene.node(inZone('a'));
    expect((await reaches(node, 'Drained')).warnings).toMatchObject([{ reason: 'Downtime' }]);
    await expect.poll(async () => (await scene.pods())[0]?.spec.nodeName).toBe(added);
    await expect.poll(() => placeholderOf(pod)).toBeUndefined();
  });

  test.for([
    ['a host port', { containers: [{ name: 'db', image: 'simulated', ports: [{ containerPort: 80, hostPort: 80 }] }] }],
    [
      'an anti-affinity',
      {
        affinity: {
          podAntiAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: [
              { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'rival' } } },
            ],
          },
        },
      },
    ],
  ] as const)('stays off a node that %s rules out for the pod', async ([, spec], { expect }) => {
    const { scene, node, pod } = await heldDatabase(() => ({ spec }));
    await scene.pod('rival', { node: await scene.node(), spec: { ...spec, affinity: undefined } });
    await drain(node);
    await refused(pod);
    expect(await survives(pod)).toBe(true);
    await scene.node();
    await reaches(node, 'Drained');
  });

  test.for([
    ['is cancelled', (node: string) => command(node, 'Cancel')],
    ['fails', (node: string) => expire(node)],
    ['proceeds without the pod', (node: string) => expire(node, 'Proceed')],
    ['is deleted', (node: string) => sandbox.api.delete(paths.drain(drainOf(node)))],
  ] as const)('goes when its drain %s', async ([, end], { expect }) => {
    const { node, pod } = await heldDatabase();
    await drain(node);
    await refused(pod);
    await end(node);
    await expect.poll(() => placeholderOf(pod)).toBeUndefined();
  });

  test('is made again when somebody deletes it', async ({ expect }) => {
    const { node, pod } = await heldDatabase();
    await drain(node);
    const first = await refused(pod);
    await sandbox.api.delete(first);
    await expect.poll(async () => ((await placeholderOf(pod)) ?? first).metadata.uid).not.toBe(first.metadata.uid);
  });
});

test('the service account can create no other kind of pod', async ({ expect }) => {
  const { scene, node, pod } = await heldDatabase();
  await drain(node);
  const { metadata, spec } = await refused(pod);
  const api = sandbox.api.as(serviceAccountUser, ['system:serviceaccounts']);
  const [container] = spec.containers;
  const create = async (change: Json, labels = metadata.labels, namespace = 'draingate') => {
    const body = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'other', labels }, spec: { ...spec, ...change } };
    const { status, body: reply } = await api.request('POST', `${paths.pod(namespace)}?dryRun=All`, body);
    return status === 403 ? /draingate-placeholders|cannot create/.exec(reply.message)?.[0] : status;
  };
  expect(await create({})).toBe(201);
  expect(await create({}, metadata.labels, scene.namespace)).toBe('cannot create');
  expect(await create({}, { 'app.kubernetes.io/name': 'draingate' })).toBe('draingate-placeholders');
  for (const change of [
    { containers: [{ ...container, image: 'other' }] },
    { containers: [{ ...container, command: ['node'] }] },
    { containers: [{ ...container, envFrom: [{ secretRef: { name: 'draingate-tls' } }] }] },
    { containers: [{ ...container, lifecycle: { postStart: { exec: { command: ['node'] } } } }] },
    { containers: [container, { ...container, name: 'second' }] },
    { initContainers: [{ ...container, name: 'first' }] },
    { automountServiceAccountToken: true },
    { serviceAccountName: 'draingate' },
    { volumes: [{ name: 'tls', secret: { secretName: 'draingate-tls' } }] },
    { nodeName: node },
    { priorityClassName: 'draingate', priority: undefined, preemptionPolicy: undefined },
  ]) {
    expect(await create(change), JSON.stringify(change)).toBe('draingate-placeholders');
  }
});

test('a new coordinator keeps the placeholder of a running drain, and deletes that of one which ended meanwhile', async ({
  expect,
}) => {
  const [running, ended] = [await heldDatabase(), await heldDatabase()];
  for (const { node } of [running, ended]) await drain(node);
  const [kept] = [await refused(running.pod), await refused(ended.pod)];
  await sandbox.replicas.shutDown();
  await command(ended.node, 'Cancel');
  await sandbox.replicas.start(1);
  await expect.poll(() => placeholderOf(ended.pod)).toBeUndefined();
  await blockedBy(running.node, 'NoRoom');
  expect((await placeholderOf(running.pod)).metadata.uid).toBe(kept.metadata.uid);
});
