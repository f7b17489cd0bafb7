import { conditionOf, hasAnnotation, HEALTHY, type Machine, type Provider } from '../provider.js';

const PIN = 'machine.openshift.io/delete-machine';
const OLDER_PIN = 'machine.openshift.io/cluster-api-delete-machine';
const EXCLUDE = 'machine.openshift.io/exclude-node-draining';

function isPinned({ metadata: { annotations } }: Machine): boolean {
  return Boolean(annotations?.[PIN] || annotations?.[OLDER_PIN]);
}

export const openShift: Provider = {
  group: 'machine.openshift.io',
  pinAnnotation: PIN,
  excludeAnnotation: EXCLUDE,
  healthCheckUser: 'system:serviceaccount:openshift-machine-api:machine-api-controllers',
  breaksTiesByName: false,
  isPinned,

  urgency(machine, order) {
    const { errorReason, errorMessage, nodeRef } = machine.status ?? {};
    if (isPinned(machine) || errorReason || errorMessage) return 0;
    return order === 'Random' && !nodeRef?.name ? 1 : HEALTHY;
  },

  clusterOf: () => undefined,

  passOf(machine) {
    if (machine.metadata.labels?.['machine.openshift.io/cluster-api-machine-role'] === 'master') {
      return { reason: 'ControlPlane', message: 'its control plane operator removes it in its own order' };
    }
    if (hasAnnotation(machine, EXCLUDE)) {
      return { reason: 'DrainExcluded', message: 'it is annotated exclude-node-draining' };
    }
    if (machine.spec?.lifecycleHooks?.preDrain?.length) {
      return { reason: 'PreDrainHook', message: 'it has a pre-drain hook, which runs only once it is terminating' };
    }
    return undefined;
  },

  isInterrupted: (_machine, node) =>
    node?.status?.conditions?.some(({ type, status }) => type === 'Terminating' && status === 'True') ?? false,
  failsHealthCheck: () => false,
  isPastOwnDrain: (machine) => conditionOf(machine, 'Drained')?.status === 'True',
  deploymentOf: () => undefined,
};
