import { hasAnnotation, HEALTHY, type Machine, type Provider } from '../provider.js';

const PIN = 'cluster.x-k8s.io/delete-machine';
const PRE_DRAIN_HOOK = 'pre-drain.delete.hook.machine.cluster.x-k8s.io';

function isUnhealthy({ status = {} }: Machine): boolean {
  const failing = status.conditions?.some(
    ({ type, status }) => (type === 'NodeHealthy' || type === 'HealthCheckSucceeded') && status === 'False',
  );
  return Boolean(!status.nodeRef?.name || status.failureReason || status.failureMessage || failing);
}

export const clusterApi: Provider = {
  group: 'cluster.x-k8s.io',
  pinAnnotation: PIN,
  isPinned: (machine) => hasAnnotation(machine, PIN),

  urgency(machine) {
    if (hasAnnotation(machine, 'in-place-updates.internal.cluster.x-k8s.io/update-in-progress')) return 0;
    return isUnhealthy(machine) ? 1 : HEALTHY;
  },

  clusterOf: ({ metadata: { namespace }, spec }) =>
    namespace && spec?.clusterName ? { namespace, name: spec.clusterName } : undefined,

  passOf(machine) {
    const { labels = {}, annotations = {} } = machine.metadata;
    if (labels['cluster.x-k8s.io/control-plane'] !== undefined) {
      return { reason: 'ControlPlane', message: 'its control plane provider removes it in its own order' };
    }
    if (hasAnnotation(machine, 'clusterctl.cluster.x-k8s.io/delete-for-move')) {
      return { reason: 'ClusterctlMove', message: 'clusterctl is moving it, and its Node stays' };
    }
    if (hasAnnotation(machine, 'machine.cluster.x-k8s.io/exclude-node-draining')) {
      return { reason: 'DrainExcluded', message: 'it is annotated exclude-node-draining' };
    }
    if (Object.keys(annotations).some((key) => key.startsWith(PRE_DRAIN_HOOK))) {
      return { reason: 'PreDrainHook', message: 'it has a pre-drain hook, which runs only once it is terminating' };
    }
    return undefined;
  },

  reportsNodeGone: ({ status }) =>
    status?.conditions?.some(
      ({ type, reason }) => type.startsWith('Node') && (reason === 'NodeNotFound' || reason === 'NodeDeleted'),
    ) ?? false,

  skipsVolumes: (machine) => hasAnnotation(machine, 'machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach'),
  deploymentOf: ({ metadata }) => metadata.labels?.['cluster.x-k8s.io/deployment-name'],
};
