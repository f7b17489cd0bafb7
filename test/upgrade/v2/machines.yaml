apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: guest
  namespace: stored-pinned
  uid: 77fca4e7-335a-4f73-bbaa-5888d3a368f3
spec:
  paused: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: guest
  namespace: stored-scale-down-cancelled
  uid: 7a643973-a7ea-422a-bc5e-36ed46b2ca06
spec:
  paused: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: guest
  namespace: stored-scale-down-failed
  uid: 781ed20f-71a7-4c6c-affb-bd0882b10126
spec:
  paused: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: guest
  namespace: stored-scale-down
  uid: 0be7c725-2d9e-4f3f-aada-fdc32b178be5
spec:
  paused: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  finalizers:
    - cluster.x-k8s.io/machineset
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: workers
  namespace: stored-pinned
  uid: 0424bdbe-e25d-4487-859e-22920e92107f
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
  finalizers:
    - cluster.x-k8s.io/machineset
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: workers
  namespace: stored-scale-down-cancelled
  uid: 12950c1f-5009-49d4-9a97-7df2d145fcd1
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
  finalizers:
    - cluster.x-k8s.io/machineset
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: workers
  namespace: stored-scale-down-failed
  uid: 900cd205-2f78-4140-bf71-5936d8f9347a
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
  finalizers:
    - cluster.x-k8s.io/machineset
  labels:
    cluster.x-k8s.io/cluster-name: guest
    cluster.x-k8s.io/set-name: workers
  name: workers
  namespace: stored-scale-down
  uid: 4b528f98-f6be-499f-bace-8b7616179400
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
    draingate.io/drained: '{"version":1,"uid":"fcd398bc-1691-4b2d-9c64-5292bc0a22b0","drain":"node-stored-pinned-a","outcome":"Complete","time":"2027-01-02T10:22:33.738Z"}'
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
      uid: 0424bdbe-e25d-4487-859e-22920e92107f
  uid: fcd398bc-1691-4b2d-9c64-5292bc0a22b0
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
      uid: 12950c1f-5009-49d4-9a97-7df2d145fcd1
  uid: 03ff3a2d-d00e-4aa2-89f3-433cc70851e5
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
      uid: 900cd205-2f78-4140-bf71-5936d8f9347a
  uid: 5c0da538-f784-4ade-b8a7-e2eb30b27f3c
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
      uid: 4b528f98-f6be-499f-bace-8b7616179400
  uid: 9aa3b31e-96f9-457e-ac7e-0af534aa0312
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
      uid: 4b528f98-f6be-499f-bace-8b7616179400
  uid: ad88f7ed-dbd1-45e4-a648-25a06418d634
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
  annotations:
    cluster.x-k8s.io/delete-machine: draingate
    draingate.io/drained: '{"version":1,"uid":"8f81be36-b79a-4a6f-a146-2baf1f2fb6ce","drain":"node-stored-scale-down-c","outcome":"Complete","time":"2027-01-02T10:22:33.578Z"}'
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
      uid: 4b528f98-f6be-499f-bace-8b7616179400
  uid: 8f81be36-b79a-4a6f-a146-2baf1f2fb6ce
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
      uid: 4b528f98-f6be-499f-bace-8b7616179400
  uid: 214f682b-22e8-4092-98db-f71e99d50dd7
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
