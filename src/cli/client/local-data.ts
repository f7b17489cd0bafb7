import { getOrInsert } from '../../api/map.js';
import type { ClusterRef } from '../../api/target.js';
import { clusterKey } from '../../kube/clusters.js';
import { type Node, VOLUMES } from '../../kube/resources.js';
import { type BoundVolume, BoundVolumes, summarizeVolume } from '../../rules/bound-volumes.js';
import { LocalDataCheck } from '../../rules/local-data.js';

/** The gate's check for local data, with the caller's own rights. It lists each cluster's volumes once. */
export class LocalDataReads extends LocalDataCheck {
  private readonly volumes = new Map<string, Promise<BoundVolumes>>();

  volumesOf(cluster: ClusterRef | undefined): Promise<BoundVolumes> {
    const list = async (): Promise<BoundVolumes> =>
      new BoundVolumes((await this.readerOf(cluster).list(VOLUMES, {}, summarizeVolume)).items);
    return getOrInsert(this.volumes, clusterKey(cluster), list);
  }

  protected async *volumesOn(node: Node, cluster: ClusterRef | undefined): AsyncGenerator<BoundVolume[]> {
    yield (await this.volumesOf(cluster)).onlyOn(node);
  }

  /** Only the server can reach a member, so its Drain is taken at its word. */
  protected isStillDrained(): Promise<boolean> {
    return Promise.resolve(true);
  }
}
