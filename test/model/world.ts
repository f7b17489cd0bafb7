import type { HttpCall } from '../../src/drainers/statefulset/http-client.js';
import { StandInCluster } from '../sandbox/opensearch-stand-in.js';
import { Chance } from './chance.js';
import { Cluster } from './cluster/cluster.js';
import type { CallFault } from './link.js';
import type { Product } from './product.js';
import type { Replica } from './replicas.js';
import { Trace } from './trace.js';
import { VirtualClock } from './virtual-clock.js';

export interface Violation {
  promise: number;
  /** The node or member that it is about. */
  subject: string;
  message: string;
}

/** Everything that exists in one schedule. */
export class World {
  /** True time, which the API servers and the oracle use. No replica can read it. */
  readonly clock;
  readonly trace;
  /** It has draingate, the Machines and the StatefulSet. */
  readonly management;
  /** In some schedules the Machines' Nodes are in this second cluster. */
  workload?: Cluster;
  /** Every replica that has ever run, by the name under which it writes. */
  readonly replicas = new Map<string, Replica>();
  readonly search = new StandInCluster();
  /** Told of each change that draingate makes to the excluded IDs. */
  readonly searchTaps: ((before: string[], after: string[]) => void)[] = [];
  /** How often each notable thing happened, to show that the schedules reach it. */
  readonly seen = new Map<string, number>();
  callFaults: readonly CallFault[] = [];
  faultRate = 0;
  maxSkewMs = 0;
  violation?: Violation;
  private disturbedUntil = 0;

  constructor(
    readonly seed: number,
    readonly product: Product,
  ) {
    this.clock = new VirtualClock();
    this.trace = new Trace(this.clock);
    this.management = new Cluster(this, 'management');
  }

  /** Those that have not been torn down. */
  get clusters() {
    return this.workload && !this.workload.gone ? [this.management, this.workload] : [this.management];
  }

  get installations() {
    return this.clusters.filter(({ policy }) => policy);
  }

  /** The workload cluster's Nodes are named w0, w1 and so on. */
  clusterOf(node: string) {
    return node.startsWith('w') ? this.workload! : this.management;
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

  askSearch(by: string, call: HttpCall) {
    const before = this.search.excluded();
    const reply = this.search.send(call);
    if (call.method === 'PUT') {
      this.trace.note(`${by} changes the exclusions from [${before}] to [${this.search.excluded()}]`);
      for (const tap of this.searchTaps) tap(before, this.search.excluded());
    }
    return reply;
  }
}
