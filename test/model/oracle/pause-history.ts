import type { Json } from '../../sandbox/client.js';
import type { Cluster } from '../cluster/cluster.js';
import { POOL_LABEL } from '../policies.js';
import type { Replica } from '../replicas.js';

/** Which DrainPauses of one installation have held which node or member, and when. No pause is ever edited. */
export class PauseHistory {
  private readonly world;
  /** By UID, in true time. */
  private readonly createdAt = new Map<string, number>();

  constructor(private readonly cluster: Cluster) {
    this.world = cluster.world;
    cluster.store.onChange(({ plural, time, before, after }) => {
      if (plural === 'drainpauses' && !before) this.createdAt.set(after.metadata.uid, time);
    });
  }

  get hasEverPaused() {
    return this.createdAt.size > 0;
  }

  /** Whether one pause has held the target all the time since then, so that the replica must know of it. */
  hasHeld(target: string, replica: Replica, since = replica.viewSince()) {
    return this.inForceSince(since, replica).some((pause) => this.hasSelected(pause, target, since));
  }

  /** By the coordinator's clock. */
  holds(target: string) {
    return this.inForceNow().some((pause) => this.hasSelected(pause, target, Infinity));
  }

  /** Whatever they select. */
  inForceNow() {
    return this.inForceSince(this.world.clock.now(), this.cluster.replicas.leaseHolder());
  }

  /** `from` and `until` go by the wall clock of the replica that acts. */
  private inForceSince(since: number, replica?: Replica) {
    const skewMs = replica?.process.skewMs ?? 0;
    return this.cluster.store.list('drainpauses').filter(({ metadata, spec }) => {
      const hadBegun = !spec.from || Date.parse(spec.from) <= since + skewMs;
      const hasEnded = spec.until && Date.parse(spec.until) <= this.world.clock.now() + skewMs;
      return this.createdAt.get(metadata.uid)! <= since && hadBegun && !hasEnded;
    });
  }

  /** Only a pause with no selector holds a member. */
  private hasSelected({ spec: { nodeSelector } }: Json, target: string, since: number) {
    if (!nodeSelector) return true;
    const nodes = this.world.clusterOf(target).store.statesSince(since, 'nodes', target);
    const isInPool = ({ metadata }: Json) => metadata.labels?.[POOL_LABEL] === nodeSelector.matchLabels[POOL_LABEL];
    return nodes.length > 0 && nodes.every(isInPool);
  }
}
