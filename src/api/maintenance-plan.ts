import { z } from 'zod';
import { conditions, duration, rules, time } from './fields.js';
import type { KubeObject } from './object.js';
import { chosenNode, rollSettings } from './roll.js';
import { labelSelector } from './selector.js';
import { window } from './windows.js';

export const planSpec = z
  .object({
    nodeSelector: labelSelector.optional().describe('The nodes that it is about. Default: all.'),
    schedule: window.shape.schedule
      .optional()
      .describe("When to roll them, written like a CronJob's schedule. A start that is over an hour late is left out."),
    timeZone: window.shape.timeZone,
    nodeCondition: z
      .object({
        type: z.string().min(1).max(316).describe('Its type, such as KernelDeadlock.'),
        for: duration.optional().describe('How long it must have been true. Default: no time at all.'),
      })
      .optional()
      .describe('Rolls a node once for each time that this condition of its Node turns true.'),
    ...rollSettings.shape,
    job: rollSettings.shape.job.unwrap().describe(rollSettings.shape.job.description ?? ''),
    suspend: z.boolean().optional().describe('Makes no new Roll. One that has begun goes on.'),
  })
  .meta(rules(['has(self.schedule) || has(self.nodeCondition)', 'a plan needs a schedule, a nodeCondition or both']));
export type PlanSpec = z.infer<typeof planSpec>;

export const planStatus = z.object({
  conditions: conditions.optional().describe('Ready, which is False while the plan cannot work, and says why.'),
  roll: z.string().optional().describe('Its Roll that has not ended.'),
  lastScheduleTime: time.optional().describe('When its schedule last made a Roll.'),
  nextScheduleTime: time.optional().describe('When its schedule is next due.'),
  takenNodes: z
    .array(chosenNode)
    .optional()
    .describe('The nodes that it has taken for their condition, for as long as that stays true.'),
});
export type PlanStatus = z.infer<typeof planStatus>;

export interface MaintenancePlan extends KubeObject {
  spec: PlanSpec;
  status?: PlanStatus;
}
