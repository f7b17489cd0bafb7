// The records that draingate makes by itself, and not from a review.
import type { AuditSpec } from '../../api/audit-record.js';
import { timestamp } from '../../api/time.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';

export type Note = Pick<AuditSpec, 'action' | 'message'> & Partial<AuditSpec>;

/** The actions of the objects in which the server keeps its own state. They are no part of the trail. */
export const HEARTBEAT = 'Heartbeat';
export const CHECKPOINT = 'Checkpoint';

export function isServerState({ action }: AuditSpec): boolean {
  return action === HEARTBEAT || action === CHECKPOINT;
}

export function noteAt(now: number, note: Note): AuditSpec {
  const time = timestamp(now);
  const object = { kind: 'Deployment', name: INSTALLATION_NAME };
  const blank = { user: '', operation: '', object, verdict: 'Observed', count: 0, reasons: [note.action] };
  return { ...blank, firstTime: time, lastTime: time, ...note };
}

/** A period of which the trail cannot tell all. Without `until` it lasts until a later note ends it. */
export function gap(reason: string, message: string, from: string, until?: string): Note {
  const end = until && { lastTime: until, ending: 'Done', endTime: until };
  return { action: 'Gap', key: `Gap/${reason}/${from}`, reasons: [reason], message, firstTime: from, ...end };
}
