import pLimit from 'p-limit';
import type { Drain } from '../api/drain.js';
import { digest, drainName } from '../api/names.js';
import type { Policy } from '../api/policy.js';
import { settingsFor } from '../api/settings.js';
import { messageOf } from '../api/text.js';
import { instant, parseDuration, timestamp } from '../api/time.js';
import type { Events } from '../audit/events.js';
import type { Verdict } from '../audit/trail.js';
import { orElse } from '../kube/clock.js';
import type { Clusters } from '../kube/clusters.js';
import type { PolicySource } from '../kube/policy-source.js';
import { MachineChanges } from '../providers/machine-cache.js';
import { checkProof } from '../proof/check.js';
import type { Removal, Resolution, Victim } from '../requests/removal.js';
import type { Route } from '../requests/routes.js';
import { allEmpty, askAndWait, type FirstLookDeps, isDrained, superseded } from './request-drains.js';
import { type Denial, fingerprint, RecentDenials } from './denial-cache.js';
import { CONCURRENT_WRITES } from '../requests/recorder.js';
import type { Review } from './review.js';
import { allowanceText, denialText, type Standing, warningText } from './messages.js';

/** Under the webhook's 10 s, so that the caller reads draingate's reason and not a timeout. */
const VERDICT_WITHIN_MS = 9000;

export interface JudgeDeps extends FirstLookDeps {
  clusters: Clusters;
  policy: PolicySource;
  events: Events;
  /** Why this replica's view of the cluster cannot be trusted, if it cannot. */
  syncError: () => string | undefined;
}

type Victims = Extract<Resolution, { type: 'victims' }>;

/** A request's victims, set against their Drains. Those in a pool that is only audited stand apart. */
interface Case extends Victims {
  standings: Standing[];
  audited: Standing[];
}

/** Gives the verdict on a review. It never throws, and only live reads can make it allow. */
export class Judge {
  private readonly recent: RecentDenials;
  private readonly machineChanges: MachineChanges;

  constructor(private readonly deps: JudgeDeps) {
    this.recent = new RecentDenials(deps.drains);
    this.machineChanges = new MachineChanges(deps.client);
  }

  readonly judge = (review: Review): Verdict | Promise<Verdict> => {
    const { client, syncError } = this.deps;
    const policy = this.deps.policy();
    const refusal = (reason: string, message: string): Verdict => {
      const enforced = policy.mode !== 'Audit' || policy.pools.some(({ mode }) => mode === 'Enforce');
      return { verdict: enforced ? 'Denied' : 'WouldDeny', reason, message };
    };
    const failure = (error: unknown): Verdict =>
      refusal('Error', `draingate could not tell whether this is safe: ${messageOf(error)}. Ask again.`);
    if (!review.route) {
      return { verdict: 'Denied', reason: 'Unsupported', message: 'draingate does not gate this kind of request.' };
    }
    const fault = syncError();
    if (fault) return refusal('NotReady', `draingate cannot give a verdict: ${fault}. Ask again.`);

    const { removal, route } = review;
    const { users = [], groups = [] } = policy.exempt;
    if (users.includes(removal.user) || removal.groups.some((group) => groups.includes(group))) {
      return { verdict: 'Passed', reason: 'Exempt', message: 'the policy exempts this user' };
    }
    try {
      const now = client.clock.now();
      const key = fingerprint(removal);
      const repeated = removal.dryRun ? undefined : this.recent.recall(key, policy, now);
      if (repeated) return this.denied(removal, repeated.denial, repeated.verdict, now);
      const verdict = this.judgeLive(removal, route, policy, key, now).then(
        (verdict) => verdict ?? refusal('StaleObject', 'the object in this request is not the live one. Ask again.'),
        failure,
      );
      return orElse(client.clock, VERDICT_WITHIN_MS, verdict, () => failure('it took too long'));
    } catch (error) {
      return failure(error);
    }
  };

  /** Nothing for a review of an object that is not the live one. */
  private async judgeLive(
    removal: Removal,
    route: Route,
    policy: Policy,
    key: string,
    now: number,
  ): Promise<Verdict | undefined> {
    for (let asked = false; ; asked = true) {
      const resolution = await this.resolve(removal, route, policy);
      if (resolution.type === 'stale') return undefined;
      if (resolution.type === 'pass')
        return { verdict: 'Passed', reason: resolution.reason, message: resolution.message };
      if (resolution.type === 'harmless') {
        return { verdict: 'Allowed', reason: resolution.reason, message: 'it removes nothing that is guarded' };
      }
      const matter = this.caseOf(resolution, policy);
      const changes = !removal.dryRun && !asked;
      const withdrawn = changes ? superseded(this.deps.drains, matter.groups ?? [], matter.standings) : [];
      if (withdrawn.length === 0 && !matter.surplus?.length) {
        if (changes) await this.renew(matter.standings, policy, now);
        if (await this.isProved(matter.standings, asked)) return this.allowance(matter);
      }
      if (changes && (await askAndWait(matter.standings, withdrawn, now, this.deps))) {
        if (matter.standings.every(({ name }) => isDrained(this.deps.drains.get(name)))) continue;
      }
      const standings = matter.standings.map(({ victim, check }) => {
        const latest = this.standingOf(victim);
        return isDrained(latest.drain) ? { ...latest, check } : latest;
      });
      const verdict: Verdict = {
        verdict: 'Denied',
        reason: 'NotDrained',
        message: denialText(standings, matter.surplus ?? [], removal.dryRun),
        drains: standings.map(({ name }) => name),
      };
      if (removal.dryRun) return verdict;
      const victims = standings.map(({ name, victim }) => ({ name, victim, demand: victim.demand }));
      const denial = { victims, policy, time: now, unchanged: matter.unchanged };
      this.recent.remember(key, denial);
      return this.denied(removal, denial, verdict, now);
    }
  }

  private resolve(removal: Removal, route: Route, policy: Policy): Promise<Resolution> {
    const { client, clusters, drains } = this.deps;
    const drainedMachines = (): Set<string> =>
      new Set(drains.values().flatMap(({ status }) => (status?.held && status.machine?.uid) || []));
    return route.resolve(removal, { client, clusters, policy, machineChanges: this.machineChanges, drainedMachines });
  }

  private caseOf(resolution: Victims, policy: Policy): Case {
    const isAudited = ({ labels }: Victim): boolean => settingsFor(policy, labels).mode === 'Audit';
    const enforced = resolution.victims.filter((victim) => !isAudited(victim));
    const names = enforced.map(({ target }) => drainName(target)).sort();
    const scaleDown = resolution.groups && { id: digest(names.join()), victims: names.length };
    const audited = resolution.victims.filter(isAudited);
    return {
      ...resolution,
      surplus: enforced.length === 0 && audited.length > 0 ? [] : resolution.surplus,
      standings: enforced.map((victim) => this.standingOf({ ...victim, demand: { ...victim.demand, scaleDown } })),
      audited: audited.map((victim) => this.standingOf({ ...victim, unpinned: false })),
    };
  }

  private standingOf(victim: Victim): Standing {
    const name = drainName(victim.target);
    const drain = this.deps.drains.get(name);
    const isAbout = ({ status }: Drain): boolean =>
      !status?.goneTime && (victim.demand.uid ?? status?.uid) === status?.uid;
    return { name, victim, drain: drain && isAbout(drain) ? drain : undefined };
  }

  /** Records each check on its standing. Unless `surely`, it spares the reads when a Drain is plainly not done. */
  private async isProved(standings: Standing[], surely: boolean): Promise<boolean> {
    if (!surely && !standings.every(({ drain }) => isDrained(drain))) return false;
    await pLimit(CONCURRENT_WRITES * 4).map(standings, async (standing) => {
      standing.check = await checkProof(standing.victim, this.deps);
    });
    // A drain may have been cancelled while the slowest of these reads was still under way.
    return standings.every(({ name, check }) => check?.valid && isDrained(this.deps.drains.get(name)));
  }

  /** A drain that is about to be abandoned must not be undone between this verdict and the removal. */
  private async renew(standings: readonly Standing[], policy: Policy, now: number): Promise<void> {
    const lapsing = standings.filter(({ drain }) => {
      const idle = now - Math.max(instant(drain?.status?.lastRequest?.time), instant(drain?.status?.finishTime));
      return isDrained(drain) && drain?.status?.origin === 'Denial' && idle > parseDuration(policy.abandonAfter) / 2;
    });
    await pLimit(CONCURRENT_WRITES).map(lapsing, ({ name, victim }) =>
      this.deps.requests.ask(name, victim.target, victim.demand, { time: timestamp(now) }),
    );
  }

  private async allowance({ standings, audited, passes = [] }: Case): Promise<Verdict> {
    const drains = standings.map(({ name }) => name);
    const wouldPass =
      audited.length === 0 || (await this.isProved(audited, false)) || (await allEmpty(audited, this.deps));
    if (!wouldPass) return { verdict: 'WouldDeny', reason: 'NotDrained', message: warningText(audited), drains };
    const pass = passes.find(({ reason }) => reason === 'Bypass') ?? (standings.length === 0 ? passes[0] : undefined);
    if (pass) return { verdict: 'Passed', ...pass, drains };
    if (standings.length > 0)
      return { verdict: 'Allowed', reason: 'Drained', message: allowanceText(standings), drains };
    return { verdict: 'Allowed', reason: 'NoVictims', message: 'it removes nothing that needs a drain' };
  }

  private denied(removal: Removal, { victims }: Denial, verdict: Verdict, now: number): Verdict {
    const { group, version, kind, namespace, name, uid } = removal;
    const apiVersion = group ? `${group}/${version}` : version;
    this.deps.requests.denied(victims, removal, now);
    this.deps.events.emit({ apiVersion, kind, namespace, name, uid }, 'Warning', 'RemovalDenied', verdict.message);
    return verdict;
  }
}
