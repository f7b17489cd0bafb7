import { X509Certificate } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { hostname } from 'node:os';
import { createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node';
import { messageOf } from '../api/text.js';
import { createLog } from '../audit/log.js';
import { Metrics } from '../audit/metrics.js';
import { httpClient } from '../drainers/statefulset/http-client.js';
import { startHeartbeat } from '../audit/records/heartbeat.js';
import { admissionApp } from '../admission/app.js';
import { MAX_CONNECTIONS, SLOW_CLIENT_LIMITS } from '../admission/limits.js';
import { messageClassesOf } from '../admission/message-classes.js';
import { probeApp } from './probes.js';
import { KubeClient } from '../kube/client.js';
import { childOf, orElse, pause, systemClock as clock } from '../kube/clock.js';
import { readKubeconfig } from '../kube/kubeconfig.js';
import { LeaderElector } from '../kube/lease.js';
import { connect } from '../kube/transport.js';
import { watchCertificateFiles, maintainOwnCertificate, type ServingCertificate } from '../tls/certificates.js';
import { SecretPaths } from '../tls/secret-paths.js';
import { startReplica } from './compose.js';
import { reportAnnotations } from './lease-report.js';
import { spreadReplicas } from './spread-replicas.js';

export interface ServeOptions {
  kubeconfig?: string;
  namespace: string;
  host?: string;
  port: number;
  metricsPort: number;
  tlsCert?: string;
  tlsKey?: string;
  clientCa?: string;
  clientName?: string;
  mode: 'Enforce' | 'Audit';
}

/** How long reviews still arrive after a pod has turned unready, until every API server has noticed. */
const LINGER_MS = 5000;
const LAST_REVIEWS_MS = 10_000;

function credentials(file: string | undefined): KubeConfig {
  if (file) return readKubeconfig(file);
  if (!process.env.KUBERNETES_SERVICE_HOST)
    throw new Error('this is not a pod with a service account: pass --kubeconfig');
  const config = new KubeConfig();
  config.loadFromCluster();
  return config;
}

function clientAuthority(file: string | undefined): https.ServerOptions {
  if (!file) return {};
  try {
    const ca = readFileSync(file);
    new X509Certificate(ca);
    return { ca, requestCert: true, rejectUnauthorized: true };
  } catch (error) {
    throw new Error(`cannot use --client-ca ${file}: ${messageOf(error)}`, { cause: error });
  }
}

async function listen(server: http.Server, port: number, host: string | undefined): Promise<void> {
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), 'listening');
}

/** Runs until SIGTERM or SIGINT. Throws, after giving up the Lease, if the audit log cannot be written. */
export async function serve(options: ServeOptions): Promise<void> {
  const { namespace, host, tlsCert, tlsKey, clientName } = options;
  const transport = connect(credentials(options.kubeconfig));
  const authority = clientAuthority(options.clientCa);
  const { log, flushed, failure: logFailure } = createLog();
  const metrics = new Metrics();
  metrics.collectProcessMetrics();
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  const contending = childOf(life.signal);
  logFailure.addEventListener('abort', () => contending.abort(logFailure.reason));
  const client = new KubeClient(transport, clock, life.signal);
  const replica = startReplica({ client, namespace, connect, http: httpClient, log, metrics }, options.mode);
  const { trail } = replica;
  const paths = new SecretPaths({ client, namespace, log });

  // Only a context that is chosen by name can trust a client CA that is an intermediate. API servers send the name.
  let context: SecureContext | undefined;
  const app = admissionApp({ handle: replica.handle, trail, paths, log, flushed, metrics });
  const gate = https.createServer(
    { ...SLOW_CLIENT_LIMITS, ...authority, ...messageClassesOf(app), SNICallback: (_name, use) => use(null, context) },
    app,
  );
  gate.prependListener('secureConnection', (socket: TLSSocket) => {
    if (clientName && socket.getPeerCertificate().subject?.CN !== clientName) socket.destroy();
  });
  gate.on('drop', paths.reportFailedCalls);
  let certificate: ServingCertificate | undefined;
  const use = (next: ServingCertificate): void => {
    const keys = { cert: next.cert, key: next.key, ca: authority.ca };
    gate.setSecureContext(keys);
    context = authority.ca ? createSecureContext({ ...keys, allowPartialTrustChain: true }) : undefined;
    metrics.certificateExpiry.set(next.expiresAt / 1000);
    // Not before: in a first installation, the two would race to write the webhook configuration.
    if (!certificate) paths.start();
    certificate = next;
  };

  const whyUnready = (): string | undefined => {
    if (contending.signal.aborted) return 'shutting down';
    if (!certificate) return 'the webhook does not trust a serving certificate yet';
    if (!paths.arePublished()) return 'the webhook does not have a secret path to this replica yet';
    return certificate.expiresAt < clock.now() ? 'the serving certificate has expired' : replica.syncError();
  };
  const unready = (): string | undefined => {
    const cause = whyUnready();
    if (cause) paths.reportFailedCalls();
    return cause;
  };
  const scrape = async (): Promise<{ contentType: string; text: string }> => {
    replica.updateGauges();
    metrics.ready.set(unready() ? 0 : 1);
    return { contentType: metrics.registry.contentType, text: await metrics.registry.metrics() };
  };
  const probes = http.createServer(SLOW_CLIENT_LIMITS, probeApp({ unready, scrape }));

  try {
    if (tlsCert && tlsKey)
      await watchCertificateFiles({ clock, signal: life.signal, log }, { cert: tlsCert, key: tlsKey }, use);
    await listen(gate, options.port, host);
    await listen(probes, options.metricsPort, host);
    if (!tlsCert) maintainOwnCertificate({ client, namespace, log }, use);
    log.info({ gate: gate.address(), metrics: probes.address() }, 'listening');
    for (const signal of ['SIGTERM', 'SIGINT'])
      process.once(signal, () => contending.abort(new Error('shutting down')));

    const stopHeartbeat = startHeartbeat({ client, log, trail }, process.env.POD_NAME ?? hostname());
    await replica.enforcement.start();
    const elector = new LeaderElector({
      client: client.until(contending.signal),
      namespace,
      identity: hostname(),
      annotations: () =>
        reportAnnotations({
          mode: options.mode,
          webhook: replica.enforcement.current()?.webhook,
          unready: whyUnready(),
        }),
      log,
    });
    await elector.run(async (term) => {
      setMaxListeners(0, term.signal);
      metrics.leader.set(1);
      paths.coordinateUntil(term.signal);
      const podName = process.env.POD_NAME;
      if (podName)
        void spreadReplicas({
          client: client.until(term.signal).guarded(term.assertHeld),
          namespace,
          podName,
          log,
          trail,
        });
      await replica.coordinate(term).finally(() => metrics.leader.set(0));
    });

    // From here every reply closes its connection, so that the API server moves to another replica by itself.
    gate.prependListener('request', (_request, response: http.ServerResponse) =>
      response.setHeader('Connection', 'close'),
    );
    if (!logFailure.aborted) await pause(clock, LINGER_MS, life.signal);
    await orElse(clock, LAST_REVIEWS_MS, once(gate.close(), 'close'), () => []);
    if (await replica.flush()) await stopHeartbeat();
    logFailure.throwIfAborted();
  } finally {
    life.abort();
    for (const server of [gate, probes]) server.close().closeAllConnections();
  }
}
