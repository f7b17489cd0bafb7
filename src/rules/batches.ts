import type { Reservations } from '../api/reservation.js';
import { selectorText } from '../api/selector.js';
import type { ClusterRef } from '../api/target.js';
import { trimNode } from '../kube/nodes.js';
import { childOf } from '../kube/clock.js';
import { clusterKey, type Clusters } from '../kube/clusters.js';
import { type Node, NODES } from '../kube/resources.js';
import { countsNodes } from './limits.js';
import type { RuleRequest } from './reserve.js';
import type { ReservationStore } from './store.js';

/** It runs again after a conflict. `listNodes` reads the Nodes after `content` was read. */
export type Change = (content: Reservations, listNodes: () => Promise<Node[]>) => Promise<Reservations>;

interface Waiting {
  request: RuleRequest;
  change: Change;
  resolve: () => void;
  reject: (error: unknown) => void;
}

/** Requests that come together share one list of Nodes and one write, so that they do not conflict with each other. */
export class ReservationBatches {
  /** By cluster, so that one which does not answer holds up no other. */
  private readonly waiting = new Map<string, Waiting[]>();

  constructor(
    private readonly store: ReservationStore,
    private readonly clusters: Clusters,
  ) {}

  /** Resolves once the change is stored. */
  update(request: RuleRequest, cluster: ClusterRef | undefined, change: Change): Promise<void> {
    return new Promise((resolve, reject) => {
      const queue = this.waiting.get(clusterKey(cluster)) ?? [];
      queue.push({ request, change, resolve, reject });
      if (!this.waiting.has(clusterKey(cluster))) void this.work(cluster, queue);
    });
  }

  private async work(cluster: ClusterRef | undefined, queue: Waiting[]): Promise<void> {
    this.waiting.set(clusterKey(cluster), queue);
    while (queue.length > 0) {
      const batch = queue.splice(0);
      await this.store
        .update((content) => this.apply(content, cluster, batch))
        .catch((error: unknown) => batch.forEach(({ reject }) => reject(error)));
      for (const { resolve } of batch) resolve();
    }
    this.waiting.delete(clusterKey(cluster));
  }

  private async apply(content: Reservations, cluster: ClusterRef | undefined, batch: Waiting[]): Promise<Reservations> {
    let nodes: Promise<Node[]> | undefined;
    for (const { change, reject } of batch) {
      try {
        content = await change(content, () => (nodes ??= this.listNodes(cluster, batch)));
      } catch (error) {
        reject(error);
      }
    }
    return content;
  }

  /** One list serves every rule and every request, and stops when the newest of those has been given up. */
  private async listNodes(cluster: ClusterRef | undefined, batch: readonly Waiting[]): Promise<Node[]> {
    const requests = batch.map(({ request }) => request);
    const rules = requests.flatMap(({ policy }) => policy.removalRules).filter(countsNodes);
    const [selector, ...others] = new Set(rules.map(({ nodeSelector = {} }) => selectorText(nodeSelector)));
    const labelSelector = (others.length === 0 && selector) || undefined;
    const newest = requests.reduce((a, b) => (a.began > b.began ? a : b));
    const client = this.clusters.client(cluster);
    const life = childOf(client.signal, newest.signal);
    const listing = client.until(life.signal).list(NODES, { labelSelector }, trimNode);
    return (await listing.finally(() => life.abort())).items;
  }
}
