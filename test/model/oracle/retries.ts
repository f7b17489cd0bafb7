// Which attempts are retries of a failed one, and so try only the pods that held it.
import type { Json } from '../../sandbox/client.js';
import type { Attempt, History } from './history.js';
import { uidOf, workloadsOn } from './objects.js';
import { settingsSince } from './settings.js';

/** The failed attempt that a denial is retrying on the same Node. */
export function failureBefore({ byUser, previous, drain }: Attempt) {
  const failed = previous?.drain;
  const isSame = failed && uidOf(failed) === uidOf(drain) && failed.status.uid === drain.status.uid;
  return !byUser && isSame && failed.status.phase === 'Failed' ? previous : undefined;
}

export const blockersOf = (attempt?: Attempt): Json[] => attempt?.drain.status.blockers ?? [];

/** Whether somebody has chosen, at any time in the attempt, that the node goes at the deadline, or has edited its Drain. */
function mayBeOrdinary({ cluster }: History, { target, startedAt = 0, edited, drain }: Attempt, viewSince: number) {
  const since = Math.min(startedAt - 1000, viewSince);
  const machines = cluster.store.statesSince(since, 'machines', drain.status.machine?.name);
  const hasTimeout = machines.some(({ spec }) => spec.deletion?.nodeDrainTimeoutSeconds);
  return edited || hasTimeout || settingsSince(cluster, target, since).some(({ onTimeout }) => onTimeout !== 'Fail');
}

/** For an attempt that has to be a retry still: the UIDs of the pods that the last one left, none of which has begun to go. */
export function heldByBudget(history: History, attempt: Attempt, viewSince: number) {
  const failure = failureBefore(attempt);
  if (!failure || !blockersOf(failure).some(({ reason }) => reason === 'DisruptionBudget')) return undefined;
  if (mayBeOrdinary(history, attempt, viewSince)) return undefined;
  const held = new Set([...failure.podsAtFinish, ...blockersOf(failure).flatMap(({ uid }) => uid ?? [])]);
  const staying = workloadsOn(history.world, attempt.target).filter(
    (each) => held.has(uidOf(each)) && !each.metadata.deletionTimestamp,
  );
  return staying.length === held.size ? held : undefined;
}

/** Whether a pod that held the last attempt has been on the node at any time since then. A retry looks for those pods only once it has started. */
export function mayBeRetry({ world }: History, attempt: Attempt, since: number) {
  const { store } = world.clusterOf(attempt.target);
  const hadYetToLook = since <= (attempt.startedAt ?? Infinity);
  return blockersOf(failureBefore(attempt)).some(
    ({ kind, name, reason }) =>
      kind === 'Pod' &&
      reason !== 'NeverAttempted' &&
      (hadYetToLook || store.statesSince(since, 'pods', name).length > 0),
  );
}
