/** What people are told about a node that has been powered off. */
import { describe, test } from 'vitest';
import { drainsResult, planResult } from '../../../src/cli/terminal/results.js';
import { paths, until, useSandbox, type Json } from '../../sandbox/index.js';
import { drainSteps, HOUR } from '../drain-steps.js';
import { drainOf, inPool, nodeSteps, reasonsOf } from '../node-steps.js';

const sandbox = useSandbox({
  policy: {
    maxUnavailable: '100%',
    abandonAfter: '24h',
    deadNodeAfter: '20m',
    noRoom: 'Warn',
    removalRules: [{ name: 'floor', nodeSelector: { matchLabels: { pool: 'floor' } }, protect: true }],
  },
});
const { remove, removed, drain, reaches, blockedBy, undone } = nodeSteps(sandbox);
const { age } = drainSteps(sandbox);

const BLAMES_A_POD =
  /fix it|Let it finish|Delete it|check the node's kubelet|finalizer|Remove the blockers|deadline \d/;
const toTheSecond = (time: number) => new Date(time).toISOString().replace(/\.\d+/, '');
const taintFor = (node: string) => `taint node ${node} node.kubernetes.io/out-of-service=nodeshutdown:NoExecute`;

/** Returns what messages about the node must begin with. */
async function powerOff(node: string): Promise<string> {
  const since = Date.now();
  await sandbox.kubelets.markNotReady(node, new Date(since));
  const times = `since ${toTheSecond(since)}. At ${toTheSecond(since + 20 * 60_000)} it counts as dead`;
  return `node ${node} has been unreachable ${times}, and needs no drain. If it is shut down, "kubectl ${taintFor(node)}" skips the wait.`;
}

/** A node with a pod under a closed budget, one with no controller, and a Job's. */
async function busyNode(options?: Json) {
  const scene = await sandbox.scene();
  const node = await scene.node(options);
  await Promise.all([scene.statefulSet('db'), scene.pod('bare', { node }), scene.job('batch')]);
  await scene.budget('db', { minAvailable: 1 });
  return { scene, node };
}

const beginning = (text: string, notice: string) =>
  text.replace(/^.*?denied the request: /, '').slice(0, notice.length);
const eventsAbout = async (namespace: string, name: string): Promise<Json[]> =>
  sandbox.api.list(`/api/v1/namespaces/${namespace}/events`, {
    fieldSelector: `involvedObject.name=${name},source=draingate`,
  });

describe.concurrent('a node that is powered off', () => {
  test('is named first by the denial, the Drain and its Events, and its taint lets it go', async ({ expect }) => {
    const { scene, node } = await busyNode();
    const notice = await powerOff(node);
    const first = (await remove(node)).body.message;
    const status = await reaches(node, (each) =>
      ['DisruptionBudget', 'Terminating'].every((reason) => reasonsOf(each).includes(reason)),
    );
    const denial = (await remove(node)).body.message;
    const events = [
      ...(await until('an Event on the pod', async () => {
        const found = await eventsAbout(scene.namespace, 'db-0');
        return found.length > 0 && found;
      })),
      ...(await eventsAbout('default', node)),
      ...(await eventsAbout('default', drainOf(node))),
    ];
    expect(events.map(({ reason }) => reason)).toEqual(
      expect.arrayContaining(['HoldsDrain', 'RemovalDenied', 'Draining']),
    );
    const messages = [status, ...status.blockers, ...events].map(({ message }) => message);
    for (const text of [first, denial, ...messages]) {
      expect(beginning(text, notice)).toBe(notice);
      expect(text.split('has been unreachable')).toHaveLength(2);
      expect(text).not.toMatch(BLAMES_A_POD);
    }

    expect((await sandbox.kubectl(taintFor(node).split(' '))).code).toBe(0);
    await removed(node);
  });

  test('is named by plan, status and a command that follows its drain', async ({ expect }) => {
    const { node } = await busyNode();
    const notice = await powerOff(node);
    const planned = await sandbox.cli('plan', node);
    const [{ nodeNotReady }] = planResult.parse(
      JSON.parse((await sandbox.cli('plan', node, '-o', 'json')).stdout),
    ).nodes;
    expect(nodeNotReady?.message).toBe(notice);

    const following = sandbox.spawnCli('delete', `node/${node}`);
    await until('the blockers', () => following.stderr.includes('DisruptionBudget') || following.assertRunning());
    await following.kill();
    const shown = await sandbox.cli('status', node);
    expect(shown.stdout).toMatch(/dead in (19m|20m)/);
    for (const text of [planned.stdout, following.stderr, shown.stdout]) {
      expect(text).toContain(notice);
      expect(text).not.toMatch(BLAMES_A_POD);
    }
    const [view] = drainsResult.parse(JSON.parse((await sandbox.cli('status', node, '-o', 'json')).stdout)).drains;
    expect(view.nodeNotReady).toEqual(nodeNotReady);
  });

  test('in the middle of a drain is named from then on, until it is back', async ({ expect }) => {
    const { node } = await busyNode();
    await drain(node);
    await blockedBy(node, 'Unmanaged', 'DisruptionBudget');
    const notice = await powerOff(node);
    const textsOf = (status: Json): string[] => [status, ...status.blockers].map(({ message }) => message);
    await reaches(node, (status) => textsOf(status).every((text) => text.startsWith(notice)));
    await sandbox.kubelets.resume(node);
    const back = await reaches(node, (status) => !textsOf(status).some((text) => text.includes('unreachable')));
    expect([back.message, back.nodeNotReady]).toEqual(['2 pods left', undefined]);
  });

  test('after its drain has failed is named in place of the old blockers', async ({ expect }) => {
    const { node } = await busyNode();
    await remove(node);
    await blockedBy(node, 'Unmanaged', 'DisruptionBudget');
    await age(drainOf(node), 2 * HOUR);
    await reaches(node, 'Failed');
    await undone(node);
    const notice = await powerOff(node);
    await reaches(node, ({ message }) => message.startsWith(notice));
    const { message } = (await remove(node)).body;
    expect(beginning(message, notice)).toBe(notice);
    for (const text of [message, (await sandbox.cli('status', node)).stdout]) expect(text).not.toMatch(BLAMES_A_POD);
  });

  test("is named first by a rule's refusal", async ({ expect }) => {
    const node = await (await sandbox.scene()).node(inPool('floor'));
    const notice = await powerOff(node);
    expect(beginning((await remove(node)).body.message, notice)).toBe(notice);
  });
});

test('a node whose kubelet reports that it is not Ready is not called unreachable', async ({ expect }) => {
  const { node } = await busyNode();
  await sandbox.kubelets.markNotReady(node, new Date(), 'False');
  await sandbox.api.delete(paths.node(node));
  const { message, blockers } = await reaches(node, (status) => reasonsOf(status).includes('DisruptionBudget'));
  expect(message).toMatch(/^node \S+ has been not Ready since/);
  expect(JSON.stringify(blockers)).not.toMatch(/unreachable|fix it/);
});
