import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { type Drain, isActive, isDrained } from '../api/drain.js';
import type { Policy } from '../api/policy.js';
import type { RequestTime } from '../api/request.js';
import { childOf, pause, orElse } from '../kube/clock.js';
import { warnOf } from '../kube/keep-current.js';
import { RecentReads } from '../kube/recent-reads.js';
import { isNews } from '../requests/record.js';
import { CONCURRENT_WRITES } from '../requests/recorder.js';
import type { GateDeps } from './deps.js';
import { type Victims, victimsOf, type VictimState } from './victims.js';

/** From a review's arrival. Empty victims are worth most of the webhook's time, since the request then passes. */
const EMPTY_CHECK_WITHIN_MS = 5000;
const WAIT_ENDS_MS = 8000;
/** How long a denial waits for the coordinator to report on a drain. */
const WAIT_FOR_COORDINATOR_MS = 3000;
/** An API server repeats a review whose Node the drain has cordoned meanwhile. That one need not list the pods again. */
const FOUND_BUSY_FRESH_MS = 1000;
/** The garbage collector asks for every Machine of a set, and one of those requests is enough to start the others. */
const FOLLOW_ONCE_EVERY_MS = 10_000;

const phaseOf = ({ drain }: VictimState): string | undefined => drain?.status?.phase;

/**
 * The victims on whose Drains a repeated request is recorded. A scale-down's other Drains learn of it from these, so
 * that asking again costs one write however many victims there are.
 */
export function repeatTargets(states: readonly VictimState[]): VictimState[] {
  const failed = states.filter((state) => phaseOf(state) === 'Failed');
  if (failed.length > 0) return failed;
  const one = states.findLast((state) => phaseOf(state) === 'Queued') ?? states.find(({ drain }) => !isDrained(drain));
  return one ? [one] : states.slice(0, 1);
}

/** Whether a wave of the scale-down has finished since it was last asked for, so that a request starts the next. */
function isNextWaveDue(states: readonly VictimState[]): boolean {
  const askedAfter = Math.max(...states.map(({ drain }) => drain?.status?.lastRequest?.waveSequence ?? 0));
  const finishedSince = ({ drain }: VictimState): boolean =>
    isDrained(drain) && (drain?.status?.sequence?.finished ?? 0) > askedAfter;
  return states.some(finishedSince) && !states.some((state) => phaseOf(state) === 'Draining');
}

/** `isNews` for each victim of one request, given what the others' Drains say. `empty`: none has anything to move. */
export function newsAmong(
  states: readonly VictimState[],
  empty = false,
): (state: VictimState, drain?: Drain) => boolean {
  const hasFailure = states.some((state) => phaseOf(state) === 'Failed');
  const opensNextWave = isNextWaveDue(states) && states.findLast((state) => phaseOf(state) === 'Queued');
  return (state, drain) => {
    const { phase, goneTime } = drain?.status ?? {};
    // Until the failed victim is retried, the record would start a cancelled drain only for it to be cancelled again,
    // or cancel a drain that somebody else has asked for.
    if (hasFailure && !empty && phase && phase !== 'Failed' && !goneTime) return false;
    if (isNews(drain, state.victim.request) || state === opensNextWave) return true;
    return isDrained(drain) ? state.check?.valid === false : empty;
  };
}

/** Another caller keeps asking for fewer replicas than this request does. Cancelling its drains would never end. */
export function isWantedByLargerRequest(drain: Drain, states: readonly VictimState[]): boolean {
  const { contested = false, lastRequest } = drain.status ?? {};
  return contested && isActive(drain) && (lastRequest?.scaleDown?.victims ?? 0) > states.length;
}

/** The gate's side of starting drains: it records what a request wants, and waits a moment for the coordinator. */
export class DrainRequests {
  private readonly scaleDownDrains: (group: string) => Drain[];
  /** By Drain: when its victim was last found to have something to move, on the monotonic clock. */
  private readonly foundBusy = new LRUCache<string, number>({ max: 1000 });
  private readonly followed: RecentReads<void>;

  constructor(private readonly deps: GateDeps) {
    this.followed = new RecentReads(deps.client.clock, FOLLOW_ONCE_EVERY_MS);
    this.scaleDownDrains = deps.drains.index((drain) => {
      const request = drain.status?.lastRequest;
      return request?.scaleDown && isActive(drain) ? request.group : undefined;
    });
  }

  /** The Drains that an earlier scale-down of the same pool began, and that this one does not need. */
  supersededBy({ groups = [], enforced }: Victims): string[] {
    const wanted = new Set(enforced.map(({ name }) => name));
    return groups
      .flatMap(this.scaleDownDrains)
      .filter((drain) => !wanted.has(drain.metadata.name) && !drain.status?.leavingTime)
      .filter((drain) => !isWantedByLargerRequest(drain, enforced))
      .map(({ metadata }) => metadata.name);
  }

  /** A drain that is about to be abandoned must not be undone between this verdict and the removal. */
  async keepAlive(states: readonly VictimState[], received: RequestTime): Promise<void> {
    const idle = states.filter(({ drain }) => isDrained(drain) && drain?.status?.idleTime);
    await pLimit(CONCURRENT_WRITES).map(idle, ({ victim }) => this.deps.recorder.record(victim, received, false));
  }

  /** For a request that the Drains already know. Nothing waits for it, so it is written with the next batch. */
  repeat(states: readonly VictimState[], received: RequestTime): void {
    for (const { name, victim } of states) this.deps.recorder.recordLater(name, victim.request, received);
  }

  /** Stops at the first victim that has something to move, and takes an error or a slow answer for one. */
  areEmpty(states: readonly VictimState[], withinMs = EMPTY_CHECK_WITHIN_MS): Promise<boolean> {
    const { client, drainers } = this.deps;
    let empty = true;
    const check = async ({ name, victim: { target, object, blocker } }: VictimState): Promise<void> => {
      if (!empty) return;
      if (!blocker && (await drainers[target.kind].isEmpty(target, object).catch(() => false))) return;
      empty = false;
      this.foundBusy.set(name, client.clock.monotonic());
    };
    const checked = pLimit(CONCURRENT_WRITES).map(states, check);
    return orElse(
      client.clock,
      withinMs,
      checked.then(() => empty),
      () => (empty = false),
    );
  }

  /**
   * Records the request, and waits until the coordinator has something to say or, if the victims are empty, until it
   * has issued their proofs. `began` is the review's monotonic time. Returns whether the proofs are worth checking now.
   */
  async request(
    states: readonly VictimState[],
    superseded: readonly string[],
    received: RequestTime,
    began: number,
  ): Promise<boolean> {
    const { client, drains } = this.deps;
    const { clock } = client;
    const undrained = states.filter(({ drain }) => !isDrained(drain));
    const empty =
      !undrained.some((state) => this.wasJustBusy(state)) &&
      (await this.areEmpty(undrained, began + EMPTY_CHECK_WITHIN_MS - clock.monotonic()));
    const isWorthWaiting = empty && undrained.length > 0;
    const until = Math.min(
      began + WAIT_ENDS_MS,
      isWorthWaiting ? Infinity : clock.monotonic() + WAIT_FOR_COORDINATOR_MS,
    );

    // The writes for a very large scale-down go on after the answer.
    const written = this.write(states, superseded, received, empty);
    const serials = await orElse(clock, until - clock.monotonic(), written, () => undefined);
    if (!serials) return false;

    await this.waitForAnswers(serials, until, (drain) => {
      const { phase, blockers, held } = drain.status ?? {};
      if (superseded.includes(drain.metadata.name)) return isActive(drain) || !held;
      return phase !== 'Draining' || (!empty && blockers !== undefined);
    });
    return empty && states.every(({ name }) => isDrained(drains.get(name)));
  }

  /**
   * Asks for the drains that later requests are sure to need, and no verdict waits for that. `reserve` resolves to a
   * refusal if a rule or a pause holds those victims.
   */
  requestFollowing(
    { following, enforced }: Victims,
    policy: Policy,
    received: RequestTime,
    reserve: (victims: Victims) => Promise<unknown>,
  ): void {
    const { drains, recorder } = this.deps;
    const machineSet = enforced[0]?.victim.request.cause?.machineSet;
    if (!following || !machineSet) return;
    const requestAll = async (): Promise<void> => {
      const states = victimsOf({ type: 'victims', victims: await following() }, policy, drains).enforced;
      await pLimit(CONCURRENT_WRITES).map(states, async (state) => {
        const { victim } = state;
        if (victim.refusal || (await reserve({ type: 'victims', enforced: [state], audited: [] }))) return;
        await recorder.record(victim, received, false, (drain) => isNews(drain, victim.request));
      });
    };
    const warn = warnOf(this.deps, 'cannot start the other drains of a deleted MachineSet');
    void this.followed.get(machineSet, false, () => requestAll().catch(warn));
  }

  private wasJustBusy(state: VictimState): boolean {
    const foundAt = this.foundBusy.get(state.name) ?? -Infinity;
    return phaseOf(state) === 'Draining' && this.deps.client.clock.monotonic() - foundAt < FOUND_BUSY_FRESH_MS;
  }

  /** Writes only where the request tells a Drain something new. Returns the serial to wait for on each of those. */
  private async write(
    states: readonly VictimState[],
    superseded: readonly string[],
    received: RequestTime,
    empty: boolean,
  ): Promise<Map<string, number>> {
    const { recorder, drains } = this.deps;
    const isNewsFor = newsAmong(states, empty);
    const news = states.filter((state) => isNewsFor(state, drains.get(state.name)));
    if (news.length === 0) this.repeat(repeatTargets(states), received);

    const serials = new Map<string, number>();
    const limit = pLimit(CONCURRENT_WRITES);
    await Promise.all([
      limit.map(superseded, async (name) => serials.set(name, await recorder.withdraw(name))),
      limit.map(news, async (state) =>
        serials.set(
          state.name,
          await recorder.record(state.victim, received, empty, (drain) => isNewsFor(state, drain)),
        ),
      ),
    ]);
    return serials;
  }

  private async waitForAnswers(
    serials: Map<string, number>,
    until: number,
    hasAnswer: (drain: Drain) => boolean,
  ): Promise<void> {
    const { client, drains } = this.deps;
    const waiting = childOf(client.signal);
    const look = (drain: Drain | undefined): void => {
      const serial = drain && serials.get(drain.metadata.name);
      if (!drain || serial === undefined || (drain.status?.handledRequest ?? 0) < serial || !hasAnswer(drain)) return;
      serials.delete(drain.metadata.name);
      if (serials.size === 0) waiting.abort();
    };
    for (const name of [...serials.keys()]) look(drains.get(name));
    drains.subscribe(look, waiting.signal);
    if (serials.size > 0) await pause(client.clock, until - client.clock.monotonic(), waiting.signal);
    waiting.abort();
  }
}
