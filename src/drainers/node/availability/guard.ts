import { blocked, type Blocker, blockerFor } from '../../../api/blocker.js';
import { isTerminating } from '../../../api/object.js';
import { messageOf } from '../../../api/text.js';
import { instant } from '../../../api/time.js';
import { hasStatus } from '../../../kube/client.js';
import { pause } from '../../../kube/clock.js';
import { subjectOf } from '../../../kube/pods.js';
import type { Pod } from '../../../kube/resources.js';
import { releaseOf, restore } from '../../../workloads/surge.js';
import { serviceOf, type Workload } from '../../../workloads/workload.js';
import type { Evacuation } from '../evacuation.js';
import { askedNoticeMs } from '../notices.js';
import type { PodDrain } from '../pod-drain.js';
import { ruleFor } from '../pod-rules.js';
import { type AvailabilityResult, checkAvailability } from './check.js';

/** Under `noRoom: Warn`, and for a pod that podRules say to Evict: how long a pod waits for a replacement. */
const WAIT_FOR_REPLACEMENT_MS = 5 * 60_000;
const AFTER_ERROR_MS = 1000;
const AFTER_CONFLICT_MS = 100;

/** Keeps one pod from being evicted while that would take its workload down, and starts what the pod then waits for. */
export class AvailabilityGuard {
  blocker?: Blocker;
  /** On the monotonic clock. */
  private waitingSince?: number;
  private hasWaitedLong = false;
  /** Its siblings no longer count on it. */
  private isDeparting = false;
  private cannotSurge = false;
  /** A coordinator that has taken over does not know. */
  private availableBeforeSurge?: number;
  private surgeError?: Blocker;

  constructor(
    private readonly evacuation: Evacuation,
    private readonly podDrain: PodDrain,
  ) {}

  /** For a pod whose turn it is. Returns whether it may go now, and otherwise surges it or asks for a node if that helps. */
  async prepare(): Promise<boolean> {
    const { client, task, observations, deps } = this.evacuation;
    const { pod } = this;
    const result = this.check();
    this.blocker = undefined;
    if (this.isLastChance(result)) return true;
    if (!result) return false;

    let blocker = result.action === 'Evict' ? deps.placeholders.whyToWait(pod) : result.blocker;
    if (!blocker) {
      this.waitingSince = undefined;
      // A pod that is given notice winds down, so its siblings cannot count on it from then on.
      return askedNoticeMs(pod) === 0 || this.isDeparting || this.depart();
    }
    if (result.action === 'Wait' && result.needs)
      blocker = deps.placeholders.ask(pod, result.needs, task.drain(), blocker);
    this.blocker = this.surgeError ?? blocker;
    this.waitingSince ??= client.clock.monotonic();
    const change = result.action === 'Surge' ? this.nextSurgeChange() : undefined;
    if (change) await this.finishSurgeChange(change);
    else observations.poll(pod, client.clock.monotonic() - this.waitingSince);
    return false;
  }

  /** Called just before each Eviction call, since a sibling may have departed meanwhile. Returns whether the pod may go. */
  depart(): boolean {
    const { observations } = this.evacuation;
    const result = this.check();
    if (!this.isLastChance(result)) {
      if (result && result.action !== 'Evict') this.podDrain.wake();
      if (result?.action !== 'Evict' || !observations.requireFresh(this.pod)) return false;
    }
    this.addDeparture();
    observations.warnAbout(this.pod, result?.warning);
    return true;
  }

  /** Its eviction was refused, or its surge called off, so its siblings can count on it again. */
  stay(): void {
    if (this.isDeparting) this.evacuation.deps.workloads.departures.remove(this.pod.metadata.uid);
    this.isDeparting = false;
  }

  /** For a pod that is not to be evicted now, or has been. Its placeholder keeps a new node from being scaled down meanwhile. */
  standBy(): void {
    const { placeholders } = this.evacuation.deps;
    this.blocker = undefined;
    const hasNoNodeToKeep = isTerminating(this.pod) && placeholders.isPending(this.pod);
    if (!this.podDrain.isMoving || hasNoNodeToKeep) placeholders.withdraw(this.pod);
  }

  /** When the pod has gone, or the evacuation ends. */
  close(mayBeGone: boolean): void {
    const { placeholders, workloads } = this.evacuation.deps;
    placeholders.withdraw(this.pod);
    if (!mayBeGone) this.stay();
    if (this.isDeparting) workloads.departures.expire(this.pod.metadata.uid);
    this.isDeparting = false;
  }

  /** Nothing while the pod's workload and the room for it have yet to be read. */
  private check(): AvailabilityResult | undefined {
    const { observations, settings, isRemediation, deps } = this.evacuation;
    const { pod, cannotSurge, availableBeforeSurge } = this;
    const observed = observations.of(pod);
    if (!observed) return undefined;
    if ('error' in observed)
      return { action: 'Wait', blocker: { ...blockerFor(observed.error, subjectOf(pod)), ...subjectOf(pod) } };
    return checkAvailability(pod, {
      ...observed,
      ...{ settings, isRemediation, cannotSurge, availableBeforeSurge },
      nodeNamed: deps.nodeNamed,
      departing: deps.workloads.departures,
      hasWaitedEnough: this.hasWaitedEnough(),
    });
  }

  /** If the node goes at the deadline whatever is on it, a pod that waits is evicted in time to stop in order. */
  private isLastChance(result: AvailabilityResult | undefined): boolean {
    const { client, settings } = this.evacuation;
    if (client.clock.now() < this.evacuation.lastChanceOf(this.pod)) return false;
    if (!result) return settings.nodeBoundPods !== 'Block';
    return result.action !== 'Wait' || result.blocker.reason !== 'NodeBound';
  }

  private hasWaitedEnough(): boolean {
    const { client, settings } = this.evacuation;
    const released = releaseOf(this.pod);
    const waitedMs = released
      ? client.clock.now() - instant(released.time)
      : client.clock.monotonic() - (this.waitingSince ?? Infinity);
    this.hasWaitedLong ||= waitedMs >= WAIT_FOR_REPLACEMENT_MS;
    if (!this.hasWaitedLong) return false;
    return settings.noRoom === 'Warn' || ruleFor(this.pod, settings.podRules, undefined).action === 'Evict';
  }

  /** Starts to release the pod from its ReplicaSet, or to give it back for good. Nothing if the pod just has to wait. */
  private nextSurgeChange(): Promise<Pod | undefined> | undefined {
    const { client, observations, surges } = this.evacuation;
    const { pod } = this;
    if (releaseOf(pod)) {
      if (!this.hasWaitedEnough()) return undefined;
      this.cannotSurge = true;
      return restore(client, pod);
    }
    if (surges.isUnderWayFor(pod) || !observations.requireFresh(pod)) return undefined;
    const { workload } = observations.of(pod) as { workload: Workload };
    this.addDeparture();
    this.availableBeforeSurge = workload.replicas.filter(
      ({ available, uid }) => available || uid === pod.metadata.uid,
    ).length;
    return surges.release(pod, workload).then((released) => {
      this.cannotSurge = !released;
      return released;
    });
  }

  private async finishSurgeChange(change: Promise<Pod | undefined>): Promise<void> {
    const { client, pods } = this.evacuation;
    try {
      const changed = await change;
      if (changed) pods.upsert(changed);
      this.surgeError = undefined;
    } catch (error) {
      // After a conflict the watch is about to bring the newer pod.
      const isConflict = hasStatus(error, 409);
      const message = `Its replacement could not be started, and that is retried: ${messageOf(error)}.`;
      if (!isConflict) this.blocker = this.surgeError = blocked(subjectOf(this.pod), 'Surging', message);
      await pause(client.clock, isConflict ? AFTER_CONFLICT_MS : AFTER_ERROR_MS, client.signal);
    }
    if (!releaseOf(this.pod)) this.stay();
    this.podDrain.wake();
  }

  private addDeparture(): void {
    const workload = serviceOf(this.pod);
    if (workload) this.evacuation.deps.workloads.departures.add(workload.key, this.pod.metadata.uid);
    this.isDeparting = true;
  }

  private get pod(): Pod {
    return this.podDrain.pod;
  }
}
