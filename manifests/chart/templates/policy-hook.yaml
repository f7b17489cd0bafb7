{{- /*
Helm 3 applies no change to a custom resource in the upgrade that takes it over, and says nothing. So while the
DrainPolicy is still the first install's hook, a Job makes the change. It takes that annotation off, and never runs again.
*/ -}}
{{- define "draingate.policyHook" -}}
name: draingate-policy
labels:
  app.kubernetes.io/name: draingate-policy
annotations:
  helm.sh/hook: post-upgrade
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- if and .Values.policy (hasPrefix "v3." .Capabilities.HelmVersion.Version) (.Capabilities.APIVersions.Has "draingate.io/v1") }}
{{- $live := lookup "draingate.io/v1" "DrainPolicy" "" "default" }}
{{- if and (dig "metadata" "annotations" "helm.sh/hook" "" $live) (ne (toJson $live.spec) (toJson .Values.policy)) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "draingate.policyHook" 0 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "draingate.policyHook" 0 | nindent 2 }}
rules:
  - {apiGroups: [draingate.io], resources: [drainpolicies], resourceNames: [default], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "draingate.policyHook" 1 | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: draingate-policy}
subjects:
  - {kind: ServiceAccount, name: draingate-policy, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "draingate.policyHook" 2 | nindent 2 }}
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 280
  template:
    metadata:
      labels:
        app.kubernetes.io/name: draingate-policy
    spec:
      restartPolicy: Never
      serviceAccountName: draingate-policy
      {{- include "draingate.placement" . | nindent 6 }}
      containers:
        - name: policy
          {{- /* A kubelet would expand $(NAME) in the JSON. */}}
          args: [adopt-policy, {{ toJson .Values.policy | b64enc | quote }}]
          {{- include "draingate.container" . | nindent 10 }}
{{- end }}
{{- end }}
