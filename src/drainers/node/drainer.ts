import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { blocked, BlockedError, type Blocker } from '../../api/blocker.js';
import type { Drain, DrainStatus, Outcome, RemovedPod } from '../../api/drain.js';
import { drainName, PROOF_ANNOTATION } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import type { ClusterRef, Target } from '../../api/target.js';
import type { Events } from '../../audit/events.js';
import type { Metrics } from '../../audit/metrics.js';
import { hasStatus, type KubeClient, type MergePatch, retryConflicts } from '../../kube/client.js';
import { clusterKey } from '../../kube/clusters.js';
import { patchVictim } from '../../kube/patch-victim.js';
import { isCordoned, readyStatusOf } from '../../kube/nodes.js';
import { type Node, NODES, type Pod, PODS } from '../../kube/resources.js';
import { volumeTimeoutOf } from '../../providers/provider.js';
import type {
  AnnotatedObject,
  Drainer,
  Job,
  NodeDirectory,
  QueueRef,
  TargetListener,
  TargetState,
  Verification,
} from '../drainer.js';
import { setAutoscalerMark } from '../../providers/cluster-autoscaler/nodes.js';
import { deletePlaceholders } from './availability/placeholders.js';
import { isRemaining } from './classify.js';
import { blockersCleared } from './cleared.js';
import { cordonPatch, ownershipOf, hasChangesBy, loadBalancerPatch, notCordoned, undoPatch } from './cordon.js';
import { deadAt, describeNotReady, waitsOnlyForEvictions } from '../../providers/dead-nodes.js';
import { type AttachedVolumes, Evacuation } from './evacuation.js';
import { leavingTaintPatch } from '../../kube/leaving-taint.js';
import { logRemoval } from './eviction.js';
import { EvictionSlots } from './evictor.js';
import { LiveChecks, type LiveChecksDeps, skipsVolumes } from './live-checks.js';
import { restorePods, restoreSurges } from './restore-pods.js';
import { ClusterWatches } from './watches.js';

export interface NodeDrainerDeps extends LiveChecksDeps {
  metrics: Metrics;
  events: Pick<Events, 'emit'>;
  log: Logger;
}

export class NodeDrainer implements Drainer {
  readonly pollMs = 15_000;
  readonly undoDelayMs = 0;
  readonly nodes: NodeDirectory = {
    find: async (target, uid) => {
      const node = await this.find(target, { uid }, false);
      return node?.metadata.uid === uid ? node : undefined;
    },
    all: (cluster) => this.watches.nodes(cluster).syncedValues(),
    setAutoscalerMark: async (target, reason) => {
      const node = await setAutoscalerMark(this.client(target), target.name, reason);
      if (node) this.watches.openNodes(target.cluster)?.upsert(node);
    },
    setLeavingTaint: (cluster, node, isWanted) => this.setLeavingTaint(cluster, node, isWanted),
  };
  /** By the name of the Drain. An Eviction call outlives its attempt, and keeps its slot in the next. */
  private readonly slots = new LRUCache<string, EvictionSlots>({ max: 10_000 });
  private readonly watches: ClusterWatches;
  private readonly checks: LiveChecks;

  constructor(private readonly deps: NodeDrainerDeps) {
    this.watches = new ClusterWatches(deps.clusters, deps.namespace, deps.log);
    this.checks = new LiveChecks(deps, this.watches);
  }

  subscribe(listener: TargetListener): void {
    this.watches.subscribe(listener);
  }

  queueOf({ spec }: Drain): QueueRef {
    return { key: `cluster ${clusterKey(spec.target.cluster)}` };
  }

  async observe({ spec: { target }, status = {} }: Drain, live = false): Promise<TargetState | undefined> {
    const node = await this.find(target, status, live);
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
    return {
      uid: node.metadata.uid,
      labels: node.metadata.labels ?? {},
      settings,
      leaving: isTerminating(node),
      marked: hasChangesBy(node, name),
      revoked: wasCordoned && !isCordoned(node) ? 'somebody else uncordoned the node' : undefined,
      annotated: this.annotated(target, node),
      cordoned: isCordoned(node),
      notReady: describeNotReady(this.checks.stateOf(target, node, machine)),
      deadAt: deadAt(node, settings.deadNodeAfter, machine),
      deadOnceEvicted: waitsOnlyForEvictions(node, status),
      timeout: isUnderWay ? await this.deps.owners.gracePeriod(target, node, live) : undefined,
      hasVolumes: hasVolumes && !skipsVolumes(machine),
      volumeTimeout: volumeTimeoutOf(machine?.spec),
      limits: () => this.watches.limits(target.cluster, this.deps.policy(), node),
      // Only this cluster's own Nodes are watched for good.
      cordonWithProof: target.cluster ? undefined : (proof) => this.cordonWithProof(target, node, proof),
    };
  }

  async isEmpty(target: Target, known?: Node): Promise<boolean> {
    const node = known ?? (await this.read(target));
    return node !== undefined && this.checks.isEmpty(target, node);
  }

  async cordon(job: Job): Promise<void> {
    const drain = job.drain();
    await this.ensureCordon(drain, this.client(drain.spec.target).until(job.signal));
  }

  evict(job: Job): Promise<void> {
    return this.evacuate(job, () => Promise.resolve([]));
  }

  /** A pod that lands meanwhile is evicted too. */
  waitForVolumes(job: Job): Promise<void> {
    return this.evacuate(job, (node, staying) => this.afterPods(job, node, staying));
  }

  async prepareProof(drain: Drain, outcome: Outcome, deleted: (pod: RemovedPod) => void): Promise<void> {
    const { target } = drain.spec;
    const client = this.client(target);
    const node = await this.ensureCordon(drain, client);
    await restoreSurges(client, target.name);
    if (outcome !== 'Forced') return;
    const remaining = (await this.checks.classify(target, node, drain.status)).filter(isRemaining);
    const running = remaining.filter(({ pod }) => !isTerminating(pod));
    await pLimit(this.checks.settings(node).evictionSlots).map(running, ({ pod }) =>
      client.delete(PODS, pod).then(
        () => deleted(logRemoval(this.deps.log, drain, pod, 'Deleted')),
        (error: unknown) => {
          if (!hasStatus(error, 409)) throw error;
        },
      ),
    );
  }

  async verify({ spec: { target }, status = {} }: Drain, outcome: Outcome, known?: Node): Promise<Verification> {
    const node = known ?? (await this.read(target));
    if (!node)
      return { blockers: [blocked({ kind: 'Node', name: target.name }, 'Unreachable', 'The node no longer exists.')] };
    const found = await this.checks.verify(target, node, status, outcome);
    return { ...found, uid: node.metadata.uid, annotated: this.annotated(target, node) };
  }

  async blockersCleared({ spec: { target }, status }: Drain): Promise<boolean> {
    const node = await this.read(target);
    if (!node) return false;
    const [attachments, context] = [await this.watches.attachments(target), this.checks.contextOf(target, node)];
    return blockersCleared(this.client(target), node, attachments, status?.blockers ?? [], context);
  }

  async undo({ spec: { target }, status }: Drain): Promise<void> {
    const client = this.client(target);
    await restorePods(client, target.name, status);
    // In this cluster the garbage collector deletes them with their Drain, should no server be running.
    if (target.cluster)
      await deletePlaceholders({ client, cluster: target.cluster, namespace: this.deps.namespace }, drainName(target));
    await retryConflicts(async () => {
      const node = await this.read(target);
      const patch = node && !isTerminating(node) && undoPatch(node, target);
      if (patch) await this.patch(client, target, node, patch);
    });
  }

  /** A cache can lag. So a Node that is missing from it, or has another UID there, is read live. */
  private async find(
    target: Target,
    { uid, lastRequest, goneTime }: DrainStatus,
    live: boolean,
  ): Promise<Node | undefined> {
    const nodes = this.watches.nodes(target.cluster);
    await nodes.start();
    const expected = [uid, lastRequest?.uid].filter((each) => each !== undefined);
    if (!live && !nodes.error) {
      const cached = nodes.get(target.name);
      if (cached && expected.every((each) => each === cached.metadata.uid)) return cached;
      // Once the Node is known to be gone, the question is whether a new one has taken its name.
      const wasJustDeleted = uid !== undefined && !goneTime && expected.every((each) => nodes.sawDeletionOf(each));
      if (!cached && wasJustDeleted) return undefined;
    }
    const node = await this.read(target);
    // The limits of the queue are counted from the cache.
    if (node && !nodes.synced) throw nodes.error ?? new Error('the nodes cannot be listed');
    return node;
  }

  private async evacuate(job: Job, attachedVolumes: AttachedVolumes): Promise<void> {
    const { metadata, spec } = job.drain();
    const { target } = spec;
    const { checks, watches } = this;
    const nodes = watches.nodes(target.cluster);
    const first = nodes.get(target.name) ?? (await this.read(target));
    if (!first) throw new Error('the node no longer exists');
    const node = (): Node => watches.nodes(target.cluster).get(target.name) ?? first;
    const slots = this.slots.get(metadata.name) ?? new EvictionSlots();
    this.slots.set(metadata.name, slots);
    await new Evacuation(job, {
      ...this.deps,
      ...watches.sharedByDrains(target.cluster),
      client: this.client(target),
      slots,
      node,
      nodeNamed: (name) => nodes.get(name),
      nodeState: () => checks.stateOf(target, node()),
      context: () => checks.contextOf(target, node(), job.drain().status, false),
      budgets: () => watches.budgets(target.cluster),
    }).run(attachedVolumes);
  }

  /** The pods have left, so the node leaves the load balancers while its volumes detach. Returns those. */
  private async afterPods(job: Job, known: Node, staying: readonly Pod[]): Promise<Blocker[]> {
    const { target } = job.drain().spec;
    const node = (await this.read(target)) ?? known;
    const patch = this.loadBalancerPatch(target, node);
    if (patch) await this.patch(this.client(target).until(job.signal), target, node, patch);
    return this.checks.attachedVolumes(target, node, staying, false);
  }

  private loadBalancerPatch(target: Target, node: Node, annotations?: Record<string, string>): MergePatch | undefined {
    const isWanted = this.checks.settings(node).excludeFromLoadBalancers !== 'Never';
    return isWanted ? loadBalancerPatch(node, drainName(target), annotations) : undefined;
  }

  private async ensureCordon({ spec: { target }, status }: Drain, client: KubeClient): Promise<Node> {
    let cached = this.watches.openNodes(target.cluster)?.get(target.name);
    return retryConflicts(async () => {
      const node = cached ?? (await this.read(target));
      cached = undefined;
      if (!node || node.metadata.uid !== status?.uid) throw new Error('the node has been replaced');
      const patch = cordonPatch(
        node,
        drainName(target),
        this.checks.settings(node).excludeFromLoadBalancers === 'AtCordon',
      );
      if (patch) return this.patch(client, target, node, patch);
      if (!isCordoned(node)) throw new BlockedError(notCordoned(node));
      return node;
    });
  }

  private async setLeavingTaint(cluster: ClusterRef | undefined, known: Node, isWanted: boolean): Promise<void> {
    const target: Target = { kind: 'Node', name: known.metadata.name, cluster };
    let cached: Node | undefined = known;
    await retryConflicts(async () => {
      const node = cached ?? (await this.read(target));
      cached = undefined;
      const patch = node?.metadata.uid === known.metadata.uid && leavingTaintPatch(node, cluster, isWanted);
      if (patch) await this.patch(this.client(target), target, node, patch);
    });
  }

  private async cordonWithProof(target: Target, node: Node, proof: string): Promise<AnnotatedObject> {
    const annotations = { [PROOF_ANNOTATION]: proof };
    const leavesLoadBalancers = this.checks.settings(node).excludeFromLoadBalancers !== 'Never';
    const patch = cordonPatch(node, drainName(target), leavesLoadBalancers, annotations) ?? {
      metadata: { annotations },
    };
    return this.annotated(target, await this.patch(this.client(target), target, node, patch));
  }

  private annotated(target: Target, node: Node): AnnotatedObject {
    const setProof = async (proof: string | null): Promise<void> => {
      const withLabel =
        proof === null ? undefined : this.loadBalancerPatch(target, node, { [PROOF_ANNOTATION]: proof });
      await this.patch(
        this.client(target),
        target,
        node,
        withLabel ?? { metadata: { annotations: { [PROOF_ANNOTATION]: proof } } },
      );
    };
    return { object: node, shared: target.cluster !== undefined, setProof };
  }

  private async patch(client: KubeClient, { cluster }: Target, node: Node, patch: MergePatch): Promise<Node> {
    const patched = await patchVictim(client, 'Node', NODES, node, patch);
    return this.watches.openNodes(cluster)?.upsert(patched) ?? patched;
  }

  private async read(target: Target): Promise<Node | undefined> {
    const node = await this.client(target).get(NODES, { name: target.name });
    return node && (this.watches.openNodes(target.cluster)?.upsert(node) ?? node);
  }

  private client({ cluster }: Target): KubeClient {
    return this.deps.clusters.client(cluster);
  }
}
