apiVersion: draingate.io/v1
kind: Roll
metadata:
  name: roll-791e24ced101c769
  uid: 3a958d84-79f1-4911-8005-bd8e5d494042
spec:
  nodes:
    - bootId: first
      heartbeat: 2027-01-02T10:22:27.592000Z
      name: stored-reboot-1
      step: AwaitingNode
      workloads: []
    - name: stored-reboot-2
      step: Waiting
  reboot: true
  runner:
    id: vm/d8890504
    renewTime: 2027-01-02T10:22:30.856Z
  selector: roll=stored-reboot
---
apiVersion: draingate.io/v1
kind: Roll
metadata:
  name: roll-bcd16ec933cadb02
  uid: 8d062783-31ed-4d3d-8e2d-10ef8bc12653
spec:
  nodes:
    - name: stored-roll-1
      step: Done
    - message: its command exited with 1, and it stays drained
      name: stored-roll-2
      step: Running
      workloads:
        - apiVersion: apps/v1
          kind: ReplicaSet
          name: web-d6c9b6b99
          namespace: stored-roll
          ready: 1
          uid: d3b69f0f-e67b-4935-b3ec-d95e8bc17201
    - name: stored-roll-3
      step: Waiting
  selector: roll=stored-roll
