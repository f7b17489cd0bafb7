/** A drain ends only when pods have stopped and disks have detached, and cuts nothing off before that. */
import { describe, test } from 'vitest';
import { CONTROLLER_ATTACHES, CSI_DRIVER, useSlowAttacher } from '../../../sandbox/attacher.js';
import { behaviour, paths, until, useSandbox, type Json } from '../../../sandbox/index.js';
import { drainSteps, HOUR, MINUTE } from '../../drain-steps.js';
import { drainOf, inPool, nodeSteps, pools, reasonsOf } from '../../node-steps.js';
import { useOtherWebhook } from '../../other-webhook.js';

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  policy: {
    maxUnavailable: '100%',
    unmanagedPods: 'Evict',
    abandonAfter: '24h',
    pools: pools({ early: { excludeFromLoadBalancers: 'AtCordon' }, never: { excludeFromLoadBalancers: 'Never' } }),
    podRules: [{ selector: { matchLabels: { app: 'storage' } }, order: 1 }],
  },
});
const attacher = useSlowAttacher(sandbox);
const webhook = useOtherWebhook(sandbox);
const { remove, removed, marks, drain, command, reaches, blockedBy, undone } = nodeSteps(sandbox);
const { age, coordinatorCatchesUp, survives } = drainSteps(sandbox);

const annotate = (pod: Json, annotations: Json) => sandbox.api.patch(pod, { metadata: { annotations } });
const CRITICAL = { priorityClassName: 'system-cluster-critical' };

describe.concurrent('the order of pods', () => {
  test('a system-critical user of a storage pod goes first, once that has been refused for 30 s', async ({
    expect,
  }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene.replicaSet('engine', { node });
    const user = await scene.pod('user', { node, spec: CRITICAL });
    const budget = await scene.budget('engine', { minAvailable: 1 });
    // The same beside it, but in an order that a user wrote.
    const ordered = await sandbox.scene();
    const other = await ordered.node();
    await ordered.replicaSet('engine');
    const later = await ordered.pod('storage', { node: other });
    await ordered.budget('engine', { minAvailable: 1 });
    await drain(other);
    await blockedBy(other, 'DisruptionBudget', 'NeverAttempted');

    await drain(node);
    await blockedBy(node, 'DisruptionBudget', 'NeverAttempted');
    await until('the user to go', async () => !(await sandbox.api.find(user)), { timeout: 60_000, interval: 500 });
    // Its operator sees that no volume is in use.
    await sandbox.api.delete(budget);
    await reaches(node, 'Drained');
    expect(await survives(later)).toBe(true);
  });

  test('a storage pod stays until an evicted pod that is Succeeded has unmounted', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    const [app, storage] = await Promise.all([
      scene.pod('app', { node, unmountDelay: HOUR }),
      scene.pod('storage', { node }),
    ]);
    await drain(node);
    await until('its last phase', async () => (await sandbox.api.get(app)).status.phase === 'Succeeded');
    await blockedBy(node, 'Terminating', 'NeverAttempted');
    await coordinatorCatchesUp();
    expect(await survives(storage)).toBe(true);
    await annotate(app, { [behaviour.unmountDelay]: '0' });
    await reaches(node, 'Drained');
  });

  test('a node whose last pod is Succeeded and still unmounting is not empty', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    const pod = await scene.pod('app', { node, unmountDelay: HOUR });
    await sandbox.api.delete(pod);
    await until('its last phase', async () => (await sandbox.api.get(pod)).status.phase === 'Succeeded');
    expect((await remove(node)).status).toBe(403);
    await blockedBy(node, 'Terminating');
  });

  test("a VM's disk helper goes after the VM's pod, which refuses while it migrates", async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    const vm = await scene.pod('vm', { node });
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: 'vm', uid: vm.metadata.uid, controller: true }];
    const helper = await scene.pod('helper', { node, metadata: { ownerReferences } });
    webhook.set(scene.namespace, ({ name }) => (name === 'vm' ? { code: 429, message: 'migrating' } : undefined));
    await drain(node);
    const { blockers } = await blockedBy(node, 'EvictionDenied', 'NeverAttempted');
    expect(blockers[1].message).toContain('its owner vm must leave first');
    expect(await survives(helper)).toBe(true);
    webhook.delete(scene.namespace);
    await reaches(node, 'Drained');
  });
});

describe.concurrent('a disk that is slow to detach', () => {
  async function nodeWithDisk(options?: Json) {
    const scene = await sandbox.scene();
    const node = await scene.node({ annotations: CONTROLLER_ATTACHES });
    const volume = await scene.claim('data', { csi: { driver: CSI_DRIVER, volumeHandle: scene.namespace } });
    await scene.pod('db', { node, spec: { volumes: [volume] }, ...options });
    const listed = async () => (await sandbox.api.get(paths.node(node))).status.volumesAttached ?? [];
    await until('the disk to be attached', async () => (await listed()).length === 1);
    return { node, listed, attachment: (await attacher.on(node))[0] };
  }

  test('holds the Node while its VolumeAttachment is there, and is named', async ({ expect }) => {
    const { node, listed, attachment } = await nodeWithDisk();
    await remove(node);
    await until('the Node to stop listing the disk', async () => (await listed()).length === 0);
    expect((await blockedBy(node, 'VolumeAttached')).blockers).toMatchObject([
      { kind: 'VolumeAttachment', name: attachment.metadata.name },
    ]);
    await attacher.fail(attachment, 'the disk is busy');
    await reaches(node, ({ blockers }) => blockers?.[0].message.includes('the disk is busy'));
    const { status, body } = await remove(node);
    expect([status, body.message]).toEqual([403, expect.stringContaining(attachment.metadata.name)]);
    expect(await attacher.on(node)).toMatchObject([{ status: { attached: true } }]);
    expect(await marks(node)).toContain('label');

    await attacher.detach(attachment);
    await removed(node);
  });

  test('holds a node that somebody else emptied', async ({ expect }) => {
    const { node, listed, attachment } = await nodeWithDisk();
    await sandbox.kubectl('drain', node, '--force');
    await until('the Node to stop listing the disk', async () => (await listed()).length === 0);
    expect((await remove(node)).status).toBe(403);
    await attacher.detach(attachment);
    await removed(node);
  });

  test('is not waited for if its pod stays', async ({ expect }) => {
    const { node } = await nodeWithDisk({ labels: { 'cluster.x-k8s.io/drain': 'skip' } });
    await drain(node);
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
  });
});

describe.concurrent('a node with the only ingress pod', () => {
  test.for([
    ['stays in the load balancer while that serves', 'default', [false, true]],
    ['leaves it at the cordon under AtCordon', 'early', [true, true]],
    ['never leaves it under Never', 'never', [false, false]],
  ] as const)('%s', async ([, pool, expected], { expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node(inPool(pool));
    await scene.deployment('ingress');
    const budget = await scene.budget('ingress', { minAvailable: 1 });
    const isOut = async () => (await marks(node)).includes('label');
    await drain(node);
    await blockedBy(node, 'DisruptionBudget');
    const whileServing = await isOut();
    await sandbox.api.delete(budget);
    await reaches(node, 'Drained');
    expect([whileServing, await isOut()]).toEqual(expected);
    await command(node, 'Cancel');
    await undone(node);
  });
});

describe.concurrent('a workload that reacts to the cordon', () => {
  test('a pod under a budget that tolerates it, and lands once on the drained node, is evicted', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    await drain(node);
    await reaches(node, 'Drained');
    const spec = { tolerations: [{ operator: 'Exists' }] };
    await scene.deployment('typha', { spec });
    await scene.budget('typha', { maxUnavailable: 0 });
    const [landed] = await scene.pods({ node });
    await scene.node();
    // From here on the scheduler has a node that it likes better.
    await sandbox.api.patch(paths.node(node), { status: {}, metadata: { labels: { 'sandbox.test/scene': 'none' } } });

    expect((await remove(node)).status).toBe(403);
    await blockedBy(node, 'DisruptionBudget');
    await sandbox.api.patch(`/apis/policy/v1/namespaces/${scene.namespace}/poddisruptionbudgets/typha`, {
      spec: { maxUnavailable: 1 },
    });
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
    expect(await survives(landed)).toBe(false);
  });

  test('an operator that moves its primary only under a cordon gets one from a later request', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene.replicaSet('primary', { node });
    const budget = await scene.budget('primary', { minAvailable: 1 });
    await remove(node);
    await blockedBy(node, 'DisruptionBudget');
    await age(drainOf(node), 2 * HOUR);
    expect(reasonsOf(await reaches(node, 'Failed'))).toEqual(['DisruptionBudget']);
    await undone(node);

    // The operator has recovered.
    const stop = await sandbox.api.watch(`/api/v1/nodes?fieldSelector=metadata.name%3D${node}`, (_type, { spec }) => {
      if (spec.unschedulable) void sandbox.api.delete(budget);
    });
    await age(drainOf(node), 5 * MINUTE);
    await removed(node);
    stop();
  });
});
