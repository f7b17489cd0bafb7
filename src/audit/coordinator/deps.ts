import type { Logger } from 'pino';
import type { AuditRecord } from '../../api/audit-record.js';
import type { Drain } from '../../api/drain.js';
import type { Roll } from '../../api/roll.js';
import type { ClusterRef, Target } from '../../api/target.js';
import type { KubeClient } from '../../kube/client.js';
import type { Clusters } from '../../kube/clusters.js';
import type { Informer } from '../../kube/informer.js';
import type { PolicySource } from '../../kube/policy-source.js';
import type { Node } from '../../kube/resources.js';
import type { EnforcementWatch } from '../enforcement.js';
import type { RecordWriter } from '../records/writer.js';
import type { Trail } from '../trail.js';
import type { Attempts } from './attempts.js';

/** What the coordinator's part in the audit trail works with, for one term of the Lease. */
export interface UpkeepDeps {
  client: KubeClient;
  clusters: Clusters;
  drains: Informer<Drain>;
  rolls: Informer<Roll>;
  /** Those with the open label. */
  records: Informer<AuditRecord>;
  nodes: {
    all(cluster: ClusterRef | undefined): Promise<Node[]>;
    /** Nothing if that very Node has gone. */
    find(target: Target, uid: string): Promise<Node | undefined>;
  };
  hasAutoscalerTaint: (node: Node) => boolean;
  policy: PolicySource;
  enforcement: EnforcementWatch;
  trail: Trail;
  writer: RecordWriter;
  attempts: Attempts;
  log: Logger;
}
