import type { Json } from '../../sandbox/client.js';
import type { Replica } from '../replicas.js';
import { onPodRemoval } from './evictions.js';
import type { Attempt, History, Transition } from './history.js';
import { milliseconds, workloadsOn } from './objects.js';
import { PausedTime } from './paused-time.js';
import { poll } from './poll.js';
import { heldByBudget, mayBeRetry } from './retries.js';
import { settingsSince } from './settings.js';

/** A drain that may proceed is given ten seconds to issue its proof. */
const ENDS_WITHIN_MS = 13_000;
const FOLLOWS_TIMEOUT_WITHIN_MS = 3000;
const RETRY_LASTS_MS = 5 * 60_000;

interface Choice {
  timeoutMs: number;
  onTimeout: string;
}

const lengthOf = ({ deadline, startTime }: Json) => Date.parse(deadline) - Date.parse(startTime);

/** Works out what administrators and users chose for each attempt's deadline. */
class Choices {
  /** The policy's timeout is fixed at an attempt's start. */
  private readonly policyTimeouts = new Map<Attempt, number[]>();

  private readonly pausedTime;

  constructor(private readonly history: History) {
    this.pausedTime = new PausedTime(history);
  }

  noteStart({ attempt, replica, after }: Transition) {
    if (!after.status.deadline || this.policyTimeouts.has(attempt)) return;
    const settings = settingsSince(this.history.cluster, attempt.target, replica.viewSince());
    this.policyTimeouts.set(attempt, [...new Set(settings.map(({ timeout }) => milliseconds(timeout)))]);
  }

  /** One choice, or several if something has changed since that true time. */
  since(time: number, attempt: Attempt): Choice[] {
    const ordinary = this.ofOrdinaryAttempt(time, attempt);
    const ofRetry = ordinary
      .filter(({ onTimeout }) => onTimeout === 'Fail')
      .map(({ timeoutMs }) => ({ timeoutMs: Math.min(timeoutMs, RETRY_LASTS_MS), onTimeout: 'Fail' }));
    if (heldByBudget(this.history, attempt, time)) return ofRetry;
    return mayBeRetry(this.history, attempt, time) ? [...ordinary, ...ofRetry] : ordinary;
  }

  /** Whether the deadline lies one of those timeouts after the start, and as much later as pauses have held the attempt. */
  explain(time: number, attempt: Attempt) {
    const { leastMs, mostMs } = this.pausedTime.of(attempt);
    return this.since(time, attempt).some(({ timeoutMs }) => {
      const movedMs = lengthOf(attempt.drain.status) - timeoutMs;
      return movedMs <= mostMs && movedMs >= (this.mayBePaused(attempt, time) ? 0 : leastMs);
    });
  }

  hasBeenPaused(attempt: Attempt) {
    return this.pausedTime.of(attempt).leastMs > 0;
  }

  describe(attempt: Attempt) {
    const { leastMs, mostMs } = this.pausedTime.of(attempt);
    const timeouts = new Set(this.since(Infinity, attempt).map(({ timeoutMs }) => timeoutMs));
    const paused = mostMs > 0 ? `, with pauses of ${leastMs} to ${mostMs} ms` : '';
    const stored = `its deadline is ${lengthOf(attempt.drain.status)} ms after its start`;
    return `${stored}, and the timeout that applies is ${[...timeouts].join(' or ')} ms${paused}`;
  }

  /** A deadline moves when the pause ends. */
  private mayBePaused(attempt: Attempt, since: number) {
    return this.history.pauses.holds(attempt.target) || this.pausedTime.lastHeldAt(attempt) >= since;
  }

  private ofOrdinaryAttempt(time: number, attempt: Attempt): Choice[] {
    const { cluster } = this.history;
    const { spec, status } = attempt.drain;
    const machines = status.machine ? cluster.store.statesSince(time, 'machines', status.machine.name) : [];
    const machineSeconds = new Set(machines.map(({ spec }) => spec.deletion?.nodeDrainTimeoutSeconds));
    if (!cluster.store.get('machines', status.machine?.name)) machineSeconds.add(undefined);
    const settings = settingsSince(cluster, attempt.target, time);
    const choices: Choice[] = [];
    for (const own of this.ownSettings(time, attempt)) {
      for (const seconds of machineSeconds) {
        const machineDecides = seconds && !own.timeout;
        const fixed = own.timeout ? milliseconds(own.timeout) : seconds * 1000;
        for (const { onTimeout } of settings) {
          const otherwise = spec.target.kind === 'Pod' ? 'Fail' : machineDecides ? 'Proceed' : onTimeout;
          for (const timeoutMs of fixed ? [fixed] : (this.policyTimeouts.get(attempt) ?? [])) {
            choices.push({ timeoutMs, onTimeout: own.onTimeout ?? otherwise });
          }
        }
      }
    }
    return choices;
  }

  /** Those whose time has run out by the replica's wall clock, which is the one that a deadline goes by. */
  expired(replica: Replica, attempt: Attempt) {
    const elapsed =
      replica.process.now() - Date.parse(attempt.drain.status.startTime) - this.pausedTime.of(attempt).leastMs;
    return this.since(replica.viewSince(), attempt).filter(({ timeoutMs }) => elapsed >= timeoutMs);
  }

  /** What is left in a Drain's spec from an earlier attempt does not count for one that a denial began. */
  private ownSettings(time: number, { byUser, edited, drain }: Attempt): Json[] {
    if (!byUser && !edited) return [{}];
    const specs = this.history.cluster.store.statesSince(time, 'drains', drain.metadata.name).map(({ spec }) => spec);
    if (byUser) return specs;
    return specs.flatMap(({ timeout, onTimeout }) => [{}, { timeout }, { onTimeout }, { timeout, onTimeout }]);
  }
}

function checkTimes({ world }: History, choices: Choices, { attempt, replica, before, after, begins }: Transition) {
  const [was = {}, status] = [before.status, after.status];
  const fail = (message: string) => world.violate(3, attempt.target, message);
  if (begins && was.phase === 'Draining' && status.phase === 'Draining' && was.uid === status.uid) {
    fail('a running attempt was begun again');
  }
  if (!begins && was.startTime && was.startTime !== status.startTime) fail('its start moved');
  if (was.deadline === status.deadline || status.phase !== 'Draining') return;
  if (!choices.explain(replica.viewSince(), attempt)) fail(choices.describe(attempt));
  if (!begins && choices.hasBeenPaused(attempt)) world.count('deadline that a pause has moved');
}

function checkEnding({ world }: History, choices: Choices, { attempt, replica, after }: Transition) {
  const { target, startedAt = 0 } = attempt;
  const { outcome, reason, blockers = [] } = after.status;
  const needed = { TimedOut: 'Proceed', Forced: 'Force' }[outcome];
  if (!needed && reason !== 'DeadlineExceeded') return;
  const expired = choices.expired(replica, attempt);
  if (expired.some(({ timeoutMs }) => timeoutMs === RETRY_LASTS_MS)) world.count('retry that ends after five minutes');
  if (expired.some(({ timeoutMs }) => timeoutMs > RETRY_LASTS_MS)) world.count('long timeout that runs out');
  if (expired.length === 0) world.violate(needed ? 5 : 3, target, 'it ran out of time before its deadline');
  if (needed && !expired.some(({ onTimeout }) => onTimeout === needed)) {
    world.violate(5, target, `${outcome}, though nobody chose ${needed}`);
  }
  const wasThere = ({ metadata }: Json) => Date.parse(metadata.creationTimestamp) < startedAt - 1000;
  if (workloadsOn(world, target).some(wasThere) && blockers.length === 0) {
    world.violate(3, target, 'it ran out of time, and does not say what held it');
  }
  for (const blocker of blockers) {
    if (blocker.reason === 'DisruptionBudget' && !world.clusterOf(target).api.refusedByBudget.has(blocker.uid)) {
      world.violate(3, target, `it blames a budget that never refused ${blocker.name}`);
    }
  }
}

/** Promises 3 and 5. The API server enforces budgets on evictions, so only a deletion or a proof can break one. */
export function checkDeadlines(history: History) {
  const { world, cluster } = history;
  const choices = new Choices(history);
  const deadlineSetAt = new Map<Attempt, number>();
  history.listeners.push((transition) => {
    const { attempt, before, after, enters } = transition;
    if (before.status?.deadline !== after.status.deadline) deadlineSetAt.set(attempt, world.clock.now());
    choices.noteStart(transition);
    checkTimes(history, choices, transition);
    if (enters) checkEnding(history, choices, transition);
  });

  onPodRemoval(history, ({ replica, pod, node, attempt, evicts }) => {
    const { name } = pod.metadata;
    if (!evicts) {
      const forced = attempt && choices.expired(replica, attempt).some(({ onTimeout }) => onTimeout === 'Force');
      if (!forced) world.violate(5, node, `${name} was deleted, though nobody chose Force`);
      return;
    }
    const { phase, deadline } = attempt?.drain.status ?? {};
    const expiredAt = Math.max(Date.parse(deadline) - replica.process.skewMs, deadlineSetAt.get(attempt!) ?? 0);
    const endedAt = phase === 'Draining' ? expiredAt : (attempt?.finishedAt ?? 0);
    if (world.calmSince(endedAt) > 500) world.violate(3, node, `${name} was evicted outside an attempt`);
  });

  poll(cluster, 1000, (hasLasted) => {
    const now = cluster.replicas.leaseHolder()?.process.now() ?? 0;
    for (const { metadata, status } of cluster.store.list('drains')) {
      if (status?.phase !== 'Draining') continue;
      const attempt = history.attempts.get(metadata.name)!;
      const { target } = attempt;
      const isOverdue = now >= Date.parse(status.deadline) && !history.pauses.holds(target);
      if (isOverdue && hasLasted(`${target} ${status.deadline}`) > ENDS_WITHIN_MS) {
        world.violate(3, target, 'it is still draining after its deadline');
      }
      const isCurrent = choices.explain(Infinity, attempt);
      if (!isCurrent && hasLasted(`${target} ${lengthOf(status)}`) > FOLLOWS_TIMEOUT_WITHIN_MS) {
        world.violate(3, target, `it keeps an old deadline: ${choices.describe(attempt)}`);
      }
    }
  });
}
