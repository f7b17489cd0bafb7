import { isTerminating } from '../../../api/object.js';
import type { Warning } from '../../../api/warning.js';
import { Notifier, orElse } from '../../../kube/clock.js';
import { allowanceFor } from '../../../kube/pods.js';
import type { Pod } from '../../../kube/resources.js';
import { type DrainingNode, freshUntil } from '../../../scheduling/cluster-room.js';
import { mightSurge, releaseOf } from '../../../workloads/surge.js';
import { replicaOf, serviceOf, type Workload } from '../../../workloads/workload.js';
import type { Evacuation } from '../evacuation.js';
import { warningsOf } from '../warnings.js';
import { placementWarning, type Situation } from './check.js';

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

interface WorkloadRead {
  workload?: Workload;
  error?: unknown;
  allowance: number;
  endedAt: number;
  staleAt: number;
}

/**
 * Reads the workloads of one node's pods, and checks the room for them. It does so in the background, for all the pods
 * together, and only when one of them asks. Times are on the monotonic clock.
 */
export class Observations {
  private readonly node: DrainingNode;
  /** By workload key. */
  private readonly workloads = new Map<string | undefined, WorkloadRead>();
  /** By pod UID: the harm that does not depend on other pods. */
  private readonly warnings = new Map<string, Warning[]>();
  private room: { error?: unknown; staleAt: number } = { staleAt: 0 };
  private roomCheck?: Promise<unknown>;
  /** The UIDs of the pods that have asked for the next read, and the earliest time that they have asked for. */
  private next = { pods: new Set<string>(), dueAt: Infinity };
  private readonly asked: Notifier;

  constructor(private readonly evacuation: Evacuation) {
    this.asked = new Notifier(evacuation.client.clock);
    this.node = {
      name: evacuation.deps.node().metadata.name,
      pods: () => evacuation.movingPods(),
      placements: new Map(),
      workloadOf: (pod) => {
        const read = evacuation.settings.noRoom === 'Pace' ? this.readOf(pod) : undefined;
        return read && this.now < read.staleAt ? read.workload : undefined;
      },
    };
  }

  async run(): Promise<void> {
    const { client, deps, wake } = this.evacuation;
    client.signal.throwIfAborted();
    client.signal.addEventListener('abort', deps.room.add(this.node));
    while (!client.signal.aborted) {
      await this.asked.wait(this.next.dueAt - this.now, client.signal);
      if (this.now < this.next.dueAt) continue;
      await this.read();
      this.next = { pods: new Set(), dueAt: Infinity };
      wake();
    }
  }

  /** Nothing if the pod has yet to be read for. It then asks for that. */
  of(pod: Pod): Pick<Situation, 'placement' | 'workload' | 'allowance'> | { error: unknown } | undefined {
    const error = this.errorOf(pod);
    if (error) return { error };
    if (!this.isRead(pod)) return void this.askAt(this.now, pod);
    const { client, surges } = this.evacuation;
    const { workload, allowance = Infinity } = this.readOf(pod) ?? {};
    const placement = this.node.placements.get(pod.metadata.uid) ?? { type: 'Fits' };
    const watched = surges.watchedSiblingsOf(pod);
    if (!workload || !watched) return { placement, workload, allowance };
    const replicas = watched.map((each) => replicaOf(each, workload.minReadySeconds, client.clock.now()));
    return { placement, workload: { ...workload, replicas }, allowance };
  }

  /** Whether what has been read is recent enough to start moving the pod. If not, it asks for another read. */
  requireFresh(pod: Pod): boolean {
    if (this.evacuation.surges.watchedSiblingsOf(pod)) return true;
    const roomStaleAt = this.waitsForRoom(pod) ? this.room.staleAt : Infinity;
    const isFresh = this.now < Math.min(roomStaleAt, this.readOf(pod)?.staleAt ?? Infinity);
    if (!isFresh) this.askAt(this.now, pod);
    return isFresh;
  }

  /** Asks for another read for a pod that has waited this long for its workload or for room. */
  poll(pod: Pod, waitedMs: number): void {
    const read = this.readOf(pod);
    if (!read) return this.askAt(this.room.staleAt, pod);
    const shortest = this.evacuation.surges.watchedSiblingsOf(pod) ? WATCHED_POLL_MS : SHORTEST_POLL_MS;
    const interval = Math.min(Math.max(shortest, waitedMs / 30), LONGEST_POLL_MS);
    // A read that was slow stays fresh for longer, and is repeated that much less often.
    this.askAt(read.endedAt + Math.max(interval, (read.staleAt - read.endedAt) / 10), pod);
  }

  /** For a pod that is about to move. If a slow room check has yet to end, its warning comes when it does. */
  warnAbout(pod: Pod, ofAvailability: Warning | undefined): void {
    const { uid } = pod.metadata;
    const { client, warn } = this.evacuation;
    warn([ofAvailability, ...(this.warnings.get(uid) ?? [])]);
    if (this.node.placements.has(uid)) return;
    void this.roomCheck?.then(() => {
      const placement = this.node.placements.get(uid);
      if (placement && !client.signal.aborted) warn([placementWarning(pod, placement)]);
    });
  }

  private askAt(dueAt: number, { metadata }: Pod): void {
    this.next.pods.add(metadata.uid);
    if (dueAt < this.next.dueAt) this.asked.notify();
    this.next.dueAt = Math.min(dueAt, this.next.dueAt);
  }

  private async read(): Promise<void> {
    const moving = this.evacuation.movingPods();
    const pods = moving.filter((pod) => !isTerminating(pod));
    const asking = pods.filter(({ metadata }) => this.next.pods.has(metadata.uid));
    const unread = pods.filter((pod) => !this.isRead(pod) && !this.errorOf(pod));
    // The room check goes by every workload of the node.
    const stale = pods.filter((pod) => this.now >= (this.readOf(pod)?.staleAt ?? 0));
    const needsRoomAgain = this.now >= this.room.staleAt && asking.some((pod) => this.waitsForRoom(pod));

    // A warning stops no pod, and so neither does a failure to work one out.
    const warnings = unread.map((pod) => warningsOf(this.evacuation.client, pod, moving).catch(() => []));
    await this.readWorkloads([...stale, ...asking]);
    if (unread.length > 0 || needsRoomAgain) await this.checkRoom(pods);
    const found = await Promise.all(warnings);
    unread.forEach(({ metadata }, index) => this.warnings.set(metadata.uid, found[index] ?? []));
  }

  private async readWorkloads(pods: readonly Pod[]): Promise<void> {
    const { evacuation } = this;
    const onePodOfEach = [...new Map(pods.map((pod) => [serviceOf(pod)?.key, pod])).values()].filter(serviceOf);
    const began = this.now;
    const workloads = evacuation.deps.workloads.read(onePodOfEach.flatMap((pod) => serviceOf(pod) ?? []));
    const results = await Promise.allSettled(
      onePodOfEach.map((pod, index) =>
        Promise.all([workloads[index], mightSurge(pod) ? evacuation.budgets().syncedValues() : []]),
      ),
    );
    const endedAt = this.now;
    const staleAt = freshUntil(began, endedAt);
    onePodOfEach.forEach((pod, index) => {
      const result = results[index] as (typeof results)[number];
      const read =
        result.status === 'fulfilled'
          ? { workload: result.value[0], allowance: allowanceFor(pod, result.value[1]), endedAt }
          : { error: result.reason as unknown, allowance: Infinity, endedAt: endedAt + AFTER_ERROR_MS };
      this.workloads.set(serviceOf(pod)?.key, { ...read, staleAt });
    });
  }

  private async checkRoom(pods: readonly Pod[]): Promise<void> {
    const { client, deps } = this.evacuation;
    this.roomCheck = deps.room.check(this.node).then(
      () => (this.room = { staleAt: Math.max(deps.room.freshUntil, this.now + ROOM_FRESH_MS) }),
      (error: unknown) => (this.room = { error, staleAt: this.now + AFTER_ERROR_MS }),
    );
    if (pods.some((pod) => this.waitsForRoom(pod))) await this.roomCheck;
    else await orElse(client.clock, WAIT_FOR_WARNINGS_MS, this.roomCheck, () => undefined);
  }

  private errorOf(pod: Pod): unknown {
    return this.readOf(pod)?.error ?? (this.waitsForRoom(pod) ? this.room.error : undefined);
  }

  private isRead(pod: Pod): boolean {
    const { uid } = pod.metadata;
    const hasWorkload = this.readOf(pod) !== undefined || !serviceOf(pod);
    return this.warnings.has(uid) && hasWorkload && (this.node.placements.has(uid) || !this.waitsForRoom(pod));
  }

  private waitsForRoom(pod: Pod): boolean {
    if (releaseOf(pod)) return false;
    const { noRoom, nodeBoundPods } = this.evacuation.settings;
    return nodeBoundPods === 'Block' || (noRoom === 'Pace' && serviceOf(pod) !== undefined);
  }

  private readOf(pod: Pod): WorkloadRead | undefined {
    return this.workloads.get(serviceOf(pod)?.key);
  }

  private get now(): number {
    return this.evacuation.client.clock.monotonic();
  }
}
