import type { Json } from '../../sandbox/client.js';
import type { Cluster } from './cluster.js';
import type { Store } from './store.js';

export const HASH_LABEL = 'pod-template-hash';
/** The one application that is a Deployment, and so can be surged. */
export const DEPLOYMENT = 'solo';
export const GRACE_PERIOD_SECONDS = 2;

export const isUp = (object: Json) => object.status.conditions[0].status === 'True';
export const podsOn = (store: Store, node: string) => store.list('pods').filter(({ spec }) => spec.nodeName === node);
export const budgetOf = (store: Store, pod: Json) => store.get('poddisruptionbudgets', pod.metadata.labels?.app);

export function roomIn(store: Store, { metadata, spec }: Json) {
  const isHealthy = (pod: Json) =>
    pod.metadata.labels?.app === metadata.name && !pod.metadata.deletionTimestamp && isUp(pod);
  return Math.max(0, store.list('pods').filter(isHealthy).length - spec.minAvailable);
}

export const ownedBy = (kind: string, name: string) => [
  { apiVersion: 'apps/v1', kind, name, uid: name, controller: true },
];

/** With no owner, a pod that nothing would bring back. */
export function addPod(store: Store, by: string, app: string, nodeName: string, owner?: string, ready = false) {
  const ownerReferences = owner && ownedBy(owner, app);
  const labels = app === DEPLOYMENT ? { app, [HASH_LABEL]: 'v1' } : { app };
  store.create(by, 'pods', {
    metadata: { namespace: 'shop', name: `${app}-${store.version}-on-${nodeName}`, labels, ownerReferences },
    spec: { nodeName, terminationGracePeriodSeconds: GRACE_PERIOD_SECONDS },
    status: podStatus(ready),
  });
}

export function podStatus(ready: boolean) {
  return { phase: ready ? 'Running' : 'Pending', conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }] };
}

export function setReady({ store, world }: Cluster, name: string, ready: boolean) {
  const conditions = [
    { type: 'Ready', status: ready ? 'True' : 'Unknown', lastTransitionTime: world.clock.timestamp() },
  ];
  store.patch('kubelet', 'nodes', name, { status: { conditions } });
}

/** A ReplicaSet releases a pod that has lost its hash label, and adopts one that has it back. */
function claimPods(store: Store) {
  for (const { metadata } of store.list('pods')) {
    if (metadata.labels?.app !== DEPLOYMENT || metadata.deletionTimestamp) continue;
    const ownerReferences = metadata.labels[HASH_LABEL] ? ownedBy('ReplicaSet', DEPLOYMENT) : null;
    store.patch('replica-set', 'pods', metadata.name, { metadata: { ownerReferences } });
  }
}

/** ReplicaSets, the scheduler, kubelets, the pod collector and the budgets' status. */
export function runWorkloads(cluster: Cluster, replicas: Record<string, number>) {
  const { store } = cluster;
  const chance = cluster.world.chance(`workloads of ${cluster.name}`);
  cluster.control(['pods', 'nodes', 'poddisruptionbudgets'], () => {
    let waiting = false;
    claimPods(store);
    const pods = store.list('pods').filter(({ metadata }) => metadata.namespace === 'shop');
    for (const { metadata, spec, status } of pods) {
      const node = store.get('nodes', spec.nodeName);
      if (!node) store.remove('collector', 'pods', metadata.name);
      else if (!isUp(node) || (!metadata.deletionTimestamp && status.phase !== 'Pending')) continue;
      else if (chance.odds(0.6)) waiting = true;
      else if (metadata.deletionTimestamp) store.remove('kubelet', 'pods', metadata.name);
      else store.patch('kubelet', 'pods', metadata.name, { status: podStatus(true) });
    }
    const open = store.list('nodes').filter((node) => isUp(node) && !node.spec.unschedulable);
    for (const [app, wanted] of Object.entries(replicas)) {
      const live = pods.filter(
        ({ metadata }) => metadata.labels.app === app && metadata.ownerReferences && !metadata.deletionTimestamp,
      );
      for (const { metadata } of live.slice(wanted)) store.delete('replica-set', 'pods', metadata.name);
      if (live.length < wanted && open.length > 0) {
        addPod(store, 'scheduler', app, chance.pick(open).metadata.name, 'ReplicaSet');
      }
    }
    for (const budget of store.list('poddisruptionbudgets')) {
      const status = { observedGeneration: budget.metadata.generation, disruptionsAllowed: roomIn(store, budget) };
      store.patch('budgets', 'poddisruptionbudgets', budget.metadata.name, { status });
    }
    return waiting;
  });
}
