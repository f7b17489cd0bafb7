import type { KubeObject } from '../api/object.js';
import type { KubeClient } from './client.js';
import { addUntil, childOf, pause } from './clock.js';
import type { Informer, Listener } from './informer.js';

/** Informers that exist only while somebody has used them lately, so that cost follows the drains. */
export class SharedInformers<T extends KubeObject, I extends Informer<T> = Informer<T>> {
  private readonly open = new Map<string, { informer: I; closesAt: number }>();
  private readonly listeners = new Set<Listener<T>>();

  peek(key: string): I | undefined {
    return this.open.get(key)?.informer;
  }

  /** Listens to all of the informers, those that open later too. */
  subscribe(listener: Listener<T>, until?: AbortSignal): void {
    addUntil(this.listeners, listener, until);
  }

  /** Opens the informer if need be, and keeps it open for another `idleMs`. It may not have listed yet. */
  use(client: KubeClient, key: string, idleMs: number, make: (client: KubeClient) => I): I {
    const closesAt = client.clock.monotonic() + idleMs;
    const known = this.open.get(key);
    if (known) {
      known.closesAt = closesAt;
      return known.informer;
    }
    const life = childOf(client.signal);
    const informer = make(client.until(life.signal));
    informer.subscribe((current, previous) => this.listeners.forEach((listener) => listener(current, previous)));
    this.open.set(key, { informer, closesAt });
    void informer.start();
    void this.closeWhenIdle(client, key, life);
    return informer;
  }

  private async closeWhenIdle({ clock }: KubeClient, key: string, life: AbortController): Promise<void> {
    const msLeft = (): number => (this.open.get(key)?.closesAt ?? 0) - clock.monotonic();
    while (!life.signal.aborted && msLeft() > 0) await pause(clock, msLeft(), life.signal);
    life.abort();
    this.open.delete(key);
  }
}
