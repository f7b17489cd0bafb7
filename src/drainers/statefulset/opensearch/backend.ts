import type { OpenSearchEndpoint } from '../../../api/backends.js';
import { BlockedError, type Blocker } from '../../../api/blocker.js';
import type { Member } from '../../../kube/members.js';
import type { Backend, Departure, MemberTask, RecordedDeparture } from '../../backend.js';
import type { BackendDeps } from '../deps.js';
import { clusterBlockers, completionBlockers, dataBlockers, nodeOf } from './condition.js';
import { recordedAddress } from './connection.js';
import { EXCLUDE_SETTING } from './exclusion-list.js';
import { Exclusions } from './exclusions.js';
import { explainStuck } from './explanation.js';
import { MemberDrain } from './member-drain.js';
import { Poller } from './poller.js';
import type { View } from './view.js';

/** How many shards are asked about before a failed drain is tried again. */
const EXPLAINED_SHARDS = 5;

/** Empties a member of an OpenSearch or Elasticsearch cluster by excluding it from shard allocation. */
export class OpenSearchBackend implements Backend<'opensearch'> {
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
    return clusterBlockers(view, member).length === 0 && dataBlockers(view, member).length === 0;
  }

  async undrained(members: readonly Member[], endpoint: OpenSearchEndpoint): Promise<Member[]> {
    const [first] = members;
    if (!first) return [];
    const view = await this.poller.view({ namespace: first.namespace, endpoint });
    const [doubt] = clusterBlockers(view, first);
    if (doubt) throw new BlockedError(doubt);
    return members.filter((member) => dataBlockers(view, member).length > 0);
  }

  drain(task: MemberTask<'opensearch'>): Promise<void> {
    return new MemberDrain({ ...this.deps, poller: this.poller, exclusions: this.exclusions }, task).run();
  }

  async completionBlockers(departure: Departure<'opensearch'>): Promise<Blocker[]> {
    return completionBlockers(await this.view(departure), departure.member, departure.state);
  }

  async blockersCleared(departure: Departure<'opensearch'>, blockers: readonly Blocker[]): Promise<boolean> {
    const { member } = departure;
    const view = await this.view(departure);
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

  /** Its process would be given data the moment that the exclusion was lifted. */
  async isRunning(departure: RecordedDeparture<'opensearch'>): Promise<boolean> {
    const view = await this.recordedView(departure);
    return view.nodes.some(({ id }) => id === departure.state.nodeId);
  }

  async undo(departure: RecordedDeparture<'opensearch'>): Promise<undefined> {
    const { state } = departure;
    if (state.scopes.length > 0) await this.exclusions.remove(await this.recordedView(departure), state);
  }

  /** The ID lives on the volume, so an exclusion that stayed would come back with a scale-up. */
  cleanUp(departure: RecordedDeparture<'opensearch'>): Promise<void> {
    return this.undo(departure);
  }

  manualSteps({ state: { nodeId, scopes, endpoint } }: RecordedDeparture<'opensearch'>): string {
    const body = JSON.stringify(Object.fromEntries(scopes.map((scope) => [scope, { [EXCLUDE_SETTING]: null }])));
    const command = `curl -X PUT ${endpoint.url.replace(/\/+$/, '')}/_cluster/settings --json '${body}'`;
    return `To lift the exclusion of ${nodeId}, with any other IDs of that list in place of null, run: ${command}`;
  }

  private view({ member: { namespace }, endpoint, afterPoll }: Departure<'opensearch'>): Promise<View> {
    return this.poller.view({ namespace, endpoint }, afterPoll);
  }

  private recordedView({ member, state, afterPoll }: RecordedDeparture<'opensearch'>): Promise<View> {
    return this.poller.view(recordedAddress(this.deps.policy(), member.namespace, state), afterPoll);
  }
}
