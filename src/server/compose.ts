import type { Logger } from 'pino';
import type { Drain } from '../api/drain.js';
import type { PoolSettings } from '../api/policy.js';
import { messageOf } from '../api/text.js';
import { Events } from '../audit/events.js';
import type { Metrics } from '../audit/metrics.js';
import { coordinate } from '../controller/coordinator.js';
import type { Drainers } from '../drainers/drainer.js';
import { NodeDrainer } from '../drainers/node/drainer.js';
import { OpenSearchDrainer } from '../drainers/statefulset/drainer.js';
import type { OpenSearchHttp } from '../drainers/statefulset/opensearch/http.js';
import { Judge } from '../admission/handler.js';
import { Requests } from '../requests/recorder.js';
import type { KubeClient } from '../kube/client.js';
import { Clusters, type Connect } from '../kube/clusters.js';
import { Informer } from '../kube/informer.js';
import { type PolicySource, policySource } from '../kube/policy-source.js';
import { DRAINS, POLICIES } from '../kube/resources.js';
import { Secrets } from '../kube/secrets.js';

/** Everything through which draingate meets the world. */
export interface Edges {
  client: KubeClient;
  /** draingate's own namespace. */
  namespace: string;
  connect: Connect;
  http: OpenSearchHttp;
  log: Logger;
  metrics: Metrics;
}

export function createClusters({
  client,
  namespace,
  connect,
}: Pick<Edges, 'client' | 'namespace' | 'connect'>): Clusters {
  return new Clusters(client, new Secrets(client, namespace), connect);
}

export function createDrainers(deps: Edges & { policy: PolicySource }, clusters = createClusters(deps)): Drainers {
  return {
    Node: new NodeDrainer({ ...deps, clusters }),
    Pod: new OpenSearchDrainer({ ...deps, secrets: new Secrets(deps.client, deps.namespace) }),
  };
}

export interface Replica {
  judge: Judge['judge'];
  /** Why no verdict can be given, if none can. */
  syncError(): string | undefined;
  drains(): Drain[];
  /** Coordinates for one term of the Lease. */
  coordinate(term: AbortSignal): Promise<void>;
  /** Writes the denials that are still only counted. */
  flush(): Promise<void>;
}

/** One replica without its servers. It runs until the client's signal aborts. */
export function startReplica(edges: Edges, mode: PoolSettings['mode']): Replica {
  const { client, log, metrics } = edges;
  const onError = (error: unknown): void => log.warn(`a watch failed: ${messageOf(error)}`);
  const drains = new Informer(client, DRAINS, { onError });
  const policies = new Informer(client, POLICIES, { onError });
  void drains.start();
  void policies.start();
  const syncError = (): string | undefined => {
    const broken = [drains, policies].find((informer) => !informer.synced);
    return broken && `its view of Drains and the policy is not current (${messageOf(broken.error)})`;
  };

  const policy = policySource(policies, mode);
  const events = new Events(client, log);
  const requests = new Requests(client, drains, log);
  const clusters = createClusters(edges);
  const drainers = createDrainers({ ...edges, policy }, clusters);
  return {
    judge: new Judge({ client, clusters, drains, drainers, requests, policy, events, syncError }).judge,
    syncError,
    drains: () => drains.values(),
    flush: () => requests.flush(),
    coordinate(term) {
      // Its own drainers, on a client that ends with the term: a replica that has lost the Lease cannot write.
      const client = edges.client.until(term);
      const drainers = createDrainers({ ...edges, client, policy });
      return coordinate({ client, drains, policy, drainers, events, metrics, log }, policies);
    },
  };
}
