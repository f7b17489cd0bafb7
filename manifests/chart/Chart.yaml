apiVersion: v2
name: draingate
description: Refuses to remove a Node, a Machine or a StatefulSet's member until it has been drained
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: '>=1.30.0-0'
