import type { Drain, DrainStatus, Exclusion, Outcome, Target } from '../../api/drain.js';
import { PROOF_ANNOTATION } from '../../api/names.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import { hasStatus, type KubeClient, retryConflicts } from '../../kube/client.js';
import type { PolicySource } from '../../kube/policy-source.js';
import { NAMESPACES, type Pod, PODS } from '../../kube/resources.js';
import type { Drainer, Holder, Job, Sighting, Verification } from '../drainer.js';
import { Clusters } from './opensearch/clusters.js';
import { clusterBlockers, completionBlockers, dataBlockers, nodeOf } from './opensearch/condition.js';
import type { ConnectionDeps } from './opensearch/connection.js';
import { Exclusions } from './opensearch/exclusions.js';
import { explainStuck } from './opensearch/explanation.js';
import { MemberDrain } from './opensearch/member-drain.js';
import { addressOf, isWanted, type Member, readMember, recordedAddress } from './member.js';
import type { View } from './opensearch/view.js';

/** How many shards are asked about before a failed drain is tried again. */
const EXPLAINED_SHARDS = 5;

function hasProof(pod: Pod | undefined): pod is Pod {
  return pod?.metadata.annotations?.[PROOF_ANNOTATION] !== undefined;
}

/** The UID of its StatefulSet, which a pod remembers after the set has gone. */
function setUidOf({ set, pod }: Member): string | undefined {
  const owner = pod && controllerOf(pod);
  return set?.metadata.uid ?? (owner?.kind === 'StatefulSet' ? owner.uid : undefined);
}

/**
 * A scale-down and a scale-up between two looks leave a new pod and two more generations. So do two other edits and a
 * restart, and then the next request merely drains again.
 */
function unseenReturn(
  { set, pod }: Member,
  { phase, origin, lastRequest, proofUids }: DrainStatus,
): string | undefined {
  if (phase !== 'Drained' || origin !== 'Denial' || lastRequest?.generation === undefined) return undefined;
  const edits = (set?.metadata.generation ?? 0) - lastRequest.generation;
  return edits >= 2 && pod && !proofUids?.includes(pod.metadata.uid)
    ? 'the set was scaled down and up again'
    : undefined;
}

/** Empties a member of an OpenSearch or Elasticsearch cluster by excluding it from shard allocation. */
export class OpenSearchDrainer implements Drainer {
  private readonly client: KubeClient;
  private readonly policy: PolicySource;
  private readonly clusters: Clusters;
  private readonly exclusions = new Exclusions();

  constructor({ policy, ...wiring }: ConnectionDeps & { policy: PolicySource }) {
    this.client = wiring.client;
    this.policy = policy;
    this.clusters = new Clusters(wiring);
  }

  get pollMs(): number {
    return this.clusters.restMs;
  }

  async observe({ spec, status = {} }: Drain): Promise<Sighting | undefined> {
    const mark = this.clusters.mark();
    const member = await readMember(this.client, spec.target);
    const { pod } = member;
    const { exclusion, lastRequest } = status;
    const uid = setUidOf(member) ?? (pod ? undefined : status.uid);
    if (uid === undefined) return undefined;
    const seen = { uid, marked: exclusion !== undefined || hasProof(pod), holder: this.holderOf(pod) };

    if (isWanted(member)) {
      const evicted = lastRequest?.podUid;
      if (evicted === undefined) return { ...seen, leaving: false, revoked: unseenReturn(member, status) };
      return pod && pod.metadata.uid !== evicted ? undefined : { ...seen, leaving: !pod || isTerminating(pod) };
    }
    if (pod) return { ...seen, leaving: true };
    // Its process can outlive its pod, and would be given shards the moment that the exclusion was lifted.
    const view = exclusion && (await this.recordedView(member.namespace, exclusion, mark));
    return view?.nodes.some(({ id }) => id === exclusion?.nodeId) ? { ...seen, leaving: true } : undefined;
  }

  async isEmpty(target: Target): Promise<boolean> {
    const mark = this.clusters.mark();
    const member = await readMember(this.client, target);
    const view = await this.clusters.view(addressOf(this.policy(), member), mark);
    return clusterBlockers(view, member).length === 0 && dataBlockers(view, member).length === 0;
  }

  drain(job: Job): Promise<void> {
    const { client, policy, clusters, exclusions } = this;
    return new MemberDrain({ client, policy, clusters, exclusions }, job).run();
  }

  /** A member whose Drain says Proceed goes as it is. */
  conclude(): Promise<void> {
    return Promise.resolve();
  }

  async verify({ spec, status }: Drain, outcome: Outcome): Promise<Verification> {
    const mark = this.clusters.mark();
    const member = await readMember(this.client, spec.target);
    const found = { uid: setUidOf(member), holder: this.holderOf(member.pod) };
    if (outcome === 'TimedOut' || found.uid === undefined) return { ...found, blockers: [] };
    const view = await this.clusters.view(addressOf(this.policy(), member, status?.exclusion), mark);
    return { ...found, blockers: completionBlockers(view, member, status?.exclusion) };
  }

  async stillBlocked({ spec, status }: Drain): Promise<boolean> {
    const member = await readMember(this.client, spec.target);
    const view = await this.clusters.view(addressOf(this.policy(), member));
    if (clusterBlockers(view, member).length > 0) return true;
    const node = nodeOf(view, member.name);
    if (!node || !status?.blockers?.some(({ reason }) => reason === 'ShardsCannotMove')) return false;
    return (await explainStuck(view.connection, node, EXPLAINED_SHARDS)) !== undefined;
  }

  async undo({ spec: { target }, status }: Drain): Promise<void> {
    const { namespace = '', name } = target;
    await retryConflicts(async () => {
      const pod = await this.client.get(PODS, { namespace, name });
      if (hasProof(pod)) await this.stamp(pod, null);
    }).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
    const exclusion = status?.exclusion;
    if (!exclusion?.scopes.length) return;
    const view = await this.recordedView(namespace, exclusion);
    if (view) await this.exclusions.remove(view, exclusion);
  }

  /** Nothing if the cluster, or the Secrets that open it, went with the namespace: no retry would ever reach it. */
  private async recordedView(namespace: string, exclusion: Exclusion, mark?: number): Promise<View | undefined> {
    try {
      return await this.clusters.view(recordedAddress(this.policy(), namespace, exclusion), mark);
    } catch (error) {
      if (await this.client.get(NAMESPACES, { name: namespace })) throw error;
      return undefined;
    }
  }

  private holderOf(pod: Pod | undefined): Holder | undefined {
    return pod && { object: pod, stamp: (proof) => this.stamp(pod, proof) };
  }

  private async stamp(pod: Pod, proof: string | null): Promise<void> {
    await this.client.patch(PODS, pod, { metadata: { annotations: { [PROOF_ANNOTATION]: proof } } });
  }
}
