apiVersion: draingate.io/v1
kind: ReservationSet
metadata:
  name: default
  uid: b9a9f6d3-6d93-4e1c-9ba7-f099189ea569
spec:
  autoscalerRefusals:
    - groups:
        - system:masters
        - system:authenticated
      name: stored-autoscaler-1
      uid: 16871d4a-1c07-48ad-8f83-2faaf156336c
      user: system:serviceaccount:kube-system:cluster-autoscaler
  reservations:
    - afterSequence: 5
      goneTime: 2027-01-02T10:22:31.780Z
      name: stored-rate-1
      rules:
        - rate
      time: 2027-01-02T10:22:30.119Z
      uid: 3fbc17ce-39c9-4b33-ae4a-f7d8db0d4ac3
      user: admin
    - afterSequence: 61
      name: stored-minimum-1
      time: 2027-01-02T10:22:31.095Z
      uid: ac0df10d-4c82-40b4-96a5-2dff867a5b98
      user: admin
