import type { HttpCall, HttpClient } from '../../src/drainers/statefulset/http-client.js';
import type { Call, Query, Transport, WatchEvent } from '../../src/kube/transport.js';
import { addressOf } from './cluster/api-server.js';
import type { Cluster } from './cluster/cluster.js';
import type { Replica } from './replicas.js';

export const CALL_FAULTS = ['refusal', 'lost reply', 'late write', 'slow call', 'conflict', 'crash'] as const;
export type CallFault = (typeof CALL_FAULTS)[number];

const LATEST_WRITE_MS = 20_000;

/** Told of what a replica sends, as it sends it. May return what to call when the replica has its answer. */
export type Tap = (replica: Replica, call: Call, to: Cluster) => (() => void) | void;

/** One replica's connections to one API server and to OpenSearch, with their delays and faults. */
export class Link implements Transport {
  /** Until then calls are lost and watches are silent. */
  cutUntil = 0;
  /** By resource: until then its watches deliver nothing. */
  readonly staleUntil = new Map<string, number>();
  /** By resource: until then it cannot be read. */
  readonly unreadableUntil = new Map<string, number>();
  /** By resource: until then every patch lands late. */
  readonly lateUntil = new Map<string, number>();
  private readonly watches = new Set<{ plural: string; interrupt: (expired: boolean) => void }>();
  private readonly world;
  private readonly chance;

  constructor(
    private readonly replica: Replica,
    readonly to: Cluster,
  ) {
    this.world = to.world;
    this.chance = this.world.chance(`${replica.name} to ${to.name}`);
  }

  send(call: Call, signal: AbortSignal) {
    const { replica, to } = this;
    const { plural, name } = addressOf(call.path);
    if (plural === 'events') return Promise.resolve(to.api.handle(replica.name, call));
    const ends = replica.dead ? [] : replica.cluster.taps.map((tap) => tap(replica, call, to));
    const fault = this.faultOf(call);
    const arrive = () => {
      const annotations = { touched: String(to.store.version) };
      if (fault === 'conflict' && name) to.store.patch('bystander', plural, name, { metadata: { annotations } });
      if (fault === 'refusal') return { status: 500, body: { message: 'etcd is busy' } };
      return to.api.handle(replica.name, call);
    };
    return this.carry(fault, arrive, signal).finally(() => ends.forEach((end) => end?.()));
  }

  readonly http: HttpClient = {
    send: (call: HttpCall, signal: AbortSignal) => {
      const { replica, world } = this;
      const isWrite = call.method === 'PUT';
      if (isWrite && !replica.dead && replica.cluster.replicas.leaseHolder() !== replica) {
        world.violate(7, 'data-', `${replica.name} sent exclusions without the Lease`);
      }
      const drawn = this.draw(isWrite, `${call.method} ${call.url.split('?')[0]} of data-*`);
      // OpenSearch has no conditional write, so nothing can defend against one that arrives after its successor.
      const fault = isWrite && (drawn === 'late write' || drawn === 'slow call') ? 'lost reply' : drawn;
      const arrive = () => (fault === 'refusal' ? { status: 503, text: '' } : world.askSearch(replica.name, call));
      return this.carry(fault, arrive, signal);
    },
  };

  watch(path: string, query: Query, onEvent: (event: WatchEvent) => void, signal: AbortSignal) {
    const { replica, to } = this;
    const { clock } = this.world;
    const { plural } = addressOf(path);
    for (const tap of replica.cluster.taps) tap(replica, { method: 'GET', path, query }, to)?.();
    if (to.gone) return Promise.reject(new Error('the connection was refused'));
    return new Promise<void>((resolve, reject) => {
      let [open, dueAt] = [true, 0];
      const deliver = (callback: () => void) => replica.process.deliver(watch, () => open && callback());
      const unwatch = to.api.watch(path, query, (event) => {
        const heldUntil = Math.max(this.cutUntil, this.staleUntil.get(plural) ?? 0);
        dueAt = Math.max(dueAt, heldUntil, clock.now() + this.chance.between(1, 20));
        clock.after(dueAt - clock.now(), () => deliver(() => onEvent(event)));
      });
      const end = (error?: unknown) => {
        open = false;
        unwatch();
        cancel();
        this.watches.delete(watch);
        if (error) reject(error);
        else resolve();
      };
      const interrupt = (expired: boolean) =>
        deliver(() => {
          if (expired) onEvent({ type: 'ERROR', object: { code: 410, message: 'too old resource version' } });
          end(expired ? undefined : new Error('the watch broke'));
        });
      const watch = { plural, interrupt };
      const cancel = clock.after(Number(query.timeoutSeconds) * 1000, () => deliver(end));
      this.watches.add(watch);
      signal.addEventListener('abort', () => end(signal.reason));
    });
  }

  /** Of one resource, or of all. Some end with an error, and some because their version has expired. */
  breakWatches(only?: string) {
    for (const { plural, interrupt } of [...this.watches]) {
      if (plural === (only ?? plural)) interrupt(this.chance.odds(0.5));
    }
  }

  private faultOf({ method, path }: Call): CallFault | undefined {
    const { plural, name } = addressOf(path);
    const applies = (until: Map<string, number>) => this.world.clock.now() < (until.get(plural) ?? 0);
    if (method === 'GET' && applies(this.unreadableUntil)) return 'refusal';
    if (method === 'PATCH' && applies(this.lateUntil)) return 'late write';
    const isList = method === 'GET' && !name;
    return this.draw(method !== 'GET' && plural !== 'leases', `${method} ${plural}/${name ?? ''}`, isList);
  }

  private draw(isWrite: boolean, what: string, isList = false): CallFault | undefined {
    const { callFaults, faultRate } = this.world;
    if (this.replica.dead || callFaults.length === 0 || !this.chance.odds(isWrite ? faultRate : faultRate / 5)) return;
    const fault = this.chance.pick(callFaults);
    if (!isWrite && fault !== 'refusal' && fault !== 'slow call') return;
    const text = `${fault} on ${this.replica.name}'s ${what}`;
    if (fault === 'late write') this.replica.lag(text, LATEST_WRITE_MS);
    // An informer whose list is refused goes on serving what it has.
    else if (fault === 'slow call' || isList) this.replica.lag(text, 4000);
    else this.world.disturb(text, 4000);
    return fault;
  }

  private carry<T>(fault: CallFault | undefined, arrive: () => T | Promise<T>, signal: AbortSignal) {
    const { replica } = this;
    const { clock } = this.world;
    const delay = () => this.chance.between(1, fault === 'slow call' ? 2000 : 8);
    const answer = (callback: () => void) => clock.after(delay(), () => replica.process.deliver('reply', callback));
    return new Promise<T>((resolve, reject) => {
      const reset = () => reject(new Error('the connection was reset'));
      signal.addEventListener('abort', () => reject(signal.reason));
      if (replica.dead || clock.now() < this.cutUntil) return;
      if (this.to.gone) return void answer(reset);
      if (fault === 'late write') {
        clock.after(this.chance.between(50, this.chance.pick([1000, LATEST_WRITE_MS])), arrive);
        return void answer(reset);
      }
      clock.after(delay(), () => {
        const reply = arrive();
        if (fault === 'crash') replica.kill();
        else answer(fault === 'lost reply' ? reset : () => resolve(reply));
      });
    });
  }
}
