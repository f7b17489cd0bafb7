apiVersion: draingate.io/v1
kind: DrainPolicy
metadata:
  name: default
  uid: 5d0ee078-044c-4760-aecf-18cc2da24279
spec:
  abandonAfter: 3h
  autoDrain: true
  deadNodeAfter: 4m
  emptyDirPods: Block
  evictionSlots: 3
  exempt:
    groups:
      - installers
    users:
      - installer
  maxUnavailable: 100%
  mode: Enforce
  onTimeout: Fail
  podRules:
    - action: Skip
      namespaces:
        - stored-rules
      order: 10
      selector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          app: agent
  pools:
    - deadNodeAfter: 4m
      emptyDirPods: Block
      evictionSlots: 3
      maxUnavailable: 1
      mode: Enforce
      name: queue
      nodeSelector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          settings: queue
      onTimeout: Fail
      surge: false
      timeout: 2h
      unmanagedPods: Block
      windows:
        - duration: 1h
          schedule: "* * * * *"
          timeZone: Europe/Berlin
    - maxUnavailable: 1
      name: waves
      nodeSelector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          settings: waves
    - name: short-timeout
      nodeSelector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          settings: short-timeout
      timeout: 1s
    - name: surge
      nodeSelector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          settings: surge
      surge: true
  retention: 72h
  statefulSets:
    - namespace: stored-members-draining
      opensearch:
        url: http://127.0.0.1:37945
    - namespace: stored-members-drained
      opensearch:
        url: http://127.0.0.1:33657
    - namespace: stored-members-excluded
      opensearch:
        url: http://127.0.0.1:46559
    - namespace: stored-members-ended
      opensearch:
        url: http://127.0.0.1:37319
    - namespace: stored-unused
      opensearch:
        caSecretRef:
          key: root
          name: ca
        credentialsSecretRef:
          name: login
        url: https://127.0.0.1:9200
      selector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          app: data
  surge: false
  timeout: 2h
  unmanagedPods: Block
  windows:
    - duration: 1h
      schedule: "* * * * *"
      timeZone: Europe/Berlin
status:
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:51.356Z
      message: ""
      observedGeneration: 1
      reason: AsExpected
      status: "True"
      type: WindowsValid
    - lastTransitionTime: 2026-12-25T20:09:51.356Z
      message: "stored-members-draining, stored-members-drained, stored-members-excluded and 2 more. Nothing there is guarded until you run: kubectl label namespace stored-members-draining draingate.io/statefulsets=guarded"
      observedGeneration: 1
      reason: LabelMissing
      status: "False"
      type: NamespacesLabelled
