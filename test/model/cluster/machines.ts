import type { Json } from '../../sandbox/client.js';
import type { World } from '../world.js';
import type { Store } from './store.js';

export const PIN = 'cluster.x-k8s.io/delete-machine';

export const isPinned = (machine: Json) => machine.metadata.annotations?.[PIN] !== undefined;
export const liveMachines = (store: Store) => store.list('machines').filter((each) => !each.metadata.deletionTimestamp);
export const isTearingDown = (store: Store) =>
  store.get('clusters', 'workload')?.metadata.deletionTimestamp !== undefined;

/** Cluster API's MachineSet and Machine controllers. Their deletions go through the gate like anyone's. */
export function runMachines(world: World) {
  const { management, clock } = world;
  const { store, admission } = management;
  const chance = world.chance('machines');
  const retiring = new Set<string>();
  let shrinking = false;

  async function retire({ metadata, status }: Json) {
    await clock.sleep(chance.between(200, 8000));
    const node = status.nodeRef.name;
    const home = world.clusterOf(node);
    // Cluster API leaves the Nodes of a cluster that is being deleted.
    if (!isTearingDown(store)) {
      for (let tries = 0; tries < 5 && home.store.get('nodes', node); tries++) {
        if (!(await home.admission.request('machine-controller', 'nodes', node))) await clock.sleep(2000);
      }
      home.store.remove('cloud-controller', 'nodes', node);
    }
    store.patch('machine-controller', 'machines', metadata.name, { metadata: { finalizers: [] } });
  }

  async function shrink(doomed: Json[]) {
    shrinking = true;
    const deletions = doomed.map(({ metadata }) => admission.request('set-controller', 'machines', metadata.name));
    if ((await Promise.all(deletions)).includes(false)) await clock.sleep(5000);
    shrinking = false;
  }

  const reconcile = () => {
    for (const machine of store.list('machines')) {
      const { name, deletionTimestamp } = machine.metadata;
      const node = machine.status.nodeRef.name;
      const condition = world.clusterOf(node).store.get('nodes', node)
        ? { type: 'NodeHealthy', status: 'True' }
        : { type: 'NodeHealthy', status: 'False', reason: 'NodeNotFound' };
      store.patch('machine-controller', 'machines', name, { status: { conditions: [condition] } });
      if (deletionTimestamp && !retiring.has(name)) {
        retiring.add(name);
        void retire(machine);
      }
    }
    const rank = (machine: Json) => (isPinned(machine) ? 0 : machine.status.conditions[0].reason ? 1 : 2);
    const live = liveMachines(store).sort((a, b) => rank(a) - rank(b));
    const excess = live.length - (store.get('machinesets', 'pool')?.spec.replicas ?? 0);
    if (excess > 0 && !shrinking) void shrink(live.slice(0, excess));
    return excess > 0;
  };
  management.control(['machines', 'machinesets', 'nodes'], reconcile, world.clusters);
}

/** Deletes the workload cluster as Cluster API does: the Machines, then the API server, then the Secret and the Cluster. */
export async function tearDown(world: World) {
  const { management, workload, clock } = world;
  const { store } = management;
  if (!workload || workload.gone || isTearingDown(store)) return;
  const chance = world.chance('teardown');
  store.delete('person', 'clusters', 'workload');
  store.remove('cluster-controller', 'machinesets', 'pool');
  while (store.list('machines').length > 0) await clock.sleep(500);
  await clock.sleep(chance.between(0, 3000));

  workload.gone = true;
  world.count('teardown');
  for (const replica of workload.replicas.all()) replica.kill();
  for (const replica of management.replicas.all()) replica.links[1].breakWatches();
  const restMs = chance.between(0, 5000);
  world.disturb("the workload cluster's API server is gone", restMs + 3000);
  await clock.sleep(restMs);
  store.remove('cluster-controller', 'secrets', 'workload-kubeconfig');
  store.remove('cluster-controller', 'clusters', 'workload');
}
