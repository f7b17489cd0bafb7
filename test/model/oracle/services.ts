import type { Json } from '../../sandbox/client.js';
import type { Store } from '../cluster/store.js';
import { budgetOf, GRACE_PERIOD_SECONDS, isUp } from '../cluster/workloads.js';
import { onPodRemoval } from './evictions.js';
import type { History } from './history.js';
import { nodeNamed, uidOf, workloadsOn } from './objects.js';

/** A drain acts on a read of a workload for two seconds, and a slow read for five times as long as it took. */
const NOTICED_WITHIN_MS = 4000;

const isServing = (pod: Json) => isUp(pod) && !pod.metadata.deletionTimestamp;
const appOf = (pod: Json) => pod.metadata.labels?.app;
const hasSeveral = (store: Store, pod: Json) => store.get('replicasets', appOf(pod))?.spec.replicas > 1;
const siblingsOf = (store: Store, pod: Json) =>
  store.list('pods').filter((each) => appOf(each) === appOf(pod) && uidOf(each) !== uidOf(pod));

/** Shows that the schedules reach the rule: a running drain has a pod that no budget holds, and that it must not evict. */
function countLastReadyPods({ world, cluster, attempts }: History) {
  const counted = new Set<string>();
  cluster.every(200, () => {
    for (const { target, drain } of attempts.values()) {
      if (drain.status.phase !== 'Draining') continue;
      const { store } = world.clusterOf(target);
      for (const pod of workloadsOn(world, target)) {
        const isLast = isServing(pod) && hasSeveral(store, pod) && !siblingsOf(store, pod).some(isServing);
        if (!isLast || budgetOf(store, pod) || counted.has(uidOf(pod))) continue;
        counted.add(uidOf(pod));
        world.count('last ready pod on a draining node');
      }
    }
  });
}

/** Promise 9: no drain evicts the last ready pod of a workload that has several, before its last chance to. */
export function checkServices(history: History) {
  const { world } = history;
  countLastReadyPods(history);
  /** By cluster and application: when it last lost a ready pod, and to whom. */
  const losses = new Map<string, { time: number; by: string }>();
  for (const cluster of world.clusters) {
    cluster.store.onChange(({ plural, by, time, before, after }) => {
      if (plural === 'pods' && before && isServing(before) && !(after && isServing(after)))
        losses.set(`${cluster.name} ${appOf(before)}`, { time, by });
    });
  }

  onPodRemoval(history, ({ replica, pod, node, attempt, evicts }) => {
    const { name, store } = world.clusterOf(node);
    const app = appOf(pod);
    const deadline = attempt?.drain.status.deadline;
    if (!evicts || !nodeNamed(world, node) || !isServing(pod) || !hasSeveral(store, pod)) return;
    if (!(replica.process.now() < Date.parse(deadline) - GRACE_PERIOD_SECONDS * 1000)) return;
    const loss = losses.get(`${name} ${app}`)!;
    if (siblingsOf(store, pod).some(isServing)) return void world.count('eviction that leaves a ready pod');
    if (loss.by === replica.name || world.calmSince(loss.time) > NOTICED_WITHIN_MS)
      world.violate(9, node, `${pod.metadata.name} was evicted, though it was the last ready pod of ${app}`);
  });
}
