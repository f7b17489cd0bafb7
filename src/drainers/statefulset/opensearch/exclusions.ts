import pLimit, { type LimitFunction } from 'p-limit';
import { getOrInsert } from '../../../api/map.js';
import { adding, type ExcludedNode, readLists, removing, writeLists } from './exclusion-list.js';
import type { ClusterNode, View } from './view.js';
import { addVotingExclusions, clearVotingExclusions, readVoting } from './voting.js';

interface PendingExclusion extends ExcludedNode {
  cluster: string;
  signal: AbortSignal;
}

/**
 * The only writer of exclusions. OpenSearch has no conditional write, so changes to one cluster's list run one at a time.
 * An ID is written only while its own task runs. An ID read from another Drain could have been undone since.
 */
export class Exclusions {
  private readonly pending = new Map<string, PendingExclusion>();
  private readonly queues = new Map<string, LimitFunction>();

  /** Includes the node in the next write. The named Drain must have recorded it first, so that it can be undone. */
  register(drain: string, { uuid }: View, node: ExcludedNode, signal: AbortSignal): void {
    this.pending.set(drain, { ...node, cluster: uuid, signal });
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
      const nodes = [...this.pending.values()].filter(({ cluster, signal }) => cluster === uuid && !signal.aborted);
      await writeLists(connection, adding(lists, nodes));
    });
  }

  remove({ uuid, connection }: View, node: ExcludedNode): Promise<void> {
    return this.enqueue(uuid, async () => writeLists(connection, removing(await readLists(connection), node)));
  }

  /** The member's Drain must have recorded it first. */
  removeVote({ uuid, connection }: View, { id, name }: ClusterNode): Promise<void> {
    return this.enqueue(uuid, () => addVotingExclusions(connection, [{ node_id: id, node_name: name }]));
  }

  /** Clearing the list gives every excluded node its vote back for a moment, which one that is about to stop must not get. */
  restoreVote(
    { uuid, connection, nodes }: View,
    nodeId: string,
    isBeingRemoved: (name: string) => Promise<boolean>,
  ): Promise<void> {
    return this.enqueue(uuid, async () => {
      const { exclusions } = await readVoting(connection);
      const others = exclusions.filter(({ node_id }) => node_id !== nodeId);
      if (others.length === exclusions.length) return;
      for (const { name } of nodes.filter(({ id }) => others.some(({ node_id }) => node_id === id))) {
        if (await isBeingRemoved(name))
          throw connection.blockedError('StillVoting', `The voting exclusions are cleared once ${name} has left too.`);
      }
      await clearVotingExclusions(connection, others);
    });
  }

  private enqueue(cluster: string, change: () => Promise<void>): Promise<void> {
    return getOrInsert(this.queues, cluster, () => pLimit(1))(change);
  }
}
