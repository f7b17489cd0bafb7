import { describe, test } from 'vitest';
import {
  behaviour,
  isReady,
  paths,
  serviceAccountUser,
  sleep,
  until,
  useSandbox,
  type Json,
} from '../../../sandbox/index.js';
import { drainOf, inPool, LOAD_BALANCER_LABEL, nodeSteps, pools, reasonsOf } from '../../node-steps.js';
import { useOtherWebhook } from '../../other-webhook.js';

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  policy: {
    maxUnavailable: '100%',
    unmanagedPods: 'Evict',
    pools: pools({ strict: { unmanagedPods: 'Block', emptyDirPods: 'Block' } }),
  },
});
const webhook = useOtherWebhook(sandbox);
const { remove, marks, cordon, drain, command, reaches, blockedBy, expire, undone } = nodeSteps(sandbox);

const times = (count: number, reason: string) => Array<string>(count).fill(reason);
const namesOf = (pods: Json[]) => pods.map(({ metadata }) => metadata.name);
const annotate = (pod: Json, annotations: Json) => sandbox.api.patch(pod, { metadata: { annotations } });

/** A node, and the Eviction calls for its scene's pods as the API server receives them. */
async function watchedNode(options?: Json) {
  const scene = await sandbox.scene();
  const node = await scene.node(options);
  const seen = { calls: [] as Json[], inFlight: 0, peak: 0, answer: (() => undefined) as (request: Json) => Json };
  webhook.set(scene.namespace, async (request) => {
    seen.calls.push({ ...request, time: Date.now() });
    seen.peak = Math.max(seen.peak, ++seen.inFlight);
    const status = await seen.answer(request);
    seen.inFlight--;
    return status;
  });
  return { scene, node, seen, called: (): string[] => seen.calls.map(({ name }) => name) };
}

/** Ten pods that a budget holds and, last by name, a free one. No call is answered before `release`. */
async function crowdedNode() {
  const watched = await watchedNode();
  const { scene, node, seen } = watched;
  await Promise.all([scene.replicaSet('held', { node, replicas: 10 }), scene.pod('z-free', { node })]);
  await scene.budget('held', { maxUnavailable: 0 });
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  seen.answer = () => released;
  await drain(node);
  await blockedBy(node, ...times(5, 'Evicting'), ...times(6, 'NeverAttempted'));
  return { ...watched, release };
}

describe.concurrent('five slots, ten blocked pods and a free one', () => {
  test('the free pod goes before any retry, and only the blocked pods blame the budget', async ({ expect }) => {
    const { scene, node, seen, called, release } = await crowdedNode();
    await until('five calls', () => seen.inFlight === 5);
    release();
    await blockedBy(node, ...times(10, 'DisruptionBudget'));
    await until('retries', () => seen.calls.length > 21);
    const beforeFree = called().slice(0, called().indexOf('z-free'));
    expect(called().filter((name) => name === 'z-free')).toHaveLength(1);
    expect(new Set(beforeFree).size).toBe(beforeFree.length);

    const { phase, blockers } = await expire(node);
    expect(phase).toBe('Failed');
    expect(seen.peak).toBe(5);
    expect(blockers.map(({ name }: Json) => name)).toEqual(namesOf(await scene.pods()));
    for (const { reason, message } of blockers) {
      expect(reason).toBe('DisruptionBudget');
      expect(message).toMatch(/budget held needs 10 healthy pods.*relax the budget/);
    }
  });

  test('a pod that got no call by the deadline says so, and gets none afterwards', async ({ expect }) => {
    const { scene, node, seen, called, release } = await crowdedNode();
    await until('five calls', () => seen.inFlight === 5);
    const status = await expire(node);
    release();
    expect(reasonsOf(status)).toEqual([...times(5, 'Evicting'), ...times(6, 'NeverAttempted')]);
    await undone(node);
    expect(called().sort()).toEqual(status.blockers.slice(0, 5).map(({ name }: Json) => name));
    expect(await scene.pods()).toHaveLength(11);
  });
});

describe.concurrent('a reply to an eviction', () => {
  test("201: one call, bound to the pod's UID, with the pod's own grace period", async ({ expect }) => {
    const { scene, node, seen } = await watchedNode();
    const pod = await scene.pod('slow', { node, stopDelay: 3_600_000, spec: { terminationGracePeriodSeconds: 3600 } });
    await drain(node);
    const { blockers } = await reaches(node, ({ blockers }) => blockers?.[0].message.includes('grace period 3600 s'));
    expect(blockers).toMatchObject([{ name: 'slow', reason: 'Terminating' }]);
    expect((await remove(node)).status).toBe(403);
    expect((await sandbox.api.get(pod)).metadata.deletionGracePeriodSeconds).toBe(3600);
    await annotate(pod, { [behaviour.stopDelay]: '0' });
    await reaches(node, 'Drained');
    expect(seen.calls.map(({ object }) => object.deleteOptions)).toEqual([
      { preconditions: { uid: pod.metadata.uid } },
    ]);
  });

  test('404: a pod that is already gone is no obstacle', async ({ expect }) => {
    const { scene, node, seen, called } = await watchedNode();
    const pod = await scene.pod('quick', { node });
    seen.answer = async () => void (await sandbox.api.delete(pod, { gracePeriodSeconds: 0 }));
    await drain(node);
    await reaches(node, 'Drained');
    expect(called()).toEqual(['quick']);
  });

  test.for([
    ['elsewhere is left alone', 1],
    ['on the same node is evicted as well', 2],
  ] as const)("409: a new pod with the old one's name %s", async ([, calls], { expect }) => {
    const { scene, node, seen } = await watchedNode();
    const [pod, spare] = await Promise.all([scene.pod('db-0', { node }), scene.node()]);
    // A second pod keeps the drain going while the name changes hands.
    const slow = await scene.pod('slow', { node, stopDelay: 30_000 });
    let successor: Json;
    seen.answer = async ({ object }) => {
      if (object.deleteOptions.preconditions.uid !== pod.metadata.uid) return;
      await sandbox.api.delete(pod, { gracePeriodSeconds: 0 });
      successor = await scene.pod('db-0', { node: calls === 1 ? spare : node, wait: false });
    };
    await drain(node);
    await until('the successor', () => successor && seen.inFlight === 0);
    await annotate(slow, { [behaviour.stopDelay]: '0' });
    await reaches(node, 'Drained');
    expect(seen.calls.filter(({ name }) => name === 'db-0')).toHaveLength(calls);
    expect((await scene.pods()).map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp])).toEqual(
      calls === 1 ? [[successor.metadata.uid, undefined]] : [],
    );
  });

  test('429 from a budget: pods leave as it makes room, and it is never broken', async ({ expect }) => {
    const { scene, node } = await watchedNode();
    await scene.node();
    await scene.deployment('web', { node, replicas: 4, startDelay: 200 });
    await scene.budget('web', { maxUnavailable: 1 });
    const serving = new Set<string>();
    const counts: number[] = [];
    const stop = await sandbox.api.watch(paths.pod(scene.namespace), (type, pod) => {
      if (type !== 'DELETED' && isReady(pod) && !pod.metadata.deletionTimestamp) serving.add(pod.metadata.uid);
      else if (serving.delete(pod.metadata.uid)) counts.push(serving.size);
    });
    await drain(node);
    await reaches(node, 'Drained');
    await expect.poll(() => counts).toEqual([3, 3, 3, 3]);
    stop();
  });

  test('429 from somebody else: Retry-After is honoured, and no budget is blamed', async ({ expect }) => {
    const { scene, node, seen } = await watchedNode();
    await scene.pod('web', { node });
    await scene.budget('web', { minAvailable: 0 });
    seen.answer = () => ({ code: 429, message: 'slow down', details: { retryAfterSeconds: 2 } });
    await drain(node);
    expect((await blockedBy(node, 'EvictionDenied')).blockers[0].message).toContain('slow down');
    seen.answer = () => undefined;
    await reaches(node, 'Drained');
    expect(seen.calls[1].time - seen.calls[0].time).toBeGreaterThanOrEqual(1990);
  });

  test.for([400, 403, 404, 409, 500])(
    '%i from another webhook: shown as text, and retried',
    async (code, { expect }) => {
      const { scene, node, seen } = await watchedNode();
      await scene.pod('broker', { node });
      seen.answer = () => ({ code, message: 'will be\n\u001b[31mrolled by its operator' });
      await drain(node);
      const { blockers } = await blockedBy(node, 'EvictionDenied');
      expect(blockers[0].message).toContain('"evictions.other.test" denied the request: will be  [31mrolled by its');
      seen.answer = () => undefined;
      expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
    },
  );

  test('403 in a terminating namespace: the pod is left to go with it', async ({ expect }) => {
    const { scene, node } = await watchedNode();
    const pod = await scene.pod('web', { node, stopDelay: 30_000 });
    await sandbox.api.delete(`/api/v1/namespaces/${scene.namespace}`);
    await drain(node);
    expect(reasonsOf(await reaches(node, ({ blockers }) => blockers?.[0].reason.match(/Terminating|Denied/)))).toEqual([
      'Terminating',
    ]);
    await annotate(pod, { [behaviour.stopDelay]: '0' });
    await reaches(node, 'Drained');
  });

  test('500 for two budgets on one pod: both are named', async ({ expect }) => {
    const { scene, node } = await watchedNode();
    await scene.pod('web', { node });
    await scene.budget('web', { minAvailable: 0 });
    const everything = await scene.budget('web', { minAvailable: 0, selector: {} }, 'everything');
    await drain(node);
    const status = await reaches(node, ({ blockers }) => blockers?.[0].message.includes('(everything, web)'));
    expect(reasonsOf(status)).toEqual(['MultipleBudgets']);
    await sandbox.api.delete(everything);
    await reaches(node, 'Drained');
  });
});

describe.concurrent('a drain', () => {
  test('leaves mirror pods, DaemonSet pods, finished pods and pods labelled skip', async ({ expect }) => {
    const { scene, node, called } = await watchedNode();
    const { uid } = (await sandbox.api.get(paths.node(node))).metadata;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name: node, uid, controller: true }];
    await Promise.all([
      scene.daemonSet('agent'),
      scene.pod('mirror', { node, annotations: { 'kubernetes.io/config.mirror': 'x' }, metadata: { ownerReferences } }),
      scene.pod('succeeded', { node, phase: 'Succeeded' }),
      scene.pod('failed', { node, phase: 'Failed' }),
      scene.pod('skipped', { node, labels: { 'cluster.x-k8s.io/drain': 'skip' } }),
      scene.pod('pending', { node, phase: 'Pending' }),
    ]);
    await drain(node);
    await reaches(node, 'Drained');
    expect(called()).toEqual(['pending']);
    expect(await scene.pods()).toHaveLength(5);
  });

  test('waits for pods that must not be evicted, and evicts their neighbours', async ({ expect }) => {
    const { scene, node, called } = await watchedNode(inPool('strict'));
    await Promise.all([
      scene.pod('bare', { node }),
      scene.replicaSet('cache', { node, spec: { volumes: [{ name: 'data', emptyDir: {} }] } }),
      scene.replicaSet('batch', { node, labels: { 'cluster.x-k8s.io/drain': 'wait-completed' } }),
      scene.replicaSet('render', { node, annotations: { 'karpenter.sh/do-not-disrupt': 'true' } }),
      scene.replicaSet('web', { node }),
    ]);
    const [bare, batch, cache, render, web] = await scene.pods();
    await drain(node);
    await blockedBy(node, 'Unmanaged', 'LocalData', 'Waiting', 'Waiting');
    await Promise.all([
      sandbox.api.delete(bare),
      sandbox.api.delete(cache),
      annotate(batch, { [behaviour.phase]: 'Succeeded' }),
      annotate(render, { 'karpenter.sh/do-not-disrupt': null }),
    ]);
    await reaches(node, 'Drained');
    expect(called()).toEqual(namesOf([web, render]));
  });

  test('evicts system-critical pods only once the ordinary ones have gone', async ({ expect }) => {
    const { scene, node, called } = await watchedNode();
    await scene.pod('dns', { node, spec: { priorityClassName: 'system-cluster-critical' } });
    const web = await scene.pod('web', { node, stopDelay: 30_000 });
    await drain(node);
    const { blockers } = await blockedBy(node, 'Terminating', 'NeverAttempted');
    expect(blockers[1]).toMatchObject({ name: 'dns', message: expect.stringContaining('earlier tier') });
    await annotate(web, { [behaviour.stopDelay]: '0' });
    await reaches(node, 'Drained');
    expect(called()).toEqual(['web', 'dns']);
  });

  test.for([
    ['every taint', { operator: 'Exists' }],
    ['the cordon', { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }],
  ] as const)(
    'evicts a pod that tolerates %s three times, and leaves it once it keeps landing',
    async ([, toleration], { expect }) => {
      const { scene, node, called } = await watchedNode();
      await scene.replicaSet('limpet', { node, stopDelay: 1000, spec: { tolerations: [toleration] } });
      await drain(node);
      expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
      await expect.poll(() => scene.pods({ node })).toHaveLength(1);
      expect(called()).toHaveLength(3);
      await expect.poll(async () => (await remove(node)).status).toBe(200);
    },
  );

  test('is held by a returning pod that a budget covers', async ({ expect }) => {
    const { scene, node, called } = await watchedNode();
    await scene.replicaSet('limpet', { node, stopDelay: 2000, spec: { tolerations: [{ operator: 'Exists' }] } });
    await scene.budget('limpet', { maxUnavailable: 1 });
    await drain(node);
    expect((await blockedBy(node, 'KeepsReturning')).blockers[0].message).toContain('budget limpet');
    expect((await remove(node)).status).toBe(403);
    expect(new Set(called()).size).toBe(3);
  });

  test('stops evicting for a controller that binds its pods to the node itself', async ({ expect }) => {
    const { scene, node, called } = await watchedNode();
    await scene.replicaSet('pinned', { stopDelay: 2000, spec: { nodeName: node } });
    await drain(node);
    expect((await blockedBy(node, 'KeepsReturning')).blockers[0].message).toContain('nodeName');
    expect(called().length).toBeGreaterThanOrEqual(3);
  });

  test('evicts pods that land late, however many one controller sends', async ({ expect }) => {
    const { scene, node } = await watchedNode();
    const slow = await scene.pod('slow', { node, stopDelay: 30_000 });
    await scene.replicaSet('late', { replicas: 6, wait: false, neverReady: true, spec: { schedulerName: 'behind' } });
    const late = await until('six pods', async () => (await scene.pods({ app: 'late' })).at(5) && scene.pods());
    await drain(node);
    await blockedBy(node, 'Terminating');
    // A scheduler that has not seen the cordon yet.
    for (const name of namesOf(late.slice(0, 6))) {
      const binding = { apiVersion: 'v1', kind: 'Binding', metadata: { name }, target: { kind: 'Node', name: node } };
      const { status } = await sandbox.api.request('POST', `${paths.pod(scene.namespace, name)}/binding`, binding);
      expect(status).toBe(201);
      await sleep(50);
    }
    await annotate(slow, { [behaviour.stopDelay]: '0' });
    await reaches(node, 'Drained');
    expect(await scene.pods({ node })).toEqual([]);
  });

  test('names a stuck finalizer, and does not strip it even by force', async ({ expect }) => {
    const { scene, node } = await watchedNode();
    const metadata = { finalizers: ['example.com/backup'] };
    const pod = await scene.pod('stuck', { node, metadata, spec: { terminationGracePeriodSeconds: 0 } });
    sandbox.kubelets.stop(node);
    await drain(node);
    await reaches(node, ({ blockers }) => blockers?.[0].message.includes('example.com/backup'));
    expect(await expire(node, 'Force')).toMatchObject({ outcome: 'Forced', blockers: [{ reason: 'Terminating' }] });
    expect((await sandbox.api.get(pod)).metadata.finalizers).toEqual(['example.com/backup']);
  });

  test('is not held by the finalizer of a pod that its kubelet has finished with', async ({ expect }) => {
    const { scene, node } = await watchedNode();
    const pod = await scene.pod('done', { node, metadata: { finalizers: ['example.com/backup'] } });
    await drain(node);
    await reaches(node, 'Drained');
    expect(await sandbox.api.get(pod)).toMatchObject({ metadata: { deletionGracePeriodSeconds: 0 } });
  });

  test('says how to let an unready pod past its budget', async ({ expect }) => {
    const { scene, node } = await watchedNode();
    await scene.replicaSet('sick', { node, neverReady: true });
    const budget = await scene.budget('sick', { minAvailable: 1 });
    await drain(node);
    const { blockers } = await blockedBy(node, 'DisruptionBudget');
    expect(blockers[0].message).toContain('unhealthyPodEvictionPolicy: AlwaysAllow');
    await sandbox.api.patch(budget, { spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' } });
    await reaches(node, 'Drained');
  });

  test('waits for a volume to detach, but not for that of a pod which stays', async ({ expect }) => {
    const { scene, node } = await watchedNode();
    const volumes = [await scene.claim('logs', { csi: { driver: 'disk.test', volumeHandle: 'logs' } })];
    await scene.pod('agent', { node, labels: { 'cluster.x-k8s.io/drain': 'skip' }, spec: { volumes } });
    const attach = (...handles: string[]) => {
      const volumesAttached = handles.map((id) => ({ name: `kubernetes.io/csi/disk.test^${id}`, devicePath: '' }));
      return sandbox.api.patch(`${paths.node(node)}/status`, { status: { volumesAttached } });
    };
    await attach('logs', 'old-logs');
    expect((await remove(node)).status).toBe(403);
    const { blockers } = await blockedBy(node, 'VolumeAttached');
    expect(blockers).toMatchObject([{ kind: 'Volume', name: 'kubernetes.io/csi/disk.test^old-logs' }]);
    await attach('logs');
    await reaches(node, 'Drained');
  });

  test("leaves somebody else's cordon and load-balancer label when it is undone", async ({ expect }) => {
    const { scene, node } = await watchedNode({ labels: { pool: 'strict', [LOAD_BALANCER_LABEL]: 'mine' } });
    await Promise.all([scene.pod('bare', { node }), cordon(node)]);
    await drain(node);
    await blockedBy(node, 'Unmanaged');
    await command(node, 'Cancel');
    await undone(node, ['cordon', 'label']);
    expect((await sandbox.api.get(paths.node(node))).metadata.labels[LOAD_BALANCER_LABEL]).toBe('mine');
  });

  test("ends with somebody else's uncordon, and does not cordon again", async ({ expect }) => {
    const { scene, node } = await watchedNode(inPool('strict'));
    await scene.pod('bare', { node });
    await drain(node);
    await blockedBy(node, 'Unmanaged');
    await cordon(node, false);
    const status = await reaches(node, ({ phase, held }) => phase === 'Cancelled' && !held);
    expect(status).toMatchObject({ reason: 'Revoked', attempt: 1 });
    expect(await marks(node)).toEqual([]);
  });

  test.for([
    ['cordon', 'draingate.io/held', 0],
    ['proof', 'draingate.io/drained', 1],
  ] as const)('shows a refusal of its %s, and goes on once that is lifted', async ([, key, calls], { expect }) => {
    const { scene, node, called } = await watchedNode({ labels: { watched: 'true' } });
    await scene.pod('web', { node });
    webhook.set(node, ({ userInfo, object }) =>
      userInfo.username === serviceAccountUser && object.metadata.annotations?.[key]
        ? { code: 403, message: 'change freeze' }
        : undefined,
    );
    await drain(node);
    expect((await blockedBy(node, 'WriteRefused')).blockers[0].message).toContain('change freeze');
    expect(called()).toHaveLength(calls);
    expect((await remove(node)).status).toBe(403);
    webhook.delete(node);
    expect((await reaches(node, 'Drained')).error).toBeUndefined();
  });

  test('keeps its Drain until an undo that is refused has gone through', async ({ expect }) => {
    const { node } = await watchedNode({ labels: { watched: 'true' } });
    await drain(node);
    await reaches(node, 'Drained');
    webhook.set(node, ({ object }) => (object.spec.unschedulable ? undefined : { code: 403, message: 'frozen' }));
    await sandbox.api.delete(paths.drain(drainOf(node)));
    await reaches(node, ({ error }) => error?.includes('frozen'));
    webhook.delete(node);
    await expect.poll(() => sandbox.api.find(paths.drain(drainOf(node)))).toBeUndefined();
    expect(await marks(node)).toEqual([]);
  });
});

test('hundreds of blockers with the longest names are capped in the status and in the denial', async ({ expect }) => {
  const scene = await sandbox.scene('n'.repeat(63));
  const node = await scene.node({ name: 'w'.repeat(253), ...inPool('strict') });
  const names = Array.from({ length: 220 }, (_, index) => `${1000 + index}`.padEnd(253, 'p'));
  await Promise.all(names.map((name) => scene.pod(name, { node, wait: false, startDelay: 3_600_000 })));
  await remove(node);
  const { blockers } = await reaches(node, ({ moreBlockers }) => moreBlockers === 170);
  expect(blockers.map(({ name }: Json) => name)).toEqual(names.slice(0, 50));
  const ask = async () => (await remove(node)).body.message;
  await expect.poll(ask).toContain('220 pods left');
  expect(await ask()).toMatch(new RegExp(`^.{0,4000}See: draingate status drain/${drainOf(node)}$`));
  expect(await expire(node, 'Proceed')).toMatchObject({ outcome: 'TimedOut', moreBlockers: 170 });
  await expect.poll(async () => (await remove(node)).status).toBe(200);
});
