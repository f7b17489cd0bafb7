/** `draingate roll`, run with the rights of draingate-operator. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { drainsResult, rollResult } from '../../../src/cli/terminal/results.js';
import { isReady, paths, run, sleep, until, useSandbox } from '../../sandbox/index.js';
import { AUTOSCALER, autoscalerSteps, SCALE_DOWN_DISABLED } from '../autoscaler-steps.js';
import { nodeSteps, pools } from '../node-steps.js';
import { held, never, said, useRolls } from './steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%', pools: pools({ busy: { maxUnavailable: 3 } }) } });
const { marks, status, drain, reaches } = nodeSteps(sandbox);
const steps = useRolls(sandbox);
const { newPool, allMarks, silent, rollOf, rollReaches, asOperator, commandOf } = steps;

const roll = (pool, ...flags) => steps.roll(pool, ...(flags.includes('--reboot') ? [] : ['--no-reboot']), ...flags);

describe.concurrent('a roll', () => {
  const { addTaint, removeTaint } = autoscalerSteps(sandbox);

  test('keeps an autoscaler and a delete away from the node of its command', async ({ expect }) => {
    let finish;
    const { nodes, patched } = await newPool('kept', 1, () => new Promise((resolve) => (finish = resolve)));
    const node = paths.node(nodes[0]);
    const rolling = roll('kept');
    await until('the command', () => patched.length === 1);
    const refused = { status: 403, body: { details: { causes: [{ reason: 'Roll', message: `node-${nodes[0]}` }] } } };
    await expect.poll(async () => (await sandbox.api.get(node)).metadata.annotations[SCALE_DOWN_DISABLED]).toBe('true');
    expect(await addTaint(nodes[0])).toMatchObject(refused);
    expect(await sandbox.api.as(AUTOSCALER, ['system:masters']).delete(node)).toMatchObject(refused);
    expect((await sandbox.cli('plan', nodes[0])).stdout).toContain('a roll is working on');
    finish(0);
    expect((await rolling.exited).code).toBe(0);
    expect((await sandbox.api.get(node)).metadata.annotations).toBeUndefined();
    await expect.poll(async () => (await addTaint(nodes[0])).status).toBe(200);
  });

  test('runs no command on a node that an autoscaler has begun to remove', async ({ expect }) => {
    const { nodes, patched } = await newPool('tainted', 2);
    for (const node of nodes) await addTaint(node);
    const rolling = roll('tainted');
    await said(rolling, 'waiting for its autoscaler');
    expect(patched).toEqual([]);
    await until('the node to go', async () => (await sandbox.api.delete(paths.node(nodes[0]))).status === 200);
    await removeTaint(nodes[1]);
    expect([(await rolling.exited).code, patched]).toEqual([0, [nodes[1]]]);
  });

  test('goes on from another process after a kill -9, and runs the unrecorded command again', async ({ expect }) => {
    const { nodes, patched } = await newPool('killed', 2, () => (patched.length === 1 ? never() : 0));
    const first = roll('killed');
    await until('the command', () => patched.length === 1);
    expect(await roll('killed', '--resume').exited).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('is still running the roll of pool=killed'),
    });
    await first.kill('SIGKILL');
    expect((await roll('killed', '--resume').exited).code).toBe(0);
    expect(patched).toEqual([nodes[0], ...nodes]);
    expect(await allMarks(nodes)).toEqual([]);
  });

  test('stops while its process is silent, and goes on by itself when that is back', async ({ expect }) => {
    const command = held();
    const { nodes, patched } = await newPool('asleep', 2, command.work);
    const child = roll('asleep');
    await until('the command', () => patched.length === 1);
    process.kill(child.pid, 'SIGSTOP');
    expect((await rollReaches('asleep', 'Stopped')).status.reason).toBe('NoRunner');
    expect((await marks(nodes[0]))[0]).toBe('cordon');
    command.finish();
    process.kill(child.pid, 'SIGCONT');
    expect([(await child.exited).code, patched]).toEqual([0, nodes]);
  });

  test('patches twelve busy nodes once each while they are empty, within their budgets', async ({ expect }) => {
    const seen = [];
    const { scene, nodes, patched } = await newPool('busy', 12, async (node) => {
      const [pods, { spec }] = await Promise.all([scene.pods({ node }), sandbox.api.get(paths.node(node))]);
      seen.push({ apps: pods.map(({ metadata }) => metadata.labels.app), cordoned: spec.unschedulable });
    });
    await Promise.all([
      scene.deployment('web', { replicas: 12, startDelay: 100 }),
      scene.statefulSet('db', { replicas: 3, startDelay: 100 }),
      scene.daemonSet('agent'),
    ]);
    await Promise.all([scene.budget('web', { maxUnavailable: 3 }), scene.budget('db', { maxUnavailable: 1 })]);
    const child = roll('busy', '--parallel', '4', '--reason', 'kernel 6.18');
    const least = { web: 12, db: 3, nodes: 12, schedulable: 12 };
    while (child.running) {
      const serving = (await scene.pods()).filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
      for (const app of ['web', 'db'])
        least[app] = Math.min(least[app], serving.filter(({ metadata }) => metadata.labels.app === app).length);
      const live = await sandbox.api.list(paths.node(), { labelSelector: 'pool=busy' });
      least.schedulable = Math.min(least.schedulable, live.filter(({ spec }) => !spec.unschedulable).length);
      const out = (await sandbox.api.list(paths.drain())).filter(
        ({ spec, status }) => nodes.includes(spec.target.name) && ['Draining', 'Drained'].includes(status?.phase),
      );
      least.nodes = Math.min(least.nodes, nodes.length - out.length);
      await sleep(250);
    }
    const { code, stdout, stderr } = await child.exited;
    expect(code, stderr).toBe(0);
    expect(patched.sort()).toEqual(nodes);
    expect(seen).toEqual(Array(12).fill({ apps: ['agent'], cordoned: true }));
    expect(least.web).toBeGreaterThanOrEqual(9);
    expect(least.db).toBeGreaterThanOrEqual(2);
    expect(least.nodes).toBe(9);
    expect(least.schedulable).toBe(9);
    expect(await allMarks(nodes)).toEqual([]);
    expect((await scene.pods()).filter(isReady)).toHaveLength(27);
    expect(await status(nodes[0])).toMatchObject({ phase: 'Cancelled', reason: 'Released' });
    expect(stdout.match(/^node\/\S+ is back in service \(\d+ of 12 done\)$/gm)).toHaveLength(12);
    expect(stderr).toContain(`${nodes[0]} | patched\n`);
    expect(stderr).not.toContain('\x1b');
    const records = async () =>
      JSON.parse((await sandbox.cli('audit', '--object', nodes[0], '-o', 'json')).stdout).records;
    const ofNode = { action: 'RollNode', user: 'kim', givenReason: 'kernel 6.18', command: 'bash', ending: 'Done' };
    await expect.poll(records, { interval: 1000 }).toContainEqual(expect.objectContaining(ofNode));
  });

  test('stops at a failing command, leaves that node drained, and goes on with --resume', async ({ expect }) => {
    const { nodes, patched } = await newPool('failing', 3, () => (patched.length === 2 ? 7 : 0));
    const failed = await roll('failing', '-o', 'json').exited;
    expect(failed.code).toBe(3);
    expect(failed.stderr).toContain(`node ${nodes[1]}: its command exited with 7, and it stays drained`);
    const { complete, nodes: steps } = rollResult.parse(JSON.parse(failed.stdout));
    expect([complete, ...steps.map(({ step }) => step)]).toEqual([false, 'Done', 'Running', 'Waiting']);
    expect(await status(nodes[1])).toMatchObject({ phase: 'Drained' });
    const [shown, afresh] = await Promise.all([sandbox.cli('status', '-o', 'json'), roll('failing').exited]);
    expect(drainsResult.parse(JSON.parse(shown.stdout)).rolls).toContainEqual(
      expect.objectContaining({ nodes: steps }),
    );
    expect(afresh).toMatchObject({ code: 3, stderr: expect.stringContaining('--resume') });

    const resumed = await roll('failing', '--resume', '-o', 'json').exited;
    expect([resumed.code, JSON.parse(resumed.stdout).complete]).toEqual([0, true]);
    expect(patched).toEqual([nodes[0], nodes[1], nodes[1], nodes[2]]);
    expect(await allMarks(nodes)).toEqual([]);
    expect(await rollOf('failing')).toBeUndefined();
  });

  test('keeps its nodes from another roll, and after Ctrl-C does not repeat a recorded command', async ({ expect }) => {
    const { nodes, patched } = await newPool('stopped', 2, undefined, { rack: 'r1' });
    silent.add(nodes[0]);
    sandbox.kubelets.stop(nodes[0]);
    const child = roll('stopped');
    await said(child, 'waiting for it to renew its Lease');
    const other = await sandbox.cli('roll', '-l', 'rack=r1', '--', 'true');
    expect(other).toMatchObject({ code: 3, stderr: expect.stringContaining(`has yet to finish ${nodes[0]}`) });
    expect(await child.kill('SIGINT')).toMatchObject({ code: 130, stderr: expect.stringContaining('--resume') });
    await sandbox.kubelets.resume(nodes[0]);
    expect((await rollReaches('stopped', 'Stopped')).status).toMatchObject({ reason: 'NoRunner', progress: '1/2' });
    expect([await marks(nodes[0]), await status(nodes[1])]).toEqual([[], undefined]);
    expect((await roll('stopped', '--resume').exited).code).toBe(0);
    expect(patched).toEqual(nodes);
  });

  test('with --reboot waits for a new boot ID, and then for the workloads', async ({ expect }) => {
    const { scene, nodes } = await newPool('rebooted', 1);
    const boot = (bootID) => sandbox.api.patch(`${paths.node(nodes[0])}/status`, { status: { nodeInfo: { bootID } } });
    await scene.statefulSet('db', { replicas: 2 });
    const child = roll('rebooted', '--reboot', '--no-room', 'Warn');
    await said(child, 'waiting for it to reboot');
    expect(await marks(nodes[0])).toContain('cordon');
    sandbox.kubelets.pods.abandon(nodes[0]);
    await boot('second');
    await said(child, `waiting for the pods of StatefulSet ${scene.namespace}/db to be Ready`);
    expect(await marks(nodes[0])).toEqual([]);
    sandbox.kubelets.pods.serve(nodes[0]);
    expect((await child.exited).code).toBe(0);
  });

  test("runs no command on a node that is not empty, or that somebody else's drain holds", async ({ expect }) => {
    const { scene, nodes, patched } = await newPool('blocked', 3);
    await Promise.all([scene.pod('bare', { node: nodes[0] }), drain(nodes[1])]);
    await reaches(nodes[1], 'Drained');
    const stopped = await roll('blocked', '--timeout', '1s').exited;
    expect(stopped).toMatchObject({
      code: 3,
      stderr: expect.stringContaining(`node ${nodes[0]}: its drain ended as Failed`),
    });
    expect(stopped.stderr).toContain('Unmanaged');
    expect(patched).toEqual([]);

    const skipping = await roll('blocked', '--resume', '--skip-blocked', '--timeout', '3s').exited;
    expect(skipping).toMatchObject({ code: 3, stderr: expect.stringContaining('2 nodes skipped') });
    expect(patched).toEqual([nodes[2]]);
    expect(await marks(nodes[0])).toEqual([]);
    expect(await marks(nodes[1])).toContain('cordon');
  });

  test('has ended the whole process group of its command when it exits after SIGTERM', async ({ expect }) => {
    const { nodes } = await newPool('terminated', 1);
    const file = join(sandbox.directory, 'pids');
    writeFileSync(file, '');
    // The second child takes its time to stop, and its parent does not wait for it.
    const script = `sleep 40 & echo $! >> "$0"; sh -c 'trap "sleep 2; exit" TERM; echo $$ >> "$0"; sleep 40 & wait' "$0" & wait`;
    const child = asOperator(nodes[0], '--', 'sh', '-c', script, file);
    const pids = () => readFileSync(file, 'utf8').trim().split('\n');
    await until('both children', () => pids().length === 2 || child.assertRunning());
    expect((await child.kill('SIGTERM')).code).toBe(130);
    const states = (await run('ps', ['-o', 'stat=', '-p', pids().join()])).stdout.split('\n');
    expect(states.filter((state) => state && !state.startsWith('Z'))).toEqual([]);
    expect(await marks(nodes[0])).toContain('cordon');
  });

  test('lets a running command finish when --max-wait runs out, and drains no further node', async ({ expect }) => {
    const command = held();
    const { nodes, patched } = await newPool('limited', 2, command.work);
    const child = roll('limited', '--max-wait', '30s');
    await until('the time to run out', async () => (await rollOf('limited'))?.spec.runner?.finishing, {
      interval: 500,
    });
    command.finish();
    expect([(await child.exited).code, patched]).toEqual([4, [nodes[0]]]);
    expect((await rollReaches('limited', 'Stopped')).status.progress).toBe('1/2');
    expect(await status(nodes[1])).toBeUndefined();
  });

  test('takes named nodes zone by zone, as its dry run says, and waits for --delay', async ({ expect }) => {
    const cordoned = [];
    const { nodes } = await newPool('zoned', 3, async (node) => {
      if (node !== nodes[1])
        await until('both nodes of the zone', async () => (await status(nodes[2 - nodes.indexOf(node)]))?.phase);
      cordoned.push([node, (await Promise.all(nodes.map(status))).filter(Boolean).length]);
    });
    for (const [index, zone] of ['a', 'b', 'a'].entries())
      await sandbox.api.patch(paths.node(nodes[index]), {
        metadata: { labels: { 'topology.kubernetes.io/zone': zone } },
      });
    const flags = [...nodes, '--by-zone', '--parallel', '3', '--no-reboot', '--delay', '1h'];
    const dryRun = await asOperator(flags, '--dry-run', commandOf('zoned')).exited;
    expect(dryRun.stdout).toBe([0, 2, 1].map((index) => `node/${nodes[index]} would be rolled\n`).join(''));
    const ownRoll = async () => (await steps.rolls()).find(({ spec }) => spec.nodes[0].name === nodes[0]);
    expect(await ownRoll()).toBeUndefined();

    const child = asOperator(flags, commandOf('zoned'));
    await said(child, 'held: the next node starts at');
    expect(Object.fromEntries(cordoned)).toEqual({ [nodes[0]]: 2, [nodes[2]]: 2 });
    await sandbox.api.patch(await ownRoll(), { spec: { delay: '1ms' } });
    expect([(await child.exited).code, cordoned.at(-1)]).toEqual([0, [nodes[1], 3]]);
  });

  test('starts no command during a pause that began after the drain', async ({ expect }) => {
    const { nodes, patched } = await newPool('paused', 1, () => (patched.length === 1 ? 1 : 0));
    expect((await roll('paused').exited).code).toBe(3);
    const pause = await sandbox.api.create({
      apiVersion: 'draingate.io/v1',
      kind: 'DrainPause',
      metadata: { name: 'freeze' },
      spec: { reason: 'the sale', nodeSelector: { matchLabels: { pool: 'paused' } } },
    });
    const child = roll('paused', '--resume');
    await said(child, 'its command is paused');
    expect(patched).toEqual(nodes);
    await sandbox.api.delete(pause);
    expect([(await child.exited).code, patched.length]).toEqual([0, 2]);
  });

  test('draws its progress in place on a terminal, and gives no shell its arguments', async ({ expect }) => {
    const { nodes } = await newPool('drawn', 1);
    const env = { NODE_OPTIONS: '--import=data:text/javascript,process.stderr.isTTY=true', TERM: 'xterm' };
    const { code, stderr } = await sandbox.cli(
      'roll',
      '-l',
      'pool=drawn',
      '--no-reboot',
      '--',
      'echo',
      '$(id);{node} *',
      { env },
    );
    expect(code).toBe(0);
    expect(stderr).toContain(`${nodes[0]} | $(id);${nodes[0]} *\n`);
    expect(stderr).toContain('\x1b[2K');
  });

  test('drains nothing for a command that cannot run, or a selector that matches nothing', async ({ expect }) => {
    const { nodes } = await newPool('mistyped', 1);
    const [unsplit, none] = await Promise.all([
      sandbox.cli('roll', '-l', 'pool=mistyped', '--', 'apt-get upgrade'),
      roll('absent').exited,
    ]);
    expect(unsplit).toMatchObject({ code: 2, stderr: expect.stringContaining('give each argument by itself') });
    expect(none).toMatchObject({ code: 1, stderr: expect.stringContaining('no node matches pool=absent') });
    expect(await status(nodes[0])).toBeUndefined();
  });
});

test('--all takes every node, also more than a thousand', async ({ expect }) => {
  await sandbox.kubectl('delete', 'rolls', '--all');
  const names = (await sandbox.api.list(paths.node())).map(({ metadata }) => metadata.name).sort();
  const { stdout } = await asOperator('--all', '--dry-run', '-o', 'json', '--', 'true').exited;
  expect(rollResult.parse(JSON.parse(stdout)).nodes.map(({ name }) => name)).toEqual(names);

  const nodes = Array.from({ length: 5000 }, (_, index) => ({
    name: `ip-10-0-${index}.eu-central-1.compute.internal`,
  }));
  const spec = { selector: 'pool=large', nodes };
  await sandbox.api.create({ apiVersion: 'draingate.io/v1', kind: 'Roll', metadata: { name: 'large' }, spec });
  expect((await rollReaches('large', 'Stopped')).status).toMatchObject({ reason: 'NoRunner', progress: '0/5000' });
});
