import { poolOf, type Settings, unavailableLimit } from '../api/settings.js';
import type { KubeClient } from './client.js';
import { type Node, NODES } from './resources.js';

/** How many nodes with these settings may be unavailable at once. For the gate, which does not watch Nodes. */
export async function readUnavailableLimit(client: KubeClient, settings: Settings): Promise<number> {
  const { pool } = settings;
  const ofCluster = unavailableLimit(settings.maxUnavailable, await client.count(NODES));
  if (typeof pool?.maxUnavailable !== 'string') return Math.min(ofCluster, pool?.maxUnavailable ?? Infinity);
  const { items } = await client.list(NODES, {}, ({ metadata }): Node => ({ metadata }));
  const inPool = items.filter(({ metadata }) => poolOf(settings, metadata.labels ?? {}) === pool);
  return Math.min(ofCluster, unavailableLimit(pool.maxUnavailable, inPool.length));
}
