import { BlockedError, type Blocker } from '../../../api/blocker.js';
import type { Exclusion } from '../../../api/drain.js';
import type { Member } from '../../../kube/members.js';
import type { PolicySource } from '../../../kube/policy-source.js';
import { NAMESPACES } from '../../../kube/resources.js';
import type { Backend } from '../../backend.js';
import type { DrainTask } from '../../drainer.js';
import { clusterBlockers, completionBlockers, dataBlockers, nodeOf } from './condition.js';
import { addressOf, type ConnectionDeps, recordedAddress } from './connection.js';
import { Exclusions } from './exclusions.js';
import { explainStuck } from './explanation.js';
import { MemberDrain } from './member-drain.js';
import { Poller } from './poller.js';
import type { View } from './view.js';

/** How many shards are asked about before a failed drain is tried again. */
const EXPLAINED_SHARDS = 5;

/** Empties a member of an OpenSearch or Elasticsearch cluster by excluding it from shard allocation. */
export class OpenSearchBackend implements Backend {
  private readonly poller: Poller;
  private readonly exclusions = new Exclusions();

  constructor(private readonly deps: ConnectionDeps & { policy: PolicySource }) {
    this.poller = new Poller(deps);
  }

  get pollMs(): number {
    return this.poller.pollMs;
  }

  get lastPoll(): number {
    return this.poller.lastPoll;
  }

  async isEmpty(member: Member, afterPoll: number): Promise<boolean> {
    const view = await this.poller.view(addressOf(this.deps.policy(), member), afterPoll);
    return clusterBlockers(view, member).length === 0 && dataBlockers(view, member).length === 0;
  }

  async holdingData(members: readonly Member[]): Promise<Member[]> {
    const [first] = members;
    if (!first) return [];
    const view = await this.poller.view(addressOf(this.deps.policy(), first));
    const [doubt] = clusterBlockers(view, first);
    if (doubt) throw new BlockedError(doubt);
    return members.filter((member) => dataBlockers(view, member).length > 0);
  }

  moveData(task: DrainTask): Promise<void> {
    return new MemberDrain({ ...this.deps, poller: this.poller, exclusions: this.exclusions }, task).run();
  }

  async completionBlockers(member: Member, exclusion: Exclusion | undefined, afterPoll: number): Promise<Blocker[]> {
    const view = await this.poller.view(addressOf(this.deps.policy(), member, exclusion), afterPoll);
    return completionBlockers(view, member, exclusion);
  }

  async blockersCleared(member: Member, blockers: readonly Blocker[]): Promise<boolean> {
    const view = await this.poller.view(addressOf(this.deps.policy(), member));
    if (clusterBlockers(view, member).length > 0) return false;
    const node = nodeOf(view, member.name);
    if (!node?.shards.length) return true;
    const reasons = blockers.map(({ reason }) => reason);
    if (reasons.includes('ShardsCannotMove')) {
      return (await explainStuck(view.connection, node, EXPLAINED_SHARDS)) === undefined;
    }
    // The cluster answers and is healthy now. No read can show that it would move shards faster, or accept a write.
    const mayRecur = ['DataRemaining', 'NotExcluded', 'WriteRefused'];
    return reasons.some((reason) => !mayRecur.includes(reason)) && !reasons.includes('WriteRefused');
  }

  async isRunning(namespace: string, exclusion: Exclusion, afterPoll: number): Promise<boolean> {
    const view = await this.recordedView(namespace, exclusion, afterPoll);
    return view?.nodes.some(({ id }) => id === exclusion.nodeId) ?? false;
  }

  async liftExclusion(namespace: string, exclusion: Exclusion): Promise<void> {
    if (exclusion.scopes.length === 0) return;
    const view = await this.recordedView(namespace, exclusion);
    if (view) await this.exclusions.remove(view, exclusion);
  }

  /** Nothing if the cluster, or the Secrets that open it, went with the namespace: no retry would ever reach it. */
  private async recordedView(namespace: string, exclusion: Exclusion, afterPoll?: number): Promise<View | undefined> {
    try {
      return await this.poller.view(recordedAddress(this.deps.policy(), namespace, exclusion), afterPoll);
    } catch (error) {
      if (await this.deps.client.get(NAMESPACES, { name: namespace })) throw error;
      return undefined;
    }
  }
}
