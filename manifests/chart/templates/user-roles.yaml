{{- define "draingate.viewRules" }}
  - {apiGroups: [draingate.io], resources: [drains, drainpolicies, drainpauses, auditrecords, leavingsets, reservationsets, rolls, maintenanceplans], verbs: [get, list, watch]}
  - {apiGroups: [''], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [''], resources: [namespaces, persistentvolumeclaims, persistentvolumes], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
  - {apiGroups: [''], resources: [services], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list]}
  - apiGroups: [cluster.x-k8s.io, machine.openshift.io]
    resources: [machines, machinesets, machinedeployments, machinedrainrules, clusters]
    verbs: [get, list, watch]
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters, nodepools], verbs: [get]}
  # Where draingate is installed, and whether a server runs. The webhook configuration holds secrets, and is not for them.
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], resourceNames: [draingate], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [draingate], verbs: [get, list, watch]}
{{- end -}}
# For people: status, plan and audit. Nothing binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-view
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules: {{- include "draingate.viewRules" . }}
---
# For people: the commands that act on nodes, Machines and pools too. Nothing binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-operator
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules: {{- include "draingate.viewRules" . }}
  - {apiGroups: [draingate.io], resources: [drains, drainpauses], verbs: [create, patch, delete]}
  - {apiGroups: [draingate.io], resources: [rolls, maintenanceplans, leavingsets], verbs: [create, patch, delete]}
  # For the dry runs of plan.
  - {apiGroups: [''], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [''], resources: [nodes], verbs: [delete]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machines], verbs: [delete]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machinesets/scale, machinedeployments/scale], verbs: [get, patch]}
  - {apiGroups: [hypershift.openshift.io], resources: [nodepools/scale], verbs: [get, patch]}
---
# For whoever is on call: the last resorts of docs/emergencies.md, each of which opens the whole gate. Nothing binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-emergency
  labels: {{- include "draingate.labels" . | nindent 4 }}
rules:
  # To switch to Audit mode. RBAC cannot limit a create to one name, and the CRD allows no other.
  - {apiGroups: [draingate.io], resources: [drainpolicies], verbs: [get, create, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [draingate], verbs: [delete]}
  # For draingate's own pods on dead nodes, and for a surged pod whose Drain is gone.
  - {apiGroups: [''], resources: [pods], verbs: [get, list, delete]}
