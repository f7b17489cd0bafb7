// The live conditions of a node's outcomes. The gate and the coordinator both use them.
import { blocked, type Blocker } from '../../api/blocker.js';
import type { DrainStatus, Outcome } from '../../api/drain.js';
import { isTerminating } from '../../api/object.js';
import { withPodLists } from '../../api/conversions.js';
import { type Settings, settingsFor } from '../../api/settings.js';
import type { Target } from '../../api/target.js';
import type { Clusters } from '../../kube/clusters.js';
import type { PolicySource } from '../../kube/policy-source.js';
import { isCordoned, readyStatusOf } from '../../kube/nodes.js';
import { boundAt, subjectOf } from '../../kube/pods.js';
import type { Node, Pod } from '../../kube/resources.js';
import type { NodeOwners } from '../../providers/node-owners.js';
import type { Machine } from '../../providers/provider.js';
import { providerOf } from '../../providers/registry.js';
import type { Verification } from '../drainer.js';
import { type ClassifiedPod, isRemaining, listAndClassify, type NodeContext, type RemainingPod } from './classify.js';
import { notCordoned } from './cordon.js';
import { deadAt, type NodeState, waitsOnlyForEvictions } from '../../providers/dead-nodes.js';
import { withNodeState } from './not-ready.js';
import { podsThatCanReturn } from './returning-pods.js';
import { attachedVolumes } from './volumes.js';
import type { ClusterWatches } from './watches.js';

export interface LiveChecksDeps {
  clusters: Clusters;
  owners: NodeOwners;
  policy: PolicySource;
  /** Where draingate's own pods are. */
  namespace: string;
}

function stillThere(remaining: RemainingPod): Blocker {
  if (remaining.action === 'Block') return remaining.blocker;
  return blocked(subjectOf(remaining.pod), 'NeverAttempted', 'It is on the node, and the drain has yet to evict it.');
}

export function skipsVolumes(machine: Machine | undefined): boolean {
  return machine !== undefined && providerOf(machine.apiVersion ?? '').skipsVolumes?.(machine) === true;
}

export class LiveChecks {
  constructor(
    private readonly deps: LiveChecksDeps,
    private readonly watches: ClusterWatches,
  ) {}

  settings(node: Node): Settings {
    return settingsFor(this.deps.policy(), node.metadata.labels ?? {});
  }

  stateOf(target: Target, node: Node, machine?: Machine): NodeState {
    const { deadNodeAfter } = this.settings(node);
    return { target, node, deadNodeAfter, machine, now: this.deps.clusters.local.clock.now() };
  }

  /** Unless `live`, recent reads of the Machine and its rules may answer. */
  contextOf(target: Target, node: Node, status?: DrainStatus, live = true): NodeContext {
    return {
      settings: this.settings(node),
      status,
      ownNamespace: target.cluster ? undefined : this.deps.namespace,
      readDrainRules: (pods) => this.deps.owners.drainRules(target, node, pods, live),
    };
  }

  classify(target: Target, node: Node, status?: DrainStatus): Promise<ClassifiedPod[]> {
    const client = this.deps.clusters.client(target.cluster);
    return listAndClassify(client, target.name, this.contextOf(target, node, status));
  }

  async isEmpty(target: Target, node: Node): Promise<boolean> {
    if (await this.isDead(target, node)) return true;
    return (await this.leftOn(target, node, await this.classify(target, node))).length === 0;
  }

  async verify(target: Target, node: Node, status: DrainStatus, outcome: Outcome): Promise<Verification> {
    if (outcome === 'NodeDead') {
      const isDead = (await this.isDead(target, node)) || (await this.isDeadNowEvicted(target, node, status));
      const alive = blocked({ kind: 'Node', name: target.name }, 'NodeAlive', 'It is back, and needs a real drain.');
      return { blockers: isDead ? [] : [alive] };
    }
    if (!isCordoned(node)) return { blockers: [notCordoned(node)] };

    const classified = await this.classify(target, node, status);
    const pods = classified.map(({ pod }) => pod);
    const remaining = classified.filter(isRemaining);
    const {
      podsAtCordon = podsThatCanReturn(pods),
      landedPods = [],
      excusedPods,
    } = withPodLists(status, pods, boundAt);
    const evidence = { podsAtCordon, landedPods };
    if (outcome === 'Complete') return { blockers: await this.leftOn(target, node, classified), evidence };
    // A TimedOut or Forced proof excuses the pods that are on the node when it is issued, and none that come later.
    if (status.phase !== 'Drained')
      return { blockers: [], evidence: { ...evidence, excusedPods: remaining.map(({ pod }) => pod.metadata.uid) } };
    const unexcused = remaining.filter(({ pod }) => !excusedPods?.includes(pod.metadata.uid));
    return { blockers: this.about(target, node, unexcused.map(stillThere)) };
  }

  /** The volumes that the drain waits for, once only these pods are left. */
  async attachedVolumes(target: Target, node: Node, staying: readonly Pod[], live: boolean): Promise<Blocker[]> {
    const { clusters, owners } = this.deps;
    const attachments = await this.watches.attachments(target);
    const blockers = await attachedVolumes(clusters.client(target.cluster), node, attachments, staying);
    return blockers.length === 0 || skipsVolumes(await owners.machineOf(target, node, live))
      ? []
      : this.about(target, node, blockers);
  }

  private about(target: Target, node: Node, blockers: readonly Blocker[]): Blocker[] {
    const state = this.stateOf(target, node);
    return blockers.map((blocker) => withNodeState(blocker, state));
  }

  /** The pods that have yet to leave, and after those the volumes. */
  private async leftOn(target: Target, node: Node, classified: readonly ClassifiedPod[]): Promise<Blocker[]> {
    const remaining = classified.filter(isRemaining);
    if (remaining.length > 0) return this.about(target, node, remaining.map(stillThere));
    const staying = classified.map(({ pod }) => pod);
    return this.attachedVolumes(target, node, staying, true);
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
    return (await this.classify(target, node, status)).filter(isRemaining).every(({ pod }) => isTerminating(pod));
  }
}
