/** The chart's value `policy`. Flux upgrades with Helm 3, once for each commit, and nobody is there to run a step in between. */
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { chart } from '../../generate/manifests.js';
import { helm3Tools, helmTools, installTools, paths, run, useSandbox } from '../../sandbox/index.js';

describe.each([
  ['Helm 3', helm3Tools],
  ['the latest Helm', helmTools],
])('under %s', (_name, tools) => {
  const sandbox = useSandbox({ install: false });
  const FIRST = { timeout: '2h', maxNotice: '5m' };
  let uid: string;

  async function helm(args: string[], input?: string) {
    const program = join(await installTools(tools), 'helm');
    const env = { KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: join(sandbox.directory, 'helm') };
    const { code, stdout, stderr } = await run(program, [...args, '--namespace=platform', '--timeout=90s'], {
      env,
      input,
    });
    expect(code, stderr + sandbox.replicas.tail()).toBe(0);
    return stdout;
  }
  const release = (policy: object, ...flags: string[]) =>
    helm(
      ['upgrade', '--install', 'gate', chart, '--create-namespace', '--values=-', ...flags],
      JSON.stringify({ policy }),
    );

  async function expectInPlace(policy: object) {
    const { metadata, spec } = await sandbox.api.get(paths.policy);
    expect([metadata.uid, spec]).toEqual([(uid ??= metadata.uid), policy]);
  }
  async function change(policy: object) {
    await release(policy);
    await expectInPlace(policy);
  }

  beforeAll(async () => {
    sandbox.kubelets.pods.launch = async (pod) =>
      pod.spec.restartPolicy === 'Never' ? sandbox.replicas.launch(pod) : undefined;
    await sandbox.kubelets.add('system-1');
  });

  test('the first change of the policy applies in place, and so does the next', async () => {
    // Only with --wait, which is Flux's default, does Helm let the API server take up a CRD before it runs a hook.
    await release(FIRST, '--wait');
    await expectInPlace(FIRST);
    await change({ timeout: '3h', removalRules: [{ name: '$(HOSTNAME)', protect: true }] });
    await change({ timeout: '4h', surge: false });
    expect(sandbox.replicas.all.length).toBeLessThanOrEqual(1);
  });

  test('a rollback to the first revision restores its policy in place, and a change after that applies too', async () => {
    await helm(['rollback', 'gate', '1']);
    await expectInPlace(FIRST);
    await change({ timeout: '5h' });
    const left = await sandbox.kubectl('get', 'job,sa,clusterrole,clusterrolebinding', '-n', 'platform', '-o', 'name');
    expect(left.stdout).not.toContain('draingate-policy');
  });

  test('the notes know of a switch to Audit mode that outlasts the upgrade', async () => {
    await sandbox.api.patch(paths.policy, { spec: { mode: 'Audit' } });
    const notes = await release({ timeout: '5h' });
    await expectInPlace({ timeout: '5h', mode: 'Audit' });
    expect(notes).toContain('had mode: Audit, under which no removal is refused');
    expect(notes).not.toContain('is refused until');
  });
});
