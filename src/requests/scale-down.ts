import { PIN_VALUE } from '../api/names.js';
import { controllerOf, isTerminating, withoutManagedFields } from '../api/object.js';
import type { KubeClient } from '../kube/client.js';
import type { Clusters } from '../kube/clusters.js';
import { resource } from '../kube/resources.js';
import type { MachineChanges } from '../providers/machine-cache.js';
import { clusterApi, drainTimeoutOf } from '../providers/cluster-api/provider.js';
import { belongsToNodePool, HYPERSHIFT_GROUP } from '../providers/hypershift/node-pool.js';
import { chooseVictims, orderOf } from '../providers/deletion-order.js';
import { type Machine, machinesOf, type Owner, type OwnerSpec } from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';
import { groupOf, machineVictims, teardownOf } from './machine.js';
import { type Removal, replicasOf, type Resolution } from './removal.js';

export interface ScaleDownDeps {
  client: KubeClient;
  clusters: Clusters;
  machineChanges: MachineChanges;
  /** The UIDs of the Machines that a Drain answers for. A pin that none would remove is not ours. */
  drainedMachines: () => ReadonlySet<string>;
}

interface Members {
  machines: Machine[];
  sets: Owner[];
}

async function listMembers(client: KubeClient, apiVersion: string, namespace: string, owner: Owner): Promise<Members> {
  const labels = Object.entries(owner.spec?.selector?.matchLabels ?? {});
  const labelSelector = labels.map(([key, value]) => `${key}=${value}`).join(',') || undefined;
  const [machines, sets] = await Promise.all([
    client.list(machinesOf(apiVersion), { namespace, labelSelector }, withoutManagedFields),
    client.list(resource<Owner>(apiVersion, 'machinesets'), { namespace }),
  ]);
  if (owner.kind === 'NodePool') {
    return { machines: machines.items.filter((machine) => belongsToNodePool(machine, owner)), sets: sets.items };
  }
  const { uid } = owner.metadata;
  const own = new Set([uid, ...sets.items.flatMap((set) => (controllerOf(set)?.uid === uid ? set.metadata.uid : []))]);
  // A Machine that the selector matches and nobody controls is about to be adopted.
  const isMember = (machine: Machine): boolean => own.has(controllerOf(machine)?.uid ?? (labelSelector ? uid : ''));
  return { machines: machines.items.filter(isMember), sets: sets.items };
}

/** Fewer replicas on a MachineDeployment, a MachineSet or a NodePool. */
export async function resolveScaleDown(removal: Removal, deps: ScaleDownDeps): Promise<Resolution> {
  const { client, clusters, machineChanges } = deps;
  const replicas = replicasOf(removal.object);
  const written = removal.subresource ? undefined : (removal.object?.spec as OwnerSpec | undefined);
  const isNodePool = removal.group === HYPERSHIFT_GROUP;
  if (replicas >= replicasOf(removal.oldObject) || (isNodePool && written?.autoScaling && !written.replicas)) {
    return { type: 'harmless', reason: 'NoVictims' };
  }
  const ownVersion = `${removal.group}/${removal.version}`;
  const owner = await client.get(resource<Owner>(ownVersion, removal.resource), removal);
  if (!owner || owner.metadata.uid !== removal.uid) return { type: 'stale' };
  if (controllerOf(owner)?.kind === 'MachineDeployment') {
    return { type: 'pass', reason: 'ControlledMachineSet', message: 'its MachineDeployment and Machines are gated' };
  }
  const apiVersion = isNodePool ? await client.preferredVersion(clusterApi.group) : ownVersion;
  if (!apiVersion) return { type: 'harmless', reason: 'NoVictims' };

  const view = await machineChanges.view(apiVersion);
  const homes = isNodePool ? view.outlines.filter((machine) => belongsToNodePool(machine, owner)) : [owner];
  const namespaces = [...new Set(homes.map(({ metadata }) => metadata.namespace ?? ''))];
  const unchanged = view.mark(namespaces);
  const members = await Promise.all(namespaces.map((namespace) => listMembers(client, apiVersion, namespace, owner)));
  const machines = members.flatMap((each) => each.machines);
  const teardown = machines[0] && (await teardownOf(client, apiVersion, machines[0]));
  if (teardown) return { type: 'pass', ...teardown };

  // The order and the timeout may arrive in the same write as the replica count.
  const spec = written ?? owner.spec;
  const provider = providerOf(apiVersion);
  const answered = deps.drainedMachines();
  const isOurs = ({ metadata }: Machine): boolean =>
    metadata.annotations?.[provider.pinAnnotation] === PIN_VALUE && answered.has(metadata.uid);
  const sets = members.flatMap((each) => each.sets);
  const chosen = new Set(chooseVictims({ provider, machines, sets, replicas, order: orderOf(spec), isOurs }));
  const { victims, passes } = await machineVictims(clusters, apiVersion, [...chosen]);
  const timeout = drainTimeoutOf(isNodePool ? { nodeDrainTimeout: spec?.nodeDrainTimeout } : spec?.template?.spec);
  return {
    type: 'victims',
    victims: victims.map((victim) => ({
      ...victim,
      demand: { ...victim.demand, timeout: timeout ?? victim.demand.timeout },
      unpinned: victim.machine && !provider.isPinned(victim.machine),
    })),
    passes,
    groups: [...new Set(machines.flatMap((machine) => groupOf(apiVersion, machine) ?? []))],
    surplus: machines
      .filter((machine) => isOurs(machine) && !chosen.has(machine) && !isTerminating(machine))
      .map(({ metadata }) => metadata.name),
    unchanged,
  };
}
