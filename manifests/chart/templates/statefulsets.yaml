# RBAC has no rights for single fields, and draingate must never change a replica count or a pod template.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-statefulsets
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [UPDATE], scope: Namespaced}
  matchConditions:
    - name: is-draingate
      expression: {{ include "draingate.cel.isDraingate" . | quote }}
  variables:
    - {name: before, expression: 'oldObject.metadata.?annotations.orValue({})'}
    - {name: after, expression: 'object.metadata.?annotations.orValue({})'}
  validations:
    - expression: >-
        object.spec == oldObject.spec
        && object.metadata.?labels == oldObject.metadata.?labels
        && dyn(object.metadata).?ownerReferences == dyn(oldObject.metadata).?ownerReferences
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && variables.after.all(key, key in variables.before && variables.before[key] == variables.after[key])
        && variables.before.all(key, key == 'draingate.io/bypass' || key in variables.after)
      reason: Forbidden
      message: draingate may only take draingate.io/bypass off a StatefulSet
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-statefulsets
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  policyName: draingate-statefulsets
  validationActions: [Deny]
