import type { Drain } from '../api/drain.js';
import type { Informer } from '../kube/informer.js';
import { laneOf, type Limits, type Turn, turnsIn } from './turns.js';

/** Hands out turns. It decides without waiting, so two Drains can never both take the last place. */
export class Queue {
  private readonly limits = new Map<string, Limits | null>();
  /**
   * Drains whose start is being written. The write is guarded by the version that it was decided on, so the place is
   * kept for exactly as long as the informer shows that version, even if the reply is lost.
   */
  private readonly starting = new Map<string, Drain>();

  constructor(private readonly drains: Informer<Drain>) {}

  turnOf(draft: Drain, limits: Limits, now: number): Turn {
    const { name } = draft.metadata;
    this.limits.set(name, limits);
    this.starting.delete(name);
    const lane = laneOf(draft);
    const others = this.all().filter((drain) => drain.metadata.name !== name && laneOf(drain) === lane);
    return this.turns([draft, ...others], now).get(name) ?? { reason: 'MaxUnavailable', message: 'it is queued' };
  }

  reserve(started: Drain): void {
    this.starting.set(started.metadata.name, started);
  }

  /** The Drain waits for something other than its turn, so others may go first. */
  stepAside(name: string): void {
    this.limits.set(name, null);
  }

  forget(name: string): void {
    this.limits.delete(name);
    this.starting.delete(name);
  }

  /** The queued Drains whose turn has come, or whose reason to wait has changed. */
  stirred(now: number): string[] {
    const lanes = new Map<string, Drain[]>();
    for (const drain of this.all()) {
      const lane = lanes.get(laneOf(drain)) ?? [];
      lanes.set(laneOf(drain), lane);
      lane.push(drain);
    }
    return [...lanes.values()]
      .flatMap((lane) => [...this.turns(lane, now)])
      .filter(([name, turn]) => turn === 'now' || turn.reason !== this.drains.get(name)?.status?.reason)
      .map(([name]) => name);
  }

  private turns(lane: Drain[], now: number): Map<string, Turn> {
    return turnsIn(lane, (name) => this.limits.get(name), now);
  }

  private all(): Drain[] {
    return this.drains.values().map((drain) => {
      const started = this.starting.get(drain.metadata.name);
      return started?.metadata.resourceVersion === drain.metadata.resourceVersion ? started : drain;
    });
  }
}
