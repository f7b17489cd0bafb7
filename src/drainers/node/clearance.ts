import { type Blocker, blockerFor } from '../../api/blocker.js';
import type { Settings } from '../../api/settings.js';
import { instant } from '../../api/time.js';
import { summarizeWarnings, type Warning } from '../../api/warning.js';
import type { KubeClient } from '../../kube/client.js';
import type { Node, Pod } from '../../kube/resources.js';
import type { Job } from '../drainer.js';
import { askedNoticeMs } from './notices.js';
import type { Observations } from './observations.js';
import type { DrainPlaceholders } from './placeholders/drain-placeholders.js';
import { ruleFor } from './pod-rules.js';
import { subjectOf } from '../../kube/pods.js';
import { releaseOf } from '../../workloads/surge.js';
import type { Surges } from './surges.js';
import { lastChanceOf } from './terms.js';
import { placementWarning, type Verdict, verdictOn } from './verdict.js';
import type { Departures } from '../../workloads/departures.js';
import { serviceOf, type Workload } from '../../workloads/workload.js';

/** Under `noRoom: Warn`, and for a pod that podRules say to Evict: how long a pod waits for a replacement. */
const WAIT_FOR_REPLACEMENT_MS = 5 * 60_000;

/** A pod that is being surged is judged this often, and whenever a pod of its workload turns Ready. */
const JUDGE_SURGED_EVERY_MS = 400;

export interface ClearanceDeps {
  client: KubeClient;
  job: Job;
  observations: Observations;
  surges: Surges;
  placeholders: DrainPlaceholders;
  departures: Departures;
  nodeNamed: (name: string) => Node | undefined;
  /** With the `noRoom` that applies to this drain. */
  settings: () => Settings;
  isRemediation: () => boolean;
  /** Whether an Eviction call has been made for the pod. */
  wasTried: (pod: Pod) => boolean;
}

/** For one drain: which pods may be evicted without taking a service down. It starts what the others wait for. */
export class Clearance {
  /** By pod UID: the workload keys of the pods that this drain has entered as departing. */
  private readonly departing = new Map<string, string>();
  /** By pod UID: since when it has been held, on the monotonic clock. */
  private readonly heldSince = new Map<string, number>();
  /** The UIDs of the pods that have waited for a replacement for longer than `WAIT_FOR_REPLACEMENT_MS`. */
  private readonly overdue = new Set<string>();
  /** The pods that were evicted before a slow room check had ended. Their warnings come when it does. */
  private readonly unchecked = new Set<Pod>();
  /** The UIDs of the pods that wait only for a slot. They are judged again when they get one, and not in every pass. */
  private readonly awaitingSlot = new Set<string>();
  /** By pod UID: when a pod that is being surged is next judged, on the monotonic clock. */
  private readonly nextJudgedAt = new Map<string, number>();
  /** By pod UID and reason. */
  private readonly issued: Map<string, Warning>;
  private pass = newPass([]);

  constructor(private readonly deps: ClearanceDeps) {
    const warnings = deps.job.drain().status?.warnings;
    this.issued = new Map(warnings?.map((warning) => [`${warning.uid} ${warning.reason}`, warning]));
  }

  /**
   * Begins a pass. `leaving` are the pods that are to be evicted or are terminating, and `due` those whose turn it is.
   * Returns those of `due` that nothing here holds.
   */
  clear(leaving: readonly Pod[], due: readonly Pod[]): Pod[] {
    const { observations, surges, placeholders } = this.deps;
    observations.setPods(leaving);
    const last = this.pass;
    this.pass = newPass(surges.workloadsAmong(leaving));
    const cleared = due.filter((pod) => !this.isStillSurging(pod, last) && this.isCleared(pod));
    if (this.pass.toSurge.size > 0) surges.start(this.pass.toSurge);
    observations.setSurging(leaving.filter((pod) => surges.isUnderWay(pod)));
    placeholders.keepFor(leaving);
    this.warnOfUnchecked();
    return cleared;
  }

  /** Asked just before each Eviction call, since a sibling's may have been sent in the same pass or by another drain. */
  mayEvictNow(pod: Pod): boolean {
    this.awaitingSlot.delete(pod.metadata.uid);
    const verdict = this.verdictOn(pod);
    const isLastChance = this.isLastChance(pod, verdict);
    if (!isLastChance && (verdict?.action !== 'Evict' || !this.isFresh(pod))) return false;
    this.depart(pod);
    this.warnOf(pod, verdict?.warning);
    if (!this.deps.observations.node.placements.has(pod.metadata.uid)) this.unchecked.add(pod);
    return true;
  }

  /** Ends the pass. Returns when the next reads are due, on the monotonic clock. */
  refresh(): number {
    return this.deps.observations.refresh(this.pass.waiting, this.pass.stalled);
  }

  blockerOf({ metadata }: Pod): Blocker | undefined {
    return this.pass.blockers.get(metadata.uid);
  }

  /** Its eviction was refused, or its surge called off, so its siblings can count on it again. */
  stays({ metadata: { uid } }: Pod): void {
    const workload = this.departing.get(uid);
    if (workload !== undefined) this.deps.departures.remove(workload, uid);
    this.departing.delete(uid);
  }

  /** When the drain stops. */
  close(mayBeEvicted: (uid: string) => boolean): void {
    const { departures, placeholders } = this.deps;
    placeholders.keepFor([]);
    for (const [uid, workload] of this.departing) {
      if (mayBeEvicted(uid)) departures.expire(workload, uid);
      else departures.remove(workload, uid);
    }
  }

  /** Carries over what the last pass found. Judging a hundred surged pods at every event would slow their drain. */
  private isStillSurging(pod: Pod, last: Pass): boolean {
    const { client, observations, surges } = this.deps;
    const [{ uid }, now] = [pod.metadata, client.clock.monotonic()];
    const blocker = last.blockers.get(uid);
    if (!blocker || !surges.isUnderWay(pod)) return false;
    const mayWait = surges.isBusy(pod) || observations.isWatchedWithoutNews(pod);
    if (!mayWait || now >= (this.nextJudgedAt.get(uid) ?? 0)) {
      this.nextJudgedAt.set(uid, now + JUDGE_SURGED_EVERY_MS);
      return false;
    }
    this.pass.blockers.set(uid, blocker);
    return true;
  }

  private isCleared(pod: Pod): boolean {
    const { client, surges, placeholders } = this.deps;
    const { uid } = pod.metadata;
    if (this.awaitingSlot.has(uid)) return true;
    const verdict = this.verdictOn(pod);
    if (this.isLastChance(pod, verdict)) return true;
    if (!verdict) return false;

    let blocker = verdict.action === 'Evict' ? placeholders.whyToWait(pod) : verdict.blocker;
    if (!blocker && !surges.isBusy(pod)) {
      this.heldSince.delete(uid);
      // A pod that is given notice winds down, so its siblings cannot count on it from then on.
      if (askedNoticeMs(pod) > 0) return this.departing.has(uid) || this.mayEvictNow(pod);
      if (!this.deps.wasTried(pod)) this.awaitingSlot.add(uid);
      return true;
    }
    if (verdict.action === 'Surge' && !surges.isBusy(pod)) this.surge(pod);
    if (verdict.action === 'Hold' && verdict.needs) blocker = placeholders.ask(pod, verdict.needs, verdict.blocker);
    blocker = surges.errorOf(pod) ?? blocker;
    if (blocker) this.pass.blockers.set(uid, blocker);
    const now = client.clock.monotonic();
    if (!this.heldSince.has(uid)) this.heldSince.set(uid, now);
    if (!surges.isBusy(pod) && !this.pass.toSurge.has(pod))
      this.pass.waiting.set(pod, now - (this.heldSince.get(uid) ?? now));
    return false;
  }

  private surge(pod: Pod): void {
    const { observations, surges } = this.deps;
    const observed = observations.of(pod) as { workload: Workload };
    if (releaseOf(pod)) {
      if (this.hasWaitedEnough(pod)) surges.giveUp(pod);
    } else if (this.isFresh(pod)) {
      this.depart(pod);
      this.pass.toSurge.set(pod, observed.workload);
      this.pass.surging.add(observed.workload.ref.key);
    }
  }

  /** Nothing while the pod has yet to be read for. */
  private verdictOn(pod: Pod): Verdict | undefined {
    const { observations, surges, departures, nodeNamed, settings, isRemediation } = this.deps;
    const observed = observations.of(pod);
    if (!observed) return undefined;
    if ('error' in observed)
      return { action: 'Hold', blocker: { ...blockerFor(observed.error, subjectOf(pod)), ...subjectOf(pod) } };
    const key = observed.workload?.ref.key ?? '';
    return verdictOn(pod, {
      placement: observed.placement,
      workload: observed.workload,
      allowance: observed.allowance,
      nodeNamed,
      settings: settings(),
      isRemediation: isRemediation(),
      departing: departures.of(key),
      cannotSurge: surges.isImpossible(pod),
      isSiblingSurging: this.pass.surging.has(key) && !surges.isBusy(pod),
      availableBeforeSurge: surges.availableBeforeSurgeOf(pod),
      hasWaitedEnough: this.hasWaitedEnough(pod),
    });
  }

  /** If the node goes at the deadline whatever is on it, a pod that is held is evicted in time to stop in order. */
  private isLastChance(pod: Pod, verdict: Verdict | undefined): boolean {
    const { client, job, settings } = this.deps;
    if (client.clock.now() < lastChanceOf(pod, job.terms())) return false;
    if (!verdict) return settings().nodeBoundPods !== 'Block';
    return verdict.action !== 'Hold' || verdict.blocker.reason !== 'NodeBound';
  }

  private hasWaitedEnough(pod: Pod): boolean {
    const { client, settings } = this.deps;
    const { uid } = pod.metadata;
    const released = releaseOf(pod);
    const waitedMs = released
      ? client.clock.now() - instant(released.time)
      : client.clock.monotonic() - (this.heldSince.get(uid) ?? Infinity);
    if (waitedMs >= WAIT_FOR_REPLACEMENT_MS) this.overdue.add(uid);
    if (!this.overdue.has(uid)) return false;
    return settings().noRoom === 'Warn' || ruleFor(pod, settings().podRules, undefined).action === 'Evict';
  }

  private isFresh(pod: Pod): boolean {
    const isFresh = this.deps.observations.isFresh(pod);
    if (!isFresh) this.pass.stalled.push(pod);
    return isFresh;
  }

  private depart(pod: Pod): void {
    const workload = serviceOf(pod)?.key;
    if (workload === undefined) return;
    this.departing.set(pod.metadata.uid, workload);
    this.deps.departures.add(workload, pod.metadata.uid);
  }

  private warnOfUnchecked(): void {
    for (const pod of this.unchecked) {
      const placement = this.deps.observations.node.placements.get(pod.metadata.uid);
      if (placement && this.unchecked.delete(pod)) this.warnOf(pod, placementWarning(pod, placement));
    }
  }

  private warnOf(pod: Pod, ofVerdict: Warning | undefined): void {
    const observed = this.deps.observations.of(pod);
    const before = this.issued.size;
    for (const warning of [
      ...(ofVerdict ? [ofVerdict] : []),
      ...(observed && 'warnings' in observed ? observed.warnings : []),
    ])
      this.issued.set(`${warning.uid} ${warning.reason}`, warning);
    if (this.issued.size > before) this.deps.job.note(summarizeWarnings([...this.issued.values()]));
  }
}

/** What one pass over the pods has found. */
interface Pass {
  /** By pod UID. */
  blockers: Map<string, Blocker>;
  /** The pods that wait for their workload or for room, and for how long they have. */
  waiting: Map<Pod, number>;
  /** The pods that wait only for fresher reads. */
  stalled: Pod[];
  toSurge: Map<Pod, Workload>;
  /** The keys of the workloads that have a surge under way on this node. */
  surging: Set<string | undefined>;
}

function newPass(surging: Iterable<string | undefined>): Pass {
  return { blockers: new Map(), waiting: new Map(), stalled: [], toSurge: new Map(), surging: new Set(surging) };
}
