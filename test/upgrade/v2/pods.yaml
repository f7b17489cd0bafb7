apiVersion: v1
kind: Pod
metadata:
  name: web-797f47f7fb-84p9t
  generateName: web-797f47f7fb-
  namespace: stored-budget
  uid: 294d1a74-b2ee-4775-a207-0fd9d9813603
  labels:
    app: web
    pod-template-hash: 797f47f7fb
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-797f47f7fb
      uid: 03496bf7-72bc-4e8c-b7bd-cc80d131364d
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
  uid: 0a7a2494-8f33-4595-992a-e7184e503b8b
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
  name: blocks-stored-choices-1
  namespace: stored-choices
  uid: 38fd3e00-fcab-429b-be55-2c2490211bf0
  labels:
    app: blocks-stored-choices-1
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
    sandbox.test/scene: stored-choices
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-choices-1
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
  uid: 8976583a-e82e-47b0-ae46-e2078be7ba91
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
  uid: 7b913bdd-24a8-41e3-acd5-e78f4064c68a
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
  uid: a4e1fed0-a944-44e5-a024-396755d7499d
  labels:
    app: data
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: data-7969c4cfd
    statefulset.kubernetes.io/pod-name: data-0
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 9ec40830-71ff-4038-b43b-cc9fa88b28c8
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
  uid: 95ae4d54-1dd4-4cab-9ca7-332942547f88
  labels:
    app: data
    apps.kubernetes.io/pod-index: "1"
    controller-revision-hash: data-7969c4cfd
    statefulset.kubernetes.io/pod-name: data-1
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 9ec40830-71ff-4038-b43b-cc9fa88b28c8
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
  uid: 08b20031-01a9-4faa-98b2-ae6b3d0fa5ec
  labels:
    app: data
    apps.kubernetes.io/pod-index: "2"
    controller-revision-hash: data-7969c4cfd
    statefulset.kubernetes.io/pod-name: data-2
  annotations:
    draingate.io/drained: '{"version":1,"uid":"08b20031-01a9-4faa-98b2-ae6b3d0fa5ec","drain":"pod-stored-members-drained.data-2","outcome":"Complete","time":"2027-01-02T10:22:33.155Z"}'
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 9ec40830-71ff-4038-b43b-cc9fa88b28c8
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
  uid: 96192470-4504-43cd-b174-52493a4278cb
  labels:
    app: data
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: data-5657767f75
    statefulset.kubernetes.io/pod-name: data-0
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 63e934f1-1e41-4746-af67-5b7c5a126e7b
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
  uid: 90c0a5b8-c04b-4497-be64-6e34663549ca
  labels:
    app: data
    apps.kubernetes.io/pod-index: "1"
    controller-revision-hash: data-5657767f75
    statefulset.kubernetes.io/pod-name: data-1
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 63e934f1-1e41-4746-af67-5b7c5a126e7b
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
  uid: b4373138-b834-4163-abbc-0e5cec8df32d
  labels:
    app: data
    apps.kubernetes.io/pod-index: "2"
    controller-revision-hash: data-5657767f75
    statefulset.kubernetes.io/pod-name: data-2
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 63e934f1-1e41-4746-af67-5b7c5a126e7b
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
  uid: 14b5fca6-01e3-4ae4-8285-8d6599d2582c
  labels:
    app: data
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: data-7d855cb7f
    statefulset.kubernetes.io/pod-name: data-0
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 7da101c6-b8e9-4686-a319-222747b751cd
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
  uid: f75499b6-ee2a-4908-ad98-2f26a73abfd8
  labels:
    app: data
    apps.kubernetes.io/pod-index: "1"
    controller-revision-hash: data-7d855cb7f
    statefulset.kubernetes.io/pod-name: data-1
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 7da101c6-b8e9-4686-a319-222747b751cd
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
  uid: 053dbee5-3636-444b-8c8c-0307654a4c58
  labels:
    app: data
    apps.kubernetes.io/pod-index: "2"
    controller-revision-hash: data-7d855cb7f
    statefulset.kubernetes.io/pod-name: data-2
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 7da101c6-b8e9-4686-a319-222747b751cd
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
  uid: ee071a22-9521-4dfc-8cbb-5cd42f3f83e4
  labels:
    app: data
    apps.kubernetes.io/pod-index: "0"
    controller-revision-hash: data-8bdd49ddc
    statefulset.kubernetes.io/pod-name: data-0
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 39416cef-e221-45bb-befe-3fa184a00508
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
  uid: a4b41482-262b-4d10-8725-86ecd38cd58e
  labels:
    app: data
    apps.kubernetes.io/pod-index: "1"
    controller-revision-hash: data-8bdd49ddc
    statefulset.kubernetes.io/pod-name: data-1
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 39416cef-e221-45bb-befe-3fa184a00508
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
  uid: 7785bc45-f9e2-49ac-af08-f44db6974cb9
  labels:
    app: data
    apps.kubernetes.io/pod-index: "2"
    controller-revision-hash: data-8bdd49ddc
    statefulset.kubernetes.io/pod-name: data-2
  annotations:
    draingate.io/drained: '{"version":1,"uid":"7785bc45-f9e2-49ac-af08-f44db6974cb9","drain":"pod-stored-members-excluded.data-2","outcome":"Complete","time":"2027-01-02T10:22:32.355Z"}'
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: data
      uid: 39416cef-e221-45bb-befe-3fa184a00508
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
  name: blocks-stored-minimum-1
  namespace: stored-minimum
  uid: 29560622-71eb-42d6-8f03-d46f2ff45bed
  labels:
    app: blocks-stored-minimum-1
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
    sandbox.test/scene: stored-minimum
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-minimum-1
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
  name: blocks-stored-minimum-2
  namespace: stored-minimum
  uid: 30ade95d-c985-44a5-83ec-5b21ee6c4d66
  labels:
    app: blocks-stored-minimum-2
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
    sandbox.test/scene: stored-minimum
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-minimum-2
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
  name: game-78d67cdf68-6d72d
  generateName: game-78d67cdf68-
  namespace: stored-notice-undone
  uid: 8129e736-a93a-4a8a-9cea-cf3af685c283
  labels:
    app: game
    pod-template-hash: 78d67cdf68
  annotations:
    draingate.io/eviction-time: 2027-01-02T10:37:32Z
    draingate.io/notice: 15m
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: game-78d67cdf68
      uid: 6be91b01-dbad-465a-a3c8-4471972ee91f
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
    sandbox.test/scene: stored-notice-undone
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-notice-undone-1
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
  name: game-566c5bc754-qsnqw
  generateName: game-566c5bc754-
  namespace: stored-notice
  uid: 7d6ac458-f36a-4f66-9f8c-fa83751bd449
  labels:
    app: game
    pod-template-hash: 566c5bc754
  annotations:
    draingate.io/eviction-time: 2027-01-02T10:37:31Z
    draingate.io/notice: 15m
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: game-566c5bc754
      uid: bb771926-82ee-4b04-bc14-f5404f5ef72d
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
    sandbox.test/scene: stored-notice
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-notice-1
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
  name: web-794d4c4b5d-98mg4
  generateName: web-794d4c4b5d-
  namespace: stored-paused
  uid: cff4801c-4f1f-4678-aa24-ee89d9552c84
  labels:
    app: web
    pod-template-hash: 794d4c4b5d
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-794d4c4b5d
      uid: 4ed769aa-94a6-4a97-b546-cf825a0f2175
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
    sandbox.test/scene: stored-paused
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-paused-1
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
  uid: 601d7492-283d-4846-8dc3-2a59ea8a8e9e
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
  uid: 82ad7411-b071-48d2-851f-d4aaf687a361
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
  name: web-74654ddb8d-t6497
  generateName: web-74654ddb8d-
  namespace: stored-removed
  uid: c8bd4c54-d921-40fe-b3df-7f6d66f5c861
  labels:
    app: web
    pod-template-hash: 74654ddb8d
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-74654ddb8d
      uid: 598a7010-43b3-4103-922b-38a67f0414e5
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
    sandbox.test/scene: stored-removed
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-removed-2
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
  name: blocks-stored-resumed-1
  namespace: stored-resumed
  uid: 4ae00d85-bd30-4813-ada7-da4f34959af0
  labels:
    app: blocks-stored-resumed-1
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
    sandbox.test/scene: stored-resumed
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-resumed-1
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
  name: web-d6c9b6b99-jx957
  generateName: web-d6c9b6b99-
  namespace: stored-roll
  uid: a7cec106-d6c4-4b72-aa69-c3f88e1d0a43
  labels:
    app: web
    pod-template-hash: d6c9b6b99
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-d6c9b6b99
      uid: d3b69f0f-e67b-4935-b3ec-d95e8bc17201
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
    sandbox.test/scene: stored-roll
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-roll-3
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
  uid: 9878aa5f-86b3-4350-b0ae-8355788a943b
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
  uid: cceb7c2e-a504-42a0-985f-88616905520f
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
  uid: 58e566e4-0bf1-46ab-99d4-d15247e833aa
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
  name: blocks-stored-scale-down-b
  namespace: stored-scale-down
  uid: c997785d-1206-4280-8f2c-a52e90797145
  labels:
    app: blocks-stored-scale-down-b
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
  nodeName: stored-scale-down-b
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
  uid: 1c43865f-d33f-4b7f-8114-61fe6473a64b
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
  name: web-7486c4b54d-878dz
  generateName: web-7486c4b54d-
  namespace: stored-surge
  uid: da21d61b-704c-4ef3-9df9-d61b9008991a
  labels:
    app: web
  annotations:
    draingate.io/surge: '{"version":1,"hash":"7486c4b54d","replicaSet":"web-7486c4b54d","time":"2027-01-02T10:22:32.266Z"}'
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
  name: web-7486c4b54d-f8pgw
  generateName: web-7486c4b54d-
  namespace: stored-surge
  uid: 59f5fede-d1a5-427e-bb59-80ff67ec6480
  labels:
    app: web
    pod-template-hash: 7486c4b54d
  ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-7486c4b54d
      uid: 1805cf12-8e7a-48cf-8cb6-e997476f1b74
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
  uid: 0ee995a5-be5c-43cf-9a00-e246c5d2b6c7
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
  uid: 05fcbb20-206c-418f-9933-39dfb2479a5f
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
---
apiVersion: v1
kind: Pod
metadata:
  name: blocks-stored-unseen-1
  namespace: stored-unseen
  uid: 1ba18394-24d1-4278-9dc0-9771d7461b75
  labels:
    app: blocks-stored-unseen-1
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
    sandbox.test/scene: stored-unseen
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-unseen-1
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
  name: blocks-stored-unseen-2
  namespace: stored-unseen
  uid: f648f166-980e-460a-a000-4fe47016dc6b
  labels:
    app: blocks-stored-unseen-2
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
    sandbox.test/scene: stored-unseen
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-unseen-2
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
  name: blocks-stored-unseen-3
  namespace: stored-unseen
  uid: b2ed3a81-128d-4af6-b3c7-2af13fa6d437
  labels:
    app: blocks-stored-unseen-3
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
    sandbox.test/scene: stored-unseen
  serviceAccountName: default
  serviceAccount: default
  automountServiceAccountToken: false
  nodeName: stored-unseen-3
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
