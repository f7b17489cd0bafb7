import { getOrInsert } from '../../api/map.js';
import type { KubeObject } from '../../api/object.js';
import { ApiError, hasStatus, KubeClient, type Ref, type Scope } from '../../kube/client.js';
import { childOf } from '../../kube/clock.js';
import { Informer } from '../../kube/informer.js';
import type { Resource } from '../../kube/resources.js';

/** For a watch that worked before. An API server that has just started refuses callers for a moment. */
const RETRY_REFUSED_MS = 15_000;

interface Watch {
  informer: Informer<KubeObject>;
  life: AbortController;
  wasRead: boolean;
  refusal?: { error: unknown; until: number };
}

/** client-node's error for a refused watch has only the status. */
function refusalIn(error: unknown, { plural }: Resource<unknown>): unknown {
  if (hasStatus(error, 403, 404)) return error;
  if ((error as { statusCode?: number }).statusCode !== 403) return undefined;
  return new ApiError({ status: 403, body: { message: `you may list ${plural}, but not watch them` } });
}

/** Answers `get` and `list` from a watch, which it opens at the first such read. It makes no other call. */
export class WatchingClient extends KubeClient {
  private readonly watches = new Map<string, Watch>();

  constructor(
    private readonly live: KubeClient,
    private readonly onChange: () => void,
  ) {
    const unwatched = (): Promise<never> => Promise.reject(new Error('only get and list are answered from watches'));
    super({ send: unwatched, watch: unwatched }, live.clock, live.signal);
  }

  override async get<T>(resource: Resource<T>, { name, namespace }: Ref): Promise<T | undefined> {
    return (await this.list(resource, { namespace, fieldSelector: `metadata.name=${name}` })).items[0];
  }

  /** Reads of one collection must all pass the same `trim`, and it must keep the metadata. */
  override async list<T, Kept = T>(
    resource: Resource<T>,
    scope: Scope = {},
    trim?: (item: T) => Kept,
  ): Promise<{ items: Kept[]; resourceVersion: string }> {
    const key = JSON.stringify([resource.apiVersion, resource.plural, scope]);
    if ((this.watches.get(key)?.refusal?.until ?? Infinity) < this.clock.now()) this.watches.delete(key);
    const watch = getOrInsert(this.watches, key, () => this.open(resource as Resource, scope, trim as never));
    watch.wasRead = true;
    await watch.informer.start();
    this.signal.throwIfAborted();
    if (watch.refusal) throw watch.refusal.error;
    if (watch.informer.error) throw watch.informer.error;
    return { items: watch.informer.values() as Kept[], resourceVersion: '' };
  }

  /** Ends the watches that nothing has read since the last call. */
  closeUnused(): void {
    for (const [key, watch] of this.watches) {
      if (!watch.wasRead) {
        watch.life.abort();
        this.watches.delete(key);
      }
      watch.wasRead = false;
    }
  }

  private open(resource: Resource, scope: Scope, trim?: (item: KubeObject) => KubeObject): Watch {
    const life = childOf(this.signal);
    // An informer would go on listing, which is the polling that this class exists to avoid.
    const onError = (failure: unknown): void => {
      const error = refusalIn(failure, resource);
      if (error) {
        watch.refusal = { error, until: informer.hasListed ? this.clock.now() + RETRY_REFUSED_MS : Infinity };
        life.abort();
      }
      this.onChange();
    };
    const informer = new Informer(this.live.until(life.signal), resource, { ...scope, trim, onError });
    informer.subscribe(this.onChange);
    const watch: Watch = { informer, life, wasRead: true };
    return watch;
  }
}
