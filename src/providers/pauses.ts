import type { ClusterRef } from '../api/target.js';
import type { Discovery } from '../kube/discovery.js';
import { clusterApi } from './cluster-api/provider.js';
import type { OwnerCache } from './owner-cache.js';

/** A Cluster is paused to keep controllers off it, above all while `clusterctl move` takes it elsewhere. */
export class PausedClusters {
  constructor(
    private readonly discovery: Discovery,
    private readonly clusters: OwnerCache,
  ) {}

  /** Says so if the Cluster is paused. `apiVersion` is that of one of its Machines, if the caller has one. */
  async describe(ref: ClusterRef | undefined, live: boolean, apiVersion?: string): Promise<string | undefined> {
    const served = ref && (apiVersion ?? (await this.discovery.versionOf(clusterApi.group)));
    if (!ref || !served) return undefined;
    const cluster = await this.clusters.get(served, ref, live);
    return cluster?.spec?.paused ? `cluster ${ref.namespace}/${ref.name} is paused` : undefined;
  }

  /** Tells of each change to a Cluster that is paused. */
  subscribe(listener: () => void, until: AbortSignal): void {
    this.clusters.subscribe(({ spec }) => spec?.paused && listener(), until);
  }
}
