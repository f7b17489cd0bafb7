// What `-o json` prints. Scripts depend on it: add fields, and never rename, retype or remove one.
import { z } from 'zod';
import { blocker } from '../../api/blocker.js';
import { drainSpec, drainStatus } from '../../api/drain.js';
import { time } from '../../api/fields.js';
import { warning } from '../../api/warning.js';

const status = drainStatus.shape;

export const drainView = z.object({
  name: z.string().describe("The Drain's name."),
  target: drainSpec.shape.target.describe('What is drained.'),
  phase: z
    .string()
    .describe('Queued, Draining, Drained, Failed or Cancelled; Pending until the coordinator has seen it.'),
  outcome: status.outcome,
  reason: status.reason,
  message: status.message,
  error: status.error,
  attempt: status.attempt,
  origin: status.origin,
  pool: status.pool,
  queueTime: status.queueTime,
  startTime: status.startTime,
  deadline: status.deadline,
  finishTime: status.finishTime,
  goneTime: status.goneTime,
  blockers: z.array(blocker).describe('What holds the drain, or held it at the end. 50 at most.'),
  moreBlockers: z.int().describe('How many more blockers there are.'),
  warnings: status.warnings,
  moreWarnings: status.moreWarnings,
  requests: status.requests.unwrap().describe('Who was denied. The latest 20.'),
});
export type DrainView = z.infer<typeof drainView>;

export const drainsResult = z.object({
  drains: z.array(drainView).describe('Running drains, then the queue from its oldest entry, then the rest.'),
});
export type DrainsResult = z.infer<typeof drainsResult>;

const object = z.object({
  kind: z.string().describe('Its kind.'),
  namespace: z.string().optional().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
});
export type ObjectId = z.infer<typeof object>;

export const requestResult = z.object({
  object: object.describe('What was to be deleted or scaled.'),
  replicas: z.int().optional().describe('For scale, the count that was asked for.'),
  passed: z.boolean().describe('Whether the API server accepted the request.'),
  drains: z.array(drainView).describe('The drains that it waited for.'),
});
export type RequestResult = z.infer<typeof requestResult>;

const plannedPod = z.object({
  namespace: z.string().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
  action: z.string().describe('Evict, Surge (evict once its replacement is ready), Leave or Block. An open set.'),
  tier: z.int().optional().describe('Pods leave tier by tier, from 1. Missing for Leave.'),
  reason: z.string().optional().describe("For Block, the blocker's reason."),
  message: z.string().optional().describe('Why it stays, or why it blocks and what to do.'),
  warnings: z
    .array(warning.pick({ reason: true, message: true }))
    .optional()
    .describe('The harm that its eviction may do.'),
});

const plannedNode = z.object({
  target: drainSpec.shape.target.describe('The node.'),
  pool: status.pool,
  dead: z.boolean().describe('The node counts as dead, so a drain would wait for none of its pods.'),
  blocked: z.boolean().describe('A drain would be blocked now.'),
  pods: z.array(plannedPod).describe('Every pod on the node.'),
});
export type PlannedNode = z.infer<typeof plannedNode>;

export const planResult = z.object({ nodes: z.array(plannedNode).describe('Each node, as if drained alone.') });
export type PlanResult = z.infer<typeof planResult>;

const auditRecord = z.object({
  user: z.string().describe('Who asked.'),
  operation: z.string().describe('DELETE, UPDATE, or CREATE for an eviction.'),
  requestKind: z.string().describe('The kind of object that the request was for.'),
  object: object.describe("From a log, the request's object. From the Drains, the node or member that was drained."),
  verdict: z.string().describe('Denied; from a log also WouldDeny and Passed.'),
  count: z.int().describe('How many times.'),
  firstTime: time.describe('The first time.'),
  lastTime: time.describe('The latest time.'),
  reasons: z.array(z.string()).describe('Why, each in one word.'),
  message: z.string().optional().describe('The latest explanation.'),
  drains: z.array(z.string()).describe('The names of the Drains involved.'),
  ending: z
    .string()
    .describe(
      "From a log: Allowed, Passed, or Open if the log shows neither. From the Drains: Removed, or the Drain's phase.",
    ),
  endTime: time.optional().describe('When it ended.'),
});
export type AuditRecord = z.infer<typeof auditRecord>;

export const auditResult = z.object({
  source: z.enum(['Drains', 'Log']).describe('Where the records come from.'),
  records: z.array(auditRecord).describe('Oldest first.'),
});
export type AuditResult = z.infer<typeof auditResult>;

const step = z.object({
  action: z.string().describe('Delete, ScaleToZero, Undo or Keep. An open set.'),
  object: object.describe('What it is done to.'),
  state: z.enum(['Planned', 'Done', 'Failed']).describe('Planned without --yes.'),
  message: z.string().optional().describe('More about it, or why it failed.'),
});
export type StepResult = z.infer<typeof step>;

export const uninstallResult = z.object({
  namespace: z.string().describe("draingate's namespace."),
  complete: z.boolean().describe('Every step is done. Never true without --yes.'),
  steps: z.array(step).describe('In order, as far as it got.'),
});
export type UninstallResult = z.infer<typeof uninstallResult>;
