import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { blocked, BlockedError, type Blocker } from '../../api/blocker.js';
import type { Drain, DrainStatus, Outcome } from '../../api/drain.js';
import { drainName, PROOF_ANNOTATION } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import { type Settings, settingsFor } from '../../api/settings.js';
import type { Target } from '../../api/target.js';
import { messageOf } from '../../api/text.js';
import type { Metrics } from '../../audit/metrics.js';
import { hasStatus, type KubeClient, type MergePatch, retryConflicts } from '../../kube/client.js';
import { clusterKey, type Clusters } from '../../kube/clusters.js';
import { patchVictim } from '../../kube/patch-victim.js';
import type { PolicySource } from '../../kube/policy-source.js';
import { type Node, NODES, PODS, readyStatusOf } from '../../kube/resources.js';
import type { NodeOwners } from '../../providers/node-owners.js';
import { type Machine, volumeTimeoutOf } from '../../providers/provider.js';
import { providerOf } from '../../providers/registry.js';
import type { AnnotatedObject, Drainer, Job, QueueRef, TargetListener, TargetState, Verification } from '../drainer.js';
import { cameAfterCordonOf, isExcused, podsThatCanReturn } from './arrivals.js';
import { blockersCleared } from './cleared.js';
import { cordonPatch, holdOn, isCordoned, isMarked, notCordoned, undoPatch } from './cordon.js';
import { deadAt, waitsOnlyForEvictions } from './dead.js';
import { Evacuation } from './evacuation.js';
import { type ClassifiedPod, listAndClassify, type ListOptions, remaining } from './list-and-classify.js';
import { subjectOf } from './pods.js';
import { restoreSurges } from './surge.js';
import { attachedVolumes } from './volumes.js';
import { ClusterWatches } from './watches.js';

export interface NodeDrainerDeps {
  clusters: Clusters;
  owners: NodeOwners;
  policy: PolicySource;
  metrics: Metrics;
  log: Logger;
  /** Where draingate's own pods are. */
  namespace: string;
}

function stillThere({ pod, decision }: ClassifiedPod): Blocker {
  if (decision.action === 'Block') return decision.blocker;
  return blocked(subjectOf(pod), 'NeverAttempted', 'It is on the node, and the drain has yet to evict it.');
}

function waitsForVolumes(node: Node, machine: Machine | undefined): boolean {
  const skips = machine !== undefined && providerOf(machine.apiVersion ?? '').skipsVolumes(machine);
  return Boolean(node.status?.volumesAttached?.length) && !skips;
}

export class NodeDrainer implements Drainer {
  readonly pollMs = 15_000;
  readonly undoDelayMs = 0;
  private readonly watches: ClusterWatches;

  constructor(private readonly deps: NodeDrainerDeps) {
    this.watches = new ClusterWatches(deps.clusters, (error) => deps.log.warn(`a watch failed: ${messageOf(error)}`));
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
    const settings = this.settings(node);
    const wasCordoned = holdOn(node)?.drain === name || status.phase === 'Drained';
    // An undo must not depend on these reads, and most drains need none.
    const isUnderWay = status.phase === 'Queued' || status.phase === 'Draining';
    const notReady = readyStatusOf(node) !== 'True';
    const needsMachine = isUnderWay && (notReady || Boolean(node.status?.volumesAttached?.length));
    const machine = needsMachine ? await this.deps.owners.machineOf(target, node, live) : undefined;
    return {
      uid: node.metadata.uid,
      settings,
      leaving: isTerminating(node),
      marked: isMarked(node, name),
      revoked: wasCordoned && !isCordoned(node) ? 'somebody else uncordoned the node' : undefined,
      annotated: this.annotated(target, node),
      cordoned: isCordoned(node),
      notReady,
      deadAt: deadAt(node, settings.deadNodeAfter, machine),
      deadOnceEvicted: waitsOnlyForEvictions(node, status),
      timeout: isUnderWay ? await this.deps.owners.gracePeriod(target, node, live) : undefined,
      hasVolumes: waitsForVolumes(node, machine),
      volumeTimeout: volumeTimeoutOf(machine?.spec),
      limits: () => this.watches.limits(target.cluster, this.deps.policy(), settings.pool?.name),
      // Only this cluster's own Nodes are watched for good.
      cordonWithProof: target.cluster ? undefined : (proof) => this.cordonWithProof(target, node, proof),
    };
  }

  async isEmpty(target: Target, known?: Node): Promise<boolean> {
    const client = this.client(target);
    const node = known ?? (await this.read(target));
    if (!node) return false;
    if (await this.isDead(target, node)) return true;
    const classified = await listAndClassify(client, target.name, this.listOptions(target, node));
    if (remaining(classified).length > 0) return false;
    const staying = classified.map(({ pod }) => pod);
    return (await attachedVolumes(client, node, staying)).length === 0;
  }

  async cordon(job: Job): Promise<void> {
    const drain = job.drain();
    await this.ensureCordon(drain, this.client(drain.spec.target).until(job.signal));
  }

  evict(job: Job): Promise<void> {
    return this.evacuate(job, false);
  }

  /** A pod that lands meanwhile is evicted too. */
  waitForVolumes(job: Job): Promise<void> {
    return this.evacuate(job, true);
  }

  async prepareProof(drain: Drain, outcome: Outcome): Promise<void> {
    const { target } = drain.spec;
    const client = this.client(target);
    const node = await this.ensureCordon(drain, client);
    await restoreSurges(client, target.name);
    if (outcome !== 'Forced') return;
    const options = this.listOptions(target, node, drain.status);
    const running = remaining(await listAndClassify(client, target.name, options)).filter(
      ({ pod }) => !isTerminating(pod),
    );
    await pLimit(options.settings.evictionSlots).map(running, ({ pod }) =>
      client.delete(PODS, pod).catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      }),
    );
  }

  async verify({ spec: { target }, status = {} }: Drain, outcome: Outcome, known?: Node): Promise<Verification> {
    const node = known ?? (await this.read(target));
    const subject = { kind: 'Node', name: target.name };
    if (!node) return { blockers: [blocked(subject, 'Unreachable', 'The node no longer exists.')] };
    const found = { uid: node.metadata.uid, annotated: this.annotated(target, node) };
    if (outcome === 'NodeDead') {
      const isDead = (await this.isDead(target, node)) || (await this.isDeadNowEvicted(target, node, status));
      return {
        ...found,
        blockers: isDead ? [] : [blocked(subject, 'NodeAlive', 'It is back, and needs a real drain.')],
      };
    }
    if (!isCordoned(node)) return { ...found, blockers: [notCordoned(node)] };

    const classified = await listAndClassify(this.client(target), target.name, this.listOptions(target, node, status));
    const present = remaining(classified);
    const podsAtCordon = status.podsAtCordon ?? podsThatCanReturn(classified.map(({ pod }) => pod));
    if (outcome === 'Complete') return { ...found, blockers: present.map(stillThere), evidence: { podsAtCordon } };
    if (status.phase === 'Drained') {
      return { ...found, blockers: present.filter(({ pod }) => !isExcused(pod, status)).map(stillThere) };
    }
    const excusedPods = present.map(({ pod }) => pod.metadata.uid);
    return { ...found, blockers: [], evidence: { podsAtCordon, excusedPods } };
  }

  async blockersCleared({ spec: { target }, status }: Drain): Promise<boolean> {
    const node = await this.read(target);
    if (!node) return false;
    return blockersCleared(this.client(target), node, status?.blockers ?? [], this.listOptions(target, node));
  }

  async undo({ spec: { target }, status }: Drain): Promise<void> {
    const client = this.client(target);
    await restoreSurges(client, target.name, status?.surgedPods);
    await retryConflicts(async () => {
      const node = await this.read(target);
      const patch = node && !isTerminating(node) && undoPatch(node, drainName(target));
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

  private async evacuate(job: Job, waitForVolumes: boolean): Promise<void> {
    const { target } = job.drain().spec;
    const cached = (): Node | undefined => this.watches.nodes(target.cluster).get(target.name);
    const first = cached() ?? (await this.read(target));
    if (!first) throw new Error('the node no longer exists');
    const node = (): Node => cached() ?? first;
    await new Evacuation(job, {
      client: this.client(target),
      metrics: this.deps.metrics,
      node,
      settings: () => this.settings(node()),
      budgets: () => this.watches.budgets(target.cluster),
      drainRules: (pods) => this.deps.owners.drainRules(target, node(), pods, false),
      ownNamespace: this.listOptions(target, first).ownNamespace,
      waitForVolumes,
    }).run();
  }

  private async ensureCordon({ spec: { target }, status }: Drain, client: KubeClient): Promise<Node> {
    let cached = this.watches.openNodes(target.cluster)?.get(target.name);
    return retryConflicts(async () => {
      const node = cached ?? (await this.read(target));
      cached = undefined;
      if (!node || node.metadata.uid !== status?.uid) throw new Error('the node has been replaced');
      const patch = cordonPatch(node, drainName(target));
      if (patch) return this.patch(client, target, node, patch);
      if (!isCordoned(node)) throw new BlockedError(notCordoned(node));
      return node;
    });
  }

  private async cordonWithProof(target: Target, node: Node, proof: string): Promise<AnnotatedObject> {
    const annotations = { [PROOF_ANNOTATION]: proof };
    const patch = cordonPatch(node, drainName(target), annotations) ?? { metadata: { annotations } };
    return this.annotated(target, await this.patch(this.client(target), target, node, patch));
  }

  private annotated(target: Target, node: Node): AnnotatedObject {
    const setProof = async (proof: string | null): Promise<void> => {
      await this.patch(this.client(target), target, node, { metadata: { annotations: { [PROOF_ANNOTATION]: proof } } });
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

  private settings(node: Node): Settings {
    return settingsFor(this.deps.policy(), node.metadata.labels ?? {});
  }

  private async isDead(target: Target, node: Node): Promise<boolean> {
    const { clusters, owners } = this.deps;
    const isDeadWith = (machine?: Machine): boolean =>
      deadAt(node, this.settings(node).deadNodeAfter, machine) <= clusters.local.clock.now();
    if (isDeadWith()) return true;
    return readyStatusOf(node) !== 'True' && isDeadWith(await owners.machineOf(target, node, true));
  }

  private async isDeadNowEvicted(target: Target, node: Node, status: DrainStatus): Promise<boolean> {
    if (!waitsOnlyForEvictions(node, status) || !isCordoned(node)) return false;
    const classified = await listAndClassify(this.client(target), target.name, this.listOptions(target, node, status));
    return remaining(classified).every(({ pod }) => isTerminating(pod));
  }

  private listOptions(target: Target, node: Node, status?: DrainStatus): ListOptions {
    return {
      settings: this.settings(node),
      cameAfterCordon: cameAfterCordonOf(status),
      drainRules: (pods) => this.deps.owners.drainRules(target, node, pods, true),
      ownNamespace: target.cluster ? undefined : this.deps.namespace,
    };
  }
}
