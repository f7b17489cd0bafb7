// Why an attempt must be cancelled, and why a queued one may not start yet.
import type { Drain, DrainStatus } from '../api/drain.js';
import { isTerminating } from '../api/object.js';
import { describePause, type DrainPause } from '../api/pause.js';
import { isDrainedForRoll } from '../api/roll.js';
import type { Settings } from '../api/settings.js';
import { describeOpening, nextOpen } from '../api/windows.js';
import { isBeingRemoved } from '../providers/machines.js';
import { cameAfterEnd, requestOf } from '../requests/record.js';
import { abandonment } from './deadlines.js';
import type { ClusterState, Observed } from './observe.js';
import type { Ending } from './status.js';

/** The removal is under way. Nothing is cancelled or undone from here on. */
export function isLeaving({ target, machine }: ClusterState): boolean {
  return target?.leaving === true || isBeingRemoved(machine?.object);
}

/** A Release differs from a Cancel only in the reason that it leaves. */
export function newCommand({ spec: { command }, status }: Drain): 'Start' | 'Cancel' | undefined {
  if (!command || command.id === status?.handledCommand) return undefined;
  return command.action === 'Start' ? 'Start' : 'Cancel';
}

/** The Drain of the same scale-down whose failure holds this one, unless a later request found all victims empty. */
export function failedSibling(status: DrainStatus, { scaleDown }: Observed): string | undefined {
  const [request, sibling] = [requestOf(status), scaleDown?.failed];
  if (!sibling || (request?.empty && cameAfterEnd(request, sibling.status ?? {}))) return undefined;
  return sibling.metadata.name;
}

/** Its Machine has left the pool that the scale-down was for. */
export function hasLeftPool(status: DrainStatus, { machine }: Observed): boolean {
  const request = requestOf(status);
  return request?.scaleDown !== undefined && machine !== undefined && machine.group !== request.group;
}

export function reasonToCancel(drain: Drain, observed: Observed, now: number): Ending | undefined {
  const { status = {} } = drain;
  const { target, machine } = observed;
  if (isLeaving(observed)) return undefined;
  if (isTerminating(drain)) return ['Deleted', 'the Drain was deleted'];
  if (newCommand(drain) === 'Cancel') {
    const isRelease = drain.spec.command?.action === 'Release';
    return isRelease ? ['Released', 'its roll put it back in service'] : ['CancelRequested', 'a user cancelled it'];
  }
  if (target?.revoked && status.phase !== 'Queued') return ['Revoked', target.revoked];
  if (observed.clusterPaused && !isDrainedForRoll(drain)) return ['ClusterPaused', observed.clusterPaused];
  if (status.origin !== 'Denial') return undefined;

  const request = requestOf(status);
  if (target?.settings.mode === 'Audit') return ['AuditMode', 'it came under Audit mode'];
  if (request?.withdrawn) return ['Superseded', 'a later scale-down chose other Machines or members'];
  if (hasLeftPool(status, observed)) return ['Superseded', 'its Machine has left the pool that is being scaled down'];
  if (observed.cause === 'None' && !request?.scaleDown && !status.leavingTime) {
    return ['NoLongerWanted', "its Machine's controller no longer wants to delete it"];
  }
  if (request?.machine && machine?.excluded && (status.phase !== 'Drained' || isTerminating(machine.object))) {
    return ['DrainExcluded', `its Machine needs no drain: ${machine.excluded}`];
  }
  const sibling = failedSibling(status, observed);
  if (sibling) return ['SiblingFailed', `drain ${sibling} of the same scale-down failed`];
  if (status.phase !== 'Draining' && now >= abandonment(status, observed, now).at) {
    return ['Abandoned', `nobody asked again for ${observed.policy.abandonAfter}`];
  }
  return undefined;
}

/** What a queued Drain waits for before it waits for a slot. */
export function reasonToWait(
  { metadata, status }: Drain,
  settings: Settings,
  now: number,
): { reason: string; message: string; until?: number } | undefined {
  if (status?.origin === 'Denial' && !settings.autoDrain) {
    const message = `autoDrain is off, so it waits for: draingate drain drain/${metadata.name}`;
    return { reason: 'AutoDrainOff', message };
  }
  const until = nextOpen(settings.windows, now);
  if (until <= now) return undefined;
  return { reason: 'WindowClosed', message: `it waits for the next window (${describeOpening(until)})`, until };
}

export function pauseReason(pause: DrainPause): { reason: string; message: string } {
  return { reason: 'Paused', message: `it is ${describePause(pause)}` };
}
