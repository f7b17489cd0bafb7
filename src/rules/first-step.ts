// Rules and pauses are judged at the first step of a removal. This decides on one request, and does no I/O of its own.
import type { DrainPause } from '../api/pause.js';
import type { Policy } from '../api/policy.js';
import { binds, type Identity, selects } from '../api/removal-rule.js';
import { MAX_RESERVATIONS, type Reservation, type Reservations } from '../api/reservation.js';
import { timestamp } from '../api/time.js';
import { hasAutoscalerTaint } from '../providers/cluster-autoscaler/nodes.js';
import type { Node } from '../kube/resources.js';
import type { Arrival } from '../requests/record.js';
import type { Victim } from '../requests/removal.js';
import { ClusterView, firstRefusal, isDead, type Refusal } from './why-refused.js';

const AUTOSCALER_TAINT_STEP = 'UPDATE Node';
const MAX_STORED_GROUPS = 16;

export interface Candidate {
  victim: Victim;
  /** It passes without a drain, and so no pause holds it. */
  passes?: boolean;
  /** Its reservation must be written anew: a new attempt may begin, which the last one's undo must not take it from. */
  renews?: boolean;
}

/** One request, whose victims are all in one cluster. */
export interface Step {
  who: Identity;
  /** Such as "DELETE Machine". */
  name: string;
  candidates: readonly Candidate[];
  /** The UIDs of an earlier scale-down's victims, which these replace. */
  replaces: readonly string[];
  /** It is about to be allowed, and later steps will follow. */
  opensLaterSteps: boolean;
  /** False for a dry run and for Audit mode. */
  writes: boolean;
  policy: Policy;
  pauses: readonly DrainPause[];
  /** What the check for local data found. It holds later steps too, for as long as a refusal can save the data. */
  localData?: Refusal;
  arrival: Arrival;
  /** Aborts when the request has been given up. */
  signal: AbortSignal;
}

export interface Judgement {
  content: Reservations;
  refusal?: Refusal;
}

const nodeOf = ({ object }: Victim): Node | undefined => object;

/** Whoever asks, the removal of such a node counts toward a rule's minimum. */
export function isSelected({ object }: Victim, { removalRules }: Policy): boolean {
  return object !== undefined && removalRules.some((rule) => selects(rule, object.metadata.labels));
}

/** An autoscaler that has taken its taint off again has given that removal up. */
function isLaterStep(victim: Victim, { allowed }: Partial<Reservation> = {}, step: Step): boolean {
  if (victim.isLaterStep) return true;
  if (allowed === undefined || allowed === step.name) return false;
  return allowed !== AUTOSCALER_TAINT_STEP || hasAutoscalerTaint(nodeOf(victim));
}

/** A refused autoscaler would try the same nodes again, and each try spoils its whole batch. */
function withAutoscalerRefusals(content: Reservations, { victims }: Refusal, { who, name }: Step): Reservations {
  const added = victims.flatMap(({ target, object, request: { uid } }) => {
    const isAutoscalers =
      name === AUTOSCALER_TAINT_STEP || (name.startsWith('UPDATE') && hasAutoscalerTaint(object as Node));
    if (!uid || !isAutoscalers || content.autoscalerRefusals.some((each) => each.uid === uid)) return [];
    return {
      name: target.name,
      uid,
      cluster: target.cluster,
      user: who.user,
      groups: who.groups.slice(0, MAX_STORED_GROUPS),
    };
  });
  return { ...content, autoscalerRefusals: [...content.autoscalerRefusals, ...added].slice(0, MAX_RESERVATIONS) };
}

function reservationFor(
  { victim, renews }: Candidate,
  known: Reservation | undefined,
  step: Step,
): Reservation | undefined {
  const { who, policy, arrival, opensLaterSteps } = step;
  const { target, object, request } = victim;
  if (!object || (known && !renews && !opensLaterSteps)) return known;
  const isCounted = isSelected(victim, policy) && !isDead(victim, policy, arrival.time);
  if (!known && !isCounted && !opensLaterSteps) return undefined;
  const rules = policy.removalRules.filter(
    (rule) => rule.maxRemovals && binds(rule, who) && selects(rule, object.metadata.labels),
  );
  return {
    ...{ name: target.name, uid: object.metadata.uid, cluster: target.cluster, user: who.user },
    rules: isCounted && rules.length > 0 ? rules.map(({ name }) => name) : undefined,
    ...known,
    ...{ time: timestamp(arrival.time), afterSequence: arrival.afterSequence, idleTime: undefined },
    machine: request.machine ?? known?.machine,
    allowed: opensLaterSteps ? step.name : undefined,
  };
}

/** Refuses the step, or reserves its nodes. `listNodes` must read the Nodes after `content` was read. */
export async function judge(step: Step, content: Reservations, listNodes: () => Promise<Node[]>): Promise<Judgement> {
  const kept = content.reservations.filter(({ uid, allowed }) => allowed ?? !step.replaces.includes(uid));
  const byUid = new Map(kept.map((each) => [each.uid, each]));
  const knownOf = ({ object }: Victim): Reservation | undefined => object && byUid.get(object.metadata.uid);
  const first = step.candidates.filter(({ victim }) => !isLaterStep(victim, knownOf(victim), step));

  const { who, policy, pauses, arrival } = step;
  const victims = first.map(({ victim }) => victim);
  const undrained = first.filter(({ passes }) => passes).map(({ victim }) => victim);
  const facts = { policy, pauses, reservations: kept, now: arrival.time };
  const view = new ClusterView(facts, victims[0]?.target.cluster, listNodes);
  const refusal = await firstRefusal({ victims, undrained, who, localData: () => step.localData }, view);
  if (!step.writes) return { content, refusal };
  if (refusal) return { content: withAutoscalerRefusals(content, refusal, step), refusal };

  for (const candidate of first) {
    const reservation = reservationFor(candidate, knownOf(candidate.victim), step);
    if (reservation) byUid.set(reservation.uid, reservation);
  }
  if (byUid.size > MAX_RESERVATIONS)
    throw new Error(`more than ${MAX_RESERVATIONS} nodes would be reserved for removal`);
  return { content: { ...content, reservations: [...byUid.values()] } };
}
