apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: guest
  namespace: stored-pinned
  uid: 8409f32e-2289-4570-a29d-5ba8b8df6323
spec:
  paused: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: guest
  namespace: stored-scale-down-cancelled
  uid: e048470d-b07a-4ca2-ba34-d618f3991a70
spec:
  paused: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: guest
  namespace: stored-scale-down-failed
  uid: fbe4ce8a-f5c9-4f71-b116-febc28a87b42
spec:
  paused: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: guest
  namespace: stored-scale-down
  uid: 52d6c2b5-a9c0-4db2-b23a-225a30418fa0
spec:
  paused: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: workers
  namespace: stored-pinned
  uid: 0817e4e4-191c-4fe5-a816-6443c2955d15
spec:
  clusterName: guest
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: guest
      cluster.x-k8s.io/set-name: workers
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: guest
        cluster.x-k8s.io/set-name: workers
    spec:
      bootstrap:
        dataSecretName: simulated
      clusterName: guest
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: SimulatedMachine
        name: simulated
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: workers
  namespace: stored-scale-down-cancelled
  uid: fbebf667-e4c8-4679-9391-cc636b602050
spec:
  clusterName: guest
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: guest
      cluster.x-k8s.io/set-name: workers
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: guest
        cluster.x-k8s.io/set-name: workers
    spec:
      bootstrap:
        dataSecretName: simulated
      clusterName: guest
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: SimulatedMachine
        name: simulated
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: workers
  namespace: stored-scale-down-failed
  uid: 5aed1d8c-5141-4049-b108-6b2df1144c84
spec:
  clusterName: guest
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: guest
      cluster.x-k8s.io/set-name: workers
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: guest
        cluster.x-k8s.io/set-name: workers
    spec:
      bootstrap:
        dataSecretName: simulated
      clusterName: guest
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: SimulatedMachine
        name: simulated
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: workers
  namespace: stored-scale-down
  uid: 75dfbb8c-608f-4e40-a71f-a0ae307c9111
spec:
  clusterName: guest
  replicas: 4
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: guest
      cluster.x-k8s.io/set-name: workers
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: guest
        cluster.x-k8s.io/set-name: workers
    spec:
      bootstrap:
        dataSecretName: simulated
      clusterName: guest
      deletion:
        nodeDrainTimeoutSeconds: 7200
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: SimulatedMachine
        name: simulated
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  annotations:
    cluster.x-k8s.io/delete-machine: draingate
    draingate.io/drained: '{"version":1,"uid":"1a818d11-c330-4ba4-819c-cd8c3e5b6d33","drain":"node-stored-pinned-a","outcome":"Complete","time":"2026-12-25T20:09:56.661Z"}'
  finalizers:
    - machine.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: stored-pinned-a
  namespace: stored-pinned
  ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: MachineSet
      name: workers
      uid: 0817e4e4-191c-4fe5-a816-6443c2955d15
  uid: 1a818d11-c330-4ba4-819c-cd8c3e5b6d33
spec:
  bootstrap:
    dataSecretName: simulated
  clusterName: guest
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: SimulatedMachine
    name: simulated
  providerID: sandbox://stored-pinned/stored-pinned-a
status:
  nodeRef:
    name: stored-pinned-a
  phase: Running
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  finalizers:
    - machine.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: stored-scale-down-cancelled-a
  namespace: stored-scale-down-cancelled
  ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: MachineSet
      name: workers
      uid: fbebf667-e4c8-4679-9391-cc636b602050
  uid: c2c1576f-7ddd-4f44-bd97-2230397c6c47
spec:
  bootstrap:
    dataSecretName: simulated
  clusterName: guest
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: SimulatedMachine
    name: simulated
  providerID: sandbox://stored-scale-down-cancelled/stored-scale-down-cancelled-a
status:
  nodeRef:
    name: stored-scale-down-cancelled-a
  phase: Running
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  finalizers:
    - machine.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: stored-scale-down-failed-a
  namespace: stored-scale-down-failed
  ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: MachineSet
      name: workers
      uid: 5aed1d8c-5141-4049-b108-6b2df1144c84
  uid: 9a3c3734-bf3f-4932-9abe-27c2a852508f
spec:
  bootstrap:
    dataSecretName: simulated
  clusterName: guest
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: SimulatedMachine
    name: simulated
  providerID: sandbox://stored-scale-down-failed/stored-scale-down-failed-a
status:
  nodeRef:
    name: stored-scale-down-failed-a
  phase: Running
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  annotations:
    cluster.x-k8s.io/delete-machine: draingate
  finalizers:
    - machine.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: stored-scale-down-a
  namespace: stored-scale-down
  ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: MachineSet
      name: workers
      uid: 75dfbb8c-608f-4e40-a71f-a0ae307c9111
  uid: c7c87cbe-026e-459f-8852-931250a6be11
spec:
  bootstrap:
    dataSecretName: simulated
  clusterName: guest
  deletion:
    nodeDrainTimeoutSeconds: 7200
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: SimulatedMachine
    name: simulated
  providerID: sandbox://stored-scale-down/stored-scale-down-a
status:
  nodeRef:
    name: stored-scale-down-a
  phase: Running
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  annotations:
    cluster.x-k8s.io/delete-machine: draingate
    draingate.io/drained: '{"version":1,"uid":"45fd303e-590b-48f8-a625-daf59b67fd59","drain":"node-stored-scale-down-b","outcome":"Complete","time":"2026-12-25T20:09:56.723Z"}'
  finalizers:
    - machine.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: stored-scale-down-b
  namespace: stored-scale-down
  ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: MachineSet
      name: workers
      uid: 75dfbb8c-608f-4e40-a71f-a0ae307c9111
  uid: 45fd303e-590b-48f8-a625-daf59b67fd59
spec:
  bootstrap:
    dataSecretName: simulated
  clusterName: guest
  deletion:
    nodeDrainTimeoutSeconds: 7200
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: SimulatedMachine
    name: simulated
  providerID: sandbox://stored-scale-down/stored-scale-down-b
status:
  nodeRef:
    name: stored-scale-down-b
  phase: Running
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  finalizers:
    - machine.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: stored-scale-down-c
  namespace: stored-scale-down
  ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: MachineSet
      name: workers
      uid: 75dfbb8c-608f-4e40-a71f-a0ae307c9111
  uid: 9ca1fa04-202c-4eac-b742-badf0b03e860
spec:
  bootstrap:
    dataSecretName: simulated
  clusterName: guest
  deletion:
    nodeDrainTimeoutSeconds: 7200
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: SimulatedMachine
    name: simulated
  providerID: sandbox://stored-scale-down/stored-scale-down-c
status:
  nodeRef:
    name: stored-scale-down-c
  phase: Running
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  finalizers:
    - machine.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: stored-scale-down-d
  namespace: stored-scale-down
  ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta2
      controller: true
      kind: MachineSet
      name: workers
      uid: 75dfbb8c-608f-4e40-a71f-a0ae307c9111
  uid: f7b2b286-9b76-4d48-a530-a882ca60bb23
spec:
  bootstrap:
    dataSecretName: simulated
  clusterName: guest
  deletion:
    nodeDrainTimeoutSeconds: 7200
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: SimulatedMachine
    name: simulated
  providerID: sandbox://stored-scale-down/stored-scale-down-d
status:
  nodeRef:
    name: stored-scale-down-d
  phase: Running
