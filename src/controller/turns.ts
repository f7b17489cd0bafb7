import { type Drain, type DrainStatus, isActive } from '../api/drain.js';
import { compareText, count, firstFew } from '../api/text.js';
import { instant, timestamp } from '../api/time.js';
import { clusterKey } from '../kube/clusters.js';
import { requestOf } from './status.js';

/** The limits on a queued Drain that has nothing but its turn to wait for. A member has none. */
export interface Limits {
  cluster?: number;
  pool?: { name: string; limit: number };
}

export type Turn = 'now' | { reason: string; message: string };

interface Place {
  name: string;
  status: DrainStatus;
}

/** Nodes queue by cluster, and members by StatefulSet. */
export function laneOf({ spec: { target }, status }: Drain): string {
  return target.kind === 'Pod' ? `set ${status?.uid}` : `cluster ${clusterKey(target.cluster)}`;
}

const names = (places: readonly Place[]): string => firstFew(places.map(({ name }) => name).sort());

/**
 * The drained victims of a scale-down stay until the whole of it passes, so they cannot count against its next wave.
 * That wave opens only for a request that came after the last one had finished.
 */
function lastWave({ status }: Place, held: readonly Place[]): { places: Place[]; finished: boolean } {
  const request = requestOf(status);
  const inGroup = held.filter((other) => {
    const theirs = requestOf(other.status);
    return request?.group !== undefined && theirs?.scaleDown && theirs.group === request.group;
  });
  const asked = instant(request?.time);
  const open = inGroup.every((other) =>
    other.status.phase === 'Drained'
      ? instant(other.status.finishTime) < asked || instant(other.status.startTime) >= asked
      : instant(other.status.startTime) >= asked,
  );
  const isEarlier = ({ status }: Place): boolean => status.phase === 'Drained' && instant(status.finishTime) < asked;
  const finished = inGroup.every((other) => other.status.phase === 'Drained');
  return { places: open ? inGroup.filter(isEarlier) : [], finished: finished && inGroup.length > 0 };
}

function nodeTurn(place: Place, { cluster = 1, pool }: Limits, held: readonly Place[]): Turn {
  const wave = lastWave(place, held);
  const passed = new Set(wave.places);
  const counted = held.filter((other) => !passed.has(other));
  const inPool = counted.filter(({ status }) => pool && status.pool === pool.name);
  const full =
    counted.length >= cluster
      ? { by: counted, what: `maxUnavailable allows ${count(cluster, 'node')}` }
      : pool && inPool.length >= pool.limit
        ? { by: inPool, what: `pool ${pool.name} allows ${count(pool.limit, 'node')}` }
        : undefined;
  if (!full) return 'now';
  if (wave.finished && passed.size === 0) {
    return {
      reason: 'NextWave',
      message: 'the last wave has finished, and the next starts when the request comes again',
    };
  }
  return { reason: 'MaxUnavailable', message: `${full.what} at once, held by ${names(full.by)}` };
}

function memberTurn({ status }: Place, held: readonly Place[], lane: readonly Place[]): Turn {
  const scaleDown = requestOf(status)?.scaleDown;
  const isSibling = (other: Place): boolean =>
    scaleDown !== undefined && requestOf(other.status)?.scaleDown?.id === scaleDown.id;
  const others = held.filter((other) => !isSibling(other) && !other.status.leavingTime);
  if (others.length > 0) return { reason: 'OtherMember', message: `its set is held by ${names(others)}` };
  if (status.origin === 'Denial' && scaleDown && lane.filter(isSibling).length < scaleDown.victims) {
    return { reason: 'Gathering', message: 'it starts together with the other members of the request' };
  }
  return 'now';
}

/**
 * Whose turn it is in one lane, oldest first. `limitsOf` gives null for a Drain that waits for something else, and
 * undefined for one that has not been looked at yet, which nobody may overtake.
 */
export function turnsIn(
  drains: readonly Drain[],
  limitsOf: (name: string) => Limits | null | undefined,
  now: number,
): Map<string, Turn> {
  const isMembers = drains[0]?.spec.target.kind === 'Pod';
  const lane = drains.filter(isActive).map(({ metadata: { name }, status = {} }) => ({ name, status }));
  const held = lane.filter(({ status }) => status.phase !== 'Queued');
  const waiting = lane
    .filter(({ status }) => status.phase === 'Queued')
    .sort((a, b) => instant(a.status.queueTime) - instant(b.status.queueTime) || compareText(a.name, b.name));
  const turns = new Map<string, Turn>();
  let unseen: string | undefined;
  for (const place of waiting) {
    const limits = limitsOf(place.name);
    if (limits === undefined) unseen ??= place.name;
    if (!limits) continue;
    let turn = isMembers ? memberTurn(place, held, lane) : nodeTurn(place, limits, held);
    if (turn === 'now' && unseen) turn = { reason: 'MaxUnavailable', message: `${unseen} is ahead in the queue` };
    turns.set(place.name, turn);
    if (turn !== 'now') continue;
    const startTime = timestamp(Math.max(now, instant(place.status.lastRequest?.time)));
    held.push({ name: place.name, status: { ...place.status, phase: 'Draining', pool: limits.pool?.name, startTime } });
  }
  return turns;
}
