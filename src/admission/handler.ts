import { type Drain, isDrained } from '../api/drain.js';
import type { Policy } from '../api/policy.js';
import { enforcesAnywhere } from '../api/settings.js';
import { messageOf } from '../api/text.js';
import type { Events } from '../audit/events.js';
import type { Verdict } from '../audit/trail.js';
import { orElse } from '../kube/clock.js';
import type { PolicySource } from '../kube/policy-source.js';
import { checkProofs } from '../proof/check.js';
import type { ResolveDeps } from '../requests/deps.js';
import type { Arrival } from '../requests/record.js';
import type { Removal } from '../requests/removal.js';
import type { Route } from '../requests/routes.js';
import type { SequenceCounter } from '../requests/sequence.js';
import { DenialCache, fingerprint } from './denial-cache.js';
import { FollowingDrains, type FollowingDrainsDeps } from './following-drains.js';
import { allowed, dryRunAllowed, notDrained, wouldDeny } from './messages.js';
import { DrainRequests, type DrainRequestsDeps, isWantedByLargerRequest } from './request-drains.js';
import type { Review } from './review.js';
import { stateOf, type Victims, victimsOf, type VictimState } from './victims.js';

/** Under the webhook's 10 s, so that the caller reads draingate's reason and not a timeout. */
const VERDICT_WITHIN_MS = 9000;

export interface HandlerDeps extends DrainRequestsDeps, FollowingDrainsDeps, Omit<ResolveDeps, 'policy'> {
  sequence: SequenceCounter;
  policy: PolicySource;
  events: Events;
  /** Why this replica's caches cannot be trusted, if they cannot. */
  syncError: () => string | undefined;
}

/** One review on its way to a verdict. */
interface Request {
  removal: Removal;
  route: Route;
  policy: Policy;
  arrival: Arrival;
}

function refusal(policy: Policy, reason: string, message: string): Verdict {
  return { verdict: enforcesAnywhere(policy) ? 'Denied' : 'WouldDeny', reason, message };
}

function undecided(policy: Policy, error: unknown): Verdict {
  return refusal(policy, 'Error', `draingate could not tell whether this is safe: ${messageOf(error)}. Try again.`);
}

function isExempt({ user, groups }: Removal, { exempt }: Policy): boolean {
  return Boolean(exempt.users?.includes(user)) || groups.some((group) => exempt.groups?.includes(group));
}

/** Gives the verdict on a review. It never throws, and only live reads can make it allow. */
export class AdmissionHandler {
  private readonly denials: DenialCache;
  private readonly drainRequests: DrainRequests;
  private readonly followingDrains: FollowingDrains;

  constructor(private readonly deps: HandlerDeps) {
    this.denials = new DenialCache(deps.drains, deps.client.clock);
    this.drainRequests = new DrainRequests(deps);
    this.followingDrains = new FollowingDrains(deps);
  }

  readonly handle = ({ removal, route }: Review): Verdict | Promise<Verdict> => {
    const { clock } = this.deps.client;
    const policy = this.deps.policy();
    if (!route) {
      return { verdict: 'Denied', reason: 'Unsupported', message: 'draingate does not gate this kind of request.' };
    }
    const syncError = this.deps.syncError();
    if (syncError) return refusal(policy, 'NotReady', `draingate cannot give a verdict: ${syncError}. Try again.`);
    if (isExempt(removal, policy)) {
      return { verdict: 'Passed', reason: 'Exempt', message: 'the policy exempts this user' };
    }
    try {
      const arrival = { time: clock.now(), afterSequence: this.deps.sequence.latest() };
      const cached = removal.dryRun ? undefined : this.denials.get(fingerprint(removal), policy);
      if (cached) {
        this.drainRequests.repeat(cached.repeatOn, arrival);
        return this.recordDenial(removal, cached.verdict, arrival);
      }
      const verdict = this.decide({ removal, route, policy, arrival }).catch((error) => undecided(policy, error));
      return orElse(clock, VERDICT_WITHIN_MS, verdict, () => undecided(policy, 'it took too long'));
    } catch (error) {
      return undecided(policy, error);
    }
  };

  /** Allows what is proved. Otherwise it asks for the drains, and checks again if they finish at once. */
  private async decide(request: Request): Promise<Verdict> {
    const { removal, policy, arrival } = request;
    const began = this.deps.client.clock.monotonic();
    const victims = await this.resolve(request);
    if ('verdict' in victims) return victims;

    const superseded = removal.dryRun ? [] : this.drainRequests.supersededBy(victims);
    if (superseded.length === 0) {
      if (!removal.dryRun) await this.drainRequests.keepAlive(victims.enforced, arrival);
      if (await this.mayProceed(victims)) return this.allow(victims);
    }
    if (removal.dryRun) return this.deny(request, victims);

    this.followingDrains.request(victims, policy, arrival);
    const mayBeProved = await this.drainRequests.request(victims.enforced, superseded, arrival, began);
    if (!mayBeProved) return this.deny(request, victims);
    const afterDrains = await this.resolve(request);
    if ('verdict' in afterDrains) return afterDrains;
    return (await this.mayProceed(afterDrains)) ? this.allow(afterDrains) : this.deny(request, afterDrains);
  }

  /** What the request would remove, or its verdict if no proof could change that. */
  private async resolve({ removal, route, policy, arrival }: Request): Promise<Victims | Verdict> {
    const resolution = await route.resolve(removal, { ...this.deps, policy });
    switch (resolution.type) {
      case 'stale':
        return refusal(policy, 'StaleObject', 'the object in this request is not the live one. Try again.');
      case 'pass':
        return { verdict: 'Passed', reason: resolution.reason, message: resolution.message, warns: resolution.warns };
      case 'harmless':
        return { verdict: 'Allowed', reason: resolution.reason, message: 'it removes nothing that is guarded' };
      case 'victims': {
        const victims = victimsOf(resolution, policy, this.deps.drains);
        const refused = victims.enforced.find(({ victim }) => victim.refusal)?.victim.refusal;
        if (!refused) return victims;
        const verdict: Verdict = { verdict: 'Denied', ...refused };
        return removal.dryRun ? verdict : this.recordDenial(removal, verdict, arrival);
      }
    }
  }

  private async mayProceed(victims: Victims): Promise<boolean> {
    return this.pinsInTheWay(victims).length === 0 && (await this.areProved(victims.enforced));
  }

  /**
   * The pool's controller may remove any pinned Machine, so one that this request did not choose must lose its pin.
   * One that another caller's larger scale-down still wants keeps it, and is harmless once it is drained.
   */
  private pinsInTheWay({ surplus = [], enforced }: Victims): string[] {
    const isHarmless = (drain: Drain): boolean => isWantedByLargerRequest(drain, enforced) && isDrained(drain);
    return surplus.filter(({ uid }) => !this.deps.drainsOfMachine(uid).some(isHarmless)).map(({ name }) => name);
  }

  /** Notes each check on its victim. It spares the reads when a Drain is plainly not done. */
  private async areProved(states: VictimState[]): Promise<boolean> {
    if (!states.every(({ drain }) => isDrained(drain))) return false;
    const checks = await checkProofs(
      states.map(({ victim }) => victim),
      this.deps,
    );
    states.forEach((state, index) => (state.check = checks[index]));
    // A drain may have been cancelled while the slowest of these reads was still under way.
    return states.every(({ name, check }) => check?.valid && isDrained(this.deps.drains.get(name)));
  }

  private async allow({ enforced, audited, passes = [] }: Victims): Promise<Verdict> {
    const auditedWouldPass =
      audited.length === 0 || (await this.areProved(audited)) || (await this.drainRequests.areEmpty(audited));
    return auditedWouldPass ? allowed(enforced, passes) : wouldDeny(enforced, audited);
  }

  private deny({ removal, route, policy, arrival }: Request, victims: Victims): Verdict {
    const states = victims.enforced.map(({ name, victim, check }) => {
      const latest = stateOf(victim, this.deps.drains, name);
      return isDrained(latest.drain) ? { ...latest, check } : latest;
    });
    if (removal.dryRun && route.allowsDryRun) return dryRunAllowed(states);
    const isContested = (uid: string): boolean =>
      this.deps.drainsOfMachine(uid).some((drain) => isWantedByLargerRequest(drain, states));
    const notes = {
      surplus: this.pinsInTheWay(victims),
      contested: victims.surplus?.some(({ uid }) => isContested(uid)),
      changesTimeout: victims.changesTimeout,
    };
    const verdict = notDrained(states, { ...notes, dryRun: removal.dryRun });
    if (removal.dryRun) return verdict;
    this.denials.set(fingerprint(removal), { states, policy, arrival, notes, unchanged: victims.unchanged });
    return this.recordDenial(removal, verdict, arrival);
  }

  private recordDenial(removal: Removal, verdict: Verdict, { time }: Arrival): Verdict {
    const { group, version, kind, namespace, name, uid } = removal;
    const apiVersion = group ? `${group}/${version}` : version;
    this.deps.recorder.countDenial(verdict.drains ?? [], removal, time);
    this.deps.events.emit({ apiVersion, kind, namespace, name, uid }, 'Warning', 'RemovalDenied', verdict.message);
    return verdict;
  }
}
