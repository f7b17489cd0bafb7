/** Services with no budget and all their pods on one node, which draingate drains, and then kubectl. */
import { afterAll, expect, test } from 'vitest';
import { Client, type Count } from './client.js';
import { create, draingate, kubectl } from './programs.js';
import { useCluster } from './use-cluster.js';
import { newNamespace, PORT, readyPods, startOn, webServer, workload } from './workloads.js';

const [node, clientNode] = useCluster().workers;

const rolling = (rollingUpdate: object) => ({ strategy: { type: 'RollingUpdate', rollingUpdate } });
const SERVICES = [
  { name: 'one', title: 'Deployment, 1 pod', kind: 'Deployment', spec: { replicas: 1 } },
  { name: 'two', title: 'Deployment, 2 pods', kind: 'Deployment', spec: { replicas: 2 } },
  {
    name: 'no-surge',
    title: 'Deployment, 2 pods, maxSurge: 0',
    kind: 'Deployment',
    spec: { replicas: 2, ...rolling({ maxSurge: 0, maxUnavailable: 1 }) },
  },
  {
    name: 'all-at-once',
    title: 'Deployment, 2 pods, maxUnavailable: 100%',
    kind: 'Deployment',
    spec: { replicas: 2, ...rolling({ maxSurge: 1, maxUnavailable: '100%' }) },
  },
  {
    name: 'min-ready',
    title: 'Deployment, 1 pod, minReadySeconds: 5',
    kind: 'Deployment',
    spec: { replicas: 1, minReadySeconds: 5 },
  },
  { name: 'members', title: 'StatefulSet, 2 pods', kind: 'StatefulSet', spec: { replicas: 2 } },
];

/** By the program that drained. */
const measured: Record<string, Record<string, Count>> = {};

async function callsDuring(drain: () => Promise<unknown>): Promise<Record<string, Count>> {
  const namespace = await newNamespace();
  await create(
    ...SERVICES.map(({ name }) => ({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { namespace, name },
      spec: { selector: { app: name }, ports: [{ port: PORT }] },
    })),
  );
  const workloads = SERVICES.map(({ kind, name, spec }) => workload(kind, namespace, name, webServer(), spec));
  const before = await startOn(node, ...workloads);
  expect(new Set(before.map(({ spec }) => spec.nodeName))).toEqual(new Set([node]));
  const client = await Client.start(namespace, clientNode);

  await drain();
  const after = await readyPods(namespace, before.length);
  expect(after.map(({ spec }) => spec.nodeName)).not.toContain(node);
  return client.counts();
}

test('no call fails while draingate drains the node', async () => {
  measured.draingate = await callsDuring(() => draingate('drain', node));
  expect(Object.entries(measured.draingate).filter(([, { failed }]) => failed > 0)).toEqual([]);
});

test('the same client sees the outage of kubectl drain', async () => {
  const drain = () => kubectl('drain', node, '--ignore-daemonsets', '--delete-emptydir-data');
  measured['kubectl drain'] = await callsDuring(drain);
  expect(measured['kubectl drain'].one.failed).toBeGreaterThan(0);
});

afterAll(() => {
  const rows = SERVICES.map(({ name, title }) => [
    title,
    ...Object.values(measured).map((counts) => `${counts[name].failed} of ${counts[name].calls}`),
  ]);
  const line = ([title, ...cells]: string[]) => title.padEnd(44) + cells.map((cell) => cell.padStart(15)).join('');
  console.log(`\n${[['Failed calls', ...Object.keys(measured)], ...rows].map(line).join('\n')}\n`);
});
