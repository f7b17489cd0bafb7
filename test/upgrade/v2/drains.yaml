apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-budget-1
  uid: bb18a02a-bebb-4ba0-9197-36d56978464f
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
      name: web-797f47f7fb-84p9t
      namespace: stored-budget
      reason: DisruptionBudget
      uid: 294d1a74-b2ee-4775-a207-0fd9d9813603
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:32.007Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:32.007Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:32.164Z
  handledRequest: 1
  held: true
  landedPods: []
  lastRequest:
    afterSequence: 61
    serial: 1
    time: 2027-01-02T10:22:31.003Z
    uid: ae68e214-5a06-4c86-8ef1-064d8eb7a3fd
    waitUntil: 2027-01-02T10:22:34.003Z
  message: 1 pod left
  origin: Denial
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:31.947Z
  requestTime: 2027-01-02T10:22:32.006Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:31.003Z
      kind: Node
      lastTime: 2027-01-02T10:22:31.003Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 1
    queued: 189
    started: 225
  startTime: 2027-01-02T10:22:32.164Z
  uid: ae68e214-5a06-4c86-8ef1-064d8eb7a3fd
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-bypassed-1
  uid: e93634d8-9647-4df2-868c-03436b5dc0fa
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-bypassed-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:31.914Z
      message: ""
      observedGeneration: 1
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:31.914Z
      message: ""
      observedGeneration: 1
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:32.085Z
  finishTime: 2027-01-02T10:22:34.103Z
  goneTime: 2027-01-02T10:22:34.103Z
  handledRequest: 1
  landedPods: []
  lastRequest:
    afterSequence: 61
    serial: 1
    time: 2027-01-02T10:22:31.167Z
    uid: 9549a997-e256-4a22-abf5-e73c7470a9ae
    waitUntil: 2027-01-02T10:22:34.167Z
  message: the target was removed before the drain finished
  origin: Denial
  phase: Cancelled
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:31.861Z
  reason: TargetGone
  requestTime: 2027-01-02T10:22:31.914Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:31.167Z
      kind: Node
      lastTime: 2027-01-02T10:22:31.167Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 1
    finished: 524
    queued: 179
    started: 207
  startTime: 2027-01-02T10:22:32.085Z
  uid: 9549a997-e256-4a22-abf5-e73c7470a9ae
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-cancelled-1
  uid: 69708214-3fa4-407e-bd36-2fe571efadb7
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
    - lastTransitionTime: 2027-01-02T10:22:30.070Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.070Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.069Z
  finishTime: 2027-01-02T10:22:32.023Z
  handledCommand: first
  landedPods: []
  message: a user cancelled it
  origin: User
  phase: Cancelled
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:29.942Z
  reason: CancelRequested
  sequence:
    attempt: 1
    finished: 197
    queued: 7
    started: 19
  startTime: 2027-01-02T10:22:30.069Z
  uid: fad9a990-5dec-4cf8-ae0b-372ad084e532
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-choices-1
  uid: f76ba077-1886-47ff-bcaa-475f47cd99ef
spec:
  noRoom: Pace
  now: true
  onTimeout: Proceed
  origin: User
  reason: the disk is failing
  target:
    kind: Node
    name: stored-choices-1
  timeout: 10h
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-choices-1
      namespace: stored-choices
      reason: Unmanaged
      uid: 38fd3e00-fcab-429b-be55-2c2490211bf0
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:29.843Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:29.843Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T20:22:29.842Z
  held: true
  landedPods: []
  message: 1 pod left
  origin: User
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:29.842Z
  sequence:
    attempt: 1
    queued: 4
    started: 4
  startTime: 2027-01-02T10:22:29.842Z
  uid: be2de45b-bc4d-4cd4-ae1e-d0ed8940679f
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-dead-1
  uid: 64e03901-b416-4ec6-bef7-c3d36ccaf1fc
spec:
  origin: User
  target:
    kind: Node
    name: stored-dead-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:31.957Z
      message: the node is dead
      observedGeneration: 1
      reason: NodeDead
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:31.957Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  finishTime: 2027-01-02T10:22:31.748Z
  held: true
  message: the node is dead
  origin: User
  outcome: NodeDead
  phase: Drained
  proofUids:
    - cc816e0f-1282-4aaf-b06f-a7dee34ba5de
  queueTime: 2027-01-02T10:22:29.948Z
  sequence:
    attempt: 1
    finished: 193
    queued: 12
    started: 193
  uid: cc816e0f-1282-4aaf-b06f-a7dee34ba5de
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-drained-1
  uid: 8109e07c-f42f-4a7f-84b5-1d22eb4d96e1
spec:
  origin: User
  target:
    kind: Node
    name: stored-drained-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:32.669Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.345Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.345Z
  finishTime: 2027-01-02T10:22:31.689Z
  held: true
  landedPods: []
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - 879d888a-daba-4d4a-a5e7-bb1dd441a723
  queueTime: 2027-01-02T10:22:30.179Z
  sequence:
    attempt: 1
    finished: 305
    queued: 29
    started: 34
  startTime: 2027-01-02T10:22:30.345Z
  uid: 879d888a-daba-4d4a-a5e7-bb1dd441a723
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-drained-2
  uid: c4e76018-bed3-4ea9-81ce-450138f8c719
spec:
  origin: User
  target:
    kind: Node
    name: stored-drained-2
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:32.029Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.086Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.086Z
  finishTime: 2027-01-02T10:22:31.706Z
  held: true
  landedPods: []
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - ee8572cd-9c67-4947-afd1-5568f3c4589f
  queueTime: 2027-01-02T10:22:29.982Z
  sequence:
    attempt: 1
    finished: 199
    queued: 16
    started: 26
  startTime: 2027-01-02T10:22:30.086Z
  uid: ee8572cd-9c67-4947-afd1-5568f3c4589f
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-drained-3
  uid: b8bb1455-86b5-4496-bc1b-c4d427d085f3
spec:
  origin: User
  target:
    kind: Node
    name: stored-drained-3
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:32.683Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.079Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.070Z
  finishTime: 2027-01-02T10:22:31.692Z
  held: true
  landedPods: []
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - 077cb18a-b867-407a-b228-2540e980f221
  queueTime: 2027-01-02T10:22:29.946Z
  sequence:
    attempt: 1
    finished: 307
    queued: 9
    started: 21
  startTime: 2027-01-02T10:22:30.070Z
  uid: 077cb18a-b867-407a-b228-2540e980f221
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-earlier-force-1
  uid: a6b22aae-4f22-48b7-9bda-ff93af9e567d
spec:
  command:
    action: Cancel
    id: first
  noRoom: Pace
  now: true
  onTimeout: Force
  origin: User
  target:
    kind: Node
    name: stored-earlier-force-1
  timeout: 10h
status:
  attempt: 2
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-earlier-force-1
      namespace: stored-earlier-force
      reason: Unmanaged
      uid: 8976583a-e82e-47b0-ae46-e2078be7ba91
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.181Z
      message: ""
      observedGeneration: 2
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.181Z
      message: ""
      observedGeneration: 2
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:33.866Z
  handledCommand: first
  handledRequest: 2
  held: true
  ignoredSpec:
    noRoom: Pace
    now: true
    onTimeout: Force
    timeout: 10h
  landedPods: []
  lastRequest:
    afterSequence: 531
    serial: 2
    time: 2027-01-02T10:22:34.297Z
    uid: b9cf5581-ba5b-4359-b52e-e4555de94507
  message: 1 pod left
  origin: Denial
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:33.853Z
  requestTime: 2027-01-02T10:22:34.944Z
  requests:
    - count: 2
      firstTime: 2027-01-02T10:22:33.444Z
      kind: Node
      lastTime: 2027-01-02T10:22:34.297Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 2
    queued: 478
    started: 482
  startTime: 2027-01-02T10:22:33.866Z
  uid: b9cf5581-ba5b-4359-b52e-e4555de94507
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-failed-1
  uid: 6c8ea355-bb35-4a3b-956f-6329b0f792c9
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
      uid: 7b913bdd-24a8-41e3-acd5-e78f4064c68a
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:31.115Z
      message: ""
      observedGeneration: 1
      reason: Failed
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:33.488Z
      message: "the deadline passed: 1 pod left"
      observedGeneration: 1
      reason: DeadlineExceeded
      status: "True"
      type: Failed
  deadline: 2027-01-02T10:22:33.163Z
  failures: 1
  finishTime: 2027-01-02T10:22:33.487Z
  handledRequest: 1
  landedPods: []
  lastRequest:
    afterSequence: 30
    serial: 1
    time: 2027-01-02T10:22:30.463Z
    uid: 67ed22e0-3396-416f-9917-bc6cf666f12d
    waitUntil: 2027-01-02T10:22:33.463Z
  message: "the deadline passed: 1 pod left"
  origin: Denial
  phase: Failed
  podsAtCordon: []
  policyTimeout: 1s
  pool: short-timeout
  queueTime: 2027-01-02T10:22:31.109Z
  reason: DeadlineExceeded
  requestTime: 2027-01-02T10:22:31.114Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:30.463Z
      kind: Node
      lastTime: 2027-01-02T10:22:30.463Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 1
    finished: 445
    queued: 106
    started: 224
  startTime: 2027-01-02T10:22:32.163Z
  uid: 67ed22e0-3396-416f-9917-bc6cf666f12d
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-forced-1
  uid: 8e192166-0db0-48c7-abab-24cf9bae6f8d
spec:
  onTimeout: Force
  origin: User
  target:
    kind: Node
    name: stored-forced-1
  timeout: 1s
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-forced-1
      namespace: stored-forced
      reason: Unmanaged
      uid: a6e4bd9b-52bc-4eff-849f-8ed186d23041
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.502Z
      message: the deadline passed, and the remaining pods were deleted
      observedGeneration: 2
      reason: Forced
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.086Z
      message: ""
      observedGeneration: 2
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T10:22:31.085Z
  excusedPods:
    - a6e4bd9b-52bc-4eff-849f-8ed186d23041
  finishTime: 2027-01-02T10:22:32.995Z
  held: true
  landedPods: []
  message: the deadline passed, and the remaining pods were deleted
  origin: User
  outcome: Forced
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - fd308fcc-71a7-4949-8c45-6c0c65d0f960
  queueTime: 2027-01-02T10:22:29.981Z
  removedPods:
    - action: Deleted
      name: blocks-stored-forced-1
      namespace: stored-forced
  sequence:
    attempt: 1
    finished: 447
    queued: 15
    started: 25
  startTime: 2027-01-02T10:22:30.085Z
  uid: fd308fcc-71a7-4949-8c45-6c0c65d0f960
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-gone-1
  uid: d8173a43-73ee-46ea-9196-1c83f2d55da3
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-gone-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:31.726Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:31.726Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:31.726Z
  finishTime: 2027-01-02T10:22:30.591Z
  goneTime: 2027-01-02T10:22:32.887Z
  handledRequest: 1
  landedPods: []
  lastRequest:
    afterSequence: 5
    empty: true
    serial: 1
    time: 2027-01-02T10:22:30.079Z
    uid: b1083616-b0c8-429b-90e3-ef02158d016a
    waitUntil: 2027-01-02T10:22:33.079Z
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - b1083616-b0c8-429b-90e3-ef02158d016a
  queueTime: 2027-01-02T10:22:30.591Z
  requestTime: 2027-01-02T10:22:31.726Z
  sequence:
    attempt: 1
    finished: 160
    queued: 46
    started: 160
  startTime: 2027-01-02T10:22:31.726Z
  uid: b1083616-b0c8-429b-90e3-ef02158d016a
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-minimum-1
  uid: cf60ff2c-3997-4c6e-8094-e07ae2863563
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-minimum-1
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-minimum-1
      namespace: stored-minimum
      reason: Unmanaged
      uid: 29560622-71eb-42d6-8f03-d46f2ff45bed
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:31.914Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:31.914Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:32.085Z
  handledRequest: 1
  held: true
  landedPods: []
  lastRequest:
    afterSequence: 61
    serial: 1
    time: 2027-01-02T10:22:31.095Z
    uid: ac0df10d-4c82-40b4-96a5-2dff867a5b98
    waitUntil: 2027-01-02T10:22:34.095Z
  message: 1 pod left
  origin: Denial
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:31.861Z
  requestTime: 2027-01-02T10:22:31.914Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:31.095Z
      kind: Node
      lastTime: 2027-01-02T10:22:31.095Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 1
    queued: 178
    started: 206
  startTime: 2027-01-02T10:22:32.085Z
  uid: ac0df10d-4c82-40b4-96a5-2dff867a5b98
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-notice-1
  uid: 65b311dd-8727-426e-bac6-d57a8b1f28fe
spec:
  origin: User
  target:
    kind: Node
    name: stored-notice-1
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: It asked for notice, and is evicted at 2027-01-02T10:37:31Z, or once it is annotated draingate.io/ready-to-evict=2027-01-02T10:37:31Z.
      name: game-566c5bc754-qsnqw
      namespace: stored-notice
      reason: Notice
      uid: 7d6ac458-f36a-4f66-9f8c-fa83751bd449
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.080Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.080Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.080Z
  held: true
  landedPods: []
  message: 1 pod left
  notices:
    - time: 2027-01-02T10:37:31Z
      uid: 7d6ac458-f36a-4f66-9f8c-fa83751bd449
  origin: User
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:29.946Z
  sequence:
    attempt: 1
    queued: 10
    started: 22
  startTime: 2027-01-02T10:22:30.080Z
  uid: 969f4372-0a79-4d9e-8bfe-9b5052472939
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-notice-undone-1
  uid: 1b6792b6-5ec2-4da2-aeb0-b922241cac6f
spec:
  origin: User
  target:
    kind: Node
    name: stored-notice-undone-1
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: It asked for notice, and is evicted at 2027-01-02T10:37:32Z, or once it is annotated draingate.io/ready-to-evict=2027-01-02T10:37:32Z.
      name: game-78d67cdf68-6d72d
      namespace: stored-notice-undone
      reason: Notice
      uid: 8129e736-a93a-4a8a-9cea-cf3af685c283
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.069Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.069Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.056Z
  held: true
  landedPods: []
  message: 1 pod left
  notices:
    - time: 2027-01-02T10:37:32Z
      uid: 8129e736-a93a-4a8a-9cea-cf3af685c283
  origin: User
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:29.941Z
  sequence:
    attempt: 1
    queued: 6
    started: 18
  startTime: 2027-01-02T10:22:30.056Z
  uid: ad02d166-a865-4b37-90a6-7ed3578dc6b9
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-paused-1
  uid: 679ad288-91c2-4801-93f5-81706c1fb57b
spec:
  origin: User
  target:
    kind: Node
    name: stored-paused-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.080Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.080Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.080Z
  held: true
  landedPods: []
  message: "it is paused until 2027-01-02T16:22:33.101Z by DrainPause stored-paused: the reason of stored-paused"
  origin: User
  pauseTime: 2027-01-02T10:22:33.000Z
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:29.947Z
  reason: Paused
  sequence:
    attempt: 1
    queued: 11
    started: 23
  startTime: 2027-01-02T10:22:30.080Z
  uid: bb3392ae-93cf-4404-ade8-f034e4771b31
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-paused-queued-1
  uid: 51994f8f-7420-477a-9f77-4f9415b79929
spec:
  origin: User
  target:
    kind: Node
    name: stored-paused-queued-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:31.948Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:31.948Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Failed
  message: "it is paused with no end set by DrainPause stored-paused-queued: the reason of stored-paused-queued"
  origin: User
  pauseTime: 2027-01-02T10:22:29.000Z
  phase: Queued
  queueTime: 2027-01-02T10:22:31.948Z
  reason: Paused
  sequence:
    attempt: 1
    queued: 190
  uid: cde55fc0-0027-4f59-a018-67a2cc71a0b2
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-pinned-a
  uid: ba74b01f-565c-4e95-a6b1-eaa49e773312
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-pinned-a
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.946Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:32.779Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:32.389Z
  finishTime: 2027-01-02T10:22:33.738Z
  handledRequest: 1
  held: true
  landedPods: []
  lastRequest:
    afterSequence: 0
    group: MachineSet/stored-pinned/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-pinned-a
      namespace: stored-pinned
      uid: fcd398bc-1691-4b2d-9c64-5292bc0a22b0
    scaleDown:
      id: 68c4d500d076d18d
      victims: 1
    serial: 1
    time: 2027-01-02T10:22:29.638Z
    uid: bb627182-2990-48da-92fe-23f556180ae2
    waitUntil: 2027-01-02T10:22:32.638Z
    waveSequence: 0
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-pinned-a
    namespace: stored-pinned
    uid: fcd398bc-1691-4b2d-9c64-5292bc0a22b0
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - bb627182-2990-48da-92fe-23f556180ae2
    - fcd398bc-1691-4b2d-9c64-5292bc0a22b0
  queueTime: 2027-01-02T10:22:32.295Z
  requestTime: 2027-01-02T10:22:32.389Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:29.638Z
      kind: MachineSet
      lastTime: 2027-01-02T10:22:29.638Z
      operation: UPDATE
      user: admin
  sequence:
    attempt: 1
    finished: 494
    queued: 233
    started: 253
  startTime: 2027-01-02T10:22:32.389Z
  uid: bb627182-2990-48da-92fe-23f556180ae2
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-queue-1
  uid: 567ee3b9-d599-4f3e-8954-ad11355704bc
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
      uid: 601d7492-283d-4846-8dc3-2a59ea8a8e9e
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.089Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.089Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.087Z
  handledRequest: 2
  held: true
  landedPods: []
  lastRequest:
    afterSequence: 160
    serial: 2
    time: 2027-01-02T10:22:31.944Z
    uid: 66106e73-ff3b-41e9-9524-e16bd5d910e4
  message: 1 pod left
  origin: Denial
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  pool: queue
  queueTime: 2027-01-02T10:22:29.983Z
  requestTime: 2027-01-02T10:22:32.734Z
  requests:
    - count: 2
      firstTime: 2027-01-02T10:22:29.509Z
      kind: Node
      lastTime: 2027-01-02T10:22:31.944Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 1
    queued: 17
    started: 27
  startTime: 2027-01-02T10:22:30.087Z
  uid: 66106e73-ff3b-41e9-9524-e16bd5d910e4
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-queue-2
  uid: fda7d4eb-88d3-4b9b-8594-0e123b0e0ee0
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-queue-2
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:32.568Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:32.568Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Failed
  handledRequest: 1
  lastRequest:
    afterSequence: 199
    serial: 1
    time: 2027-01-02T10:22:32.079Z
    uid: 5343eb1f-bc32-4044-971c-9c2565957d59
    waitUntil: 2027-01-02T10:22:35.079Z
  message: pool queue allows 1 node at once, held by node-stored-queue-1
  origin: Denial
  phase: Queued
  pool: queue
  queueTime: 2027-01-02T10:22:32.516Z
  reason: MaxUnavailable
  requestTime: 2027-01-02T10:22:32.567Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:32.079Z
      kind: Node
      lastTime: 2027-01-02T10:22:32.079Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 1
    queued: 282
  uid: 5343eb1f-bc32-4044-971c-9c2565957d59
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-rate-1
  uid: f3f14a41-869d-4d73-b4b7-183675e34d24
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-rate-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.884Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.884Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.883Z
  finishTime: 2027-01-02T10:22:30.584Z
  goneTime: 2027-01-02T10:22:31.626Z
  handledRequest: 1
  landedPods: []
  lastRequest:
    afterSequence: 5
    empty: true
    serial: 1
    time: 2027-01-02T10:22:30.119Z
    uid: 3fbc17ce-39c9-4b33-ae4a-f7d8db0d4ac3
    waitUntil: 2027-01-02T10:22:33.119Z
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - 3fbc17ce-39c9-4b33-ae4a-f7d8db0d4ac3
  queueTime: 2027-01-02T10:22:30.583Z
  requestTime: 2027-01-02T10:22:30.883Z
  sequence:
    attempt: 1
    finished: 61
    queued: 40
    started: 61
  startTime: 2027-01-02T10:22:30.883Z
  uid: 3fbc17ce-39c9-4b33-ae4a-f7d8db0d4ac3
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-reboot-1
  uid: 204f1360-31dd-4584-86f1-830c039e0cee
spec:
  noRoom: Pace
  onTimeout: Fail
  origin: User
  roll: 3a958d84-79f1-4911-8005-bd8e5d494042
  target:
    kind: Node
    name: stored-reboot-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.021Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:31.914Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:32.084Z
  finishTime: 2027-01-02T10:22:32.541Z
  held: true
  landedPods: []
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - ae554368-3cc5-4c46-90ea-520d743923a2
  queueTime: 2027-01-02T10:22:31.857Z
  sequence:
    attempt: 1
    finished: 383
    queued: 175
    started: 205
  startTime: 2027-01-02T10:22:32.084Z
  uid: ae554368-3cc5-4c46-90ea-520d743923a2
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-removed-1
  uid: 47e26e18-95b3-4f83-bf66-3f7ec6a366a8
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-removed-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.861Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.629Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.628Z
  finishTime: 2027-01-02T10:22:33.545Z
  goneTime: 2027-01-02T10:22:34.203Z
  handledRequest: 2
  landedPods: []
  lastRequest:
    afterSequence: 199
    serial: 2
    time: 2027-01-02T10:22:32.081Z
    uid: 1c1942a0-b5fa-4ddf-98f8-d3015ea89b90
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - 1c1942a0-b5fa-4ddf-98f8-d3015ea89b90
  queueTime: 2027-01-02T10:22:30.600Z
  removedPods:
    - action: Evicted
      name: web-74654ddb8d-dmpgt
      namespace: stored-removed
  requestTime: 2027-01-02T10:22:32.733Z
  requests:
    - count: 2
      firstTime: 2027-01-02T10:22:30.133Z
      kind: Node
      lastTime: 2027-01-02T10:22:32.081Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 1
    finished: 479
    queued: 47
    started: 50
  startTime: 2027-01-02T10:22:30.628Z
  uid: 1c1942a0-b5fa-4ddf-98f8-d3015ea89b90
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-resumed-1
  uid: b989ece2-b341-478f-91fd-eeeb409aac63
spec:
  origin: User
  target:
    kind: Node
    name: stored-resumed-1
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-resumed-1
      namespace: stored-resumed
      reason: Unmanaged
      uid: 4ae00d85-bd30-4813-ada7-da4f34959af0
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.345Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.345Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:31.344Z
  held: true
  landedPods: []
  message: 1 pod left
  origin: User
  pausedSeconds: 1
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:30.175Z
  requestTime: 2027-01-02T10:22:32.961Z
  sequence:
    attempt: 1
    queued: 28
    started: 33
  startTime: 2027-01-02T10:22:30.344Z
  uid: dfbac0cd-cfba-42df-a787-e0aaaae08329
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-roll-1
  uid: 4b64c5b8-aa2d-4172-aa98-d05a97ba5e86
spec:
  command:
    action: Release
    id: ba58c20f-509c-40d4-972e-95eb2e069630
  noRoom: Pace
  onTimeout: Fail
  origin: User
  reason: patching
  roll: 8d062783-31ed-4d3d-8e2d-10ef8bc12653
  target:
    kind: Node
    name: stored-roll-1
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.593Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.628Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.628Z
  finishTime: 2027-01-02T10:22:33.194Z
  handledCommand: ba58c20f-509c-40d4-972e-95eb2e069630
  landedPods: []
  message: its roll put it back in service
  origin: User
  phase: Cancelled
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:30.591Z
  reason: Released
  sequence:
    attempt: 1
    finished: 401
    queued: 45
    started: 49
  startTime: 2027-01-02T10:22:30.628Z
  uid: 70800914-e22f-4e69-95a6-abfa5ccd7c13
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-roll-2
  uid: 3d3110bb-5156-479d-b2a1-0982c5132e52
spec:
  noRoom: Pace
  onTimeout: Fail
  origin: User
  reason: patching
  roll: 8d062783-31ed-4d3d-8e2d-10ef8bc12653
  target:
    kind: Node
    name: stored-roll-2
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:34.405Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:33.922Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:33.922Z
  finishTime: 2027-01-02T10:22:34.272Z
  held: true
  landedPods: []
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - 3580d53f-4309-472d-a0a3-0b45bc3dbb17
  queueTime: 2027-01-02T10:22:33.912Z
  removedPods:
    - action: Evicted
      name: web-d6c9b6b99-wlb6j
      namespace: stored-roll
  sequence:
    attempt: 1
    finished: 561
    queued: 488
    started: 489
  startTime: 2027-01-02T10:22:33.922Z
  uid: 3580d53f-4309-472d-a0a3-0b45bc3dbb17
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-a
  uid: 1188d009-7d55-4902-ae78-3e5813df971e
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-scale-down-a
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:32.400Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:32.400Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Failed
  handledRequest: 1
  lastRequest:
    afterSequence: 0
    group: MachineSet/stored-scale-down/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-a
      namespace: stored-scale-down
      uid: 9aa3b31e-96f9-457e-ac7e-0af534aa0312
    scaleDown:
      id: 441aed115076313a
      victims: 3
    serial: 1
    time: 2027-01-02T10:22:29.654Z
    timeout: 7200s
    uid: f6ce5b45-6533-4001-aa19-50de2038ef7f
    waitUntil: 2027-01-02T10:22:32.654Z
    waveSequence: 0
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-a
    namespace: stored-scale-down
    uid: 9aa3b31e-96f9-457e-ac7e-0af534aa0312
  message: pool waves allows 1 node at once, held by node-stored-scale-down-b, node-stored-scale-down-c
  origin: Denial
  phase: Queued
  pool: waves
  queueTime: 2027-01-02T10:22:32.300Z
  reason: MaxUnavailable
  requestTime: 2027-01-02T10:22:32.389Z
  requests:
    - count: 2
      firstTime: 2027-01-02T10:22:29.654Z
      kind: MachineSet
      lastTime: 2027-01-02T10:22:33.989Z
      operation: UPDATE
      user: admin
  sequence:
    attempt: 1
    queued: 234
  uid: f6ce5b45-6533-4001-aa19-50de2038ef7f
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-b
  uid: 76915c11-42ce-4c0f-a678-a410b22908c5
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-scale-down-b
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-scale-down-b
      namespace: stored-scale-down
      reason: Unmanaged
      uid: c997785d-1206-4280-8f2c-a52e90797145
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:32.400Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:32.400Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:34.289Z
  handledRequest: 2
  held: true
  landedPods: []
  lastRequest:
    afterSequence: 489
    group: MachineSet/stored-scale-down/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-b
      namespace: stored-scale-down
      uid: ad88f7ed-dbd1-45e4-a648-25a06418d634
    scaleDown:
      id: 441aed115076313a
      victims: 3
    serial: 2
    time: 2027-01-02T10:22:33.989Z
    timeout: 7200s
    uid: 7474fac2-2fcb-4b0b-ad9a-255daa9e7324
    waitUntil: 2027-01-02T10:22:36.989Z
    waveSequence: 489
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-b
    namespace: stored-scale-down
    uid: ad88f7ed-dbd1-45e4-a648-25a06418d634
  message: 1 pod left
  origin: Denial
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  pool: waves
  queueTime: 2027-01-02T10:22:32.294Z
  requestTime: 2027-01-02T10:22:34.289Z
  requests:
    - count: 2
      firstTime: 2027-01-02T10:22:29.654Z
      kind: MachineSet
      lastTime: 2027-01-02T10:22:33.989Z
      operation: UPDATE
      user: admin
  sequence:
    attempt: 1
    queued: 232
    started: 547
  startTime: 2027-01-02T10:22:34.289Z
  uid: 7474fac2-2fcb-4b0b-ad9a-255daa9e7324
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-c
  uid: 46e57dd7-d095-4ef9-ae9c-9d7a15ca30c9
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-scale-down-c
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.911Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:32.818Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:32.388Z
  finishTime: 2027-01-02T10:22:33.578Z
  handledRequest: 1
  held: true
  landedPods: []
  lastRequest:
    afterSequence: 0
    group: MachineSet/stored-scale-down/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-c
      namespace: stored-scale-down
      uid: 8f81be36-b79a-4a6f-a146-2baf1f2fb6ce
    scaleDown:
      id: 441aed115076313a
      victims: 3
    serial: 1
    time: 2027-01-02T10:22:29.654Z
    timeout: 7200s
    uid: 59e87785-7004-49c2-ae29-176ebefc5919
    waitUntil: 2027-01-02T10:22:32.654Z
    waveSequence: 0
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-c
    namespace: stored-scale-down
    uid: 8f81be36-b79a-4a6f-a146-2baf1f2fb6ce
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  pool: waves
  proofUids:
    - 59e87785-7004-49c2-ae29-176ebefc5919
    - 8f81be36-b79a-4a6f-a146-2baf1f2fb6ce
  queueTime: 2027-01-02T10:22:32.283Z
  requestTime: 2027-01-02T10:22:32.388Z
  requests:
    - count: 2
      firstTime: 2027-01-02T10:22:29.654Z
      kind: MachineSet
      lastTime: 2027-01-02T10:22:33.989Z
      operation: UPDATE
      user: admin
  sequence:
    attempt: 1
    finished: 487
    queued: 231
    started: 251
  startTime: 2027-01-02T10:22:32.388Z
  uid: 59e87785-7004-49c2-ae29-176ebefc5919
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-cancelled-a
  uid: a21757ec-e337-4cb4-95f3-7df82e409eb1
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
    - lastTransitionTime: 2027-01-02T10:22:31.175Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:31.175Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.627Z
  finishTime: 2027-01-02T10:22:33.528Z
  handledCommand: first
  handledRequest: 1
  landedPods: []
  lastRequest:
    afterSequence: 0
    group: MachineSet/stored-scale-down-cancelled/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-cancelled-a
      namespace: stored-scale-down-cancelled
      uid: 03ff3a2d-d00e-4aa2-89f3-433cc70851e5
    scaleDown:
      id: 336c051f4d6dc003
      victims: 1
    serial: 1
    time: 2027-01-02T10:22:29.613Z
    uid: 65dd8c71-9c2d-4508-ac73-6e401f11dffa
    waitUntil: 2027-01-02T10:22:32.613Z
    waveSequence: 0
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-cancelled-a
    namespace: stored-scale-down-cancelled
    uid: 03ff3a2d-d00e-4aa2-89f3-433cc70851e5
  message: a user cancelled it
  origin: Denial
  phase: Cancelled
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:30.586Z
  reason: CancelRequested
  requestTime: 2027-01-02T10:22:30.627Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:29.613Z
      kind: MachineSet
      lastTime: 2027-01-02T10:22:29.613Z
      operation: UPDATE
      user: admin
  sequence:
    attempt: 1
    finished: 449
    queued: 44
    started: 48
  startTime: 2027-01-02T10:22:30.627Z
  uid: 65dd8c71-9c2d-4508-ac73-6e401f11dffa
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-scale-down-failed-a
  uid: 2300b581-5296-4bf3-be0d-2b032fe1b544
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
      uid: cceb7c2e-a504-42a0-985f-88616905520f
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.349Z
      message: ""
      observedGeneration: 1
      reason: Failed
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:34.157Z
      message: "the deadline passed: 1 pod left"
      observedGeneration: 1
      reason: DeadlineExceeded
      status: "True"
      type: Failed
  deadline: 2027-01-02T10:22:34.066Z
  failures: 1
  finishTime: 2027-01-02T10:22:34.157Z
  handledRequest: 1
  landedPods: []
  lastRequest:
    afterSequence: 61
    group: MachineSet/stored-scale-down-failed/workers
    machine:
      apiVersion: cluster.x-k8s.io/v1beta2
      name: stored-scale-down-failed-a
      namespace: stored-scale-down-failed
      uid: 5c0da538-f784-4ade-b8a7-e2eb30b27f3c
    scaleDown:
      id: 4c2afbfbfdece56f
      victims: 1
    serial: 1
    time: 2027-01-02T10:22:31.116Z
    uid: 8a19e63a-aa85-4513-80cf-10f1927d8289
    waitUntil: 2027-01-02T10:22:34.116Z
    waveSequence: 61
  machine:
    apiVersion: cluster.x-k8s.io/v1beta2
    name: stored-scale-down-failed-a
    namespace: stored-scale-down-failed
    uid: 5c0da538-f784-4ade-b8a7-e2eb30b27f3c
  message: "the deadline passed: 1 pod left"
  origin: Denial
  phase: Failed
  podsAtCordon: []
  policyTimeout: 1s
  pool: short-timeout
  queueTime: 2027-01-02T10:22:33.045Z
  reason: DeadlineExceeded
  requestTime: 2027-01-02T10:22:33.066Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:31.116Z
      kind: MachineSet
      lastTime: 2027-01-02T10:22:31.116Z
      operation: UPDATE
      user: admin
  sequence:
    attempt: 1
    finished: 527
    queued: 385
    started: 388
  startTime: 2027-01-02T10:22:33.066Z
  uid: 8a19e63a-aa85-4513-80cf-10f1927d8289
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-surge-1
  uid: e281a981-8ce5-4ab6-8cdc-38477e61b015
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
      name: web-7486c4b54d-878dz
      namespace: stored-surge
      reason: Surging
      uid: da21d61b-704c-4ef3-9df9-d61b9008991a
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:29.823Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:29.823Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:29.820Z
  held: true
  landedPods: []
  message: 1 pod left
  origin: User
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  pool: surge
  queueTime: 2027-01-02T10:22:29.800Z
  sequence:
    attempt: 1
    queued: 1
    started: 2
  startTime: 2027-01-02T10:22:29.820Z
  surgedPods:
    - da21d61b-704c-4ef3-9df9-d61b9008991a
  uid: 50f3e164-df58-497f-85d8-71abc8a80968
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-timed-out-1
  uid: cce6f16c-5c3c-4ecb-a2b6-7265d57a9d76
spec:
  onTimeout: Proceed
  origin: User
  target:
    kind: Node
    name: stored-timed-out-1
  timeout: 1s
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-timed-out-1
      namespace: stored-timed-out
      reason: Unmanaged
      uid: 0ee995a5-be5c-43cf-9a00-e246c5d2b6c7
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.245Z
      message: the deadline passed, and it may be removed as it is
      observedGeneration: 2
      reason: TimedOut
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.070Z
      message: ""
      observedGeneration: 2
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T10:22:31.070Z
  excusedPods:
    - 0ee995a5-be5c-43cf-9a00-e246c5d2b6c7
  finishTime: 2027-01-02T10:22:32.923Z
  held: true
  landedPods: []
  message: the deadline passed, and it may be removed as it is
  origin: User
  outcome: TimedOut
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - 7c551172-d0e5-4aab-903c-e400c0426102
  queueTime: 2027-01-02T10:22:29.942Z
  sequence:
    attempt: 1
    finished: 409
    queued: 8
    started: 20
  startTime: 2027-01-02T10:22:30.070Z
  uid: 7c551172-d0e5-4aab-903c-e400c0426102
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-timed-out-2
  uid: 131e0be3-9ed1-423e-98c6-e22e79cf37a4
spec:
  onTimeout: Proceed
  origin: User
  target:
    kind: Node
    name: stored-timed-out-2
  timeout: 1s
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-timed-out-2
      namespace: stored-timed-out
      reason: Unmanaged
      uid: 05fcbb20-206c-418f-9933-39dfb2479a5f
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.471Z
      message: the deadline passed, and it may be removed as it is
      observedGeneration: 2
      reason: TimedOut
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.081Z
      message: ""
      observedGeneration: 2
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T10:22:31.080Z
  excusedPods:
    - 05fcbb20-206c-418f-9933-39dfb2479a5f
  finishTime: 2027-01-02T10:22:33.185Z
  held: true
  landedPods: []
  message: the deadline passed, and it may be removed as it is
  origin: User
  outcome: TimedOut
  phase: Drained
  podsAtCordon: []
  policyTimeout: 2h
  proofUids:
    - 0b2b6888-c42b-4f82-8bb0-a4067f3506f8
  queueTime: 2027-01-02T10:22:29.981Z
  sequence:
    attempt: 1
    finished: 444
    queued: 14
    started: 24
  startTime: 2027-01-02T10:22:30.080Z
  uid: 0b2b6888-c42b-4f82-8bb0-a4067f3506f8
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-unseen-1
  uid: 9d6af6b7-b580-452f-ace1-7645984b567a
spec:
  origin: Denial
  target:
    kind: Node
    name: stored-unseen-1
status:
  lastRequest:
    afterSequence: 587
    serial: 1
    time: 2027-01-02T10:22:37.736Z
    uid: 9c3bd531-f06e-4915-97c8-06cf24a35368
    waitUntil: 2027-01-02T10:22:40.736Z
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-unseen-2
  uid: ddb3aba1-cb9e-4453-908a-8997e5c8d0bf
spec:
  command:
    action: Cancel
    id: first
  onTimeout: Force
  origin: User
  target:
    kind: Node
    name: stored-unseen-2
  timeout: 10h
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.345Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.345Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2027-01-02T20:22:30.345Z
  finishTime: 2027-01-02T10:22:32.886Z
  handledCommand: first
  landedPods: []
  lastRequest:
    afterSequence: 587
    serial: 1
    time: 2027-01-02T10:22:37.732Z
    uid: 56f14d74-4e36-4478-b935-ea30cdf8ca74
    waitUntil: 2027-01-02T10:22:40.732Z
  message: a user cancelled it
  origin: User
  phase: Cancelled
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:30.183Z
  reason: CancelRequested
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:37.732Z
      kind: Node
      lastTime: 2027-01-02T10:22:37.732Z
      operation: DELETE
      user: admin
  sequence:
    attempt: 1
    finished: 334
    queued: 31
    started: 35
  startTime: 2027-01-02T10:22:30.345Z
  uid: 56f14d74-4e36-4478-b935-ea30cdf8ca74
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: node-stored-unseen-3
  uid: 33bb1d69-ef19-444d-8363-1c8a257b792d
spec:
  command:
    action: Cancel
    id: first
  origin: User
  target:
    kind: Node
    name: stored-unseen-3
status:
  attempt: 1
  blockers:
    - kind: Pod
      message: "No controller would bring it back. Delete it, or set unmanagedPods: Evict."
      name: blocks-stored-unseen-3
      namespace: stored-unseen
      reason: Unmanaged
      uid: b2ed3a81-128d-4af6-b3c7-2af13fa6d437
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:30.346Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.346Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.346Z
  held: true
  landedPods: []
  message: 1 pod left
  origin: User
  phase: Draining
  podsAtCordon: []
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:30.183Z
  sequence:
    attempt: 1
    queued: 32
    started: 36
  startTime: 2027-01-02T10:22:30.346Z
  uid: 9ab34481-5b06-4854-8de7-444e7c25a0fe
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-drained.data-2
  uid: 600dd25b-f04f-4208-9f60-1371c3b477e1
spec:
  origin: Denial
  target:
    kind: Pod
    name: data-2
    namespace: stored-members-drained
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:33.712Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:31.564Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:31.564Z
  exclusion:
    endpoint:
      url: http://127.0.0.1:44857
    nodeId: id-data-2
    scopes:
      - persistent
  finishTime: 2027-01-02T10:22:33.155Z
  handledRequest: 1
  held: true
  lastRequest:
    afterSequence: 5
    generation: 1
    group: StatefulSet/stored-members-drained/data
    scaleDown:
      id: 4b03065c24e8784e
      victims: 1
    serial: 1
    time: 2027-01-02T10:22:30.312Z
    uid: 9ec40830-71ff-4038-b43b-cc9fa88b28c8
    waitUntil: 2027-01-02T10:22:33.312Z
    waveSequence: 5
  message: nothing is left to move
  origin: Denial
  outcome: Complete
  phase: Drained
  policyTimeout: 2h
  proofUids:
    - 08b20031-01a9-4faa-98b2-ae6b3d0fa5ec
  queueTime: 2027-01-02T10:22:31.497Z
  requestTime: 2027-01-02T10:22:31.564Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:30.312Z
      kind: StatefulSet
      lastTime: 2027-01-02T10:22:30.312Z
      operation: UPDATE
      user: admin
  sequence:
    attempt: 1
    finished: 470
    queued: 142
    started: 144
  startTime: 2027-01-02T10:22:31.564Z
  uid: 9ec40830-71ff-4038-b43b-cc9fa88b28c8
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-draining.data-0
  uid: afe5ab81-a441-4a79-a99a-d9b4a8a36aa5
spec:
  origin: User
  target:
    kind: Pod
    name: data-0
    namespace: stored-members-draining
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:34.167Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:34.167Z
      message: ""
      observedGeneration: 1
      reason: Queued
      status: "False"
      type: Failed
  message: its set is held by pod-stored-members-draining.data-2
  origin: User
  phase: Queued
  queueTime: 2027-01-02T10:22:34.160Z
  reason: OtherMember
  sequence:
    attempt: 1
    queued: 528
  uid: 63e934f1-1e41-4746-af67-5b7c5a126e7b
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-draining.data-2
  uid: 69d24411-0d34-4032-af97-5d87e243ae40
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
    - lastTransitionTime: 2027-01-02T10:22:32.568Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:32.568Z
      message: ""
      observedGeneration: 1
      reason: Draining
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:32.568Z
  exclusion:
    endpoint:
      url: http://127.0.0.1:41713
    nodeId: id-data-2
    scopes:
      - persistent
  handledRequest: 1
  held: true
  lastRequest:
    afterSequence: 61
    generation: 1
    group: StatefulSet/stored-members-draining/data
    scaleDown:
      id: c4e220752fd2f3a6
      victims: 1
    serial: 1
    time: 2027-01-02T10:22:31.197Z
    uid: 63e934f1-1e41-4746-af67-5b7c5a126e7b
    waitUntil: 2027-01-02T10:22:34.197Z
    waveSequence: 61
  message: 1 shard (1 MiB) left
  origin: Denial
  phase: Draining
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:32.522Z
  requestTime: 2027-01-02T10:22:32.568Z
  requests:
    - count: 1
      firstTime: 2027-01-02T10:22:31.197Z
      kind: StatefulSet
      lastTime: 2027-01-02T10:22:31.197Z
      operation: UPDATE
      user: admin
  sequence:
    attempt: 1
    queued: 284
    started: 293
  startTime: 2027-01-02T10:22:32.568Z
  uid: 63e934f1-1e41-4746-af67-5b7c5a126e7b
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-ended.data-1
  uid: 57e2acb8-8b93-4733-9fa4-5e90b09d081c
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
    - lastTransitionTime: 2027-01-02T10:22:30.571Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:30.571Z
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:30.570Z
  finishTime: 2027-01-02T10:22:33.680Z
  handledCommand: first
  message: a user cancelled it
  origin: User
  phase: Cancelled
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:30.440Z
  reason: CancelRequested
  sequence:
    attempt: 1
    finished: 469
    queued: 38
    started: 39
  startTime: 2027-01-02T10:22:30.570Z
  uid: 7da101c6-b8e9-4686-a319-222747b751cd
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-ended.data-2
  uid: 2dba1c36-8336-4ca5-8538-9a16a44e6a8a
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
    - lastTransitionTime: 2027-01-02T10:22:34.167Z
      message: ""
      observedGeneration: 1
      reason: Failed
      status: "False"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:35.177Z
      message: "the deadline passed: 1 shard (1 MiB) left"
      observedGeneration: 1
      reason: DeadlineExceeded
      status: "True"
      type: Failed
  deadline: 2027-01-02T10:22:35.167Z
  failures: 1
  finishTime: 2027-01-02T10:22:35.176Z
  message: "the deadline passed: 1 shard (1 MiB) left"
  origin: User
  phase: Failed
  policyTimeout: 2h
  queueTime: 2027-01-02T10:22:34.161Z
  reason: DeadlineExceeded
  sequence:
    attempt: 1
    finished: 587
    queued: 529
    started: 531
  startTime: 2027-01-02T10:22:34.167Z
  uid: 7da101c6-b8e9-4686-a319-222747b751cd
---
apiVersion: draingate.io/v1
kind: Drain
metadata:
  finalizers:
    - draingate.io/undo
  name: pod-stored-members-excluded.data-2
  uid: 97701c74-514f-4b59-9587-b27aa2a84b4f
spec:
  origin: User
  target:
    kind: Pod
    name: data-2
    namespace: stored-members-excluded
status:
  attempt: 1
  conditions:
    - lastTransitionTime: 2027-01-02T10:22:32.899Z
      message: nothing is left to move
      observedGeneration: 1
      reason: Complete
      status: "True"
      type: Drained
    - lastTransitionTime: 2027-01-02T10:22:29.894Z
      message: ""
      observedGeneration: 1
      reason: Drained
      status: "False"
      type: Failed
  deadline: 2027-01-02T12:22:29.893Z
  exclusion:
    endpoint:
      url: http://127.0.0.1:39975
    nodeId: id-data-2
    scopes:
      - persistent
  finishTime: 2027-01-02T10:22:32.355Z
  held: true
  message: nothing is left to move
  origin: User
  outcome: Complete
  phase: Drained
  policyTimeout: 2h
  proofUids:
    - 7785bc45-f9e2-49ac-af08-f44db6974cb9
  queueTime: 2027-01-02T10:22:29.838Z
  sequence:
    attempt: 1
    finished: 338
    queued: 3
    started: 5
  startTime: 2027-01-02T10:22:29.893Z
  uid: 39416cef-e221-45bb-befe-3fa184a00508
