// Reads what `whyRefused` needs with the caller's own rights, and words its answers for `plan` and `status`.
import type { Drain } from '../../api/drain.js';
import { type DrainPause, isInForce } from '../../api/pause.js';
import type { Policy } from '../../api/policy.js';
import { bindsEverybody, type RemovalRule } from '../../api/removal-rule.js';
import { contentOf, countOf, type Reservation, RESERVATION_SET_NAME } from '../../api/reservation.js';
import { firstFew } from '../../api/text.js';
import { clusterKey } from '../../kube/clusters.js';
import { type Node, PAUSES, RESERVATION_SETS } from '../../kube/resources.js';
import { asVictim, type Victim } from '../../requests/removal.js';
import { NodeCounts } from '../../rules/limits.js';
import { byRule, isEnforced, type ObservedState, type Refusal, whyRefused } from '../../rules/why-refused.js';
import type { PlannedNode, RuleView } from '../terminal/results.js';
import { type Connection, unlessUnavailable } from './connection.js';

function requestersOf(rule: RemovalRule): string[] | undefined {
  return bindsEverybody(rule) ? undefined : [...(rule.requesters?.users ?? []), ...(rule.requesters?.groups ?? [])];
}

export class RemovalLimits {
  private readonly state: ObservedState;
  /** By cluster. */
  private readonly nodes = new Map<string, readonly Node[]>();

  private constructor(
    policy: Policy,
    /** Also those that have run out. */
    readonly pauses: readonly DrainPause[],
    reservations: readonly Reservation[],
    drains: ReadonlyMap<string, Drain>,
    now: number,
  ) {
    const counts = new NodeCounts(reservations, (cluster) =>
      Promise.resolve(this.nodes.get(clusterKey(cluster)) ?? []),
    );
    this.state = { policy, pauses: pauses.filter((each) => isInForce(each, now)), drains, counts, now };
  }

  /** `drains` are by name. Without them, no roll is seen. */
  static async read(
    connection: Connection,
    policy: Policy,
    drains: ReadonlyMap<string, Drain> = new Map(),
  ): Promise<RemovalLimits> {
    const { client } = connection;
    const pauses = (await unlessUnavailable(connection, 'pauses', client.list(PAUSES)))?.items ?? [];
    const reading = policy.removalRules.length > 0 && client.get(RESERVATION_SETS, { name: RESERVATION_SET_NAME });
    const stored = reading ? await unlessUnavailable(connection, 'the removals under way', reading) : undefined;
    return new RemovalLimits(policy, pauses, contentOf(stored).reservations, drains, client.clock.now());
  }

  /** `nodes` are all those of its cluster. Without them, the rules and the pauses are left out. */
  async refusalsOf(
    victim: Victim,
    nodes: readonly Node[] | undefined,
    localData: Refusal | undefined,
  ): Promise<PlannedNode['refusals']> {
    this.nodes.set(clusterKey(victim.target.cluster), nodes ?? []);
    const refusals = [];
    for await (const refusal of whyRefused(nodes ? [victim] : [], this.state, () => localData))
      refusals.push({ reason: refusal.reason, name: refusal.name, message: this.describe(refusal, victim) });
    return refusals.length > 0 ? refusals : undefined;
  }

  /** For the Nodes of this cluster. */
  ruleViews(nodes: readonly Node[]): Promise<RuleView[]> {
    const { policy, counts, now } = this.state;
    this.nodes.set(clusterKey(undefined), nodes);
    const victims = nodes.map((node) => asVictim(node));
    const viewOf = async (rule: RemovalRule): Promise<RuleView> => {
      const answers = await Promise.all(victims.map((victim) => byRule(rule, [victim], this.state)));
      const refusals = answers.filter((refusal) => refusal !== undefined);
      return {
        name: rule.name,
        requesters: requestersOf(rule),
        readyNodes: (await counts.staying(rule)).uids.size,
        recentRemovals: rule.maxRemovals && countOf(counts.recentRemovals(rule, now)),
        refusedNodes: refusals.length,
        message: refusals[0]?.message,
      };
    };
    return Promise.all(policy.removalRules.map(viewOf));
  }

  private describe({ reason, name, message }: Refusal, victim: Victim): string {
    const { policy } = this.state;
    const rule = reason === 'RemovalRule' ? policy.removalRules.find((each) => each.name === name) : undefined;
    const requesters = rule && requestersOf(rule);
    const whom = requesters ? ` It binds only ${firstFew(requesters)}.` : '';
    return message + whom + (isEnforced(victim, policy) ? '' : ' (In Audit mode the removal passes all the same.)');
  }
}
