import { isTerminating } from '../api/object.js';
import type { KubeClient } from '../kube/client.js';
import type { Clusters } from '../kube/clusters.js';
import { resource } from '../kube/resources.js';
import { locateNodes } from '../providers/locate-nodes.js';
import { groupOf } from '../providers/machines.js';
import { drainTimeoutOf, type Machine, machinesOf, type Pass } from '../providers/provider.js';
import { providerOf } from '../providers/registry.js';
import { bypassOf, namespaceTeardown, type Removal, type Resolution, type Victim } from './removal.js';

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
  const locations = await locateNodes(clusters, provider, gated);
  const victims = gated.flatMap((machine, index): Victim | [] => {
    const located = locations[index];
    const node = located?.type === 'found' ? located.node : undefined;
    if (!located || located.type === 'none') {
      passes.push({ reason: 'NoNode', message: 'the Machine has no Node' });
      return [];
    }
    // Nothing guards the annotation in another cluster, where a kubelet could set it on its own Node.
    const bypass = located.target.cluster ? undefined : bypassOf(node);
    if (bypass) {
      passes.push(bypass);
      return [];
    }
    const { namespace = '', name, uid } = machine.metadata;
    return {
      target: located.target,
      request: {
        uid: node?.metadata.uid,
        machine: { apiVersion, namespace, name, uid },
        group: groupOf(apiVersion, machine),
        timeout: drainTimeoutOf(machine.spec),
        skipVolumes: provider.skipsVolumes(machine) || undefined,
      },
      object: node,
      machine,
      blocker: located.type === 'unknown' ? located.blocker : undefined,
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
