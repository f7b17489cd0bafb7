/** `npx tsx test/upgrade/capture.ts BUILT_CHECKOUT NAME`: runs a release, and keeps its fixtures in test/upgrade/NAME. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { isLeader } from '../e2e/replica-roles.js';
import { helmTools, installTools, paths, sleep, startSandbox, type Json, type Sandbox } from '../sandbox/index.js';
import { installCrds, v1beta2 } from '../sandbox/machines/index.js';
import { ROLLS, runReports, runRequests } from './commands.js';
import { Members } from './members.js';
import { chartValuesOf, flagsOf, jsonFieldsOf, metricsOf, resourceFieldsOf } from './public-names.js';
import { Release } from './release.js';
import { drainScenes, memberNamespaces } from './scenes/drains.js';
import { policyWithEveryField } from './scenes/policy.js';
import { rollScenes } from './scenes/rolls.js';
import { ruleScenes } from './scenes/rules.js';
import { unseenScene } from './scenes/unseen.js';

if (process.argv.length !== 4) throw new Error('Usage: tsx test/upgrade/capture.ts BUILT_CHECKOUT NAME');
const root = resolve(process.argv[2]);
const program = join(root, 'dist/main.js');
const release = new Release(process.argv[3]);

function writeJson(file: string, value: Json): void {
  writeFileSync(join(release.directory, `${file}.json`), `${JSON.stringify(value, null, 2)}\n`);
}

/** Leaves out what a restored object gets anew from the API server or from its controller. */
function writeObjects(file: string, objects: Json[]): void {
  const documents = objects.map((object) => {
    for (const key of ['managedFields', 'resourceVersion', 'creationTimestamp', 'generation'])
      delete object.metadata[key];
    if (object.kind === 'Node') {
      const { conditions, nodeInfo } = object.status;
      object.status = {
        conditions: conditions.filter(({ type }: Json) => type === 'Ready'),
        nodeInfo: nodeInfo.bootID ? { bootID: nodeInfo.bootID } : undefined,
      };
    } else if (!['Drain', 'DrainPolicy', 'Machine'].includes(object.kind)) delete object.status;
    return stringify(object, { lineWidth: 0 });
  });
  writeFileSync(join(release.directory, `${file}.yaml`), documents.join('---\n'));
}

async function capturePackage(): Promise<void> {
  const reproducible = ['--sort=name', '--mtime=@0', '--owner=0', '--group=0', '--numeric-owner'];
  const archive = join(release.directory, 'manifests.tar.gz');
  execFileSync('tar', [...reproducible, '-czf', archive, '-C', root, 'manifests']);
  const { Metrics } = await import(join(root, 'src/audit/metrics.ts'));
  const results = ['terminal', 'shared'].map((folder) => join(root, 'src/cli', folder, 'results.ts')).find(existsSync);
  writeJson('public-names', {
    flags: await flagsOf(program),
    jsonFields: jsonFieldsOf(await import(results!)),
    metrics: metricsOf(new Metrics().registry),
    resourceFields: resourceFieldsOf(root),
    chartValues: chartValuesOf(root),
  });
}

/** The released install.yaml, and after it the webhook configuration that also checks cluster-autoscaler's taint. */
async function manifestsWithAutoscalerGate(): Promise<string> {
  const helm = join(await installTools(helmTools), 'helm');
  const flags = ['--namespace=draingate', '--kube-version=1.30.0', '--set=gates.autoscalerTaint=rules'];
  const args = ['template', 'draingate', release.pathOf('manifests/chart'), '--show-only=templates/webhook.yaml'];
  return release.read('manifests/install.yaml') + execFileSync(helm, [...args, ...flags], { encoding: 'utf8' });
}

async function captureObjects(sandbox: Sandbox, members: Members[]): Promise<void> {
  const stored = async (...collections: string[]) =>
    (await Promise.all(collections.map((path) => sandbox.api.list(path))))
      .flat()
      .filter(({ metadata }) => (metadata.namespace ?? metadata.name).startsWith('stored-'));
  const within = (base: string, ...plurals: string[]) => plurals.map((plural) => `${base}/${plural}`);

  writeObjects('drains', await sandbox.api.list(paths.drain()));
  writeObjects('policy', [await sandbox.api.get(paths.policy)]);
  writeObjects('pauses', await sandbox.api.list(paths.pause()));
  writeObjects('rolls', await sandbox.api.list(ROLLS));
  writeObjects('reservations', [await sandbox.api.get(paths.reservations)]);
  writeObjects('records', await sandbox.api.list(paths.records));
  writeObjects('tls-secret', [await sandbox.api.get('/api/v1/namespaces/draingate/secrets/draingate-tls')]);
  writeObjects('namespaces', await stored('/api/v1/namespaces'));
  writeObjects('nodes', await stored('/api/v1/nodes'));
  writeObjects(
    'machines',
    await stored(...within(`/apis/${v1beta2.apiVersion}`, 'clusters', 'machinesets', 'machines')),
  );
  writeObjects('pods', await stored('/api/v1/pods'));
  const workloads = within('/apis/apps/v1', 'replicasets', 'deployments', 'statefulsets');
  writeObjects('workloads', await stored(...workloads, '/apis/policy/v1/poddisruptionbudgets'));
  writeJson(
    'opensearch',
    members.map(({ namespace, server, cluster: { shards, settings } }) => ({
      namespace,
      url: server.url,
      shards,
      settings,
    })),
  );
}

async function killCoordinator({ replicas }: Sandbox): Promise<void> {
  for (const replica of replicas.running) if (await isLeader(replica)) await replica.kill();
}

mkdirSync(release.directory, { recursive: true });
await capturePackage();

const install = await manifestsWithAutoscalerGate();
const sandbox = await startSandbox({ install, replicas: 2, replicaOptions: { program } });
const members = await Promise.all(memberNamespaces.map((namespace) => Members.serve(sandbox, namespace)));
try {
  await installCrds(sandbox.api, v1beta2);
  await sandbox.setPolicy(policyWithEveryField(members.map(({ guard }) => guard)));
  const scenes = {
    ...drainScenes(sandbox, Object.fromEntries(members.map((one) => [one.namespace, one]))),
    ...ruleScenes(sandbox),
    ...rollScenes(sandbox, program),
  };
  const unseen = await unseenScene(sandbox, 'stored-unseen');
  const starts = await Promise.all(Object.entries(scenes).map(([name, build]) => build(`stored-${name}`)));
  // Pods arrive at whole seconds, and have to be older than every drain.
  await sleep(1000);
  // A restore has to wait for as long as this takes, so the drains all run at once.
  await Promise.all([...starts, unseen.prepare].map((start) => start()));
  // The other replica gives verdicts, and cannot coordinate until the Lease has run out.
  await killCoordinator(sandbox);
  await unseen.ask();
  await sandbox.replicas.stopAll('SIGKILL');
  await sandbox.api.delete('/apis/coordination.k8s.io/v1/namespaces/draingate/leases/draingate');
  await captureObjects(sandbox, members);
  writeJson('reports', await runReports(sandbox, program));

  await sandbox.replicas.start(1, { program });
  writeJson('requests', (await runRequests(sandbox, program, 'commands')).output);
} finally {
  for (const { server } of members) server.close();
  await sandbox.stop();
}
