# The API server enforces this by itself, so it holds while draingate is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-bypass
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    # A write to a status subresource can change annotations too.
    resourceRules:
      - {apiGroups: [''], apiVersions: [v1], resources: [nodes, nodes/status], operations: [CREATE, UPDATE], scope: '*'}
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets, statefulsets/status], operations: [CREATE, UPDATE], scope: '*'}
      - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], apiVersions: ['*'], resources: [machines, machines/status], operations: [CREATE, UPDATE], scope: '*'}
  matchConditions:
    - name: sets-or-changes-the-bypass
      expression: >-
        object.metadata.?annotations[?'draingate.io/bypass'].hasValue() && (oldObject == null
        || oldObject.metadata.?annotations[?'draingate.io/bypass'] != object.metadata.?annotations[?'draingate.io/bypass'])
  validations:
    - expression: authorizer.group('draingate.io').resource('drains').check('bypass').allowed()
      reason: Forbidden
      message: >-
        setting draingate.io/bypass needs the verb "bypass" on drains.draingate.io, which the ClusterRole
        draingate-bypass grants
    - expression: object.metadata.annotations['draingate.io/bypass'].trim() != ''
      reason: Forbidden
      message: draingate.io/bypass must give a reason, which goes into the audit log
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-bypass
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  policyName: draingate-bypass
  validationActions: [Deny]
---
# Bound to nobody: bind it to those who may break the glass.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-bypass
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules:
  - {apiGroups: [draingate.io], resources: [drains], verbs: [bypass]}
  # To write the annotation, and to uncordon or taint a node while draingate is down.
  - {apiGroups: [''], resources: [nodes], verbs: [get, patch]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machines], verbs: [get, patch]}
