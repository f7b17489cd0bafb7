import type { Drain } from '../api/drain.js';
import { poolOf, unavailableLimit } from '../api/settings.js';
import { timestamp } from '../api/time.js';
import { nextOpen } from '../api/windows.js';
import type { Facts } from './transitions.js';
import type { Limits } from './turns.js';

/** What a queued Drain waits for before it waits for its turn. */
export function holdBack(
  { metadata, status }: Drain,
  { fault, settings }: Facts,
  now: number,
): { reason: string; message: string; until?: number } | undefined {
  if (fault) return { reason: 'Unreachable', message: 'it starts once its target can be read' };
  if (status?.origin === 'Denial' && !settings.autoDrain) {
    return {
      reason: 'AutoDrainOff',
      message: `autoDrain is off, so it waits for: draingate drain drain/${metadata.name}`,
    };
  }
  const until = nextOpen(settings.windows, now);
  if (until <= now) return undefined;
  const when = until === Infinity ? "never, see the DrainPolicy's conditions" : timestamp(until);
  return { reason: 'WindowClosed', message: `it waits for the next window (${when})`, until };
}

export function limitsOf({ sighting, settings }: Facts): Limits {
  const peers = sighting?.node?.peers();
  if (!peers) return {};
  const cluster = unavailableLimit(settings.maxUnavailable, peers.length);
  const { pool } = settings;
  if (pool?.maxUnavailable === undefined) return { cluster };
  const size = peers.filter((labels) => poolOf(settings, labels) === pool).length;
  return { cluster, pool: { name: pool.name, limit: unavailableLimit(pool.maxUnavailable, size) } };
}
