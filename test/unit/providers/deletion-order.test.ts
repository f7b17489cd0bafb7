import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clusterApi } from '../../../src/providers/cluster-api/provider.js';
import { drainTimeoutOf } from '../../../src/providers/provider.js';
import { openShift } from '../../../src/providers/openshift/provider.js';
import { chooseVictims, surplusOf } from '../../../src/providers/deletion-order.js';

const PIN = clusterApi.pinAnnotation;
const day = (number) => `2026-01-${String(number).padStart(2, '0')}T00:00:00Z`;

function machine(name, { born = 1, pin, deleting, joined = true, set = 'set', annotations } = {}) {
  return {
    metadata: {
      name,
      creationTimestamp: day(born),
      deletionTimestamp: deleting ? day(28) : undefined,
      annotations: { ...(pin !== undefined && { [PIN]: pin }), ...annotations },
      ownerReferences: [{ uid: set, controller: true }],
    },
    status: joined ? { nodeRef: { name } } : {},
  };
}

function victims(machines, replicas, more) {
  const isOurs = ({ metadata }) => metadata.annotations[PIN] === 'draingate';
  const chosen = chooseVictims({ provider: clusterApi, machines, sets: [], replicas, isOurs, ...more });
  return chosen.map(({ metadata }) => metadata.name);
}

const three = [machine('b', { born: 1 }), machine('a', { born: 2 }), machine('c', { born: 3 })];

test.each([
  [undefined, 'a'],
  ['Oldest', 'b'],
  ['Newest', 'c'],
])('the order %s takes %s', (order, name) => expect(victims(three, 2, { order })).toEqual([name]));

test("other people's pins come first, then ours, drained before draining, then a Machine with no Node", () => {
  const machines = [
    machine('a'),
    machine('b', { joined: false }),
    machine('c', { pin: 'draingate' }),
    machine('d', { pin: 'draingate', annotations: { 'draingate.io/drained': '{}' } }),
    machine('e', { pin: '' }),
  ];
  expect(victims(machines, 0)).toEqual(['e', 'd', 'c', 'b', 'a']);
});

test('OpenShift puts a Machine with no Node first only under Random', () => {
  const machines = [machine('a'), machine('b', { born: 2, joined: false })];
  const victimBy = (order) => victims(machines, 1, { provider: openShift, order });
  expect([victimBy('Random'), victimBy('Oldest')]).toEqual([['b'], ['a']]);
});

test.each([
  ['Cluster API', clusterApi, {}, 2, 'a'],
  ['Cluster API', clusterApi, {}, 3, ''],
  ['Cluster API', clusterApi, { deletion: { order: 'Newest' } }, 1, 'ca'],
  ['OpenShift', openShift, {}, 2, 'abc'],
  ['OpenShift', openShift, {}, 4, ''],
  ['OpenShift', openShift, { deletePolicy: 'Oldest' }, 2, 'b'],
])('the surplus of a set of %s, case %#', (_name, provider, spec, replicas, names) => {
  const machines = [...three, machine('gone', { deleting: true })];
  const surplus = surplusOf(provider, { spec: { ...spec, replicas } }, machines);
  expect(surplus.map(({ metadata }) => metadata.name).join('')).toBe(names);
});

test('an empty annotation is no pin on OpenShift', () => {
  const machines = [machine('a'), machine('b', { annotations: { [openShift.pinAnnotation]: '' } })];
  expect(victims(machines, 1, { provider: openShift })).toEqual(['a']);
});

test('3 → 2 does not vouch for 2 → 1, whether or not the first victim has begun to go', () => {
  const rest = [machine('b'), machine('c')];
  expect(victims([machine('a', { pin: 'draingate' }), ...rest], 1)).toEqual(['a', 'b']);
  expect(victims([machine('a', { pin: 'draingate', deleting: true }), ...rest], 1)).toEqual(['b']);
});

test('a rollout empties the older revision first, also after a rollback', () => {
  const set = (uid, born, revision) => ({
    metadata: {
      uid,
      creationTimestamp: day(born),
      annotations: { 'machinedeployment.clusters.x-k8s.io/revision': revision },
    },
  });
  const machines = [machine('a', { set: 'restored' }), machine('b', { set: 'abandoned' })];
  expect(victims(machines, 1, { sets: [set('restored', 1, '3'), set('abandoned', 2, '2')] })).toEqual(['b']);
});

test('for any pool the victims are live, exactly enough, and the same once pinned or listed in another order', () => {
  const traits = fc.record({
    born: fc.integer({ min: 1, max: 4 }),
    pin: fc.constantFrom(undefined, undefined, 'theirs', 'draingate'),
    deleting: fc.boolean(),
    joined: fc.boolean(),
  });
  const orders = fc.constantFrom('Random', 'Oldest', 'Newest');
  const property = fc.property(fc.array(traits, { maxLength: 12 }), fc.nat(8), orders, (pool, replicas, order) => {
    const machines = pool.map((each, index) => machine(`m${index}`, each));
    const live = machines.filter((_, index) => !pool[index].deleting).map(({ metadata }) => metadata.name);
    const chosen = victims(machines, replicas, { order });
    expect(chosen).toHaveLength(Math.max(0, live.length - replicas));
    expect(live).toEqual(expect.arrayContaining(chosen));
    expect(victims(machines.toReversed(), replicas, { order })).toEqual(chosen);
    const pinned = pool.map((each, index) =>
      machine(`m${index}`, { ...each, pin: each.pin ?? (chosen.includes(`m${index}`) ? 'draingate' : undefined) }),
    );
    expect(victims(pinned, replicas, { order }).sort()).toEqual(chosen.toSorted());
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  [{ nodeDrainTimeout: '30s' }, '30s'],
  [{ nodeDrainTimeout: '1h0m0s' }, '1h0m0s'],
  [{ deletion: { nodeDrainTimeoutSeconds: 30 } }, '30s'],
  [{ nodeDrainTimeout: '0s' }, undefined],
  [{ nodeDrainTimeout: '-1s' }, undefined],
  [{ deletion: { nodeDrainTimeoutSeconds: 0 } }, undefined],
  [{}, undefined],
])('the drain timeout of %j is %s', (spec, timeout) => expect(drainTimeoutOf(spec)).toBe(timeout));
