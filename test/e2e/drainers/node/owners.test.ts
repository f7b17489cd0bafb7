/** What the owner of a pod can ask of a drain, and what they are told. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { behaviour, Child, paths, until, useSandbox, type Json } from '../../../sandbox/index.js';
import { drainSteps, HOUR, MINUTE } from '../../drain-steps.js';
import { drainOf, inPool, nodeSteps, pools } from '../../node-steps.js';

const sandbox = useSandbox({
  policy: {
    maxUnavailable: '100%',
    unmanagedPods: 'Evict',
    pools: pools({ brief: { maxNotice: '2s' } }),
    podRules: [{ ownerKinds: ['Job'], annotations: { team: 'ml' }, action: 'Wait', maxWait: '20m' }],
  },
});
const { remove, drain, change, command, reaches, blockedBy, status, plan, undone } = nodeSteps(sandbox);
const { age, coordinatorCatchesUp, survives } = drainSteps(sandbox);

const [NOTICE, EVICTION_TIME, READY] = ['notice', 'eviction-time', 'ready-to-evict'].map(
  (key) => `draingate.io/${key}`,
);
const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const annotate = (pod: Json, annotations: Json) => sandbox.api.patch(pod, { metadata: { annotations } });
const toldTime = (pod: Json): Promise<string> =>
  until('its eviction time', async () => (await sandbox.api.get(pod)).metadata.annotations[EVICTION_TIME]);
const minutesUntil = (time: string) => Math.round((Date.parse(time) - Date.now()) / MINUTE);

async function roomyNode(options?: Json) {
  const scene = await sandbox.scene();
  const [node] = await scene.nodes(2, options);
  return { scene, node };
}

async function podThatAsks(notice: string, drainSpec?: Json, options?: Json) {
  const { scene, node } = await roomyNode(options);
  const pod = await scene.pod('game', { node, annotations: { [NOTICE]: notice } });
  await drain(node, drainSpec);
  return { scene, node, pod };
}

describe.concurrent('a team with rights in one namespace', () => {
  test('reads on its pod and its budget which drain waits, until when, and what to do', async ({ expect }) => {
    const { scene, node } = await roomyNode();
    const { namespace } = scene;
    await scene.statefulSet('db', { node });
    await scene.budget('db', { maxUnavailable: 0 });
    const stopping = await scene.pod('web', { node, stopDelay: HOUR, spec: { terminationGracePeriodSeconds: 3600 } });
    await sandbox.kubectl('create', 'rolebinding', 'team', '-n', namespace, '--clusterrole=view', '--user=team');
    await drain(node);
    const { deadline } = await blockedBy(node, 'DisruptionBudget', 'Terminating');

    const fieldSelector = 'reason=HoldsDrain';
    const events = () => sandbox.api.list(`/api/v1/namespaces/${namespace}/events`, { fieldSelector });
    await expect.poll(events, { interval: 500 }).toHaveLength(2);
    for (const object of ['pod/db-0', 'pdb/db']) {
      const { stdout } = await sandbox.kubectl('describe', object, '-n', namespace, '--as=team');
      expect(stdout).toContain(`(Drain ${drainOf(node)}) waits for pod db-0 until ${deadline.slice(0, 19)}Z`);
      expect(stdout).toContain('relax the budget');
    }
    expect((await events()).map(({ involvedObject }) => involvedObject.uid)).not.toContain(stopping.metadata.uid);
  });

  test('is given the error of a budget that cannot count its pods, and the remedy that works', async ({ expect }) => {
    const { scene, node } = await roomyNode();
    const owner = await sandbox.api.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: scene.namespace, name: 'operator' },
    });
    const ownerReferences = [
      { apiVersion: 'v1', kind: 'ConfigMap', name: 'operator', uid: owner.metadata.uid, controller: true },
    ];
    await scene.pod('broker', { node, metadata: { ownerReferences } });
    await scene.pod('spare', {
      node: `${scene.namespace}-2`,
      labels: { app: 'broker' },
      metadata: { ownerReferences },
    });
    const budget = await sandbox.api.create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { namespace: scene.namespace, name: 'broker' },
      spec: { selector: { matchLabels: { app: 'broker' } }, maxUnavailable: 1 },
    });
    const failure = await until(
      'its error',
      async () => (await sandbox.api.get(budget)).status.conditions?.[0].message,
    );
    await drain(node);
    const { blockers } = await reaches(node, ({ blockers }) => blockers?.[0].message.includes('minAvailable'));
    expect(blockers[0].message).toContain(failure);
    expect(blockers[0].message).not.toContain('Add ready replicas');
    await sandbox.api.patch(budget, { spec: { maxUnavailable: null, minAvailable: 1 } });
    await reaches(node, 'Drained');
  });
});

describe.concurrent('a pod that asks for notice', () => {
  test('is told the time, and goes early only on an answer with that time', async ({ expect }) => {
    const { node, pod } = await podThatAsks('15m');
    const time = await toldTime(pod);
    expect(minutesUntil(time)).toBe(15);
    expect((await blockedBy(node, 'Notice')).blockers[0].message).toContain(time);
    await annotate(pod, { [READY]: '2020-01-01T00:00:00Z' });
    await coordinatorCatchesUp();
    expect(await survives(pod)).toBe(true);
    await annotate(pod, { [READY]: time });
    await reaches(node, 'Drained');
  });

  test('is evicted at that time, which maxNotice caps', async ({ expect }) => {
    const { node } = await podThatAsks('15m', undefined, inPool('brief'));
    const { notices, finishTime } = await reaches(node, 'Drained');
    expect(Date.parse(finishTime)).toBeGreaterThanOrEqual(Date.parse(notices[0].time));
  });

  test('gets half of the time that is left at most, and cannot move its own time', async ({ expect }) => {
    const { pod } = await podThatAsks('15m', { timeout: '10m' });
    const time = await toldTime(pod);
    expect(minutesUntil(time)).toBe(5);
    await annotate(pod, { [EVICTION_TIME]: '2099-01-01T00:00:00Z' });
    await expect.poll(() => toldTime(pod)).toBe(time);
  });

  test('is evicted one grace period before a Proceed deadline', async ({ expect }) => {
    const { node } = await podThatAsks('15m', { onTimeout: 'Proceed' });
    await blockedBy(node, 'Notice');
    await change(node, { timeout: '30s' });
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
  });

  test('loses the annotation when the drain is undone', async ({ expect }) => {
    const { node, pod } = await podThatAsks('15m');
    await toldTime(pod);
    await command(node, 'Cancel');
    await undone(node);
    expect((await sandbox.api.get(pod)).metadata.annotations).not.toHaveProperty([EVICTION_TIME]);
  });

  test('in words that are no duration gets the longest notice, and a warning', async ({ expect }) => {
    const { node, pod } = await podThatAsks('15 minutes');
    expect(minutesUntil(await toldTime(pod))).toBe(30);
    const { warnings } = await reaches(node, ({ warnings }) => warnings);
    expect(warnings).toMatchObject([{ reason: 'InvalidNotice', message: expect.stringContaining('"15 minutes"') }]);
  });

  test("can answer with the script and the rights of the manual's example", async ({ expect }) => {
    const page = readFileSync(new URL('../../../../docs/applications.md', import.meta.url), 'utf8');
    const example = /```yaml\n(# notice\.yaml\n[^`]+)```/.exec(page)![1];
    const { scene } = await roomyNode();
    const { namespace } = scene;
    expect((await sandbox.kubectl('apply', '-n', namespace, '-f', '-', { input: example })).stderr).toBe('');
    const [pod] = await until(
      'its pod',
      async () => (await scene.pods()).at(0)?.status.phase === 'Running' && scene.pods(),
    );
    const { nodeName, volumes, containers, serviceAccountName } = pod.spec;
    await drain(nodeName);
    const time = await toldTime(pod);

    // The kubelet's part: the Downward API's file and variable.
    const [{ path, fieldRef }] = volumes.find(({ downwardAPI }: Json) => downwardAPI).downwardAPI.items;
    expect(fieldRef.fieldPath).toBe(`metadata.annotations['${EVICTION_TIME}']`);
    const folder = join(sandbox.directory, namespace);
    mkdirSync(folder);
    writeFileSync(join(folder, path), time);
    const {
      command: [shell, ...args],
      volumeMounts,
    } = containers.at(-1);
    const script = new Child(
      shell,
      args.map((arg: string) => arg.replaceAll(volumeMounts[0].mountPath, folder)),
      {
        env: {
          PATH: `${sandbox.bin}:${process.env.PATH}`,
          KUBECONFIG: await sandbox.serviceAccountKubeconfig(namespace, serviceAccountName),
          KUBECACHEDIR: folder,
          POD: pod.metadata.name,
        },
      },
    );
    await reaches(nodeName, 'Drained');
    await script.kill();
  });
});

describe.concurrent('a drain waits for', () => {
  test('karpenter.sh/do-not-disrupt: 30m, until the pod is that old', async ({ expect }) => {
    const { scene, node } = await roomyNode();
    const pod = await scene.pod('render', { node, annotations: { 'karpenter.sh/do-not-disrupt': '30m' } });
    await drain(node);
    const end = new Date(Date.parse(pod.status.startTime) + 30 * MINUTE).toISOString().replace('.000', '');
    expect((await blockedBy(node, 'Waiting')).blockers[0].message).toContain(`until ${end}`);
    // Nothing but the time changes after this.
    const startTime = new Date(Date.now() - 30 * MINUTE + 2000).toISOString();
    await sandbox.api.patch(`${paths.pod(scene.namespace, 'render')}/status`, { status: { startTime } });
    await reaches(node, 'Drained');
  });

  test('a CI runner that is not safe to evict, and only warns of a server that says the same', async ({ expect }) => {
    const { scene, node } = await roomyNode();
    const annotations = { [SAFE_TO_EVICT]: 'false' };
    const runner = await scene.pod('runner', { node, annotations, spec: { restartPolicy: 'Never' } });
    await scene.pod('server', { node, annotations });
    await drain(node);
    expect((await blockedBy(node, 'Waiting')).warnings).toMatchObject([{ name: 'server', reason: 'NotSafeToEvict' }]);
    expect(await survives(runner)).toBe(true);
    await annotate(runner, { [behaviour.phase]: 'Succeeded' });
    await reaches(node, 'Drained');
  });

  test('the pods that a rule names by owner and annotation, for its maxWait', async ({ expect }) => {
    const { scene, node } = await roomyNode();
    const annotations = { team: 'ml' };
    await Promise.all([
      scene.job('train', { node, annotations }),
      scene.job('report', { node }),
      scene.deployment('serve', { node, annotations }),
    ]);
    await drain(node);
    expect((await blockedBy(node, 'Waiting')).blockers[0].name).toMatch(/^train/);
    await age(drainOf(node), 20 * MINUTE);
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete' });
  });
});

test.concurrent('a plan warns of a Job that an eviction would fail', async ({ expect }) => {
  const { scene, node } = await roomyNode();
  const podFailurePolicy = { rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }] };
  await Promise.all([
    scene.job('a-once', { node, workloadSpec: { backoffLimit: 0 } }),
    scene.job('b-prepared', { node, workloadSpec: { backoffLimit: 0, podFailurePolicy } }),
    scene.job('c-retried', { node }),
  ]);
  const warnings = [{ reason: 'JobFails', message: expect.stringMatching(/Job a-once fails.*work is lost/) }];
  expect(await plan(node)).toMatchObject({ code: 0, pods: [{ warnings }, { warnings: [] }, { warnings: [] }] });
  await drain(node);
  expect(await reaches(node, 'Drained')).toMatchObject({ warnings });
});

test.concurrent('a pod that is stopping within its grace period is progress, with no remedy', async ({ expect }) => {
  const { scene, node } = await roomyNode();
  await scene.pod('web', { node, stopDelay: HOUR, spec: { terminationGracePeriodSeconds: 3600 } });
  await remove(node);
  await reaches(node, ({ blockers }) => blockers?.[0].message.startsWith('Stopping'));
  expect((await status(node)).blockers).toMatchObject([{ name: 'web', reason: 'Terminating', progress: true }]);
  const ask = async () => (await remove(node)).body.message;
  await expect.poll(ask).toContain(`Stopping: pod ${scene.namespace}/web.`);
  const { stdout } = await sandbox.cli('status', `node/${node}`);
  expect(stdout).toContain('1 pod left');
  expect(`${await ask()} ${stdout}`).not.toMatch(/Terminating|Blocked|If it stays/i);
});

test('a restart does not move the time of a notice', async ({ expect }) => {
  const { node, pod } = await podThatAsks('15m');
  const time = await toldTime(pod);
  await sandbox.replicas.shutDown();
  await annotate(pod, { [EVICTION_TIME]: null, [NOTICE]: '20m' });
  await sandbox.replicas.start();
  expect(await toldTime(pod)).toBe(time);
  await annotate(pod, { [READY]: time });
  await reaches(node, 'Drained');
});
