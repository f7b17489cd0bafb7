/** When a drain evicts a pod of a service, and when it surges it first. */
import { expect, test } from 'vitest';
import type { Json } from '../../../sandbox/index.js';
import { budget, BUDGET_REFUSAL, ownedBy, pod, secondsLater } from './objects.js';
import { ACCEPTED, scriptedCluster } from './scripted-cluster.js';

const on = (nodeName: string, name = nodeName, more?: Json) =>
  pod(name, { ...more, spec: { nodeName, ...more?.spec } });
const allowing = (atOnce: number) => budget({ expectedPods: 2, desiredHealthy: 2 - atOnce });
const names = (some: Json[]) => some.map(({ metadata }) => metadata.name);

function cluster(pods: Json[], options?: Json) {
  const scripted = scriptedCluster(pods, options);
  return {
    ...scripted,
    ...scripted.drainOf('a'),
    /** Lets time pass, and says which pods are released and which have an Eviction call in flight. */
    async after(ms: number) {
      const called = await scripted.after(ms);
      return { released: names(pods.filter(({ metadata }) => !metadata.labels['pod-template-hash'])), called };
    },
  };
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
  const { released, called } = await cluster([...pods], options).after(0);
  expect([released.includes('a'), called.includes('a')]).toEqual([needed, !needed]);
});

test("a ReplicaSet's pods are released one at a time, and evicted once the replacement is Ready", async () => {
  const pods = [on('a'), on('a', 'a2')];
  const { after, answer } = cluster(pods, { budgets: [allowing(0)] });
  expect(await after(0)).toEqual({ released: ['a'], called: [] });
  pods[2] = on('b', 'b', unready);
  expect(await after(1000)).toEqual({ released: ['a'], called: [] });
  pods[2] = on('b');
  expect(await after(1000)).toEqual({ released: ['a'], called: ['a'] });
  await answer(ACCEPTED);
  pods.shift();
  expect(await after(1000)).toEqual({ released: ['a2'], called: [] });
});

test('a surge does not wait for a sibling that was broken before it began', async () => {
  const pods = [on('a'), on('b', 'broken', unready)];
  const { after } = cluster(pods);
  expect(await after(0)).toEqual({ released: ['a'], called: [] });
  pods.push(on('b'));
  expect(await after(1000)).toEqual({ released: ['a'], called: ['a'] });
});

test('a replacement counts once it has been Ready for minReadySeconds', async () => {
  const pods = [on('a')];
  const { after, blockerOf } = cluster(pods, { set: { minReadySeconds: 10 } });
  await after(0);
  pods.push(
    on('b', 'b', { status: { conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: secondsLater(0) }] } }),
  );
  expect((await after(9900)).called).toEqual([]);
  expect(blockerOf('a')?.message).toContain('minReadySeconds');
  expect((await after(2000)).called).toEqual(['a']);
});

test('by default a replacement is waited for however long it takes to start', async () => {
  const { after } = cluster([on('a')]);
  await after(0);
  expect(await after(50 * 60_000)).toEqual({ released: ['a'], called: [] });
});

test.for([{ noRoom: 'Warn' }, { podRules: [{ action: 'Evict' }] }])(
  'with %j the label is put back after five minutes, and the pod is not released again',
  async (settings) => {
    const pods = [on('a')];
    const { after, answer, blockerOf, status } = cluster(pods, { settings });
    await after(0);
    expect(await after(299_000)).toEqual({ released: ['a'], called: [] });
    expect(blockerOf('a')?.reason).toBe('Surging');
    expect(await after(1500)).toEqual({ released: [], called: ['a'] });
    expect(pods[0].metadata).toEqual({ ...on('a').metadata, annotations: {}, resourceVersion: expect.any(String) });
    expect(status.warnings).toMatchObject([{ reason: 'Downtime' }]);
    await answer(BUDGET_REFUSAL);
    expect(await after(1000)).toEqual({ released: [], called: ['a'] });
  },
);

test('a pod that was tried while its budget counted a leaving sibling is reconsidered when refused', async () => {
  const [pods, budgets] = [[on('a'), on('b')], [allowing(1)]];
  const { after, answer } = cluster(pods, { budgets });
  expect(await after(0)).toEqual({ released: [], called: ['a'] });
  budgets[0] = allowing(0);
  await after(2000);
  await answer(BUDGET_REFUSAL);
  expect(await after(1000)).toEqual({ released: ['a'], called: [] });
});

test("two drains do not count on each other's pod, though every read still shows both", async () => {
  const pods = [on('a', 'a', ofStatefulSet), on('cordoned', 'b', ofStatefulSet)];
  const first = cluster(pods);
  expect((await first.after(0)).called).toEqual(['a']);
  const second = first.drainOf('cordoned');
  expect((await first.after(0)).called).toEqual(['a']);
  expect(second.blockerOf('b').reason).toBe('LastAvailable');
  first.stop();
  expect((await first.after(1000)).called).toEqual(['a']);
});

test('a pod whose eviction was refused does not keep a free sibling from being tried', async () => {
  const pods = [on('a', 'primary', ofStatefulSet), on('a', 'replica', ofStatefulSet)];
  const { after, answer } = cluster(pods);
  expect((await after(0)).called).toEqual(['primary']);
  await answer(BUDGET_REFUSAL);
  expect((await after(0)).called).toEqual(['replica']);
});

test('a pod that was free to go long ago is not evicted on the strength of that read', async () => {
  const pods = [on('a', 'a', ofStatefulSet), on('b', 'b', ofStatefulSet)];
  const { after, answer } = cluster(pods);
  expect((await after(0)).called).toEqual(['a']);
  await answer({ status: 429, body: {}, retryAfterSeconds: 10 });
  pods[1] = on('b', 'b', { ...ofStatefulSet, ...unready });
  expect((await after(15_000)).called).toEqual([]);
});

test('an operator that has yet to replace an evicted pod is given time to', async () => {
  const ofOperator = { ownerReferences: [{ ...ownedBy('Database')[0], apiVersion: 'example.com/v1' }] };
  const pods = [on('a', 'db-1', ofOperator), on('a', 'db-2', ofOperator)];
  const { after, answer } = cluster(pods);
  expect((await after(0)).called).toEqual(['db-1']);
  await answer(ACCEPTED);
  pods.shift();
  expect((await after(20_000)).called).toEqual([]);
  expect((await after(20_000)).called).toEqual(['db-2']);
});

test.for(['Warn', 'Pace'])(
  'under %s, a pod that lands while the reads are under way is evicted too',
  async (noRoom) => {
    const pods = [on('a', 'first'), on('b')];
    const { after, room } = cluster(pods, { settings: { noRoom } });
    const { check } = room;
    let endCheck;
    room.check = (node) => check(node).then(() => new Promise((resolve) => (endCheck = resolve)));
    await after(0);
    pods.push(on('a', 'late'));
    await after(0);
    room.check = check;
    endCheck();
    expect((await after(0)).called).toEqual(['first', 'late']);
  },
);
