import { z } from 'zod';
import { type Drain, isActive } from './drain.js';
import { objectName, time } from './fields.js';
import { digest } from './names.js';
import type { KubeObject } from './object.js';

/** A Roll is one object, and is written whole at every step. */
export const MAX_ROLL_NODES = 1000;

/** In the order in which a node goes through them. */
export const STEPS_UNDER_WAY = ['Draining', 'Running', 'AwaitingNode', 'AwaitingWorkloads'] as const;

const awaitedWorkload = z.object({
  namespace: z.string().describe('Its namespace.'),
  apiVersion: z.string().describe('Its group and version.'),
  kind: z.string().describe('Its kind.'),
  name: z.string().describe('Its name.'),
  uid: z.string().describe('Its UID.'),
  ready: z.int().describe('How many ready pods it had. For a DaemonSet, on this node.'),
});
export type AwaitedWorkload = z.infer<typeof awaitedWorkload>;

export const rolledNode = z.object({
  name: objectName.describe("The Node's name."),
  step: z
    .enum(['Waiting', ...STEPS_UNDER_WAY, 'Done', 'Skipped', 'Gone'])
    .describe(
      'How far it has got. Running means that the command may have started, and is not known to have succeeded.',
    ),
  message: z.string().optional().describe('Why it stopped at that step, or what is unusual about it.'),
  bootId: z.string().optional().describe('Its boot ID before the command.'),
  heartbeat: z.string().optional().describe("Its Lease's renewTime after the command."),
  workloads: z.array(awaitedWorkload).optional().describe('The controllers of the ready pods that it had.'),
});
export type RolledNode = z.infer<typeof rolledNode>;

export const rollSpec = z.object({
  selector: z.string().describe('The labels that chose the nodes when it began.'),
  reboot: z.boolean().optional().describe('Each node must come back with a new boot ID.'),
  runner: z
    .object({
      id: z.string().describe('Its host, and a random part.'),
      renewTime: time.describe('Changes every few seconds while it runs.'),
    })
    .optional()
    .describe('The process that runs it. One that was killed stays here until the roll is resumed.'),
  nodes: z.array(rolledNode).max(MAX_ROLL_NODES).describe('In the order in which they are taken.'),
});
export type RollSpec = z.infer<typeof rollSpec>;

export interface Roll extends KubeObject {
  spec: RollSpec;
}

export function rollName(selector: string): string {
  return `roll-${digest(selector.replace(/\s/g, ''))}`;
}

export function isUnderWay({ step }: RolledNode): boolean {
  return STEPS_UNDER_WAY.some((each) => each === step);
}

export function isRolled({ step }: Pick<RolledNode, 'step'>): boolean {
  return step === 'Done' || step === 'Gone';
}

/** Whether a roll has the Drain's node: from its start of that drain until it asks to give the node back. */
export function isHeldByRoll(drain: Drain): boolean {
  const { spec, status } = drain;
  const isEnding = spec.command !== undefined && spec.command.action !== 'Start';
  return spec.roll !== undefined && isActive(drain) && status?.origin !== 'Denial' && !isEnding;
}
