// A scale-down of more nodes than maxUnavailable drains in waves. Its drained nodes stay until the whole write passes,
// so they cannot count against the next wave. They stop counting only for a request that came after the wave finished.
import type { DrainStatus } from '../api/drain.js';
import { requestOf } from './record.js';

/** A request later than everything that has happened, and earlier than anything that has yet to. */
export const A_NEW_REQUEST = Number.MAX_SAFE_INTEGER;

/** How many of these ascending numbers are at most `limit`. */
export function countUpTo(sorted: readonly number[], limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? 0) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

interface Group {
  started: number[];
  finished: number[];
  finishedByPool: Map<string | undefined, number[]>;
}

function finishedAt(status: DrainStatus): number {
  return (status.phase === 'Drained' ? status.sequence?.finished : undefined) ?? Infinity;
}

/** The waves of the scale-downs in one queue. */
export class Waves {
  private readonly groups = new Map<string, Group>();
  /** By scale-down: the sequence number after which it was last asked for. */
  private readonly asked = new Map<string, number>();

  /** Takes the statuses of the queue's active Drains. */
  constructor(statuses: readonly DrainStatus[]) {
    for (const status of statuses) {
      const { scaleDown, group: name, waveSequence = -1 } = requestOf(status) ?? {};
      if (!scaleDown) continue;
      this.asked.set(scaleDown.id, Math.max(this.asked.get(scaleDown.id) ?? -1, waveSequence));
      if (name === undefined || status.phase === 'Queued') continue;
      const group: Group = this.groups.get(name) ?? { started: [], finished: [], finishedByPool: new Map() };
      const inPool = group.finishedByPool.get(status.pool) ?? [];
      group.started.push(status.sequence?.started ?? 0);
      group.finished.push(finishedAt(status));
      inPool.push(finishedAt(status));
      group.finishedByPool.set(status.pool, inPool);
      this.groups.set(name, group);
    }
    for (const { started, finished, finishedByPool } of this.groups.values()) {
      for (const numbers of [started, finished, ...finishedByPool.values()]) numbers.sort((a, b) => a - b || 0);
    }
  }

  /** The sequence number after which this Drain's victim was last asked for, by itself or with its scale-down. */
  askedAfter(status: DrainStatus): number {
    if (status.cause) return A_NEW_REQUEST;
    const { afterSequence = -1, scaleDown } = requestOf(status) ?? {};
    return Math.max(afterSequence, this.asked.get(scaleDown?.id ?? '') ?? -1);
  }

  hasStarted(group: string | undefined): boolean {
    return this.groups.has(group ?? '');
  }

  /** How many of the group's drained nodes, in all and in one pool, do not count for a request. */
  earlierWaves(name: string | undefined, pool: string | undefined, asked: number): { total: number; inPool: number } {
    const group = this.groups.get(name ?? '');
    const total = countUpTo(group?.finished ?? [], asked);
    const wasUnderWay = countUpTo(group?.started ?? [], asked) > total;
    if (!group || wasUnderWay) return { total: 0, inPool: 0 };
    return { total, inPool: countUpTo(group.finishedByPool.get(pool) ?? [], asked) };
  }
}
