import { controllerOf, isTerminating } from '../api/object.js';
import type { KubeClient } from '../kube/client.js';
import type { Clusters } from '../kube/clusters.js';
import { resource } from '../kube/resources.js';
import { drainTimeoutOf } from '../providers/cluster-api/provider.js';
import { locateNodes } from '../providers/locate-nodes.js';
import { type Machine, machinesOf } from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';
import { bypassOf, namespaceTeardown, type Pass, type Removal, type Resolution, type Victim } from './removal.js';

/** The same whether the request names the Machine, its MachineSet, its MachineDeployment or its NodePool. */
export function groupOf(apiVersion: string, machine: Machine): string | undefined {
  const deployment = providerOf(apiVersion).deploymentOf(machine);
  const owner = deployment ? { kind: 'MachineDeployment', name: deployment } : controllerOf(machine);
  return owner && `${owner.kind}/${machine.metadata.namespace}/${owner.name}`;
}

/** When the whole cluster goes, there is nowhere to drain to. */
export async function teardownOf(client: KubeClient, apiVersion: string, machine: Machine): Promise<Pass | undefined> {
  const cluster = providerOf(apiVersion).clusterOf(machine);
  if (cluster && isTerminating(await client.get(resource(apiVersion, 'clusters'), cluster))) {
    return { reason: 'Teardown', message: `cluster ${cluster.namespace}/${cluster.name} is being deleted` };
  }
  return namespaceTeardown(client, machine.metadata.namespace ?? '');
}

/** Sorts Machines into those whose Node needs a drain and those that pass. */
export async function machineVictims(
  clusters: Clusters,
  apiVersion: string,
  machines: readonly Machine[],
): Promise<{ victims: Victim[]; passes: Pass[] }> {
  const provider = providerOf(apiVersion);
  const passOf = (machine: Machine): Pass | undefined => bypassOf(machine) ?? provider.passOf(machine);
  const passes = machines.flatMap((machine) => passOf(machine) ?? []);
  const gated = machines.filter((machine) => !passOf(machine));
  const places = await locateNodes(clusters, provider, gated);
  const victims = gated.flatMap((machine, index): Victim | [] => {
    const place = places[index];
    const node = place?.type === 'found' ? place.node : undefined;
    if (!place || place.type === 'none') {
      passes.push({ reason: 'NoNode', message: 'the Machine has no Node' });
      return [];
    }
    // Nothing guards the annotation in another cluster, where a kubelet could set it on its own Node.
    const bypass = place.target.cluster ? undefined : bypassOf(node);
    if (bypass) {
      passes.push(bypass);
      return [];
    }
    const { namespace = '', name, uid } = machine.metadata;
    return {
      target: place.target,
      demand: {
        uid: node?.metadata.uid,
        machine: { apiVersion, namespace, name, uid },
        group: groupOf(apiVersion, machine),
        timeout: drainTimeoutOf(machine.spec),
        skipVolumes: provider.skipsVolumes(machine) || undefined,
      },
      labels: node && (node.metadata.labels ?? {}),
      machine,
      blocker: place.type === 'unknown' ? place.blocker : undefined,
    };
  });
  return { victims, passes };
}

export async function resolveMachine(removal: Removal, { clusters }: { clusters: Clusters }): Promise<Resolution> {
  const apiVersion = `${removal.group}/${removal.version}`;
  const machine = await clusters.local.get(machinesOf(apiVersion), removal);
  if (!machine || machine.metadata.uid !== removal.uid) return { type: 'stale' };
  if (isTerminating(machine)) return { type: 'harmless', reason: 'AlreadyTerminating' };
  const teardown = await teardownOf(clusters.local, apiVersion, machine);
  if (teardown) return { type: 'pass', ...teardown };
  return { type: 'victims', ...(await machineVictims(clusters, apiVersion, [machine])) };
}
