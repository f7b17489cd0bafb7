apiVersion: draingate.io/v1
kind: DrainPolicy
metadata:
  name: default
  uid: 27bafab7-9db0-4519-810d-5d19e3a8f0a3
spec:
  abandonAfter: 3h
  audit:
    maxRecords: 5000
    retention: 720h
  autoDrain: true
  countUnavailable: true
  deadNodeAfter: 4m
  emptyDirPods: Block
  evictionSlots: 3
  excludeFromLoadBalancers: AtCordon
  exempt:
    groups:
      - installers
    users:
      - installer
  maxNotice: 20m
  maxUnavailable: 100%
  mode: Enforce
  noRoom: Warn
  nodeBoundPods: Block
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
    - action: Wait
      annotations:
        example.com/long: "true"
      maxWait: 30m
      ownerKinds:
        - Job
  pools:
    - deadNodeAfter: 4m
      emptyDirPods: Block
      evictionSlots: 3
      excludeFromLoadBalancers: AtCordon
      maxNotice: 20m
      maxUnavailable: 1
      mode: Enforce
      name: queue
      noRoom: Warn
      nodeBoundPods: Block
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
  removalRules:
    - name: protected
      nodeSelector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          rule: protected
      protect: true
    - minNodes: 1
      name: minimum
      nodeSelector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          rule: minimum
    - maxRemovals:
        count: 1
        per: 1h
      minNodesPerZone: 1
      name: rate
      nodeSelector:
        matchExpressions:
          - key: retired
            operator: NotIn
            values:
              - "true"
        matchLabels:
          rule: rate
      requesters:
        groups:
          - operators
        users:
          - admin
      windows:
        - duration: 1h
          schedule: "* * * * *"
          timeZone: Europe/Berlin
  retention: 72h
  statefulSets:
    - namespace: stored-members-draining
      opensearch:
        url: http://127.0.0.1:41713
    - namespace: stored-members-drained
      opensearch:
        url: http://127.0.0.1:44857
    - namespace: stored-members-excluded
      opensearch:
        url: http://127.0.0.1:39975
    - namespace: stored-members-ended
      opensearch:
        url: http://127.0.0.1:34953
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
    - lastTransitionTime: 2027-01-02T10:22:27.053Z
      message: ""
      observedGeneration: 1
      reason: AsExpected
      status: "True"
      type: WindowsValid
    - lastTransitionTime: 2027-01-02T10:22:27.053Z
      message: "stored-unused. Nothing there is guarded until you run: kubectl label namespace stored-unused draingate.io/statefulsets=guarded"
      observedGeneration: 1
      reason: LabelMissing
      status: "False"
      type: NamespacesLabelled
    - lastTransitionTime: 2027-01-02T10:22:37.125Z
      message: ""
      observedGeneration: 1
      reason: AsExpected
      status: "True"
      type: SelectorsMatch
