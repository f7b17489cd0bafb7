// Reads what `whyRefused` needs with the caller's own rights, and words its answers for `plan` and `status`.
import { type DrainPause, isInForce } from '../../api/pause.js';
import type { Policy } from '../../api/policy.js';
import { bindsEverybody, type RemovalRule, selects } from '../../api/removal-rule.js';
import { contentOf, RESERVATION_SET_NAME } from '../../api/reservation.js';
import { firstFew } from '../../api/text.js';
import { clusterKey } from '../../kube/clusters.js';
import { type Node, PAUSES, RESERVATION_SETS } from '../../kube/resources.js';
import type { Victim } from '../../requests/removal.js';
import { refusalBy } from '../../rules/limits.js';
import { ClusterView, type Facts, isDead, isEnforced, type Refusal, whyRefused } from '../../rules/why-refused.js';
import { type Connection, unlessUnavailable } from './connection.js';
import type { PlannedNode, RuleView } from '../terminal/results.js';

function requestersOf(rule: RemovalRule): string[] | undefined {
  return bindsEverybody(rule) ? undefined : [...(rule.requesters?.users ?? []), ...(rule.requesters?.groups ?? [])];
}

export class RemovalLimits {
  private readonly views = new Map<string, ClusterView>();

  private constructor(
    /** Also those that have run out. */
    readonly pauses: readonly DrainPause[],
    private readonly facts: Facts,
  ) {}

  static async read(connection: Connection, policy: Policy): Promise<RemovalLimits> {
    const { client } = connection;
    const pauses = (await unlessUnavailable(connection, 'pauses', client.list(PAUSES)))?.items ?? [];
    const reading = policy.removalRules.length > 0 && client.get(RESERVATION_SETS, { name: RESERVATION_SET_NAME });
    const stored = reading ? await unlessUnavailable(connection, 'the removals under way', reading) : undefined;
    const now = client.clock.now();
    const inForce = pauses.filter((each) => isInForce(each, now));
    return new RemovalLimits(pauses, { ...contentOf(stored), policy, pauses: inForce, now });
  }

  /** `nodes` are all those of its cluster. Without them, the rules and the pauses are left out. */
  async refusalsOf(
    victim: Victim,
    nodes: readonly Node[] | undefined,
    localData: Refusal | undefined,
  ): Promise<PlannedNode['refusals']> {
    const { cluster } = victim.target;
    const view =
      this.views.get(clusterKey(cluster)) ?? new ClusterView(this.facts, cluster, () => Promise.resolve(nodes ?? []));
    this.views.set(clusterKey(cluster), view);
    const refusals = [];
    for await (const refusal of whyRefused({ victims: nodes ? [victim] : [], localData: () => localData }, view))
      refusals.push({ reason: refusal.reason, name: refusal.name, message: this.describe(refusal, victim) });
    return refusals.length > 0 ? refusals : undefined;
  }

  /** For the Nodes of this cluster. */
  async ruleViews(nodes: readonly Node[]): Promise<RuleView[]> {
    const { policy, now } = this.facts;
    const counted = await new ClusterView(this.facts, undefined, () => Promise.resolve(nodes)).withNodes();
    const leaving = nodes.map((node) => ({ node, isDead: isDead({ object: node }, policy, now) }));
    return policy.removalRules.map((rule) => {
      const selected = leaving.filter(({ node }) => selects(rule, node.metadata.labels));
      const messages = selected.flatMap((each) => refusalBy(rule, [each], counted)?.message ?? []);
      return {
        name: rule.name,
        requesters: requestersOf(rule),
        readyNodes: counted.staying(rule).uids.size,
        recentRemovals: rule.maxRemovals && counted.recentRemovals(rule).length,
        refusedNodes: messages.length,
        message: messages[0],
      };
    });
  }

  private describe({ reason, name, message }: Refusal, victim: Victim): string {
    const { policy } = this.facts;
    const rule = reason === 'RemovalRule' ? policy.removalRules.find((each) => each.name === name) : undefined;
    const requesters = rule && requestersOf(rule);
    const whom = requesters ? ` It binds only ${firstFew(requesters)}.` : '';
    return message + whom + (isEnforced(victim, policy) ? '' : ' (In Audit mode the removal passes all the same.)');
  }
}
