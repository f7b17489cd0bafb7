/** A controller's request stands for as long as its cause does, and not a moment longer. */
import { beforeAll, describe, test } from 'vitest';
import { paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import {
  installCrds,
  olderOpenShiftPin,
  openShift,
  usePools,
  v1beta2,
  type Pool,
} from '../../sandbox/machines/index.js';
import { drainSteps, HOUR, MINUTE } from '../drain-steps.js';
import { machineSteps } from '../machine-steps.js';
import { drainOf, nodeSteps, pools } from '../node-steps.js';

const sandbox = useSandbox({
  evictsWithoutRoom: true,
  policy: { maxUnavailable: '100%', pools: pools({ waves: { maxUnavailable: 1 }, moving: { maxUnavailable: 1 } }) },
});
const newPool = usePools(sandbox, v1beta2);
const { reaches, blockedBy, status, expire, undone } = nodeSteps(sandbox);
const { age, coordinatorCatchesUp } = drainSteps(sandbox);
const { blockedPool, remove, removeAsController, resizeSet, setConditions, hasDrain } = machineSteps(sandbox, newPool);

beforeAll(() => Promise.all([installCrds(sandbox.api, v1beta2), installCrds(sandbox.api, openShift)]));

const unhealthy = { HealthCheckSucceeded: ['False', 'UnhealthyNode'] };
const remediated = { ...unhealthy, OwnerRemediated: ['False', 'WaitingForRemediation'] };
const isCancelled = (reason: string) => (now: Json) => now.phase === 'Cancelled' && now.reason === reason;

/** A MachineDeployment's set that wants `replicas` of its three Machines, and has asked to delete the first. */
async function withSurplus(replicas = 2) {
  const pool = await blockedPool({ kind: 'MachineDeployment' });
  await resizeSet(pool, replicas);
  await removeAsController(pool, pool.names[0]);
  await blockedBy(pool.names[0], 'Unmanaged');
  return pool;
}

describe.concurrent('a surplus', () => {
  test('keeps its node drained with no further request, and wakes its controller ever more rarely', async ({
    expect,
  }) => {
    const pool = await withSurplus();
    const [name] = pool.names;
    await pool.release([name]);
    expect(await reaches(name, 'Drained')).toMatchObject({ cause: 'Surplus' });
    const wake = async () => (await pool.machine(name)).metadata.annotations['draingate.io/wake'];
    const first = await until('a reminder', wake);
    await expect.poll(wake).not.toBe(first);

    await age(drainOf(name), 2 * HOUR);
    await coordinatorCatchesUp();
    expect(await status(name)).toMatchObject({ phase: 'Drained', attempt: 1 });
    expect((await status(name)).idleTime).toBeUndefined();

    await resizeSet(pool, 3);
    await reaches(name, isCancelled('NoLongerWanted'));
    await undone(name);
    expect((await pool.machine(name)).metadata.annotations ?? {}).toEqual({});
  });

  test('that shrinks gives back only the node that the set no longer wants', async ({ expect }) => {
    const pool = await withSurplus(1);
    const [first, second] = pool.names;
    await removeAsController(pool, second);
    await blockedBy(second, 'Unmanaged');
    await resizeSet(pool, 2);
    await reaches(second, isCancelled('NoLongerWanted'));
    await expect.poll(() => pool.cordoned()).toEqual([first]);
  });

  test('moves on when another Machine turns unhealthy', async () => {
    const pool = await withSurplus();
    await pool.markUnhealthy(pool.names[2]);
    await reaches(pool.names[0], isCancelled('NoLongerWanted'));
  });

  test("that has gone refuses its controller's last requests without a drain, and nobody else's", async ({
    expect,
  }) => {
    const pool = await withSurplus(1);
    const [, second, third] = pool.names;
    await resizeSet(pool, 3);
    const { status: code, body } = await removeAsController(pool, second);
    expect([code, body.message]).toEqual([403, expect.stringContaining('has no cause to delete it')]);
    expect(await hasDrain(second)).toBe(false);

    await remove(pool, third);
    expect((await reaches(third, 'Draining')).cause).toBeUndefined();
  });

  test('retries a failed drain when its blocker has gone, or after five minutes', async ({ expect }) => {
    const pool = await withSurplus();
    const [name] = pool.names;
    expect(await expire(name)).toMatchObject({ phase: 'Failed', attempt: 1 });
    await undone(name);
    await age(drainOf(name), 6 * MINUTE);
    await reaches(name, ({ attempt, phase }) => attempt === 2 && phase === 'Draining');
    // An attempt that ran out of time before its cordon would not have met the blocker that is to go.
    await blockedBy(name, 'Unmanaged');
    await age(drainOf(name), 6 * MINUTE);
    await reaches(name, 'Failed');

    await pool.release([name]);
    expect(await reaches(name, 'Drained')).toMatchObject({ attempt: 3, lastRequest: { serial: 1 } });
  });

  test('on an unreachable node waits for budgets, but not for pods to stop', async ({ expect }) => {
    const pool = await newPool({ kind: 'MachineDeployment', replicas: 2 });
    const [name] = pool.names;
    await Promise.all([pool.controllers.stop(), pool.scene.deployment('db', { node: name })]);
    const budget = await pool.scene.budget('db', { maxUnavailable: 0 });
    await sandbox.kubelets.markNotReady(name);
    await resizeSet(pool, 1);
    await removeAsController(pool, name);
    await blockedBy(name, 'DisruptionBudget');
    await sandbox.api.delete(budget);
    expect(await reaches(name, 'Drained')).toMatchObject({ outcome: 'NodeDead' });
    expect((await removeAsController(pool, name)).status).toBe(200);
  });
});

describe.concurrent('a deleted MachineSet', () => {
  const phases = (pool: Pool) => Promise.all(pool.names.map(async (name) => (await status(name))?.phase));

  test('has all its Machines drained in waves after one request, and drained ones hold no place', async ({
    expect,
  }) => {
    const pool = await blockedPool({ nodeLabels: { pool: 'waves' } });
    await sandbox.api.delete(pool.owner);
    await removeAsController(pool, pool.names[0]);
    await expect.poll(async () => (await phases(pool)).sort()).toEqual(['Draining', 'Queued', 'Queued']);
    await pool.release();
    await expect.poll(() => phases(pool)).toEqual(['Drained', 'Drained', 'Drained']);
    expect(await status(pool.names[2])).toMatchObject({ cause: 'OwnerDeleted' });
  });

  test('that orphans its Machines has no other drained', async ({ expect }) => {
    const pool = await blockedPool();
    const [asked, other] = pool.names;
    // This policy stops the garbage collector from orphaning the Machines, and from taking the finalizer off.
    // It needs both: on first learning of these kinds, the collector may see the set before it sees any Machine.
    const resources = ['machines', 'machinesets'];
    const resourceRules = [{ apiGroups: [v1beta2.group], apiVersions: ['*'], resources, operations: ['UPDATE'] }];
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': pool.namespace } };
    const kind = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'keep-owners' } };
    const validations = [
      { expression: "object.kind != 'Machine' || has(object.metadata.ownerReferences)" },
      {
        expression:
          "object.kind != 'MachineSet' || !has(object.metadata.deletionTimestamp) || 'orphan' in object.metadata.finalizers",
      },
    ];
    await sandbox.api.applyAll([
      {
        ...kind,
        kind: 'ValidatingAdmissionPolicy',
        spec: { matchConstraints: { resourceRules, namespaceSelector }, validations },
      },
      {
        ...kind,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: 'keep-owners', validationActions: ['Deny'] },
      },
    ]);
    const orphan = () =>
      sandbox.api.patch(`${pool.path('Machine', other)}?dryRun=All`, { metadata: { ownerReferences: null } });
    await until(
      'the policy to apply',
      () =>
        orphan().then(
          () => false,
          () => true,
        ),
      { interval: 250 },
    );

    await sandbox.api.delete(pool.owner, { propagationPolicy: 'Orphan' });
    await remove(pool, asked);
    expect((await blockedBy(asked, 'Unmanaged')).cause).toBeUndefined();
    expect((await sandbox.api.get(pool.owner)).metadata.finalizers).toContain('orphan');
    expect(await hasDrain(other)).toBe(false);
  });
});

describe.concurrent('a remediation', () => {
  test('of a node that is not Ready passes at once, and a failed health check alone does not', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    const [name] = pool.names;
    await Promise.all([pool.controllers.stop(), pool.occupy()]);
    await sandbox.kubelets.markNotReady(name);
    await setConditions(pool, name, unhealthy);
    expect((await removeAsController(pool, name)).status).toBe(403);
    await blockedBy(name, 'Terminating');
    await coordinatorCatchesUp();
    expect(await status(name)).toMatchObject({ phase: 'Draining', cause: 'Remediation' });

    await setConditions(pool, name, remediated);
    expect(await reaches(name, 'Drained')).toMatchObject({ outcome: 'NodeDead' });
    expect((await removeAsController(pool, name)).status).toBe(200);
  });

  test('of a node that is not Ready is past a pause, in a plan too', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    const [name] = pool.names;
    await pool.controllers.stop();
    await sandbox.kubelets.markNotReady(name);
    const spec = { reason: 'freeze', nodeSelector: { matchLabels: { 'kubernetes.io/hostname': name } } };
    await sandbox.api.create({ apiVersion: 'draingate.io/v1', kind: 'DrainPause', metadata: { name }, spec });
    const refusals = async () => JSON.parse((await sandbox.cli('plan', name, '-o', 'json')).stdout).nodes[0].refusals;
    expect(await refusals()).toMatchObject([{ reason: 'Paused' }]);
    await setConditions(pool, name, remediated);
    expect(await refusals()).toBeUndefined();
    expect((await removeAsController(pool, name)).status).toBe(200);
  });

  test('of a Ready node drains it', async ({ expect }) => {
    const pool = await blockedPool({ replicas: 1 });
    await setConditions(pool, pool.names[0], remediated);
    expect((await removeAsController(pool, pool.names[0])).status).toBe(403);
    expect(await blockedBy(pool.names[0], 'Unmanaged')).toMatchObject({ phase: 'Draining' });
  });

  test('that a recovery has outlived calls no node dead', async ({ expect }) => {
    const pool = await blockedPool({ replicas: 1 });
    const [name] = pool.names;
    await setConditions(pool, name, { HealthCheckSucceeded: ['True', 'Healthy'], OwnerRemediated: ['True', 'Done'] });
    await sandbox.kubelets.markNotReady(name);
    expect((await remove(pool, name)).status).toBe(403);
    expect(await blockedBy(name, 'Unmanaged')).toMatchObject({ phase: 'Draining' });
  });
});

describe.concurrent('on OpenShift', () => {
  test('the older pin chooses the Machine', async ({ expect }) => {
    const pool = await newPool({ provider: openShift });
    await Promise.all([pool.occupy(), pool.annotate(pool.names[2], { [olderOpenShiftPin]: 'yes' })]);
    await pool.scaleUntilDone(2);
    expect(pool.controllers.removed).toEqual([{ name: pool.names[2], outcome: 'Complete', pods: [] }]);
    expect(await hasDrain(pool.names[0])).toBe(false);
  });

  test('a surplus is pinned, since its controller chooses anew at every try', async ({ expect }) => {
    const pool = await blockedPool({ provider: openShift });
    await pool.addMachine(pool.owner, pool.newMachineName());
    await removeAsController(pool, pool.names[1]);
    await expect.poll(() => pool.pins()).toEqual({ [pool.names[1]]: 'draingate' });
    await pool.controllers.start();
    await pool.release([pool.names[1]]);
    await pool.settle(3);
    expect(pool.controllers.removed).toEqual([{ name: pool.names[1], outcome: 'Complete', pods: [] }]);
  });

  test("the health check's drain is undone when the node recovers", async ({ expect }) => {
    const pool = await blockedPool({ provider: openShift, replicas: 1 });
    const [name] = pool.names;
    await sandbox.kubelets.markNotReady(name, new Date(), 'False');
    await remove(pool, name, 'system:serviceaccount:openshift-machine-api:machine-api-controllers');
    expect(await blockedBy(name, 'Unmanaged')).toMatchObject({ cause: 'NodeNotReady' });
    await sandbox.kubelets.resume(name);
    await reaches(name, isCancelled('NoLongerWanted'));
    await undone(name);
  });
});

describe.concurrent('a paused Cluster', () => {
  const pause = (pool: Pool, paused: boolean) =>
    sandbox.api.patch(pool.path('Cluster', pool.cluster), { spec: { paused } });

  test('has its drains undone, starts no other, and drains again afterwards', async ({ expect }) => {
    const pool = await blockedPool({ kind: 'MachineDeployment', nodeLabels: { pool: 'moving' } });
    const [first, second, third] = pool.names;
    await pool.scale(1);
    await expect.poll(() => pool.cordoned()).toHaveLength(1);
    await pause(pool, true);
    for (const name of [first, second]) await reaches(name, isCancelled('ClusterPaused'));
    await expect.poll(async () => [await pool.cordoned(), await pool.pins()]).toEqual([[], {}]);

    const refusal = { status: 403, body: { message: expect.stringContaining('guest is paused, so no drain starts') } };
    expect(await remove(pool, third)).toMatchObject(refusal);
    expect(await pool.scale(1)).toMatchObject(refusal);
    expect([await hasDrain(third), await pool.cordoned()]).toEqual([false, []]);

    await pause(pool, false);
    await remove(pool, third);
    await reaches(third, 'Draining');
  });

  test('gives a drained node back even if clusterctl has deleted its Machine by then', async ({ expect }) => {
    const pool = await blockedPool({ replicas: 1 });
    const [name] = pool.names;
    await remove(pool, name);
    await pool.release();
    await reaches(name, 'Drained');
    const annotations = { 'clusterctl.cluster.x-k8s.io/delete-for-move': '' };
    await sandbox.api.patch(
      pool.path('Machine', name),
      [{ op: 'add', path: '/metadata/annotations', value: annotations }],
      'json',
    );
    expect((await remove(pool, name)).status).toBe(200);
    await undone(name);
    await pool.scene.pod('stays', { node: name });
    expect((await sandbox.api.delete(paths.node(name))).status).toBe(403);
  });
});
