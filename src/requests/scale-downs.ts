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
  /** By scale-down: the latest request, and how many Drains it has. */
  private readonly summaries = new Map<string, { requestedAt: number; drains: number }>();

  constructor(drains: Informer<Drain>, clock: Clock) {
    this.members = drains.index(idOf);
    this.failed = drains.index((drain) =>
      drain.status?.phase === 'Failed' && !drain.status.goneTime ? idOf(drain) : undefined,
    );
    drains.subscribe((current, previous) => {
      const [id, previousId] = [idOf(current), idOf(previous)];
      if (id !== undefined) {
        const { status = {} } = current ?? {};
        const known = this.summaries.get(id) ?? { requestedAt: 0, drains: 0 };
        const requestedAt = isPending(status) ? clock.now() : instant(status.requestTime);
        this.summaries.set(id, { requestedAt: Math.max(known.requestedAt, requestedAt), drains: known.drains + 1 });
      }
      const left = this.summaries.get(previousId ?? '');
      if (previousId !== undefined && left && --left.drains === 0) this.summaries.delete(previousId);
    });
  }

  stateOf(drain: Drain): ScaleDownState | undefined {
    const id = idOf(drain);
    if (id === undefined) return undefined;
    const failed = this.failed(id).find(({ metadata }) => metadata.name !== drain.metadata.name);
    return { failed, requestedAt: this.summaries.get(id)?.requestedAt ?? 0 };
  }

  /** The Drains of the other victims of the same scale-down. */
  siblingsOf(drain: Drain): Drain[] {
    const id = idOf(drain);
    return id === undefined ? [] : this.members(id).filter(({ metadata }) => metadata.name !== drain.metadata.name);
  }
}
