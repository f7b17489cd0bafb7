/** Follows the manual's job pages from the install to the uninstall, on one cluster whose draingate pods are real. */
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { chart } from '../../generate/manifests.js';
import { builtProgram, helmTools, installTools, paths, run, until, useSandbox } from '../../sandbox/index.js';
import { ROLLS } from '../../sandbox/roll-heartbeats.js';
import { inPool, nodeSteps } from '../node-steps.js';
import { examplesOf } from './examples.js';

const sandbox = useSandbox({ install: false });
const { drain, reaches, findDrain, undone } = nodeSteps(sandbox);
const at = (...parts) => join(sandbox.directory, ...parts);
const script = (path, body) => writeFileSync(at(path), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
let env;
let shop;
let search;

/** The steps of an emergency are run with no rights but those that the install page binds to whoever is on call. */
function sh(commands, page) {
  const user = page === 'emergencies' && { KUBECONFIG: sandbox.userKubeconfig('kim', ['on-call']) };
  return run('bash', ['-eo', 'pipefail', '-c', commands], { cwd: sandbox.directory, env: { ...env, ...user } });
}

beforeAll(async () => {
  mkdirSync(at('bin'));
  symlinkSync(join(chart, '..'), at('manifests'));
  symlinkSync(builtProgram, at('bin/draingate'));
  // install/package.test.ts has the image and the package. A simulated kubelet serves no logs.
  for (const name of ['docker', 'npm']) script(`bin/${name}`, 'true');
  script('bin/kubectl', `if [ "$1" = logs ]; then cat january.json; else exec ${sandbox.bin}/kubectl "$@"; fi`);
  script('patch.sh', 'test "$1" = worker-1');
  const PATH = [at('bin'), await installTools(helmTools), join(process.execPath, '..'), process.env.PATH].join(':');
  env = { PATH, KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: at('cache') };

  sandbox.runDraingatePods();
  const { pods } = sandbox.kubelets;
  const launchReplica = pods.launch;
  pods.launch = async (pod) => {
    if (pod.spec.containers[0].command?.at(-1) === 'reboot') void sandbox.kubelets.reboot(pod.spec.nodeName);
    return launchReplica(pod);
  };
  await Promise.all(['system-1', 'system-2'].map((name) => sandbox.kubelets.add(name)));
  shop = await sandbox.scene('shop', { team: 'checkout' });
  await Promise.all([
    shop.node({ name: 'worker-1', bootId: 'first', ...inPool('a') }),
    shop.node({ name: 'worker-2' }),
    shop.node({ name: 'worker-3' }),
    shop.node({ name: 'worker-4', ...inPool('old') }),
  ]);
  await Promise.all([1, 2, 4].map((index) => shop.deployment(`web-${index}`, { node: `worker-${index}` })));
});

const inService = async () => (await sandbox.cli('cancel', '--all'), undone('worker-1'));
const drained = async () => {
  await ((await findDrain('worker-1')) ? sandbox.cli('drain', 'worker-1') : drain('worker-1'));
  await reaches('worker-1', 'Drained');
};

/** What the page of emergencies tells a reader to do outside its examples. This cluster has no Machines. */
const STEPS_IN_PROSE = `set -x
kubectl get pods -n draingate
kubectl cordon worker-3
kubectl uncordon worker-3
kubectl annotate statefulset data -n search draingate.io/bypass=INC-4211
kubectl patch statefulset data -n search -p '{"spec":{"replicas":0}}'
kubectl delete pod -n shop -l app=web-1 --dry-run=server
kubectl auth can-i create drainpolicies
for group in cluster.x-k8s.io machine.openshift.io; do for verb in get patch delete; do
  kubectl create --raw /apis/authorization.k8s.io/v1/selfsubjectaccessreviews -f - <<END | grep '"allowed":true'
{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
 "spec": {"resourceAttributes": {"group": "$group", "resource": "machines", "verb": "$verb"}}}
END
done; done`;

/** By page and heading: the state that its examples take for granted. */
const PAGES = {
  install: {
    async 'Turn it on'() {
      // So that the refused delete's drain is still running when it is answered.
      await shop.deployment('slow', { node: 'worker-2', stopDelay: 3500 });
      search = await sandbox.scene('search');
    },
  },
  maintenance: {
    async 'Go on after a stop'() {
      expect((await sandbox.cli('roll', '-l', 'pool=a', '--', 'false')).code).toBe(3);
    },
    async 'Plan an upgrade'() {
      await sandbox.kubectl('delete', 'maintenanceplan', 'reboots');
      const hasEnded = ({ status }) => ['Complete', 'Aborted'].includes(status?.phase);
      await until('the rolls to end', async () => (await sandbox.api.list(ROLLS)).every(hasEnded));
      await shop.statefulSet('db', { node: 'worker-3' });
      await shop.budget('db', { minAvailable: 1 });
    },
  },
  status: {},
  blocked: {},
  applications: {},
  pause: {},
  autoscalers: {},
  audit: {
    'From the log'() {
      const log = sandbox.replicas.all.map(({ stdout }) => stdout).join('');
      for (const month of ['january', 'february']) writeFileSync(at(`${month}.json`), log);
    },
  },
  statefulsets: {},
  emergencies: {
    'Cancel a drain': drained,
    'End a blocked drain': inService,
    async 'Break glass'() {
      await search.statefulSet('data', { wait: false });
      const { code, stdout, stderr } = await sh(STEPS_IN_PROSE, 'emergencies');
      expect(code, stdout + stderr).toBe(0);
    },
  },
  uninstall: {},
};

test.each(Object.keys(PAGES))('the examples of docs/%s.md work', async (page) => {
  const examples = examplesOf(page);
  const prepare = { ...PAGES[page] };
  const heartbeats = setInterval(() => void sandbox.kubelets.advanceClock('worker-1', 30_000).catch(() => {}), 400);
  try {
    for (const { heading, script, output } of examples) {
      await prepare[heading]?.();
      delete prepare[heading];
      const { code, stdout, stderr } = await sh(script, page);
      if (output.length === 0) expect(code, `${script}\n${stdout}${stderr}`).toBe(0);
      for (const part of output.flatMap((line) => line.split('…'))) expect(stdout + stderr, script).toContain(part);
    }
  } finally {
    clearInterval(heartbeats);
  }
  expect(Object.keys(prepare), 'headings that the page no longer has').toEqual([]);
});

test('nothing is left after the last page', async () => {
  await until('the CRDs to go', async () => (await sandbox.api.request('GET', paths.drain())).status === 404);
  expect((await sandbox.api.list(paths.node())).filter(({ spec }) => spec.unschedulable)).toEqual([]);
});
