apiVersion: v1
kind: Namespace
metadata:
  name: stored-autoscaler
  uid: cf1990be-a762-4ab5-9431-8e407940db7e
  labels:
    kubernetes.io/metadata.name: stored-autoscaler
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-autoscaler
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-budget
  uid: a1ea9725-1e71-4125-98a9-2c7667bdcd1c
  labels:
    kubernetes.io/metadata.name: stored-budget
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-budget
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-bypassed
  uid: 8b1272dd-62aa-45a5-828d-ec0dae09955e
  labels:
    kubernetes.io/metadata.name: stored-bypassed
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-bypassed
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-cancelled
  uid: 06159746-7c29-4c8b-bb25-5a0bd6fd4f6f
  labels:
    kubernetes.io/metadata.name: stored-cancelled
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-cancelled
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-choices
  uid: e4687752-c97d-4ecd-8cc5-85e0eb6249c7
  labels:
    kubernetes.io/metadata.name: stored-choices
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-choices
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-dead
  uid: d0dc6daa-97e0-4518-bb51-d0322176f3fa
  labels:
    kubernetes.io/metadata.name: stored-dead
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-dead
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-drained
  uid: d8b25765-83ed-4440-b844-60c79e81660c
  labels:
    kubernetes.io/metadata.name: stored-drained
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-drained
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-earlier-force
  uid: 2439b583-2b4f-40dd-9158-47df553523b1
  labels:
    kubernetes.io/metadata.name: stored-earlier-force
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-earlier-force
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-failed
  uid: ab581f01-a8e3-4592-b873-ff4293074588
  labels:
    kubernetes.io/metadata.name: stored-failed
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-failed
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-forced
  uid: 2fdf2cbc-bdf1-4e0c-b1c7-8e68da497413
  labels:
    kubernetes.io/metadata.name: stored-forced
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-forced
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-gone
  uid: 8f07c43e-b6e2-4203-bc31-cedc14b5a0ed
  labels:
    kubernetes.io/metadata.name: stored-gone
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-gone
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-members-drained
  uid: 75eb6896-3ca4-4c8d-975b-1f20e1c38e2f
  labels:
    draingate.io/evictions: guarded
    draingate.io/statefulsets: guarded
    kubernetes.io/metadata.name: stored-members-drained
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-members-drained
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-members-draining
  uid: b3a1bbc6-d8f3-41ae-bd19-eff11532963b
  labels:
    draingate.io/evictions: guarded
    draingate.io/statefulsets: guarded
    kubernetes.io/metadata.name: stored-members-draining
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-members-draining
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-members-ended
  uid: c1a58a78-d5bf-4aee-9239-b8d27fbc23ad
  labels:
    draingate.io/evictions: guarded
    draingate.io/statefulsets: guarded
    kubernetes.io/metadata.name: stored-members-ended
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-members-ended
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-members-excluded
  uid: c6a2503e-1d5f-4dc2-b6dc-af04b275ed92
  labels:
    draingate.io/evictions: guarded
    draingate.io/statefulsets: guarded
    kubernetes.io/metadata.name: stored-members-excluded
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-members-excluded
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-minimum
  uid: 22f19845-4f8c-47b9-a352-5fda230d2e29
  labels:
    kubernetes.io/metadata.name: stored-minimum
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-minimum
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-notice
  uid: 531f1a71-d214-4f5c-a3c5-fd0968b617c8
  labels:
    kubernetes.io/metadata.name: stored-notice
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-notice
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-notice-undone
  uid: 42c32d1c-d2aa-4ecf-9d52-f86dbbfedcd9
  labels:
    kubernetes.io/metadata.name: stored-notice-undone
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-notice-undone
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-paused
  uid: f814256f-ec18-4fdb-9e22-6f6495d6859b
  labels:
    kubernetes.io/metadata.name: stored-paused
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-paused
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-paused-later
  uid: ba4a4bf1-96fc-4331-a607-61d15ddb314e
  labels:
    kubernetes.io/metadata.name: stored-paused-later
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-paused-later
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-paused-queued
  uid: 0e3e2673-e759-4fdd-99f1-554d83414a8a
  labels:
    kubernetes.io/metadata.name: stored-paused-queued
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-paused-queued
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-pinned
  uid: 2599133b-0f9e-442a-b763-29503a1c3c81
  labels:
    kubernetes.io/metadata.name: stored-pinned
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-pinned
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-queue
  uid: 24281fcf-843d-4462-b884-d79e63b17091
  labels:
    kubernetes.io/metadata.name: stored-queue
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-queue
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-rate
  uid: 8e345a37-1977-40ce-94cc-9839ee354132
  labels:
    kubernetes.io/metadata.name: stored-rate
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-rate
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-reboot
  uid: e709d976-f6af-4684-8e55-753dcc25baa4
  labels:
    kubernetes.io/metadata.name: stored-reboot
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-reboot
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-removed
  uid: 01e28fa1-fe85-4362-a82b-72169be101b1
  labels:
    kubernetes.io/metadata.name: stored-removed
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-removed
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-resumed
  uid: 3abfb3f9-d6eb-4968-a003-15d2a2c8724e
  labels:
    kubernetes.io/metadata.name: stored-resumed
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-resumed
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-roll
  uid: c65f1ca5-2100-474e-b96a-0675497a852a
  labels:
    kubernetes.io/metadata.name: stored-roll
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-roll
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-scale-down
  uid: f227c0a9-6fa7-4187-9508-880b30d4b1f1
  labels:
    kubernetes.io/metadata.name: stored-scale-down
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-scale-down
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-scale-down-cancelled
  uid: 3040e498-845b-4dad-bcda-ca26ec00890e
  labels:
    kubernetes.io/metadata.name: stored-scale-down-cancelled
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-scale-down-cancelled
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-scale-down-failed
  uid: cb6788c5-a4f1-4e8b-81a7-cfebc540a9f5
  labels:
    kubernetes.io/metadata.name: stored-scale-down-failed
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-scale-down-failed
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-surge
  uid: bc8f886c-ba66-4cd0-a73e-9b8dd72ed5ab
  labels:
    kubernetes.io/metadata.name: stored-surge
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-surge
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-timed-out
  uid: 3d7a9c7b-10d2-4de5-93ff-6ffe25023806
  labels:
    kubernetes.io/metadata.name: stored-timed-out
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-timed-out
spec:
  finalizers:
    - kubernetes
---
apiVersion: v1
kind: Namespace
metadata:
  name: stored-unseen
  uid: 92d01600-106f-4b9c-a829-f2a5da662171
  labels:
    kubernetes.io/metadata.name: stored-unseen
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-unseen
spec:
  finalizers:
    - kubernetes
