import type { Logger } from 'pino';
import type { Drain } from '../api/drain.js';
import type { Events } from '../audit/events.js';
import type { Drainers } from '../drainers/drainer.js';
import type { DrainPauses } from '../kube/drain-pauses.js';
import type { Informer } from '../kube/informer.js';
import type { PolicySource } from '../kube/policy-source.js';
import type { ResolveDeps } from '../requests/deps.js';
import type { RequestRecorder } from '../requests/recorder.js';
import type { SequenceCounter } from '../requests/sequence.js';
import type { LocalDataCheck } from '../rules/local-data.js';
import type { ReservationStore } from '../rules/store.js';

/** What the gate works with. */
export interface GateDeps extends Omit<ResolveDeps, 'policy'> {
  drains: Informer<Drain>;
  drainers: Drainers;
  drainPauses: DrainPauses;
  localData: LocalDataCheck;
  reservations: ReservationStore;
  recorder: RequestRecorder;
  sequence: SequenceCounter;
  policy: PolicySource;
  events: Events;
  log: Logger;
  /** Why this replica's caches cannot be trusted, if they cannot. */
  syncError: () => string | undefined;
}
