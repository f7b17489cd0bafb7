/** Every node belongs to one scene, and a namespace's pods are confined to its scene's nodes. */
export const sceneLabel = 'sandbox.test/scene';

/** The scene of the namespaces that have none of their own, draingate's included. */
export const systemScene = 'system';

export const controllers = [
  'attachdetach',
  'clusterrole-aggregation',
  'daemonset',
  'deployment',
  'disruption',
  'garbagecollector',
  'job',
  'namespace',
  'nodelifecycle',
  'persistentvolume-binder',
  'podgc',
  'pv-protection',
  'pvc-protection',
  'replicaset',
  'replicationcontroller',
  'serviceaccount',
  'statefulset',
  'taint-eviction-controller',
];

/** Sends what the API server dials inside the cluster through a socket, so that port 443 needs no root. */
export function egressConfig(socket: string): object {
  return {
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [
      { name: 'cluster', connection: { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: socket } } } },
    ],
  };
}

export function admissionConfig(webhookKubeconfig?: string): object {
  const apiVersion = 'apiserver.config.k8s.io/v1';
  const confinement = { podNodeSelectorPluginConfig: { clusterDefaultNodeSelector: `${sceneLabel}=${systemScene}` } };
  const webhook = { apiVersion, kind: 'WebhookAdmissionConfiguration', kubeConfigFile: webhookKubeconfig };
  return {
    apiVersion,
    kind: 'AdmissionConfiguration',
    plugins: [
      { name: 'PodNodeSelector', configuration: confinement },
      ...(webhookKubeconfig ? [{ name: 'ValidatingAdmissionWebhook', configuration: webhook }] : []),
    ],
  };
}

export const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver', 'system:kube-controller-manager', 'system:kube-scheduler'] },
    { level: 'None', userGroups: ['system:serviceaccounts:kube-system'], verbs: ['get', 'list', 'watch', 'update'] },
    { level: 'Metadata' },
  ],
};

export function schedulerConfig(kubeconfig: string): object {
  return {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    clientConnection: { kubeconfig, qps: 1000, burst: 1000 },
    leaderElection: { leaderElect: false },
    percentageOfNodesToScore: 100,
    podMaxBackoffSeconds: 1,
    // A preferred node outweighs all spreading, so a workload starts where its test wants it.
    profiles: [{ plugins: { score: { enabled: [{ name: 'NodeAffinity', weight: 100 }] } } }],
  };
}
