import pLimit from 'p-limit';
import type { Blocker } from '../../api/blocker.js';
import { isTerminating } from '../../api/object.js';
import type { Warning } from '../../api/warning.js';
import type { KubeClient } from '../../kube/client.js';
import type { Pod } from '../../kube/resources.js';
import { evict, predictEviction, refusalBlocker } from './eviction.js';
import { type ClassifiedPod, type ListOptions, listBudgets, listAndClassify } from './list-and-classify.js';
import type { ClusterRoom, DrainingNode } from './room/cluster-room.js';
import { needsSurge } from './surge.js';
import { warningsOf } from './warnings.js';

export type PlannedPod = { namespace: string; name: string; uid: string; warnings: Warning[] } & (
  | { action: 'Leave'; why: string }
  | { action: 'Evict' | 'Surge'; tier: number }
  | { action: 'Block'; tier: number; blocker: Blocker }
);

export interface PlanOptions extends ListOptions {
  /** With the nodes that are draining already. Missing if the other nodes cannot be read. */
  room?: ClusterRoom;
  /** Told when the warnings could not all be worked out. */
  onError: (error: unknown) => void;
  /** Told when the caller may not evict, so that a pod is judged by its budgets alone. */
  onDryRunForbidden: (error: unknown) => void;
}

/** A node as the room check sees it while it drains. */
export function asDraining(name: string, classified: readonly ClassifiedPod[]): DrainingNode {
  const pods = classified
    .filter(({ pod, decision }) => decision.action === 'Evict' || (decision.action === 'Block' && isTerminating(pod)))
    .map(({ pod }) => pod);
  return { name, pods: () => pods, verdicts: new Map() };
}

/**
 * What a drain would do with each pod now, from the drainer's own decisions and dry-run evictions. A dry run spends
 * nothing, so several pods can pass against a budget that lets them go only one at a time.
 */
export async function planNode(client: KubeClient, node: string, options: PlanOptions): Promise<PlannedPod[]> {
  const { settings, room, onError } = options;
  const classified = await listAndClassify(client, node, options);
  const pods = classified.map(({ pod }) => pod);
  const budgets = await listBudgets(client, pods);
  const draining = asDraining(node, classified);
  const remove = room?.add(draining);
  await room?.check(draining, settings).catch(onError).finally(remove);

  const readWarnings = (pod: Pod): Promise<Warning[]> =>
    warningsOf(client, pod).catch((error: unknown) => (onError(error), []));
  return pLimit(settings.evictionSlots).map(classified, async ({ pod, decision }): Promise<PlannedPod> => {
    const { namespace = '', name, uid } = pod.metadata;
    if (decision.action !== 'Evict') return { namespace, name, uid, warnings: [], ...decision };
    const { warning, blocker, surge } = draining.verdicts.get(uid) ?? {};
    const planned = { namespace, name, uid, warnings: await readWarnings(pod), ...decision };
    const isSurged = (blocker ? surge : settings.surge) && (await needsSurge(client, pod, budgets, pods));
    if (blocker && !isSurged) return { ...planned, action: 'Block', blocker };
    if (warning) planned.warnings.unshift(warning);
    if (isSurged) return { ...planned, action: 'Surge' };
    let result = await evict(client, pod, true);
    if ('detail' in result && result.detail.includes('cannot create resource "pods/eviction"')) {
      options.onDryRunForbidden(new Error(result.detail));
      result = predictEviction(pod, budgets);
    }
    if (!('detail' in result)) return planned;
    return { ...planned, action: 'Block', blocker: refusalBlocker(pod, result, budgets) };
  });
}
