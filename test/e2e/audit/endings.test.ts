/** A record says what happened and no more, and the trail shows what it has missed. */
import { beforeAll, describe, expect, test } from 'vitest';
import { installYaml } from '../../generate/manifests.js';
import { paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { installCrds, usePools, v1beta2 } from '../../sandbox/machines/index.js';
import { auditSteps } from '../audit-steps.js';
import { AUTOSCALER, autoscalerSteps } from '../autoscaler-steps.js';
import { drainSteps, HOUR } from '../drain-steps.js';
import { drainOf, nodeSteps } from '../node-steps.js';
import { useOtherWebhook } from '../other-webhook.js';

const WEBHOOK = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/draingate';
const policy = { maxUnavailable: '100%' };
/** Each is named like a user of the other list. */
const users = { karpenter: ['cloud-scaler'], cloudController: ['karpenter-cloud'] };
const install = await installYaml({ users });
const sandbox = useSandbox({ evictsWithoutRoom: true, policy, install });
const otherWebhook = useOtherWebhook(sandbox);
const newPool = usePools(sandbox, v1beta2);
const { reaches, blockedBy, heldNode, undone, findDrain, command } = nodeSteps(sandbox);
const { as, cliAs, goes, breakGlass, rolls, recorded, agreed } = auditSteps(sandbox);

const ended = (user: string, action = 'Remove') =>
  recorded(`${user}'s end`, (spec) => spec.user === user && spec.action === action && spec.endTime);
const podNames = ({ pods = [] }: Json) => pods.map(({ name }: Json) => name);

beforeAll(() => installCrds(sandbox.api, v1beta2));

describe.concurrent('a record', () => {
  test('of one refused delete ends with its attempt, whatever becomes of the node', async ({ expect }) => {
    const { scene, node, free } = await heldNode();
    expect((await as('ann').delete(paths.node(node))).status).toBe(403);
    await command(node, 'Cancel');
    await undone(node);
    await sandbox.api.delete(paths.drain(drainOf(node)));
    await Promise.all([free(), until('the Drain to go', async () => !(await findDrain(node)))]);
    await scene.statefulSet('db');
    await scene.node();
    await rolls('bob', node, '--reason', 'patch');
    await goes('cy', node);
    await Promise.all([ended('bob', 'RollNode'), ended('bob', 'Roll'), ended('cy')]);

    const rows = (await agreed('--object', `node/${node}`)).filter(({ user }) => user !== 'admin');
    expect(rows.map((row) => [row.user, row.action, row.count, row.ending, podNames(row)])).toEqual([
      ['ann', 'Remove', 1, 'Cancelled', []],
      ['bob', 'RollNode', 1, 'Done', ['db-0']],
      ['cy', 'Remove', 1, 'Removed', []],
    ]);
    expect(await agreed('--user', 'bob')).toMatchObject([
      { action: 'Roll', ending: 'Complete', givenReason: 'patch' },
      { action: 'RollNode', givenReason: 'patch', rebooted: true },
    ]);
  });

  test('of a taint that was taken back, or of a delete that another webhook refused, ends as Allowed', async ({
    expect,
  }) => {
    const { addTaint, removeTaint } = autoscalerSteps(sandbox);
    const scene = await sandbox.scene();
    const [tainted, kept] = await Promise.all([scene.node(), scene.node({ labels: { kept: 'true' } })]);
    otherWebhook.set(kept, () => ({ code: 403, message: 'not this one' }));
    await cliAs('setup', 'drain', kept);
    expect((await addTaint(tainted)).status).toBe(200);
    await removeTaint(tainted);
    expect((await as('dan').delete(paths.node(kept))).body.message).toContain('not this one');
    await Promise.all([ended(AUTOSCALER), ended('dan')]);

    otherWebhook.delete(kept);
    await Promise.all([goes('eve', tainted), goes('eve', kept)]);
    for (const node of [tainted, kept]) {
      await recorded('the removal', ({ object, ending }) => object.name === node && ending === 'Removed');
      expect((await agreed('--object', node)).filter(({ action }) => action === 'Remove')).toMatchObject([
        { ending: 'Allowed' },
        { user: 'eve', ending: 'Removed' },
      ]);
    }
  });

  test('of a Machine that clusterctl moves is no removal', async ({ expect }) => {
    const pool = await newPool({ replicas: 1 });
    await pool.controllers.stop();
    const machine = pool.path('Machine', pool.names[0]);
    await sandbox.api.patch(machine, {
      metadata: { annotations: { 'clusterctl.cluster.x-k8s.io/delete-for-move': '' } },
    });
    expect((await as('mover').delete(machine)).status).toBe(200);
    expect(await ended('mover')).toMatchObject({ verdict: 'Passed', ending: 'Allowed' });
  });

  test.for([
    ['fay', 'within its deadline', 0, 'Drain'],
    ['gus', 'past its deadline', 24 * HOUR, 'Evict'],
  ] as const)("of %s's drain has a pod that lands after the proof, %s", async ([user, , age, action], { expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    await cliAs(user, 'drain', node);
    await recorded('the drain', (spec) => spec.user === user && spec.ending === 'Drained');
    await drainSteps(sandbox).age(drainOf(node), age);
    await scene.statefulSet('late', { wait: false, spec: { nodeName: node } });
    await recorded('the pod', (spec) => spec.user === user && podNames(spec).includes('late-0'));
    const rows = (await agreed('--object', node)).filter((row) => podNames(row).length > 0);
    expect(rows).toMatchObject([{ user, action, pods: [{ name: 'late-0', action: 'Evicted' }] }]);
  });

  test('counts on a Drain only the refusals for its own node, and not for an earlier one of that name', async ({
    expect,
  }) => {
    const { scene, node, free } = await heldNode();
    await as('hal').delete(paths.node(node));
    await reaches(node, ({ requests }) => requests);
    await free();
    await goes('hal', node);
    await reaches(node, ({ goneTime }) => goneTime);
    await heldNode({ name: node }, scene);
    await as('ida').delete(paths.node(node));
    await blockedBy(node, 'Unmanaged');
    const { requests } = await reaches(node, (status) => status.requests?.some(({ user }: Json) => user === 'ida'));
    expect(requests).toMatchObject([{ user: 'ida', count: 1 }]);
  });

  test.for([
    ['cloud-scaler', 'Karpenter'],
    ['karpenter-cloud', 'CloudController'],
  ])("of %s's delete has the reason of the list that the user is in", async ([user, reason], { expect }) => {
    const { node } = await heldNode();
    await sandbox.kubelets.markNotReady(node);
    await goes(user, node);
    expect(await ended(user)).toMatchObject({ verdict: 'Passed', reasons: [reason], ending: 'Removed' });
  });

  test('says who set out-of-service', async ({ expect }) => {
    const node = await (await sandbox.scene()).node();
    const taints = [{ key: 'node.kubernetes.io/out-of-service', effect: 'NoExecute' }];
    await as('jo').patch(paths.node(node), { spec: { taints } });
    expect(await ended('jo', 'SetOutOfService')).toMatchObject({ object: { kind: 'Node', name: node }, count: 1 });
  });
});

describe('a gap names the nodes that went', () => {
  async function expectGap(reason: string, node: string, message: string) {
    await recorded('the gap', ({ reasons, victims, endTime }) => reasons[0] === reason && victims && endTime);
    const rows = (await agreed()).filter(({ reasons }) => reasons[0] === reason);
    expect(rows.filter(({ object }) => object.kind === 'Node')).toMatchObject([
      { object: { name: node }, ending: 'Removed' },
    ]);
    expect(rows.find(({ object }) => object.kind !== 'Node')).toMatchObject({
      ...{ action: 'Gap', ending: 'Done' },
      message: expect.stringContaining(message),
    });
  }
  const knownNode = async () => {
    const { node } = await heldNode();
    await recorded('the node', ({ nodes }) => nodes?.some((each: string) => each.startsWith(`${node} `)));
    return node;
  };
  const listed = (reason: string) =>
    recorded('the node in the gap', ({ reasons, victims }) => reasons[0] === reason && victims);

  test('in Audit mode', async () => {
    const node = await knownNode();
    await sandbox.setPolicy({ ...policy, mode: 'Audit' });
    await goes('kim', node);
    await listed('AuditMode');
    await sandbox.setPolicy(policy);
    await expectGap('AuditMode', node, 'set by the DrainPolicy');
  });

  test('while no server ran', async () => {
    const node = await knownNode();
    await sandbox.replicas.stopAll();
    await breakGlass('lee', node);
    await goes('lee', node);
    await sandbox.replicas.start();
    await expectGap('NoServer', node, 'no server ran');
  });

  test('while the webhook was missing', async () => {
    const node = await knownNode();
    await sandbox.api.delete(WEBHOOK);
    await until('the API server to forget the webhook', async () => {
      return (await sandbox.api.delete(paths.node(node), { dryRun: ['All'] })).status === 200;
    });
    await goes('max', node);
    await listed('NoWebhook');
    await sandbox.install(install);
    await expectGap('NoWebhook', node, 'is missing');
  });
});
