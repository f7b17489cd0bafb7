import { type Blocker, isVolumeBlocker } from '../../api/blocker.js';
import type { KubeClient } from '../../kube/client.js';
import type { Attachment, Budget, Node } from '../../kube/resources.js';
import { budgetsOf, listBudgets, roomIn } from '../../kube/pods.js';
import { type ClassifiedPod, isRemaining, listAndClassify, type NodeContext } from './classify.js';

/** Whether a pod that is still on the node shows that it would no longer block for this reason. */
function isFreed({ pod, action }: ClassifiedPod, reason: string, budgets: readonly Budget[]): boolean {
  if (action !== 'Evict') return false;
  const own = budgetsOf(pod, budgets);
  const budgetAllows = own.length <= 1 && own.every((budget) => roomIn(budget) > 0);
  // No read can show that a webhook would agree, that a surge would find room, or that a pod would stay away.
  return ['Unmanaged', 'LocalData', 'Waiting', 'DisruptionBudget', 'MultipleBudgets'].includes(reason) && budgetAllows;
}

/** Whether every blocker of a failed attempt has visibly gone. With no blocker to go by, nothing has. */
export async function blockersCleared(
  client: KubeClient,
  node: Node,
  attachments: readonly Attachment[],
  blockers: readonly Blocker[],
  context: NodeContext,
): Promise<boolean> {
  const causes = blockers.filter(({ reason }) => reason !== 'NeverAttempted');
  if (causes.length === 0 || causes.some((cause) => cause.kind !== 'Pod' && !isVolumeBlocker(cause))) return false;
  const attached = [...(node.status?.volumesAttached ?? []), ...attachments.map(({ metadata }) => metadata)];
  if (causes.some((cause) => isVolumeBlocker(cause) && attached.some(({ name }) => name === cause.name))) return false;

  // By name, since a StatefulSet's pod that has restarted is the same obstacle under a new UID.
  const reasons = new Map(causes.map(({ namespace, name, reason }) => [`${namespace}/${name}`, reason]));
  const reasonOf = ({ pod }: ClassifiedPod): string | undefined =>
    reasons.get(`${pod.metadata.namespace}/${pod.metadata.name}`);
  const stillThere = (await listAndClassify(client, node.metadata.name, context)).filter(isRemaining).filter(reasonOf);
  const budgets = await listBudgets(
    client,
    stillThere.map(({ pod }) => pod),
  );
  return stillThere.every((each) => isFreed(each, reasonOf(each) ?? '', budgets));
}
