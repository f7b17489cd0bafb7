// The record of a request on a Drain, `status.lastRequest`: every way in which it is read or changed.
import { isDeepStrictEqual } from 'node:util';
import { type Drain, type DrainStatus, isActive, sequenceOf } from '../api/drain.js';
import type { DrainRequest, LastRequest, MachineRef } from '../api/request.js';
import { timestamp } from '../api/time.js';

/** How long a gate waits for the coordinator to report on a drain. */
export const WAIT_FOR_COORDINATOR_MS = 3000;

/** The moment at which a review reached the gate. */
export interface Arrival {
  /** By the gate's wall clock, for people to read. */
  time: number;
  /** The highest sequence number that the gate had seen. Whatever has that number or a lower one came before. */
  afterSequence: number;
}

/** The latest request, unless it was for an earlier object of the same name. */
export function requestOf({ lastRequest, uid }: DrainStatus): LastRequest | undefined {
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
export function handled(status: DrainStatus, now: number): DrainStatus {
  if (!isPending(status)) return status;
  return { ...status, handledRequest: status.lastRequest?.serial, requestTime: timestamp(now), idleTime: undefined };
}

/** Whether a request came after an attempt had ended, and so is not one that the ending has already answered. */
export function cameAfterEnd(request: LastRequest, ended: DrainStatus): boolean {
  return (request.afterSequence ?? 0) >= (sequenceOf(ended).finished ?? 0);
}

/** A DELETE of the Machine itself. Only that says whether there is a cause. */
function isForMachine({ machine, scaleDown }: DrainRequest): boolean {
  return machine !== undefined && scaleDown === undefined;
}

/** Whether the record already says all that this request does. */
export function covers(last: LastRequest | undefined, request: DrainRequest): last is LastRequest {
  if (!last || last.withdrawn || last.podUid !== request.podUid) return false;
  if (isForMachine(request) && !isDeepStrictEqual(last.cause, request.cause)) return false;
  const fields = ['uid', 'generation', 'machine', 'group', 'scaleDown'] as const;
  return fields.every((field) => request[field] === undefined || isDeepStrictEqual(last[field], request[field]));
}

/** A request for the Node must not erase what one for its Machine or its scale-down has said about this attempt. */
function merged(drain: Drain, request: DrainRequest): DrainRequest {
  const { status = {} } = drain;
  const last = status.lastRequest;
  if (!last || (request.uid ?? last.uid) !== last.uid) return request;
  const uid = request.uid ?? last.uid;
  if (!isActive(drain) && !isPending(status)) return { ...request, uid };
  const { machine, group, timeout, skipVolumes } = request.machine || request.group ? request : last;
  const { cause } = isForMachine(request) ? request : last;
  const scaleDown = request.scaleDown ?? last.scaleDown;
  return { ...request, uid, machine, group, timeout, skipVolumes, cause, scaleDown };
}

function nextSerial(last: LastRequest | undefined, request: DrainRequest, arrival: Arrival): LastRequest {
  const afterSequence = Math.max(arrival.afterSequence, last?.afterSequence ?? 0);
  const waveSequence = request.scaleDown
    ? Math.max(arrival.afterSequence, last?.waveSequence ?? 0)
    : last?.waveSequence;
  return { serial: (last?.serial ?? 0) + 1, time: timestamp(arrival.time), afterSequence, waveSequence };
}

/** The record of a request whose review is waiting. `empty` says that none of its victims has anything to move. */
export function asked(drain: Drain, request: DrainRequest, arrival: Arrival, empty: boolean): LastRequest {
  return {
    ...merged(drain, request),
    ...nextSerial(drain.status?.lastRequest, request, arrival),
    waitUntil: timestamp(arrival.time + WAIT_FOR_COORDINATOR_MS),
    empty: empty || undefined,
  };
}

/** The record once the same request has come again. A request that has since been replaced changes nothing. */
export function repeated(status: DrainStatus, request: DrainRequest, arrival: Arrival): LastRequest | undefined {
  const last = status.lastRequest;
  if (!covers(last, request)) return last;
  const empty = isPending(status) ? last.empty : undefined;
  return { ...last, ...nextSerial(last, request, arrival), waitUntil: undefined, empty };
}

/** The record once a later scale-down has chosen other victims. */
export function withdrawn(last: LastRequest): LastRequest {
  return { ...last, scaleDown: undefined, empty: undefined, withdrawn: true, serial: last.serial + 1 };
}

/** A user's new attempt is no part of an earlier scale-down, eviction or cause. Nothing if the record names none. */
export function detached(last: LastRequest | undefined): LastRequest | undefined {
  if (!last?.podUid && !last?.scaleDown && !last?.cause) return undefined;
  return { ...last, podUid: undefined, generation: undefined, scaleDown: undefined, cause: undefined };
}
