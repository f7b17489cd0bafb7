import { describe, test } from 'vitest';
import { isReady, paths, sceneLabel, until, useSandbox, type Json } from '../../sandbox/index.js';
import { drainOf, inPool, nodeSteps, pools, PROOF } from '../node-steps.js';

const sandbox = useSandbox({
  audit: true,
  policy: {
    maxUnavailable: '100%',
    exempt: { users: ['root'], groups: ['operators'] },
    pools: pools({ single: { maxUnavailable: 1 } }),
  },
});
const { remove, marks, status, cordon, drain, reaches, blockedBy, expire, undone, heldNode } = nodeSteps(sandbox);

const auditOf = (node: string) => sandbox.replicas.audit().filter(({ name }) => name === node);
const proofOn = async (node: string) => (await sandbox.api.get(paths.node(node))).metadata.annotations?.[PROOF];
const putProof = (node: string, proof: string | null) =>
  sandbox.api.patch(paths.node(node), { metadata: { annotations: { [PROOF]: proof } } });

async function drainedNode() {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await drain(node);
  await reaches(node, 'Drained');
  return { scene, node };
}

// These rest on the gate's 3 s wait, so they do not share the machine with the others.
describe('a node with nothing to move', () => {
  test('goes on the first try, whatever stays on it', async ({ expect }) => {
    const scene = await sandbox.scene();
    const node = await scene.node();
    await Promise.all([scene.daemonSet('agent'), scene.pod('done', { node, phase: 'Succeeded' })]);
    expect((await remove(node)).status).toBe(200);
    expect(await status(node)).toMatchObject({ phase: 'Drained', outcome: 'Complete' });
  });

  test('goes after kubectl drain, even while the queue is full', async ({ expect }) => {
    const { scene, node: ahead } = await heldNode(inPool('single'));
    await drain(ahead);
    await reaches(ahead, 'Draining');
    const { node } = await heldNode(inPool('single'), scene);
    expect((await sandbox.kubectl('drain', node, '--force')).code).toBe(0);
    expect(await sandbox.kubectl('delete', 'node', node)).toMatchObject({ code: 0, stderr: '' });
  });
});

describe.concurrent('the Node gate', () => {
  test('refuses a delete, drains the node, and lets the same command through', async ({ expect }) => {
    const scene = await sandbox.scene();
    const [node, spare] = await scene.nodes(2);
    await scene.replicaSet('web', { node, replicas: 2 });
    const budget = await scene.budget('web', { maxUnavailable: 0 });

    const refused = await sandbox.kubectl('delete', 'node', node);
    expect(refused.code).toBe(1);
    expect(refused.stderr).toMatch(/^Error from server \(Forbidden\): admission webhook "nodes.draingate.io" denied/);
    await blockedBy(node, 'DisruptionBudget', 'DisruptionBudget');
    expect(await marks(node)).toEqual(['cordon', 'draingate.io/held']);

    await sandbox.api.patch(budget, { spec: { maxUnavailable: 1 } });
    expect((await sandbox.kubectl('wait', '--for=condition=Drained', `drain/node-${node}`)).code).toBe(0);
    const { metadata } = await sandbox.api.get(paths.node(node));
    expect(JSON.parse(metadata.annotations[PROOF])).toEqual({
      version: 1,
      uid: metadata.uid,
      drain: `node-${node}`,
      outcome: 'Complete',
      time: (await status(node)).finishTime,
    });
    expect((await sandbox.kubectl('delete', 'node', node)).code).toBe(0);
    await expect.poll(async () => (await scene.pods({ node: spare })).filter(isReady)).toHaveLength(2);
  });

  test('names the node, the progress, the blocker and the next step, in text that stays the same', async ({
    expect,
  }) => {
    const { scene, node } = await heldNode();
    await remove(node);
    const { deadline } = await blockedBy(node, 'Unmanaged');
    const text =
      `admission webhook "nodes.draingate.io" denied the request: node ${node} is draining: 1 pod left ` +
      `(deadline ${deadline.slice(0, 19)}Z). Blocked by pod ${scene.namespace}/on-${node} (Unmanaged): ` +
      'No controller would bring it back. Delete it, or set unmanagedPods: Evict. ' +
      `Run the same command again when the drain has finished. See: draingate status drain/node-${node}`;
    await expect.poll(async () => (await remove(node)).body.message).toBe(text);
    const again = await remove(node);
    expect(again).toMatchObject({ status: 403, body: { reason: 'Forbidden', message: text } });
    expect(again.headers['retry-after']).toBeUndefined();
  });

  test('reviews each node of a delete by collection', async ({ expect }) => {
    const { scene, node: busy } = await heldNode();
    const empty = await scene.node({ name: `${scene.namespace}-0` });
    const collection = `/api/v1/nodes?labelSelector=${sceneLabel}%3D${scene.namespace}`;
    await until('the empty node to go', async () => {
      expect((await sandbox.api.delete(collection)).status).toBe(403);
      return !(await sandbox.api.find(paths.node(empty)));
    });
    await blockedBy(busy, 'Unmanaged');
    expect(auditOf(busy)[0]).toMatchObject({ verdict: 'Denied' });
  });

  test('gives a dry run the present verdict, and changes nothing', async ({ expect }) => {
    const { node, free } = await heldNode();
    const refused = await remove(node, { dryRun: ['All'] });
    expect(refused.status).toBe(403);
    expect(refused.body.message).toContain('A dry run starts no drain');
    expect(await sandbox.api.find(paths.drain(drainOf(node)))).toBeUndefined();
    expect(await marks(node)).toEqual([]);

    await free();
    await drain(node);
    await reaches(node, 'Drained');
    await expect.poll(async () => (await remove(node, { dryRun: ['All'] })).status).toBe(200);
    expect((await status(node)).requests).toBeUndefined();
    expect(new Set(auditOf(node).map(({ dryRun }) => dryRun))).toEqual(new Set([true]));
  });

  test.for([
    ['an exempt user', 'root', [], 'Exempt'],
    ['a member of an exempt group', 'ann', ['operators'], 'Exempt'],
    ['Karpenter', 'system:serviceaccount:karpenter:karpenter', [], 'Karpenter'],
  ] as const)('passes %s without a drain, and audits it', async ([, user, groups, reason], { expect }) => {
    const [{ node }] = await Promise.all([heldNode(), sandbox.grant(user)]);
    expect((await sandbox.api.as(user, [...groups]).delete(paths.node(node))).status).toBe(200);
    await expect.poll(() => auditOf(node)).toContainEqual(expect.objectContaining({ verdict: 'Passed', user, reason }));
    expect(await status(node)).toBeUndefined();
  });

  test('passes the cloud controller only for a node that is not Ready', async ({ expect }) => {
    const user = 'system:serviceaccount:kube-system:node-controller';
    const [{ node }] = await Promise.all([heldNode(), sandbox.grant(user)]);
    expect((await sandbox.api.as(user).delete(paths.node(node))).status).toBe(403);
    await sandbox.kubelets.markNotReady(node);
    expect((await sandbox.api.as(user).delete(paths.node(node))).status).toBe(200);
    await expect.poll(() => auditOf(node).at(-1)).toMatchObject({ verdict: 'Passed', reason: 'CloudController' });
  });
});

describe.concurrent('a proof', () => {
  test('that somebody wrote is refused, and taken off', async ({ expect }) => {
    const { node } = await heldNode();
    const { uid } = (await cordon(node)).metadata;
    const time = new Date().toISOString();
    await putProof(node, JSON.stringify({ version: 1, uid, drain: drainOf(node), outcome: 'TimedOut', time }));
    expect((await remove(node)).status).toBe(403);
    await expect.poll(() => proofOn(node)).toBeUndefined();
  });

  test('that is not JSON is refused, and replaced by a real one', async ({ expect }) => {
    const { node, free } = await heldNode();
    await putProof(node, 'true');
    expect((await remove(node)).status).toBe(403);
    await free();
    await reaches(node, 'Drained');
    await expect.poll(async () => (await remove(node)).status).toBe(200);
  });

  test("that was copied with all of another node's marks is refused, and does not hinder a real drain", async ({
    expect,
  }) => {
    const { scene, node: original } = await drainedNode();
    const { annotations } = (await sandbox.api.get(paths.node(original))).metadata;
    const { node, free } = await heldNode({ annotations }, scene);
    expect((await remove(node)).status).toBe(403);
    await blockedBy(node, 'Unmanaged');
    await free();
    await reaches(node, 'Drained');
    await expect.poll(async () => (await remove(node)).status).toBe(200);
  });

  test('of an earlier Node of the same name is refused', async ({ expect }) => {
    const { scene, node } = await drainedNode();
    const proof = await proofOn(node);
    await expect.poll(async () => (await remove(node)).status).toBe(200);
    await heldNode({ name: node, annotations: { [PROOF]: proof }, spec: { unschedulable: true } }, scene);
    expect((await remove(node)).status).toBe(403);
    const { uid } = (await sandbox.api.get(paths.node(node))).metadata;
    expect(await blockedBy(node, 'Unmanaged')).toMatchObject({ phase: 'Draining', attempt: 2, uid });
    expect(await proofOn(node)).toBeUndefined();
  });

  test('is refused on a node that was uncordoned', async ({ expect }) => {
    const { node } = await drainedNode();
    await cordon(node, false);
    expect((await remove(node, { dryRun: ['All'] })).status).toBe(403);
    expect(await reaches(node, 'Cancelled')).toMatchObject({ reason: 'Revoked' });
    await undone(node);
  });

  test('is refused and withdrawn on a node that got a new pod, and the drain resumes', async ({ expect }) => {
    const { scene, node } = await drainedNode();
    const before = await status(node);
    const pod = await scene.pod('late', { node });
    const refused = await remove(node);
    expect(refused.status).toBe(403);
    expect(refused.body.message).toContain(`pod ${scene.namespace}/late`);
    expect(await reaches(node, 'Draining')).toMatchObject({ attempt: 1, deadline: before.deadline });
    await expect.poll(() => proofOn(node)).toBeUndefined();
    await sandbox.api.delete(pod);
    await reaches(node, 'Drained');
    await expect.poll(async () => (await remove(node)).status).toBe(200);
  });

  test('of a drain that timed out covers the pods it saw, and no newer one', async ({ expect }) => {
    const { scene, node } = await heldNode();
    await drain(node);
    await blockedBy(node, 'Unmanaged');
    expect(await expire(node, 'Proceed')).toMatchObject({ outcome: 'TimedOut' });
    await expect.poll(async () => (await remove(node, { dryRun: ['All'] })).status).toBe(200);
    await scene.pod('late', { node });
    const refused = await remove(node, { dryRun: ['All'] });
    expect(refused.status).toBe(403);
    expect(refused.body.message).not.toContain(`on-${node}`);
  });

  test('of a dead node is refused once the node is back', async ({ expect }) => {
    const { node } = await heldNode();
    await sandbox.kubelets.markNotReady(node, new Date(Date.now() - 3_600_000));
    await drain(node);
    expect(await reaches(node, 'Drained')).toMatchObject({ outcome: 'NodeDead' });
    await sandbox.kubelets.resume(node);
    expect((await remove(node)).status).toBe(403);
    expect(await blockedBy(node, 'Unmanaged')).toMatchObject({ phase: 'Draining', attempt: 2 });
  });

  test('that somebody erased is written again', async ({ expect }) => {
    const { node } = await drainedNode();
    const proof = await proofOn(node);
    await putProof(node, null);
    await expect.poll(() => proofOn(node)).toBe(proof);
  });
});

describe.concurrent('the record', () => {
  test("of a denial is in the log, the API server's log, an Event and the Drain", async ({ expect }) => {
    const [{ node, free }] = await Promise.all([heldNode(), sandbox.grant('bea')]);
    const { uid } = (await sandbox.api.get(paths.node(node))).metadata;
    const ask = () => sandbox.api.as('bea').delete(paths.node(node));
    for (let i = 0; i < 3; i++) expect((await ask()).status).toBe(403);

    const line = { user: 'bea', operation: 'DELETE', kind: 'Node', namespace: '', name: node, uid, dryRun: false };
    const denial = { ...line, audit: 1, verdict: 'Denied', reason: 'NotDrained' };
    // The API server repeats a review when the node was cordoned during it, and that is no request of its own.
    const asked = () => auditOf(node).filter(({ repeated }) => !repeated).length;
    const { requests } = await reaches(
      node,
      ({ requests: [first] = [] }: Json) => first?.count >= 3 && first.count === asked(),
    );
    for (const logged of auditOf(node)) expect(logged).toMatchObject(denial);
    expect(requests).toMatchObject([{ user: 'bea', operation: 'DELETE', kind: 'Node' }]);
    expect(Date.parse(requests[0].lastTime)).toBeGreaterThan(Date.parse(requests[0].firstTime));
    const events = (name: string) =>
      sandbox.api.list('/api/v1/events', { fieldSelector: `source=draingate,involvedObject.name=${name}` });
    await expect.poll(() => events(node)).toMatchObject([{ type: 'Warning', reason: 'RemovalDenied' }]);

    await free();
    await reaches(node, 'Drained');
    await expect.poll(async () => (await ask()).status).toBe(200);
    await expect.poll(() => auditOf(node).at(-1)).toMatchObject({ ...line, verdict: 'Allowed', reason: 'Drained' });
    const verdicts = () => sandbox.requests('bea').map(({ annotations }) => annotations['nodes.draingate.io/verdict']);
    await expect.poll(() => [...new Set(verdicts())]).toEqual(['Denied', 'Allowed']);
    const reasons = async () => (await events(drainOf(node))).map(({ reason }) => reason);
    await expect.poll(reasons).toEqual(expect.arrayContaining(['Draining', 'Drained']));
  });

  test('reads well in kubectl get, and kubectl wait sees a failure', async ({ expect }) => {
    const { node } = await heldNode();
    await drain(node);
    const { deadline } = await blockedBy(node, 'Unmanaged');
    const { stdout } = await sandbox.kubectl('get', 'drain', drainOf(node), '-o', 'wide');
    const [heading, row] = stdout.split('\n').map((line) => line.split(/ {2,}/));
    expect(heading).toEqual(['NAME', 'PHASE', 'OUTCOME', 'BLOCKER', 'MESSAGE', 'ORIGIN', 'ATTEMPT', 'DEADLINE', 'AGE']);
    expect(row.slice(0, -1)).toEqual([drainOf(node), 'Draining', 'Unmanaged', '1 pod left', 'User', '1', deadline]);
    await expire(node);
    expect((await sandbox.kubectl('wait', '--for=condition=Failed', `drain/${drainOf(node)}`)).code).toBe(0);
  });

  test('is described by kubectl explain, field by field', async ({ expect }) => {
    const explain = async (field: string) => (await sandbox.kubectl('explain', field)).stdout.replace(/\s+/g, ' ');
    expect(await explain('drain.spec.onTimeout')).toContain('Fail undoes the drain');
    expect(await explain('drainpolicy.spec.evictionSlots')).toContain('Default: 5.');
    const undescribed = ({ properties = {}, items }: Json, path: string): string[] =>
      Object.entries<Json>(items?.properties ?? properties).flatMap(([key, field]) => [
        ...(field.description ? [] : [`${path}.${key}`]),
        ...undescribed(field, `${path}.${key}`),
      ]);
    for (const { spec } of await sandbox.api.list('/apis/apiextensions.k8s.io/v1/customresourcedefinitions')) {
      expect(undescribed(spec.versions[0].schema.openAPIV3Schema, spec.names.kind)).toEqual([]);
    }
  });
});

test('with the server dead no Node can be deleted, while heartbeats, new Nodes and new pods go through', async ({
  expect,
}) => {
  const { scene, node } = await drainedNode();
  await sandbox.replicas.stopAll('SIGKILL');
  const refused = await remove(node);
  expect(refused.status).toBe(500);
  expect(refused.body.message).toContain('failed calling webhook "nodes.draingate.io"');
  await sandbox.kubelets.heartbeat(node);
  const fresh = await scene.node();
  await scene.deployment('web');
  expect(await scene.pods()).toMatchObject([{ spec: { nodeName: fresh } }]);
});
