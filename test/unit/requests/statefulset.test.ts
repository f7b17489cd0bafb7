import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resolveEviction } from '../../../src/requests/eviction.js';
import type { Removal, Resolution } from '../../../src/requests/removal.js';
import { MAX_MEMBERS_AT_ONCE, resolveStatefulSet } from '../../../src/requests/statefulset.js';
import { GuardedSet, setUid } from '../../sandbox/guarded-set.js';

const collector = 'system:serviceaccount:kube-system:generic-garbage-collector';
const bypass = { 'draingate.io/bypass': 'disk replaced' };
const deletionTimestamp = '2026-01-01T00:00:00Z';
const common = { version: 'v1', namespace: 'search', user: 'operator', groups: [], dryRun: false };

function write(world: GuardedSet, request: Partial<Removal>) {
  const set = { group: 'apps', resource: 'statefulsets', kind: 'StatefulSet', name: 'data', uid: setUid };
  return resolveStatefulSet({ ...common, ...set, operation: 'UPDATE', ...request }, world);
}
const update = (world: GuardedSet, spec: unknown, more = {}) =>
  write(world, { object: { metadata: {}, spec }, ...more });
const remove = (world: GuardedSet, more = {}) => write(world, { operation: 'DELETE', ...more });

function evict(world: GuardedSet, name: string, deleteOptions?: unknown) {
  const pod = { group: '', resource: 'pods', subresource: 'eviction', kind: 'Pod', name };
  return resolveEviction({ ...common, ...pod, operation: 'CREATE', object: { metadata: {}, deleteOptions } }, world);
}

function names(resolution: Resolution) {
  return resolution.type === 'victims' ? resolution.victims.map(({ target }) => target.name) : resolution.type;
}

describe('a write to a guarded StatefulSet', () => {
  test('names each victim with the UID and the group of its set', async () => {
    const group = 'StatefulSet/search/data';
    expect(await update(new GuardedSet(), { replicas: 2 })).toEqual({
      type: 'victims',
      victims: [
        {
          target: { kind: 'Pod', namespace: 'search', name: 'data-2' },
          request: { uid: setUid, group, generation: 1 },
        },
      ],
      groups: [group],
    });
  });

  test('removes exactly the ordinals that leave the range', async () => {
    const small = fc.nat(12);
    const members = (start: number, replicas: number) =>
      Array.from({ length: replicas }, (_, n) => `data-${start + n}`);
    const property = fc.asyncProperty(small, small, small, small, async (start, replicas, newStart, newReplicas) => {
      const world = new GuardedSet(replicas);
      world.set.spec.ordinals = { start };
      const leaving = members(start, replicas).filter((name) => !members(newStart, newReplicas).includes(name));
      const resolution = await update(world, { replicas: newReplicas, ordinals: { start: newStart } });
      expect(names(resolution)).toEqual(leaving.length > 0 ? leaving : 'harmless');
    });
    await fc.assert(property, { seed: 4, numRuns: 500 });
  });

  test('keeps the live start through /scale, where no count means 0', async () => {
    const world = new GuardedSet(2);
    world.set.spec.ordinals = { start: 5 };
    expect(names(await update(world, { replicas: 1 }, { subresource: 'scale' }))).toEqual(['data-6']);
    expect(names(await update(world, {}, { subresource: 'scale' }))).toEqual(['data-5', 'data-6']);
  });

  test('counts from the live set, not from the one in the review', async () => {
    const oldObject = { metadata: {}, spec: { replicas: 1 } };
    expect(names(await update(new GuardedSet(), { replicas: 1 }, { oldObject }))).toEqual(['data-1', 'data-2']);
  });

  test('still has a victim whose pod is missing', async () => {
    const world = new GuardedSet();
    world.pods.delete('data-2');
    expect(names(await update(world, { replicas: 2 }))).toEqual(['data-2']);
  });

  test('is stale when the reviewed set is not the live one', async () => {
    const world = new GuardedSet();
    expect(names(await update(world, { replicas: 0 }, { uid: 'earlier' }))).toBe('stale');
    world.set = undefined;
    expect(names(await remove(world))).toBe('stale');
  });

  test('passes with a bypass on the live set, and not with one in the request', async () => {
    const world = new GuardedSet();
    const scale = { subresource: 'scale', object: { metadata: { annotations: bypass }, spec: { replicas: 2 } } };
    expect(names(await write(world, scale))).toEqual(['data-2']);
    world.set.metadata.annotations = bypass;
    expect(await write(world, scale)).toMatchObject({ type: 'pass', reason: 'Bypass' });
  });

  test('is refused past the limit on victims, however large the count', async () => {
    const world = new GuardedSet();
    world.set.spec.replicas = 2 ** 31 - 1;
    await expect(update(world, { replicas: 1 })).rejects.toThrow('removes 2147483646 members');
    world.set.spec.replicas = MAX_MEMBERS_AT_ONCE;
    expect(names(await remove(world))).toHaveLength(MAX_MEMBERS_AT_ONCE);
  });

  test.each([
    [{ replicas: -1 }, 'spec.replicas'],
    [{ replicas: '3' }, 'spec.replicas'],
    [{ replicas: 3, ordinals: { start: 0.5 } }, 'spec.ordinals.start'],
    [{ replicas: 3, ordinals: 'x' }, 'spec.ordinals.start'],
  ])('with the spec %j is an error that names the field', async (spec, field) => {
    await expect(update(new GuardedSet(), spec)).rejects.toThrow(field);
  });
});

describe('the deletion of a guarded StatefulSet', () => {
  test('removes every member', async () => {
    expect(names(await remove(new GuardedSet()))).toEqual(['data-0', 'data-1', 'data-2']);
  });

  test.each([{ propagationPolicy: 'Orphan' }, { orphanDependents: true }])('passes with %j', async (options) => {
    expect(await remove(new GuardedSet(), { options })).toMatchObject({ type: 'pass', reason: 'Orphan' });
  });

  test('is gated again when it would turn an orphaning into a removal', async () => {
    const world = new GuardedSet();
    Object.assign(world.set.metadata, { deletionTimestamp, finalizers: ['orphan'] });
    expect(names(await remove(world, { options: { propagationPolicy: 'Background' } }))).toHaveLength(3);
    world.set.metadata.finalizers = ['foregroundDeletion'];
    expect(names(await remove(world))).toBe('harmless');
  });

  test('passes as garbage collection only for the collector, and only for a set with an owner', async () => {
    const world = new GuardedSet();
    expect(names(await remove(world, { user: collector }))).toHaveLength(3);
    world.set.metadata.ownerReferences = [{ kind: 'OpenSearchCluster', name: 'logs', uid: 'gone' }];
    expect(names(await remove(world))).toHaveLength(3);
    expect(await remove(world, { user: collector })).toMatchObject({ type: 'pass', reason: 'GarbageCollection' });
  });
});

describe('an eviction', () => {
  test('removes the member, and remembers which pod was meant', async () => {
    expect(await evict(new GuardedSet(), 'data-0')).toMatchObject({
      victims: [{ target: { name: 'data-0' }, request: { uid: setUid, podUid: 'uid-of-data-0' } }],
    });
  });

  test('is left to the API server when its pod is gone, replaced or terminating', async () => {
    const world = new GuardedSet();
    world.pods.get('data-1').metadata.deletionTimestamp = deletionTimestamp;
    expect(names(await evict(world, 'data-7'))).toBe('harmless');
    expect(names(await evict(world, 'data-0', { preconditions: { uid: 'earlier' } }))).toBe('harmless');
    expect(names(await evict(world, 'data-1'))).toBe('harmless');
  });

  test("is harmless for a pod that is named like a member but is not the set's", async () => {
    const world = new GuardedSet();
    world.pods.get('data-0').metadata.ownerReferences = [];
    expect(names(await evict(world, 'data-0'))).toBe('harmless');
  });
});

describe.each([
  ['a scale-down', (world: GuardedSet) => update(world, { replicas: 1 })],
  ['a deletion', remove],
  ['an eviction', (world: GuardedSet) => evict(world, 'data-2')],
])('%s', (_name, ask) => {
  test('is harmless when the policy does not select the set', async () => {
    const world = new GuardedSet();
    world.set.metadata.labels = { app: 'dashboards' };
    expect(names(await ask(world))).toBe('harmless');
  });

  test('passes with a bypass', async () => {
    const world = new GuardedSet();
    world.set.metadata.annotations = bypass;
    expect(await ask(world)).toEqual({
      type: 'pass',
      reason: 'Bypass',
      message: 'break glass: disk replaced',
      givenReason: 'disk replaced',
    });
  });

  test('passes while the namespace is being deleted', async () => {
    const world = new GuardedSet();
    world.namespace.metadata.deletionTimestamp = deletionTimestamp;
    expect(await ask(world)).toMatchObject({ type: 'pass', reason: 'Teardown' });
  });
});
