// What the removal rules and the pauses say now, worked out as the gate does.
import { describePause, type DrainPause, isInForce, pauseOf } from '../../api/pause.js';
import type { Policy } from '../../api/policy.js';
import { bindsEverybody, type RemovalRule, selects } from '../../api/removal-rule.js';
import { contentOf, type Reservation, RESERVATION_SET_NAME } from '../../api/reservation.js';
import { settingsFor } from '../../api/settings.js';
import type { ClusterRef } from '../../api/target.js';
import { firstFew } from '../../api/text.js';
import { deadAt } from '../../drainers/node/dead.js';
import { clusterKey } from '../../kube/clusters.js';
import { type Node, PAUSES, RESERVATION_SETS } from '../../kube/resources.js';
import type { Refusal } from '../../requests/rules/first-step.js';
import {
  type ClusterCount,
  type Leaving,
  recentRemovals,
  refusalBy,
  stayingNodes,
} from '../../requests/rules/limits.js';
import { type Connection, unlessUnavailable } from './connection.js';
import type { PlannedNode, RuleView } from './results.js';

function requestersOf(rule: RemovalRule): string[] | undefined {
  return bindsEverybody(rule) ? undefined : [...(rule.requesters?.users ?? []), ...(rule.requesters?.groups ?? [])];
}

export class RemovalLimits {
  private constructor(
    private readonly policy: Policy,
    readonly pauses: readonly DrainPause[],
    private readonly reservations: readonly Reservation[],
    private readonly now: number,
  ) {}

  static async read(connection: Connection, policy: Policy): Promise<RemovalLimits> {
    const { client } = connection;
    const pauses = await unlessUnavailable(connection, 'pauses', client.list(PAUSES));
    const reading = policy.removalRules.length > 0 && client.get(RESERVATION_SETS, { name: RESERVATION_SET_NAME });
    const stored = reading ? await unlessUnavailable(connection, 'the removals under way', reading) : undefined;
    return new RemovalLimits(policy, pauses?.items ?? [], contentOf(stored).reservations, client.clock.now());
  }

  /** `nodes` are all those of its cluster. Without them, the rules and the pauses are left out. */
  refusalsOf(
    leaving: Leaving,
    nodes: readonly Node[] | undefined,
    cluster: ClusterRef | undefined,
    localData: Refusal | undefined,
  ): PlannedNode['refusals'] {
    const refusals = [
      ...(nodes ? this.byRulesAndPauses(leaving, nodes, cluster) : []),
      ...(localData ? [{ reason: localData.reason, name: localData.name, message: localData.message }] : []),
    ];
    return refusals.length > 0 ? refusals : undefined;
  }

  private byRulesAndPauses(
    leaving: Leaving,
    nodes: readonly Node[],
    cluster: ClusterRef | undefined,
  ): NonNullable<PlannedNode['refusals']> {
    const inForce = this.pauses.filter((each) => isInForce(each, this.now));
    const pause = leaving.isDead ? undefined : pauseOf(inForce, leaving.node.metadata.labels ?? {});
    const counted = this.count(nodes, cluster);
    const byRules = this.policy.removalRules.flatMap((rule) => {
      const [message, requesters] = [refusalBy(rule, [leaving], counted)?.message, requestersOf(rule)];
      const whom = requesters ? ` It binds only ${firstFew(requesters)}.` : '';
      return message ? { reason: 'RemovalRule', name: rule.name, message: message + whom } : [];
    });
    const paused = pause && {
      reason: 'Paused',
      name: pause.metadata.name,
      message: `its drain and its removal are ${describePause(pause)}`,
    };
    return [...(paused ? [paused] : []), ...byRules];
  }

  /** For the Nodes of this cluster. */
  ruleViews(nodes: readonly Node[]): RuleView[] {
    const counted = this.count(nodes, undefined);
    return this.policy.removalRules.map((rule) => {
      const selected = nodes.filter(({ metadata }) => selects(rule, metadata.labels));
      const messages = selected.flatMap(
        (node) => refusalBy(rule, [{ node, isDead: this.isDead(node) }], counted)?.message ?? [],
      );
      return {
        name: rule.name,
        requesters: requestersOf(rule),
        readyNodes: stayingNodes(rule, counted).length,
        recentRemovals: rule.maxRemovals && recentRemovals(rule, counted).length,
        refusedNodes: messages.length,
        message: messages[0],
      };
    });
  }

  private count(nodes: readonly Node[], cluster: ClusterRef | undefined): ClusterCount {
    const reservations = this.reservations.filter((each) => clusterKey(each.cluster) === clusterKey(cluster));
    return { nodes, reservations, now: this.now };
  }

  private isDead(node: Node): boolean {
    return deadAt(node, settingsFor(this.policy, node.metadata.labels ?? {}).deadNodeAfter) <= this.now;
  }
}
