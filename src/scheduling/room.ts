// Whether another node could take a pod's replacement. It errs one way only: where it is unsure, the pod fits.
import type { V1PodAffinityTerm } from '@kubernetes/client-node';
import { getOrInsert } from '../api/map.js';
import { type LabelSelector, matches } from '../api/selector.js';
import { isCordoned } from '../kube/nodes.js';
import type { Node, Pod, Volume } from '../kube/resources.js';
import { isFiller, type Replica } from '../workloads/workload.js';
import { type Selection, selects, sharesDomain, whatIsShort } from './neighbours.js';
import { type Constraint, constraintsOf, HOSTNAME_LABEL, meets, namesNode, whyUnsuited } from './node-constraints.js';
import { byPreference, type Preemption, preemptionOn, whoIsHarmed } from './preemption.js';
import { type Occupant, occupantOf, type RoomReads } from './reads.js';
import {
  dependsOnOtherPods,
  type IsGone,
  type Neighbourhood,
  NOBODY,
  preemptibleBy,
  type Replacement,
  whyAlone,
  whyInConflict,
  whyKeptApart,
} from './replacement.js';
import { advertisedBy, requestsOf, type Resources } from './requests.js';
import { addCause, describeShortage, newSearch, NodeResults, type Search } from './search.js';
import { spreadsOf } from './spread.js';

/** Once this many nodes have had no room, the cluster is probably full, and the next ones are read side by side, from the cache. */
const READ_AHEAD = 10;
/** Like the scheduler, it compares only so many nodes for preemption. */
const PREEMPTIONS_COMPARED = 20;

export interface NoRoom {
  type: 'NoRoom';
  /** What each other node lacks. */
  shortage: string;
  /** What a placeholder must ask for, beyond the pod's own selectors and its anti-affinity by hostname. */
  needs: { requests: Resources; volumes: Volume[]; avoids: readonly string[] };
}

export type Placement =
  /** With `needsOldPodGone`, its anti-affinity lets it start only once the pod that it replaces has stopped. */
  | { type: 'Fits'; needsOldPodGone?: boolean }
  | NoRoom
  /** With `withSiblings`, no other pod of its workload can run anywhere else either. */
  | { type: 'NodeBound'; constraint: Constraint; withSiblings?: boolean };

/** A cluster at one moment, into which replacements are placed one after another. Calls must not overlap. */
export class Room {
  private readonly placements = new Map<string, Placement>();
  private readonly searches = new Map<string, Search>();
  /** The replacements that have been placed, by node. Each has the UID of the pod that it replaces. */
  private readonly placed = new Map<string, Occupant[]>();
  /** By node: pods that a later read has shown there, which the read of that node may lack. */
  private readonly assumed = new Map<string, { replica: Replica; like: Pod }[]>();
  /** For the pods of each shape: what nodes are short of, now that replacements have been placed there. */
  private readonly shortages = new Map<NodeResults, Map<Node, string>>();
  /** The UIDs of the pods that the placed replacements preempt. */
  private readonly preempted = new Set<string>();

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

  placementOf({ metadata }: Pod): Placement | undefined {
    return this.placements.get(metadata.uid);
  }

  /** Takes up room for the pod's replacement if there is any. The answer for a pod stays the same. */
  async place(pod: Pod): Promise<Placement> {
    const placement = this.placementOf(pod) ?? (await this.search(await this.describe(pod)));
    this.placements.set(pod.metadata.uid, placement);
    return placement;
  }

  /** Counts a replica on its node, whether or not the read of that node shows it yet. `like` is one of its siblings. */
  assume(replica: Replica, like: Pod): void {
    getOrInsert(this.assumed, replica.node ?? '', () => []).push({ replica, like });
  }

  async canRunOnlyOn(node: string, pod: Pod): Promise<boolean> {
    return this.bindingTo(node, constraintsOf(pod, await this.reads.volumesOf(pod))) !== undefined;
  }

  private bindingTo(own: string, constraints: readonly Constraint[]): Constraint | undefined {
    return constraints.find(
      (constraint) =>
        namesNode(constraint, own) &&
        !this.reads.nodes.some((node) => node.metadata.name !== own && meets(node, constraint)),
    );
  }

  private async describe(pod: Pod): Promise<Replacement> {
    const { reads } = this;
    const requests = advertisedBy(reads.nodesByName.get(pod.spec?.nodeName ?? ''), requestsOf(pod));
    const occupant = { ...occupantOf(pod), requests };
    const allPlaced = (): Occupant[] => [...this.placed.values()].flat();
    const select = async (terms: V1PodAffinityTerm[] = []): Promise<Selection[]> => {
      const selections: Selection[] = [];
      for (const term of terms) {
        const pods = (await reads.selectedBy(term, occupant.namespace))?.filter(({ uid }) => !this.preempted.has(uid));
        const moved = allPlaced().filter((other) => selects(term, occupant, other));
        if (pods) selections.push({ term, pods: [...pods, ...moved] });
      }
      return selections;
    };
    const isStaying = ({ node = '' }: Occupant): boolean => !this.draining.has(node);
    const hasLeft = ({ uid }: Occupant): boolean =>
      uid === occupant.uid || this.preempted.has(uid) || this.placements.get(uid)?.type === 'Fits';
    const afterMoves = (pods: Occupant[], selector: LabelSelector): Occupant[] => [
      ...pods.filter((other) => !hasLeft(other)),
      ...allPlaced().filter(({ namespace, labels }) => namespace === occupant.namespace && matches(selector, labels)),
    ];

    const affinity = await select(pod.spec?.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution);
    const antiAffinity = await select(occupant.antiAffinity);
    const hasSpread = pod.spec?.topologySpreadConstraints !== undefined;
    const spreads = hasSpread ? await spreadsOf(reads, pod, this.draining.keys(), afterMoves) : [];
    const constraints = constraintsOf(pod, await reads.volumesOf(pod));
    const shape = JSON.stringify([
      [occupant.requests, occupant.priority, pod.spec?.preemptionPolicy, pod.spec?.tolerations],
      constraints.map(({ terms, source }) => [terms, source]),
    ]);
    return {
      pod,
      occupant,
      constraints,
      spreads,
      shape,
      nodeResults: reads.once(shape, () => new NodeResults()),
      // A companion that is being moved may end up anywhere.
      affinity: affinity.filter(({ pods }) => pods.every(isStaying)),
      antiAffinity: antiAffinity.map(({ term, pods }) => ({ term, pods: pods.filter(isStaying) })),
    };
  }

  private async search(replacement: Replacement): Promise<Placement> {
    const { pod, occupant, constraints, spreads, shape } = replacement;
    const constraint = this.bindingTo(occupant.node ?? '', constraints);
    if (constraint) return { type: 'NodeBound', constraint };

    const key = shape + JSON.stringify([occupant.namespace, occupant.labels, occupant.hostPorts, pod.spec?.affinity]);
    // Under a topology spread, each pod that is placed can open a domain that was closed to the last one.
    const search = (spreads.length === 0 && this.searches.get(key)) || this.startSearch(replacement);
    if (spreads.length === 0) this.searches.set(key, search);
    for (; this.skipRuledOut(search, replacement); search.next++) {
      const around = await this.lookAt(search, replacement);
      if (!around) continue;
      if (this.fits(around, replacement, NOBODY)) return this.take(replacement, around.node.metadata.name);
      return this.searchByPreemption(structuredClone(search), replacement);
    }
    return this.noRoom(search, replacement);
  }

  /** The scheduler preempts only if no node has free room, and it chooses by priority, not by what is still serving. */
  private async searchByPreemption(search: Search, replacement: Replacement): Promise<Placement> {
    const { reads } = this;
    const choices: Preemption[] = [];
    for (; this.skipRuledOut(search, replacement); search.next++) {
      const hasEnough = choices.length >= PREEMPTIONS_COMPARED;
      const around =
        hasEnough && replacement.nodeResults.full[search.next] ? undefined : await this.lookAt(search, replacement);
      if (!around) continue;
      const { name } = around.node.metadata;
      if (this.fits(around, replacement, NOBODY)) return this.take(replacement, name);
      search.crowded++;
      if (hasEnough) continue;
      const preemptible = around.occupants.filter(preemptibleBy(replacement, around.node));
      const choice = await preemptionOn(reads, name, preemptible, (gone) =>
        this.fits(around, replacement, ({ uid }) => gone.has(uid)),
      );
      if (choice.preempts.every(({ priority }) => isFiller(priority)))
        return this.take(replacement, name, choice.preempts);
      choices.push(choice);
    }
    const [chosen] = choices.sort(byPreference) as [Preemption];
    const harmed = await whoIsHarmed(reads, chosen, this.preempted);
    if (!harmed) return this.take(replacement, chosen.node, chosen.preempts);
    const others = search.causes.size > 0 ? `; ${describeShortage(search)}` : '';
    return { ...this.noRoom(search, replacement), shortage: `the scheduler would preempt ${harmed}${others}` };
  }

  private take(replacement: Replacement, name: string, preempts: readonly Occupant[] = []): Placement {
    const { occupant } = replacement;
    const { nodes, nodesByName } = this.reads;
    this.placed.set(name, [...(this.placed.get(name) ?? []), { ...occupant, node: name }]);
    for (const { uid } of preempts) this.preempted.add(uid);
    if (preempts.length > 0) this.shortages.clear();
    const isEverywhere = (term: V1PodAffinityTerm): boolean =>
      selects(term, occupant, occupant) &&
      nodes.every(
        (node, index) =>
          this.whyNotEvenEmpty(index, replacement) !== undefined ||
          sharesDomain(node, term.topologyKey, occupant, nodesByName),
      );
    return occupant.antiAffinity.some(isEverywhere) ? { type: 'Fits', needsOldPodGone: true } : { type: 'Fits' };
  }

  private noRoom(search: Search, { occupant, constraints, antiAffinity }: Replacement): NoRoom {
    const volumes = constraints.flatMap(({ volume }) => volume ?? []);
    const byHostname = antiAffinity.filter(({ term }) => term.topologyKey === HOSTNAME_LABEL);
    const avoids = search.conflicts.filter(
      (name) => !byHostname.some(({ pods }) => pods.some(({ node }) => node === name)),
    );
    const needs = { requests: occupant.requests, volumes, avoids };
    return { type: 'NoRoom', shortage: describeShortage(search), needs };
  }

  /** Starts after the nodes that other searches have ruled out, or a plan of a full cluster would look at every node for every pod. */
  private startSearch(replacement: Replacement): Search {
    if (dependsOnOtherPods(replacement)) return newSearch();
    const { ruledOut, unsuited, short } = replacement.nodeResults;
    const causeAt = (index: number): string => unsuited[index] ?? short[index] ?? '';
    for (; causeAt(ruledOut.nodes); ruledOut.nodes++) addCause(ruledOut, causeAt(ruledOut.nodes), 1);

    // For this pod, its own node does not count, and a node that is being drained has another cause.
    const search = newSearch(ruledOut.nodes, ruledOut.causes);
    const own = replacement.occupant.node ?? '';
    for (const name of new Set([own, ...this.draining.keys()])) {
      const index = this.reads.indexByName.get(name) ?? Infinity;
      if (index >= search.next) continue;
      addCause(search, causeAt(index), -1);
      if (name !== own) addCause(search, this.whyNotEvenEmpty(index, replacement) as string, 1);
    }
    return search;
  }

  /** Moves the search on to the next node whose pods must be looked at. Returns whether there is one. */
  private skipRuledOut(search: Search, replacement: Replacement): boolean {
    const { nodes, nodesByName } = this.reads;
    const own = nodesByName.get(replacement.occupant.node ?? '');
    // Neighbours in the list mostly lack the same, so they are counted together.
    let [cause, inARow] = ['', 0];
    for (; search.next < nodes.length; search.next++) {
      const node = nodes[search.next] as Node;
      if (node === own) continue;
      const unsuited = this.whyNotEvenEmpty(search.next, replacement);
      const conflict = unsuited ? undefined : this.whyTopologyFails(node, replacement);
      if (conflict) search.conflicts.push(node.metadata.name);
      const known = unsuited ?? conflict ?? replacement.nodeResults.short[search.next];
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
  private readAhead(from: number, replacement: Replacement): void {
    this.reads.nodes.slice(from, from + READ_AHEAD).forEach((node, offset) => {
      if (!this.whyNotEvenEmpty(from + offset, replacement) && !this.whyTopologyFails(node, replacement))
        this.reads.occupantsOf(node.metadata.name, false).catch(() => undefined);
    });
  }

  /** What rules a node out whatever runs anywhere. */
  private whyNotEvenEmpty(index: number, { pod, occupant, constraints, nodeResults }: Replacement): string | undefined {
    const node = this.reads.nodes[index] as Node;
    if (nodeResults.unsuited[index] === undefined)
      nodeResults.unsuited[index] =
        whyUnsuited(node, pod, constraints) ?? whatIsShort(node, occupant.requests, []) ?? null;
    return nodeResults.unsuited[index] ?? (this.draining.has(node.metadata.name) ? 'being drained' : undefined);
  }

  /** What the pod's own affinities and spread rule out, which takes no read of the node's pods. */
  private whyTopologyFails(node: Node, replacement: Replacement): string | undefined {
    if (!dependsOnOtherPods(replacement)) return undefined;
    const { nodesByName } = this.reads;
    return (
      whyKeptApart(node, replacement, nodesByName, preemptibleBy(replacement, node)) ??
      whyAlone(node, replacement, nodesByName, NOBODY)
    );
  }

  /** Reads the search's next node. Returns its pods if the replacement fits there, if need be by preemption. */
  private async lookAt(search: Search, replacement: Replacement): Promise<Neighbourhood | undefined> {
    const { reads } = this;
    const { occupant, nodeResults } = replacement;
    const node = reads.nodes[search.next] as Node;
    const { name } = node.metadata;
    const ruleOut = (cause: string): undefined => {
      search.crowded++;
      addCause(search, cause, 1);
    };
    const shortages = getOrInsert(this.shortages, nodeResults, () => new Map<Node, string>());
    if (shortages.has(node)) return ruleOut(shortages.get(node) as string);

    if (search.crowded >= READ_AHEAD) this.readAhead(search.next, replacement);
    const read = await reads.occupantsOf(name);
    const unread = (this.assumed.get(name) ?? [])
      .filter(({ replica }) => !read.some(({ uid }) => uid === replica.uid))
      .map(({ replica: { uid, name, node, serving }, like }) => ({ ...occupantOf(like), uid, name, node, serving }));
    const added = [...unread, ...(this.placed.get(name) ?? [])];
    const occupants = [...read, ...added].filter(({ uid }) => !this.preempted.has(uid));

    const isPreemptible = preemptibleBy(replacement, node);
    const staying = occupants.filter((other) => !isPreemptible(other));
    const short = whatIsShort(node, occupant.requests, staying);
    if (added.length === 0) {
      nodeResults.short[search.next] = short;
      if (staying.length < occupants.length && whatIsShort(node, occupant.requests, occupants))
        nodeResults.full[search.next] = true;
    }
    if (short) {
      shortages.set(node, short);
      return ruleOut(short);
    }
    const around = { node, occupants, repellers: await this.repellersNear(node), nodes: reads.nodesByName };
    const conflict = whyInConflict(around, replacement, isPreemptible);
    if (!conflict || this.fits(around, replacement, NOBODY)) return around;
    search.conflicts.push(name);
    return ruleOut(conflict);
  }

  private async repellersNear(node: Node): Promise<Occupant[]> {
    const isElsewhere = (other: Occupant): boolean =>
      other.node !== node.metadata.name && !this.draining.has(other.node ?? '') && !this.preempted.has(other.uid);
    return ((await this.reads.repellersNear(node)) ?? []).filter(isElsewhere);
  }

  private fits(around: Neighbourhood, replacement: Replacement, isGone: IsGone): boolean {
    const staying = around.occupants.filter((other) => !isGone(other));
    return (
      !whatIsShort(around.node, replacement.occupant.requests, staying) && !whyInConflict(around, replacement, isGone)
    );
  }
}
