import { onlyPrepares } from '../api/backends.js';
import { controllerOf, isTerminating } from '../api/object.js';
import type { Policy } from '../api/policy.js';
import { guardOf } from '../api/settings.js';
import { isWanted } from '../kube/members.js';
import type { KubeClient } from '../kube/client.js';
import { PODS, STATEFUL_SETS } from '../kube/resources.js';
import { bypassOf, namespaceTeardown, type Removal, type Resolution } from './removal.js';
import { memberVictim } from './statefulset.js';

const UNGUARDED: Resolution = { type: 'harmless', reason: 'Unguarded' };

/** The member that an eviction would remove, if its pod belongs to a guarded StatefulSet. */
export async function resolveEviction(
  removal: Removal,
  { client, policy }: { client: KubeClient; policy: Policy },
): Promise<Resolution> {
  const { namespace = '', name } = removal;
  if (!policy.statefulSets.some((sets) => sets.namespace === namespace)) return UNGUARDED;
  const pod = await client.get(PODS, { namespace, name });
  // The API server answers these with 404 and 409, which the caller must see to know that its pod has gone.
  if (!pod || (removal.object?.deleteOptions?.preconditions?.uid ?? pod.metadata.uid) !== pod.metadata.uid) {
    return { type: 'harmless', reason: 'Gone' };
  }
  if (removal.uid !== undefined && removal.uid !== pod.metadata.uid) return { type: 'stale' };

  const owner = controllerOf(pod);
  if (owner?.kind !== 'StatefulSet') return UNGUARDED;
  const set = await client.get(STATEFUL_SETS, { namespace, name: owner.name });
  const guard = set && guardOf(policy, set);
  // A member that was prepared would leave its cluster, and an eviction must never cause that.
  if (set?.metadata.uid !== owner.uid || !guard || onlyPrepares(guard)) return UNGUARDED;
  if (isTerminating(pod) || !isWanted({ namespace, name, set })) return { type: 'harmless', reason: 'Terminating' };

  const pass = bypassOf(set) ?? (await namespaceTeardown(client, namespace));
  return pass ? { type: 'pass', ...pass } : { type: 'victims', victims: [memberVictim(set, name, pod.metadata.uid)] };
}
