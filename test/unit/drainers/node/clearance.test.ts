/** A drain's verdicts, with the reads and surges behind them, against a scripted API server. */
import { expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../../../../src/api/settings.js';
import { Clearance } from '../../../../src/drainers/node/clearance.js';
import { Observations } from '../../../../src/drainers/node/observations.js';
import { Surges } from '../../../../src/drainers/node/surges.js';
import { ClusterWorkloads } from '../../../../src/workloads/cluster-workloads.js';
import type { Json } from '../../../sandbox/index.js';
import { budget, ownedBy, pod, scriptedClient, secondsLater, settle } from './objects.js';

const on = (nodeName: string, name = nodeName, more?: Json) =>
  pod(name, { ...more, spec: { nodeName, ...more?.spec } });
const allowing = (atOnce: number) => budget({ expectedPods: 2, desiredHealthy: 2 - atOnce });
const names = (some: Json[]) => some.map(({ metadata }) => metadata.name);
const nodeNamed = (name: string): Json => ({
  spec: { unschedulable: name === 'a' || name === 'cordoned' },
  status: { conditions: [{ type: 'Ready', status: name === 'lost' ? 'Unknown' : 'True' }] },
});
const NO_PLACEHOLDERS: Json = {
  keepFor: () => {},
  whyToWait: () => undefined,
  ask: (_pod, _needs, blocker) => blocker,
};

/** One workload with these pods, each of which has room. */
function cluster(pods: Json[], { budgets = [], settings = {}, strategy, set: setSpec, claim }: Json = {}) {
  const set = {
    metadata: { name: 'web-1', ownerReferences: ownedBy('Deployment') },
    spec: { replicas: pods.length, ...setSpec },
  };
  const released = (): Json[] => pods.filter(({ metadata }) => !metadata.labels['pod-template-hash']);
  const { client, time } = scriptedClient(({ method, path, body }: Json) => {
    const [plural, name] = path.split('/').slice(-2);
    const index = pods.findIndex(({ metadata }) => metadata.name === name);
    if (method === 'PATCH') {
      const metadata = { ...pods[index].metadata };
      for (const field of ['labels', 'annotations']) {
        const entries = Object.entries({ ...metadata[field], ...body.metadata[field] });
        metadata[field] = Object.fromEntries(entries.filter(([, value]) => value !== null));
      }
      pods[index] = { ...pods[index], metadata };
    }
    const bodies: Json = {
      pods: pods[index],
      shop: { metadata: {}, items: pods.filter((each) => !released().includes(each)) },
      replicasets: set,
      statefulsets: set,
      persistentvolumeclaims: claim,
      deployments: {
        metadata: { namespace: 'shop', name: 'web-1' },
        spec: { strategy: strategy ?? { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%' } } },
      },
    };
    return { status: 200, body: bodies[plural] };
  });
  const workloads = new ClusterWorkloads(client);
  const room: Json = {
    freshUntil: Infinity,
    async check(node) {
      await Promise.resolve();
      for (const { metadata } of node.pods()) node.placements.set(metadata.uid, { type: 'Fits' });
    },
  };

  function drainOf(node: string) {
    const notes: Json = {};
    const job: Json = {
      drain: () => ({}),
      terms: () => ({ onTimeout: 'Fail' }),
      note: (more) => Object.assign(notes, more),
    };
    const common = { client, wake: () => {}, settings: () => ({ ...DEFAULT_POLICY, ...settings }) };
    const observations = new Observations({
      ...common,
      replacementIsReady: common.wake,
      node,
      room,
      workloads,
      budgets: async () => budgets,
    });
    const calledOff = (each: Json) => clearance.stays(each);
    const surges = new Surges({ ...common, record: async () => {}, changed: () => {}, calledOff });
    const clearance = new Clearance({
      wasTried: () => false,
      ...{ ...common, job, observations, surges, nodeNamed },
      placeholders: NO_PLACEHOLDERS,
      departures: workloads.departures,
      isRemediation: () => false,
    });
    const here = () => pods.filter(({ spec }) => spec.nodeName === node);
    const pass = () => {
      const evicted = clearance.clear(here(), here()).filter((each) => clearance.mayEvictNow(each));
      clearance.refresh();
      return evicted;
    };
    return {
      ...{ clearance, notes, pass },
      /** Lets time pass, and says which pods are released and which may be evicted. */
      async after(ms: number) {
        time.now += ms;
        const cleared = new Set<string>();
        for (let passes = 0; passes < 4; passes++) {
          for (const name of names(pass())) cleared.add(name);
          await settle();
        }
        return { released: names(released()), cleared: [...cleared] };
      },
    };
  }
  return { ...drainOf('a'), drainOf };
}

const unready = { status: { conditions: [] } };
const withClaim = { spec: { volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] } };
const ofStatefulSet = { ownerReferences: ownedBy('StatefulSet') };
const accessedBy = (mode: string) => ({ claim: { spec: { accessModes: [mode] } } });

test.for([
  ['the only replica', true, [on('a')]],
  ['a replica with a Ready sibling elsewhere', false, [on('a'), on('b')]],
  ['a replica whose sibling is not Ready', true, [on('a'), on('b', 'b', unready)]],
  ['a replica whose sibling is on a cordoned node', true, [on('a'), on('cordoned')]],
  ['a replica whose sibling still shows as Ready on a lost node', true, [on('a'), on('lost')]],
  ['a replica under a budget that never has room', true, [on('a'), on('b')], { budgets: [allowing(0)] }],
  ['one of two here under a budget that keeps the other', false, [on('a'), on('a', 'a2')], { budgets: [allowing(1)] }],
  ['one of two here under a budget that lets both go', true, [on('a'), on('a', 'a2')], { budgets: [allowing(2)] }],
  ['a replica that is not Ready', false, [on('a', 'a', unready)]],
  ['a replica with a claim of its own', false, [pod('a', withClaim)], accessedBy('ReadWriteOnce')],
  ['a replica with a claim that pods can share', true, [pod('a', withClaim)], accessedBy('ReadWriteMany')],
  ["a StatefulSet's pod", false, [pod('a', ofStatefulSet)]],
  ['a filler pod', false, [pod('a', { spec: { priority: -11 } })]],
  [
    'the only replica, with maxSurge: 0',
    false,
    [on('a')],
    { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '0%' } } },
  ],
  ['the only replica, with Recreate', false, [on('a')], { strategy: { type: 'Recreate' } }],
  ['the only replica, with surge: false', false, [on('a')], { settings: { surge: false } }],
] as const)('%s needs a surge: %s', async ([, needed, pods, options]) => {
  const { released, cleared } = await cluster([...pods], options).after(0);
  expect([released.includes('a'), cleared.includes('a')]).toEqual([needed, !needed]);
});

test("a ReplicaSet's pods are released one at a time, and cleared once the replacement is Ready", async () => {
  const pods = [on('a'), on('a', 'a2')];
  const { after } = cluster(pods, { budgets: [allowing(0)] });
  expect(await after(0)).toEqual({ released: ['a'], cleared: [] });
  pods[2] = on('b', 'b', unready);
  expect(await after(1000)).toEqual({ released: ['a'], cleared: [] });
  pods[2] = on('b');
  expect(await after(1000)).toEqual({ released: ['a'], cleared: ['a'] });
  pods.shift();
  expect(await after(1000)).toEqual({ released: ['a2'], cleared: [] });
});

test('a surge does not wait for a sibling that was broken before it began', async () => {
  const pods = [on('a'), on('b', 'broken', unready)];
  const { after } = cluster(pods);
  expect(await after(0)).toEqual({ released: ['a'], cleared: [] });
  pods.push(on('b'));
  expect(await after(1000)).toEqual({ released: ['a'], cleared: ['a'] });
});

test('a replacement counts once it has been Ready for minReadySeconds', async () => {
  const pods = [on('a')];
  const { after, clearance } = cluster(pods, { set: { minReadySeconds: 10 } });
  await after(0);
  pods.push(
    on('b', 'b', { status: { conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: secondsLater(0) }] } }),
  );
  expect((await after(9900)).cleared).toEqual([]);
  expect(clearance.blockerOf(pods[0])?.message).toContain('minReadySeconds');
  expect((await after(2000)).cleared).toEqual(['a']);
});

test('by default a replacement is waited for however long it takes to start', async () => {
  const { after } = cluster([on('a')]);
  await after(0);
  expect(await after(50 * 60_000)).toEqual({ released: ['a'], cleared: [] });
});

test.for([{ noRoom: 'Warn' }, { podRules: [{ action: 'Evict' }] }])(
  'with %j the label is put back after five minutes, and the pod is not released again',
  async (settings) => {
    const pods = [on('a')];
    const { after, clearance, notes } = cluster(pods, { settings });
    await after(0);
    expect(await after(299_000)).toEqual({ released: ['a'], cleared: [] });
    expect(clearance.blockerOf(pods[0])?.reason).toBe('Surging');
    expect(await after(1000)).toEqual({ released: [], cleared: ['a'] });
    expect(pods[0].metadata).toEqual({ ...on('a').metadata, annotations: {} });
    expect(notes.warnings).toMatchObject([{ reason: 'Downtime' }]);
    clearance.stays(pods[0]);
    expect(await after(1000)).toEqual({ released: [], cleared: ['a'] });
  },
);

test('a pod that was cleared while its budget counted a leaving sibling is reconsidered when refused', async () => {
  const [pods, budgets] = [[on('a'), on('b')], [allowing(1)]];
  const { after, clearance } = cluster(pods, { budgets });
  expect(await after(0)).toEqual({ released: [], cleared: ['a'] });
  budgets[0] = allowing(0);
  clearance.stays(pods[0]);
  expect(await after(2000)).toEqual({ released: ['a'], cleared: [] });
});

test("two drains do not count on each other's pod, though every read still shows both", async () => {
  const pods = [on('a', 'a', ofStatefulSet), on('cordoned', 'b', ofStatefulSet)];
  const first = cluster(pods);
  const second = first.drainOf('cordoned');
  expect((await first.after(0)).cleared).toEqual(['a']);
  expect((await second.after(0)).cleared).toEqual([]);
  expect(second.clearance.blockerOf(pods[1])?.reason).toBe('LastAvailable');
  first.clearance.close(() => true);
  expect((await second.after(1000)).cleared).toEqual([]);
});

test('a pod whose eviction was refused does not keep a free sibling from being tried', async () => {
  const pods = [on('a', 'primary', ofStatefulSet), on('a', 'replica', ofStatefulSet)];
  const { after, clearance } = cluster(pods);
  expect((await after(0)).cleared).toEqual(['primary']);
  clearance.stays(pods[0]);
  expect(clearance.mayEvictNow(pods[1])).toBe(true);
});

test('a pod that was cleared long ago is not evicted on the strength of that read', async () => {
  const pods = [on('a', 'a', ofStatefulSet), on('b', 'b', ofStatefulSet)];
  const { after, clearance } = cluster(pods);
  expect((await after(0)).cleared).toEqual(['a']);
  clearance.stays(pods[0]);
  pods[1] = on('b', 'b', { ...ofStatefulSet, ...unready });
  expect((await after(15_000)).cleared).toEqual([]);
});

test('an operator that has yet to replace an evicted pod is given time to', async () => {
  const ofOperator = { ownerReferences: [{ ...ownedBy('Database')[0], apiVersion: 'example.com/v1' }] };
  const pods = [on('a', 'db-1', ofOperator), on('a', 'db-2', ofOperator)];
  const { after } = cluster(pods);
  expect((await after(0)).cleared).toEqual(['db-1']);
  pods.shift();
  expect((await after(20_000)).cleared).toEqual([]);
  expect((await after(20_000)).cleared).toEqual(['db-2']);
});

test.for(['Warn', 'Pace'])(
  'under %s, a pod that lands while the reads are under way is cleared too',
  async (noRoom) => {
    const pods = [on('a', 'first'), on('b')];
    const { pass, after } = cluster(pods, { settings: { noRoom } });
    pass();
    pods.push(on('a', 'late'));
    pass();
    expect((await after(0)).cleared).toEqual(['first', 'late']);
  },
);
