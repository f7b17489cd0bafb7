import { paths, type Client, type Json } from '../sandbox/index.js';

/** For each pool of the policy: how long at least one of its Drains has waited for a place under maxUnavailable. */
export class QueueTime {
  private readonly waiting = new Map<string, Set<string>>();
  private readonly since = new Map<string, number>();
  private readonly totalMs = new Map<string, number>();

  /** Returns the function that stops watching. */
  watch(api: Client): Promise<() => void> {
    return api.watch(paths.drain(), (_type, drain) => this.note(drain));
  }

  secondsOf(pool: string): number {
    return (this.totalMs.get(pool) ?? 0) / 1000;
  }

  private note({ metadata, status = {} }: Json): void {
    const { pool, phase, reason } = status;
    const names = this.waiting.get(pool) ?? new Set<string>();
    if (names.size > 0) this.totalMs.set(pool, (this.totalMs.get(pool) ?? 0) + Date.now() - this.since.get(pool)!);
    names[phase === 'Queued' && reason === 'MaxUnavailable' ? 'add' : 'delete'](metadata.name);
    this.waiting.set(pool, names);
    this.since.set(pool, Date.now());
  }
}
