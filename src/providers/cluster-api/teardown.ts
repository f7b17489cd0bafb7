import type { Blocker } from '../../api/blocker.js';
import type { Drain } from '../../api/drain.js';
import type { KubeClient } from '../../kube/client.js';
import { resource } from '../../kube/resources.js';
import { clusterApi } from './provider.js';

/**
 * Whether a workload cluster that cannot be reached is gone for good. Call it only for a Drain with no live Machine.
 * Deleting the Cluster's namespace also takes away the right to read its Secret, so the Cluster itself is asked for.
 */
export async function isClusterGone(client: KubeClient, { spec, status }: Drain, error: Blocker): Promise<boolean> {
  const { cluster } = spec.target;
  if (!cluster) return false;
  // A gate creates the Drain of another cluster's Node only for a Machine, even if it then fails to record which.
  const isUnrecorded = spec.origin === 'Denial' && !status?.lastRequest;
  const hadMachine = status?.machine !== undefined || isUnrecorded;
  if (hadMachine && error.reason === 'SecretMissing') return true;
  const lostSecret = status?.uid !== undefined && ['SecretMissing', 'SecretForbidden'].includes(error.reason);
  if (!hadMachine && !lostSecret) return false;
  const apiVersion = await client.preferredVersion(clusterApi.group);
  return apiVersion !== undefined && !(await client.get(resource(apiVersion, 'clusters'), cluster));
}
