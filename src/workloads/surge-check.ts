// Whether a pod may get its replacement first.
import { uniq } from 'es-toolkit';
import { matches } from '../api/selector.js';
import { CONCURRENT_READS, type Reader } from '../kube/client.js';
import { CLAIMS, type Deployment, DEPLOYMENTS, type Pod, SERVICES } from '../kube/resources.js';
import { HASH_LABEL } from './surge.js';
import type { Workload } from './workload.js';

const SHARED_ACCESS_MODES = ['ReadWriteMany', 'ReadOnlyMany'];

interface InNamespace {
  deployments: (Deployment | undefined)[];
  selectors: Record<string, string>[];
}

/** Many are read by a list. */
async function readDeployments(
  client: Reader,
  namespace: string,
  names: string[],
): Promise<InNamespace['deployments']> {
  if (names.length <= CONCURRENT_READS)
    return Promise.all(names.map((name) => client.get(DEPLOYMENTS, { namespace, name })));
  const trim = (item: Deployment): Deployment[] => (names.includes(item.metadata.name) ? [item] : []);
  return (await client.list(DEPLOYMENTS, { namespace }, trim)).items.flat();
}

/** A surge takes that label off, so a Service that selects it would lose the pod. `kubectl expose pod` makes such Services. */
async function readSelectorsOnHash(client: Reader, namespace: string): Promise<Record<string, string>[]> {
  const { items } = await client.list(SERVICES, { namespace }, ({ spec }) => spec?.selector ?? {});
  return items.filter((selector) => HASH_LABEL in selector);
}

function rollsOutBySurge(deployment: Deployment | undefined): boolean {
  const { type, rollingUpdate } = deployment?.spec?.strategy ?? {};
  return type === 'RollingUpdate' && Number.parseInt(String(rollingUpdate?.maxSurge)) !== 0;
}

async function canShareVolumes(client: Reader, { metadata: { namespace }, spec }: Pod): Promise<boolean> {
  for (const { persistentVolumeClaim } of spec?.volumes ?? []) {
    if (!persistentVolumeClaim) continue;
    const claim = await client.get(CLAIMS, { namespace, name: persistentVolumeClaim.claimName });
    if (!claim?.spec?.accessModes?.some((mode) => SHARED_ACCESS_MODES.includes(mode))) return false;
  }
  return true;
}

/** Reads what these workloads share, and returns the check for one of their pods. */
export async function readSurgeCheck(
  client: Reader,
  workloads: readonly Workload[],
): Promise<(pod: Pod, workload: Workload) => Promise<boolean>> {
  const readNamespace = async (namespace: string): Promise<[string, InNamespace]> => {
    const names = workloads.flatMap(({ ref, deployment }) => (ref.namespace === namespace && deployment) || []);
    const [deployments, selectors] = await Promise.all([
      readDeployments(client, namespace, names),
      readSelectorsOnHash(client, namespace),
    ]);
    return [namespace, { deployments, selectors }];
  };
  const byNamespace = new Map(await Promise.all(uniq(workloads.map(({ ref }) => ref.namespace)).map(readNamespace)));
  return async (pod, { ref, deployment }) => {
    const { deployments = [], selectors = [] } = byNamespace.get(ref.namespace) ?? {};
    return (
      rollsOutBySurge(deployments.find((each) => each?.metadata.name === deployment)) &&
      !selectors.some((matchLabels) => matches({ matchLabels }, pod.metadata.labels)) &&
      canShareVolumes(client, pod)
    );
  };
}
