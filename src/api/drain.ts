import { z } from 'zod';
import type { States } from './backends.js';
import { blocker } from './blocker.js';
import { conditions, duration, noRoom, onTimeout, rules, time } from './fields.js';
import { API_VERSION, drainName, UNDO_FINALIZER } from './names.js';
import { notReady } from './not-ready.js';
import type { KubeObject } from './object.js';
import { deniedRequest, machineRef, recordedRequest } from './request.js';
import { target } from './target.js';
import { warning } from './warning.js';

const origin = z.enum(['User', 'Denial']);
export type Origin = z.infer<typeof origin>;

/** What a user can choose for one attempt. */
const choices = z.object({
  timeout: duration.optional().describe("How long the attempt may take. Wins over the Machine's and the policy's."),
  onTimeout: onTimeout
    .optional()
    .describe('At the deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first.'),
  noRoom: noRoom.optional().describe("Instead of the policy's noRoom."),
  now: z
    .boolean()
    .optional()
    .describe('Start at once, whatever maxUnavailable and the windows say. A pause still holds it.'),
});
export type Choices = z.infer<typeof choices>;
export const CHOICES = choices.keyof().options;

/** A CEL rule: only the Drain of a Node may have this choice, in its spec or in its command. */
function forNodesOnly(choice: keyof Choices, value: string): string {
  const isChosen = (where: string): string => `has(${where}.${choice}) && ${where}.${choice} == ${value}`;
  const inCommand = `has(self.command) && has(self.command.choices) && ${isChosen('self.command.choices')}`;
  return `self.target.kind == 'Node' || !(${isChosen('self')} || ${inCommand})`;
}

export const drainSpec = z
  .object({
    target: target.describe('What to drain. Immutable.'),
    origin: origin.optional().describe('Who created the Drain: User (the default), or Denial when the gate did.'),
    ...choices.shape,
    roll: z.string().max(64).optional().describe('The UID of the Roll that last started it, if one did.'),
    reason: z
      .string()
      .max(256)
      .optional()
      .describe('Why it was last started, changed or cancelled, for the audit trail.'),
    command: z
      .object({
        action: z
          .enum(['Start', 'Cancel', 'Release'])
          .describe('Start queues a new attempt; Cancel undoes the drain; Release does so at the end of its roll.'),
        id: z.string().min(1).max(64).describe('Any text. A command runs once for each new id.'),
        choices: choices.optional().describe("For Start: this attempt's choices, instead of those in the spec."),
      })
      .optional()
      .describe('How `draingate drain` and `draingate cancel` control the Drain.'),
    request: recordedRequest.optional().describe('What the latest denied request wants. Only the gate writes it.'),
  })
  .meta(
    rules(
      [
        forNodesOnly('onTimeout', "'Force'"),
        'onTimeout: Force deletes the pods of a Node; for a member choose Fail or Proceed',
      ],
      [forNodesOnly('now', 'true'), 'now is for a Node; the members of a set leave one at a time'],
    ),
  );
export type DrainSpec = z.infer<typeof drainSpec>;

export const PHASES = ['Queued', 'Draining', 'Drained', 'Failed', 'Cancelled'] as const;
export type Phase = (typeof PHASES)[number];
export const OUTCOMES = ['Complete', 'TimedOut', 'Forced', 'NodeDead'] as const;
export type Outcome = (typeof OUTCOMES)[number];

const sequence = z.object({
  queued: z.int().optional().describe('When it was queued.'),
  started: z.int().optional().describe('When it began to drain.'),
  finished: z.int().optional().describe('When it became Drained, Failed or Cancelled.'),
});

const landedPod = z.object({
  uid: z.string().describe("The pod's UID."),
  owner: z.string().describe("Its controller's UID."),
  round: z.int().describe("1, or one more than that of the owner's last pod to be evicted."),
});
export type LandedPod = z.infer<typeof landedPod>;

const notice = z.object({
  uid: z.string().describe("The pod's UID."),
  time: time.describe('When it is evicted at the latest.'),
});
export type Notice = z.infer<typeof notice>;

const MAX_REMOVED_PODS = 100;

export const removedPod = z.object({
  namespace: z.string().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
  action: z.string().describe('Evicted, or Deleted by Force.'),
});
export type RemovedPod = z.infer<typeof removedPod>;

const uids = z.array(z.string());

export const drainStatus = z.object({
  phase: z.enum(PHASES).optional().describe('Queued, Draining, Drained, Failed or Cancelled.'),
  outcome: z.string().optional().describe('Once Drained: Complete, TimedOut, Forced or NodeDead. An open set.'),
  reason: z.string().optional().describe('Why it is Queued, Failed, Cancelled or paused, in one word. An open set.'),
  message: z.string().optional().describe('The progress or the reason, for a person.'),
  nodeNotReady: notReady
    .optional()
    .describe('Set while a drain is queued, running or failed and its node is not Ready. The message begins with it.'),
  error: z.string().optional().describe('What the coordinator could not read or write, until it can again.'),
  attempt: z.int().optional().describe('Counts the attempts, from 1.'),
  origin: origin.optional().describe('Who began this attempt. One that a Denial began ends when nobody asks again.'),
  cause: z
    .string()
    .optional()
    .describe("Why the Machine's controller still wants it deleted. While this is set, nobody has to ask again."),
  uid: z.string().optional().describe("The UID of the Node, or of the member's StatefulSet, in this attempt."),
  pool: z.string().optional().describe("The policy's pool that the Node belongs to."),
  queueTime: time.optional().describe('When this attempt was queued.'),
  startTime: time.optional().describe('When this attempt began to drain.'),
  deadline: time.optional().describe('When this attempt ends at the latest.'),
  onTimeout: z.string().optional().describe('What happens then: Fail, Proceed or Force.'),
  pauseTime: time.optional().describe('Since when a DrainPause has held it.'),
  pausedSeconds: z
    .int()
    .optional()
    .describe('How long earlier pauses held this attempt. The deadline is that much later.'),
  volumeWaitTime: time.optional().describe("When it began to wait for volumes, under its Machine's timeout for that."),
  finishTime: time.optional().describe('When it became Drained, Failed or Cancelled.'),
  leavingTime: time.optional().describe('When the removal of the target was first seen under way.'),
  goneTime: time.optional().describe('When the target was found gone. Retention counts from here.'),
  blockers: z.array(blocker).optional().describe('What holds the drain, or held it at the end. Sorted; 50 at most.'),
  moreBlockers: z.int().optional().describe('How many more blockers there are.'),
  warnings: z.array(warning).optional().describe("The harm that this attempt's evictions may do. 50 at most."),
  moreWarnings: z.int().optional().describe('How many more warnings there are.'),
  removedPods: z.array(removedPod).optional().describe('The pods that this attempt evicted or deleted. 100 at most.'),
  moreRemovedPods: z.int().optional().describe('How many more there were.'),
  requestTime: time.optional().describe('When the coordinator last saw a request. abandonAfter counts from here.'),
  idleTime: time
    .optional()
    .describe('When a drained target was found to have had no request for half of abandonAfter.'),
  sequence: sequence
    .optional()
    .describe("The attempt's events, numbered by one counter for all Drains. They give an order that needs no clock."),
  abandonedSequence: z
    .int()
    .optional()
    .describe('When it was abandoned while drained, as a sequence number. Only a later request may take its slot.'),
  policyTimeout: duration.optional().describe("The policy's timeout when this attempt started."),
  choices: choices
    .optional()
    .describe(
      "Those in force for this attempt: its command's or its spec's, and any edit of the spec since. A denial brings none.",
    ),
  observedChoices: choices
    .optional()
    .describe("The spec's choices as last seen, which shows what an edit has changed."),
  contested: z
    .boolean()
    .optional()
    .describe('It was asked for again soon after it was superseded, so a smaller scale-down no longer supersedes it.'),
  failures: z.int().optional().describe('How many attempts in a row have failed. Each doubles the wait for a retry.'),
  retryPods: uids.optional().describe('In a retry, the UIDs of the only pods to evict until one of them has gone.'),
  podsAtCordon: uids
    .optional()
    .describe('The UIDs of the pods that tolerate the cordon and were there before it. Others that do came after it.'),
  landedPods: z
    .array(landedPod)
    .optional()
    .describe('The pods that tolerate the cordon, came after it and are evicted. They show whose pods keep landing.'),
  notices: z.array(notice).optional().describe('The pods that are given notice, recorded before each is told.'),
  surgedPods: uids.optional().describe('The UIDs of the pods to be surged, recorded before each is changed.'),
  excusedPods: uids.optional().describe('The UIDs of the pods that a TimedOut or Forced proof lets go with the node.'),
  proofUids: uids.optional().describe('The UIDs of the objects that were given the proof.'),
  held: z.boolean().optional().describe('draingate may have made changes that it has yet to undo.'),
  machine: machineRef.optional().describe('The Machine that gets the pin and the proof.'),
  backend: z.custom<Partial<States>>().optional(),
  requests: z.array(deniedRequest).optional().describe('Who was denied, from the AuditRecords. The latest 20.'),
  lastRequest: recordedRequest.optional().describe('The latest spec.request, as far as it concerns this attempt.'),
  handledRequest: z.int().optional().describe('The serial of the latest request that the coordinator has looked at.'),
  handledCommand: z.string().optional().describe('The id of the latest command that the coordinator has run.'),
  conditions: conditions.optional().describe('Drained and Failed, for `kubectl wait`.'),
});
export type DrainStatus = z.infer<typeof drainStatus>;

export interface Drain extends KubeObject {
  spec: DrainSpec;
  status?: DrainStatus;
}

/** The body that creates a target's Drain. It carries the finalizer from the start, which saves a write. */
export function newDrain(spec: DrainSpec): object {
  const metadata = { name: drainName(spec.target), finalizers: [UNDO_FINALIZER] };
  return { apiVersion: API_VERSION, kind: 'Drain', metadata, spec };
}

/** Queued, Draining, or Drained with its target still there. */
export function isActive({ status = {} }: Drain): boolean {
  return !status.goneTime && (status.phase === 'Queued' || status.phase === 'Draining' || status.phase === 'Drained');
}

/** Its drain has finished, and the target is still there. The proof may yet fail its live check. */
export function isDrained(drain: Drain | undefined): boolean {
  return drain?.status?.phase === 'Drained' && isActive(drain);
}

/**
 * Shows a request as `status.lastRequest` from the moment at which a gate has written it to the spec. The coordinator
 * stores it there together with its answer, and until then `isPending` is true.
 */
export function withLatestRequest(drain: Drain): Drain {
  const [{ request }, { status }] = [drain.spec, drain];
  const isNewer = request !== undefined && request.serial > (status?.lastRequest?.serial ?? 0);
  return isNewer ? { ...drain, status: { ...status, lastRequest: request } } : drain;
}

export function choicesIn(source: Choices, fields: readonly (keyof Choices)[] = CHOICES): Choices {
  return Object.fromEntries(fields.map((field) => [field, source[field]]));
}

/** Deleted pods come first, so that a full list still shows what Force did. */
export function withRemovedPods(
  { removedPods = [], moreRemovedPods = 0 }: DrainStatus,
  added: readonly RemovedPod[],
): Pick<DrainStatus, 'removedPods' | 'moreRemovedPods'> {
  const isDeleted = ({ action }: RemovedPod): boolean => action === 'Deleted';
  const all = [...added.filter(isDeleted), ...removedPods, ...added.filter((pod) => !isDeleted(pod))];
  return {
    removedPods: all.length > 0 ? all.slice(0, MAX_REMOVED_PODS) : undefined,
    moreRemovedPods: moreRemovedPods + Math.max(0, all.length - MAX_REMOVED_PODS) || undefined,
  };
}
