import { z } from 'zod';
import { SURGE_ANNOTATION } from '../../api/names.js';
import { controllerOf, isTerminating, readAnnotation } from '../../api/object.js';
import { timestamp } from '../../api/time.js';
import { type KubeClient, type Reader, retryConflicts } from '../../kube/client.js';
import {
  type Budget,
  DEPLOYMENTS,
  NODES,
  type Pod,
  PODS,
  REPLICA_SETS,
  type ReplicaSet,
} from '../../kube/resources.js';
import { isCordoned } from './cordon.js';
import { budgetsOf, claimsOf, isReady, isServing, trimPod } from './pods.js';

const HASH_LABEL = 'pod-template-hash';

const mark = z.object({ version: z.literal(1), hash: z.string(), replicaSet: z.string(), time: z.string() });
type Release = z.infer<typeof mark>;

export function releaseOf(pod: Pod): Release | undefined {
  return readAnnotation(pod, SURGE_ANNOTATION, mark);
}

/** The controller as people name it: a Deployment, rather than its ReplicaSet of the day. */
export function workloadOf(pod: Pod): { kind: string; name: string } | undefined {
  const released = releaseOf(pod);
  const { kind, name } = released ? { kind: 'ReplicaSet', name: released.replicaSet } : (controllerOf(pod) ?? {});
  if (!kind || !name) return undefined;
  const suffix = `-${released?.hash ?? pod.metadata.labels?.[HASH_LABEL]}`;
  const isOfDeployment = kind === 'ReplicaSet' && name.endsWith(suffix);
  return isOfDeployment ? { kind: 'Deployment', name: name.slice(0, -suffix.length) } : { kind, name };
}

export function mightSurge(pod: Pod): boolean {
  const owned = controllerOf(pod)?.kind === 'ReplicaSet' && pod.metadata.labels?.[HASH_LABEL] !== undefined;
  return owned && isReady(pod) && claimsOf(pod).length === 0;
}

/** How many pods the budget lets go at once when all are healthy. */
function allowance({ status }: Budget): number {
  return status?.expectedPods ? status.expectedPods - status.desiredHealthy : Infinity;
}

/** Lists pods, because a ReplicaSet's status may still count one that has been released or evicted. */
async function servingPods(client: Reader, { metadata }: Pod, hash: string, replicaSet: string): Promise<Pod[]> {
  const scope = { namespace: metadata.namespace, labelSelector: { matchLabels: { [HASH_LABEL]: hash } } };
  const { items } = await client.list(PODS, scope, trimPod);
  return items.filter((pod) => controllerOf(pod)?.name === replicaSet && isServing(pod));
}

/** A replica on a cordoned node does not count: another drain may be evicting it at this moment. */
async function hasSafeSibling(client: Reader, pod: Pod, set: ReplicaSet): Promise<boolean> {
  const serving = await servingPods(client, pod, pod.metadata.labels?.[HASH_LABEL] ?? '', set.metadata.name);
  for (const name of new Set(serving.map(({ spec }) => spec?.nodeName))) {
    const node = name && name !== pod.spec?.nodeName && (await client.get(NODES, { name }));
    if (node && !isCordoned(node)) return true;
  }
  return false;
}

/** The pod's ReplicaSet, if the pod must have a replacement first and its Deployment allows one. */
export async function needsSurge(
  client: Reader,
  pod: Pod,
  budgets: readonly Budget[],
  neighbours: readonly Pod[],
): Promise<ReplicaSet | undefined> {
  const controller = controllerOf(pod);
  if (!controller || !mightSurge(pod)) return undefined;
  const atOnce = Math.min(...budgetsOf(pod, budgets).map(allowance));
  const here = neighbours.filter((other) => controllerOf(other)?.uid === controller.uid && isServing(other));
  // The budget itself keeps one of this node's replicas serving until another is.
  if (atOnce > 0 && here.length > atOnce) return undefined;

  const { namespace } = pod.metadata;
  const set = await client.get(REPLICA_SETS, { namespace, name: controller.name });
  const owner = set && controllerOf(set);
  if (!set || owner?.kind !== 'Deployment') return undefined;
  const deployment = await client.get(DEPLOYMENTS, { namespace, name: owner.name });
  const { type, rollingUpdate } = deployment?.spec?.strategy ?? {};
  if (type !== 'RollingUpdate' || Number.parseInt(String(rollingUpdate?.maxSurge)) === 0) return undefined;
  return atOnce > 0 && (await hasSafeSibling(client, pod, set)) ? undefined : set;
}

/** Takes the pod out of its ReplicaSet, which then starts another. The same patch records how to put it back. */
export async function release(client: KubeClient, pod: Pod, set: ReplicaSet): Promise<void> {
  const hash = pod.metadata.labels?.[HASH_LABEL] ?? '';
  const next: Release = { version: 1, hash, replicaSet: set.metadata.name, time: timestamp(client.clock.now()) };
  await client.patch(PODS, pod, {
    metadata: { labels: { [HASH_LABEL]: null }, annotations: { [SURGE_ANNOTATION]: JSON.stringify(next) } },
  });
}

export async function isReplaced(client: KubeClient, pod: Pod, { hash, replicaSet }: Release): Promise<boolean> {
  const set = await client.get(REPLICA_SETS, { namespace: pod.metadata.namespace, name: replicaSet });
  return (await servingPods(client, pod, hash, replicaSet)).length >= (set?.spec?.replicas ?? 0);
}

export async function restore(client: KubeClient, { metadata }: Pod): Promise<void> {
  await retryConflicts(async () => {
    const pod = await client.get(PODS, metadata);
    const hash = pod && releaseOf(pod)?.hash;
    if (!pod || hash === undefined || isTerminating(pod)) return;
    await client.patch(PODS, pod, {
      metadata: { labels: { [HASH_LABEL]: hash }, annotations: { [SURGE_ANNOTATION]: null } },
    });
  });
}
