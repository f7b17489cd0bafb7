import { isTerminating, withoutManagedFields } from '../api/object.js';
import { poolOf, type Settings, settingsFor, unavailableLimit } from '../api/settings.js';
import type { KubeClient } from '../kube/client.js';
import { type Node, NODES, resource } from '../kube/resources.js';
import { chooseVictims, orderOf } from '../providers/deletion-order.js';
import { groupOf, hasOurPin } from '../providers/machines.js';
import type { PoolKind } from '../providers/pool.js';
import {
  type Machine,
  machineSetsOf,
  machinesOf,
  type Owner,
  type OwnerSpec,
  type Pass,
} from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';
import type { ResolveDeps } from './deps.js';
import { type MachineVictim, machineVictims, teardownOf } from './machine-victims.js';
import { orphaning, type Removal, replicasOf, type Resolution } from './removal.js';

const ROLLOUT: Pass = {
  reason: 'Rollout',
  message: 'in a rollout the controller chooses which Machines go, and each of its deletes is gated',
};

async function listCandidates(
  client: KubeClient,
  apiVersion: string,
  namespace: string,
  pool: Owner,
): Promise<{ machines: Machine[]; sets: Owner[] }> {
  const labelSelector = { matchLabels: pool.spec?.selector?.matchLabels };
  const trim = (machine: Machine): Machine => ({ apiVersion, ...withoutManagedFields(machine) });
  const [machines, sets] = await Promise.all([
    client.list(machinesOf(apiVersion), { namespace, labelSelector }, trim),
    client.list(machineSetsOf(apiVersion), { namespace }),
  ]);
  return { machines: machines.items, sets: sets.items };
}

/** How many nodes with these settings may be unavailable at once. The gate does not watch Nodes. */
async function readUnavailableLimit(client: KubeClient, settings: Settings): Promise<number> {
  const { pool } = settings;
  const ofCluster = unavailableLimit(settings.maxUnavailable, await client.count(NODES));
  if (typeof pool?.maxUnavailable !== 'string') return Math.min(ofCluster, pool?.maxUnavailable ?? Infinity);
  const { items } = await client.list(NODES, {}, ({ metadata }): Node => ({ metadata }));
  const inPool = items.filter(({ metadata }) => poolOf(settings, metadata.labels ?? {}) === pool);
  return Math.min(ofCluster, unavailableLimit(pool.maxUnavailable, inPool.length));
}

/** Whether so many nodes like these may drain at once. A write that passes could then empty one wave at most. */
async function fitsOneWave(deps: ResolveDeps, reduction: number, victims: readonly MachineVictim[]): Promise<boolean> {
  const [first] = victims;
  if (!first?.object || victims.some(({ refusal }) => refusal)) return false;
  const settings = settingsFor(deps.policy, first.object.metadata.labels ?? {});
  return reduction <= (await readUnavailableLimit(deps.clusters.client(first.target.cluster), settings));
}

/** The Machines that a lower replica count would remove from a pool. Deleting the pool counts as scaling it to zero. */
export async function resolveScaleDown(kind: PoolKind, removal: Removal, deps: ResolveDeps): Promise<Resolution> {
  const { client, machineCache } = deps;
  const isDelete = removal.operation === 'DELETE';
  const replicas = isDelete ? 0 : replicasOf(removal.object);
  const written = removal.subresource || isDelete ? undefined : (removal.object?.spec as OwnerSpec | undefined);
  if (!isDelete && (replicas >= replicasOf(removal.oldObject) || (written && kind.isAutoscaled(written)))) {
    return { type: 'harmless', reason: 'NoVictims' };
  }
  const poolApiVersion = `${removal.group}/${removal.version}`;
  const pool = await client.get(resource<Owner>(poolApiVersion, removal.resource), removal);
  if (!pool || pool.metadata.uid !== removal.uid) return { type: 'stale' };
  if (isDelete && isTerminating(pool)) return { type: 'harmless', reason: 'AlreadyTerminating' };
  const pass = (isDelete ? orphaning(removal, 'Machines') : undefined) ?? (await kind.passOf(client, pool));
  if (pass) return { type: 'pass', ...pass };
  const apiVersion = await kind.machineApiVersion(client, poolApiVersion);
  if (!apiVersion) return { type: 'harmless', reason: 'NoVictims' };

  const view = await machineCache.view(apiVersion);
  const namespaces = kind.namespacesOf(pool, () => view.current());
  const unchanged = machineCache.unchangedSinceNow(apiVersion, namespaces);
  const lists = await Promise.all(namespaces.map((namespace) => listCandidates(client, apiVersion, namespace, pool)));
  const sets = lists.flatMap((list) => list.sets);
  const candidates = lists.flatMap((list) => list.machines);
  const machines = kind.machinesIn(pool, candidates, sets);
  const teardown = machines[0] && (await teardownOf(client, apiVersion, machines[0]));
  if (teardown) return { type: 'pass', ...teardown };

  const provider = providerOf(apiVersion);
  // A copied annotation can carry our value. A pin is ours only if a Drain that has changes to undo names its Machine.
  const isOurs = (machine: Machine): boolean =>
    hasOurPin(machine) && deps.drainsOfMachine(machine.metadata.uid).some(({ status }) => status?.held);
  // The deletion order may arrive in the same write as the replica count, and then decides what that write removes.
  const order = orderOf(written ?? pool.spec);
  const chosen = chooseVictims({ provider, machines, sets, replicas, order, isOurs });
  const { victims, passes, undrained } = await machineVictims(deps, chosen);
  const groups = [...machines, ...victims.map(({ machine }) => machine)].map((one) =>
    groupOf(one.apiVersion ?? '', one),
  );
  const pinnedBesides = (wanted: ReadonlySet<Machine>): { name: string; uid: string }[] =>
    machines
      .filter((machine) => isOurs(machine) && !wanted.has(machine) && !isTerminating(machine))
      .map(({ metadata: { name, uid } }) => ({ name, uid }));
  const common = { type: 'victims' as const, groups: [...new Set(groups.flatMap((group) => group ?? []))], unchanged };

  const isRollout =
    replicas > 0 &&
    (await kind.isRollingOut(client, pool, machines, sets)) &&
    (!written || (await kind.isRollingOut(client, { ...pool, spec: written }, machines, sets))) &&
    (await fitsOneWave(deps, replicasOf(pool) - replicas, victims));
  if (isRollout) return { ...common, victims: [], passes: [ROLLOUT], surplus: pinnedBesides(new Set()) };

  // By name, since the pin of a mirrored Machine counts only once it has been copied to the one that this pool owns.
  const pinned = new Set(chosen.filter((machine) => provider.isPinned(machine)).map(({ metadata }) => metadata.name));
  return {
    ...common,
    victims: victims.map((victim) => ({ ...victim, unpinned: !pinned.has(victim.machine.metadata.name) })),
    passes,
    undrained,
    surplus: pinnedBesides(new Set(chosen)),
    changesTimeout: written !== undefined && kind.drainTimeoutOf(written) !== kind.drainTimeoutOf(pool.spec),
  };
}
