// A Drain with no attempt under way: the last one is undone, and the next is queued when somebody asks.
import { isTerminating } from '../../api/object.js';
import { instant, parseDuration } from '../../api/time.js';
import { DRAINS } from '../../kube/resources.js';
import { cameAfterEnd, detached, isPending } from '../../requests/record.js';
import { currentCause, retentionEndsAt } from '../deadlines.js';
import { failedSibling, isLeaving, newCommand } from '../reasons.js';
import type { DrainScope } from '../scope.js';
import { cancelled, choicesOfStart, queued } from '../status.js';
import { needsUndo, undoIfNeeded } from '../undo.js';
import { awaitsRetry, BLOCKER_CHECK_EVERY_MS, retryFields, untilRetry } from './retry.js';

/** Watches announce changes. This only bounds how long a missed one goes unnoticed, and keeps those watches open. */
export const ENDED_RESYNC_MS = 10 * 60_000;

export async function whileEnded(scope: DrainScope): Promise<number> {
  const { error, actionFailed, policy } = scope.observed;
  if (scope.status.held && leftNothingToUndo(scope)) scope.update({ held: undefined, surgedPods: undefined });
  if (!currentCause(scope.status, scope.observed)) scope.update({ cause: undefined });

  const { status, drain } = scope;
  const hasExpired = scope.now >= retentionEndsAt(status, policy) && !hasChangesElsewhere(scope);
  const isDeleted = isTerminating(drain);
  if (!actionFailed && !isDeleted && hasExpired && !isPending(status)) return deleteDrain(scope);
  if (!actionFailed && isDeleted && (hasExpired || (!status.held && !needsUndo(scope)))) return removeFinalizer(scope);
  const untilUndone = await undoIfNeeded(scope);
  if (untilUndone !== undefined) return untilUndone;

  // A request that arrives while the undo is outstanding stays pending, and starts the next attempt afterwards.
  // While the target is leaving there is no undo to wait for, and its removal may still need a proof.
  const pollMs = status.held ? scope.drainer.pollMs : ENDED_RESYNC_MS;
  if ((status.held || isDeleted) && !isLeaving(scope.observed)) return error ? ENDED_RESYNC_MS : pollMs;

  const command = newCommand(drain);
  if (command === 'Start' || (!status.phase && drain.spec.origin !== 'Denial')) return queueForUser(scope);
  const untilNextAttempt = await queueIfRequested(scope);
  if (untilNextAttempt !== undefined) return untilNextAttempt;
  if (command) scope.update({ handledCommand: drain.spec.command?.id });
  if (!status.phase) return waitForFirstRequest(scope);
  if (!status.held) scope.acknowledge();
  return awaitsRetry(scope) ? BLOCKER_CHECK_EVERY_MS : pollMs;
}

async function queueForUser(scope: DrainScope): Promise<number> {
  const lastRequest = scope.status.phase && detached(scope.status.lastRequest);
  if (lastRequest) {
    scope.update({ lastRequest });
    await scope.observe(true);
  }
  if (newCommand(scope.drain) === 'Start') scope.update({ handledCommand: scope.drain.spec.command?.id });
  scope.status = {
    ...queued(scope.status, 'User', scope.observed.target?.uid, scope.at),
    choices: choicesOfStart(scope.drain),
  };
  return 0;
}

/** Returns 0 if it has queued an attempt, a longer wait if the request is kept for later, and otherwise nothing. */
async function queueIfRequested(scope: DrainScope): Promise<number | undefined> {
  const { status, observed } = scope;
  const { target, error } = observed;
  const request = status.lastRequest;
  if (!request || request.withdrawn || target?.settings.mode === 'Audit') return undefined;
  const isForThisTarget = target ? (request.uid ?? target.uid) === target.uid : error !== undefined;
  if (!isForThisTarget || (status.goneTime && target?.isNewerThanRequest)) return undefined;
  const isFirstAttempt = !status.phase || status.goneTime !== undefined;
  const isNew = isPending(status) && (isFirstAttempt || cameAfterEnd(request, status));
  if (!isNew && !awaitsRetry(scope)) return undefined;

  // What a user chose for an earlier attempt, such as Force, is no part of this one.
  const next = { ...queued(status, 'Denial', target?.uid ?? request.uid, scope.at), observedChoices: undefined };
  if (isFirstAttempt) {
    scope.status = next;
  } else if (status.phase === 'Cancelled') {
    if (failedSibling(next, observed)) return undefined;
    scope.status = { ...next, contested: isContested(scope) || undefined };
  } else {
    // It is still a retry: a gate also takes a dead node for empty, and that may be back when the attempt starts.
    const waitMs = isNew && request.empty ? 0 : await untilRetry(scope);
    if (waitMs !== 0) return waitMs;
    scope.status = { ...next, ...retryFields(status) };
  }
  return 0;
}

/** Asked for again so soon, it has two callers. They would otherwise keep replacing each other's victims. */
function isContested({ status, observed, now }: DrainScope): boolean {
  const hadRival = status.reason === 'Superseded' || (status.reason === 'SiblingFailed' && status.contested === true);
  return hadRival && now < instant(status.finishTime) + parseDuration(observed.policy.abandonAfter);
}

/** The request that the Drain was created for no longer applied when the coordinator saw it. */
function waitForFirstRequest(scope: DrainScope): number {
  const abandonAt = instant(scope.drain.metadata.creationTimestamp) + parseDuration(scope.observed.policy.abandonAfter);
  scope.acknowledge();
  if (scope.now >= abandonAt)
    scope.status = cancelled(scope.status, ['Abandoned', 'no request for it has applied'], scope.at);
  return abandonAt - scope.now;
}

/** A target that is gone took its cordon with it. Its Machine can outlive it, and so can what a member's backend has changed. */
function hasChangesElsewhere(scope: DrainScope): boolean {
  const { status, observed } = scope;
  if (observed.error) return status.held === true && (status.machine ?? status.backend) !== undefined;
  return Boolean(status.backend ?? observed.machine) && needsUndo(scope);
}

/** A drained target has no surged pod, and took its cordon with it. */
function leftNothingToUndo({ status, observed: { target, machine, error, clusterGone } }: DrainScope): boolean {
  const wasRemovedDrained = status.phase === 'Drained' && !target && !machine && !error && !status.backend;
  return wasRemovedDrained || clusterGone === true;
}

async function deleteDrain(scope: DrainScope): Promise<number> {
  await scope.deps.client.delete(DRAINS, scope.drain);
  scope.isDeleted = true;
  return ENDED_RESYNC_MS;
}

export async function removeFinalizer(scope: DrainScope): Promise<number> {
  await scope.setFinalizer(false);
  scope.isDeleted = true;
  return ENDED_RESYNC_MS;
}
