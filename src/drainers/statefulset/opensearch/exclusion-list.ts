import { z } from 'zod';
import type { Connection } from './connection.js';
import type { Exclusion } from './fields.js';

/** By ID, because the OpenSearch operator rewrites the list of names. */
export const EXCLUDE_SETTING = 'cluster.routing.allocation.exclude._id';

type Scope = Exclusion['scopes'][number];
/** The excluded node IDs of each scope in which the setting exists. */
export type Lists = Partial<Record<Scope, string[]>>;
/** A node's ID, and the scopes into which draingate writes it. */
export type ExcludedNode = Pick<Exclusion, 'nodeId' | 'scopes'>;

/** Room for some 40,000 IDs. Splitting a longer one could take more memory than the replica has. */
const MAX_LIST_LENGTH = 1_000_000;

const list = z
  .object({ [EXCLUDE_SETTING]: z.union([z.string().max(MAX_LIST_LENGTH), z.array(z.string())]).optional() })
  .transform((settings) =>
    settings[EXCLUDE_SETTING]?.toString()
      .split(',')
      .map((id) => id.trim())
      .filter(Boolean),
  );
const settingsReply = z.object({ persistent: list, transient: list });
const acknowledgement = z.object({ acknowledged: z.boolean() });

export function readLists(connection: Connection): Promise<Lists> {
  return connection.call('GET', '/_cluster/settings?flat_settings=true', settingsReply);
}

/** Writes the given scopes, and nothing if there are none. */
export async function writeLists(
  connection: Connection,
  changes: Partial<Record<Scope, string | null>>,
): Promise<void> {
  const scopes = Object.entries(changes).map(([scope, value]) => [scope, { [EXCLUDE_SETTING]: value }] as const);
  if (scopes.length === 0) return;
  const { acknowledged } = await connection.call(
    'PUT',
    '/_cluster/settings',
    acknowledgement,
    Object.fromEntries(scopes),
  );
  if (!acknowledged) {
    throw connection.blockedError(
      'WriteRefused',
      'Not every node confirmed the change of settings. draingate keeps trying.',
    );
  }
}

/** A transient value, even an empty one, masks the persistent one. */
export function isExcluded({ persistent, transient }: Lists, nodeId: string): boolean {
  return (transient ?? persistent ?? []).includes(nodeId);
}

/** The scopes that still lack the ID: persistent, to outlive a restart of the cluster, and any that masks it. */
export function scopesLacking(lists: Lists, nodeId: string): Scope[] {
  const needed: Scope[] = lists.transient ? ['persistent', 'transient'] : ['persistent'];
  return needed.filter((scope) => !lists[scope]?.includes(nodeId));
}

/** An ID goes only into the scopes that its Drain has on record. */
export function adding(lists: Lists, nodes: readonly ExcludedNode[]): Partial<Record<Scope, string>> {
  const changes: Partial<Record<Scope, string>> = {};
  for (const scope of ['persistent', 'transient'] as const) {
    const ids = nodes
      .filter(({ nodeId, scopes }) => scopes.includes(scope) && scopesLacking(lists, nodeId).includes(scope))
      .map(({ nodeId }) => nodeId);
    if (ids.length > 0) changes[scope] = [...(lists[scope] ?? []), ...new Set(ids)].join(',');
  }
  return changes;
}

export function removing(lists: Lists, { nodeId, scopes }: ExcludedNode): Partial<Record<Scope, string | null>> {
  const changes: Partial<Record<Scope, string | null>> = {};
  for (const scope of scopes) {
    if (lists[scope]?.includes(nodeId)) changes[scope] = lists[scope].filter((id) => id !== nodeId).join(',') || null;
  }
  // Removing the transient setting would bring other people's masked exclusions into force.
  if (changes.transient === null && lists.persistent?.some((id) => id !== nodeId)) changes.transient = '';
  return changes;
}
