import type { Blocker } from '../api/blocker.js';
import { type Drain, type DrainStatus, isActive } from '../api/drain.js';
import { drainName } from '../api/names.js';
import { isTerminating } from '../api/object.js';
import type { Settings } from '../api/settings.js';
import { instant, parseDuration, timestamp } from '../api/time.js';
import type { Sighting } from '../drainers/drainer.js';
import type { Machine } from '../providers/provider.js';
import { answered, ended, queued, requestOf, timeoutOf } from './status.js';

export const RETRY_FAILED_AFTER_MS = 5 * 60_000;

/** What one look at the cluster showed. With a `fault`, a missing sighting says nothing. */
export interface Facts {
  sighting?: Sighting;
  machine?: Machine;
  fault?: Blocker;
  settings: Settings;
  /** The name of a Drain of the same scale-down that has failed. */
  failedSibling?: string;
}

export type Step =
  /** `stop` asks for the status to be stored, and the cluster looked at again, before the next step. */
  | { do: 'become'; status: DrainStatus; stop?: boolean }
  /** Queue again, unless what blocked the last attempt still would. */
  | { do: 'retry'; status: DrainStatus }
  | { do: 'undo' | 'release' | 'forget' | 'rest' }
  | { do: 'wait' | 'declare dead' | 'drain' | 'expire' | 'keep' };

const become = (status: DrainStatus, stop?: boolean): Step => ({ do: 'become', status, stop });

export function isLeaving({ sighting, machine }: Facts): boolean {
  return sighting?.leaving === true || isTerminating(machine);
}

/** A request is waiting for the answer, and none of its victims has anything to move. */
export function isFirstTry(status: DrainStatus, now: number): boolean {
  const request = requestOf(status);
  return request?.empty === true && instant(request.waitUntil) > now;
}

export function abandonedAt(status: DrainStatus, settings: Settings): number {
  const lastSign = Math.max(instant(status.lastRequest?.time), instant(status.queueTime), instant(status.finishTime));
  return lastSign + parseDuration(settings.abandonAfter);
}

export function forgetAt(status: DrainStatus, settings: Settings): number {
  return status.goneTime ? instant(status.goneTime) + parseDuration(settings.retention) : Infinity;
}

function newCommand({ spec: { command }, status }: Drain): 'Start' | 'Cancel' | undefined {
  return command && command.id !== status?.handledCommand ? command.action : undefined;
}

function obeyed({ spec, status }: Drain): DrainStatus {
  return { ...status, handledCommand: spec.command?.id };
}

function gone(status: DrainStatus, now: number): DrainStatus {
  const marked = { ...status, goneTime: timestamp(now) };
  if (status.phase !== 'Queued' && status.phase !== 'Draining') return marked;
  return status.uid === undefined
    ? ended(marked, 'Failed', ['NotFound', 'the target does not exist, or is not a guarded member'], now)
    : ended(marked, 'Cancelled', ['TargetGone', 'the target was removed before the drain finished'], now);
}

function causeToCancel(drain: Drain, facts: Facts, now: number): [string, string] | undefined {
  const { spec, status = {} } = drain;
  const { sighting, settings, failedSibling } = facts;
  if (isLeaving(facts)) return undefined;
  if (isTerminating(drain)) return ['Deleted', 'the Drain was deleted'];
  if (newCommand(drain) === 'Cancel') return ['CancelRequested', 'a user cancelled it'];
  if (sighting?.revoked && status.phase !== 'Queued') return ['Revoked', sighting.revoked];
  if (sighting && status.leavingTime && spec.target.kind === 'Pod') return ['Revoked', 'the set was scaled up again'];
  if (status.origin !== 'Denial') return undefined;
  if (settings.mode === 'Audit') return ['AuditMode', 'the policy is in Audit mode'];
  if (requestOf(status)?.withdrawn) return ['Superseded', 'a later scale-down chose other victims'];
  if (failedSibling && !isFirstTry(status, now)) {
    return ['SiblingFailed', `drain ${failedSibling} of the same scale-down failed`];
  }
  if (status.phase !== 'Draining' && now >= abandonedAt(status, settings)) {
    return ['Abandoned', `nobody asked again for ${settings.abandonAfter}`];
  }
  return undefined;
}

function whileActive(drain: Drain, facts: Facts, now: number): Step {
  const { status = {} } = drain;
  const { sighting, settings } = facts;
  const cause = causeToCancel(drain, facts, now);
  // A Start that comes with a cancellation is kept, and begins the next attempt.
  const settled = newCommand(drain) === 'Cancel' ? obeyed(drain) : status;
  if (cause) return become(ended(answered(settled), 'Cancelled', cause, now));
  if (newCommand(drain) === 'Cancel') return become(settled);
  if (newCommand(drain) === 'Start') return become({ ...obeyed(drain), origin: 'User' });
  if (sighting && status.uid === undefined) return become({ ...status, uid: sighting.uid });
  if (isLeaving(facts) && !status.leavingTime) return become({ ...status, leavingTime: timestamp(now) });

  const machine = requestOf(status)?.machine;
  if (machine && (machine.uid !== status.machine?.uid || machine.apiVersion !== status.machine.apiVersion)) {
    return become({ ...status, machine }, true);
  }
  if (status.phase === 'Drained') return { do: 'keep' };
  if (sighting?.node && sighting.node.deadAt <= now) return { do: 'declare dead' };
  if (status.phase === 'Queued') return { do: needsUndo(status, facts) ? 'undo' : 'wait' };

  const { own } = timeoutOf(drain, settings);
  const deadline = own ? timestamp(instant(status.startTime) + parseDuration(own)) : status.deadline;
  if (deadline !== status.deadline) return become({ ...status, deadline });
  return { do: now >= instant(deadline) ? 'expire' : 'drain' };
}

function needsUndo(status: DrainStatus, facts: Facts): boolean {
  return (status.held === true || facts.sighting?.marked === true) && !facts.fault && !isLeaving(facts);
}

function afterRequest(drain: Drain, facts: Facts, now: number): Step | undefined {
  const { status = {} } = drain;
  const { sighting, fault, settings, failedSibling } = facts;
  const request = status.lastRequest;
  if (!request || request.serial === status.handledRequest || request.withdrawn) return undefined;
  const isForThis = sighting ? (request.uid ?? sighting.uid) === sighting.uid : fault !== undefined;
  if (!isForThis || settings.mode === 'Audit') return undefined;
  const again = queued(status, 'Denial', sighting?.uid ?? request.uid, now);
  if (!status.phase || status.goneTime || isFirstTry(again, now)) return become(again);
  if (failedSibling && status.phase !== 'Failed') return undefined;
  const since = instant(request.time) - instant(status.finishTime);
  if (status.phase === 'Failed') return since >= RETRY_FAILED_AFTER_MS ? { do: 'retry', status: again } : undefined;
  // Denials are written in batches: one that came before the cancellation must not reverse it.
  return since > 0 || instant(request.waitUntil) > now ? become(again) : undefined;
}

function whileIdle(drain: Drain, facts: Facts, now: number): Step {
  const { spec, status = {} } = drain;
  // A target that is gone took draingate's changes with it, but an exclusion stays in a cluster that still answers.
  const expired = now >= forgetAt(status, facts.settings) && !(status.exclusion && needsUndo(status, facts));
  if (expired && (isTerminating(drain) || status.lastRequest?.serial === status.handledRequest)) {
    return { do: isTerminating(drain) ? 'release' : 'forget' };
  }
  if (needsUndo(status, facts)) return { do: 'undo' };
  if (isTerminating(drain) && !status.held) return { do: 'release' };
  // While the victim is leaving there is no undo to wait for, and its removal may still need a proof.
  if ((status.held || isTerminating(drain)) && !isLeaving(facts)) return { do: 'rest' };

  const command = newCommand(drain);
  if (command === 'Start' || (!status.phase && spec.origin !== 'Denial')) {
    const { lastRequest } = status;
    if (status.phase && (lastRequest?.podUid ?? lastRequest?.scaleDown)) {
      return become(
        { ...status, lastRequest: { ...lastRequest, podUid: undefined, generation: undefined, scaleDown: undefined } },
        true,
      );
    }
    return become(queued(command === 'Start' ? obeyed(drain) : status, 'User', facts.sighting?.uid, now));
  }
  const step = afterRequest(drain, facts, now);
  if (step) return step;
  if (command) return become(obeyed(drain));
  // The gate was stopped between creating the Drain and recording the request.
  if (!status.phase && now >= instant(drain.metadata.creationTimestamp) + parseDuration(facts.settings.abandonAfter)) {
    return become(ended(status, 'Cancelled', ['Abandoned', 'no request was ever recorded'], now));
  }
  return { do: 'rest' };
}

/** The whole life of a Drain, one step at a time. */
export function nextStep(drain: Drain, facts: Facts, now: number): Step {
  const { metadata, spec, status = {} } = drain;
  const name = drainName(spec.target);
  if (metadata.name !== name) {
    if (isTerminating(drain)) return { do: 'release' };
    if (status.phase) return { do: 'rest' };
    return become(ended(status, 'Failed', ['WrongName', `the Drain of this target must be named ${name}`], now));
  }
  const { sighting, fault } = facts;
  const isThere = sighting !== undefined && (status.uid ?? sighting.uid) === sighting.uid;
  if (status.phase && !status.goneTime && !fault && !isThere) return become(gone(status, now));
  return isActive(drain) ? whileActive(drain, facts, now) : whileIdle(drain, facts, now);
}
