// What one removal rule says about some nodes of one cluster.
import { getOrInsert, memoized } from '../api/map.js';
import { isTerminating } from '../api/object.js';
import { type RemovalRule, selects } from '../api/removal-rule.js';
import { countOf, MAX_RESERVATIONS, type Reservation } from '../api/reservation.js';
import type { ClusterRef } from '../api/target.js';
import { count } from '../api/text.js';
import { instant, parseDuration, toTheSecond } from '../api/time.js';
import { describeOpening, nextOpen } from '../api/windows.js';
import { clusterKey } from '../kube/clusters.js';
import { isCordoned, readyStatusOf, zoneOf } from '../kube/nodes.js';
import type { Node } from '../kube/resources.js';
import { hasAutoscalerTaint, hasClusterAutoscalerTaint } from '../providers/autoscalers.js';
import { countsAgainst } from './past-removals.js';

const isReady = (node: Node): boolean => readyStatusOf(node) === 'True' && !isTerminating(node);

/**
 * cluster-autoscaler cordons a whole batch, and takes that back when it is refused. Where its taint is not gated, those
 * cordons would put every node of the batch below the minimum, again and again.
 */
function takesPods(node: Node): boolean {
  return isReady(node) && (hasClusterAutoscalerTaint(node) || !(isCordoned(node) || hasAutoscalerTaint(node)));
}

/** A rule's nodes that can take pods, and are not reserved. */
export interface Staying {
  uids: Pick<ReadonlySet<string>, 'size' | 'has'>;
  inZone: Map<string | undefined, number>;
}

/** What the rules count at one moment. A cluster's Nodes are listed once, and only if a rule has to count them. */
export class NodeCounts {
  /** In all clusters together. */
  readonly underWay: number;
  private readonly reserved: Set<string>;
  private readonly clusters = new Map<string, { ready: Promise<Node[]>; byRule: Map<RemovalRule, Promise<Staying>> }>();

  constructor(
    private readonly reservations: readonly Reservation[],
    private readonly listNodes: (cluster: ClusterRef | undefined) => Promise<readonly Node[]>,
  ) {
    this.reserved = new Set(reservations.map(({ uid }) => uid));
    this.underWay = reservations.filter(({ goneTime }) => !goneTime).length;
  }

  isReserved({ metadata }: Node): boolean {
    return this.reserved.has(metadata.uid);
  }

  staying(rule: RemovalRule, cluster?: ClusterRef): Promise<Staying> {
    const { ready, byRule } = getOrInsert(this.clusters, clusterKey(cluster), () => ({
      ready: this.listNodes(cluster).then((nodes) => nodes.filter((node) => takesPods(node) && !this.isReserved(node))),
      byRule: new Map<RemovalRule, Promise<Staying>>(),
    }));
    return getOrInsert(byRule, rule, () => ready.then((nodes) => countSelected(rule, nodes)));
  }

  recentRemovals(rule: RemovalRule, now: number, cluster?: ClusterRef): Reservation[] {
    return this.reservations.filter(
      (each) => countsAgainst(rule, each, now) && clusterKey(each.cluster) === clusterKey(cluster),
    );
  }
}

const byUid = memoized((nodes: readonly Node[]) => new Map(nodes.map((node) => [node.metadata.uid, node])));

/** All rules share one index of the nodes, so that each further rule costs only its selector. */
function countSelected(rule: RemovalRule, nodes: readonly Node[]): Staying {
  const isSelected = (node: Node | undefined): boolean => node !== undefined && selects(rule, node.metadata.labels);
  const selected = nodes.filter(isSelected);
  const inZone: Staying['inZone'] = new Map();
  for (const zone of selected.map(zoneOf)) inZone.set(zone, (inZone.get(zone) ?? 0) + 1);
  return { inZone, uids: { size: selected.length, has: (uid) => isSelected(byUid(nodes).get(uid)) } };
}

/** The nodes that a limit refuses, with why, and when or how it would allow. */
type Refused = { nodes: Node[]; message: string } | undefined;

export function countsNodes({ minNodes, minNodesPerZone }: RemovalRule): boolean {
  return minNodes !== undefined || minNodesPerZone !== undefined;
}

function tooFewLeft(least: number, left: number, nodes: Node[], where = ''): Refused {
  if (nodes.length === 0 || left >= least) return undefined;
  const remedy = `It allows this once ${least - left} more ${least - left === 1 ? 'is' : 'are'} Ready and not cordoned.`;
  return {
    nodes,
    message: `${count(least, 'Ready node')} must stay${where}, and ${left} would, after the removals under way. ${remedy}`,
  };
}

export function belowMinimum(rule: RemovalRule, leaving: readonly Node[], { uids, inZone }: Staying): Refused {
  const ready = leaving.filter(isReady);
  const counted = (nodes: Node[]): number => nodes.filter(({ metadata }) => uids.has(metadata.uid)).length;
  const tooFewIn = (zone: string | undefined): Refused => {
    const there = ready.filter((node) => zoneOf(node) === zone);
    const where = zone === undefined ? ' among those with no zone' : ` in zone ${zone}`;
    return tooFewLeft(rule.minNodesPerZone ?? 0, (inZone.get(zone) ?? 0) - counted(there), there, where);
  };
  return (
    tooFewLeft(rule.minNodes ?? 0, uids.size - counted(ready), ready) ??
    [...new Set(ready.map(zoneOf))].map(tooFewIn).find(Boolean)
  );
}

export function overRate(rule: RemovalRule, nodes: Node[], recent: readonly Reservation[]): Refused {
  if (!rule.maxRemovals) return undefined;
  const { count: most, per } = rule.maxRemovals;
  const counted = countOf(recent);
  const excess = counted + nodes.length - most;
  if (excess <= 0) return undefined;
  const limit = `at most ${count(most, 'node')} may go in ${per}`;
  if (nodes.length > most)
    return { nodes, message: `${limit}, and this would remove ${nodes.length}. Remove fewer at a time.` };
  const goneTimes = recent.flatMap(({ goneTime, count = 1 }) =>
    goneTime ? Array<number>(count).fill(instant(goneTime)) : [],
  );
  const freedAt = goneTimes.sort((a, b) => a - b)[excess - 1];
  const when = freedAt
    ? `from ${toTheSecond(freedAt + parseDuration(per))}`
    : `${per} after the removals under way have ended`;
  return { nodes, message: `${limit}, and ${counted} have gone or are going. It allows this ${when}.` };
}

export function outsideWindows({ windows = [] }: RemovalRule, nodes: Node[], now: number): Refused {
  const opensAt = nextOpen(windows, now);
  return opensAt > now
    ? { nodes, message: `none of its windows is open. The next opens: ${describeOpening(opensAt)}.` }
    : undefined;
}

export function overCapacity(nodes: Node[], underWay: number): Refused {
  if (underWay + nodes.length <= MAX_RESERVATIONS) return undefined;
  const remedy = 'It allows this once enough of those nodes have gone, or their drains are cancelled.';
  return {
    nodes,
    message: `at most ${MAX_RESERVATIONS} removals can be under way under all rules together, and ${underWay} are. ${remedy}`,
  };
}
