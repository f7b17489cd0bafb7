import pLimit from 'p-limit';
import type { Blocker } from '../../api/blocker.js';
import type { KubeClient } from '../../kube/client.js';
import type { Pod } from '../../kube/resources.js';
import { evict, refusalBlocker } from './eviction.js';
import { needsSurge } from './surge.js';
import { type ListOptions, listBudgets, listAndClassify } from './list-and-classify.js';

export type PlannedPod = { namespace: string; name: string; uid: string } & (
  | { action: 'Leave'; why: string }
  | { action: 'Evict' | 'Surge'; tier: number }
  | { action: 'Block'; tier: number; blocker: Blocker }
);

/**
 * What a drain would do with each pod now, from the drainer's own decisions and dry-run evictions. A dry run spends
 * nothing, so several pods can pass against a budget that lets them go only one at a time.
 */
export async function planNode(
  client: KubeClient,
  node: string,
  given: ListOptions,
  only: (pod: Pod) => boolean = () => true,
): Promise<PlannedPod[]> {
  const classified = await listAndClassify(client, node, given);
  const pods = classified.map(({ pod }) => pod);
  const budgets = await listBudgets(client, pods);
  const chosen = classified.filter(({ pod }) => only(pod));
  return pLimit(given.settings.evictionSlots).map(chosen, async ({ pod, fate }): Promise<PlannedPod> => {
    const { namespace = '', name, uid } = pod.metadata;
    const planned = { namespace, name, uid, ...fate };
    if (planned.action !== 'Evict') return planned;
    if (given.settings.surge && (await needsSurge(client, pod, budgets, pods))) {
      return { ...planned, action: 'Surge' };
    }
    const result = await evict(client, pod, true);
    if (!('detail' in result)) return planned;
    return { ...planned, action: 'Block', blocker: refusalBlocker(pod, result, budgets) };
  });
}
