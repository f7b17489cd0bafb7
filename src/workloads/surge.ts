// A surge starts a Deployment pod's replacement while the pod is still serving.
import { z } from 'zod';
import { memoized } from '../api/map.js';
import { SURGE_ANNOTATION } from '../api/names.js';
import { controllerOf, isTerminating, readAnnotation } from '../api/object.js';
import { timestamp } from '../api/time.js';
import type { KubeClient } from '../kube/client.js';
import { isReady } from '../kube/pods.js';
import { type Pod, PODS } from '../kube/resources.js';

export const HASH_LABEL = 'pod-template-hash';

const releaseAnnotation = z.object({
  version: z.literal(1),
  hash: z.string(),
  replicaSet: z.string(),
  time: z.string(),
});
type Release = z.infer<typeof releaseAnnotation>;

export const releaseOf = memoized((pod: Pod) => readAnnotation(pod, SURGE_ANNOTATION, releaseAnnotation));

/** As far as the pod itself tells. `readSurgeCheck` has the last word. */
export function mightSurge(pod: Pod): boolean {
  return controllerOf(pod)?.kind === 'ReplicaSet' && pod.metadata.labels?.[HASH_LABEL] !== undefined && isReady(pod);
}

/** Takes the pod out of its ReplicaSet, which then starts another. The same patch records how to put it back. */
export function release(client: KubeClient, pod: Pod): Promise<Pod> {
  const [hash = '', replicaSet = ''] = [pod.metadata.labels?.[HASH_LABEL], controllerOf(pod)?.name];
  const next: Release = { version: 1, hash, replicaSet, time: timestamp(client.clock.now()) };
  return client.patch(PODS, pod, {
    metadata: { labels: { [HASH_LABEL]: null }, annotations: { [SURGE_ANNOTATION]: JSON.stringify(next) } },
  });
}

/** Returns the pod as it then is. */
export function restore(client: KubeClient, { metadata }: Pod): Promise<Pod | undefined> {
  return client.update(PODS, metadata, (pod) => {
    const hash = releaseOf(pod)?.hash;
    if (hash === undefined || isTerminating(pod)) return undefined;
    return { metadata: { labels: { [HASH_LABEL]: hash }, annotations: { [SURGE_ANNOTATION]: null } } };
  });
}
