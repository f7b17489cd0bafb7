import { blocked, BlockedError, type Blocker } from '../../../api/blocker.js';
import { isWanted, type Member, subjectOf } from '../../../kube/members.js';
import type { Backend, Departure, MemberTask, RecordedDeparture } from '../../backend.js';
import type { BackendDeps } from '../deps.js';
import { leavingWith } from '../peers.js';
import { cancelMigrations } from './atomic-migration.js';
import { type Cluster, clusterOf, primaryOf, readNode, survey } from './cluster.js';
import { coverageBlockers, isOutsider, LeavingGroup, refusals, workLeft } from './condition.js';
import { connectorFor, ignoringRefusal } from './connection.js';
import { fields, type ValkeyEndpoint } from './fields.js';
import { moveSlots } from './key-migration.js';
import { MemberDrain, REPLICA_MIGRATION } from './member-drain.js';
import { openSlotBlockers, unfinishedMoves } from './open-slots.js';

function throwFirst([blocker]: readonly Blocker[]): void {
  if (blocker) throw new BlockedError(blocker);
}

/** Takes a member out of a Valkey Cluster or Redis Cluster. */
export class ValkeyBackend implements Backend<'valkey'> {
  static readonly fields = fields;
  private readonly movers = new Map<string, MemberDrain>();

  constructor(private readonly deps: BackendDeps) {}

  async undrained(members: readonly Member[], endpoint: ValkeyEndpoint): Promise<Member[]> {
    const connector = await connectorFor(this.deps, members[0]?.namespace ?? '', endpoint);
    const reads = await Promise.allSettled(members.map((member) => readNode(connector, member)));
    const inUse = reads
      .flatMap((read) => (read.status === 'fulfilled' ? read.value : []))
      .filter(({ slots, primaryId }) => slots.length > 0 || primaryId);
    const unread = reads.find((read) => read.status === 'rejected');
    if (unread && inUse.length === 0) throw unread.reason;
    return inUse.map(({ peer }) => peer);
  }

  drain(task: MemberTask<'valkey'>): Promise<void> {
    return new MemberDrain(this.deps, this.movers, task).run();
  }

  async completionBlockers(departure: Departure<'valkey'>): Promise<Blocker[]> {
    if (departure.isStopping) return [];
    const group = await this.groupOf(departure);
    return [...refusals(group, departure), ...workLeft(group, departure)];
  }

  /** No read can show that slots would move faster. Memory is measured only by a drain. */
  async blockersCleared(departure: Departure<'valkey'>, blockers: readonly Blocker[]): Promise<boolean> {
    const mayRecur = ['DataRemaining', 'NotEnoughMemory', 'WriteRefused'];
    if (blockers.some(({ reason }) => mayRecur.includes(reason))) return false;
    const group = await this.groupOf(departure);
    return refusals(group, departure).length + openSlotBlockers(group.cluster).length === 0;
  }

  /** Nothing is moved back and no failover is reversed. It only leaves no slot open. */
  async undo(departure: RecordedDeparture<'valkey'>): Promise<string | undefined> {
    const { member, state } = departure;
    if (!state.movesSlots) return undefined;
    const cluster = await this.clusterOf(departure);
    // Only its two ends show that a slot is open, so every primary has to answer.
    if (!isOutsider(cluster)) throwFirst(coverageBlockers(cluster, departure));
    const source = primaryOf(cluster, state.nodeId);
    if (source) {
      await cancelMigrations(cluster.connector, cluster.nodes, source);
      const moves = unfinishedMoves(cluster, source);
      for (const move of moves) await moveSlots(cluster, move);
      if (moves.length === 0) throwFirst(openSlotBlockers({ ...cluster, nodes: [source] }));
    }
    if (state.replicaMigration && cluster.own)
      await cluster.connector.write(member, [['CONFIG', 'SET', REPLICA_MIGRATION, 'yes']]).catch(ignoringRefusal);
    return `The slots that ${member.name} has given away stay where they are. To even them out, run valkey-cli --cluster rebalance --cluster-use-empty-masters.`;
  }

  /** A node that still knew the member would tell the others of it again, so all of them have to answer. */
  async cleanUp(departure: RecordedDeparture<'valkey'>): Promise<void> {
    const { member, state } = departure;
    const { connector, nodes, silent } = await survey(this.deps, departure);
    const entries = nodes.flatMap(({ peer, table }) =>
      table.filter(({ id, isMyself }) => id === state.nodeId && !isMyself).map(({ ranges }) => ({ peer, ranges })),
    );
    if (entries.some(({ ranges }) => ranges.length > 0)) {
      const message =
        'It has gone, and its slots are still assigned to it. Fail over to its replica, or bring it back.';
      throw new BlockedError(blocked(subjectOf(member), 'ClusterDown', message));
    }
    const writes = await Promise.allSettled(
      entries.map(({ peer }) => connector.write(peer, [['CLUSTER', 'FORGET', state.nodeId]])),
    );
    // A node refuses to forget its own primary, and one that has just been told by gossip no longer knows the ID. The next try reads again.
    const failed = writes.find((write) => write.status === 'rejected');
    if (failed) throw failed.reason;
    throwFirst(silent.filter(({ peer }) => isWanted(peer)).map(({ blocker }) => blocker));
  }

  manualSteps({ state }: RecordedDeparture<'valkey'>, isRemoved: boolean): string {
    return isRemoved
      ? `To finish by hand, run on every other node: valkey-cli CLUSTER FORGET ${state.nodeId}`
      : 'To close any open slot by hand, run: valkey-cli --cluster fix HOST:PORT';
  }

  private async clusterOf(departure: Departure<'valkey'>): Promise<Cluster> {
    return clusterOf(await survey(this.deps, departure), departure.member);
  }

  private async groupOf(departure: Departure<'valkey'>): Promise<LeavingGroup> {
    const cluster = await this.clusterOf(departure);
    return new LeavingGroup(cluster, leavingWith(departure.member, cluster.peers));
  }
}
