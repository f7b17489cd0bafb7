import { type KubeObject, withoutManagedFields } from '../api/object.js';
import { ApiError, hasStatus, type KubeClient, type Ref, type Scope, sizeOf } from './client.js';
import { addUntil, backoff, pause } from './clock.js';
import type { Resource } from './resources.js';
import type { WatchEvent } from './transport.js';

/** How long an informer may be out of touch before nobody should rely on it. */
const STALE_AFTER_MS = 15_000;
const REMEMBERED_DELETIONS = 1000;
/** The shortest watch that can be asked for. */
const REPLAY_SECONDS = 1;

/** `current` is missing for a deletion, `previous` for a creation. */
export type Listener<T> = (current: T | undefined, previous: T | undefined) => void;

interface InformerOptions<T> extends Scope {
  /** Keeps only what the reader needs. */
  trim?: (object: T) => T;
  onError?: (error: unknown) => void;
}

function keyOf({ namespace, name }: Ref): string {
  return namespace ? `${namespace}/${name}` : name;
}

function versionOf(object: KubeObject | undefined): bigint {
  return BigInt(object?.metadata.resourceVersion ?? 0);
}

/**
 * A cache of a collection, kept current by a list and a watch until the client's signal aborts. Unlike client-node's
 * informer it pages, backs off, and recovers from errors, expired versions and silent connections.
 */
export class Informer<T extends KubeObject> {
  private items = new Map<string, T>();
  private readonly listeners = new Set<Listener<T>>();
  private readonly trim: (object: T) => T;
  private readonly deleted = new Set<string>();
  private listed = false;
  private version = '0';
  private failure?: { error: Error; since: number };
  private firstTry?: Promise<void>;

  constructor(
    private readonly client: KubeClient,
    private readonly resource: Resource<T>,
    private readonly options: InformerOptions<T> = {},
  ) {
    this.trim = options.trim ?? withoutManagedFields;
  }

  /** Resolves after the first try to list, which may have failed: see `error`. Later calls start nothing new. */
  start(): Promise<void> {
    return (this.firstTry ??= new Promise((tried) => void this.run(tried)));
  }

  /** Why the cache is not being kept current at this moment. */
  get error(): Error | undefined {
    return (
      this.failure?.error ?? (this.listed ? undefined : new Error(`${this.resource.plural} have not been listed yet`))
    );
  }

  /** It holds what was true at some time, which may be long ago. */
  get hasListed(): boolean {
    return this.listed;
  }

  /** Listed, and not out of touch for long. */
  get synced(): boolean {
    return this.listed && (!this.failure || this.client.clock.monotonic() - this.failure.since < STALE_AFTER_MS);
  }

  get(name: string, namespace?: string): T | undefined {
    return this.items.get(keyOf({ name, namespace }));
  }

  /** Whether the watch has reported the deletion of this very object. It remembers only recent ones. */
  sawDeletionOf(uid: string): boolean {
    return this.deleted.has(uid);
  }

  values(): T[] {
    return [...this.items.values()];
  }

  /** Waits for the first list, and rejects if the cache has been out of touch for long. */
  async syncedValues(): Promise<T[]> {
    await this.start();
    if (!this.synced) throw this.error as Error;
    return this.values();
  }

  /**
   * The objects as they were at some moment after this call, however far the watch lags, in two calls whatever their
   * number. A second, short watch replays what the cache lacks. It is served from the API server's own cache, so its
   * result is checked against a live count. For a collection with no selector.
   */
  async currentValues(): Promise<T[]> {
    const { client, resource, options } = this;
    await this.start();
    if (!this.listed) throw this.error as Error;
    const [items, version] = [new Map(this.items), this.version];
    const live = await client.page(resource, options, 1);
    const began = client.clock.monotonic();
    let sizeAtCount = items.size;
    await this.watchFrom(version, REPLAY_SECONDS, ({ type, object }) => {
      if (type === 'BOOKMARK') return;
      if (type === 'DELETED') items.delete(keyOf(object.metadata));
      else items.set(keyOf(object.metadata), this.trim(object as T));
      if (versionOf(object) <= BigInt(live.metadata.resourceVersion)) sizeAtCount = items.size;
    });
    const wasCutShort = client.clock.monotonic() - began < REPLAY_SECONDS * 900;
    if (wasCutShort || sizeAtCount !== sizeOf(live)) throw new Error(`the watch of ${resource.plural} is not current`);
    return [...items.values()];
  }

  subscribe(listener: Listener<T>, until?: AbortSignal): void {
    addUntil(this.listeners, listener, until);
  }

  /** Returns a lookup of the objects by a key of the caller's choice, which stays current. */
  index(indexKeyOf: (object: T) => string | undefined): (key: string) => T[] {
    const groups = new Map<string, Map<string, T>>();
    const update: Listener<T> = (current, previous) => {
      const [from, to] = [previous && indexKeyOf(previous), current && indexKeyOf(current)];
      if (previous && from !== undefined && from !== to) {
        groups.get(from)?.delete(keyOf(previous.metadata));
        if (groups.get(from)?.size === 0) groups.delete(from);
      }
      if (current && to !== undefined) {
        groups.set(to, (groups.get(to) ?? new Map<string, T>()).set(keyOf(current.metadata), current));
      }
    };
    for (const item of this.items.values()) update(item, undefined);
    this.subscribe(update);
    return (key) => [...(groups.get(key)?.values() ?? [])];
  }

  /** Takes in the reply to a read or write, unless the watch has already passed it. Returns the object. */
  upsert(object: T): T {
    if (versionOf(object) > BigInt(this.version)) this.store(object, false);
    return object;
  }

  private store(object: T, deleted: boolean): void {
    const key = keyOf(object.metadata);
    const previous = this.items.get(key);
    if (deleted ? versionOf(previous) > versionOf(object) : versionOf(previous) >= versionOf(object)) return;
    const current = deleted ? undefined : this.trim(object);
    if (current) this.items.set(key, current);
    else this.remove(key, object.metadata.uid);
    this.notify(current, previous);
  }

  private remove(key: string, uid: string): void {
    this.items.delete(key);
    if (this.deleted.size === REMEMBERED_DELETIONS) this.deleted.clear();
    this.deleted.add(uid);
  }

  private notify(current: T | undefined, previous: T | undefined): void {
    if (current?.metadata.resourceVersion === previous?.metadata.resourceVersion) return;
    for (const listener of this.listeners) {
      try {
        listener(current, previous);
      } catch (error) {
        this.options.onError?.(error);
      }
    }
  }

  private async list(): Promise<void> {
    const { items, resourceVersion } = await this.client.list(this.resource, this.options, this.trim);
    const before = this.items;
    this.items = new Map(items.map((item) => [keyOf(item.metadata), item]));
    // What was upserted while the list was on its way is newer than the list. A version that the watch itself
    // reached is not kept: a list below it means that etcd was restored.
    const newest = BigInt(resourceVersion) > BigInt(this.version) ? resourceVersion : this.version;
    for (const [key, item] of before) if (versionOf(item) > BigInt(newest)) this.items.set(key, item);
    this.version = resourceVersion;
    this.listed = true;
    this.failure = undefined;
    for (const key of new Set([...before.keys(), ...this.items.keys()])) {
      this.notify(this.items.get(key), before.get(key));
    }
  }

  private watch(): Promise<void> {
    return this.watchFrom(this.version, undefined, ({ type, object }) => {
      this.version = object.metadata.resourceVersion;
      if (type !== 'BOOKMARK') this.store(object as T, type === 'DELETED');
    });
  }

  private async watchFrom(
    version: string,
    seconds: number | undefined,
    onEvent: (event: Exclude<WatchEvent, { type: 'ERROR' }>) => void,
  ): Promise<void> {
    let refusal: ApiError | undefined;
    const receive = (event: WatchEvent): void => {
      if (event.type === 'ERROR') refusal = new ApiError({ status: event.object.code ?? 500, body: event.object });
      else onEvent(event);
    };
    await this.client.watch(this.resource, this.options, version, receive, seconds);
    if (refusal) throw refusal;
  }

  private async run(tried: () => void): Promise<void> {
    const { clock, signal } = this.client;
    let mustList = true;
    for (let shortTries = 0; !signal.aborted;) {
      const began = clock.monotonic();
      try {
        if (mustList) await this.list();
        mustList = false;
        tried();
        await this.watch();
      } catch (error) {
        mustList = true;
        if (!hasStatus(error, 410) && !signal.aborted) {
          if (!this.failure) this.options.onError?.(error);
          this.failure = { error: error as Error, since: this.failure?.since ?? clock.monotonic() };
        }
      }
      tried();
      shortTries = clock.monotonic() - began < 5000 ? shortTries + 1 : 0;
      if (shortTries > 0) await pause(clock, backoff(clock, shortTries, 100, 2000), signal);
    }
    tried();
  }
}
