/** Reads only. The tests drain nodes, so they must not meet anything that somebody cares about. */
import { firstFew } from '../../src/api/text.js';
import { isReady, type Json } from '../sandbox/index.js';
import { list } from './programs.js';

/** The second holds kind's volume provisioner. */
const SYSTEM_NAMESPACES = ['kube-system', 'local-path-storage'];
/** A workload that is scaled to zero, and a volume with no pod, are somebody's too. */
const WORKLOADS = 'pods,deployments,statefulsets,daemonsets,replicasets,replicationcontrollers,jobs,cronjobs,pvc,pv';
const MIN_WORKERS = 3;

const nameOf = ({ kind, metadata: { namespace, name } }: Json) => `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

export async function refuseUsedCluster(): Promise<void> {
  const workloads = await list(WORKLOADS, '--all-namespaces');
  const parts = await list('namespaces,customresourcedefinitions,validatingwebhookconfigurations,clusterroles');
  const foreign = [
    ...workloads.filter(({ metadata }) => !SYSTEM_NAMESPACES.includes(metadata.namespace)),
    ...parts.filter(({ metadata }) => metadata.name.includes('draingate')),
  ];
  if (foreign.length > 0)
    throw new Error(
      `the cluster is in use, since it has ${firstFew(foreign.map(nameOf), 5)}: name a throwaway cluster`,
    );
}

export function workersAmong(nodes: Json[]): string[] {
  const workers = nodes.filter((node) => isReady(node) && !node.spec.unschedulable && !node.spec.taints?.length);
  if (workers.length < MIN_WORKERS)
    throw new Error(`the tests need ${MIN_WORKERS} Ready nodes with no taint, and the cluster has ${workers.length}`);
  return workers.map(({ metadata }) => metadata.name);
}
