import type { ClusterRef, Target } from '../../api/drain.js';
import { drainName } from '../../api/names.js';
import { clusterKey, type Clusters } from '../../kube/clusters.js';
import { Informer } from '../../kube/informer.js';
import { type Budget, BUDGETS, type Node, NODES } from '../../kube/resources.js';
import { SharedInformers } from '../../kube/shared-informers.js';
import { isMarked, trimNode } from './cordon.js';

const IDLE_MS = 5 * 60_000;

/** The watches that the drains of one cluster share: its nodes, and its budgets once a drain has met one. */
export class ClusterWatches {
  private readonly nodeInformers = new SharedInformers<Node>();
  private readonly budgetInformers = new SharedInformers<Budget>();
  private listener?: (target: Target, marked: boolean) => void;

  constructor(
    private readonly clusters: Clusters,
    private readonly onError: (error: unknown) => void,
  ) {}

  follow(listener: (target: Target, marked: boolean) => void): void {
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
        this.listener?.(target, current !== undefined && isMarked(current, drainName(target)));
      });
      return informer;
    });
  }

  openNodes(cluster: ClusterRef | undefined): Informer<Node> | undefined {
    return this.nodeInformers.peek(clusterKey(cluster));
  }

  budgets(cluster: ClusterRef | undefined): Informer<Budget> {
    const trim = ({ metadata, spec, status }: Budget): Budget => ({
      metadata: { ...metadata, managedFields: undefined, annotations: undefined },
      spec,
      status: status && { ...status, conditions: undefined },
    });
    return this.budgetInformers.use(
      this.clusters.client(cluster),
      clusterKey(cluster),
      IDLE_MS,
      (client) => new Informer(client, BUDGETS, { trim, onError: this.onError }),
    );
  }
}
