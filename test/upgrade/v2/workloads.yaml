apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-797f47f7fb
  namespace: stored-budget
  uid: 03496bf7-72bc-4e8c-b7bd-cc80d131364d
  labels:
    app: web
    pod-template-hash: 797f47f7fb
  annotations:
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
  ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: web
      uid: ac72c73c-13d0-485d-be5b-76f63b85ffc1
      controller: true
      blockOwnerDeletion: true
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
      pod-template-hash: 797f47f7fb
  template:
    metadata:
      labels:
        app: web
        pod-template-hash: 797f47f7fb
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-budget
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-budget-1
      schedulerName: default-scheduler
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: game-78d67cdf68
  namespace: stored-notice-undone
  uid: 6be91b01-dbad-465a-a3c8-4471972ee91f
  labels:
    app: game
    pod-template-hash: 78d67cdf68
  annotations:
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
  ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: game
      uid: 0b2fd747-11df-4157-80cc-95413e441516
      controller: true
      blockOwnerDeletion: true
spec:
  replicas: 1
  selector:
    matchLabels:
      app: game
      pod-template-hash: 78d67cdf68
  template:
    metadata:
      labels:
        app: game
        pod-template-hash: 78d67cdf68
      annotations:
        draingate.io/notice: 15m
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-notice-undone
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-notice-undone-1
      schedulerName: default-scheduler
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: game-566c5bc754
  namespace: stored-notice
  uid: bb771926-82ee-4b04-bc14-f5404f5ef72d
  labels:
    app: game
    pod-template-hash: 566c5bc754
  annotations:
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
  ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: game
      uid: bbdc57cf-dd55-477f-b0d7-899a7a228404
      controller: true
      blockOwnerDeletion: true
spec:
  replicas: 1
  selector:
    matchLabels:
      app: game
      pod-template-hash: 566c5bc754
  template:
    metadata:
      labels:
        app: game
        pod-template-hash: 566c5bc754
      annotations:
        draingate.io/notice: 15m
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-notice
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-notice-1
      schedulerName: default-scheduler
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-794d4c4b5d
  namespace: stored-paused
  uid: 4ed769aa-94a6-4a97-b546-cf825a0f2175
  labels:
    app: web
    pod-template-hash: 794d4c4b5d
  annotations:
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
  ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: web
      uid: dda2fdc3-0cbd-41ba-be2a-724fc5e19d35
      controller: true
      blockOwnerDeletion: true
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
      pod-template-hash: 794d4c4b5d
  template:
    metadata:
      labels:
        app: web
        pod-template-hash: 794d4c4b5d
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-paused
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-paused-1
      schedulerName: default-scheduler
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-74654ddb8d
  namespace: stored-removed
  uid: 598a7010-43b3-4103-922b-38a67f0414e5
  labels:
    app: web
    pod-template-hash: 74654ddb8d
  annotations:
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
  ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: web
      uid: c4079f4d-9eb6-447d-9589-88e1c434f3ae
      controller: true
      blockOwnerDeletion: true
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
      pod-template-hash: 74654ddb8d
  template:
    metadata:
      labels:
        app: web
        pod-template-hash: 74654ddb8d
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-removed
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-removed-1
      schedulerName: default-scheduler
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-d6c9b6b99
  namespace: stored-roll
  uid: d3b69f0f-e67b-4935-b3ec-d95e8bc17201
  labels:
    app: web
    pod-template-hash: d6c9b6b99
  annotations:
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
  ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: web
      uid: a65b78bd-9338-465c-8b24-fbb049c3374a
      controller: true
      blockOwnerDeletion: true
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
      pod-template-hash: d6c9b6b99
  template:
    metadata:
      labels:
        app: web
        pod-template-hash: d6c9b6b99
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-roll
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-roll-2
      schedulerName: default-scheduler
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-7486c4b54d
  namespace: stored-surge
  uid: 1805cf12-8e7a-48cf-8cb6-e997476f1b74
  labels:
    app: web
    pod-template-hash: 7486c4b54d
  annotations:
    deployment.kubernetes.io/desired-replicas: "1"
    deployment.kubernetes.io/max-replicas: "2"
    deployment.kubernetes.io/revision: "1"
  ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: web
      uid: df38275b-6d32-4d03-b0c8-145e36dc64b2
      controller: true
      blockOwnerDeletion: true
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
      pod-template-hash: 7486c4b54d
  template:
    metadata:
      labels:
        app: web
        pod-template-hash: 7486c4b54d
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-surge
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-surge-1
      schedulerName: default-scheduler
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: stored-budget
  uid: ac72c73c-13d0-485d-be5b-76f63b85ffc1
  labels:
    app: web
  annotations:
    deployment.kubernetes.io/revision: "1"
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-budget
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-budget-1
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
      maxSurge: 25%
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: game
  namespace: stored-notice-undone
  uid: 0b2fd747-11df-4157-80cc-95413e441516
  labels:
    app: game
  annotations:
    deployment.kubernetes.io/revision: "1"
spec:
  replicas: 1
  selector:
    matchLabels:
      app: game
  template:
    metadata:
      labels:
        app: game
      annotations:
        draingate.io/notice: 15m
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-notice-undone
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-notice-undone-1
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
      maxSurge: 25%
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: game
  namespace: stored-notice
  uid: bbdc57cf-dd55-477f-b0d7-899a7a228404
  labels:
    app: game
  annotations:
    deployment.kubernetes.io/revision: "1"
spec:
  replicas: 1
  selector:
    matchLabels:
      app: game
  template:
    metadata:
      labels:
        app: game
      annotations:
        draingate.io/notice: 15m
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-notice
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-notice-1
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
      maxSurge: 25%
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: stored-paused
  uid: dda2fdc3-0cbd-41ba-be2a-724fc5e19d35
  labels:
    app: web
  annotations:
    deployment.kubernetes.io/revision: "1"
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-paused
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-paused-1
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
      maxSurge: 25%
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: stored-removed
  uid: c4079f4d-9eb6-447d-9589-88e1c434f3ae
  labels:
    app: web
  annotations:
    deployment.kubernetes.io/revision: "1"
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-removed
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-removed-1
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
      maxSurge: 25%
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: stored-roll
  uid: a65b78bd-9338-465c-8b24-fbb049c3374a
  labels:
    app: web
  annotations:
    deployment.kubernetes.io/revision: "1"
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-roll
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-roll-2
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
      maxSurge: 25%
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: stored-surge
  uid: df38275b-6d32-4d03-b0c8-145e36dc64b2
  labels:
    app: web
  annotations:
    deployment.kubernetes.io/revision: "1"
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-surge
      automountServiceAccountToken: false
      securityContext: {}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - stored-surge-1
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
      maxSurge: 25%
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: data
  namespace: stored-members-drained
  uid: 9ec40830-71ff-4038-b43b-cc9fa88b28c8
  labels:
    app: data
spec:
  replicas: 3
  selector:
    matchLabels:
      app: data
  template:
    metadata:
      labels:
        app: data
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-members-drained
      automountServiceAccountToken: false
      securityContext: {}
      schedulerName: default-scheduler
  serviceName: data
  podManagementPolicy: Parallel
  updateStrategy:
    type: OnDelete
  revisionHistoryLimit: 10
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: data
  namespace: stored-members-draining
  uid: 63e934f1-1e41-4746-af67-5b7c5a126e7b
  labels:
    app: data
spec:
  replicas: 3
  selector:
    matchLabels:
      app: data
  template:
    metadata:
      labels:
        app: data
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-members-draining
      automountServiceAccountToken: false
      securityContext: {}
      schedulerName: default-scheduler
  serviceName: data
  podManagementPolicy: Parallel
  updateStrategy:
    type: OnDelete
  revisionHistoryLimit: 10
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: data
  namespace: stored-members-ended
  uid: 7da101c6-b8e9-4686-a319-222747b751cd
  labels:
    app: data
spec:
  replicas: 3
  selector:
    matchLabels:
      app: data
  template:
    metadata:
      labels:
        app: data
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-members-ended
      automountServiceAccountToken: false
      securityContext: {}
      schedulerName: default-scheduler
  serviceName: data
  podManagementPolicy: Parallel
  updateStrategy:
    type: OnDelete
  revisionHistoryLimit: 10
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: data
  namespace: stored-members-excluded
  uid: 39416cef-e221-45bb-befe-3fa184a00508
  labels:
    app: data
spec:
  replicas: 3
  selector:
    matchLabels:
      app: data
  template:
    metadata:
      labels:
        app: data
    spec:
      containers:
        - name: app
          image: simulated
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: Always
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      nodeSelector:
        sandbox.test/scene: stored-members-excluded
      automountServiceAccountToken: false
      securityContext: {}
      schedulerName: default-scheduler
  serviceName: data
  podManagementPolicy: Parallel
  updateStrategy:
    type: OnDelete
  revisionHistoryLimit: 10
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
  namespace: stored-budget
  uid: 3706635e-a674-40d7-8344-b9d9920a6952
spec:
  selector:
    matchLabels:
      app: web
  maxUnavailable: 0
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
  namespace: stored-paused
  uid: 9d466f8c-1651-42e1-a08c-cd0a52c9cf28
spec:
  selector:
    matchLabels:
      app: web
  maxUnavailable: 0
