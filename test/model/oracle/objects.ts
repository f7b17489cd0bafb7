// The oracle reads the cluster itself, and shares no code with the product.
import type { Json } from '../../sandbox/client.js';
import type { Cluster } from '../cluster/cluster.js';
import { podsOn } from '../cluster/workloads.js';
import type { World } from '../world.js';

export const HOLD = 'draingate.io/held';
export const SURGE = 'draingate.io/surge';

export const milliseconds = (seconds: string) => Number.parseInt(seconds) * 1000;
export const annotation = (object: Json, key: string) => object?.metadata.annotations?.[key];
export const ownerKind = (pod: Json) => pod.metadata.ownerReferences?.[0].kind;
export const uidOf = (object: Json): string => object.metadata.uid;
export const nodeNamed = (world: World, name: string) => world.clusterOf(name).store.get('nodes', name);

/** The pods that would be lost with the node. */
export function workloadsOn(world: World, node: string) {
  return podsOn(world.clusterOf(node).store, node).filter((pod) => ownerKind(pod) !== 'DaemonSet');
}

/** The name of a node's Drain in one installation. */
export function drainNameOf(installation: Cluster, node: string) {
  return installation.world.clusterOf(node) === installation ? `node-${node}` : `remote-fleet.workload.${node}`;
}

export function holdsVictim(drain: Json) {
  return ['Draining', 'Drained'].includes(drain?.status?.phase) && !drain.status.goneTime;
}

export function isActive(drain: Json) {
  return holdsVictim(drain) || drain?.status?.phase === 'Queued';
}
