import pLimit, { type LimitFunction } from 'p-limit';
import type { KubeObject } from '../api/object.js';
import { type LabelSelector, selectorText } from '../api/selector.js';
import { type Clock, pause, within } from './clock.js';
import { PODS, type Resource } from './resources.js';
import { type Call, guardWrites, type Query, type Reply, type Transport, type WatchEvent } from './transport.js';

/** Above the 10 s that an admission webhook may take by default, so that its own error arrives first. */
const CALL_TIMEOUT_MS = 15_000;
/** A watch that outlives what it asked the server for is on a connection that has gone silent. */
const WATCH_SECONDS = 40;
const PAGE_SIZE = 500;
const CONFLICT_TRIES = 8;
/** As many as client-go makes. */
const THROTTLED_RETRIES = 10;
const LONGEST_RETRY_AFTER_SECONDS = 30;
const MAX_CALLS_IN_FLIGHT = 32;
/** How many reads one request or one reconciliation has in flight. */
export const CONCURRENT_READS = 16;
/** A read of one object costs about as much as this many items of a list. */
const LIST_ITEMS_PER_READ = 8;

export interface Ref {
  name: string;
  namespace?: string;
}

export interface Scope {
  namespace?: string;
  labelSelector?: string | LabelSelector;
  fieldSelector?: string;
}

function queryOf({ labelSelector, fieldSelector }: Scope): Query {
  const labels = typeof labelSelector === 'object' ? selectorText(labelSelector) : labelSelector;
  return { labelSelector: labels || undefined, fieldSelector };
}

export interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string; remainingItemCount?: number };
}

/** How many items the whole list has, by its first page. The API server says so only for a list with no selector. */
export function sizeOf({ items, metadata }: Page<unknown>): number {
  return items.length + (metadata.remainingItemCount ?? 0);
}

export interface Status {
  message?: string;
  reason?: string;
  details?: { causes?: { reason?: string; message?: string }[] };
}

export class ApiError extends Error {
  readonly status: number;

  constructor({ status, body }: Reply) {
    super((body as Status | null)?.message || `the API server answered ${status}`);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `catch`: an error with one of these statuses gives nothing instead. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

/** Whether the same call may succeed later: no reply came, or the server was unable to answer. */
export function isTransient(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status >= 500 || error.status === 429;
}

/** Repeats a read-and-write until nobody else has written in between. Only the first try may go by a cache. */
export async function retryConflicts<T>(work: (isFirstTry: boolean) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work(tries === 1);
    } catch (error) {
      if (!hasStatus(error, 409) || tries === CONFLICT_TRIES) throw error;
    }
  }
}

export function pathOf({ apiVersion, plural }: Resource<unknown>, ref: Partial<Ref>, subresource?: string): string {
  const root = apiVersion.includes('/') ? 'apis' : 'api';
  const space = ref.namespace ? ['namespaces', ref.namespace] : [];
  const segments = [root, ...apiVersion.split('/'), ...space, plural, ref.name, subresource].filter(
    (segment) => segment !== undefined,
  );
  // A URL resolves these instead of escaping them, which would turn a name into another path.
  const bad = segments.find((segment) => /^\.{0,2}$/.test(segment));
  if (bad !== undefined) throw new Error(`${JSON.stringify(bad)} is not a name`);
  return `/${segments.map(encodeURIComponent).join('/')}`;
}

function converted<T>(resource: Resource<T>, stored: T): T {
  return resource.convert?.(stored) ?? stored;
}

export interface MergePatch {
  metadata?: object;
  spec?: object;
  [field: string]: unknown;
}

export type PatchFor<T> = (object: T) => MergePatch | false | undefined;

/** For code that only reads, and can be given a snapshot instead. */
export type Reader = Pick<KubeClient, 'get' | 'list' | 'listRecent' | 'clock'>;

/** One cluster's API. Every call has a timeout, and none is sent once the signal has aborted. */
export class KubeClient {
  constructor(
    private readonly transport: Transport,
    readonly clock: Clock,
    readonly signal: AbortSignal,
    private readonly limit?: LimitFunction,
  ) {}

  /** The same API under another signal, normally a child of this one's. */
  until(signal: AbortSignal): KubeClient {
    return new KubeClient(this.transport, this.clock, signal, this.limit);
  }

  /** The same API, with a check that may throw just before each write. */
  guarded(check: () => void): KubeClient {
    return new KubeClient(guardWrites(this.transport, check), this.clock, this.signal, this.limit);
  }

  /**
   * The same API with a bound of its own on calls in flight. Each such call needs a TLS connection, and thousands of
   * handshakes at once would keep the process from renewing its Lease. A call's timeout starts when it is sent.
   */
  limited(): KubeClient {
    return new KubeClient(this.transport, this.clock, this.signal, pLimit(MAX_CALLS_IN_FLIGHT));
  }

  /** Whether calls are waiting for that bound. */
  isSaturated(): boolean {
    return (this.limit?.pendingCount ?? 0) > 0;
  }

  /** Returns the reply whatever its status. A throttled call has had no effect, and is sent again when the server says. */
  async send(call: Call): Promise<Reply> {
    for (let retries = 0; ; retries++) {
      const reply = await (this.limit ? this.limit(() => this.sendNow(call)) : this.sendNow(call));
      const { status, retryAfterSeconds } = reply;
      if (status !== 429 || retryAfterSeconds === undefined || retries === THROTTLED_RETRIES) return reply;
      await pause(this.clock, Math.min(retryAfterSeconds, LONGEST_RETRY_AFTER_SECONDS) * 1000, this.signal);
    }
  }

  private sendNow(call: Call): Promise<Reply> {
    const send = (): Promise<Reply> =>
      within(this.clock, CALL_TIMEOUT_MS, this.signal, (signal) => this.transport.send(call, signal));
    return this.transport.loggedIn?.(send) ?? send();
  }

  async call<T>(call: Call): Promise<T> {
    const reply = await this.send(call);
    if (reply.status >= 300) throw new ApiError(reply);
    return reply.body as T;
  }

  async get<T>(resource: Resource<T>, ref: Ref): Promise<T | undefined> {
    const stored = await this.call<T>({ method: 'GET', path: pathOf(resource, ref) }).catch(ignoring(404));
    return stored && converted(resource, stored);
  }

  /** The first page of a list, or the one that an earlier page's `continue` names. */
  page<T>(resource: Resource<T>, scope: Scope = {}, size = PAGE_SIZE, next?: string): Promise<Page<T>> {
    return this.getPage(resource, scope, { limit: String(size), continue: next });
  }

  private async getPage<T>(resource: Resource<T>, scope: Scope, options: Query): Promise<Page<T>> {
    const query = { ...queryOf(scope), ...options };
    const page = await this.call<Page<T>>({ method: 'GET', path: pathOf(resource, scope), query });
    return { ...page, items: page.items.map((item) => converted(resource, item)) };
  }

  /** A list, one page at a time. */
  async *pages<T>(resource: Resource<T>, scope: Scope = {}, size = PAGE_SIZE): AsyncGenerator<Page<T>> {
    let next: string | undefined;
    do {
      const page: Page<T> = await this.page(resource, scope, size, next);
      yield page;
      next = page.metadata.continue;
    } while (next);
  }

  /** `trim` runs on each page, so that a long list is never whole in memory. */
  async list<T, Kept = T>(
    resource: Resource<T>,
    scope: Scope = {},
    trim: (item: T) => Kept = (item) => item as unknown as Kept,
  ): Promise<{ items: Kept[]; resourceVersion: string }> {
    const all = { items: [] as Kept[], resourceVersion: '' };
    for await (const { items, metadata } of this.pages(resource, scope)) {
      for (const item of items) all.items.push(trim(item));
      all.resourceVersion = metadata.resourceVersion;
    }
    return all;
  }

  /** From the API server's own cache, which may lag by a moment. It spares etcd a scan for the few that match. */
  async listRecent<T>(resource: Resource<T>, scope: Scope): Promise<T[]> {
    return (await this.getPage(resource, scope, { resourceVersion: '0' })).items;
  }

  /** An empty list if the API server does not serve the resource. */
  async listIfServed<T>(resource: Resource<T>, scope?: Scope): Promise<T[]> {
    return (await this.list(resource, scope).catch(ignoring(404)))?.items ?? [];
  }

  /** Cluster-scoped objects by name: one by one, or by a list where they are a large part of their collection. */
  async getMany<T extends KubeObject>(
    resource: Resource<T>,
    names: readonly string[],
    trim: (item: T) => T = (item) => item,
  ): Promise<Map<string, T>> {
    const shouldList =
      names.length > CONCURRENT_READS && (await this.count(resource)) < names.length * LIST_ITEMS_PER_READ;
    const items = shouldList
      ? (await this.list(resource, {}, trim)).items
      : await pLimit(CONCURRENT_READS).map(names, (name) => this.get(resource, { name }));
    return new Map(items.flatMap((item) => (item ? [[item.metadata.name, item]] : [])));
  }

  async count(resource: Resource<unknown>): Promise<number> {
    return sizeOf(await this.page(resource, {}, 1));
  }

  async create<T>(resource: Resource<T>, object: object, namespace?: string): Promise<T> {
    const body = { apiVersion: resource.apiVersion, kind: resource.kind, ...object };
    return converted(resource, await this.call({ method: 'POST', path: pathOf(resource, { namespace }), body }));
  }

  /** Fails with 409 if the object has changed since it was read. */
  async replace<T extends KubeObject>(resource: Resource<T>, object: T, subresource?: 'status'): Promise<T> {
    const path = pathOf(resource, object.metadata, subresource);
    const body = { apiVersion: resource.apiVersion, kind: resource.kind, ...object };
    return converted(resource, await this.call({ method: 'PUT', path, body }));
  }

  /** A JSON merge patch, in which null removes a key. Fails with 409 if the object has changed since it was read. */
  async patch<T extends KubeObject>(resource: Resource<T>, { metadata }: KubeObject, patch: MergePatch): Promise<T> {
    const body = { ...patch, metadata: { ...patch.metadata, resourceVersion: metadata.resourceVersion } };
    return converted(resource, await this.call({ method: 'PATCH', path: pathOf(resource, metadata), body }));
  }

  /** Reads the object and patches it if `patchFor` gives a patch, again after a conflict. Returns it as it then is. */
  update<T extends KubeObject>(resource: Resource<T>, ref: Ref, patchFor: PatchFor<T>): Promise<T | undefined> {
    return retryConflicts(async () => {
      const object = await this.get(resource, ref);
      const patch = object && patchFor(object);
      return patch ? this.patch(resource, object, patch) : object;
    });
  }

  /** Deletes this very object, not a later one of the same name. One that is already gone is no error. */
  async delete(resource: Resource<unknown>, { metadata }: KubeObject): Promise<void> {
    const body = { preconditions: { uid: metadata.uid } };
    await this.call({ method: 'DELETE', path: pathOf(resource, metadata), body }).catch(ignoring(404));
  }

  /** Evictions have slots and retries of their own, so one drain's slow webhook holds up no other call. */
  evict({ metadata: { name, namespace, uid } }: KubeObject, dryRun = false): Promise<Reply> {
    return this.sendNow({
      method: 'POST',
      path: pathOf(PODS, { name, namespace }, 'eviction'),
      query: { dryRun: dryRun ? 'All' : undefined },
      body: {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { name, namespace },
        deleteOptions: { preconditions: { uid } },
      },
    });
  }

  /** The `group/version` that the API server prefers, or nothing if it does not serve the group. */
  async preferredVersion(group: string): Promise<string | undefined> {
    const path = `/apis/${encodeURIComponent(group)}`;
    const reading = this.call<{ preferredVersion: { groupVersion: string } }>({ method: 'GET', path });
    return (await reading.catch(ignoring(404)))?.preferredVersion.groupVersion;
  }

  watch(
    resource: Resource<unknown>,
    scope: Scope,
    resourceVersion: string,
    onEvent: (event: WatchEvent) => void,
    seconds = WATCH_SECONDS,
  ): Promise<void> {
    const query: Query = {
      ...queryOf(scope),
      resourceVersion,
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(seconds),
    };
    const receive = (event: WatchEvent): void => {
      const hasObject = event.type !== 'ERROR' && event.type !== 'BOOKMARK';
      onEvent(hasObject ? { ...event, object: converted(resource, event.object) as KubeObject } : event);
    };
    return within(this.clock, (seconds + 5) * 1000, this.signal, (signal) =>
      this.transport.watch(pathOf(resource, scope), query, receive, signal),
    );
  }
}
