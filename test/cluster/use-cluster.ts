import { afterEach, beforeAll, expect } from 'vitest';
import { drainName } from '../../src/api/names.js';
import type { Json } from '../sandbox/index.js';
import { cleanUpTest, inventory, stateOf } from './cleanup.js';
import { install, isInstalled, NAMESPACE, settled } from './installation.js';
import { kubectl, list, tryKubectl, waitFor } from './programs.js';
import { settings, type Settings } from './settings.js';

async function printDiagnosis(): Promise<void> {
  const questions = [
    ['get', 'drains,rolls', '-o', 'jsonpath={range .items[*]}{.metadata.name} {.status}{"\\n"}{end}'],
    ['get', 'nodes,pods', '--all-namespaces', '-o', 'wide'],
    ['logs', '--namespace', NAMESPACE, '--selector=app.kubernetes.io/name', '--prefix', '--tail=25'],
  ];
  for (const args of questions) console.error((await tryKubectl(...args)).stdout);
}

/** Each test of the file begins with every node in service, and by default with this checkout's chart installed. */
export function useCluster({ installed = true } = {}): Settings {
  if (installed) beforeAll(async () => void ((await isInstalled()) ? await settled() : await install()));
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await printDiagnosis();
    await cleanUpTest();
  });
  return settings();
}

export async function drainOf(name: string): Promise<Json> {
  return (await list('drains', `--field-selector=metadata.name=${drainName({ kind: 'Node', name })}`))[0];
}

/** Returns the node's Drain once it has a blocker with this reason. */
export const blockedBy = (node: string, reason: string): Promise<Json> =>
  waitFor(`the drain of ${node} to report ${reason}`, async () => {
    const drain = await drainOf(node);
    return drain?.status?.blockers?.some((blocker: Json) => blocker.reason === reason) && drain;
  });

export async function expectNodesAsFound(): Promise<void> {
  await expect.poll(async () => (await list('nodes')).map(stateOf)).toEqual(settings().nodes.map(stateOf));
}

/** Helm leaves the namespace, and nothing else may stay. */
export async function expectUninstalled(): Promise<void> {
  const kinds = 'all,configmaps,secrets,leases,serviceaccounts,roles,rolebindings,poddisruptionbudgets';
  const left = async () => [
    ...(await inventory()).filter((line) => !line.startsWith('namespace/')),
    ...(await kubectl('get', kinds, '--namespace', NAMESPACE, '-o', 'name')).split('\n'),
  ];
  await expectNodesAsFound();
  await expect.poll(async () => (await left()).filter((line) => line.includes('draingate'))).toEqual([]);
}
