// What a request adds to the ReservationSet, as pure functions.
import type { Policy } from '../api/policy.js';
import { binds, selects } from '../api/removal-rule.js';
import type { RequestTime } from '../api/request.js';
import { MAX_RESERVATIONS, type Reservation, type Reservations } from '../api/reservation.js';
import { timestamp } from '../api/time.js';
import type { Node } from '../kube/resources.js';
import { hasAutoscalerTaint } from '../providers/autoscalers.js';
import type { Removal, Victim } from '../requests/removal.js';
import { isDead } from './why-refused.js';

const AUTOSCALER_TAINT_STEP = 'UPDATE Node';
const MAX_STORED_GROUPS = 16;

/** One review, as far as rules, pauses and local data go. */
export interface RuleRequest {
  removal: Removal;
  policy: Policy;
  received: RequestTime;
  /** When it came, on the monotonic clock. */
  began: number;
  /** Aborts when it has taken too long, and has been answered without a verdict. */
  signal: AbortSignal;
}

const stepOf = ({ operation, kind }: Removal): string => `${operation} ${kind}`;

export const isTaint = (removal: Removal): boolean => stepOf(removal) === AUTOSCALER_TAINT_STEP;

/** Whoever asks, the removal of such a node counts toward a rule's minimum. */
export function isSelected({ object }: Victim, { removalRules }: Policy): boolean {
  return object !== undefined && removalRules.some((rule) => selects(rule, object.metadata.labels));
}

/**
 * Whether the request follows from a step that was allowed earlier. That write may never have been stored: another
 * webhook can refuse it, and an autoscaler that gives up takes its taint off.
 */
function followsFrom(allowed: string, removal: Removal, { object, request, needsNoDrain }: Victim): boolean {
  if (allowed === stepOf(removal)) return false;
  if (allowed === AUTOSCALER_TAINT_STEP) return hasAutoscalerTaint(object as Node);
  // A stored scale-down gives its Machines a cause. Their Nodes are deleted last, which `isLaterStep` shows.
  return removal.kind === 'Machine' ? request.cause !== undefined || needsNoDrain === true : removal.kind !== 'Node';
}

/** Rules and pauses hold only the first step of a removal. */
export function atFirstStep(victims: Victim[], removal: Removal, reservations: readonly Reservation[]): Victim[] {
  const allowedSteps = new Map(reservations.map(({ uid, allowed }) => [uid, allowed]));
  return victims.filter((victim) => {
    const allowed = victim.object && allowedSteps.get(victim.object.metadata.uid);
    return !victim.isLaterStep && !(allowed && followsFrom(allowed, removal, victim));
  });
}

/** Reserves the victims. One that has a reservation keeps it as it is, unless `isRenewed`. */
export function withReserved(
  reservations: readonly Reservation[],
  request: RuleRequest,
  victims: readonly Victim[],
  isRenewed: (victim: Victim) => boolean,
  opensLaterSteps: boolean,
): Reservation[] {
  const byUid = new Map(reservations.map((each) => [each.uid, each]));
  for (const victim of victims) {
    const known = victim.object && byUid.get(victim.object.metadata.uid);
    const next = known && !isRenewed(victim) ? known : reservationFor(request, victim, known, opensLaterSteps);
    if (next) byUid.set(next.uid, next);
  }
  const next = [...byUid.values()];
  if (next.filter(({ goneTime }) => !goneTime).length > MAX_RESERVATIONS)
    throw new Error(`more than ${MAX_RESERVATIONS} removals would be under way`);
  return next;
}

function reservationFor(
  { removal, policy, received }: RuleRequest,
  victim: Victim,
  known: Reservation | undefined,
  opensLaterSteps: boolean,
): Reservation | undefined {
  const { target, object, request } = victim;
  const isCounted = isSelected(victim, policy) && !isDead(victim, policy, received.time);
  if (!object || (!known && !isCounted && !opensLaterSteps)) return undefined;
  const periods = policy.removalRules
    .filter((rule) => isCounted && binds(rule, removal) && selects(rule, object.metadata.labels))
    .flatMap(({ name, maxRemovals }) => (maxRemovals ? { rule: name, per: maxRemovals.per } : []));
  return {
    ...{ name: target.name, uid: object.metadata.uid, cluster: target.cluster, user: removal.user },
    ...(periods.length > 0 && { rules: periods.map(({ rule }) => rule), periods }),
    ...known,
    ...{ time: timestamp(received.time), afterSequence: received.afterSequence, idleTime: undefined },
    machine: request.machine ?? known?.machine,
    allowed: opensLaterSteps ? stepOf(removal) : undefined,
  };
}

/** A refused autoscaler would try the same nodes again, and each try spoils its whole batch. */
export function withAutoscalerRefusals(content: Reservations, removal: Removal, refused: Victim[]): Reservations {
  const { operation, user, groups } = removal;
  const added = refused.flatMap(({ target: { name, cluster }, object, request: { uid } }) => {
    const isAutoscalers = isTaint(removal) || (operation === 'UPDATE' && hasAutoscalerTaint(object as Node));
    if (!uid || !isAutoscalers || content.autoscalerRefusals.some((each) => each.uid === uid)) return [];
    return { name, uid, cluster, user, groups: groups.slice(0, MAX_STORED_GROUPS) };
  });
  return { ...content, autoscalerRefusals: [...content.autoscalerRefusals, ...added].slice(0, MAX_RESERVATIONS) };
}
