// The scheduler puts two replicas on one node when it has no other, and never moves them. The coordinator does.
import { isTerminating } from '../api/object.js';
import { timestamp } from '../api/time.js';
import type { Trail } from '../audit/trail.js';
import { ApiError, type KubeClient } from '../kube/client.js';
import { Notifier } from '../kube/clock.js';
import { Informer } from '../kube/informer.js';
import { INSTALLATION_NAME, type InstallationDeps } from '../kube/installation.js';
import { keepCurrent } from '../kube/keep-current.js';
import { isCordoned, readyStatusOf, trimNode } from '../kube/nodes.js';
import { isFinished, isReady, tolerates, trimPod } from '../kube/pods.js';
import { DEPLOYMENTS, type Node, NODES, type Pod, PODS } from '../kube/resources.js';
import { SharedInformers } from '../kube/shared-informers.js';
import { repels, whatIsShort } from '../scheduling/neighbours.js';
import { constraintsOf, whyUnsuited } from '../scheduling/node-constraints.js';
import { occupantOf, RoomReads } from '../scheduling/reads.js';
import { HASH_LABEL } from '../workloads/surge.js';

interface Deps extends InstallationDeps {
  /** The coordinator's own pod, which is never the one to move. */
  podName: string;
  trail: Pick<Trail, 'note'>;
}

/** No watch here reports that a full node has room again. */
const RECHECK_ROOM_MS = 60_000;

function replicasOn(node: string | undefined, replicas: Pod[]): number {
  return replicas.filter(({ spec }) => spec?.nodeName === node).length;
}

/** How many pairs of replicas share a node. */
function sharedPairs(replicas: Pod[]): number {
  return replicas.reduce((sum, { spec }) => sum + replicasOn(spec?.nodeName, replicas) - 1, 0) / 2;
}

/** No pod is missing or starting, and no rollout is under way. */
function areSettled(replicas: Pod[], wanted: number | undefined): boolean {
  const templates = new Set(replicas.map(({ metadata }) => metadata.labels?.[HASH_LABEL]));
  return replicas.length === wanted && templates.size === 1 && replicas.every(isReady);
}

/** A taint that only prefers no pods marks a node that an autoscaler or a drain is about to take. */
function isInService(node: Node, pod: Pod): boolean {
  const isTainted = node.spec?.taints?.some((taint) => !tolerates(pod, taint));
  return readyStatusOf(node) === 'True' && !isTerminating(node) && !isCordoned(node) && !isTainted;
}

/** Free room only: the replicas' priority could preempt other pods, and moving apart is not worth that. */
async function hasRoom(client: KubeClient, nodes: Node[], pod: Pod): Promise<boolean> {
  const reads = new RoomReads(client, nodes);
  const replacement = occupantOf(pod);
  for (const node of nodes) {
    const occupants = await reads.occupantsOf(node.metadata.name, false);
    const isRepelled = occupants.some((other) => repels(other, replacement, node, reads.nodesByName));
    if (!isRepelled && !whatIsShort(node, replacement.requests, occupants)) return true;
  }
  return false;
}

/** Evicts one of two replicas that share a node when another node can take it, until the client's signal aborts. */
export async function spreadReplicas(deps: Deps): Promise<void> {
  const { client, namespace, podName, trail } = deps;
  const changed = new Notifier(client.clock);
  const labelSelector = `app.kubernetes.io/name=${INSTALLATION_NAME}`;
  const pods = new Informer(client, PODS, { namespace, labelSelector, trim: trimPod });
  pods.subscribe(changed.notify);
  // Nodes are watched only while replicas share one.
  const nodeWatch = new SharedInformers<Node>();
  nodeWatch.subscribe((current, previous) => {
    const [pod] = pods.values();
    if (pod && current && isInService(current, pod) && !(previous && isInService(previous, pod))) changed.notify();
  });
  // The nodes that evictions were meant for, by UID. The scheduler may see it differently and put the replacement back,
  // so these get no second try until fewer replicas share a node.
  const triedNodes = new Set<string>();
  let sharedBefore = Infinity;

  await pods.start();
  await keepCurrent(deps, 'move the replicas apart', changed, async () => {
    const replicas = pods.values().filter((pod) => !isTerminating(pod) && !isFinished(pod));
    if (!replicas.some(({ metadata }) => metadata.name === podName)) return Infinity;
    const deployment = await client.get(DEPLOYMENTS, { namespace, name: INSTALLATION_NAME });
    if (!areSettled(replicas, deployment?.spec?.replicas)) return Infinity;

    const shared = sharedPairs(replicas);
    if (shared < sharedBefore) triedNodes.clear();
    sharedBefore = shared;
    const onNodeOf = ({ spec }: Pod): number => replicasOn(spec?.nodeName, replicas);
    const others = replicas.filter(({ metadata }) => metadata.name !== podName);
    const [pod] = others.sort((a, b) => onNodeOf(b) - onNodeOf(a));
    if (shared === 0 || !pod) return Infinity;

    const nodes = nodeWatch.use(client, '', 2 * RECHECK_ROOM_MS, (own) => new Informer(own, NODES, { trim: trimNode }));
    await nodes.start();
    const constraints = constraintsOf(pod, []);
    const destinations = nodes.values().filter((node) => {
      const isBetter = replicasOn(node.metadata.name, replicas) < onNodeOf(pod) - 1;
      const isNew = !triedNodes.has(node.metadata.uid);
      return isBetter && isNew && isInService(node, pod) && !whyUnsuited(node, pod, constraints);
    });
    if (!(await hasRoom(client, destinations, pod))) return RECHECK_ROOM_MS;

    // The budget refuses this if another replica has turned unready, or has been evicted, since the pods were read.
    const reply = await client.evict(pod);
    if (reply.status >= 300) throw new ApiError(reply);
    for (const { metadata } of destinations) triedNodes.add(metadata.uid);
    const { name, uid } = pod.metadata;
    trail.note({
      action: 'Evict',
      user: `system:serviceaccount:${namespace}:${INSTALLATION_NAME}`,
      object: { kind: 'Pod', namespace, name, uid },
      message: `evicted a replica that shared node ${pod.spec?.nodeName} with another`,
      pods: [{ namespace, name, action: 'Evicted' }],
      ending: 'Done',
      endTime: timestamp(client.clock.now()),
    });
    return RECHECK_ROOM_MS;
  });
}
