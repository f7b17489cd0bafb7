import { controllerOf, isTerminating, type OwnerReference } from '../../../api/object.js';
import type { LabelSelector } from '../../../api/selector.js';
import type { Reader } from '../../../kube/client.js';
import {
  type Pod,
  PODS,
  REPLICA_SETS,
  type ReplicaSet,
  STATEFUL_SETS,
  type StatefulSet,
} from '../../../kube/resources.js';
import { isFinished, isServing, trimPod } from '../pods.js';

export interface Workload {
  /** How many pods it should have. */
  wanted: number;
  /** How many have a node, and have not been evicted. */
  placed: number;
  /** The UIDs of its ready pods. */
  serving: string[];
}

type Owner = Partial<OwnerReference>;

function readSet(
  client: Reader,
  namespace: string | undefined,
  { apiVersion, kind, name = '' }: Owner,
): Promise<ReplicaSet | StatefulSet | undefined> | undefined {
  const ref = { namespace, name };
  if (apiVersion !== 'apps/v1') return undefined;
  if (kind === 'ReplicaSet') return client.get(REPLICA_SETS, ref);
  return kind === 'StatefulSet' ? client.get(STATEFUL_SETS, ref) : undefined;
}

/** The pods of a controller, by live reads. */
export async function readWorkload(
  client: Reader,
  namespace: string | undefined,
  owner: Owner = {},
): Promise<Workload> {
  const { spec } = (await readSet(client, namespace, owner)) ?? {};
  const labelSelector = spec?.selector as LabelSelector | undefined;
  const { items } = await client.list(PODS, { namespace, labelSelector }, trimPod);
  const own = items.filter((other) => controllerOf(other)?.uid === owner.uid && !isFinished(other));
  const placed = own.filter((other) => other.spec?.nodeName && !isTerminating(other));
  return {
    wanted: spec?.replicas ?? own.length,
    placed: placed.length,
    serving: own.filter(isServing).map(({ metadata }) => metadata.uid),
  };
}

/** The UIDs of the controllers that have a pod for which the scheduler has found no node. */
export async function readUnschedulable(client: Reader): Promise<Set<string | undefined>> {
  const ownerIfUnschedulable = (pod: Pod): string[] => {
    const isRefused = pod.status?.conditions?.some(
      ({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable',
    );
    return isRefused && !isTerminating(pod) ? [controllerOf(pod)?.uid ?? ''] : [];
  };
  const { items } = await client.list(
    PODS,
    { fieldSelector: 'spec.nodeName=,status.phase=Pending' },
    ownerIfUnschedulable,
  );
  return new Set(items.flat());
}
