// What cluster-autoscaler and draingate tell each other through a Node.
import { SCALE_DOWN_DISABLED_MARK } from '../../api/names.js';
import type { MergePatch } from '../../kube/client.js';
import type { Node } from '../../kube/resources.js';

const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

/** It taints a node before it evicts, and takes the taint off if it gives up. */
export function hasAutoscalerTaint(node: { spec?: unknown } | undefined): boolean {
  const taints = (node?.spec as Node['spec'])?.taints;
  return taints?.some(({ key }) => key === 'ToBeDeletedByClusterAutoscaler') ?? false;
}

export function hasOurAutoscalerMark({ metadata }: Node): boolean {
  return metadata.annotations?.[SCALE_DOWN_DISABLED_MARK] !== undefined;
}

/** With a reason, tells cluster-autoscaler to leave the node alone. With null, takes that back. Other people's marks stay. */
export function autoscalerMarkPatch(node: Node, reason: string | null): MergePatch | false {
  const isNeeded = reason ? node.metadata.annotations?.[SCALE_DOWN_DISABLED] === undefined : hasOurAutoscalerMark(node);
  const annotations = { [SCALE_DOWN_DISABLED]: reason && 'true', [SCALE_DOWN_DISABLED_MARK]: reason };
  return isNeeded && { metadata: { annotations } };
}
