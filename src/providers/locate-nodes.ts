import { type Blocker, blockerFor } from '../api/blocker.js';
import type { ClusterRef, Target } from '../api/target.js';
import type { KubeClient } from '../kube/client.js';
import { within } from '../kube/clock.js';
import { clusterKey, type Clusters } from '../kube/clusters.js';
import { type Node, NODES } from '../kube/resources.js';
import type { Machine, Provider } from './provider.js';

/** Leaves time for a denial that explains itself before the API server gives up on the review. */
const REMOTE_TIMEOUT_MS = 3000;

export type Located =
  | { type: 'found'; target: Target; node: Node }
  /** Unreachable is not absent. */
  | { type: 'unknown'; target: Target; blocker: Blocker }
  | { type: 'none' };

type Nodes = ReadonlyMap<string, Node>;

/** Drops the list of images, which is most of a Node. */
function trim({ metadata, spec, status }: Node): Node {
  return { metadata: { ...metadata, managedFields: undefined }, spec, status: { ...status, images: undefined } };
}

function readNodes(client: KubeClient, names: readonly string[]): Promise<Nodes> {
  return client.getMany(NODES, names, trim);
}

function readRemote(clusters: Clusters, cluster: ClusterRef, names: readonly string[]): Promise<Nodes | Blocker> {
  const client = clusters.client(cluster);
  return within(client.clock, REMOTE_TIMEOUT_MS, client.signal, (signal) =>
    readNodes(client.until(signal), names),
  ).catch((error: unknown) => blockerFor(error, { kind: 'Cluster', ...cluster }));
}

/** A provider ID need not be unique across clusters (k3s makes it from the name), so a match alone proves little. */
function looksAlike(machine: Machine, node: Node | undefined): node is Node {
  return Boolean(machine.spec?.providerID) && node?.spec?.providerID === machine.spec?.providerID;
}

function locate(provider: Provider, machine: Machine, name: string, local: Nodes, remote?: Nodes | Blocker): Located {
  const here: Target = { kind: 'Node', name };
  const there: Target = { ...here, cluster: provider.clusterOf(machine) };
  const own = machine.spec?.providerID;
  const sameName = local.get(name);
  if (remote && 'reason' in remote) {
    const noSecret = remote.reason === 'SecretMissing' || remote.reason === 'SecretForbidden';
    if (looksAlike(machine, sameName)) {
      if (noSecret) return { type: 'found', target: here, node: sameName };
      // Either guess could be wrong: a drain of another cluster's Node, or a second Drain for this one.
      throw new Error(
        `node ${name} may be this cluster's own, and its kubeconfig cannot confirm it: ${remote.message}`,
      );
    }
    if (noSecret && provider.reportsNodeGone?.(machine)) return { type: 'none' };
    return { type: 'unknown', target: there, blocker: remote };
  }
  const node = (remote ?? local).get(name);
  // Another provider ID means that the name has passed to another machine.
  if (!node || (own && node.spec?.providerID && node.spec.providerID !== own)) return { type: 'none' };
  // A cluster that manages itself has a kubeconfig too, and its Node must have one Drain whoever asks.
  return { type: 'found', target: node.metadata.uid === sameName?.metadata.uid ? here : there, node };
}

/** Finds each Machine's Node, in this cluster or in the Machine's own, by live reads. */
export async function locateNodes(
  clusters: Clusters,
  provider: Provider,
  machines: readonly Machine[],
): Promise<Located[]> {
  const nameOf = ({ status }: Machine): string | undefined => status?.nodeRef?.name || undefined;
  const names = machines.flatMap((machine) => nameOf(machine) ?? []);
  const readBoth = async (): Promise<{ locations: Located[]; local: Nodes }> => {
    const remotes = new Map<string, Nodes | Blocker>();
    for (const machine of machines.filter(nameOf)) {
      const cluster = provider.clusterOf(machine);
      const key = clusterKey(cluster);
      if (cluster && !remotes.has(key)) remotes.set(key, await readRemote(clusters, cluster, names));
    }
    const local = await readNodes(clusters.local, names);
    const locations = machines.map((machine): Located => {
      const name = nameOf(machine);
      const remote = remotes.get(clusterKey(provider.clusterOf(machine)));
      return name ? locate(provider, machine, name, local, remote) : { type: 'none' };
    });
    return { locations, local };
  };
  const { locations, local } = await readBoth();
  // A Node that registered again between the two reads shows two UIDs, as if it were two Nodes.
  const mayBeOneNode = machines.some((machine, index) => {
    const first = locations[index];
    return first?.type === 'found' && first.target.cluster && looksAlike(machine, local.get(first.target.name));
  });
  return mayBeOneNode ? (await readBoth()).locations : locations;
}
