// What a drain would do with each pod of one node, by the drainer's own checks.
import { memoize } from 'es-toolkit';
import pLimit from 'p-limit';
import type { Settings } from '../../api/settings.js';
import type { Warning } from '../../api/warning.js';
import {
  type AvailabilityResult,
  checkAvailability,
  noRoomBlocker,
  placementWarning,
  type Situation,
} from '../../drainers/node/availability/check.js';
import { type ClassifiedPod, isMoving, isRemaining } from '../../drainers/node/classify.js';
import { type EvictionResult, refusalBlocker } from '../../drainers/node/eviction.js';
import { emptyDirWarning, warningsOf } from '../../drainers/node/warnings.js';
import type { Reader } from '../../kube/client.js';
import { allowanceFor, budgetsOf, listBudgets } from '../../kube/pods.js';
import type { Budget, Node, Pod } from '../../kube/resources.js';
import type { ClusterRoom, DrainingNode } from '../../scheduling/cluster-room.js';
import type { Placement } from '../../scheduling/room.js';
import { readSurgeCheck } from '../../workloads/surge-check.js';
import { releaseOf } from '../../workloads/surge.js';
import { serviceOf, type Workload } from '../../workloads/workload.js';

export type PlannedPod = (ClassifiedPod | { pod: Pod; action: 'Surge'; tier: number }) & {
  budgets: Budget[];
  warnings: Warning[];
};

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

export interface PlanPodsOptions {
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
  const pods = node.classified.filter(isMoving).map(({ pod }) => pod);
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
  const pods = nodes.flatMap(({ classified }) => classified.filter(isRemaining).map(({ pod }) => pod));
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

type SurgeCheck = (pod: Pod, workload: Workload) => Promise<boolean | undefined>;

/** It reads a namespace once, when the first of its pods needs that. */
function surgeCheckOf(client: Reader, { workloads }: ChosenNode, onError: PlanPodsOptions['onError']): SurgeCheck {
  const read = memoize((namespace: string) => {
    const inNamespace = [...workloads.values()].filter(({ ref }) => ref.namespace === namespace);
    return readSurgeCheck(client, inNamespace).catch(onError);
  });
  return async (pod, workload) => (await read(workload.ref.namespace))?.(pod, workload).catch(onError);
}

async function availabilityOf(
  canSurge: SurgeCheck,
  pod: Pod,
  situation: Situation,
  options: PlanPodsOptions,
): Promise<AvailabilityResult> {
  const { workload, placement, settings } = situation;
  // Pace would let one pod of a workload wait for room, but the removal of all the nodes would not end.
  if (options.together && workload && placement.type === 'NoRoom' && settings.noRoom === 'Pace')
    return { action: 'Wait', blocker: noRoomBlocker(pod, placement.shortage) };
  const result = checkAvailability(pod, situation);
  if (!workload || result.action !== 'Surge' || releaseOf(pod)) return result;
  return (await canSurge(pod, workload)) ? result : checkAvailability(pod, { ...situation, cannotSurge: true });
}

/** Trying an eviction spends nothing, so several pods can pass against a budget that lets them go only one at a time. */
export async function planPods(client: Reader, node: ChosenNode, options: PlanPodsOptions): Promise<PlannedPod[]> {
  const { settings, classified } = node;
  const { placements, nodes, tryEviction, onError } = options;
  const evicted = classified.flatMap(({ pod, action }) => (action === 'Evict' ? pod : []));
  const allBudgets = await listBudgets(
    client,
    classified.map(({ pod }) => pod),
  );
  const nodeNamed = (name: string): Node | undefined => (nodes ? nodes.get(name) : READY_NODE);
  // A pod that has room comes back, so its siblings can go after it. One that has none is the one that Pace lets wait.
  const departing = new Set<string>();
  const canSurge = surgeCheckOf(client, node, onError);

  const planPod = async (each: ClassifiedPod): Promise<PlannedPod> => {
    const { pod } = each;
    const budgets = budgetsOf(pod, allBudgets);
    const placement = placements.get(pod.metadata.uid) ?? { type: 'Fits' };
    const ofRoom = placementWarning(pod, placement);
    if (each.action !== 'Evict') return { ...each, budgets, warnings: ofRoom ? [ofRoom] : [] };

    const [workload, allowance] = [workloadOf(node, pod), allowanceFor(pod, budgets)];
    const situation = { settings, placement, workload, departing, nodeNamed, allowance };
    const result = await availabilityOf(canSurge, pod, situation, options);
    if (result.action !== 'Wait' && placement.type === 'NoRoom' && settings.noRoom === 'Pace')
      departing.add(pod.metadata.uid);
    const ofAvailability = { Evict: result.warning, Surge: ofRoom, Wait: undefined }[result.action];
    const own = (await warningsOf(client, pod, evicted).catch(onError)) ?? [];
    const warnings = [ofAvailability, ...own, emptyDirWarning(pod)].filter((warning) => warning !== undefined);
    const planned = { pod, tier: each.tier, budgets, warnings };
    return result.action === 'Wait'
      ? { ...planned, action: 'Block', blocker: result.blocker }
      : { ...planned, action: result.action };
  };
  const planned: PlannedPod[] = [];
  for (const each of classified) planned.push(await planPod(each));

  return pLimit(settings.evictionSlots).map(planned, async (each): Promise<PlannedPod> => {
    if (each.action !== 'Evict') return each;
    const result = await tryEviction(each.pod, each.budgets);
    return 'detail' in result
      ? { ...each, action: 'Block', blocker: refusalBlocker(each.pod, result, each.budgets) }
      : each;
  });
}
