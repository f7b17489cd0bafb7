import type { Outcome } from '../api/drain.js';
import type { KubeObject } from '../api/object.js';
import type { Policy } from '../api/policy.js';
import type { ClusterRef } from '../api/target.js';
import type { Drainers } from '../drainers/drainer.js';
import type { KubeClient, Ref } from '../kube/client.js';
import { clusterKey, type Clusters } from '../kube/clusters.js';
import { Informer } from '../kube/informer.js';
import { RecentReads } from '../kube/recent-reads.js';
import { type Claim, CLAIMS, STORAGE_CLASSES } from '../kube/resources.js';
import { SharedInformers } from '../kube/shared-informers.js';
import type { Victim } from '../requests/removal.js';
import { isDisposable } from './bound-volumes.js';
import type { Refusal } from './why-refused.js';
import { localDataRefusal, type Storage } from './local-data.js';
import { memberDrainOf } from './member-claims.js';
import { VolumeReads } from './volume-reads.js';

const CLASSES_IDLE_MS = 15 * 60_000;
const MAX_REMEMBERED_CLAIMS = 1000;

export interface LocalDataCheckDeps {
  clusters: Clusters;
  drainers: Drainers;
  onError: (error: unknown) => void;
}

/** The server's reads for the decision on local data. The gate and the coordinator of a replica share them. */
export class LocalDataCheck {
  private readonly volumes: VolumeReads;
  private readonly claims: RecentReads<Claim | undefined>;
  private readonly classes = new SharedInformers<KubeObject>();

  constructor(private readonly deps: LocalDataCheckDeps) {
    this.volumes = new VolumeReads(deps.clusters, deps.onError);
    this.claims = new RecentReads(deps.clusters.local.clock, 0, MAX_REMEMBERED_CLAIMS);
  }

  /** It sees every volume that was Bound before `since`, on the monotonic clock. */
  refusal(victims: readonly Victim[], policy: Policy, since: number): Promise<Refusal | undefined> {
    return localDataRefusal(victims, policy, (cluster): Storage => {
      const client = this.deps.clusters.client(cluster);
      return {
        volumesOn: (node) => this.volumes.on(node, cluster, since),
        claim: (ref) =>
          this.claims.since(`${clusterKey(cluster)} ${ref.namespace}/${ref.name}`, since, () =>
            client.get(CLAIMS, ref),
          ),
        isDisposableClass: (name) => this.isDisposableClass(cluster, name),
        isOfDrainedMember: async (claim) => !cluster && (await this.hasMemberProof(claim, policy)),
      };
    });
  }

  private async isDisposableClass(cluster: ClusterRef | undefined, name: string): Promise<boolean> {
    const { clusters, onError } = this.deps;
    const open = (client: KubeClient): Informer<KubeObject> => new Informer(client, STORAGE_CLASSES, { onError });
    const classes = this.classes.use(clusters.client(cluster), clusterKey(cluster), CLASSES_IDLE_MS, open);
    await classes.start();
    if (!classes.synced) throw classes.error ?? new Error('the StorageClasses cannot be listed');
    const storageClass = classes.get(name);
    return storageClass !== undefined && isDisposable(storageClass);
  }

  /** The pod's annotation is not asked for: the node's own drain replaces that pod, and the new one gets it only later. */
  private async hasMemberProof(claim: Ref, policy: Policy): Promise<boolean> {
    const { clusters, drainers } = this.deps;
    const drain = await memberDrainOf(clusters.local, policy, claim);
    if (!drain) return false;
    const { blockers, uid } = await drainers.Pod.verify(drain, drain.status?.outcome as Outcome);
    return blockers.length === 0 && uid === drain.status?.uid;
  }
}
