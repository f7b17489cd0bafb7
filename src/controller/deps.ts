import type { AuditRecord } from '../api/audit-record.js';
import type { DrainPolicy } from '../api/policy.js';
import type { EnforcementWatch } from '../audit/enforcement.js';
import type { Events } from '../audit/events.js';
import type { Metrics } from '../audit/metrics.js';
import type { KubeClient } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import type { Machines } from '../providers/machines.js';
import type { ResolveDeps } from '../requests/deps.js';
import type { ScaleDowns } from '../requests/scale-downs.js';
import type { RuleDeps } from '../rules/deps.js';
import type { LeavingTaints } from './leaving-taints.js';

/** What the coordinator works with, for one term of the Lease. */
export interface ControllerDeps
  extends Omit<ResolveDeps, 'policy' | 'drainPauses' | 'clusters' | 'owners' | 'backends'>, RuleDeps {
  /** It checks the Lease before every write, and its signal aborts when the term ends. So do the drainers' clients. */
  client: KubeClient;
  machines: Machines;
  policies: Informer<DrainPolicy>;
  enforcement: EnforcementWatch;
  /** The open AuditRecords. */
  records: Informer<AuditRecord>;
  /** Why the caches cannot be trusted, if they cannot. */
  syncError: () => string | undefined;
  scaleDowns: ScaleDowns;
  leavingTaints: LeavingTaints;
  nextSequence: () => number;
  events: Events;
  metrics: Metrics;
}
