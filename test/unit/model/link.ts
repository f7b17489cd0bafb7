import type { OpenSearchCall, OpenSearchHttp } from '../../../src/drainers/statefulset/opensearch/http.js';
import type { Call, Query, Transport, WatchEvent } from '../../../src/kube/transport.js';
import { addressOf } from './cluster/api-server.js';
import type { World } from './world.js';

export const CALL_FAULTS = ['refusal', 'lost reply', 'late write', 'slow call', 'conflict', 'crash'] as const;
export type CallFault = (typeof CALL_FAULTS)[number];

/** Told of what a replica sends, as it sends it. May return what to call when the replica has its answer. */
export type Tap = (replica: string, call: Call) => (() => void) | void;

/** One replica's wires to the API server and to OpenSearch, with their delays and faults. */
export class Link implements Transport {
  /** Nothing more leaves a replica that was killed. What is on its way still arrives. */
  dead = false;
  /** Until then calls are lost and watches are silent. */
  cutUntil = 0;
  /** By resource: until then its watches deliver nothing. */
  readonly staleUntil = new Map<string, number>();
  readonly watches = new Set<(expired: boolean) => void>();
  private readonly chance;

  constructor(
    private readonly world: World,
    private readonly name: string,
    private readonly crash: () => void,
  ) {
    this.chance = world.chance(name);
  }

  send(call: Call, signal: AbortSignal) {
    const { api, store, taps } = this.world;
    const { plural, name } = addressOf(call.path);
    if (plural === 'events') return Promise.resolve(api.handle(this.name, call));
    const ends = this.dead ? [] : taps.map((tap) => tap(this.name, call));
    const fault = this.draw(call.method !== 'GET' && plural !== 'leases', `${call.method} ${plural}/${name ?? ''}`);
    const arrive = () => {
      const annotations = { touched: String(store.version) };
      if (fault === 'conflict' && name) store.patch('bystander', plural, name, { metadata: { annotations } });
      return fault === 'refusal' ? { status: 500, body: { message: 'etcd is busy' } } : api.handle(this.name, call);
    };
    return this.carry(fault, arrive, signal).finally(() => ends.forEach((end) => end?.()));
  }

  readonly http: OpenSearchHttp = {
    send: (call: OpenSearchCall, signal: AbortSignal) => {
      const drawn = this.draw(call.method === 'PUT', `${call.method} ${call.url.split('?')[0]} of data-*`);
      // OpenSearch has no conditional write, so nothing can defend against one that arrives after its successor.
      const fault = call.method === 'PUT' && (drawn === 'late write' || drawn === 'slow call') ? 'lost reply' : drawn;
      const arrive = () => (fault === 'refusal' ? { status: 503, text: '' } : this.world.askSearch(this.name, call));
      return this.carry(fault, arrive, signal);
    },
  };

  watch(path: string, query: Query, onEvent: (event: WatchEvent) => void, signal: AbortSignal) {
    const { api, clock, taps } = this.world;
    const { plural } = addressOf(path);
    for (const tap of taps) tap(this.name, { method: 'GET', path, query })?.();
    return new Promise<void>((resolve, reject) => {
      let [open, dueAt] = [true, 0];
      const unwatch = api.watch(path, query, (event) => {
        const heldUntil = Math.max(this.cutUntil, this.staleUntil.get(plural) ?? 0);
        dueAt = Math.max(dueAt, heldUntil, clock.now() + this.chance.between(1, 20));
        clock.after(dueAt - clock.now(), () => open && onEvent(event));
      });
      const end = (error?: unknown) => {
        open = false;
        unwatch();
        cancel();
        this.watches.delete(interrupt);
        if (error) reject(error);
        else resolve();
      };
      const interrupt = (expired: boolean) => {
        if (expired) onEvent({ type: 'ERROR', object: { code: 410, message: 'too old resource version' } });
        end(expired ? undefined : new Error('the watch broke'));
      };
      const cancel = clock.after(Number(query.timeoutSeconds) * 1000, end);
      this.watches.add(interrupt);
      signal.addEventListener('abort', () => end(signal.reason));
    });
  }

  private draw(isWrite: boolean, what: string): CallFault | undefined {
    const { callFaults, faultRate } = this.world;
    if (this.dead || callFaults.length === 0 || !this.chance.odds(isWrite ? faultRate : faultRate / 5)) return;
    const fault = this.chance.pick(callFaults);
    if (!isWrite && fault !== 'refusal' && fault !== 'slow call') return;
    this.world.disturb(`${fault} on ${this.name}'s ${what}`, fault === 'late write' ? 20_000 : 4000);
    return fault;
  }

  private carry<T>(fault: CallFault | undefined, arrive: () => T | Promise<T>, signal: AbortSignal) {
    const { clock } = this.world;
    const delay = () => this.chance.between(1, fault === 'slow call' ? 2000 : 8);
    return new Promise<T>((resolve, reject) => {
      const reset = () => reject(new Error('the connection was reset'));
      signal.addEventListener('abort', () => reject(signal.reason));
      if (this.dead || clock.now() < this.cutUntil) return;
      if (fault === 'late write') {
        clock.after(this.chance.between(50, this.chance.pick([1000, 20_000])), arrive);
        clock.after(delay(), reset);
        return;
      }
      clock.after(delay(), () => {
        const reply = arrive();
        if (fault === 'crash') this.crash();
        else clock.after(delay(), fault === 'lost reply' ? reset : () => resolve(reply));
      });
    });
  }
}
