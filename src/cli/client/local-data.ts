// The gate's decision on local data, from reads with the caller's own rights.
import type { Policy } from '../../api/policy.js';
import type { ClusterRef } from '../../api/target.js';
import type { Reader } from '../../kube/client.js';
import { clusterKey } from '../../kube/clusters.js';
import { CLAIMS, STORAGE_CLASSES, VOLUMES } from '../../kube/resources.js';
import type { Victim } from '../../requests/removal.js';
import { BoundVolumes, isDisposable, summarizeVolume } from '../../rules/bound-volumes.js';
import type { Refusal } from '../../rules/why-refused.js';
import { localDataRefusal, type Storage } from '../../rules/local-data.js';
import { memberDrainOf } from '../../rules/member-claims.js';

/** It lists each cluster's volumes once. */
export class LocalDataReads {
  private readonly volumes = new Map<string, Promise<BoundVolumes>>();
  private readonly classes = new Map<string, Promise<boolean>>();

  constructor(private readonly readerOf: (cluster: ClusterRef | undefined) => Reader) {}

  refusal(victims: readonly Victim[], policy: Policy): Promise<Refusal | undefined> {
    return localDataRefusal(victims, policy, (cluster) => this.storageOf(cluster, policy));
  }

  volumesOf(cluster: ClusterRef | undefined): Promise<BoundVolumes> {
    const list = async (): Promise<BoundVolumes> =>
      new BoundVolumes((await this.readerOf(cluster).list(VOLUMES, {}, summarizeVolume)).items);
    const volumes = this.volumes.get(clusterKey(cluster)) ?? list();
    this.volumes.set(clusterKey(cluster), volumes);
    return volumes;
  }

  private storageOf(cluster: ClusterRef | undefined, policy: Policy): Storage {
    const [reader, volumes] = [this.readerOf(cluster), this.volumesOf(cluster)];
    return {
      async *volumesOn(node) {
        yield (await volumes).onlyOn(node);
      },
      claim: (ref) => reader.get(CLAIMS, ref),
      isDisposableClass: (name) => {
        const key = `${clusterKey(cluster)} ${name}`;
        const known =
          this.classes.get(key) ??
          reader.get(STORAGE_CLASSES, { name }).then((found) => found !== undefined && isDisposable(found));
        this.classes.set(key, known);
        return known;
      },
      // Only the server can reach a member, so its Drain is taken at its word.
      isOfDrainedMember: async (claim) => !cluster && (await memberDrainOf(reader, policy, claim)) !== undefined,
    };
  }
}
