/** The scheduler binds a waiting pod between the read of its workload and the read of a node. Its room must not count twice. */
import { expect, test } from 'vitest';
import { ClusterRoom } from '../../../src/scheduling/cluster-room.js';
import { Departures } from '../../../src/workloads/departures.js';
import { replicaOf, workloadRefOf } from '../../../src/workloads/workload.js';
import type { Json } from '../../sandbox/index.js';
import { ownedBy, pod } from '../drainers/node/objects.js';

const clock: Json = { monotonic: () => 0 };
const filling = (name: string, nodeName?: string, more?: Json) =>
  pod(name, { ...more, spec: { nodeName, containers: [{ resources: { requests: { cpu: '2' } } }] } });
const nodes: Json[] = ['a', 'b', 'new'].map((name) => ({
  metadata: { name },
  spec: { unschedulable: name !== 'new' },
  status: { allocatable: { cpu: '2', pods: '110' } },
}));
const own = filling('own', 'a');

/** Every read of the new node shows it empty. */
function cluster() {
  const departures = new Departures(clock);
  const client: Json = { clock, list: async () => ({ items: [] }) };
  const room = new ClusterRoom(client, () => nodes, departures);
  const drain = (name: string, pods: Json[], workloadOf: Json = () => undefined) => {
    const node = { name, pods: () => pods, workloadOf, placements: new Map() };
    room.add(node);
    return async () => (await room.check(node), pods.map(({ metadata }) => node.placements.get(metadata.uid).type));
  };
  return { departures, drain };
}

const workloadWith = (...siblings: Json[]) => {
  const workload = {
    ref: workloadRefOf(own)!,
    wanted: 2,
    replicas: [own, ...siblings].map((each) => replicaOf(each, 0, 0)),
  };
  return () => workload;
};

test.for([
  ['is still Pending', [filling('sibling')], 'NoRoom'],
  ['has been bound to the new node', [filling('sibling', 'new')], 'NoRoom'],
  ['runs elsewhere', [filling('sibling', 'far')], 'Fits'],
  ['is kept from being created', [], 'Fits'],
] as const)('a pod whose sibling %s', async ([, siblings, placement]) => {
  expect(await cluster().drain('a', [own], workloadWith(...siblings))()).toEqual([placement]);
});

test.for([
  ['has yet to be created again', []],
  ['still shows as running', [filling('sibling', 'b')]],
] as const)('a sibling that a finished drain has evicted, and that %s, comes first', async ([, siblings]) => {
  const { departures, drain } = cluster();
  departures.add(workloadRefOf(own)!.key, 'uid-sibling');
  expect(await drain('a', [own], workloadWith(...siblings))()).toEqual(['NoRoom']);
});

test("a pod that another drain's check has placed is checked anew once its waiting sibling is known", async () => {
  const { drain } = cluster();
  let workloadOf: Json = () => undefined;
  const checkFirst = drain('a', [own], () => workloadOf());
  await drain('b', [])();
  workloadOf = workloadWith(filling('sibling'));
  expect(await checkFirst()).toEqual(['NoRoom']);
});

test('a pod that a later drain has evicted keeps its room from one that an earlier drain still holds', async () => {
  const { drain } = cluster();
  const checkFirst = drain('a', [own]);
  drain('b', [filling('db-0', 'b', { ownerReferences: ownedBy('StatefulSet', 'db'), deletionTimestamp: 'now' })]);
  expect(await checkFirst()).toEqual(['NoRoom']);
});
