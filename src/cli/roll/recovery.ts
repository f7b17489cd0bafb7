// What a roll waits for after the command: first the node, and then its workloads.
import pLimit from 'p-limit';
import { controllerOf } from '../../api/object.js';
import type { AwaitedWorkload, RolledNode } from '../../api/roll.js';
import { isServing, listPods } from '../../kube/pods.js';
import { readWorkload } from '../../workloads/read.js';
import { refTo } from '../../workloads/workload.js';
import { CONCURRENT_READS, type KubeClient } from '../../kube/client.js';
import { LEASES } from '../../kube/lease.js';
import { readyStatusOf } from '../../kube/nodes.js';
import { NODES, type Pod } from '../../kube/resources.js';

/** A Job's pod finishes, a mirror pod belongs to its Node, and a helper pod follows the pod that owns it. */
const NOT_AWAITED = ['Job', 'Node', 'Pod'];

/** It is only ever compared with itself, so no two clocks have to agree. */
export async function heartbeatOf(client: KubeClient, name: string): Promise<string | undefined> {
  return (await client.get(LEASES, { namespace: 'kube-node-lease', name }))?.spec?.renewTime ?? undefined;
}

/** What the node still lacks. A node that has just been switched off stays Ready for most of a minute. */
export async function whatNodeLacks(client: KubeClient, rolled: RolledNode): Promise<string | undefined> {
  const { name, bootId, heartbeat } = rolled;
  const latest = await heartbeatOf(client, name);
  const node = await client.get(NODES, { name });
  if (!node) return 'to register again';
  if (bootId && (node.status?.nodeInfo?.bootID || bootId) === bootId) return 'to reboot';
  if (readyStatusOf(node) !== 'True') return 'to be Ready';
  return latest === undefined || latest === heartbeat ? 'to renew its Lease' : undefined;
}

type Owner = Omit<AwaitedWorkload, 'ready'>;

/** Of a DaemonSet only the pod on this node counts. */
async function countPods(client: KubeClient, owner: Owner, here: Pod[]): Promise<{ ready: number; wanted: number }> {
  if (owner.kind === 'DaemonSet') {
    const own = here.filter((pod) => controllerOf(pod)?.uid === owner.uid);
    return { ready: own.filter(isServing).length, wanted: own.length };
  }
  const { replicas, wanted } = await readWorkload(client, refTo(owner.namespace, owner));
  return { ready: replicas.filter(({ serving }) => serving).length, wanted };
}

export async function workloadsOn(client: KubeClient, node: string): Promise<AwaitedWorkload[]> {
  const pods = await listPods(client, node);
  const owners = new Map<string, Owner>();
  for (const pod of pods.filter(isServing)) {
    const controller = controllerOf(pod);
    if (!controller || NOT_AWAITED.includes(controller.kind)) continue;
    const { apiVersion, kind, name, uid } = controller;
    owners.set(uid, { namespace: pod.metadata.namespace ?? '', apiVersion, kind, name, uid });
  }
  return pLimit(CONCURRENT_READS).map(owners.values(), async (owner) => ({
    ...owner,
    ready: (await countPods(client, owner, pods)).ready,
  }));
}

/** Those that have fewer ready pods than before the drain, and have not been scaled down to that. */
export async function workloadsNotBack(
  client: KubeClient,
  node: string,
  workloads: readonly AwaitedWorkload[],
): Promise<AwaitedWorkload[]> {
  const pods = await listPods(client, node);
  const lacking = await pLimit(CONCURRENT_READS).map(workloads, async (before) => {
    const { ready, wanted } = await countPods(client, before, pods);
    return ready < Math.min(before.ready, wanted) ? [before] : [];
  });
  return lacking.flat();
}
