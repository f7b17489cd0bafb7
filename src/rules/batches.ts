import { getOrInsert } from '../api/map.js';
import type { Reservations } from '../api/reservation.js';
import { selectorText } from '../api/selector.js';
import type { ClusterRef } from '../api/target.js';
import { batched } from '../kube/batch.js';
import { childOf } from '../kube/clock.js';
import { clusterKey, type Clusters } from '../kube/clusters.js';
import { trimNode } from '../kube/nodes.js';
import { type Node, NODES } from '../kube/resources.js';
import { countsNodes } from './limits.js';
import type { RuleRequest } from './reserve.js';
import type { ReservationStore } from './store.js';

/** It runs again after a conflict. `listNodes` reads the Nodes after `content` was read. */
export type Change = (content: Reservations, listNodes: () => Promise<Node[]>) => Promise<Reservations>;

interface Waiting {
  request: RuleRequest;
  change: Change;
  /** Set if `change` has thrown, which fails this request alone. */
  error?: Error;
}

/** Requests that come together share one list of Nodes and one write, so that they do not conflict with each other. */
export class ReservationBatches {
  /** By cluster, so that one which does not answer holds up no other. */
  private readonly batches = new Map<string, (waiting: Waiting) => Promise<void>>();

  constructor(
    private readonly store: ReservationStore,
    private readonly clusters: Clusters,
  ) {}

  /** Resolves once the change is stored. */
  async update(request: RuleRequest, cluster: ClusterRef | undefined, change: Change): Promise<void> {
    const write = (batch: Waiting[]): Promise<void> =>
      this.store.update((content) => this.apply(content, cluster, batch));
    const waiting: Waiting = { request, change };
    await getOrInsert(this.batches, clusterKey(cluster), () => batched(this.clusters.local, write))(waiting);
    if (waiting.error) throw waiting.error;
  }

  private async apply(content: Reservations, cluster: ClusterRef | undefined, batch: Waiting[]): Promise<Reservations> {
    let nodes: Promise<Node[]> | undefined;
    for (const waiting of batch.filter(({ error }) => !error)) {
      try {
        content = await waiting.change(content, () => (nodes ??= this.listNodes(cluster, batch)));
      } catch (error) {
        waiting.error = error as Error;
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
