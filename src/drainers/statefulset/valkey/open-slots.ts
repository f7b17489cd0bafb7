// The slots that the old commands have left half moved.
import { blocked, type Blocker } from '../../../api/blocker.js';
import { getOrInsert } from '../../../api/map.js';
import { subjectOf } from '../../../kube/members.js';
import { type Cluster, type Node, primaryOf } from './cluster.js';
import type { Move } from './key-migration.js';

/** The moves that finish the open slots of this source. Either end may have lost its marker, or have failed over, since. */
export function unfinishedMoves(cluster: Cluster, source: Node): Move[] {
  const slotsByTarget = new Map<Node, Set<number>>();
  for (const node of cluster.nodes) {
    for (const { slot, isImporting, otherId } of node.markers) {
      const target = isImporting ? node : primaryOf(cluster, otherId);
      const isFromSource = isImporting ? source.slots.includes(slot) : node === source;
      if (!isFromSource || !target || target === source) continue;
      if (source.slots.includes(slot) || target.slots.includes(slot))
        getOrInsert(slotsByTarget, target, () => new Set()).add(slot);
    }
  }
  return [...slotsByTarget].map(([target, slots]) => ({ source, target, slots: [...slots] }));
}

export function openSlotBlockers({ nodes }: Cluster): Blocker[] {
  return nodes.flatMap(({ peer, markers: [marker] }) => {
    if (!marker) return [];
    const message = `Slot ${marker.slot} is half moved between it and node ${marker.otherId}. If this lasts, bring that node back, or run valkey-cli --cluster fix.`;
    return blocked(subjectOf(peer), 'SlotsOpen', message);
  });
}
