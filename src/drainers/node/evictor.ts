import pLimit from 'p-limit';
import { blocked, type Blocker, inProgress } from '../../api/blocker.js';
import { withRemovedPods } from '../../api/drain.js';
import { backoff } from '../../kube/clock.js';
import { budgetsOf, roomIn, subjectOf } from '../../kube/pods.js';
import type { Budget } from '../../kube/resources.js';
import type { Evacuation } from './evacuation.js';
import { evict, type EvictionResult, refusalBlocker } from './eviction.js';
import type { PodDrain } from './pod-drain.js';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;
/** A call that takes longer than this is worth a look. */
const SLOW_CALL_MS = 5000;
/** What only a call can show, and so is worth keeping across a restart. */
const REFUSALS = ['DisruptionBudget', 'MultipleBudgets', 'EvictionDenied', 'Unreachable'];

type Work = () => Promise<void>;

/** Bounds one node's Eviction calls. Nothing waits in a slot, so a refused pod costs one only for the length of its call. */
export class EvictionSlots {
  /** For each version of a budget: how many early retries its room has been spent on. */
  readonly earlyRetries = new WeakMap<Budget, number>();
  private readonly limit = pLimit(1);
  private readonly firstCalls: Work[] = [];
  private readonly retries: Work[] = [];

  get inUse(): number {
    return this.limit.activeCount;
  }

  resize(slots: number): void {
    this.limit.concurrency = slots;
  }

  /** A pod that has had no call comes before every retry. */
  use(isRetry: boolean, work: Work): Promise<void> {
    return new Promise((resolve, reject) => {
      (isRetry ? this.retries : this.firstCalls).push(() => work().then(resolve, reject));
      void this.limit(() => (this.firstCalls.shift() ?? this.retries.shift())?.());
    });
  }
}

/** The Eviction calls for one pod: when the next is due, and what the last one showed. Times are on the monotonic clock. */
export class Evictor {
  lastReply: Promise<unknown> = Promise.resolve();
  /** False only if the pod is known to have stayed: a call that got no reply may have evicted it. */
  mayHaveEvicted = false;
  private result?: EvictionResult;
  private firstCallAt?: number;
  private failures = 0;
  private dueAt = 0;
  /** What an earlier coordinator reported. */
  private readonly inherited?: Blocker;

  constructor(
    private readonly evacuation: Evacuation,
    private readonly podDrain: PodDrain,
  ) {
    const earlier = evacuation.task.drain().status?.blockers ?? [];
    this.inherited = earlier.find(({ uid, reason }) => uid === podDrain.pod.metadata.uid && REFUSALS.includes(reason));
  }

  async call(): Promise<void> {
    const { client, task, deps } = this.evacuation;
    const { pod } = this.podDrain;
    const budget = this.now < this.dueAt ? this.budgetWithRoom() : undefined;
    if (budget) deps.slots.earlyRetries.set(budget, (deps.slots.earlyRetries.get(budget) ?? 0) + 1);
    this.firstCallAt ??= this.now;
    this.mayHaveEvicted = true;
    // The reply may come in the Drain's next attempt.
    const drain = task.drain();

    deps.metrics.slotsInUse.inc();
    const result = await (this.lastReply = evict(client, pod));
    deps.metrics.slotsInUse.dec();

    if (result.type === 'Accepted')
      task.note(withRemovedPods(task.drain().status ?? {}, [deps.trail.podRemoved(drain, pod, 'Evicted')]));
    // The drain's last report has been made.
    if (client.signal.aborted) return;
    deps.metrics.evictions.inc({ result: result.type });
    this.result = result;
    if (!('detail' in result)) return;
    this.mayHaveEvicted = result.type === 'Unreachable';
    const wait = backoff(client.clock, ++this.failures, FIRST_RETRY_MS, LONGEST_RETRY_MS);
    this.dueAt = this.now + Math.max(wait, result.retryAfterMs ?? 0);
  }

  get isDue(): boolean {
    return this.now >= this.dueAt || this.budgetWithRoom() !== undefined;
  }

  /** Infinity unless it is backing off. */
  get dueInMs(): number {
    return this.dueAt > this.now ? this.dueAt - this.now : Infinity;
  }

  get isRetry(): boolean {
    return this.firstCallAt !== undefined;
  }

  get wasAccepted(): boolean {
    return this.result?.type === 'Accepted';
  }

  get foundPodGone(): boolean {
    return this.result?.type === 'Gone';
  }

  /** How long the API server has refused every call. */
  get refusedForMs(): number {
    const isRefused = this.result !== undefined && 'detail' in this.result && this.result.type !== 'Unreachable';
    return isRefused ? this.sinceFirstCallMs : 0;
  }

  /** Only what this pod's own calls showed. `waitsFor` names the pods that go before it, if any do. */
  blocker(waitsFor: string | undefined): Blocker {
    const { result, inherited } = this;
    const { pod } = this.podDrain;
    const subject = subjectOf(pod);
    const isSlow = this.sinceFirstCallMs > SLOW_CALL_MS;
    if (result && 'detail' in result) return refusalBlocker(pod, result, this.evacuation.budgets().values());
    if (result && isSlow)
      return blocked(
        subject,
        'Terminating',
        'It is being deleted. If it stays, check its finalizers and its namespace.',
      );
    if (result) return inProgress(subject, 'Terminating', 'It is being deleted.');
    if (inherited) return inherited;
    if (isSlow) return blocked(subject, 'Evicting', 'Its eviction has had no reply. Check for a slow webhook.');
    if (this.firstCallAt !== undefined) return inProgress(subject, 'Evicting', 'Its eviction is under way.');
    const cause = waitsFor ? `${waitsFor} must leave first` : 'every slot was in use';
    return inProgress(subject, 'NeverAttempted', `No eviction was tried: ${cause}.`);
  }

  /** A budget with room ends the back-off of as many of the pods that it refused as it has room for. */
  private budgetWithRoom(): Budget | undefined {
    if (this.result?.type !== 'DisruptionBudget') return undefined;
    const [budget] = budgetsOf(this.podDrain.pod, this.evacuation.budgets().values());
    return budget && (this.evacuation.deps.slots.earlyRetries.get(budget) ?? 0) < roomIn(budget) ? budget : undefined;
  }

  private get sinceFirstCallMs(): number {
    return this.now - (this.firstCallAt ?? Infinity);
  }

  private get now(): number {
    return this.evacuation.client.clock.monotonic();
  }
}
