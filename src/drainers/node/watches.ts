import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { drainName } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { poolOf, unavailableLimit } from '../../api/settings.js';
import type { ClusterRef, Target } from '../../api/target.js';
import { messageOf } from '../../api/text.js';
import type { KubeClient } from '../../kube/client.js';
import { clusterKey, type Clusters } from '../../kube/clusters.js';
import { Informer } from '../../kube/informer.js';
import { trimNode } from '../../kube/nodes.js';
import { type Attachment, ATTACHMENTS, type Budget, BUDGETS, type Node, NODES } from '../../kube/resources.js';
import { SharedInformers } from '../../kube/shared-informers.js';
import { ClusterRoom } from '../../scheduling/cluster-room.js';
import { ClusterWorkloads } from '../../workloads/cluster-workloads.js';
import type { Limits, TargetListener } from '../drainer.js';
import { Placeholders } from './availability/placeholders.js';
import { hasChangesBy, isUnavailableWithoutDrain } from './cordon.js';

const IDLE_MS = 5 * 60_000;

interface Size {
  nodes: number;
  unavailable: number;
}

interface Sizes {
  policy: Policy;
  all: Size;
  byPool: Map<string, Size>;
}

/** What the drains of one cluster use together. It lasts as long as the watch on the cluster's Nodes. */
export interface SharedByDrains {
  room: ClusterRoom;
  workloads: ClusterWorkloads;
  placeholders: Placeholders;
}

function countsAlike(a: Node, b: Node): boolean {
  return (
    isDeepStrictEqual(a.metadata.labels, b.metadata.labels) &&
    isUnavailableWithoutDrain(a) === isUnavailableWithoutDrain(b)
  );
}

class NodeInformer extends Informer<Node> {
  shared!: SharedByDrains;
  /** Counting is slow in a large cluster, so the counts are kept until a Node comes, goes, or counts differently. */
  sizes?: Sizes;
}

class AttachmentInformer extends Informer<Attachment> {
  readonly ofNode = this.index(({ spec }) => spec.nodeName);
}

/** The watches that the drains of one cluster share: its nodes, its VolumeAttachments, and its budgets once one is met. */
export class ClusterWatches {
  private readonly nodeInformers = new SharedInformers<Node, NodeInformer>();
  private readonly budgetInformers = new SharedInformers<Budget>();
  private readonly attachmentInformers = new SharedInformers<Attachment, AttachmentInformer>();
  private listener?: TargetListener;

  constructor(
    private readonly clusters: Clusters,
    /** draingate's own. */
    private readonly namespace: string,
    private readonly log: Logger,
  ) {}

  private readonly onError = (error: unknown): void => this.log.warn(`a watch failed: ${messageOf(error)}`);

  /** The watch on this cluster's Nodes may have been opened earlier, so the listener is also told of those that it holds. */
  subscribe(listener: TargetListener): void {
    this.listener = listener;
    const nodes = this.nodes(undefined);
    for (const node of nodes.values()) this.announce(undefined, node.metadata.name, node);
    void nodes.shared.placeholders.run();
  }

  private announce(cluster: ClusterRef | undefined, name: string, node: Node | undefined): void {
    const target: Target = { kind: 'Node', name, cluster };
    this.listener?.changed(target, node !== undefined && hasChangesBy(node, drainName(target)));
  }

  /** This cluster's own stay watched, so that a first request need not wait for a list. */
  nodes(cluster: ClusterRef | undefined): NodeInformer {
    const idleMs = cluster ? IDLE_MS : Infinity;
    return this.nodeInformers.use(this.clusters.client(cluster), clusterKey(cluster), idleMs, (client) => {
      const informer = new NodeInformer(client, NODES, { trim: trimNode, onError: this.onError });
      informer.subscribe((current, previous) => {
        if (!current || !previous || !countsAlike(current, previous)) {
          informer.sizes = undefined;
          this.listener?.limitsChanged();
        }
        this.announce(cluster, (current ?? previous)?.metadata.name ?? '', current);
      });
      const workloads = new ClusterWorkloads(client);
      const room = new ClusterRoom(client, () => informer.values(), workloads.departures);
      const { clusters, namespace, log } = this;
      const placeholders = new Placeholders({ client, cluster, local: clusters.local, namespace, log });
      informer.shared = { room, workloads, placeholders };
      // Only the coordinator listens, and only it may delete the placeholders that an earlier one left.
      if (this.listener && cluster) void placeholders.run();
      return informer;
    });
  }

  /** How many nodes of the cluster, and of this node's pool, may be unavailable. */
  limits(cluster: ClusterRef | undefined, policy: Policy, node: Node): Limits {
    const { all, byPool } = this.sizesOf(this.nodes(cluster), policy);
    const pool = poolOf(policy, node.metadata.labels ?? {});
    const inPool = (pool && byPool.get(pool.name)) ?? { nodes: 0, unavailable: 0 };
    // Draining a node that is unavailable already makes nothing worse, and may be what ends the shortage.
    const counts = policy.countUnavailable && !isUnavailableWithoutDrain(node);
    return {
      cluster: unavailableLimit(policy.maxUnavailable, all.nodes),
      pool: pool?.maxUnavailable === undefined ? undefined : unavailableLimit(pool.maxUnavailable, inPool.nodes),
      used: counts ? { cluster: all.unavailable, pool: inPool.unavailable } : undefined,
    };
  }

  private sizesOf(nodes: NodeInformer, policy: Policy): Sizes {
    if (nodes.sizes?.policy === policy) return nodes.sizes;
    const sizes: Sizes = { policy, all: { nodes: 0, unavailable: 0 }, byPool: new Map() };
    for (const { name } of policy.pools) sizes.byPool.set(name, { nodes: 0, unavailable: 0 });
    for (const node of nodes.values()) {
      const pool = poolOf(policy, node.metadata.labels ?? {});
      for (const size of [sizes.all, pool && sizes.byPool.get(pool.name)].filter((each) => each !== undefined)) {
        size.nodes++;
        if (isUnavailableWithoutDrain(node)) size.unavailable++;
      }
    }
    return (nodes.sizes = sizes);
  }

  openNodes(cluster: ClusterRef | undefined): Informer<Node> | undefined {
    return this.nodeInformers.peek(clusterKey(cluster));
  }

  /**
   * A VolumeAttachment cannot be listed by its node, so these come from a watch. That is safe for a proof: one that the
   * watch has yet to show is for a pod that has just landed, and pods are read live.
   */
  async attachments({ cluster, name }: Target): Promise<Attachment[]> {
    const client = this.clusters.client(cluster);
    const trim = ({ metadata, spec, status }: Attachment): Attachment => ({
      metadata: { ...metadata, managedFields: undefined, annotations: undefined },
      spec: { ...spec, source: { persistentVolumeName: spec.source.persistentVolumeName } },
      status: status && { attached: status.attached, detachError: status.detachError },
    });
    const open = (watcher: KubeClient): AttachmentInformer =>
      new AttachmentInformer(watcher, ATTACHMENTS, { trim, onError: this.onError });
    const informer = this.attachmentInformers.use(client, clusterKey(cluster), IDLE_MS, open);
    await informer.start();
    if (!informer.error) return informer.ofNode(name);
    return (await client.list(ATTACHMENTS, {}, trim)).items.filter(({ spec }) => spec.nodeName === name);
  }

  budgets(cluster: ClusterRef | undefined): Informer<Budget> {
    const trim = ({ metadata, spec, status }: Budget): Budget => ({
      metadata: { ...metadata, managedFields: undefined, annotations: undefined },
      spec,
      status: status && { ...status, conditions: status.conditions?.filter(({ reason }) => reason === 'SyncFailed') },
    });
    const open = (client: KubeClient): Informer<Budget> =>
      new Informer(client, BUDGETS, { trim, onError: this.onError });
    return this.budgetInformers.use(this.clusters.client(cluster), clusterKey(cluster), IDLE_MS, open);
  }
}
