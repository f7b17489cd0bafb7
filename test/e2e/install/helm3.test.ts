/** Flux upgrades with Helm 3, once for each commit, and nobody is there to run a step in between. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chart } from '../../generate/manifests.js';
import { helm3Tools, installTools, paths, run, useSandbox } from '../../sandbox/index.js';

const sandbox = useSandbox({ install: false });

test('the first change of the policy applies in place, and so does the next', async () => {
  const program = join(await installTools(helm3Tools), 'helm');
  async function release(policy: object) {
    const args = ['upgrade', '--install', 'gate', chart, '--namespace=platform', '--create-namespace', '--timeout=90s'];
    const env = { KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: join(sandbox.directory, 'helm') };
    const { code, stderr } = await run(program, [...args, '--values=-'], { env, input: JSON.stringify({ policy }) });
    expect(code, stderr + sandbox.replicas.tail()).toBe(0);
    const { metadata, spec } = await sandbox.api.get(paths.policy);
    expect(spec).toEqual(policy);
    return metadata.uid;
  }
  sandbox.kubelets.pods.launch = async (pod) =>
    pod.spec.restartPolicy === 'Never' ? sandbox.replicas.launch(pod) : undefined;
  await sandbox.kubelets.add('system-1');

  const uid = await release({ timeout: '2h', maxNotice: '5m' });
  expect(await release({ timeout: '3h', removalRules: [{ name: '$(HOSTNAME)', protect: true }] })).toBe(uid);
  expect(await release({ timeout: '2h' })).toBe(uid);
  expect(sandbox.replicas.all).toHaveLength(1);
  const left = await sandbox.kubectl('get', 'job,sa,clusterrole,clusterrolebinding', '-n', 'platform', '-o', 'name');
  expect(left.stdout).not.toContain('draingate-policy');
});
