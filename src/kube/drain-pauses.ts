import { type DrainPause, isInForce, periodOf } from '../api/pause.js';
import { instant, isValidTime } from '../api/time.js';
import type { KubeClient } from './client.js';
import type { Informer } from './informer.js';
import { PAUSES } from './resources.js';

const NONE: readonly DrainPause[] = [];

/** The DrainPauses that are in force. */
export class DrainPauses {
  private known?: { inForce: readonly DrainPause[]; changesAt: number };

  constructor(
    private readonly client: KubeClient,
    readonly informer: Informer<DrainPause>,
  ) {
    informer.subscribe(() => (this.known = undefined));
  }

  /** It returns the same list until a pause begins, ends or changes. */
  inForce(): readonly DrainPause[] {
    return this.current().inForce;
  }

  /** For what cannot be taken back. */
  async readInForce(): Promise<readonly DrainPause[]> {
    const { items } = await this.client.list(PAUSES);
    return items.filter((pause) => isInForce(pause, this.client.clock.now()));
  }

  /** When a pause next begins or ends, of which no watch will tell. */
  changesAt(): number {
    return this.current().changesAt;
  }

  private current(): { inForce: readonly DrainPause[]; changesAt: number } {
    const now = this.client.clock.now();
    if (this.known && now < this.known.changesAt) return this.known;
    const all = this.informer.values();
    const inForce = all.filter((pause) => isInForce(pause, now));
    const starts = all.flatMap(({ spec: { from } }) => (from && isValidTime(from) ? instant(from) : []));
    const changes = [...starts, ...all.map((pause) => periodOf(pause).until)].filter((time) => time > now);
    return (this.known = { inForce: inForce.length > 0 ? inForce : NONE, changesAt: Math.min(...changes) });
  }
}
