import { BlockedError, type Blocker } from '../../api/blocker.js';
import type { Settings } from '../../api/settings.js';
import { count } from '../../api/text.js';
import { instant } from '../../api/time.js';
import type { Metrics } from '../../audit/metrics.js';
import type { KubeClient } from '../../kube/client.js';
import { Notifier, childOf, pause } from '../../kube/clock.js';
import { Informer } from '../../kube/informer.js';
import { type Budget, type Node, NODES, type Pod, PODS } from '../../kube/resources.js';
import type { Job, Progress } from '../drainer.js';
import { classify, type PodAction, hasReturned } from './classify.js';
import { isCordoned, notCordoned } from './cordon.js';
import { Evictor } from './evictor.js';
import { onNode, trimPod } from './pods.js';
import { Replacements } from './replacements.js';
import { attachedVolumes } from './volumes.js';

const TURN_MS = 500;

export interface EvacuationDeps {
  client: KubeClient;
  metrics: Metrics;
  /** The node and the policy as they are now. */
  node: () => Node;
  settings: () => Settings;
  /** The cluster's budgets. The first call opens the watch, so a drain that meets no budget has none. */
  budgets: () => Informer<Budget>;
  ownNamespace?: string;
}

type Leaving = Exclude<PodAction, { action: 'Leave' }> & { pod: Pod };

/** Moves the pods off one cordoned node, and waits for them and their volumes to be gone. */
export class Evacuation {
  private readonly life: AbortController;
  private readonly client: KubeClient;
  private readonly notifier: Notifier;
  private readonly pods: Informer<Pod>;
  private readonly evictor: Evictor;
  private readonly replacements: Replacements;
  private watched?: Informer<Budget>;
  private slots = 0;
  /** A pod's fate stands for as long as the pod and the settings do, unless it rests on a budget. */
  private fates?: { source: object; byPod: WeakMap<Pod, Leaving | null> };

  constructor(
    private readonly job: Job,
    private readonly deps: EvacuationDeps,
  ) {
    this.life = childOf(job.signal, deps.client.signal);
    this.client = deps.client.until(this.life.signal);
    this.notifier = new Notifier(this.client.clock);
    this.pods = new Informer(this.client, PODS, { ...onNode(job.drain().spec.target.name), trim: trimPod });
    this.replacements = new Replacements({
      client: this.client,
      budgets: () => this.listedBudgets(),
      wake: this.notifier.notify,
    });
    this.evictor = new Evictor({
      client: this.client,
      metrics: deps.metrics,
      budgets: () => this.budgets().values(),
      ended: (pod, { type }) => {
        if (type === 'DisruptionBudget') this.replacements.reconsider(pod);
        if (type === 'MultipleBudgets') this.budgets();
        this.notifier.notify();
      },
      inherited: new Map(job.drain().status?.blockers?.map((blocker) => [blocker.uid, blocker])),
    });
  }

  async run(): Promise<void> {
    const { clock, signal } = this.client;
    try {
      // With every slot in use nothing can be done before a call ends, and that rings too.
      this.pods.subscribe(() => this.evictor.callsInFlight < this.slots && this.notifier.notify());
      await this.pods.start();
      for (;;) {
        signal.throwIfAborted();
        if (!this.pods.synced) throw this.pods.error ?? new Error('the pods cannot be listed');
        const pods = this.pods.values();
        const leaving = await this.leaving(pods);
        this.assertHeld();
        if (leaving.length > 0) {
          const next = this.turn(leaving, pods);
          await this.notifier.wait(Math.min(TURN_MS, next - clock.now()), signal);
        } else if (await this.volumesDetached(pods)) {
          return;
        } else {
          await pause(clock, TURN_MS, signal);
        }
      }
    } catch (error) {
      // The retry has slots of its own, and must not add to calls that are still out.
      while (this.evictor.callsInFlight > 0 && !signal.aborted) await this.notifier.wait(TURN_MS, signal);
      throw error;
    } finally {
      this.countSlots(0);
      this.life.abort();
    }
  }

  /** Pods that are evicted from an open node come straight back, and a new Node of this name is not ours to drain. */
  private assertHeld(): void {
    const node = this.deps.node();
    if (node.metadata.uid !== this.job.drain().status?.uid) throw new Error('the node has been replaced');
    if (!isCordoned(node)) throw new BlockedError(notCordoned(node));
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

  private async leaving(pods: readonly Pod[]): Promise<Leaving[]> {
    const cordonedAt = instant(this.job.drain().status?.startTime);
    const budgets = pods.some((pod) => hasReturned(pod, cordonedAt)) ? await this.listedBudgets() : [];
    const { ownNamespace } = this.deps;
    const settings = this.deps.settings();
    const circumstances = { settings, cordonedAt, budgets: () => budgets, ownNamespace };
    // A pool's settings are merged anew for each call; the pool itself changes only with the policy.
    const source = settings.pool ?? settings;
    if (this.fates?.source !== source || budgets.length > 0) this.fates = { source, byPod: new WeakMap() };
    this.evictor.notice(pods, cordonedAt);
    const leaving: Leaving[] = [];
    for (const pod of pods) {
      let known = this.fates.byPod.get(pod);
      if (known === undefined) {
        const fate = classify(pod, circumstances);
        known = fate.action === 'Leave' ? null : { pod, ...fate };
        if (budgets.length === 0) this.fates.byPod.set(pod, known);
      }
      if (known && !this.evictor.isGone(pod)) leaving.push(known);
    }
    return leaving;
  }

  /** Returns when the next retry is due. */
  private turn(leaving: readonly Leaving[], pods: readonly Pod[]): number {
    const { evictionSlots, surge } = this.deps.settings();
    const tier = Math.min(...leaving.map((each) => each.tier));
    const evictable = leaving
      .filter((each) => each.action === 'Evict' && each.tier === tier && !this.evictor.wasAccepted(each.pod))
      .map(({ pod }) => pod)
      .filter((pod) => this.replacements.clears(pod, surge, pods));
    this.countSlots(evictionSlots);
    const next = this.evictor.turn(evictable, evictionSlots);
    const blockerOf = (each: Leaving): Blocker =>
      each.action === 'Block'
        ? each.blocker
        : (this.replacements.blockerOf(each.pod) ?? this.evictor.blockerOf(each.pod, each.tier > tier));
    // A turn runs for every pod event, and few of its reports are ever read.
    const progress: Progress = {
      message: `${count(leaving.length, 'pod')} left`,
      get blockers() {
        return leaving.map(blockerOf);
      },
    };
    this.job.report(progress);
    return next;
  }

  private async volumesDetached(staying: readonly Pod[]): Promise<boolean> {
    if (this.job.drain().status?.lastRequest?.skipVolumes) return true;
    let node = this.deps.node();
    if (node.status?.volumesAttached?.length) node = (await this.client.get(NODES, node.metadata)) ?? node;
    const blockers = await attachedVolumes(this.client, node, staying);
    if (blockers.length > 0) this.job.report({ message: `${count(blockers.length, 'volume')} attached`, blockers });
    return blockers.length === 0;
  }

  private countSlots(slots: number): void {
    if (slots !== this.slots) this.deps.metrics.slots.inc(slots - this.slots);
    this.slots = slots;
  }
}
