import { instant, parseDuration } from '../../api/time.js';
import { conditionOf, drainTimeoutOf, hasAnnotation, HEALTHY, type Machine, type Provider } from '../provider.js';

const PIN = 'cluster.x-k8s.io/delete-machine';
const EXCLUDE = 'machine.cluster.x-k8s.io/exclude-node-draining';
const MOVE = 'clusterctl.cluster.x-k8s.io/delete-for-move';
const PRE_DRAIN_HOOK = 'pre-drain.delete.hook.machine.cluster.x-k8s.io';

/** The reasons that the condition Deleting gives once the drain is behind it. */
const STEPS_AFTER_DRAIN = [
  'WaitingForVolumeDetach',
  'WaitingForPreTerminateHook',
  'WaitingForInfrastructureDeletion',
  'WaitingForBootstrapDeletion',
  'DeletingNode',
  'DeletionCompleted',
];

function isPastOwnDrain(machine: Machine, now: number): boolean {
  const { nodeDrainStartTime, waitForNodeVolumeDetachStartTime } = machine.status?.deletion ?? {};
  const timeout = drainTimeoutOf(machine.spec);
  // The controller stores its progress only after it has tried to delete the Node, if the VM was gone already.
  const hasTimedOut = nodeDrainStartTime && timeout && now >= instant(nodeDrainStartTime) + parseDuration(timeout);
  const hasLostVm = ['Deleted', 'DoesNotExist'].includes(conditionOf(machine, 'InfrastructureReady')?.reason ?? '');
  return (
    STEPS_AFTER_DRAIN.includes(conditionOf(machine, 'Deleting')?.reason ?? '') ||
    conditionOf(machine, 'DrainingSucceeded')?.status === 'True' ||
    Boolean(waitForNodeVolumeDetachStartTime || hasTimedOut || hasLostVm)
  );
}

function isUnhealthy({ status = {} }: Machine): boolean {
  const failing = status.conditions?.some(
    ({ type, status }) => (type === 'NodeHealthy' || type === 'HealthCheckSucceeded') && status === 'False',
  );
  return Boolean(!status.nodeRef?.name || status.failureReason || status.failureMessage || failing);
}

export const clusterApi: Provider = {
  group: 'cluster.x-k8s.io',
  pinAnnotation: PIN,
  excludeAnnotation: EXCLUDE,
  breaksTiesByName: true,
  isPinned: (machine) => hasAnnotation(machine, PIN),

  urgency(machine) {
    if (hasAnnotation(machine, PIN)) return -1;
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
    if (hasAnnotation(machine, MOVE)) {
      return { reason: 'ClusterctlMove', message: 'clusterctl is moving it, and its Node stays' };
    }
    if (hasAnnotation(machine, EXCLUDE)) {
      return { reason: 'DrainExcluded', message: 'it is annotated exclude-node-draining' };
    }
    if (Object.keys(annotations).some((key) => key.startsWith(PRE_DRAIN_HOOK))) {
      return { reason: 'PreDrainHook', message: 'it has a pre-drain hook, which runs only once it is terminating' };
    }
    return undefined;
  },

  isInterrupted: (machine) => hasAnnotation(machine, 'hypershift.openshift.io/spot-interruption-signal'),
  failsHealthCheck: (machine) => conditionOf(machine, 'HealthCheckSucceeded')?.status === 'False',
  // In v1beta1 the condition turns True before the delete, and then outlasts a recovery.
  isBeingRemediated: (machine) =>
    conditionOf(machine, 'OwnerRemediated') !== undefined &&
    conditionOf(machine, 'HealthCheckSucceeded')?.status !== 'True',
  isPastOwnDrain,
  isBeingMoved: (machine) => hasAnnotation(machine, MOVE),

  reportsNodeGone: ({ status }) =>
    status?.conditions?.some(
      ({ type, reason }) => type.startsWith('Node') && (reason === 'NodeNotFound' || reason === 'NodeDeleted'),
    ) ?? false,

  skipsVolumes: (machine) => hasAnnotation(machine, 'machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach'),
  deploymentOf: ({ metadata }) => metadata.labels?.['cluster.x-k8s.io/deployment-name'],
};
