// The live conditions of a node's outcomes. The gate and the coordinator both use them.
import { blocked, type Blocker } from '../../api/blocker.js';
import type { DrainStatus, Outcome } from '../../api/drain.js';
import { isTerminating } from '../../api/object.js';
import { type Settings, settingsFor } from '../../api/settings.js';
import type { Target } from '../../api/target.js';
import { instant } from '../../api/time.js';
import type { Clusters } from '../../kube/clusters.js';
import type { PolicySource } from '../../kube/policy-source.js';
import { isCordoned, readyStatusOf } from '../../kube/nodes.js';
import type { Node, Pod } from '../../kube/resources.js';
import type { NodeOwners } from '../../providers/node-owners.js';
import type { Machine } from '../../providers/provider.js';
import { providerOf } from '../../providers/registry.js';
import type { Verification } from '../drainer.js';
import { isExcused, keepsLandingOf, podsThatCanReturn } from './arrivals.js';
import { notCordoned } from './cordon.js';
import { deadAt, type NodeState, waitsOnlyForEvictions } from '../../providers/dead-nodes.js';
import { type ClassifiedPod, listAndClassify, type ListOptions, remaining } from './list-and-classify.js';
import { withNodeState } from './not-ready.js';
import { subjectOf } from '../../kube/pods.js';
import { attachedVolumes } from './volumes.js';
import type { ClusterWatches } from './watches.js';

export interface LiveChecksDeps {
  clusters: Clusters;
  owners: NodeOwners;
  policy: PolicySource;
  /** Where draingate's own pods are. */
  namespace: string;
}

function stillThere({ pod, decision }: ClassifiedPod): Blocker {
  if (decision.action === 'Block') return decision.blocker;
  return blocked(subjectOf(pod), 'NeverAttempted', 'It is on the node, and the drain has yet to evict it.');
}

export function skipsVolumes(machine: Machine | undefined): boolean {
  return machine !== undefined && providerOf(machine.apiVersion ?? '').skipsVolumes(machine);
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

  listOptions(target: Target, node: Node, status?: DrainStatus): ListOptions {
    const { clusters, owners, namespace } = this.deps;
    return {
      settings: this.settings(node),
      now: clusters.local.clock.now(),
      startedAt: status?.startTime ? instant(status.startTime) : undefined,
      keepsLanding: keepsLandingOf(status),
      drainRules: (pods) => owners.drainRules(target, node, pods, true),
      ownNamespace: target.cluster ? undefined : namespace,
    };
  }

  classify(target: Target, node: Node, status?: DrainStatus): Promise<ClassifiedPod[]> {
    return listAndClassify(
      this.deps.clusters.client(target.cluster),
      target.name,
      this.listOptions(target, node, status),
    );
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
    const present = remaining(classified);
    const podsAtCordon = status.podsAtCordon ?? podsThatCanReturn(classified.map(({ pod }) => pod));
    const evidence = { podsAtCordon, landedPods: status.landedPods ?? [] };
    if (outcome === 'Complete') return { blockers: await this.leftOn(target, node, classified), evidence };
    if (status.phase === 'Drained') {
      const unexcused = present.filter(({ pod }) => !isExcused(pod, status));
      return { blockers: this.about(target, node, unexcused.map(stillThere)) };
    }
    return { blockers: [], evidence: { ...evidence, excusedPods: present.map(({ pod }) => pod.metadata.uid) } };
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
    const present = remaining(classified);
    if (present.length > 0) return this.about(target, node, present.map(stillThere));
    return this.attachedVolumes(
      target,
      node,
      classified.map(({ pod }) => pod),
      true,
    );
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
    return remaining(await this.classify(target, node, status)).every(({ pod }) => isTerminating(pod));
  }
}
