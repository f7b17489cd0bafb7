import pino from 'pino';
import { withDefaults } from '../../api/settings.js';
import { Events } from '../../audit/events.js';
import { Metrics } from '../../audit/metrics.js';
import { httpClient } from '../../drainers/statefulset/http-client.js';
import { Trail } from '../../audit/trail.js';
import type { KubeClient } from '../../kube/client.js';
import { INSTALLATION_NAME } from '../../kube/installation.js';
import { connect } from '../../kube/transport.js';
import type { DrainerDeps } from '../../server/compose.js';

/** For a command that runs parts of the server with the caller's credentials. It logs nothing. */
export function commandEdges(client: KubeClient, policy = withDefaults(), namespace = INSTALLATION_NAME): DrainerDeps {
  const [log, metrics] = [pino({ level: 'silent' }), new Metrics()];
  return {
    client,
    namespace,
    connect,
    http: httpClient,
    policy: () => policy,
    log,
    metrics,
    events: new Events(log),
    trail: new Trail({ clock: client.clock, log, metrics, writer: { add: () => {} } }),
  };
}
