apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-budget-1
  uid: 7c41af02-a381-4334-a7b2-9ecb3d891eca
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-budget-1
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: The disruption budget web needs 1 healthy pods and has 1 currently. Add ready replicas, or relax the budget.
      name: web-797f47f7fb-sg6sh
      namespace: stored-budget
      reason: DisruptionBudget
      uid: 4547a1cc-5825-425d-9baa-99908cf7b6b3
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.519Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:55.519Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:55.519Z
  handledRequest: 2
  held: true
  lastRequest:
    serial: 2
    time: 2026-12-25T20:09:55.994Z
    uid: 691178fe-f777-4843-a4bb-354eb2654384
    waitUntil: 2026-12-25T20:09:58.438Z
  message: 1 pod left
  origin: Denial
  phase: Draining
  queueTime: 2026-12-25T20:09:55.518Z
  requests:
    - count: 2
      firstTime: 2026-12-25T20:09:55.218Z
      kind: Node
      lastTime: 2026-12-25T20:09:55.994Z
      operation: DELETE
      user: admin
  startTime: 2026-12-25T20:09:55.519Z
  uid: 691178fe-f777-4843-a4bb-354eb2654384
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-cancelled-1
  uid: 4e261f56-4908-41ee-8623-97846ed50113
spec:
  command:
    action: Cancel
    id: first
  origin: User
  target:
    kind: Node
    name: stored-cancelled-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:54.896Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.896Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:54.896Z
  finishTime: 2026-12-25T20:09:55.579Z
  handledCommand: first
  message: a user cancelled it
  origin: User
  phase: Cancelled
  queueTime: 2026-12-25T20:09:54.895Z
  reason: CancelRequested
  startTime: 2026-12-25T20:09:54.896Z
  uid: faa2853d-af5f-436c-9303-bfe59b897699
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-dead-1
  uid: 936ca1f2-45e6-45bb-ab90-60994104fdab
spec:
  origin: User
  target:
    kind: Node
    name: stored-dead-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.461Z
      message: the node is dead
      observedGeneration: 1
      reason: NodeDead
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.898Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  finishTime: 2026-12-25T20:09:55.340Z
  held: true
  message: the node is dead
  origin: User
  outcome: NodeDead
  phase: Drained
  proofUids:
    - 76cd8183-0dae-42f4-8c72-fe1585b19720
  queueTime: 2026-12-25T20:09:54.895Z
  uid: 76cd8183-0dae-42f4-8c72-fe1585b19720
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-drained-1
  uid: bc56aa39-cce9-489d-8ed9-6550cb67cc70
spec:
  origin: User
  target:
    kind: Node
    name: stored-drained-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.381Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.854Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:54.853Z
  finishTime: 2026-12-25T20:09:55.155Z
  held: true
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  proofUids:
    - cf781108-59e7-46ae-9fb7-5227fdc4de0a
  queueTime: 2026-12-25T20:09:54.851Z
  startTime: 2026-12-25T20:09:54.853Z
  uid: cf781108-59e7-46ae-9fb7-5227fdc4de0a
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-drained-2
  uid: 1b3448a7-bf3d-4e19-b19c-60f1684a1338
spec:
  origin: User
  target:
    kind: Node
    name: stored-drained-2
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.455Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.891Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:54.891Z
  finishTime: 2026-12-25T20:09:55.247Z
  held: true
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  proofUids:
    - 7cf111a9-c885-4a52-81c6-765d50098685
  queueTime: 2026-12-25T20:09:54.890Z
  startTime: 2026-12-25T20:09:54.891Z
  uid: 7cf111a9-c885-4a52-81c6-765d50098685
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-drained-3
  uid: 4ba2311f-99a4-4c3a-972c-7ae63d84d106
spec:
  origin: User
  target:
    kind: Node
    name: stored-drained-3
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.460Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.882Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:54.881Z
  finishTime: 2026-12-25T20:09:55.243Z
  held: true
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  proofUids:
    - c83d4b79-10d9-425f-8581-6b87fbbd969e
  queueTime: 2026-12-25T20:09:54.878Z
  startTime: 2026-12-25T20:09:54.881Z
  uid: c83d4b79-10d9-425f-8581-6b87fbbd969e
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-earlier-force-1
  uid: a75ca51b-b7cd-4f3d-ad69-7b2ed200322c
spec:
  command:
    action: Cancel
    id: first
  onTimeout: Force
  origin: User
  target:
    kind: Node
    name: stored-earlier-force-1
  timeout: 2h
status:
  attempt: 2
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-earlier-force-1
      namespace: stored-earlier-force
      reason: Unmanaged
      uid: 0d3a0d8e-8773-467c-bd86-dbe6c3cd6ea5
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:54.906Z
      message: ""
      observedGeneration: 2
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.906Z
      message: ""
      observedGeneration: 2
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:56.473Z
  handledCommand: first
  handledRequest: 2
  held: true
  lastRequest:
    serial: 2
    time: 2026-12-25T20:09:56.799Z
    uid: 0bd61340-fda4-48e0-bb1e-8be722ae3d4a
    waitUntil: 2026-12-25T20:09:59.459Z
  message: 1 pod left
  origin: Denial
  phase: Draining
  queueTime: 2026-12-25T20:09:56.466Z
  requests:
    - count: 2
      firstTime: 2026-12-25T20:09:56.327Z
      kind: Node
      lastTime: 2026-12-25T20:09:56.799Z
      operation: DELETE
      user: admin
  startTime: 2026-12-25T20:09:56.473Z
  uid: 0bd61340-fda4-48e0-bb1e-8be722ae3d4a
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-failed-1
  uid: 4c73a3ae-d778-45f9-b45c-f92c597fcc23
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-failed-1
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-failed-1
      namespace: stored-failed
      reason: Unmanaged
      uid: 848a6ecf-e0d7-422e-901b-de4d7475bb4e
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.323Z
      message: ""
      observedGeneration: 1
      reason: Failed
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:56.338Z
      message: "the deadline passed: 1 pod left"
      observedGeneration: 1
      reason: DeadlineExceeded
      status: "True"
      type: Failed
  deadline: 2026-12-25T20:09:56.323Z
  finishTime: 2026-12-25T20:09:56.338Z
  handledRequest: 2
  lastRequest:
    serial: 2
    time: 2026-12-25T20:09:56.120Z
    uid: 833d3f85-a874-4fe0-a462-9349768b03dc
    waitUntil: 2026-12-25T20:09:58.234Z
  message: "the deadline passed: 1 pod left"
  origin: Denial
  phase: Failed
  pool: short-timeout
  queueTime: 2026-12-25T20:09:55.321Z
  reason: DeadlineExceeded
  requests:
    - count: 2
      firstTime: 2026-12-25T20:09:55.117Z
      kind: Node
      lastTime: 2026-12-25T20:09:56.120Z
      operation: DELETE
      user: admin
  startTime: 2026-12-25T20:09:55.323Z
  uid: 833d3f85-a874-4fe0-a462-9349768b03dc
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-forced-1
  uid: dad46530-1e29-4058-9d16-39e9ae6c159e
spec:
  onTimeout: Force
  origin: User
  target:
    kind: Node
    name: stored-forced-1
  timeout: 2s
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-forced-1
      namespace: stored-forced
      reason: Unmanaged
      uid: 7825e884-23bc-48a6-a114-5d046d67b1db
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:57.033Z
      message: the deadline passed, and the remaining pods were deleted
      observedGeneration: 1
      reason: Forced
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.862Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T20:09:56.862Z
  finishTime: 2026-12-25T20:09:56.995Z
  held: true
  message: the deadline passed, and the remaining pods were deleted
  origin: User
  outcome: Forced
  phase: Drained
  proofUids:
    - 9602b499-4853-43d1-b664-2424ea444f10
  queueTime: 2026-12-25T20:09:54.851Z
  startTime: 2026-12-25T20:09:54.862Z
  uid: 9602b499-4853-43d1-b664-2424ea444f10
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-gone-1
  uid: 81ed1ac0-5a4d-4028-bf4b-8a69013ab6ed
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-gone-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.827Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:55.547Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:55.547Z
  finishTime: 2026-12-25T20:09:55.673Z
  goneTime: 2026-12-25T20:09:56.534Z
  handledRequest: 1
  lastRequest:
    empty: true
    serial: 1
    time: 2026-12-25T20:09:55.307Z
    uid: 8a037414-d83a-43fd-a903-a4c51c483a50
    waitUntil: 2026-12-25T20:09:58.482Z
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  proofUids:
    - 8a037414-d83a-43fd-a903-a4c51c483a50
  queueTime: 2026-12-25T20:09:55.546Z
  startTime: 2026-12-25T20:09:55.547Z
  uid: 8a037414-d83a-43fd-a903-a4c51c483a50
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-pinned-a
  uid: f0954af0-cbb8-4751-a57a-d00f1476b26c
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-pinned-a
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.730Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:55.951Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:56.135Z
  finishTime: 2026-12-25T20:09:56.661Z
  handledRequest: 1
  held: true
  lastRequest:
    group: MachineSet/stored-pinned/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-pinned-a
      namespace: stored-pinned
      uid: 1a818d11-c330-4ba4-819c-cd8c3e5b6d33
    scaleDown:
      id: 68c4d500d076d18d
      victims: 1
    serial: 1
    time: 2026-12-25T20:09:54.969Z
    uid: 9bac6582-39f5-4f0a-9820-c382ad819fb3
    waitUntil: 2026-12-25T20:09:58.736Z
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-pinned-a
    namespace: stored-pinned
    uid: 1a818d11-c330-4ba4-819c-cd8c3e5b6d33
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  proofUids:
    - 9bac6582-39f5-4f0a-9820-c382ad819fb3
    - 1a818d11-c330-4ba4-819c-cd8c3e5b6d33
  queueTime: 2026-12-25T20:09:55.951Z
  requests:
    - count: 1
      firstTime: 2026-12-25T20:09:54.969Z
      kind: MachineSet
      lastTime: 2026-12-25T20:09:54.969Z
      operation: UPDATE
      user: admin
  startTime: 2026-12-25T20:09:56.135Z
  uid: 9bac6582-39f5-4f0a-9820-c382ad819fb3
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-queue-1
  uid: 7ea5c09b-ed81-4238-8259-b73cdd05486b
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-queue-1
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-queue-1
      namespace: stored-queue
      reason: Unmanaged
      uid: 71bbb49e-79bf-4a5f-b1e9-ac9b219efc77
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.478Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:55.478Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:55.478Z
  handledRequest: 2
  held: true
  lastRequest:
    serial: 2
    time: 2026-12-25T20:09:56.109Z
    uid: 52a0cf53-7815-4472-9729-2e148fd208ab
    waitUntil: 2026-12-25T20:09:58.380Z
  message: 1 pod left
  origin: Denial
  phase: Draining
  pool: queue
  queueTime: 2026-12-25T20:09:55.477Z
  requests:
    - count: 2
      firstTime: 2026-12-25T20:09:55.157Z
      kind: Node
      lastTime: 2026-12-25T20:09:56.109Z
      operation: DELETE
      user: admin
  startTime: 2026-12-25T20:09:55.478Z
  uid: 52a0cf53-7815-4472-9729-2e148fd208ab
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-queue-2
  uid: 5db84fdd-7475-40df-9e75-21a9573a4bdd
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-queue-2
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.507Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:56.507Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Failed
  handledRequest: 1
  lastRequest:
    serial: 1
    time: 2026-12-25T20:09:56.352Z
    uid: 44769c38-07ed-42a0-9a62-bfdd8fc599f9
    waitUntil: 2026-12-25T20:09:59.464Z
  message: pool queue allows 1 node at once, held by node-stored-queue-1
  origin: Denial
  phase: Queued
  queueTime: 2026-12-25T20:09:56.504Z
  reason: MaxUnavailable
  requests:
    - count: 1
      firstTime: 2026-12-25T20:09:56.352Z
      kind: Node
      lastTime: 2026-12-25T20:09:56.352Z
      operation: DELETE
      user: admin
  uid: 44769c38-07ed-42a0-9a62-bfdd8fc599f9
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-a
  uid: b904a4df-0520-41fb-a214-95f416dcea3d
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-scale-down-a
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-scale-down-a
      namespace: stored-scale-down
      reason: Unmanaged
      uid: 768182fe-50e5-4b64-9456-daffc0545ee8
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.066Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:56.066Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:57.851Z
  handledRequest: 2
  held: true
  lastRequest:
    group: MachineSet/stored-scale-down/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-a
      namespace: stored-scale-down
      uid: c7c87cbe-026e-459f-8852-931250a6be11
    scaleDown:
      id: 441aed115076313a
      victims: 3
    serial: 3
    time: 2026-12-25T20:09:57.870Z
    timeout: 7200s
    uid: 711609bd-79a6-4e64-93a2-992f9007af40
    waitUntil: 2026-12-25T20:09:58.814Z
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-a
    namespace: stored-scale-down
    uid: c7c87cbe-026e-459f-8852-931250a6be11
  message: 1 pod left
  origin: Denial
  phase: Draining
  pool: waves
  queueTime: 2026-12-25T20:09:56.066Z
  requests:
    - count: 13
      firstTime: 2026-12-25T20:09:54.973Z
      kind: MachineSet
      lastTime: 2026-12-25T20:09:57.870Z
      operation: UPDATE
      user: admin
  startTime: 2026-12-25T20:09:57.851Z
  uid: 711609bd-79a6-4e64-93a2-992f9007af40
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-b
  uid: 0256bc26-f70f-40e9-8122-d5f95cb31e22
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-scale-down-b
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.791Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:56.056Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:56.197Z
  finishTime: 2026-12-25T20:09:56.723Z
  handledRequest: 3
  held: true
  lastRequest:
    group: MachineSet/stored-scale-down/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-b
      namespace: stored-scale-down
      uid: 45fd303e-590b-48f8-a625-daf59b67fd59
    scaleDown:
      id: 441aed115076313a
      victims: 3
    serial: 4
    time: 2026-12-25T20:09:57.870Z
    timeout: 7200s
    uid: 4679b7d0-e842-419d-a185-a0ad73ffe5cd
    waitUntil: 2026-12-25T20:10:00.038Z
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-b
    namespace: stored-scale-down
    uid: 45fd303e-590b-48f8-a625-daf59b67fd59
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  pool: waves
  proofUids:
    - 4679b7d0-e842-419d-a185-a0ad73ffe5cd
    - 45fd303e-590b-48f8-a625-daf59b67fd59
  queueTime: 2026-12-25T20:09:56.056Z
  requests:
    - count: 13
      firstTime: 2026-12-25T20:09:54.973Z
      kind: MachineSet
      lastTime: 2026-12-25T20:09:57.870Z
      operation: UPDATE
      user: admin
  startTime: 2026-12-25T20:09:56.197Z
  uid: 4679b7d0-e842-419d-a185-a0ad73ffe5cd
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-c
  uid: 0989bb48-1c72-475a-a8f4-5b454b134be2
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-scale-down-c
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.031Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:56.031Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Failed
  handledRequest: 2
  lastRequest:
    group: MachineSet/stored-scale-down/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-c
      namespace: stored-scale-down
      uid: 9ca1fa04-202c-4eac-b742-badf0b03e860
    scaleDown:
      id: 441aed115076313a
      victims: 3
    serial: 3
    time: 2026-12-25T20:09:57.870Z
    timeout: 7200s
    uid: cea23543-0386-42af-983f-99f2ddc9b9b7
    waitUntil: 2026-12-25T20:09:58.814Z
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-c
    namespace: stored-scale-down
    uid: 9ca1fa04-202c-4eac-b742-badf0b03e860
  message: pool waves allows 1 node at once, held by node-stored-scale-down-a
  origin: Denial
  phase: Queued
  queueTime: 2026-12-25T20:09:56.031Z
  reason: MaxUnavailable
  requests:
    - count: 13
      firstTime: 2026-12-25T20:09:54.973Z
      kind: MachineSet
      lastTime: 2026-12-25T20:09:57.870Z
      operation: UPDATE
      user: admin
  uid: cea23543-0386-42af-983f-99f2ddc9b9b7
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-cancelled-a
  uid: c8622a6b-ebce-4ea8-a0c6-0275595d8c7c
spec:
  command:
    action: Cancel
    id: first
  origin: Denial
  target:
    kind: Node
    name: stored-scale-down-cancelled-a
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.981Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:55.981Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:56.223Z
  finishTime: 2026-12-25T20:09:57.935Z
  handledCommand: first
  handledRequest: 1
  lastRequest:
    group: MachineSet/stored-scale-down-cancelled/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-cancelled-a
      namespace: stored-scale-down-cancelled
      uid: c2c1576f-7ddd-4f44-bd97-2230397c6c47
    scaleDown:
      id: 336c051f4d6dc003
      victims: 1
    serial: 1
    time: 2026-12-25T20:09:55.071Z
    uid: 3e2b5d8a-1cb3-43d6-88e6-e189e6a39f46
    waitUntil: 2026-12-25T20:09:58.766Z
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-cancelled-a
    namespace: stored-scale-down-cancelled
    uid: c2c1576f-7ddd-4f44-bd97-2230397c6c47
  message: a user cancelled it
  origin: Denial
  phase: Cancelled
  queueTime: 2026-12-25T20:09:55.977Z
  reason: CancelRequested
  requests:
    - count: 1
      firstTime: 2026-12-25T20:09:55.071Z
      kind: MachineSet
      lastTime: 2026-12-25T20:09:55.071Z
      operation: UPDATE
      user: admin
  startTime: 2026-12-25T20:09:56.223Z
  uid: 3e2b5d8a-1cb3-43d6-88e6-e189e6a39f46
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-failed-a
  uid: 1e35c704-53d0-4749-8e30-7716497252cd
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-scale-down-failed-a
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-scale-down-failed-a
      namespace: stored-scale-down-failed
      reason: Unmanaged
      uid: 94f26a48-e195-4aa5-903b-1bb4346b674f
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.560Z
      message: ""
      observedGeneration: 1
      reason: Failed
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:56.741Z
      message: "the deadline passed: 1 pod left"
      observedGeneration: 1
      reason: DeadlineExceeded
      status: "True"
      type: Failed
  deadline: 2026-12-25T20:09:56.710Z
  finishTime: 2026-12-25T20:09:56.741Z
  handledRequest: 1
  lastRequest:
    group: MachineSet/stored-scale-down-failed/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-failed-a
      namespace: stored-scale-down-failed
      uid: 9a3c3734-bf3f-4932-9abe-27c2a852508f
    scaleDown:
      id: 4c2afbfbfdece56f
      victims: 1
    serial: 1
    time: 2026-12-25T20:09:55.121Z
    uid: 470def17-0bbd-4abd-8822-c90c02b4f5fd
    waitUntil: 2026-12-25T20:09:58.516Z
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-failed-a
    namespace: stored-scale-down-failed
    uid: 9a3c3734-bf3f-4932-9abe-27c2a852508f
  message: "the deadline passed: 1 pod left"
  origin: Denial
  phase: Failed
  pool: short-timeout
  queueTime: 2026-12-25T20:09:55.560Z
  reason: DeadlineExceeded
  requests:
    - count: 1
      firstTime: 2026-12-25T20:09:55.121Z
      kind: MachineSet
      lastTime: 2026-12-25T20:09:55.121Z
      operation: UPDATE
      user: admin
  startTime: 2026-12-25T20:09:55.710Z
  uid: 470def17-0bbd-4abd-8822-c90c02b4f5fd
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-surge-1
  uid: 6ecb57da-1a0a-4e6c-a6ca-f2f61eafb8ff
spec:
  origin: User
  target:
    kind: Node
    name: stored-surge-1
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: Its replacement must be Ready first. If that takes long, check that the new pod can be scheduled.
      name: web-7486c4b54d-lbrvk
      namespace: stored-surge
      reason: Surging
      uid: 79c023dd-7d3f-4e18-9d36-60b6ba197047
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:54.913Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.913Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:54.913Z
  held: true
  message: 1 pod left
  origin: User
  phase: Draining
  pool: surge
  queueTime: 2026-12-25T20:09:54.909Z
  startTime: 2026-12-25T20:09:54.913Z
  uid: 9675c665-b8d0-4c2e-9dd0-7722b65876a0
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-timed-out-1
  uid: c1de18b2-6b3f-4b31-b566-68b3bb40dff6
spec:
  onTimeout: Proceed
  origin: User
  target:
    kind: Node
    name: stored-timed-out-1
  timeout: 2s
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-timed-out-1
      namespace: stored-timed-out
      reason: Unmanaged
      uid: 23a71343-db86-41bd-9ba9-779df12ac37a
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:57.010Z
      message: the deadline passed, and it may be removed as it is
      observedGeneration: 1
      reason: TimedOut
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.879Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T20:09:56.879Z
  finishTime: 2026-12-25T20:09:56.944Z
  held: true
  message: the deadline passed, and it may be removed as it is
  origin: User
  outcome: TimedOut
  phase: Drained
  proofUids:
    - eac72c09-fca1-4448-b993-6c00c4337132
  queueTime: 2026-12-25T20:09:54.878Z
  startTime: 2026-12-25T20:09:54.879Z
  uid: eac72c09-fca1-4448-b993-6c00c4337132
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-timed-out-2
  uid: 1a8be32b-2b98-476e-8d87-74b2bc869369
spec:
  onTimeout: Proceed
  origin: User
  target:
    kind: Node
    name: stored-timed-out-2
  timeout: 2s
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-timed-out-2
      namespace: stored-timed-out
      reason: Unmanaged
      uid: 412d04e1-5769-47c5-9434-39b5a4bf0f45
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.997Z
      message: the deadline passed, and it may be removed as it is
      observedGeneration: 1
      reason: TimedOut
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:54.863Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T20:09:56.863Z
  finishTime: 2026-12-25T20:09:56.941Z
  held: true
  message: the deadline passed, and it may be removed as it is
  origin: User
  outcome: TimedOut
  phase: Drained
  proofUids:
    - dfff0b13-8a97-46fe-9ed8-d0722dc49415
  queueTime: 2026-12-25T20:09:54.851Z
  startTime: 2026-12-25T20:09:54.863Z
  uid: dfff0b13-8a97-46fe-9ed8-d0722dc49415
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-drained.data-2
  uid: b07e1e3e-84ff-44f7-bd14-ffc40e298391
spec:
  origin: Denial
  target:
    kind: Pod
    name: data-2
    namespace: stored-members-drained
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.578Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:55.794Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:55.794Z
  exclusion:
    endpoint:
      url: http://127.0.0.1:33657
    nodeId: id-data-2
    scopes:
      - persistent
  finishTime: 2026-12-25T20:09:56.495Z
  handledRequest: 1
  held: true
  lastRequest:
    generation: 1
    group: StatefulSet/stored-members-drained/data
    scaleDown:
      id: 4b03065c24e8784e
      victims: 1
    serial: 1
    time: 2026-12-25T20:09:55.280Z
    uid: dcbd1338-41fd-4538-be4b-d089eb79f1d5
    waitUntil: 2026-12-25T20:09:58.595Z
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  proofUids:
    - 712fac0e-818c-4f2c-b0c0-8a9b3c299484
  queueTime: 2026-12-25T20:09:55.793Z
  requests:
    - count: 1
      firstTime: 2026-12-25T20:09:55.280Z
      kind: StatefulSet
      lastTime: 2026-12-25T20:09:55.280Z
      operation: UPDATE
      user: admin
  startTime: 2026-12-25T20:09:55.794Z
  uid: dcbd1338-41fd-4538-be4b-d089eb79f1d5
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-draining.data-0
  uid: 9bacc1d4-4051-4247-b5a8-9f61ae4a615c
spec:
  origin: User
  target:
    kind: Pod
    name: data-0
    namespace: stored-members-draining
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.750Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:56.750Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Failed
  message: its set is held by pod-stored-members-draining.data-2
  origin: User
  phase: Queued
  queueTime: 2026-12-25T20:09:56.749Z
  reason: OtherMember
  uid: 2cd1394e-665e-4fd0-b036-d226328dd267
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-draining.data-2
  uid: df652267-ba17-4dd4-914a-7ff77220d83b
spec:
  origin: Denial
  target:
    kind: Pod
    name: data-2
    namespace: stored-members-draining
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: It holds 1 shard, moving ones included. Wait for OpenSearch to move them to other members.
      name: data-2
      namespace: stored-members-draining
      reason: DataRemaining
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.070Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:56.070Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:56.070Z
  exclusion:
    endpoint:
      url: http://127.0.0.1:37945
    nodeId: id-data-2
    scopes:
      - persistent
  handledRequest: 1
  held: true
  lastRequest:
    generation: 1
    group: StatefulSet/stored-members-draining/data
    scaleDown:
      id: c4e220752fd2f3a6
      victims: 1
    serial: 1
    time: 2026-12-25T20:09:55.394Z
    uid: 2cd1394e-665e-4fd0-b036-d226328dd267
    waitUntil: 2026-12-25T20:09:58.740Z
  message: 1 shard (1 MiB) left
  origin: Denial
  phase: Draining
  queueTime: 2026-12-25T20:09:56.069Z
  requests:
    - count: 1
      firstTime: 2026-12-25T20:09:55.394Z
      kind: StatefulSet
      lastTime: 2026-12-25T20:09:55.394Z
      operation: UPDATE
      user: admin
  startTime: 2026-12-25T20:09:56.070Z
  uid: 2cd1394e-665e-4fd0-b036-d226328dd267
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-ended.data-1
  uid: 67eef368-2105-41af-a791-27054423c691
spec:
  command:
    action: Cancel
    id: first
  origin: User
  target:
    kind: Pod
    name: data-1
    namespace: stored-members-ended
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:55.043Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:55.043Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:55.043Z
  finishTime: 2026-12-25T20:09:56.289Z
  handledCommand: first
  message: a user cancelled it
  origin: User
  phase: Cancelled
  queueTime: 2026-12-25T20:09:55.042Z
  reason: CancelRequested
  startTime: 2026-12-25T20:09:55.043Z
  uid: 01fceb24-5e15-45b3-b08e-7d175bf599f3
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-ended.data-2
  uid: 9d565010-a53d-43b1-a8d9-726d5fa1bfe9
spec:
  origin: User
  target:
    kind: Pod
    name: data-2
    namespace: stored-members-ended
  timeout: 1s
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: It holds 1 shard, moving ones included. Wait for OpenSearch to move them to other members.
      name: data-2
      namespace: stored-members-ended
      reason: DataRemaining
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.758Z
      message: ""
      observedGeneration: 1
      reason: Failed
      status: "False"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:57.768Z
      message: "the deadline passed: 1 shard (1 MiB) left"
      observedGeneration: 1
      reason: DeadlineExceeded
      status: "True"
      type: Failed
  deadline: 2026-12-25T20:09:57.758Z
  finishTime: 2026-12-25T20:09:57.768Z
  message: "the deadline passed: 1 shard (1 MiB) left"
  origin: User
  phase: Failed
  queueTime: 2026-12-25T20:09:56.757Z
  reason: DeadlineExceeded
  startTime: 2026-12-25T20:09:56.758Z
  uid: 01fceb24-5e15-45b3-b08e-7d175bf599f3
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-excluded.data-2
  uid: 0b886fc3-d7e7-4f08-b978-f8ae1c41279b
spec:
  origin: User
  target:
    kind: Pod
    name: data-2
    namespace: stored-members-excluded
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2026-12-25T20:09:56.222Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2026-12-25T20:09:55.114Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2026-12-25T22:09:55.114Z
  exclusion:
    endpoint:
      url: http://127.0.0.1:46559
    nodeId: id-data-2
    scopes:
      - persistent
  finishTime: 2026-12-25T20:09:55.934Z
  held: true
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  proofUids:
    - 6764afaf-0b31-46da-9909-4e34244dcc05
  queueTime: 2026-12-25T20:09:55.114Z
  startTime: 2026-12-25T20:09:55.114Z
  uid: beddc26d-3d92-4f50-8861-3eb519c71242
