import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { blocked, BlockedError, type Blocker } from '../../api/blocker.js';
import type { ClusterRef, Drain, Outcome, Target } from '../../api/drain.js';
import { drainName, PROOF_ANNOTATION } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import { type Settings, settingsFor } from '../../api/settings.js';
import { messageOf } from '../../api/text.js';
import { instant } from '../../api/time.js';
import type { Metrics } from '../../audit/metrics.js';
import { hasStatus, type KubeClient, type MergePatch, retryConflicts } from '../../kube/client.js';
import type { Clusters } from '../../kube/clusters.js';
import { patchVictim } from '../../kube/patch-victim.js';
import type { PolicySource } from '../../kube/policy-source.js';
import { type Node, NODES, PODS } from '../../kube/resources.js';
import type { Drainer, Holder, Job, Sighting, Verification } from '../drainer.js';
import { cordonPatch, deadAt, holdOn, isCordoned, isMarked, notCordoned, undoPatch } from './cordon.js';
import { Evacuation } from './evacuation.js';
import { planNode } from './plan.js';
import { arrivalOf, subjectOf } from './pods.js';
import { restoreSurges } from './surge.js';
import { type ListOptions, remaining, listAndClassify, type ClassifiedPod } from './list-and-classify.js';
import { attachedVolumes } from './volumes.js';
import { ClusterWatches } from './watches.js';

export interface NodeDrainerDeps {
  clusters: Clusters;
  policy: PolicySource;
  metrics: Metrics;
  log: Logger;
  /** Where draingate's own pods are. */
  namespace: string;
}

function stillThere({ pod, fate }: ClassifiedPod): Blocker {
  if (fate.action === 'Block') return fate.blocker;
  return blocked(subjectOf(pod), 'NeverAttempted', 'It is on the node, and the drain has yet to evict it.');
}

export class NodeDrainer implements Drainer {
  readonly pollMs = 15_000;
  private readonly watches: ClusterWatches;

  constructor(private readonly deps: NodeDrainerDeps) {
    this.watches = new ClusterWatches(deps.clusters, (error) => deps.log.warn(`a watch failed: ${messageOf(error)}`));
  }

  follow(listener: (target: Target, marked: boolean) => void): void {
    this.watches.follow(listener);
  }

  async observe({ spec: { target }, status }: Drain): Promise<Sighting | undefined> {
    const nodes = this.watches.nodes(target.cluster);
    await nodes.start();
    let node = nodes.error ? undefined : nodes.get(target.name);
    // Only a live read may say that the node is gone, or is another one than was asked for.
    const expected = [status?.uid, status?.lastRequest?.uid].filter((uid) => uid !== undefined);
    if (!node || expected.some((uid) => uid !== node?.metadata.uid)) node = await this.read(target);
    if (!node) return undefined;
    if (!nodes.synced) throw nodes.error ?? new Error('the nodes cannot be listed');
    const uncordoned = !isCordoned(node) && (holdOn(node)?.drain === drainName(target) || status?.phase === 'Drained');
    return {
      uid: node.metadata.uid,
      leaving: isTerminating(node),
      marked: isMarked(node, drainName(target)),
      revoked: uncordoned ? 'somebody else uncordoned the node' : undefined,
      holder: this.holder(target, node),
      node: {
        labels: node.metadata.labels ?? {},
        cordoned: isCordoned(node),
        deadAt: deadAt(node, this.settings(node).deadNodeAfter),
        peers: () => nodes.values().map(({ metadata }) => metadata.labels ?? {}),
      },
    };
  }

  async isEmpty(target: Target): Promise<boolean> {
    const client = this.client(target);
    const node = await this.read(target);
    if (!node) return false;
    if (deadAt(node, this.settings(node).deadNodeAfter) <= client.clock.now()) return true;
    const classified = await listAndClassify(client, target.name, this.given(target, node));
    if (remaining(classified).length > 0) return false;
    const staying = classified.map(({ pod }) => pod);
    return (await attachedVolumes(client, node, staying)).length === 0;
  }

  async drain(job: Job): Promise<void> {
    const { target } = job.drain().spec;
    const cordoned = await this.cordon(job.drain(), this.client(target).until(job.signal));
    const node = (): Node => this.watches.nodes(target.cluster).get(target.name) ?? cordoned;
    await new Evacuation(job, {
      client: this.client(target),
      metrics: this.deps.metrics,
      node,
      settings: () => this.settings(node()),
      budgets: () => this.watches.budgets(target.cluster),
      ownNamespace: this.given(target, cordoned).ownNamespace,
    }).run();
  }

  async conclude(drain: Drain, outcome: Outcome): Promise<void> {
    const { target } = drain.spec;
    const client = this.client(target);
    const node = await this.cordon(drain, client);
    await restoreSurges(client, target.name);
    if (outcome !== 'Forced') return;
    const given = this.given(target, node, drain);
    const doomed = remaining(await listAndClassify(client, target.name, given)).filter(
      ({ pod }) => !isTerminating(pod),
    );
    await pLimit(given.settings.evictionSlots).map(doomed, ({ pod }) =>
      client.delete(PODS, pod).catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      }),
    );
  }

  async verify(drain: Drain, outcome: Outcome, time: string): Promise<Verification> {
    const { target } = drain.spec;
    const client = this.client(target);
    const node = await this.read(target);
    const subject = { kind: 'Node', name: target.name };
    if (!node) return { blockers: [blocked(subject, 'Unreachable', 'The node no longer exists.')] };
    const seen = { uid: node.metadata.uid, holder: this.holder(target, node) };
    const given = this.given(target, node, drain);
    if (outcome === 'NodeDead') {
      const dead = deadAt(node, given.settings.deadNodeAfter) <= client.clock.now();
      return { ...seen, blockers: dead ? [] : [blocked(subject, 'NodeAlive', 'It is back, and needs a real drain.')] };
    }
    if (!isCordoned(node)) return { ...seen, blockers: [notCordoned(node)] };
    // Arrival times are whole seconds: a pod from the proof's own second counts as newer.
    const since = outcome === 'Complete' ? 0 : Math.floor(instant(time) / 1000) * 1000;
    const present = remaining(await listAndClassify(client, target.name, given));
    return { ...seen, blockers: present.filter(({ pod }) => arrivalOf(pod) >= since).map(stillThere) };
  }

  async stillBlocked(drain: Drain): Promise<boolean> {
    const { target } = drain.spec;
    const node = await this.read(target);
    const culprits = new Map(drain.status?.blockers?.map(({ uid, reason }) => [uid, reason]));
    if (!node) return false;
    const client = this.client(target);
    const given = this.given(target, node);
    const planned = await planNode(client, target.name, given, ({ metadata }) => culprits.has(metadata.uid));
    // No dry run can show that a surge would find room this time, or that a pod would stay away.
    return planned.some(({ uid, action }) =>
      action === 'Surge'
        ? culprits.get(uid) !== 'NeverAttempted'
        : action === 'Block' || (action === 'Evict' && culprits.get(uid) === 'KeepsReturning'),
    );
  }

  async undo({ spec: { target } }: Drain): Promise<void> {
    const client = this.client(target);
    await restoreSurges(client, target.name);
    await retryConflicts(async () => {
      const node = await this.read(target);
      const patch = node && !isTerminating(node) && undoPatch(node, drainName(target));
      if (patch) await this.patch(client, target.cluster, node, patch);
    });
  }

  private async cordon({ spec: { target }, status }: Drain, client: KubeClient): Promise<Node> {
    let known = this.watches.openNodes(target.cluster)?.get(target.name);
    return retryConflicts(async () => {
      const node = known ?? (await this.read(target));
      known = undefined;
      if (!node || node.metadata.uid !== status?.uid) throw new Error('the node has been replaced');
      const patch = cordonPatch(node, drainName(target));
      if (patch) return this.patch(client, target.cluster, node, patch);
      if (!isCordoned(node)) throw new BlockedError(notCordoned(node));
      return node;
    });
  }

  private holder(target: Target, node: Node): Holder {
    const stamp = async (proof: string | null): Promise<void> => {
      const patch = { metadata: { annotations: { [PROOF_ANNOTATION]: proof } } };
      await this.patch(this.client(target), target.cluster, node, patch);
    };
    return { object: node, stamp };
  }

  private async patch(
    client: KubeClient,
    cluster: ClusterRef | undefined,
    node: Node,
    patch: MergePatch,
  ): Promise<Node> {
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

  private given(target: Target, node: Node, drain?: Drain): ListOptions {
    const startTime = drain?.status?.startTime;
    return {
      settings: this.settings(node),
      cordonedAt: startTime ? instant(startTime) : Infinity,
      ownNamespace: target.cluster ? undefined : this.deps.namespace,
    };
  }
}
