{{- if .Values.policy }}
{{- /* Helm reads `keep` from the live object, and does not always write it to one that it takes over. */}}
{{- if include "draingate.hasPolicyKind" . }}
{{- with lookup "draingate.io/v1" "DrainPolicy" "" "default" }}
{{- if ne "keep" (dig "metadata" "annotations" "helm.sh/resource-policy" "" .) }}
{{- fail "A DrainPolicy exists, and Helm would delete it once `policy` is removed from the values. Copy its spec into `policy`, run `kubectl annotate drainpolicy default helm.sh/resource-policy=keep`, then run this command again with --take-ownership." }}
{{- end }}
{{- end }}
{{- end }}
{{ include "draingate.policy" . }}
{{- end }}
