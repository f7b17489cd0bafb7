// What one node lacks for one pod, given the pods that are around.
import type { Node, Pod } from '../kube/resources.js';
import { type NodesByName, repels, type Selection, selects, sharesDomain, whichPortIsTaken } from './neighbours.js';
import type { Constraint } from './node-constraints.js';
import type { Occupant } from './reads.js';
import type { NodeResults } from './search.js';
import { allowsSpread, type Spread } from './spread.js';

/** The pod that will need a node once `pod` has been evicted. */
export interface Replacement {
  pod: Pod;
  occupant: Occupant;
  constraints: Constraint[];
  affinity: Selection[];
  antiAffinity: Selection[];
  spreads: Spread[];
  /** The same for pods that ask the same of a node. */
  shape: string;
  nodeResults: NodeResults;
}

/** Picks the pods that are taken to be preempted. */
export type IsGone = (pod: Occupant) => boolean;

export const NOBODY: IsGone = () => false;

export function preemptibleBy({ pod, occupant }: Replacement, { metadata }: Node): IsGone {
  if (pod.spec?.preemptionPolicy === 'Never') return NOBODY;
  return (other) => other.node === metadata.name && other.priority < occupant.priority;
}

/** Whether the pods of other nodes have a say in where it goes. */
export function dependsOnOtherPods({ affinity, antiAffinity, spreads }: Replacement): boolean {
  return affinity.length + antiAffinity.length + spreads.length > 0;
}

/** Its own anti-affinity and topology spread, which preempting a pod can only ease. */
export function whyKeptApart(
  node: Node,
  replacement: Replacement,
  nodes: NodesByName,
  isGone: IsGone,
): string | undefined {
  const repelled = replacement.antiAffinity.find(({ term, pods }) =>
    pods.some((other) => !isGone(other) && sharesDomain(node, term.topologyKey, other, nodes)),
  );
  if (repelled) return `ruled out by its anti-affinity on ${repelled.term.topologyKey}`;
  const skewed = replacement.spreads.find((spread) => !allowsSpread(node, spread, isGone));
  return skewed && `ruled out by its topology spread on ${skewed.topologyKey}`;
}

/** Its pod affinity, which preempting a pod can break. The first pod of a group needs no companion. */
export function whyAlone(node: Node, replacement: Replacement, nodes: NodesByName, isGone: IsGone): string | undefined {
  const { occupant, affinity } = replacement;
  const unmet = affinity.find(({ term, pods }) => {
    const companions = pods.filter((other) => other.node !== undefined && !isGone(other));
    if (companions.length === 0) return !selects(term, occupant, occupant);
    return !companions.some((other) => sharesDomain(node, term.topologyKey, other, nodes));
  });
  return unmet && `not matching its pod affinity on ${unmet.term.topologyKey}`;
}

/** The pods of the node, and those of its zone that have an anti-affinity. */
export interface Neighbourhood {
  node: Node;
  occupants: readonly Occupant[];
  repellers: readonly Occupant[];
  nodes: NodesByName;
}

/** Why the pod cannot run among these pods, however large the node is. */
export function whyInConflict(around: Neighbourhood, replacement: Replacement, isGone: IsGone): string | undefined {
  const { node, occupants, repellers, nodes } = around;
  const staying = occupants.filter((other) => !isGone(other));
  if ([...staying, ...repellers].some((other) => repels(other, replacement.occupant, node, nodes)))
    return "ruled out by another pod's anti-affinity";
  return (
    whichPortIsTaken(replacement.occupant, staying) ??
    whyKeptApart(node, replacement, nodes, isGone) ??
    whyAlone(node, replacement, nodes, isGone)
  );
}
