import type { Logger } from 'pino';
import type { Drain } from '../api/drain.js';
import type { Drainers } from '../drainers/drainer.js';
import type { KubeClient } from '../kube/client.js';
import type { DrainPauses } from '../kube/drain-pauses.js';
import type { Informer } from '../kube/informer.js';
import type { PolicySource } from '../kube/policy-source.js';
import type { LocalDataCheck } from './local-data.js';
import type { ReservationStore } from './store.js';

/** What it takes to hold a removal to the policy, in the gate and in the coordinator alike. */
export interface RuleDeps {
  client: KubeClient;
  drains: Informer<Drain>;
  drainers: Drainers;
  drainPauses: DrainPauses;
  localData: LocalDataCheck;
  reservations: ReservationStore;
  policy: PolicySource;
  log: Logger;
}
