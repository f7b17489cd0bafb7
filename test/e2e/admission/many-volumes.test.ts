/** With more than one page of volumes, the check for local data uses a watch, and must not trust it. */
import pLimit from 'p-limit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paths, until, useSandbox, type Scene } from '../../sandbox/index.js';
import { ApiProxy } from '../api-proxy.js';
import { nodeSteps } from '../node-steps.js';
import { localDisk, volumeSteps } from '../volume-steps.js';

const sandbox = useSandbox({ controllers: false, replicas: 0 });
const { drain, reaches, remove } = nodeSteps(sandbox);
let proxy: ApiProxy;
let scene: Scene;
let volumes: ReturnType<typeof volumeSteps>;

const isOfVolumes = ({ url }: { url: string }) => url.startsWith('/api/v1/persistentvolume');
const isWatch = (url: string, seconds: number) => url.includes('watch=true') && url.includes(`Seconds=${seconds}`);

async function verdictOn(node: string): Promise<string> {
  const { status, body } = await sandbox.api.delete(paths.node(node), { dryRun: ['All'] });
  return status === 200 ? 'Allowed' : body.details.causes[0].reason;
}

beforeAll(async () => {
  scene = await sandbox.scene();
  volumes = volumeSteps(sandbox.api, scene.namespace);
  await pLimit(16).map(Array(501).keys(), (index) => volumes.add(`other-${index}`, localDisk('elsewhere')));
  proxy = await ApiProxy.start(sandbox);
  // The replica's own watch stays silent, so its cache never learns of a change.
  proxy.before = (call) => (isOfVolumes(call) && isWatch(call.url, 40) ? new Promise(() => {}) : undefined);
  await sandbox.replicas.start(1, { kubeconfig: proxy.kubeconfig });
  const node = await scene.node();
  await until('the volumes to be listed', async () => (await verdictOn(node)) === 'Drain');
});
afterAll(() => proxy?.close());

test('a volume that the watch has not shown refuses the removal of a drained node', async () => {
  const node = await scene.node();
  await drain(node);
  await reaches(node, 'Drained');
  expect(await verdictOn(node)).toBe('Allowed');
  await volumes.add('new', localDisk(node));
  await volumes.bind('new');
  const { status, body } = await remove(node);
  expect([status, body.details.causes?.[0].reason]).toEqual([403, 'LocalData']);
});

test('so does one that the watch shows as not yet bound', async () => {
  const node = await scene.node({ name: 'elsewhere' });
  expect(await verdictOn(node)).toBe('Drain');
  await volumes.bind('other-500');
  expect(await verdictOn(node)).toBe('LocalData');
});

test("there is no verdict while the API server's own cache lags", async ({ onTestFinished }) => {
  const node = await scene.node();
  await volumes.add('unseen', localDisk(node));
  await volumes.bind('unseen');
  proxy.answer = (call) =>
    isOfVolumes(call) && isWatch(call.url, 1)
      ? { status: 200, body: { type: 'BOOKMARK', object: { metadata: { resourceVersion: '1' } } } }
      : undefined;
  onTestFinished(() => void (proxy.answer = undefined));
  expect(await verdictOn(node)).toBe('Undecided');
});

test('an empty node goes with two calls for each review', async () => {
  const node = await scene.node();
  const calls = () => proxy.calls.filter((call) => isOfVolumes(call) && !isWatch(call.url, 40));
  const before = calls().length;
  expect(await verdictOn(node)).toBe('Drain');
  expect(calls().length - before).toBe(2);
  await until('the node to go', async () => (await sandbox.api.delete(paths.node(node))).status === 200);
});
