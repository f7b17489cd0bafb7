// Which of a node's pods may be evicted now, and which wait for others to go first.
import type { Pod } from '../../kube/resources.js';
import { criticalTierOf } from './classify.js';

/** Ordinary pods that have all been refused for this long may be waiting for a system-critical one. */
export const GIVE_WAY_AFTER_MS = 30_000;

export interface Ordered {
  pod: Pod;
  tier: number;
}

export interface OrderOptions {
  /** How long the pod's evictions have been refused. */
  refusedForMs: (pod: Pod) => number;
  /** In a retry, the UIDs of the only pods to evict. */
  retryPods?: readonly string[];
}

/** By UID, the pods that have an owner among the others, such as a VM's disk helper. Pods that own each other have none. */
function podOwners(leaving: readonly Ordered[]): Map<string, Pod> {
  const owned = leaving.filter(({ pod }) => pod.metadata.ownerReferences?.some(({ kind }) => kind === 'Pod'));
  const owners = new Map<string, Pod>();
  for (const { pod } of owned) {
    const ownerUids = pod.metadata.ownerReferences?.map(({ uid }) => uid);
    const owner = leaving.find((other) => ownerUids?.includes(other.pod.metadata.uid))?.pod;
    let above = owner;
    while (above && above !== pod) above = owners.get(above.metadata.uid);
    if (owner && !above) owners.set(pod.metadata.uid, owner);
  }
  return owners;
}

/** Returns a lookup of what must leave before a pod does. Nothing if it is that pod's turn. */
export function orderOf(
  leaving: readonly Ordered[],
  { refusedForMs, retryPods }: OrderOptions,
): (each: Ordered) => string | undefined {
  const owners = podOwners(leaving);
  const unowned = leaving.filter(({ pod }) => !owners.has(pod.metadata.uid));
  const lowest = Math.min(...unowned.map(({ tier }) => tier));
  const givesWay = unowned.every(({ pod, tier }) => tier > lowest || refusedForMs(pod) >= GIVE_WAY_AFTER_MS);
  const lastDue = givesWay ? criticalTierOf(lowest) : lowest;
  return ({ pod, tier }) => {
    const owner = owners.get(pod.metadata.uid);
    if (owner) return `its owner ${owner.metadata.name}`;
    if (retryPods) return retryPods.includes(pod.metadata.uid) ? undefined : 'a pod that blocked the last attempt';
    return tier <= lastDue ? undefined : 'pods of an earlier tier';
  };
}
