/** `npm run test:cluster` drains real nodes, so it must stop at any cluster that is not a throwaway one. */
import { copyFileSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { paths, run, useSandbox } from '../../sandbox/index.js';
import { checkout } from './packages.js';

const sandbox = useSandbox({ install: false });
const IMAGES = ['--image=a:1', '--previous-image=b:1', '--workload-image=c:1'];

/** The sandbox's kubeconfig is also the default one. */
async function refusalWith(KUBECONFIG: string | undefined): Promise<string> {
  mkdirSync(join(sandbox.directory, '.kube'), { recursive: true });
  copyFileSync(sandbox.kubeconfig, join(sandbox.directory, '.kube/config'));
  const env = { KUBECONFIG, HOME: sandbox.directory, PATH: `${sandbox.bin}${delimiter}${process.env.PATH}` };
  const args = ['--import', 'tsx', 'test/cluster/run.ts', ...IMAGES];
  const { code, stdout, stderr } = await run(process.execPath, args, { cwd: checkout, env });
  expect([code, stdout]).toEqual([1, '']);
  return stderr;
}

test('it takes no default kubeconfig', async () => {
  expect(await refusalWith(undefined)).toContain('set KUBECONFIG');
  expect(await refusalWith(join(sandbox.directory, 'absent'))).toContain('current-context must exist');
});

test('it needs three nodes', async () => {
  expect(await refusalWith(sandbox.kubeconfig)).toContain('need 3 Ready nodes');
});

test("it refuses a cluster with somebody's workload, even one that has no pod", async () => {
  const scene = await sandbox.scene();
  const statefulSet = await scene.statefulSet('db', { replicas: 0 });
  expect(await refusalWith(sandbox.kubeconfig)).toContain(`in use, since it has StatefulSet ${scene.namespace}/db`);
  await sandbox.api.delete(statefulSet);
});

test('it refuses a cluster that has draingate, and leaves that installed', async () => {
  await sandbox.install();
  expect(await refusalWith(sandbox.kubeconfig)).toMatch(/in use, since it has .*draingate/);
  expect(await sandbox.api.list(paths.drain())).toEqual([]);
});
