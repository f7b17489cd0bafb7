import { z } from 'zod';
import { duration, rules } from './fields.js';
import type { Labels } from './object.js';
import { labelSelector, matches } from './selector.js';
import { window } from './windows.js';

const PROTECTS = '(has(self.protect) && self.protect)';
const HAS_LIMIT =
  '(has(self.minNodes) || has(self.minNodesPerZone) || has(self.maxRemovals) || (has(self.windows) && size(self.windows) > 0))';

export const removalRule = z
  .object({
    name: z.string().min(1).max(63).describe('The name that a refusal gives.'),
    nodeSelector: labelSelector.optional().describe('The nodes that it is about. Default: all.'),
    requesters: z
      .object({
        users: z.array(z.string().min(1)).optional().describe('User names.'),
        groups: z.array(z.string().min(1)).optional().describe('Group names.'),
      })
      .optional()
      .describe('Whom it binds. With neither users nor groups, everybody.'),
    protect: z.boolean().optional().describe('None of the nodes may be removed, not even a dead one.'),
    minNodes: z.int().min(1).optional().describe('How many nodes of the selection must stay Ready and not cordoned.'),
    minNodesPerZone: z.int().min(1).optional().describe('The same for each value of topology.kubernetes.io/zone.'),
    maxRemovals: z
      .object({
        count: z.int().min(1).max(1000).describe('How many nodes its requesters may remove together.'),
        per: duration.describe('In any period of this length.'),
      })
      .optional()
      .describe('A limit on the rate of removals.'),
    windows: z.array(window).max(16).optional().describe('When a removal may begin.'),
  })
  .meta(
    rules(
      [
        `${PROTECTS} || ${HAS_LIMIT}`,
        'the rule limits nothing: set protect: true, or minNodes, minNodesPerZone, maxRemovals or windows',
      ],
      [
        `!(${PROTECTS} && ${HAS_LIMIT})`,
        'protect refuses every removal, so the other limits could never allow one: keep one or the other',
      ],
    ),
  );
export type RemovalRule = z.infer<typeof removalRule>;

export interface Identity {
  user: string;
  groups: readonly string[];
}

export function isAmong({ users = [], groups = [] }: RemovalRule['requesters'] = {}, who: Identity): boolean {
  return users.includes(who.user) || who.groups.some((group) => groups.includes(group));
}

export function bindsEverybody({ requesters }: RemovalRule): boolean {
  return !requesters?.users?.length && !requesters?.groups?.length;
}

export function binds(rule: RemovalRule, who: Identity): boolean {
  return bindsEverybody(rule) || isAmong(rule.requesters, who);
}

export function selects({ nodeSelector = {} }: RemovalRule, labels: Labels | undefined): boolean {
  return matches(nodeSelector, labels);
}
