import type { Verdict } from '../audit/trail.js';
import { bypassOf } from '../requests/removal.js';
import type { ObservedUsers } from '../tls/webhook-entries.js';
import type { Review } from './review.js';

/** For each of the chart's lists of users. */
const PASSES: [list: keyof ObservedUsers, reason: string, message: string][] = [
  ['karpenter', 'Karpenter', 'Karpenter drains a node after it has deleted it'],
  ['vmRecreation', 'CloudController', "the node's machine has been created anew"],
  ['cloudController', 'CloudController', 'the node is not Ready, and its machine is gone'],
];

/** The verdict on a removal that the webhook's match conditions have already let through. */
export function observed({ route, removal }: Review, users: ObservedUsers = {}): Verdict {
  const bypass = route && bypassOf(removal.oldObject ?? removal.object);
  if (bypass) return { verdict: 'Passed', ...bypass };
  const [, reason = 'Observed', message = 'this removal is observed, not gated'] =
    PASSES.find(([list]) => users[list]?.includes(removal.user)) ?? [];
  return { verdict: 'Passed', reason, message };
}
