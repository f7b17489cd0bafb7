// When a node counts as dead, so that its drain waits for no pod.
import type { DrainStatus } from '../../api/drain.js';
import { instant, parseDuration } from '../../api/time.js';
import { type Node, readyStatusOf } from '../../kube/resources.js';
import type { Machine } from '../../providers/provider.js';
import { providerOf } from '../../providers/registry.js';

const OUT_OF_SERVICE_TAINT = 'node.kubernetes.io/out-of-service';

/** When the node counts as dead, if it stays as it is. `machine` is its Machine. */
export function deadAt({ metadata, spec, status }: Node, deadNodeAfter: string, machine?: Machine): number {
  if (spec?.taints?.some(({ key }) => key === OUT_OF_SERVICE_TAINT)) return 0;
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status === 'True') return Infinity;
  // Its health check has waited already, for as long as its owner saw fit.
  if (machine && providerOf(machine.apiVersion ?? '').isBeingRemediated(machine)) return 0;
  return instant(ready?.lastTransitionTime ?? metadata.creationTimestamp) + parseDuration(deadNodeAfter);
}

/**
 * Machine controllers give the pods of an unreachable node one second once their budgets have let them be evicted. A
 * drain does the same while such a controller wants the Machine gone. A failed health check does not show that it does.
 */
export function waitsOnlyForEvictions(node: Node, { cause }: DrainStatus): boolean {
  return readyStatusOf(node) === 'Unknown' && cause !== undefined && cause !== 'Remediation';
}
