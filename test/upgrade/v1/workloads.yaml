apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-797f47f7fb
  namespace: stored-budget
  uid: 731e69d2-d3c9-4601-84ba-6f1c4e127998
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
      uid: 61242a7b-f73f-408f-9f44-962f593faa74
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
  name: web-7486c4b54d
  namespace: stored-surge
  uid: c2cdb4e2-0e0b-4461-97c8-aeee051f6fcc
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
      uid: 070bded2-0cd7-443d-867f-56292b1b2be6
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
  uid: 61242a7b-f73f-408f-9f44-962f593faa74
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
  name: web
  namespace: stored-surge
  uid: 070bded2-0cd7-443d-867f-56292b1b2be6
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
  uid: dcbd1338-41fd-4538-be4b-d089eb79f1d5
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
  uid: 2cd1394e-665e-4fd0-b036-d226328dd267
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
  uid: 01fceb24-5e15-45b3-b08e-7d175bf599f3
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
  uid: beddc26d-3d92-4f50-8861-3eb519c71242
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
  uid: 680825f4-f960-458c-987c-21bfaff246dd
spec:
  selector:
    matchLabels:
      app: web
  maxUnavailable: 0
