import type { Attempt, History } from './history.js';
import { holdsVictim } from './objects.js';

const SAMPLE_EVERY_MS = 250;
/** Each end of a pause is sampled, and then has to reach the coordinator. */
const EDGES_MS = 2 * (SAMPLE_EVERY_MS + 300);
/** The start of a pause is stored in whole seconds, and so is its length. */
const ROUNDING_MS = 2000;

interface Tally {
  /** A pause held the running drain, and no fault kept that from the coordinator. */
  surelyMs: number;
  /** A pause held it, or a fault may have made it seem so. */
  possiblyMs: number;
  /** The same for any pause, whatever it selects. */
  anyPauseMs: number;
  /** How often a pause has begun to hold it, or may have seemed to. */
  pauses: number;
  wasHeld: boolean;
  lastHeldAt: number;
  /** The terms of the Lease, and the skews of their holders' clocks. */
  terms: Set<number>;
  skews: Set<number>;
}

/** For how long pauses have held each attempt, and so by how much its deadline has to move. */
export class PausedTime {
  private readonly tallies = new Map<Attempt, Tally>();

  constructor(private readonly history: History) {
    const { cluster, attempts, listeners } = history;
    listeners.push(({ attempt }) => this.sample(attempt, 0));
    // By the coordinator's clock, a pause may end before the next sample.
    cluster.store.onChange(
      ({ plural }) => plural === 'drainpauses' && attempts.forEach((each) => this.sample(each, 0)),
    );
    cluster.every(SAMPLE_EVERY_MS, () => attempts.forEach((attempt) => this.sample(attempt, SAMPLE_EVERY_MS)));
  }

  /** Both are 0 for an attempt that no pause can have held. */
  of(attempt: Attempt): { leastMs: number; mostMs: number } {
    const tally = this.tallies.get(attempt);
    if (!tally?.pauses) return { leastMs: 0, mostMs: 0 };
    const { surelyMs, possiblyMs, anyPauseMs, pauses, terms, skews } = tally;
    // A new coordinator dates a pause by the API server's clock, and cannot know since when a node has had its labels.
    const [heldMs, clocks] = terms.size > 1 ? [anyPauseMs, [...skews, 0]] : [possiblyMs, [0]];
    const clocksMs = Math.max(...clocks) - Math.min(...clocks);
    const slackMs = pauses * (EDGES_MS + clocksMs);
    return { leastMs: Math.max(0, surelyMs - slackMs), mostMs: heldMs + slackMs + pauses * ROUNDING_MS };
  }

  lastHeldAt(attempt: Attempt) {
    return (this.tallies.get(attempt)?.lastHeldAt ?? -Infinity) + SAMPLE_EVERY_MS;
  }

  private sample(attempt: Attempt, elapsedMs: number) {
    const { world, cluster, pauses } = this.history;
    if (!holdsVictim(attempt.drain)) return;
    const empty = { surelyMs: 0, possiblyMs: 0, anyPauseMs: 0, pauses: 0, wasHeld: false, lastHeldAt: -Infinity };
    const tally = this.tallies.get(attempt) ?? { ...empty, terms: new Set(), skews: new Set() };
    this.tallies.set(attempt, tally);
    tally.terms.add(cluster.replicas.terms);
    const coordinator = cluster.replicas.leaseHolder();
    if (coordinator) tally.skews.add(coordinator.process.skewMs);
    if (!pauses.hasEverPaused) return;

    const [isHeld, isCalm] = [pauses.holds(attempt.target), world.calmSince(0) > 0];
    const maySeemHeld = isHeld || !isCalm;
    if (isHeld && isCalm && attempt.drain.status.phase === 'Draining') tally.surelyMs += elapsedMs;
    if (maySeemHeld) tally.possiblyMs += elapsedMs;
    if (maySeemHeld || pauses.inForceNow().length > 0) tally.anyPauseMs += elapsedMs;
    if (maySeemHeld && !tally.wasHeld) tally.pauses++;
    if (isHeld) tally.lastHeldAt = world.clock.now();
    tally.wasHeld = maySeemHeld;
  }
}
