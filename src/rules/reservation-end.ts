// When a reservation ends, as a pure function. The times in it are on the coordinator's own clock.
import { type Drain, isActive } from '../api/drain.js';
import type { Reservation } from '../api/reservation.js';
import { instant, timestamp } from '../api/time.js';
import { isPending } from '../requests/record.js';

const LAPSES_AFTER_MS = 5 * 60_000;
/** A gate needs a moment to get from a reservation to its Drain, and that should cost no write. */
const IDLE_AFTER_MS = 5000;

/** What this coordinator has seen of a node's removal since its reservation was written. */
export interface RemovalProgress {
  hadDrain: boolean;
  /** For how long nothing has been under way. Missing while something is. */
  idleMs?: number;
}

export function hasDrainUnderWay(drain: Drain | undefined): boolean {
  const { status = {} } = drain ?? {};
  // A failed drain that its controller still wants is retried with no further request.
  return (
    drain !== undefined &&
    !status.goneTime &&
    (isActive(drain) || isPending(status) || Boolean(status.held ?? status.cause))
  );
}

/** The reservation of a Node that still exists, as it should be stored now. Nothing if it has ended. */
export function beforeRemoval(
  reservation: Reservation,
  drain: Drain | undefined,
  { hadDrain, idleMs }: RemovalProgress,
  now: number,
): Reservation | undefined {
  if (idleMs === undefined) return { ...reservation, idleTime: undefined };
  const wasUndone = drain
    ? (drain.status?.sequence?.finished ?? 0) > reservation.afterSequence && !drain.status?.goneTime
    : hadDrain;
  if (wasUndone && !reservation.allowed) return undefined;
  if (!reservation.idleTime)
    return idleMs < IDLE_AFTER_MS ? reservation : { ...reservation, idleTime: timestamp(now - idleMs) };
  return now < instant(reservation.idleTime) + LAPSES_AFTER_MS ? reservation : undefined;
}
