import type { OpenSearchCall } from '../../../src/drainers/statefulset/opensearch/http.js';
import { StandInCluster } from '../../sandbox/opensearch-stand-in.js';
import { Chance } from './chance.js';
import { Admission } from './cluster/admission.js';
import { ApiServer } from './cluster/api-server.js';
import { Store } from './cluster/store.js';
import type { CallFault, Tap } from './link.js';
import type { Product } from './product.js';
import { Replicas } from './replicas.js';
import { Trace } from './trace.js';
import { VirtualClock } from './virtual-clock.js';

const CONTROL_EVERY_MS = 400;

export interface Violation {
  promise: number;
  /** The node or member that it is about. */
  subject: string;
  message: string;
}

/** Everything that exists in one schedule. */
export class World {
  readonly clock;
  readonly store;
  readonly api;
  readonly trace;
  readonly admission;
  readonly replicas;
  readonly search = new StandInCluster();
  readonly taps: Tap[] = [];
  /** Told of each change that draingate makes to the excluded IDs. */
  readonly searchTaps: ((before: string[], after: string[]) => void)[] = [];
  /** How often each notable thing happened, to show that the schedules reach it. */
  readonly seen = new Map<string, number>();
  callFaults: readonly CallFault[] = [];
  faultRate = 0;
  violation?: Violation;
  private disturbedUntil = 0;

  constructor(
    readonly seed: number,
    readonly product: Product,
  ) {
    this.clock = new VirtualClock(this.chance('jitter').next);
    this.store = new Store(this.clock);
    this.api = new ApiServer(this.store);
    this.trace = new Trace(this.clock);
    this.admission = new Admission(this);
    this.replicas = new Replicas(this);
    this.store.onChange((change) => change.plural === 'leases' || this.trace.note(change));
  }

  get policy() {
    return this.store.get('drainpolicies', 'default').spec;
  }

  chance(stream: string) {
    return new Chance(this.seed, stream);
  }

  count(what: string) {
    this.seen.set(what, (this.seen.get(what) ?? 0) + 1);
  }

  violate(promise: number, subject: string, message: string) {
    this.violation ??= { promise, subject, message };
  }

  /** Records a fault, and for how long it may hold draingate up. */
  disturb(fault: string, ms: number) {
    this.trace.note(`FAULT ${fault}`, !fault.includes(' on '));
    this.count('fault');
    this.disturbedUntil = Math.max(this.disturbedUntil, this.clock.now() + ms);
  }

  /** For how long a thing has been so with no fault to excuse it. Only promises about time ask this. */
  calmSince(time: number) {
    return this.clock.now() - Math.max(time, this.disturbedUntil);
  }

  /** Runs a controller soon after a change to what it watches, and again for as long as it returns true. */
  control(watched: string[], reconcile: () => boolean) {
    let due = false;
    const wake = () => {
      if (due) return;
      due = true;
      this.clock.after(CONTROL_EVERY_MS, () => {
        due = false;
        if (reconcile()) wake();
      });
    };
    this.store.onChange(({ plural }) => watched.includes(plural) && wake());
    wake();
  }

  askSearch(by: string, call: OpenSearchCall) {
    const before = this.search.excluded();
    const reply = this.search.send(call);
    if (call.method === 'PUT') {
      this.trace.note(`${by} changes the exclusions from [${before}] to [${this.search.excluded()}]`);
      for (const tap of this.searchTaps) tap(before, this.search.excluded());
    }
    return reply;
  }
}
