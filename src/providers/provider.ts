import type { ClusterRef } from '../api/target.js';
import type { KubeObject } from '../api/object.js';
import type { LabelSelector } from '../api/selector.js';
import { parseDuration } from '../api/time.js';
import { type Resource, resource } from '../kube/resources.js';

export type Order = 'Random' | 'Newest' | 'Oldest';

/** The fields that draingate reads, over every provider and version. */
export interface MachineSpec {
  clusterName?: string;
  providerID?: string;
  nodeDrainTimeout?: string;
  deletion?: { nodeDrainTimeoutSeconds?: number };
  lifecycleHooks?: { preDrain?: unknown[] };
}

export interface Machine extends KubeObject {
  spec?: MachineSpec;
  status?: {
    nodeRef?: { name?: string };
    conditions?: { type: string; status: string; reason?: string }[];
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
  strategy?: { rollingUpdate?: { deletePolicy?: Order } };
  nodeDrainTimeout?: string;
  autoScaling?: unknown;
}

/** A MachineSet, a MachineDeployment or a NodePool. */
export interface Owner extends KubeObject {
  spec?: OwnerSpec;
}

/** Why a removal needs no drain. */
export interface Pass {
  reason: string;
  message: string;
}

/** How one Machine API orders, pins and describes its Machines. */
export interface Provider {
  group: string;
  pinAnnotation: string;
  isPinned(machine: Machine): boolean;
  /** Among Machines without a pin, the lowest goes first; `HEALTHY` ones go by the owner's order. */
  urgency(machine: Machine): number;
  /** The cluster whose kubeconfig reaches the Node, if that is not simply this one. */
  clusterOf(machine: Machine): ClusterRef | undefined;
  /** Why its deletion is none of draingate's business. */
  passOf(machine: Machine): Pass | undefined;
  /** Whether the Machine itself says that its Node has been deleted. */
  reportsNodeGone(machine: Machine): boolean;
  skipsVolumes(machine: Machine): boolean;
  /** The name of the MachineDeployment that the Machine belongs to. */
  deploymentOf(machine: Machine): string | undefined;
}

export const HEALTHY = 9;

export function machinesOf(apiVersion: string): Resource<Machine> {
  return resource<Machine>(apiVersion, 'machines');
}

export function hasAnnotation({ metadata }: KubeObject, key: string): boolean {
  return metadata.annotations?.[key] !== undefined;
}

/** In v1beta1 and on a NodePool a duration, in v1beta2 seconds. Zero means none. */
export function drainTimeoutOf(spec: MachineSpec | undefined): string | undefined {
  const seconds = spec?.deletion?.nodeDrainTimeoutSeconds;
  const timeout = seconds === undefined ? spec?.nodeDrainTimeout : `${seconds}s`;
  try {
    return timeout && parseDuration(timeout) > 0 ? timeout : undefined;
  } catch {
    // A negative or malformed one: its own controller does not honour it either.
    return undefined;
  }
}
