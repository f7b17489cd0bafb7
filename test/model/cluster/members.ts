import type { World } from '../world.js';
import { podStatus } from './workloads.js';

export const MAX_MEMBERS = 4;

export function addMember({ management: { store }, search }: World, name: string) {
  const { uid } = store.get('statefulsets', 'data').metadata;
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'data', uid, controller: true }];
  const metadata = { namespace: 'search', name, ownerReferences };
  store.create('set-controller', 'pods', { metadata, spec: { nodeName: 'elsewhere' }, status: podStatus(true) });
  search.join(name);
}

/** The StatefulSet controller, the members' processes, and OpenSearch moving shards. */
export function runMembers(world: World) {
  const {
    management: { store },
    search,
    clock,
  } = world;
  const chance = world.chance('members');
  clock.every(1000, () => {
    const { replicas } = store.get('statefulsets', 'data').spec;
    for (let ordinal = 0; ordinal < MAX_MEMBERS; ordinal++) {
      const name = `data-${ordinal}`;
      const pod = store.get('pods', name);
      if (!pod) {
        if (ordinal < replicas) addMember(world, name);
      } else if (!pod.metadata.deletionTimestamp) {
        if (ordinal >= replicas) store.delete('set-controller', 'pods', name);
      } else if (chance.odds(0.4)) {
        search.leave(name);
        store.remove('kubelet', 'pods', name);
      }
    }
    if (chance.odds(0.5)) search.step();
    // Rebalancing fills an empty member the moment that it may.
    const open = [...search.nodes].filter(([, id]) => !search.excluded().includes(id)).map(([name]) => name);
    const empty = open.find((name) => search.shardsOn(name).length === 0);
    const spare = search.shards.find(({ node }) => open.includes(node) && search.shardsOn(node).length > 1);
    if (empty && spare && !spare.target) spare.target = empty;
  });
}

/** A person who erases an exclusion can cost a shard, and the cluster is then red until somebody restores it. */
export function restoreLostShards({ search, management }: World) {
  const { replicas = 0 } = management.store.get('statefulsets', 'data')?.spec ?? {};
  for (const shard of search.shards) {
    if (!search.nodes.has(shard.node) && Number(shard.node.slice(-1)) >= replicas) shard.node = 'data-0';
  }
}
