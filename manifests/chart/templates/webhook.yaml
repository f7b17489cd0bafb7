{{- /*
Each gate lists the requests that it is about (when) and those that it leaves alone (unless). What its `observed`
condition matches goes to a twin entry that fails open, so those requests pass while draingate is down.
What its `except` condition matches is left to another gate, unless it is observed. What it `leaves` is another gate's in any case.
The conditions are in _match.tpl. No rule covers what a new draingate pod needs in order to start.

No entry has a path. The server writes a secret one, and learns each entry's route from the annotation.
*/ -}}
{{- define "draingate.gates" }}
- name: nodes
  rules:
    - {apiGroups: [''], apiVersions: [v1], resources: [nodes], operations: [DELETE], scope: Cluster}
  unless: terminating
  {{- if .Values.gates.karpenter }}
  leaves: karpenterDisruption
  {{- end }}
  except: unreachable
  observed: observedNodeDelete
# These deletes pass while draingate is down: its own pods may be on those nodes, and stay until the Nodes are deleted.
# The server sets the failurePolicy to Ignore, once the entry has a path on which a replica answers.
- name: unreachable-nodes
  rules:
    - {apiGroups: [''], apiVersions: [v1], resources: [nodes], operations: [DELETE], scope: Cluster}
  when: unreachable
  unless: terminating
  except: observedNodeDelete
  serverSetsFailurePolicy: true
{{- if .Values.gates.autoscalerTaint }}
- name: autoscaler-taint
  rules:
    - {apiGroups: [''], apiVersions: [v1], resources: [nodes], operations: [UPDATE], scope: Cluster}
  {{- if eq (toString .Values.gates.autoscalerTaint) "rules" }}
  route: rules
  {{- end }}
  when: addsAutoscalerTaint
  unless: terminating
  observed: bypassed
{{- end }}
{{- if or .Values.gates.autoscalerTaint .Values.gates.karpenter }}
# After an interruption Karpenter taints a Node that is terminating already, so that write does not come here.
- name: karpenter-taint
  rules:
    - {apiGroups: [''], apiVersions: [v1], resources: [nodes], operations: [UPDATE], scope: Cluster}
  route: rules
  when: addsKarpenterTaint
  unless: terminating
  observed: bypassed
{{- end }}
{{- if .Values.gates.karpenter }}
# Its NodeClaim has been deleted by now. While draingate is down, a refusal would leave the node half removed.
- name: karpenter-nodes
  rules:
    - {apiGroups: [''], apiVersions: [v1], resources: [nodes], operations: [DELETE], scope: Cluster}
  when: karpenterDisruption
  unless: terminating
  failsOpen: true
{{- end }}
- name: machines
  rules:
    - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], apiVersions: ['*'], resources: [machines], operations: [DELETE], scope: Namespaced}
  unless: terminating
  observed: bypassed
- name: scale-downs
  rules:
    - {apiGroups: [cluster.x-k8s.io], apiVersions: ['*'], resources: [machinedeployments, machinedeployments/scale], operations: [UPDATE], scope: Namespaced}
    - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], apiVersions: ['*'], resources: [machinesets, machinesets/scale], operations: [UPDATE], scope: Namespaced}
    - {apiGroups: [hypershift.openshift.io], apiVersions: ['*'], resources: [nodepools, nodepools/scale], operations: [UPDATE], scope: Namespaced}
  when: fewerReplicas
  unless: handsOverToAutoscaler
{{- if .Values.gates.poolDeletes }}
- name: pool-deletes
  rules:
    - {apiGroups: [cluster.x-k8s.io], apiVersions: ['*'], resources: [machinedeployments], operations: [DELETE], scope: Namespaced}
    - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], apiVersions: ['*'], resources: [machinesets], operations: [DELETE], scope: Namespaced}
    - {apiGroups: [hypershift.openshift.io], apiVersions: ['*'], resources: [nodepools], operations: [DELETE], scope: Namespaced}
  unless: terminating
{{- end }}
- name: statefulsets
  namespaceLabel: draingate.io/statefulsets
  rules:
    - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets, statefulsets/scale], operations: [UPDATE, DELETE], scope: Namespaced}
  when: removesMembers
  observed: bypassed
- name: statefulset-creates
  namespaceLabel: draingate.io/statefulsets
  rules:
    - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [CREATE], scope: Namespaced}
  observed: createdWithBypass
- name: evictions
  namespaceLabel: draingate.io/evictions
  rules:
    - {apiGroups: [''], apiVersions: [v1], resources: [pods/eviction], operations: [CREATE], scope: Namespaced}
  when: namedLikeMember
{{- end }}

{{- /* Writes that are only recorded. */}}
{{- define "draingate.overrides" }}
- name: overrides
  rules:
    - {apiGroups: [draingate.io], apiVersions: [v1], resources: [drains, drainpauses, drainpolicies, maintenanceplans], operations: [CREATE, UPDATE, DELETE], scope: Cluster}
  when: changesSpec
  unless: isDraingate
- name: rolls
  rules:
    - {apiGroups: [draingate.io], apiVersions: [v1], resources: [rolls], operations: [CREATE, UPDATE, DELETE], scope: Cluster}
  when: commandsRoll
  unless: isDraingate
- name: bypasses
  rules:
    - {apiGroups: [''], apiVersions: [v1], resources: [nodes, nodes/status], operations: [CREATE, UPDATE], scope: Cluster}
    - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets, statefulsets/status], operations: [CREATE, UPDATE], scope: Namespaced}
    - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], apiVersions: ['*'], resources: [machines], operations: [CREATE, UPDATE], scope: Namespaced}
  when: setsBypassOrOutOfService
{{- end }}

{{- define "draingate.condition" }}
{{- $expression := include (print "draingate.cel." .name) .root }}
- name: {{ if .negate }}not-{{ end }}{{ kebabcase .name }}
  expression: |- {{- ternary (printf "!(%s)" $expression) $expression .negate | nindent 4 }}
{{- end }}

{{- define "draingate.entry" }}
- name: {{ .name }}
  admissionReviewVersions: [v1]
  matchPolicy: Equivalent
  {{- if .observe }}
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 2
  {{- else }}
  {{- if or .gate.failsOpen (eq .root.Values.mode "Audit") }}
  failurePolicy: Ignore
  {{- else if not .gate.serverSetsFailurePolicy }}
  failurePolicy: Fail
  {{- end }}
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
  {{- end }}
  clientConfig:
    service:
      namespace: {{ .root.Release.Namespace | quote }}
      name: draingate
      port: 443
    {{- with .root.Values.tls.caBundle }}
    caBundle: {{ b64enc . }}
    {{- end }}
  {{- with .gate.namespaceLabel }}
  namespaceSelector:
    matchLabels:
      {{ . }}: guarded
  {{- end }}
  rules: {{- toYaml .gate.rules | nindent 4 }}
  matchConditions:
    {{- with .gate.when }}
    {{- include "draingate.condition" (dict "root" $.root "name" . "negate" false) | trim | nindent 4 }}
    {{- end }}
    {{- range compact (list .gate.unless .gate.leaves (ternary "" .gate.except .observe)) }}
    {{- include "draingate.condition" (dict "root" $.root "name" . "negate" true) | trim | nindent 4 }}
    {{- end }}
    {{- with .gate.observed }}
    {{- include "draingate.condition" (dict "root" $.root "name" . "negate" (not $.observe)) | trim | nindent 4 }}
    {{- end }}
{{- end -}}

{{- $entries := list }}
{{- range include "draingate.gates" . | fromYamlArray }}
{{- $entries = append $entries (dict "gate" . "observe" false "route" (default "validate" .route)) }}
{{- if .observed }}
{{- $entries = append $entries (dict "gate" . "observe" true "route" "observe") }}
{{- end }}
{{- end }}
{{- range include "draingate.overrides" . | fromYamlArray }}
{{- $entries = append $entries (dict "gate" . "observe" true "route" "overrides") }}
{{- end }}
{{- $users := dict "vmRecreation" (include "draingate.vmRecreation" . | fromJsonArray) "cloudController" .Values.users.cloudController "karpenter" .Values.users.karpenter }}
{{- $routes := dict }}
{{- range $entries }}
{{- $_ := set . "root" $ }}
{{- $_ := set . "name" (printf "%s%s.draingate.io" (ternary "observe-" "" .observe) .gate.name) }}
{{- $_ := set $routes .name .route }}
{{- end -}}

apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: draingate
  labels: {{- include "draingate.labels" . | nindent 4 }}
  {{- /* Without this AKS rewrites the namespaceSelectors, and Helm 4's server-side apply conflicts with that. */}}
  annotations: {{- merge (dict "draingate.io/routes" (toPrettyJson $routes) "draingate.io/users" (toPrettyJson $users)) (deepCopy .Values.webhook.annotations) (dict "admissions.enforcer/disabled" "true") | toYaml | nindent 4 }}
webhooks:
  {{- range $entries }}
  {{- include "draingate.entry" . | trim | nindent 2 }}
  {{- end }}
