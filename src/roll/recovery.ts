// What a roll waits for after the command: the node, then its DaemonSet and static pods, and then its workloads.
// A node's times are only ever compared with each other, so no two clocks have to agree.
import pLimit from 'p-limit';
import { controllerOf } from '../api/object.js';
import type { AwaitedWorkload, RolledNode } from '../api/roll.js';
import { firstFew } from '../api/text.js';
import { instant } from '../api/time.js';
import { CONCURRENT_READS, type KubeClient } from '../kube/client.js';
import { LEASES } from '../kube/lease.js';
import { readyStatusOf } from '../kube/nodes.js';
import { isFinished, isMirrorPod, isServing, onNode } from '../kube/pods.js';
import { type Node, type Pod, PODS } from '../kube/resources.js';
import { readWorkload } from '../workloads/read.js';
import { refTo } from '../workloads/workload.js';

/** A little over a minute, which is how long `shutdown -r` waits by default. */
const STAY_UP_MS = 65_000;
/** A Job's pod finishes, a helper pod follows the pod that owns it, and the other two are the node's own. */
const NO_WORKLOAD = ['Job', 'Pod', 'Node', 'DaemonSet'];
const STATIC_POD = 'static pod';

export function bootIdOf({ status }: Node): string | undefined {
  return status?.nodeInfo?.bootID || undefined;
}

export async function heartbeatOf(client: KubeClient, name: string): Promise<string | undefined> {
  return (await client.get(LEASES, { namespace: 'kube-node-lease', name }))?.spec?.renewTime ?? undefined;
}

/** What a DaemonSet's or a static pod is known by, whichever pod of that kind the node has. */
function nodePodName(pod: Pod): string | undefined {
  const { namespace, name } = pod.metadata;
  if (isMirrorPod(pod)) return `${STATIC_POD} ${namespace}/${name}`;
  const owner = controllerOf(pod);
  return owner?.kind === 'DaemonSet' ? `DaemonSet ${namespace}/${owner.name}` : undefined;
}

function startsOf({ status }: Pod): string[] {
  return (status?.containerStatuses ?? []).flatMap(({ state }) => state?.running?.startedAt ?? []);
}

async function podsOn(client: KubeClient, node: string): Promise<Pod[]> {
  return (await client.list(PODS, onNode(node))).items;
}

type Owner = Omit<AwaitedWorkload, 'ready'>;

async function countPods(client: KubeClient, owner: Owner): Promise<{ ready: number; wanted: number }> {
  const { replicas, wanted } = await readWorkload(client, refTo(owner.namespace, owner));
  return { ready: replicas.filter(({ serving }) => serving).length, wanted };
}

/** A static pod counts even if it is not Ready now: it may be a member of etcd, and the next node may hold another. */
export async function podsToAwait(
  client: KubeClient,
  node: string,
): Promise<Pick<RolledNode, 'nodePods' | 'workloads'>> {
  const pods = await podsOn(client, node);
  const owners = new Map<string, Owner>();
  for (const pod of pods.filter(isServing)) {
    const controller = controllerOf(pod);
    if (!controller || NO_WORKLOAD.includes(controller.kind)) continue;
    const { apiVersion, kind, name, uid } = controller;
    owners.set(uid, { namespace: pod.metadata.namespace ?? '', apiVersion, kind, name, uid });
  }
  const awaited = pods.filter((pod) => (isMirrorPod(pod) ? !isFinished(pod) : isServing(pod)));
  return {
    nodePods: awaited.flatMap((pod) => nodePodName(pod) ?? []),
    workloads: await pLimit(CONCURRENT_READS).map(owners.values(), async (owner) => ({
      ...owner,
      ready: (await countPods(client, owner)).ready,
    })),
  };
}

/** Nothing for a node that has no pods of its own to wait for. */
export async function containerStartsOn(
  client: KubeClient,
  { name, nodePods }: RolledNode,
): Promise<string[] | undefined> {
  if (!nodePods?.length) return undefined;
  return [...new Set((await podsOn(client, name)).filter(nodePodName).flatMap(startsOf))];
}

/** After a reboot a node is Ready before its pods have started, and their old status still says Ready. */
export function nodePodsNotBack(pods: readonly Pod[], rolled: RolledNode, hasRebooted: boolean): string[] {
  const { nodePods = [], containerStarts = [] } = rolled;
  const isStale = (pod: Pod): boolean => hasRebooted && startsOf(pod).some((time) => containerStarts.includes(time));
  return nodePods.filter((name) => {
    const own = pods.filter((pod) => nodePodName(pod) === name);
    // A DaemonSet that has no pod here has been deleted, or no longer selects the node. A mirror pod is made again.
    if (own.length === 0) return name.startsWith(STATIC_POD);
    return !own.some((pod) => isServing(pod) && !isStale(pod));
  });
}

/** Follows one node from the end of its command until it may be uncordoned. */
export class NodeRecovery {
  hasRebooted = false;
  /** The first heartbeat since the command, or since the node was last not Ready. */
  private upSince?: string;
  /** The node is well, and only has to stay so. */
  isCountingUptime = false;

  constructor(
    private readonly client: KubeClient,
    private readonly rolled: RolledNode,
    private readonly reboot: boolean | undefined,
    private readonly readNode: () => Promise<Node>,
  ) {}

  async whatIsAwaited(): Promise<string | undefined> {
    const ofNode = await this.whatNodeLacks();
    if (ofNode || !this.rolled.nodePods?.length) return ofNode;
    const lacking = nodePodsNotBack(await podsOn(this.client, this.rolled.name), this.rolled, this.hasRebooted);
    return lacking.length > 0 ? `${firstFew(lacking)} to be Ready` : undefined;
  }

  /** A node that has just been switched off stays Ready for most of a minute, so only its kubelet's own writes count. */
  private async whatNodeLacks(): Promise<string | undefined> {
    const { name, bootId, heartbeat: afterCommand } = this.rolled;
    const heartbeat = await heartbeatOf(this.client, name);
    const node = await this.readNode();
    const isReady = readyStatusOf(node) === 'True';
    if (!isReady) this.upSince = undefined;
    this.isCountingUptime = false;
    this.hasRebooted = bootId !== undefined && (bootIdOf(node) ?? bootId) !== bootId;
    if (this.reboot && bootId && !this.hasRebooted) return 'it to reboot';
    if (!isReady) return 'it to be Ready';
    if (this.hasRebooted) return undefined;
    if (heartbeat === undefined || heartbeat === afterCommand) return 'it to renew its Lease';
    if (this.reboot === false) return undefined;
    this.upSince ??= heartbeat;
    this.isCountingUptime = instant(heartbeat) - instant(this.upSince) < STAY_UP_MS;
    return this.isCountingUptime ? 'it to reboot, or to stay up for a minute' : undefined;
  }
}

/** Those that have fewer ready pods than before the drain, and have not been scaled down to that. */
export async function workloadsNotBack(
  client: KubeClient,
  workloads: readonly AwaitedWorkload[],
): Promise<AwaitedWorkload[]> {
  const lacking = await pLimit(CONCURRENT_READS).map(workloads, async (before) => {
    const { ready, wanted } = await countPods(client, before);
    return ready < Math.min(before.ready, wanted) ? [before] : [];
  });
  return lacking.flat();
}
