// When a node counts as dead, so that its drain waits for no pod.
import type { DrainStatus } from '../api/drain.js';
import { describeTarget } from '../api/names.js';
import type { NotReady } from '../api/not-ready.js';
import type { Target } from '../api/target.js';
import { instant, parseDuration, timestamp, toTheSecond } from '../api/time.js';
import { readyStatusOf } from '../kube/nodes.js';
import type { Node } from '../kube/resources.js';
import type { Machine } from './provider.js';
import { providerOf } from './registry.js';

const OUT_OF_SERVICE_TAINT = 'node.kubernetes.io/out-of-service';

/** For a node that is not Ready. One that has never reported has been so since it registered. */
function notReadySince({ metadata, status }: Node): number {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return instant(ready?.lastTransitionTime ?? metadata.creationTimestamp);
}

/** When the node counts as dead, if it stays as it is. `machine` is its Machine. */
export function deadAt(node: Node, deadNodeAfter: string, machine?: Machine): number {
  if (node.spec?.taints?.some(({ key }) => key === OUT_OF_SERVICE_TAINT)) return 0;
  if (readyStatusOf(node) === 'True') return Infinity;
  // Its health check has waited already, for as long as its owner saw fit.
  if (machine && providerOf(machine.apiVersion ?? '').isBeingRemediated?.(machine)) return 0;
  return notReadySince(node) + parseDuration(deadNodeAfter);
}

/**
 * Machine controllers give the pods of an unreachable node one second once their budgets have let them be evicted. A
 * drain does the same while such a controller wants the Machine gone. A failed health check does not show that it does.
 */
export function waitsOnlyForEvictions(node: Node, { cause }: DrainStatus): boolean {
  return readyStatusOf(node) === 'Unknown' && cause !== undefined && cause !== 'Remediation';
}

export interface NodeState {
  target: Target;
  node: Node;
  deadNodeAfter: string;
  machine?: Machine;
  now: number;
}

/** Nothing for a node that is Ready. The text holds no running time, so it changes only when the node counts as dead. */
export function describeNotReady({ target, node, deadNodeAfter, machine, now }: NodeState): NotReady | undefined {
  const status = readyStatusOf(node);
  if (status === 'True') return undefined;
  const state = status === 'Unknown' ? 'unreachable' : 'not Ready';
  const since = `${describeTarget(target)} has been ${state} since ${toTheSecond(notReadySince(node))}`;
  const dead = deadAt(node, deadNodeAfter, machine);
  if (dead <= now) return { message: `${since}, and counts as dead.` };
  const taint = `kubectl taint node ${target.name} ${OUT_OF_SERVICE_TAINT}=nodeshutdown:NoExecute`;
  const skip = `If it is shut down, "${taint}"${target.cluster ? ' in that cluster' : ''} skips the wait.`;
  return {
    message: `${since}. At ${toTheSecond(dead)} it counts as dead, and needs no drain. ${skip}`,
    deadTime: timestamp(dead),
  };
}
