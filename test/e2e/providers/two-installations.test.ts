/** A management cluster and its workload cluster, each with an installation of its own. */
import { readFileSync } from 'node:fs';
import { beforeAll, describe, test } from 'vitest';
import { drainName } from '../../../src/api/names.js';
import { paths, useSandbox } from '../../sandbox/index.js';
import { controllerUser, installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { drainOf, nodeSteps, PROOF } from '../node-steps.js';
import { ApiProxy } from '../api-proxy.js';
import { drainSteps } from '../drain-steps.js';

const workload = useSandbox({ policy: { maxUnavailable: '100%' } });
const management = useSandbox({ controllers: false, policy: { maxUnavailable: '100%' } });
const local = nodeSteps(workload);
const newPool = usePools(management, v1beta2);

beforeAll(() => installCrds(management.api, v1beta2));

/** One Machine in the management cluster, whose Node is in the workload cluster. */
async function remoteMachine(name: string, kubeconfig = workload.kubeconfig) {
  const pool = await newPool({ name, hosted: workload, replicas: 1 });
  const { namespace, cluster } = pool;
  const [node] = pool.names;
  const secret = await management.api.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace, name: `${cluster}-kubeconfig` },
    stringData: { value: readFileSync(kubeconfig, 'utf8') },
  });
  const binding = await management.api.create({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    metadata: { namespace, name: 'draingate-secrets' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'draingate-secrets' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'draingate', name: 'draingate' }],
  });
  await pool.block();
  const target = { kind: 'Node', name: node, cluster: { namespace, name: cluster } } as const;
  const remoteDrain = drainName(target);
  const createDrain = (name = remoteDrain) =>
    management.api.create({ apiVersion: 'draingate.io/v1', kind: 'Drain', metadata: { name }, spec: { target } });
  return { pool, node, machine: pool.path('Machine', node), secret, binding, remoteDrain, createDrain };
}

describe.concurrent("two installations that drain one Node do not overwrite each other's proof", () => {
  test.for(['management', 'workload'])('when the %s cluster is first', async (first, { expect, onTestFinished }) => {
    const { pool, node, machine, remoteDrain, createDrain } = await remoteMachine(`${first}-first`);
    const issuers: string[] = [];
    const stop = await workload.api.watch(
      `${paths.node()}?fieldSelector=metadata.name=${node}`,
      (_type, { metadata }) => {
        const { drain } = JSON.parse(metadata.annotations?.[PROOF] ?? '{}');
        if (drain !== issuers.at(-1)) issuers.push(drain);
      },
    );
    onTestFinished(stop);
    const fromManagement = () => createDrain().then(() => management.waitForDrain(remoteDrain, 'Drained'));
    const fromWorkload = () => local.drain(node).then(() => local.reaches(node, 'Drained'));
    await pool.release();
    for (const drain of first === 'management' ? [fromManagement, fromWorkload] : [fromWorkload, fromManagement]) {
      await drain();
    }
    await Promise.all([management, workload].map((sandbox) => drainSteps(sandbox).coordinatorCatchesUp()));
    expect(issuers).toEqual(first === 'management' ? [remoteDrain, drainOf(node)] : [drainOf(node)]);

    await expect.poll(async () => (await management.api.delete(machine)).status).toBe(200);
    await expect.poll(() => workload.api.find(paths.node(node))).toBeUndefined();
  });
});

// The API server itself refuses a wrong name for the Drain of a local Node.
test.concurrent('deleting a wrongly named Drain leaves the real Drain of its target alone', async ({ expect }) => {
  const { pool, node, remoteDrain, createDrain } = await remoteMachine('misnamed');
  await pool.release();
  await createDrain();
  const { finishTime } = (await management.waitForDrain(remoteDrain, 'Drained')).status;
  const annotations = async () => (await workload.api.get(paths.node(node))).metadata.annotations;
  const before = await annotations();
  const misnamed = await createDrain('misnamed');
  expect((await management.waitForDrain('misnamed', 'Failed')).status.reason).toBe('WrongName');

  await management.api.delete(misnamed);
  await expect.poll(() => management.api.find(misnamed)).toBeUndefined();
  await drainSteps(management).coordinatorCatchesUp();
  expect(await annotations()).toEqual(before);
  expect((await management.api.get(paths.drain(remoteDrain))).status).toMatchObject({ phase: 'Drained', finishTime });
});

describe.concurrent('the Drain of a workload cluster that was torn down has nothing left to undo', () => {
  test.for(['secret', 'binding'] as const)('once its %s has gone too', async (last, { expect, onTestFinished }) => {
    const entrance = await ApiProxy.start(workload, workload.kubeconfig);
    onTestFinished(() => entrance.close());
    const remote = await remoteMachine(`without-${last}`, entrance.kubeconfig);
    const { pool, machine, remoteDrain } = remote;
    await pool.controllers.stop();
    expect((await management.api.delete(machine)).status).toBe(403);
    await expect.poll(() => pool.cordoned()).toEqual(pool.names);

    entrance.close();
    const cluster = pool.path('Cluster', pool.cluster);
    await management.api.patch(cluster, { metadata: { finalizers: ['cluster.cluster.x-k8s.io'] } });
    // As another user, since the gate repeats its last denial to the first for a while.
    const controller = management.api.as(controllerUser, ['system:masters']);
    for (const path of [cluster, machine]) expect((await controller.delete(path)).status).toBe(200);
    for (const path of [machine, cluster]) await management.api.patch(path, { metadata: { finalizers: null } });
    await management.api.delete(remote[last]);

    await expect
      .poll(async () => {
        const { goneTime, held, error } = (await management.api.get(paths.drain(remoteDrain))).status;
        return { goneTime, held, error };
      })
      .toEqual({ goneTime: expect.any(String), held: undefined, error: undefined });
    await management.api.delete(paths.drain(remoteDrain));
    await expect.poll(() => management.api.find(paths.drain(remoteDrain))).toBeUndefined();
  });
});
