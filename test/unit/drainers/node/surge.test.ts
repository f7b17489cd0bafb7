import { expect, test } from 'vitest';
import { Replacements } from '../../../../src/drainers/node/replacements.js';
import { needsSurge } from '../../../../src/drainers/node/surge.js';
import type { Json } from '../../../sandbox/index.js';
import { budget, ownedBy, pod, scriptedClient, settle } from './objects.js';

const on = (nodeName: string, name = nodeName, more?: Json) => pod(name, { spec: { nodeName }, ...more });
const allowing = (atOnce: number) => budget({ expectedPods: 2, desiredHealthy: 2 - atOnce });

/** One Deployment with these pods. Node a is being drained, and the node named cordoned too. */
function cluster(pods: Json[], budgets: Json[] = []) {
  const set = { metadata: { name: 'web-1', ownerReferences: ownedBy('Deployment') }, spec: { replicas: pods.length } };
  const released = (): Json[] => pods.filter(({ metadata }) => !metadata.labels['pod-template-hash']);
  const { client, time } = scriptedClient(({ method, path, body }: Json) => {
    const [plural, name] = path.split('/').slice(-2);
    const one = pods.find(({ metadata }) => metadata.name === name);
    if (method === 'PATCH') {
      for (const field of ['labels', 'annotations']) {
        const entries = Object.entries({ ...one.metadata[field], ...body.metadata[field] });
        one.metadata[field] = Object.fromEntries(entries.filter(([, value]) => value !== null));
      }
    }
    const bodies: Json = {
      pods: one,
      shop: { metadata: {}, items: pods.filter((each) => !released().includes(each)) },
      nodes: { spec: { unschedulable: name === 'cordoned' } },
      replicasets: set,
      deployments: { spec: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%' } } } },
    };
    return { status: 200, body: bodies[plural] };
  });
  const here = () => pods.filter(({ spec }) => spec.nodeName === 'a');
  const replacements = new Replacements({
    client,
    budgets: async () => budgets,
    wake: () => {},
    record: async () => {},
  });
  const cleared = () => here().filter((each) => replacements.mayEvict(each, true, here()));
  return {
    replacements,
    needsSurge: async () => (await needsSurge(client, pods[0], budgets, here())) !== undefined,
    /** Lets time pass, and says which pods are released and which may be evicted. */
    async after(ms: number) {
      time.now += ms;
      cleared();
      await settle();
      const names = (some: Json[]) => some.map(({ metadata }) => metadata.name);
      return { released: names(released()), cleared: names(cleared()) };
    },
  };
}

const unready = { status: { conditions: [] } };
const withClaim = { spec: { volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] } };

test.for([
  ['the only replica', true, [on('a')], []],
  ['a replica with a Ready sibling elsewhere', false, [on('a'), on('b')], []],
  ['a replica whose sibling is not Ready', true, [on('a'), on('b', 'b', unready)], []],
  ['a replica whose sibling is on a cordoned node', true, [on('a'), on('cordoned')], []],
  ['a replica under a budget that never has room', true, [on('a'), on('b')], [allowing(0)]],
  ['one of two here under a budget that keeps the other', false, [on('a'), on('a', 'a2')], [allowing(1)]],
  ['one of two here under a budget that lets both go', true, [on('a'), on('a', 'a2')], [allowing(2)]],
  ['a replica that is not Ready', false, [on('a', 'a', unready)], []],
  ['a replica with a claim', false, [pod('a', withClaim)], []],
  ["a StatefulSet's pod", false, [pod('a', { ownerReferences: ownedBy('StatefulSet') })], []],
] as const)('%s needs a surge: %s', async ([, needed, pods, budgets]) => {
  expect(await cluster([...pods], [...budgets]).needsSurge()).toBe(needed);
});

test("a ReplicaSet's pods are released one at a time, and cleared once the replacement is Ready", async () => {
  const pods = [on('a'), on('a', 'a2')];
  const { after } = cluster(pods, [allowing(0)]);
  expect(await after(0)).toEqual({ released: ['a'], cleared: [] });
  pods[2] = on('b', 'b', unready);
  expect(await after(1000)).toEqual({ released: ['a'], cleared: [] });
  pods[2] = on('b');
  expect(await after(1000)).toEqual({ released: ['a'], cleared: ['a'] });
  pods.shift();
  expect(await after(1000)).toEqual({ released: ['a2'], cleared: [] });
});

test('after five minutes the label is put back, and the pod is not released again', async () => {
  const pods = [on('a')];
  const { after, replacements } = cluster(pods);
  await after(0);
  expect(await after(299_000)).toEqual({ released: ['a'], cleared: [] });
  expect(replacements.blockerOf(pods[0])?.reason).toBe('Surging');
  expect(await after(1000)).toEqual({ released: [], cleared: ['a'] });
  expect(pods[0].metadata).toEqual({ ...on('a').metadata, annotations: {} });
  replacements.reconsider(pods[0]);
  expect(await after(1000)).toEqual({ released: [], cleared: ['a'] });
});

test('a pod that was cleared while its budget counted a leaving sibling is reconsidered when refused', async () => {
  const [pods, budgets] = [[on('a'), on('b')], [allowing(1)]];
  const { after, replacements } = cluster(pods, budgets);
  expect(await after(0)).toEqual({ released: [], cleared: ['a'] });
  budgets[0] = allowing(0);
  replacements.reconsider(pods[0]);
  expect(await after(0)).toEqual({ released: ['a'], cleared: [] });
});
