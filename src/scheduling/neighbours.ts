// What rules a node out for a pod because of other pods: resources, host ports, and required affinity and anti-affinity.
import type { V1PodAffinityTerm } from '@kubernetes/client-node';
import { memoized } from '../api/map.js';
import { type LabelSelector, matches } from '../api/selector.js';
import type { Node } from '../kube/resources.js';
import { namespacesOf, type Occupant } from './reads.js';
import { clash, type Resources, resourcesOf } from './requests.js';

const RESOURCE_WORDS: Record<string, string> = { cpu: 'CPU', pods: 'places for pods' };

/** A term of the pod's affinity or anti-affinity, with the pods that it selects. */
export interface Selection {
  term: V1PodAffinityTerm;
  pods: Occupant[];
}

/** Whether a term of `owner` is known to select `other`. */
export function selects(term: V1PodAffinityTerm, owner: Occupant, other: Occupant): boolean {
  const namespaces = namespacesOf(term, owner.namespace);
  const isInScope = namespaces === 'All' || namespaces?.includes(other.namespace) === true;
  return isInScope && term.labelSelector !== undefined && matches(term.labelSelector as LabelSelector, other.labels);
}

const allocatableOf = memoized(({ status }: Node) => resourcesOf(status?.allocatable));

export function whatIsShort(node: Node, requests: Resources, occupants: readonly Occupant[]): string | undefined {
  if (!node.status?.allocatable) return undefined;
  const allocatable = allocatableOf(node);
  const used = (name: string): number => occupants.reduce((total, other) => total + (other.requests[name] ?? 0), 0);
  const short = Object.entries(requests)
    .filter(([name, amount]) => amount > 0 && amount + used(name) > (allocatable[name] ?? 0))
    .map(([name]) => RESOURCE_WORDS[name] ?? name);
  return short.length > 0 ? `short of ${short.join(' and ')}` : undefined;
}

export function whichPortIsTaken(pod: Occupant, occupants: readonly Occupant[]): string | undefined {
  const taken = pod.hostPorts.find((own) =>
    occupants.some(({ hostPorts }) => hostPorts.some((other) => clash(own, other))),
  );
  return taken && `host port ${taken.port} in use`;
}

export type NodesByName = ReadonlyMap<string, Node>;

/** Whether the pod is in the node's topology domain, such as its zone. */
export function sharesDomain(node: Node, topologyKey: string, pod: Occupant, nodes: NodesByName): boolean {
  const domain = node.metadata.labels?.[topologyKey];
  return domain !== undefined && nodes.get(pod.node ?? '')?.metadata.labels?.[topologyKey] === domain;
}

/** Whether `other` has an anti-affinity that keeps the pod off this node. */
export function repels(other: Occupant, pod: Occupant, node: Node, nodes: NodesByName): boolean {
  return other.antiAffinity.some(
    (term) => sharesDomain(node, term.topologyKey, other, nodes) && selects(term, other, pod),
  );
}
