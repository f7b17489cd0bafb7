// What a blocker says while its node is not Ready.
import type { Blocker, BlockerReason } from '../../api/blocker.js';
import { withNotice } from '../../api/not-ready.js';
import { readyStatusOf } from '../../kube/nodes.js';
import { describeNotReady, type NodeState } from '../../providers/dead-nodes.js';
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
