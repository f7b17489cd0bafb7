import type { Cluster } from '../cluster/cluster.js';

/** Says for how long a condition has held, with no fault to excuse it. Call it only while the condition holds. */
type HasLasted = (condition: string) => number;

/** Looks at the cluster again and again, for rules of the form "this does not stay so for long". */
export function poll(cluster: Cluster, everyMs: number, look: (hasLasted: HasLasted) => void) {
  const { world } = cluster;
  let since = new Map<string, number>();
  cluster.every(everyMs, () => {
    const earlier = since;
    since = new Map();
    look((condition) => {
      const time = earlier.get(condition) ?? world.clock.now();
      since.set(condition, time);
      return world.calmSince(time);
    });
  });
}
