import type { Json } from '../client.js';

export type Order = 'Random' | 'Newest' | 'Oldest';
export type PoolKind = 'MachineSet' | 'MachineDeployment' | 'NodePool';

/** How one Machine API spells things. */
export interface Provider {
  name: string;
  group: string;
  version: string;
  apiVersion: string;
  poolKinds: PoolKind[];
  pin: string;
  /** The annotation that keeps its Machine controller from draining. */
  exclude: string;
  machineSpec(cluster: string): Json;
  /** The part of a Machine's spec that sets its drain timeout. */
  drainTimeout?(seconds: number): Json;
  /** The part of an owner's spec that sets the deletion order. */
  orderSpec(kind: PoolKind, order: Order): Json;
  orderOf(owner: Json): Order | undefined;
  nodeRef(node: Json): Json;
  /** The status of a Machine that its controller thinks is broken. */
  unhealthy(reason: string): Json;
}

const clusterApi = {
  group: 'cluster.x-k8s.io',
  poolKinds: ['MachineSet', 'MachineDeployment', 'NodePool'] as PoolKind[],
  pin: 'cluster.x-k8s.io/delete-machine',
  exclude: 'machine.cluster.x-k8s.io/exclude-node-draining',
  unhealthy: (reason: string) => ({
    conditions: [
      {
        type: 'NodeHealthy',
        status: 'False',
        reason,
        message: 'The node is down',
        lastTransitionTime: '2020-01-01T00:00:00Z',
      },
    ],
  }),
};
const infrastructure = { kind: 'SimulatedMachine', name: 'simulated' };
const bootstrap = { dataSecretName: 'simulated' };
const fullNodeRef = ({ metadata: { name, uid } }: Json) => ({ apiVersion: 'v1', kind: 'Node', name, uid });

export const v1beta1: Provider = {
  ...clusterApi,
  name: 'Cluster API v1beta1',
  version: 'v1beta1',
  apiVersion: 'cluster.x-k8s.io/v1beta1',
  machineSpec: (clusterName) => ({ clusterName, bootstrap, infrastructureRef: infrastructure }),
  drainTimeout: (seconds) => ({ nodeDrainTimeout: `${seconds}s` }),
  orderSpec: (kind, deletePolicy) =>
    kind === 'MachineSet' ? { deletePolicy } : { strategy: { type: 'RollingUpdate', rollingUpdate: { deletePolicy } } },
  orderOf: ({ spec }) => spec.deletePolicy ?? spec.strategy?.rollingUpdate?.deletePolicy,
  nodeRef: fullNodeRef,
};

export const v1beta2: Provider = {
  ...clusterApi,
  name: 'Cluster API v1beta2',
  version: 'v1beta2',
  apiVersion: 'cluster.x-k8s.io/v1beta2',
  machineSpec: (clusterName) => ({
    clusterName,
    bootstrap,
    infrastructureRef: { apiGroup: 'infrastructure.cluster.x-k8s.io', ...infrastructure },
  }),
  drainTimeout: (nodeDrainTimeoutSeconds) => ({ deletion: { nodeDrainTimeoutSeconds } }),
  orderSpec: (_kind, order) => ({ deletion: { order } }),
  orderOf: ({ spec }) => spec.deletion?.order,
  nodeRef: ({ metadata: { name } }) => ({ name }),
};

export const openShift: Provider = {
  name: 'OpenShift',
  group: 'machine.openshift.io',
  version: 'v1beta1',
  apiVersion: 'machine.openshift.io/v1beta1',
  poolKinds: ['MachineSet'],
  pin: 'machine.openshift.io/delete-machine',
  exclude: 'machine.openshift.io/exclude-node-draining',
  machineSpec: () => ({}),
  orderSpec: (_kind, deletePolicy) => ({ deletePolicy }),
  orderOf: ({ spec }) => spec.deletePolicy,
  nodeRef: fullNodeRef,
  unhealthy: (errorReason) => ({ errorReason, errorMessage: 'The instance is gone' }),
};

export const nodePoolApi = 'hypershift.openshift.io/v1beta1';
