import pLimit from 'p-limit';
import type { Blocker } from '../../api/blocker.js';
import { isTerminating } from '../../api/object.js';
import type { Settings } from '../../api/settings.js';
import type { Warning } from '../../api/warning.js';
import type { Reader } from '../../kube/client.js';
import type { Budget, Node, Pod } from '../../kube/resources.js';
import { type EvictionResult, refusalBlocker } from './eviction.js';
import { type ClassifiedPod, listBudgets, remaining } from './list-and-classify.js';
import { allowanceFor, budgetsOf } from '../../kube/pods.js';
import type { ClusterRoom, DrainingNode } from '../../scheduling/cluster-room.js';
import type { Placement } from '../../scheduling/room.js';
import { canSurge, releaseOf } from '../../workloads/surge.js';
import { noRoomBlocker, placementWarning, type Situation, type Verdict, verdictOn } from './verdict.js';
import { emptyDirWarning, warningsOf } from './warnings.js';
import { readDeployments } from '../../workloads/read.js';
import { serviceOf, type Workload } from '../../workloads/workload.js';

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
  /** By key: the workloads of its pods, as far as they could be read. */
  workloads: ReadonlyMap<string, Workload>;
}

/** By pod UID. */
export type Placements = ReadonlyMap<string, Placement>;

export interface PlanOptions {
  placements: Placements;
  /** The placements are those of several nodes that are all to go. */
  together: boolean;
  /** Missing if the caller may not list Nodes. */
  nodes?: ReadonlyMap<string, Node>;
  /** What an eviction would meet now. It must not evict. */
  tryEviction: (pod: Pod, budgets: readonly Budget[]) => Promise<EvictionResult>;
  /** Told when the warnings could not all be worked out. */
  onError: (error: unknown) => undefined;
}

/** Stands for any node that cannot be read. */
const READY_NODE = { status: { conditions: [{ type: 'Ready', status: 'True' }] } } as Node;

function workloadOf({ workloads }: ChosenNode, pod: Pod): Workload | undefined {
  return workloads.get(serviceOf(pod)?.key ?? '');
}

/** A node as the room check sees it while it drains. */
export function asDraining(node: ChosenNode): DrainingNode {
  const pods = node.classified
    .filter(({ pod, decision }) => decision.action === 'Evict' || (decision.action === 'Block' && isTerminating(pod)))
    .map(({ pod }) => pod);
  return {
    name: node.name,
    pods: () => pods,
    workloadOf: (pod) => (node.settings.noRoom === 'Pace' ? workloadOf(node, pod) : undefined),
    placements: new Map(),
  };
}

export async function checkRoomAlone(room: ClusterRoom, node: ChosenNode): Promise<Placements> {
  const draining = asDraining(node);
  room.add(draining);
  await room.check(draining);
  return draining.placements;
}

/** Whether the other nodes could hold the pods of all these, those that block a drain today included. */
export async function checkRoomTogether(room: ClusterRoom, nodes: readonly ChosenNode[]): Promise<Placements> {
  const pods = nodes.flatMap(({ classified }) => remaining(classified).map(({ pod }) => pod));
  const placements = new Map<string, Placement>();
  const draining = nodes.map(({ name }, index) => ({
    name,
    pods: () => (index === nodes.length - 1 ? pods : []),
    workloadOf: () => undefined,
    placements,
  }));
  for (const node of draining) room.add(node);
  // The scheduler takes pods by priority, whichever node they come from, so they are checked as one node's.
  await room.check(draining.at(-1) as DrainingNode);
  return placements;
}

/**
 * By pod UID, the verdicts on the pods that are to be evicted. A pod that has room comes back, so its siblings can go
 * after it. One that has none is the one that Pace lets wait.
 */
async function verdictsOn(
  client: Reader,
  node: ChosenNode,
  budgets: readonly Budget[],
  { placements, together, nodes, onError }: PlanOptions,
): Promise<Map<string, Verdict>> {
  const { settings, classified } = node;
  const verdicts = new Map<string, Verdict>();
  const departing = new Set<string>();
  for (const { pod } of classified.filter(({ decision }) => decision.action === 'Evict')) {
    const { uid } = pod.metadata;
    const [placement = { type: 'Fits' }, workload] = [placements.get(uid), workloadOf(node, pod)];
    const situation: Situation = {
      ...{ settings, placement, workload, departing },
      nodeNamed: (name) => (nodes ? nodes.get(name) : READY_NODE),
      allowance: allowanceFor(pod, budgets),
    };
    let verdict = verdictOn(pod, situation);
    if (workload && verdict.action === 'Surge' && !releaseOf(pod)) {
      const deploymentOf = await readDeployments(client, [workload]).catch(onError);
      const isPossible = await canSurge(client, pod, deploymentOf?.(workload)).catch(onError);
      if (!isPossible) verdict = verdictOn(pod, { ...situation, cannotSurge: true });
    }
    // Pace would let one pod of a workload wait for room, but the removal of all the nodes would not end.
    if (together && workload && placement.type === 'NoRoom' && settings.noRoom === 'Pace')
      verdict = { action: 'Hold', blocker: noRoomBlocker(pod, placement.shortage) };
    if (verdict.action !== 'Hold' && placement.type === 'NoRoom' && settings.noRoom === 'Pace') departing.add(uid);
    verdicts.set(uid, verdict);
  }
  return verdicts;
}

/**
 * What a drain would do with each pod now, from the drainer's own decisions. Trying an eviction spends nothing, so
 * several pods can pass against a budget that lets them go only one at a time.
 */
export async function planPods(client: Reader, node: ChosenNode, options: PlanOptions): Promise<PlannedPod[]> {
  const { settings, classified } = node;
  const { placements, tryEviction, onError } = options;
  const pods = classified.map(({ pod }) => pod);
  const evicted = classified.flatMap(({ pod, decision }) => (decision.action === 'Evict' ? pod : []));
  const allBudgets = await listBudgets(client, pods);
  const verdicts = await verdictsOn(client, node, allBudgets, options);
  return pLimit(settings.evictionSlots).map(classified, async ({ pod, decision }): Promise<PlannedPod> => {
    const budgets = budgetsOf(pod, allBudgets);
    const [verdict, placement] = [verdicts.get(pod.metadata.uid), placements.get(pod.metadata.uid)];
    const ofRoom = placement && placementWarning(pod, placement);
    if (decision.action !== 'Evict' || !verdict) return { pod, budgets, warnings: ofRoom ? [ofRoom] : [], ...decision };
    const own = (await warningsOf(client, pod, evicted).catch(onError)) ?? [];
    const ofVerdict = { Evict: verdict.warning, Surge: ofRoom, Hold: undefined }[verdict.action];
    const warnings = [ofVerdict, ...own, emptyDirWarning(pod)].filter((warning) => warning !== undefined);
    const planned = { pod, budgets, warnings, ...decision };
    if (verdict.action === 'Hold') return { ...planned, action: 'Block', blocker: verdict.blocker };
    if (verdict.action === 'Surge') return { ...planned, action: 'Surge' };
    const result = await tryEviction(pod, budgets);
    return 'detail' in result
      ? { ...planned, action: 'Block', blocker: refusalBlocker(pod, result, budgets) }
      : planned;
  });
}
