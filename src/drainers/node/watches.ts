import type { ClusterRef, Target } from '../../api/target.js';
import { isDeepStrictEqual } from 'node:util';
import { drainName } from '../../api/names.js';
import type { Policy } from '../../api/policy.js';
import { poolOf, unavailableLimit } from '../../api/settings.js';
import { clusterKey, type Clusters } from '../../kube/clusters.js';
import { Informer } from '../../kube/informer.js';
import { type Attachment, ATTACHMENTS, type Budget, BUDGETS, type Node, NODES } from '../../kube/resources.js';
import { SharedInformers } from '../../kube/shared-informers.js';
import type { Limits, TargetListener } from '../drainer.js';
import { isMarked, trimNode } from './cordon.js';
import { ClusterRoom } from './room/cluster-room.js';

const IDLE_MS = 5 * 60_000;

interface Sizes {
  policy: Policy;
  total: number;
  byPool: Map<string, number>;
}

/** The watches that the drains of one cluster share: its nodes, its VolumeAttachments, and its budgets once one is met. */
export class ClusterWatches {
  private readonly nodeInformers = new SharedInformers<Node>();
  private readonly budgetInformers = new SharedInformers<Budget>();
  private readonly attachmentInformers = new SharedInformers<Attachment>();
  private readonly attachmentsByNode = new WeakMap<Informer<Attachment>, (node: string) => Attachment[]>();
  private readonly rooms = new WeakMap<Informer<Node>, ClusterRoom>();
  private listener?: TargetListener;
  /** Counting is slow in a large cluster, so the counts are kept until a Node comes, goes or is relabelled. */
  private readonly sizes = new WeakMap<Informer<Node>, Sizes>();

  constructor(
    private readonly clusters: Clusters,
    private readonly onError: (error: unknown) => void,
  ) {}

  subscribe(listener: TargetListener): void {
    this.listener = listener;
    this.nodes(undefined);
  }

  /** This cluster's own stay watched, so that a first request need not wait for a list. */
  nodes(cluster: ClusterRef | undefined): Informer<Node> {
    const idleMs = cluster ? IDLE_MS : Infinity;
    return this.nodeInformers.use(this.clusters.client(cluster), clusterKey(cluster), idleMs, (client) => {
      const informer = new Informer(client, NODES, { trim: trimNode, onError: this.onError });
      informer.subscribe((current, previous) => {
        const name = (current ?? previous)?.metadata.name ?? '';
        const target: Target = { kind: 'Node', name, cluster };
        if (!current || !previous || !isDeepStrictEqual(current.metadata.labels, previous.metadata.labels)) {
          this.sizes.delete(informer);
          this.listener?.limitsChanged();
        }
        this.listener?.changed(target, current !== undefined && isMarked(current, drainName(target)));
      });
      return informer;
    });
  }

  /** How many nodes of the cluster, and of the named pool, may be unavailable. */
  limits(cluster: ClusterRef | undefined, policy: Policy, poolName: string | undefined): Limits {
    const { total, byPool } = this.sizesOf(this.nodes(cluster), policy);
    const limits = { cluster: unavailableLimit(policy.maxUnavailable, total) };
    const pool = policy.pools.find(({ name }) => name === poolName);
    if (pool?.maxUnavailable === undefined) return limits;
    return { ...limits, pool: unavailableLimit(pool.maxUnavailable, byPool.get(pool.name) ?? 0) };
  }

  private sizesOf(nodes: Informer<Node>, policy: Policy): Sizes {
    const known = this.sizes.get(nodes);
    if (known?.policy === policy) return known;
    const all = nodes.values();
    const sizes: Sizes = { policy, total: all.length, byPool: new Map() };
    for (const { metadata } of all) {
      const name = poolOf(policy, metadata.labels ?? {})?.name;
      if (name !== undefined) sizes.byPool.set(name, (sizes.byPool.get(name) ?? 0) + 1);
    }
    this.sizes.set(nodes, sizes);
    return sizes;
  }

  room(cluster: ClusterRef | undefined): ClusterRoom {
    const nodes = this.nodes(cluster);
    const room = this.rooms.get(nodes) ?? new ClusterRoom(this.clusters.client(cluster), () => nodes.values());
    this.rooms.set(nodes, room);
    return room;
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
    const informer = this.attachmentInformers.use(client, clusterKey(cluster), IDLE_MS, (watcher) => {
      const opened = new Informer(watcher, ATTACHMENTS, { trim, onError: this.onError });
      this.attachmentsByNode.set(
        opened,
        opened.index(({ spec }) => spec.nodeName),
      );
      return opened;
    });
    await informer.start();
    if (!informer.error) return this.attachmentsByNode.get(informer)?.(name) ?? [];
    return (await client.list(ATTACHMENTS, {}, trim)).items.filter(({ spec }) => spec.nodeName === name);
  }

  budgets(cluster: ClusterRef | undefined): Informer<Budget> {
    const trim = ({ metadata, spec, status }: Budget): Budget => ({
      metadata: { ...metadata, managedFields: undefined, annotations: undefined },
      spec,
      status: status && { ...status, conditions: status.conditions?.filter(({ reason }) => reason === 'SyncFailed') },
    });
    return this.budgetInformers.use(
      this.clusters.client(cluster),
      clusterKey(cluster),
      IDLE_MS,
      (client) => new Informer(client, BUDGETS, { trim, onError: this.onError }),
    );
  }
}
