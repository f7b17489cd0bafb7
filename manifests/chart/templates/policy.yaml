{{- /*
Helm cannot create an object in the same step as its CRD. So a first install creates the DrainPolicy as a hook, with the
marks by which the next upgrade takes it over. Helm 3 applies no change to a custom resource in the upgrade that takes
it over, and says nothing, so the ConfigMap remembers the first policy until then.
*/ -}}
{{- if .Values.policy }}
{{- $isFirst := not (.Capabilities.APIVersions.Has "draingate.io/v1") }}
{{- $json := toJson .Values.policy }}
{{- if $isFirst }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: draingate-first-policy
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
data:
  policy: {{ quote $json }}
---
{{- else if hasPrefix "v3." .Capabilities.HelmVersion.Version }}
{{- $first := lookup "v1" "ConfigMap" .Release.Namespace "draingate-first-policy" }}
{{- if ne $json (dig "data" "policy" $json $first) }}
{{- fail "Helm 3 would ignore this change of `policy` in the first upgrade after an install. Run helm upgrade once with --reuse-values and no other values, then run this command again." }}
{{- end }}
{{- end }}
{{- /* Helm reads `keep` from the live object, and does not always write it to one that it takes over. */}}
{{- if not $isFirst }}
{{- with lookup "draingate.io/v1" "DrainPolicy" "" "default" }}
{{- if ne "keep" (dig "metadata" "annotations" "helm.sh/resource-policy" "" .) }}
{{- fail "A DrainPolicy exists, and Helm would delete it once `policy` is removed from the values. Copy its spec into `policy`, run `kubectl annotate drainpolicy default helm.sh/resource-policy=keep`, then run this command again with --take-ownership." }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: draingate.io/v1
kind: DrainPolicy
metadata:
  name: default
  labels:
    {{- include "draingate.labels" . | nindent 4 }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
  annotations:
    # Without it, a rollback to the first revision would leave the cluster with no policy until its hook has run.
    helm.sh/resource-policy: keep
    {{- if $isFirst }}
    helm.sh/hook: post-install,post-rollback
    meta.helm.sh/release-name: {{ .Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ .Release.Namespace | quote }}
    {{- end }}
spec: {{- toYaml .Values.policy | nindent 2 }}
{{- end }}
