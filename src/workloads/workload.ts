// A workload is the pods of one controller. These are the predicates on it; read.ts reads it.
import { memoized } from '../api/map.js';
import { controllerOf, isTerminating, type OwnerReference } from '../api/object.js';
import { instant } from '../api/time.js';
import { isServing } from '../kube/pods.js';
import type { Pod } from '../kube/resources.js';
import { HASH_LABEL, releaseOf } from './surge.js';

/** Pods below this priority only fill room that nothing else wants. No autoscaler adds a node for them. */
const LOWEST_SERVICE_PRIORITY = -10;

export interface WorkloadRef extends Omit<OwnerReference, 'uid'> {
  namespace: string;
  /** The same for all pods of the workload. */
  key: string;
  /** The `pod-template-hash` of a Deployment's ReplicaSet. */
  hash?: string;
}

/** As much of a pod as its siblings' drains need. */
export interface Replica {
  uid: string;
  name: string;
  node?: string;
  terminating: boolean;
  /** Ready, and not terminating. */
  serving: boolean;
  /** Serving for the workload's `minReadySeconds`. */
  available: boolean;
  /** What the scheduler says, if it has found no node. */
  unschedulable?: string;
  /** Kept while it has no node. */
  pod?: Pod;
}

export interface Workload {
  ref: WorkloadRef;
  /** How many pods it should have. */
  wanted: number;
  /** Those that have not finished. */
  replicas: Replica[];
  minReadySeconds: number;
  /** The Deployment that owns the ReplicaSet. */
  deployment?: string;
  /** Why its controller cannot create pods, if it says so. */
  failure?: string;
}

export function refTo(namespace: string, owner: Omit<OwnerReference, 'uid'>, hash?: string): WorkloadRef {
  const { apiVersion, kind, name } = owner;
  const key = `${namespace}/${kind}/${name}`;
  return { namespace, apiVersion, kind, name, key, hash: kind === 'ReplicaSet' ? hash : undefined };
}

/** A pod that a surge has released still belongs to its ReplicaSet. */
export const workloadRefOf = memoized((pod: Pod): WorkloadRef | undefined => {
  const { namespace = '', labels } = pod.metadata;
  const released = releaseOf(pod);
  if (released)
    return refTo(namespace, { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: released.replicaSet }, released.hash);
  const owner = controllerOf(pod);
  return owner && refTo(namespace, owner, labels?.[HASH_LABEL]);
});

export function isFiller(priority = 0): boolean {
  return priority < LOWEST_SERVICE_PRIORITY;
}

/** Whether a drain keeps a pod of this controller available. A Job serves nobody, and a helper follows the pod that owns it. */
export function isService(ownerKind: string | undefined, priority: number | undefined): boolean {
  return ownerKind !== 'Job' && ownerKind !== 'Pod' && !isFiller(priority);
}

/** The workload that a drain keeps available while it moves this pod. */
export function serviceOf(pod: Pod): WorkloadRef | undefined {
  const ref = workloadRefOf(pod);
  return isService(ref?.kind, pod.spec?.priority) ? ref : undefined;
}

export function replicaOf(pod: Pod, minReadySeconds: number, now: number): Replica {
  const { metadata, spec, status } = pod;
  const conditionOf = (wanted: string): NonNullable<NonNullable<Pod['status']>['conditions']>[number] | undefined =>
    status?.conditions?.find(({ type }) => type === wanted);
  const serving = isServing(pod);
  // The time of a condition is cut to the second, so the pod may have turned Ready up to a second later.
  const isSettled =
    minReadySeconds === 0 ||
    now >= instant(conditionOf('Ready')?.lastTransitionTime ?? undefined) + (minReadySeconds + 1) * 1000;
  const scheduled = spec?.nodeName ? undefined : conditionOf('PodScheduled');
  return {
    uid: metadata.uid,
    name: metadata.name,
    node: spec?.nodeName,
    terminating: isTerminating(pod),
    serving,
    available: serving && isSettled,
    unschedulable: scheduled?.reason === 'Unschedulable' ? (scheduled.message ?? '') : undefined,
    pod: spec?.nodeName ? undefined : pod,
  };
}

/** It has a node, and has not been evicted. */
export function isPlaced({ node, terminating }: Replica): boolean {
  return node !== undefined && !terminating;
}

export function isUnschedulable({ unschedulable, terminating }: Replica): boolean {
  return unschedulable !== undefined && !terminating;
}
