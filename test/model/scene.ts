import { excludeIds } from '../sandbox/opensearch-stand-in.js';
import { Cluster } from './cluster/cluster.js';
import { runMachines } from './cluster/machines.js';
import { addMember, MAX_MEMBERS, runMembers } from './cluster/members.js';
import type { Store } from './cluster/store.js';
import { addPod, DEPLOYMENT, ownedBy, runWorkloads } from './cluster/workloads.js';
import { drawRules, drawSettings, POOL_LABEL, POOLS, PROTECTED_LABEL } from './policies.js';
import type { World } from './world.js';

export const LOAD_BALANCER_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';
export const FOREIGN_EXCLUSION = 'id-of-somebody-else';

const KUBECONFIG = JSON.stringify({
  'current-context': 'own',
  contexts: [{ name: 'own', context: { cluster: 'own', user: 'own' } }],
  clusters: [{ name: 'own', cluster: { server: 'https://cluster.invalid' } }],
  users: [{ name: 'own', user: { token: 'none' } }],
});

export interface Scene {
  /** Whether the Machines' Nodes are in a second cluster, and whether that one runs draingate too. */
  clusters: 'one' | 'two' | 'two installations';
  members: boolean;
  /** Wins over what the seed draws for the first policy. */
  policy?: object;
}

export function addNode(store: Store, by: string, name: string, { labels = {}, annotations = {}, spec = {} } = {}) {
  store.create(by, 'nodes', {
    apiVersion: 'v1',
    metadata: { name, labels, annotations },
    spec: { providerID: `model://${name}`, ...spec },
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  });
}

function addApplications(cluster: Cluster, nodes: string[]) {
  const { store, world } = cluster;
  const chance = world.chance(`applications of ${cluster.name}`);
  // `held` can never be evicted, `web` one pod at a time, and `free` at will.
  const replicas = {
    held: chance.pick([0, 0, 1, 3]),
    web: chance.between(2, 4),
    free: chance.between(2, 6),
    [DEPLOYMENT]: 1,
  };
  for (const [app, count] of Object.entries(replicas)) {
    const homes = app === 'held' ? nodes.slice(0, 2) : nodes;
    for (let pod = 0; pod < count; pod++) addPod(store, 'scene', app, chance.pick(homes), 'ReplicaSet', true);
    store.create('scene', 'replicasets', {
      metadata: { namespace: 'shop', name: app, ownerReferences: app === DEPLOYMENT ? ownedBy('Deployment', app) : [] },
      spec: { replicas: count, selector: { matchLabels: { app } } },
    });
    if (app !== 'held' && app !== 'web') continue;
    const spec = { selector: { matchLabels: { app } }, minAvailable: app === 'held' ? count : count - 1 };
    store.create('scene', 'poddisruptionbudgets', { metadata: { namespace: 'shop', name: app }, spec });
  }
  addPod(store, 'scene', 'agent', chance.pick(nodes), 'DaemonSet', true);
  const metadata = { namespace: 'shop', name: DEPLOYMENT };
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } };
  store.create('scene', 'deployments', { metadata, spec: { replicas: 1, strategy } });
  runWorkloads(cluster, replicas);
}

function addNodes(cluster: Cluster, prefix: string, count: number) {
  const chance = cluster.world.chance(`nodes of ${cluster.name}`);
  const nodes = Array.from({ length: count }, (_, index) => `${prefix}${index}`);
  for (const name of nodes) {
    const labels = {
      [LOAD_BALANCER_LABEL]: chance.odds(0.2) ? 'theirs' : undefined,
      [POOL_LABEL]: chance.pick([...POOLS, POOLS[0], undefined]),
      [PROTECTED_LABEL]: name.endsWith('2') ? 'true' : undefined,
    };
    addNode(cluster.store, 'scene', name, { labels });
  }
  addApplications(cluster, nodes);
  return nodes;
}

function addMachines(world: World, nodes: string[]) {
  const { store } = world.management;
  const chance = world.chance('pool');
  const [apiVersion, namespace, labels] = ['cluster.x-k8s.io/v1beta2', 'fleet', { pool: 'pool' }];
  const clusterName = world.workload ? 'workload' : 'own';
  const deletion = chance.odds(0.25) ? { nodeDrainTimeoutSeconds: 15 } : undefined;
  const set = store.create('scene', 'machinesets', {
    apiVersion,
    kind: 'MachineSet',
    metadata: { namespace, name: 'pool' },
    spec: { replicas: nodes.length, selector: { matchLabels: labels }, template: { spec: { deletion } } },
  });
  const ownerReferences = [{ apiVersion, kind: 'MachineSet', name: 'pool', uid: set.metadata.uid, controller: true }];
  for (const name of nodes) {
    store.create('scene', 'machines', {
      apiVersion,
      metadata: { namespace, name: `machine-${name}`, labels, ownerReferences, finalizers: ['machine'] },
      spec: { clusterName, providerID: `model://${name}`, deletion },
      status: { nodeRef: { name }, conditions: [{ type: 'NodeHealthy', status: 'True' }] },
    });
  }
  store.create('scene', 'clusters', {
    apiVersion,
    metadata: { namespace, name: clusterName, finalizers: ['cluster'] },
  });
  const secret = { metadata: { namespace, name: `${clusterName}-kubeconfig` }, data: { value: btoa(KUBECONFIG) } };
  if (world.workload || chance.odds(0.5)) store.create('scene', 'secrets', secret);
  runMachines(world);
}

function addMembers(world: World) {
  const { management, search } = world;
  const { store } = management;
  const chance = world.chance('search');
  const members = Array.from({ length: MAX_MEMBERS }, (_, ordinal) => `data-${ordinal}`);
  const labels = { 'draingate.io/statefulsets': 'guarded' };
  store.create('scene', 'namespaces', { metadata: { name: 'search', labels } });
  const metadata = { namespace: 'search', name: 'data' };
  const spec = { replicas: members.length, template: { spec: {} } };
  store.create('scene', 'statefulsets', { apiVersion: 'apps/v1', metadata, spec });
  for (const name of members) addMember(world, name);
  search.addIndex('logs', [...members, chance.pick(members)]);
  search.settings[chance.pick(['persistent', 'transient'])][excludeIds] = FOREIGN_EXCLUSION;
  runMembers(world);
}

function addPolicy({ store, world, name }: Cluster, own: object = {}) {
  const spec = { ...drawSettings(world.chance(`policy of ${name}`)), deadNodeAfter: '20s', retention: '20s', ...own };
  store.create('scene', 'drainpolicies', { metadata: { name: 'default' }, spec });
}

/** One or two small clusters with short timeouts, different for each seed. */
export function setScene(world: World, { clusters, members, policy }: Scene) {
  const size = world.chance('scene').between(4, 6);
  const statefulSets = members ? [{ namespace: 'search', opensearch: { url: 'http://search.invalid' } }] : [];
  // Two installations would each keep rules of their own.
  const removalRules = clusters === 'two installations' ? [] : drawRules(world.chance('rules'));
  addPolicy(world.management, { statefulSets, removalRules, ...policy });
  if (clusters !== 'one') world.workload = new Cluster(world, 'workload');
  if (clusters === 'two installations') addPolicy(world.workload!, policy);
  const local = addNodes(world.management, 'n', world.workload ? 2 : size);
  const nodes = world.workload ? addNodes(world.workload, 'w', size) : local;
  addMachines(world, nodes.slice(0, -1));
  if (members) addMembers(world);
}
