import { sortBy } from 'es-toolkit';
import { z } from 'zod';
import { getOrInsert } from '../../../api/map.js';
import { firstFew, plain } from '../../../api/text.js';
import type { Connection } from './connection.js';
import type { ClusterNode, Shard } from './view.js';

const EXPLAIN_PATH = `/_cluster/allocation/explain?filter_path=${[
  'current_state',
  'node_allocation_decisions.node_name',
  'node_allocation_decisions.node_decision',
  'node_allocation_decisions.deciders',
].join(',')}`;

const explainReply = z.object({
  current_state: z.string(),
  node_allocation_decisions: z
    .array(
      z.object({
        node_name: z.string(),
        node_decision: z.string(),
        deciders: z.array(z.object({ decider: z.string(), decision: z.string(), explanation: z.string() })).default([]),
      }),
    )
    .default([]),
});

const SHOWN_CAUSES = 3;

/** Why no other node can take the shard, or nothing if one can. */
async function whyStuck(connection: Connection, node: ClusterNode, one: Shard): Promise<string | undefined> {
  const { index, shard, primary } = one;
  const body = { index, shard, primary, current_node: node.id };
  const reply = await connection.call('POST', EXPLAIN_PATH, explainReply, body);
  const others = sortBy(reply.node_allocation_decisions, ['node_name']);
  if (reply.current_state !== 'started' || others.some(({ node_decision }) => node_decision !== 'no')) return undefined;

  const stuck = `Shard ${shard} of index ${index} has nowhere to go`;
  if (others.length === 0) return `${stuck}: the cluster has no other data node. Add one, or delete the index.`;
  const causes = new Map<string, { nodes: string[]; explanation: string }>();
  for (const { node_name, deciders } of others) {
    for (const { decider, explanation } of deciders.filter(({ decision }) => decision === 'NO')) {
      getOrInsert(causes, decider, () => ({ nodes: [], explanation })).nodes.push(node_name);
    }
  }
  const disabled = causes.get('enable');
  if (disabled) {
    const cause =
      'An operator sets that for a rolling restart, and a refused scale-down can keep it from setting it back';
    const remedy = 'set cluster.routing.allocation.enable to null in the transient and the persistent settings';
    return `${stuck}: ${plain(disabled.explanation, 120)}. To go on, ${remedy}. ${cause}.`;
  }
  const refusals = [...causes]
    .slice(0, SHOWN_CAUSES)
    .map(([decider, { nodes, explanation }]) => `${firstFew(nodes)} (${decider}): ${plain(explanation, 200)}`);
  return `${stuck}. Add a data node, lower the index's replicas or lift the rule. Refused by ${refusals.join('; ')}`;
}

/** Asks about the node's first few shards that are not moving, always the same ones, and explains the first that is stuck. */
export async function explainStuck(
  connection: Connection,
  node: ClusterNode,
  few: number,
): Promise<string | undefined> {
  const stationary = node.shards.filter(({ moving }) => !moving);
  for (const shard of sortBy(stationary, ['index', 'shard']).slice(0, few)) {
    const why = await whyStuck(connection, node, shard);
    if (why) return why;
  }
  return undefined;
}
