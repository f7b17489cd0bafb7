import { LRUCache } from 'lru-cache';
import type { Reader } from '../kube/client.js';
import { Departures } from './departures.js';
import { readWorkloads } from './read.js';
import type { Workload, WorkloadRef } from './workload.js';

/** How long an operator may take to create a pod in place of one that has gone. */
const RECREATED_WITHIN_MS = 30_000;

/** What the drains of one cluster share about its workloads. */
export class ClusterWorkloads {
  readonly departures: Departures;
  private readonly inFlight = new Map<string, Promise<Workload>>();
  /** By workload key: how many pods it had, and when, on the monotonic clock. */
  private readonly sizes = new LRUCache<string, { pods: number; at: number }>({ max: 5000 });

  constructor(private readonly client: Reader) {
    this.departures = new Departures(client.clock);
  }

  /** A workload that another drain is reading at this moment is not read twice. */
  read(refs: readonly WorkloadRef[]): Promise<Workload>[] {
    const unread = refs.filter(({ key }) => !this.inFlight.has(key));
    for (const [key, read] of readWorkloads(this.client, unread)) {
      const sized = read.then((workload) => this.withRecentSize(workload));
      this.inFlight.set(
        key,
        sized.finally(() => this.inFlight.delete(key)),
      );
    }
    return refs.map(({ key }) => this.inFlight.get(key) as Promise<Workload>);
  }

  /** An operator does not say how many pods it wants, and may create a replacement only after the old pod has gone. */
  private withRecentSize(workload: Workload): Workload {
    const { ref, wanted } = workload;
    if (ref.apiVersion === 'apps/v1') return workload;
    const [recent, now] = [this.sizes.get(ref.key), this.client.clock.monotonic()];
    if (recent && wanted < recent.pods && now - recent.at < RECREATED_WITHIN_MS)
      return { ...workload, wanted: recent.pods };
    this.sizes.set(ref.key, { pods: wanted, at: now });
    return workload;
  }
}
