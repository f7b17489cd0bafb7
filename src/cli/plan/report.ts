// A plan as text, and as rows for a spreadsheet.
import { describeTarget } from '../../api/names.js';
import { withoutNotice } from '../../api/not-ready.js';
import { count, firstFew } from '../../api/text.js';
import type { PlanGroup, PlannedNode, PlanResult, WorkloadReport } from '../terminal/results.js';
import { type CsvColumns, type Line, type Style, table } from '../terminal/terminal.js';
import { blockingPods, type GroupBy } from './groups.js';
import type { PlanOptions } from './planner.js';

const STYLES: Record<string, Style> = { Block: 'red', Leave: 'dim' };

type PodResult = PlannedNode['pods'][number];

function refusalLines({ refusals = [] }: PlannedNode): Line[] {
  return refusals.map(({ reason, message }) => ({ text: `${reason}: ${message}`, style: 'red' }));
}

function nodeLines(node: PlannedNode, listed: readonly PodResult[]): Line[] {
  const { target, pool, dead, nodeNotReady, pods } = node;
  const total = (isCounted: (pod: PodResult) => unknown): number => pods.filter(isCounted).length;
  const stopping = total(({ progress }) => progress);
  const totals = [
    `${total(({ action }) => action === 'Evict' || action === 'Surge')} to evict`,
    `${total(({ action }) => action === 'Leave')} to leave`,
    `${total(({ action }) => action === 'Block') - stopping} blocking`,
    ...(stopping > 0 ? [`${stopping} stopping`] : []),
  ];
  const actionOf = (pod?: PodResult): string => (pod?.progress ? 'Wait' : (pod?.action ?? ''));
  const rows = listed.map((pod) => {
    const { tier, namespace, name, reason } = pod;
    const message = withoutNotice(pod.message ?? '', nodeNotReady);
    return [actionOf(pod), String(tier ?? '-'), `${namespace}/${name}`, reason ? `${reason}. ${message}` : message];
  });
  const lines = rows.length > 0 ? table([['ACTION', 'TIER', 'POD', 'WHY'], ...rows]) : [];
  return [
    { text: `${describeTarget(target)}${pool ? ` (pool ${pool})` : ''}: ${totals.join(', ')}`, style: 'bold' },
    ...(nodeNotReady ? [{ text: nodeNotReady.message, style: 'red' as const }] : []),
    ...(dead ? ['The node counts as dead, so a drain would wait for none of its pods.'] : []),
    ...refusalLines(node),
    ...lines.map((text, row) => ({ text, style: STYLES[actionOf(listed[row - 1])] })),
    ...pods.flatMap(({ namespace, name, warnings = [] }) =>
      warnings.map(({ reason, message }): Line => ({
        text: `Warning: pod ${namespace}/${name}: ${reason}. ${message}`,
        style: 'yellow',
      })),
    ),
  ];
}

function workloadLines(report: WorkloadReport): Line[] {
  const { namespace, workload, budget, reason, message, warnings, pods, nodes } = report;
  const { kind, name } = workload ?? { kind: 'Pod', name: pods[0] };
  const where = `${count(pods.length, 'pod')} on ${firstFew(nodes)}`;
  return [
    `  ${kind} ${namespace}/${name} (${budget ? `budget ${budget}` : 'no budget'}; ${where})`,
    ...(reason ? [{ text: `    Blocks: ${reason}. ${message}`, style: 'red' } as const] : []),
    ...warnings.map(({ reason, message }): Line => ({ text: `    Warning: ${reason}. ${message}`, style: 'yellow' })),
  ];
}

function groupLines({ name, workloads }: PlanGroup, { label }: GroupBy): Line[] {
  const title = label ? (name === undefined ? `no label ${label}` : `${label}=${name}`) : `namespace ${name}`;
  const blocking = workloads.filter(({ reason }) => reason).length;
  const warned = workloads.filter(({ warnings }) => warnings.length > 0).length;
  const totals = workloads.length > 0 ? `${blocking} blocking, ${warned} with warnings` : 'nothing to do';
  return [{ text: `${title}: ${totals}`, style: 'bold' }, ...workloads.flatMap(workloadLines)];
}

function summaryLines({ nodes, together }: PlanResult): Line[] {
  const blocked = nodes.filter((node) => node.blocked).length;
  const lines: Line[] =
    nodes.length > 1 ? [`${nodes.length} nodes: ${nodes.length - blocked} can be drained now.`] : [];
  if (!together) return lines;
  const room = together.fits
    ? 'has room for all their pods'
    : `has no room for ${count(together.podsWithoutRoom, 'pod')}`;
  return [...lines, { text: `Together: the rest of the cluster ${room}.`, style: together.fits ? 'green' : 'red' }];
}

/** Of a whole cluster, only what needs somebody is shown. */
export function planLines(result: PlanResult, { all, groupBy }: PlanOptions): Line[] {
  const { nodes, groups = [] } = result;
  const isNotable = ({ blocked, refusals, pods }: PlannedNode): unknown =>
    blocked || refusals || pods.some(({ warnings }) => warnings?.length);
  const sections = groupBy
    ? [...groups.map((group) => groupLines(group, groupBy)), all ? [] : nodes.flatMap(refusalLines)]
    : nodes
        .filter((node) => !all || isNotable(node))
        .map((node) => nodeLines(node, all ? blockingPods(node) : node.pods));
  return [...sections, summaryLines(result)].flatMap((lines) => (lines.length > 0 ? ['', ...lines] : [])).slice(1);
}

export const COLUMNS: CsvColumns<PodResult & { node: string }> = {
  group: ({ group }) => group,
  node: ({ node }) => node,
  namespace: ({ namespace }) => namespace,
  pod: ({ name }) => name,
  workload: ({ workload }) => workload && `${workload.kind}/${workload.name}`,
  budget: ({ budget }) => budget,
  action: ({ action }) => action,
  tier: ({ tier }) => tier,
  reason: ({ reason }) => reason,
  message: ({ message }) => message,
  warnings: ({ warnings = [] }) => warnings.map(({ reason, message }) => `${reason}: ${message}`).join(' '),
};
