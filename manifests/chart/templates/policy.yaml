{{- /*
Helm cannot create an object in the same step as its CRD. So a first install creates the DrainPolicy as a hook, with the
marks by which the next upgrade takes it over. policy-hook.yaml helps Helm 3 with that.
*/ -}}
{{- if .Values.policy }}
{{- $isFirst := not (.Capabilities.APIVersions.Has "draingate.io/v1") }}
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
