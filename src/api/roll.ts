import { z } from 'zod';
import { type Drain, drainSpec, isActive } from './drain.js';
import { duration, namespaceName, objectName, rules, time } from './fields.js';
import { digest } from './names.js';
import type { KubeObject } from './object.js';

export const DEFAULT_READY_TIMEOUT = '30m';
/** How often the process that runs a roll's command says that it is still there. */
export const RUNNER_RENEW_MS = 3000;

/** In the order in which a node goes through them. */
const STEPS_UNDER_WAY = ['Checking', 'Draining', 'Running', 'AwaitingNode', 'AwaitingWorkloads'] as const;
const FINAL_STEPS = ['Done', 'NotNeeded', 'Gone'] as const;
export const ROLL_PHASES = ['Running', 'Held', 'Stopped', 'Complete', 'Aborted'] as const;

const jobTemplate = z.object({
  namespace: namespaceName.describe('Its namespace, which must have bound the ClusterRole draingate-jobs.'),
  cronJob: objectName.describe('A suspended CronJob with the label draingate.io/job-template: "true".'),
});
export type JobTemplate = z.infer<typeof jobTemplate>;

const prometheusQuery = z.object({
  url: z
    .string()
    .max(512)
    .meta(
      rules([
        "self.matches('^https?://[^/?#@[:space:]]+(/[^?#[:space:]]*)?$')",
        'must be an http or https URL with no credentials and no query, such as http://prometheus.monitoring:9090',
      ]),
    )
    .describe("Prometheus' address, without /api/v1/query."),
  query: z.string().min(1).max(4096).describe('An instant query in PromQL.'),
});
export type PrometheusQuery = z.infer<typeof prometheusQuery>;

/** What a MaintenancePlan passes on to its Rolls. */
export const rollSettings = z.object({
  job: jobTemplate.optional().describe('The template of the Job to run on each drained node.'),
  checkJob: jobTemplate
    .optional()
    .describe('The template of a Job to run before the drain. Exit code 0 takes the node, and 1 leaves it.'),
  reboot: z
    .boolean()
    .optional()
    .describe(
      'true: each node must come back with a new boot ID. false: it does not reboot. Default: it stays cordoned until it has rebooted, or has stayed up for a minute.',
    ),
  parallel: z.int().min(1).optional().describe('How many nodes at once, as far as maxUnavailable allows. Default: 1.'),
  byZone: z.boolean().optional().describe('Nodes of two zones are never out of service together.'),
  delay: duration.optional().describe('How long after a node is back the next one may start.'),
  holdWhile: z
    .object({ prometheus: prometheusQuery.describe('The query, and whom to ask.') })
    .optional()
    .describe('No next node starts while the query has a result, or cannot be answered.'),
  skipBlocked: z.boolean().optional().describe('Go on past a node that cannot be drained, and stop at the end.'),
  timeout: duration.optional().describe("How long each drain may take. Default: the policy's timeout."),
  readyTimeout: duration
    .optional()
    .describe(
      `How long a node, and then its workloads, may take to come back, and a Job's pod to start. Default: ${DEFAULT_READY_TIMEOUT}.`,
    ),
  noRoom: drainSpec.shape.noRoom,
});

const commandResult = z.object({
  failure: z.string().max(1024).optional().describe('How the command failed, unless it succeeded.'),
});
export type CommandResult = z.infer<typeof commandResult>;

export const chosenNode = z.object({
  name: objectName.describe("The Node's name."),
  conditionTime: time.optional().describe("When the plan's nodeCondition turned true, if that is why it was chosen."),
});
export type ChosenNode = z.infer<typeof chosenNode>;

export const rollSpec = z.object({
  selector: z.string().optional().describe('The labels that chose the nodes when it began, for people to read.'),
  nodes: z.array(chosenNode).describe('In the order in which they are taken. One that is waiting can be taken out.'),
  ...rollSettings.shape,
  reason: z.string().max(256).optional().describe('Why, for the audit trail.'),
  plan: z
    .object({
      name: objectName.describe('Its name.'),
      uid: z.string().describe('Its UID.'),
      scheduleTime: time.optional().describe('When its schedule made this Roll.'),
      nodeCondition: z.string().optional().describe('The type of the Node condition that made this Roll.'),
    })
    .optional()
    .describe('The MaintenancePlan that made it.'),
  command: z
    .object({
      action: z
        .enum(['Resume', 'Rerun', 'Abort'])
        .describe(
          'Resume goes on after a stop. Rerun also repeats the command or Job of each node that has not come back. Abort gives the roll up.',
        ),
      id: z.string().min(1).max(64).describe('Any text. A command runs once for each new id.'),
    })
    .optional()
    .describe('How `draingate roll --resume` and `--abort` control the Roll.'),
  program: z.string().max(256).optional().describe("The local command's program. Its arguments are not stored."),
  runner: z
    .object({
      id: z.string().describe('Its host, and a random part.'),
      renewTime: time.describe('Changes every few seconds while it runs.'),
      finishing: z.boolean().optional().describe('It starts no further command.'),
    })
    .optional()
    .describe('The process that runs the local command. One that was killed stays here until the roll is resumed.'),
  results: z
    .record(z.string(), commandResult)
    .optional()
    .describe("What that process reports, by NODE/RUN, until the node's step shows it."),
});
export type RollSpec = z.infer<typeof rollSpec>;

const awaitedWorkload = z.object({
  namespace: z.string().describe('Its namespace.'),
  apiVersion: z.string().describe('Its group and version.'),
  kind: z.string().describe('Its kind.'),
  name: z.string().describe('Its name.'),
  uid: z.string().describe('Its UID.'),
  ready: z.int().describe('How many ready pods it had.'),
});
export type AwaitedWorkload = z.infer<typeof awaitedWorkload>;

export const rolledNode = z.object({
  name: objectName.describe("The Node's name."),
  step: z
    .enum(['Waiting', ...STEPS_UNDER_WAY, ...FINAL_STEPS, 'Skipped'])
    .describe(
      'How far it has got. Running means that the command may have started, and is not known to have succeeded.',
    ),
  message: z
    .string()
    .optional()
    .describe('What it waits for, why it stopped at that step, or what is unusual about it.'),
  stopped: z.boolean().optional().describe('It has stopped the roll.'),
  uid: z.string().optional().describe("The Node's UID."),
  startTime: time.optional().describe('When the roll began with it.'),
  run: z.int().optional().describe('Counts the times that its command or Job was asked for, from 1.'),
  runner: z.string().optional().describe('The process that has been asked to run the command.'),
  job: z.enum(['Creating', 'Created']).optional().describe('Set until the result of its Job is known.'),
  bootId: z.string().optional().describe('Its boot ID before the command.'),
  rebooted: z.boolean().optional().describe('It came back with another boot ID.'),
  heartbeat: z.string().optional().describe("Its Lease's renewTime after the command."),
  nodePods: z.array(z.string()).optional().describe('Its static pods, and the DaemonSets that had a ready pod on it.'),
  containerStarts: z
    .array(z.string())
    .optional()
    .describe("When those pods' containers had started. A status that shows such a time is from before the reboot."),
  workloads: z.array(awaitedWorkload).optional().describe('The controllers of the other ready pods that it had.'),
});
export type RolledNode = z.infer<typeof rolledNode>;

export const rollStatus = z.object({
  phase: z.enum(ROLL_PHASES).optional().describe('Held goes on by itself. Stopped waits for a person.'),
  reason: z.string().optional().describe('Why it is Held or Stopped, in one word. An open set.'),
  message: z.string().optional().describe('The same, for a person.'),
  progress: z.string().optional().describe('How many of its nodes are finished, such as 3/8.'),
  startTime: time.optional().describe('When no other Roll stood in its way any longer.'),
  estimatedEndTime: time.optional().describe('When it ends, if the remaining nodes take as long as the finished ones.'),
  finishTime: time.optional().describe('When it became Complete or Aborted. Retention counts from here.'),
  lastNodeTime: time.optional().describe('When a node was last back in service. The delay counts from here.'),
  meanNodeSeconds: z.number().optional().describe('How long the finished nodes took, on average.'),
  nodes: z.array(rolledNode).optional().describe('The nodes that it has begun with.'),
  handledCommand: z.string().optional().describe('The id of the latest command that the coordinator has run.'),
  revision: z.int().optional().describe("Counts the coordinator's writes."),
});
export type RollStatus = z.infer<typeof rollStatus>;

export interface Roll extends KubeObject {
  spec: RollSpec;
  status?: RollStatus;
}

/** The same choice of nodes gives the same name, by which `--resume` finds the Roll. */
export function rollName(choice: string): string {
  return `roll-${digest(choice.replace(/\s/g, ''))}`;
}

export function hasEnded({ status }: Roll): boolean {
  return status?.phase === 'Complete' || status?.phase === 'Aborted';
}

/** It needs no person to go on. */
export function isGoingOn({ status }: Pick<Roll, 'status'>): boolean {
  return status?.phase === 'Running' || status?.phase === 'Held';
}

export function newRollCommand({ spec: { command }, status }: Roll): RollSpec['command'] {
  return command?.id === status?.handledCommand ? undefined : command;
}

export function isUnderWay({ step }: Pick<RolledNode, 'step'>): boolean {
  return STEPS_UNDER_WAY.some((each) => each === step);
}

export function isRolled({ step }: Pick<RolledNode, 'step'>): boolean {
  return FINAL_STEPS.some((each) => each === step);
}

/** It is cordoned for its command, or has yet to come back from it. */
export function isOutOfService({ step }: Pick<RolledNode, 'step'>): boolean {
  return step === 'Running' || step === 'AwaitingNode';
}

export function resultKey({ name, run }: RolledNode): string {
  return `${name}/${run}`;
}

/** Every node with its step. One that was taken out of the spec after it had begun comes last. */
export function nodesOf({ spec, status }: Pick<Roll, 'spec' | 'status'>): RolledNode[] {
  const all = new Map(spec.nodes.map(({ name }): [string, RolledNode] => [name, { name, step: 'Waiting' }]));
  for (const node of status?.nodes ?? [])
    if (all.has(node.name) || isUnderWay(node) || isRolled(node)) all.set(node.name, node);
  return [...all.values()];
}

/** The nodes that a roll which is going on has yet to empty. */
export function undrainedNodesOf(roll: Roll): RolledNode[] {
  if (!isGoingOn(roll)) return [];
  return nodesOf(roll).filter(({ step }) => step === 'Waiting' || step === 'Checking' || step === 'Draining');
}

/** Those of these nodes that the roll has yet to finish. */
export function unfinishedAmong(roll: Roll, nodes: readonly { name: string }[]): string[] {
  const names = new Set(nodes.map(({ name }) => name));
  return hasEnded(roll)
    ? []
    : nodesOf(roll).flatMap((node) => (names.has(node.name) && !isRolled(node) ? node.name : []));
}

/** Whether a roll has the Drain's node: from its start of that drain until it asks to give the node back. */
export function isHeldByRoll(drain: Drain): boolean {
  const { spec, status } = drain;
  const isEnding = spec.command !== undefined && spec.command.action !== 'Start';
  return spec.roll !== undefined && isActive(drain) && status?.origin !== 'Denial' && !isEnding;
}

/** The node has been emptied for a roll, whose command may be at work on it. */
export function isDrainedForRoll(drain: Drain): boolean {
  return isHeldByRoll(drain) && drain.status?.phase === 'Drained' && drain.status.outcome === 'Complete';
}
