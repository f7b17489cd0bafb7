// OpenShift can keep a Machine or MachineSet in both APIs, under one name. One is authoritative. The other is its mirror:
// it gets copies of the annotations, its own controller leaves it alone, and deleting either deletes both.
import type { KubeObject } from '../../api/object.js';
import type { KubeClient } from '../../kube/client.js';
import { resource } from '../../kube/resources.js';
import { clusterApi } from '../cluster-api/provider.js';
import type { Owner, Pass } from '../provider.js';
import { openShift } from './provider.js';

const MACHINE_API = { apiVersion: `${openShift.group}/v1beta1`, namespace: 'openshift-machine-api' };
const CLUSTER_API_NAMESPACE = 'openshift-cluster-api';

type Mirrored = KubeObject & { status?: { authoritativeAPI?: string } };

/** The authoritative object, if this one is only its mirror. */
export async function originalOf<T extends Mirrored>(
  client: KubeClient,
  plural: string,
  { apiVersion = '', metadata: { namespace, name }, status }: T,
): Promise<T | undefined> {
  if (apiVersion.startsWith(`${clusterApi.group}/`)) {
    if (namespace !== CLUSTER_API_NAMESPACE) return undefined;
    const other = await client.get(resource<T>(MACHINE_API.apiVersion, plural), { ...MACHINE_API, name });
    return other?.status?.authoritativeAPI === 'ClusterAPI' ? undefined : other;
  }
  if (namespace !== MACHINE_API.namespace || status?.authoritativeAPI !== 'ClusterAPI') return undefined;
  const served = await client.preferredVersion(clusterApi.group);
  return served ? client.get(resource<T>(served, plural), { namespace: CLUSTER_API_NAMESPACE, name }) : undefined;
}

export async function mirroredSetPass(client: KubeClient, set: Owner): Promise<Pass | undefined> {
  if (!(await originalOf(client, 'machinesets', set))) return undefined;
  return { reason: 'Mirror', message: 'it mirrors a MachineSet of the other Machine API, which is gated' };
}
