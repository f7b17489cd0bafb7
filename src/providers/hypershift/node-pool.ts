import { isTerminating } from '../../api/object.js';
import type { KubeClient } from '../../kube/client.js';
import { resource } from '../../kube/resources.js';
import { clusterApi } from '../cluster-api/provider.js';
import { isRollingOut } from '../cluster-api/rollout.js';
import type { PoolKind } from '../pool.js';
import { drainTimeoutOf, type Machine, type Owner } from '../provider.js';

/** A NodePool's Machines are Cluster API's, in another namespace, and name it only in this annotation. */
const NODE_POOL_ANNOTATION = 'hypershift.openshift.io/nodePool';

/** As `namespace/name`. */
export function nodePoolOf({ metadata }: Machine): string | undefined {
  return metadata.annotations?.[NODE_POOL_ANNOTATION];
}

function machinesIn({ metadata }: Owner, candidates: readonly Machine[]): Machine[] {
  return candidates.filter((machine) => nodePoolOf(machine) === `${metadata.namespace}/${metadata.name}`);
}

export const nodePools: PoolKind = {
  group: 'hypershift.openshift.io',
  plural: 'nodepools',
  kind: 'NodePool',
  isAutoscaled: (spec) => Boolean(spec.autoScaling) && !spec.replicas,

  // The operator deletes a HostedCluster's NodePools first, and its Cluster only after them.
  async passOf(client, { apiVersion = '', metadata: { namespace }, spec }) {
    const name = spec?.clusterName;
    const hostedCluster = name
      ? await client.get(resource(apiVersion, 'hostedclusters'), { namespace, name })
      : undefined;
    if (!isTerminating(hostedCluster)) return undefined;
    return { reason: 'Teardown', message: `hosted cluster ${namespace}/${name} is being deleted` };
  },

  async isRollingOut(client, _pool, machines, sets) {
    const [machine] = machines;
    const name = machine && clusterApi.deploymentOf(machine);
    if (!name) return false;
    const deployments = resource<Owner>(machine.apiVersion ?? '', 'machinedeployments');
    const deployment = await client.get(deployments, { namespace: machine.metadata.namespace, name });
    return deployment !== undefined && isRollingOut(deployment, machines, sets);
  },

  machineApiVersion: (client) => client.preferredVersion(clusterApi.group),
  namespacesOf: (pool, cached) => [
    ...new Set(machinesIn(pool, cached()).map(({ metadata }) => metadata.namespace ?? '')),
  ],
  machinesIn,
  drainTimeoutOf: (spec) => drainTimeoutOf({ nodeDrainTimeout: spec?.nodeDrainTimeout }),
};

/** The drain timeout of the stored NodePool `namespace/name`. Nothing if it has none, or is gone. */
export async function readNodePoolTimeout(client: KubeClient, nodePool: string): Promise<string | undefined> {
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(nodePool) ?? [];
  const apiVersion = name && (await client.preferredVersion(nodePools.group));
  if (!apiVersion) return undefined;
  const stored = await client.get(resource<Owner>(apiVersion, nodePools.plural), { namespace, name });
  return nodePools.drainTimeoutOf(stored?.spec);
}
