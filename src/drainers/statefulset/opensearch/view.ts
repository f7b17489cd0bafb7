import { once } from 'es-toolkit';
import { z } from 'zod';
import { largeArray, largeRecord } from '../../../api/json.js';
import type { Connection } from './connection.js';
import { type Lists, readLists } from './exclusion-list.js';
import { readVoting, type Voting } from './voting.js';

export interface Shard {
  index: string;
  shard: number;
  primary: boolean;
  /** Moving to or from the node, or recovering on it. */
  moving: boolean;
}

export interface ClusterNode {
  id: string;
  name: string;
  /** A relocating shard is on both of its nodes. */
  shards: Shard[];
}

/** What one poll saw of a cluster. */
export interface View {
  connection: Connection;
  uuid: string;
  nodes: ClusterNode[];
  red: boolean;
  lists: Lists;
  /** Read at the first call, since it matters only for a member that holds no shard. */
  voting: () => Promise<Voting>;
}

const COPY_FIELDS = ['state', 'primary', 'node', 'relocating_node', 'recovery_source.type'];
const STATE_PATH = `/_cluster/state/nodes,routing_table?expand_wildcards=all&filter_path=${[
  'cluster_uuid',
  'nodes.*.name',
  ...COPY_FIELDS.map((field) => `routing_table.indices.*.shards.*.${field}`),
].join(',')}`;

const copy = z.object({
  state: z.enum(['STARTED', 'RELOCATING', 'INITIALIZING', 'UNASSIGNED']),
  primary: z.boolean(),
  node: z.string().nullish(),
  relocating_node: z.string().nullish(),
  recovery_source: z.object({ type: z.string() }).optional(),
});
const stateReply = z.object({
  cluster_uuid: z.string(),
  // A node's ID is written to the exclusion setting, where a comma is a separator and an asterisk a wildcard.
  nodes: largeRecord(z.object({ name: z.string() }), z.string().regex(/^[\w-]+$/)),
  // filter_path leaves this out if the cluster has no index.
  routing_table: z.object({ indices: largeRecord(z.object({ shards: largeRecord(largeArray(copy)) })) }).optional(),
});

const healthReply = z.object({
  status: z.enum(['green', 'yellow', 'red']),
  number_of_nodes: z.int().min(1),
  active_shards: z.int(),
  initializing_shards: z.int(),
  unassigned_shards: z.int(),
});
const HEALTH_PATH = `/_cluster/health?expand_wildcards=all&filter_path=${Object.keys(healthReply.shape).join(',')}`;

/** The health and the routing table also disagree when an index or a node changes between the two reads, so retry. */
const TRIES = 3;

/** The sources of a primary that is being created, and so has no data of its own to lose. */
const NEW_SHARD_SOURCES = ['EMPTY_STORE', 'SNAPSHOT', 'LOCAL_SHARDS'];

function isLost({ primary, state, recovery_source }: z.infer<typeof copy>): boolean {
  const active = state === 'STARTED' || state === 'RELOCATING';
  return primary && !active && !NEW_SHARD_SOURCES.includes(recovery_source?.type ?? '');
}

/** Returns undefined if the routing table is incomplete, because a shard that it leaves out could be on any node. */
function shardsByNode(
  state: z.infer<typeof stateReply>,
  health: z.infer<typeof healthReply>,
): Pick<View, 'nodes' | 'red'> | undefined {
  const nodes = new Map(Object.entries(state.nodes).map(([id, { name }]) => [id, { id, name, shards: [] as Shard[] }]));
  let red = health.status === 'red';
  let copies = 0;
  for (const [index, { shards }] of Object.entries(state.routing_table?.indices ?? {})) {
    for (const [number, group] of Object.entries(shards)) {
      for (const shardCopy of group) {
        copies++;
        // The health was read at another instant, perhaps before a member left with this primary.
        red ||= isLost(shardCopy);
        if (shardCopy.state === 'UNASSIGNED') continue;
        const shard = {
          index,
          shard: Number(number),
          primary: shardCopy.primary,
          moving: shardCopy.state !== 'STARTED',
        };
        const nodeIds =
          shardCopy.state === 'RELOCATING' ? [shardCopy.node, shardCopy.relocating_node] : [shardCopy.node];
        for (const id of nodeIds) {
          const node = nodes.get(id ?? '');
          if (!node) return undefined;
          node.shards.push(shard);
        }
      }
    }
  }
  const counted = health.active_shards + health.initializing_shards + health.unassigned_shards;
  const isComplete = copies === counted && nodes.size === health.number_of_nodes;
  return isComplete ? { nodes: [...nodes.values()], red } : undefined;
}

export async function readView(connection: Connection): Promise<View> {
  // The exclusions are read first. A node that is seen excluded and then empty stays empty, whereas one that is seen
  // empty and then excluded may have received a shard in between.
  const lists = await readLists(connection);
  const voting = once(() => readVoting(connection));
  for (let tries = 0; tries < TRIES; tries++) {
    const health = await connection.call('GET', HEALTH_PATH, healthReply);
    const state = await connection.call('GET', STATE_PATH, stateReply);
    const allocation = shardsByNode(state, health);
    if (allocation) return { connection, uuid: state.cluster_uuid, lists, voting, ...allocation };
  }
  throw connection.blockedError(
    'BadReply',
    'The routing table lacks shards or nodes that the cluster health counts. Check that the user may see every index, and that the url leads to one cluster only.',
  );
}
