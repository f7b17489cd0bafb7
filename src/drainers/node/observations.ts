import { isTerminating } from '../../api/object.js';
import type { Settings } from '../../api/settings.js';
import type { Warning } from '../../api/warning.js';
import type { KubeClient } from '../../kube/client.js';
import { orElse } from '../../kube/clock.js';
import type { Budget, Pod } from '../../kube/resources.js';
import { allowanceFor } from '../../kube/pods.js';
import { type ClusterRoom, type DrainingNode, freshUntil } from '../../scheduling/cluster-room.js';
import type { Placement } from '../../scheduling/room.js';
import { mightSurge, releaseOf } from '../../workloads/surge.js';
import { warningsOf } from './warnings.js';
import type { ClusterWorkloads } from '../../workloads/cluster-workloads.js';
import { Replacements } from '../../workloads/replacements.js';
import { replicaOf, serviceOf, type Workload, type WorkloadRef } from '../../workloads/workload.js';

/** Where the room check can only warn, a drain waits no longer than this for it. A thousand full nodes take seconds to read. */
const WAIT_FOR_WARNINGS_MS = 10_000;
const AFTER_ERROR_MS = 2000;
/** A workload that a pod waits for is read again after a thirtieth of the wait so far, within these bounds. */
const SHORTEST_POLL_MS = 150;
const LONGEST_POLL_MS = 5000;
/** A surged workload's pods are watched, so only its ReplicaSet has to be read again. */
const WATCHED_POLL_MS = 3000;
/** A check of the room that the drain has just had is good for this long, however old the reads that it shared. */
const ROOM_FRESH_MS = 1000;

export interface ObservationsDeps {
  client: KubeClient;
  node: string;
  room: ClusterRoom;
  workloads: ClusterWorkloads;
  budgets: () => Promise<readonly Budget[]>;
  settings: () => Pick<Settings, 'noRoom' | 'nodeBoundPods'>;
  /** Called when a round of reads has ended. */
  wake: () => void;
  replacementIsReady: () => void;
}

/** What has been read for one pod. */
export interface Observed {
  placement: Placement;
  workload?: Workload;
  allowance: number;
  /** The harm that does not depend on other pods. */
  warnings: Warning[];
}

/** Times are on the monotonic clock. */
interface WorkloadRead {
  workload?: Workload;
  error?: unknown;
  allowance: number;
  endedAt: number;
  staleAt: number;
}

/** For one drain: reads in the background what its verdicts need, and reads it again only while a pod has use for that. */
export class Observations {
  readonly node: DrainingNode;
  private pods: readonly Pod[] = [];
  /** By workload key. */
  private readonly workloads = new Map<string, WorkloadRead>();
  /** By pod UID. */
  private readonly warnings = new Map<string, Warning[]>();
  private readonly replacements: Replacements;
  private room?: { error?: unknown; staleAt: number };
  private isReading = false;

  constructor(private readonly deps: ObservationsDeps) {
    this.replacements = new Replacements(deps.client, deps.replacementIsReady);
    this.node = {
      name: deps.node,
      pods: () => this.pods,
      placements: new Map(),
      workloadOf: (pod) => {
        const read = deps.settings().noRoom === 'Pace' ? this.readOf(pod) : undefined;
        return read && this.now() < read.staleAt ? read.workload : undefined;
      },
    };
  }

  /** Takes the pods that are to be evicted or are terminating, before each pass. */
  setPods(pods: readonly Pod[]): void {
    this.pods = pods;
  }

  /** Takes the pods that are being surged, after each pass. */
  setSurging(pods: readonly Pod[]): void {
    this.replacements.keepFor(pods.flatMap((pod) => serviceOf(pod) ?? []));
  }

  /** Nothing while the pod has yet to be read for. */
  of(pod: Pod): Observed | { error: unknown } | undefined {
    const error = this.errorOf(pod);
    if (error) return { error };
    if (!this.isRead(pod)) return undefined;
    const read = this.readOf(pod);
    const warnings = this.warnings.get(pod.metadata.uid) ?? [];
    const placement = this.node.placements.get(pod.metadata.uid);
    const { allowance = Infinity } = read ?? {};
    const workload = read?.workload && this.withWatchedPods(pod, read.workload);
    return { placement: placement ?? { type: 'Fits' }, workload, allowance, warnings };
  }

  /** Whether a watch follows the pod's workload, and has seen no pod turn Ready since this was last asked. */
  isWatchedWithoutNews(pod: Pod): boolean {
    const ref = serviceOf(pod);
    return ref !== undefined && this.replacements.isWatched(ref) && !this.replacements.takeNews(ref);
  }

  /** Whether what has been read is recent enough to start moving the pod. */
  isFresh(pod: Pod): boolean {
    if (this.watchedPods(pod)) return true;
    const roomStaleAt = this.waitsForRoom(pod) ? (this.room?.staleAt ?? 0) : Infinity;
    return this.now() < Math.min(roomStaleAt, this.readOf(pod)?.staleAt ?? Infinity);
  }

  /**
   * Starts the reads that are due. `waiting` are the pods that wait for their workload or for room, each with how long
   * it has, and `stalled` those that wait only for fresher reads. Returns when the next are due.
   */
  refresh(waiting: ReadonlyMap<Pod, number>, stalled: readonly Pod[]): number {
    if (this.isReading) return Infinity;
    const unread = this.pods.filter((pod) => !isTerminating(pod) && !this.isRead(pod) && !this.errorOf(pod));
    const dueAt = ([pod, waitedMs]: [Pod, number]): number => {
      const { endedAt, staleAt } = this.readOf(pod) ?? { endedAt: Infinity, staleAt: this.room?.staleAt ?? 0 };
      const shortest = this.watchedPods(pod) ? WATCHED_POLL_MS : SHORTEST_POLL_MS;
      const interval = Math.min(Math.max(shortest, waitedMs / 30), LONGEST_POLL_MS);
      // A read that was slow stays fresh for longer, and is repeated that much less often.
      return endedAt === Infinity ? staleAt : endedAt + Math.max(interval, (staleAt - endedAt) / 10);
    };
    const nextAt = Math.min(...[...waiting].map(dueAt));
    if (unread.length + stalled.length === 0 && this.now() < nextAt) return nextAt;
    void this.read(unread, [...waiting.keys()], stalled);
    return Infinity;
  }

  private async read(unread: readonly Pod[], waiting: readonly Pod[], stalled: readonly Pod[]): Promise<void> {
    this.isReading = true;
    const isRoomStale = this.now() >= (this.room?.staleAt ?? 0);
    const checksRoom =
      unread.length > 0 || (isRoomStale && [...waiting, ...stalled].some((pod) => this.waitsForRoom(pod)));
    // The room check goes by every workload of the node.
    const stale = (checksRoom ? this.pods : stalled).filter((pod) => this.now() >= (this.readOf(pod)?.staleAt ?? 0));
    const warnings = Promise.all(unread.map(async (pod) => [pod.metadata.uid, await this.readWarnings(pod)] as const));
    await this.readWorkloads([...stale, ...waiting]);
    if (checksRoom) await this.checkRoom();
    for (const [uid, found] of await warnings) this.warnings.set(uid, found);
    this.isReading = false;
    this.deps.wake();
  }

  /** A warning holds no pod, and so neither does a failure to work one out. */
  private readWarnings(pod: Pod): Promise<Warning[]> {
    return warningsOf(this.deps.client, pod, this.pods).catch(() => []);
  }

  private async readWorkloads(pods: readonly Pod[]): Promise<void> {
    const byKey = new Map<string, { ref: WorkloadRef; pod: Pod }>();
    for (const pod of pods) {
      const ref = isTerminating(pod) ? undefined : serviceOf(pod);
      if (ref) byKey.set(ref.key, { ref, pod });
    }
    const wanted = [...byKey.values()];
    const began = this.now();
    const reads = this.deps.workloads.read(wanted.map(({ ref }) => ref));
    const results = await Promise.allSettled(
      wanted.map(({ pod }, index) => Promise.all([reads[index], mightSurge(pod) ? this.deps.budgets() : []])),
    );
    const endedAt = this.now();
    const times = { endedAt, staleAt: freshUntil(began, endedAt) };
    wanted.forEach(({ ref, pod }, index) => {
      const result = results[index] as (typeof results)[number];
      const read =
        result.status === 'fulfilled'
          ? { workload: result.value[0], allowance: allowanceFor(pod, result.value[1]) }
          : { error: result.reason as unknown, allowance: Infinity, endedAt: endedAt + AFTER_ERROR_MS };
      this.workloads.set(ref.key, { ...times, ...read });
    });
  }

  private async checkRoom(): Promise<void> {
    const { client, room, wake } = this.deps;
    const checked = room.check(this.node).then(
      () => (this.room = { staleAt: Math.max(room.freshUntil, this.now() + ROOM_FRESH_MS) }),
      (error: unknown) => (this.room = { error, staleAt: this.now() + AFTER_ERROR_MS }),
    );
    if (this.pods.some((pod) => this.waitsForRoom(pod))) await checked;
    else await orElse(client.clock, WAIT_FOR_WARNINGS_MS, checked, () => void checked.then(wake));
  }

  private errorOf(pod: Pod): unknown {
    return this.readOf(pod)?.error ?? (this.waitsForRoom(pod) ? this.room?.error : undefined);
  }

  private isRead(pod: Pod): boolean {
    const { uid } = pod.metadata;
    const hasWorkload = this.readOf(pod) !== undefined || !serviceOf(pod);
    return this.warnings.has(uid) && hasWorkload && (this.node.placements.has(uid) || !this.waitsForRoom(pod));
  }

  /** Only for a released pod: a watch that lags may hold it for longer, but it shows no replacement that never was. */
  private watchedPods(pod: Pod): Pod[] | undefined {
    const ref = releaseOf(pod) && serviceOf(pod);
    return ref && this.replacements.podsOf(ref);
  }

  private withWatchedPods(pod: Pod, workload: Workload): Workload {
    const now = this.deps.client.clock.now();
    const replicas = this.watchedPods(pod)?.map((each) => replicaOf(each, workload.minReadySeconds, now));
    return replicas ? { ...workload, replicas } : workload;
  }

  private waitsForRoom(pod: Pod): boolean {
    if (releaseOf(pod)) return false;
    const { noRoom, nodeBoundPods } = this.deps.settings();
    return nodeBoundPods === 'Block' || (noRoom === 'Pace' && serviceOf(pod) !== undefined);
  }

  private readOf(pod: Pod): WorkloadRead | undefined {
    return this.workloads.get(serviceOf(pod)?.key ?? '');
  }

  private now(): number {
    return this.deps.client.clock.monotonic();
  }
}
