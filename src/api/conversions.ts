// Drains, Rolls and AuditRecords that earlier releases stored are converted here, as they are read. No other module knows of their forms.
import { mapValues, partition } from 'es-toolkit';
import { z } from 'zod';
import { attemptId, type AuditRecord, type AuditSpec } from './audit-record.js';
import type { States } from './backends.js';
import {
  type Choices,
  CHOICES,
  choicesIn,
  type Drain,
  type DrainSpec,
  drainStatus,
  type DrainStatus,
  isActive,
} from './drain.js';
import { controllerOf, type KubeObject } from './object.js';
import type { DeniedRequest } from './request.js';
import { chosenNode, type Roll, type RolledNode, rolledNode, rollSpec } from './roll.js';
import { instant, MAX_DURATION_MS } from './time.js';

const LONGEST_REVIEW_MS = 10_000;

const { sequence, lastRequest } = drainStatus.shape;

/** The status as the CRD declares it. The API server drops a field that is not declared before anyone can read it. */
export const storedDrainStatus = drainStatus.extend({
  ignoredSpec: drainStatus.shape.choices.describe('Stored by 0.2: the choices of the spec that were not in force.'),
  exclusion: z.custom<States['opensearch']>().optional(),
  sequence: sequence
    .unwrap()
    .extend({ attempt: z.int().optional().describe('Stored by 0.2.') })
    .optional()
    .describe(sequence.description ?? ''),
  lastRequest: lastRequest
    .unwrap()
    .extend({ timeout: z.string().optional().describe("Stored by 0.1 and 0.2: the Machine's drain timeout.") })
    .optional()
    .describe(lastRequest.description ?? ''),
});
type StoredStatus = z.infer<typeof storedDrainStatus>;

/** Version 0.1 numbered no events, and kept the policy's timeout only as the deadline that followed from it. */
function fromVersion1(spec: DrainSpec, status: StoredStatus): StoredStatus {
  const length = instant(status.deadline) - instant(status.startTime);
  const isPolicyDeadline = length > 0 && length < MAX_DURATION_MS && !spec.timeout && !status.lastRequest?.timeout;
  return {
    ...status,
    sequence: status.phase === 'Drained' ? { finished: 0 } : {},
    policyTimeout: isPolicyDeadline ? `${length}ms` : undefined,
    requestTime: status.lastRequest?.time,
    ignoredSpec: status.origin === 'Denial' ? choicesIn(spec) : undefined,
  };
}

/** Version 0.2 kept a command's choices in the spec, and listed those that a denial's attempt must ignore. */
function fromVersion2(spec: DrainSpec, { ignoredSpec, ...status }: StoredStatus): DrainStatus {
  const isIgnored = (field: keyof Choices): boolean =>
    status.origin === 'Denial' && ignoredSpec?.[field] === spec[field];
  return {
    ...status,
    choices: choicesIn(
      spec,
      CHOICES.filter((field) => !isIgnored(field)),
    ),
  };
}

/** Versions 0.1 and 0.2 knew no backend but OpenSearch. An exclusion outlives its attempt until it is lifted. */
function withBackendState(drain: Drain): Drain {
  const { exclusion: opensearch, ...status }: StoredStatus = drain.status ?? {};
  return opensearch ? { ...drain, status: { ...status, backend: { ...status.backend, opensearch } } } : drain;
}

export function convertDrain(stored: Drain): Drain {
  return withCurrentAttempt(withBackendState(stored));
}

/** Only an attempt that is under way needs converting: the next one sets all of these fields anew. */
function withCurrentAttempt(drain: Drain): Drain {
  const { spec, status } = drain;
  if (!status || status.choices || !isActive(drain)) return drain;
  return { ...drain, status: fromVersion2(spec, status.sequence ? status : fromVersion1(spec, status)) };
}

/**
 * A proof of version 0.1 lists no pods, and goes by when each was bound to the node. This fills in the lists that mean
 * the same for the pods that are there now. Unlike the other conversions it needs those pods, so it cannot run as a Drain is read.
 */
export function withPodLists<Pod extends KubeObject>(
  status: DrainStatus,
  pods: readonly Pod[],
  boundAt: (pod: Pod) => number,
): DrainStatus {
  if (status.phase !== 'Drained') return status;
  const boundUntil = (time: number): string[] =>
    pods.filter((pod) => boundAt(pod) <= time).map(({ metadata }) => metadata.uid);
  const cordonedAt = status.startTime ? instant(status.startTime) : Infinity;
  // Pods' times are whole seconds, so a pod from the proof's own second counts as newer than the proof.
  const secondBeforeProof = Math.floor(instant(status.finishTime) / 1000) * 1000 - 1;
  return {
    ...status,
    podsAtCordon: status.podsAtCordon ?? boundUntil(cordonedAt),
    // Version 0.1 took the first pod that landed after the cordon for one that keeps returning.
    landedPods:
      status.landedPods ?? pods.map((pod) => ({ uid: '', owner: controllerOf(pod)?.uid ?? '', round: Infinity })),
    excusedPods: status.excusedPods ?? boundUntil(secondBeforeProof),
  };
}

/** Version 0.2 gave a victim neither a UID nor an end of its own. The coordinator finds its attempt as for any that names none. */
export function convertRecord(record: AuditRecord): AuditRecord {
  const { afterSequence, object, victims, ending, endTime, lastTime } = record.spec;
  if (afterSequence === undefined || !victims) return record;
  const converted = victims.map((victim) => ({
    ...victim,
    uid: victim.uid ?? (object.kind === 'Node' ? object.uid : undefined),
    ending: victim.ending ?? (ending === 'Removed' ? 'NotRepeated' : ending),
    endTime: victim.endTime ?? endTime ?? (victim.ending === 'Removed' ? lastTime : undefined),
  }));
  return { ...record, spec: { ...record.spec, victims: converted } };
}

/** Whether a Drain's entry counts the same denials. One of version 0.2 names no record, and is known by its requester. */
export function isCountOf(stored: DeniedRequest, { record, user, operation, kind, firstTime }: DeniedRequest): boolean {
  if (stored.record) return stored.record === record;
  const isSameRequester = stored.user === user && stored.operation === operation && stored.kind === kind;
  // That version dated an entry by the arrival of a review, and its record by the verdict.
  return isSameRequester && instant(firstTime) <= instant(stored.lastTime) + LONGEST_REVIEW_MS;
}

/** Version 0.1 counted denials only on their Drain, and 0.2 there first. Each comes with the record that it would have. */
export function oldDenialsOf({ metadata, spec, status = {} }: Drain): { counted: DeniedRequest; record: AuditSpec }[] {
  const { phase = 'Pending', goneTime, finishTime, blockers = [], reason, message = '', requests = [] } = status;
  const obstacles = [...new Set([...blockers.map((blocker) => blocker.reason), ...(reason ? [reason] : [])])];
  const end = { ending: goneTime ? 'Removed' : phase, endTime: goneTime ?? finishTime };
  const victims = [{ ...spec.target, drain: metadata.name, attempt: attemptId({ metadata, status }), ...end }];
  const reasons = obstacles.length > 0 ? obstacles : ['NotDrained'];
  return requests
    .filter(({ record }) => !record)
    .map((counted) => {
      const object = { kind: counted.kind, namespace: spec.target.namespace, name: spec.target.name };
      const record = { ...counted, ...end, action: 'Remove', verdict: 'Denied', object, reasons, message, victims };
      return { counted, record };
    });
}

const version2Node = rolledNode
  .pick({ step: true, message: true, bootId: true, heartbeat: true, workloads: true })
  .partial();

/** The spec as the CRD declares it. */
export const storedRollSpec = rollSpec.extend({
  nodes: z
    .array(
      chosenNode.extend(mapValues(version2Node.shape, (field) => field.describe('Stored by 0.2: see status.nodes.'))),
    )
    .describe(rollSpec.shape.nodes.description ?? ''),
});

function fromVersion2Node({ workloads, ...node }: RolledNode): RolledNode {
  const [daemonSets, others] = partition(workloads ?? [], ({ kind }) => kind === 'DaemonSet');
  const nodePods = daemonSets.map(({ namespace, name }) => `DaemonSet ${namespace}/${name}`);
  return workloads ? { ...node, nodePods, workloads: others } : node;
}

/** Version 0.2 had no status: its command kept each node's step in the spec. Such a roll waits to be resumed. */
export function convertRoll(roll: Roll): Roll {
  const stored = roll.spec.nodes as RolledNode[];
  if (roll.status || !stored.some(({ step }) => step)) return roll;
  return {
    ...roll,
    status: {
      phase: 'Stopped',
      reason: 'Upgraded',
      message: 'an earlier version of draingate began it',
      startTime: roll.metadata.creationTimestamp,
      nodes: stored.filter(({ step, message }) => step !== 'Waiting' || message).map(fromVersion2Node),
    },
  };
}
