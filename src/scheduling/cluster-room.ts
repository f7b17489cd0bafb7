// The room check of one cluster, which all its drains share so that no two count on the same room.
import { orderBy } from 'es-toolkit';
import pLimit from 'p-limit';
import { controllerOf, isTerminating } from '../api/object.js';
import type { Reader } from '../kube/client.js';
import type { Node, Pod } from '../kube/resources.js';
import { releaseOf } from '../workloads/surge.js';
import type { Departures } from '../workloads/departures.js';
import { isPlaced, type Workload, workloadRefOf } from '../workloads/workload.js';
import { RoomReads } from './reads.js';
import { requestsOf } from './requests.js';
import { type Placement, Room } from './room.js';

/** What has been read serves every drain for this long, or for longer if it was slow to read. */
const FRESH_MS = 2000;
const FRESH_PER_READ_TIME = 5;

/** Until when a read that has just ended is relied on, on the monotonic clock. */
export function freshUntil(began: number, ended: number): number {
  return ended + Math.max(FRESH_MS, (ended - began) * FRESH_PER_READ_TIME);
}

/** One node that is being drained. */
export interface DrainingNode {
  name: string;
  /** The pods that are to be evicted, and those that have been and are still there. */
  pods(): readonly Pod[];
  /** A recent read of the pod's workload, if the drain waits for room. */
  workloadOf(pod: Pod): Workload | undefined;
  /** By pod UID. Only the room check writes here. A pod that needs no room fits. */
  placements: Map<string, Placement>;
}

interface RoomState {
  room: Room;
  staleAt: number;
  /** The keys of the workloads whose pods without a node have had their room. */
  accountedFor: Set<string>;
}

/** A ReplicaSet replaces a pod as soon as it is evicted, or released by a surge, and other controllers once it has gone. */
function needsRoom(pod: Pod): boolean {
  const kind = controllerOf(pod)?.kind;
  return kind !== undefined && kind !== 'Pod' && !releaseOf(pod) && !(isTerminating(pod) && kind === 'ReplicaSet');
}

function countNodeDemands({ spec }: Pod): number {
  const affinity = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution ? 1 : 0;
  const claims = spec?.volumes?.filter((volume) => volume.persistentVolumeClaim).length ?? 0;
  return Object.keys(spec?.nodeSelector ?? {}).length + affinity + claims;
}

/** The scheduler takes the highest priority first. Then pods with few nodes to choose from, and large ones, waste the least. */
function inPlacingOrder(pods: readonly Pod[]): Pod[] {
  const priorityOf = ({ spec }: Pod): number => spec?.priority ?? 0;
  const requestOf = (resource: string) => (pod: Pod) => requestsOf(pod)[resource] ?? 0;
  return orderBy(pods, [priorityOf, countNodeDemands, requestOf('cpu'), requestOf('memory')], ['desc']);
}

/** Each of the node's workloads, with one of its pods to stand for the others. */
function workloadsOn(node: DrainingNode): Map<Workload, Pod> {
  const found = new Map<Workload, Pod>();
  for (const pod of node.pods().filter(needsRoom)) {
    const workload = node.workloadOf(pod);
    if (workload) found.set(workload, pod);
  }
  return found;
}

export class ClusterRoom {
  /** In the order in which their drains began. */
  private readonly draining = new Map<string, DrainingNode>();
  private readonly oneAtATime = pLimit(1);
  private state?: RoomState;

  constructor(
    private readonly client: Reader,
    private readonly nodes: () => readonly Node[],
    private readonly departures: Departures,
    /** A caller that checks many nodes at one moment gives the same reads each time. */
    private readonly newReads = (): RoomReads => new RoomReads(client, nodes()),
  ) {}

  /** Until when a check would give the same answers, on the monotonic clock. */
  get freshUntil(): number {
    return this.state?.staleAt ?? 0;
  }

  /** Returns the function that takes the node out again. */
  add(node: DrainingNode): () => void {
    this.draining.set(node.name, node);
    if (this.state?.room.hasPlacedOn(node.name)) this.state = undefined;
    return () => {
      if (this.draining.get(node.name) === node) this.draining.delete(node.name);
      if (this.draining.size === 0) this.state = undefined;
    };
  }

  /** Finds a node for each of the node's pods, after the pods that come before them have had their room. */
  check(node: DrainingNode): Promise<void> {
    return this.oneAtATime(async () => {
      const { clock } = this.client;
      const began = clock.monotonic();
      const current = began < this.freshUntil && this.state && this.suits(this.state, node) && this.state;
      const state = current || this.newState();
      try {
        await this.placeEarlierPods(node, state);
        await this.placeOwnPods(node, state.room);
      } catch (error) {
        this.state = undefined;
        throw error;
      }
      if (!current) state.staleAt = freshUntil(began, clock.monotonic());
    });
  }

  /** Another drain's check may have placed this node's pods without knowing of the siblings that come before them. */
  private suits({ room, accountedFor }: RoomState, node: DrainingNode): boolean {
    const wasOvertaken = ([workload, pod]: [Workload, Pod]): boolean =>
      !accountedFor.has(workload.ref.key) && room.placementOf(pod) !== undefined && this.countWithoutNode(workload) > 0;
    return !room.lacksOneOf(this.nodes()) && ![...workloadsOn(node)].some(wasOvertaken);
  }

  private newState(): RoomState {
    const room = new Room(this.newReads(), this.draining);
    return (this.state = { room, staleAt: 0, accountedFor: new Set() });
  }

  /** First come the pods that have left their node already, and then those of the drains that began earlier. */
  private async placeEarlierPods(node: DrainingNode, state: RoomState): Promise<void> {
    const all = [...this.draining.values()];
    for (const each of all) {
      for (const [workload, pod] of workloadsOn(each)) await this.placeSiblings(state, workload, pod);
    }
    const evicted = all.flatMap((each) => each.pods().filter((pod) => this.isDeparting(pod)));
    const earlier = all.slice(0, Math.max(0, all.indexOf(node))).flatMap((each) => each.pods());
    for (const pod of [...evicted, ...earlier]) {
      if (!state.room.placementOf(pod) && needsRoom(pod)) await state.room.place(pod);
    }
  }

  /**
   * The scheduler can bind a pod between the read of its workload and the read of a node, in either order. Whichever
   * read misses it, it counts: on its node if it has one, and otherwise wherever there is room first.
   */
  private async placeSiblings({ room, accountedFor }: RoomState, workload: Workload, like: Pod): Promise<void> {
    const { key } = workload.ref;
    if (accountedFor.has(key)) return;
    accountedFor.add(key);
    for (const replica of workload.replicas.filter(isPlaced)) {
      if (!this.draining.has(replica.node ?? '')) room.assume(replica, like);
    }
    for (let index = this.countWithoutNode(workload); index > 0; index--) {
      await room.place({ ...like, metadata: { ...like.metadata, uid: `${key} ${index}` } });
    }
  }

  /** How many pods of the workload wait for a node or are about to, apart from those that a draining node still has. */
  private countWithoutNode({ ref, wanted, replicas }: Workload): number {
    const withNode = new Set(
      replicas.filter((each) => isPlaced(each) && !this.departures.has(each.uid)).map(({ uid }) => uid),
    );
    if (withNode.size >= wanted) return 0;
    for (const node of this.draining.values()) {
      for (const pod of node.pods())
        if (needsRoom(pod) && workloadRefOf(pod)?.key === ref.key) withNode.add(pod.metadata.uid);
    }
    // A pod that a quota or a broken predecessor keeps from being created takes no room.
    const expected =
      replicas.filter(({ node, terminating }) => !node && !terminating).length + this.departures.countOf(ref.key);
    return Math.min(wanted - withNode.size, expected);
  }

  private isDeparting(pod: Pod): boolean {
    return isTerminating(pod) || this.departures.has(pod.metadata.uid);
  }

  private async placeOwnPods(node: DrainingNode, room: Room): Promise<void> {
    const pods = node.pods();
    // A pod that has been released or evicted keeps the placement that it had.
    for (const { metadata } of pods.filter((pod) => !needsRoom(pod))) {
      if (!node.placements.has(metadata.uid)) node.placements.set(metadata.uid, { type: 'Fits' });
    }
    const placed = new Map<string, Placement>();
    for (const pod of inPlacingOrder(pods.filter(needsRoom))) placed.set(pod.metadata.uid, await room.place(pod));
    for (const pod of pods) {
      const placement = placed.get(pod.metadata.uid);
      if (!placement) continue;
      const workload = node.workloadOf(pod);
      const withSiblings =
        placement.type === 'NodeBound' && workload && (await this.isWhollyBound(workload, node, placed, room));
      node.placements.set(pod.metadata.uid, withSiblings ? { ...placement, withSiblings: true } : placement);
    }
  }

  /** Whether no pod of the workload can run on any other node. */
  private async isWhollyBound(
    { wanted, replicas }: Workload,
    { name, placements }: DrainingNode,
    placed: ReadonlyMap<string, Placement>,
    room: Room,
  ): Promise<boolean> {
    for (const { uid, pod } of replicas) {
      const placement = placed.get(uid) ?? placements.get(uid);
      const isBound = placement ? placement.type === 'NodeBound' : pod && (await room.canRunOnlyOn(name, pod));
      if (!isBound) return false;
    }
    return replicas.length >= wanted;
  }
}
