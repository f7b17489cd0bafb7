import type { Subject } from '../api/blocker.js';
import { isTerminating, type Metadata } from '../api/object.js';
import { type LabelSelector, matches } from '../api/selector.js';
import { instant } from '../api/time.js';
import type { Reader, Scope } from './client.js';
import { type Budget, BUDGETS, CLAIMS, type Pod, PODS, type Volume, VOLUMES } from './resources.js';

export function onNode(name: string): Scope {
  return { fieldSelector: `spec.nodeName=${name}` };
}

export type Container = NonNullable<Pod['spec']>['containers'][number];

function trimContainer({ name, resources, ports, restartPolicy }: Container): Container {
  return {
    name,
    restartPolicy,
    resources: { requests: resources?.requests },
    ports: ports?.filter((port) => port.hostPort),
  };
}

type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

/** Before Kubernetes 1.33 a resize shows in a field, and since then in conditions. */
function isResizing({ status }: Pod): boolean {
  return Boolean(status?.resize) || (status?.conditions?.some(({ type }) => type.startsWith('PodResize')) ?? false);
}

export function isResizeInfeasible({ status }: Pod): boolean {
  const isRefused = status?.conditions?.some(
    ({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible',
  );
  return isRefused === true || status?.resize === 'Infeasible';
}

function trimStatus(pod: Pod): Pod['status'] {
  const { phase, startTime, conditions, resize, containerStatuses, initContainerStatuses } = pod.status ?? {};
  if (!isResizing(pod)) return { phase, startTime, conditions };
  const trim = ({ name, resources }: ContainerStatus): ContainerStatus => ({ name, resources }) as ContainerStatus;
  return {
    ...{ phase, startTime, conditions, resize },
    containerStatuses: containerStatuses?.map(trim),
    initContainerStatuses: initContainerStatuses?.map(trim),
  };
}

/** Drops what no decision reads, which is most of a pod. */
export function trimPod(pod: Pod): Pod {
  const { metadata, spec = { containers: [] } } = pod;
  return {
    metadata: { ...metadata, managedFields: undefined },
    spec: {
      nodeName: spec.nodeName,
      nodeSelector: spec.nodeSelector,
      affinity: spec.affinity,
      tolerations: spec.tolerations,
      priority: spec.priority,
      preemptionPolicy: spec.preemptionPolicy,
      overhead: spec.overhead,
      resources: spec.resources,
      containers: spec.containers?.map(trimContainer) ?? [],
      initContainers: spec.initContainers?.map(trimContainer),
      volumes: spec.volumes?.filter((volume) => volume.emptyDir ?? volume.persistentVolumeClaim ?? volume.ephemeral),
      topologySpreadConstraints: spec.topologySpreadConstraints,
      restartPolicy: spec.restartPolicy,
      terminationGracePeriodSeconds: spec.terminationGracePeriodSeconds,
    },
    status: trimStatus(pod),
  };
}

export async function listPods(client: Reader, node: string): Promise<Pod[]> {
  return (await client.list(PODS, onNode(node), trimPod)).items;
}

/** Those of the pods' namespaces. */
export async function listBudgets(client: Reader, pods: readonly Pod[]): Promise<Budget[]> {
  const namespaces = [...new Set(pods.map(({ metadata }) => metadata.namespace))];
  const lists = await Promise.all(namespaces.map((namespace) => client.list(BUDGETS, { namespace })));
  return lists.flatMap(({ items }) => items);
}

export function subjectOf({ metadata: { namespace, name, uid } }: Pod): Subject {
  return { kind: 'Pod', namespace, name, uid };
}

export function isMirrorPod({ metadata }: Pod): boolean {
  return metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined;
}

export function isFinished({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

export function isReady({ status }: Pod): boolean {
  return status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

/** A kubelet writes a deleted pod's last phase, then unmounts its volumes, and only then ends its grace period. */
export function hasStopped(pod: Pod): boolean {
  return isFinished(pod) && !pod.metadata.deletionGracePeriodSeconds;
}

export function isServing(pod: Pod): boolean {
  return isReady(pod) && !isTerminating(pod);
}

export function gracePeriodMsOf({ spec }: Pod): number {
  return (spec?.terminationGracePeriodSeconds ?? 30) * 1000;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export function tolerates({ spec }: Pod, taint: Taint): boolean {
  return (spec?.tolerations ?? []).some(({ key, operator = 'Equal', value = '', effect }) => {
    const covers = (!effect || effect === taint.effect) && (!key || key === taint.key);
    // Newer operators compare numbers. Where unsure, a pod is taken to tolerate.
    return covers && (operator !== 'Equal' || value === (taint.value ?? ''));
  });
}

export function toleratesCordon(pod: Pod): boolean {
  return tolerates(pod, { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' });
}

/** When the pod was bound, to the second. It may have been Pending for long before that. */
export function boundAt({ metadata, status }: Pod): number {
  const scheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  return Math.max(instant(metadata.creationTimestamp), instant(scheduled?.lastTransitionTime ?? undefined));
}

export function claimsOf({ metadata, spec }: Pod): string[] {
  return (spec?.volumes ?? []).flatMap(
    ({ name, persistentVolumeClaim, ephemeral }) =>
      persistentVolumeClaim?.claimName ?? (ephemeral ? `${metadata.name}-${name}` : []),
  );
}

/** The PersistentVolume that a claim is bound to. */
export async function volumeOf(
  client: Reader,
  namespace: string | undefined,
  claim: string,
): Promise<Volume | undefined> {
  const name = (await client.get(CLAIMS, { namespace, name: claim }))?.spec?.volumeName;
  return name ? client.get(VOLUMES, { name }) : undefined;
}

/** A budget without a selector covers nothing; one with an empty selector covers its namespace. */
export function budgetsOf(
  { metadata }: { metadata: Pick<Metadata, 'namespace' | 'labels'> },
  budgets: readonly Budget[],
): Budget[] {
  return budgets.filter(
    ({ metadata: { namespace }, spec }) =>
      namespace === metadata.namespace && spec?.selector && matches(spec.selector as LabelSelector, metadata.labels),
  );
}

/** How many evictions a budget allows. One whose status lags behind its spec allows none. */
export function roomIn({ metadata, status }: Budget): number {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0) ? (status?.disruptionsAllowed ?? 0) : 0;
}

/** How many pods of its workload the pod's budgets let go at once when all are healthy. */
export function allowanceFor(pod: Pod, budgets: readonly Budget[]): number {
  const allowanceOf = ({ status }: Budget): number =>
    status?.expectedPods ? status.expectedPods - status.desiredHealthy : Infinity;
  return Math.min(...budgetsOf(pod, budgets).map(allowanceOf));
}
