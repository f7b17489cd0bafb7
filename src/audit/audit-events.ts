// The events of the audit trail. Each is one line of the log, and what is written there is what the reducer is given.
import { z } from 'zod';
import { auditSpec, recordedPod, recordedVictim } from '../api/audit-record.js';
import { largeArray } from '../api/json.js';

const event = z.object({ id: z.string(), eventTime: z.iso.datetime({ offset: true }), msg: z.string().optional() });

const request = event.extend({
  user: z.string(),
  operation: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  uid: z.string().optional(),
  givenReason: z.string().optional(),
  drains: largeArray(z.string()).optional(),
  victims: largeArray(recordedVictim).optional(),
  /** The API server has had this request reviewed before. */
  repeated: z.boolean().optional(),
});

/** By the field that marks the line. The gate writes the first two. */
export const AUDIT_EVENTS = {
  audit: request.extend({
    audit: z.literal(1),
    verdict: z.string(),
    reason: z.string(),
    obstacles: largeArray(z.string()).optional(),
    dryRun: z.boolean().optional(),
  }),
  override: request.extend({ override: z.literal(1), action: z.string() }),
  podRemoval: event.extend({
    podRemoval: z.literal(1),
    ...recordedPod.shape,
    uid: z.string().optional(),
    drain: z.string(),
    attempt: z.string().optional(),
  }),
  /** An attempt has a new phase; or the victim with this UID has gone, or had these pods when it was let go. */
  progress: event.extend({
    progress: z.literal(1),
    drain: z.string(),
    attempt: z.string().optional(),
    uid: z.string().optional(),
    state: z.string().optional(),
    outcome: z.string().optional(),
    pods: largeArray(recordedPod).optional(),
  }),
  /** Nothing more has come of the record of this series that was last active at this time. */
  lapse: event.extend({ lapse: z.literal(1), series: z.string(), lastActive: z.string() }),
  /** What draingate has to say by itself, such as a gap. It is a record, or adds to the one with its key. */
  note: event.extend({ note: z.literal(1), record: auditSpec }),
};

type Events = { [Marker in keyof typeof AUDIT_EVENTS]: z.infer<(typeof AUDIT_EVENTS)[Marker]> };
export type AuditEvent = Events[keyof Events];
export type VerdictEvent = Events['audit'];
export type OverrideEvent = Events['override'];
export type ProgressEvent = Events['progress'];
/** An event before the trail has given it its ID and its time. */
export type NewEvent<Event = AuditEvent> = Event extends unknown ? Omit<Event, 'id' | 'eventTime' | 'msg'> : never;
