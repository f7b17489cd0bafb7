import type { DrainStatus, LandedPod } from '../../api/drain.js';
import type { Settings } from '../../api/settings.js';
import { instant } from '../../api/time.js';
import type { Clock } from '../../kube/clock.js';
import type { Budget, Pod } from '../../kube/resources.js';
import type { Job } from '../drainer.js';
import { keepsLandingOf, podsThatCanReturn, withLandings } from './arrivals.js';
import { classify, type PodAction } from './classify.js';
import type { ListOptions } from './list-and-classify.js';

export type Leaving = Exclude<PodAction, { action: 'Leave' }> & { pod: Pod };

export interface LeavingPodsDeps extends Pick<ListOptions, 'drainRules' | 'ownNamespace'> {
  clock: Clock;
  settings: () => Settings;
  budgets: () => Promise<Budget[]>;
}

/** Classifies a node's pods again and again in the course of one drain, and notes on the Drain those that land. */
export class LeavingPods {
  private arrivals?: Pick<DrainStatus, 'podsAtCordon'> & { landedPods: LandedPod[] };
  /** A pod's action stands for as long as the pod and the settings do, unless it rests on other objects or the time. */
  private actions?: { source: object; startedAt: number; byPod: WeakMap<Pod, Leaving | null> };

  constructor(
    private readonly job: Job,
    private readonly deps: LeavingPodsDeps,
  ) {}

  /** The pods that have to leave. */
  async among(pods: readonly Pod[]): Promise<Leaving[]> {
    const { clock, ownNamespace, drainRules } = this.deps;
    const keepsLanding = keepsLandingOf(this.noteArrivals(pods));
    const budgets = pods.some(keepsLanding) ? await this.deps.budgets() : [];
    const drainRuleOf = pods.length > 0 ? await drainRules(pods) : undefined;
    const settings = this.deps.settings();
    const now = clock.now();
    const startedAt = instant(this.job.drain().status?.startTime);
    const options = { settings, now, startedAt, keepsLanding, budgets: () => budgets, ownNamespace, drainRuleOf };

    const mayBeKept = budgets.length === 0 && !drainRuleOf;
    // A pool's settings are merged anew for each call; the pool itself changes only with the policy.
    const source = settings.pool ?? settings;
    if (this.actions?.source !== source || this.actions.startedAt !== startedAt || !mayBeKept)
      this.actions = { source, startedAt, byPod: new WeakMap() };
    const { byPod } = this.actions;
    return pods.flatMap((pod) => {
      let known = byPod.get(pod);
      if (known === undefined || (known?.action === 'Block' && now >= (known.until ?? Infinity))) {
        const decision = classify(pod, options);
        known = decision.action === 'Leave' ? null : { pod, ...decision };
        if (mayBeKept) byPod.set(pod, known);
      }
      return known ?? [];
    });
  }

  private noteArrivals(pods: readonly Pod[]): DrainStatus {
    const { podsAtCordon, landedPods = [] } = this.arrivals ?? this.job.drain().status ?? {};
    const known = { podsAtCordon: podsAtCordon ?? podsThatCanReturn(pods), landedPods };
    const current = { ...known, landedPods: withLandings(known, pods) };
    if (current.landedPods !== this.arrivals?.landedPods) this.job.note(current);
    return (this.arrivals = current);
  }
}
