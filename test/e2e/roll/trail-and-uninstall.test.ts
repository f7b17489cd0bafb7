/** What rolls mean for the whole installation. No other roll may be under way beside these. */
import { countBy } from 'es-toolkit';
import { expect, test } from 'vitest';
import { until, useSandbox, WEBHOOK } from '../../sandbox/index.js';
import { auditSteps } from '../audit-steps.js';
import { nodeSteps } from '../node-steps.js';
import { held, said, useRolls } from './steps.js';

const sandbox = useSandbox({ policy: { maxUnavailable: '100%', audit: { maxRecords: 12 } } });
const { marks, command } = nodeSteps(sandbox);
const { roll, asOperator, newPool, rollOf, rollReaches, template, allowJobs } = useRolls(sandbox);
const { as, goes, breakGlass, audit, recorded } = auditSteps(sandbox);

const uninstall = (...flags: string[]) => sandbox.spawnCli('uninstall', '--yes', '--keep-installation', flags);

/** Resolves once the Job has begun on the first of two nodes. */
async function patching(pool: string) {
  const job = held();
  const { scene, nodes } = await newPool(pool, 2);
  const [ran] = await Promise.all([template(scene, 'patch', job.work), allowJobs(scene)]);
  await asOperator('-l', `pool=${pool}`, '--job', `${scene.namespace}/patch`, '--no-reboot', '--no-wait').exited;
  await until('the Job', () => ran.length === 1);
  return { job, ran, node: nodes[0] };
}

test('a roll that is larger than the cap pushes out no bypass, and the trail says what went', async () => {
  for (const node of await (await sandbox.scene()).nodes(6)) {
    await breakGlass('ann', node);
    await goes('ann', node);
  }
  await newPool('large', 12);
  expect((await roll('large', '--no-reboot', '--parallel', '12').exited).code).toBe(0);
  await recorded('the 13 records that went', ({ action, count }) => action === 'Prune' && count === 13);
  expect(countBy(await audit('--all'), ({ action, reasons }) => `${action} ${reasons}`)).toEqual({
    'SetBypass SetBypass': 6,
    'Remove Bypass': 6,
    'Prune Routine': 1,
  });
  await sandbox.setPolicy({ maxUnavailable: '100%' });
});

test('the trail says who deleted a roll before its end', async () => {
  const { node } = await patching('deleted');
  const deleted = await rollOf('deleted');
  expect((await as('carol').delete(deleted)).status).toBe(200);
  expect(await recorded('the deletion', ({ action }) => action === 'ChangeRoll')).toMatchObject({
    user: 'carol',
    object: { kind: 'Roll', name: deleted.metadata.name },
    message: 'deleted the roll before its end',
  });
  expect(await marks(node)).toContain('cordon');
  await command(node, 'Cancel');
});

test('uninstall uncordons no node on which a Job is at work, whenever its roll began', async () => {
  const early = await patching('early');
  expect(await uninstall('--max-wait', '1s').exited).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(
      new RegExp(`^could not abort roll/\\S+ roll/\\S+ is still at work on ${early.node}\\. .*\n$`),
    ),
  });
  expect([await sandbox.api.find(WEBHOOK), await marks(early.node)]).toEqual([
    expect.anything(),
    expect.arrayContaining(['cordon']),
  ]);

  const uninstalling = uninstall();
  await said(uninstalling, 'Waiting for 1 roll');
  early.job.finish();
  await rollReaches('early', 'Aborted');
  expect([early.ran, await marks(early.node)]).toEqual([[early.node], []]);

  // These replicas are no pods, so they go on until they are told to stop.
  await until('the webhook to go', async () => !(await sandbox.api.find(WEBHOOK)));
  const late = await patching('late');
  await sandbox.replicas.shutDown();
  expect(await uninstalling.exited).toMatchObject({ code: 3, stdout: expect.stringContaining('kubectl delete roll') });
  expect(await marks(late.node)).toContain('cordon');

  await sandbox.api.delete(await rollOf('late'));
  expect([(await uninstall().exited).code, await marks(late.node)]).toEqual([0, []]);
});
