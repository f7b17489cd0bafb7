/** Drains in a cluster that has nowhere to put the pods. */
import { describe, test } from 'vitest';
import { paths, until, useSandbox, type Json, type Scene } from '../../../sandbox/index.js';
import { drainSteps } from '../../drain-steps.js';
import { drainOf, nodeSteps, pools } from '../../node-steps.js';
import { isServing, pending, watchServing } from './serving.js';

const sandbox = useSandbox({
  policy: {
    maxUnavailable: '100%',
    pools: pools({ warned: { noRoom: 'Warn' }, unsurged: { surge: false }, bound: { nodeBoundPods: 'Block' } }),
  },
});
const { remove, drain, change, command, reaches, blockedBy, status, plan, undone } = nodeSteps(sandbox);
const { coordinatorCatchesUp, survives } = drainSteps(sandbox);

const small = (pool = 'other') => ({ labels: { pool }, resources: { cpu: '2', memory: '4Gi' } });
const FILLS_A_NODE = { requests: { cpu: '1500m' } };

/** As many nodes as replicas, with one on each. */
async function fullCluster(replicas: number, pool?: string, kind: 'deployment' | 'statefulSet' = 'deployment') {
  const scene = await sandbox.scene();
  const nodes = await scene.nodes(replicas, small(pool));
  await scene[kind]('web', { replicas, startDelay: 500, ...FILLS_A_NODE });
  return { scene, nodes };
}

describe.concurrent('with no spare node', () => {
  test('Warn evicts, and says so in the plan, the command, the status and an Event', async ({ expect }) => {
    const { scene, nodes } = await fullCluster(4, 'warned');
    const warning = { reason: 'NoRoom', message: expect.stringContaining('3 nodes short of CPU') };
    expect(await plan(nodes[0])).toMatchObject({ code: 0, pods: [{ action: 'Evict', warnings: [warning] }] });

    const { code, stdout } = await sandbox.cli('drain', nodes.slice(0, 3));
    expect(code).toBe(0);
    expect(stdout.match(/Warning: pod \S+: NoRoom/g)).toHaveLength(3);
    expect((await status(nodes[2])).warnings).toMatchObject([{ kind: 'Pod', reason: 'NoRoom' }]);
    await expect.poll(() => pending(scene)).toHaveLength(3);
    const fieldSelector = `involvedObject.name=${drainOf(nodes[0])},reason=NoRoom`;
    await expect.poll(() => sandbox.api.list('/api/v1/events', { fieldSelector })).toMatchObject([{ type: 'Warning' }]);
  });

  test.for(['deployment', 'statefulSet'] as const)(
    'Pace keeps three of the four pods of a %s ready, and goes on when nodes are added',
    async (kind, { expect }) => {
      const { scene, nodes } = await fullCluster(4, 'paced', kind);
      const seen = await watchServing(sandbox, scene);
      const leaving = nodes.slice(0, 3);
      await Promise.all(leaving.map((node) => remove(node)));
      const states = async () =>
        (await Promise.all(leaving.map(status))).map((each) => each?.blockers?.[0].reason ?? each?.phase).sort();
      await expect.poll(states).toEqual(['Drained', 'NoRoom', 'NoRoom']);
      await expect.poll(() => pending(scene)).toHaveLength(1);
      const { blockers } = (await Promise.all(leaving.map(status))).find((each) => each.blockers);
      expect(blockers[0].message).toMatch(/short of CPU.*only one pod waiting.*Add a node/);

      await scene.node(small('paced'));
      await expect.poll(states).toEqual(['Drained', 'Drained', 'NoRoom']);
      await expect.poll(async () => (await scene.pods()).filter(isServing)).toHaveLength(3);
      expect(seen.fewest).toBe(3);
      await scene.nodes(2, small('paced'));
      await expect.poll(states).toEqual(['Drained', 'Drained', 'Drained']);
      seen.stop();
    },
  );

  test("Pace starts a replacement for a workload's last ready pod, though surge is off", async ({ expect }) => {
    const { scene, nodes } = await fullCluster(1, 'unsurged');
    const seen = await watchServing(sandbox, scene);
    expect((await plan(nodes[0])).pods).toMatchObject([{ action: 'Surge' }]);
    await drain(nodes[0]);
    expect((await blockedBy(nodes[0], 'Surging')).blockers[0].message).toContain('last ready pod');
    await expect.poll(() => pending(scene)).toHaveLength(1);
    await scene.node(small());
    expect((await reaches(nodes[0], 'Drained')).warnings).toBeUndefined();
    expect(seen.fewest).toBe(1);
    seen.stop();
  });

  test('Pace holds a last ready pod that cannot be surged, until a Drain says Warn', async ({ expect }) => {
    const { scene, nodes } = await fullCluster(1, 'paced', 'statefulSet');
    const [[node], [pod]] = [nodes, await scene.pods()];
    expect(await plan(node)).toMatchObject({ code: 3, pods: [{ action: 'Block', reason: 'NoRoom' }] });
    expect((await plan(node, '--no-room', 'Warn')).code).toBe(0);
    await drain(node);
    await blockedBy(node, 'NoRoom');
    await coordinatorCatchesUp();
    expect(await survives(pod)).toBe(true);
    await change(node, { noRoom: 'Warn' });
    expect((await reaches(node, 'Drained')).warnings).toMatchObject([{ name: 'web-0', reason: 'NoRoom' }]);
  });

  test("a Drain's own Pace ends with its attempt", async ({ expect }) => {
    const { nodes } = await fullCluster(1, 'warned', 'statefulSet');
    expect((await sandbox.cli('drain', nodes[0], '--no-room', 'Pace', '--no-wait')).code).toBe(0);
    await blockedBy(nodes[0], 'NoRoom');
    await command(nodes[0], 'Cancel');
    await undone(nodes[0]);
    await until('the node to go', async () => (await remove(nodes[0])).status === 200, { interval: 500 });
    expect(await status(nodes[0])).toMatchObject({ attempt: 2, choices: {} });
    expect((await status(nodes[0])).choices.noRoom).toBeUndefined();
  });

  test('a held pod is evicted one grace period before a Force deadline, and so stops in order', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node(small('paced'));
    await scene.statefulSet('db', { spec: { terminationGracePeriodSeconds: 600 } });
    await drain(node, { onTimeout: 'Force', timeout: '1h' });
    await blockedBy(node, 'NoRoom');
    await change(node, { timeout: '9m' });
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'Complete', warnings: [{ reason: 'NoRoom' }] });
  });
});

describe.concurrent('room that is there', () => {
  test('holds nothing up and brings no warning', async ({ expect }) => {
    const { scene, nodes } = await fullCluster(2, 'paced', 'statefulSet');
    await scene.node(small());
    await drain(nodes[0]);
    expect((await reaches(nodes[0], 'Drained')).warnings).toBeUndefined();
  });

  test('is not promised to two drains', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [first, second] = await scene.nodes(2, small('paced'));
    await scene.statefulSet('a', { node: first, stopDelay: 600_000, ...FILLS_A_NODE });
    await scene.statefulSet('b', { node: second, ...FILLS_A_NODE });
    await scene.node(small());
    expect((await plan(second)).pods).toMatchObject([{ action: 'Evict', warnings: [{ reason: 'Downtime' }] }]);
    await drain(first);
    await blockedBy(first, 'Terminating');
    expect((await plan(second)).pods).toMatchObject([{ action: 'Block', reason: 'NoRoom' }]);
    await drain(second);
    await blockedBy(second, 'NoRoom');
  });
});

describe.concurrent('the check counts as the scheduler does', () => {
  const ZONE = 'topology.kubernetes.io/zone';

  test('a quantity such as 1.125G', async ({ expect }) => {
    const { scene, nodes } = await fullCluster(1, 'paced', 'statefulSet');
    const other = await scene.node(small());
    await scene.pod('odd', { node: other, requests: { memory: '1.125G' } });
    expect((await sandbox.cli('plan', '--together', nodes[0])).code).toBe(0);
    await drain(nodes[0]);
    await reaches(nodes[0], 'Drained');
  });

  test("a resource that the pod's own node does not advertise", async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2, small());
    const resources = { limits: { 'example.com/managed-by-an-extender': '1' } };
    await scene.statefulSet('db', {
      spec: { nodeName: node, containers: [{ name: 'db', image: 'simulated', resources }] },
    });
    expect((await plan(node)).pods).toMatchObject([{ action: 'Evict', warnings: [{ reason: 'Downtime' }] }]);
  });

  test('a pod whose resize is infeasible, by what it runs with', async ({ expect }) => {
    const { scene, nodes } = await fullCluster(1, 'paced', 'statefulSet');
    const pod = await scene.pod('resized', { node: await scene.node(small()), requests: { cpu: '100' } });
    expect((await plan(nodes[0])).pods).toMatchObject([{ reason: 'NoRoom' }]);
    const status = {
      resize: 'Infeasible',
      conditions: [...pod.status.conditions, { type: 'PodResizePending', status: 'True', reason: 'Infeasible' }],
      containerStatuses: [{ ...pod.status.containerStatuses[0], resources: { requests: { cpu: '100m' } } }],
    };
    const { status: stored } = await sandbox.api.patch(`${paths.pod(scene.namespace, 'resized')}/status`, { status });
    // Before Kubernetes 1.33 the API server drops these fields, and the scheduler goes by the spec.
    const action = stored.containerStatuses[0].resources ? 'Evict' : 'Block';
    expect((await plan(nodes[0])).pods).toMatchObject([{ action }]);
  });

  test.for([
    ['under a closed budget', { replicas: 2, budget: { minAvailable: 2 } }, 'which budget small protects'],
    ['that is the last ready one of its workload', { replicas: 1 }, 'the last ready pod of its workload'],
  ] as const)('no room is had by preempting a pod %s', async ([, { replicas, budget }, why]: Json, { expect }) => {
    const scene = await sandbox.scene();
    const metadata = { name: `high-${scene.namespace}` };
    await sandbox.api.create({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata, value: 1000 });
    const node = await scene.node(small());
    await scene.statefulSet('important', { spec: { priorityClassName: metadata.name }, ...FILLS_A_NODE });
    await scene.nodes(replicas, small());
    const deployment = await scene.deployment('small', { replicas, ...FILLS_A_NODE });
    const closed = budget && (await scene.budget('small', budget));
    await drain(node);
    const { blockers } = await blockedBy(node, 'NoRoom');
    expect(blockers[0].message).toMatch(new RegExp(`would preempt pod ${scene.namespace}/small-\\S+, ${why}`));
    await sandbox.api.delete(closed ?? deployment);
    await reaches(node, 'Drained');
  });

  test('a topology spread over three zones of one node lets one pod wait at a time', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await Promise.all(['a', 'b', 'c'].map((zone) => scene.node({ labels: { [ZONE]: zone } })));
    const spread = {
      topologyKey: ZONE,
      maxSkew: 1,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'web' } },
    };
    await scene.deployment('web', { replicas: 9, spec: { topologySpreadConstraints: [spread] } });
    const seen = await watchServing(sandbox, scene);
    await drain(node);
    const { blockers, warnings } = await blockedBy(node, 'NoRoom', 'NoRoom');
    expect(blockers[0].message).toContain(`2 nodes ruled out by its topology spread on ${ZONE}`);
    expect(warnings).toMatchObject([{ reason: 'NoRoom' }]);
    await expect.poll(() => pending(scene)).toHaveLength(1);
    await coordinatorCatchesUp();
    expect(seen.stop()).toBe(8);
    await scene.node({ labels: { [ZONE]: 'a' } });
    await reaches(node, 'Drained');
  });
});

describe.concurrent('a block names what is short', () => {
  const ZONE = 'topology.kubernetes.io/zone';
  const inZoneA = {
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['a'] }] }] },
  };

  test.for([
    ['memory', async () => ({ requests: { memory: '8Gi' } }), '1 node short of memory'],
    [
      'a selector',
      async () => ({ spec: { nodeSelector: { [ZONE]: 'a' } } }),
      `not matching its nodeSelector ${ZONE}=a`,
    ],
    [
      'a zone',
      async (scene: Scene) => {
        const volume = await scene.claim('data', {
          csi: { driver: 'zonal.test', volumeHandle: 'data' },
          nodeAffinity: inZoneA,
        });
        return { spec: { volumes: [volume] } };
      },
      `-data is (${ZONE} In a)`,
    ],
  ] as const)('%s', async ([, shape, text], { expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node({ labels: { pool: 'paced', [ZONE]: 'a' } });
    await scene.statefulSet('db', await shape(scene));
    await scene.node(small());
    await drain(node);
    expect((await blockedBy(node, 'NoRoom')).blockers[0].message).toContain(text);
  });
});

describe.concurrent('a pod on a local volume', () => {
  async function nodeWithLocalData(pool: string) {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2, small(pool));
    const onlyHere = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }] };
    const volume = await scene.claim('data', {
      local: { path: '/data' },
      nodeAffinity: { required: { nodeSelectorTerms: [onlyHere] } },
    });
    await scene.statefulSet('db', { spec: { volumes: [volume] } });
    return node;
  }

  test('is evicted with a warning that says what is lost, under Pace too', async ({ expect }) => {
    const node = await nodeWithLocalData('paced');
    const warnings = [{ reason: 'NodeBound', message: expect.stringMatching(/-data is on this node.*data is lost/) }];
    expect(await plan(node)).toMatchObject({ code: 0, pods: [{ action: 'Evict', warnings }] });
    expect((await sandbox.cli('plan', node)).stdout).toMatch(/Warning: pod \S+db-0: NodeBound/);
    await drain(node);
    expect(await reaches(node, 'Drained')).toMatchObject({ warnings });
  });

  test('blocks under nodeBoundPods: Block', async ({ expect }) => {
    const node = await nodeWithLocalData('bound');
    expect((await plan(node)).pods).toMatchObject([{ action: 'Block', reason: 'NodeBound' }]);
    await drain(node);
    expect((await blockedBy(node, 'NodeBound')).blockers[0].message).toContain('nodeBoundPods: Evict');
  });
});
