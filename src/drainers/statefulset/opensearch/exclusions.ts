import pLimit, { type LimitFunction } from 'p-limit';
import { adding, type Entry, readLists, removing, writeLists } from './exclusion-list.js';
import type { View } from './view.js';

interface Wish extends Entry {
  cluster: string;
  signal: AbortSignal;
}

/**
 * The only writer of exclusions. OpenSearch has no conditional write, so changes to one cluster's list take turns.
 * A job's entry is written only while that job runs: one read from a sibling's Drain could have been undone since.
 */
export class Exclusions {
  private readonly wishes = new Map<string, Wish>();
  private readonly turns = new Map<string, LimitFunction>();

  /** Has the next write include an entry that is on record in the named Drain. */
  wish(drain: string, { uuid }: View, entry: Entry, signal: AbortSignal): void {
    this.wishes.set(drain, { ...entry, cluster: uuid, signal });
  }

  hasWish(drain: string): boolean {
    return this.wishes.get(drain)?.signal.aborted === false;
  }

  forget(drain: string, signal: AbortSignal): void {
    if (this.wishes.get(drain)?.signal === signal) this.wishes.delete(drain);
  }

  /** Excludes all the wished members of the cluster in one write. */
  apply({ uuid, connection }: View): Promise<void> {
    return this.inTurn(uuid, async () => {
      const lists = await readLists(connection);
      const wishes = [...this.wishes.values()].filter(({ cluster, signal }) => cluster === uuid && !signal.aborted);
      await writeLists(connection, adding(lists, wishes));
    });
  }

  lift({ uuid, connection }: View, entry: Entry): Promise<void> {
    return this.inTurn(uuid, async () => writeLists(connection, removing(await readLists(connection), entry)));
  }

  private inTurn(cluster: string, change: () => Promise<void>): Promise<void> {
    const turn = this.turns.get(cluster) ?? pLimit(1);
    this.turns.set(cluster, turn);
    return turn(change);
  }
}
