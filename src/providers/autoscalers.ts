// An autoscaler taints a node before it evicts, and takes the taint off if it gives up. An annotation keeps it away.
import type { MergePatch } from '../kube/client.js';
import type { Node } from '../kube/resources.js';
import { CLUSTER_AUTOSCALER } from './cluster-autoscaler/nodes.js';
import { nodeClaimRefOf } from './karpenter/node-claim.js';
import { KARPENTER } from './karpenter/nodes.js';

export interface Autoscaler {
  /** The key of its taint. */
  taint: string;
  /** It leaves a node alone while this is "true". */
  annotation: string;
  /** draingate's annotation, which says that the other one is draingate's, and why. */
  ownership: string;
}

const AUTOSCALERS = [CLUSTER_AUTOSCALER, KARPENTER];

type Tainted = { spec?: unknown } | undefined;

function taintOf(node: Tainted, { taint }: Autoscaler): { value?: string } | undefined {
  return (node?.spec as Node['spec'])?.taints?.find(({ key }) => key === taint);
}

export function hasAutoscalerTaint(node: Tainted): boolean {
  return AUTOSCALERS.some((autoscaler) => taintOf(node, autoscaler));
}

export function hasClusterAutoscalerTaint(node: Tainted): boolean {
  return taintOf(node, CLUSTER_AUTOSCALER) !== undefined;
}

export function addsAutoscalerTaint(before: Tainted, after: Tainted): boolean {
  return AUTOSCALERS.some((autoscaler) => taintOf(after, autoscaler) && !taintOf(before, autoscaler));
}

/** Whether cluster-autoscaler tainted the node before this time. The taint's value says when, in whole seconds. */
export function wasTaintedBefore(node: Tainted, time: number): boolean {
  const seconds = Number(taintOf(node, CLUSTER_AUTOSCALER)?.value || NaN);
  return (seconds + 1) * 1000 <= time;
}

export function hasOurAutoscalerMark({ metadata }: Node): boolean {
  return AUTOSCALERS.some(({ ownership }) => metadata.annotations?.[ownership] !== undefined);
}

/** With a reason, tells the node's autoscaler to leave it alone. With null, takes that back. Other people's marks stay. */
export function autoscalerMarkPatch(node: Node, reason: string | null): MergePatch | false {
  const { annotations = {} } = node.metadata;
  const owner = nodeClaimRefOf(node) ? KARPENTER : CLUSTER_AUTOSCALER;
  const changes: Record<string, string | null> = {};
  for (const autoscaler of AUTOSCALERS) {
    const { annotation, ownership } = autoscaler;
    const wanted = autoscaler === owner ? reason : null;
    const [isSet, ourReason] = [annotations[annotation] === 'true', annotations[ownership] ?? null];
    const isTheirs = isSet && ourReason === null;
    const isCurrent = ourReason === wanted && (isSet || wanted === null);
    if (!isTheirs && !isCurrent) Object.assign(changes, { [annotation]: wanted && 'true', [ownership]: wanted });
  }
  return Object.keys(changes).length > 0 && { metadata: { annotations: changes } };
}
