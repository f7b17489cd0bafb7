// When a MaintenancePlan is due, and for which nodes, as pure functions.
import { maxBy } from 'es-toolkit';
import type { MaintenancePlan, PlanSpec, PlanStatus } from '../api/maintenance-plan.js';
import { isTerminating } from '../api/object.js';
import type { ChosenNode, Roll } from '../api/roll.js';
import { matches } from '../api/selector.js';
import { instant, parseDuration, toTheSecond } from '../api/time.js';
import { opening } from '../api/windows.js';
import type { Node } from '../kube/resources.js';
import { inRollOrder } from './order.js';

/** A reboot that was meant for Saturday night must not begin on Monday morning, when somebody mends the plan. */
const LATEST_START_MS = 60 * 60_000;

/** What a new Roll is for. */
export interface Trigger {
  nodes: ChosenNode[];
  scheduleTime?: string;
  nodeCondition?: string;
}

type History = Pick<PlanStatus, 'lastScheduleTime' | 'takenNodes'>;

const keyOf = ({ name, conditionTime }: ChosenNode): string => `${name} ${conditionTime}`;

export function scheduleError({ schedule, timeZone }: PlanSpec, now: number): string | undefined {
  const next = schedule && opening({ schedule, timeZone }, now);
  return typeof next === 'string' ? next : undefined;
}

/** The first time of the schedule that has made no Roll, and is not too long ago. */
export function nextScheduleTime(
  plan: MaintenancePlan,
  { lastScheduleTime }: History,
  now: number,
): number | undefined {
  const { schedule, timeZone } = plan.spec;
  const after = Math.max(instant(lastScheduleTime ?? plan.metadata.creationTimestamp), now - LATEST_START_MS);
  const next = schedule && opening({ schedule, timeZone }, after);
  return typeof next === 'number' ? next : undefined;
}

/** The nodes whose condition is true, each with the time at which it turned so. */
function withCondition({ nodeCondition }: PlanSpec, nodes: readonly Node[]): ChosenNode[] {
  return nodes.flatMap(({ metadata, status }) => {
    const found = status?.conditions?.find(({ type, status }) => type === nodeCondition?.type && status === 'True');
    return found ? { name: metadata.name, conditionTime: found.lastTransitionTime ?? metadata.creationTimestamp } : [];
  });
}

/** Each Roll says what it was made for, so a crash between its creation and the plan's status makes no second one. */
export function historyOf(
  { spec, status = {} }: MaintenancePlan,
  rolls: readonly Roll[],
  nodes: readonly Node[],
): History {
  const scheduled = [status.lastScheduleTime, ...rolls.map((roll) => roll.spec.plan?.scheduleTime)];
  const taken = new Set([...(status.takenNodes ?? []), ...rolls.flatMap((roll) => roll.spec.nodes)].map(keyOf));
  const takenNodes = withCondition(spec, nodes).filter((node) => taken.has(keyOf(node)));
  return { lastScheduleTime: maxBy(scheduled, instant), takenNodes: takenNodes.length > 0 ? takenNodes : undefined };
}

export function triggerOf(
  plan: MaintenancePlan,
  history: History,
  all: readonly Node[],
  now: number,
): Trigger | undefined {
  const { nodeSelector = {}, nodeCondition, byZone } = plan.spec;
  const isSelected = (node: Node): boolean => matches(nodeSelector, node.metadata.labels) && !isTerminating(node);
  const selected = (): Node[] => inRollOrder(all.filter(isSelected), byZone);
  if ((nextScheduleTime(plan, history, now) ?? Infinity) <= now)
    return { scheduleTime: toTheSecond(now), nodes: selected().map(({ metadata: { name } }) => ({ name })) };
  if (!nodeCondition) return undefined;

  const taken = new Set(history.takenNodes?.map(keyOf));
  const isDue = (node: ChosenNode): boolean =>
    !taken.has(keyOf(node)) &&
    (!nodeCondition.for || now - instant(node.conditionTime) >= parseDuration(nodeCondition.for));
  const nodes = withCondition(plan.spec, selected()).filter(isDue);
  return nodes.length > 0 ? { nodeCondition: nodeCondition.type, nodes } : undefined;
}
