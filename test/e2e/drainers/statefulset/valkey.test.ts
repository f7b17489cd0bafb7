import { afterAll, beforeAll, describe, test } from 'vitest';
import { paths, until, useSandbox } from '../../../sandbox/index.js';
import { guardedLabels, Operator } from '../../../sandbox/opensearch-operator.js';
import { numbered } from '../../../sandbox/valkey-scene.js';
import { findServer, ValkeyCluster } from '../../../sandbox/valkey.js';

const [valkey, redis] = [await findServer('Valkey'), await findServer('Redis')];
const password = 'correct-horse-battery';

describe.skipIf(!valkey.program || !redis.program)('a StatefulSet of real servers', () => {
  const sandbox = useSandbox();
  const clusters: Record<string, ValkeyCluster> = {
    valkey: new ValkeyCluster(valkey, { password, tls: true }),
    redis: new ValkeyCluster(redis, { primaries: [0, 1, 2, 3, 3] }),
    crash: new ValkeyCluster(valkey, { atomic: false }),
  };

  beforeAll(async () => {
    await Promise.all(Object.values(clusters).map((cluster) => cluster.start()));
    const statefulSets = Object.entries(clusters).map(([namespace, { endpoint }]) => ({ namespace, valkey: endpoint }));
    await sandbox.setPolicy({ statefulSets });
    sandbox.kubelets.pods.launch = async ({ metadata }) => clusters[metadata.namespace]?.launch(metadata.name);
  });
  afterAll(async () => {
    sandbox.kubelets.pods.launch = undefined;
    await Promise.all(Object.values(clusters).map((cluster) => cluster.stop()));
  });

  async function guarded(namespace: string) {
    const cluster = clusters[namespace];
    const scene = await sandbox.scene(namespace, guardedLabels);
    await scene.node();
    await scene.statefulSet('data', { replicas: cluster.names.length });
    const stored = await cluster.fill(numbered('key:', 2000));
    const untilThreeAreKnown = () =>
      until('the survivors to know three members', async () => {
        const known = await Promise.all(cluster.names.slice(0, 3).map((name) => cluster.known(name)));
        return known.every(({ length }) => length === 3);
      });
    return { cluster, stored, untilThreeAreKnown, operator: new Operator(sandbox, namespace) };
  }

  test.concurrent(
    'goes from four Valkey primaries to three under writes, and not on to two',
    async ({ expect, onTestFinished }) => {
      const { cluster, stored, operator, untilThreeAreKnown } = await guarded('valkey');
      for (const [name, stringData] of Object.entries(cluster.secrets))
        await sandbox.api.create({
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { namespace: 'valkey', name },
          stringData,
        });
      const binding = ['--clusterrole=draingate-secrets', '--serviceaccount=draingate:draingate'];
      await sandbox.kubectl('create', 'rolebinding', 'draingate-secrets', '-n', 'valkey', binding);
      const stopWriting = cluster.keepWriting();
      onTestFinished(async () => void (await stopWriting()));

      expect((await operator.putUntilAccepted(3))[0]).toContain('data-3');
      await expect.poll(async () => (await operator.put(2)).body.message).toContain('2 of the 3 primaries');
      await untilThreeAreKnown();
      expect(await cluster.lost([...stored, ...(await stopWriting())])).toEqual([]);
      const drain = await sandbox.waitForDrain(operator.drainOf('data-3'), ({ status }) => !status.backend);
      expect(drain.status).toMatchObject({ phase: 'Drained', outcome: 'Complete', attempt: 1 });
      expect(JSON.stringify([sandbox.replicas.logs(), await sandbox.api.list(paths.drain())])).not.toContain(password);
    },
  );

  test.concurrent('loses a Redis primary and its only replica in one request', async ({ expect }) => {
    const { cluster, stored, operator, untilThreeAreKnown } = await guarded('redis');
    expect((await operator.putUntilAccepted(3))[0]).toContain('0 of 2 drained');
    await untilThreeAreKnown();
    expect(await cluster.lost(stored)).toEqual([]);
  });

  test('has no slot left open when its coordinator is killed in one, and the drain is cancelled', async ({
    expect,
  }) => {
    const { cluster, stored, operator, untilThreeAreKnown } = await guarded('crash');
    // The target takes no key, so the drain stays in its first slots.
    await cluster.call('data-0', 'ACL', 'SETUSER', 'default', '-restore-asking');
    await operator.put(3);
    await operator.blocker('data-3', 'CredentialsRejected');
    await sandbox.replicas.stopAll('SIGKILL');
    await sandbox.replicas.releaseLease();
    await cluster.call('data-0', 'ACL', 'SETUSER', 'default', '+restore-asking');
    expect(await cluster.slotsOf('data-3')).toContain('[12288->-');
    const written = await cluster.fill(numbered('{t1079}', 10));

    const drain = operator.drainOf('data-3');
    await sandbox.api.patch(paths.drain(drain), { spec: { command: { action: 'Cancel', id: '1' } } });
    await sandbox.replicas.start();
    await sandbox.waitForDrain(drain, ({ status }) => status.phase === 'Cancelled' && !status.backend);
    expect(await cluster.slotsOf('data-3')).toBe('12800-16383');
    expect(await cluster.slotsOf('data-0')).toBe('0-4095 12288-12799');
    expect((await sandbox.api.list('/apis/draingate.io/v1/auditrecords')).map(({ spec }) => spec.action)).toContain(
      'Leftover',
    );

    await operator.putUntilAccepted(3);
    await untilThreeAreKnown();
    expect(await cluster.lost([...stored, ...written])).toEqual([]);
  });
});
