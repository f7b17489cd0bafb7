import { randomBytes } from 'node:crypto';
import { isReady, type Json } from '../sandbox/index.js';
import { create, kubectl, list, waitFor } from './programs.js';
import { settings } from './settings.js';

/** On the namespaces and volumes that the tests create. */
export const TEST_LABEL = 'draingate.io/cluster-test';
export const PORT = 8080;

/** After SIGTERM a server goes on answering until every kube-proxy has heard that it is leaving. */
const LINGER_SECONDS = 4;

export async function newNamespace(): Promise<string> {
  const name = `draingate-test-${randomBytes(3).toString('hex')}`;
  await create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { [TEST_LABEL]: '' } } });
  await waitFor('its service account', async () => (await list('serviceaccounts', '--namespace', name)).length);
  return name;
}

/** The spec of a pod that runs a shell script, and has no credentials. */
export function running(script: string, container?: Json): Json {
  const { workloadImage: image } = settings();
  return {
    automountServiceAccountToken: false,
    containers: [{ name: 'main', image, imagePullPolicy: 'IfNotPresent', command: ['sh', '-c', script], ...container }],
  };
}

/** A script that waits, and ends at SIGTERM, which the first process of a container would otherwise ignore. */
export const IDLE = 'trap exit TERM; sleep 3600 & wait';

/** A well-behaved web server: it takes a while to start, says when it is ready, and lingers when it is told to stop. */
export function webServer(): Json {
  const script = `
    trap 'sleep ${LINGER_SECONDS}; exit' TERM
    (sleep ${LINGER_SECONDS + 1}; echo ok > /tmp/index.html; exec httpd -f -p ${PORT} -h /tmp) &
    wait`;
  return running(script, { readinessProbe: { httpGet: { port: PORT }, periodSeconds: 1, timeoutSeconds: 3 } });
}

export function workload(kind: string, namespace: string, name: string, podSpec: Json, spec?: Json): Json {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec };
  const ofKind = kind === 'StatefulSet' ? { serviceName: name } : {};
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { namespace, name },
    spec: { replicas: 1, selector: { matchLabels: labels }, template, ...ofKind, ...spec },
  };
}

export const podsOf = (namespace: string) => list('pods', '--namespace', namespace, '--selector=app');

/** Waits until the namespace's workloads have this many pods, all ready and none leaving. */
export const readyPods = (namespace: string, count: number): Promise<Json[]> =>
  waitFor(`${count} ready pods in ${namespace}`, async () => {
    const pods = await podsOf(namespace);
    return pods.length === count && pods.every((pod) => isReady(pod) && !pod.metadata.deletionTimestamp) && pods;
  });

/** Starts workloads with all their pods on one node. Nothing in their specs ties them to it. */
export async function startOn(node: string, ...workloads: Json[]): Promise<Json[]> {
  const others = settings().workers.filter((name) => name !== node);
  await kubectl('cordon', ...others);
  await create(...workloads);
  const count = workloads.reduce((sum, { spec }) => sum + spec.replicas, 0);
  const pods = await readyPods(workloads[0].metadata.namespace, count);
  await kubectl('uncordon', ...others);
  return pods;
}

/** Starts a pod on this node whose budget refuses every eviction. Returns the namespace of both. */
export async function blockDrainOf(node: string): Promise<string> {
  const namespace = await newNamespace();
  await startOn(node, workload('StatefulSet', namespace, 'held', running(IDLE)));
  await kubectl('create', 'pdb', 'held', '--namespace', namespace, '--selector=app=held', '--min-available=1');
  return namespace;
}

/** Runs a pod to its end, and returns its log. */
export async function runPod(namespace: string, spec: Json): Promise<string> {
  const name = `once-${randomBytes(3).toString('hex')}`;
  await create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name },
    spec: { ...spec, restartPolicy: 'Never' },
  });
  const { status } = await waitFor(`pod ${name} to end`, async () => {
    const [pod] = await list('pods', '--namespace', namespace, `--field-selector=metadata.name=${name}`);
    return ['Succeeded', 'Failed'].includes(pod.status.phase) && pod;
  });
  const log = await kubectl('logs', '--namespace', namespace, name);
  if (status.phase === 'Failed') throw new Error(`pod ${name} failed:\n${log}`);
  return log;
}
