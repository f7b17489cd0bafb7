/** `draingate roll --job`. */
import { describe, expect, test } from 'vitest';
import { isReady, paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { nodeSteps } from '../node-steps.js';
import { held, never, said, useRolls } from './steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%' } });
const { marks, status } = nodeSteps(sandbox);
const { asOperator, newPool, template, allowJobs, rollOf, rollReaches, allMarks, runJobs } = useRolls(sandbox);

const jobsIn = (namespace: string) => sandbox.api.list(`/apis/batch/v1/namespaces/${namespace}/jobs`);
const cutShortByReboot = (node: string) => sandbox.kubelets.reboot(node).then(never);

async function jobPool(pool: string, size: number, work?: (node: string) => unknown) {
  const { scene, nodes } = await newPool(pool, size);
  const [ran] = await Promise.all([template(scene, 'patch', work), allowJobs(scene)]);
  const roll = (...flags: string[]) => asOperator('-l', `pool=${pool}`, '--job', `${scene.namespace}/patch`, flags);
  return { scene, nodes, ran, roll };
}

describe.concurrent('a roll by Job', () => {
  test('stops at a Job that fails, says so everywhere, and runs a new one after --resume', async ({ expect }) => {
    const { scene, nodes, ran, roll } = await jobPool('failing', 2, () => (ran.length === 1 ? 7 : 0));
    const stopped = await roll('--no-reboot').exited;
    expect(stopped).toMatchObject({ code: 3, stderr: expect.stringContaining('exited with 7, and it stays drained') });
    expect([ran, (await marks(nodes[0]))[0]]).toEqual([[nodes[0]], 'cordon']);

    const { name } = (await rollOf('failing')).metadata;
    expect((await sandbox.kubectl('get', 'roll', name)).stdout).toMatch(
      /Stopped +0\/2 +pool=failing +node .* exited with 7/,
    );
    expect((await sandbox.cli('status')).stdout).toContain(`(roll/${name}) has stopped: 0 of 2 nodes done`);
    expect(await sandbox.replicas.running[0].metrics()).toMatch(/^draingate_rolls\{phase="Stopped"\} [1-9]/m);
    await expect
      .poll(() => sandbox.api.list('/api/v1/events', { fieldSelector: `involvedObject.name=${name}` }))
      .toMatchObject([
        { type: 'Warning', reason: 'RollStopped', message: expect.stringContaining(`roll/${name} --resume`) },
      ]);

    expect((await asOperator(`roll/${name}`, '--resume').exited).code).toBe(0);
    expect([ran, await allMarks(nodes)]).toEqual([[nodes[0], ...nodes], []]);
    expect(await jobsIn(scene.namespace)).toHaveLength(3);
  });

  test('takes a Job that a reboot cut short for a failure, without --reboot', async ({ expect }) => {
    const { ran, roll } = await jobPool('unexpected', 1, cutShortByReboot);
    expect(await roll().exited).toMatchObject({ code: 3, stderr: expect.stringContaining('needs --reboot') });
    expect(ran).toHaveLength(1);
  });

  test('does not take a failure for the reboot, or a killed Job for one that has rebooted', async ({ expect }) => {
    const { nodes, ran, roll } = await jobPool('killed', 1, () => [1, 137][ran.length - 1]);
    expect(await roll('--reboot').exited).toMatchObject({ code: 3, stderr: expect.stringContaining('exited with 1') });
    await said(roll('--resume'), 'waiting for it to reboot');
    expect([ran.length, (await marks(nodes[0]))[0]]).toEqual([2, 'cordon']);
  });

  test('shows its progress and an estimate of its end, and keeps a second Roll waiting', async ({ expect }) => {
    const second = held();
    const { scene, nodes, ran, roll } = await jobPool('shown', 2, () => (ran.length === 2 ? second.work() : 0));
    expect(await roll('--no-reboot', '--no-wait').exited).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^roll\/\S+ requested/),
    });
    await until('the second Job', () => ran.length === 2);
    const { metadata, spec } = await rollOf('shown');
    expect((await sandbox.kubectl('get', 'roll', metadata.name)).stdout).toMatch(/Running +1\/2 +\d{4}-\S+Z /);
    await expect
      .poll(() => sandbox.replicas.running[0].metrics())
      .toMatch(/^draingate_oldest_rolled_node_seconds [1-9]/m);
    expect((await sandbox.cli('status')).stdout).toMatch(/pool=shown .* is running: 1 of 2 nodes done, .*about/);

    const copy = { apiVersion: 'draingate.io/v1', kind: 'Roll', metadata: { name: scene.namespace } };
    await sandbox.api.create({ ...copy, spec: { ...spec, selector: 'pool=copy' } });
    expect((await rollReaches('copy', 'Held')).status.message).toBe(
      `roll/${metadata.name} has yet to finish ${nodes[1]}`,
    );
    second.finish();
    await rollReaches('copy', 'Complete');
    expect(ran).toEqual([...nodes, ...nodes]);
  });

  test('runs nothing but a template that has been offered, and drains nothing for any other', async ({ expect }) => {
    const { scene, nodes } = await newPool('refused', 1);
    const ran = await template(scene, 'backup', undefined, { metadata: { labels: {} } });
    const job = { namespace: scene.namespace, cronJob: 'backup' };
    const spec = { selector: 'pool=refused', nodes: [{ name: nodes[0] }], job };
    const roll = await sandbox.api.create({
      apiVersion: 'draingate.io/v1',
      kind: 'Roll',
      metadata: { name: 'refused' },
      spec,
    });
    expect((await rollReaches('refused', 'Stopped')).status.reason).toBe('NotBound');
    await allowJobs(scene);
    await sandbox.api.patch(roll, { spec: { command: { action: 'Resume', id: '1' } } });
    await rollReaches('refused', ({ reason }) => reason === 'TemplateNotLabelled');
    expect([ran, await status(nodes[0])]).toEqual([[], undefined]);
    expect(await sandbox.cli('roll', nodes[0], '--job', `${scene.namespace}/absent`)).toMatchObject({
      code: 1,
      stderr: `draingate: there is no CronJob ${scene.namespace}/absent\n`,
    });
  });
});

test("it reboots every node once, draingate's own too, with no command running and through changes of leader", async () => {
  const ownPods = async () =>
    (await sandbox.api.list(paths.pod('draingate'))).filter((pod) => !pod.metadata.deletionTimestamp);
  await sandbox.replicas.shutDown();
  sandbox.runDraingatePods();
  runJobs();
  const nodes = ['own-1', 'own-2', 'own-3'];
  await Promise.all(nodes.map((name) => sandbox.kubelets.add(name, { labels: { pool: 'own' }, bootId: 'first' })));
  await until('two replicas', async () => (await ownPods()).filter(isReady).length === 2);

  const ops = { namespace: 'default' };
  const seen: Json[] = [];
  const ran = await template(ops, 'reboot', async (node) => {
    const isHere = ({ spec }: Json) => spec.nodeName === node;
    seen.push({ cordoned: (await marks(node)).includes('cordon'), replicas: (await ownPods()).filter(isHere).length });
    if (node === nodes[1]) {
      await sandbox.replicas.stopAll('SIGKILL');
      await sandbox.replicas.releaseLease();
    }
    return cutShortByReboot(node);
  });
  await allowJobs(ops);
  expect((await asOperator('-l', 'pool=own', '--job', 'default/reboot', '--reboot', '--no-wait').exited).code).toBe(0);
  for (const done of [1, 2]) await rollReaches('own', ({ nodes = [] }) => nodes.length > done);
  const { status } = await rollReaches('own', 'Complete');

  expect(ran).toEqual(nodes);
  expect(seen).toEqual(Array(3).fill({ cordoned: true, replicas: 0 }));
  expect(status.nodes).toEqual(nodes.map((name) => ({ name, step: 'Done', rebooted: true })));
  expect(
    sandbox.replicas.all.filter((replica) => replica.logs().some(({ node }) => nodes.includes(node))).length,
  ).toBeGreaterThan(1);
  expect([await allMarks(nodes), await jobsIn('default')]).toEqual([[], []]);
}, 180_000);
