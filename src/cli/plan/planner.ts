import { type Drain, isActive } from '../../api/drain.js';
import type { NoRoom } from '../../api/fields.js';
import { describeTarget, drainName } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { settingsFor } from '../../api/settings.js';
import type { Target } from '../../api/target.js';
import { compareText, messageOf } from '../../api/text.js';
import { instant } from '../../api/time.js';
import { keepsLandingOf } from '../../drainers/node/arrivals.js';
import { trimNode } from '../../drainers/node/cordon.js';
import { deadAt } from '../../drainers/node/dead.js';
import { listAndClassify, type ListOptions } from '../../drainers/node/list-and-classify.js';
import { asDraining, type PlannedPod, planNode } from '../../drainers/node/plan.js';
import { ClusterRoom, type DrainingNode } from '../../drainers/node/room/cluster-room.js';
import { RoomReads } from '../../drainers/node/room/reads.js';
import { hasStatus } from '../../kube/client.js';
import { clusterKey, type Clusters } from '../../kube/clusters.js';
import { Discovery } from '../../kube/discovery.js';
import { DRAINS, type Node, NODES } from '../../kube/resources.js';
import { MachineCache } from '../../providers/machine-cache.js';
import { ClusterNodeOwners, type NodeOwners } from '../../providers/node-owners.js';
import { type Connection, readPolicy } from '../shared/connection.js';
import { findNamespace } from '../shared/installation.js';
import { clustersOf } from '../shared/locate.js';
import { RemovalLimits } from '../shared/removal-limits.js';
import type { PlannedNode } from '../shared/results.js';

const ACTIONS = ['Block', 'Surge', 'Evict', 'Leave'];

/** What the plans of one cluster's nodes share. */
interface ClusterView {
  nodes: Node[];
  reads: RoomReads;
  /** The nodes that are draining, in the order in which they began. */
  draining: DrainingNode[];
}

function podResults(planned: readonly PlannedPod[]): PlannedNode['pods'] {
  const tiers = [...new Set(planned.flatMap((pod) => ('tier' in pod ? [pod.tier] : [])))].sort((a, b) => a - b);
  return planned
    .map((pod) => ({
      namespace: pod.namespace,
      name: pod.name,
      action: pod.action,
      tier: pod.action === 'Leave' ? undefined : tiers.indexOf(pod.tier) + 1,
      reason: pod.action === 'Block' ? pod.blocker.reason : undefined,
      message: pod.action === 'Block' ? pod.blocker.message : pod.action === 'Leave' ? pod.why : undefined,
      warnings: pod.warnings.map(({ reason, message }) => ({ reason, message })),
    }))
    .sort(
      (a, b) =>
        ACTIONS.indexOf(a.action) - ACTIONS.indexOf(b.action) ||
        (a.tier ?? 0) - (b.tier ?? 0) ||
        compareText(`${a.namespace}/${a.name}`, `${b.namespace}/${b.name}`),
    );
}

/** Plans each node as if its drain began now. Whoever may read Nodes and pods gets a plan, and is told what it lacks. */
export class Planner {
  private readonly clusters: Clusters;
  private readonly owners: NodeOwners;
  private readonly views = new Map<string, Promise<ClusterView>>();
  private readonly noted = new Set<string>();

  private constructor(
    private readonly connection: Connection,
    private readonly policy: Policy,
    /** draingate's own namespace. */
    private readonly home: string,
    private readonly drains: readonly Drain[],
    private readonly limits: RemovalLimits,
  ) {
    const { client } = connection;
    this.clusters = clustersOf(connection);
    this.owners = new ClusterNodeOwners(this.clusters, new Discovery(client), new MachineCache(client));
  }

  static async open(connection: Connection): Promise<Planner> {
    const { client } = connection;
    const drains = client
      .listIfServed(DRAINS)
      .catch((error: unknown) => (hasStatus(error, 403) ? [] : Promise.reject(error as Error)));
    const [policy, home = 'draingate'] = await Promise.all([readPolicy(client), findNamespace(client), drains]);
    return new Planner(
      connection,
      policy,
      home,
      (await drains).filter(isActive),
      await RemovalLimits.read(connection, policy),
    );
  }

  async plan(target: Target, noRoom: NoRoom | undefined): Promise<PlannedNode> {
    const client = this.clusters.client(target.cluster);
    const node = await client.get(NODES, { name: target.name });
    if (!node) throw new Error(`${describeTarget(target)} no longer exists`);
    const machine = await this.owners.machineOf(target, node, false).catch(this.leavesOut('what Machines ask for'));
    const options = this.listOptions(target, node);
    const settings = { ...options.settings, noRoom: noRoom ?? options.settings.noRoom };
    const onError = this.leavesOut('some warnings');
    const onDryRunForbidden = this.leavesOut('what other webhooks would say to an eviction');
    const view = await this.viewOf(target).catch(onError);
    const room = new ClusterRoom(client, () => view?.nodes ?? [], view && (() => view.reads));
    const own = view?.draining.findIndex(({ name }) => name === target.name) ?? -1;
    for (const earlier of view?.draining.slice(0, own < 0 ? undefined : own) ?? []) room.add(earlier);

    const pods = podResults(
      await planNode(client, target.name, { ...options, settings, room: view && room, onError, onDryRunForbidden }),
    );
    const dead = deadAt(node, settings.deadNodeAfter, machine) <= client.clock.now();
    const blocked = !dead && pods.some(({ action }) => action === 'Block');
    const refusals = view && this.limits.refusalsOf(node, view.nodes, target.cluster);
    return { target, pool: settings.pool?.name, dead, blocked, refusals, pods };
  }

  private listOptions(target: Target, node: Node): ListOptions {
    const { status } = this.drains.find(({ metadata }) => metadata.name === drainName(target)) ?? {};
    return {
      settings: settingsFor(this.policy, node.metadata.labels ?? {}),
      now: this.connection.client.clock.now(),
      startedAt: status?.startTime ? instant(status.startTime) : undefined,
      keepsLanding: keepsLandingOf(status),
      drainRules: (pods) =>
        this.owners.drainRules(target, node, pods, false).catch(this.leavesOut('what Machines ask for')),
      ownNamespace: target.cluster ? undefined : this.home,
    };
  }

  private viewOf({ cluster }: Target): Promise<ClusterView> {
    const read = async (): Promise<ClusterView> => {
      const client = this.clusters.client(cluster);
      const nodes = (await client.list(NODES, {}, trimNode)).items;
      const running = this.drains
        .filter(({ spec: { target }, status }) => status?.phase === 'Draining' && target.kind === 'Node')
        .filter(({ spec }) => clusterKey(spec.target.cluster) === clusterKey(cluster))
        .sort((a, b) => (a.status?.sequence?.started ?? 0) - (b.status?.sequence?.started ?? 0));
      const draining: DrainingNode[] = [];
      for (const { target } of running.map(({ spec }) => spec)) {
        const node = nodes.find(({ metadata }) => metadata.name === target.name);
        if (node)
          draining.push(
            asDraining(target.name, await listAndClassify(client, target.name, this.listOptions(target, node))),
          );
      }
      return { nodes, reads: new RoomReads(client), draining };
    };
    const view = this.views.get(clusterKey(cluster)) ?? read();
    this.views.set(clusterKey(cluster), view);
    return view;
  }

  /** Returns a handler for the error of a read that the plan can do without. It tells of each kind once. */
  private leavesOut(what: string): (error: unknown) => undefined {
    return (error) => {
      const text = `Warning: the plan leaves out ${what}: ${messageOf(error)}`;
      if (!this.noted.has(what)) this.connection.terminal.note({ text, style: 'yellow' });
      this.noted.add(what);
      return undefined;
    };
  }
}
