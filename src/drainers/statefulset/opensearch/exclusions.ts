import pLimit, { type LimitFunction } from 'p-limit';
import { adding, type Entry, readLists, removing, writeLists } from './exclusion-list.js';
import type { View } from './view.js';

interface PendingExclusion extends Entry {
  cluster: string;
  signal: AbortSignal;
}

/**
 * The only writer of exclusions. OpenSearch has no conditional write, so changes to one cluster's list run one at a time.
 * An entry is written only while its own job runs. An entry read from another Drain could have been undone since.
 */
export class Exclusions {
  private readonly pending = new Map<string, PendingExclusion>();
  private readonly queues = new Map<string, LimitFunction>();

  /** Includes the entry in the next write. The named Drain must have recorded it first, so that it can be undone. */
  register(drain: string, { uuid }: View, entry: Entry, signal: AbortSignal): void {
    this.pending.set(drain, { ...entry, cluster: uuid, signal });
  }

  isRegistered(drain: string): boolean {
    return this.pending.get(drain)?.signal.aborted === false;
  }

  unregister(drain: string, signal: AbortSignal): void {
    if (this.pending.get(drain)?.signal === signal) this.pending.delete(drain);
  }

  /** Excludes all the registered members of the cluster in one write. */
  apply({ uuid, connection }: View): Promise<void> {
    return this.enqueue(uuid, async () => {
      const lists = await readLists(connection);
      const entries = [...this.pending.values()].filter(({ cluster, signal }) => cluster === uuid && !signal.aborted);
      await writeLists(connection, adding(lists, entries));
    });
  }

  remove({ uuid, connection }: View, entry: Entry): Promise<void> {
    return this.enqueue(uuid, async () => writeLists(connection, removing(await readLists(connection), entry)));
  }

  private enqueue(cluster: string, change: () => Promise<void>): Promise<void> {
    const queue = this.queues.get(cluster) ?? pLimit(1);
    this.queues.set(cluster, queue);
    return queue(change);
  }
}
