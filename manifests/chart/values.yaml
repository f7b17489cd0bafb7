# Enforce, or Audit: allow everything, log what would be denied, start no drain, and fail open.
mode: Enforce

# The spec of the DrainPolicy, such as {maxUnavailable: 2}. While it is empty, the chart leaves the DrainPolicy alone.
# A first install with it needs --wait, so that its CRD is served in time.
policy: {}

image:
  # No image is published: build the Dockerfile, push it, and name it here.
  repository: draingate
  # Default: the chart's appVersion.
  tag: ''
  # sha256:…; wins over the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

gates:
  # At the taint with which cluster-autoscaler or Karpenter begins a removal. rules: check removal rules, pauses and
  # local data, and leave the drain to it. true: also deny cluster-autoscaler's until draingate has drained the node.
  autoscalerTaint: rules
  # Have draingate drain a node that Karpenter consolidates, or replaces for drift. An interruption never waits.
  karpenter: false
  # Refuse to delete a MachineDeployment, MachineSet or NodePool until all its nodes are drained.
  poolDeletes: false

users:
  # Their deletes of a Node that is not Ready are observed only.
  cloudController:
    - system:serviceaccount:kube-system:node-controller
    - system:serviceaccount:kube-system:cloud-controller-manager
    - system:cloud-controller-manager
  # They delete a Node, Ready or not, once its VM has been created anew. Observed only: the new VM cannot join before.
  vmRecreation:
    - system:gcp-controller-manager
  # Their Node deletes are observed only, apart from those that gates.karpenter holds.
  karpenter:
    - system:serviceaccount:kube-system:karpenter
    - system:serviceaccount:karpenter:karpenter

webhook:
  # The pods' port. Private GKE clusters let the API server reach only this one and 443. On EKS Fargate it is taken.
  port: 10250
  # On the ValidatingWebhookConfiguration.
  annotations: {}

tls:
  # A kubernetes.io/tls Secret to serve instead of draingate's own certificate. certs/ does this with cert-manager.
  secretName: ''
  # The PEM of its CA, unless something else injects the caBundle.
  caBundle: ''

clientCertificate:
  # A ConfigMap whose key ca.crt signed the API server's client certificate. With it, a secret path alone is not enough.
  caConfigMap: ''
  # Also require this common name.
  commonName: ''

secrets:
  # Bind draingate-secrets in every namespace, instead of by a RoleBinding where it is needed.
  readEverywhere: false

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach the gate: the addresses of the API servers. Empty: anyone.
  webhookFrom: []
  # NetworkPolicy peers that may reach the metrics. Empty: anyone.
  metricsFrom: []

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}

uninstallHook:
  # Undo every drain before `helm uninstall` removes the CRDs.
  enabled: true

replicas: 2
# Default: a PriorityClass of the chart's own, with the highest value that is not reserved.
priorityClassName: ''
resources:
  requests: {cpu: 50m, memory: 160Mi}
  limits: {memory: 512Mi}
podLabels: {}
podAnnotations: {}
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations:
  # With every worker dead, a gate that cannot start would keep their Machines from being replaced.
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
  - {key: CriticalAddonsOnly, operator: Exists}
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
