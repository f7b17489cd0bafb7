// Makes the Rolls of every MaintenancePlan, and says on each plan whether it can work.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { pick, sortBy } from 'es-toolkit';
import { withTransitionTime } from '../api/fields.js';
import type { MaintenancePlan, PlanStatus } from '../api/maintenance-plan.js';
import { API_VERSION, digest } from '../api/names.js';
import { hasEnded, type Roll, rollSettings, type RollSpec } from '../api/roll.js';
import { selectorText } from '../api/selector.js';
import { plain } from '../api/text.js';
import { instant, timestamp, toTheSecond } from '../api/time.js';
import { Notifier } from '../kube/clock.js';
import { keepCurrent } from '../kube/keep-current.js';
import { PLANS, ROLLS } from '../kube/resources.js';
import type { RollDeps } from './deps.js';
import { whyJobsCannotRun } from './job-template.js';
import { historyOf, nextScheduleTime, scheduleError, type Trigger, triggerOf } from './plan-triggers.js';

/** The Nodes come from a cache, so a look costs no call. */
const LOOK_EVERY_MS = 2000;
const WITHOUT_PLANS_MS = 60 * 60_000;
/** Nothing watches the templates. They are read this often, and before each new Roll. */
const CHECK_WORKING_EVERY_MS = 60_000;
const CHECK_BROKEN_EVERY_MS = 5000;
/** As many as a CronJob keeps of its Jobs. */
const ENDED_ROLLS_KEPT = 3;

interface Problem {
  reason: string;
  message: string;
}

function newRoll({ metadata: { name, uid }, spec }: MaintenancePlan, { nodes, ...cause }: Trigger): object {
  const rollSpec: RollSpec = {
    ...pick(spec, rollSettings.keyof().options),
    selector: selectorText(spec.nodeSelector ?? {}) || undefined,
    nodes,
    plan: { name, uid, ...cause },
    reason: plain(
      `MaintenancePlan ${name}, for ${cause.nodeCondition ? `the condition ${cause.nodeCondition}` : 'its schedule'}`,
      256,
    ),
  };
  const suffix = digest(JSON.stringify([uid, cause, nodes])).slice(0, 8);
  return { metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}-${suffix}` }, spec: rollSpec };
}

class Plans {
  /** By the plan's UID. */
  private readonly checks = new Map<string, { generation?: number; nextAt: number; problem?: Problem }>();
  /** A Roll may exist that the watch has yet to show: the last coordinator's, or one whose creation got no reply. */
  private mayLackRoll = true;

  constructor(private readonly deps: RollDeps) {}

  async sync(): Promise<number> {
    const { client, rolls, plans } = this.deps;
    const all = await plans.syncedValues();
    if (all.length > 0 && this.mayLackRoll) for (const roll of (await client.list(ROLLS)).items) rolls.upsert(roll);
    this.mayLackRoll &&= all.length === 0;

    const uids = new Set(all.map(({ metadata }) => metadata.uid));
    for (const uid of this.checks.keys()) if (!uids.has(uid)) this.checks.delete(uid);
    const orphans = (await rolls.syncedValues()).filter(({ spec }) => spec.plan && !uids.has(spec.plan.uid));
    // One plan's error must not hold up the others.
    const outcomes = await Promise.allSettled([
      ...all.map((plan) => this.syncPlan(plan)),
      ...orphans.map((roll) => this.abortOrphan(roll)),
    ]);
    const failed = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failed) throw failed.reason;
    return all.length > 0 ? LOOK_EVERY_MS : WITHOUT_PLANS_MS;
  }

  private async syncPlan(plan: MaintenancePlan): Promise<void> {
    const { client, rolls, drainers } = this.deps;
    const now = client.clock.now();
    const nodes = await drainers.Node.nodes.all(undefined);
    const own = rolls.values().filter(({ spec }) => spec.plan?.uid === plan.metadata.uid);
    const isFree = !plan.spec.suspend && own.every(hasEnded);
    const trigger = isFree ? triggerOf(plan, historyOf(plan, own, nodes), nodes, now) : undefined;
    const problem = await this.problemOf(plan, trigger !== undefined);
    if (trigger && !problem) own.push(await this.createRoll(plan, trigger));

    const history = historyOf(plan, own, nodes);
    const current = own.find((roll) => !hasEnded(roll));
    const next = plan.spec.suspend ? undefined : nextScheduleTime(plan, history, now);
    await this.saveStatus(plan, problem, current, {
      ...history,
      roll: current?.metadata.name,
      nextScheduleTime: next === undefined ? undefined : toTheSecond(next),
    });
    const newestFirst = sortBy(own.filter(hasEnded), [({ status }) => -instant(status?.finishTime)]);
    for (const roll of newestFirst.slice(ENDED_ROLLS_KEPT)) await client.delete(ROLLS, roll);
  }

  private async problemOf(
    { metadata: { uid, generation }, spec }: MaintenancePlan,
    isDue: boolean,
  ): Promise<Problem | undefined> {
    const { clock } = this.deps.client;
    const last = this.checks.get(uid);
    const isRecent = last !== undefined && last.generation === generation && clock.monotonic() < last.nextAt;
    if (isRecent && (last.problem || !isDue)) return last.problem;
    const invalid = scheduleError(spec, clock.now());
    const problem = invalid
      ? { reason: 'InvalidSchedule', message: `its schedule or timeZone cannot be used: ${invalid}` }
      : await whyJobsCannotRun(this.deps.client, spec);
    const nextAt = clock.monotonic() + (problem ? CHECK_BROKEN_EVERY_MS : CHECK_WORKING_EVERY_MS);
    this.checks.set(uid, { generation, nextAt, problem });
    return problem;
  }

  private async createRoll(plan: MaintenancePlan, trigger: Trigger): Promise<Roll> {
    const { client, rolls } = this.deps;
    try {
      return rolls.upsert(await client.create(ROLLS, newRoll(plan, trigger)));
    } catch (error) {
      this.mayLackRoll = true;
      throw error;
    }
  }

  private async saveStatus(
    plan: MaintenancePlan,
    problem: Problem | undefined,
    current: Roll | undefined,
    fields: PlanStatus,
  ): Promise<void> {
    const { client, plans, events } = this.deps;
    const { name, uid, generation } = plan.metadata;
    const stop = current?.status?.phase === 'Stopped' && {
      reason: 'RollStopped',
      message: `roll/${current.metadata.name} must be resumed or aborted: ${current.status.message}`,
    };
    const cause = problem ?? stop;
    const ready = withTransitionTime(
      {
        type: 'Ready',
        status: cause ? 'False' : 'True',
        ...(cause || { reason: 'Valid', message: '' }),
        observedGeneration: generation,
      },
      plan.status?.conditions,
      timestamp(client.clock.now()),
    );
    const status = JSON.parse(JSON.stringify({ ...fields, conditions: [ready] })) as PlanStatus;
    if (isDeepStrictEqual(status, plan.status)) return;
    plans.upsert(await client.replace(PLANS, { ...plan, status }, 'status'));
    if (problem && problem.reason !== plan.status?.conditions?.[0]?.reason)
      events.emit(
        client,
        { apiVersion: API_VERSION, kind: 'MaintenancePlan', name, uid },
        'Warning',
        problem.reason,
        problem.message,
      );
  }

  /** The garbage collector would end a Job halfway. A node at which the Roll has stopped is left for a person to look at. */
  private async abortOrphan(roll: Roll): Promise<void> {
    const { client, rolls } = this.deps;
    const { plan } = roll.spec;
    if (!plan || hasEnded(roll) || (await client.get(PLANS, plan))?.metadata.uid === plan.uid) return;
    const hasStopped = roll.status?.nodes?.some(({ stopped }) => stopped);
    const command = hasStopped ? undefined : { action: 'Abort', id: randomUUID() };
    rolls.upsert(await client.patch(ROLLS, roll, { spec: { plan: null, command } }));
  }
}

/** Runs until the client's signal aborts. */
export async function runPlans(deps: RollDeps): Promise<void> {
  const { client, plans } = deps;
  const changed = new Notifier(client.clock);
  const controller = new Plans(deps);
  plans.subscribe(changed.notify, client.signal);
  await keepCurrent(deps, 'run the maintenance plans', changed, () => controller.sync());
}
