import type { Tap } from '../link.js';
import { Replicas } from '../replicas.js';
import type { World } from '../world.js';
import { Admission } from './admission.js';
import { ApiServer } from './api-server.js';
import { Store } from './store.js';

const CONTROL_EVERY_MS = 400;

/** One Kubernetes cluster. It has an installation of draingate if it has a policy. */
export class Cluster {
  readonly store;
  readonly api;
  readonly admission;
  readonly replicas;
  /** Told of what this cluster's replicas send, to whichever cluster. */
  readonly taps: Tap[] = [];
  /** It has been torn down. */
  gone = false;

  constructor(
    readonly world: World,
    readonly name: 'management' | 'workload',
  ) {
    this.store = new Store(world.clock, name);
    this.api = new ApiServer(this.store);
    this.admission = new Admission(this);
    this.replicas = new Replicas(this);
    this.store.onChange((change) => change.plural === 'leases' || world.trace.note(change));
  }

  get policy() {
    return this.store.get('drainpolicies', 'default')?.spec;
  }

  /** Calls back for as long as the cluster exists. */
  every(ms: number, callback: () => void) {
    this.world.clock.every(ms, () => this.gone || callback());
  }

  /** Runs a controller soon after a change to what it watches, and again for as long as it returns true. */
  control(watched: string[], reconcile: () => boolean, clusters: Cluster[] = [this]) {
    let due = false;
    const wake = () => {
      if (due) return;
      due = true;
      this.world.clock.after(CONTROL_EVERY_MS, () => {
        due = false;
        if (!this.gone && reconcile()) wake();
      });
    };
    for (const { store } of clusters) {
      store.onChange(({ plural }) => watched.includes(plural) && wake());
    }
    wake();
  }
}
