apiVersion: v1
kind: Node
metadata:
  name: stored-budget-1
  uid: 691178fe-f777-4843-a4bb-354eb2654384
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
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-budget-2
  uid: 67df9c7f-b1a6-437b-b241-dec05b5fca1b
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
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-cancelled-1
  uid: faa2853d-af5f-436c-9303-bfe59b897699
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
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-dead-1
  uid: 76cd8183-0dae-42f4-8c72-fe1585b19720
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-dead-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-dead
  annotations:
    draingate.io/drained: '{"version":1,"uid":"76cd8183-0dae-42f4-8c72-fe1585b19720","drain":"node-stored-dead-1","outcome":"NodeDead","time":"2026-12-25T20:09:55.340Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-dead-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-dead-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unreachable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:51Z
    - key: node.kubernetes.io/unreachable
      effect: NoExecute
      timeAdded: 2026-12-25T20:09:53Z
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: Unknown
      lastHeartbeatTime: 2026-12-25T19:59:51Z
      lastTransitionTime: 2026-12-25T19:59:51Z
      reason: NodeStatusUnknown
---
apiVersion: v1
kind: Node
metadata:
  name: stored-drained-1
  uid: cf781108-59e7-46ae-9fb7-5227fdc4de0a
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-drained-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-drained
  annotations:
    draingate.io/drained: '{"version":1,"uid":"cf781108-59e7-46ae-9fb7-5227fdc4de0a","drain":"node-stored-drained-1","outcome":"Complete","time":"2026-12-25T20:09:55.155Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-drained-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-drained-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-drained-2
  uid: 7cf111a9-c885-4a52-81c6-765d50098685
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-drained-2
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-drained
  annotations:
    draingate.io/drained: '{"version":1,"uid":"7cf111a9-c885-4a52-81c6-765d50098685","drain":"node-stored-drained-2","outcome":"Complete","time":"2026-12-25T20:09:55.247Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-drained-2","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-drained-2
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-drained-3
  uid: c83d4b79-10d9-425f-8581-6b87fbbd969e
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-drained-3
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-drained
  annotations:
    draingate.io/drained: '{"version":1,"uid":"c83d4b79-10d9-425f-8581-6b87fbbd969e","drain":"node-stored-drained-3","outcome":"Complete","time":"2026-12-25T20:09:55.243Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-drained-3","cordon":false,"label":true}'
spec:
  providerID: sandbox://stored-drained-3
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:51Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-earlier-force-1
  uid: 0bd61340-fda4-48e0-bb1e-8be722ae3d4a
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
      timeAdded: 2026-12-25T20:09:56Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-failed-1
  uid: 833d3f85-a874-4fe0-a462-9349768b03dc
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
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-forced-1
  uid: 9602b499-4853-43d1-b664-2424ea444f10
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-forced-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-forced
  annotations:
    draingate.io/drained: '{"version":1,"uid":"9602b499-4853-43d1-b664-2424ea444f10","drain":"node-stored-forced-1","outcome":"Forced","time":"2026-12-25T20:09:56.995Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-forced-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-forced-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-members-drained-1
  uid: 111d3b52-fd82-4b7c-bb89-84a4c7e9ece9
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
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-members-draining-1
  uid: 5ce42e2a-8a4f-4e15-8917-ef3b9cda78df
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
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-members-ended-1
  uid: b5160012-d2e0-43cf-a047-5866e4129c00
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
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-members-excluded-1
  uid: 5e693318-9169-4be5-8915-c65ffe6e8537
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
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-pinned-a
  uid: 9bac6582-39f5-4f0a-9820-c382ad819fb3
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-pinned-a
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    pool: stored-pinned
    sandbox.test/scene: stored-pinned
  annotations:
    draingate.io/drained: '{"version":1,"uid":"9bac6582-39f5-4f0a-9820-c382ad819fb3","drain":"node-stored-pinned-a","outcome":"Complete","time":"2026-12-25T20:09:56.661Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-pinned-a","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-pinned/stored-pinned-a
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:56Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:53Z
      lastTransitionTime: 2026-12-25T20:09:53Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-queue-1
  uid: 52a0cf53-7815-4472-9729-2e148fd208ab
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
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-queue-2
  uid: 44769c38-07ed-42a0-9a62-bfdd8fc599f9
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
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-a
  uid: 711609bd-79a6-4e64-93a2-992f9007af40
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-a
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    pool: stored-scale-down
    sandbox.test/scene: stored-scale-down
    settings: waves
  annotations:
    draingate.io/held: '{"version":1,"drain":"node-stored-scale-down-a","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-scale-down/stored-scale-down-a
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:57Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:53Z
      lastTransitionTime: 2026-12-25T20:09:53Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-b
  uid: 4679b7d0-e842-419d-a185-a0ad73ffe5cd
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-b
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    pool: stored-scale-down
    sandbox.test/scene: stored-scale-down
    settings: waves
  annotations:
    draingate.io/drained: '{"version":1,"uid":"4679b7d0-e842-419d-a185-a0ad73ffe5cd","drain":"node-stored-scale-down-b","outcome":"Complete","time":"2026-12-25T20:09:56.723Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-scale-down-b","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-scale-down/stored-scale-down-b
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:56Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:53Z
      lastTransitionTime: 2026-12-25T20:09:53Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-c
  uid: cea23543-0386-42af-983f-99f2ddc9b9b7
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-c
    kubernetes.io/os: linux
    pool: stored-scale-down
    sandbox.test/scene: stored-scale-down
    settings: waves
spec:
  providerID: sandbox://stored-scale-down/stored-scale-down-c
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:53Z
      lastTransitionTime: 2026-12-25T20:09:53Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-cancelled-a
  uid: 3e2b5d8a-1cb3-43d6-88e6-e189e6a39f46
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-cancelled-a
    kubernetes.io/os: linux
    pool: stored-scale-down-cancelled
    sandbox.test/scene: stored-scale-down-cancelled
spec:
  providerID: sandbox://stored-scale-down-cancelled/stored-scale-down-cancelled-a
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:53Z
      lastTransitionTime: 2026-12-25T20:09:53Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-d
  uid: fb953fc1-4e46-4972-8ab8-1b53aaa49ccf
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-d
    kubernetes.io/os: linux
    pool: stored-scale-down
    sandbox.test/scene: stored-scale-down
    settings: waves
spec:
  providerID: sandbox://stored-scale-down/stored-scale-down-d
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:53Z
      lastTransitionTime: 2026-12-25T20:09:53Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-scale-down-failed-a
  uid: 470def17-0bbd-4abd-8822-c90c02b4f5fd
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-scale-down-failed-a
    kubernetes.io/os: linux
    pool: stored-scale-down-failed
    sandbox.test/scene: stored-scale-down-failed
    settings: short-timeout
spec:
  providerID: sandbox://stored-scale-down-failed/stored-scale-down-failed-a
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:53Z
      lastTransitionTime: 2026-12-25T20:09:53Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-surge-1
  uid: 9675c665-b8d0-4c2e-9dd0-7722b65876a0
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
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-timed-out-1
  uid: eac72c09-fca1-4448-b993-6c00c4337132
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-timed-out-1
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-timed-out
  annotations:
    draingate.io/drained: '{"version":1,"uid":"eac72c09-fca1-4448-b993-6c00c4337132","drain":"node-stored-timed-out-1","outcome":"TimedOut","time":"2026-12-25T20:09:56.944Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-timed-out-1","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-timed-out-1
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
---
apiVersion: v1
kind: Node
metadata:
  name: stored-timed-out-2
  uid: dfff0b13-8a97-46fe-9ed8-d0722dc49415
  labels:
    beta.kubernetes.io/os: linux
    kubernetes.io/hostname: stored-timed-out-2
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: draingate
    sandbox.test/scene: stored-timed-out
  annotations:
    draingate.io/drained: '{"version":1,"uid":"dfff0b13-8a97-46fe-9ed8-d0722dc49415","drain":"node-stored-timed-out-2","outcome":"TimedOut","time":"2026-12-25T20:09:56.941Z"}'
    draingate.io/held: '{"version":1,"drain":"node-stored-timed-out-2","cordon":true,"label":true}'
spec:
  providerID: sandbox://stored-timed-out-2
  unschedulable: true
  taints:
    - key: node.kubernetes.io/unschedulable
      effect: NoSchedule
      timeAdded: 2026-12-25T20:09:55Z
status:
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: 2026-12-25T20:09:51Z
      lastTransitionTime: 2026-12-25T20:09:51Z
      reason: KubeletReady
