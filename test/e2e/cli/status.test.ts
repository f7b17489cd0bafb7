/** What `status` says to somebody who has only the role draingate-view, and so cannot read the webhook configuration. */
import { beforeAll, describe, expect, test } from 'vitest';
import { drainsResult } from '../../../src/cli/terminal/results.js';
import { installYaml } from '../../generate/manifests.js';
import { paths, useSandbox, WEBHOOK } from '../../sandbox/index.js';
import { ApiProxy } from '../api-proxy.js';
import { inPool, nodeSteps, pools } from '../node-steps.js';

const sandbox = useSandbox();
const { heldNode, drain, blockedBy, expire, undone, command, remove, reaches } = nodeSteps(sandbox);
let viewer: string;

beforeAll(async () => {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: 'draingate', name: 'viewer' } };
  await sandbox.api.create(account);
  await sandbox.kubectl(
    'create',
    'clusterrolebinding',
    'view',
    '--clusterrole=draingate-view',
    '--serviceaccount=draingate:viewer',
  );
  viewer = await sandbox.serviceAccountKubeconfig('draingate', 'viewer');
});

const status = (...args: string[]) => sandbox.cli('status', args, '--kubeconfig', viewer);
const firstLine = async (run = status()) => (await run).stdout.split('\n')[0];
const opensWith = (text: string | RegExp) => expect.poll(firstLine).toMatch(text);
const isRefused = async (node: string) => (await remove(node, { dryRun: ['All'] })).status !== 200;

test('with no DrainPolicy, it opens with the default mode', async () => {
  await opensWith(/^Enforcing: .* The mode is Enforce \(the default\)\. Replicas ready: /);
  expect(drainsResult.parse(JSON.parse((await status('-o', 'json')).stdout)).enforcement).toMatchObject({
    state: 'Enforcing',
    mode: 'Enforce',
    setBy: 'Default',
    webhook: 'FailsClosed',
  });
});

test('a failed drain names only the pods that are still there, and is history once none is', async () => {
  const { scene, node, free } = await heldNode();
  const other = await scene.pod('other', { node });
  await drain(node);
  await blockedBy(node, 'Unmanaged', 'Unmanaged');
  await expire(node);
  await reaches(node, ({ held }) => !held);
  await free();
  const { stdout } = await status();
  expect(stdout).toMatch(
    new RegExp(`node ${node}, when it failed \\w+ ago:\n  pod ${scene.namespace}/other: Unmanaged`),
  );
  expect(stdout).not.toContain(`on-${node}`);

  await sandbox.api.delete(other, { gracePeriodSeconds: 0 });
  const [current, named, json] = await Promise.all([status(), status(node), status('--all', '-o', 'json')]);
  expect(current).toMatchObject({
    stdout: expect.not.stringContaining(node),
    stderr: 'No current drains. --all shows 1 that ended.\n',
  });
  expect(named.stdout).toMatch(
    /Failed \(DeadlineExceeded\) .* what blocked it has gone since, so it can be run again\n$/,
  );
  expect(JSON.parse(json.stdout).drains[0].blockers).toMatchObject([{ gone: true }, { gone: true }]);
});

test('a failed drain names only the volumes that are still attached', async () => {
  const nodes = await (await sandbox.scene()).nodes(2);
  const listVolumes = (...volumesAttached: object[]) =>
    sandbox.api.patch(`${paths.node(nodes[0])}/status`, { status: { volumesAttached } });
  await listVolumes({ name: 'disk.test/listed', devicePath: '' });
  const attachment = await sandbox.api.create({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'VolumeAttachment',
    metadata: { name: 'stuck' },
    spec: { attacher: 'disk.test', nodeName: nodes[1], source: { persistentVolumeName: 'other' } },
  });
  await sandbox.api.patch('/apis/storage.k8s.io/v1/volumeattachments/stuck/status', { status: { attached: true } });
  for (const node of nodes) {
    await drain(node);
    await blockedBy(node, 'VolumeAttached');
    await expire(node);
    await reaches(node, ({ held }) => !held);
  }
  const named = async () => (await status()).stdout.match(/\S+(?=: VolumeAttached)/g)?.sort();
  expect(await named()).toEqual(['disk.test/listed', 'stuck']);
  await listVolumes();
  expect(await named()).toEqual(['stuck']);
  await sandbox.api.delete(attachment);
  expect((await status()).stderr).toContain('No current drains');
});

test('--watch prints each change from its watches alone, and says when it has lost them', async ({
  onTestFinished,
}) => {
  await sandbox.setPolicy({ maxUnavailable: '100%', pools: pools({ blue: {} }) });
  const { node, free } = await heldNode(inPool('blue'));
  const proxy = await ApiProxy.start(sandbox, viewer);
  onTestFinished(() => proxy.close());
  const watch = sandbox.spawnCli('status', '--watch', '--kubeconfig', proxy.kubeconfig);
  const asJson = sandbox.spawnCli('status', '--watch', '-o', 'json', '--kubeconfig', viewer);
  const prints = (text: string) => expect.poll(() => watch.stdout).toContain(text);
  const reads = () => proxy.calls.filter(({ url }) => !url.includes('watch=true')).map(({ url }) => url);

  await prints('pool blue: nodes 1, ready 1, cordoned 0, queued 0, draining 0, drained 0, failed 0');
  const atStart = reads();
  await drain(node);
  await prints(`/on-${node}: Unmanaged`);
  await prints('pool blue: nodes 1, ready 1, cordoned 1, queued 0, draining 1');
  await free();
  await prints(`node ${node}: Drained (Complete)`);
  await command(node, 'Cancel');
  await prints(`node ${node}: Cancelled (CancelRequested)`);
  await sandbox.cli('pause', '--reason=storm');
  await prints('by DrainPause manual: storm');
  await sandbox.cli('resume');
  await prints('No longer: Everything is paused');
  expect(reads()).toEqual(atStart);

  const reconnect = proxy.drop(() => true);
  await prints('Cannot read the cluster, and retrying');
  await undone(node);
  await drain(await (await sandbox.scene()).node({ name: 'meanwhile' }));
  reconnect();
  await prints('node meanwhile: Drained');
  await prints('No longer: Cannot read the cluster');

  const { code, stdout, stderr } = await watch.kill('SIGINT');
  expect([code, stderr]).toEqual([130, 'draingate: interrupted\n']);
  expect(stdout).toMatch(/^(\d{4}-\S+Z \P{Cc}+\n)+$/u);
  expect(stdout.match(/Enforcing:|No server/g)).toEqual(['Enforcing:']);
  const results = (await asJson.kill('SIGINT')).stdout
    .split(/(?<=^}\n)/m)
    .map((text) => drainsResult.parse(JSON.parse(text)));
  expect(results.map(({ pools }) => pools?.[0]?.draining)).toContain(1);
});

describe('its first line agrees with what becomes of a delete', () => {
  let node: string;
  beforeAll(async () => void ({ node } = await heldNode()));

  test('in the Audit mode of the policy, and of one pool', async () => {
    await remove(node);
    await sandbox.setPolicy({ mode: 'Audit' });
    await opensWith('Not enforcing: every removal passes, since the mode is Audit (set by the DrainPolicy).');
    expect(await isRefused(node)).toBe(false);
    await reaches(node, 'Cancelled');

    await sandbox.setPolicy({ pools: pools({ blue: { mode: 'Audit' } }) });
    await opensWith('Partly enforcing: the mode is Enforce (the default), and Audit in pool blue.');
    const { status, body } = await remove(node, { dryRun: ['All'] });
    expect([status, body.message]).toEqual([403, expect.not.stringContaining('Audit')]);
  });

  test('with no server, where only an administrator can see the webhook', async () => {
    await sandbox.replicas.shutDown();
    expect(await isRefused(node)).toBe(true);
    expect(await firstLine(sandbox.cli('status'))).toMatch(
      /^Failing closed: no replica answers.* Replicas ready: 0 of \d\.$/,
    );
    expect(await firstLine()).toMatch(
      /^Cannot tell .* If it is as last reported, no replica answers, so gated removals are refused/,
    );

    await sandbox.api.delete(WEBHOOK);
    await expect.poll(() => isRefused(node)).toBe(false);
    expect(await firstLine(sandbox.cli('status'))).toMatch(/^Not enforcing: .* draingate is missing/);
    expect(await firstLine()).toMatch(/^Cannot tell/);
  });

  test("in the chart's Audit mode, whatever the policy says", async () => {
    await sandbox.setPolicy({ mode: 'Enforce' });
    await sandbox.install(await installYaml({ mode: 'Audit' }));
    await sandbox.replicas.start();
    await opensWith("Not enforcing: every removal passes, since the mode is Audit (set by the chart's value).");
    expect(await isRefused(node)).toBe(false);
  });

  test('with the webhook deleted under a running server', async () => {
    await sandbox.api.delete(WEBHOOK);
    await opensWith('Not enforcing: the ValidatingWebhookConfiguration draingate is missing.');
  });
});
