{{- /*
What the CRDs cannot check in a selector. A schema has no pattern for a map's keys, and its CEL rules cannot read annotations.
A slip that is stored already is let through, so that it does not stand in the way of another change.
*/ -}}
{{- $key := `^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$` }}
{{- $string := `"([^"\\]|\\.)*"` }}
{{- $keyWithNull := printf `"spec":\{.*"(matchLabels|annotations)":\{(%s:%s,)*%s:null` $string $string $string }}
{{- $lastApplied := "metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')" }}

{{- /* Each map: the list whose entries have it, and its path in an entry. The one of a DrainPause or a MaintenancePlan is in no list. */}}
{{- define "draingate.selectorMaps" }}
- {name: pools, list: pools, path: nodeSelector.matchLabels}
- {name: removalRules, list: removalRules, path: nodeSelector.matchLabels}
- {name: podRules, list: podRules, path: selector.matchLabels}
- {name: podAnnotations, list: podRules, path: annotations}
- {name: statefulSets, list: statefulSets, path: selector.matchLabels}
- {name: pause, path: nodeSelector.matchLabels}
{{- end }}
{{- $maps := include "draingate.selectorMaps" . | fromYamlArray -}}

apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-selectors
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [draingate.io], apiVersions: [v1], resources: [drainpolicies, drainpauses, maintenanceplans], operations: [CREATE, UPDATE], scope: Cluster}
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: oldSpec
      expression: 'oldObject == null ? {} : dyn(oldObject).?spec.orValue({})'
    # kubectl apply drops a null from what it sends, but not from the copy that it keeps in this annotation.
    - name: applied
      expression: object.{{ $lastApplied }}
    - name: isApply
      expression: >-
        oldObject == null || variables.applied != oldObject.{{ $lastApplied }}
        || request.options.?fieldManager.orValue('') == 'kubectl-client-side-apply'
    - name: untilNull
      expression: >-
        variables.applied.find(r'{{ $keyWithNull }}')
    {{- range $map := $maps }}
    {{- range $suffix, $spec := dict "" "variables.spec" "Before" "variables.oldSpec" }}
    - name: {{ $map.name }}{{ $suffix }}
      expression: >-
        {{ if $map.list }}{{ $spec }}.?{{ $map.list }}.orValue([]){{ else }}[{{ $spec }}]{{ end }}.map(e, e.?{{ replace "." ".?" $map.path }}.hasValue(), e.{{ $map.path }})
    {{- end }}
    - name: {{ .name }}BadKeys
      expression: >-
        variables.{{ .name }}.map(m, m.filter(k, !k{{ if eq .path "annotations" }}.lowerAscii(){{ end }}.matches('{{ $key }}')
        && !variables.{{ .name }}Before.exists(old, k in old))).filter(keys, size(keys) > 0)
    {{- end }}
  validations:
    - expression: "!variables.isApply || variables.untilNull == ''"
      messageExpression: >-
        variables.untilNull.find('"[^"]*":null$').replace(':null', '')
        + ' has no value, and kubectl apply would drop it and select more: give it a value, or write "" for the empty one'
    {{- range $maps }}
    {{- $field := printf "spec.%s%s" (empty .list | ternary "" (print .list "[].")) .path }}
    - expression: size(variables.{{ .name }}.filter(m, size(m) == 0)) <= size(variables.{{ .name }}Before.filter(m, size(m) == 0))
      message: >-
        {{ $field }} is empty, as it is after a key with no value was dropped: write "" for the empty value, or
        leave the map out to select everything
    - expression: size(variables.{{ .name }}BadKeys) == 0
      messageExpression: >-
        '{{ $field }} has the key "' + variables.{{ .name }}BadKeys[0][0] + '": a key is up to 63 letters, digits, "-",
        "_" and ".", with a letter or digit at each end, after an optional prefix such as example.com/'
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-selectors
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  policyName: draingate-selectors
  validationActions: [Deny]
