import { setMaxListeners } from 'node:events';
import { pino } from 'pino';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { KubeClient } from '../../../src/kube/client.js';
import { systemClock } from '../../../src/kube/clock.js';
import { spreadReplicas } from '../../../src/server/spread-replicas.js';
import type { Json } from '../../sandbox/index.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const LONG = 10 * 60_000;
const ready = (status: string) => ({ conditions: [{ type: 'Ready', status }] });

/** Replicas on the node `a`, and a scheduler that puts each replacement where `schedule` says, five seconds later. */
function cluster({ replicas = 2 } = {}) {
  const objects: Record<string, Map<string, Json>> = { pods: new Map(), nodes: new Map() };
  const history: Json[] = [];
  const watchers = new Set<(event: Json) => void>();
  const world = {
    evicted: [] as string[],
    recorded: [] as string[],
    budgetIsOpen: true,
    schedule: () => 'b',
    others: [] as Json[],
  };

  function store(plural: string, object: Json, type = 'MODIFIED') {
    const { name } = object.metadata;
    const stored = { ...object, metadata: { ...object.metadata, uid: name, resourceVersion: `${history.length + 1}` } };
    if (type === 'DELETED') objects[plural].delete(name);
    else objects[plural].set(name, stored);
    history.push({ plural, type, object: stored });
    for (const watcher of watchers) watcher(history.at(-1));
  }
  const node = (name: string, more?: Json) =>
    store('nodes', { metadata: { name }, status: { ...ready('True'), allocatable: { cpu: '1', pods: '9' } }, ...more });
  const podSpec = (nodeName: string, cpu = '50m') => ({ nodeName, containers: [{ resources: { requests: { cpu } } }] });
  const pod = (name: string, nodeName: string, { hash = 'one', status = 'True' } = {}) => {
    const metadata = { name, namespace: 'draingate', labels: { 'pod-template-hash': hash } };
    store('pods', { metadata, spec: podSpec(nodeName), status: ready(status) });
  };

  function evict(name: string) {
    if (!world.budgetIsOpen) return { status: 429, body: {} };
    world.evicted.push(name);
    store('pods', objects.pods.get(name), 'DELETED');
    setTimeout(() => pod(`${name}+`, world.schedule()), 5000);
    return { status: 201, body: {} };
  }

  const transport = {
    async send({ method, path, query, body }: Json) {
      if (method === 'POST') return evict(body.metadata.name);
      if (path.includes('/deployments/')) return { status: 200, body: { spec: { replicas } } };
      const items = query.fieldSelector ? world.others : [...objects[path.split('/').at(-1)].values()];
      return { status: 200, body: { items, metadata: { resourceVersion: `${history.length}` } } };
    },
    async watch(path: string, { resourceVersion }: Json, onEvent: (event: Json) => void) {
      const watcher = (event: Json) => path.endsWith(event.plural) && onEvent(event);
      history.slice(Number(resourceVersion)).forEach(watcher);
      watchers.add(watcher);
      await new Promise((resolve) => setTimeout(resolve, 40_000));
      watchers.delete(watcher);
    },
  };

  node('a');
  for (let index = 0; index < replicas; index++) pod(`pod-${index}`, 'a');
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  onTestFinished(() => stop.abort());
  const client = new KubeClient(transport, { ...systemClock, monotonic: () => Date.now() }, stop.signal);
  const trail = { note: ({ pods }: Json) => world.recorded.push(pods[0].name) };
  void spreadReplicas({ client, namespace: 'draingate', podName: 'pod-0', log: pino({ enabled: false }), trail });
  const placement = () => [...objects.pods.values()].map(({ spec }) => spec.nodeName).sort();
  return { world, node, pod, podSpec, placement };
}

test('the replica that does not coordinate moves, and moves again if the two meet again', async () => {
  const { world, node, pod, placement } = cluster();
  await pass(LONG);
  node('b');
  await pass(10_000);
  expect([world.evicted, placement()]).toEqual([['pod-1'], ['a', 'b']]);
  pod('pod-1+', 'a');
  await pass(LONG);
  expect([world.evicted, placement()]).toEqual([
    ['pod-1', 'pod-1+'],
    ['a', 'b'],
  ]);
  expect(world.recorded).toEqual(world.evicted);
});

test('if the scheduler puts the replacement back, only another node gets another try', async () => {
  const { world, node } = cluster();
  world.schedule = () => 'a';
  node('b');
  await pass(LONG);
  expect(world.evicted).toHaveLength(1);
  node('c');
  await pass(LONG);
  expect(world.evicted).toHaveLength(2);
});

test('three replicas spread as far as the nodes allow, one at a time', async () => {
  const { world, node, placement } = cluster({ replicas: 3 });
  node('b');
  await pass(LONG);
  expect([world.evicted.length, placement()]).toEqual([1, ['a', 'a', 'b']]);
  world.schedule = () => 'c';
  node('c');
  await pass(LONG);
  expect([world.evicted.length, placement()]).toEqual([2, ['a', 'b', 'c']]);
});

test.each([
  ['is cordoned', { spec: { unschedulable: true } }],
  ['is tainted', { spec: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] } }],
  ['is about to be removed', { spec: { taints: [{ key: 'draingate.io/leaving', effect: 'PreferNoSchedule' }] } }],
  ['is not Ready', { status: ready('Unknown') }],
])('nothing moves to a node that %s, until that changes', async (_what, state) => {
  const { world, node } = cluster();
  node('b', state);
  await pass(LONG);
  expect(world.evicted).toEqual([]);
  node('b');
  await pass(1000);
  expect(world.evicted).toEqual(['pod-1']);
});

test('nothing moves to a full node, until it has room', async () => {
  const { world, node, podSpec } = cluster();
  world.others = [{ metadata: { name: 'large' }, spec: podSpec('b', '990m') }];
  node('b');
  await pass(LONG);
  expect(world.evicted).toEqual([]);
  world.others = [];
  await pass(LONG);
  expect(world.evicted).toEqual(['pod-1']);
});

test.each([
  ['the coordinator is not ready', { status: 'False' }],
  ['a rollout is under way', { hash: 'two' }],
])('nothing moves while %s', async (_what, state) => {
  const { world, node, pod } = cluster();
  pod('pod-0', 'a', state);
  node('b');
  await pass(LONG);
  expect(world.evicted).toEqual([]);
  pod('pod-0', 'a');
  await pass(1000);
  expect(world.evicted).toEqual(['pod-1']);
});

test('an eviction that the budget refuses is tried again', async () => {
  const { world, node } = cluster();
  world.budgetIsOpen = false;
  node('b');
  await pass(LONG);
  world.budgetIsOpen = true;
  await pass(10_000);
  expect(world.evicted).toEqual(['pod-1']);
});
