import { addressOf } from '../cluster/api-server.js';
import type { Replica } from '../replicas.js';
import type { History } from './history.js';
import { poll } from './poll.js';

/** Several times what the busiest correct second needs: more is a loop. */
const MAX_CALLS_A_SECOND = 1500;
/** Nothing announces a teardown. A Drain learns of it at its next retry, and those are up to 37.5 s apart. */
const LEARNS_OF_TEARDOWN_WITHIN_MS = 40_000;
const GIVES_UP_WITHIN_MS = 5000;

function checkCalls({ world, cluster }: History) {
  let calls = 0;
  cluster.every(1000, () => (calls = 0));
  cluster.taps.push((_, { method, path, query }) => {
    const { plural, name } = addressOf(path);
    if (++calls > MAX_CALLS_A_SECOND) world.violate(8, '', `it calls the API server in a loop: ${method} ${path}`);
    const isNarrow = name ?? query?.fieldSelector ?? query?.labelSelector;
    if (plural === 'pods' && !isNarrow) world.violate(8, '', 'it reads the pods of every node');
  });
}

function checkRepeatedDenials({ world, cluster, attempts }: History) {
  const { clock } = world;
  const denials = new Map<string, { replica: Replica; time: number; state: string }>();
  cluster.admission.observers.push(({ user, plural, object }, replica) => {
    const { name, resourceVersion } = object.metadata;
    const stateNow = () => {
      const { metadata, status } = cluster.store.get('drains', `node-${name}`) ?? {};
      const underWay = status?.phase === 'Draining' && clock.now() - attempts.get(metadata.name)!.startedAt! > 1000;
      return underWay ? `${resourceVersion} ${metadata.resourceVersion}` : '';
    };
    const [state, time, last] = [stateNow(), clock.now(), denials.get(user)];
    const hasPolicyChanged = cluster.store.statesSince(replica.viewSince(), 'drainpolicies', 'default').length > 1;
    return ({ reason, immediate }) => {
      if (plural !== 'nodes' || reason !== 'NotDrained') return;
      denials.set(user, { replica, time: clock.now(), state: stateNow() });
      if (!state || last?.state !== state || last.replica !== replica || last.time !== time || hasPolicyChanged) return;
      world.count('repeated denial');
      if (!immediate && world.calmSince(0) > 10_000) world.violate(8, name, 'a repeated denial waited for a read');
    };
  });
}

/** Nothing can be undone in a cluster that has been torn down, so nothing is retried there. */
function checkTeardown({ world, cluster }: History) {
  if (!world.workload || cluster === world.workload) return;
  poll(cluster, 1000, (hasLasted) => {
    if (cluster.store.get('clusters', 'workload')) return;
    for (const { spec, status } of cluster.store.list('drains')) {
      const isRetried = spec.target.cluster && (status?.error || (status?.goneTime && status.held));
      const limitMs = status?.goneTime ? GIVES_UP_WITHIN_MS : LEARNS_OF_TEARDOWN_WITHIN_MS;
      if (isRetried && hasLasted(`${spec.target.name} ${limitMs}`) > limitMs) {
        world.violate(8, spec.target.name, 'its undo is retried, though its cluster has been torn down');
      }
    }
  });
}

/** Promise 8. */
export function checkCost(history: History) {
  checkCalls(history);
  checkRepeatedDenials(history);
  checkTeardown(history);
}
