// A scale-down of more nodes than maxUnavailable drains in waves. Its drained nodes stay until the whole write passes,
// so they cannot count against the next wave. They stop counting only for a request that came after the wave finished.
import type { DrainStatus } from '../api/drain.js';
import { getOrInsert } from '../api/map.js';
import { requestOf } from '../requests/record.js';

/** A request later than everything that has happened, and earlier than anything that has yet to. */
export const A_NEW_REQUEST = Number.MAX_SAFE_INTEGER;

/** The waves of the scale-downs in one queue. */
export class Waves {
  /** By group: the victims of its scale-downs that have left the queue. */
  private readonly started = new Map<string | undefined, DrainStatus[]>();
  /** By scale-down: the sequence number after which it was last asked for. */
  private readonly asked = new Map<string | undefined, number>();
  /** All the queued victims of one scale-down ask `earlierWaves` the same. */
  private readonly answers = new Map<string, { total: number; inPool: number }>();

  /** Takes the statuses of the queue's active Drains. */
  constructor(statuses: readonly DrainStatus[]) {
    for (const status of statuses) {
      const { scaleDown, group, waveSequence = -1 } = requestOf(status) ?? {};
      if (!scaleDown) continue;
      this.asked.set(scaleDown.id, Math.max(this.asked.get(scaleDown.id) ?? -1, waveSequence));
      if (group === undefined || status.phase === 'Queued') continue;
      getOrInsert(this.started, group, () => []).push(status);
    }
  }

  /** The sequence number after which this Drain's victim was last asked for, by itself or with its scale-down. */
  askedAfter(status: DrainStatus): number {
    if (status.cause) return A_NEW_REQUEST;
    const { afterSequence = -1, scaleDown } = requestOf(status) ?? {};
    return Math.max(afterSequence, this.asked.get(scaleDown?.id) ?? -1);
  }

  hasStarted(group: string | undefined): boolean {
    return this.started.has(group);
  }

  /** How many of the group's drained nodes, in all and in one pool, do not count for a request. */
  earlierWaves(group: string | undefined, pool: string | undefined, asked: number): { total: number; inPool: number } {
    return getOrInsert(this.answers, `${group} ${pool} ${asked}`, () => {
      const before = (this.started.get(group) ?? []).filter(({ sequence }) => (sequence?.started ?? 0) <= asked);
      const hadFinished = before.every(
        ({ phase, sequence }) => phase === 'Drained' && (sequence?.finished ?? Infinity) <= asked,
      );
      const earlier = hadFinished ? before : [];
      return { total: earlier.length, inPool: earlier.filter((status) => status.pool === pool).length };
    });
  }
}
