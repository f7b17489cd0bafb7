import { isActive } from '../api/drain.js';
import type { Policy } from '../api/policy.js';
import { binds } from '../api/removal-rule.js';
import { contentOf } from '../api/reservation.js';
import { protectsLocalData } from '../api/settings.js';
import type { Verdict } from '../audit/trail.js';
import type { Victim } from '../requests/removal.js';
import { ReservationBatches } from '../rules/batches.js';
import { NodeCounts } from '../rules/limits.js';
import {
  atFirstStep,
  isSelected,
  isTaint,
  type RuleRequest,
  withAutoscalerRefusals,
  withReserved,
} from '../rules/reserve.js';
import { firstRefusal, isEnforced, isInRoll, pauseOn, type Refusal } from '../rules/why-refused.js';
import type { GateDeps } from './deps.js';
import { refused } from './messages.js';
import { stateOf, type Victims } from './victims.js';

interface ReserveOptions {
  /** The UIDs of an earlier scale-down's victims, which these replace. */
  replaces?: readonly string[];
  /** The request is about to be allowed, and later steps of the removal will follow. */
  opensLaterSteps?: boolean;
}

/** The victims for which a refusal is enforced, or else those for which it is only audited. */
function victimsIn({ enforced, audited, undrained = [] }: Victims, policy: Policy, areEnforced: boolean): Victim[] {
  const passing = undrained.filter((victim) => isEnforced(victim, policy) === areEnforced);
  const drained = (areEnforced ? enforced : audited).map(({ victim }) => victim);
  return [...drained, ...passing.map((victim) => ({ ...victim, needsNoDrain: true }))];
}

function throwIfUnread(victims: readonly Victim[], need: string): void {
  const blocker = victims.find((victim) => victim.blocker)?.blocker;
  if (blocker) throw new Error(`${need} (${blocker.reason}): ${blocker.message.replace(/\.$/, '')}`);
}

/** The gate's side of removal rules, pauses and local data. Each method resolves to a refusal, or to nothing. */
export class RemovalRules {
  private readonly batches: ReservationBatches;

  constructor(private readonly deps: GateDeps) {
    this.batches = new ReservationBatches(deps.reservations, deps.clusters);
  }

  /** Reserves the victims. `superseded` names the Drains of an earlier scale-down that this one replaces. */
  beforeDrains(
    request: RuleRequest,
    victims: Victims,
    superseded: readonly string[] = [],
  ): Promise<Verdict | undefined> {
    const replaces = superseded.flatMap((name) => this.deps.drains.get(name)?.status?.uid ?? []);
    return this.enforce(request, victims, { replaces });
  }

  /** A removal is allowed only on a reservation that is known to be stored. */
  beforeAllowing(request: RuleRequest, victims: Victims): Promise<Verdict | undefined> {
    const { operation, dryRun } = request.removal;
    const opensLaterSteps = !dryRun && (operation === 'UPDATE' || victims.groups !== undefined);
    return this.enforce(request, victims, { opensLaterSteps });
  }

  /** The same for victims that are only audited. It reserves nothing, and an error refuses nothing. */
  async wouldRefuse(request: RuleRequest, victims: Victims): Promise<Verdict | undefined> {
    const dryRun = { ...request, removal: { ...request.removal, dryRun: true } };
    const refusal = await this.check(dryRun, victimsIn(victims, request.policy, false)).catch(() => undefined);
    return refusal && refused(refusal, 'WouldDeny');
  }

  /** For a refusal that is kept: whether the same pauses are in force, and the same reservations stored. */
  unchangedSinceNow(): () => boolean {
    const { drainPauses, reservations } = this.deps;
    const [pauses, stored] = [drainPauses.inForce(), reservations.cached()];
    return () => drainPauses.inForce() === pauses && reservations.cached() === stored;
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

  private async enforce(request: RuleRequest, all: Victims, options: ReserveOptions): Promise<Verdict | undefined> {
    const { removal, policy } = request;
    const victims = victimsIn(all, policy, true);
    const machines = victims.filter(({ machine }) => machine);
    if (policy.removalRules.some((rule) => binds(rule, removal)))
      throwIfUnread(machines, "the removal rules need the node's labels");
    const refusal = await this.check(request, victims, options);
    return refusal && refused(refusal, 'Denied');
  }

  /** Asks `whyRefused`, and stores the reservations or the autoscaler's refusal in one guarded write. */
  private async check(
    request: RuleRequest,
    victims: Victim[],
    options: ReserveOptions = {},
  ): Promise<Refusal | undefined> {
    const { removal, policy, received, began } = request;
    const { replaces = [], opensLaterSteps = false } = options;
    const { drains, drainPauses } = this.deps;
    const pauses = drainPauses.inForce();
    let reading: Promise<Refusal | undefined> | undefined;
    const localData = (): Promise<Refusal | undefined> => {
      // A Machine that needs a drain is refused anyway while its Node cannot be read.
      const undrained = victims.filter(({ needsNoDrain }) => needsNoDrain);
      if (protectsLocalData(policy)) throwIfUnread(undrained, "localData: Block needs to see the node's volumes");
      return (reading ??= this.deps.localData.refusal(victims, policy, began, isTaint(removal)));
    };
    const mayBeHeld = (each: Victim): unknown =>
      isSelected(each, policy) || pauseOn(each, pauses) || isInRoll(each, drains);
    const isFree = !victims.some(mayBeHeld) && !(await localData());
    // An autoscaler's taint shows by itself that the removal has begun.
    const isWorthRecording = opensLaterSteps && !isTaint(removal) && victims.some(({ object }) => object);
    if (isFree && !isWorthRecording) return undefined;

    let refusal: Refusal | undefined;
    const storing = this.batches.update(request, victims[0]?.target.cluster, async (content, listNodes) => {
      const kept = content.reservations.filter(({ uid, allowed }) => allowed ?? !replaces.includes(uid));
      const first = atFirstStep(victims, removal, kept);
      const state = { policy, pauses, drains, counts: new NodeCounts(kept, listNodes), now: received.time };
      refusal = await firstRefusal(first, state, localData, removal);
      if (removal.dryRun) return content;
      if (refusal) return withAutoscalerRefusals(content, removal, refusal.victims);
      // Without an active drain a new attempt may begin, and the last one's undo must not end its reservation.
      const isRenewed = (victim: Victim): boolean => {
        const { drain } = stateOf(victim, drains);
        return opensLaterSteps || !drain || !isActive(drain);
      };
      return { ...content, reservations: withReserved(kept, request, first, isRenewed, opensLaterSteps) };
    });
    // A free node's reservation only keeps a pause that begins now from stopping its removal halfway.
    await (isFree ? storing.catch(() => undefined) : storing);
    return refusal;
  }
}
