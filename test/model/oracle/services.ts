import type { Json } from '../../sandbox/client.js';
import { GRACE_PERIOD_SECONDS, isUp } from '../cluster/workloads.js';
import { onPodRemoval } from './evictions.js';
import type { History } from './history.js';
import { nodeNamed, uidOf } from './objects.js';

/** A drain acts on a read of a workload for two seconds, and a slow read for five times as long as it took. */
const NOTICED_WITHIN_MS = 4000;

const isServing = (pod: Json) => isUp(pod) && !pod.metadata.deletionTimestamp;

/** Promise 9: no drain evicts the last ready pod of a workload that has several, before its last chance to. */
export function checkServices(history: History) {
  const { world } = history;
  /** By cluster and application: when it last lost a ready pod, and to whom. */
  const losses = new Map<string, { time: number; by: string }>();
  for (const cluster of world.clusters) {
    cluster.store.onChange(({ plural, by, time, before, after }) => {
      if (plural === 'pods' && before && isServing(before) && !(after && isServing(after)))
        losses.set(`${cluster.name} ${before.metadata.labels?.app}`, { time, by });
    });
  }

  onPodRemoval(history, ({ replica, pod, node, attempt, evicts }) => {
    const { name, store } = world.clusterOf(node);
    const app = pod.metadata.labels?.app;
    const replicas = store.get('replicasets', app)?.spec.replicas ?? 0;
    const deadline = attempt?.drain.status.deadline;
    if (!evicts || !nodeNamed(world, node) || !isServing(pod) || replicas < 2) return;
    if (!(replica.process.now() < Date.parse(deadline) - GRACE_PERIOD_SECONDS * 1000)) return;
    const others = store.list('pods').filter((each) => each.metadata.labels?.app === app && uidOf(each) !== uidOf(pod));
    const loss = losses.get(`${name} ${app}`)!;
    if (others.some(isServing)) return void world.count('eviction that leaves a ready pod');
    if (loss.by === replica.name || world.calmSince(loss.time) > NOTICED_WITHIN_MS)
      world.violate(9, node, `${pod.metadata.name} was evicted, though it was the last ready pod of ${app}`);
  });
}
