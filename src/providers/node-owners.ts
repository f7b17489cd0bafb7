// What a Node's Machine or NodeClaim asks of its drain, whoever has asked for that drain.
import { drainName } from '../api/names.js';
import { isTerminating, type KubeObject } from '../api/object.js';
import type { Target } from '../api/target.js';
import { clusterKey, type Clusters } from '../kube/clusters.js';
import type { Discovery } from '../kube/discovery.js';
import { RecentReads } from '../kube/recent-reads.js';
import type { Node } from '../kube/resources.js';
import { type DrainRuleOf, DrainRules } from './cluster-api/drain-rules.js';
import { type NodeClaimRemoval, nodeClaimRefOf, readRemoval } from './karpenter/node-claim.js';
import { locateNodes } from './locate-nodes.js';
import type { MachineCache } from './machine-cache.js';
import { authoritativeMachine, Machines, refOf } from './machines.js';
import type { Machine } from './provider.js';
import { providerOf, PROVIDERS } from './registry.js';

export type { DrainRule, DrainRuleOf } from './cluster-api/drain-rules.js';
export type { NodeClaimRemoval };

/** Which Node a Machine has does not change, so the reads that confirm it are shared for long. */
const CONFIRMED_FRESH_MS = 30_000;

/** A name can pass to another Node, and Machines of several clusters can name Nodes alike. */
function mayOwn(machine: Machine, { cluster }: Target, node: Node): boolean {
  const [machineId, nodeId] = [machine.spec?.providerID, node.spec?.providerID];
  const ownCluster = providerOf(machine.apiVersion ?? '').clusterOf(machine);
  const isInCluster = !cluster || clusterKey(cluster) === clusterKey(ownCluster);
  return isInCluster && (!machineId || !nodeId || machineId === nodeId);
}

/** With `live`, only the search for the Machine uses a cache. */
export class NodeOwners {
  private readonly machines: Machines;
  private readonly rules: DrainRules;
  private readonly confirmed: RecentReads<boolean>;
  private readonly removals: RecentReads<NodeClaimRemoval | undefined>;

  constructor(
    private readonly clusters: Clusters,
    private readonly discovery: Discovery,
    private readonly cache: MachineCache,
  ) {
    const { local } = clusters;
    this.machines = new Machines(local, cache);
    this.rules = new DrainRules(local);
    this.confirmed = new RecentReads(local.clock, CONFIRMED_FRESH_MS);
    this.removals = new RecentReads(local.clock);
  }

  /** Goes by the Machines' references to their Nodes. A kubelet can write anything on its own Node. */
  async machineOf(target: Target, node: Node, live: boolean): Promise<Machine | undefined> {
    for (const candidate of await this.candidates(target, node)) {
      if (!(await this.owns(candidate, target, node))) continue;
      const machine = live ? await this.machines.read(refOf(candidate)) : candidate;
      if (machine) return authoritativeMachine(this.clusters.local, machine);
    }
    return undefined;
  }

  /** Nothing if no rule selects the Node's Machine. */
  async drainRules(
    target: Target,
    node: Node,
    pods: readonly KubeObject[],
    live: boolean,
  ): Promise<DrainRuleOf | undefined> {
    const machine = await this.machineOf(target, node, live);
    return machine && this.rules.for(machine, this.clusters.client(target.cluster), pods, live);
  }

  /** Nothing unless Karpenter is removing the Node's NodeClaim. */
  nodeClaimRemoval({ cluster }: Target, node: Node, live: boolean): Promise<NodeClaimRemoval | undefined> {
    const ref = nodeClaimRefOf(node);
    if (!ref) return Promise.resolve(undefined);
    return this.removals.get(node.metadata.uid, live, () => readRemoval(this.clusters.client(cluster), node, ref));
  }

  /** A host can be reused while its earlier Machine is still terminating, so live Machines come first. */
  private async candidates(target: Target, node: Node): Promise<Machine[]> {
    const found: Machine[] = [];
    for (const { group } of PROVIDERS) {
      const apiVersion = await this.discovery.versionOf(group);
      if (apiVersion) found.push(...(await this.cache.view(apiVersion)).withNode(target.name));
    }
    return found
      .filter((machine) => mayOwn(machine, target, node))
      .sort((a, b) => Number(isTerminating(a)) - Number(isTerminating(b)));
  }

  private async owns(machine: Machine, target: Target, node: Node): Promise<boolean> {
    const key = `${machine.metadata.uid} ${node.metadata.uid}`;
    const confirm = async (): Promise<boolean> => {
      const [located] = await locateNodes(this.clusters, providerOf(machine.apiVersion ?? ''), [machine]);
      return located?.type === 'found' && drainName(located.target) === drainName(target);
    };
    // An error is not kept.
    return this.confirmed.get(key, false, confirm).catch(() => this.confirmed.get(key, true, confirm));
  }
}
