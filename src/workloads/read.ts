import { controllerOf } from '../api/object.js';
import type { LabelSelector } from '../api/selector.js';
import { CONCURRENT_READS, type Reader } from '../kube/client.js';
import {
  type Deployment,
  DEPLOYMENTS,
  type Pod,
  PODS,
  REPLICA_SETS,
  type ReplicaSet,
  STATEFUL_SETS,
  type StatefulSet,
} from '../kube/resources.js';
import { isFinished, trimPod } from '../kube/pods.js';
import { HASH_LABEL } from './surge.js';
import { replicaOf, type Workload, type WorkloadRef } from './workload.js';

type PodSet = ReplicaSet | StatefulSet;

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

/**
 * Starts live reads of these workloads, and returns them by key. It lists the pods, because a set's status may still
 * count one that has been released or evicted. Many Deployments of one namespace share two lists.
 */
export function readWorkloads(client: Reader, refs: readonly WorkloadRef[]): Map<string, Promise<Workload>> {
  const lists = new Map<string, Promise<unknown>>();
  const once = <T>(key: unknown[], read: () => Promise<T>): Promise<T> => {
    const text = JSON.stringify(key);
    if (!lists.has(text)) lists.set(text, read());
    return lists.get(text) as Promise<T>;
  };
  const listPods = (namespace: string, labelSelector?: LabelSelector): Promise<Pod[]> =>
    once(['pods', namespace, labelSelector], async () => {
      return (await client.list(PODS, { namespace, labelSelector }, trimPod)).items;
    });
  const hashesByNamespace = new Map<string, string[]>();
  for (const { namespace, hash } of refs) {
    if (hash) hashesByNamespace.set(namespace, [...(hashesByNamespace.get(namespace) ?? []), hash]);
  }

  const readParts = async (ref: WorkloadRef): Promise<[PodSet | undefined, Pod[]]> => {
    const { namespace, hash } = ref;
    if (!hash) {
      const set = await readSet(client, ref);
      return [set, await listPods(namespace, set?.spec?.selector as LabelSelector | undefined)];
    }
    const values = hashesByNamespace.get(namespace) ?? [];
    if (values.length <= CONCURRENT_READS)
      return Promise.all([readSet(client, ref), listPods(namespace, { matchLabels: { [HASH_LABEL]: hash } })]);
    const labelSelector: LabelSelector = { matchExpressions: [{ key: HASH_LABEL, operator: 'In', values }] };
    const [sets, pods] = await once(['together', namespace], () =>
      Promise.all([client.list(REPLICA_SETS, { namespace, labelSelector }), listPods(namespace, labelSelector)]),
    );
    return [sets.items.find(({ metadata }) => metadata.name === ref.name), pods];
  };
  const read = async (ref: WorkloadRef): Promise<Workload> =>
    workloadFrom(ref, ...(await readParts(ref)), client.clock.now());
  return new Map(refs.map((ref) => [ref.key, read(ref)]));
}

export function readWorkload(client: Reader, ref: WorkloadRef): Promise<Workload> {
  return readWorkloads(client, [ref]).get(ref.key) as Promise<Workload>;
}

/** Returns a lookup of the workloads' Deployments. Many of one namespace are read by a list. */
export async function readDeployments(
  client: Reader,
  workloads: readonly Workload[],
): Promise<(workload: Workload) => Deployment | undefined> {
  const reads = [...new Set(workloads.map(({ ref }) => ref.namespace))].map(async (namespace) => {
    const names = workloads.flatMap(({ ref, deployment }) => (ref.namespace === namespace && deployment) || []);
    if (names.length <= CONCURRENT_READS)
      return Promise.all(names.map((name) => client.get(DEPLOYMENTS, { namespace, name })));
    const trim = (item: Deployment): Deployment[] => (names.includes(item.metadata.name) ? [item] : []);
    return (await client.list(DEPLOYMENTS, { namespace }, trim)).items.flat();
  });
  const all = (await Promise.all(reads)).flat();
  return ({ ref, deployment }) =>
    all.find((each) => each?.metadata.namespace === ref.namespace && each.metadata.name === deployment);
}
