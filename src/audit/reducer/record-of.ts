// The record that one event makes by itself, and what can be read from a record.
import type { AuditSpec, RecordedVictim } from '../../api/audit-record.js';
import { digest, drainName } from '../../api/names.js';
import { plain } from '../../api/text.js';
import type { AuditEvent, OverrideEvent, VerdictEvent } from '../audit-events.js';

export const MAX_REASONS = 32;

/** A request that went through. */
export type Pass = NonNullable<AuditSpec['endedBy']> & { time: string };

function ofRequest(event: VerdictEvent | OverrideEvent): Omit<AuditSpec, 'action' | 'verdict' | 'reasons'> {
  const { user, operation, kind, namespace, name, uid, givenReason, victims, repeated, eventTime, msg = '' } = event;
  return {
    user: plain(user, 256),
    operation: plain(operation, 16),
    object: {
      kind,
      namespace: namespace ? plain(namespace, 63) : undefined,
      name: plain(name, 253),
      uid: uid ? plain(uid, 64) : undefined,
    },
    count: repeated ? 0 : 1,
    firstTime: eventTime,
    lastTime: eventTime,
    message: plain(msg),
    givenReason,
    victims: victims?.length ? victims : undefined,
  };
}

export function nodeVictim(name: string, uid: string | undefined): RecordedVictim {
  return { kind: 'Node', name, uid, drain: drainName({ kind: 'Node', name }) };
}

function ofVerdict(event: VerdictEvent): AuditSpec | undefined {
  const { verdict, reason, obstacles = [], dryRun, eventTime: time } = event;
  const removesNothing = verdict === 'Allowed' && !event.victims?.length;
  if (dryRun || removesNothing || reason === 'Unsupported') return undefined;
  const reasons = [...new Set([...obstacles.slice(0, MAX_REASONS - 1), reason])].sort();
  const spec = { ...ofRequest(event), action: 'Remove', verdict, reasons };
  const { object, message } = spec;
  const victims = spec.victims ?? (object.kind === 'Node' ? [nodeVictim(object.name, object.uid)] : undefined);
  if (verdict === 'Denied') return { ...spec, victims, refusals: [{ time, reasons, message }] };
  return { ...spec, victims: victims?.map((victim) => ({ ...victim, ending: 'Allowed' })) };
}

/** One that starts a drain stays open with its attempt. The record of a roll is ended by the coordinator's notes. */
function ofOverride(event: OverrideEvent): AuditSpec {
  const { action, uid = '', victims, eventTime } = event;
  const spec = { ...ofRequest(event), action, verdict: 'Observed', reasons: [action] };
  if (action === 'Roll') return { ...spec, key: rollKey(uid), message: '' };
  if (victims?.some(({ attempt }) => attempt)) return spec;
  const end = { ending: 'Done', endTime: eventTime };
  return { ...spec, ...end, victims: spec.victims?.map((victim) => ({ ...victim, ...end })) };
}

/** Nothing for a dry run, for a request that removes nothing, and for the events that only add to records. */
export function recordOf(event: AuditEvent): AuditSpec | undefined {
  if ('audit' in event) return ofVerdict(event);
  if ('override' in event) return ofOverride(event);
  return 'note' in event ? event.record : undefined;
}

export function rollKey(uid: string): string {
  return `Roll/${uid}`;
}

/** The same for all records of one kind of request for one object. Only those have a bearing on each other. */
export function requestKeyOf({ key, operation, object }: Pick<AuditSpec, 'key' | 'operation' | 'object'>): string {
  return digest(key ?? JSON.stringify([operation, object.kind, object.namespace, object.name, object.uid]));
}

/** The same for records that may be one. A user's wait for a drain and the request that ends it are one series. */
export function seriesOf(spec: AuditSpec): string {
  const { key, action, user, verdict, reasons, givenReason, message } = spec;
  if (key) return digest(key);
  const common = [requestKeyOf(spec), action, user, givenReason];
  if (action !== 'Remove') return digest(JSON.stringify([...common, message]));
  if (verdict === 'Allowed' || awaitsDrain(spec)) return digest(JSON.stringify([...common, 'drain']));
  return digest(JSON.stringify([...common, verdict, verdict === 'Denied' || reasons]));
}

export function awaitsDrain({ action, verdict, reasons }: AuditSpec): boolean {
  return action === 'Drain' || action === 'Force' || (verdict === 'Denied' && reasons.includes('NotDrained'));
}

/** The request of the record's own user that went through. */
export function ownPassOf(spec: AuditSpec): Pass | undefined {
  const { action, user, verdict, reasons, givenReason, lastTime, endedBy } = spec;
  if (action !== 'Remove') return undefined;
  if (verdict !== 'Denied') return { user, reason: reasons.at(-1) ?? '', givenReason, time: lastTime };
  return endedBy?.user === user ? { time: lastTime, ...endedBy } : undefined;
}

export function lastActiveOf({ lastTime, endedBy }: AuditSpec): string {
  return endedBy?.time && endedBy.time > lastTime ? endedBy.time : lastTime;
}

/** A user's drain has its ending once it is Drained, and stays open for the pods that land on the node later. */
export function isOpen({ endTime, victims = [] }: AuditSpec): boolean {
  return !endTime || victims.some((victim) => !victim.endTime);
}

/** It ended because nothing more came of it, so what happens to the victim afterwards is no part of the record. */
export function hasLapsed({ ending, endTime }: Pick<RecordedVictim, 'ending' | 'endTime'>): boolean {
  return endTime !== undefined && (ending === 'NotRepeated' || ending === 'Allowed');
}
