apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: a36fb34058000995
  name: 20270102-1022-038ef7de9d384c74
  uid: 84668975-4634-471d-8dcd-d8daac4c4dee
spec:
  action: Drain
  afterSequence: 0
  count: 1
  firstTime: 2027-01-02T10:22:29.834Z
  lastTime: 2027-01-02T10:22:29.834Z
  message: started the drain of node stored-paused-1
  object:
    kind: Drain
    name: node-stored-paused-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-paused-1
      kind: Node
      name: stored-paused-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: 029005eae25655d6
  name: 20270102-1022-0468b7d7c90e416b
  uid: 0671396b-c0cd-4f2b-a741-d3fb363c662e
spec:
  action: Drain
  afterSequence: 0
  count: 1
  firstTime: 2027-01-02T10:22:29.702Z
  lastTime: 2027-01-02T10:22:29.702Z
  message: started the drain of node stored-surge-1
  object:
    kind: Drain
    name: node-stored-surge-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-surge-1
      kind: Node
      name: stored-surge-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 2be8bf87b620d107
  name: 20270102-1022-11bbf24ad0ee1cb0
  uid: c0f6843e-2fff-4e64-bfc7-59c1ba29674e
spec:
  action: Force
  afterSequence: 160
  count: 1
  endTime: 2027-01-02T10:22:32.995Z
  ending: Drained
  firstTime: 2027-01-02T10:22:31.879Z
  lastTime: 2027-01-02T10:22:31.879Z
  message: "changed the drain of node stored-forced-1 (timeout: 1s, onTimeout: Force)"
  object:
    kind: Drain
    name: node-stored-forced-1
    uid: 8e192166-0db0-48c7-abab-24cf9bae6f8d
  operation: UPDATE
  pods:
    - action: Deleted
      drain: node-stored-forced-1
      name: blocks-stored-forced-1
      namespace: stored-forced
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-forced-1
      ending: Drained
      kind: Node
      name: stored-forced-1
      outcome: Forced
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 5ccbb3089419ceaf
  name: 20270102-1022-11f1c66595665a5f
  uid: 104aac67-ba28-4af9-81d9-d5ef86dcdecc
spec:
  action: Resume
  afterSequence: 307
  count: 1
  endTime: 2027-01-02T10:22:32.873Z
  ending: Done
  firstTime: 2027-01-02T10:22:32.873Z
  lastTime: 2027-01-02T10:22:32.873Z
  message: "ended the pause for: the reason of stored-resumed"
  object:
    kind: DrainPause
    name: stored-resumed
    uid: ce4339de-f903-45ba-97b8-d7619c189a94
  operation: DELETE
  reasons:
    - Resume
  user: admin
  verdict: Observed
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: bd19dff4ba695140
  name: 20270102-1022-134464a0d69abaf4
  uid: df3b6b51-9f06-421d-8271-dcc84d56afe4
spec:
  action: Remove
  afterSequence: 207
  count: 1
  firstTime: 2027-01-02T10:22:32.177Z
  lastTime: 2027-01-02T10:22:32.177Z
  message: "node stored-scale-down-cancelled-a is draining: 1 pod left (deadline 2027-01-02T12:22:30Z). stored-scale-down-cancelled-a is the node of Machine stored-scale-down-cancelled/stored-scale-down-cancelled-a. Blocked by pod stored-scale-down-cancelled/blocks-stored-scale-down-cancelled-a (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-scale-down-cancelled-a"
  object:
    kind: MachineSet
    name: workers
    namespace: stored-scale-down-cancelled
    uid: 12950c1f-5009-49d4-9a97-7df2d145fcd1
  operation: UPDATE
  reasons:
    - Unmanaged
    - NotDrained
  refusals:
    - message: "node stored-scale-down-cancelled-a is draining: 1 pod left (deadline 2027-01-02T12:22:30Z). stored-scale-down-cancelled-a is the node of Machine stored-scale-down-cancelled/stored-scale-down-cancelled-a. Blocked by pod stored-scale-down-cancelled/blocks-stored-scale-down-cancelled-a (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-scale-down-cancelled-a"
      reasons:
        - Unmanaged
        - NotDrained
      time: 2027-01-02T10:22:32.177Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-scale-down-cancelled-a
      ending: Cancelled
      kind: Node
      name: stored-scale-down-cancelled-a
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: b5f8539d5a165ad5
  name: 20270102-1022-1761018b1ae44f0e
  uid: 4d6342b5-2372-40a3-accf-128074899339
spec:
  action: Force
  afterSequence: 0
  count: 1
  endTime: 2027-01-02T10:22:33.185Z
  ending: Drained
  firstTime: 2027-01-02T10:22:29.865Z
  lastTime: 2027-01-02T10:22:29.865Z
  message: "started the drain of node stored-timed-out-2 (onTimeout: Proceed)"
  object:
    kind: Drain
    name: node-stored-timed-out-2
  operation: CREATE
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-timed-out-2
      ending: Drained
      kind: Node
      name: stored-timed-out-2
      outcome: TimedOut
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 66e50525ec1bc801
  name: 20270102-1022-190977fb06ffd1e2
  uid: c71ee217-ab3f-4207-9454-3abd1592f0a7
spec:
  action: Drain
  afterSequence: 470
  count: 1
  endTime: 2027-01-02T10:22:34.272Z
  ending: Drained
  firstTime: 2027-01-02T10:22:33.859Z
  givenReason: patching
  lastTime: 2027-01-02T10:22:33.859Z
  message: "started the drain of node stored-roll-2 (onTimeout: Fail, noRoom: Pace)"
  object:
    kind: Drain
    name: node-stored-roll-2
  operation: CREATE
  pods:
    - action: Evicted
      drain: node-stored-roll-2
      name: web-d6c9b6b99-wlb6j
      namespace: stored-roll
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-roll-2
      ending: Drained
      kind: Node
      name: stored-roll-2
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: d2e4a59aff20e10c
  name: 20270102-1022-1b0fc18ad5056e28
  uid: 87d2fffb-8a70-4d21-98ca-cac9adb106de
spec:
  action: Drain
  afterSequence: 0
  count: 1
  firstTime: 2027-01-02T10:22:29.910Z
  lastTime: 2027-01-02T10:22:29.910Z
  message: started the drain of node stored-unseen-3
  object:
    kind: Drain
    name: node-stored-unseen-3
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-unseen-3
      kind: Node
      name: stored-unseen-3
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: without-drains
    draingate.io/request: 1597f1a6f17caa30
  name: 20270102-1022-1ba2d629bd229b0d
  uid: cda683b2-915f-43e7-ad82-977f12556d3e
spec:
  action: Remove
  afterSequence: 30
  count: 1
  firstTime: 2027-01-02T10:22:30.634Z
  lastTime: 2027-01-02T10:22:30.634Z
  message: "removal rule protected refuses to remove node stored-autoscaler-1: it is protected. Change the rule or the labels that it selects, or break glass."
  object:
    kind: Node
    name: stored-autoscaler-1
    uid: 16871d4a-1c07-48ad-8f83-2faaf156336c
  operation: UPDATE
  reasons:
    - RemovalRule
  refusals:
    - message: "removal rule protected refuses to remove node stored-autoscaler-1: it is protected. Change the rule or the labels that it selects, or break glass."
      reasons:
        - RemovalRule
      time: 2027-01-02T10:22:30.634Z
  user: system:serviceaccount:kube-system:cluster-autoscaler
  verdict: Denied
  victims:
    - drain: node-stored-autoscaler-1
      kind: Node
      name: stored-autoscaler-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 924a0a2476d5dea5
  name: 20270102-1022-1c0ee9ca57041aa6
  uid: 8dcab071-1694-44f5-9e70-55da03035c05
spec:
  action: Drain
  afterSequence: 0
  count: 1
  endTime: 2027-01-02T10:22:32.023Z
  ending: Cancelled
  firstTime: 2027-01-02T10:22:29.794Z
  lastTime: 2027-01-02T10:22:29.794Z
  message: started the drain of node stored-cancelled-1
  object:
    kind: Drain
    name: node-stored-cancelled-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-cancelled-1
      ending: Cancelled
      kind: Node
      name: stored-cancelled-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 0c54596ba3d7e80d
  name: 20270102-1022-1c8a3c215d65d5ce
  uid: 19ac04c4-6d6d-4af7-bb5e-e9424652a40d
spec:
  action: Pause
  afterSequence: 5
  count: 1
  endTime: 2027-01-02T10:22:29.939Z
  ending: Done
  firstTime: 2027-01-02T10:22:29.939Z
  givenReason: the reason of stored-paused-later
  lastTime: 2027-01-02T10:22:29.939Z
  message: paused some nodes from 2027-01-03T10:22:29.448Z until 2027-01-04T10:22:29.448Z
  object:
    kind: DrainPause
    name: stored-paused-later
  operation: CREATE
  reasons:
    - Pause
  user: admin
  verdict: Observed
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 70fa4291a35b9b5c
  name: 20270102-1022-1f3e6b12ec8c8858
  uid: b56b9361-785e-4dcb-86c0-4f7778142e46
spec:
  action: Force
  afterSequence: 5
  count: 1
  endTime: 2027-01-02T10:22:32.520Z
  ending: Cancelled
  firstTime: 2027-01-02T10:22:30.026Z
  lastTime: 2027-01-02T10:22:30.026Z
  message: "started the drain of node stored-earlier-force-1 (timeout: 10h, onTimeout: Force, noRoom: Pace, now: true)"
  object:
    kind: Drain
    name: node-stored-earlier-force-1
  operation: CREATE
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-earlier-force-1
      ending: Cancelled
      kind: Node
      name: stored-earlier-force-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: aeaf3e24a4edb7bb
  name: 20270102-1022-2074ae7accff5728
  uid: a38fff8d-56ad-4f2c-8d0f-515ac91abe00
spec:
  action: Cancel
  afterSequence: 307
  count: 1
  endTime: 2027-01-02T10:22:32.830Z
  ending: Done
  firstTime: 2027-01-02T10:22:32.830Z
  lastTime: 2027-01-02T10:22:32.830Z
  message: cancelled the drain of node stored-scale-down-cancelled-a
  object:
    kind: Drain
    name: node-stored-scale-down-cancelled-a
    uid: a21757ec-e337-4cb4-95f3-7df82e409eb1
  operation: UPDATE
  reasons:
    - Cancel
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-scale-down-cancelled-a
      kind: Node
      name: stored-scale-down-cancelled-a
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: de395a91b0ef9ee2
  name: 20270102-1022-249b577322695962
  uid: a1834c2d-a63f-4b19-a9c7-aaf0d0968305
spec:
  action: Remove
  afterSequence: 531
  count: 2
  firstTime: 2027-01-02T10:22:34.247Z
  lastTime: 2027-01-02T10:22:34.371Z
  message: "node stored-earlier-force-1 is draining: 1 pod left (deadline 2027-01-02T12:22:33Z). Blocked by pod stored-earlier-force/blocks-stored-earlier-force-1 (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-earlier-force-1"
  object:
    kind: Node
    name: stored-earlier-force-1
    uid: b9cf5581-ba5b-4359-b52e-e4555de94507
  operation: DELETE
  reasons:
    - Unmanaged
    - NotDrained
  refusals:
    - message: "node stored-earlier-force-1 is draining: 1 pod left (deadline 2027-01-02T12:22:33Z). Blocked by pod stored-earlier-force/blocks-stored-earlier-force-1 (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-earlier-force-1"
      reasons:
        - Unmanaged
        - NotDrained
      time: 2027-01-02T10:22:34.247Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-earlier-force-1
      kind: Node
      name: stored-earlier-force-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 32b43a64a9c67c91
  name: 20270102-1022-2748d6ec14ff032f
  uid: 71d04fe7-6e41-4006-be5a-c1ee26ddd380
spec:
  action: Remove
  afterSequence: 494
  count: 1
  endTime: 2027-01-02T10:22:34.005Z
  ending: Removed
  firstTime: 2027-01-02T10:22:34.005Z
  givenReason: it is on fire
  lastTime: 2027-01-02T10:22:34.005Z
  message: "break glass: it is on fire"
  object:
    kind: Node
    name: stored-bypassed-1
    uid: 9549a997-e256-4a22-abf5-e73c7470a9ae
  operation: DELETE
  reasons:
    - Bypass
  user: admin
  verdict: Passed
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: ba1e2d3966afcb5d
  name: 20270102-1022-2fe7431c645b8289
  uid: 2551bc3e-df0c-479c-9dcb-a8ee53b7d075
spec:
  action: SetBypass
  afterSequence: 307
  count: 1
  endTime: 2027-01-02T10:22:32.891Z
  ending: Done
  firstTime: 2027-01-02T10:22:32.891Z
  givenReason: it is on fire
  lastTime: 2027-01-02T10:22:32.891Z
  message: set draingate.io/bypass
  object:
    kind: Node
    name: stored-bypassed-1
    uid: 9549a997-e256-4a22-abf5-e73c7470a9ae
  operation: UPDATE
  reasons:
    - SetBypass
  user: admin
  verdict: Observed
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/request: 881cca286ad43aae
  name: 20270102-1022-3396dad5864a7d0e
  uid: 44d89478-f334-4316-aeb5-3b4f448c0dea
spec:
  action: Remove
  afterSequence: 193
  count: 2
  endTime: 2027-01-02T10:22:34.164Z
  endedBy:
    reason: Drained
    user: admin
  ending: Removed
  firstTime: 2027-01-02T10:22:32.067Z
  lastTime: 2027-01-02T10:22:32.268Z
  message: "node stored-removed-1 is draining: 1 pod left (deadline 2027-01-02T12:22:30Z). Run the same command again when the drain has finished. See: draingate status drain/node-stored-removed-1"
  object:
    kind: Node
    name: stored-removed-1
    uid: 1c1942a0-b5fa-4ddf-98f8-d3015ea89b90
  operation: DELETE
  pods:
    - action: Evicted
      drain: node-stored-removed-1
      name: web-74654ddb8d-dmpgt
      namespace: stored-removed
  reasons:
    - NotDrained
  refusals:
    - message: "node stored-removed-1 is draining: 1 pod left (deadline 2027-01-02T12:22:30Z). Run the same command again when the drain has finished. See: draingate status drain/node-stored-removed-1"
      reasons:
        - NotDrained
      time: 2027-01-02T10:22:32.067Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-removed-1
      ending: Removed
      kind: Node
      name: stored-removed-1
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: 7bf41dc2865b6fdd
  name: 20270102-1022-3b141e04c1b4cb1c
  uid: f739c16d-dcba-4374-ba2b-d426655b1c91
spec:
  action: Drain
  afterSequence: 0
  count: 1
  firstTime: 2027-01-02T10:22:29.838Z
  lastTime: 2027-01-02T10:22:29.838Z
  message: started the drain of node stored-notice-1
  object:
    kind: Drain
    name: node-stored-notice-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-notice-1
      kind: Node
      name: stored-notice-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 6cefc8d9c7ecb904
  name: 20270102-1022-405f013c30d75f14
  uid: 778b8d13-fa34-4976-9f31-56141a065109
spec:
  action: Cancel
  afterSequence: 307
  count: 1
  endTime: 2027-01-02T10:22:32.890Z
  ending: Done
  firstTime: 2027-01-02T10:22:32.890Z
  givenReason: patching
  lastTime: 2027-01-02T10:22:32.890Z
  message: put node stored-roll-1 back in service in a roll
  object:
    kind: Drain
    name: node-stored-roll-1
    uid: 4b64c5b8-aa2d-4172-aa98-d05a97ba5e86
  operation: UPDATE
  reasons:
    - Cancel
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-roll-1
      kind: Node
      name: stored-roll-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: a7e70df4725368a7
  name: 20270102-1022-42baeb03100e894e
  uid: d9c27ea4-670d-46db-8b70-57b06029efd6
spec:
  action: Drain
  afterSequence: 0
  count: 1
  firstTime: 2027-01-02T10:22:29.780Z
  lastTime: 2027-01-02T10:22:29.780Z
  message: started the drain of node stored-notice-undone-1
  object:
    kind: Drain
    name: node-stored-notice-undone-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-notice-undone-1
      kind: Node
      name: stored-notice-undone-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: 6f115497a75e3c8a
  name: 20270102-1022-43b393d83a264297
  uid: a06f8761-475a-44d3-a470-8b420d6f7336
spec:
  action: Remove
  afterSequence: 199
  count: 1
  firstTime: 2027-01-02T10:22:32.104Z
  lastTime: 2027-01-02T10:22:32.104Z
  message: "node stored-budget-1 is queued for a drain. Run the same command again when the drain has finished. See: draingate status drain/node-stored-budget-1"
  object:
    kind: Node
    name: stored-budget-1
    uid: ae68e214-5a06-4c86-8ef1-064d8eb7a3fd
  operation: DELETE
  reasons:
    - NotDrained
  refusals:
    - message: "node stored-budget-1 is queued for a drain. Run the same command again when the drain has finished. See: draingate status drain/node-stored-budget-1"
      reasons:
        - NotDrained
      time: 2027-01-02T10:22:32.104Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-budget-1
      kind: Node
      name: stored-budget-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: 323f43b6538f9ce2
  name: 20270102-1022-47e4ca95275f0f5b
  uid: 867985f0-6ce6-44c0-b28d-0d93be5c3936
spec:
  action: Remove
  afterSequence: 293
  count: 1
  firstTime: 2027-01-02T10:22:32.716Z
  lastTime: 2027-01-02T10:22:32.716Z
  message: "node stored-queue-2 is queued for a drain: pool queue allows 1 node at once, held by node-stored-queue-1. The policy's settings for pool queue apply. Run the same command again when the drain has finished. See: draingate status drain/node-stored-queue-2"
  object:
    kind: Node
    name: stored-queue-2
    uid: 5343eb1f-bc32-4044-971c-9c2565957d59
  operation: DELETE
  reasons:
    - MaxUnavailable
    - NotDrained
  refusals:
    - message: "node stored-queue-2 is queued for a drain: pool queue allows 1 node at once, held by node-stored-queue-1. The policy's settings for pool queue apply. Run the same command again when the drain has finished. See: draingate status drain/node-stored-queue-2"
      reasons:
        - MaxUnavailable
        - NotDrained
      time: 2027-01-02T10:22:32.716Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-queue-2
      kind: Node
      name: stored-queue-2
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: fe7ed5b276205cbd
  name: 20270102-1022-49348deb2fd21315
  uid: c1947361-cf8e-432b-b083-5a50905d1a1b
spec:
  action: ChangePolicy
  afterSequence: 0
  count: 1
  endTime: 2027-01-02T10:22:27.047Z
  ending: Done
  firstTime: 2027-01-02T10:22:27.047Z
  lastTime: 2027-01-02T10:22:27.047Z
  message: 'set abandonAfter: "3h"; audit: {"maxRecords":5000,"retention":"720h"}; autoDrain: true; countUnavailable: true; deadNodeAfter: "4m"; emptyDirPods: "Block"; evictionSlots: 3; excludeFromLoadBalancers: "AtCordon"; exempt: {"groups":["installers"],"users":["installer"]}; maxNotice: "20m"; maxUnavailable: "100%"; mode: "Enforce"; noRoom: "Warn"; nodeBoundPods: "Block"; onTimeout: "Fail"; podRules: [{"action":"Skip","namespaces":["stored-rules"],"order":10,"selector":{"matchExpressions":[{"key":"retired","operator":"NotIn","values":["true"]}],"matchLabels":{"app":"agent"}}},{"action":"Wait","annotations":{"example.com/long":"true"},"maxWait":"30m","ownerKinds":["Job"]}]; pools: [{"deadNodeAfter":"4m","emptyDirPods":"Block","evictionSlots":3,"excludeFromLoadBalancers":"AtCordon","maxNotice":"20m","maxUnavailable":1,"mode":"Enforce","name":"queue","noRoom":"Warn","nodeBoundPods":"Block","nodeSelector":{"matchExpressions":[{"key":"retired","operator":"NotIn","values":["true"…; removalRules: [{"name":"protected","nodeSelector":{"matchExpressions":[{"key":"retired","operator":"NotIn","values":["true"]}],"matchLabels":{"rule":"protected"}},"protect":true},{"minNodes":1,"name":"minimum","nodeSelector":{"matchExpressions":[{"key":"retired","operator":"NotIn","values":["true"]}],"matchLabel…; retention: "72h"; statefulSets: [{"namespace":"stored-members-draining","opensearch":{"url":"http://127.0.0.1:41713"}},{"namespace":"stored-members-drained","opensearch":{"url":"http://127.0.0.1:44857"}},{"namespace":"stored-members-excluded","opensearch":{"url":"http://127.0.0.1:39975"}},{"namespace":"stored-members-ended","open…'
  object:
    kind: DrainPolicy
    name: default
  operation: CREATE
  reasons:
    - ChangePolicy
  user: admin
  verdict: Observed
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 0a00fbbbf6db1979
  name: 20270102-1022-6240348c4bd9895b
  uid: bee70f6a-e3a5-4976-bd8e-e6cecfc255f7
spec:
  action: Pause
  afterSequence: 199
  count: 1
  endTime: 2027-01-02T10:22:32.208Z
  ending: Done
  firstTime: 2027-01-02T10:22:32.208Z
  givenReason: the reason of stored-resumed
  lastTime: 2027-01-02T10:22:32.208Z
  message: paused some nodes with no end set
  object:
    kind: DrainPause
    name: stored-resumed
  operation: CREATE
  reasons:
    - Pause
  user: admin
  verdict: Observed
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 9eeaccb99b20b3e6
  name: 20270102-1022-628b1c83a64f20a6
  uid: c0dc65e2-8ca7-439f-86c9-eb223797771e
spec:
  action: Drain
  afterSequence: 0
  count: 1
  endTime: 2027-01-02T10:22:31.692Z
  ending: Drained
  firstTime: 2027-01-02T10:22:29.832Z
  lastTime: 2027-01-02T10:22:29.832Z
  message: started the drain of node stored-drained-3
  object:
    kind: Drain
    name: node-stored-drained-3
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-drained-3
      ending: Drained
      kind: Node
      name: stored-drained-3
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: cbfd0252e637532d
  name: 20270102-1022-6f6fa51cd636db15
  uid: 546990b2-3231-4d05-983d-df6d3e5fd7b0
spec:
  action: Drain
  afterSequence: 30
  count: 1
  endTime: 2027-01-02T10:22:31.766Z
  ending: Drained
  firstTime: 2027-01-02T10:22:30.461Z
  givenReason: patching
  lastTime: 2027-01-02T10:22:30.461Z
  message: "started the drain of node stored-roll-1 (onTimeout: Fail, noRoom: Pace)"
  object:
    kind: Drain
    name: node-stored-roll-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-roll-1
      ending: Drained
      kind: Node
      name: stored-roll-1
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 10a54dd2c96bea20
  name: 20270102-1022-7314201185f0c502
  uid: 41101b70-39e8-4f7e-a260-0fd79365ab4e
spec:
  action: Drain
  afterSequence: 0
  count: 1
  endTime: 2027-01-02T10:22:33.680Z
  ending: Cancelled
  firstTime: 2027-01-02T10:22:29.750Z
  lastTime: 2027-01-02T10:22:29.750Z
  message: started the drain of member stored-members-ended/data-1
  object:
    kind: Drain
    name: pod-stored-members-ended.data-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: pod-stored-members-ended.data-1
      ending: Cancelled
      kind: Pod
      name: data-1
      namespace: stored-members-ended
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 611e0c9299306ba1
  name: 20270102-1022-793b2643b711c3e6
  uid: 55fe481f-cee8-423b-81dd-c4913cfd9b17
spec:
  action: Pause
  afterSequence: 383
  count: 1
  endTime: 2027-01-02T10:22:33.191Z
  ending: Done
  firstTime: 2027-01-02T10:22:33.191Z
  givenReason: the reason of stored-paused
  lastTime: 2027-01-02T10:22:33.191Z
  message: paused some nodes until 2027-01-02T16:22:33.101Z
  object:
    kind: DrainPause
    name: stored-paused
  operation: CREATE
  reasons:
    - Pause
  user: admin
  verdict: Observed
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/request: 295b393970869a82
  name: 20270102-1022-86e171b204953271
  uid: 3efab021-160d-4598-8d3a-b87504972abb
spec:
  action: Remove
  afterSequence: 106
  count: 1
  endTime: 2027-01-02T10:22:31.452Z
  ending: Removed
  firstTime: 2027-01-02T10:22:31.452Z
  lastTime: 2027-01-02T10:22:31.452Z
  message: "drained: node stored-rate-1 (Complete)"
  object:
    kind: Node
    name: stored-rate-1
    uid: 3fbc17ce-39c9-4b33-ae4a-f7d8db0d4ac3
  operation: DELETE
  reasons:
    - Drained
  user: admin
  verdict: Allowed
  victims:
    - drain: node-stored-rate-1
      ending: Removed
      kind: Node
      name: stored-rate-1
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 8b7a4376d30f397a
  name: 20270102-1022-8794561165718c84
  uid: ae5fc4fe-6814-4ee3-b2fa-315960b062a0
spec:
  action: Drain
  afterSequence: 494
  count: 1
  endTime: 2027-01-02T10:22:35.176Z
  ending: Failed
  firstTime: 2027-01-02T10:22:34.105Z
  lastTime: 2027-01-02T10:22:34.105Z
  message: "started the drain of member stored-members-ended/data-2 (timeout: 1s)"
  object:
    kind: Drain
    name: pod-stored-members-ended.data-2
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: pod-stored-members-ended.data-2
      ending: Failed
      kind: Pod
      name: data-2
      namespace: stored-members-ended
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 1d6d69840d2b2cfa
  name: 20270102-1022-87fd3748433074e6
  uid: 9d5500be-f45b-4894-b05c-45d9155d5c40
spec:
  action: Drain
  afterSequence: 0
  count: 1
  endTime: 2027-01-02T10:22:31.748Z
  ending: Drained
  firstTime: 2027-01-02T10:22:29.864Z
  lastTime: 2027-01-02T10:22:29.864Z
  message: started the drain of node stored-dead-1
  object:
    kind: Drain
    name: node-stored-dead-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-dead-1
      ending: Drained
      kind: Node
      name: stored-dead-1
      outcome: NodeDead
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 02aa8e571976d046
  name: 20270102-1022-8c5c882a2e96eb78
  uid: abd51b07-ba11-49dc-9250-579824036ee2
spec:
  action: Drain
  afterSequence: 5
  count: 1
  endTime: 2027-01-02T10:22:31.689Z
  ending: Drained
  firstTime: 2027-01-02T10:22:29.927Z
  lastTime: 2027-01-02T10:22:29.927Z
  message: started the drain of node stored-drained-1
  object:
    kind: Drain
    name: node-stored-drained-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-drained-1
      ending: Drained
      kind: Node
      name: stored-drained-1
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 5e74dd4e49210efe
  name: 20270102-1022-9c5d665597ec7b92
  uid: 8566694f-64b6-43ea-89f0-609163007475
spec:
  action: Drain
  afterSequence: 0
  count: 1
  endTime: 2027-01-02T10:22:32.355Z
  ending: Drained
  firstTime: 2027-01-02T10:22:29.565Z
  lastTime: 2027-01-02T10:22:29.565Z
  message: started the drain of member stored-members-excluded/data-2
  object:
    kind: Drain
    name: pod-stored-members-excluded.data-2
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: pod-stored-members-excluded.data-2
      ending: Drained
      kind: Pod
      name: data-2
      namespace: stored-members-excluded
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: 13353893d9fd3033
  name: 20270102-1022-9c82d0b7ccd644a7
  uid: d6b3d3b5-cc75-4fc8-bb15-8be7f569c5fe
spec:
  action: Force
  afterSequence: 0
  count: 1
  firstTime: 2027-01-02T10:22:29.741Z
  givenReason: the disk is failing
  lastTime: 2027-01-02T10:22:29.741Z
  message: "started the drain of node stored-choices-1 (timeout: 10h, onTimeout: Proceed, noRoom: Pace, now: true)"
  object:
    kind: Drain
    name: node-stored-choices-1
  operation: CREATE
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-choices-1
      kind: Node
      name: stored-choices-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: b07e421489d43b7e
  name: 20270102-1022-9d0f5741f0c45794
  uid: ff315e65-f5ae-42b5-986b-e8f2a6f311ac
spec:
  action: Remove
  afterSequence: 106
  count: 1
  firstTime: 2027-01-02T10:22:31.285Z
  lastTime: 2027-01-02T10:22:31.285Z
  message: "node stored-failed-1 is queued for a drain. The policy's settings for pool short-timeout apply. Run the same command again when the drain has finished. See: draingate status drain/node-stored-failed-1"
  object:
    kind: Node
    name: stored-failed-1
    uid: 67ed22e0-3396-416f-9917-bc6cf666f12d
  operation: DELETE
  reasons:
    - NotDrained
  refusals:
    - message: "node stored-failed-1 is queued for a drain. The policy's settings for pool short-timeout apply. Run the same command again when the drain has finished. See: draingate status drain/node-stored-failed-1"
      reasons:
        - NotDrained
      time: 2027-01-02T10:22:31.285Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-failed-1
      ending: Failed
      kind: Node
      name: stored-failed-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: f78455623799969c
  name: 20270102-1022-9ede993f4d1781cb
  uid: 5a893ce3-5b80-426f-b59e-7ae77eb5ea15
spec:
  action: Remove
  afterSequence: 160
  count: 2
  firstTime: 2027-01-02T10:22:31.917Z
  lastTime: 2027-01-02T10:22:31.987Z
  message: "node stored-queue-1 is draining: 1 pod left (deadline 2027-01-02T12:22:30Z). The policy's settings for pool queue apply. Blocked by pod stored-queue/blocks-stored-queue-1 (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-queue-1"
  object:
    kind: Node
    name: stored-queue-1
    uid: 66106e73-ff3b-41e9-9524-e16bd5d910e4
  operation: DELETE
  reasons:
    - Unmanaged
    - NotDrained
  refusals:
    - message: "node stored-queue-1 is draining: 1 pod left (deadline 2027-01-02T12:22:30Z). The policy's settings for pool queue apply. Blocked by pod stored-queue/blocks-stored-queue-1 (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-queue-1"
      reasons:
        - Unmanaged
        - NotDrained
      time: 2027-01-02T10:22:31.917Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-queue-1
      kind: Node
      name: stored-queue-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 4edf6d3b9a403d91
  name: 20270102-1022-a03416e0cb3b00cf
  uid: c4e5e3c9-bcac-4f53-a8cb-bd801a075e76
spec:
  action: Cancel
  afterSequence: 144
  count: 1
  endTime: 2027-01-02T10:22:31.759Z
  ending: Done
  firstTime: 2027-01-02T10:22:31.759Z
  lastTime: 2027-01-02T10:22:31.759Z
  message: cancelled the drain of node stored-cancelled-1
  object:
    kind: Drain
    name: node-stored-cancelled-1
    uid: 69708214-3fa4-407e-bd36-2fe571efadb7
  operation: UPDATE
  reasons:
    - Cancel
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-cancelled-1
      kind: Node
      name: stored-cancelled-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 43fd9d178c821e1f
  name: 20270102-1022-a4b3e3769fca0db5
  uid: b4a86662-76b5-4bc2-bb8f-40ae9f856a3b
spec:
  action: Cancel
  afterSequence: 225
  count: 1
  endTime: 2027-01-02T10:22:32.339Z
  ending: Done
  firstTime: 2027-01-02T10:22:32.339Z
  lastTime: 2027-01-02T10:22:32.339Z
  message: cancelled the drain of node stored-unseen-2
  object:
    kind: Drain
    name: node-stored-unseen-2
    uid: ddb3aba1-cb9e-4453-908a-8997e5c8d0bf
  operation: UPDATE
  reasons:
    - Cancel
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-unseen-2
      kind: Node
      name: stored-unseen-2
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 2d461480708d68c3
  name: 20270102-1022-abbe1d46f04b1615
  uid: acb38b61-a2cc-4817-acd5-270cd4e1112d
spec:
  action: Drain
  afterSequence: 4
  count: 1
  endTime: 2027-01-02T10:22:31.706Z
  ending: Drained
  firstTime: 2027-01-02T10:22:29.897Z
  lastTime: 2027-01-02T10:22:29.897Z
  message: started the drain of node stored-drained-2
  object:
    kind: Drain
    name: node-stored-drained-2
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-drained-2
      ending: Drained
      kind: Node
      name: stored-drained-2
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 6ddf8f534a17f8bb
  name: 20270102-1022-ac8d766fce4964b2
  uid: 0ad25def-4b9c-4b2a-ab36-4c3b04250623
spec:
  action: Force
  afterSequence: 207
  count: 1
  endTime: 2027-01-02T10:22:32.923Z
  ending: Drained
  firstTime: 2027-01-02T10:22:32.241Z
  lastTime: 2027-01-02T10:22:32.241Z
  message: "changed the drain of node stored-timed-out-1 (timeout: 1s, onTimeout: Proceed)"
  object:
    kind: Drain
    name: node-stored-timed-out-1
    uid: cce6f16c-5c3c-4ecb-a2b6-7265d57a9d76
  operation: UPDATE
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-timed-out-1
      ending: Drained
      kind: Node
      name: stored-timed-out-1
      outcome: TimedOut
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: eb1bfb2ec598721f
  name: 20270102-1022-af745d5f25b686a9
  uid: dd4d9b1b-82f4-4d44-aea3-da28a4178ed3
spec:
  action: Cancel
  afterSequence: 144
  count: 1
  endTime: 2027-01-02T10:22:31.769Z
  ending: Done
  firstTime: 2027-01-02T10:22:31.769Z
  lastTime: 2027-01-02T10:22:31.769Z
  message: cancelled the drain of node stored-earlier-force-1
  object:
    kind: Drain
    name: node-stored-earlier-force-1
    uid: a6b22aae-4f22-48b7-9bda-ff93af9e567d
  operation: UPDATE
  reasons:
    - Cancel
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-earlier-force-1
      kind: Node
      name: stored-earlier-force-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: 26df5e9ac65144f6
  name: 20270102-1022-af8c4b055d6839dc
  uid: 345da8d1-b351-4582-bd01-3b6a73ff43cb
spec:
  action: Remove
  afterSequence: 409
  count: 1
  firstTime: 2027-01-02T10:22:33.367Z
  lastTime: 2027-01-02T10:22:33.367Z
  message: "node stored-pinned-a is draining: 1 pod left (deadline 2027-01-02T12:22:32Z). stored-pinned-a is the node of Machine stored-pinned/stored-pinned-a. Blocked by pod stored-pinned/blocks-stored-pinned-a (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-pinned-a"
  object:
    kind: MachineSet
    name: workers
    namespace: stored-pinned
    uid: 0424bdbe-e25d-4487-859e-22920e92107f
  operation: UPDATE
  reasons:
    - Unmanaged
    - NotDrained
  refusals:
    - message: "node stored-pinned-a is draining: 1 pod left (deadline 2027-01-02T12:22:32Z). stored-pinned-a is the node of Machine stored-pinned/stored-pinned-a. Blocked by pod stored-pinned/blocks-stored-pinned-a (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-pinned-a"
      reasons:
        - Unmanaged
        - NotDrained
      time: 2027-01-02T10:22:33.367Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-pinned-a
      kind: Node
      name: stored-pinned-a
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: a46a70aa0a096441
  name: 20270102-1022-afc749e63170110b
  uid: 57cb19cc-924c-4ffe-a266-a6d30db91ea0
spec:
  action: Force
  afterSequence: 5
  count: 1
  endTime: 2027-01-02T10:22:32.886Z
  ending: Cancelled
  firstTime: 2027-01-02T10:22:29.993Z
  lastTime: 2027-01-02T10:22:29.993Z
  message: "started the drain of node stored-unseen-2 (timeout: 10h, onTimeout: Force)"
  object:
    kind: Drain
    name: node-stored-unseen-2
  operation: CREATE
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-unseen-2
      ending: Cancelled
      kind: Node
      name: stored-unseen-2
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 9ef719f44280c3e4
  name: 20270102-1022-b59f6915d16b56f7
  uid: 3456989e-dd89-4532-aa73-c6528b774259
spec:
  action: Force
  afterSequence: 0
  count: 1
  endTime: 2027-01-02T10:22:32.923Z
  ending: Drained
  firstTime: 2027-01-02T10:22:29.863Z
  lastTime: 2027-01-02T10:22:29.863Z
  message: "started the drain of node stored-timed-out-1 (onTimeout: Proceed)"
  object:
    kind: Drain
    name: node-stored-timed-out-1
  operation: CREATE
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-timed-out-1
      ending: Drained
      kind: Node
      name: stored-timed-out-1
      outcome: TimedOut
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: f2c43b98770ae560
  name: 20270102-1022-b727015fb0ddd98b
  uid: cf4377c7-4f37-4d82-8b44-4d90c2584ad7
spec:
  action: Remove
  afterSequence: 470
  count: 1
  firstTime: 2027-01-02T10:22:33.814Z
  lastTime: 2027-01-02T10:22:33.814Z
  message: "node stored-scale-down-failed-a is draining: 1 pod left (deadline 2027-01-02T10:22:34Z). stored-scale-down-failed-a is the node of Machine stored-scale-down-failed/stored-scale-down-failed-a. The policy's settings for pool short-timeout apply. Blocked by pod stored-scale-down-failed/blocks-stored-scale-down-failed-a (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-scale-down-failed-a"
  object:
    kind: MachineSet
    name: workers
    namespace: stored-scale-down-failed
    uid: 900cd205-2f78-4140-bf71-5936d8f9347a
  operation: UPDATE
  reasons:
    - Unmanaged
    - NotDrained
  refusals:
    - message: "node stored-scale-down-failed-a is draining: 1 pod left (deadline 2027-01-02T10:22:34Z). stored-scale-down-failed-a is the node of Machine stored-scale-down-failed/stored-scale-down-failed-a. The policy's settings for pool short-timeout apply. Blocked by pod stored-scale-down-failed/blocks-stored-scale-down-failed-a (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status drain/node-stored-scale-down-failed-a"
      reasons:
        - Unmanaged
        - NotDrained
      time: 2027-01-02T10:22:33.814Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-scale-down-failed-a
      kind: Node
      name: stored-scale-down-failed-a
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: 642221d81ff95dbf
  name: 20270102-1022-c3c97c6005bcb72f
  uid: 21814523-2b8f-4ab6-98ee-bbaad278dbee
spec:
  action: Remove
  afterSequence: 401
  count: 2
  firstTime: 2027-01-02T10:22:33.282Z
  lastTime: 2027-01-02T10:22:34.625Z
  message: "1 of 3 drained. node stored-scale-down-b is draining: 1 pod left (deadline 2027-01-02T12:22:34Z). node stored-scale-down-a is queued for a drain: pool waves allows 1 node at once, held by node-stored-scale-down-b, node-stored-scale-down-c. stored-scale-down-b is the node of Machine stored-scale-down/stored-scale-down-b; stored-scale-down-a is the node of Machine stored-scale-down/stored-scale-down-a. The policy's settings for pool waves apply. Blocked by pod stored-scale-down/blocks-stored-scale-down-b (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status"
  object:
    kind: MachineSet
    name: workers
    namespace: stored-scale-down
    uid: 4b528f98-f6be-499f-bace-8b7616179400
  operation: UPDATE
  reasons:
    - Unmanaged
    - MaxUnavailable
    - NotDrained
  refusals:
    - message: "0 of 3 drained. node stored-scale-down-c is draining: 1 pod left (deadline 2027-01-02T12:22:32Z). node stored-scale-down-a is queued for a drain: pool waves allows 1 node at once, held by node-stored-scale-down-c. node stored-scale-down-b is queued for a drain: pool waves allows 1 node at once, held by node-stored-scale-down-c. stored-scale-down-c is the node of Machine stored-scale-down/stored-scale-down-c; stored-scale-down-a is the node of Machine stored-scale-down/stored-scale-down-a; stored-scale-down-b is the node of Machine stored-scale-down/stored-scale-down-b. The policy's settings for pool waves apply. Blocked by pod stored-scale-down/blocks-stored-scale-down-c (Unmanaged): No controller would bring it back. Delete it, or set unmanagedPods: Evict. Run the same command again when the drain has finished. See: draingate status"
      reasons:
        - Unmanaged
        - MaxUnavailable
        - NotDrained
      time: 2027-01-02T10:22:33.282Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-scale-down-a
      kind: Node
      name: stored-scale-down-a
    - drain: node-stored-scale-down-b
      kind: Node
      name: stored-scale-down-b
    - drain: node-stored-scale-down-c
      kind: Node
      name: stored-scale-down-c
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: cbd3d28a87b8da29
  name: 20270102-1022-c5b4431c80176715
  uid: 845ef6d7-ce57-43eb-9758-aa2463f15cdc
spec:
  action: Drain
  afterSequence: 5
  count: 1
  firstTime: 2027-01-02T10:22:29.929Z
  lastTime: 2027-01-02T10:22:29.929Z
  message: started the drain of node stored-resumed-1
  object:
    kind: Drain
    name: node-stored-resumed-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-resumed-1
      kind: Node
      name: stored-resumed-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/request: 32b43a64a9c67c91
  name: 20270102-1022-d6b8d05cab619235
  uid: f367e699-5a00-413d-994a-75d7c9c64526
spec:
  action: Remove
  afterSequence: 179
  count: 1
  endTime: 2027-01-02T10:22:34.005Z
  endedBy:
    givenReason: it is on fire
    reason: Bypass
    user: admin
  ending: Removed
  firstTime: 2027-01-02T10:22:32.035Z
  lastTime: 2027-01-02T10:22:32.035Z
  message: "node stored-bypassed-1 is queued for a drain. Run the same command again when the drain has finished. See: draingate status drain/node-stored-bypassed-1"
  object:
    kind: Node
    name: stored-bypassed-1
    uid: 9549a997-e256-4a22-abf5-e73c7470a9ae
  operation: DELETE
  reasons:
    - NotDrained
  refusals:
    - message: "node stored-bypassed-1 is queued for a drain. Run the same command again when the drain has finished. See: draingate status drain/node-stored-bypassed-1"
      reasons:
        - NotDrained
      time: 2027-01-02T10:22:32.035Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-bypassed-1
      ending: Removed
      kind: Node
      name: stored-bypassed-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: aeaafcd4877f8291
  name: 20270102-1022-d80b8dd659bc76ec
  uid: 4d1aa2e9-c58e-4575-a331-e22d1943beee
spec:
  action: Force
  afterSequence: 4
  count: 1
  endTime: 2027-01-02T10:22:32.995Z
  ending: Drained
  firstTime: 2027-01-02T10:22:29.896Z
  lastTime: 2027-01-02T10:22:29.896Z
  message: "started the drain of node stored-forced-1 (onTimeout: Force)"
  object:
    kind: Drain
    name: node-stored-forced-1
  operation: CREATE
  pods:
    - action: Deleted
      drain: node-stored-forced-1
      name: blocks-stored-forced-1
      namespace: stored-forced
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-forced-1
      ending: Drained
      kind: Node
      name: stored-forced-1
      outcome: Forced
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: 4fca515d4809a878
  name: 20270102-1022-d8d96874553726a3
  uid: 1934f44f-e391-4042-bbb6-9ac33794aaa5
spec:
  action: Remove
  afterSequence: 469
  count: 1
  firstTime: 2027-01-02T10:22:33.704Z
  lastTime: 2027-01-02T10:22:33.704Z
  message: "member stored-members-drained/data-2 is draining: starting (deadline 2027-01-02T12:22:31Z). Run the same command again when the drain has finished. See: draingate status drain/pod-stored-members-drained.data-2"
  object:
    kind: StatefulSet
    name: data
    namespace: stored-members-drained
    uid: 9ec40830-71ff-4038-b43b-cc9fa88b28c8
  operation: UPDATE
  reasons:
    - NotDrained
  refusals:
    - message: "member stored-members-drained/data-2 is draining: starting (deadline 2027-01-02T12:22:31Z). Run the same command again when the drain has finished. See: draingate status drain/pod-stored-members-drained.data-2"
      reasons:
        - NotDrained
      time: 2027-01-02T10:22:33.704Z
  user: admin
  verdict: Denied
  victims:
    - drain: pod-stored-members-drained.data-2
      kind: Pod
      name: data-2
      namespace: stored-members-drained
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: e29098fcfcf4d88d
  name: 20270102-1022-defdc65d519d831c
  uid: bb65c0a8-a36d-4736-92cd-881a23490cf5
spec:
  action: Drain
  afterSequence: 144
  count: 1
  endTime: 2027-01-02T10:22:32.541Z
  ending: Drained
  firstTime: 2027-01-02T10:22:31.770Z
  lastTime: 2027-01-02T10:22:31.770Z
  message: "started the drain of node stored-reboot-1 (onTimeout: Fail, noRoom: Pace)"
  object:
    kind: Drain
    name: node-stored-reboot-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-reboot-1
      ending: Drained
      kind: Node
      name: stored-reboot-1
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: fc4185d358ae3de4
  name: 20270102-1022-e16571793cb14d6a
  uid: 95689134-91b0-4fda-8667-ec6db63c755a
spec:
  action: Force
  afterSequence: 225
  count: 1
  endTime: 2027-01-02T10:22:33.185Z
  ending: Drained
  firstTime: 2027-01-02T10:22:32.346Z
  lastTime: 2027-01-02T10:22:32.346Z
  message: "changed the drain of node stored-timed-out-2 (timeout: 1s, onTimeout: Proceed)"
  object:
    kind: Drain
    name: node-stored-timed-out-2
    uid: 131e0be3-9ed1-423e-98c6-e22e79cf37a4
  operation: UPDATE
  reasons:
    - Force
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-timed-out-2
      ending: Drained
      kind: Node
      name: stored-timed-out-2
      outcome: TimedOut
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: 149d78c8e41041f1
  name: 20270102-1022-e371d5f9a2402b31
  uid: c2cb8b9f-3e5c-48c0-91b0-2319c4961831
spec:
  action: Remove
  afterSequence: 494
  count: 1
  firstTime: 2027-01-02T10:22:34.036Z
  lastTime: 2027-01-02T10:22:34.036Z
  message: "member stored-members-draining/data-2 is draining: 1 shard (1 MiB) left (deadline 2027-01-02T12:22:32Z). Blocked by pod stored-members-draining/data-2 (DataRemaining): It holds 1 shard, moving ones included. Wait for OpenSearch to move them to other members. Run the same command again when the drain has finished. See: draingate status drain/pod-stored-members-draining.data-2"
  object:
    kind: StatefulSet
    name: data
    namespace: stored-members-draining
    uid: 63e934f1-1e41-4746-af67-5b7c5a126e7b
  operation: UPDATE
  reasons:
    - DataRemaining
    - NotDrained
  refusals:
    - message: "member stored-members-draining/data-2 is draining: 1 shard (1 MiB) left (deadline 2027-01-02T12:22:32Z). Blocked by pod stored-members-draining/data-2 (DataRemaining): It holds 1 shard, moving ones included. Wait for OpenSearch to move them to other members. Run the same command again when the drain has finished. See: draingate status drain/pod-stored-members-draining.data-2"
      reasons:
        - DataRemaining
        - NotDrained
      time: 2027-01-02T10:22:34.036Z
  user: admin
  verdict: Denied
  victims:
    - drain: pod-stored-members-draining.data-2
      kind: Pod
      name: data-2
      namespace: stored-members-draining
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 37e7ee5e0e99456a
  name: 20270102-1022-e7de262be1a344a5
  uid: 9bf2832a-e175-4e19-afa8-48a754575be7
spec:
  action: Cancel
  afterSequence: 587
  count: 1
  endTime: 2027-01-02T10:22:37.735Z
  ending: Done
  firstTime: 2027-01-02T10:22:37.735Z
  lastTime: 2027-01-02T10:22:37.735Z
  message: cancelled the drain of node stored-unseen-3
  object:
    kind: Drain
    name: node-stored-unseen-3
    uid: 33bb1d69-ef19-444d-8363-1c8a257b792d
  operation: UPDATE
  reasons:
    - Cancel
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-unseen-3
      kind: Node
      name: stored-unseen-3
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/request: 46ae6cd3d9139d7c
  name: 20270102-1022-f13b69b16e846560
  uid: c8bcca52-7105-4042-98fd-b879a9e0ef4a
spec:
  action: Remove
  afterSequence: 160
  count: 2
  endTime: 2027-01-02T10:22:31.777Z
  ending: Removed
  firstTime: 2027-01-02T10:22:31.777Z
  lastTime: 2027-01-02T10:22:32.747Z
  message: "drained: node stored-gone-1 (Complete)"
  object:
    kind: Node
    name: stored-gone-1
    uid: b1083616-b0c8-429b-90e3-ef02158d016a
  operation: DELETE
  reasons:
    - Drained
  user: admin
  verdict: Allowed
  victims:
    - drain: node-stored-gone-1
      ending: Removed
      kind: Node
      name: stored-gone-1
      outcome: Complete
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: f919dda2b8dcdba1
  name: 20270102-1022-f616bec771be1111
  uid: 8e98d94d-496f-4e04-b127-b81ce8d7978f
spec:
  action: Drain
  afterSequence: 494
  count: 1
  firstTime: 2027-01-02T10:22:34.106Z
  lastTime: 2027-01-02T10:22:34.106Z
  message: started the drain of member stored-members-draining/data-0
  object:
    kind: Drain
    name: pod-stored-members-draining.data-0
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: pod-stored-members-draining.data-0
      kind: Pod
      name: data-0
      namespace: stored-members-draining
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/override: "true"
    draingate.io/request: 1fd6b9b9b61d0e45
  name: 20270102-1022-f697fd2457200bc1
  uid: a2b18125-26a4-4c59-b4a0-b97a624db0ed
spec:
  action: Drain
  afterSequence: 160
  count: 1
  firstTime: 2027-01-02T10:22:31.872Z
  lastTime: 2027-01-02T10:22:31.872Z
  message: started the drain of node stored-paused-queued-1
  object:
    kind: Drain
    name: node-stored-paused-queued-1
  operation: CREATE
  reasons:
    - Drain
  user: admin
  verdict: Observed
  victims:
    - drain: node-stored-paused-queued-1
      kind: Node
      name: stored-paused-queued-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/open: with-drains
    draingate.io/request: 3d19da2d24c82157
  name: 20270102-1022-f961f0b8ca829115
  uid: 1f3b13e3-f6ef-46c3-b55f-3934bb48aaf3
spec:
  action: Remove
  afterSequence: 179
  count: 1
  firstTime: 2027-01-02T10:22:32.037Z
  lastTime: 2027-01-02T10:22:32.037Z
  message: "node stored-minimum-1 is queued for a drain. Run the same command again when the drain has finished. See: draingate status drain/node-stored-minimum-1"
  object:
    kind: Node
    name: stored-minimum-1
    uid: ac0df10d-4c82-40b4-96a5-2dff867a5b98
  operation: DELETE
  reasons:
    - NotDrained
  refusals:
    - message: "node stored-minimum-1 is queued for a drain. Run the same command again when the drain has finished. See: draingate status drain/node-stored-minimum-1"
      reasons:
        - NotDrained
      time: 2027-01-02T10:22:32.037Z
  user: admin
  verdict: Denied
  victims:
    - drain: node-stored-minimum-1
      kind: Node
      name: stored-minimum-1
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 214c9029c0798ba4
  name: 20270102-1022-fd6daa48c2db5d6b
  uid: 8e86ff7f-f671-41ce-ace8-a6f95f1f0780
spec:
  action: Cancel
  afterSequence: 383
  count: 2
  endTime: 2027-01-02T10:22:33.110Z
  ending: Done
  firstTime: 2027-01-02T10:22:33.110Z
  lastTime: 2027-01-02T10:22:33.332Z
  message: cancelled the drain of member stored-members-ended/data-1
  object:
    kind: Drain
    name: pod-stored-members-ended.data-1
    uid: 57e2acb8-8b93-4733-9fa4-5e90b09d081c
  operation: UPDATE
  reasons:
    - Cancel
  user: admin
  verdict: Observed
  victims:
    - drain: pod-stored-members-ended.data-1
      kind: Pod
      name: data-1
      namespace: stored-members-ended
---
apiVersion: draingate.io/v1
kind: AuditRecord
metadata:
  labels:
    draingate.io/override: "true"
    draingate.io/request: 2486a659143d584d
  name: 20270102-1022-ff14a4db941080a4
  uid: abb6d053-77c6-47db-9fce-621ef6bdb823
spec:
  action: Pause
  afterSequence: 5
  count: 1
  endTime: 2027-01-02T10:22:29.934Z
  ending: Done
  firstTime: 2027-01-02T10:22:29.934Z
  givenReason: the reason of stored-paused-queued
  lastTime: 2027-01-02T10:22:29.934Z
  message: paused some nodes with no end set
  object:
    kind: DrainPause
    name: stored-paused-queued
  operation: CREATE
  reasons:
    - Pause
  user: admin
  verdict: Observed
