import { controllerOf, isTerminating, type KubeObject, type OwnerReference } from '../../api/object.js';
import { instant, tryParseDuration } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { gracePeriodMsOf, hasStopped, listPods, tolerates } from '../../kube/pods.js';
import { type Node, type Pod, resource } from '../../kube/resources.js';
import { KARPENTER } from './nodes.js';

/** Karpenter sets this from the grace period, or to the present for a node that it repairs. */
const TERMINATION_TIME = 'karpenter.sh/nodeclaim-termination-timestamp';
/** Karpenter needs a moment to get from an accepted Node delete to its first pod. */
const HAND_OVER_MS = 5000;

interface NodeClaim extends KubeObject {
  spec?: { terminationGracePeriod?: string };
  status?: { nodeName?: string; conditions?: { type: string; status: string }[] };
}

/** Karpenter has deleted the NodeClaim, which cannot be taken back. It drains the Node once that is deleted too. */
export interface NodeClaimRemoval {
  /** Consolidation or drift. An interruption, an expiry, a repair and a person's delete are not. */
  isVoluntary: boolean;
  /**
   * When the node must be Karpenter's. It deletes a blocked pod one grace period before the NodeClaim's deadline, and
   * can do that only once the Node is deleted.
   */
  handOverAt: number;
  /** The last pods have been evicted and are still stopping, and Karpenter would wait for each of them. */
  isOnlyStopping: boolean;
}

export function nodeClaimRefOf({ metadata }: Node): OwnerReference | undefined {
  return metadata.ownerReferences?.find(
    ({ apiVersion, kind }) => kind === 'NodeClaim' && apiVersion.startsWith('karpenter.sh/'),
  );
}

function deadlineOf({ metadata, spec }: NodeClaim): number {
  const gracePeriodMs = tryParseDuration(spec?.terminationGracePeriod ?? '') ?? Infinity;
  return instant(metadata.annotations?.[TERMINATION_TIME]) || instant(metadata.deletionTimestamp) + gracePeriodMs;
}

/** A DaemonSet's pod and a mirror pod go with their node. */
function hasToLeave(pod: Pod): boolean {
  return !hasStopped(pod) && !['DaemonSet', 'Node'].includes(controllerOf(pod)?.kind ?? '');
}

export async function readRemoval(
  client: KubeClient,
  node: Node,
  ref: OwnerReference,
): Promise<NodeClaimRemoval | undefined> {
  const claim = await client.get(resource<NodeClaim>(ref.apiVersion, 'nodeclaims'), { name: ref.name });
  const isItsClaim = claim?.metadata.uid === ref.uid && claim.status?.nodeName === node.metadata.name;
  if (!isItsClaim || !isTerminating(claim)) return undefined;

  const pods = (await listPods(client, node.metadata.name)).filter(hasToLeave);
  const longestGraceMs = Math.max(0, ...pods.filter((pod) => !isTerminating(pod)).map(gracePeriodMsOf));
  const isAwaited = (pod: Pod): boolean => !tolerates(pod, { key: KARPENTER.taint, effect: 'NoSchedule' });
  const reason = claim.status?.conditions?.find(({ type }) => type === 'DisruptionReason');
  return {
    isVoluntary: reason?.status === 'True',
    handOverAt: deadlineOf(claim) - longestGraceMs - HAND_OVER_MS,
    isOnlyStopping: pods.length > 0 && pods.every((pod) => isTerminating(pod) && isAwaited(pod)),
  };
}
