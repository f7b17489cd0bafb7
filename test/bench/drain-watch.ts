import { paths, until, type Json, type Sandbox } from '../sandbox/index.js';

const QUIET_MS = 4000;
const QUIET_WITHIN_MS = 30_000;

/** The status of every Drain, from a watch. Polling a list of thousands would take the cores from the server. */
export class DrainWatch {
  /** The most Drains that were Draining at one time. */
  mostDraining = 0;
  private readonly statuses = new Map<string, Json>();
  private readonly draining = new Set<string>();
  private changedAt = performance.now();

  static async during<T>(sandbox: Sandbox, work: (drains: DrainWatch) => Promise<T>): Promise<T> {
    const drains = new DrainWatch();
    const stop = await sandbox.api.watch(paths.drain(), (type, drain) => drains.record(type, drain));
    return work(drains).finally(stop);
  }

  count(matches: (status: Json) => unknown): number {
    return [...this.statuses.values()].filter(matches).length;
  }

  inPhase(phase: string): number {
    return this.count((status) => status.phase === phase);
  }

  /** Such as "90 Queued, 10 Drained". */
  summary(): string {
    const phases = new Set([...this.statuses.values()].map(({ phase }) => phase));
    return [...phases].map((phase) => `${this.inPhase(phase)} ${phase ?? 'with no phase'}`).join(', ') || 'no Drains';
  }

  async waitFor(what: string, holds: () => boolean, timeout = 60_000): Promise<void> {
    await until(() => `${what}; there are ${this.summary()}`, holds, { timeout, interval: 250 });
  }

  /** Waits for a pause in the writes. If none comes it returns anyway, and the writes show in the figures. */
  async quiet(): Promise<void> {
    const giveUpAt = performance.now() + QUIET_WITHIN_MS;
    await this.waitFor('a pause', () => performance.now() > Math.min(this.changedAt + QUIET_MS, giveUpAt));
  }

  private record(type: string, { metadata: { name }, status = {} }: Json): void {
    this.changedAt = performance.now();
    if (type === 'DELETED') this.statuses.delete(name);
    else this.statuses.set(name, status);
    if (this.statuses.get(name)?.phase === 'Draining') this.draining.add(name);
    else this.draining.delete(name);
    this.mostDraining = Math.max(this.mostDraining, this.draining.size);
  }
}
