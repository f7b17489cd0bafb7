// The scheduler puts two replicas on one node when it has no other, and never moves them. The coordinator does.
import type { Logger } from 'pino';
import { isTerminating } from '../api/object.js';
import { isCordoned, readyStatusOf, trimNode } from '../kube/nodes.js';
import { isFinished, isReady, tolerates, trimPod } from '../kube/pods.js';
import { repels, whatIsShort } from '../scheduling/neighbours.js';
import { constraintsOf, whyUnsuited } from '../scheduling/node-constraints.js';
import { occupantOf, RoomReads } from '../scheduling/reads.js';
import { ApiError, type KubeClient } from '../kube/client.js';
import { childOf, Notifier } from '../kube/clock.js';
import { Informer } from '../kube/informer.js';
import { INSTALLATION_NAME } from '../kube/installation.js';
import { keepCurrent } from '../kube/keep-current.js';
import { DEPLOYMENTS, type Node, NODES, type Pod, PODS } from '../kube/resources.js';
import { HASH_LABEL } from '../workloads/surge.js';

interface Deps {
  client: KubeClient;
  namespace: string;
  /** The coordinator's own pod, which is never the one to move. */
  podName: string;
  log: Logger;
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

/** Evicts one of two replicas that share a node when another node can take it, until the client's signal aborts. */
export async function spreadReplicas(deps: Deps): Promise<void> {
  const spreader = new Spreader(deps);
  await spreader.pods.start();
  await keepCurrent(deps, 'move the replicas apart', spreader.changed, () => spreader.sync());
}

class Spreader {
  readonly changed: Notifier;
  readonly pods: Informer<Pod>;
  /** Runs only while replicas share a node. */
  private nodeWatch?: { nodes: Informer<Node>; stop: AbortController };
  /**
   * The nodes that evictions were meant for, by UID. The scheduler may see it differently and put the replacement back,
   * so these get no second try until fewer replicas share a node.
   */
  private tried = { nodes: new Set<string>(), sharedPairs: Infinity };

  constructor(private readonly deps: Deps) {
    const { client, namespace } = deps;
    this.changed = new Notifier(client.clock);
    const labelSelector = `app.kubernetes.io/name=${INSTALLATION_NAME}`;
    this.pods = new Informer(client, PODS, { namespace, labelSelector, trim: trimPod });
    this.pods.subscribe(this.changed.notify);
  }

  async sync(): Promise<number> {
    const { client, namespace, podName } = this.deps;
    const replicas = this.pods.values().filter((pod) => !isTerminating(pod) && !isFinished(pod));
    if (!replicas.some(({ metadata }) => metadata.name === podName)) return Infinity;
    const deployment = await client.get(DEPLOYMENTS, { namespace, name: INSTALLATION_NAME });
    if (!areSettled(replicas, deployment?.spec?.replicas)) return Infinity;

    const shared = sharedPairs(replicas);
    if (shared < this.tried.sharedPairs) this.tried = { nodes: new Set(), sharedPairs: shared };
    if (shared === 0) {
      this.nodeWatch?.stop.abort();
      this.nodeWatch = undefined;
      return Infinity;
    }
    this.tried.sharedPairs = shared;
    await this.moveOne(replicas);
    return RECHECK_ROOM_MS;
  }

  private async moveOne(replicas: Pod[]): Promise<void> {
    const { client, podName, log } = this.deps;
    const onNodeOf = ({ spec }: Pod): number => replicasOn(spec?.nodeName, replicas);
    const [pod] = replicas
      .filter(({ metadata }) => metadata.name !== podName)
      .sort((a, b) => onNodeOf(b) - onNodeOf(a));
    if (!pod) return;
    const constraints = constraintsOf(pod, []);
    const candidates = (await this.nodesFor(pod)).filter((node) => {
      const isBetter = replicasOn(node.metadata.name, replicas) < onNodeOf(pod) - 1;
      const isNew = !this.tried.nodes.has(node.metadata.uid);
      return isBetter && isNew && isInService(node, pod) && !whyUnsuited(node, pod, constraints);
    });
    if (!(await this.hasRoom(candidates, pod))) return;

    // The budget refuses this if another replica has turned unready, or has been evicted, since the pods were read.
    const reply = await client.evict(pod);
    if (reply.status >= 300) throw new ApiError(reply);
    for (const { metadata } of candidates) this.tried.nodes.add(metadata.uid);
    log.info(
      { pod: pod.metadata.name, node: pod.spec?.nodeName },
      'evicted a replica that shared its node with another',
    );
  }

  /** Free room only: the replicas' priority could preempt other pods, and moving apart is not worth that. */
  private async hasRoom(nodes: Node[], pod: Pod): Promise<boolean> {
    const reads = new RoomReads(this.deps.client, nodes);
    const replacement = occupantOf(pod);
    for (const node of nodes) {
      const occupants = await reads.occupantsOf(node.metadata.name, false);
      const isRepelled = occupants.some((other) => repels(other, replacement, node, reads.nodesByName));
      if (!isRepelled && !whatIsShort(node, replacement.requests, occupants)) return true;
    }
    return false;
  }

  private async nodesFor(pod: Pod): Promise<Node[]> {
    if (!this.nodeWatch) {
      const { client } = this.deps;
      const stop = childOf(client.signal);
      const nodes = new Informer(client.until(stop.signal), NODES, { trim: trimNode });
      nodes.subscribe((current, previous) => {
        const wasInService = previous && isInService(previous, pod);
        if (current && isInService(current, pod) && !wasInService) this.changed.notify();
      });
      this.nodeWatch = { nodes, stop };
    }
    const { nodes } = this.nodeWatch;
    await nodes.start();
    return nodes.values();
  }
}
