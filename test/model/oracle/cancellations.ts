import type { Attempt, History } from './history.js';
import { annotation, drainNameOf, HOLD, isActive, milliseconds, uidOf } from './objects.js';
import { settingsSince } from './settings.js';

/** Once when the smaller size is first asked for, and once more for a request that crossed with the first. */
const MAX_SUPERSEDED = 2;
/** A few steps of a schedule may each start it once. More is a loop. */
const MAX_FOR_ONE_FAILURE = 8;

/** A denial begins an attempt only for a request that arrived, or was still being answered, after the last one ended. */
function checkNewAttempts(history: History) {
  const { world } = history;
  history.listeners.push(({ attempt, after, begins }) => {
    const { target, previous, byUser, resumed } = attempt;
    if (!begins || byUser || resumed || !isActive(after)) return;
    if (history.isWantedByTeardown(target)) return;
    const isSameTarget = previous && previous.drain.status.uid === after.status.uid && !previous.drain.status.goneTime;
    const endedAt = isSameTarget ? Math.min(previous.interruptedAt ?? Infinity, previous.decidedAt ?? Infinity) : 0;
    if (!history.wasAskedSince(target, Math.min(endedAt, world.clock.now()))) {
      world.violate(6, target, 'it is drained again, though nobody has asked since its last attempt ended');
    }
  });
}

/** A cordon that a person lifted is set again only for a new attempt. That of an empty Node cordons before it is stored. */
function checkUncordons(history: History) {
  const { world, cluster } = history;
  const lifted = new Map<string, { attempt: Attempt; time: number }>();
  for (const { store } of world.clusters) {
    store.onChange(({ plural, name, by, time, before, after }) => {
      if (plural !== 'nodes' || !before || !after || before.spec.unschedulable === after.spec.unschedulable) return;
      const attempt = history.attemptOn(name);
      const isOurs = JSON.parse(annotation(after, HOLD) ?? '{}').drain === drainNameOf(cluster, name);
      if (!after.spec.unschedulable) {
        if (by === 'person' && isOurs && attempt?.startedAt) lifted.set(uidOf(after), { attempt, time });
        return;
      }
      const uncordon = lifted.get(uidOf(after));
      lifted.delete(uidOf(after));
      if (world.replicas.get(by)?.cluster !== cluster || !uncordon || uncordon.attempt !== attempt) return;
      if (isActive(attempt.drain) || !history.wasAskedSince(name, uncordon.time)) {
        world.violate(6, name, 'it was cordoned again after a person had uncordoned it');
      }
    });
  }
}

/** Two callers who keep asking for different sizes do not keep replacing each other's victims. */
function checkSuperseding({ world, cluster, requests, listeners }: History) {
  const counts = new Map<string, number>();
  const rounds = new Map<string, number>();
  listeners.push(({ attempt, replica, after, begins, enters }) => {
    // A victim that comes back only after abandonAfter begins a new round.
    const { finishTime } = attempt.previous?.drain.status ?? {};
    const abandonAfter = settingsSince(cluster, attempt.target, replica.viewSince()).map((each) => each.abandonAfter);
    const isLate = replica.process.now() - Date.parse(finishTime) >= Math.min(...abandonAfter.map(milliseconds));
    if (begins && isLate) rounds.set(uidOf(after), world.clock.now());
    if (enters !== 'Cancelled' || after.status.reason !== 'Superseded') return;
    const callers = new Set(requests.map(({ user }) => user));
    const key = `${uidOf(after)} ${rounds.get(uidOf(after))} ${callers.size}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    if (counts.get(key)! > MAX_SUPERSEDED) world.violate(4, attempt.target, 'the same callers keep superseding it');
  });
}

/** One failure does not make a sibling start and stop with every request. */
function checkSiblings({ world, listeners }: History) {
  const counts = new Map<string, number>();
  listeners.push(({ attempt, after, enters }) => {
    if (enters === 'Failed') counts.clear();
    if (enters !== 'Cancelled' || after.status.reason !== 'SiblingFailed') return;
    counts.set(uidOf(after), (counts.get(uidOf(after)) ?? 0) + 1);
    if (counts.get(uidOf(after))! > MAX_FOR_ONE_FAILURE) {
      world.violate(4, attempt.target, 'it keeps starting and being cancelled for one failed sibling');
    }
  });
}

export function checkCancellations(history: History) {
  checkNewAttempts(history);
  checkUncordons(history);
  checkSuperseding(history);
  checkSiblings(history);
}
