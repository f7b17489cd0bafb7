// A plan as each team needs it: by workload, and only what needs somebody.
import { sortBy } from 'es-toolkit';
import { getOrInsert } from '../../api/map.js';
import type { KubeObject } from '../../api/object.js';
import type { Reader } from '../../kube/client.js';
import { NAMESPACES, type Pod } from '../../kube/resources.js';
import type { PlanGroup, PlannedNode, WorkloadReport } from '../terminal/results.js';

/** Without a label, by namespace. */
export interface GroupBy {
  label?: string;
}

type PodResult = PlannedNode['pods'][number];

/** Returns the function that gives the group of each of these pods. */
export async function groupNames(
  reader: Reader,
  planned: readonly { pod: Pod }[],
  groupBy: GroupBy | undefined,
  onError: (error: unknown) => undefined,
): Promise<(pod: Pod) => string | undefined> {
  const key = groupBy?.label;
  if (!key) return ({ metadata }) => groupBy && metadata.namespace;
  const labelOf = (object?: KubeObject): string | undefined =>
    Object.hasOwn(object?.metadata.labels ?? {}, key) ? object?.metadata.labels?.[key] : undefined;
  const ofNamespaces = new Map<string | undefined, string | undefined>();
  for (const { pod } of planned) {
    const name = pod.metadata.namespace ?? '';
    if (labelOf(pod) === undefined && !ofNamespaces.has(name))
      ofNamespaces.set(name, labelOf(await reader.get(NAMESPACES, { name }).catch(onError)));
  }
  return (pod) => labelOf(pod) ?? ofNamespaces.get(pod.metadata.namespace);
}

/** A drain waits for no pod of a dead node, and a pod that is stopping in time needs nobody. */
export function blockingPods({ dead, pods }: Pick<PlannedNode, 'dead' | 'pods'>): PodResult[] {
  return dead ? [] : pods.filter(({ action, progress }) => action === 'Block' && !progress);
}

function inOrder(reports: Iterable<WorkloadReport>): WorkloadReport[] {
  const nameOf = ({ namespace, workload, pods }: WorkloadReport): string => `${namespace}/${workload?.name ?? pods[0]}`;
  return sortBy([...reports], [({ reason }) => !reason, nameOf]);
}

export function groupsOf(nodes: readonly PlannedNode[]): PlanGroup[] {
  const groups = new Map<string | undefined, Map<string, WorkloadReport>>();
  for (const node of nodes) {
    const blocking = new Set(blockingPods(node));
    for (const pod of node.pods.filter(({ action }) => action !== 'Leave')) {
      const { namespace, name, workload, budget, group, warnings = [] } = pod;
      const reports = getOrInsert(groups, group, () => new Map<string, WorkloadReport>());
      const { reason, message }: Partial<PodResult> = blocking.has(pod) ? pod : {};
      if (!reason && warnings.length === 0) continue;
      const key = JSON.stringify([namespace, workload ?? name, budget, reason]);
      const cause = { namespace, workload, budget, reason, message };
      const report = getOrInsert(reports, key, (): WorkloadReport => ({ ...cause, warnings: [], pods: [], nodes: [] }));
      report.pods.push(name);
      if (report.nodes.at(-1) !== node.target.name) report.nodes.push(node.target.name);
      report.warnings.push(...warnings.filter((each) => !report.warnings.some(({ reason }) => reason === each.reason)));
    }
  }
  const all = [...groups].map(([name, reports]) => ({ name, workloads: inOrder(reports.values()) }));
  return sortBy(all, ['name']);
}
