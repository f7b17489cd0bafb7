apiVersion: v1
kind: ServiceAccount
metadata:
  name: draingate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules:
  # Cordons, pins and proofs. Nothing here deletes a Node or a Machine, or changes a replica count.
  - {apiGroups: [''], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machines], verbs: [get, list, watch, patch]}
  # patch is for surges and members' proofs, delete for onTimeout: Force.
  - {apiGroups: [''], resources: [pods], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [''], resources: [pods/eviction, events], verbs: [create]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [''], resources: [namespaces, persistentvolumeclaims], verbs: [get]}
  # For the volumes that exist on one node only.
  - {apiGroups: [''], resources: [persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list]}
  # A pod is not surged if that would take it out of a Service.
  - {apiGroups: [''], resources: [services], verbs: [list]}
  # patch takes off a bypass that has expired. The admission policy draingate-statefulsets refuses it any other change.
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, patch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [get, list, watch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [get]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedrainrules], verbs: [list]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machinesets], verbs: [get, list, watch]}
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters, nodepools], verbs: [get]}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [get]}
  - {apiGroups: [draingate.io], resources: [drains], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [draingate.io], resources: [drainpolicies, drainpauses], verbs: [list, watch]}
  - {apiGroups: [draingate.io], resources: [leavingsets], verbs: [list, watch, delete]}
  - {apiGroups: [draingate.io], resources: [reservationsets], verbs: [get, list, watch, create, update]}
  - {apiGroups: [draingate.io], resources: [auditrecords], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [draingate.io], resources: [rolls], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [draingate.io], resources: [maintenanceplans], verbs: [get, list, watch]}
  - {apiGroups: [draingate.io], resources: [drains/status, drainpolicies/status, rolls/status, maintenanceplans/status], verbs: [update]}
  # A roll waits for each kubelet's heartbeat.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}
  # Keeps the secret paths and the caBundle current.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [draingate]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: draingate
  labels: {{- include "draingate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: draingate}
subjects:
  - {kind: ServiceAccount, name: draingate, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: draingate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules:
  # RBAC cannot limit a create to one name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [draingate], verbs: [get, list, watch, patch]}
  {{- if not .Values.tls.secretName }}
  - {apiGroups: [''], resources: [secrets], verbs: [create]}
  - {apiGroups: [''], resources: [secrets], resourceNames: [draingate-tls], verbs: [get, list, watch, patch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: draingate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: draingate}
subjects:
  - {kind: ServiceAccount, name: draingate, namespace: {{ .Release.Namespace | quote }}}
---
# Bind it in the namespaces whose Job templates a roll may run.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-jobs
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules:
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, delete]}
---
# Bind it in the namespaces that hold a workload cluster's kubeconfig or the credentials of a guarded StatefulSet.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-secrets
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules:
  - {apiGroups: [''], resources: [secrets], verbs: [get]}
{{- if .Values.secrets.readEverywhere }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: draingate-secrets
  labels: {{- include "draingate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: draingate-secrets}
subjects:
  - {kind: ServiceAccount, name: draingate, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
