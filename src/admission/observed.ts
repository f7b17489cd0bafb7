import type { Verdict } from '../audit/trail.js';
import { bypassOf } from '../requests/removal.js';
import type { Review } from './review.js';

/** The verdict on a removal that the webhook's match conditions have already let through. */
export function observed(review: Review): Verdict {
  const bypass = review.route && bypassOf(review.removal.oldObject ?? review.removal.object);
  if (bypass) return { verdict: 'Passed', ...bypass };
  const { user } = review.removal;
  if (user.includes('karpenter')) {
    return { verdict: 'Passed', reason: 'Karpenter', message: 'Karpenter drains a node after it has deleted it' };
  }
  if (user === 'system:gcp-controller-manager') {
    return { verdict: 'Passed', reason: 'CloudController', message: "the node's machine has been created anew" };
  }
  if (/node-controller|cloud|controller-manager/.test(user)) {
    return { verdict: 'Passed', reason: 'CloudController', message: 'the node is not Ready, and its machine is gone' };
  }
  return { verdict: 'Passed', reason: 'Observed', message: 'this removal is observed, not gated' };
}
