import type { Json } from '../../sandbox/client.js';
import type { Cluster } from '../cluster/cluster.js';
import { POOL_LABEL } from '../policies.js';

/**
 * The settings that have applied to a node or member since a true time: each state of the policy with each state of
 * the node's labels, because the two reach a replica by separate watches. `cluster` and `pool` hold the two limits.
 */
export function settingsSince(installation: Cluster, target: string, since: number): Json[] {
  const nodes = installation.world.clusterOf(target).store.statesSince(since, 'nodes', target);
  const labels = new Set(nodes.length > 0 ? nodes.map(({ metadata }) => metadata.labels?.[POOL_LABEL]) : [undefined]);
  return installation.store.statesSince(since, 'drainpolicies', 'default').flatMap(({ spec }) =>
    [...labels].map((label) => {
      const pool = spec.pools.find(({ name }) => name === label);
      return { ...spec, ...pool, cluster: spec, pool };
    }),
  );
}
