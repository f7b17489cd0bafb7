import { hasAnnotation, HEALTHY, type Provider } from '../provider.js';

const PIN = 'machine.openshift.io/delete-machine';

export const openShift: Provider = {
  group: 'machine.openshift.io',
  pinAnnotation: PIN,
  isPinned: ({ metadata }) => Boolean(metadata.annotations?.[PIN]),

  urgency({ status = {} }) {
    if (status.errorReason || status.errorMessage) return 0;
    return status.nodeRef?.name ? HEALTHY : 1;
  },

  clusterOf: () => undefined,

  passOf(machine) {
    if (machine.metadata.labels?.['machine.openshift.io/cluster-api-machine-role'] === 'master') {
      return { reason: 'ControlPlane', message: 'its control plane operator removes it in its own order' };
    }
    if (hasAnnotation(machine, 'machine.openshift.io/exclude-node-draining')) {
      return { reason: 'DrainExcluded', message: 'it is annotated exclude-node-draining' };
    }
    if (machine.spec?.lifecycleHooks?.preDrain?.length) {
      return { reason: 'PreDrainHook', message: 'it has a pre-drain hook, which runs only once it is terminating' };
    }
    return undefined;
  },

  reportsNodeGone: () => false,
  skipsVolumes: () => false,
  deploymentOf: () => undefined,
};
