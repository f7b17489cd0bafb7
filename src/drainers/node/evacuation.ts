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
import { isCordoned, notCordoned } from './cordon.js';
import { Evictor } from './evictor.js';
import { HarmCheck } from './harm-check.js';
import { type Leaving, LeavingPods } from './leaving-pods.js';
import type { ListOptions } from './list-and-classify.js';
import { type NodeState, withNodeState } from './not-ready.js';
import { Notices } from './notices.js';
import { orderOf } from './order.js';
import { OwnerEvents } from './owner-events.js';
import { onNode, trimPod } from './pods.js';
import { logRemoval } from './removal-log.js';
import { Replacements } from './replacements.js';
import type { ClusterRoom } from './room/cluster-room.js';

const POLL_MS = 500;

export interface EvacuationDeps extends Pick<ListOptions, 'drainRules' | 'ownNamespace'> {
  client: KubeClient;
  metrics: Metrics;
  log: Logger;
  events: Pick<Events, 'emit'>;
  room: ClusterRoom;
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
  private readonly harm: HarmCheck;
  private readonly replacements: Replacements;
  private readonly notices: Notices;
  private readonly evictor: Evictor;
  private readonly ownerEvents: OwnerEvents;
  private watched?: Informer<Budget>;
  private slots = 0;
  /** In a retry, the UIDs of the only pods to evict until one of them has gone. */
  private retryPods?: string[];

  constructor(
    private readonly job: Job,
    private readonly deps: EvacuationDeps,
  ) {
    const { settings, metrics, events, room } = deps;
    const { spec, status } = job.drain();
    this.life = childOf(job.signal, deps.client.signal);
    const client = (this.client = deps.client.until(this.life.signal));
    this.notifier = new Notifier(client.clock);
    const wake = this.notifier.notify;
    const listedBudgets = (): Promise<Budget[]> => this.listedBudgets();
    const budgets = (): Budget[] => this.budgets().values();
    const surged = new Set(status?.surgedPods);

    this.pods = new Informer(client, PODS, { ...onNode(spec.target.name), trim: trimPod });
    this.leavingPods = new LeavingPods(job, { ...deps, clock: client.clock, budgets: listedBudgets });
    this.harm = new HarmCheck({
      ...{ client, job, room, wake },
      options: () => ({ noRoom: job.terms().noRoom, nodeBoundPods: settings().nodeBoundPods }),
    });
    this.replacements = new Replacements({
      ...{ client, wake, budgets: listedBudgets },
      record: ({ metadata }) => job.record({ surgedPods: [...surged.add(metadata.uid)] }),
    });
    this.notices = new Notices({ client, job, wake, maxNotice: () => settings().maxNotice });
    this.ownerEvents = new OwnerEvents({ client: deps.client, job, events, budgets, nodeState: deps.nodeState });
    this.evictor = new Evictor({
      ...{ client, metrics, budgets },
      evicted: (pod) => {
        const drain = job.drain();
        job.note(withRemovedPods(drain.status ?? {}, [logRemoval(deps.log, drain, pod, 'Evicted')]));
      },
      ended: (pod, { type }) => {
        if (type === 'DisruptionBudget') this.replacements.reconsider(pod);
        if (type === 'DisruptionBudget' || type === 'MultipleBudgets') this.budgets();
        wake();
      },
      inherited: new Map(status?.blockers?.map((blocker) => [blocker.uid, blocker])),
    });
  }

  async run(): Promise<void> {
    const { clock, signal } = this.client;
    const leaveRoom = this.deps.room.add(this.harm.node);
    try {
      // With every slot in use nothing can be done before a call ends, and its end notifies too.
      this.pods.subscribe(() => this.evictor.callsInFlight < this.slots && this.notifier.notify());
      await this.pods.start();
      for (let first = true; ; first = false) {
        signal.throwIfAborted();
        if (!this.pods.synced) throw this.pods.error ?? new Error('the pods cannot be listed');
        const pods = this.pods.values();
        this.evictor.observe(pods);
        const leaving = (await this.leavingPods.among(pods)).filter(({ pod }) => !this.evictor.isGone(pod));
        this.assertHeld();
        this.followRetry(leaving, first);
        if (leaving.length > 0) {
          const next = this.evictDuePods(leaving, pods);
          await this.notifier.wait(Math.min(POLL_MS, next - clock.monotonic()), signal);
        } else if (await this.volumesDetached(pods)) {
          return;
        } else {
          await pause(clock, POLL_MS, signal);
        }
      }
    } catch (error) {
      // The retry has slots of its own, and must not add to calls that are still out.
      while (this.evictor.callsInFlight > 0 && !signal.aborted) await this.notifier.wait(POLL_MS, signal);
      throw error;
    } finally {
      leaveRoom();
      this.countSlots(0);
      this.life.abort();
    }
  }

  /** A pod goes when it is its turn, it has somewhere to go, any replacement is ready, and any notice has run out. */
  private evictDuePods(leaving: readonly Leaving[], pods: readonly Pod[]): number {
    const { evictor, harm, notices, retryPods } = this;
    const { evictionSlots, surge } = this.deps.settings();
    const waitsFor = orderOf(leaving, { retryPods, refusedForMs: (pod) => evictor.refusedForMs(pod) });
    harm.update(leaving.filter(({ pod, action }) => action === 'Evict' || isTerminating(pod)).map(({ pod }) => pod));
    const cleared = leaving
      .filter((each) => each.action === 'Evict' && !waitsFor(each) && !evictor.wasAccepted(each.pod))
      .map(({ pod }) => pod)
      .filter((pod) => this.isCleared(pod, surge, pods));
    const due = notices.due(cleared);
    harm.warnOf(due);
    this.countSlots(evictionSlots);
    const nextRetryAt = evictor.fillSlots(due, evictionSlots);

    const nodeState = this.deps.nodeState();
    const blockerOf = (each: Leaving): Blocker =>
      withNodeState(each.action === 'Block' ? each.blocker : this.blockerOf(each.pod, waitsFor(each)), nodeState);
    this.ownerEvents.update(() => leaving.map((each) => ({ pod: each.pod, blocker: blockerOf(each) })));
    // This runs for every pod event, and few of its reports are ever read.
    const progress: Progress = {
      message: `${count(leaving.length, 'pod')} left`,
      get blockers() {
        return leaving.map(blockerOf);
      },
    };
    this.job.report(progress);
    return nextRetryAt;
  }

  private isCleared(pod: Pod, surge: boolean, pods: readonly Pod[]): boolean {
    switch (this.harm.clearanceOf(pod)) {
      case 'Held':
        return false;
      case 'SurgeFirst':
        return this.replacements.isReplaced(pod, pods);
      case 'Cleared':
        return this.replacements.mayEvict(pod, surge, pods);
      case 'LastChance':
        return true;
    }
  }

  private blockerOf(pod: Pod, waitsFor: string | undefined): Blocker {
    const { evictor, harm, replacements, notices } = this;
    if (evictor.wasAccepted(pod)) return evictor.blockerOf(pod);
    const [surging, lacksRoom] = [replacements.blockerOf(pod), harm.blockerOf(pod)];
    if (surging && lacksRoom)
      return { ...surging, message: `Its replacement must be Ready first. ${lacksRoom.message}` };
    return notices.blockerOf(pod) ?? surging ?? lacksRoom ?? evictor.blockerOf(pod, waitsFor);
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
