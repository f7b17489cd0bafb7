// What `-o json` prints. Scripts depend on it: add fields, and never rename, retype or remove one.
import { z } from 'zod';
import { auditSpec, recordedPod, recordedVictim } from '../../api/audit-record.js';
import { blocker } from '../../api/blocker.js';
import { drainSpec, drainStatus } from '../../api/drain.js';
import { time } from '../../api/fields.js';
import { notReady } from '../../api/not-ready.js';
import { rolledNode, rollSpec, rollStatus } from '../../api/roll.js';
import { warning } from '../../api/warning.js';

const status = drainStatus.shape;

export const drainView = z.object({
  name: z.string().describe("The Drain's name."),
  target: drainSpec.shape.target.describe('What is drained.'),
  phase: z
    .string()
    .describe('Queued, Draining, Drained, Failed or Cancelled; Pending until the coordinator has seen it.'),
  waitingCommand: z.string().optional().describe('Start or Cancel, until the coordinator has acted on it.'),
  outcome: status.outcome,
  reason: status.reason,
  message: status.message,
  nodeNotReady: status.nodeNotReady,
  error: status.error,
  attempt: status.attempt,
  origin: status.origin,
  pool: status.pool,
  queueTime: status.queueTime,
  startTime: status.startTime,
  deadline: status.deadline,
  finishTime: status.finishTime,
  goneTime: status.goneTime,
  blockers: z
    .array(
      blocker.extend({
        gone: z
          .boolean()
          .optional()
          .describe('For status: the drain has ended, and this pod or volume has left the node since.'),
      }),
    )
    .describe('What holds the drain, or held it at the end. 50 at most.'),
  moreBlockers: z.int().describe('How many more blockers there are.'),
  warnings: status.warnings,
  moreWarnings: status.moreWarnings,
  requests: status.requests.unwrap().describe('Who was denied. The latest 20.'),
});
export type DrainView = z.infer<typeof drainView>;

const pauseView = z.object({
  name: z.string().describe("The DrainPause's name."),
  state: z.string().describe('InForce, Future or Ended.'),
  reason: z.string().describe('Why.'),
  from: time.describe('When it begins.'),
  until: time.optional().describe('When it ends.'),
  nodeSelector: z.string().optional().describe('The nodes that it is about, unless it is about everything.'),
});
export type PauseView = z.infer<typeof pauseView>;

export const pausesResult = z.object({
  pauses: z.array(pauseView).describe('The pauses that are in force or to come.'),
});
export type PausesResult = z.infer<typeof pausesResult>;

const ruleView = z.object({
  name: z.string().describe("The rule's name."),
  requesters: z.array(z.string()).optional().describe('The users and groups that it binds, unless it binds everybody.'),
  readyNodes: z
    .int()
    .describe(
      'How many Ready nodes of this cluster it selects, without those that are cordoned or whose removal has begun.',
    ),
  recentRemovals: z.int().optional().describe('How many removals count against its maxRemovals.'),
  refusedNodes: z.int().describe('How many of its nodes it would refuse now, each taken alone.'),
  message: z.string().optional().describe('Its refusal for the first of those.'),
});
export type RuleView = z.infer<typeof ruleView>;

const coordinatorView = z.object({
  running: z.boolean().describe('Whether a server holds the Lease and renews it.'),
  renewTime: time.optional().describe('When it was last renewed.'),
});
export type CoordinatorView = z.infer<typeof coordinatorView>;

const enforcementView = z.object({
  state: z
    .string()
    .describe(
      'Enforcing, PartlyEnforcing, NotEnforcing, FailingClosed (no replica answers, so drained nodes are refused too) or Unknown. An open set.',
    ),
  message: z.string().describe('The same for a person, with the cause.'),
  mode: z.string().optional().describe('Enforce or Audit, while a replica answers.'),
  setBy: z.string().optional().describe('Who sets that mode: Chart, Policy or Default.'),
  exceptPools: z.array(z.string()).optional().describe('The pools that set the other mode.'),
  webhook: z.string().optional().describe('FailsClosed, FailsOpen, Missing or NodesNotGated. An open set.'),
  replicas: z
    .object({
      ready: z.int().describe('How many are Ready.'),
      total: z.int().describe('How many there are, without those that are stopping.'),
    })
    .optional()
    .describe("draingate's pods."),
});
export type EnforcementView = z.infer<typeof enforcementView>;

const poolView = z.object({
  name: z.string().optional().describe("The pool's name. Missing for the nodes that are in none."),
  nodes: z.int().describe('How many nodes of this cluster it has.'),
  ready: z.int().describe('How many are Ready.'),
  cordoned: z.int().describe('How many are cordoned, by anybody.'),
  queued: z.int().describe('How many are queued for a drain.'),
  draining: z.int().describe('How many are draining.'),
  drained: z.int().describe('How many are drained.'),
  failed: z.int().describe('How many have a failed drain that is still blocked.'),
});
export type PoolView = z.infer<typeof poolView>;

const rollView = z.object({
  name: z.string().describe("The Roll's name."),
  selector: z.string().describe('The labels that chose the nodes when it began. Empty for --all, and for names.'),
  plan: z.string().optional().describe('The MaintenancePlan that made it.'),
  runner: rollSpec.shape.runner,
  phase: z.string().describe('Running, Held, Stopped, Complete or Aborted; Pending until the coordinator has seen it.'),
  ...rollStatus.pick({ reason: true, message: true, estimatedEndTime: true }).shape,
  nodes: z
    .array(rolledNode.pick({ name: true, step: true, message: true }))
    .describe('In the order in which they are taken.'),
});
export type RollView = z.infer<typeof rollView>;

export const rollResult = rollView.extend({ complete: z.boolean().describe('Every node is Done, NotNeeded or Gone.') });
export type RollResult = z.infer<typeof rollResult>;

export const drainsResult = z.object({
  enforcement: enforcementView.optional().describe('For status: whether removals are being refused now.'),
  coordinator: coordinatorView.optional().describe("For status, if the caller may read draingate's Lease."),
  policyWarnings: z
    .array(z.object({ type: z.string().describe('The condition.'), message: z.string().describe('What is amiss.') }))
    .optional()
    .describe("For status: the policy's conditions that are False."),
  pauses: z.array(pauseView).optional().describe('For status: the pauses that are in force or to come.'),
  removalRules: z.array(ruleView).optional().describe('For status: what each removal rule says now.'),
  localData: z
    .object({
      nodes: z.array(z.string()).describe('The nodes of this cluster that would be refused now.'),
      message: z.string().describe('The refusal, which names their claims.'),
    })
    .optional()
    .describe('For status: the nodes that have data of their own.'),
  pools: z.array(poolView).optional().describe('For status --watch: the nodes of each pool of the policy.'),
  rolls: z.array(rollView).optional().describe('For status: the rolls that have not finished.'),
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

export const deletionsResult = z.object({
  results: z
    .array(
      requestResult
        .omit({ replicas: true })
        .extend({ error: z.string().optional().describe('Why it was not deleted.') }),
    )
    .describe('One for each object, in the order in which they were named.'),
});
export type DeletionsResult = z.infer<typeof deletionsResult>;

const plannedPod = z.object({
  namespace: z.string().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
  workload: object
    .omit({ namespace: true })
    .optional()
    .describe("Its controller. For a ReplicaSet's pod, the Deployment."),
  budget: z.string().optional().describe('The PodDisruptionBudget that covers it. Several are joined by commas.'),
  group: z.string().optional().describe('With --group-by, its namespace or the value of the label.'),
  action: z.string().describe('Evict, Surge (evict once its replacement is ready), Leave or Block. An open set.'),
  tier: z.int().optional().describe('Pods leave tier by tier, from 1. Missing for Leave.'),
  reason: z.string().optional().describe("For Block, the blocker's reason."),
  message: z.string().optional().describe('Why it stays, or why it blocks and what to do.'),
  progress: blocker.shape.progress,
  warnings: z
    .array(warning.pick({ reason: true, message: true }))
    .optional()
    .describe('The harm that its eviction may do.'),
});

const plannedNode = z.object({
  target: drainSpec.shape.target.describe('The node.'),
  pool: status.pool,
  dead: z.boolean().describe('The node counts as dead, so a drain would wait for none of its pods.'),
  nodeNotReady: notReady
    .optional()
    .describe('Set if the node is not Ready. The messages of its blockers begin with it.'),
  blocked: z.boolean().describe('A drain would be blocked now.'),
  refusals: z
    .array(
      z.object({
        reason: z.string().describe('RemovalRule, Paused, Roll or LocalData.'),
        name: z.string().describe('The rule, the DrainPause, or the first claim.'),
        message: z.string().describe('Whom it refuses, why, and when or how it would allow.'),
      }),
    )
    .optional()
    .describe('What would refuse its removal now, drained or not. It does not change the exit code.'),
  pods: z.array(plannedPod).describe('Every pod on the node.'),
});
export type PlannedNode = z.infer<typeof plannedNode>;

const workloadReport = plannedPod.pick({ namespace: true, workload: true, budget: true, reason: true }).extend({
  message: z.string().optional().describe('Why the first of these pods blocks, and the remedy.'),
  warnings: plannedPod.shape.warnings.unwrap().describe('Each reason once.'),
  pods: z.array(z.string()).describe('The names of its pods that block for this reason, or else have warnings.'),
  nodes: z.array(z.string()).describe('Their nodes.'),
});
export type WorkloadReport = z.infer<typeof workloadReport>;

const planGroup = z.object({
  name: z.string().optional().describe('The namespace, or the value of the label. Missing for pods without the label.'),
  workloads: z
    .array(workloadReport)
    .describe('Those that would block or be harmed. One that blocks in two ways is here twice.'),
});
export type PlanGroup = z.infer<typeof planGroup>;

export const planResult = z.object({
  nodes: z.array(plannedNode).describe('Each node, as if drained alone. With --together, as if all were at once.'),
  together: z
    .object({
      fits: z.boolean().describe('The other nodes have room for all the pods.'),
      podsWithoutRoom: z.int().describe('How many would stay Pending: those with NoRoom or NodeBound.'),
    })
    .optional()
    .describe('With --together.'),
  groups: z.array(planGroup).optional().describe('With --group-by: each group that has a pod to move.'),
});
export type PlanResult = z.infer<typeof planResult>;

const recorded = auditSpec.shape;

const auditRow = z.object({
  action: recorded.action,
  user: recorded.user,
  operation: recorded.operation,
  requestKind: z.string().describe('The kind of object that the request was for.'),
  object: object.describe("The node or member that it was about, or else the request's object."),
  requestObject: object.optional().describe("The request's object, where that is another."),
  verdict: z
    .string()
    .describe('Denied, WouldDeny or Passed; with --all also Allowed. Observed for any action but Remove.'),
  count: recorded.count,
  firstTime: time.describe('The first time.'),
  lastTime: time.describe('The latest time.'),
  reasons: z.array(z.string()).describe('Why, each in one word.'),
  message: z.string().optional().describe('The latest explanation.'),
  drains: z.array(z.string()).describe('The names of the Drains involved.'),
  ending: z
    .string()
    .describe(
      "Removed once the node or member has gone, Allowed until then, the attempt's phase, Restarted, NotRepeated or Open. For a roll and its nodes, the result. Done for anything else.",
    ),
  endTime: time.optional().describe('When it ended.'),
  endedBy: recorded.endedBy,
  givenReason: recorded.givenReason,
  refusals: recorded.refusals,
  outcome: status.outcome,
  attempt: recordedVictim.shape.attempt,
  pods: z.array(recordedPod).optional().describe('The pods that were evicted, deleted or left on the node.'),
  morePods: recorded.morePods,
  command: recorded.command,
  rebooted: recorded.rebooted,
});
export type AuditRow = z.infer<typeof auditRow>;

export const auditResult = z.object({
  source: z.enum(['Drains', 'Log']).describe('Drains means the cluster: its AuditRecords.'),
  records: z.array(auditRow).describe('Oldest first.'),
});
export type AuditResult = z.infer<typeof auditResult>;

const step = z.object({
  action: z.string().describe('Abort, Delete, ScaleToZero, Undo or Keep. An open set.'),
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
