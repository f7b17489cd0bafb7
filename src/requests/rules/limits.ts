// What the removal rules say, as pure functions. The gate, the coordinator and the commands share them.
import { isTerminating } from '../../api/object.js';
import { type RemovalRule, selects } from '../../api/removal-rule.js';
import type { Reservation } from '../../api/reservation.js';
import { count, firstFew } from '../../api/text.js';
import { instant, parseDuration, toTheSecond } from '../../api/time.js';
import { describeOpening, nextOpen } from '../../api/windows.js';
import { type Node, readyStatusOf } from '../../kube/resources.js';

const ZONE_LABEL = 'topology.kubernetes.io/zone';

/** One cluster at one moment. */
export interface ClusterCount {
  reservations: readonly Reservation[];
  /** It must include the Ready nodes that the rule selects, if the rule counts nodes. */
  nodes: readonly Node[];
  now: number;
}

export interface Leaving {
  node: Node;
  isDead: boolean;
}

/** The nodes that the rule may refuse. Only `protect` holds one that is dead, or has its reservation. */
export function subjectTo(
  rule: RemovalRule,
  leaving: readonly Leaving[],
  reservations: readonly Reservation[],
): Node[] {
  const reserved = new Set(reservations.map(({ uid }) => uid));
  return leaving
    .filter(({ node, isDead }) => rule.protect || !(isDead || reserved.has(node.metadata.uid)))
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

const isReady = (node: Node): boolean => readyStatusOf(node) === 'True' && !isTerminating(node);
const zoneOf = ({ metadata }: Node): string | undefined => metadata.labels?.[ZONE_LABEL];

/** The rule's Ready nodes that are not reserved. */
export function stayingNodes(rule: RemovalRule, { nodes, reservations }: ClusterCount): Node[] {
  const reserved = new Set(reservations.map(({ uid }) => uid));
  return nodes.filter(
    (node) => selects(rule, node.metadata.labels) && isReady(node) && !reserved.has(node.metadata.uid),
  );
}

/** The coordinator takes the rule off a reservation once its period is over, so no two clocks are compared here. */
export function recentRemovals({ name }: RemovalRule, { reservations }: ClusterCount): Reservation[] {
  return reservations.filter(({ rules }) => rules?.includes(name));
}

function tooFewLeft(least: number, staying: readonly Node[], leaving: readonly Node[], where = ''): Refused {
  const nodes = leaving.filter(isReady);
  const left = staying.filter((node) => !nodes.some(({ metadata }) => metadata.uid === node.metadata.uid)).length;
  if (nodes.length === 0 || left >= least) return undefined;
  const remedy = `It allows this once ${least - left} more ${least - left === 1 ? 'is' : 'are'} Ready.`;
  return {
    nodes,
    message: `${count(least, 'Ready node')} must stay${where}, and ${left} would, after the removals under way. ${remedy}`,
  };
}

function belowMinimum(rule: RemovalRule, leaving: readonly Node[], cluster: ClusterCount): Refused {
  const staying = countsNodes(rule) ? stayingNodes(rule, cluster) : [];
  const inZone = (zone: string | undefined): Refused => {
    const isThere = (node: Node): boolean => zoneOf(node) === zone;
    const where = zone === undefined ? ' among those with no zone' : ` in zone ${zone}`;
    return tooFewLeft(rule.minNodesPerZone ?? 0, staying.filter(isThere), leaving.filter(isThere), where);
  };
  return (
    tooFewLeft(rule.minNodes ?? 0, staying, leaving) ?? [...new Set(leaving.map(zoneOf))].map(inZone).find(Boolean)
  );
}

function overRate(rule: RemovalRule, nodes: Node[], cluster: ClusterCount): Refused {
  if (!rule.maxRemovals) return undefined;
  const { count: most, per } = rule.maxRemovals;
  const recent = recentRemovals(rule, cluster);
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
  const nodes = subjectTo(rule, leaving, cluster.reservations);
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
