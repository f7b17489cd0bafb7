import pLimit from 'p-limit';
import { type Drain, isActive } from '../api/drain.js';
import { LEAVING_SET_RENEW_MS, type LeavingNode, type LeavingSet } from '../api/leaving-set.js';
import { memoized } from '../api/map.js';
import { drainName } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import { type Roll, undrainedNodesOf } from '../api/roll.js';
import type { ClusterRef } from '../api/target.js';
import { CONCURRENT_READS } from '../kube/client.js';
import { Notifier, orElse, pause } from '../kube/clock.js';
import { clusterKey } from '../kube/clusters.js';
import { Informer } from '../kube/informer.js';
import { keepCurrent, warnOf } from '../kube/keep-current.js';
import { hasOurLeavingTaint } from '../kube/leaving-taint.js';
import { isCordoned } from '../kube/nodes.js';
import { LEAVING_SETS, type Node } from '../kube/resources.js';
import { requestOf } from '../requests/record.js';
import type { ControllerDeps } from './deps.js';

/** The gate writes the Drains of a scale-down a few at a time, and the first can start before the last exists. */
const WAIT_FOR_SIBLINGS_MS = 2000;
/** The taints only save moves, so a drain waits no longer than this for them. */
const WAIT_FOR_TAINTS_MS = 10_000;
const SET_EXPIRES_MS = 4 * LEAVING_SET_RENEW_MS;
/** A long list is costly to go through, so more changes are left to come together. */
const PAUSE_MS_PER_NODE = 1;
const LOOK_FOR_SIBLINGS_EVERY_MS = 100;

type Deps = Pick<ControllerDeps, 'client' | 'drains' | 'drainers' | 'scaleDowns' | 'log'> & { rolls: Informer<Roll> };

const leavingNodesOf = memoized((roll: Roll) => undrainedNodesOf(roll).map(({ name }) => ({ name })));
const drainNameOf = (node: LeavingNode): string => drainName({ kind: 'Node', ...node });

/**
 * Taints the nodes that a scale-down, a roll or a command has yet to drain, just before another of its nodes is emptied, and
 * takes each taint off when its node is no longer to be drained.
 */
export class LeavingTaints {
  private readonly sets: Informer<LeavingSet>;
  private readonly notifier: Notifier;
  private readonly oneAtATime = pLimit(1);
  /** By name: when each set last changed, on the monotonic clock. */
  private readonly renewedAt = new Map<string, number>();
  /** By key: the other clusters in which a taint may be left, and until when a write may still land there. */
  private readonly clusters = new Map<string, { cluster: ClusterRef; until: number }>();
  private hasTaints = false;

  constructor(private readonly deps: Deps) {
    const { client } = deps;
    this.notifier = new Notifier(client.clock);
    this.sets = new Informer(client, LEAVING_SETS);
    this.sets.subscribe((current, previous) => {
      if (current) this.renewedAt.set(current.metadata.name, client.clock.monotonic());
      else this.renewedAt.delete(previous?.metadata.name ?? '');
      this.notifier.notify();
    });
  }

  /** Resolves when the other nodes of the drain's scale-down or command have the taint. It never rejects. */
  async taintOthers(drain: Drain, signal: AbortSignal): Promise<void> {
    const { client, scaleDowns } = this.deps;
    const { clock } = client;
    const { cluster } = drain.spec.target;
    const siblings = (requestOf(drain.status ?? {})?.scaleDown?.victims ?? 1) - 1;
    const until = clock.monotonic() + WAIT_FOR_SIBLINGS_MS;
    while (scaleDowns.siblingsOf(drain).length < siblings && clock.monotonic() < until && !signal.aborted)
      await pause(clock, LOOK_FOR_SIBLINGS_EVERY_MS, signal);

    await this.sets.start();
    const { name: own } = drain.spec.target;
    const isHere = (node: LeavingNode): boolean => clusterKey(node.cluster) === clusterKey(cluster);
    const others = [
      ...scaleDowns
        .siblingsOf(drain)
        .filter(isActive)
        .map(({ spec }) => spec.target),
      ...this.announced()
        .filter((nodes) => nodes.some((node) => node.name === own && isHere(node)))
        .flat(),
    ].filter(isHere);
    if (others.length === 0) return;
    const names = new Set(others.map(({ name }) => name));
    const isNext = (node: Node): boolean =>
      !hasOurLeavingTaint(node, cluster) && names.has(node.metadata.name) && !isCordoned(node);
    const tainting = this.oneAtATime(() => this.setTaints(cluster, true, isNext));
    await orElse(clock, WAIT_FOR_TAINTS_MS, tainting, () => undefined);
    this.notifier.notify();
  }

  /** Until the client's signal aborts. */
  async run(): Promise<void> {
    const { client, drains, rolls } = this.deps;
    // An earlier coordinator may have left taints in any cluster that has a Drain.
    for (const { spec, status } of drains.values()) if (!status?.goneTime) this.keepLookingAt(spec.target.cluster);
    for (const informer of [drains, rolls])
      informer.subscribe(() => this.hasTaints && this.notifier.notify(), client.signal);
    await Promise.all([this.sets.start(), rolls.start()]);
    await keepCurrent(this.deps, 'update the leaving taints', this.notifier, async () => {
      const announced = await this.oneAtATime(() => this.removeUnwantedTaints());
      await pause(client.clock, announced * PAUSE_MS_PER_NODE, client.signal);
      // A command that was killed leaves its set behind.
      const isExpired = ({ metadata }: LeavingSet): boolean =>
        client.clock.monotonic() - (this.renewedAt.get(metadata.name) ?? 0) >= SET_EXPIRES_MS;
      for (const set of this.sets.values().filter(isExpired)) await client.delete(LEAVING_SETS, set);
      return LEAVING_SET_RENEW_MS;
    });
  }

  /** The nodes that each command and each roll has yet to drain. */
  private announced(): LeavingNode[][] {
    return [...this.sets.values().map(({ spec }) => spec.nodes), ...this.deps.rolls.values().map(leavingNodesOf)];
  }

  /** Returns how many nodes the commands and rolls have yet to drain. */
  private async removeUnwantedTaints(): Promise<number> {
    const { client, drains } = this.deps;
    const announced = new Set(this.announced().flat().map(drainNameOf));
    // A node that is cordoned keeps its taint until it goes or is given back, which saves a write.
    const isToBeDrained = (name: string): boolean => {
      const drain = drains.get(name);
      const isStarted = drain?.status?.phase !== 'Queued' || requestOf(drain.status)?.scaleDown !== undefined;
      return announced.has(name) || (drain !== undefined && isActive(drain) && isStarted);
    };
    const remote = [...this.clusters.values()];
    for (const [key, { until }] of this.clusters) if (client.clock.monotonic() >= until) this.clusters.delete(key);
    this.hasTaints = false;
    for (const cluster of [undefined, ...remote.map((each) => each.cluster)]) {
      await this.setTaints(cluster, false, (node) => {
        if (!hasOurLeavingTaint(node, cluster)) return false;
        this.keepLookingAt(cluster);
        this.hasTaints = true;
        return !isToBeDrained(drainNameOf({ name: node.metadata.name, cluster }));
      });
    }
    return announced.size;
  }

  private async setTaints(
    cluster: ClusterRef | undefined,
    isWanted: boolean,
    picks: (node: Node) => boolean,
  ): Promise<void> {
    const { nodes } = this.deps.drainers.Node;
    if (isWanted) this.keepLookingAt(cluster);
    const warn = warnOf(this.deps, 'cannot update the taints of the nodes that are to be drained');
    const all = (await nodes.all(cluster).catch(warn)) ?? [];
    await pLimit(CONCURRENT_READS).map(
      all.filter((node) => !isTerminating(node) && picks(node)),
      (node) => nodes.setLeavingTaint(cluster, node, isWanted).catch(warn),
    );
  }

  private keepLookingAt(cluster: ClusterRef | undefined): void {
    const until = this.deps.client.clock.monotonic() + SET_EXPIRES_MS;
    if (cluster) this.clusters.set(clusterKey(cluster), { cluster, until });
  }
}
