import type { KubeObject } from '../../api/object.js';

export const HYPERSHIFT_GROUP = 'hypershift.openshift.io';
export const NODE_POOL_ANNOTATION = 'hypershift.openshift.io/nodePool';

/** A NodePool's Machines are Cluster API's, in another namespace, and name it only in an annotation. */
export function belongsToNodePool(machine: KubeObject, { metadata }: KubeObject): boolean {
  return machine.metadata.annotations?.[NODE_POOL_ANNOTATION] === `${metadata.namespace}/${metadata.name}`;
}
