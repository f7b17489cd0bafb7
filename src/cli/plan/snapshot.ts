import { getOrInsert } from '../../api/map.js';
import { type KubeObject, withoutManagedFields } from '../../api/object.js';
import { matches } from '../../api/selector.js';
import { ignoring, type KubeClient, pathOf, type Reader, type Ref, type Scope } from '../../kube/client.js';
import type { Clock } from '../../kube/clock.js';
import { trimPod } from '../../kube/pods.js';
import { BUDGETS, type Pod, PODS, REPLICA_SETS, type Resource } from '../../kube/resources.js';

/** After this many reads of single objects, their whole collection is listed. */
const READS_BEFORE_LISTING = 50;

const POD_FIELDS: Record<string, (pod: Pod) => string | undefined> = {
  'spec.nodeName': ({ spec }) => spec?.nodeName ?? '',
  'status.phase': ({ status }) => status?.phase,
};

/** All objects of one resource. Each index is made when it is first needed. */
class Collection {
  private readonly indexes = new Map<string, Map<string | undefined, KubeObject[]>>();

  constructor(private readonly items: readonly KubeObject[]) {}

  get({ namespace = '', name }: Ref): KubeObject | undefined {
    return this.by('name', ({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`, `${namespace}/${name}`)[0];
  }

  /** Nothing if only the API server can tell. */
  select({ namespace, labelSelector = {}, fieldSelector }: Scope): KubeObject[] | undefined {
    const fields = (fieldSelector?.split(',') ?? []).map((term) => {
      const [path = '', value] = term.split('=');
      return { path, value, read: POD_FIELDS[path] as (item: KubeObject) => string | undefined };
    });
    if (typeof labelSelector === 'string' || fields.some(({ read }) => !read)) return undefined;
    const supersets = [
      this.items,
      ...(namespace ? [this.by('namespace', ({ metadata }) => metadata.namespace, namespace)] : []),
      ...fields.map(({ path, read, value }) => this.by(path, read, value)),
      ...Object.entries(labelSelector.matchLabels ?? {}).map(([key, value]) =>
        this.by(`label ${key}`, ({ metadata }) => metadata.labels?.[key], value),
      ),
    ];
    return supersets
      .reduce((fewest, other) => (other.length < fewest.length ? other : fewest))
      .filter(
        (item) =>
          (!namespace || item.metadata.namespace === namespace) &&
          fields.every(({ read, value }) => read(item) === value) &&
          matches(labelSelector, item.metadata.labels),
      );
  }

  private by(name: string, keyOf: (item: KubeObject) => string | undefined, key?: string): readonly KubeObject[] {
    const build = (): Map<string | undefined, KubeObject[]> => {
      const index = new Map<string | undefined, KubeObject[]>();
      for (const item of this.items) getOrInsert(index, keyOf(item), () => []).push(item);
      return index;
    };
    return getOrInsert(this.indexes, name, build).get(key) ?? [];
  }
}

/**
 * A cluster as a plan of many nodes reads it: each resource is listed once, and every later read is answered from that
 * list. A caller who may not list a resource in all namespaces gets live reads of it.
 */
export class ClusterSnapshot implements Reader {
  readonly clock: Clock;
  private readonly collections = new Map<Resource<unknown>, Promise<Collection | undefined>>();
  private readonly singles = new Map<Resource<unknown>, Map<string, Promise<unknown>>>();

  constructor(private readonly client: KubeClient) {
    this.clock = client.clock;
    // Every plan needs these, so they are read side by side. An error surfaces where they are used.
    for (const resource of [PODS, BUDGETS, REPLICA_SETS]) this.collection(resource).catch(() => undefined);
  }

  async get<T>(resource: Resource<T>, ref: Ref): Promise<T | undefined> {
    const singles = getOrInsert(this.singles, resource, () => new Map<string, Promise<unknown>>());
    const shouldList = this.collections.has(resource) || singles.size >= READS_BEFORE_LISTING;
    const collection = shouldList ? await this.collection(resource) : undefined;
    const found = collection
      ? collection.get(ref)
      : await getOrInsert(singles, pathOf(resource, ref), () => this.client.get(resource, ref));
    return found as T | undefined;
  }

  async list<T, Kept = T>(
    resource: Resource<T>,
    scope: Scope = {},
    trim?: (item: T) => Kept,
  ): Promise<{ items: Kept[]; resourceVersion: string }> {
    const items = (await this.collection(resource))?.select(scope) as T[] | undefined;
    if (!items) return this.client.list(resource, scope, trim);
    const isTrimmed = !trim || trim === (trimPod as unknown);
    return { items: isTrimmed ? (items as unknown as Kept[]) : items.map(trim), resourceVersion: '' };
  }

  async listRecent<T>(resource: Resource<T>, scope: Scope): Promise<T[]> {
    return (await this.list(resource, scope)).items;
  }

  private collection(resource: Resource<unknown>): Promise<Collection | undefined> {
    const trim = resource === PODS ? trimPod : withoutManagedFields;
    return getOrInsert(this.collections, resource, () =>
      this.client.list(resource as Resource, {}, trim).then(({ items }) => new Collection(items), ignoring(403)),
    );
  }
}
