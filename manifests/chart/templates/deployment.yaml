{{- $ownCertificate := not .Values.tls.secretName -}}
{{- $client := .Values.clientCertificate -}}
{{- $port := .Values.webhook.port | default 10250 | int -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: draingate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: draingate
  template:
    metadata:
      labels: {{- merge (include "draingate.labels" . | fromYaml) (dict "app.kubernetes.io/component" "server") (.Values.podLabels | default dict) | toYaml | nindent 8 }}
        {{- if eq .Values.mode "Audit" }}
        draingate.io/mode: Audit
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: draingate
      {{- include "draingate.placement" . | nindent 6 }}
      topologySpreadConstraints:
        # Cordoned and tainted nodes do not count, so both replicas still run where only one node is left.
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: draingate
      containers:
        - name: draingate
          args:
            - serve
            - --namespace
            - {{ .Release.Namespace | quote }}
            - --port
            - {{ quote $port }}
            {{- if eq .Values.mode "Audit" }}
            - --mode
            - Audit
            {{- end }}
            {{- if not $ownCertificate }}
            - --tls-cert
            - /etc/draingate/tls/tls.crt
            - --tls-key
            - /etc/draingate/tls/tls.key
            {{- end }}
            {{- if $client.caConfigMap }}
            - --client-ca
            - /etc/draingate/client-ca/ca.crt
            {{- end }}
            {{- with $client.commonName }}
            - --client-name
            - {{ quote . }}
            {{- end }}
          {{- include "draingate.container" . | nindent 10 }}
          env:
            # V8's default young generation would be a quarter of the resident size.
            - name: NODE_OPTIONS
              value: --max-semi-space-size=4
            - name: POD_NAME
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
          ports:
            - {name: webhook, containerPort: {{ $port }}}
            - {name: metrics, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
      {{- if or (not $ownCertificate) $client.caConfigMap }}
          volumeMounts:
            {{- if not $ownCertificate }}
            - {name: tls, mountPath: /etc/draingate/tls, readOnly: true}
            {{- end }}
            {{- if $client.caConfigMap }}
            - {name: client-ca, mountPath: /etc/draingate/client-ca, readOnly: true}
            {{- end }}
      volumes:
        {{- with .Values.tls.secretName }}
        - name: tls
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with $client.caConfigMap }}
        - name: client-ca
          configMap:
            name: {{ quote . }}
        {{- end }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: draingate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  selector:
    app.kubernetes.io/name: draingate
    {{- /* Pods without this label do not know the secret paths, and an entry that fails open must not be sent to them. */}}
    app.kubernetes.io/component: server
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: draingate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "draingate.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: draingate
{{- if not .Values.priorityClassName }}
---
# Some providers keep system-cluster-critical for kube-system.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: draingate
  labels: {{- include "draingate.labels" . | nindent 4 }}
value: 1000000000
description: No gated removal passes while draingate has no pod.
{{- end }}
