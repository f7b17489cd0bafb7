import type { Drain } from '../api/drain.js';
import type { Policy } from '../api/policy.js';
import type { Backends } from '../drainers/backend.js';
import type { KubeClient } from '../kube/client.js';
import type { Clusters } from '../kube/clusters.js';
import type { DrainPauses } from '../kube/drain-pauses.js';
import type { Causes } from '../providers/causes.js';
import type { MachineCache } from '../providers/machine-cache.js';
import type { NodeOwners } from '../providers/node-owners.js';
import type { PausedClusters } from '../providers/pauses.js';

/** What the gate reads to find out what a request would remove. */
export interface ResolveDeps {
  client: KubeClient;
  clusters: Clusters;
  policy: Policy;
  machineCache: MachineCache;
  causes: Causes;
  pauses: PausedClusters;
  /** Missing in a command. */
  drainPauses?: DrainPauses;
  owners: NodeOwners;
  backends: Backends;
  /** The Drains that name a Machine, by its UID. */
  drainsOfMachine: (uid: string) => Drain[];
  /** The Drains whose latest request had a cause, by the UID of the MachineSet. */
  drainsOfMachineSet: (uid: string) => Drain[];
}
