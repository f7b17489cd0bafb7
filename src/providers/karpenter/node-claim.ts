import { isTerminating, type KubeObject, type OwnerReference } from '../../api/object.js';
import { instant } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { type Node, resource } from '../../kube/resources.js';
import { timeoutOf } from '../provider.js';

/** Karpenter sets this from the grace period, or to the present for a node that it repairs. */
const TERMINATION_TIME = 'karpenter.sh/nodeclaim-termination-timestamp';

interface NodeClaim extends KubeObject {
  spec?: { terminationGracePeriod?: string };
  status?: { nodeName?: string };
}

export function nodeClaimRefOf({ metadata }: Node): OwnerReference | undefined {
  return metadata.ownerReferences?.find(
    ({ apiVersion, kind }) => kind === 'NodeClaim' && apiVersion.startsWith('karpenter.sh/'),
  );
}

/** How long Karpenter would drain this Node, once it has begun to remove the Node's NodeClaim. */
export async function readGracePeriod(
  client: KubeClient,
  node: Node,
  ref: OwnerReference,
): Promise<string | undefined> {
  const claim = await client.get(resource<NodeClaim>(ref.apiVersion, 'nodeclaims'), { name: ref.name });
  const isItsClaim = claim?.metadata.uid === ref.uid && claim.status?.nodeName === node.metadata.name;
  if (!isItsClaim || !isTerminating(claim)) return undefined;
  const { annotations, deletionTimestamp } = claim.metadata;
  const endsAt = instant(annotations?.[TERMINATION_TIME]);
  const seconds = endsAt ? Math.max(1, Math.ceil((endsAt - instant(deletionTimestamp)) / 1000)) : undefined;
  return timeoutOf(seconds, claim.spec?.terminationGracePeriod);
}
