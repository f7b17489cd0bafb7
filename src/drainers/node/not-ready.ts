// What messages say of a node that is not Ready.
import type { Blocker, BlockerReason } from '../../api/blocker.js';
import { describeTarget } from '../../api/names.js';
import { type NotReady, withNotice } from '../../api/not-ready.js';
import type { Target } from '../../api/target.js';
import { timestamp, toTheSecond } from '../../api/time.js';
import { readyStatusOf } from '../../kube/nodes.js';
import type { Node } from '../../kube/resources.js';
import type { Machine } from '../../providers/provider.js';
import { deadAt, notReadySince, OUT_OF_SERVICE_TAINT } from './dead.js';
import { FIX_THE_POD } from './eviction.js';

const STAYS = 'The pod is not evicted, and cannot finish or stop while its node is unreachable.';

/** In place of remedies that need a kubelet. */
const WHILE_UNREACHABLE: Partial<Record<BlockerReason, string>> = {
  Terminating: 'The pod is being deleted, and no kubelet is there to confirm that it has stopped.',
  Waiting: STAYS,
  Unmanaged: STAYS,
  LocalData: STAYS,
  NodeBound: STAYS,
  KeepsReturning: STAYS,
};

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

/** Has a blocker begin with the state of its node, if that is not Ready, and blame no pod for it. */
export function withNodeState<T extends Pick<Blocker, 'reason' | 'message' | 'progress'>>(
  blocker: T,
  state: NodeState,
): T {
  const notReady = describeNotReady(state);
  if (!notReady || blocker.message.startsWith(notReady.message)) return blocker;
  const isUnreachable = readyStatusOf(state.node) === 'Unknown';
  const instead = isUnreachable ? WHILE_UNREACHABLE[blocker.reason as BlockerReason] : undefined;
  if (blocker.progress && !instead) return blocker;
  const detail = instead ?? blocker.message.replace(FIX_THE_POD, '').trimEnd();
  return { ...blocker, message: withNotice(detail, notReady), progress: undefined };
}
