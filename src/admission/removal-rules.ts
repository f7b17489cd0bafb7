import { LRUCache } from 'lru-cache';
import { type Drain, isActive } from '../api/drain.js';
import type { Policy } from '../api/policy.js';
import { binds } from '../api/removal-rule.js';
import { contentOf } from '../api/reservation.js';
import { protectsLocalData } from '../api/settings.js';
import type { Verdict } from '../audit/trail.js';
import type { KubeClient } from '../kube/client.js';
import type { Clusters } from '../kube/clusters.js';
import type { DrainPauses } from '../kube/drain-pauses.js';
import type { Informer } from '../kube/informer.js';
import type { Arrival } from '../requests/record.js';
import type { Removal } from '../requests/removal.js';
import { type Candidate, isSelected, type Step } from '../rules/first-step.js';
import type { LocalDataCheck } from '../rules/local-data-check.js';
import { Reserver } from '../rules/reserver.js';
import type { ReservationStore } from '../rules/store.js';
import { isEnforced, pauseOn, type Refusal } from '../rules/why-refused.js';
import { fingerprint } from './denial-cache.js';
import { refused } from './messages.js';
import type { Victims } from './victims.js';

/** A refusal can rest on other Nodes, which no watch of the gate's shows. This only keeps a flood from the API server. */
const REFUSAL_FRESH_MS = 1000;
/** The API server has a delete reviewed again once the Node has its proof. That review trusts the first one's write. */
const RESERVATION_FRESH_MS = 1000;

export interface RemovalRulesDeps {
  client: KubeClient;
  clusters: Clusters;
  drains: Informer<Drain>;
  drainPauses: DrainPauses;
  localData: LocalDataCheck;
  reservations: ReservationStore;
}

/** One review, as far as rules, pauses and local data go. */
export interface RuleRequest {
  removal: Removal;
  policy: Policy;
  arrival: Arrival;
  /** Its arrival on the monotonic clock. */
  began: number;
  /** The UIDs of the nodes whose reservations this review has written. */
  reserved: Set<string | undefined>;
  /** Aborts when it has taken too long, and has been answered without a verdict. */
  signal: AbortSignal;
}

/** The gate's side of removal rules, pauses and local data. Each method resolves to a refusal, or to nothing. */
export class RemovalRules {
  private readonly reserver: Reserver;
  private readonly refusals = new LRUCache<string, { verdict: Verdict; applies: (policy: Policy) => boolean }>({
    max: 1000,
  });

  /** By the node's UID: when this replica last set out to write its reservation, on the monotonic clock. */
  private readonly reservedAt = new LRUCache<string, number>({ max: 1000 });

  constructor(private readonly deps: RemovalRulesDeps) {
    this.reserver = new Reserver(deps.reservations, deps.clusters);
  }

  /** The refusal that the same request has just been given, if nothing has visibly changed. */
  recentRefusal(key: string, policy: Policy): Verdict | undefined {
    const known = this.refusals.get(key);
    return known?.applies(policy) ? known.verdict : undefined;
  }

  /** Reserves the victims. `superseded` names the Drains of an earlier scale-down that this one replaces. */
  beforeDrains(
    request: RuleRequest,
    victims: Victims,
    superseded: readonly string[] = [],
  ): Promise<Verdict | undefined> {
    const replaces = superseded.flatMap((name) => this.deps.drains.get(name)?.status?.uid ?? []);
    return this.check(request, victims, { isAllowing: false, replaces });
  }

  /** A removal is allowed only on a reservation that is known to be stored. */
  beforeAllowing(request: RuleRequest, victims: Victims): Promise<Verdict | undefined> {
    return this.check(request, victims, { isAllowing: true, replaces: [] });
  }

  /** The same for victims that are only audited. It reserves nothing, and an error refuses nothing. */
  async wouldRefuse(request: RuleRequest, { audited, undrained = [] }: Victims): Promise<Verdict | undefined> {
    const passing = undrained.filter((victim) => !isEnforced(victim, request.policy));
    const candidates = [...audited, ...passing.map((victim) => ({ victim, passes: true }))];
    const localData = await this.localDataOf(request, candidates).catch(() => undefined);
    if (!localData && !this.haveASay(candidates, request.policy)) return undefined;
    const step = { candidates, localData, replaces: [], opensLaterSteps: false, writes: false };
    const refusal = await this.judge(request, step, false).catch(() => undefined);
    return refusal && refused(refusal, 'WouldDeny');
  }

  /** For a denial that is kept: whether the same pauses are in force, and its victims still have their reservations. */
  unchangedSince({ enforced }: Victims, policy: Policy): () => boolean {
    const { drainPauses, reservations } = this.deps;
    const pauses = drainPauses.inForce();
    const uids = enforced.filter(({ victim }) => isSelected(victim, policy)).map(({ victim }) => victim.request.uid);
    let checked: unknown = uids;
    return () => {
      if (drainPauses.inForce() !== pauses) return false;
      if (uids.length === 0 || reservations.cached() === checked) return true;
      const stored = new Set<string | undefined>(contentOf(reservations.cached()).reservations.map(({ uid }) => uid));
      if (!uids.every((uid) => stored.has(uid))) return false;
      checked = reservations.cached();
      return true;
    };
  }

  private haveASay(candidates: readonly Candidate[], policy: Policy): boolean {
    return candidates.some(
      ({ victim }) => isSelected(victim, policy) || pauseOn(victim, this.deps.drainPauses.inForce()),
    );
  }

  private async localDataOf(
    { policy, began }: RuleRequest,
    candidates: readonly Candidate[],
  ): Promise<Refusal | undefined> {
    // A Machine that needs a drain is refused anyway while its Node cannot be read.
    const unread = candidates.find(({ victim, passes }) => passes && victim.blocker)?.victim.blocker;
    if (unread && protectsLocalData(policy)) {
      throw new Error(
        `localData: Block needs to see the node's volumes (${unread.reason}): ${unread.message.replace(/\.$/, '')}`,
      );
    }
    const victims = candidates.map(({ victim }) => victim);
    return this.deps.localData.refusal(victims, policy, began);
  }

  private async check(
    request: RuleRequest,
    { enforced, undrained = [], groups }: Victims,
    { isAllowing, replaces }: { isAllowing: boolean; replaces: string[] },
  ): Promise<Verdict | undefined> {
    const { removal, policy, reserved } = request;
    const passing = undrained.filter((victim) => isEnforced(victim, policy));
    const candidates = [...enforced, ...passing.map((victim) => ({ victim, passes: true, drain: undefined }))].map(
      (each) => ({
        ...each,
        renews: !(each.drain && isActive(each.drain)) && !reserved.has(each.victim.request.uid),
      }),
    );
    const unread = candidates.find(({ victim }) => victim.blocker && victim.machine)?.victim.blocker;
    if (unread && policy.removalRules.some((rule) => binds(rule, removal))) {
      throw new Error(
        `the removal rules need the node's labels (${unread.reason}): ${unread.message.replace(/\.$/, '')}`,
      );
    }

    const hasLaterSteps = removal.operation === 'UPDATE' || groups !== undefined;
    const opensLaterSteps =
      isAllowing && hasLaterSteps && !removal.dryRun && candidates.some(({ victim }) => victim.object);
    const localData = await this.localDataOf(request, candidates);
    const step = { candidates, localData, replaces, opensLaterSteps, writes: !removal.dryRun };
    if (!localData && !this.haveASay(candidates, policy)) {
      // The reservation only keeps a pause that begins now from stopping this removal halfway.
      if (opensLaterSteps) await this.judge(request, step, false).catch(() => undefined);
      return undefined;
    }
    const askedAt = this.deps.client.clock.monotonic();
    const isJustReserved = candidates.every(
      ({
        victim: {
          request: { uid },
        },
      }) => reserved.has(uid) || askedAt - (this.reservedAt.get(`${uid}`) ?? -Infinity) < RESERVATION_FRESH_MS,
    );
    const refusal = await this.judge(request, step, isAllowing && !isJustReserved);
    if (refusal) return this.remember(request, refused(refusal, 'Denied'));
    for (const { victim } of candidates.filter(({ renews }) => renews)) {
      reserved.add(victim.request.uid);
      if (step.writes) this.reservedAt.set(`${victim.request.uid}`, askedAt);
    }
    return undefined;
  }

  private judge(
    { removal, policy, arrival, signal }: RuleRequest,
    step: Pick<Step, 'candidates' | 'localData' | 'replaces' | 'opensLaterSteps' | 'writes'>,
    needsProof: boolean,
  ): Promise<Refusal | undefined> {
    const [name, pauses] = [`${removal.operation} ${removal.kind}`, this.deps.drainPauses.inForce()];
    return this.reserver.judge({ ...step, who: removal, name, policy, pauses, arrival, signal }, needsProof);
  }

  private remember({ removal, policy }: RuleRequest, verdict: Verdict): Verdict {
    const { client, drainPauses, reservations } = this.deps;
    const [at, pauses, stored] = [client.clock.monotonic(), drainPauses.inForce(), reservations.cached()];
    const applies = (current: Policy): boolean =>
      current === policy &&
      client.clock.monotonic() - at < REFUSAL_FRESH_MS &&
      drainPauses.inForce() === pauses &&
      reservations.cached() === stored;
    if (!removal.dryRun) this.refusals.set(fingerprint(removal), { verdict, applies });
    return verdict;
  }
}
