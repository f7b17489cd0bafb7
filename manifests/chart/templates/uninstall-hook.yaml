{{- /*
Helm alone would stop the server before it has undone its drains, and then wait for ever on their finalizers.
The account and its rights exist only while the hook runs.
*/ -}}
{{- define "draingate.hook" -}}
name: draingate-uninstall
labels:
  app.kubernetes.io/name: draingate-uninstall
annotations:
  helm.sh/hook: pre-delete
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- if .Values.uninstallHook.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "draingate.hook" 0 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "draingate.hook" 0 | nindent 2 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [draingate]
    verbs: [get, delete]
  - {apiGroups: [draingate.io], resources: [drains], verbs: [get, list, patch, delete]}
  - {apiGroups: [draingate.io], resources: [rolls], verbs: [get, list, patch]}
  - {apiGroups: [draingate.io], resources: [drainpolicies, reservationsets], verbs: [get]}
  - {apiGroups: [draingate.io], resources: [auditrecords], verbs: [create]}
  - {apiGroups: [''], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [''], resources: [pods], verbs: [get, list, patch]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machines], verbs: [get, list, patch]}
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [get]}
  # To uncordon Nodes of other clusters and to lift exclusions. The server's RoleBindings do not name this account.
  - {apiGroups: [''], resources: [secrets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "draingate.hook" 0 | nindent 2 }}
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [draingate], verbs: [get]}
  - {apiGroups: [apps], resources: [deployments/scale], resourceNames: [draingate], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [draingate], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "draingate.hook" 1 | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: draingate-uninstall}
subjects:
  - {kind: ServiceAccount, name: draingate-uninstall, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "draingate.hook" 1 | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: draingate-uninstall}
subjects:
  - {kind: ServiceAccount, name: draingate-uninstall, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "draingate.hook" 2 | nindent 2 }}
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 280
  template:
    metadata:
      labels:
        app.kubernetes.io/name: draingate-uninstall
    spec:
      restartPolicy: Never
      serviceAccountName: draingate-uninstall
      {{- include "draingate.placement" . | nindent 6 }}
      containers:
        - name: uninstall
          args: [uninstall, --yes, --keep-installation, --namespace, {{ .Release.Namespace | quote }}]
          {{- include "draingate.container" . | nindent 10 }}
{{- end }}
