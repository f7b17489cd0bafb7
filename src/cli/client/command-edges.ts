import { pino } from 'pino';
import type { Events } from '../../audit/events.js';
import { Metrics } from '../../audit/metrics.js';
import { openSearchHttp } from '../../drainers/statefulset/opensearch/http.js';
import type { KubeClient } from '../../kube/client.js';
import { connect } from '../../kube/transport.js';
import type { Edges } from '../../server/compose.js';

/** For a command that runs parts of the server with the caller's credentials. It logs nothing and emits no Event. */
export function commandEdges(client: KubeClient, namespace: string): Edges & { events: Pick<Events, 'emit'> } {
  return {
    client,
    namespace,
    connect,
    http: openSearchHttp,
    log: pino({ level: 'silent' }),
    metrics: new Metrics(),
    events: { emit: () => false },
  };
}
