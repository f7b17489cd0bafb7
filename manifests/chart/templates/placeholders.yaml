# A placeholder pod asks an autoscaler for the node that a workload's only pod needs, before that pod is evicted.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: draingate-placeholder
  labels: {{- include "draingate.labels" . | nindent 4 }}
# Below ordinary pods, so that they preempt it, and above -10, below which cluster-autoscaler adds no node.
value: -5
preemptionPolicy: Never
description: Holds room for a pod that draingate is about to evict.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: draingate-placeholders
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules:
  - {apiGroups: [''], resources: [pods], verbs: [create]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-placeholders
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: '*'}
  matchConditions:
    - name: is-draingate
      expression: {{ include "draingate.cel.isDraingate" . }}
  variables:
    - {name: container, expression: 'object.spec.containers[0]'}
  validations:
    - expression: >-
        object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'draingate-placeholder'
        && object.spec.?priorityClassName.orValue('') == 'draingate-placeholder'
        && !has(object.spec.nodeName)
      reason: Forbidden
      message: draingate may create only placeholder pods, with their label and priority, for the scheduler to place
    - expression: >-
        size(object.spec.containers) == 1 && !has(object.spec.initContainers)
        && variables.container.image == {{ (include "draingate.container" . | fromYaml).image | toJson }}
        && variables.container.?command.orValue([]) == ['sleep', 'infinity']
        && !has(variables.container.args) && !has(variables.container.lifecycle)
        && !has(variables.container.startupProbe) && !has(variables.container.livenessProbe)
        && !has(variables.container.readinessProbe)
      reason: Forbidden
      message: a placeholder pod may run only sleep, in draingate's own image
    - expression: >-
        object.spec.?automountServiceAccountToken.orValue(true) == false
        && object.spec.?serviceAccountName.orValue('default') == 'default'
        && !has(object.spec.volumes) && !has(object.spec.resourceClaims)
        && !has(variables.container.env) && !has(variables.container.envFrom) && !has(variables.container.ports)
        && !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false)
        && !object.spec.?hostIPC.orValue(false)
        && !variables.container.?securityContext.?allowPrivilegeEscalation.orValue(true)
        && !variables.container.?securityContext.?capabilities.?add.hasValue()
      reason: Forbidden
      message: a placeholder pod gets no token, volume, variable, port, privilege or namespace of its node
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-placeholders
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  policyName: draingate-placeholders
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: draingate-placeholders
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: draingate-placeholders}
subjects:
  - {kind: ServiceAccount, name: draingate, namespace: {{ .Release.Namespace | quote }}}
