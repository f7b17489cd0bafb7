apiVersion: v1
kind: Pod
metadata:
  name: web-797f47f7fb-sg6sh
  generateName: web-797f47f7fb-
  namespace: stored-budget
  uid: 4547a1cc-5825-425d-9baa-99908cf7b6b3
  labels:
    app: web
    pod-template-hash: 797f47f7fb
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-797f47f7fb
      uid: 731e69d2-d3c9-4601-84ba-6f1c4e127998
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-budget-1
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
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-cancelled-1
  namespace: stored-cancelled
  uid: 6880436d-24d0-4166-b9b3-6ca5f744e50d
  labels:
    app: blocks-stored-cancelled-1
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
    sandbox.test/scene: stored-cancelled
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-cancelled-1
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-earlier-force-1
  namespace: stored-earlier-force
  uid: 0d3a0d8e-8773-467c-bd86-dbe6c3cd6ea5
  labels:
    app: blocks-stored-earlier-force-1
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
    sandbox.test/scene: stored-earlier-force
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-earlier-force-1
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-failed-1
  namespace: stored-failed
  uid: 848a6ecf-e0d7-422e-901b-de4d7475bb4e
  labels:
    app: blocks-stored-failed-1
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
    sandbox.test/scene: stored-failed
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-failed-1
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-0
  generateName: data-
  namespace: stored-members-drained
  uid: 86953d80-ec04-4025-b871-bcb45a5b1450
  labels:
    app: data
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: data-7969c4cfd
    statefulset.kubernetes.io/pod-name: data-0
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: dcbd1338-41fd-4538-be4b-d089eb79f1d5
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-drained-1
  securityContext: {}
  hostname: data-0
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-1
  generateName: data-
  namespace: stored-members-drained
  uid: e670aa06-9a7d-4e5b-a0bd-0e47a86ab6f5
  labels:
    app: data
    apps.kubernetes.io/pod-index: "1"
    controller-revision-hash: data-7969c4cfd
    statefulset.kubernetes.io/pod-name: data-1
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: dcbd1338-41fd-4538-be4b-d089eb79f1d5
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-drained-1
  securityContext: {}
  hostname: data-1
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-2
  generateName: data-
  namespace: stored-members-drained
  uid: 712fac0e-818c-4f2c-b0c0-8a9b3c299484
  labels:
    app: data
    apps.kubernetes.io/pod-index: "2"
    controller-revision-hash: data-7969c4cfd
    statefulset.kubernetes.io/pod-name: data-2
  annotations:
    draingate.io/drained: '{"version":1,"uid":"712fac0e-818c-4f2c-b0c0-8a9b3c299484","drain":"pod-stored-members-drained.data-2","outcome":"Complete","time":"2026-12-25T20:09:56.495Z"}'
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: dcbd1338-41fd-4538-be4b-d089eb79f1d5
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-drained-1
  securityContext: {}
  hostname: data-2
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-0
  generateName: data-
  namespace: stored-members-draining
  uid: 57b2eaae-899d-429d-8090-05a38b0971f7
  labels:
    app: data
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: data-5657767f75
    statefulset.kubernetes.io/pod-name: data-0
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 2cd1394e-665e-4fd0-b036-d226328dd267
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-draining-1
  securityContext: {}
  hostname: data-0
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-1
  generateName: data-
  namespace: stored-members-draining
  uid: 6adfe407-4fb9-40fb-9fd6-c7826e5d3d9f
  labels:
    app: data
    apps.kubernetes.io/pod-index: "1"
    controller-revision-hash: data-5657767f75
    statefulset.kubernetes.io/pod-name: data-1
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 2cd1394e-665e-4fd0-b036-d226328dd267
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-draining-1
  securityContext: {}
  hostname: data-1
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-2
  generateName: data-
  namespace: stored-members-draining
  uid: a8e8a407-b037-420f-b901-2a7fa0e2979a
  labels:
    app: data
    apps.kubernetes.io/pod-index: "2"
    controller-revision-hash: data-5657767f75
    statefulset.kubernetes.io/pod-name: data-2
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 2cd1394e-665e-4fd0-b036-d226328dd267
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-draining-1
  securityContext: {}
  hostname: data-2
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-0
  generateName: data-
  namespace: stored-members-ended
  uid: b7e2e61d-b1b4-4021-b9ee-896e38d253b0
  labels:
    app: data
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: data-7d855cb7f
    statefulset.kubernetes.io/pod-name: data-0
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 01fceb24-5e15-45b3-b08e-7d175bf599f3
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-ended-1
  securityContext: {}
  hostname: data-0
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-1
  generateName: data-
  namespace: stored-members-ended
  uid: ee8244f5-4200-46e6-8599-8db75e930abc
  labels:
    app: data
    apps.kubernetes.io/pod-index: "1"
    controller-revision-hash: data-7d855cb7f
    statefulset.kubernetes.io/pod-name: data-1
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 01fceb24-5e15-45b3-b08e-7d175bf599f3
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-ended-1
  securityContext: {}
  hostname: data-1
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-2
  generateName: data-
  namespace: stored-members-ended
  uid: 765de4ec-94bd-46dc-99bd-ce33a30f99fb
  labels:
    app: data
    apps.kubernetes.io/pod-index: "2"
    controller-revision-hash: data-7d855cb7f
    statefulset.kubernetes.io/pod-name: data-2
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 01fceb24-5e15-45b3-b08e-7d175bf599f3
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-ended-1
  securityContext: {}
  hostname: data-2
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-0
  generateName: data-
  namespace: stored-members-excluded
  uid: ba3f5c21-a179-4e96-918d-2795ef8293a0
  labels:
    app: data
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: data-8bdd49ddc
    statefulset.kubernetes.io/pod-name: data-0
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: beddc26d-3d92-4f50-8861-3eb519c71242
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-excluded-1
  securityContext: {}
  hostname: data-0
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-1
  generateName: data-
  namespace: stored-members-excluded
  uid: 8549ec60-14e3-4dd7-b8bf-0a3ad4f8f837
  labels:
    app: data
    apps.kubernetes.io/pod-index: "1"
    controller-revision-hash: data-8bdd49ddc
    statefulset.kubernetes.io/pod-name: data-1
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: beddc26d-3d92-4f50-8861-3eb519c71242
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-excluded-1
  securityContext: {}
  hostname: data-1
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: data-2
  generateName: data-
  namespace: stored-members-excluded
  uid: 6764afaf-0b31-46da-9909-4e34244dcc05
  labels:
    app: data
    apps.kubernetes.io/pod-index: "2"
    controller-revision-hash: data-8bdd49ddc
    statefulset.kubernetes.io/pod-name: data-2
  annotations:
    draingate.io/drained: '{"version":1,"uid":"6764afaf-0b31-46da-9909-4e34244dcc05","drain":"pod-stored-members-excluded.data-2","outcome":"Complete","time":"2026-12-25T20:09:55.934Z"}'
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: beddc26d-3d92-4f50-8861-3eb519c71242
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-members-excluded-1
  securityContext: {}
  hostname: data-2
  subdomain: data
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-queue-1
  namespace: stored-queue
  uid: 71bbb49e-79bf-4a5f-b1e9-ac9b219efc77
  labels:
    app: blocks-stored-queue-1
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
    sandbox.test/scene: stored-queue
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-queue-1
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-queue-2
  namespace: stored-queue
  uid: 98fc5b0b-de6e-44bb-aed9-b76ca24ea650
  labels:
    app: blocks-stored-queue-2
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
    sandbox.test/scene: stored-queue
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-queue-2
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-scale-down-cancelled-a
  namespace: stored-scale-down-cancelled
  uid: f4d70830-ca21-4c11-ac0f-0f6fd5e04f6e
  labels:
    app: blocks-stored-scale-down-cancelled-a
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
    sandbox.test/scene: stored-scale-down-cancelled
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-scale-down-cancelled-a
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-scale-down-failed-a
  namespace: stored-scale-down-failed
  uid: 94f26a48-e195-4aa5-903b-1bb4346b674f
  labels:
    app: blocks-stored-scale-down-failed-a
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
    sandbox.test/scene: stored-scale-down-failed
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-scale-down-failed-a
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-scale-down-a
  namespace: stored-scale-down
  uid: 768182fe-50e5-4b64-9456-daffc0545ee8
  labels:
    app: blocks-stored-scale-down-a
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
    sandbox.test/scene: stored-scale-down
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-scale-down-a
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-scale-down-c
  namespace: stored-scale-down
  uid: 74eea04f-54c5-40bb-ba19-037ef2f68f40
  labels:
    app: blocks-stored-scale-down-c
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
    sandbox.test/scene: stored-scale-down
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-scale-down-c
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-scale-down-d
  namespace: stored-scale-down
  uid: 73ec3885-e622-4295-8483-b1fcfb862a8a
  labels:
    app: blocks-stored-scale-down-d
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
    sandbox.test/scene: stored-scale-down
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-scale-down-d
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7486c4b54d-lbrvk
  generateName: web-7486c4b54d-
  namespace: stored-surge
  uid: 79c023dd-7d3f-4e18-9d36-60b6ba197047
  labels:
    app: web
  annotations:
    draingate.io/surge: '{"version":1,"hash":"7486c4b54d","replicaSet":"web-7486c4b54d","time":"2026-12-25T20:09:55.569Z"}'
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
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-surge-1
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
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7486c4b54d-vknvq
  generateName: web-7486c4b54d-
  namespace: stored-surge
  uid: 7043c8c0-1098-4b65-b34a-b04aea27d287
  labels:
    app: web
    pod-template-hash: 7486c4b54d
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-7486c4b54d
      uid: c2cdb4e2-0e0b-4461-97c8-aeee051f6fcc
      controller: true
      blockOwnerDeletion: true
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
  serviceAccountName: default
  serviceAccount: default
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
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-timed-out-1
  namespace: stored-timed-out
  uid: 23a71343-db86-41bd-9ba9-779df12ac37a
  labels:
    app: blocks-stored-timed-out-1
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
    sandbox.test/scene: stored-timed-out
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-timed-out-1
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-timed-out-2
  namespace: stored-timed-out
  uid: 412d04e1-5769-47c5-9434-39b5a4bf0f45
  labels:
    app: blocks-stored-timed-out-2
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
    sandbox.test/scene: stored-timed-out
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-timed-out-2
  securityContext: {}
  schedulerName: default-scheduler
  tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
