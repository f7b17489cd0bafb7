import { blocked, type Blocker, inProgress } from '../../api/blocker.js';
import type { Metrics } from '../../audit/metrics.js';
import type { KubeClient } from '../../kube/client.js';
import { backoff } from '../../kube/clock.js';
import type { Budget, Pod } from '../../kube/resources.js';
import { evict, type EvictionResult, refusalBlocker } from './eviction.js';
import { budgetsOf, roomIn, subjectOf } from '../../kube/pods.js';
import { Returns } from './returns.js';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;
/** A call that takes longer than this is worth a look. */
const SLOW_CALL_MS = 5000;
/** What only a call can show, and so is worth keeping across a restart. */
const REFUSALS = ['DisruptionBudget', 'MultipleBudgets', 'EvictionDenied', 'Unreachable'];

/** The API server has answered, and the pod stays. */
export function isRefusal(result: EvictionResult): boolean {
  return 'detail' in result && result.type !== 'Unreachable';
}

interface Tries {
  inFlight: boolean;
  failures: number;
  dueAt: number;
  /** On the monotonic clock. */
  firstCallAt: number;
  last?: EvictionResult;
}

export interface EvictorDeps {
  client: KubeClient;
  metrics: Metrics;
  budgets: () => readonly Budget[];
  /** The calls for this node's pods that are in flight. A call outlives its attempt, and keeps its slot in the next. */
  inFlight: Set<object>;
  /** Asked just before each call. */
  mayEvict: (pod: Pod) => boolean;
  /** Called for each eviction that is accepted, even once the drain is over. */
  evicted: (pod: Pod) => void;
  /** Called when a call has ended. */
  ended: (pod: Pod, result: EvictionResult) => void;
  /** What an earlier coordinator reported, by pod UID. */
  inherited: ReadonlyMap<string | undefined, Blocker>;
}

/**
 * The eviction slots of one drain. Nothing waits for a slot or in one: each pass hands the free slots to the pods
 * that are due, so a refused pod costs a slot only for the length of its call.
 */
export class Evictor {
  private readonly tries = new Map<string, Tries>();
  /** For each budget, how many retries its present state has already woken. */
  private readonly woken = new WeakMap<Budget, number>();
  private readonly returns = new Returns();

  constructor(private readonly deps: EvictorDeps) {}

  /** Takes all the pods of the node, before each pass. */
  observe(pods: readonly Pod[]): void {
    this.returns.observe(pods, this.deps.client.clock.monotonic());
  }

  /** Starts calls for as many of the pods as slots and retry times allow. Returns the monotonic time of the next retry. */
  fillSlots(pods: readonly Pod[], slots: number): number {
    const now = this.deps.client.clock.monotonic();
    const waiting = pods.filter((pod) => this.wantsCall(pod)).sort((a, b) => this.rank(a) - this.rank(b));
    let next = Infinity;
    for (const pod of waiting) {
      if (this.callsInFlight >= slots || this.deps.client.signal.aborted) break;
      if (this.returns.keepsReturning(pod)) continue;
      const waking = this.dueAt(pod) > now ? this.budgetWithRoomFor(pod) : undefined;
      if (this.dueAt(pod) > now && !waking) {
        next = Math.min(next, this.dueAt(pod));
      } else if (this.deps.mayEvict(pod)) {
        if (waking) this.woken.set(waking, (this.woken.get(waking) ?? 0) + 1);
        void this.call(pod);
      }
    }
    return next;
  }

  get callsInFlight(): number {
    return this.deps.inFlight.size;
  }

  isGone({ metadata }: Pod): boolean {
    return this.tries.get(metadata.uid)?.last?.type === 'Gone';
  }

  wasTried({ metadata }: Pod): boolean {
    return this.tries.has(metadata.uid);
  }

  wasAccepted({ metadata }: Pod): boolean {
    return this.tries.get(metadata.uid)?.last?.type === 'Accepted';
  }

  /** False only if the pod is known to have stayed: a call that got no reply may have evicted it. */
  mayHaveEvicted(uid: string): boolean {
    const tries = this.tries.get(uid);
    return tries !== undefined && (tries.inFlight || !tries.last || !isRefusal(tries.last));
  }

  /** How long every call for the pod has been refused. */
  refusedForMs({ metadata }: Pod): number {
    const tries = this.tries.get(metadata.uid);
    return tries?.last && isRefusal(tries.last) ? this.deps.client.clock.monotonic() - tries.firstCallAt : 0;
  }

  /** Only what this pod's own calls showed. `waitsFor` names the pods that go before it, if any do. */
  blockerOf(pod: Pod, waitsFor?: string): Blocker {
    const subject = subjectOf(pod);
    const tries = this.tries.get(pod.metadata.uid);
    if (tries?.last && 'detail' in tries.last) return refusalBlocker(pod, tries.last, this.deps.budgets());
    const isSlow = tries !== undefined && this.deps.client.clock.monotonic() - tries.firstCallAt > SLOW_CALL_MS;
    if (tries?.last) {
      return isSlow
        ? blocked(subject, 'Terminating', 'It is being deleted. If it stays, check its finalizers and its namespace.')
        : inProgress(subject, 'Terminating', 'It is being deleted.');
    }
    const inherited = this.deps.inherited.get(pod.metadata.uid);
    if (inherited && REFUSALS.includes(inherited.reason)) return inherited;
    if (isSlow) return blocked(subject, 'Evicting', 'Its eviction has had no reply. Check for a slow webhook.');
    if (tries) return inProgress(subject, 'Evicting', 'Its eviction is under way.');
    if (this.returns.keepsReturning(pod)) {
      const message = 'Its controller keeps binding new pods to this node. Remove nodeName from its template.';
      return blocked(subject, 'KeepsReturning', message);
    }
    const cause = waitsFor ? `${waitsFor} must leave first` : 'every slot was in use';
    return inProgress(subject, 'NeverAttempted', `No eviction was tried: ${cause}.`);
  }

  private wantsCall({ metadata }: Pod): boolean {
    const tries = this.tries.get(metadata.uid);
    return !tries || (!tries.inFlight && tries.last !== undefined && 'detail' in tries.last);
  }

  /** A pod that has had no call comes before every retry. */
  private rank({ metadata }: Pod): number {
    return this.tries.get(metadata.uid)?.dueAt ?? 0;
  }

  private dueAt(pod: Pod): number {
    return this.tries.get(pod.metadata.uid)?.dueAt ?? this.returns.firstCallAt(pod);
  }

  /** A budget with room wakes as many refused pods as it has room for, once for each state of it. */
  private budgetWithRoomFor(pod: Pod): Budget | undefined {
    if (this.tries.get(pod.metadata.uid)?.last?.type !== 'DisruptionBudget') return undefined;
    const [budget] = budgetsOf(pod, this.deps.budgets());
    return budget && (this.woken.get(budget) ?? 0) < roomIn(budget) ? budget : undefined;
  }

  private async call(pod: Pod): Promise<void> {
    const { client, metrics, inFlight, evicted, ended } = this.deps;
    this.returns.evicting(pod);
    const tries = this.tries.get(pod.metadata.uid) ?? {
      inFlight: false,
      failures: 0,
      dueAt: 0,
      firstCallAt: client.clock.monotonic(),
    };
    this.tries.set(pod.metadata.uid, tries);

    tries.inFlight = true;
    inFlight.add(tries);
    metrics.slotsInUse.inc();
    const result = await evict(client, pod);
    metrics.slotsInUse.dec();
    inFlight.delete(tries);
    tries.inFlight = false;

    if (result.type === 'Accepted') evicted(pod);
    // The drain's last report has been made.
    if (client.signal.aborted) return;
    metrics.evictions.inc({ result: result.type });
    tries.last = result;
    if ('detail' in result) {
      const wait = backoff(client.clock, ++tries.failures, FIRST_RETRY_MS, LONGEST_RETRY_MS);
      tries.dueAt = client.clock.monotonic() + Math.max(wait, result.retryAfterMs ?? 0);
    }
    ended(pod, result);
  }
}
