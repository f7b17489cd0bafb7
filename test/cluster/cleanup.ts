/** Puts the cluster back as it was found. */
import type { Json } from '../sandbox/index.js';
import { isInstalled, NAMESPACE, removeInstallation } from './installation.js';
import { removeLocalVolume } from './local-volume.js';
import { create, kubectl, list, tryKubectl } from './programs.js';
import { settings } from './settings.js';
import { TEST_LABEL } from './workloads.js';

/** These come and go by themselves. */
const TRANSIENT = /^(componentstatuses|certificatesigningrequests|ipaddresses)\b/;

/** All that a drain could leave on a Node. */
export function stateOf({ metadata: { name, labels, annotations }, spec: { unschedulable, taints } }: Json): Json {
  return { name, labels, annotations, unschedulable, taints };
}

/** A line for each object that has no namespace, and one for the state of each Node. */
export async function inventory(): Promise<string[]> {
  const kinds = (await kubectl('api-resources', '--namespaced=false', '--verbs=list', '-o', 'name')).trim().split('\n');
  const names = await kubectl('get', kinds.filter((kind) => !TRANSIENT.test(kind)).join(), '-o', 'name');
  return [...names.trim().split('\n'), ...(await list('nodes')).map((node) => JSON.stringify(stateOf(node)))];
}

/** Takes back the tests' own cordons. If a delete passed that should not have, the kubelet takes up the new Node. */
async function restoreNodes(): Promise<void> {
  const { nodes, workers } = settings();
  const present = (await list('nodes')).map(({ metadata }) => metadata.name);
  for (const { metadata, spec } of nodes.filter(({ metadata }) => !present.includes(metadata.name))) {
    const { name, labels, annotations } = metadata;
    await create({ apiVersion: 'v1', kind: 'Node', metadata: { name, labels, annotations }, spec });
  }
  await kubectl('uncordon', ...workers);
}

/** Removes what one test has made, and leaves the installation. */
export async function cleanUpTest(): Promise<void> {
  // The previous release has no plans.
  await tryKubectl('delete', 'maintenanceplans', '--all');
  if (await isInstalled()) await kubectl('delete', 'rolls,drains', '--all', '--timeout=1m');
  await restoreNodes();
  await removeLocalVolume();
  await kubectl('delete', 'namespaces', `--selector=${TEST_LABEL}`, '--wait=false');
}

export async function cleanUpRun(): Promise<void> {
  await removeInstallation();
  await cleanUpTest();
  await kubectl('delete', 'namespace', NAMESPACE, '--ignore-not-found', '--timeout=2m');
  await kubectl('delete', 'namespaces', `--selector=${TEST_LABEL}`, '--timeout=2m');
}
