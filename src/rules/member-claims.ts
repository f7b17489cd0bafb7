import { type Drain, isDrained } from '../api/drain.js';
import { drainName } from '../api/names.js';
import type { Policy } from '../api/policy.js';
import { parseMemberName } from '../kube/members.js';
import type { Reader, Ref } from '../kube/client.js';
import { DRAINS, STATEFUL_SETS } from '../kube/resources.js';

/** The finished Drain of the guarded member that has this claim, if there is one. */
export async function memberDrainOf(client: Reader, policy: Policy, claim: Ref): Promise<Drain | undefined> {
  const { namespace } = claim;
  if (!policy.statefulSets.some((sets) => sets.namespace === namespace)) return undefined;
  // A member's claim is named TEMPLATE-SET-ORDINAL, and both names can hold dashes.
  for (const { index } of claim.name.matchAll(/-/g)) {
    const [template, name] = [claim.name.slice(0, index), claim.name.slice(index + 1)];
    const setName = parseMemberName(name)?.setName;
    if (setName === undefined) continue;
    const drain = await client.get(DRAINS, { name: drainName({ kind: 'Pod', namespace, name }) });
    if (!isDrained(drain)) continue;
    const set = await client.get(STATEFUL_SETS, { namespace, name: setName });
    const hasTemplate = set?.spec?.volumeClaimTemplates?.some(({ metadata }) => metadata?.name === template);
    if (hasTemplate && set?.metadata.uid === drain?.status?.uid) return drain;
  }
  return undefined;
}
