import { z } from 'zod';
import { removedPod } from './drain.js';
import { time } from './fields.js';
import { GROUP } from './names.js';
import type { KubeObject } from './object.js';

/** On a record that has not ended: whether Drains have a part in it. */
export const OPEN_LABEL = `${GROUP}/open`;
/** The same on all records of one kind of request for one object. */
export const REQUEST_LABEL = `${GROUP}/request`;
/** On a record of an override. The cap removes those last. */
export const OVERRIDE_LABEL = `${GROUP}/override`;

export const MAX_VICTIMS = 500;
export const MAX_RECORDED_PODS = 200;

const named = z.object({
  kind: z.string().describe('Its kind.'),
  namespace: z.string().optional().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
});

const victim = named.extend({
  drain: z.string().describe('The name that its Drain has, if it has one.'),
  outcome: z.string().optional().describe('The outcome of its drain.'),
  ending: z.string().optional().describe('Removed, or how its last drain ended: Drained, Failed or Cancelled.'),
});
export type RecordedVictim = z.infer<typeof victim>;

export const refusal = z.object({
  time: time.describe('When it was first given.'),
  reasons: z.array(z.string()).describe('Why, each in one word.'),
  message: z.string().describe('What the requester was told.'),
});

export const endedBy = z.object({
  user: z.string().describe('Whose request went through.'),
  reason: z.string().describe('Why it did, such as Drained or Bypass.'),
  givenReason: z.string().optional().describe('For Bypass, the reason in the annotation.'),
});

export const auditSpec = z.object({
  action: z
    .string()
    .describe('Remove, SetBypass, Drain, Force, Cancel, Pause, Resume, ChangePolicy or Leftover. An open set.'),
  user: z.string().describe('Who asked.'),
  operation: z.string().describe('CREATE, UPDATE or DELETE.'),
  object: named.extend({ uid: z.string().optional().describe('Its UID.') }).describe('What the request was for.'),
  verdict: z.string().describe('Denied, WouldDeny, Passed or Allowed for Remove, and otherwise Observed.'),
  count: z.int().describe('How many times.'),
  firstTime: time.describe('The first time.'),
  lastTime: time.describe('The latest time.'),
  reasons: z.array(z.string()).describe('Why it got that verdict, each in one word, as they were at the time.'),
  message: z.string().describe('The latest explanation.'),
  givenReason: z.string().optional().describe('The reason that the user gave.'),
  refusals: z.array(refusal).optional().describe('The first refusal for each set of reasons. 10 at most.'),
  victims: z.array(victim).optional().describe('The nodes or members that it was about. 500 at most.'),
  pods: z
    .array(removedPod.extend({ drain: z.string().describe('The Drain that removed it.') }))
    .optional()
    .describe('The pods that were evicted or deleted. 200 at most, and 100 from one attempt.'),
  morePods: z.int().optional().describe('At least this many more were. The log has them all.'),
  ending: z
    .string()
    .optional()
    .describe("Removed, NotRepeated, or for a user's drain its phase. Missing while it is open."),
  endTime: time.optional().describe('When it ended.'),
  endedBy: endedBy.optional().describe('The request that ended a series of refusals.'),
  afterSequence: z.int().optional().describe('The highest sequence number of any Drain when it began.'),
});
export type AuditSpec = z.infer<typeof auditSpec>;

export interface AuditRecord extends KubeObject {
  spec: AuditSpec;
}
