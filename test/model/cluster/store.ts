import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../sandbox/client.js';
import type { VirtualClock } from '../virtual-clock.js';

export interface Change {
  cluster: string;
  version: number;
  /** True time. */
  time: number;
  plural: string;
  name: string;
  by: string;
  before?: Json;
  after?: Json;
}

export function mergePatch(target: Json, patch: Json): Json {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

/** Objects are shared with the product, which must not change them. */
function frozen(value: Json): Json {
  if (typeof value === 'object' && !Object.isFrozen(value)) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** What etcd holds: versions, UIDs, generations and finalizers. Names are unique across namespaces here. */
export class Store {
  readonly history: Change[] = [];
  private readonly collections = new Map<string, Map<string, Json>>();
  private readonly listeners = new Set<(change: Change) => void>();
  private uids = 0;

  constructor(
    private readonly clock: VirtualClock,
    private readonly cluster: string,
  ) {}

  get version() {
    return this.history.length;
  }

  get(plural: string, name: string): Json {
    return this.collections.get(plural)?.get(name);
  }

  list(plural: string): Json[] {
    return [...(this.collections.get(plural)?.values() ?? [])];
  }

  /** Every state that an object has been in since a true time, the latest first. */
  statesSince(time: number, plural: string, name: string): Json[] {
    const states = [this.get(plural, name)];
    for (let index = this.version - 1; this.history[index]?.time >= time; index--) {
      const change = this.history[index];
      if (change.plural === plural && change.name === name) states.push(change.before);
    }
    return states.filter((state) => state !== undefined);
  }

  /** Listeners must not write: they would see changes out of order. */
  onChange(listener: (change: Change) => void) {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  create(by: string, plural: string, object: Json): Json {
    const metadata = {
      uid: `uid-${this.cluster[0]}-${++this.uids}`,
      generation: 1,
      creationTimestamp: this.clock.timestamp(),
    };
    return this.commit(by, plural, undefined, mergePatch({}, mergePatch(object, { metadata })));
  }

  replace(by: string, plural: string, object: Json): Json {
    const before = this.get(plural, object.metadata.name);
    if (isDeepStrictEqual(before, object)) return before;
    const { deletionTimestamp, finalizers, generation } = object.metadata;
    if (deletionTimestamp && !finalizers?.length && plural !== 'pods') return this.commit(by, plural, before) ?? object;
    const changed = !isDeepStrictEqual(before.spec, object.spec);
    const metadata = { generation: generation + Number(changed) };
    return this.commit(by, plural, before, mergePatch(object, { metadata }));
  }

  /** Does nothing if the object is gone. */
  patch(by: string, plural: string, name: string, patch: Json): Json {
    const before = this.get(plural, name);
    return before && this.replace(by, plural, mergePatch(before, patch));
  }

  /** A pod stays until its kubelet removes it, and anything else for as long as it has finalizers. */
  delete(by: string, plural: string, name: string) {
    if (this.get(plural, name)?.metadata.deletionTimestamp) return;
    this.patch(by, plural, name, { metadata: { deletionTimestamp: this.clock.timestamp() } });
  }

  remove(by: string, plural: string, name: string) {
    if (this.get(plural, name)) this.commit(by, plural, this.get(plural, name));
  }

  private commit(by: string, plural: string, before: Json, next?: Json): Json {
    const { name } = (before ?? next).metadata;
    const version = this.version + 1;
    const after = next && frozen(mergePatch(next, { metadata: { resourceVersion: String(version) } }));
    const collection = this.collections.get(plural) ?? new Map();
    this.collections.set(plural, collection);
    if (after) collection.set(name, after);
    else collection.delete(name);
    const change = { cluster: this.cluster, version, time: this.clock.now(), plural, name, by, before, after };
    this.history.push(change);
    for (const listener of [...this.listeners]) listener(change);
    return after;
  }
}
