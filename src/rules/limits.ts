// What one removal rule says, as pure functions.
import { isTerminating } from '../api/object.js';
import { type RemovalRule, selects } from '../api/removal-rule.js';
import type { Reservation } from '../api/reservation.js';
import { count, firstFew } from '../api/text.js';
import { instant, parseDuration, toTheSecond } from '../api/time.js';
import { describeOpening, nextOpen } from '../api/windows.js';
import { readyStatusOf, zoneOf } from '../kube/nodes.js';
import type { Node } from '../kube/resources.js';

const isReady = (node: Node): boolean => readyStatusOf(node) === 'True' && !isTerminating(node);

/** A rule's Ready nodes that are not reserved. */
interface Staying {
  uids: Set<string>;
  inZone: Map<string | undefined, number>;
}

/** One cluster at one moment. It counts each rule's nodes once, however many removals are put to it. */
export class ClusterCount {
  private readonly reserved: Set<string>;
  private readonly ready: { uid: string; labels?: Record<string, string>; zone?: string }[];
  private readonly counted = new Map<RemovalRule, Staying>();

  constructor(
    /** It must include the Ready nodes that a rule selects, if that rule counts nodes. */
    nodes: readonly Node[],
    private readonly reservations: readonly Reservation[],
    readonly now: number,
  ) {
    this.reserved = new Set(reservations.map(({ uid }) => uid));
    this.ready = nodes
      .filter((node) => isReady(node) && !this.isReserved(node))
      .map((node) => ({ uid: node.metadata.uid, labels: node.metadata.labels, zone: zoneOf(node) }));
  }

  isReserved({ metadata }: Node): boolean {
    return this.reserved.has(metadata.uid);
  }

  staying(rule: RemovalRule): Staying {
    const known = this.counted.get(rule);
    if (known) return known;
    const staying: Staying = { uids: new Set(), inZone: new Map() };
    for (const { uid, labels, zone } of this.ready) {
      if (!selects(rule, labels)) continue;
      staying.uids.add(uid);
      staying.inZone.set(zone, (staying.inZone.get(zone) ?? 0) + 1);
    }
    this.counted.set(rule, staying);
    return staying;
  }

  /** The coordinator takes the rule off a reservation once its period is over, so no two clocks are compared here. */
  recentRemovals({ name }: RemovalRule): Reservation[] {
    return this.reservations.filter(({ rules }) => rules?.includes(name));
  }
}

export interface Leaving {
  node: Node;
  isDead: boolean;
}

/** The nodes that the rule may refuse. Only `protect` holds one that is dead, or has its reservation. */
export function subjectTo(rule: RemovalRule, leaving: readonly Leaving[], cluster: ClusterCount): Node[] {
  return leaving
    .filter(({ node, isDead }) => rule.protect || !(isDead || cluster.isReserved(node)))
    .map(({ node }) => node)
    .filter(({ metadata }) => selects(rule, metadata.labels));
}

export interface RuleRefusal {
  rule: RemovalRule;
  nodes: Node[];
  /** Why, and when or how it would allow. */
  message: string;
}

type Refused = Omit<RuleRefusal, 'rule'> | undefined;

export function countsNodes({ minNodes, minNodesPerZone }: RemovalRule): boolean {
  return minNodes !== undefined || minNodesPerZone !== undefined;
}

function tooFewLeft(least: number, left: number, nodes: Node[], where = ''): Refused {
  if (nodes.length === 0 || left >= least) return undefined;
  const remedy = `It allows this once ${least - left} more ${least - left === 1 ? 'is' : 'are'} Ready.`;
  return {
    nodes,
    message: `${count(least, 'Ready node')} must stay${where}, and ${left} would, after the removals under way. ${remedy}`,
  };
}

function belowMinimum(rule: RemovalRule, leaving: readonly Node[], cluster: ClusterCount): Refused {
  if (!countsNodes(rule)) return undefined;
  const { uids, inZone } = cluster.staying(rule);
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

function overRate(rule: RemovalRule, nodes: Node[], cluster: ClusterCount): Refused {
  if (!rule.maxRemovals) return undefined;
  const { count: most, per } = rule.maxRemovals;
  const recent = cluster.recentRemovals(rule);
  const excess = recent.length + nodes.length - most;
  if (excess <= 0) return undefined;
  const limit = `at most ${count(most, 'node')} may go in ${per}`;
  if (nodes.length > most)
    return { nodes, message: `${limit}, and this would remove ${nodes.length}. Remove fewer at a time.` };
  const goneTimes = recent.flatMap(({ goneTime }) => (goneTime ? instant(goneTime) : [])).sort((a, b) => a - b);
  const freedAt = goneTimes[excess - 1];
  const when = freedAt
    ? `from ${toTheSecond(freedAt + parseDuration(per))}`
    : `${per} after the removals under way have ended`;
  return { nodes, message: `${limit}, and ${recent.length} have gone or are going. It allows this ${when}.` };
}

function outsideWindows({ windows = [] }: RemovalRule, nodes: Node[], now: number): Refused {
  const opensAt = nextOpen(windows, now);
  return opensAt > now
    ? { nodes, message: `none of its windows is open. The next opens: ${describeOpening(opensAt)}.` }
    : undefined;
}

/** Why the rule refuses to let these nodes go together, if it does. */
export function refusalBy(
  rule: RemovalRule,
  leaving: readonly Leaving[],
  cluster: ClusterCount,
): RuleRefusal | undefined {
  const nodes = subjectTo(rule, leaving, cluster);
  if (nodes.length === 0) return undefined;
  const refused = rule.protect
    ? { nodes, message: 'it is protected. Change the rule or the labels that it selects, or break glass.' }
    : (outsideWindows(rule, nodes, cluster.now) ??
      belowMinimum(rule, nodes, cluster) ??
      overRate(rule, nodes, cluster));
  if (!refused) return undefined;
  const names = firstFew(refused.nodes.map(({ metadata }) => metadata.name));
  return {
    rule,
    nodes: refused.nodes,
    message: `removal rule ${rule.name} refuses to remove node ${names}: ${refused.message}`,
  };
}
