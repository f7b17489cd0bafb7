import type { ClusterRef } from '../api/target.js';
import type { KubeObject } from '../api/object.js';
import type { LabelSelector } from '../api/selector.js';
import { tryParseDuration } from '../api/time.js';
import { type Node, type Resource, resource } from '../kube/resources.js';

export type Order = 'Random' | 'Newest' | 'Oldest';

/** The fields that draingate reads, over every provider and version. */
export interface MachineSpec {
  clusterName?: string;
  providerID?: string;
  nodeDrainTimeout?: string;
  nodeVolumeDetachTimeout?: string;
  deletion?: { nodeDrainTimeoutSeconds?: number; nodeVolumeDetachTimeoutSeconds?: number };
  lifecycleHooks?: { preDrain?: unknown[] };
}

export interface MachineCondition {
  type: string;
  status: string;
  reason?: string;
}

export interface Machine extends KubeObject {
  spec?: MachineSpec;
  status?: {
    nodeRef?: { name?: string; uid?: string };
    conditions?: MachineCondition[];
    deletion?: { nodeDrainStartTime?: string; waitForNodeVolumeDetachStartTime?: string };
    authoritativeAPI?: string;
    failureReason?: string;
    failureMessage?: string;
    errorReason?: string;
    errorMessage?: string;
  };
}

export interface OwnerSpec {
  replicas?: number;
  selector?: LabelSelector;
  template?: { spec?: MachineSpec };
  deletePolicy?: Order;
  deletion?: { order?: Order };
  strategy?: { type?: string; rollingUpdate?: { deletePolicy?: Order } };
  rollout?: { strategy?: { type?: string } };
  paused?: boolean;
  clusterName?: string;
  nodeDrainTimeout?: string;
  autoScaling?: unknown;
}

/** A MachineSet, a MachineDeployment, a NodePool or a Cluster. */
export interface Owner extends KubeObject {
  spec?: OwnerSpec;
  status?: { authoritativeAPI?: string };
}

/** Why a removal needs no drain. */
export interface Pass {
  /** For break glass: the reason in the annotation. */
  givenReason?: string;
  reason: string;
  message: string;
}

/** How one Machine API orders, pins and describes its Machines. It leaves out the states that it does not have. */
export interface Provider {
  group: string;
  pinAnnotation: string;
  /** The annotation that keeps its Machine controller from draining. */
  excludeAnnotation: string;
  /** The account that deletes unhealthy Machines, if the Machines themselves do not show a failed health check. */
  healthCheckUser?: string;
  /** Among equal Machines its MachineSet controller chooses by name. Otherwise it chooses anew at every try. */
  breaksTiesByName: boolean;
  isPinned(machine: Machine): boolean;
  /** The lowest is deleted first. `HEALTHY` ones go by the owner's order. */
  urgency(machine: Machine, order: Order): number;
  /** The cluster whose kubeconfig reaches the Node, if that is not simply this one. */
  clusterOf(machine: Machine): ClusterRef | undefined;
  /** Why its deletion is none of draingate's business. */
  passOf(machine: Machine): Pass | undefined;
  /** Whether the cloud has announced that it takes the VM back. */
  isInterrupted(machine: Machine, node: Node | undefined): boolean;
  failsHealthCheck(machine: Machine): boolean;
  /** Whether its owner has been told to replace it. */
  isBeingRemediated?(machine: Machine): boolean;
  /** For a terminating Machine: whether its own controller has finished draining, or has given up. */
  isPastOwnDrain(machine: Machine, now: number): boolean;
  /** Whether it is deleted only to be created in another management cluster. */
  isBeingMoved?(machine: Machine): boolean;
  /** Whether the Machine itself says that its Node has been deleted. */
  reportsNodeGone?(machine: Machine): boolean;
  skipsVolumes?(machine: Machine): boolean;
  /** The name of the MachineDeployment that the Machine belongs to. */
  deploymentOf(machine: Machine): string | undefined;
}

export const HEALTHY = 9;

export function machinesOf(apiVersion: string): Resource<Machine> {
  return resource<Machine>(apiVersion, 'machines');
}

export function machineSetsOf(apiVersion: string): Resource<Owner> {
  return resource<Owner>(apiVersion, 'machinesets');
}

export function conditionOf({ status }: Machine, type: string): MachineCondition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

export function hasAnnotation({ metadata }: KubeObject, key: string): boolean {
  return metadata.annotations?.[key] !== undefined;
}

export function drainTimeoutOf(spec: MachineSpec | undefined): string | undefined {
  return timeoutOf(spec?.deletion?.nodeDrainTimeoutSeconds, spec?.nodeDrainTimeout);
}

export function volumeTimeoutOf(spec: MachineSpec | undefined): string | undefined {
  return timeoutOf(spec?.deletion?.nodeVolumeDetachTimeoutSeconds, spec?.nodeVolumeDetachTimeout);
}

/** In v1beta2 seconds, and elsewhere a duration. Zero means none. */
export function timeoutOf(seconds: number | undefined, duration: string | undefined): string | undefined {
  const timeout = seconds === undefined ? duration : `${seconds}s`;
  // A negative or malformed one is not honoured by its own controller either.
  return timeout && tryParseDuration(timeout) ? timeout : undefined;
}
