/** Helm moves between a release whose webhook has fixed paths and this one, whose server writes them. */
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { chart } from '../../generate/manifests.js';
import {
  builtProgram,
  helmTools,
  installTools,
  paths,
  run,
  sleep,
  until,
  useSandbox,
  webhookPaths,
} from '../../sandbox/index.js';
import { released } from '../../upgrade/release.js';

const sandbox = useSandbox({ install: false });
const guarded: string[] = [];
let stopWatching: () => void;

async function helm(...args: string[]) {
  const env = { KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: join(sandbox.directory, 'helm') };
  const program = join(await installTools(helmTools), 'helm');
  const { code, stderr } = await run(program, [...args, '--namespace=draingate', '--timeout=90s', '--wait'], { env });
  expect(code, stderr).toBe(0);
  await until('the old pods to go', async () => (await sandbox.api.list(paths.pod('draingate'))).length === 2);
}

const verdicts = () =>
  Promise.all(guarded.map(async (node) => (await sandbox.api.delete(paths.node(node), { dryRun: ['All'] })).status));

/** The statuses of the deletes that were tried during the work. After it, draingate must give verdicts again. */
async function statusesDuring(work: () => Promise<void>): Promise<number[]> {
  const seen = new Set<number>();
  let working = true;
  const trying = (async () => {
    for (; working; await sleep(50)) for (const status of await verdicts()) seen.add(status);
  })();
  await work().finally(() => (working = false));
  await trying;
  await expect.poll(verdicts).toEqual([403, 403]);
  return [...seen];
}

beforeAll(async () => {
  sandbox.kubelets.pods.launch = async (pod) => {
    const { image } = pod.spec.containers[0];
    const program = image.endsWith(':released') ? released.program : builtProgram;
    return image.includes('draingate') ? sandbox.replicas.launch(pod, { program }) : undefined;
  };
  stopWatching = await sandbox.api.watch('/api/v1/namespaces/draingate/services', (_type, { spec }) => {
    sandbox.service.selector = spec.selector;
  });
  await Promise.all(['system-1', 'system-2'].map((name) => sandbox.kubelets.add(name)));
  const scene = await sandbox.scene();
  guarded.push(...(await scene.nodes(2)));
  for (const node of guarded) await scene.pod(`on-${node}`, { node });
  await sandbox.kubelets.markNotReady(guarded[1]);
  const releasedChart = join(released.program, '../../manifests/chart');
  await helm('install', 'gate', releasedChart, '--create-namespace', '--set=image.tag=released');
  await until('verdicts', async () => (await verdicts()).every((status) => status === 403));
});
afterAll(() => stopWatching?.());

test('an upgrade allows nothing, not even the delete of an unreachable Node', async () => {
  expect(await statusesDuring(() => helm('upgrade', 'gate', chart, '--set=image.tag=new'))).not.toContain(200);
  expect((await webhookPaths(sandbox.api)).nodes).toMatch(/\/[0-9a-f]{32}$/);
});

test('a later upgrade and its rollback fail no review', async () => {
  const upgrade = () => helm('upgrade', 'gate', chart, '--set=image.tag=newer,gates.autoscalerTaint=rules');
  expect(await statusesDuring(upgrade)).toEqual([403]);
  expect((await webhookPaths(sandbox.api))['autoscaler-taint']).toMatch(/\/[0-9a-f]{32}$/);
  expect(await statusesDuring(() => helm('rollback', 'gate', '2'))).toEqual([403]);
  expect(await webhookPaths(sandbox.api)).not.toHaveProperty('autoscaler-taint');
});

test('a rollback to the release needs no force, allows nothing, and brings its paths back', async () => {
  expect(await statusesDuring(() => helm('rollback', 'gate', '1'))).not.toContain(200);
  expect(await webhookPaths(sandbox.api)).toMatchObject({ nodes: '/validate', 'observe-nodes': '/observe' });
});
