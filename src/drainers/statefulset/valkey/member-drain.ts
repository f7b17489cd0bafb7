import { sumBy } from 'es-toolkit';
import pTimeout from 'p-timeout';
import type { Blocker } from '../../../api/blocker.js';
import { count } from '../../../api/text.js';
import { pause } from '../../../kube/clock.js';
import type { Departure, MemberTask } from '../../backend.js';
import type { BackendDeps } from '../deps.js';
import { isUnfinished, leavingWith } from '../peers.js';
import { cancelMigrations, startMigration } from './atomic-migration.js';
import { type Cluster, clusterOf, type Node, survey } from './cluster.js';
import { LeavingGroup, refusals, workLeft } from './condition.js';
import { ignoringRefusal } from './connection.js';
import type { ValkeyState } from './fields.js';
import { firstBatchOf, moveSlots } from './key-migration.js';
import { MovePlanner } from './memory.js';
import { openSlotBlockers, unfinishedMoves } from './open-slots.js';
import { SLOT_COUNT } from './replies.js';

const SHORTEST_WAIT_MS = 25;
const LONGEST_WAIT_MS = 1000;
/** A failover pauses the primary's clients, and the server gives it up after 5 s. */
const FAILOVER_EVERY_MS = 15_000;

export const REPLICA_MIGRATION = 'cluster-allow-replica-migration';

/** A step was taken, or there is something to wait for. With no blockers, that is only the servers' own work. */
type Step = 'Taken' | Blocker[];

/** One task: hands a member's slots over, by a failover or else by moving them. Each step follows from a new read of the cluster. */
export class MemberDrain {
  private readonly planner: MovePlanner;
  private state?: ValkeyState;
  private failoverAt = -Infinity;
  /** One of the slots of the latest atomic migration. If the member still has it afterwards, that migration has failed. */
  private atomicSlot?: number;
  private isAtomicPossible = true;

  constructor(
    private readonly deps: BackendDeps,
    /** By cluster: the one task that may move slots there, so that no two count on the same free memory. */
    private readonly movers: Map<string, MemberDrain>,
    private readonly task: MemberTask<'valkey'>,
  ) {
    this.planner = new MovePlanner(deps.client.clock, task.signal);
  }

  async run(): Promise<void> {
    try {
      await this.handOver();
    } finally {
      this.endTurn();
    }
  }

  private async handOver(): Promise<void> {
    const { deps, task } = this;
    const { clock } = deps.client;
    for (let lastStepAt = clock.monotonic(); ;) {
      task.signal.throwIfAborted();
      const departure = await task.read();
      const all = await pTimeout(survey(deps, departure), { milliseconds: Infinity, signal: task.signal });
      const cluster = clusterOf(all, departure.member);
      const group = new LeavingGroup(cluster, leavingWith(departure.member, cluster.peers, task.siblings()));
      const refused = await this.accept(group, departure);
      const left = workLeft(group, { ...departure, state: this.state });
      if (refused.length + left.length === 0) return;

      const step = await this.takeStep(group, refused);
      const slots = cluster.own?.slots.length ?? 0;
      const blockers = step !== 'Taken' && step.length > 0 ? step : left;
      task.report({ message: slots > 0 ? `${count(slots, 'slot')} left` : 'no slots left', blockers });
      if (blockers !== left || slots === 0) this.endTurn();
      if (step === 'Taken') lastStepAt = clock.monotonic();
      // Short work is noticed soon after its end, and long work is not asked about all the time.
      const waitMs = Math.max(SHORTEST_WAIT_MS, (clock.monotonic() - lastStepAt) / 10);
      if (step !== 'Taken')
        await pause(clock, step.length > 0 ? LONGEST_WAIT_MS : Math.min(LONGEST_WAIT_MS, waitMs), task.signal);
    }
  }

  /** Records the member's ID and, if nothing refuses its removal, what it was at that moment. Returns the refusals. */
  private async accept(group: LeavingGroup, departure: Departure<'valkey'>): Promise<Blocker[]> {
    const { own } = group.cluster;
    const state = !own || departure.state?.nodeId === own.id ? departure.state : undefined;
    const refused = refusals(group, { ...departure, state });
    this.state = state;
    if (!own) return refused;
    const accepted = refused.length === 0 || undefined;
    const leavingPrimaryId = state?.leavingPrimaryId ?? (accepted && group.leavingPrimaryOf(own)?.id);
    this.state = { ...state, endpoint: departure.endpoint, nodeId: own.id, accepted, leavingPrimaryId };
    await this.task.record(this.state);
    return refused;
  }

  private async takeStep(group: LeavingGroup, refused: Blocker[]): Promise<Step> {
    const { cluster } = group;
    const { own } = cluster;
    if (own && this.state?.movesSlots && (await this.settleEarlierMoves(cluster, own))) return 'Taken';
    if (refused.length > 0 || !own?.slots.length) return refused;
    // Each of the others checks its own case first, and notes its role before this step changes that.
    const isAwaited = this.task
      .siblings()
      .some((other) => isUnfinished(other) && !other.status?.backend?.valkey?.accepted);
    if (isAwaited) return [];
    const successor = group.successorOf(own);
    return successor ? this.failOver(cluster, successor) : this.moveSomeSlots(group, own);
  }

  /** Whatever has changed since, a slot that is half moved is finished. Returns whether there was one. */
  private async settleEarlierMoves(cluster: Cluster, own: Node): Promise<boolean> {
    const migrations = cluster.nodes.flatMap((node) => node.migrations?.unfinished ?? []);
    if (migrations.some(({ hasFailed, sourceId }) => hasFailed && sourceId === own.id)) {
      this.isAtomicPossible = false;
      await cancelMigrations(cluster.connector, cluster.nodes, own);
    }
    const [unfinished] = unfinishedMoves(cluster, own);
    if (unfinished) await moveSlots(cluster, unfinished);
    return unfinished !== undefined;
  }

  private async failOver({ connector }: Cluster, successor: Node): Promise<Step> {
    const now = this.deps.client.clock.monotonic();
    if (now - this.failoverAt < FAILOVER_EVERY_MS) return [];
    this.failoverAt = now;
    this.task.signal.throwIfAborted();
    await connector.write(successor.peer, [['CLUSTER', 'FAILOVER']]);
    return 'Taken';
  }

  private async moveSomeSlots(group: LeavingGroup, own: Node): Promise<Step> {
    const { cluster } = group;
    const { connector, nodes } = cluster;
    const key = nodes.map(({ id }) => id).sort()[0] ?? '';
    if (this.movers.get(key) !== this) {
      if (this.movers.has(key)) return [];
      this.movers.set(key, this);
      await this.record({ movesSlots: true });
      // It reads again: the last mover may have filled the targets, and an earlier primary may have left a slot open.
      return 'Taken';
    }

    const migrations = nodes.flatMap((node) => node.migrations?.unfinished ?? []);
    const isSettling = sumBy(nodes, ({ slots }) => slots.length) > SLOT_COUNT;
    const open = openSlotBlockers(cluster);
    if (open.length > 0 || isSettling || migrations.some((migration) => !migration.hasFailed)) return open;

    const move = await this.planner.nextMove(group, own);
    if ('reason' in move) return [move];
    await this.keepFromReplicating(cluster, own);
    this.task.signal.throwIfAborted();
    if (own.slots.includes(this.atomicSlot ?? -1)) this.isAtomicPossible = false;
    if (this.isAtomicPossible && own.migrations && own.migrations.dialect === move.target.migrations?.dialect) {
      this.atomicSlot = move.slots[0];
      await startMigration(connector, own, move.target, move.slots);
    } else {
      await moveSlots(cluster, await firstBatchOf(connector, move));
    }
    return 'Taken';
  }

  /** An emptied primary would become a replica, and have a survivor copy all its data for nothing. Without CONFIG it may. */
  private keepFromReplicating({ connector }: Cluster, own: Node): Promise<void> {
    const switchingOff = connector.use(own.peer, async (connection) => {
      const [setting] = await connection.read([['CONFIG', 'GET', REPLICA_MIGRATION]]);
      if (String((setting as Buffer[])[1]) !== 'yes') return;
      await this.record({ replicaMigration: true });
      await connection.write([['CONFIG', 'SET', REPLICA_MIGRATION, 'no']]);
    });
    return switchingOff.catch(ignoringRefusal);
  }

  /** Adds to what `accept` has recorded. */
  private record(change: Partial<ValkeyState>): Promise<void> {
    this.state = { ...(this.state as ValkeyState), ...change };
    return this.task.record(this.state);
  }

  private endTurn(): void {
    for (const [key, mover] of this.movers) if (mover === this) this.movers.delete(key);
  }
}
