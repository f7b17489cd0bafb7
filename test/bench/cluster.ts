import pLimit from 'p-limit';
import { isReady, sceneLabel, until, type Json, type Sandbox, type Scene } from '../sandbox/index.js';
import { openShift } from '../sandbox/machines/providers.js';

const CONCURRENT_WRITES = 16;

export const inParallel = <T, R>(items: Iterable<T>, work: (item: T, index: number) => Promise<R>) =>
  pLimit(CONCURRENT_WRITES).map(items, work);

/**
 * Adds Ready Nodes with one write each, and returns their names. They send no heartbeats, so they stay Ready only in a
 * sandbox with `controllers: false`.
 */
export async function addNodes(sandbox: Sandbox, { namespace }: Scene, count: number): Promise<string[]> {
  const names = Array.from({ length: count }, (_, index) => `${namespace}-${index}`);
  const capacity = { cpu: '64', memory: '256Gi', pods: '110' };
  const now = new Date().toISOString();
  const ready = { type: 'Ready', status: 'True', lastHeartbeatTime: now, lastTransitionTime: now };
  await inParallel(names, (name) =>
    sandbox.api.create({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: {
        name,
        labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', [sceneLabel]: namespace },
      },
      spec: { providerID: `sandbox://${name}` },
      status: { capacity, allocatable: capacity, conditions: [ready] },
    }),
  );
  return names;
}

/** An OpenShift MachineSet with a Machine for each of these node names, in the order of the Machines' names. */
export async function addMachineSet(sandbox: Sandbox, { namespace }: Scene, nodes: string[]): Promise<Json> {
  const { apiVersion } = openShift;
  const labels = { pool: 'bench' };
  const set = await sandbox.api.create({
    apiVersion,
    kind: 'MachineSet',
    metadata: { namespace, name: 'bench' },
    spec: { replicas: nodes.length, selector: { matchLabels: labels } },
  });
  const ownerReferences = [{ apiVersion, kind: 'MachineSet', name: 'bench', uid: set.metadata.uid, controller: true }];
  await inParallel(nodes, async (node, index) => {
    const name = `m${String(index).padStart(4, '0')}`;
    const machine = await sandbox.api.create({
      apiVersion,
      kind: 'Machine',
      metadata: { namespace, name, labels, ownerReferences },
    });
    await sandbox.api.patch(`${await sandbox.api.pathOf(machine)}/status`, { status: { nodeRef: { name: node } } });
  });
  return set;
}

/** A MachineSet over new Nodes, each of which runs one pod with no controller. */
export async function addBusyPool(sandbox: Sandbox, size: number) {
  const scene = await sandbox.scene();
  const nodes = await addNodes(sandbox, scene, size);
  for (const node of nodes) sandbox.kubelets.pods.serve(node);
  await inParallel(nodes, (node) => scene.pod(node, { node, wait: false }));
  const set = await addMachineSet(sandbox, scene, nodes);
  await until('the pods to start', async () => (await scene.pods()).filter(isReady).length === size, { interval: 500 });
  return { scene, nodes, set };
}
