import { z } from 'zod';
import { type Drain, isActive, removedPod } from './drain.js';
import { time } from './fields.js';
import { GROUP } from './names.js';
import type { KubeObject } from './object.js';
import { clusterRef } from './target.js';

/** On a record that the coordinator has yet to finish. */
export const OPEN_LABEL = `${GROUP}/open`;
/** On any other record: the hour in which it was finished. */
export const CLOSED_LABEL = `${GROUP}/closed`;
/** The same on all records of one kind of request for one object. */
export const REQUEST_LABEL = `${GROUP}/request`;
/** The cap removes records with the first label last, and those with the second before their like. */
export const OVERRIDE_LABEL = `${GROUP}/override`;
export const ROUTINE_LABEL = `${GROUP}/routine`;

export const MAX_VICTIMS = 500;

const named = z.object({
  kind: z.string().describe('Its kind.'),
  namespace: z.string().optional().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
});

export const recordedVictim = named.extend({
  cluster: clusterRef.optional().describe('The cluster of a Node that is not in this one.'),
  uid: z.string().optional().describe("The UID of the Node, or of the member's StatefulSet."),
  drain: z.string().describe('The name that its Drain has, if it has one.'),
  attempt: z.string().optional().describe('The attempt of that Drain which the record is about.'),
  outcome: z.string().optional().describe('The outcome of its drain.'),
  ending: z
    .string()
    .optional()
    .describe("Removed once it has gone, Allowed until then, NotRepeated, Restarted, or the attempt's phase."),
  endTime: time.optional().describe('When that became final.'),
});
export type RecordedVictim = z.infer<typeof recordedVictim>;

export const refusal = z.object({
  time: time.describe('When it was first given.'),
  reasons: z.array(z.string()).describe('Why, each in one word.'),
  message: z.string().describe('What the requester was told.'),
});

export const endedBy = z.object({
  user: z.string().describe('Whose request went through.'),
  reason: z.string().describe('Why it did, such as Drained or Bypass.'),
  givenReason: z.string().optional().describe('For Bypass, the reason in the annotation.'),
  time: time.optional().describe('When.'),
});

export const recordedPod = removedPod.extend({
  action: z.string().describe('Evicted; Deleted by Force; or Undrained: it was on a node whose removal was allowed.'),
});

export const auditSpec = z.object({
  action: z
    .string()
    .describe('Remove, an override such as SetBypass, Roll, RollNode, Evict, Gap or Prune. An open set.'),
  user: z.string().describe('Who asked. Empty if nobody did, or if that is not known.'),
  operation: z.string().describe('CREATE, UPDATE or DELETE. Empty for what is no request.'),
  object: named.extend({ uid: z.string().optional().describe('Its UID.') }).describe('What the request was for.'),
  verdict: z.string().describe('Denied, WouldDeny, Passed or Allowed for Remove, and otherwise Observed.'),
  count: z.int().describe('How many requests. For Prune, how many records.'),
  firstTime: time.describe('The first time.'),
  lastTime: time.describe('The latest time.'),
  reasons: z.array(z.string()).describe('Why it got that verdict, each in one word, as they were at the time.'),
  message: z.string().describe('The latest explanation.'),
  givenReason: z.string().optional().describe('The reason that the user gave.'),
  refusals: z.array(refusal).optional().describe('The first refusal for each set of reasons. 10 at most.'),
  victims: z.array(recordedVictim).optional().describe('The nodes or members that it was about. 500 at most.'),
  pods: z
    .array(
      recordedPod.extend({
        drain: z.string().optional().describe("The Drain of the pod's node."),
        attempt: z.string().optional().describe('The attempt that removed it.'),
      }),
    )
    .optional()
    .describe('The pods that were evicted, deleted or left on the node. 2,000 at most.'),
  morePods: z.int().optional().describe('At least this many more were. The log has them all.'),
  command: z.string().optional().describe("For a roll: the command's program, or its Job."),
  rebooted: z.boolean().optional().describe('For RollNode: the node came back with another boot ID.'),
  ending: z
    .string()
    .optional()
    .describe("That of its victims, a roll's or its node's result, or Done. Missing while there is none."),
  endTime: time.optional().describe('When it ended.'),
  endedBy: endedBy.optional().describe('The latest request for the same removal that went through.'),
  key: z.string().optional().describe('Events with the same key make one record.'),
  events: z.array(z.string()).optional().describe('The IDs of the events that its latest writes added.'),
  nodes: z.array(z.string()).optional().describe('For Checkpoint: the name and UID of each Node.'),
  afterSequence: z.int().optional().describe('Stored by 0.2.'),
});
export type AuditSpec = z.infer<typeof auditSpec>;
export type RecordedPod = NonNullable<AuditSpec['pods']>[number];

export interface AuditRecord extends KubeObject {
  spec: AuditSpec;
}

/** A Drain that is deleted and made again counts its attempts from 1, so the number alone names none. */
export function attemptId({ metadata, status }: Pick<Drain, 'metadata' | 'status'>, number = status?.attempt): string {
  return `${metadata.uid.slice(0, 8)}-${number ?? 1}`;
}

/** The attempt that a request waits for: the one under way, or else the next. */
export function awaitedAttempt(drain: Drain, isAboutVictim = true): string {
  return isAboutVictim && isActive(drain) ? attemptId(drain) : attemptId(drain, (drain.status?.attempt ?? 0) + 1);
}
