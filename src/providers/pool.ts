import { controllerOf } from '../api/object.js';
import type { KubeClient } from '../kube/client.js';
import { drainTimeoutOf, type Machine, type Owner, type OwnerSpec, type Pass } from './provider.js';

/** A kind of object with a replica count of Machines, such as a MachineSet. */
export interface PoolKind {
  group: string;
  plural: string;
  kind: string;
  /** Whether this spec leaves the replica count to an autoscaler, which is no scale-down. */
  isAutoscaled(spec: OwnerSpec): boolean;
  /** Why scaling down or deleting this pool needs no drain. */
  passOf(client: KubeClient, pool: Owner): Promise<Pass | undefined>;
  /** Whether its controller is replacing its Machines, and so chooses anew which of them go. */
  isRollingOut(client: KubeClient, pool: Owner, machines: readonly Machine[], sets: readonly Owner[]): Promise<boolean>;
  /** The API version of its Machines. Nothing if that API is not served. */
  machineApiVersion(client: KubeClient, poolApiVersion: string): Promise<string | undefined>;
  /** Where its Machines are. `cached` gives the Machines of all namespaces. */
  namespacesOf(pool: Owner, cached: () => Machine[]): string[];
  /** Its own Machines, among those that match its selector. */
  machinesIn(pool: Owner, candidates: readonly Machine[], sets: readonly Owner[]): Machine[];
  /** The drain timeout that this spec gives its Machines. */
  drainTimeoutOf(spec: OwnerSpec | undefined): string | undefined;
}

/** A pool that controls its Machines in its own namespace, directly or through MachineSets. */
export function controllingPool(group: string, plural: string, kind: string): PoolKind {
  return {
    group,
    plural,
    kind,
    isAutoscaled: () => false,
    passOf: () => Promise.resolve(undefined),
    isRollingOut: () => Promise.resolve(false),
    machineApiVersion: (_client, poolApiVersion) => Promise.resolve(poolApiVersion),
    namespacesOf: ({ metadata }) => [metadata.namespace ?? ''],
    drainTimeoutOf: (spec) => drainTimeoutOf(spec?.template?.spec),

    machinesIn({ metadata: { uid }, spec }, candidates, sets) {
      const ownSets = sets.filter((set) => controllerOf(set)?.uid === uid);
      const controllers = new Set([uid, ...ownSets.map(({ metadata }) => metadata.uid)]);
      const hasSelector = Object.keys(spec?.selector?.matchLabels ?? {}).length > 0;
      return candidates.filter((machine) => {
        const controller = controllerOf(machine);
        // A Machine that the selector matches and nobody controls is about to be adopted.
        return controller ? controllers.has(controller.uid) : hasSelector;
      });
    },
  };
}
