// Whether another node could take a pod's replacement. It errs one way only: where it is unsure, the pod fits.
import type { V1PodAffinityTerm } from '@kubernetes/client-node';
import { count } from '../../../api/text.js';
import type { Node, Pod } from '../../../kube/resources.js';
import { isCordoned } from '../cordon.js';
import { type Selection, selects, sharesDomain, whatIsShort, whyInConflict } from './neighbours.js';
import { type Constraint, constraintsOf, meets, namesNode, whyUnsuited } from './node-constraints.js';
import { type Findings, type Occupant, occupantOf, type RoomReads } from './reads.js';

const CAUSES_SHOWN = 4;
/** Once this many nodes have had no room, the cluster is probably full, and the next ones are read side by side, from the cache. */
const READ_AHEAD = 10;

export type Placement =
  | { type: 'Fits' }
  /** `shortage` says what each other node lacks. */
  | { type: 'NoRoom'; shortage: string }
  | { type: 'NodeBound'; constraint: Constraint };

/** The search for pods that are alike. Room only shrinks, so a node that could not take one cannot take the next. */
interface Search {
  next: number;
  /** How many nodes would have suited, but for their pods. */
  crowded: number;
  causes: Map<string, number>;
}

/** What the search needs to know of one pod. */
interface Candidate {
  pod: Pod;
  occupant: Occupant;
  constraints: Constraint[];
  affinity: Selection[];
  antiAffinity: Selection[];
  /** The same for pods that ask the same of a node. */
  shape: string;
  findings: Findings;
}

function canPreempt({ pod, occupant }: Candidate, other: Occupant, node: string): boolean {
  return other.node === node && other.priority < occupant.priority && pod.spec?.preemptionPolicy !== 'Never';
}

function addCause({ causes }: Pick<Search, 'causes'>, cause: string, nodes: number): void {
  const total = (causes.get(cause) ?? 0) + nodes;
  if (total > 0) causes.set(cause, total);
  else causes.delete(cause);
}

function describeShortage(causes: ReadonlyMap<string, number>): string {
  const sorted = [...causes].sort(([, a], [, b]) => b - a);
  const shown = sorted.slice(0, CAUSES_SHOWN).map(([cause, nodes]) => `${count(nodes, 'node')} ${cause}`);
  return shown.length > 0 ? shown.join('; ') : 'there is no other node';
}

/** A cluster at one moment, into which replacements are placed one after another. Calls must not overlap. */
export class Room {
  private readonly placements = new Map<string, Placement>();
  private readonly searches = new Map<string, Search>();
  /** The replacements that have been placed, by node. */
  private readonly placed = new Map<string, Occupant[]>();

  constructor(
    private readonly reads: RoomReads,
    /** By name, the nodes that are being drained, so that their pods are about to leave. */
    private readonly draining: ReadonlyMap<string, unknown>,
  ) {}

  /** Whether a node has come, or has lost a cordon or a taint, since this moment. */
  lacksOneOf(nodes: readonly Node[]): boolean {
    const obstacles = (node?: Node): number =>
      node ? Number(isCordoned(node)) + (node.spec?.taints?.length ?? 0) : Infinity;
    return nodes.some((node) => obstacles(node) < obstacles(this.reads.nodesByName.get(node.metadata.name)));
  }

  hasPlacedOn(node: string): boolean {
    return this.placed.has(node);
  }

  /** Takes up room for the pod's replacement if there is any. The answer for a pod stays the same. */
  async place(pod: Pod): Promise<Placement> {
    const placement = this.placements.get(pod.metadata.uid) ?? (await this.search(await this.describe(pod)));
    this.placements.set(pod.metadata.uid, placement);
    return placement;
  }

  private async describe(pod: Pod): Promise<Candidate> {
    const occupant = { ...occupantOf(pod), labels: pod.metadata.labels };
    const select = async (terms: V1PodAffinityTerm[] = []): Promise<Selection[]> => {
      const selections: Selection[] = [];
      for (const term of terms) {
        const pods = await this.reads.selectedBy(term, occupant.namespace);
        const replacements = [...this.placed.values()].flat().filter((other) => selects(term, occupant, other));
        if (pods) selections.push({ term, pods: [...pods, ...replacements] });
      }
      return selections;
    };
    const isStaying = ({ node = '' }: Occupant): boolean => !this.draining.has(node);
    const affinity = await select(pod.spec?.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution);
    const antiAffinity = await select(occupant.antiAffinity);
    const constraints = constraintsOf(pod, await this.reads.volumesOf(pod));
    const shape = JSON.stringify([
      [occupant.requests, occupant.priority, pod.spec?.preemptionPolicy, pod.spec?.tolerations],
      constraints.map(({ terms, source }) => [terms, source]),
    ]);
    return {
      pod,
      occupant,
      constraints,
      shape,
      findings: this.reads.findingsFor(shape),
      // A companion that is being moved may end up anywhere, and the first of a group needs none.
      affinity: affinity.filter(
        ({ term, pods }) =>
          pods.every(isStaying) && (pods.some(({ node }) => node) || !selects(term, occupant, occupant)),
      ),
      antiAffinity: antiAffinity.map(({ term, pods }) => ({ term, pods: pods.filter(isStaying) })),
    };
  }

  private async search(candidate: Candidate): Promise<Placement> {
    const { pod, occupant, constraints, shape } = candidate;
    const { nodes } = this.reads;
    const own = pod.spec?.nodeName ?? '';
    const isOnlyHere = (constraint: Constraint): boolean =>
      namesNode(constraint, own) && !nodes.some((node) => node.metadata.name !== own && meets(node, constraint));
    const constraint = constraints.find(isOnlyHere);
    if (constraint) return { type: 'NodeBound', constraint };

    const key = shape + JSON.stringify([occupant.namespace, occupant.labels, occupant.hostPorts, pod.spec?.affinity]);
    const search = this.searches.get(key) ?? this.newSearch(candidate);
    this.searches.set(key, search);
    for (; this.skipRuledOut(search, candidate); search.next++) {
      const { name } = (nodes[search.next] as Node).metadata;
      if (search.crowded >= READ_AHEAD) this.readAhead(search.next, candidate);
      const cause = await this.whyNoRoom(search.next, candidate);
      if (!cause) {
        this.placed.set(name, [...(this.placed.get(name) ?? []), { ...occupant, node: name }]);
        return { type: 'Fits' };
      }
      search.crowded++;
      addCause(search, cause, 1);
    }
    return { type: 'NoRoom', shortage: describeShortage(search.causes) };
  }

  /** Starts after the nodes that other searches have ruled out, or a plan of a full cluster would pass every node for every pod. */
  private newSearch(candidate: Candidate): Search {
    const { pod, affinity, antiAffinity, findings } = candidate;
    if (affinity.length + antiAffinity.length > 0) return { next: 0, crowded: 0, causes: new Map() };
    const { ruledOut, unsuited, short } = findings;
    const causeAt = (index: number): string => unsuited[index] ?? short[index] ?? '';
    for (; causeAt(ruledOut.nodes); ruledOut.nodes++) addCause(ruledOut, causeAt(ruledOut.nodes), 1);

    // For this pod, its own node does not count, and a node that is being drained has another cause.
    const search = { next: ruledOut.nodes, crowded: 0, causes: new Map(ruledOut.causes) };
    const own = pod.spec?.nodeName ?? '';
    for (const name of new Set([own, ...this.draining.keys()])) {
      const index = this.reads.indexByName.get(name) ?? Infinity;
      if (index >= search.next) continue;
      addCause(search, causeAt(index), -1);
      if (name !== own) addCause(search, this.whyNotEvenEmpty(index, candidate) as string, 1);
    }
    return search;
  }

  /** Moves the search on to the next node whose pods must be looked at. Returns whether there is one. */
  private skipRuledOut(search: Search, candidate: Candidate): boolean {
    const { nodes, nodesByName } = this.reads;
    const own = nodesByName.get(candidate.pod.spec?.nodeName ?? '');
    // Neighbours in the list mostly lack the same, so they are counted together.
    let [cause, inARow] = ['', 0];
    for (; search.next < nodes.length; search.next++) {
      if (nodes[search.next] === own) continue;
      const known = this.whyNotEvenEmpty(search.next, candidate) ?? candidate.findings.short[search.next];
      if (!known) break;
      if (known !== cause) {
        addCause(search, cause, inARow);
        [cause, inARow] = [known, 0];
      }
      inARow++;
    }
    addCause(search, cause, inARow);
    return search.next < nodes.length;
  }

  /** An error here surfaces when the search gets to that node. */
  private readAhead(from: number, candidate: Candidate): void {
    this.reads.nodes.slice(from, from + READ_AHEAD).forEach(({ metadata }, offset) => {
      if (!this.whyNotEvenEmpty(from + offset, candidate))
        this.reads.occupantsOf(metadata.name, false).catch(() => undefined);
    });
  }

  /** What rules a node out without a read of its pods. */
  private whyNotEvenEmpty(index: number, candidate: Candidate): string | undefined {
    const { pod, occupant, constraints, affinity, antiAffinity, findings } = candidate;
    const node = this.reads.nodes[index] as Node;
    const { name } = node.metadata;
    if (findings.unsuited[index] === undefined)
      findings.unsuited[index] =
        whyUnsuited(node, pod, constraints) ?? whatIsShort(node, occupant.requests, []) ?? null;
    if (findings.unsuited[index]) return findings.unsuited[index];
    if (this.draining.has(name)) return 'being drained';
    return affinity.length + antiAffinity.length > 0 ? this.whyAffinityFails(node, candidate) : undefined;
  }

  private whyAffinityFails(node: Node, candidate: Candidate): string | undefined {
    const isNear = (selection: Selection): boolean =>
      sharesDomain(node, selection, (other = '') => this.reads.nodesByName.get(other));
    const repelled = candidate.antiAffinity.find(({ term, pods }) =>
      isNear({ term, pods: pods.filter((other) => !canPreempt(candidate, other, node.metadata.name)) }),
    );
    if (repelled) return `ruled out by its anti-affinity on ${repelled.term.topologyKey}`;
    const apart = candidate.affinity.find((selection) => !isNear(selection));
    return apart && `not matching its pod affinity on ${apart.term.topologyKey}`;
  }

  private async whyNoRoom(index: number, candidate: Candidate): Promise<string | undefined> {
    const { occupant, findings } = candidate;
    const node = this.reads.nodes[index] as Node;
    const { name } = node.metadata;
    const replacements = this.placed.get(name) ?? [];
    const staying = [...(await this.reads.occupantsOf(name)), ...replacements].filter(
      (other) => !canPreempt(candidate, other, name),
    );
    const short = whatIsShort(node, occupant.requests, staying);
    if (replacements.length === 0) findings.short[index] = short;
    return short ?? whyInConflict(node, occupant, staying);
  }
}
