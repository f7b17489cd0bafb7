import { isTerminating, withoutManagedFields } from '../api/object.js';
import type { KubeClient } from '../kube/client.js';
import type { Clusters } from '../kube/clusters.js';
import { resource } from '../kube/resources.js';
import { chooseVictims, orderOf } from '../providers/deletion-order.js';
import type { MachineCache } from '../providers/machine-cache.js';
import { groupOf, hasOurPin } from '../providers/machines.js';
import type { PoolKind } from '../providers/pool.js';
import { type Machine, machinesOf, type Owner, type OwnerSpec } from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';
import { machineVictims, teardownOf } from './machine.js';
import { type Removal, replicasOf, type Resolution } from './removal.js';

export interface ScaleDownDeps {
  client: KubeClient;
  clusters: Clusters;
  machineCache: MachineCache;
  /** A copied annotation can carry our value. A pin is ours only if a Drain that has changes to undo names its Machine. */
  isHeldByDrain: (machineUid: string) => boolean;
}

async function listCandidates(
  client: KubeClient,
  apiVersion: string,
  namespace: string,
  pool: Owner,
): Promise<{ machines: Machine[]; sets: Owner[] }> {
  const labels = Object.entries(pool.spec?.selector?.matchLabels ?? {});
  const labelSelector = labels.map(([key, value]) => `${key}=${value}`).join(',') || undefined;
  const trim = (machine: Machine): Machine => ({ apiVersion, ...withoutManagedFields(machine) });
  const [machines, sets] = await Promise.all([
    client.list(machinesOf(apiVersion), { namespace, labelSelector }, trim),
    client.list(resource<Owner>(apiVersion, 'machinesets'), { namespace }),
  ]);
  return { machines: machines.items, sets: sets.items };
}

/** The Machines that a lower replica count would remove from a pool. */
export async function resolveScaleDown(kind: PoolKind, removal: Removal, deps: ScaleDownDeps): Promise<Resolution> {
  const { client, clusters, machineCache } = deps;
  const replicas = replicasOf(removal.object);
  const written = removal.subresource ? undefined : (removal.object?.spec as OwnerSpec | undefined);
  if (replicas >= replicasOf(removal.oldObject) || (written && kind.isAutoscaled(written))) {
    return { type: 'harmless', reason: 'NoVictims' };
  }
  const poolApiVersion = `${removal.group}/${removal.version}`;
  const pool = await client.get(resource<Owner>(poolApiVersion, removal.resource), removal);
  if (!pool || pool.metadata.uid !== removal.uid) return { type: 'stale' };
  const pass = kind.passOf(pool);
  if (pass) return { type: 'pass', ...pass };
  const apiVersion = await kind.machineApiVersion(client, poolApiVersion);
  if (!apiVersion) return { type: 'harmless', reason: 'NoVictims' };

  const view = await machineCache.view(apiVersion);
  const namespaces = kind.namespacesOf(pool, () => view.all());
  const unchanged = view.unchangedSinceNow(namespaces);
  const lists = await Promise.all(namespaces.map((namespace) => listCandidates(client, apiVersion, namespace, pool)));
  const sets = lists.flatMap((list) => list.sets);
  const candidates = lists.flatMap((list) => list.machines);
  const machines = kind.machinesIn(pool, candidates, sets);
  const teardown = machines[0] && (await teardownOf(client, apiVersion, machines[0]));
  if (teardown) return { type: 'pass', ...teardown };

  const provider = providerOf(apiVersion);
  const isOurs = (machine: Machine): boolean => hasOurPin(machine) && deps.isHeldByDrain(machine.metadata.uid);
  // The deletion order may arrive in the same write as the replica count, and then decides what that write removes.
  const order = orderOf(written ?? pool.spec);
  const chosen = new Set(chooseVictims({ provider, machines, sets, replicas, order, isOurs }));
  const { victims, passes } = await machineVictims(clusters, apiVersion, [...chosen]);
  const storedTimeout = kind.drainTimeoutOf(pool.spec);
  return {
    type: 'victims',
    victims: victims.map((victim) => ({
      ...victim,
      request: { ...victim.request, timeout: storedTimeout ?? victim.request.timeout },
      unpinned: victim.machine && !provider.isPinned(victim.machine),
    })),
    passes,
    groups: [...new Set(machines.flatMap((machine) => groupOf(apiVersion, machine) ?? []))],
    surplus: machines
      .filter((machine) => isOurs(machine) && !chosen.has(machine) && !isTerminating(machine))
      .map(({ metadata: { name, uid } }) => ({ name, uid })),
    changesTimeout: written !== undefined && kind.drainTimeoutOf(written) !== storedTimeout,
    unchanged,
  };
}
