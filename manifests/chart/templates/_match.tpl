{{/* CEL for the webhook's matchConditions. An error in one would deny the request, so every field is optional. */}}

{{- define "draingate.cel.terminating" -}}
has(oldObject.metadata.deletionTimestamp)
{{- end }}

{{- define "draingate.cel.bypassed" -}}
oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
{{- end }}

{{- define "draingate.cel.createdWithBypass" -}}
object.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
{{- end }}

{{/* The node controller writes Unknown when a kubelet has gone silent. A kubelet that reports trouble writes False. */}}
{{- define "draingate.cel.unreachable" -}}
oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'Unknown')
{{- end }}

{{/* An upgrade with --reuse-values has no value here. */}}
{{- define "draingate.vmRecreation" -}}
{{ toJson (dig "vmRecreation" (list "system:gcp-controller-manager") .Values.users) }}
{{- end }}

{{- define "draingate.cel.observedNodeDelete" -}}
{{ include "draingate.cel.bypassed" . }}
|| (request.userInfo.username in {{ toJson .Values.users.cloudController }}
&& !oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))
|| request.userInfo.username in {{ include "draingate.vmRecreation" . }}
|| request.userInfo.username in {{ toJson .Values.users.karpenter }}
{{- end }}

{{- define "draingate.cel.addsAutoscalerTaint" -}}
object.?spec.?taints.orValue([]).exists(t, t.key == 'ToBeDeletedByClusterAutoscaler')
&& !oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'ToBeDeletedByClusterAutoscaler')
{{- end }}

{{- define "draingate.cel.addsKarpenterTaint" -}}
object.?spec.?taints.orValue([]).exists(t, t.key == 'karpenter.sh/disrupted')
&& !oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'karpenter.sh/disrupted')
{{- end }}

{{/* Only a voluntary disruption taints the Node before it deletes it. */}}
{{- define "draingate.cel.karpenterDisruption" -}}
request.userInfo.username in {{ toJson .Values.users.karpenter }}
&& oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'karpenter.sh/disrupted')
&& !({{ include "draingate.cel.bypassed" . }})
{{- end }}

{{/* A Scale omits replicas when they are 0. */}}
{{- define "draingate.cel.fewerReplicas" -}}
object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)
{{- end }}

{{- define "draingate.cel.handsOverToAutoscaler" -}}
request.kind.kind == 'NodePool' && !object.?spec.?replicas.hasValue() && object.?spec.?autoScaling.hasValue()
{{- end }}

{{/* Either end of the ordinal range moves inwards. A Scale has no ordinals, so it compares replicas alone. */}}
{{- define "draingate.cel.removesMembers" -}}
request.operation == 'DELETE' || (oldObject.?spec.?replicas.orValue(0) > 0
&& (object.?spec.?ordinals.?start.orValue(0) > oldObject.?spec.?ordinals.?start.orValue(0)
|| object.?spec.?ordinals.?start.orValue(0) + object.?spec.?replicas.orValue(0)
< oldObject.?spec.?ordinals.?start.orValue(0) + oldObject.?spec.?replicas.orValue(0)))
{{- end }}

{{/* An Eviction carries the pod's name and nothing else of it. */}}
{{- define "draingate.cel.namedLikeMember" -}}
request.name.matches('-[0-9]+$')
{{- end }}

{{- define "draingate.cel.setsBypassOrOutOfService" -}}
(object.metadata.?annotations[?'draingate.io/bypass'].hasValue() && (oldObject == null
|| oldObject.metadata.?annotations[?'draingate.io/bypass'] != object.metadata.?annotations[?'draingate.io/bypass']))
|| (object.?spec.?taints.orValue([]).exists(t, t.key == 'node.kubernetes.io/out-of-service') && (oldObject == null
|| !oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'node.kubernetes.io/out-of-service')))
{{- end }}

{{- define "draingate.cel.commandsRoll" -}}
oldObject == null || (object == null
? oldObject.?status.?phase.orValue('') in ['Running', 'Held', 'Stopped']
: object.?spec.?command != oldObject.?spec.?command)
{{- end }}

{{- define "draingate.cel.changesSpec" -}}
object == null || oldObject == null || object.?spec != oldObject.?spec
{{- end }}

{{- define "draingate.cel.isDraingate" -}}
request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:draingate'
{{- end }}
