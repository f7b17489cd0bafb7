import { writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { issueAuthority, issueServing } from '../../../src/tls/issue.js';
import { builtProgram, Child, freePort, type Json, scratchDirectory, until } from '../../sandbox/index.js';

const servername = 'draingate.draingate.svc';
const certificates = issueAuthority(Date.now()).then(async (ca) => ({
  ca,
  serving: await issueServing(ca, servername, Date.now()),
}));

/**
 * The built server with no control plane, for one test: /validate denies as NotReady, and /observe allows.
 * `shell` is a script that runs the server as `exec "$@"`, in a scratch directory.
 */
export async function startStandaloneReplica({ nodeFlags = [] as string[], shell = 'exec "$@"' } = {}) {
  const { ca, serving } = await certificates;
  const scratch = scratchDirectory();
  const [port, metricsPort, closedPort] = [await freePort(), await freePort(), await freePort()];
  const kubeconfig = {
    clusters: [{ name: 'down', cluster: { server: `https://127.0.0.1:${closedPort}` } }],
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
  const post = (path: string, body: string) =>
    new Promise<{ status: number; body?: Json }>((resolve) => {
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
