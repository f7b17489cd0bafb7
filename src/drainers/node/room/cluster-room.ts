// The room check of one cluster, which all its drains share so that no two count on the same room.
import pLimit from 'p-limit';
import { blocked, type Blocker } from '../../../api/blocker.js';
import type { NoRoom } from '../../../api/fields.js';
import { controllerOf, isTerminating } from '../../../api/object.js';
import type { Settings } from '../../../api/settings.js';
import { warned, type Warning } from '../../../api/warning.js';
import type { Reader } from '../../../kube/client.js';
import type { Node, Pod } from '../../../kube/resources.js';
import { isServing, subjectOf } from '../pods.js';
import { releaseOf } from '../surge.js';
import type { Constraint } from './node-constraints.js';
import { RoomReads } from './reads.js';
import { requestsOf } from './requests.js';
import { type Placement, Room } from './room.js';
import { readUnschedulable, readWorkload } from './workload.js';

/** What has been read serves every drain for this long, or for longer if it was slow to read. */
const FRESH_MS = 2000;
const FRESH_PER_READ_TIME = 5;

/** With neither, the pod has somewhere to go. With both, the warning applies if the blocker is overruled. */
export interface RoomVerdict {
  warning?: Warning;
  blocker?: Blocker;
  /** It is blocked as its workload's last ready pod, so a replacement should be started first. */
  surge?: boolean;
  /** What each other node lacks, if none has room and the pod is not held for that. */
  shortage?: string;
}

export interface RoomOptions {
  noRoom: NoRoom;
  nodeBoundPods: Settings['nodeBoundPods'];
}

/** One node that is being drained. */
export interface DrainingNode {
  name: string;
  /** The pods that are to be evicted, and those that have been and are still there. */
  pods(): readonly Pod[];
  /** By pod UID. Only the room check writes here. */
  verdicts: Map<string, RoomVerdict>;
}

/** Why Pace does not let a pod without room be evicted. */
interface Hold {
  why: string;
  surge?: boolean;
}

const ONE_IS_WAITING: Hold = { why: 'its workload may have only one pod waiting for room' };

interface Snapshot {
  room: Room;
  staleAt: number;
  unschedulable?: Promise<Set<string | undefined>>;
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
  return pods
    .map((pod) => ({
      pod,
      priority: pod.spec?.priority ?? 0,
      demands: countNodeDemands(pod),
      requests: requestsOf(pod),
    }))
    .sort(
      (a, b) =>
        b.priority - a.priority ||
        b.demands - a.demands ||
        (b.requests.cpu ?? 0) - (a.requests.cpu ?? 0) ||
        (b.requests.memory ?? 0) - (a.requests.memory ?? 0),
    )
    .map(({ pod }) => pod);
}

function nodeBoundVerdict(pod: Pod, { volume, source }: Constraint, { nodeBoundPods }: RoomOptions): RoomVerdict {
  const loss = volume
    ? `Its volume ${volume.metadata.name} is on this node: the pod stays Pending, and the data is lost if the node is removed.`
    : `Only this node matches ${source}, so it stays Pending.`;
  const remedy = 'Move it and delete the pod, or set nodeBoundPods: Evict.';
  return {
    warning: warned(subjectOf(pod), 'NodeBound', loss),
    blocker: nodeBoundPods === 'Block' ? blocked(subjectOf(pod), 'NodeBound', `${loss} ${remedy}`) : undefined,
  };
}

const noOtherNode = (shortage: string): string => `No other node can take it (${shortage})`;

export function noRoomBlocker(pod: Pod, shortage: string, hold?: Hold): Blocker {
  const cause = `${noOtherNode(shortage)}${hold ? `, and ${hold.why}` : ''}`;
  return blocked(subjectOf(pod), 'NoRoom', `${cause}. Add a node that it fits on, or set noRoom: Warn.`);
}

/** For a pod that an earlier coordinator released. It may have done so because the pod was the last one ready. */
function surgingVerdict(pod: Pod): RoomVerdict {
  return {
    blocker: blocked(subjectOf(pod), 'NoRoom', 'Check that the new pod can be scheduled, or set noRoom: Warn.'),
    surge: true,
  };
}

export class ClusterRoom {
  /** In the order in which their drains began. */
  private readonly draining = new Map<string, DrainingNode>();
  private readonly oneAtATime = pLimit(1);
  private snapshot?: Snapshot;

  constructor(
    private readonly client: Reader,
    private readonly nodes: () => readonly Node[],
    /** A caller that checks many nodes at one moment gives the same reads each time. */
    private readonly newReads = (): RoomReads => new RoomReads(client, nodes()),
  ) {}

  /** Until when a check would give the same answers, on the monotonic clock. */
  get freshUntil(): number {
    return this.snapshot?.staleAt ?? 0;
  }

  /** Returns the function that takes the node out again. */
  add(node: DrainingNode): () => void {
    this.draining.set(node.name, node);
    if (this.snapshot?.room.hasPlacedOn(node.name)) this.snapshot = undefined;
    return () => {
      if (this.draining.get(node.name) === node) this.draining.delete(node.name);
      if (this.draining.size === 0) this.snapshot = undefined;
    };
  }

  /** Gives each of the node's pods a verdict, after the pods of the drains that began earlier have had their room. */
  check(node: DrainingNode, options: RoomOptions): Promise<void> {
    return this.oneAtATime(async () => {
      const { clock } = this.client;
      const began = clock.monotonic();
      const isNew = began >= this.freshUntil || this.snapshot?.room.lacksOneOf(this.nodes()) === true;
      const snapshot = (!isNew && this.snapshot) || this.takeSnapshot();
      try {
        for (const earlier of this.draining.values()) {
          if (earlier === node) break;
          for (const pod of earlier.pods().filter(needsRoom)) await snapshot.room.place(pod);
        }
        await this.checkPods(node, snapshot, options);
      } catch (error) {
        this.snapshot = undefined;
        throw error;
      }
      const ended = clock.monotonic();
      if (isNew) snapshot.staleAt = ended + Math.max(FRESH_MS, (ended - began) * FRESH_PER_READ_TIME);
    });
  }

  private takeSnapshot(): Snapshot {
    const room = new Room(this.newReads(), this.draining);
    return (this.snapshot = { room, staleAt: 0 });
  }

  private async checkPods(node: DrainingNode, snapshot: Snapshot, options: RoomOptions): Promise<void> {
    // Once one pod of a workload is held, so are the rest, and they need no read.
    const heldWorkloads = new Map<string | undefined, Hold>();
    const pods = node.pods();
    // A pod that a surge has released keeps its verdict.
    for (const pod of pods.filter((each) => !needsRoom(each) && !node.verdicts.has(each.metadata.uid))) {
      node.verdicts.set(pod.metadata.uid, options.noRoom === 'Pace' && releaseOf(pod) ? surgingVerdict(pod) : {});
    }
    for (const pod of inPlacingOrder(pods.filter(needsRoom))) {
      const placement = await this.placementOf(pod, snapshot, options);
      if (isTerminating(pod)) continue;
      if (placement.type === 'NoRoom') {
        const verdict = await this.noRoomVerdict(pod, placement.shortage, options, heldWorkloads);
        // A surge may have begun during the reads, and its replacement is no reason to call it off.
        const surge = verdict.blocker && node.verdicts.get(pod.metadata.uid)?.surge;
        if (!surge) node.verdicts.set(pod.metadata.uid, verdict);
      } else {
        node.verdicts.set(
          pod.metadata.uid,
          placement.type === 'Fits' ? {} : nodeBoundVerdict(pod, placement.constraint, options),
        );
      }
    }
  }

  /** A pod of the same workload that waits for a node takes any new room first, and shows what this check cannot see. */
  private async placementOf(pod: Pod, snapshot: Snapshot, { noRoom }: RoomOptions): Promise<Placement> {
    const placement = await snapshot.room.place(pod);
    if (placement.type !== 'Fits' || noRoom !== 'Pace') return placement;
    const unschedulable = await (snapshot.unschedulable ??= readUnschedulable(this.client));
    const shortage = 'the scheduler has found none for another pod of its workload';
    return unschedulable.has(controllerOf(pod)?.uid) ? { type: 'NoRoom', shortage } : placement;
  }

  private async noRoomVerdict(
    pod: Pod,
    shortage: string,
    { noRoom }: RoomOptions,
    heldWorkloads: Map<string | undefined, Hold>,
  ): Promise<RoomVerdict> {
    const loss = `${noOtherNode(shortage)}, so its replacement stays Pending until there is room.`;
    const warning = warned(subjectOf(pod), 'NoRoom', loss);
    if (noRoom === 'Warn') return { warning, shortage };
    const owner = controllerOf(pod)?.uid;
    const hold = heldWorkloads.get(owner) ?? (await this.holdOn(pod));
    if (!hold) return { warning, shortage };
    if (hold === ONE_IS_WAITING) heldWorkloads.set(owner, hold);
    return { warning, blocker: noRoomBlocker(pod, shortage, hold), surge: hold.surge };
  }

  private async holdOn(pod: Pod): Promise<Hold | undefined> {
    // In this order: a sibling that is evicted between the two is terminating by the time of the read.
    if (this.isSiblingCleared(pod)) return ONE_IS_WAITING;
    const { wanted, placed, serving } = await readWorkload(this.client, pod.metadata.namespace, controllerOf(pod));
    if (placed < wanted) return ONE_IS_WAITING;
    if (isServing(pod) && serving.length < wanted) return { why: 'another pod of its workload is not Ready' };
    const isLast = isServing(pod) && serving.every((uid) => uid === pod.metadata.uid);
    return isLast ? { why: 'it is the last ready pod of its workload', surge: true } : undefined;
  }

  /** Whether another pod of the same controller, on any draining node, may be evicted at this moment. */
  private isSiblingCleared(pod: Pod): boolean {
    const isSibling = (other: Pod): boolean =>
      other.metadata.uid !== pod.metadata.uid &&
      controllerOf(other)?.uid === controllerOf(pod)?.uid &&
      !isTerminating(other);
    return [...this.draining.values()].some((node) =>
      node.pods().some((other) => {
        const verdict = isSibling(other) ? node.verdicts.get(other.metadata.uid) : undefined;
        return verdict !== undefined && !verdict.blocker;
      }),
    );
  }
}
