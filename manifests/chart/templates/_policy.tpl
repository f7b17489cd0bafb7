{{/* The group alone proves nothing: the CRD of the audit records outlives an uninstall. */}}
{{- define "draingate.hasPolicyKind" -}}
{{ if .Capabilities.APIVersions.Has "draingate.io/v1/DrainPolicy" }}true{{ end }}
{{- end }}

{{/*
Helm cannot create an object in the same step as its CRD. So a first install creates the DrainPolicy as a hook, with the
marks by which the next upgrade takes it over. policy-hook.yaml does what Helm cannot do with such an object.
*/}}
{{- define "draingate.policy" -}}
apiVersion: draingate.io/v1
kind: DrainPolicy
metadata:
  name: default
  labels:
    {{- include "draingate.labels" . | nindent 4 }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
  annotations:
    # Without it, a rollback to the first revision, in whose manifest it is missing, would delete it.
    helm.sh/resource-policy: keep
    {{- if not (include "draingate.hasPolicyKind" .) }}
    helm.sh/hook: post-install
    meta.helm.sh/release-name: {{ .Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ .Release.Namespace | quote }}
    {{- end }}
spec: {{- toYaml .Values.policy | nindent 2 }}
{{- end }}
