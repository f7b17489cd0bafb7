import { z } from 'zod';
import { time } from './fields.js';

export const machineRef = z.object({
  apiVersion: z.string().describe("The Machine's group and version."),
  namespace: z.string().describe('Its namespace.'),
  name: z.string().describe('Its name.'),
  uid: z.string().describe('Its UID.'),
});
export type MachineRef = z.infer<typeof machineRef>;

const scaleDown = z.object({
  id: z.string().describe('The same for all victims of one request.'),
  victims: z.int().describe('How many victims the request has.'),
});

/** Why a controller deletes a Machine. Each can be read from the cluster, so the controller need not say it again. */
export type CauseReason = 'Surplus' | 'OwnerDeleted' | 'Remediation' | 'NodeNotReady';

const cause = z.object({
  reason: z.string().describe('Surplus, OwnerDeleted, Remediation or NodeNotReady. An open set.'),
  machineSet: z.string().optional().describe("The UID of the Machine's MachineSet."),
  user: z.string().describe('Who asked.'),
});

/** What a request wants of one victim. */
const drainRequest = z.object({
  uid: z.string().optional().describe("The UID of the Node or of the member's StatefulSet, if it could be read."),
  podUid: z.string().optional().describe("For an eviction, the UID of the member's pod."),
  generation: z.int().optional().describe("The generation of the member's StatefulSet when the request came."),
  machine: machineRef.optional().describe("The Node's Machine."),
  group: z.string().optional().describe('The MachineDeployment, MachineSet or StatefulSet that owns the victim.'),
  scaleDown: scaleDown.optional().describe('Set when the request removes its victims from their group together.'),
  cause: cause.optional().describe("Why the Machine's controller wanted it deleted, as seen when the request came."),
});
export type DrainRequest = z.infer<typeof drainRequest>;

export const recordedRequest = drainRequest.extend({
  serial: z.int().describe('Grows with every request that is recorded.'),
  time: time.describe('When the request came.'),
  afterSequence: z.int().optional().describe('The highest sequence number that the gate had seen when it came.'),
  waveSequence: z.int().optional().describe('The same for the latest request for the scale-down itself.'),
  empty: z.boolean().optional().describe('None of its victims had anything left to move.'),
  withdrawn: z.boolean().optional().describe('A later request to the same group chose other victims.'),
});
export type RecordedRequest = z.infer<typeof recordedRequest>;

/** When a review reached the gate. */
export interface RequestTime {
  /** By the gate's wall clock, for people to read. */
  time: number;
  /** The highest sequence number that the gate had seen. Whatever has that number or a lower one came before. */
  afterSequence: number;
}

export const deniedRequest = z.object({
  user: z.string().describe('Who asked.'),
  operation: z.string().describe('DELETE, UPDATE, or CREATE for an eviction.'),
  kind: z.string().describe('The kind of object that the request was for.'),
  count: z.int().describe('How many times it was denied.'),
  firstTime: time.describe('The first denial.'),
  lastTime: time.describe('The latest denial.'),
  record: z.string().optional().describe('The AuditRecord that counts them.'),
  uid: z.string().optional().describe("The UID of the Node, or of the member's StatefulSet, that they were about."),
});
export type DeniedRequest = z.infer<typeof deniedRequest>;
