# A request names the Machine that the coordinator pins, so writing one needs the same right as writing a Drain's status.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-requests
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [draingate.io], apiVersions: [v1], resources: [drains], operations: [CREATE, UPDATE], scope: Cluster}
  matchConditions:
    - name: sets-or-changes-the-request
      expression: >-
        dyn(object).spec.?request.hasValue()
        && (oldObject == null || dyn(oldObject).spec.?request != dyn(object).spec.?request)
  validations:
    - expression: authorizer.group('draingate.io').resource('drains').subresource('status').check('update').allowed()
      reason: Forbidden
      message: only draingate writes spec.request. Leave it out, and ask for a drain with spec.command or draingate drain
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-requests
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  policyName: draingate-requests
  validationActions: [Deny]
