// The position of a search for room in the list of nodes, and what the nodes behind it lack.
import { count } from '../api/text.js';

const CAUSES_SHOWN = 4;

/** The search for pods that are alike. Room only shrinks, so a node that could not take one cannot take the next. */
export interface Search {
  next: number;
  /** How many nodes would have suited, but for their pods. */
  crowded: number;
  /** How many nodes each cause has ruled out. */
  causes: Map<string, number>;
  /** The names of the nodes that other pods rule out, whatever resources are free there. */
  conflicts: string[];
}

/**
 * What is known of each node, in the order of the nodes, for all pods of one shape. Without it, a plan of a full cluster
 * would check every pod against every node.
 */
export class NodeResults {
  /** Why it could not take one even if it were empty, or null if it could. */
  readonly unsuited: (string | null | undefined)[] = [];
  /** What it is short of, with the pods that it has now. */
  readonly short: (string | undefined)[] = [];
  /** It has the resources for one only by preemption. */
  readonly full: (true | undefined)[] = [];
  /** How many nodes at the start of the list are all unsuited or short, and how many of those for each cause. */
  readonly ruledOut = { nodes: 0, causes: new Map<string, number>() };
}

export function newSearch(next = 0, causes?: ReadonlyMap<string, number>): Search {
  return { next, crowded: 0, causes: new Map(causes), conflicts: [] };
}

export function addCause({ causes }: Pick<Search, 'causes'>, cause: string, nodes: number): void {
  const total = (causes.get(cause) ?? 0) + nodes;
  if (total > 0) causes.set(cause, total);
  else causes.delete(cause);
}

export function describeShortage({ causes }: Search): string {
  const sorted = [...causes].sort(([, a], [, b]) => b - a);
  const shown = sorted.slice(0, CAUSES_SHOWN).map(([cause, nodes]) => `${count(nodes, 'node')} ${cause}`);
  return shown.length > 0 ? shown.join('; ') : 'there is no other node';
}
