import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { drainName } from '../../../src/api/names.js';
import { freePort, paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { ApiProxy } from '../api-proxy.js';
import { boundClaim, localDisk } from '../volume-steps.js';
import { bestCrds, installCrds, usePools, v1beta2, type Pool, type PoolOptions } from '../../sandbox/machines/index.js';

// draingate and the Machines are in the management cluster; the Nodes and their pods are in the hosted one.
const hosted = useSandbox({ install: false });
// Stands in for the cluster's DNS, which knows a Service by its full name only.
const serviceDns = `import dns from 'node:dns'; const { lookup } = dns;
  dns.lookup = (host, ...rest) => host.endsWith('.svc') || host === '127.0.0.1' ? lookup('127.0.0.1', ...rest) : rest.at(-1)(new Error(host));`;
const management = useSandbox({
  evictsWithoutRoom: true,
  controllers: false,
  intermediateCa: true,
  replicaOptions: { nodeFlags: ['--import', `data:text/javascript,${encodeURIComponent(serviceDns)}`] },
});
beforeAll(() => installCrds(management.api, v1beta2, bestCrds));
const newPool = usePools(management, v1beta2);

const kubeconfig = (path = hosted.kubeconfig) => JSON.parse(readFileSync(path, 'utf8'));

function storeKubeconfig({ namespace, cluster }: Pool, config: Json) {
  const metadata = { namespace, name: `${cluster}-kubeconfig` };
  return management.api.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata,
    data: { value: btoa(JSON.stringify(config)) },
  });
}

function bindSecrets({ namespace }: Pool) {
  return management.api.apply({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    metadata: { namespace, name: 'draingate-secrets' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'draingate-secrets' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'draingate', name: 'draingate' }],
  });
}

async function hostedPool(options: Partial<PoolOptions> = {}) {
  const pool = await newPool({ kind: 'NodePool', hosted, ...options });
  await Promise.all([storeKubeconfig(pool, kubeconfig()), bindSecrets(pool)]);
  return pool;
}

const drainOf = ({ namespace, cluster }: Pool, name: string) =>
  drainName({ kind: 'Node', name, cluster: { namespace, name: cluster } });

test('a Machine is refused while its node in the hosted cluster has local data, or that cannot be told', async () => {
  const pool = await hostedPool({ replicas: 1 });
  const [withData] = pool.names;
  await boundClaim(hosted.api, pool.scene, 'data', localDisk(withData));
  const causesOf = async (name: string) =>
    (await management.api.delete(pool.path('Machine', name))).body.details?.causes;
  await expect.poll(() => causesOf(withData)).toEqual([{ reason: 'LocalData', message: `${pool.namespace}/data` }]);
  expect(await pool.cordoned()).toEqual([]);

  const unread = await newPool({ hosted, replicas: 1 });
  await unread.annotate(unread.names[0], { 'machine.cluster.x-k8s.io/exclude-node-draining': 'true' });
  const { status, body } = await management.api.delete(unread.path('Machine', unread.names[0]));
  expect([status, body.message]).toEqual([403, expect.stringContaining("needs to see the node's volumes")]);
});

test('a pool goes 6 → 2 a node at a time, loses the drained Machines, and may then autoscale', async () => {
  const pool = await hostedPool({ replicas: 6 });
  await pool.occupy();
  await management.kubelets.add(pool.names[0]);
  const draining = new Set<string>();
  let mostAtOnce = 0;
  const stop = await management.api.watch(paths.drain(), (_type, { metadata, status }) => {
    draining[status?.phase === 'Draining' ? 'add' : 'delete'](metadata.name);
    mostAtOnce = Math.max(mostAtOnce, draining.size);
  });

  expect((await pool.scale(2)).status).toBe(403);
  await pool.scaleUntilDone(2);
  stop();
  expect(mostAtOnce).toBe(1);
  expect(pool.controllers.removed).toEqual(
    pool.names.slice(0, 4).map((name) => ({ name, outcome: 'Complete', pods: [] })),
  );
  expect(await pool.cordoned()).toEqual([]);
  const namesake = await management.api.get(paths.node(pool.names[0]));
  expect([namesake.spec.unschedulable, namesake.metadata.annotations]).toEqual([undefined, undefined]);

  const swap = [
    { op: 'remove', path: '/spec/replicas' },
    { op: 'add', path: '/spec/autoScaling', value: { min: 1, max: 6 } },
  ];
  await pool.block(pool.names.slice(4));
  expect((await management.api.patch(pool.owner, swap, 'json')).spec.autoScaling).toEqual({ min: 1, max: 6 });
});

test('a dead node waits for no budget and no queue', async () => {
  const pool = await hostedPool();
  const [alive, , dead] = pool.names;
  await pool.block([alive]);
  await pool.scene.deployment('db', { node: dead });
  await pool.scene.budget('db', { maxUnavailable: 0 });
  expect((await management.api.delete(pool.path('Machine', alive))).status).toBe(403);
  await management.waitForDrain(drainOf(pool, alive), 'Draining');

  await hosted.kubelets.markNotReady(dead, new Date(Date.now() - 6 * 60_000));
  await pool.markUnhealthy(dead);
  await pool.scaleUntilDone(2);
  expect(pool.controllers.removed).toMatchObject([{ name: dead, outcome: 'NodeDead' }]);
});

test('a Machine whose Node is gone from the hosted cluster is not held', async () => {
  const pool = await hostedPool({ replicas: 1 });
  await pool.block();
  await hosted.api.delete(paths.node(pool.names[0]));
  expect(await pool.scale(0)).toMatchObject({ status: 200 });
  await pool.settle(0);
  expect(pool.controllers.refusals).toEqual([]);
});

test.for([
  ['is reached by its full name', (namespace: string) => `kube-apiserver.${namespace}.svc`, 'Drained'],
  ['must still have the right certificate', () => 'kube-apiserver.elsewhere.svc', 'Queued'],
] as const)("HyperShift's Service kube-apiserver %s", async ([, certified, phase], { onTestFinished }) => {
  const pool = await hostedPool({ replicas: 1 });
  const service = await ApiProxy.start(hosted, hosted.kubeconfig, certified(pool.namespace));
  onTestFinished(() => service.close());
  const config = kubeconfig(service.kubeconfig);
  config.clusters[0].cluster.server = config.clusters[0].cluster.server.replace('127.0.0.1', 'kube-apiserver');
  await Promise.all([storeKubeconfig(pool, config), pool.occupy()]);
  await pool.scale(0);
  const drain = await management.waitForDrain(
    drainOf(pool, pool.names[0]),
    ({ status }) => status?.phase === phase && (status.outcome || status.blockers),
  );
  expect(drain.status.outcome ?? drain.status.blockers[0].message).toMatch(/^Complete$|ERR_TLS_CERT_ALTNAME_INVALID/);
  expect(service.calls.length > 0).toBe(phase === 'Drained');
});

test("the server and the commands trust a cluster's CA that is only an intermediate", async () => {
  expect(new X509Certificate(management.plane.authority.cert).issuer).toBe('CN=root');
  expect(await management.cli('status')).toMatchObject({ code: 0 });
  expect(management.replicas.running[0].ready).toBe(true);
});

async function startStuckScaleDown() {
  const pool = await hostedPool({ replicas: 6, drainTimeout: 30 });
  const victims = pool.names.slice(4);
  // With twenty nodes the default maxUnavailable of 10% lets both drain in one wave.
  await pool.scene.nodes(14);
  await pool.scene.replicaSet('stuck-1', { node: victims[0], replicas: 12 });
  await pool.scene.replicaSet('stuck-2', { node: victims[1], replicas: 11 });
  const stuck = await pool.scene.pods();
  for (const node of victims) {
    await hosted.kubelets.markNotReady(node);
    await pool.markUnhealthy(node);
    await until(`the taint on ${node}`, async () => (await hosted.api.get(paths.node(node))).spec.taints);
  }
  await Promise.all(stuck.map((pod) => hosted.api.delete(pod)));

  const drains = async (phase: string) =>
    (await Promise.all(victims.map((node) => management.waitForDrain(drainOf(pool, node), phase)))).map(
      ({ status }) => status,
    );
  expect((await pool.scale(4)).status).toBe(403);
  const before = await drains('Draining');
  return { pool, victims, stuck, drains, before };
}
let stuckScaleDown: Awaited<ReturnType<typeof startStuckScaleDown>>;

describe.concurrent('a hosted cluster that cannot be used holds the Machine, says why, and recovers', () => {
  // The last test's 30 s run while these tests do.
  beforeAll(async () => void (stuckScaleDown = await startStuckScaleDown()));

  const edited = (part: 'user' | 'cluster', fields: Json) => async (pool: Pool) => {
    const config = kubeconfig();
    Object.assign(config[`${part}s`][0][part], typeof fields === 'function' ? await fields() : fields);
    await Promise.all([storeKubeconfig(pool, config), bindSecrets(pool)]);
  };
  const command = { apiVersion: 'client.authentication.k8s.io/v1', command: 'true' };
  const closedPort = async () => ({ server: `https://127.0.0.1:${await freePort()}` });

  // First, because the API server remembers a token for ten seconds.
  test('credentials that are rotated in the middle of a drain', async ({ expect }) => {
    const pool = await newPool({ kind: 'NodePool', hosted, replicas: 1 });
    const account = { namespace: pool.scene.namespace, name: 'first' };
    await hosted.api.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account });
    await hosted.grant(`system:serviceaccount:${account.namespace}:first`);
    const first = await hosted.serviceAccountKubeconfig(account.namespace, 'first');
    await Promise.all([storeKubeconfig(pool, kubeconfig(first)), bindSecrets(pool), pool.block()]);
    await pool.scale(0);
    await expect.poll(() => pool.cordoned()).toEqual(pool.names);

    await storeKubeconfig(pool, kubeconfig());
    await hosted.api.delete({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account });
    const refused = async () => (await hosted.kubectl('get', '--raw=/api', '--kubeconfig', first)).code !== 0;
    await until('the API server to forget the first token', refused, { interval: 500 });
    await pool.release();
    await pool.scaleUntilDone(0);
    expect(pool.controllers.removed).toMatchObject([{ outcome: 'Complete' }]);
  });

  test.for([
    ['no binding', 'SecretForbidden', /kubectl.* create rolebinding/, (pool) => storeKubeconfig(pool, kubeconfig())],
    ['no Secret', 'SecretMissing', /guest-kubeconfig/, bindSecrets],
    ['a closed port', 'Unreachable', /cannot be reached/, edited('cluster', closedPort)],
    ['a token that was rotated', 'CredentialsRejected', /./, edited('user', { token: 'expired-token' })],
    ['a command', 'KubeconfigUnsafe', /exec|command/, edited('user', { exec: command })],
    ['an auth provider', 'KubeconfigUnsafe', /provider/i, edited('user', { 'auth-provider': { name: 'oidc' } })],
    ['a file', 'KubeconfigUnsafe', /file/i, edited('user', () => ({ tokenFile: hosted.plane.caFile }))],
  ] as [string, string, RegExp, (pool: Pool) => Promise<unknown>][])(
    '%s',
    async ([, reason, message, arrange], { expect }) => {
      const pool = await newPool({ kind: 'NodePool', hosted, replicas: 1 });
      await arrange(pool);
      expect((await pool.scale(0)).status).toBe(403);
      const drain = await management.waitForDrain(drainOf(pool, pool.names[0]), ({ status }) =>
        status?.blockers?.some((blocker) => blocker.reason === reason),
      );
      const [blocker] = drain.status.blockers;
      expect(`${blocker.name}: ${blocker.message}`).toMatch(message);
      expect(await pool.cordoned()).toEqual([]);

      await Promise.all([storeKubeconfig(pool, kubeconfig()), bindSecrets(pool)]);
      await pool.scaleUntilDone(0);
      expect(pool.controllers.removed).toMatchObject([{ outcome: 'Complete' }]);
      const recorded = JSON.stringify([drain, management.replicas.logs()]);
      for (const token of ['expired-token', kubeconfig().users[0].user.token]) expect(recorded).not.toContain(token);
    },
  );
});

test('23 pods stuck on NotReady nodes hold a NodePool for its 30 s, and a kill -9 does not add to that', async () => {
  const { pool, victims, stuck, drains, before } = stuckScaleDown ?? (await startStuckScaleDown());
  const deadline = Math.max(...before.map((status) => Date.parse(status.deadline)));
  expect(before.map((status) => Date.parse(status.deadline) - Date.parse(status.startTime))).toEqual([30_000, 30_000]);

  // Late enough that a fresh 30 s would show.
  await until('a third of the timeout', () => Date.now() > deadline - 20_000);
  await management.replicas.stopAll('SIGKILL');
  await management.replicas.start();
  const leaseExpiresAt = Date.now() + 10_000;
  await until('the scale-down to pass', async () => (await pool.scale(4)).status === 200, { interval: 500 });
  expect(Date.now() - deadline).toBeGreaterThanOrEqual(0);
  expect(Date.now() - Math.max(deadline, leaseExpiresAt)).toBeLessThan(9000);

  const after = await drains('Drained');
  expect(after).toMatchObject(before.map(({ deadline, attempt }) => ({ deadline, attempt, outcome: 'TimedOut' })));
  const named = after.flatMap(({ blockers }) => blockers.map(({ name, reason }) => `${name} ${reason}`));
  expect(named.sort()).toEqual(stuck.map(({ metadata }) => `${metadata.name} Terminating`).sort());
  expect(named).toHaveLength(23);
  await pool.settle(4);
  expect(pool.controllers.removed).toMatchObject(victims.map((name) => ({ name, outcome: 'TimedOut' })));
}, 120_000);
