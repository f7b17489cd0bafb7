import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { blocked, BlockedError, type Blocker } from '../../api/blocker.js';
import type { Drain, Outcome, RemovedPod } from '../../api/drain.js';
import { getOrInsert } from '../../api/map.js';
import { drainName } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import { proofPatch } from '../../api/proof.js';
import type { Target } from '../../api/target.js';
import type { Events } from '../../audit/events.js';
import type { Metrics } from '../../audit/metrics.js';
import type { Trail } from '../../audit/trail.js';
import type { KubeClient, MergePatch, PatchFor } from '../../kube/client.js';
import { clusterKey } from '../../kube/clusters.js';
import { isCordoned, readyStatusOf } from '../../kube/nodes.js';
import type { Node, Pod } from '../../kube/resources.js';
import { deadAt, describeNotReady, waitsOnlyForEvictions } from '../../providers/dead-nodes.js';
import { volumeTimeoutOf } from '../../providers/provider.js';
import type {
  AnnotatedObject,
  Drainer,
  DrainTask,
  QueueRef,
  TargetListener,
  TargetState,
  Verification,
} from '../drainer.js';
import { deletePlaceholders } from './availability/placeholders.js';
import { isRemaining } from './classify.js';
import { blockersCleared } from './cleared.js';
import { cordonPatch, hasChangesBy, loadBalancerPatch, notCordoned, ownershipOf, undoPatch } from './cordon.js';
import { type AttachedVolumes, Evacuation } from './evacuation.js';
import { deleteByForce } from './eviction.js';
import { EvictionSlots } from './evictor.js';
import { LiveChecks, type LiveChecksDeps, skipsVolumes } from './live-checks.js';
import { ClusterNodes } from './nodes.js';
import { restorePods, restoreSurges } from './restore-pods.js';
import { ClusterWatches } from './watches.js';

export interface NodeDrainerDeps extends LiveChecksDeps {
  metrics: Metrics;
  events: Events;
  trail: Pick<Trail, 'podRemoved'>;
  log: Logger;
}

export class NodeDrainer implements Drainer {
  readonly pollMs = 15_000;
  readonly undoDelayMs = 0;
  readonly nodes: ClusterNodes;
  /** By the name of the Drain. An Eviction call outlives its attempt, and keeps its slot in the next. */
  private readonly slots = new LRUCache<string, EvictionSlots>({ max: 10_000 });
  private readonly watches: ClusterWatches;
  private readonly checks: LiveChecks;

  constructor(private readonly deps: NodeDrainerDeps) {
    this.watches = new ClusterWatches(deps.clusters, deps.namespace, deps.log);
    this.nodes = new ClusterNodes(deps.clusters, this.watches);
    this.checks = new LiveChecks(deps, this.watches);
  }

  subscribe(listener: TargetListener): void {
    this.watches.subscribe(listener);
  }

  queueOf({ spec }: Drain): QueueRef {
    return { key: `cluster ${clusterKey(spec.target.cluster)}` };
  }

  async observe({ spec: { target }, status = {} }: Drain, live = false): Promise<TargetState | undefined> {
    const node = await this.nodes.ofDrain(target, status, live);
    if (!node) return undefined;
    const name = drainName(target);
    const settings = this.checks.settings(node);
    const wasCordoned = ownershipOf(node)?.drain === name || status.phase === 'Drained';
    // An undo must not depend on these reads, and most drains need none.
    const isUnderWay = status.phase === 'Queued' || status.phase === 'Draining';
    const notReady = readyStatusOf(node) !== 'True';
    const attachments = status.phase === 'Draining' ? await this.watches.attachments(target) : [];
    const hasVolumes = attachments.length > 0 || Boolean(node.status?.volumesAttached?.length);
    const needsMachine = isUnderWay && (notReady || hasVolumes);
    const machine = needsMachine ? await this.deps.owners.machineOf(target, node, live) : undefined;
    const claim = isUnderWay ? await this.deps.owners.nodeClaimRemoval(target, node, live) : undefined;
    return {
      uid: node.metadata.uid,
      labels: node.metadata.labels ?? {},
      settings,
      leaving: isTerminating(node),
      hasOwnChanges: hasChangesBy(node, name),
      revoked: wasCordoned && !isCordoned(node) ? 'somebody else uncordoned the node' : undefined,
      annotated: this.annotated(target, node),
      cordoned: isCordoned(node),
      notReady: describeNotReady(this.checks.stateOf(target, node, machine)),
      deadAt: deadAt(node, settings.deadNodeAfter, machine),
      deadOnceEvicted: waitsOnlyForEvictions(node, status),
      handOverAt: claim?.handOverAt,
      hasVolumes: hasVolumes && !skipsVolumes(machine),
      volumeTimeout: volumeTimeoutOf(machine?.spec),
      limits: () => this.watches.limits(target.cluster, this.deps.policy(), node),
      // Only this cluster's own Nodes are watched for good.
      cordonWithProof: target.cluster ? undefined : (proof) => this.cordonWithProof(target, node, proof),
    };
  }

  async isEmpty(target: Target, known?: Node): Promise<boolean> {
    const node = known ?? (await this.nodes.read(target));
    return node !== undefined && this.checks.isEmpty(target, node);
  }

  async cordon(task: DrainTask): Promise<void> {
    await this.ensureCordon(task.drain(), task.signal);
  }

  evict(task: DrainTask): Promise<void> {
    return this.evacuate(task, () => Promise.resolve([]));
  }

  /** A pod that lands meanwhile is evicted too. */
  waitForVolumes(task: DrainTask): Promise<void> {
    return this.evacuate(task, (node, staying) => this.afterPods(task, node, staying));
  }

  async prepareProof(drain: Drain, outcome: Outcome, deleted: (pod: RemovedPod) => void): Promise<void> {
    const { target } = drain.spec;
    const client = this.client(target);
    const node = await this.ensureCordon(drain);
    await restoreSurges(client, target.name);
    if (outcome !== 'Forced') return;
    const remaining = (await this.checks.classify(target, node, drain.status)).filter(isRemaining);
    const running = remaining.filter(({ pod }) => !isTerminating(pod));
    const { departures } = this.watches.nodes(target.cluster).shared.workloads;
    await pLimit(this.checks.settings(node).evictionSlots).map(running, async ({ pod }) => {
      if (await deleteByForce(client, pod, departures)) deleted(this.deps.trail.podRemoved(drain, pod, 'Deleted'));
    });
  }

  async verify({ spec: { target }, status = {} }: Drain, outcome: Outcome, known?: Node): Promise<Verification> {
    const node = known ?? (await this.nodes.read(target));
    if (!node)
      return { blockers: [blocked({ kind: 'Node', name: target.name }, 'Unreachable', 'The node no longer exists.')] };
    const found = await this.checks.verify(target, node, status, outcome);
    return { ...found, uid: node.metadata.uid, annotated: this.annotated(target, node) };
  }

  async blockersCleared({ spec: { target }, status }: Drain): Promise<boolean> {
    const node = await this.nodes.read(target);
    if (!node) return false;
    const [attachments, context] = [await this.watches.attachments(target), this.checks.contextOf(target, node)];
    return blockersCleared(this.client(target), node, attachments, status?.blockers ?? [], context);
  }

  async undo({ spec: { target, roll }, status }: Drain): Promise<void> {
    const client = this.client(target);
    await restorePods(client, target.name, status);
    // In this cluster the garbage collector deletes them with their Drain, should no server be running.
    if (target.cluster)
      await deletePlaceholders({ client, cluster: target.cluster, namespace: this.deps.namespace }, drainName(target));
    await this.nodes.update(target, (node) => !isTerminating(node) && undoPatch(node, target));
    if (roll) await this.nodes.setAutoscalerMark(target, null);
  }

  private async evacuate(task: DrainTask, attachedVolumes: AttachedVolumes): Promise<void> {
    const { metadata, spec } = task.drain();
    const { target } = spec;
    const { checks, watches } = this;
    const nodes = watches.nodes(target.cluster);
    const first = nodes.get(target.name) ?? (await this.nodes.read(target));
    if (!first) throw new Error('the node no longer exists');
    const node = (): Node => watches.nodes(target.cluster).get(target.name) ?? first;
    const slots = getOrInsert(this.slots, metadata.name, () => new EvictionSlots());
    await new Evacuation(task, {
      ...this.deps,
      ...nodes.shared,
      client: this.client(target),
      slots,
      node,
      nodeNamed: (name) => nodes.get(name),
      nodeState: () => checks.stateOf(target, node()),
      context: () => checks.contextOf(target, node(), task.drain().status, false),
      budgets: () => watches.budgets(target.cluster),
    }).run(attachedVolumes);
  }

  /** The pods have left, so the node leaves the load balancers while its volumes detach. Returns those. */
  private async afterPods(task: DrainTask, known: Node, staying: readonly Pod[]): Promise<Blocker[]> {
    const { target } = task.drain().spec;
    const node = (await this.nodes.read(target)) ?? known;
    const patch = this.loadBalancerPatch(target, node);
    if (patch) await this.nodes.patch(target, node, patch, task.signal);
    return this.checks.attachedVolumes(target, node, staying, false);
  }

  private loadBalancerPatch(target: Target, node: Node, proof?: string): MergePatch | undefined {
    const isWanted = this.checks.settings(node).excludeFromLoadBalancers !== 'Never';
    return isWanted ? loadBalancerPatch(node, drainName(target), proof) : undefined;
  }

  private async ensureCordon({ spec: { target }, status }: Drain, signal?: AbortSignal): Promise<Node> {
    const patchFor: PatchFor<Node> = (node) =>
      node.metadata.uid === status?.uid &&
      cordonPatch(node, drainName(target), this.checks.settings(node).excludeFromLoadBalancers === 'AtCordon');
    const cached = this.watches.openNodes(target.cluster)?.get(target.name);
    const node = await this.nodes.update(target, patchFor, cached, signal);
    if (!node || node.metadata.uid !== status?.uid) throw new Error('the node has been replaced');
    if (!isCordoned(node)) throw new BlockedError(notCordoned(node));
    return node;
  }

  private async cordonWithProof(target: Target, node: Node, proof: string): Promise<AnnotatedObject> {
    const leavesLoadBalancers = this.checks.settings(node).excludeFromLoadBalancers !== 'Never';
    const patch = cordonPatch(node, drainName(target), leavesLoadBalancers, proof) ?? proofPatch(proof);
    return this.annotated(target, await this.nodes.patch(target, node, patch));
  }

  private annotated(target: Target, node: Node): AnnotatedObject {
    const setProof = (proof: string | null): Promise<Node> =>
      this.nodes.patch(target, node, (proof && this.loadBalancerPatch(target, node, proof)) || proofPatch(proof));
    return { object: node, shared: target.cluster !== undefined, setProof };
  }

  private client({ cluster }: Target): KubeClient {
    return this.deps.clusters.client(cluster);
  }
}
