// What cluster-autoscaler and draingate tell each other through a Node.
import { SCALE_DOWN_DISABLED_MARK } from '../../api/names.js';
import { type KubeClient, retryConflicts } from '../../kube/client.js';
import { patchVictim } from '../../kube/patch-victim.js';
import { type Node, NODES } from '../../kube/resources.js';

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
export function setAutoscalerMark(client: KubeClient, name: string, reason: string | null): Promise<Node | undefined> {
  return retryConflicts(async () => {
    const node = await client.get(NODES, { name });
    if (!node) return undefined;
    const isNeeded = reason
      ? node.metadata.annotations?.[SCALE_DOWN_DISABLED] === undefined
      : hasOurAutoscalerMark(node);
    const annotations = { [SCALE_DOWN_DISABLED]: reason && 'true', [SCALE_DOWN_DISABLED_MARK]: reason };
    return isNeeded ? patchVictim(client, 'Node', NODES, node, { metadata: { annotations } }) : node;
  });
}
