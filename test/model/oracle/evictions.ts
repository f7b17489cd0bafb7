import type { Json } from '../../sandbox/client.js';
import { addressOf } from '../cluster/api-server.js';
import type { Store } from '../cluster/store.js';
import { budgetOf, DEPLOYMENT, isUp } from '../cluster/workloads.js';
import type { Replica } from '../replicas.js';
import type { Attempt, History } from './history.js';
import { annotation, HOLD, nodeNamed, ownerKind, uidOf, workloadsOn } from './objects.js';
import { poll } from './poll.js';
import { blockersOf, failureBefore, heldByBudget } from './retries.js';
import { settingsSince } from './settings.js';

const EVICTED_WITHIN_MS = 2000;
/** The workload of a pod that has waited is read again after a thirtieth of the wait, and after five seconds at most. */
const rereadMs = (waitedMs: number) => Math.min(waitedMs / 30, 5000);

interface PodRemoval {
  replica: Replica;
  pod: Json;
  node: string;
  attempt?: Attempt;
  /** Through the Eviction API, and not by DELETE. */
  evicts: boolean;
}

/** Tells of each eviction or deletion as it is sent. The listener may return what to call when it is answered. */
export function onPodRemoval(history: History, listener: (removal: PodRemoval) => (() => void) | void) {
  history.cluster.taps.push((replica, { method, path, query }, { store }) => {
    if (method === 'GET' || query?.dryRun) return;
    const { plural, name, subresource } = addressOf(path);
    const evicts = subresource === 'eviction';
    const pod = plural === 'pods' && (evicts || method === 'DELETE') && store.get('pods', name!);
    if (!pod) return;
    const node = pod.spec.nodeName;
    return listener({ replica, pod, node, attempt: history.attemptOn(node), evicts });
  });
}

function checkSlots(history: History) {
  const { world, cluster } = history;
  const inFlight = new Map<string, number>();
  onPodRemoval(history, ({ replica, node, evicts }) => {
    if (!evicts) return;
    // A call cannot be called back, and the next term of the Lease does not know of it.
    const key = [replica.name, cluster.replicas.terms, node].join();
    const add = (count: number) => inFlight.set(key, (inFlight.get(key) ?? 0) + count);
    const slots = settingsSince(cluster, node, replica.viewSince()).map(({ evictionSlots }) => evictionSlots);
    if (add(1).get(key)! > Math.max(...slots)) world.violate(4, node, 'more evictions than slots');
    return () => void add(-1);
  });
}

/** A retry leaves the other pods alone until one of those that held the last attempt has gone, unless the node will go. */
function checkRetries(history: History) {
  const { world } = history;
  history.listeners.push(({ attempt, begins }) => void (begins && failureBefore(attempt) && world.count('retry')));
  onPodRemoval(history, ({ replica, pod, node, attempt, evicts }) => {
    const isDraining = evicts && attempt?.drain.status.phase === 'Draining';
    const held = isDraining ? heldByBudget(history, attempt, replica.viewSince()) : undefined;
    if (held && !held.has(uidOf(pod))) {
      world.violate(4, node, `a retry evicted ${pod.metadata.name} while every pod that was refused is still there`);
    }
  });
}

/** Its workload has a ready pod on a node that takes more. Otherwise it may wait for one, or for room. */
function isSpare(store: Store, pod: Json) {
  return store.list('pods').some((other) => {
    const node = other.metadata.labels?.app === pod.metadata.labels?.app && store.get('nodes', other.spec.nodeName);
    return node && isUp(node) && !node.spec.unschedulable && isUp(other) && !other.metadata.deletionTimestamp;
  });
}

function checkFreePods(history: History) {
  const { world, cluster } = history;
  poll(cluster, 500, (hasLasted) => {
    const now = cluster.replicas.leaseHolder()?.process.now() ?? Infinity;
    for (const { metadata, status } of cluster.store.list('drains')) {
      if (status?.phase !== 'Draining' || now >= Date.parse(status.deadline)) continue;
      const attempt = history.attempts.get(metadata.name)!;
      if (history.pauses.holds(attempt.target)) continue;
      const { store, gone } = world.clusterOf(attempt.target);
      // Nobody fights a person who uncordons a node, even when its Machine is too far gone for the drain to be undone.
      const node = nodeNamed(world, attempt.target);
      if (gone || (annotation(node, HOLD) && !node.spec.unschedulable)) continue;
      const allowedMs = EVICTED_WITHIN_MS + rereadMs(world.clock.now() - attempt.startedAt!);
      const pods = workloadsOn(world, attempt.target);
      const held = blockersOf(failureBefore(attempt)).filter(({ kind }) => kind === 'Pod');
      if (held.length > 0 && held.every(({ uid }) => pods.some((pod) => uidOf(pod) === uid))) continue;
      for (const pod of pods) {
        const { name, uid, labels, deletionTimestamp } = pod.metadata;
        const mayWait = labels.app === DEPLOYMENT || budgetOf(store, pod) || deletionTimestamp;
        if (ownerKind(pod) === 'ReplicaSet' && !mayWait && isSpare(store, pod) && hasLasted(uid) > allowedMs) {
          world.violate(4, attempt.target, `${name} is free to go, and has not been evicted`);
        }
      }
    }
  });
}

/** Promise 4, within one drain. */
export function checkEvictions(history: History) {
  checkSlots(history);
  checkRetries(history);
  checkFreePods(history);
}
