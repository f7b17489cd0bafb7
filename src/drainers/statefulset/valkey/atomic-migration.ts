// The migrations that the servers run by themselves, and roll back if they fail: since Valkey 9, and Redis 8.4.
import { chunk } from 'es-toolkit';
import type { Node } from './cluster.js';
import { type Connection, type Connector, ignoringRefusal } from './connection.js';
import { rangesOf } from './replies.js';

export interface Migration {
  id: string;
  sourceId: string;
  /** Until it is cancelled, Redis starts a failed one again, and refuses the old commands for its slots. */
  hasFailed: boolean;
}

export interface AtomicMigrations {
  dialect: 'Valkey' | 'Redis';
  /** Those of this node that have not ended. */
  unfinished: Migration[];
}

function recordsIn(reply: unknown): Record<string, string | undefined>[] {
  return (reply as unknown[][]).map(
    (fields) => Object.fromEntries(chunk(fields.map(String), 2)) as Record<string, string>,
  );
}

/** Nothing if the server has neither command, or draingate's user may not run it. */
export async function readMigrations(connection: Connection): Promise<AtomicMigrations | undefined> {
  const ofValkey = await connection.read([['CLUSTER', 'GETSLOTMIGRATIONS']]).catch(ignoringRefusal);
  if (ofValkey) {
    const unfinished = recordsIn(ofValkey[0])
      .filter(({ state = '' }) => !['success', 'failed', 'cancelled'].includes(state))
      .map(({ name = '', source_node = '' }) => ({ id: name, sourceId: source_node, hasFailed: false }));
    return { dialect: 'Valkey', unfinished };
  }
  const ofRedis = await connection.read([['CLUSTER', 'MIGRATION', 'STATUS', 'ALL']]).catch(ignoringRefusal);
  if (!ofRedis) return undefined;
  const unfinished = recordsIn(ofRedis[0])
    .filter(({ end_time }) => Number(end_time) <= 0)
    .map(({ id = '', source = '', state, retries }) => ({
      id,
      sourceId: source,
      hasFailed: state === 'failed' || retries !== '0',
    }));
  return { dialect: 'Redis', unfinished };
}

/** A server that refuses, as one with certain modules does, simply keeps its slots. */
export async function startMigration(
  connector: Connector,
  source: Node,
  target: Node,
  slots: readonly number[],
): Promise<void> {
  const ranges = rangesOf(slots).flat().map(String);
  const starting =
    source.migrations?.dialect === 'Valkey'
      ? connector.write(source.peer, [['CLUSTER', 'MIGRATESLOTS', 'SLOTSRANGE', ...ranges, 'NODE', target.id]])
      : connector.write(target.peer, [['CLUSTER', 'MIGRATION', 'IMPORT', ...ranges]]);
  await starting.catch(ignoringRefusal);
}

/** Valkey's are cancelled on their source, and Redis's on both ends. */
export async function cancelMigrations(connector: Connector, nodes: readonly Node[], source: Node): Promise<void> {
  for (const { id, peer, migrations } of nodes) {
    const ours = migrations?.unfinished.filter(({ sourceId }) => sourceId === source.id) ?? [];
    if (ours.length === 0) continue;
    if (migrations?.dialect === 'Redis')
      await connector.write(
        peer,
        ours.map((migration) => ['CLUSTER', 'MIGRATION', 'CANCEL', 'ID', migration.id]),
      );
    else if (migrations?.dialect === 'Valkey' && id === source.id)
      await connector.write(peer, [['CLUSTER', 'CANCELSLOTMIGRATIONS']]);
  }
}
