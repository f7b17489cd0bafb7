import { blocked, BlockedError } from '../../../api/blocker.js';
import type { Exclusion } from '../../../api/drain.js';
import type { Policy } from '../../../api/policy.js';
import { guardOf } from '../../../api/settings.js';
import { type Member, subjectOf } from '../../../kube/members.js';
import type { Address } from './connection.js';

/** Where an exclusion was set. The policy's Secrets for that URL win, since the recorded ones may be retired. */
export function recordedAddress(policy: Policy, namespace: string, { endpoint }: Exclusion): Address {
  const current = policy.statefulSets.find(
    (sets) => sets.namespace === namespace && sets.opensearch.url === endpoint.url,
  );
  return { namespace, endpoint: current?.opensearch ?? endpoint };
}

export function addressOf(policy: Policy, member: Member, recorded?: Exclusion): Address {
  const guard = member.set && guardOf(policy, member.set);
  if (guard) return { namespace: member.namespace, endpoint: guard.opensearch };
  if (recorded) return recordedAddress(policy, member.namespace, recorded);
  const message = "No entry of the DrainPolicy's statefulSets names a cluster for its StatefulSet. Add one.";
  throw new BlockedError(blocked(subjectOf(member), 'WrongCluster', message));
}
