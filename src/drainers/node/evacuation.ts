import { BlockedError, type Blocker } from '../../api/blocker.js';
import type { Settings } from '../../api/settings.js';
import { count } from '../../api/text.js';
import { instant } from '../../api/time.js';
import type { Warning } from '../../api/warning.js';
import type { KubeClient } from '../../kube/client.js';
import { childOf, Notifier, pause } from '../../kube/clock.js';
import { Informer } from '../../kube/informer.js';
import { isCordoned } from '../../kube/nodes.js';
import { gracePeriodMsOf, onNode, trimPod } from '../../kube/pods.js';
import { type Budget, type Node, type Pod, PODS } from '../../kube/resources.js';
import type { NodeState } from '../../providers/dead-nodes.js';
import { workloadRefOf } from '../../workloads/workload.js';
import type { DrainTask } from '../drainer.js';
import { Observations } from './availability/observations.js';
import { Surges } from './availability/surges.js';
import { isRemaining, type NodeContext, type RemainingPod } from './classify.js';
import { notCordoned } from './cordon.js';
import type { NodeDrainerDeps } from './drainer.js';
import type { EvictionSlots } from './evictor.js';
import { withNodeState } from './not-ready.js';
import { Notices } from './notices.js';
import { orderOf } from './order.js';
import { OwnerEvents } from './owner-events.js';
import { PodDrain } from './pod-drain.js';
import { ReturningPods } from './returning-pods.js';
import { warningsOn } from './warnings.js';
import type { SharedByDrains } from './watches.js';

const POLL_MS = 500;
const LAST_REPLIES_MS = 2000;

export interface EvacuationDeps extends NodeDrainerDeps, SharedByDrains {
  client: KubeClient;
  slots: EvictionSlots;
  nodeNamed: (name: string) => Node | undefined;
  /** These three give the node, its Drain and the policy as they are at the time of the call. */
  node: () => Node;
  nodeState: () => NodeState;
  context: () => NodeContext;
  /** The cluster's budgets. The first call opens the watch, so a drain that meets no budget has none. */
  budgets: () => Informer<Budget>;
}

/** The volumes that are still to be waited for, once only these pods are on the node. */
export type AttachedVolumes = (node: Node, staying: readonly Pod[]) => Promise<Blocker[]>;

/**
 * Moves the pods off one cordoned node. Each pod has a PodDrain, which runs by itself and is woken by that pod's
 * events. This loop does what concerns all the pods: it says whose turn it is, and reports.
 */
export class Evacuation {
  /** Its signal aborts when the evacuation ends. */
  readonly client: KubeClient;
  readonly pods: Informer<Pod>;
  /** By pod UID. */
  readonly podDrains = new Map<string, PodDrain>();
  readonly observations: Observations;
  readonly surges: Surges;
  readonly notices: Notices;
  readonly warn: (warnings: readonly (Warning | undefined)[]) => void;
  /** With the `noRoom` that applies to this drain. */
  settings: Settings;
  /** A health check replaces a Machine only once it has gone, so its drain must not wait for room. */
  isRemediation = false;

  private readonly life: AbortController;
  private readonly changed: Notifier;
  private readonly returningPods: ReturningPods;
  private readonly ownerEvents = new OwnerEvents(this);
  private watchedBudgets?: Informer<Budget>;
  private slotsInMetric = 0;
  /** In a retry, the UIDs of the only pods to evict until one of them has gone. */
  private retryPods?: string[];

  constructor(
    readonly task: DrainTask,
    readonly deps: EvacuationDeps,
  ) {
    this.life = childOf(task.signal, deps.client.signal);
    this.client = deps.client.until(this.life.signal);
    this.changed = new Notifier(this.client.clock);
    this.pods = new Informer(this.client, PODS, { ...onNode(deps.node().metadata.name), trim: trimPod });
    this.settings = deps.context().settings;
    this.observations = new Observations(this);
    this.surges = new Surges(this);
    this.notices = new Notices(this);
    this.returningPods = new ReturningPods(task);
    this.warn = warningsOn(task);
  }

  /** Resolves when only pods that may stay are left, and no volume is attached but theirs. */
  async run(attachedVolumes: AttachedVolumes): Promise<void> {
    const { clock, signal } = this.client;
    let tainting: Promise<void> | undefined;
    try {
      this.inBackground(this.observations.run());
      this.pods.subscribe((current, previous) => this.onPodEvent(current, previous));
      await this.pods.start();
      while (true) {
        signal.throwIfAborted();
        const remaining = await this.classifyPods();
        this.assertCordoned();
        this.followRetry(remaining);
        if (remaining.length > 0) {
          await (tainting ??= this.task.taintOthers());
          this.setSlots(this.settings.evictionSlots);
          this.giveTurns(remaining);
          this.surges.watchReplacements();
          this.report();
          await this.changed.wait(POLL_MS, signal);
          continue;
        }
        await this.lastReplies();
        const blockers = await attachedVolumes(this.deps.node(), this.pods.values());
        if (blockers.length === 0) return;
        this.task.report({ message: `${count(blockers.length, 'volume')} attached`, blockers });
        await pause(clock, POLL_MS, signal);
      }
    } finally {
      for (const podDrain of this.podDrains.values()) podDrain.stop();
      this.setSlots(0);
      this.life.abort();
    }
  }

  /** Has every pod checked again. */
  readonly wake = (): void => this.changed.notify();

  /** Has the pods of one workload checked again. */
  wakeWorkloadOf(pod: Pod): void {
    const key = workloadRefOf(pod)?.key;
    for (const podDrain of this.podDrains.values()) if (workloadRefOf(podDrain.pod)?.key === key) podDrain.wake();
  }

  /** Pods that are evicted from an open node come straight back, and a new Node of this name is not ours to drain. */
  assertCordoned(): void {
    const node = this.deps.node();
    if (node.metadata.uid !== this.task.drain().status?.uid) throw new Error('the node has been replaced');
    if (!isCordoned(node)) throw new BlockedError(notCordoned(node));
  }

  /** Those that are to be evicted, and those that are terminating. */
  movingPods(): Pod[] {
    return [...this.podDrains.values()].filter(({ isMoving }) => isMoving).map(({ pod }) => pod);
  }

  /** If the node goes at the deadline whatever is on it: the last moment at which this pod can still stop in order. */
  lastChanceOf(pod: Pod): number {
    const { deadline, onTimeout = 'Fail' } = this.task.drain().status ?? {};
    return onTimeout === 'Fail' ? Infinity : instant(deadline) - gracePeriodMsOf(pod);
  }

  /** From the first call on, a change of a budget wakes the evacuation. */
  budgets(): Informer<Budget> {
    const informer = this.deps.budgets();
    if (informer !== this.watchedBudgets && !this.life.signal.aborted) {
      this.watchedBudgets = informer;
      informer.subscribe(this.wake, this.life.signal);
    }
    return informer;
  }

  private onPodEvent(current: Pod | undefined, previous: Pod | undefined): void {
    const uid = current?.metadata.uid;
    if (previous && previous.metadata.uid !== uid) this.podDrains.get(previous.metadata.uid)?.podHasGone();
    if (current) (this.podDrains.get(current.metadata.uid) ?? this.startPodDrain(current)).update(current);
    const isTierDone = ![...this.podDrains.values()].some(({ isItsTurn }) => isItsTurn);
    if (isTierDone) this.wake();
  }

  private startPodDrain(pod: Pod): PodDrain {
    const { uid } = pod.metadata;
    const podDrain = new PodDrain(this, pod);
    this.podDrains.set(uid, podDrain);
    // Those that end with the evacuation are kept for its last report.
    this.inBackground(podDrain.run().finally(() => podDrain.isGone && this.podDrains.delete(uid)));
    this.wake();
    return podDrain;
  }

  /** An error in the work ends the evacuation with that error. */
  private inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => this.life.abort(error));
  }

  /** Returns the pods that have to leave. */
  private async classifyPods(): Promise<RemainingPod[]> {
    const pods = await this.pods.syncedValues();
    const { readDrainRules, ...context } = this.deps.context();
    const keepsReturning = this.returningPods.observe(pods);
    const budgets = pods.some(keepsReturning) ? await this.budgets().syncedValues() : [];
    const drainRuleOf = pods.length > 0 ? await readDrainRules(pods) : undefined;
    this.isRemediation = context.status?.cause === 'Remediation';
    const noRoom = this.isRemediation ? 'Warn' : (context.status?.choices?.noRoom ?? context.settings.noRoom);
    this.settings = { ...context.settings, noRoom };
    const options = { ...context, keepsReturning, budgets, drainRuleOf };
    return pods
      .flatMap(({ metadata }) => this.podDrains.get(metadata.uid)?.classifyBy(options) ?? [])
      .filter(isRemaining);
  }

  /** A pod that left before the retry began says nothing about those that are still there. */
  private followRetry(remaining: readonly RemainingPod[]): void {
    // A user who takes the attempt over removes the stored list.
    const stored = this.task.drain().status?.retryPods;
    const present = stored?.filter((uid) => remaining.some(({ pod }) => pod.metadata.uid === uid));
    const isOver = present && (present.length === 0 || present.length < (this.retryPods?.length ?? 0));
    this.retryPods = isOver ? undefined : present;
    if (isOver) this.task.note({ retryPods: undefined });
  }

  private giveTurns(remaining: readonly RemainingPod[]): void {
    const podDrainOf = ({ metadata }: Pod): PodDrain | undefined => this.podDrains.get(metadata.uid);
    const refusedForMs = (pod: Pod): number => podDrainOf(pod)?.evictor.refusedForMs ?? 0;
    const whoGoesBefore = orderOf(remaining, { retryPods: this.retryPods, refusedForMs });
    for (const each of remaining) podDrainOf(each.pod)?.setTurn(whoGoesBefore(each));
  }

  /** The report is read up to a second later, and then gives the pods as they are. */
  private report(): void {
    const nodeState = this.deps.nodeState();
    const blockedPods = (): { pod: Pod; blocker: Blocker }[] =>
      [...this.podDrains.values()].flatMap(({ pod, blocker }) =>
        blocker ? { pod, blocker: withNodeState(blocker, nodeState) } : [],
      );
    this.ownerEvents.update(blockedPods);
    this.task.report({
      get message() {
        return `${count(blockedPods().length, 'pod')} left`;
      },
      get blockers() {
        return blockedPods().map(({ blocker }) => blocker);
      },
    });
  }

  /** The watch can show a pod gone before the reply to its eviction has come, and only that reply puts it on record. */
  private async lastReplies(): Promise<void> {
    const replied = new Notifier(this.client.clock);
    void Promise.all([...this.podDrains.values()].map(({ evictor }) => evictor.lastReply)).then(replied.notify);
    await replied.wait(LAST_REPLIES_MS, this.client.signal);
  }

  private setSlots(slots: number): void {
    if (slots > 0) this.deps.slots.resize(slots);
    this.deps.metrics.slots.inc(slots - this.slotsInMetric);
    this.slotsInMetric = slots;
  }
}
