/** Rolls by Job and by plan. With --reboot-command the Jobs reboot their nodes. */
import { expect, test } from 'vitest';
import { until, type Json } from '../sandbox/index.js';
import { Client } from './client.js';
import { NAMESPACE, settled } from './installation.js';
import { create, draingate, get, kubectl, list } from './programs.js';
import { expectNodesAsFound, useCluster } from './use-cluster.js';
import { newNamespace, PORT, readyPods, running, webServer, workload } from './workloads.js';

const { workers, rebootCommand } = useCluster();
const reboots = rebootCommand !== undefined;
const WITHIN_MS = 15 * 60_000;

/** The pause lets the kubelet report the start. The Job never ends by itself if it reboots its node. */
const PATCH = reboots
  ? {
      ...running(`sleep 3; nsenter -t 1 -m -- ${rebootCommand} && sleep 3600`, {
        securityContext: { privileged: true },
      }),
      hostPID: true,
    }
  : running('sleep 3');

/** Returns a namespace with these templates. */
async function offer(templates: Record<string, Json>): Promise<string> {
  const namespace = await newNamespace();
  const binding = ['--clusterrole=draingate-jobs', `--serviceaccount=${NAMESPACE}:draingate`];
  await kubectl('create', 'rolebinding', 'draingate-jobs', '--namespace', namespace, ...binding);
  await create(
    ...Object.entries(templates).map(([name, pod]) => ({
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata: { namespace, name, labels: { 'draingate.io/job-template': 'true' } },
      spec: {
        suspend: true,
        schedule: '@yearly',
        jobTemplate: { spec: { template: { spec: { ...pod, restartPolicy: 'Never' } } } },
      },
    })),
  );
  return namespace;
}

async function completedRoll(): Promise<Json> {
  const ended = async () => (await list('rolls')).find(({ status }) => ['Stopped', 'Complete'].includes(status?.phase));
  const roll = await until('the roll to end', ended, { timeout: WITHIN_MS, interval: 2000 });
  expect(roll.status.phase, roll.status.message).toBe('Complete');
  return roll;
}

/** The node of each start of a patch Job's container, by the kubelets' own Events. */
async function patchesIn(namespace: string): Promise<string[]> {
  const starts = await list('events', '--namespace', namespace, '--field-selector=reason=Started');
  const ofPatch = starts.filter(({ involvedObject }) => involvedObject.name.startsWith('patch-'));
  return ofPatch.flatMap(({ source, count = 1 }) => Array(count).fill(source.host)).sort();
}

const bootIds = () => Promise.all(workers.map(async (name) => (await get('node', name)).status.nodeInfo.bootID));
const rebootedSince = async (before: string[]) =>
  (await bootIds()).flatMap((id, index) => (id === before[index] ? [] : workers[index]));
const leader = async () => (await get('lease', 'draingate', '--namespace', NAMESPACE)).spec.holderIdentity;

test("a roll by Job takes every node once, draingate's own among them", { timeout: WITHIN_MS }, async () => {
  const namespace = await offer({ patch: PATCH });
  await create(workload('DaemonSet', namespace, 'agent', webServer(), { replicas: undefined }));
  await kubectl('rollout', 'status', 'daemonset/agent', '--namespace', namespace);
  const [before, firstLeader] = [await bootIds(), await leader()];
  await draingate('roll', ...workers, '--job', `${namespace}/patch`, reboots ? '--reboot' : '--no-reboot', '--no-wait');
  await completedRoll();

  expect(await patchesIn(namespace)).toEqual(workers.toSorted());
  expect(await rebootedSince(before)).toEqual(reboots ? workers : []);
  expect(await leader()).not.toBe(firstLeader);
  await settled();
  await expectNodesAsFound();
});

test('a plan takes the nodes whose check says so, and a client loses no call', { timeout: WITHIN_MS }, async () => {
  const [clientNode, ...others] = workers;
  const [namespace, shop] = await Promise.all([
    offer({ patch: PATCH, check: running(`test "$NODE" != ${clientNode}`) }),
    newNamespace(),
  ]);
  const services = { one: ['Deployment', 1], two: ['Deployment', 2], members: ['StatefulSet', 2] } as const;
  // With the client's node cordoned, every pod starts on a node that is rolled.
  await kubectl('cordon', clientNode);
  await create(
    ...Object.entries(services).flatMap(([name, [kind, replicas]]) => [
      workload(kind, shop, name, webServer(), { replicas }),
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { namespace: shop, name },
        spec: { selector: { app: name }, ports: [{ port: PORT }] },
      },
    ]),
  );
  await readyPods(shop, 5);
  await kubectl('uncordon', clientNode);
  const [client, before] = [await Client.start(shop, clientNode), await bootIds()];

  const hostnames = await Promise.all(
    workers.map(async (name) => (await get('node', name)).metadata.labels['kubernetes.io/hostname']),
  );
  await create({
    apiVersion: 'draingate.io/v1',
    kind: 'MaintenancePlan',
    metadata: { name: namespace },
    spec: {
      nodeSelector: { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: hostnames }] },
      schedule: `${new Date(Date.now() + 65_000).getUTCMinutes()} * * * *`,
      checkJob: { namespace, cronJob: 'check' },
      job: { namespace, cronJob: 'patch' },
      reboot: reboots,
    },
  });
  await completedRoll();

  const counts = await client.counts();
  console.log(`Failed calls through a roll ${reboots ? 'with' : 'without'} reboots: ${JSON.stringify(counts)}`);
  expect(Object.entries(counts).filter(([, { failed }]) => failed > 0)).toEqual([]);
  expect(await patchesIn(namespace)).toEqual(others.toSorted());
  expect(await rebootedSince(before)).toEqual(reboots ? others : []);
  await expectNodesAsFound();
});
