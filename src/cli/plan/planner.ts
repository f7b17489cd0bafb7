import pLimit from 'p-limit';
import { type Drain, isActive } from '../../api/drain.js';
import type { NoRoom } from '../../api/fields.js';
import { describeTarget, drainName } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { settingsFor } from '../../api/settings.js';
import type { ClusterRef, Target } from '../../api/target.js';
import { messageOf } from '../../api/text.js';
import { type ClassifiedPod, isRemaining, listAndClassify } from '../../drainers/node/classify.js';
import { evict, type EvictionResult, predictEviction } from '../../drainers/node/eviction.js';
import { withNodeState } from '../../drainers/node/not-ready.js';
import { ignoring, type Reader } from '../../kube/client.js';
import { clusterKey, type Clusters } from '../../kube/clusters.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import { trimNode } from '../../kube/nodes.js';
import { type Budget, DRAINS, type Node, NODES, type Pod } from '../../kube/resources.js';
import { describeNotReady } from '../../providers/dead-nodes.js';
import { isBeingRemoved } from '../../providers/machines.js';
import type { NodeOwners } from '../../providers/node-owners.js';
import { isDead } from '../../rules/why-refused.js';
import { ClusterRoom, type DrainingNode } from '../../scheduling/cluster-room.js';
import { RoomReads } from '../../scheduling/reads.js';
import { createTargets } from '../../server/compose.js';
import { Departures } from '../../workloads/departures.js';
import { readWorkloads } from '../../workloads/read.js';
import { serviceOf, type Workload } from '../../workloads/workload.js';
import { commandEdges } from '../client/command-edges.js';
import { type Connection, readPolicy } from '../client/connection.js';
import { findNamespace } from '../client/installation.js';
import { LocalDataReads } from '../client/local-data.js';
import { RemovalLimits } from '../client/removal-limits.js';
import type { PlannedNode, PlanResult } from '../terminal/results.js';
import { blockingPods, type GroupBy, groupNames } from './groups.js';
import {
  asDraining,
  checkRoomAlone,
  checkRoomTogether,
  type ChosenNode,
  type Placements,
  planPods,
} from './plan-pods.js';
import { podResults } from './pod-results.js';
import { ClusterSnapshot } from './snapshot.js';

/** For more nodes than this, one list of all pods costs less than the reads for each node. */
const SNAPSHOT_FROM = 20;
const NODES_AT_ONCE = 4;

export interface PlanOptions {
  all?: boolean;
  together?: boolean;
  groupBy?: GroupBy;
  noRoom?: NoRoom;
}

interface Chosen extends ChosenNode {
  target: Target;
  node: Node;
}

/** What the plans of one cluster's nodes share. */
interface ClusterView {
  reader: Reader;
  localData: LocalDataReads;
  /** By key. A workload has pods on many nodes, and is read once. */
  workloads: Map<string, Promise<Workload | undefined>>;
  /** Missing if the caller may not list Nodes. */
  reads?: RoomReads;
  /** The nodes that are draining, in the order in which they began. */
  draining: DrainingNode[];
}

/** Plans nodes as if their drains began now. Whoever may read Nodes and pods gets a plan, and is told what it lacks. */
export class Planner {
  private readonly clusters: Clusters;
  private readonly owners: NodeOwners;
  private readonly noted = new Set<string>();

  private constructor(
    private readonly connection: Connection,
    private readonly options: PlanOptions,
    private readonly policy: Policy,
    /** draingate's own namespace. */
    private readonly home: string,
    /** The active ones, by name. */
    private readonly drains: ReadonlyMap<string, Drain>,
    private readonly limits: RemovalLimits,
  ) {
    ({ clusters: this.clusters, owners: this.owners } = createTargets(commandEdges(connection.client)));
  }

  static async open(connection: Connection, options: PlanOptions): Promise<Planner> {
    const { client } = connection;
    const listing = client.listIfServed(DRAINS).catch(ignoring(403));
    const [policy, home = INSTALLATION_NAME, all = []] = await Promise.all([
      readPolicy(client),
      findNamespace(client),
      listing,
    ]);
    const drains = new Map(all.filter(isActive).map((drain) => [drain.metadata.name, drain]));
    return new Planner(connection, options, policy, home, drains, await RemovalLimits.read(connection, policy, drains));
  }

  /** Without targets, every node of this cluster. */
  async plan(targets: readonly Target[] | undefined): Promise<Omit<PlanResult, 'groups'>> {
    const clusters = new Map(
      (targets ?? [{ cluster: undefined }]).map(({ cluster }) => [clusterKey(cluster), cluster]),
    );
    const nodes: PlannedNode[] = [];
    let podsWithoutRoom = 0;
    for (const [key, cluster] of clusters) {
      const named = targets?.filter((target) => clusterKey(target.cluster) === key);
      const view = await this.viewOf(cluster, !named || named.length > SNAPSHOT_FROM);
      const chosen = await this.choose(view, named);
      const placements = this.options.together ? await checkRoomTogether(this.roomOf(view, chosen), chosen) : undefined;
      for (const { type } of placements?.values() ?? []) if (type !== 'Fits') podsWithoutRoom++;
      nodes.push(...(await pLimit(NODES_AT_ONCE).map(chosen, (node) => this.planNode(view, node, placements))));
    }
    if (targets) nodes.sort((a, b) => targets.indexOf(a.target) - targets.indexOf(b.target));
    return { nodes, together: this.options.together ? { fits: podsWithoutRoom === 0, podsWithoutRoom } : undefined };
  }

  private async viewOf(cluster: ClusterRef | undefined, isLarge: boolean): Promise<ClusterView> {
    const client = this.clusters.client(cluster);
    const reader = isLarge ? new ClusterSnapshot(client) : client;
    const view: ClusterView = {
      reader,
      localData: new LocalDataReads(() => reader),
      workloads: new Map(),
      draining: [],
    };
    const reading = this.withNodes(view, cluster);
    if (this.options.all || this.options.together) return reading;
    return (await reading.catch(this.leavesOut('some warnings'))) ?? view;
  }

  private async withNodes(view: ClusterView, cluster: ClusterRef | undefined): Promise<ClusterView> {
    const reads = new RoomReads(view.reader, (await view.reader.list(NODES, {}, trimNode)).items);
    const running = [...this.drains.values()]
      .filter(({ spec: { target }, status }) => status?.phase === 'Draining' && target.kind === 'Node')
      .filter(({ spec }) => clusterKey(spec.target.cluster) === clusterKey(cluster))
      .sort((a, b) => (a.status?.sequence?.started ?? 0) - (b.status?.sequence?.started ?? 0));
    const draining: DrainingNode[] = [];
    for (const { target } of running.map(({ spec }) => spec)) {
      const node = reads.nodesByName.get(target.name);
      if (node) draining.push(asDraining(await this.classify(view, target, node)));
    }
    return { ...view, reads, draining };
  }

  private choose(view: ClusterView, named: readonly Target[] | undefined): Promise<Chosen[]> {
    const { reader, reads } = view;
    const every = (): Target[] => reads?.nodes.map(({ metadata: { name } }) => ({ kind: 'Node', name })) ?? [];
    return pLimit(NODES_AT_ONCE).map(named ?? every(), async (target) => {
      const node = await reader.get(NODES, { name: target.name });
      if (!node) throw new Error(`${describeTarget(target)} no longer exists`);
      return this.classify(view, target, node);
    });
  }

  private async classify(view: ClusterView, target: Target, node: Node): Promise<Chosen> {
    const { status } = this.drains.get(drainName(target)) ?? {};
    const ofPolicy = settingsFor(this.policy, node.metadata.labels ?? {});
    const settings = { ...ofPolicy, noRoom: this.options.noRoom ?? ofPolicy.noRoom };
    const classified = await listAndClassify(view.reader, target.name, {
      settings,
      status,
      readDrainRules: (pods) =>
        this.owners.drainRules(target, node, pods, false).catch(this.leavesOut('what Machines ask for')),
      ownNamespace: target.cluster ? undefined : this.home,
    });
    const workloads = await this.workloadsOf(view, classified);
    return { name: target.name, target, node, settings, classified, workloads };
  }

  private async workloadsOf(
    { reader, workloads: known }: ClusterView,
    classified: readonly ClassifiedPod[],
  ): Promise<Map<string, Workload>> {
    const services = classified.filter(isRemaining).flatMap(({ pod }) => serviceOf(pod) ?? []);
    const refs = new Map(services.map((ref) => [ref.key, ref]));
    const unread = [...refs.values()].filter(({ key }) => !known.has(key));
    for (const [key, read] of readWorkloads(reader, unread))
      known.set(key, read.catch(this.leavesOut('which pods are the last of their workload')));
    const workloads = await Promise.all([...refs.keys()].map((key) => known.get(key) as Promise<Workload | undefined>));
    return new Map(workloads.flatMap((workload) => (workload ? [[workload.ref.key, workload]] : [])));
  }

  /** The drains that began before these nodes' have had their room. */
  private roomOf({ reader, reads, draining }: ClusterView, chosen: readonly Chosen[]): ClusterRoom {
    const room = new ClusterRoom(
      reader,
      () => reads?.nodes ?? [],
      new Departures(reader.clock),
      reads && (() => reads),
    );
    for (const earlier of draining) {
      const isChosen = chosen.some(({ name }) => name === earlier.name);
      if (isChosen && chosen.length === 1) break;
      if (!isChosen) room.add(earlier);
    }
    return room;
  }

  private async planNode(view: ClusterView, chosen: Chosen, ofAll?: Placements): Promise<PlannedNode> {
    const { reader, reads } = view;
    const { target, node, settings } = chosen;
    const onError = this.leavesOut('some warnings');
    const placements = ofAll ?? (reads && (await checkRoomAlone(this.roomOf(view, [chosen]), chosen).catch(onError)));
    const planned = await planPods(reader, chosen, {
      placements: placements ?? new Map(),
      together: ofAll !== undefined,
      nodes: reads?.nodesByName,
      tryEviction: (pod, budgets) => this.tryEviction(target, pod, budgets),
      onError,
    });
    const groups = await groupNames(reader, planned, this.options.groupBy, this.leavesOut("namespaces' labels"));
    const machine = await this.owners.machineOf(target, node, false).catch(this.leavesOut('what Machines ask for'));
    const state = { target, node, deadNodeAfter: settings.deadNodeAfter, machine, now: reader.clock.now() };
    const pods = podResults(
      planned.map((pod) => (pod.action === 'Block' ? { ...pod, blocker: withNodeState(pod.blocker, state) } : pod)),
      groups,
    );
    const victim = { target, request: {}, object: node, machine, isLaterStep: isBeingRemoved(machine) };
    const dead = isDead(victim, this.policy, reader.clock.now());
    const blocked = blockingPods({ dead, pods }).length > 0;
    const localData = await view.localData.refusal([victim], this.policy).catch(this.leavesOut('local data'));
    const refusals = await this.limits.refusalsOf(victim, reads?.nodes, localData);
    return { target, pool: settings.pool?.name, dead, nodeNotReady: describeNotReady(state), blocked, refusals, pods };
  }

  /** A dry run for every pod of a cluster would take many times as long as the rest, and would call every webhook. */
  private async tryEviction({ cluster }: Target, pod: Pod, budgets: readonly Budget[]): Promise<EvictionResult> {
    if (this.options.all) return predictEviction(pod, budgets);
    const result = await evict(this.clusters.client(cluster), pod, true);
    if (!('detail' in result && result.detail.includes('cannot create resource "pods/eviction"'))) return result;
    this.leavesOut('what other webhooks would say to an eviction')(result.detail);
    return predictEviction(pod, budgets);
  }

  /** Returns a handler for the error of a read that the plan can do without. It tells of each kind once. */
  private leavesOut(what: string): (error: unknown) => undefined {
    return (error) => {
      if (!this.noted.has(what)) this.connection.terminal.warn(`the plan leaves out ${what}: ${messageOf(error)}`);
      this.noted.add(what);
      return undefined;
    };
  }
}
