import { isTerminating } from '../api/object.js';
import type { KubeClient } from '../kube/client.js';
import { NODES } from '../kube/resources.js';
import { bypassOf, type Removal, type Resolution, type ReviewedObject } from './removal.js';

function hasAutoscalerTaint(node: ReviewedObject | undefined): boolean {
  const taints = (node?.spec as { taints?: { key?: string }[] } | undefined)?.taints;
  return taints?.some(({ key }) => key === 'ToBeDeletedByClusterAutoscaler') ?? false;
}

/** A DELETE, or the update with which cluster-autoscaler claims a node. */
export async function resolveNode(removal: Removal, { client }: { client: KubeClient }): Promise<Resolution> {
  const { operation, name, uid, object, oldObject } = removal;
  if (operation === 'UPDATE' && (!hasAutoscalerTaint(object) || hasAutoscalerTaint(oldObject))) {
    return { type: 'harmless', reason: 'NoVictims' };
  }
  const node = await client.get(NODES, { name });
  if (!node || node.metadata.uid !== uid) return { type: 'stale' };
  if (isTerminating(node)) return { type: 'harmless', reason: 'AlreadyTerminating' };
  const bypass = bypassOf(node);
  if (bypass) return { type: 'pass', ...bypass };
  const victim = { target: { kind: 'Node' as const, name }, request: { uid }, object: node };
  return { type: 'victims', victims: [victim] };
}
