// Reads a cluster. Only the pods of guarded sets are asked, never an address that a reply names.
import { isDeepStrictEqual } from 'node:util';
import { uniqBy } from 'es-toolkit';
import pLimit from 'p-limit';
import { blocked, BlockedError, type Blocker } from '../../../api/blocker.js';
import { isTerminating } from '../../../api/object.js';
import { guardOf } from '../../../api/settings.js';
import { isWanted, type Member, parseMemberName, subjectOf } from '../../../kube/members.js';
import type { Departure } from '../../backend.js';
import type { BackendDeps } from '../deps.js';
import { ipOf, type Peer, readPeers } from '../peers.js';
import { type AtomicMigrations, readMigrations } from './atomic-migration.js';
import { type Connector, connectorFor } from './connection.js';
import { type Info, parseInfo, parseNodeTable, type SlotMarker, slotsIn, type TableEntry } from './replies.js';

const CONCURRENT_NODES = 64;

/** What a node says of itself. Others may not have heard of it yet. */
export interface Node {
  peer: Member;
  id: string;
  primaryId?: string;
  slots: number[];
  markers: SlotMarker[];
  /** All the nodes that it knows, as it sees them. */
  table: TableEntry[];
  info: Info;
  migrations?: AtomicMigrations;
}

export interface SilentPeer {
  peer: Member;
  blocker: Blocker;
}

/** One poll of all the pods that have the same endpoint. They may form more than one cluster. */
export interface Survey {
  connector: Connector;
  peers: Peer[];
  nodes: Node[];
  silent: SilentPeer[];
}

/** The part of a survey that is one member's cluster. */
export interface Cluster extends Survey {
  /** Missing if the member has no running pod. */
  own?: Node;
  /** The nodes that the others know, and that no pod has answered for. */
  absent: TableEntry[];
}

export async function readNode(connector: Connector, peer: Member): Promise<Node> {
  return connector.use(peer, async (connection) => {
    // In this order, a migration that is seen to have ended has also changed the table.
    const migrations = await readMigrations(connection);
    const [nodes, info] = await connection.read([['CLUSTER', 'NODES'], ['INFO']]);
    try {
      const table = parseNodeTable(nodes);
      const { id, primaryId, ranges, markers } = table.find(({ isMyself }) => isMyself) as TableEntry;
      // A replica shows the open slots and the migrations of its primary.
      const ownWork = primaryId ? { markers: [] } : { markers, migrations };
      return { peer, id, primaryId, slots: slotsIn(ranges), table, info: parseInfo(info), ...ownWork };
    } catch {
      const message = "Its reply to CLUSTER NODES or INFO is malformed. Check that the port is the server's own.";
      throw new BlockedError(blocked(subjectOf(peer), 'BadReply', message));
    }
  });
}

async function readOrExplain(connector: Connector, peer: Peer): Promise<Node | SilentPeer> {
  if (isWanted(peer) && isTerminating(peer.pod))
    return {
      peer,
      blocker: blocked(subjectOf(peer), 'Unreachable', 'Its pod is being replaced. Wait for the new one.'),
    };
  return readNode(connector, peer).catch((error: unknown) => {
    if (error instanceof BlockedError) return { peer, blocker: error.blocker };
    throw error;
  });
}

/** A cluster can span several StatefulSets, such as one for each shard. */
export function survey(deps: BackendDeps, { member, endpoint, afterPoll }: Departure<'valkey'>): Promise<Survey> {
  const key = ['valkey', member.namespace, parseMemberName(member.name)?.setName, endpoint];
  return deps.polls.share(key, afterPoll, async () => {
    const connector = await connectorFor(deps, member.namespace, endpoint);
    const peers = await readPeers(deps.client, member, (set) =>
      isDeepStrictEqual(guardOf(deps.policy(), set)?.valkey, endpoint),
    );
    const answers = await pLimit(CONCURRENT_NODES).map(peers, (peer) => readOrExplain(connector, peer));
    return {
      connector,
      peers,
      nodes: answers.filter((each) => 'id' in each),
      silent: answers.filter((each) => 'blocker' in each),
    };
  });
}

/** Throws if the member's pod runs and does not answer, or if no pod of its set does. */
export function clusterOf(all: Survey, member: Member): Cluster {
  const setOf = ({ name }: Member): string | undefined => parseMemberName(name)?.setName;
  const own = all.nodes.find(({ peer }) => peer.name === member.name);
  const silence = all.silent.find(({ peer }) => peer.name === member.name && ipOf(peer.pod));
  if (silence) throw new BlockedError(silence.blocker);
  const anchor = own ?? all.nodes.find(({ peer }) => setOf(peer) === setOf(member));
  if (!anchor) {
    const message = 'No pod of its StatefulSet answers, so nobody can say what it holds. Bring its pod back.';
    throw new BlockedError(blocked(subjectOf(member), 'Unreachable', message));
  }
  // A set grows while it is iterated over, so this also finds the nodes that only a known node knows.
  const nodes = new Set([anchor]);
  for (const { table } of nodes) {
    const known = new Set(table.map(({ id }) => id));
    for (const other of all.nodes)
      if (known.has(other.id) || other.table.some(({ id }) => id === anchor.id)) nodes.add(other);
  }
  const answered = new Set([...nodes].map(({ id }) => id));
  const entries = [...nodes].filter((node) => node !== own).flatMap(({ table }) => table);
  const absent = uniqBy(
    entries.filter(({ id }) => !answered.has(id)),
    ({ id }) => id,
  );
  return { ...all, nodes: all.nodes.filter((node) => nodes.has(node)), own, absent };
}

/** The node itself, or its primary if it has become a replica. */
export function primaryOf({ nodes }: Cluster, nodeId: string): Node | undefined {
  const node = nodes.find(({ id }) => id === nodeId);
  return node?.primaryId ? nodes.find(({ id }) => id === node.primaryId) : node;
}
