import type { Logger } from 'pino';
import { BlockedError, type Blocker } from '../../api/blocker.js';
import { withRemovedPods } from '../../api/drain.js';
import { isTerminating } from '../../api/object.js';
import type { Settings } from '../../api/settings.js';
import { count } from '../../api/text.js';
import type { Events } from '../../audit/events.js';
import type { Metrics } from '../../audit/metrics.js';
import type { KubeClient } from '../../kube/client.js';
import { Notifier, childOf, pause } from '../../kube/clock.js';
import { Informer } from '../../kube/informer.js';
import { type Budget, type Node, type Pod, PODS } from '../../kube/resources.js';
import type { Job, Progress } from '../drainer.js';
import { Clearance } from './clearance.js';
import { isCordoned } from '../../kube/nodes.js';
import { notCordoned } from './cordon.js';
import { Evictor, isRefusal } from './evictor.js';
import { type Leaving, LeavingPods } from './leaving-pods.js';
import type { ListOptions } from './list-and-classify.js';
import type { NodeState } from '../../providers/dead-nodes.js';
import { withNodeState } from './not-ready.js';
import { Notices } from './notices.js';
import { Observations } from './observations.js';
import { orderOf } from './order.js';
import { OwnerEvents } from './owner-events.js';
import type { DrainPlaceholders } from './placeholders/drain-placeholders.js';
import { onNode, trimPod } from '../../kube/pods.js';
import { logRemoval } from './removal-log.js';
import type { ClusterRoom } from '../../scheduling/cluster-room.js';
import { releaseOf } from '../../workloads/surge.js';
import { Surges } from './surges.js';
import type { ClusterWorkloads } from '../../workloads/cluster-workloads.js';

const POLL_MS = 500;
const LAST_REPLIES_MS = 2000;
/** Surges make several events for each pod. Those of this long share one pass. */
const GATHER_MS = 20;

export interface EvacuationDeps extends Pick<ListOptions, 'drainRules' | 'ownNamespace'> {
  client: KubeClient;
  metrics: Metrics;
  log: Logger;
  events: Pick<Events, 'emit'>;
  room: ClusterRoom;
  workloads: ClusterWorkloads;
  evictionsInFlight: Set<object>;
  placeholders: DrainPlaceholders;
  nodeNamed: (name: string) => Node | undefined;
  /** The node and the policy as they are now. */
  node: () => Node;
  settings: () => Settings;
  nodeState: () => NodeState;
  /** The cluster's budgets. The first call opens the watch, so a drain that meets no budget has none. */
  budgets: () => Informer<Budget>;
  /** With this, it goes on until no volume is attached but those of the pods that stay. */
  attachedVolumes?: (staying: readonly Pod[]) => Promise<Blocker[]>;
}

/** Moves the pods off one cordoned node, and waits for them to be gone. */
export class Evacuation {
  private readonly life: AbortController;
  private readonly client: KubeClient;
  private readonly notifier: Notifier;
  private readonly pods: Informer<Pod>;
  private readonly leavingPods: LeavingPods;
  private readonly observations: Observations;
  private readonly clearance: Clearance;
  private readonly notices: Notices;
  private readonly evictor: Evictor;
  private readonly ownerEvents: OwnerEvents;
  private watched?: Informer<Budget>;
  private slots = 0;
  /** As they were at the start of the pass, with the `noRoom` that applies to this drain. */
  private settings: Settings;
  private isRemediation = false;
  private areOthersTainted = false;
  private isGathering = false;
  /** In a retry, the UIDs of the only pods to evict until one of them has gone. */
  private retryPods?: string[];

  constructor(
    private readonly job: Job,
    private readonly deps: EvacuationDeps,
  ) {
    const { metrics, events, room, workloads, placeholders, nodeNamed } = deps;
    const { spec, status } = job.drain();
    this.life = childOf(job.signal, deps.client.signal);
    const client = (this.client = deps.client.until(this.life.signal));
    this.notifier = new Notifier(client.clock);
    const wake = this.notifier.notify;
    const listedBudgets = (): Promise<Budget[]> => this.listedBudgets();
    const budgets = (): Budget[] => this.budgets().values();
    const surged = new Set(status?.surgedPods);
    const settings = (): Settings => this.settings;
    this.settings = deps.settings();

    this.pods = new Informer(client, PODS, { ...onNode(spec.target.name), trim: trimPod });
    this.leavingPods = new LeavingPods(job, { ...deps, clock: client.clock, budgets: listedBudgets });
    const observations = (this.observations = new Observations({
      ...{ client, room, workloads, settings, wake, budgets: listedBudgets },
      replacementIsReady: this.wakeSoon,
      node: spec.target.name,
    }));
    const surges = new Surges({
      client,
      wake: this.wakeSoon,
      record: (pods) => {
        for (const { metadata } of pods) surged.add(metadata.uid);
        return job.record({ surgedPods: [...surged] });
      },
      changed: (pod) => this.pods.upsert(pod),
      calledOff: (pod) => this.clearance.stays(pod),
    });
    this.clearance = new Clearance({
      ...{ client, job, observations, surges, placeholders, nodeNamed, settings },
      departures: workloads.departures,
      isRemediation: () => this.isRemediation,
      wasTried: (pod) => this.evictor.wasTried(pod),
    });
    this.notices = new Notices({ client, job, wake, maxNotice: () => settings().maxNotice });
    this.ownerEvents = new OwnerEvents({ client: deps.client, job, events, budgets, nodeState: deps.nodeState });
    this.evictor = new Evictor({
      ...{ client, metrics, budgets },
      inFlight: deps.evictionsInFlight,
      mayEvict: (pod) => this.clearance.mayEvictNow(pod),
      evicted: (pod) => {
        const drain = job.drain();
        job.note(withRemovedPods(drain.status ?? {}, [logRemoval(deps.log, drain, pod, 'Evicted')]));
      },
      ended: (pod, result) => {
        if (isRefusal(result)) this.clearance.stays(pod);
        if (result.type === 'DisruptionBudget' || result.type === 'MultipleBudgets') this.budgets();
        wake();
      },
      inherited: new Map(status?.blockers?.map((blocker) => [blocker.uid, blocker])),
    });
  }

  async run(): Promise<void> {
    const { clock, signal } = this.client;
    const leaveRoom = this.deps.room.add(this.observations.node);
    try {
      this.pods.subscribe((pod) => (pod && releaseOf(pod) ? this.wakeSoon() : this.wakeIfSlotIsFree()));
      await this.pods.start();
      for (let first = true; ; first = false) {
        signal.throwIfAborted();
        if (!this.pods.synced) throw this.pods.error ?? new Error('the pods cannot be listed');
        const pods = this.pods.values();
        this.evictor.observe(pods);
        const leaving = (await this.leavingPods.among(pods)).filter(({ pod }) => !this.evictor.isGone(pod));
        this.assertHeld();
        this.followRetry(leaving, first);
        if (leaving.length > 0 && !this.areOthersTainted) {
          await this.job.taintOthers();
          this.areOthersTainted = true;
          continue;
        }
        if (leaving.length > 0) {
          const next = this.evictDuePods(leaving);
          await this.notifier.wait(Math.min(POLL_MS, next - clock.monotonic()), signal);
          continue;
        }
        this.clearance.clear([], []);
        await this.lastReplies();
        if (await this.volumesDetached(pods)) return;
        await pause(clock, POLL_MS, signal);
      }
    } finally {
      leaveRoom();
      this.clearance.close((uid) => this.evictor.mayHaveEvicted(uid));
      this.countSlots(0);
      this.life.abort();
    }
  }

  /**
   * A pod goes when it is its turn, it has somewhere to go, its workload can spare it, and any notice has run out.
   * Returns when the next pass is due, on the monotonic clock.
   */
  private evictDuePods(leaving: readonly Leaving[]): number {
    const { evictor, clearance, notices, retryPods } = this;
    this.readSettings();
    const { evictionSlots } = this.settings;
    const waitsFor = orderOf(leaving, { retryPods, refusedForMs: (pod) => evictor.refusedForMs(pod) });
    const moving = leaving.filter(({ pod, action }) => action === 'Evict' || isTerminating(pod));
    const inTurn = moving.filter(
      (each) => each.action === 'Evict' && !waitsFor(each) && !evictor.wasAccepted(each.pod),
    );
    const hasCallsOut = evictor.callsInFlight > 0;
    const cleared = clearance.clear(
      moving.map(({ pod }) => pod),
      inTurn.map(({ pod }) => pod),
    );
    this.countSlots(evictionSlots);
    const nextRetryAt = evictor.fillSlots(notices.due(cleared), evictionSlots);
    const nextReadAt = clearance.refresh();

    const nodeState = this.deps.nodeState();
    const blockerOf = (each: Leaving): Blocker =>
      withNodeState(
        each.action === 'Block' ? each.blocker : this.blockerOf(each.pod, waitsFor(each), hasCallsOut),
        nodeState,
      );
    this.ownerEvents.update(() => leaving.map((each) => ({ pod: each.pod, blocker: blockerOf(each) })));
    // This runs for every pod event, and few of its reports are ever read.
    const progress: Progress = {
      message: `${count(leaving.length, 'pod')} left`,
      get blockers() {
        return leaving.map(blockerOf);
      },
    };
    this.job.report(progress);
    return Math.min(nextRetryAt, nextReadAt);
  }

  /** The watch can show a pod gone before the reply to its eviction has come, and only that reply puts it on record. */
  private async lastReplies(): Promise<void> {
    const { clock, signal } = this.client;
    const until = clock.monotonic() + LAST_REPLIES_MS;
    while (this.evictor.callsInFlight > 0 && clock.monotonic() < until && !signal.aborted)
      await this.notifier.wait(until - clock.monotonic(), signal);
  }

  /** With every slot in use nothing can be done before a call ends, and its end notifies too. */
  private wakeIfSlotIsFree(): void {
    if (this.evictor.callsInFlight < this.slots) this.notifier.notify();
  }

  private readonly wakeSoon = (): void => {
    if (this.isGathering) return;
    this.isGathering = true;
    this.client.clock.after(GATHER_MS, () => {
      this.isGathering = false;
      this.wakeIfSlotIsFree();
    });
  };

  /** A health check replaces a Machine only once it has gone, so its drain must not wait for room. */
  private readSettings(): void {
    this.isRemediation = this.job.drain().status?.cause === 'Remediation';
    this.settings = { ...this.deps.settings(), noRoom: this.isRemediation ? 'Warn' : this.job.terms().noRoom };
  }

  private blockerOf(pod: Pod, waitsFor: string | undefined, hasCallsOut: boolean): Blocker {
    const { evictor, clearance, notices } = this;
    // A sibling's retry holds a pod for the length of that call, which must not hide what refuses the pod itself.
    if (evictor.wasAccepted(pod) || (hasCallsOut && evictor.refusedForMs(pod) > 0)) return evictor.blockerOf(pod);
    return notices.blockerOf(pod) ?? clearance.blockerOf(pod) ?? evictor.blockerOf(pod, waitsFor);
  }

  /** Pods that are evicted from an open node come straight back, and a new Node of this name is not ours to drain. */
  private assertHeld(): void {
    const node = this.deps.node();
    if (node.metadata.uid !== this.job.drain().status?.uid) throw new Error('the node has been replaced');
    if (!isCordoned(node)) throw new BlockedError(notCordoned(node));
  }

  /** A pod that left before the retry began says nothing about those that are still there. */
  private followRetry(leaving: readonly Leaving[], first: boolean): void {
    // A user who takes the attempt over removes the stored list.
    const stored = this.job.drain().status?.retryPods;
    if (!stored || first) this.retryPods = stored;
    if (!this.retryPods) return;
    const present = this.retryPods.filter((uid) => leaving.some(({ pod }) => pod.metadata.uid === uid));
    const isOver = present.length === 0 || (!first && present.length < this.retryPods.length);
    this.retryPods = isOver ? undefined : present;
    if (isOver) this.job.note({ retryPods: undefined });
  }

  private budgets(): Informer<Budget> {
    const informer = this.deps.budgets();
    if (informer !== this.watched && !this.life.signal.aborted) {
      this.watched = informer;
      this.life.signal.addEventListener('abort', informer.subscribe(this.notifier.notify));
    }
    return informer;
  }

  private async listedBudgets(): Promise<Budget[]> {
    const informer = this.budgets();
    await informer.start();
    if (!informer.synced) throw informer.error ?? new Error('the budgets cannot be listed');
    return informer.values();
  }

  private async volumesDetached(staying: readonly Pod[]): Promise<boolean> {
    const blockers = (await this.deps.attachedVolumes?.(staying)) ?? [];
    if (blockers.length > 0) this.job.report({ message: `${count(blockers.length, 'volume')} attached`, blockers });
    return blockers.length === 0;
  }

  private countSlots(slots: number): void {
    if (slots !== this.slots) this.deps.metrics.slots.inc(slots - this.slots);
    this.slots = slots;
  }
}
