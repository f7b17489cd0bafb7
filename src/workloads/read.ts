import { controllerOf } from '../api/object.js';
import type { LabelSelector } from '../api/selector.js';
import { CONCURRENT_READS, type Reader } from '../kube/client.js';
import { type Pod, PODS, REPLICA_SETS, type ReplicaSet, STATEFUL_SETS, type StatefulSet } from '../kube/resources.js';
import { isFinished, trimPod } from '../kube/pods.js';
import { HASH_LABEL } from './surge.js';
import { replicaOf, type Workload, type WorkloadRef } from './workload.js';

type PodSet = ReplicaSet | StatefulSet;
type SetAndPods = { set: PodSet; pods: Pod[] };

async function readSet(client: Reader, ref: WorkloadRef): Promise<PodSet | undefined> {
  if (ref.apiVersion !== 'apps/v1') return undefined;
  if (ref.kind === 'ReplicaSet') return client.get(REPLICA_SETS, ref);
  return ref.kind === 'StatefulSet' ? client.get(STATEFUL_SETS, ref) : undefined;
}

function workloadFrom(ref: WorkloadRef, set: PodSet | undefined, pods: readonly Pod[], now: number): Workload {
  const isOwn = (pod: Pod): boolean => {
    const owner = controllerOf(pod);
    return owner?.name === ref.name && owner.kind === ref.kind && !isFinished(pod);
  };
  const minReadySeconds = set?.spec?.minReadySeconds ?? 0;
  const replicas = pods.filter(isOwn).map((pod) => replicaOf(pod, minReadySeconds, now));
  const owner = set && controllerOf(set);
  return {
    ref,
    replicas,
    minReadySeconds,
    wanted: set?.spec?.replicas ?? replicas.length,
    deployment: owner?.kind === 'Deployment' ? owner.name : undefined,
    failure: set?.status?.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message,
  };
}

async function listPodsIn(client: Reader, namespace: string, labelSelector?: LabelSelector): Promise<Pod[]> {
  return (await client.list(PODS, { namespace, labelSelector }, trimPod)).items;
}

/** Reads many ReplicaSets and their pods in two calls. Returns them by the ReplicaSet's name. */
async function listByHashes(client: Reader, namespace: string, hashes: string[]): Promise<Map<string, SetAndPods>> {
  const labelSelector: LabelSelector = {
    matchExpressions: [{ key: HASH_LABEL, operator: 'In', values: [...new Set(hashes)] }],
  };
  const listing = client.list(REPLICA_SETS, { namespace, labelSelector });
  const [sets, pods] = await Promise.all([listing, listPodsIn(client, namespace, labelSelector)]);
  const byName = new Map(sets.items.map((set): [string, SetAndPods] => [set.metadata.name, { set, pods: [] }]));
  for (const pod of pods) byName.get(controllerOf(pod)?.name ?? '')?.pods.push(pod);
  return byName;
}

/**
 * Starts live reads of these workloads, and returns them by key. It lists the pods, because a set's status may still
 * count one that has been released or evicted. Many Deployments of one namespace share two lists.
 */
export function readWorkloads(client: Reader, refs: readonly WorkloadRef[]): Map<string, Promise<Workload>> {
  const reads = new Map<string, Promise<Workload>>();
  for (const namespace of new Set(refs.map((ref) => ref.namespace))) {
    const inNamespace = refs.filter((ref) => ref.namespace === namespace);
    const hashes = inNamespace.flatMap(({ hash }) => hash ?? []);
    const together = hashes.length > CONCURRENT_READS ? listByHashes(client, namespace, hashes) : undefined;
    let allPods: Promise<Pod[]> | undefined;
    const read = async (ref: WorkloadRef): Promise<Workload> => {
      const listed = ref.hash ? (await together)?.get(ref.name) : undefined;
      const set = listed?.set ?? (await readSet(client, ref));
      // An operator's selector is not known, so its pods are found among all those of the namespace.
      const selector = set?.spec?.selector as LabelSelector | undefined;
      const pods =
        listed?.pods ??
        (selector ? listPodsIn(client, namespace, selector) : (allPods ??= listPodsIn(client, namespace)));
      return workloadFrom(ref, set, await pods, client.clock.now());
    };
    for (const ref of inNamespace) reads.set(ref.key, read(ref));
  }
  return reads;
}

export function readWorkload(client: Reader, ref: WorkloadRef): Promise<Workload> {
  return readWorkloads(client, [ref]).get(ref.key) as Promise<Workload>;
}
