apiVersion: draingate.io/v1
kind: DrainPause
metadata:
  name: stored-paused
  uid: f0c663d8-3f8c-49b7-9c8d-ee102ad8e835
spec:
  nodeSelector:
    matchLabels:
      pause: stored-paused
  reason: the reason of stored-paused
  until: 2027-01-02T16:22:33.101Z
---
apiVersion: draingate.io/v1
kind: DrainPause
metadata:
  name: stored-paused-later
  uid: 69d4504d-44b5-4d91-bd06-2496192b5363
spec:
  from: 2027-01-03T10:22:29.448Z
  nodeSelector:
    matchLabels:
      pause: stored-paused-later
  reason: the reason of stored-paused-later
  until: 2027-01-04T10:22:29.448Z
---
apiVersion: draingate.io/v1
kind: DrainPause
metadata:
  name: stored-paused-queued
  uid: a124c4f4-b467-48d5-a63e-807032e33f65
spec:
  nodeSelector:
    matchLabels:
      pause: stored-paused-queued
  reason: the reason of stored-paused-queued
