import type { KubeObject } from '../api/object.js';
import type { KubeClient } from './client.js';
import { childOf } from './clock.js';
import type { Informer } from './informer.js';

/** Informers that exist only while somebody has used them lately, so that cost follows the drains. */
export class SharedInformers<T extends KubeObject> {
  private readonly open = new Map<string, { informer: Informer<T>; usedAt: number }>();

  peek(key: string): Informer<T> | undefined {
    return this.open.get(key)?.informer;
  }

  /** Opens the informer if need be, and keeps it open for another `idleMs`. It may not have listed yet. */
  use(client: KubeClient, key: string, idleMs: number, make: (client: KubeClient) => Informer<T>): Informer<T> {
    const { clock } = client;
    const known = this.open.get(key);
    if (known) {
      known.usedAt = clock.monotonic();
      return known.informer;
    }
    const life = childOf(client.signal);
    const entry = { informer: make(client.until(life.signal)), usedAt: clock.monotonic() };
    const expire = (): void => {
      const left = entry.usedAt + idleMs - clock.monotonic();
      if (left > 0) cancel = clock.after(left, expire);
      else life.abort();
    };
    let cancel = clock.after(idleMs, expire);
    const close = (): void => {
      cancel();
      this.open.delete(key);
    };
    this.open.set(key, entry);
    if (life.signal.aborted) close();
    life.signal.addEventListener('abort', close);
    void entry.informer.start();
    return entry.informer;
  }
}
