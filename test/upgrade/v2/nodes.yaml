apiVersion: v1
kind: Node
metadata:
  name: stored-autoscaler-1
  uid: 16871d4a-1c07-48ad-8f83-2faaf156336c
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-autoscaler-1
    kubernetes.io/os: linux
    rule: protected
    sandbox.test/scene: stored-autoscaler
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    draingate.io/scale-down-disabled: removal rule protected
spec:
  providerID: sandbox://stored-autoscaler-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-budget-1
  uid: ae68e214-5a06-4c86-8ef1-064d8eb7a3fd
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-budget-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-budget
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-budget-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-budget-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:32Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-budget-2
  uid: de55a271-ff4e-4074-9d4f-f6dd75470408
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-budget-2
    kubernetes.io/os: linux
    sandbox.test/scene: stored-budget
spec:
  providerID: sandbox://stored-budget-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-cancelled-1
  uid: fad9a990-5dec-4cf8-ae0b-372ad084e532
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-cancelled-1
    kubernetes.io/os: linux
    sandbox.test/scene: stored-cancelled
spec:
  providerID: sandbox://stored-cancelled-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-choices-1
  uid: be2de45b-bc4d-4cd4-ae1e-d0ed8940679f
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-choices-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-choices
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-choices-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-choices-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:30Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-dead-1
  uid: cc816e0f-1282-4aaf-b06f-a7dee34ba5de
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-dead-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-dead
  annotations:
    draingate.io/drained: '{"version":1,"uid":"cc816e0f-1282-4aaf-b06f-a7dee34ba5de","drain":"node-stored-dead-1","outcome":"NodeDead","time":"2027-01-02T10:22:31.748Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-dead-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-dead-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unreachable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:27Z
    - key: node.kubernetes.io/unreachable
      effect: NoExecute
      timeAdded: 2027-01-02T10:22:28Z
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:31Z
status:
  conditions:
    - type: Ready
      status: Unknown
      lastHeartbeatTime: 2027-01-02T10:12:27Z
      lastTransitionTime: 2027-01-02T10:12:27Z
      reason: NodeStatusUnknown
---
apiVersion: v1
kind: Node
metadata:
  name: stored-drained-1
  uid: 879d888a-daba-4d4a-a5e7-bb1dd441a723
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-drained-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-drained
  annotations:
    draingate.io/drained: '{"version":1,"uid":"879d888a-daba-4d4a-a5e7-bb1dd441a723","drain":"node-stored-drained-1","outcome":"Complete","time":"2027-01-02T10:22:31.689Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-drained-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-drained-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:30Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-drained-2
  uid: ee8572cd-9c67-4947-afd1-5568f3c4589f
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-drained-2
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-drained
  annotations:
    draingate.io/drained: '{"version":1,"uid":"ee8572cd-9c67-4947-afd1-5568f3c4589f","drain":"node-stored-drained-2","outcome":"Complete","time":"2027-01-02T10:22:31.706Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-drained-2","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-drained-2
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:31Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-drained-3
  uid: 077cb18a-b867-407a-b228-2540e980f221
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-drained-3
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-drained
  annotations:
    draingate.io/drained: '{"version":1,"uid":"077cb18a-b867-407a-b228-2540e980f221","drain":"node-stored-drained-3","outcome":"Complete","time":"2027-01-02T10:22:31.692Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-drained-3","cordon":false,"label":true}'
spec:
  providerID: sandbox://stored-drained-3
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:27Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-earlier-force-1
  uid: b9cf5581-ba5b-4359-b52e-e4555de94507
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-earlier-force-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-earlier-force
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-earlier-force-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-earlier-force-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:33Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-failed-1
  uid: 67ed22e0-3396-416f-9917-bc6cf666f12d
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-failed-1
    kubernetes.io/os: linux
    sandbox.test/scene: stored-failed
    settings: short-timeout
spec:
  providerID: sandbox://stored-failed-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-forced-1
  uid: fd308fcc-71a7-4949-8c45-6c0c65d0f960
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-forced-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-forced
  annotations:
    draingate.io/drained: '{"version":1,"uid":"fd308fcc-71a7-4949-8c45-6c0c65d0f960","drain":"node-stored-forced-1","outcome":"Forced","time":"2027-01-02T10:22:32.995Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-forced-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-forced-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:30Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-members-drained-1
  uid: 77599ce4-3eaa-408a-96be-589898dd83f3
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-members-drained-1
    kubernetes.io/os: linux
    sandbox.test/scene: stored-members-drained
spec:
  providerID: sandbox://stored-members-drained-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-members-draining-1
  uid: 80deb183-d600-4ac2-858e-1785e82b1d40
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-members-draining-1
    kubernetes.io/os: linux
    sandbox.test/scene: stored-members-draining
spec:
  providerID: sandbox://stored-members-draining-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-members-ended-1
  uid: ae419338-3b33-4384-a6fa-540d059a15eb
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-members-ended-1
    kubernetes.io/os: linux
    sandbox.test/scene: stored-members-ended
spec:
  providerID: sandbox://stored-members-ended-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-members-excluded-1
  uid: 00623e4e-c35e-4cba-9cad-7835bedab9ad
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-members-excluded-1
    kubernetes.io/os: linux
    sandbox.test/scene: stored-members-excluded
spec:
  providerID: sandbox://stored-members-excluded-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-minimum-1
  uid: ac0df10d-4c82-40b4-96a5-2dff867a5b98
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-minimum-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    rule: minimum
    sandbox.test/scene: stored-minimum
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-minimum-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-minimum-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:32Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-minimum-2
  uid: 7593fd91-22f8-49b2-94a4-da2fb3e87b6b
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-minimum-2
    kubernetes.io/os: linux
    rule: minimum
    sandbox.test/scene: stored-minimum
spec:
  providerID: sandbox://stored-minimum-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-notice-1
  uid: 969f4372-0a79-4d9e-8bfe-9b5052472939
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-notice-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-notice
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-notice-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-notice-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:30Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-notice-2
  uid: 4a8aab65-3c2b-406e-8a01-b6d3c471a989
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-notice-2
    kubernetes.io/os: linux
    sandbox.test/scene: stored-notice
spec:
  providerID: sandbox://stored-notice-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-notice-undone-1
  uid: ad02d166-a865-4b37-90a6-7ed3578dc6b9
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-notice-undone-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-notice-undone
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-notice-undone-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-notice-undone-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:31Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-notice-undone-2
  uid: be4cdac1-d75a-49f6-bb21-df971205176e
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-notice-undone-2
    kubernetes.io/os: linux
    sandbox.test/scene: stored-notice-undone
spec:
  providerID: sandbox://stored-notice-undone-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-paused-1
  uid: bb3392ae-93cf-4404-ade8-f034e4771b31
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-paused-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    pause: stored-paused
    sandbox.test/scene: stored-paused
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-paused-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-paused-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:31Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-paused-2
  uid: 7bf287e9-934c-4873-8395-c1fe32b7987b
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-paused-2
    kubernetes.io/os: linux
    sandbox.test/scene: stored-paused
spec:
  providerID: sandbox://stored-paused-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-paused-later-1
  uid: ab1a5814-0adc-43e8-8341-a878fc0ccb86
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-paused-later-1
    kubernetes.io/os: linux
    pause: stored-paused-later
    sandbox.test/scene: stored-paused-later
spec:
  providerID: sandbox://stored-paused-later-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-paused-queued-1
  uid: cde55fc0-0027-4f59-a018-67a2cc71a0b2
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-paused-queued-1
    kubernetes.io/os: linux
    pause: stored-paused-queued
    sandbox.test/scene: stored-paused-queued
spec:
  providerID: sandbox://stored-paused-queued-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-pinned-a
  uid: bb627182-2990-48da-92fe-23f556180ae2
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-pinned-a
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    pool: stored-pinned
    sandbox.test/pool: stored-pinned
    sandbox.test/scene: stored-pinned
  annotations:
    draingate.io/drained: '{"version":1,"uid":"bb627182-2990-48da-92fe-23f556180ae2","drain":"node-stored-pinned-a","outcome":"Complete","time":"2027-01-02T10:22:33.738Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-pinned-a","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-pinned/stored-pinned-a
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:32Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-queue-1
  uid: 66106e73-ff3b-41e9-9524-e16bd5d910e4
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-queue-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-queue
    settings: queue
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-queue-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-queue-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:30Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-queue-2
  uid: 5343eb1f-bc32-4044-971c-9c2565957d59
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-queue-2
    kubernetes.io/os: linux
    sandbox.test/scene: stored-queue
    settings: queue
spec:
  providerID: sandbox://stored-queue-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-rate-2
  uid: a873c07b-6c7b-43c8-8231-050f9c606447
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-rate-2
    kubernetes.io/os: linux
    rule: rate
    sandbox.test/scene: stored-rate
spec:
  providerID: sandbox://stored-rate-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-rate-3
  uid: 2f626a53-1c2a-4fc5-9da4-f46dd666128b
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-rate-3
    kubernetes.io/os: linux
    rule: rate
    sandbox.test/scene: stored-rate
spec:
  providerID: sandbox://stored-rate-3
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-reboot-1
  uid: ae554368-3cc5-4c46-90ea-520d743923a2
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-reboot-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    roll: stored-reboot
    sandbox.test/scene: stored-reboot
  annotations:
    draingate.io/drained: '{"version":1,"uid":"ae554368-3cc5-4c46-90ea-520d743923a2","drain":"node-stored-reboot-1","outcome":"Complete","time":"2027-01-02T10:22:32.541Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-reboot-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-reboot-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:32Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
  nodeInfo:
    bootID: first
---
apiVersion: v1
kind: Node
metadata:
  name: stored-reboot-2
  uid: 671fb40b-5156-4579-a15b-cac46d6fc044
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-reboot-2
    kubernetes.io/os: linux
    roll: stored-reboot
    sandbox.test/scene: stored-reboot
spec:
  providerID: sandbox://stored-reboot-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
  nodeInfo:
    bootID: first
---
apiVersion: v1
kind: Node
metadata:
  name: stored-removed-2
  uid: a9b0abd1-343c-415f-b5dd-0a5f2c10fd37
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-removed-2
    kubernetes.io/os: linux
    sandbox.test/scene: stored-removed
spec:
  providerID: sandbox://stored-removed-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-resumed-1
  uid: dfbac0cd-cfba-42df-a787-e0aaaae08329
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-resumed-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    pause: stored-resumed
    sandbox.test/scene: stored-resumed
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-resumed-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-resumed-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:30Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-roll-1
  uid: 70800914-e22f-4e69-95a6-abfa5ccd7c13
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-roll-1
    kubernetes.io/os: linux
    roll: stored-roll
    sandbox.test/scene: stored-roll
spec:
  providerID: sandbox://stored-roll-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:34Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-roll-2
  uid: 3580d53f-4309-472d-a0a3-0b45bc3dbb17
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-roll-2
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    roll: stored-roll
    sandbox.test/scene: stored-roll
  annotations:
    draingate.io/drained: '{"version":1,"uid":"3580d53f-4309-472d-a0a3-0b45bc3dbb17","drain":"node-stored-roll-2","outcome":"Complete","time":"2027-01-02T10:22:34.272Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-roll-2","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-roll-2
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:33Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:34Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-roll-3
  uid: 35b5fa98-884f-4327-8cf2-c0b6342217c3
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-roll-3
    kubernetes.io/os: linux
    roll: stored-roll
    sandbox.test/scene: stored-roll
spec:
  providerID: sandbox://stored-roll-3
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:34Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-a
  uid: f6ce5b45-6533-4001-aa19-50de2038ef7f
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-a
    kubernetes.io/os: linux
    pool: stored-scale-down
    sandbox.test/pool: stored-scale-down
    sandbox.test/scene: stored-scale-down
    settings: waves
spec:
  providerID: sandbox://stored-scale-down/stored-scale-down-a
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-b
  uid: 7474fac2-2fcb-4b0b-ad9a-255daa9e7324
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-b
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    pool: stored-scale-down
    sandbox.test/pool: stored-scale-down
    sandbox.test/scene: stored-scale-down
    settings: waves
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-scale-down-b","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-scale-down/stored-scale-down-b
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:34Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-c
  uid: 59e87785-7004-49c2-ae29-176ebefc5919
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-c
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    pool: stored-scale-down
    sandbox.test/pool: stored-scale-down
    sandbox.test/scene: stored-scale-down
    settings: waves
  annotations:
    draingate.io/drained: '{"version":1,"uid":"59e87785-7004-49c2-ae29-176ebefc5919","drain":"node-stored-scale-down-c","outcome":"Complete","time":"2027-01-02T10:22:33.578Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-scale-down-c","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-scale-down/stored-scale-down-c
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:32Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-cancelled-a
  uid: 65dd8c71-9c2d-4508-ac73-6e401f11dffa
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-cancelled-a
    kubernetes.io/os: linux
    pool: stored-scale-down-cancelled
    sandbox.test/pool: stored-scale-down-cancelled
    sandbox.test/scene: stored-scale-down-cancelled
spec:
  providerID: sandbox://stored-scale-down-cancelled/stored-scale-down-cancelled-a
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-d
  uid: 4f9b8fc4-c32c-4bfc-bf13-0973cec668b3
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-d
    kubernetes.io/os: linux
    pool: stored-scale-down
    sandbox.test/pool: stored-scale-down
    sandbox.test/scene: stored-scale-down
    settings: waves
spec:
  providerID: sandbox://stored-scale-down/stored-scale-down-d
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-failed-a
  uid: 8a19e63a-aa85-4513-80cf-10f1927d8289
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-failed-a
    kubernetes.io/os: linux
    pool: stored-scale-down-failed
    sandbox.test/pool: stored-scale-down-failed
    sandbox.test/scene: stored-scale-down-failed
    settings: short-timeout
spec:
  providerID: sandbox://stored-scale-down-failed/stored-scale-down-failed-a
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-surge-1
  uid: 50f3e164-df58-497f-85d8-71abc8a80968
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-surge-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-surge
    settings: surge
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-surge-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-surge-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:30Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-timed-out-1
  uid: 7c551172-d0e5-4aab-903c-e400c0426102
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-timed-out-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-timed-out
  annotations:
    draingate.io/drained: '{"version":1,"uid":"7c551172-d0e5-4aab-903c-e400c0426102","drain":"node-stored-timed-out-1","outcome":"TimedOut","time":"2027-01-02T10:22:32.923Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-timed-out-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-timed-out-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:31Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-timed-out-2
  uid: 0b2b6888-c42b-4f82-8bb0-a4067f3506f8
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-timed-out-2
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-timed-out
  annotations:
    draingate.io/drained: '{"version":1,"uid":"0b2b6888-c42b-4f82-8bb0-a4067f3506f8","drain":"node-stored-timed-out-2","outcome":"TimedOut","time":"2027-01-02T10:22:33.185Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-timed-out-2","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-timed-out-2
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:31Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-unseen-1
  uid: 9c3bd531-f06e-4915-97c8-06cf24a35368
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-unseen-1
    kubernetes.io/os: linux
    sandbox.test/scene: stored-unseen
spec:
  providerID: sandbox://stored-unseen-1
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-unseen-2
  uid: 56f14d74-4e36-4478-b935-ea30cdf8ca74
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-unseen-2
    kubernetes.io/os: linux
    sandbox.test/scene: stored-unseen
spec:
  providerID: sandbox://stored-unseen-2
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-unseen-3
  uid: 9ab34481-5b06-4854-8de7-444e7c25a0fe
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-unseen-3
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-unseen
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-unseen-3","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-unseen-3
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2027-01-02T10:22:30Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2027-01-02T10:22:27Z
      lastTransitionTime: 2027-01-02T10:22:27Z
      reason: KubeletReady
