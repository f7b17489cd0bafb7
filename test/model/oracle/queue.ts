import type { Json } from '../../sandbox/client.js';
import { liveMachines } from '../cluster/machines.js';
import type { Attempt, History, Transition } from './history.js';
import { holdsVictim, isActive, workloadsOn } from './objects.js';
import { poll } from './poll.js';
import { settingsSince } from './settings.js';

const STARTED_WITHIN_MS = 5000;
const WRITES_CROSS_WITHIN_MS = 50;
/** Longer than any fault delays a write, so the drain cannot have found the node empty of such a pod. */
const SETTLED_AFTER_MS = 25_000;

/** Nodes queue by cluster. */
const inSameQueue = (a: Json, b: Json) =>
  a.spec.target.kind === b.spec.target.kind && a.spec.target.cluster?.name === b.spec.target.cluster?.name;

/** An attempt that has ended keeps its node out of service until it is undone, which a leaving one never is. */
const takesSlot = (drain: Json) =>
  holdsVictim(drain) || (!isActive(drain) && drain.status?.held && !drain.status.leavingTime && !drain.status.goneTime);

/** Only drains that had pods to move count here: an empty node may skip the queue. */
class Limits {
  private readonly busy = new Set<Attempt>();
  /** Drained attempts that were abandoned, and whose place nobody has taken since. */
  private readonly abandoned = new Set<Attempt>();
  /** When each attempt last went from Drained back to Draining, for which it needs no place. */
  private readonly resumedAt = new Map<Attempt, number>();
  private readonly sceneVersions;
  private readonly machines;

  constructor(private readonly history: History) {
    this.machines = new Set(history.cluster.store.list('machines').map(({ metadata }) => metadata.name));
    this.sceneVersions = new Map(history.world.clusters.map(({ store }) => [store, store.version]));
  }

  readonly check = ({ attempt, replica, before, after, enters }: Transition) => {
    const { world } = this.history;
    if (enters === 'Cancelled' && after.status.reason === 'Abandoned' && before.status?.phase === 'Drained') {
      if (this.busy.has(attempt)) this.abandoned.add(attempt);
    }
    if (enters === 'Draining' && before.status?.phase === 'Drained') this.resumedAt.set(attempt, world.clock.now());
    if (enters !== 'Draining' || holdsVictim(before) || after.spec.target.kind !== 'Node') return;
    const { target } = attempt;
    if (after.spec.target.cluster && !world.workload) {
      world.violate(4, target, 'it is drained a second time, as a node of another cluster');
    }
    const since = replica.viewSince();
    const reserved = [...this.abandoned].filter((other) => this.isCurrent(other) && inSameQueue(other.drain, after));
    const needsNoRequest = attempt.byUser || this.isSurplus(target);
    const closed = reserved.filter((other) => !needsNoRequest && !this.history.wasAskedSince(target, other.decidedAt!));
    for (const other of reserved) if (!closed.includes(other)) this.abandoned.delete(other);
    if (!this.hasSettledPod(target, since)) return;

    const holding = [...this.busy].filter(
      (other) => this.isCurrent(other) && takesSlot(other.drain) && inSameQueue(other.drain, after),
    );
    // Writes that are on their way together can land in either order.
    const justNow = world.clock.now() - WRITES_CROSS_WITHIN_MS;
    const cameAfter = (other: Attempt) =>
      (this.resumedAt.get(other) ?? 0) >= justNow ||
      (other.startedAt! >= justNow && other.drain.status.sequence.started > after.status.sequence.started);
    const counted = holding.filter((other) => !cameAfter(other) && !this.isEarlierWave(other, attempt));
    const names = (attempts: Attempt[]) => attempts.map((other) => other.target);
    if (!this.hasRoom(attempt, counted, since)) {
      world.violate(4, target, `it started beside ${names(counted)}, over maxUnavailable`);
    } else if (!this.hasRoom(attempt, [...counted, ...closed], since)) {
      world.violate(4, target, `it took the place of ${names(closed)}, and nobody has asked since that was abandoned`);
    }
    if (counted.length < holding.length) world.count('next wave');
    this.busy.add(attempt);
  };

  private isCurrent(attempt: Attempt) {
    const { name, uid } = attempt.drain.metadata;
    const stored = this.history.cluster.store.get('drains', name);
    return this.history.attempts.get(name) === attempt && stored?.metadata.uid === uid && !stored.status.goneTime;
  }

  /** Its set's controller has asked for its Machine, and still has too many. */
  private isSurplus(node: string) {
    const { store } = this.history.world.management;
    const isForMachine = ({ user, object }: Json) =>
      user === 'set-controller' && object.metadata.name === `machine-${node}`;
    return (
      this.history.requests.some(isForMachine) &&
      liveMachines(store).length > store.get('machinesets', 'pool')?.spec.replicas
    );
  }

  private hasSettledPod(node: string, since: number) {
    const { world } = this.history;
    const settledBy = Math.min(since - 1000, world.clock.now() - SETTLED_AFTER_MS);
    const sceneVersion = this.sceneVersions.get(world.clusterOf(node).store)!;
    return workloadsOn(world, node).some(
      ({ metadata }) => Date.parse(metadata.creationTimestamp) < settledBy || metadata.resourceVersion < sceneVersion,
    );
  }

  /** The drained victims of a scale-down hold no place against a request that came after they had finished. */
  private isEarlierWave(other: Attempt, next: Attempt) {
    const { history } = this;
    const isScaledDown = history.requests.some(({ plural }) => plural === 'machinesets');
    const areSiblings = isScaledDown && [other, next].every(({ target }) => this.machines.has(`machine-${target}`));
    return (
      areSiblings && other.drain.status.phase === 'Drained' && history.wasAskedSince(next.target, other.decidedAt!)
    );
  }

  private hasRoom({ target }: Attempt, others: Attempt[], since: number) {
    const { cluster } = this.history;
    // A drain whose Node cannot be read is in the pool where it was last seen.
    const staysIn = (pool: Json) => (other: Attempt) =>
      (!other.drain.status.blockers?.some(({ reason }: Json) => reason === 'Unreachable') ||
        other.drain.status.pool === pool.name) &&
      settingsSince(cluster, other.target, since).every((settings) => settings.pool?.name === pool.name);
    return settingsSince(cluster, target, since).some(
      ({ cluster, pool }) =>
        others.length < cluster.maxUnavailable &&
        (!pool?.maxUnavailable || others.filter(staysIn(pool)).length < pool.maxUnavailable),
    );
  }
}

/** Promise 4, between drains: the limits of the cluster and its pools, waves, and a queue that moves. */
export function checkQueue(history: History) {
  const { world, cluster } = history;
  history.listeners.push(new Limits(history).check);
  const abandoned: Attempt[] = [];
  history.listeners.push(({ attempt, before, after, enters }) => {
    const wasDrained = before.status?.phase === 'Drained';
    if (enters === 'Cancelled' && after.status.reason === 'Abandoned' && wasDrained) abandoned.push(attempt);
  });
  /** The slot of an abandoned drain goes only to a node that is asked for afterwards. */
  const awaitsRequest = (drain: Json) =>
    !history.attempts.get(drain.metadata.name)!.byUser &&
    abandoned.some(
      (other) =>
        inSameQueue(other.drain, drain) && !history.wasAskedInViewOf(drain.spec.target.name, other.finishedAt!),
    );
  poll(cluster, 500, (hasLasted) => {
    const drains = cluster.store.list('drains');
    for (const drain of drains) {
      const { kind, name } = drain.spec.target;
      if (kind !== 'Node' || drain.status?.phase !== 'Queued' || world.clusterOf(name).gone) continue;
      // Without a kubeconfig, a Node that is missing here may be in a cluster that cannot be reached.
      if (drain.spec.target.cluster && !world.workload) continue;
      // The end of the schedule shows that such a Drain starts once it is asked for.
      if (awaitsRequest(drain) || history.pauses.holds(name)) continue;
      const isAlone = !drains.some((other) => takesSlot(other) && inSameQueue(other, drain));
      if (isAlone && hasLasted(name) > STARTED_WITHIN_MS)
        world.violate(4, name, 'it stays queued, though no node is held');
    }
  });
}
