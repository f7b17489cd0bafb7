import { sortBy } from 'es-toolkit';
import type { Pod } from '../../kube/resources.js';
import { workloadRefOf } from '../../workloads/workload.js';
import type { PlannedNode } from '../terminal/results.js';
import type { PlannedPod } from './plan-pods.js';

const ACTIONS = ['Block', 'Surge', 'Evict', 'Leave'];

/** The controller as people name it: a Deployment, rather than its ReplicaSet of the day. */
function ownerNameOf(pod: Pod): { kind: string; name: string } | undefined {
  const ref = workloadRefOf(pod);
  if (!ref) return undefined;
  const { kind, name, hash } = ref;
  const isOfDeployment = hash !== undefined && name.endsWith(`-${hash}`);
  return isOfDeployment ? { kind: 'Deployment', name: name.slice(0, -hash.length - 1) } : { kind, name };
}

/** One node's pods as a plan prints them: what blocks comes first, and the tiers are counted from 1. */
export function podResults(
  planned: readonly PlannedPod[],
  groupOf: (pod: Pod) => string | undefined,
): PlannedNode['pods'] {
  const tiers = [...new Set(planned.flatMap((each) => ('tier' in each ? [each.tier] : [])))].sort((a, b) => a - b);
  const results = planned.map((each) => {
    const { pod, budgets, action, warnings } = each;
    const blocker = each.action === 'Block' ? each.blocker : undefined;
    return {
      namespace: pod.metadata.namespace ?? '',
      name: pod.metadata.name,
      workload: ownerNameOf(pod),
      budget: budgets.map(({ metadata }) => metadata.name).join(',') || undefined,
      group: groupOf(pod),
      action,
      tier: each.action === 'Leave' ? undefined : tiers.indexOf(each.tier) + 1,
      reason: blocker?.reason,
      message: each.action === 'Leave' ? each.why : blocker?.message,
      progress: blocker?.progress,
      warnings: warnings.map(({ reason, message }) => ({ reason, message })),
    };
  });
  return sortBy(results, [({ action }) => ACTIONS.indexOf(action), 'tier', (pod) => `${pod.namespace}/${pod.name}`]);
}
