// When a reservation ends, as a pure function. The times in it are on the coordinator's own clock.
import { type Drain, isActive, sequenceOf } from '../api/drain.js';
import { isTerminating } from '../api/object.js';
import type { Policy } from '../api/policy.js';
import type { Reservation } from '../api/reservation.js';
import { instant, parseDuration, timestamp } from '../api/time.js';
import { hasAutoscalerTaint } from '../providers/cluster-autoscaler/nodes.js';
import type { Node } from '../kube/resources.js';
import { isPending } from '../requests/record.js';

const LAPSES_AFTER_MS = 5 * 60_000;
/** A gate needs a moment to get from a reservation to its Drain, and that should cost no write. */
const IDLE_AFTER_MS = 5000;

export interface ReservationFacts {
  node: Node | 'Gone' | 'Unknown';
  drain: Drain | undefined;
  machineIsLeaving: boolean;
  /** This coordinator has seen a drain under way since the reservation was written. */
  hadDrain: boolean;
  /** For how long it has seen nothing under way. */
  idleMs: number;
}

export function hasDrainUnderWay(drain: Drain | undefined): boolean {
  const { status = {} } = drain ?? {};
  // A failed drain whose cause stands is retried with no further request.
  return (
    drain !== undefined &&
    !status.goneTime &&
    (isActive(drain) || isPending(status) || Boolean(status.held ?? status.cause))
  );
}

export function isUnderWay({ node, drain, machineIsLeaving }: Omit<ReservationFacts, 'hadDrain' | 'idleMs'>): boolean {
  const isLeaving = typeof node === 'object' && (isTerminating(node) || hasAutoscalerTaint(node));
  return isLeaving || machineIsLeaving || hasDrainUnderWay(drain);
}

/** Once its Node has gone, it stays only for the rules whose period still runs. */
function afterRemoval(reservation: Reservation, { removalRules }: Policy, now: number): Reservation | undefined {
  const goneTime = reservation.goneTime ?? timestamp(now);
  const stillCounts = (name: string): boolean => {
    const per = removalRules.find((rule) => rule.name === name)?.maxRemovals?.per;
    return per !== undefined && now < instant(goneTime) + parseDuration(per);
  };
  const rules = reservation.rules?.filter(stillCounts);
  return rules?.length ? { ...reservation, goneTime, rules, machine: undefined, idleTime: undefined } : undefined;
}

/** The reservation as it should be stored now, or nothing if it has ended. */
export function nextReservation(
  reservation: Reservation,
  facts: ReservationFacts,
  policy: Policy,
  now: number,
): Reservation | undefined {
  const { node, drain, hadDrain, idleMs } = facts;
  if (node === 'Gone') return afterRemoval(reservation, policy, now);
  if (isUnderWay(facts)) return { ...reservation, idleTime: undefined };
  const wasUndone = drain
    ? (sequenceOf(drain.status ?? {}).finished ?? 0) > reservation.afterSequence && !drain.status?.goneTime
    : hadDrain;
  if (wasUndone && !reservation.allowed) return undefined;
  if (!reservation.idleTime)
    return idleMs < IDLE_AFTER_MS ? reservation : { ...reservation, idleTime: timestamp(now - idleMs) };
  return now < instant(reservation.idleTime) + LAPSES_AFTER_MS ? reservation : undefined;
}
