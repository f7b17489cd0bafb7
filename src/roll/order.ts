import { sortBy } from 'es-toolkit';
import { zoneOf } from '../kube/nodes.js';
import type { Node } from '../kube/resources.js';

/** The order in which a new Roll lists its nodes. */
export function inRollOrder(nodes: readonly Node[], byZone = false): Node[] {
  return sortBy(nodes, [(node) => (byZone && zoneOf(node)) || '', ({ metadata }) => metadata.name]);
}
