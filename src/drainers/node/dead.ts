// When a node counts as dead, so that its drain waits for no pod.
import type { DrainStatus } from '../../api/drain.js';
import { instant, parseDuration } from '../../api/time.js';
import { readyStatusOf } from '../../kube/nodes.js';
import type { Node } from '../../kube/resources.js';
import type { Machine } from '../../providers/provider.js';
import { providerOf } from '../../providers/registry.js';

export const OUT_OF_SERVICE_TAINT = 'node.kubernetes.io/out-of-service';

/** For a node that is not Ready. One that has never reported has been so since it registered. */
export function notReadySince({ metadata, status }: Node): number {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return instant(ready?.lastTransitionTime ?? metadata.creationTimestamp);
}

/** When the node counts as dead, if it stays as it is. `machine` is its Machine. */
export function deadAt(node: Node, deadNodeAfter: string, machine?: Machine): number {
  if (node.spec?.taints?.some(({ key }) => key === OUT_OF_SERVICE_TAINT)) return 0;
  if (readyStatusOf(node) === 'True') return Infinity;
  // Its health check has waited already, for as long as its owner saw fit.
  if (machine && providerOf(machine.apiVersion ?? '').isBeingRemediated(machine)) return 0;
  return notReadySince(node) + parseDuration(deadNodeAfter);
}

/**
 * Machine controllers give the pods of an unreachable node one second once their budgets have let them be evicted. A
 * drain does the same while such a controller wants the Machine gone. A failed health check does not show that it does.
 */
export function waitsOnlyForEvictions(node: Node, { cause }: DrainStatus): boolean {
  return readyStatusOf(node) === 'Unknown' && cause !== undefined && cause !== 'Remediation';
}
