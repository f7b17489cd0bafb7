/** A roll holds its node from the end of the drain, and gives it back only when it is well again. */
import { describe, test } from 'vitest';
import { behaviour, paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { nodeSteps } from '../node-steps.js';
import { held, said, useRolls } from './steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%' } });
const { marks, status, change, remove, findDrain } = nodeSteps(sandbox);
const { roll, newPool, rollOf, rollReaches, allMarks, asOperator } = useRolls(sandbox);

/** Has the coordinator look at the node's Drain as it does for every request, and waits until it has. */
async function recheck(node: string, spec: Json = {}): Promise<void> {
  const id = `check-${Math.random()}`;
  await change(node, { ...spec, command: { action: 'Start', id } });
  await until('the coordinator to look', async () => (await findDrain(node)).status.handledCommand === id);
}

const setReady = (pod: Json, isReady: boolean) =>
  sandbox.api.patch(pod, { metadata: { annotations: { [behaviour.neverReady]: String(!isReady) } } });

describe.concurrent('a node of a roll', () => {
  test('keeps the Job and the debug pod that its command starts, also past the deadline', async ({ expect }) => {
    const command = held();
    const { scene, nodes, patched } = await newPool('held', 1, command.work);
    const rolling = roll('held', '--no-reboot');
    await until('the command', () => patched.length === 1);
    const spec = { tolerations: [{ operator: 'Exists' }] };
    await Promise.all([scene.job('patch', { spec }), scene.pod('debugger', { node: nodes[0], spec })]);
    const uids = async () => (await scene.pods()).map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]);
    const before = await uids();

    await recheck(nodes[0], { timeout: '1ms' });
    expect(await status(nodes[0])).toMatchObject({ phase: 'Drained', outcome: 'Complete', attempt: 1 });
    expect(await marks(nodes[0])).toContain('cordon');
    expect((await remove(nodes[0])).body.details.causes).toMatchObject([{ reason: 'Roll' }]);
    command.finish();
    const { code, stdout, stderr } = await rolling.exited;
    expect([code, stdout]).toEqual([0, `node/${nodes[0]} is back in service (1 of 1 done)\n`]);
    expect(stderr).not.toMatch(/Cancelled|Released/);
    expect(await uids()).toEqual(before);
  });

  test('stays cordoned, with neither flag, until it has rebooted or has stayed up for a minute', async ({ expect }) => {
    const { nodes, patched } = await newPool('unsaid', 2);
    const rolling = roll('unsaid');
    await said(rolling, `${nodes[0]}: waiting for it to reboot, or to stay up for a minute`);
    expect([(await marks(nodes[0]))[0], patched]).toEqual(['cordon', [nodes[0]]]);
    await sandbox.kubelets.reboot(nodes[0]);

    await said(rolling, `${nodes[1]}: waiting for it to reboot, or to stay up for a minute`);
    expect((await rollOf('unsaid')).status.nodes[0]).toEqual({ name: nodes[0], step: 'Done', rebooted: true });
    expect([await marks(nodes[0]), (await marks(nodes[1]))[0]]).toEqual([[], 'cordon']);
    await sandbox.kubelets.advanceClock(nodes[1], 70_000);
    expect((await rolling.exited).code).toBe(0);
  });

  test("waits for a DaemonSet's pod whose status is from before the reboot", async ({ expect }) => {
    const { scene, nodes, patched } = await newPool('agents', 2);
    await scene.daemonSet('agent');
    const [agent] = await scene.pods({ node: nodes[0] });
    const startDelay = (ms: number) =>
      sandbox.api.patch(agent, { metadata: { annotations: { [behaviour.startDelay]: String(ms) } } });
    const rolling = roll('agents', '--reboot');
    await said(rolling, 'waiting for it to reboot');
    await startDelay(600_000);
    await sandbox.kubelets.reboot(nodes[0]);
    await said(rolling, `waiting for DaemonSet ${scene.namespace}/agent to be Ready`);
    expect((await sandbox.api.get(agent)).status.conditions).toContainEqual(
      expect.objectContaining({ type: 'Ready', status: 'True' }),
    );
    expect([(await marks(nodes[0]))[0], await status(nodes[1])]).toEqual(['cordon', undefined]);
    await startDelay(0);
    await said(rolling, `${nodes[1]}: waiting for it to reboot`);
    await sandbox.kubelets.reboot(nodes[1]);
    expect([(await rolling.exited).code, patched]).toEqual([0, nodes]);
  });

  test('keeps the next control-plane node waiting while its etcd is not Ready', async ({ expect }) => {
    const members: Json = {};
    const { scene, nodes, patched } = await newPool('etcd', 3, async (node) => {
      if (node !== nodes[0]) return;
      await setReady(members[node], false);
      await until(
        'etcd to fail',
        async () => !(await sandbox.api.get(members[node])).status.containerStatuses[0].ready,
      );
    });
    const annotations = { 'kubernetes.io/config.mirror': 'hash' };
    for (const node of nodes) members[node] = await scene.pod(`etcd-${node}`, { node, annotations });
    const rolling = roll('etcd', '--no-reboot');
    await said(rolling, `waiting for static pod ${scene.namespace}/etcd-${nodes[0]} to be Ready`);
    expect([patched, await status(nodes[1])]).toEqual([[nodes[0]], undefined]);
    await setReady(members[nodes[0]], true);
    expect([(await rolling.exited).code, patched]).toEqual([0, nodes]);
  });

  test('is given up after break glass, whether the roll is running or has stopped', async ({ expect }) => {
    const command = held();
    const { nodes, patched } = await newPool('glass', 3, (node) => [command.work(), 5, 0][nodes.indexOf(node)]);
    const breakGlass = async (node: string) => {
      expect((await remove(node)).status).toBe(403);
      await sandbox.api.patch(paths.node(node), { metadata: { annotations: { 'draingate.io/bypass': 'on fire' } } });
      expect((await remove(node)).status).toBe(200);
    };
    const rolling = roll('glass', '--no-reboot');
    await until('the command', () => patched.length === 1);
    await breakGlass(nodes[0]);
    command.finish(255);
    expect(await rolling.exited).toMatchObject({ code: 3, stdout: `node/${nodes[0]} is gone (1 of 3 done)\n` });
    await breakGlass(nodes[1]);
    expect([(await roll('glass', '--resume').exited).code, patched]).toEqual([0, nodes]);
  });

  test('whose reboot never came has its command run again by the flag that the message names', async ({ expect }) => {
    const { nodes, patched } = await newPool('unrebooted', 1, (node) => {
      if (patched.length === 2) void sandbox.kubelets.reboot(node);
    });
    const stopped = await roll('unrebooted', '--reboot', '--ready-timeout', '1s').exited;
    const [, words] = /again for a node that has not come back: draingate roll (\S+ --resume --rerun)/.exec(
      stopped.stderr,
    )!;
    expect([stopped.code, words.split(' ')[0]]).toEqual([3, `roll/${(await rollOf('unrebooted')).metadata.name}`]);
    expect((await roll('unrebooted', '--resume', '--rerun').exited).code).toBe(0);
    expect(patched).toEqual([nodes[0], nodes[0]]);
  });

  test('that is taken out of the Roll by hand is left out, and no command is harmed', async ({ expect }) => {
    const command = held();
    const { nodes, patched } = await newPool('edited', 3, command.work);
    const rolling = roll('edited', '--no-reboot');
    await until('the command', () => patched.length === 1);
    await sandbox.api.patch(await rollOf('edited'), { spec: { nodes: [{ name: nodes[2] }] } });
    command.finish();
    const { code, stderr } = await rolling.exited;
    expect([code, patched]).toEqual([0, [nodes[0], nodes[2]]]);
    expect(stderr).toContain(`${nodes[0]} | patched`);
    expect(await allMarks(nodes)).toEqual([]);
  });

  test('is seen to its end by --abort, and one that had failed is put back as it is', async ({ expect }) => {
    const command = held();
    const { nodes, patched } = await newPool('aborted', 3, async (node) => {
      await until('both commands', () => patched.length === 2);
      return node === nodes[0] ? 1 : command.work();
    });
    const rolling = roll('aborted', '--no-reboot', '--parallel', '2');
    await rollReaches('aborted', (status) => status.nodes?.some(({ stopped }: Json) => stopped));
    const aborting = asOperator('-l', 'pool=aborted', '--abort');
    await until('the failed node to be back', async () => (await marks(nodes[0])).length === 0);
    expect(await marks(nodes[1])).toContain('cordon');
    command.finish();
    expect(await aborting.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('aborted') });
    expect(await rolling.exited).toMatchObject({ code: 3, stderr: expect.stringContaining(`${nodes[1]} | patched`) });
    expect([patched.toSorted(), await allMarks(nodes), await rollOf('aborted')]).toEqual([
      nodes.slice(0, 2),
      [],
      undefined,
    ]);
  });
});
