// What the record of a request on a Drain says: whether it has been answered, and whether another adds anything to it.
import { isDeepStrictEqual } from 'node:util';
import { type Drain, type DrainStatus, isActive } from '../api/drain.js';
import type { DrainRequest, MachineRef, RecordedRequest } from '../api/request.js';
import { timestamp } from '../api/time.js';

/** The latest request, unless it was for an earlier object of the same name. */
export function requestOf({ lastRequest, uid }: DrainStatus): RecordedRequest | undefined {
  return lastRequest?.uid === undefined || uid === undefined || lastRequest.uid === uid ? lastRequest : undefined;
}

/** The Machine that the latest request names, or else the one that the Drain already has. */
export function machineOf(status: DrainStatus): MachineRef | undefined {
  return requestOf(status)?.machine ?? status.machine;
}

/** The coordinator has yet to look at the latest request. */
export function isPending({ lastRequest, handledRequest }: DrainStatus): boolean {
  return lastRequest !== undefined && lastRequest.serial !== handledRequest;
}

/** The status once the coordinator has looked at the latest request. That request will not start another attempt. */
export function acknowledged(status: DrainStatus, now: number): DrainStatus {
  if (!isPending(status)) return status;
  return { ...status, handledRequest: status.lastRequest?.serial, requestTime: timestamp(now), idleTime: undefined };
}

/** Whether a request came after an attempt had ended, and so is not one that the ending has already answered. */
export function cameAfterEnd(request: RecordedRequest, ended: DrainStatus): boolean {
  return (request.afterSequence ?? 0) >= (ended.sequence?.finished ?? 0);
}

/** A DELETE of the Machine itself. Only that says whether there is a cause. */
export function isForMachine({ machine, scaleDown }: DrainRequest): boolean {
  return machine !== undefined && scaleDown === undefined;
}

/** Whether the record already says all that this request does. */
export function covers(last: RecordedRequest | undefined, request: DrainRequest): last is RecordedRequest {
  if (!last || last.withdrawn || last.podUid !== request.podUid) return false;
  if (isForMachine(request) && !isDeepStrictEqual(last.cause, request.cause)) return false;
  const fields = ['uid', 'generation', 'machine', 'group', 'scaleDown'] as const;
  return fields.every((field) => request[field] === undefined || isDeepStrictEqual(last[field], request[field]));
}

/**
 * Whether the Drain has to hear of this request at once. Otherwise the request is a repeat, which changes nothing but
 * when the victim was last asked for.
 */
export function isNews(drain: Drain | undefined, request: DrainRequest): boolean {
  const { status = {} } = drain ?? {};
  if (status.goneTime || !covers(status.lastRequest, request)) return true;
  const hasEnded = status.phase ? !isActive(drain as Drain) : !isPending(status);
  return hasEnded || status.reason === 'AwaitingRequest';
}

/** A user's new attempt is no part of an earlier scale-down, eviction or cause. Nothing if the record names none. */
export function detached(last: RecordedRequest | undefined): RecordedRequest | undefined {
  if (!last?.podUid && !last?.scaleDown && !last?.cause) return undefined;
  return { ...last, podUid: undefined, generation: undefined, scaleDown: undefined, cause: undefined };
}
