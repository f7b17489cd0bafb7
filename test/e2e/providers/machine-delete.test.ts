import { expect, test } from 'vitest';
import { paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { forEachProvider, openShift, type Pool } from '../../sandbox/machines/index.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%' } });

const proofOf = (object: Json) => object.metadata.annotations?.['draingate.io/drained'];
/** On an overloaded machine the gate may reach no verdict, which starts no drain and says to try again. */
const remove = (pool: Pool, machine: string, options?: Json) =>
  until('a verdict', async () => {
    const reply = await sandbox.api.delete(pool.path('Machine', machine), options);
    return reply.body.details?.causes?.[0]?.reason !== 'Undecided' && reply;
  });
const verdictOn = (machine: string) =>
  until(`an audit line for ${machine}`, () =>
    sandbox.replicas.audit().findLast(({ kind, name }) => kind === 'Machine' && name === machine),
  );

test('Nodes are gated in a cluster that has no Machine API', async () => {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await scene.pod('bare', { node });
  expect((await sandbox.api.delete(paths.node(node))).status).toBe(403);
  expect(sandbox.replicas.logs().filter(({ level }) => level === 'error' || level >= 50)).toEqual([]);
});

forEachProvider(sandbox, (provider, newPool) => {
  /** Machines that nothing replaces or finalizes, each with a pod that would block its drain. */
  async function blockedMachines(replicas = 1, options = {}) {
    const pool = await newPool({ replicas, ...options });
    await pool.controllers.stop();
    await pool.block();
    return pool;
  }

  test.concurrent('a Machine is refused until its Node is drained, and the two share one Drain', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    const [name] = pool.names;
    await pool.block();

    const denial = await remove(pool, name);
    expect(denial).toMatchObject({ status: 403, body: { message: expect.stringContaining(name) } });
    expect((await sandbox.api.delete(paths.node(name))).status).toBe(403);
    const { status } = await sandbox.waitForDrain(`node-${name}`, (drain) => drain.status?.requests?.length === 2);
    expect(status.requests.map(({ kind }) => kind).sort()).toEqual(['Machine', 'Node']);
    expect((await sandbox.api.list(paths.drain())).filter(({ spec }) => spec.target.name === name)).toHaveLength(1);

    await pool.release();
    for (const path of [pool.path('Machine', name), paths.node(name)]) {
      const object = await until(`the proof on ${path}`, async () => {
        const live = await sandbox.api.get(path);
        return proofOf(live) && live;
      });
      expect(JSON.parse(proofOf(object))).toMatchObject({ uid: object.metadata.uid, drain: `node-${name}` });
    }
    await sandbox.waitForDrain(`node-${name}`, 'Drained');
    expect((await remove(pool, name)).status).toBe(200);
    await expect.poll(() => pool.machine(name)).toBeUndefined();
    expect(pool.controllers.removed).toEqual([{ name, outcome: 'Complete', pods: [] }]);
    expect(pool.controllers.refusals).toEqual([]);
  });

  test.concurrent('a Machine whose Node is empty passes on the first try', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    expect(await remove(pool, pool.names[0])).toMatchObject({ status: 200 });
  });

  test.concurrent('a dry run changes nothing, and a delete by collection is gated', async ({ expect }) => {
    const pool = await blockedMachines();
    const [name] = pool.names;
    expect((await remove(pool, name, { dryRun: ['All'] })).status).toBe(403);
    expect(await sandbox.api.find(paths.drain(`node-${name}`))).toBeUndefined();

    expect((await remove(pool, '')).status).toBe(403);
    await sandbox.waitForDrain(`node-${name}`, 'Draining');
    expect((await pool.machine(name)).metadata.deletionTimestamp).toBeUndefined();
  });

  test.concurrent('a proof does not cover another Machine, or a Node that got a new pod', async ({ expect }) => {
    const pool = await blockedMachines(2);
    const [drained, other] = pool.names;
    await remove(pool, drained);
    await pool.release([drained]);
    const proof = await until('the proof', async () => proofOf(await pool.machine(drained)));

    await pool.annotate(other, { 'draingate.io/drained': proof });
    expect((await remove(pool, other)).status).toBe(403);
    await pool.scene.pod('late', { node: drained });
    expect((await remove(pool, drained)).status).toBe(403);
  });

  const annotate = (key: string) => (pool: Pool, name: string) => pool.annotate(name, { [key]: 'yes' });
  const patch = (change: Json) => (pool: Pool, name: string) => sandbox.api.patch(pool.path('Machine', name), change);
  const startDeleting = async (path: string) => {
    await sandbox.api.patch(path, { metadata: { finalizers: ['sandbox.test/hold'] } });
    await sandbox.api.delete(path);
  };
  const passes: Record<string, (pool: Pool, name: string) => Promise<unknown>> = {
    'never joined': (pool, name) =>
      sandbox.api.patch(`${pool.path('Machine', name)}/status`, { status: { nodeRef: null } }),
    'has lost its Node': async (pool, name) => {
      await sandbox.api.patch(paths.node(name), { metadata: { annotations: { 'draingate.io/bypass': 'gone' } } });
      await sandbox.api.delete(paths.node(name));
      // With no kubeconfig, only the Machine's controller can tell a Node that is gone from one that is elsewhere.
      if (provider !== openShift) await pool.markUnhealthy(name, 'NodeNotFound');
    },
    'has the break-glass annotation': annotate('draingate.io/bypass'),
    'is excluded from draining': annotate(
      `${provider === openShift ? 'machine.openshift.io' : 'machine.cluster.x-k8s.io'}/exclude-node-draining`,
    ),
    ...(provider === openShift
      ? {
          'has a pre-drain hook': patch({
            spec: { lifecycleHooks: { preDrain: [{ name: 'Backup', owner: 'backups' }] } },
          }),
          'is of the control plane': patch({
            metadata: { labels: { 'machine.openshift.io/cluster-api-machine-role': 'master' } },
          }),
        }
      : {
          'has a pre-drain hook': annotate('pre-drain.delete.hook.machine.cluster.x-k8s.io/backup'),
          'is of the control plane': patch({ metadata: { labels: { 'cluster.x-k8s.io/control-plane': '' } } }),
          'is moved by clusterctl': annotate('clusterctl.cluster.x-k8s.io/delete-for-move'),
          'is torn down with its Cluster': (pool) => startDeleting(pool.path('Cluster', pool.cluster)),
        }),
    'is torn down with its namespace': (pool) => sandbox.api.delete(`/api/v1/namespaces/${pool.namespace}`),
  };

  for (const [what, arrange] of Object.entries(passes)) {
    test.concurrent(`a Machine that ${what} passes, audited and undrained`, async ({ expect }) => {
      const pool = await blockedMachines();
      const [name] = pool.names;
      await arrange(pool, name);
      expect(await remove(pool, name)).toMatchObject({ status: 200 });
      expect(await verdictOn(name)).toMatchObject({ verdict: 'Passed', operation: 'DELETE' });
      expect(await sandbox.api.find(paths.drain(`node-${name}`))).toBeUndefined();
    });
  }

  if (provider === openShift) return;

  test.concurrent("the Machine's own drain timeout ends the wait, and names the pod", async ({ expect }) => {
    const pool = await blockedMachines(1, { drainTimeout: 2 });
    const [name] = pool.names;
    expect((await remove(pool, name)).status).toBe(403);
    const { status } = await sandbox.waitForDrain(`node-${name}`, 'Drained');
    expect(status).toMatchObject({ outcome: 'TimedOut', blockers: [{ name: `blocks-${name}` }] });
    expect(Date.parse(status.deadline) - Date.parse(status.startTime)).toBe(2000);
    await expect.poll(async () => (await remove(pool, name)).status).toBe(200);
  });

  test.concurrent("a drain timeout of zero is none, so the policy's applies", async ({ expect }) => {
    const pool = await blockedMachines(1, { drainTimeout: 0 });
    await remove(pool, pool.names[0]);
    const { status } = await sandbox.waitForDrain(`node-${pool.names[0]}`, 'Draining');
    expect(Date.parse(status.deadline) - Date.parse(status.startTime)).toBe(3_600_000);
  });

  test.concurrent('a local Node with the name of a remote one is left alone', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    await pool.controllers.stop();
    const [name] = pool.names;
    await sandbox.api.patch(pool.path('Machine', name), { spec: { providerID: 'sandbox://elsewhere' } });

    expect((await remove(pool, name)).status).toBe(403);
    await sandbox.waitForDrain(`remote-${pool.namespace}.${pool.cluster}.${name}`, ({ status }) =>
      status?.blockers?.some(({ reason }) => reason.startsWith('Secret')),
    );
    expect(await pool.cordoned()).toEqual([]);
    expect(await sandbox.api.find(paths.drain(`node-${name}`))).toBeUndefined();
  });
});

test('one server saw all those CRDs come and go', () => {
  expect(sandbox.replicas.all.map(({ running }) => running)).toEqual([true]);
});
