import { z } from 'zod';
import { isTerminating, type KubeObject } from '../api/object.js';
import type { Policy } from '../api/policy.js';
import { guardOf } from '../api/settings.js';
import { type Ordinals, ordinalsOf } from '../kube/members.js';
import type { KubeClient } from '../kube/client.js';
import { STATEFUL_SETS, type StatefulSet } from '../kube/resources.js';
import type { Pass } from '../providers/provider.js';
import {
  bypassOf,
  namespaceTeardown,
  orphaning,
  type Removal,
  replicasOf,
  type Resolution,
  type Victim,
} from './removal.js';

/** Each victim gets a Drain of its own. */
export const MAX_MEMBERS_AT_ONCE = 100;

/** The garbage collector, with and without an account for each controller. */
const COLLECTORS = ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager'];

const startOfSpec = z.object({ ordinals: z.object({ start: z.int().min(0).optional() }).nullish() });

function groupOf({ metadata }: KubeObject): string {
  return `StatefulSet/${metadata.namespace}/${metadata.name}`;
}

export function memberVictim(set: KubeObject, name: string, podUid?: string): Victim {
  const { namespace, uid, generation } = set.metadata;
  const request = { uid, group: groupOf(set), ...(podUid ? { podUid } : { generation }) };
  return { target: { kind: 'Pod', namespace, name }, request };
}

export function ordinalsAfter({ operation, subresource, object }: Removal, before: Ordinals): Ordinals {
  if (operation === 'DELETE') return { start: 0, end: 0 };
  if (!object) throw new Error('the review of an update has no object');
  const spec = startOfSpec.safeParse(object.spec ?? {});
  if (!spec.success) throw new Error('spec.ordinals.start is not a whole number');
  const start = subresource === 'scale' ? before.start : (spec.data.ordinals?.start ?? 0);
  return { start, end: start + replicasOf(object) };
}

/** The parts of the old range below and above the new one. They are ranges, because a count can be in the billions. */
function leavingRanges(before: Ordinals, after: Ordinals): Ordinals[] {
  return [
    { start: before.start, end: Math.min(before.end, after.start) },
    { start: Math.max(before.start, after.end), end: before.end },
  ].filter(({ start, end }) => start < end);
}

function deletionPass(removal: Removal, set: StatefulSet): Pass | undefined {
  if (removal.operation !== 'DELETE') return undefined;
  const orphans = orphaning(removal, 'pods');
  if (orphans) return orphans;
  if (COLLECTORS.includes(removal.user) && set.metadata.ownerReferences?.length) {
    return { reason: 'GarbageCollection', message: 'its owner has been deleted' };
  }
  return undefined;
}

/** The members that a write to a StatefulSet or its Scale, or its deletion, would remove. */
export async function resolveStatefulSet(
  removal: Removal,
  { client, policy }: { client: KubeClient; policy: Policy },
): Promise<Resolution> {
  const { namespace = '', name } = removal;
  if (!policy.statefulSets.some((sets) => sets.namespace === namespace))
    return { type: 'harmless', reason: 'Unguarded' };
  const set = await client.get(STATEFUL_SETS, { namespace, name });
  if (!set || set.metadata.uid !== removal.uid) return { type: 'stale' };
  if (!guardOf(policy, set)) return { type: 'harmless', reason: 'Unguarded' };
  // A second DELETE can turn an orphaning into a removal of the pods.
  if (isTerminating(set) && !set.metadata.finalizers?.includes('orphan')) {
    return { type: 'harmless', reason: 'Terminating' };
  }

  const before = ordinalsOf(set);
  const ranges = leavingRanges(before, ordinalsAfter(removal, before));
  if (ranges.length === 0) return { type: 'harmless', reason: 'NoVictims' };
  // Only the live set can carry a bypass: nothing guards the annotations of a Scale.
  const pass = bypassOf(set) ?? deletionPass(removal, set) ?? (await namespaceTeardown(client, namespace));
  if (pass) return { type: 'pass', ...pass };

  const total = ranges.reduce((sum, { start, end }) => sum + end - start, 0);
  if (total > MAX_MEMBERS_AT_ONCE) {
    throw new Error(
      `this removes ${total} members, and draingate drains at most ${MAX_MEMBERS_AT_ONCE} at once: scale down in steps`,
    );
  }
  const victims = ranges.flatMap(({ start, end }) =>
    Array.from({ length: end - start }, (_, offset) => memberVictim(set, `${name}-${start + offset}`)),
  );
  return { type: 'victims', victims, groups: [groupOf(set)] };
}
