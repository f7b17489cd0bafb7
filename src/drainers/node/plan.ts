import pLimit from 'p-limit';
import type { Blocker } from '../../api/blocker.js';
import { isTerminating } from '../../api/object.js';
import type { Settings } from '../../api/settings.js';
import type { Warning } from '../../api/warning.js';
import type { Reader } from '../../kube/client.js';
import type { Budget, Pod } from '../../kube/resources.js';
import { type EvictionResult, refusalBlocker } from './eviction.js';
import { type ClassifiedPod, listBudgets, remaining } from './list-and-classify.js';
import { budgetsOf } from './pods.js';
import { type ClusterRoom, type DrainingNode, noRoomBlocker, type RoomVerdict } from './room/cluster-room.js';
import { needsSurge } from './surge.js';
import { warningsOf } from './warnings.js';

export type PlannedPod = { pod: Pod; budgets: Budget[]; warnings: Warning[] } & (
  | { action: 'Leave'; why: string }
  | { action: 'Evict' | 'Surge'; tier: number }
  | { action: 'Block'; tier: number; blocker: Blocker }
);

/** A node whose drain is to be planned. */
export interface ChosenNode {
  name: string;
  settings: Settings;
  classified: readonly ClassifiedPod[];
}

/** By pod UID. */
export type RoomVerdicts = ReadonlyMap<string, RoomVerdict>;

export interface PlanOptions {
  verdicts: RoomVerdicts;
  /** What an eviction would meet now. It must not evict. */
  tryEviction: (pod: Pod, budgets: readonly Budget[]) => Promise<EvictionResult>;
  /** Told when the warnings could not all be worked out. */
  onError: (error: unknown) => void;
}

/** A node as the room check sees it while it drains. */
export function asDraining({ name, classified }: ChosenNode): DrainingNode {
  const pods = classified
    .filter(({ pod, decision }) => decision.action === 'Evict' || (decision.action === 'Block' && isTerminating(pod)))
    .map(({ pod }) => pod);
  return { name, pods: () => pods, verdicts: new Map() };
}

export async function checkRoomAlone(room: ClusterRoom, node: ChosenNode): Promise<RoomVerdicts> {
  const draining = asDraining(node);
  room.add(draining);
  await room.check(draining, node.settings);
  return draining.verdicts;
}

/**
 * Whether the other nodes could hold the pods of all these, those that block a drain today included. Pace would let one
 * pod of a workload wait for room, but the removal would not end, so under it every pod without room blocks.
 */
export async function checkRoomTogether(room: ClusterRoom, nodes: readonly ChosenNode[]): Promise<RoomVerdicts> {
  const pods = nodes.flatMap(({ classified }) => remaining(classified).map(({ pod }) => pod));
  const verdicts = new Map<string, RoomVerdict>();
  const draining = nodes.map(({ name }, index) => ({
    name,
    pods: () => (index === nodes.length - 1 ? pods : []),
    verdicts,
  }));
  for (const node of draining) room.add(node);
  // The scheduler takes pods by priority, whichever node they come from, so they are checked as one node's.
  await room.check(draining.at(-1) as DrainingNode, { noRoom: 'Warn', nodeBoundPods: 'Block' });
  for (const { classified, settings } of nodes) {
    for (const { pod } of classified) {
      const verdict = verdicts.get(pod.metadata.uid) ?? {};
      if (verdict.shortage && settings.noRoom === 'Pace') verdict.blocker = noRoomBlocker(pod, verdict.shortage);
      else if (settings.nodeBoundPods !== 'Block') verdict.blocker = undefined;
    }
  }
  return verdicts;
}

/**
 * What a drain would do with each pod now, from the drainer's own decisions. Trying an eviction spends nothing, so
 * several pods can pass against a budget that lets them go only one at a time.
 */
export async function planPods(
  client: Reader,
  { settings, classified }: ChosenNode,
  { verdicts, tryEviction, onError }: PlanOptions,
): Promise<PlannedPod[]> {
  const pods = classified.map(({ pod }) => pod);
  const allBudgets = await listBudgets(client, pods);
  return pLimit(settings.evictionSlots).map(classified, async ({ pod, decision }): Promise<PlannedPod> => {
    const budgets = budgetsOf(pod, allBudgets);
    const { warning, blocker, surge } = verdicts.get(pod.metadata.uid) ?? {};
    const ofRoom = warning ? [warning] : [];
    if (decision.action !== 'Evict') return { pod, budgets, warnings: ofRoom, ...decision };
    const warnings = await warningsOf(client, pod).catch((error: unknown) => (onError(error), []));
    const isSurged = (blocker ? surge : settings.surge) && (await needsSurge(client, pod, budgets, pods));
    if (blocker && !isSurged) return { pod, budgets, warnings, ...decision, action: 'Block', blocker };
    const planned = { pod, budgets, warnings: [...ofRoom, ...warnings], ...decision };
    if (isSurged) return { ...planned, action: 'Surge' };
    const result = await tryEviction(pod, budgets);
    return 'detail' in result
      ? { ...planned, action: 'Block', blocker: refusalBlocker(pod, result, budgets) }
      : planned;
  });
}
