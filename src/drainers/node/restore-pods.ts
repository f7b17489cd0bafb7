import type { DrainStatus } from '../../api/drain.js';
import { EVICTION_TIME_ANNOTATION } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import { type KubeClient, retryConflicts } from '../../kube/client.js';
import { rejectLateWrites } from '../../kube/late-writes.js';
import { PODS } from '../../kube/resources.js';
import { listPods } from '../../kube/pods.js';
import { releaseOf, restore } from '../../workloads/surge.js';

/** Gives every released pod of a node back to its ReplicaSet. */
export async function restoreSurges(client: KubeClient, node: string): Promise<void> {
  for (const pod of await listPods(client, node)) if (releaseOf(pod)) await restore(client, pod);
}

/** Takes back the surges and the notices of a node's pods. The status names the pods to which a write may be under way. */
export async function restorePods(client: KubeClient, node: string, status: DrainStatus = {}): Promise<void> {
  const recorded = new Set([...(status.surgedPods ?? []), ...(status.notices ?? []).map(({ uid }) => uid)]);
  await retryConflicts(async () => {
    for (const pod of (await listPods(client, node)).filter((each) => !isTerminating(each))) {
      const hasNotice = pod.metadata.annotations?.[EVICTION_TIME_ANNOTATION] !== undefined;
      if (hasNotice) await client.patch(PODS, pod, { metadata: { annotations: { [EVICTION_TIME_ANNOTATION]: null } } });
      if (releaseOf(pod)) await restore(client, pod);
      else if (!hasNotice && recorded.has(pod.metadata.uid)) await rejectLateWrites(client, PODS, pod);
    }
  });
}
