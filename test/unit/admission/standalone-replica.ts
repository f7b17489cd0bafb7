import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { issueAuthority, issueServing, type KeyPair } from '../../../src/tls/issue.js';
import { builtProgram, Child, freePort, type Json, scratchDirectory, until } from '../../sandbox/index.js';
import { shippedWebhook } from '../tls/shipped-webhook.js';

const servername = 'draingate.draingate.svc';
const certificates = issueAuthority(Date.now()).then(async (ca) => ({
  ca,
  serving: await issueServing(ca, servername, Date.now()),
}));

const ENTRIES = { '/validate': 'nodes.draingate.io', '/observe': 'observe-nodes.draingate.io' };

/** An API server that stores the webhook configuration, and fails every other call. */
async function startWebhookStore(keys: KeyPair) {
  let webhook = shippedWebhook();
  const server = createServer(keys, async (call, reply) => {
    const isWebhook = call.url!.endsWith('/validatingwebhookconfigurations/draingate');
    if (isWebhook && call.method === 'PUT') webhook = await json(call);
    reply.writeHead(isWebhook ? 200 : 503, { 'content-type': 'application/json' });
    reply.end(JSON.stringify(isWebhook ? webhook : {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const pathOf = (name: string) =>
    webhook.webhooks.find((entry: Json) => entry.name === name).clientConfig.service.path;
  return { port: (server.address() as Json).port, pathOf };
}

/**
 * The built server with no control plane, for one test. `post` takes a route for Nodes, and finds its secret path:
 * /validate denies as NotReady, and /observe allows.
 * `shell` is a script that runs the server as `exec "$@"`, in a scratch directory.
 */
export async function startStandaloneReplica({ nodeFlags = [] as string[], shell = 'exec "$@"' } = {}) {
  const { ca, serving } = await certificates;
  const scratch = scratchDirectory();
  const [port, metricsPort, store] = [await freePort(), await freePort(), await startWebhookStore(serving)];
  const trust = { 'certificate-authority-data': btoa(ca.cert), 'tls-server-name': servername };
  const kubeconfig = {
    clusters: [{ name: 'down', cluster: { server: `https://127.0.0.1:${store.port}`, ...trust } }],
    users: [{ name: 'down', user: { token: 'unused' } }],
    contexts: [{ name: 'down', context: { cluster: 'down', user: 'down' } }],
    'current-context': 'down',
  };
  const files = { kubeconfig: JSON.stringify(kubeconfig), 'tls-cert': serving.cert, 'tls-key': serving.key };
  const args = ['serve', '--host', '127.0.0.1', '--port', String(port), '--metrics-port', String(metricsPort)];
  for (const [flag, content] of Object.entries(files)) {
    writeFileSync(join(scratch.path, flag), content);
    args.push(`--${flag}`, flag);
  }
  const command = [process.execPath, ...nodeFlags, builtProgram, ...args];
  const child = new Child('sh', ['-c', shell, 'sh', ...command], { cwd: scratch.path });
  const agent = new Agent({ ca: ca.cert, servername, keepAlive: true });
  onTestFinished(async () => {
    agent.destroy();
    await child.kill();
    scratch.remove();
  });

  /** The status is 0 if the connection failed. */
  const post = (route: keyof typeof ENTRIES, body: string) =>
    new Promise<{ status: number; body?: Json }>((resolve) => {
      const path = store.pathOf(ENTRIES[route]);
      const headers = { 'content-type': 'application/json' };
      const failed = () => resolve({ status: 0 });
      request({ host: '127.0.0.1', port, path, method: 'POST', headers, agent }, (response) => {
        let text = '';
        response.on('data', (chunk) => (text += chunk)).on('error', failed);
        response.on('end', () => resolve({ status: response.statusCode!, body: JSON.parse(text) }));
      })
        .on('error', failed)
        .end(body);
    });
  const listening = () =>
    until('the server to listen', async () => (child.assertRunning(), (await post('/validate', '{}')).status === 400));
  return { child, directory: scratch.path, post, listening };
}
