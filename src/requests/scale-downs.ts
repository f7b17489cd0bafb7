import { LRUCache } from 'lru-cache';
import type { Drain } from '../api/drain.js';
import { instant } from '../api/time.js';
import type { Clock } from '../kube/clock.js';
import type { Informer } from '../kube/informer.js';
import { isPending } from './record.js';

/** What the Drains of one scale-down know of each other. */
export interface ScaleDownState {
  /** Another Drain of the scale-down that has failed. */
  failed?: Drain;
  /** When the coordinator last saw the request. The gate records a repeat on only one of the Drains. */
  requestedAt: number;
}

function idOf(drain: Drain | undefined): string | undefined {
  return drain?.status?.lastRequest?.scaleDown?.id;
}

/** The coordinator's index of Drains by scale-down. */
export class ScaleDowns {
  private readonly members: (id: string) => Drain[];
  private readonly failed: (id: string) => Drain[];
  /** By scale-down. A pool that is autoscaled has a new one for every size that it is asked for. */
  private readonly requestedAt = new LRUCache<string, number>({ max: 10_000 });

  constructor(drains: Informer<Drain>, clock: Clock) {
    this.members = drains.index(idOf);
    this.failed = drains.index((drain) =>
      drain.status?.phase === 'Failed' && !drain.status.goneTime ? idOf(drain) : undefined,
    );
    drains.subscribe((drain) => {
      const [id, status] = [idOf(drain), drain?.status];
      if (id === undefined || !status) return;
      const requestedAt = isPending(status) ? clock.now() : instant(status.requestTime);
      this.requestedAt.set(id, Math.max(this.requestedAt.get(id) ?? 0, requestedAt));
    });
  }

  stateOf(drain: Drain): ScaleDownState | undefined {
    const id = idOf(drain);
    if (id === undefined) return undefined;
    const failed = this.failed(id).find(({ metadata }) => metadata.name !== drain.metadata.name);
    return { failed, requestedAt: this.requestedAt.get(id) ?? 0 };
  }

  /** The Drains of the other victims of the same scale-down. */
  siblingsOf(drain: Drain): Drain[] {
    const id = idOf(drain);
    return id === undefined ? [] : this.members(id).filter(({ metadata }) => metadata.name !== drain.metadata.name);
  }
}
