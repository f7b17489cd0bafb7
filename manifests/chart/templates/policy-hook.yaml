{{- /*
A Job writes the DrainPolicy in place where Helm cannot:
- In a rollback to the first revision, where the DrainPolicy is a hook. Helm deletes a hook before it runs it again.
- In the upgrade that takes that hook over, where Helm 3 applies no change to a custom resource and says nothing. The Job
  takes the hook's annotation off, so later upgrades do without it.
*/ -}}
{{- define "draingate.policyHook" -}}
name: draingate-policy
labels:
  app.kubernetes.io/name: draingate-policy
annotations:
  helm.sh/hook: {{ first . }}
  helm.sh/hook-weight: {{ last . | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- $event := "" }}
{{- if not (include "draingate.hasPolicyKind" .) }}
{{- $event = "post-rollback" }}
{{- else if hasPrefix "v3." .Capabilities.HelmVersion.Version }}
{{- $live := lookup "draingate.io/v1" "DrainPolicy" "" "default" }}
{{- if and (dig "metadata" "annotations" "helm.sh/hook" "" $live) (ne (toJson $live.spec) (toJson .Values.policy)) }}
{{- $event = "post-upgrade" }}
{{- end }}
{{- end }}
{{- if and .Values.policy $event }}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "draingate.policyHook" (list $event 0) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "draingate.policyHook" (list $event 0) | nindent 2 }}
rules:
  - {apiGroups: [draingate.io], resources: [drainpolicies], resourceNames: [default], verbs: [get, update]}
  - {apiGroups: [draingate.io], resources: [drainpolicies], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "draingate.policyHook" (list $event 1) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: draingate-policy}
subjects:
  - {kind: ServiceAccount, name: draingate-policy, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "draingate.policyHook" (list $event 2) | nindent 2 }}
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
          args: [adopt-policy, {{ include "draingate.policy" . | fromYaml | toJson | b64enc | quote }}]
          {{- include "draingate.container" . | nindent 10 }}
{{- end }}
