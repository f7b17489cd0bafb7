import { attemptId } from '../api/audit-record.js';
import { type Drain, isActive, isDrained } from '../api/drain.js';
import type { Policy } from '../api/policy.js';
import { isAmong } from '../api/removal-rule.js';
import { enforcesAnywhere } from '../api/settings.js';
import { messageOf } from '../api/text.js';
import type { Verdict } from '../audit/trail.js';
import { orElse } from '../kube/clock.js';
import { checkProofs } from '../proof/check.js';
import type { Removal } from '../requests/removal.js';
import { type Route, TAINT_ROUTE } from '../requests/routes.js';
import type { RuleRequest } from '../rules/reserve.js';
import { DenialCache, fingerprint } from './denial-cache.js';
import type { GateDeps } from './deps.js';
import { allowed, allowedByRules, dryRunAllowed, notDrained, wouldDeny } from './messages.js';
import { RemovalRules } from './removal-rules.js';
import { DrainRequests, isWantedByLargerRequest } from './request-drains.js';
import type { Review } from './review.js';
import { stateOf, type Victims, victimsOf, type VictimState } from './victims.js';

/** Under the webhook's 10 s, so that the caller reads draingate's reason and not a timeout. */
const VERDICT_WITHIN_MS = 9000;

/** One review on its way to a verdict. */
interface Request extends RuleRequest {
  route: Route;
  /** Its key in the cache of denials. A dry run has none. */
  key?: string;
}

function refusal(policy: Policy, reason: string, message: string): Verdict {
  return { verdict: enforcesAnywhere(policy) ? 'Denied' : 'WouldDeny', reason, message };
}

function undecided(policy: Policy, error: unknown): Verdict {
  return refusal(policy, 'Error', `draingate could not tell whether this is safe: ${messageOf(error)}. Try again.`);
}

/** Gives the verdict on a review. It never throws, and only live reads can make it allow. */
export class AdmissionHandler {
  private readonly denials: DenialCache;
  private readonly drainRequests: DrainRequests;
  private readonly rules: RemovalRules;

  constructor(private readonly deps: GateDeps) {
    this.denials = new DenialCache(deps.drains, deps.client.clock);
    this.drainRequests = new DrainRequests(deps);
    this.rules = new RemovalRules(deps);
  }

  /** With `rulesOnly`, the requester does the draining. */
  readonly handle = ({ removal, route }: Review, rulesOnly = false): Verdict | Promise<Verdict> => {
    const { clock } = this.deps.client;
    const policy = this.deps.policy();
    if (!route) {
      return { verdict: 'Denied', reason: 'Unsupported', message: 'draingate does not gate this kind of request.' };
    }
    const syncError = this.deps.syncError();
    if (syncError) return refusal(policy, 'NotReady', `draingate cannot give a verdict: ${syncError}. Try again.`);
    if (isAmong(policy.exempt, removal)) {
      return { verdict: 'Passed', reason: 'Exempt', message: 'the policy exempts this user' };
    }
    try {
      const received = { time: clock.now(), afterSequence: this.deps.sequence.latest() };
      const key = removal.dryRun ? undefined : fingerprint(removal, rulesOnly);
      const cached = key && this.denials.get(key, policy);
      if (cached) {
        this.drainRequests.repeat(cached.repeatOn, received);
        return this.announceDenial(removal, cached.verdict);
      }
      const life = new AbortController();
      const request: Request = { removal, route, key, policy, received, began: clock.monotonic(), signal: life.signal };
      const deciding = rulesOnly ? this.decideByRules({ ...request, route: TAINT_ROUTE }) : this.decide(request);
      const verdict = deciding.catch((error) => undecided(policy, error));
      return orElse(clock, VERDICT_WITHIN_MS, verdict, () => {
        life.abort();
        return undecided(policy, 'it took too long');
      });
    } catch (error) {
      return undecided(policy, error);
    }
  };

  /** Allows what is proved. Otherwise it asks for the drains, and checks again if they finish at once. */
  private async decide(request: Request): Promise<Verdict> {
    const { removal, policy, received, began } = request;
    const victims = await this.resolve(request);
    if ('verdict' in victims) return victims;

    const superseded = removal.dryRun ? [] : this.drainRequests.supersededBy(victims);
    if (superseded.length === 0) {
      if (!removal.dryRun) await this.drainRequests.keepAlive(victims.enforced, received);
      if (await this.mayProceed(victims)) return this.allow(request, victims);
    }
    const refused = await this.rules.beforeDrains(request, victims, superseded);
    if (refused) return this.refuse(request, refused);
    if (removal.dryRun) return this.deny(request, victims);

    this.drainRequests.requestFollowing(victims, policy, received, (others) =>
      this.rules.beforeDrains(request, others),
    );
    const mayBeProved = await this.drainRequests.request(victims.enforced, superseded, received, began);
    if (!mayBeProved) return this.deny(request, victims);
    const afterDrains = await this.resolve(request);
    if ('verdict' in afterDrains) return afterDrains;
    return (await this.mayProceed(afterDrains)) ? this.allow(request, afterDrains) : this.deny(request, afterDrains);
  }

  private async decideByRules(request: Request): Promise<Verdict> {
    const victims = await this.resolve(request);
    if ('verdict' in victims) return victims;
    return (await this.refusalToAllow(request, victims)) ?? allowedByRules(victims);
  }

  /** What the request would remove, or its verdict if no proof could change that. */
  private async resolve({ removal, route, policy }: Request): Promise<Victims | Verdict> {
    const resolution = await route.resolve(removal, { ...this.deps, policy });
    switch (resolution.type) {
      case 'stale':
        return refusal(policy, 'StaleObject', 'the object in this request is not the live one. Try again.');
      case 'pass': {
        const { reason, message, warns, givenReason } = resolution;
        return { verdict: 'Passed', reason, message, warns, givenReason };
      }
      case 'harmless':
        return { verdict: 'Allowed', reason: resolution.reason, message: 'it removes nothing that is guarded' };
      case 'victims': {
        const victims = victimsOf(resolution, policy, this.deps.drains);
        const refused = victims.enforced.find(({ victim }) => victim.refusal)?.victim.refusal;
        if (!refused) return victims;
        return this.announceDenial(removal, { verdict: 'Denied', ...refused });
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

  private async refusalToAllow(request: Request, victims: Victims): Promise<Verdict | undefined> {
    const refused = await this.rules.beforeAllowing(request, victims);
    return refused ? this.refuse(request, refused) : this.rules.wouldRefuse(request, victims);
  }

  private async allow(request: Request, victims: Victims): Promise<Verdict> {
    const { enforced, audited, passes = [] } = victims;
    const refused = await this.refusalToAllow(request, victims);
    if (refused) return refused;
    const areAllProved = audited.length === 0 || (await this.areProved(audited));
    if (!areAllProved && !(await this.drainRequests.areEmpty(audited))) return wouldDeny(enforced, audited);
    const verdict = allowed(enforced, passes, audited);
    return request.removal.dryRun && areAllProved && verdict.reason === 'Drained'
      ? { ...verdict, warns: true }
      : verdict;
  }

  private refuse({ removal, key, policy }: Request, verdict: Verdict): Verdict {
    if (key) this.denials.setRefusal(key, { policy, unchanged: [this.rules.unchangedSinceNow()] }, verdict);
    return this.announceDenial(removal, verdict);
  }

  private deny({ removal, route, key, policy }: Request, victims: Victims): Verdict {
    const states = victims.enforced.map(({ name, victim, check, attempt }) => {
      const latest = stateOf(victim, this.deps.drains, name);
      if (!latest.drain || isActive(latest.drain)) return isDrained(latest.drain) ? { ...latest, check } : latest;
      // The attempt that the request began or waited for may have ended during the review.
      return { ...latest, attempt: attempt ?? attemptId(latest.drain, 1) };
    });
    if (removal.dryRun && route.allowsDryRun) return dryRunAllowed(states);
    const isContested = (uid: string): boolean =>
      this.deps.drainsOfMachine(uid).some((drain) => isWantedByLargerRequest(drain, states));
    const { changesTimeout, surplus } = victims;
    const contested = surplus?.some(({ uid }) => isContested(uid));
    const unchanged = [victims.unchanged, this.rules.unchangedSince(victims, policy)];
    if (key) this.denials.setNotDrained(key, { policy, unchanged }, states, changesTimeout);
    const verdict = notDrained(states, {
      surplus: this.pinsInTheWay(victims),
      contested,
      changesTimeout,
      dryRun: removal.dryRun,
    });
    return this.announceDenial(removal, verdict);
  }

  private announceDenial(removal: Removal, verdict: Verdict): Verdict {
    const { group, version, kind, namespace, name, uid, dryRun } = removal;
    if (dryRun) return verdict;
    const apiVersion = group ? `${group}/${version}` : version;
    const { client, events } = this.deps;
    events.emit(client, { apiVersion, kind, namespace, name, uid }, 'Warning', 'RemovalDenied', verdict.message);
    return verdict;
  }
}
