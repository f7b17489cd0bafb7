import pLimit from 'p-limit';
import type { Blocker } from '../../api/blocker.js';
import type { KubeClient } from '../../kube/client.js';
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
export async function planNode(client: KubeClient, node: string, options: ListOptions): Promise<PlannedPod[]> {
  const classified = await listAndClassify(client, node, options);
  const pods = classified.map(({ pod }) => pod);
  const budgets = await listBudgets(client, pods);
  return pLimit(options.settings.evictionSlots).map(classified, async ({ pod, decision }): Promise<PlannedPod> => {
    const { namespace = '', name, uid } = pod.metadata;
    const planned = { namespace, name, uid, ...decision };
    if (planned.action !== 'Evict') return planned;
    if (options.settings.surge && (await needsSurge(client, pod, budgets, pods))) {
      return { ...planned, action: 'Surge' };
    }
    const result = await evict(client, pod, true);
    if (!('detail' in result)) return planned;
    return { ...planned, action: 'Block', blocker: refusalBlocker(pod, result, budgets) };
  });
}
