import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { BLOCKER_REASONS } from '../api/blocker.js';
import { type Drain, isActive, OUTCOMES, PHASES } from '../api/drain.js';
import type { MaintenancePlan } from '../api/maintenance-plan.js';
import { type DrainPause, periodOf } from '../api/pause.js';
import { isDrainedForRoll, type Roll, ROLL_PHASES } from '../api/roll.js';
import { instant } from '../api/time.js';

const STATES = [
  ...PHASES.filter((phase) => phase !== 'Drained').map((phase) => ({ phase, outcome: '' })),
  ...OUTCOMES.map((outcome) => ({ phase: 'Drained', outcome })),
];

/** Every label takes its values from a list in the code, never from a request. */
export class Metrics {
  readonly registry = new Registry();

  readonly verdicts = this.counter('verdicts_total', 'Verdicts given.', ['verdict', 'kind', 'reason']);
  readonly verdictSeconds = new Histogram({
    name: 'draingate_verdict_duration_seconds',
    help: 'Time from a decoded review to its verdict.',
    labelNames: ['verdict'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 1, 3.5, 8],
    registers: [this.registry],
  });
  readonly bypasses = this.counter('bypasses_total', 'Removals that passed by the break-glass annotation.');
  readonly refusedReviews = this.counter('refused_reviews_total', 'Reviews refused unread, by HTTP status.', ['code']);
  readonly droppedRecords = this.counter('audit_records_dropped_total', 'AuditRecords that only the log has.');
  readonly finished = this.counter('drains_finished_total', 'Attempts that ended.', ['phase', 'outcome']);
  readonly evictions = this.counter('evictions_total', 'Eviction calls, by result.', ['result']);
  readonly slots = this.gauge('eviction_slots', 'Eviction slots of the running drains.');
  readonly slotsInUse = this.gauge('eviction_slots_in_use', 'Eviction calls in flight.');
  readonly certificateExpiry = this.gauge(
    'certificate_expiry_timestamp_seconds',
    'When the serving certificate expires.',
  );
  readonly leader = this.gauge('leader', '1 on the replica that coordinates.');
  readonly ready = this.gauge('ready', '1 while this replica can give a verdict.');

  private readonly drains = this.gauge('drains', 'Drains whose target is still there.', ['phase', 'outcome']);
  private readonly blockers = this.gauge('blockers', 'Listed blockers of queued and running drains.', ['reason']);
  private readonly oldest = this.gauge('oldest_drain_seconds', 'Longest time that a drain has been in a phase.', [
    'phase',
  ]);

  private readonly pauses = this.gauge('pauses', 'DrainPauses in force, by whether they have an end.', ['ends']);
  private readonly oldestPause = this.gauge('oldest_pause_seconds', 'Longest time that a pause has been in force.', [
    'ends',
  ]);

  private readonly rolls = this.gauge('rolls', 'Rolls, by phase.', ['phase']);
  private readonly oldestRolled = this.gauge('oldest_rolled_node_seconds', 'Longest that a roll has held a node.');
  private readonly plans = this.gauge('maintenance_plans', 'MaintenancePlans, by whether they can work.', ['ready']);

  collectProcessMetrics(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  /** Every replica reports the same Drains, so aggregate these with max, not sum. */
  observe(all: Drain[], pauses: readonly DrainPause[], now: number): void {
    const present = all.flatMap(({ status }) => (status && !status.goneTime ? [status] : []));
    for (const state of STATES) {
      const alike = present.filter(({ phase, outcome = '' }) => phase === state.phase && outcome === state.outcome);
      this.drains.set(state, alike.length);
      if (state.phase !== 'Queued' && state.phase !== 'Draining') this.finished.inc(state, 0);
    }
    const blockers = all
      .filter((drain) => isActive(drain) && drain.status?.phase !== 'Drained')
      .flatMap(({ status }) => status?.blockers ?? []);
    for (const reason of BLOCKER_REASONS) {
      this.blockers.set({ reason }, blockers.filter((blocker) => blocker.reason === reason).length);
    }
    for (const phase of ['Queued', 'Draining']) {
      const inPhase = present.filter((status) => status.phase === phase);
      const ages = inPhase.map(({ queueTime, startTime }) => now - instant(phase === 'Queued' ? queueTime : startTime));
      this.oldest.set({ phase }, Math.max(0, ...ages) / 1000);
    }
    const heldFor = all.filter(isDrainedForRoll).map(({ status }) => now - instant(status?.finishTime));
    this.oldestRolled.set(Math.max(0, ...heldFor) / 1000);
    for (const ends of [true, false]) {
      const periods = pauses.map(periodOf).filter(({ until }) => until < Infinity === ends);
      this.pauses.set({ ends: String(ends) }, periods.length);
      this.oldestPause.set({ ends: String(ends) }, Math.max(0, ...periods.map(({ from }) => now - from)) / 1000);
    }
  }

  observeRolls(rolls: readonly Roll[], plans: readonly MaintenancePlan[]): void {
    for (const phase of ROLL_PHASES)
      this.rolls.set({ phase }, rolls.filter(({ status }) => status?.phase === phase).length);
    const isReady = ({ status }: MaintenancePlan): boolean =>
      !status?.conditions?.some((each) => each.status === 'False');
    for (const ready of [true, false])
      this.plans.set({ ready: String(ready) }, plans.filter((plan) => isReady(plan) === ready).length);
  }

  private counter<L extends string>(name: string, help: string, labelNames: L[] = []): Counter<L> {
    return new Counter({ name: `draingate_${name}`, help, labelNames, registers: [this.registry] });
  }

  private gauge<L extends string>(name: string, help: string, labelNames: L[] = []): Gauge<L> {
    return new Gauge({ name: `draingate_${name}`, help, labelNames, registers: [this.registry] });
  }
}
