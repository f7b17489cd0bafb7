// Topology spread constraints with DoNotSchedule, counted as the scheduler counts them.
import type { V1TopologySpreadConstraint } from '@kubernetes/client-node';
import { type LabelSelector, matches, selectorText } from '../api/selector.js';
import type { Node, Pod } from '../kube/resources.js';
import { toleratesCordon } from '../kube/pods.js';
import { constraintsOf, meets, whyTainted } from './node-constraints.js';
import type { Occupant, RoomReads } from './reads.js';

/** One constraint of a pod, with the pods that it counts. */
export interface Spread {
  topologyKey: string;
  maxSkew: number;
  /** With fewer domains than `minDomains`, the skew is counted from zero. */
  hasEnoughDomains: boolean;
  domains: number;
  /** Whether the pod itself adds to the count. */
  countsItself: boolean;
  /** Only domains that have a pod are listed. */
  podsByDomain: Map<string, Occupant[]>;
}

/** The domains that the scheduler compares, and the domain of each node in them. */
interface Domains {
  ofNode: Map<string, string>;
  nodeCounts: Map<string, number>;
}

function hardSpreadOf({ spec }: Pod): V1TopologySpreadConstraint[] {
  return spec?.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === 'DoNotSchedule') ?? [];
}

/** By default a node counts if the pod's selectors match it, whatever its taints. So a cordoned node does. */
function domainsOf(reads: RoomReads, pod: Pod, constraint: V1TopologySpreadConstraint): Domains {
  const { topologyKey, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const keys = hardSpreadOf(pod).map((each) => each.topologyKey);
  const selectors = nodeAffinityPolicy === 'Ignore' ? [] : constraintsOf(pod, []);
  const honoursTaints = nodeTaintsPolicy === 'Honor';
  const question = JSON.stringify([topologyKey, keys, selectors, honoursTaints && pod.spec?.tolerations]);
  return reads.once(`domains ${question} ${honoursTaints}`, () => {
    const domains: Domains = { ofNode: new Map(), nodeCounts: new Map() };
    for (const node of reads.nodes) {
      const { name, labels = {} } = node.metadata;
      if (!keys.every((key) => key in labels) || !selectors.every((selector) => meets(node, selector))) continue;
      if (honoursTaints && whyTainted(node, pod)) continue;
      const domain = labels[topologyKey] as string;
      domains.ofNode.set(name, domain);
      domains.nodeCounts.set(domain, (domains.nodeCounts.get(domain) ?? 0) + 1);
    }
    return domains;
  });
}

function selectorOf({ metadata }: Pod, constraint: V1TopologySpreadConstraint): LabelSelector | undefined {
  const selector = constraint.labelSelector as LabelSelector | undefined;
  const own = Object.entries(metadata.labels ?? {}).filter(([key]) => constraint.matchLabelKeys?.includes(key));
  const merged = selector && { ...selector, matchLabels: { ...selector.matchLabels, ...Object.fromEntries(own) } };
  // The scheduler counts no pod for an empty selector.
  return merged && selectorText(merged) !== '' ? merged : undefined;
}

/** `afterMoves` takes the pods that a selector has now, and returns those that it will have when this pod is placed. */
export async function spreadsOf(
  reads: RoomReads,
  pod: Pod,
  draining: Iterable<string>,
  afterMoves: (pods: Occupant[], selector: LabelSelector) => Occupant[],
): Promise<Spread[]> {
  const spreads: Spread[] = [];
  const drainingNodes = new Set(draining);
  for (const constraint of hardSpreadOf(pod)) {
    const { topologyKey, maxSkew, minDomains = 1, nodeTaintsPolicy } = constraint;
    const { ofNode, nodeCounts } = domainsOf(reads, pod, constraint);
    // In a plan, the nodes that would be drained are not cordoned yet.
    const cordoned = nodeTaintsPolicy === 'Honor' && !toleratesCordon(pod) ? drainingNodes : new Set<string>();
    const lostDomains = [...cordoned].flatMap((node) => ofNode.get(node) ?? []);
    const isLost = (domain: string): boolean =>
      lostDomains.filter((each) => each === domain).length === nodeCounts.get(domain);
    const domains = nodeCounts.size - [...new Set(lostDomains)].filter(isLost).length;

    const labelSelector = selectorOf(pod, constraint);
    const present = (await reads.selectedBy({ topologyKey, labelSelector }, pod.metadata.namespace ?? '')) ?? [];
    const podsByDomain = new Map<string, Occupant[]>();
    for (const other of labelSelector ? afterMoves(present, labelSelector) : []) {
      const domain = cordoned.has(other.node ?? '') ? undefined : ofNode.get(other.node ?? '');
      if (domain !== undefined && !podsByDomain.get(domain)?.push(other)) podsByDomain.set(domain, [other]);
    }
    const countsItself = labelSelector !== undefined && matches(labelSelector, pod.metadata.labels);
    const hasEnoughDomains = domains >= minDomains;
    spreads.push({ topologyKey, maxSkew, domains, hasEnoughDomains, countsItself, podsByDomain });
  }
  return spreads;
}

/** `isGone` picks the pods of this node that are preempted. */
export function allowsSpread(node: Node, spread: Spread, isGone: (pod: Occupant) => boolean): boolean {
  const { topologyKey, maxSkew, podsByDomain } = spread;
  const domain = node.metadata.labels?.[topologyKey];
  if (domain === undefined) return false;
  const here = podsByDomain.get(domain)?.filter((pod) => !isGone(pod)).length ?? 0;
  const isEveryDomainUsed = spread.hasEnoughDomains && podsByDomain.size >= spread.domains;
  const fewest = isEveryDomainUsed ? Math.min(here, ...[...podsByDomain.values()].map(({ length }) => length)) : 0;
  return here + Number(spread.countsItself) - fewest <= maxSkew;
}
