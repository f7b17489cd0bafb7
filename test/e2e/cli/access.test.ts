/** Who a command runs as, and what the chart's roles let them do. */
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { beforeAll, describe, test } from 'vitest';
import { findCredentials } from '../../../src/cli/kubeconfig/credentials.js';
import { connect as connectTo } from '../../../src/kube/transport.js';
import { paths, useSandbox } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { withHeartbeats } from '../../upgrade/commands.js';
import { inPool, nodeSteps, pools } from '../node-steps.js';

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  policy: { maxUnavailable: '100%', pools: pools({ blue: {}, typo: {} }) },
});
const newPool = usePools(sandbox, v1beta2);
const { budgetedNode, heldNode, blockedBy } = nodeSteps(sandbox);
let admin;

beforeAll(async () => {
  await installCrds(sandbox.api, v1beta2);
  admin = JSON.parse(readFileSync(sandbox.kubeconfig, 'utf8'));
  await sandbox.kubectl('create', 'clusterrolebinding', 'view', '--clusterrole=draingate-view', '--group=viewers');
  await sandbox.kubectl('create', 'clusterrolebinding', 'ops', '--clusterrole=draingate-operator', '--group=operators');
});

const as = (group, ...args) => sandbox.cli(...args, '--as', 'kim', '--as-group', group);

function write(name, content, mode?) {
  writeFileSync(join(sandbox.directory, name), typeof content === 'string' ? content : JSON.stringify(content), {
    mode,
  });
  return join(sandbox.directory, name);
}

describe.concurrent('as with kubectl', () => {
  const withUser = (user, more?) => ({ ...admin, users: [{ name: 'sandbox', user }], ...more });
  const tokenOf = async (namespace = 'draingate', name = 'draingate') =>
    JSON.parse(readFileSync(await sandbox.serviceAccountKubeconfig(namespace, name), 'utf8')).users[0].user.token;
  /** Runs both programs. Each needs the right to list Drains. */
  const both = (name, config, flags = [], env = {}) => {
    const options = { env: { KUBECONFIG: write(`${name}.kubeconfig`, config), ...env } };
    return Promise.all([sandbox.kubectl('get', 'drains', flags, options), sandbox.cli('status', flags, options)]);
  };
  const succeed = [{ code: 0 }, { code: 0 }];

  test('a tokenFile is read from beside the kubeconfig, and unused entries may be broken', async ({ expect }) => {
    write('token', `${await tokenOf()}\n`);
    const config = withUser(
      { tokenFile: 'token' },
      {
        contexts: [{ name: 'old', context: {} }, ...admin.contexts],
        clusters: [{ name: 'old', cluster: { 'certificate-authority': 'absent' } }, ...admin.clusters],
      },
    );
    expect(await both('token', config)).toMatchObject(succeed);
  });

  test('every group is impersonated, and the flags win over the kubeconfig', async ({ expect }) => {
    const config = withUser({ ...admin.users[0].user, as: 'ann', 'as-groups': ['staff, all', 'viewers'] });
    expect(await both('groups', config)).toMatchObject(succeed);
    const refused = { code: 1, stderr: expect.stringContaining('User "bob" cannot list resource "drains"') };
    expect(await both('groups', config, ['--as=bob', '--as-group=staff'])).toMatchObject([refused, refused]);
  });

  test("a login plugin's prompt is shown, and it is told about the cluster", async ({ expect }) => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: await tokenOf() } });
    write('login', `#!/bin/sh\necho "Log in to $REALM: $KUBERNETES_EXEC_INFO" >&2\necho '${credential}'\n`, 0o755);
    const env = [{ name: 'REALM', value: 'corp' }];
    const exec = { apiVersion, command: './login', env, interactiveMode: 'IfAvailable', provideClusterInfo: true };
    for (const { code, stderr } of await both('plugin', withUser({ exec }))) {
      const [info, again] = [...stderr.matchAll(/Log in to corp: (.*)/g)].map(([, json]) => JSON.parse(json));
      expect([code, again]).toEqual([0, undefined]);
      expect(info.spec).toMatchObject({ interactive: false, cluster: { server: sandbox.api.server } });
    }
  });

  test.for(['delete', 'roll'])(
    'a login plugin runs again when its token is rejected in the middle of %s',
    async (verb, { expect }) => {
      const { scene, node, free } = await heldNode();
      const subject = `--serviceaccount=${scene.namespace}:robot`;
      await sandbox.kubectl('create', 'clusterrolebinding', verb, '--clusterrole=draingate-operator', subject);
      const account = {
        apiVersion: 'v1',
        kind: 'ServiceAccount',
        metadata: { namespace: scene.namespace, name: 'robot' },
      };
      const apiVersion = 'client.authentication.k8s.io/v1';
      /** The API server rejects the tokens of an account that has been made anew. */
      async function logInAnew() {
        await sandbox.api.delete(account);
        await sandbox.api.create(account);
        const token = await tokenOf(scene.namespace, 'robot');
        write(`${verb}.json`, { apiVersion, kind: 'ExecCredential', status: { token } });
        return token;
      }
      const first = await logInAnew();
      const args = ['-c', `echo 'Logging in' >&2; cat ${join(sandbox.directory, `${verb}.json`)}`];
      const config = write(verb, withUser({ exec: { apiVersion, command: 'sh', args, interactiveMode: 'Never' } }));
      const words = verb === 'roll' ? [node, '--no-reboot', '--', 'true'] : ['node', node];
      const command = sandbox.spawnCli(verb, '--kubeconfig', config, words);
      await blockedBy(node, 'Unmanaged');
      await logInAnew();
      const withFirst = { env: { KUBECONFIG: write(`${verb}-first`, withUser({ token: first })) } };
      await expect
        .poll(async () => (await sandbox.kubectl('get', '--raw', '/api', withFirst)).code, { interval: 1000 })
        .toBe(1);
      await free();
      const { code, stderr } = await (verb === 'roll'
        ? withHeartbeats(sandbox, [node], command.exited)
        : command.exited);
      expect([code, stderr.match(/Logging in/g).length], stderr).toEqual([0, 2]);
      expect((await sandbox.api.find(paths.node(node)))?.spec.unschedulable).toBeUndefined();
    },
  );

  test('a server whose address ends in a slash is watched too', async ({ expect }) => {
    const cluster = { ...admin.clusters[0].cluster, server: `${sandbox.api.server}/` };
    const config = findCredentials(
      { kubeconfig: write('slash', { ...admin, clusters: [{ name: 'sandbox', cluster }] }) },
      {},
    );
    const { metadata } = await sandbox.api.get(paths.node());
    const [seen, life] = [[], new AbortController()];
    const query = { resourceVersion: metadata.resourceVersion };
    const watching = connectTo(config).watch(
      '/api/v1/nodes',
      query,
      ({ object }) => seen.push(object.metadata.name),
      life.signal,
    );
    const appears = async () => {
      const node = await (await sandbox.scene()).node();
      await expect.poll(() => seen).toContain(node);
    };
    await Promise.race([watching, appears()]).finally(() => life.abort());
    expect(seen).not.toEqual([]);
  });

  test('a socks5 proxy is given the name of the server to resolve', async ({ expect, onTestFinished }) => {
    const { port } = new URL(sandbox.api.server);
    const proxy = createTcpServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.from([5, 0]));
      const [request] = await once(socket, 'data');
      if (!request.includes('localhost')) return socket.destroy();
      socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const route = { server: `https://localhost:${port}`, 'proxy-url': `socks5://127.0.0.1:${proxy.address().port}` };
    const clusters = [{ name: 'sandbox', cluster: { ...admin.clusters[0].cluster, ...route } }];
    expect(await both('socks', { ...admin, clusters })).toMatchObject(succeed);
  });

  test('HTTPS_PROXY carries the calls to a name that only the proxy knows', async ({ expect, onTestFinished }) => {
    const { port } = new URL(sandbox.api.server);
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const cluster = {
      ...admin.clusters[0].cluster,
      server: `https://api.invalid:${port}`,
      'tls-server-name': 'localhost',
    };
    const env = { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NO_PROXY: 'other.invalid,10.0.0.0/8' };
    expect(await both('proxied', { ...admin, clusters: [{ name: 'sandbox', cluster }] }, [], env)).toMatchObject(
      succeed,
    );
    expect(new Set(tunnels)).toEqual(new Set([`api.invalid:${port}`]));
  });
});

describe.concurrent("the chart's roles", () => {
  test('draingate-view can run status, plan and audit, and is told which right the others need', async ({ expect }) => {
    const { node, pod } = await budgetedNode();
    const status = await as('viewers', 'status', '-o', 'json');
    expect(status).toMatchObject({ code: 0, stderr: '' });
    expect(JSON.parse(status.stdout)).toMatchObject({
      coordinator: { running: true },
      policyWarnings: [
        { type: 'SelectorsMatch', message: expect.stringContaining('pool typo (pool=typo) matches no') },
      ],
    });
    expect((await as('viewers', 'audit')).code).toBe(0);
    const plan = await as('viewers', 'plan', node);
    expect(plan.stdout).toMatch(
      new RegExp(`Block .*${pod.metadata.name} +DisruptionBudget. The disruption budget web needs 1`),
    );
    expect(plan.stderr.match(/leaves out [^:]*/g)).toEqual(['leaves out what other webhooks would say to an eviction']);
    expect(await as('viewers', 'pause', '--reason=no', '--for=1m')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cannot create resource "drainpauses"'),
    });
  });

  test('whoever may read only Drains gets their status with a warning, and no partial audit trail', async ({
    expect,
  }) => {
    await sandbox.kubectl('create', 'clusterrole', 'drain-reader', '--verb=list', '--resource=drains.draingate.io');
    await sandbox.kubectl('create', 'clusterrolebinding', 'readers', '--clusterrole=drain-reader', '--group=readers');
    await expect
      .poll(() => as('readers', 'status'))
      .toMatchObject({ code: 0, stderr: expect.stringContaining('Warning: this leaves out the policy') });
    expect(await as('readers', 'audit')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/cannot list resource "auditrecords".*: ask an administrator for that right/),
    });
  });

  test('draingate-operator can plan, drain, cancel and delete', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node] = await scene.nodes(2);
    await scene.replicaSet('web', { node });
    for (const args of [
      ['plan', node],
      ['drain', node],
      ['cancel', node],
      ['delete', 'node', node],
    ]) {
      expect(await as('operators', args), args[0]).toMatchObject({
        code: 0,
        stderr: expect.not.stringContaining('forbidden'),
      });
    }
  });

  test('draingate-operator can scale a pool, and a denial names the Machine and the pool of the policy', async ({
    expect,
  }) => {
    const pool = await newPool({ replicas: 1, nodeLabels: inPool('blue').labels });
    const [name] = pool.names;
    const bare = await pool.scene.pod('bare', { node: name });
    await pool.scale(0);
    await blockedBy(name, 'Unmanaged');
    expect((await pool.scale(0)).body.message).toContain(
      `${name} is the node of Machine ${pool.namespace}/${name}. The policy's settings for pool blue apply.`,
    );
    await sandbox.api.delete(bare, { gracePeriodSeconds: 0 });
    expect((await as('operators', 'scale', 'ms', pool.name, '--replicas=0', '-n', pool.namespace)).code).toBe(0);
    await expect.poll(() => sandbox.api.find(paths.node(name))).toBeUndefined();
  });
});

test('draingate-operator can pause, pause again and resume, and shortens a pause only on purpose', async ({
  expect,
}) => {
  async function pause(reason, ...flags) {
    const { code, stderr } = await as('operators', 'pause', `--reason=${reason}`, ...flags);
    expect(code, stderr).toBe(0);
    const { spec } = await sandbox.api.get(paths.pause('manual'));
    return { ...spec, hours: spec.until && Math.round((Date.parse(spec.until) - Date.now()) / 3_600_000), stderr };
  }
  const stays = expect.stringContaining('a longer pause is in force, and stays');
  await pause('first', '--for=2h');
  expect(await pause('shorter', '--for=1h')).toMatchObject({ reason: 'first', hours: 2, stderr: stays });
  await sandbox.api.patch(paths.pause('manual'), { spec: { nodeSelector: { matchLabels: { pool: 'blue' } } } });
  const endless = await pause('endless');
  expect([endless.reason, endless.until, endless.nodeSelector]).toEqual(['endless', undefined, undefined]);
  expect(await pause('shorter', '--for=9h')).toMatchObject({ reason: 'endless', hours: undefined, stderr: stays });
  expect(await pause('shorter', '--for=1h', '--shorten')).toMatchObject({ reason: 'shorter', hours: 1 });
  expect((await as('operators', 'resume', '--reason=done')).code).toBe(0);
});
