apiVersion: v1
kind: Namespace
metadata:
  name: stored-budget
  uid: 2852707a-63bc-4a0d-a28f-1ec8c0030d9f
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
  name: stored-cancelled
  uid: 32bed87e-a35e-4082-ba7c-caa47a1f2e69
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
  name: stored-dead
  uid: 57cb468b-5436-4a8b-a5b5-1e05d330fe77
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
  uid: fca5df40-06ae-4d8d-9242-8ef2adab545b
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
  uid: 3013b136-ea70-47ef-8610-c9f51b9c09e6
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
  uid: 5b7e6b8b-78b3-479e-8be7-b36216a692fa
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
  uid: 0aba815d-a24d-4c37-b12f-8c5682e0fb9d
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
  uid: c31c784c-3494-43e4-9945-01de694ed36e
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
  uid: 576a1f1a-06d4-476f-87e2-944817dc6bc2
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
  uid: e923249f-52ce-4dd5-a8ae-31b334076141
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
  uid: 6bd80fb0-8df7-4e35-8880-3ec0fd044a5c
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
  uid: c40f7e2e-b3ad-4d09-98ea-8f7682d1a934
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
  name: stored-pinned
  uid: 8a6bcd47-2fd6-4382-b15c-2ec4dceb3ac0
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
  uid: 92f048f1-a9a4-4a5d-8080-835346d9eabb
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
  name: stored-scale-down
  uid: 7a8e49a9-befe-4850-9006-23ca0ff636aa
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
  uid: 68bc5994-2488-44c0-826a-54aabfa24989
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
  uid: b37234ac-b114-4364-8f7c-db8125ec96e8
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
  uid: 409053af-6c38-4ca9-b617-e5f76e8801fa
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
  uid: 0915b0ff-3822-44e0-a6dd-649f41767e66
  labels:
    kubernetes.io/metadata.name: stored-timed-out
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: sandbox.test/scene=stored-timed-out
spec:
  finalizers:
    - kubernetes
