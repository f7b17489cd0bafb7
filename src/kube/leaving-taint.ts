// The taint that steers replacements away from a node which is about to be drained too, so that a pod moves once.
import { LEAVING_TAINT } from '../api/names.js';
import type { ClusterRef } from '../api/target.js';
import type { MergePatch } from './client.js';
import type { Node } from './resources.js';
import type { Taint } from './pods.js';

/** A workload cluster may run a draingate of its own. The value tells the two installations' taints apart. */
function taintFrom(cluster: ClusterRef | undefined): Taint {
  return { key: LEAVING_TAINT, value: cluster && 'management-cluster', effect: 'PreferNoSchedule' };
}

function isOurs({ key, value }: Taint, cluster: ClusterRef | undefined): boolean {
  return key === LEAVING_TAINT && value === taintFrom(cluster).value;
}

export function hasOurLeavingTaint({ spec }: Node, cluster: ClusterRef | undefined): boolean {
  return spec?.taints?.some((taint) => isOurs(taint, cluster)) ?? false;
}

/** Nothing if the node is as it should be. */
export function leavingTaintPatch(
  node: Node,
  cluster: ClusterRef | undefined,
  isWanted: boolean,
): MergePatch | undefined {
  const taints = node.spec?.taints ?? [];
  if (isWanted)
    return taints.some(({ key }) => key === LEAVING_TAINT)
      ? undefined
      : { spec: { taints: [...taints, taintFrom(cluster)] } };
  return hasOurLeavingTaint(node, cluster)
    ? { spec: { taints: taints.filter((taint) => !isOurs(taint, cluster)) } }
    : undefined;
}
