import { BlockedError, type Blocker } from '../../api/blocker.js';
import type { Settings } from '../../api/settings.js';
import { count } from '../../api/text.js';
import type { Metrics } from '../../audit/metrics.js';
import type { KubeClient } from '../../kube/client.js';
import { Notifier, childOf, pause } from '../../kube/clock.js';
import { Informer } from '../../kube/informer.js';
import { type Budget, type Node, NODES, type Pod, PODS } from '../../kube/resources.js';
import type { Job, Progress } from '../drainer.js';
import { cameAfterCordonOf, podsThatCanReturn } from './arrivals.js';
import { classify, type PodAction, hasReturned } from './classify.js';
import { isCordoned, notCordoned } from './cordon.js';
import { Evictor } from './evictor.js';
import type { ListOptions } from './list-and-classify.js';
import { onNode, trimPod } from './pods.js';
import { Replacements } from './replacements.js';
import { attachedVolumes } from './volumes.js';

const POLL_MS = 500;

export interface EvacuationDeps {
  client: KubeClient;
  metrics: Metrics;
  /** The node and the policy as they are now. */
  node: () => Node;
  settings: () => Settings;
  /** The cluster's budgets. The first call opens the watch, so a drain that meets no budget has none. */
  budgets: () => Informer<Budget>;
  drainRules: ListOptions['drainRules'];
  ownNamespace?: string;
  /** Whether to go on until the volumes have detached. */
  waitForVolumes: boolean;
}

type Leaving = Exclude<PodAction, { action: 'Leave' }> & { pod: Pod };

/** Moves the pods off one cordoned node, and waits for them to be gone. */
export class Evacuation {
  private readonly life: AbortController;
  private readonly client: KubeClient;
  private readonly notifier: Notifier;
  private readonly pods: Informer<Pod>;
  private readonly evictor: Evictor;
  private readonly replacements: Replacements;
  private watched?: Informer<Budget>;
  private slots = 0;
  private readonly surged: Set<string>;
  private podsAtCordon?: string[];
  /** In a retry, the UIDs of the only pods to evict until one of them has gone. */
  private retryPods?: string[];
  /** A pod's action stands for as long as the pod and the settings do, unless it rests on other objects. */
  private actions?: { source: object; byPod: WeakMap<Pod, Leaving | null> };

  constructor(
    private readonly job: Job,
    private readonly deps: EvacuationDeps,
  ) {
    this.life = childOf(job.signal, deps.client.signal);
    this.client = deps.client.until(this.life.signal);
    this.notifier = new Notifier(this.client.clock);
    this.pods = new Informer(this.client, PODS, { ...onNode(job.drain().spec.target.name), trim: trimPod });
    this.surged = new Set(job.drain().status?.surgedPods);
    this.replacements = new Replacements({
      client: this.client,
      budgets: () => this.listedBudgets(),
      wake: this.notifier.notify,
      record: ({ metadata }) => job.record({ surgedPods: [...this.surged.add(metadata.uid)] }),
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
      // With every slot in use nothing can be done before a call ends, and its end notifies too.
      this.pods.subscribe(() => this.evictor.callsInFlight < this.slots && this.notifier.notify());
      await this.pods.start();
      for (let first = true; ; first = false) {
        signal.throwIfAborted();
        if (!this.pods.synced) throw this.pods.error ?? new Error('the pods cannot be listed');
        const pods = this.pods.values();
        if (first) this.notePodsAtCordon(pods);
        const leaving = await this.leaving(pods);
        this.assertHeld();
        this.followRetry(leaving, first);
        if (leaving.length > 0) {
          const next = this.evictDuePods(leaving, pods);
          await this.notifier.wait(Math.min(POLL_MS, next - clock.monotonic()), signal);
        } else if (!this.deps.waitForVolumes || (await this.volumesDetached(pods))) {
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

  private notePodsAtCordon(pods: readonly Pod[]): void {
    this.podsAtCordon = this.job.drain().status?.podsAtCordon ?? podsThatCanReturn(pods);
    this.job.note({ podsAtCordon: this.podsAtCordon });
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

  private async leaving(pods: readonly Pod[]): Promise<Leaving[]> {
    const cameAfterCordon = cameAfterCordonOf({ podsAtCordon: this.podsAtCordon });
    const budgets = pods.some((pod) => hasReturned(pod, cameAfterCordon)) ? await this.listedBudgets() : [];
    const { ownNamespace } = this.deps;
    const settings = this.deps.settings();
    const drainRuleOf = pods.length > 0 ? await this.deps.drainRules(pods) : undefined;
    const options = { settings, cameAfterCordon, budgets: () => budgets, ownNamespace, drainRuleOf };
    const mayBeKept = budgets.length === 0 && !drainRuleOf;
    // A pool's settings are merged anew for each call; the pool itself changes only with the policy.
    const source = settings.pool ?? settings;
    if (this.actions?.source !== source || !mayBeKept) this.actions = { source, byPod: new WeakMap() };
    this.evictor.observe(pods);
    const leaving: Leaving[] = [];
    for (const pod of pods) {
      let known = this.actions.byPod.get(pod);
      if (known === undefined) {
        const decision = classify(pod, options);
        known = decision.action === 'Leave' ? null : { pod, ...decision };
        if (mayBeKept) this.actions.byPod.set(pod, known);
      }
      if (known && !this.evictor.isGone(pod)) leaving.push(known);
    }
    return leaving;
  }

  /** Returns the monotonic time of the next retry. */
  private evictDuePods(leaving: readonly Leaving[], pods: readonly Pod[]): number {
    const { evictionSlots, surge } = this.deps.settings();
    const { retryPods } = this;
    const lowestTier = Math.min(...leaving.map(({ tier }) => tier));
    const isNext = ({ pod, tier }: Leaving): boolean => retryPods?.includes(pod.metadata.uid) ?? tier === lowestTier;
    const earlierPods = retryPods ? 'a pod that held the last attempt' : 'pods of an earlier tier';
    const evictable = leaving
      .filter((each) => each.action === 'Evict' && isNext(each) && !this.evictor.wasAccepted(each.pod))
      .map(({ pod }) => pod)
      .filter((pod) => this.replacements.mayEvict(pod, surge, pods));
    this.countSlots(evictionSlots);
    const next = this.evictor.fillSlots(evictable, evictionSlots);
    const blockerOf = (each: Leaving): Blocker => {
      if (each.action === 'Block') return each.blocker;
      const waitsFor = isNext(each) ? undefined : earlierPods;
      return this.replacements.blockerOf(each.pod) ?? this.evictor.blockerOf(each.pod, waitsFor);
    };
    // This runs for every pod event, and few of its reports are ever read.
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
