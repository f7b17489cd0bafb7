import type { Drain, Outcome } from '../api/drain.js';
import type { ClusterRef } from '../api/target.js';
import type { Drainer } from '../drainers/drainer.js';
import type { KubeClient } from '../kube/client.js';
import { clusterKey, type Clusters } from '../kube/clusters.js';
import { Informer } from '../kube/informer.js';
import { RecentReads } from '../kube/recent-reads.js';
import { type Node, VOLUMES } from '../kube/resources.js';
import { SharedInformers } from '../kube/shared-informers.js';
import { type BoundVolume, BoundVolumes, summarizeVolume, type VolumeSummary } from './bound-volumes.js';
import { LocalDataCheck } from './local-data.js';

/** For a workload cluster. This cluster's own volumes stay watched, since a long list would delay a verdict. */
const IDLE_MS = 15 * 60_000;

/** PersistentVolumes cannot be listed by their node. One page of them is read live, and more than that are watched. */
export class ServerLocalDataCheck extends LocalDataCheck {
  private readonly informers = new SharedInformers<VolumeSummary>();
  /** The watches of the clusters whose volumes have not fitted in one page. */
  private readonly areMany = new WeakSet<Informer<VolumeSummary>>();
  private readonly reads: RecentReads<BoundVolumes>;

  constructor(
    private readonly clusters: Clusters,
    private readonly members: Drainer,
    private readonly onError: (error: unknown) => void,
  ) {
    super((cluster) => clusters.client(cluster));
    this.reads = new RecentReads(clusters.local.clock);
  }

  /** The pod's annotation is not asked for: the node's own drain replaces that pod, and the new one gets it only later. */
  protected async isStillDrained(drain: Drain): Promise<boolean> {
    const { blockers, uid } = await this.members.verify(drain, drain.status?.outcome as Outcome);
    return blockers.length === 0 && uid === drain.status?.uid;
  }

  /**
   * What the watch holds, which is enough to refuse a removal. Then what was stored at `since` or later, by the monotonic
   * clock, which alone can allow a delete. Requests that come together share the reads.
   */
  protected async *volumesOn(
    node: Node,
    cluster: ClusterRef | undefined,
    since: number,
    trustsWatch: boolean,
  ): AsyncGenerator<BoundVolume[]> {
    const key = clusterKey(cluster);
    if (trustsWatch) await this.watch(cluster).start();
    const watch = this.informers.peek(key);
    if (watch?.synced && (trustsWatch || this.areMany.has(watch))) {
      const fromWatch = (): Promise<BoundVolumes> => Promise.resolve(new BoundVolumes(this.watch(cluster).values()));
      yield (await this.reads.since(`watched ${key}`, since, fromWatch)).onlyOn(node);
      if (trustsWatch && !watch.error) return;
    }
    yield (await this.reads.since(`current ${key}`, since, () => this.readCurrent(cluster))).onlyOn(node);
  }

  private async readCurrent(cluster: ClusterRef | undefined): Promise<BoundVolumes> {
    const watch = this.informers.peek(clusterKey(cluster));
    if (!watch || !this.areMany.has(watch)) {
      const { items, metadata } = await this.clusters.client(cluster).page(VOLUMES);
      if (!metadata.continue) return new BoundVolumes(items.map(summarizeVolume));
      this.areMany.add(this.watch(cluster));
    }
    return new BoundVolumes(await this.watch(cluster).currentValues());
  }

  private watch(cluster: ClusterRef | undefined): Informer<VolumeSummary> {
    const open = (client: KubeClient): Informer<VolumeSummary> =>
      new Informer<VolumeSummary>(client, VOLUMES, { trim: summarizeVolume, onError: this.onError });
    return this.informers.use(this.clusters.client(cluster), clusterKey(cluster), cluster ? IDLE_MS : Infinity, open);
  }
}
