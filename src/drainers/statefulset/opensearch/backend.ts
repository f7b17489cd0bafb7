import { BlockedError, type Blocker } from '../../../api/blocker.js';
import { isTerminating } from '../../../api/object.js';
import { isWanted, type Member, readMember } from '../../../kube/members.js';
import type { Backend, Departure, MemberTask, RecordedDeparture } from '../../backend.js';
import type { BackendDeps } from '../deps.js';
import { allocationBlockers, clusterBlockers, dataBlockers, nodeOf, votingBlockers } from './condition.js';
import { recordedAddress } from './connection.js';
import { EXCLUDE_SETTING } from './exclusion-list.js';
import { Exclusions } from './exclusions.js';
import { explainStuck } from './explanation.js';
import { fields, type Exclusion, type OpenSearchEndpoint } from './fields.js';
import { MemberDrain } from './member-drain.js';
import { Poller } from './poller.js';
import type { View } from './view.js';
import { VOTING_EXCLUSIONS_PATH } from './voting.js';

/** How many shards are asked about before a failed drain is tried again. */
const EXPLAINED_SHARDS = 5;

async function holdsNothing(view: View, member: Member): Promise<boolean> {
  return dataBlockers(view, member).length === 0 && (await votingBlockers(view, member)).length === 0;
}

/** Empties a member of an OpenSearch or Elasticsearch cluster by excluding it from shard allocation. */
export class OpenSearchBackend implements Backend<'opensearch'> {
  static readonly fields = fields;
  private readonly poller: Poller;
  private readonly exclusions = new Exclusions();

  constructor(private readonly deps: BackendDeps) {
    this.poller = new Poller(deps);
  }

  get pollMs(): number {
    return this.poller.pollMs;
  }

  async isEmpty(departure: Departure<'opensearch'>): Promise<boolean> {
    const { member } = departure;
    const view = await this.view(departure);
    return clusterBlockers(view, member).length === 0 && (await holdsNothing(view, member));
  }

  async undrained(members: readonly Member[], endpoint: OpenSearchEndpoint): Promise<Member[]> {
    const [first] = members;
    if (!first) return [];
    const view = await this.poller.view({ namespace: first.namespace, endpoint });
    const [doubt] = clusterBlockers(view, first);
    if (doubt) throw new BlockedError(doubt);
    const areEmpty = await Promise.all(members.map((member) => holdsNothing(view, member)));
    return members.filter((_, index) => !areEmpty[index]);
  }

  drain(task: MemberTask<'opensearch'>): Promise<void> {
    const { deps, poller, exclusions } = this;
    return new MemberDrain({ ...deps, poller, exclusions, lift: this.lift.bind(this) }, task).run();
  }

  async completionBlockers(departure: Departure<'opensearch'>): Promise<Blocker[]> {
    const { member, state, isEviction } = departure;
    const view = await this.view(departure);
    const blockers = allocationBlockers(view, member, state);
    // An evicted manager comes back, so it keeps its vote as it does through a restart.
    return blockers.length > 0 || isEviction ? blockers : votingBlockers(view, member);
  }

  async blockersCleared(departure: Departure<'opensearch'>, blockers: readonly Blocker[]): Promise<boolean> {
    const { member } = departure;
    const view = await this.view(departure);
    if (clusterBlockers(view, member).length > 0) return false;
    const node = nodeOf(view, member.name);
    const reasons = blockers.map(({ reason }) => reason);
    if (!node?.shards.length) return !reasons.includes('StillVoting') || holdsNothing(view, member);
    if (reasons.includes('ShardsCannotMove')) {
      return (await explainStuck(view.connection, node, EXPLAINED_SHARDS)) === undefined;
    }
    // The cluster answers and is healthy now. No read can show that it would move shards faster, or accept a write.
    const mayRecur = ['DataRemaining', 'NotExcluded', 'WriteRefused'];
    return reasons.some((reason) => !mayRecur.includes(reason)) && !reasons.includes('WriteRefused');
  }

  /** Its process would be given data the moment that the exclusion was lifted. */
  async isRunning({ member, state, afterPoll }: RecordedDeparture<'opensearch'>): Promise<boolean> {
    const view = await this.poller.view(recordedAddress(this.deps.policy(), member.namespace, state), afterPoll);
    return view.nodes.some(({ id }) => id === state.nodeId);
  }

  async undo({ member, state }: RecordedDeparture<'opensearch'>): Promise<undefined> {
    await this.lift(member.namespace, state);
  }

  /** The ID lives on the volume, so an exclusion that stayed would come back with a scale-up. */
  cleanUp(departure: RecordedDeparture<'opensearch'>): Promise<void> {
    return this.undo(departure);
  }

  manualSteps({ state: { nodeId, scopes, endpoint, voting } }: RecordedDeparture<'opensearch'>): string {
    const url = endpoint.url.replace(/\/+$/, '');
    const body = JSON.stringify(Object.fromEntries(scopes.map((scope) => [scope, { [EXCLUDE_SETTING]: null }])));
    const commands = [
      `curl -X PUT ${url}/_cluster/settings --json '${body}'`,
      ...(voting ? [`curl -X DELETE '${url}${VOTING_EXCLUSIONS_PATH}?wait_for_removal=false'`] : []),
    ];
    return `To lift the exclusion of ${nodeId}, with any other IDs of that list in place of null, run: ${commands.join('; ')}`;
  }

  private view({ member: { namespace }, endpoint, afterPoll }: Departure<'opensearch'>): Promise<View> {
    return this.poller.view({ namespace, endpoint }, afterPoll);
  }

  private async lift(namespace: string, exclusion: Exclusion): Promise<void> {
    const { client, policy } = this.deps;
    if (exclusion.scopes.length === 0 && !exclusion.voting) return;
    const view = await this.poller.view(recordedAddress(policy(), namespace, exclusion));
    await this.exclusions.remove(view, exclusion);
    if (!exclusion.voting) return;
    await this.exclusions.restoreVote(view, exclusion.nodeId, async (name) => {
      const other = await readMember(client, { kind: 'Pod', namespace, name });
      return isTerminating(other.pod) || (other.set !== undefined && !isWanted(other));
    });
  }
}
