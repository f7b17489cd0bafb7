import { excludeIds } from '../../sandbox/opensearch-stand-in.js';
import { FOREIGN_EXCLUSION } from '../scene.js';
import type { World } from '../world.js';
import { NOTICED_WITHIN_MS } from './changes.js';

/** Promises 6 and 7, for members. Returns the exclusions that draingate has yet to lift. */
export function checkExclusions(world: World) {
  const { search, clock } = world;
  const { store } = world.management;
  let scaledAt = 0;
  /** A person who erases an exclusion after the verdict can still send a shard to a member that is leaving. */
  const lifted = new Set<string>();
  store.onChange(({ plural }) => plural === 'statefulsets' && (scaledAt = clock.now()));
  clock.every(1000, () => {
    const { replicas } = store.get('statefulsets', 'data')?.spec ?? {};
    const lost = search.shards.find(({ node }) => !search.nodes.has(node) && Number(node.slice(-1)) >= replicas);
    if (lost && lifted.has(lost.node)) world.violate(1, lost.node, 'it left with a shard');
  });
  world.searchTaps.push((before, after) => {
    if (!after.includes(FOREIGN_EXCLUSION)) world.violate(6, 'data-', "somebody else's exclusion was lifted");
    for (const [name, id] of search.nodes) {
      const recorded = store.get('drains', `pod-search.${name}`)?.status?.backend?.opensearch?.nodeId;
      if (after.includes(id) && !before.includes(id) && recorded !== id) {
        world.violate(7, name, 'it was excluded before that was recorded');
      }
      if (after.includes(id)) lifted.delete(name);
      else if (before.includes(id)) lifted.add(name);
      const leaving = Number(name.slice(-1)) >= store.get('statefulsets', 'data').spec.replicas;
      if (before.includes(id) && !after.includes(id) && leaving && world.calmSince(scaledAt) > NOTICED_WITHIN_MS) {
        world.violate(6, name, 'its exclusion was lifted while it was leaving');
      }
    }
  });

  return () => {
    const ids = Object.values(search.settings).flatMap((scope) => scope[excludeIds]?.split(',') ?? []);
    return ids.filter((id) => id && id !== FOREIGN_EXCLUSION).map((id) => `the exclusion of ${id}`);
  };
}
