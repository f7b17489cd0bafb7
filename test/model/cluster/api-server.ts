import type { Call, Query, Reply, WatchEvent } from '../../../src/kube/transport.js';
import type { Json } from '../../sandbox/client.js';
import { type Change, mergePatch, type Store } from './store.js';
import { budgetOf, roomIn } from './workloads.js';

export interface Address {
  plural: string;
  namespace?: string;
  name?: string;
  subresource?: string;
}

export function addressOf(path: string): Address {
  const segments = path.split('/').slice(path.startsWith('/apis/') ? 4 : 3);
  const namespace = segments[0] === 'namespaces' && segments.length > 2 ? segments.splice(0, 2)[1] : undefined;
  const [plural, name, subresource] = segments;
  return { plural, namespace, name, subresource };
}

function selector({ namespace }: Address, { fieldSelector, labelSelector }: Query) {
  const terms = (text?: string) => text?.split(',').map((term) => term.split('=')) ?? [];
  const [fields, labels] = [terms(fieldSelector), terms(labelSelector)];
  return (object: Json) =>
    (!namespace || object.metadata.namespace === namespace) &&
    fields.every(([path, value]) => path.split('.').reduce((part, key) => part?.[key], object) === value) &&
    labels.every(([key, value]) => object.metadata.labels?.[key] === value);
}

const ok = (body: Json, status = 200): Reply => ({ status, body });
const refusal = (status: number, message: string, details?: Json): Reply => ({ status, body: { message, details } });

/** The REST semantics that draingate relies on. */
export class ApiServer {
  /** The UIDs of the pods whose eviction a budget has refused. */
  readonly refusedByBudget = new Set<string>();

  constructor(private readonly store: Store) {}

  handle(by: string, { method, path, query = {}, body }: Call): Reply {
    const { store } = this;
    const address = addressOf(path);
    const { plural, name, subresource } = address;
    if (path === '/apis') return ok({ groups: [] });
    if (!plural) return refusal(404, 'discovery is not served');
    if (plural === 'events') return ok({}, 201);
    const sent: Json = body && JSON.parse(JSON.stringify(body));
    if (!name && method === 'GET') {
      const items = store.list(plural).filter(selector(address, query));
      return ok({ items, metadata: { resourceVersion: String(store.version) } });
    }
    if (!name) {
      if (store.get(plural, sent.metadata.name)) return refusal(409, 'it already exists');
      const metadata = { namespace: address.namespace };
      return ok(store.create(by, plural, mergePatch(sent, { metadata, status: null })), 201);
    }
    const live = store.get(plural, name);
    if (!live) return refusal(404, `${plural} "${name}" not found`);
    if (method === 'GET') return ok(live);
    if (subresource === 'eviction') return this.evict(by, live, sent, query.dryRun !== undefined);
    if (method === 'DELETE') {
      if ((sent?.preconditions?.uid ?? live.metadata.uid) !== live.metadata.uid) return refusal(409, 'another UID');
      store.delete(by, plural, name);
      return ok({});
    }
    return this.update(by, address, live, method === 'PUT' ? sent : mergePatch(live, sent));
  }

  /** Replays what came after the version, and then follows. Returns the function that ends the watch. */
  watch(path: string, query: Query, onEvent: (event: WatchEvent) => void) {
    const address = addressOf(path);
    const selects = selector(address, query);
    const announce = ({ plural, version, before, after }: Change) => {
      if (plural !== address.plural || !selects(after ?? before)) return;
      if (after) onEvent({ type: before ? 'MODIFIED' : 'ADDED', object: after });
      else onEvent({ type: 'DELETED', object: mergePatch(before, { metadata: { resourceVersion: String(version) } }) });
    };
    this.store.history.slice(Number(query.resourceVersion)).forEach(announce);
    return this.store.onChange(announce);
  }

  private update(by: string, { plural, subresource }: Address, live: Json, next: Json): Reply {
    const { resourceVersion, deletionTimestamp, finalizers = [] } = live.metadata;
    if (next.metadata.resourceVersion !== resourceVersion) return refusal(409, 'the object has been modified');
    if (deletionTimestamp && next.metadata.finalizers?.some((each) => !finalizers.includes(each))) {
      return refusal(422, 'no new finalizers can be added if the object is being deleted');
    }
    const [rest, { status }] = subresource === 'status' ? [live, next] : [next, live];
    return ok(this.store.replace(by, plural, { ...rest, ...(status && { status }) }));
  }

  private evict(by: string, pod: Json, eviction: Json, dryRun: boolean): Reply {
    const { name, uid, deletionTimestamp } = pod.metadata;
    const budget = budgetOf(this.store, pod);
    if (budget && !deletionTimestamp && pod.status.phase === 'Running' && roomIn(this.store, budget) < 1) {
      this.refusedByBudget.add(uid);
      const causes = [{ reason: 'DisruptionBudget', message: `The budget ${budget.metadata.name} has no room` }];
      return refusal(429, 'Cannot evict pod', { causes });
    }
    if ((eviction.deleteOptions?.preconditions?.uid ?? uid) !== uid) return refusal(409, 'another UID');
    if (!dryRun) this.store.delete(by, 'pods', name);
    return ok({}, 201);
  }
}
