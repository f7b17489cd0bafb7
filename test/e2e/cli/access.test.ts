/** Who a command runs as, and what the chart's roles let them do. */
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { beforeAll, describe, test } from 'vitest';
import { paths, useSandbox } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { inPool, nodeSteps, pools } from '../node-steps.js';

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  policy: { maxUnavailable: '100%', pools: pools({ blue: {}, typo: {} }) },
});
const newPool = usePools(sandbox, v1beta2);
const { budgetedNode, blockedBy } = nodeSteps(sandbox);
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
  const tokenOf = async () =>
    JSON.parse(readFileSync(await sandbox.serviceAccountKubeconfig('draingate', 'draingate'), 'utf8')).users[0].user
      .token;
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

test('draingate-operator can pause and resume', async ({ expect }) => {
  expect((await as('operators', 'pause', '--reason=test')).code).toBe(0);
  expect((await as('operators', 'resume', '--reason=done')).code).toBe(0);
});
