# Generated from manifests/chart by `npm run manifests`.
apiVersion: v1
kind: Namespace
metadata:
  name: draingate
  labels:
    app.kubernetes.io/name: draingate
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: drains.draingate.io
  labels:
    app.kubernetes.io/name: draingate
spec:
  group: draingate.io
  scope: Cluster
  names:
    kind: Drain
    listKind: DrainList
    plural: drains
    singular: drain
    categories:
      - draingate
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Outcome
          type: string
          jsonPath: .status.outcome
        - name: Blocker
          type: string
          jsonPath: .status.blockers[0].reason
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Origin
          type: string
          jsonPath: .status.origin
          priority: 1
        - name: Attempt
          type: integer
          jsonPath: .status.attempt
          priority: 1
        - name: Deadline
          type: string
          jsonPath: .status.deadline
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                target:
                  type: object
                  properties:
                    kind:
                      type: string
                      enum:
                        - Node
                        - Pod
                      description: Node, or Pod for a member of a guarded StatefulSet.
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: The name of the Node or pod.
                    namespace:
                      description: The member's namespace.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    cluster:
                      description: The Cluster API cluster of a Node that is not in this cluster.
                      type: object
                      properties:
                        namespace:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          description: The namespace of the Cluster and of its kubeconfig Secret.
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          description: The name of the Cluster; its Secret is <name>-kubeconfig.
                      required:
                        - namespace
                        - name
                  required:
                    - kind
                    - name
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: target is immutable
                    - rule: (self.kind == 'Pod') == has(self.__namespace__)
                      message: a Pod needs a namespace, and a Node has none
                    - rule: self.kind == 'Node' || !has(self.cluster)
                      message: only a Node can be in another cluster
                  description: What to drain. Immutable.
                origin:
                  description: "Who created the Drain: User (the default), or Denial when the gate did."
                  type: string
                  enum:
                    - User
                    - Denial
                timeout:
                  description: How long the attempt may take. Wins over the Machine's and the policy's.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                onTimeout:
                  description: "At the deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first."
                  type: string
                  enum:
                    - Fail
                    - Proceed
                    - Force
                noRoom:
                  description: Instead of the policy's noRoom.
                  type: string
                  enum:
                    - Warn
                    - Pace
                now:
                  description: Start at once, whatever maxUnavailable and the windows say. A pause still holds it.
                  type: boolean
                roll:
                  description: The UID of the Roll that last started it, if one did.
                  type: string
                  maxLength: 64
                reason:
                  description: Why it was last started, changed or cancelled, for the audit trail.
                  type: string
                  maxLength: 256
                command:
                  description: How `draingate drain` and `draingate cancel` control the Drain.
                  type: object
                  properties:
                    action:
                      type: string
                      enum:
                        - Start
                        - Cancel
                        - Release
                      description: Start queues a new attempt; Cancel undoes the drain; Release does so at the end of its roll.
                    id:
                      type: string
                      minLength: 1
                      maxLength: 64
                      description: Any text. A command runs once for each new id.
                    choices:
                      description: "For Start: this attempt's choices, instead of those in the spec."
                      type: object
                      properties:
                        timeout:
                          description: How long the attempt may take. Wins over the Machine's and the policy's.
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                              message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                        onTimeout:
                          description: "At the deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first."
                          type: string
                          enum:
                            - Fail
                            - Proceed
                            - Force
                        noRoom:
                          description: Instead of the policy's noRoom.
                          type: string
                          enum:
                            - Warn
                            - Pace
                        now:
                          description: Start at once, whatever maxUnavailable and the windows say. A pause still holds it.
                          type: boolean
                  required:
                    - action
                    - id
                request:
                  description: What the latest denied request wants. Only the gate writes it.
                  type: object
                  properties:
                    uid:
                      description: The UID of the Node or of the member's StatefulSet, if it could be read.
                      type: string
                    podUid:
                      description: For an eviction, the UID of the member's pod.
                      type: string
                    generation:
                      description: The generation of the member's StatefulSet when the request came.
                      type: integer
                    machine:
                      description: The Node's Machine.
                      type: object
                      properties:
                        apiVersion:
                          type: string
                          description: The Machine's group and version.
                        namespace:
                          type: string
                          description: Its namespace.
                        name:
                          type: string
                          description: Its name.
                        uid:
                          type: string
                          description: Its UID.
                      required:
                        - apiVersion
                        - namespace
                        - name
                        - uid
                    group:
                      description: The MachineDeployment, MachineSet or StatefulSet that owns the victim.
                      type: string
                    scaleDown:
                      description: Set when the request removes its victims from their group together.
                      type: object
                      properties:
                        id:
                          type: string
                          description: The same for all victims of one request.
                        victims:
                          type: integer
                          description: How many victims the request has.
                      required:
                        - id
                        - victims
                    cause:
                      description: Why the Machine's controller wanted it deleted, as seen when the request came.
                      type: object
                      properties:
                        reason:
                          type: string
                          description: Surplus, OwnerDeleted, Remediation or NodeNotReady. An open set.
                        machineSet:
                          description: The UID of the Machine's MachineSet.
                          type: string
                        user:
                          type: string
                          description: Who asked.
                      required:
                        - reason
                        - user
                    serial:
                      type: integer
                      description: Grows with every request that is recorded.
                    time:
                      type: string
                      format: date-time
                      description: When the request came.
                    afterSequence:
                      description: The highest sequence number that the gate had seen when it came.
                      type: integer
                    waveSequence:
                      description: The same for the latest request for the scale-down itself.
                      type: integer
                    empty:
                      description: None of its victims had anything left to move.
                      type: boolean
                    withdrawn:
                      description: A later request to the same group chose other victims.
                      type: boolean
                  required:
                    - serial
                    - time
              required:
                - target
              x-kubernetes-validations:
                - rule: self.target.kind == 'Node' || !(has(self.onTimeout) && self.onTimeout == 'Force' || has(self.command) && has(self.command.choices) && has(self.command.choices.onTimeout) && self.command.choices.onTimeout == 'Force')
                  message: "onTimeout: Force deletes the pods of a Node; for a member choose Fail or Proceed"
                - rule: self.target.kind == 'Node' || !(has(self.now) && self.now == true || has(self.command) && has(self.command.choices) && has(self.command.choices.now) && self.command.choices.now == true)
                  message: now is for a Node; the members of a set leave one at a time
              description: What to drain, and for how long.
            status:
              description: Progress and recent history. Only the coordinator writes it.
              type: object
              properties:
                phase:
                  description: Queued, Draining, Drained, Failed or Cancelled.
                  type: string
                  enum:
                    - Queued
                    - Draining
                    - Drained
                    - Failed
                    - Cancelled
                outcome:
                  description: "Once Drained: Complete, TimedOut, Forced or NodeDead. An open set."
                  type: string
                reason:
                  description: Why it is Queued, Failed, Cancelled or paused, in one word. An open set.
                  type: string
                message:
                  description: The progress or the reason, for a person.
                  type: string
                nodeNotReady:
                  description: Set while a drain is queued, running or failed and its node is not Ready. The message begins with it.
                  type: object
                  properties:
                    message:
                      type: string
                      description: Since when, when it counts as dead, and the taint that skips the wait.
                    deadTime:
                      description: When it counts as dead and needs no drain, unless it does already.
                      type: string
                      format: date-time
                  required:
                    - message
                error:
                  description: What the coordinator could not read or write, until it can again.
                  type: string
                attempt:
                  description: Counts the attempts, from 1.
                  type: integer
                origin:
                  description: Who began this attempt. One that a Denial began ends when nobody asks again.
                  type: string
                  enum:
                    - User
                    - Denial
                cause:
                  description: Why the Machine's controller still wants it deleted. While this is set, nobody has to ask again.
                  type: string
                uid:
                  description: The UID of the Node, or of the member's StatefulSet, in this attempt.
                  type: string
                pool:
                  description: The policy's pool that the Node belongs to.
                  type: string
                queueTime:
                  description: When this attempt was queued.
                  type: string
                  format: date-time
                startTime:
                  description: When this attempt began to drain.
                  type: string
                  format: date-time
                deadline:
                  description: When this attempt ends at the latest.
                  type: string
                  format: date-time
                onTimeout:
                  description: "What happens then: Fail, Proceed or Force."
                  type: string
                pauseTime:
                  description: Since when a DrainPause has held it.
                  type: string
                  format: date-time
                pausedSeconds:
                  description: How long earlier pauses held this attempt. The deadline is that much later.
                  type: integer
                volumeWaitTime:
                  description: When it began to wait for volumes, under its Machine's timeout for that.
                  type: string
                  format: date-time
                finishTime:
                  description: When it became Drained, Failed or Cancelled.
                  type: string
                  format: date-time
                leavingTime:
                  description: When the removal of the target was first seen under way.
                  type: string
                  format: date-time
                goneTime:
                  description: When the target was found gone. Retention counts from here.
                  type: string
                  format: date-time
                blockers:
                  description: What holds the drain, or held it at the end. Sorted; 50 at most.
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        description: "What blocks: Pod, Volume, VolumeAttachment, Node, Machine, Secret or Cluster."
                      namespace:
                        description: Its namespace.
                        type: string
                      name:
                        type: string
                        description: Its name.
                      uid:
                        description: Its UID, for a pod.
                        type: string
                      reason:
                        type: string
                        description: Why, in one word, such as DisruptionBudget or Terminating. An open set.
                      message:
                        type: string
                        description: Why, and what a person can do about it.
                      progress:
                        description: "It is on its way, and needs nobody: a pod within its grace period, say."
                        type: boolean
                      until:
                        description: "For Waiting: when the wait ends, if it has an end."
                        type: string
                        format: date-time
                    required:
                      - kind
                      - name
                      - reason
                      - message
                moreBlockers:
                  description: How many more blockers there are.
                  type: integer
                warnings:
                  description: The harm that this attempt's evictions may do. 50 at most.
                  type: array
                  items:
                    type: object
                    properties:
                      namespace:
                        description: Its namespace.
                        type: string
                      name:
                        type: string
                        description: Its name.
                      uid:
                        description: Its UID, for a pod.
                        type: string
                      kind:
                        type: string
                        description: "What is harmed: Pod."
                      reason:
                        type: string
                        description: NoRoom, NodeBound, Downtime, JobFails, NotSafeToEvict or InvalidNotice. An open set.
                      message:
                        type: string
                        description: What would be lost.
                    required:
                      - name
                      - kind
                      - reason
                      - message
                moreWarnings:
                  description: How many more warnings there are.
                  type: integer
                removedPods:
                  description: The pods that this attempt evicted or deleted. 100 at most.
                  type: array
                  items:
                    type: object
                    properties:
                      namespace:
                        type: string
                        description: Its namespace.
                      name:
                        type: string
                        description: Its name.
                      action:
                        type: string
                        description: Evicted, or Deleted by Force.
                    required:
                      - namespace
                      - name
                      - action
                moreRemovedPods:
                  description: How many more there were.
                  type: integer
                requestTime:
                  description: When the coordinator last saw a request. abandonAfter counts from here.
                  type: string
                  format: date-time
                idleTime:
                  description: When a drained target was found to have had no request for half of abandonAfter.
                  type: string
                  format: date-time
                sequence:
                  description: The attempt's events, numbered by one counter for all Drains. They give an order that needs no clock.
                  type: object
                  properties:
                    queued:
                      description: When it was queued.
                      type: integer
                    started:
                      description: When it began to drain.
                      type: integer
                    finished:
                      description: When it became Drained, Failed or Cancelled.
                      type: integer
                    attempt:
                      description: Stored by 0.2.
                      type: integer
                abandonedSequence:
                  description: When it was abandoned while drained, as a sequence number. Only a later request may take its slot.
                  type: integer
                policyTimeout:
                  description: The policy's timeout when this attempt started.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                choices:
                  description: "Those in force for this attempt: its command's or its spec's, and any edit of the spec since. A denial brings none."
                  type: object
                  properties:
                    timeout:
                      description: How long the attempt may take. Wins over the Machine's and the policy's.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                          message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                    onTimeout:
                      description: "At the deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first."
                      type: string
                      enum:
                        - Fail
                        - Proceed
                        - Force
                    noRoom:
                      description: Instead of the policy's noRoom.
                      type: string
                      enum:
                        - Warn
                        - Pace
                    now:
                      description: Start at once, whatever maxUnavailable and the windows say. A pause still holds it.
                      type: boolean
                observedChoices:
                  description: The spec's choices as last seen, which shows what an edit has changed.
                  type: object
                  properties:
                    timeout:
                      description: How long the attempt may take. Wins over the Machine's and the policy's.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                          message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                    onTimeout:
                      description: "At the deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first."
                      type: string
                      enum:
                        - Fail
                        - Proceed
                        - Force
                    noRoom:
                      description: Instead of the policy's noRoom.
                      type: string
                      enum:
                        - Warn
                        - Pace
                    now:
                      description: Start at once, whatever maxUnavailable and the windows say. A pause still holds it.
                      type: boolean
                contested:
                  description: It was asked for again soon after it was superseded, so a smaller scale-down no longer supersedes it.
                  type: boolean
                failures:
                  description: How many attempts in a row have failed. Each doubles the wait for a retry.
                  type: integer
                retryPods:
                  description: In a retry, the UIDs of the only pods to evict until one of them has gone.
                  type: array
                  items:
                    type: string
                podsAtCordon:
                  description: The UIDs of the pods that tolerate the cordon and were there before it. Others that do came after it.
                  type: array
                  items:
                    type: string
                landedPods:
                  description: The pods that tolerate the cordon, came after it and are evicted. They show whose pods keep landing.
                  type: array
                  items:
                    type: object
                    properties:
                      uid:
                        type: string
                        description: The pod's UID.
                      owner:
                        type: string
                        description: Its controller's UID.
                      round:
                        type: integer
                        description: 1, or one more than that of the owner's last pod to be evicted.
                    required:
                      - uid
                      - owner
                      - round
                notices:
                  description: The pods that are given notice, recorded before each is told.
                  type: array
                  items:
                    type: object
                    properties:
                      uid:
                        type: string
                        description: The pod's UID.
                      time:
                        type: string
                        format: date-time
                        description: When it is evicted at the latest.
                    required:
                      - uid
                      - time
                surgedPods:
                  description: The UIDs of the pods to be surged, recorded before each is changed.
                  type: array
                  items:
                    type: string
                excusedPods:
                  description: The UIDs of the pods that a TimedOut or Forced proof lets go with the node.
                  type: array
                  items:
                    type: string
                proofUids:
                  description: The UIDs of the objects that were given the proof.
                  type: array
                  items:
                    type: string
                held:
                  description: draingate may have made changes that it has yet to undo.
                  type: boolean
                machine:
                  description: The Machine that gets the pin and the proof.
                  type: object
                  properties:
                    apiVersion:
                      type: string
                      description: The Machine's group and version.
                    namespace:
                      type: string
                      description: Its namespace.
                    name:
                      type: string
                      description: Its name.
                    uid:
                      type: string
                      description: Its UID.
                  required:
                    - apiVersion
                    - namespace
                    - name
                    - uid
                backend:
                  description: What a member's backend has yet to undo or clean up, recorded before each change.
                  type: object
                  properties:
                    opensearch:
                      type: object
                      properties:
                        nodeId:
                          type: string
                          description: The member's OpenSearch node ID.
                        scopes:
                          type: array
                          items:
                            type: string
                            enum:
                              - persistent
                              - transient
                          description: The settings to which draingate adds the ID.
                        endpoint:
                          type: object
                          properties:
                            url:
                              type: string
                              maxLength: 512
                              x-kubernetes-validations:
                                - rule: self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')
                                  message: must be an http or https URL with no query and no credentials (use credentialsSecretRef)
                              description: The cluster's HTTP endpoint.
                            credentialsSecretRef:
                              description: A Secret with the keys username and password, for basic authentication.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: The Secret's name, in the StatefulSet's namespace.
                              required:
                                - name
                            caSecretRef:
                              description: A Secret with the CA that signed the endpoint's certificate.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: The Secret's name, in the StatefulSet's namespace.
                                key:
                                  description: "The key. Default: ca.crt."
                                  type: string
                                  maxLength: 253
                              required:
                                - name
                          required:
                            - url
                          description: Where to lift it, even after the policy has changed.
                        voting:
                          description: It is excluded from the voting configuration too.
                          type: boolean
                      required:
                        - nodeId
                        - scopes
                        - endpoint
                      description: The member's exclusion from shard allocation.
                    valkey:
                      type: object
                      properties:
                        endpoint:
                          type: object
                          properties:
                            port:
                              description: "The port, at each member's pod address. Default: 6379."
                              type: integer
                              minimum: 1
                              maximum: 65535
                            credentialsSecretRef:
                              description: A Secret with the key password, and with username unless that is default.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: The Secret's name, in the StatefulSet's namespace.
                              required:
                                - name
                            caSecretRef:
                              description: A Secret with the CA that signed the members' certificates. It turns TLS on.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: The Secret's name, in the StatefulSet's namespace.
                                key:
                                  description: "The key. Default: ca.crt."
                                  type: string
                                  maxLength: 253
                              required:
                                - name
                            certificateSecretRef:
                              description: A Secret with the keys tls.crt and tls.key, for members that ask for a client certificate.
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: The Secret's name, in the StatefulSet's namespace.
                              required:
                                - name
                          x-kubernetes-validations:
                            - rule: has(self.caSecretRef) || !has(self.certificateSecretRef)
                              message: certificateSecretRef needs caSecretRef
                          description: How to reach the cluster, even after the policy has dropped the set.
                        nodeId:
                          type: string
                          description: The member's node ID, which the survivors are to forget.
                        accepted:
                          description: Nothing refuses its removal. The other victims wait for this.
                          type: boolean
                        leavingPrimaryId:
                          description: The ID of its shard's primary, if that was leaving too. It may be its own.
                          type: string
                        movesSlots:
                          description: It gives its slots away, which cannot be undone, and one may be open.
                          type: boolean
                        replicaMigration:
                          description: draingate has switched its cluster-allow-replica-migration off.
                          type: boolean
                      required:
                        - endpoint
                        - nodeId
                      description: The member's part in its cluster.
                    http:
                      type: object
                      properties:
                        endpoint:
                          type: object
                          properties:
                            port:
                              type: integer
                              minimum: 1
                              maximum: 65535
                              description: The port, at each member's pod address.
                            path:
                              type: string
                              maxLength: 512
                              pattern: ^\/[!-"$-~]*$
                              description: Where POST starts the drain, GET reports on it and DELETE undoes it.
                            removedPath:
                              description: Where a survivor is told by POST that a member has gone.
                              type: string
                              maxLength: 512
                              pattern: ^\/[!-"$-~]*$
                            protocol:
                              description: Drain, the default, or PrepareShutdown for Mimir's and Loki's endpoint.
                              type: string
                              enum:
                                - Drain
                                - PrepareShutdown
                          required:
                            - port
                            - path
                          x-kubernetes-validations:
                            - rule: "!has(self.removedPath) || !has(self.protocol) || self.protocol != 'PrepareShutdown'"
                              message: PrepareShutdown has no removedPath
                          description: Where to undo it, even after the policy has dropped the set.
                        id:
                          type: string
                          description: The id of the attempt, as the member is told it.
                        podUid:
                          description: The UID of the pod that is asked to drain. Only its word is a proof.
                          type: string
                        eviction:
                          description: It is asked to drain for an eviction, which allows no scale-down.
                          type: boolean
                        irreversible:
                          description: It has said that its drain cannot be undone.
                          type: boolean
                      required:
                        - endpoint
                        - id
                      description: What the member has been asked.
                requests:
                  description: Who was denied, from the AuditRecords. The latest 20.
                  type: array
                  items:
                    type: object
                    properties:
                      user:
                        type: string
                        description: Who asked.
                      operation:
                        type: string
                        description: DELETE, UPDATE, or CREATE for an eviction.
                      kind:
                        type: string
                        description: The kind of object that the request was for.
                      count:
                        type: integer
                        description: How many times it was denied.
                      firstTime:
                        type: string
                        format: date-time
                        description: The first denial.
                      lastTime:
                        type: string
                        format: date-time
                        description: The latest denial.
                      record:
                        description: The AuditRecord that counts them.
                        type: string
                      uid:
                        description: The UID of the Node, or of the member's StatefulSet, that they were about.
                        type: string
                    required:
                      - user
                      - operation
                      - kind
                      - count
                      - firstTime
                      - lastTime
                lastRequest:
                  description: The latest spec.request, as far as it concerns this attempt.
                  type: object
                  properties:
                    uid:
                      description: The UID of the Node or of the member's StatefulSet, if it could be read.
                      type: string
                    podUid:
                      description: For an eviction, the UID of the member's pod.
                      type: string
                    generation:
                      description: The generation of the member's StatefulSet when the request came.
                      type: integer
                    machine:
                      description: The Node's Machine.
                      type: object
                      properties:
                        apiVersion:
                          type: string
                          description: The Machine's group and version.
                        namespace:
                          type: string
                          description: Its namespace.
                        name:
                          type: string
                          description: Its name.
                        uid:
                          type: string
                          description: Its UID.
                      required:
                        - apiVersion
                        - namespace
                        - name
                        - uid
                    group:
                      description: The MachineDeployment, MachineSet or StatefulSet that owns the victim.
                      type: string
                    scaleDown:
                      description: Set when the request removes its victims from their group together.
                      type: object
                      properties:
                        id:
                          type: string
                          description: The same for all victims of one request.
                        victims:
                          type: integer
                          description: How many victims the request has.
                      required:
                        - id
                        - victims
                    cause:
                      description: Why the Machine's controller wanted it deleted, as seen when the request came.
                      type: object
                      properties:
                        reason:
                          type: string
                          description: Surplus, OwnerDeleted, Remediation or NodeNotReady. An open set.
                        machineSet:
                          description: The UID of the Machine's MachineSet.
                          type: string
                        user:
                          type: string
                          description: Who asked.
                      required:
                        - reason
                        - user
                    serial:
                      type: integer
                      description: Grows with every request that is recorded.
                    time:
                      type: string
                      format: date-time
                      description: When the request came.
                    afterSequence:
                      description: The highest sequence number that the gate had seen when it came.
                      type: integer
                    waveSequence:
                      description: The same for the latest request for the scale-down itself.
                      type: integer
                    empty:
                      description: None of its victims had anything left to move.
                      type: boolean
                    withdrawn:
                      description: A later request to the same group chose other victims.
                      type: boolean
                    timeout:
                      description: "Stored by 0.1 and 0.2: the Machine's drain timeout."
                      type: string
                  required:
                    - serial
                    - time
                handledRequest:
                  description: The serial of the latest request that the coordinator has looked at.
                  type: integer
                handledCommand:
                  description: The id of the latest command that the coordinator has run.
                  type: string
                conditions:
                  description: Drained and Failed, for `kubectl wait`.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, for a person.
                      observedGeneration:
                        description: The generation of the spec that it was computed from.
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                ignoredSpec:
                  description: "Stored by 0.2: the choices of the spec that were not in force."
                  type: object
                  properties:
                    timeout:
                      description: How long the attempt may take. Wins over the Machine's and the policy's.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                          message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                    onTimeout:
                      description: "At the deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first."
                      type: string
                      enum:
                        - Fail
                        - Proceed
                        - Force
                    noRoom:
                      description: Instead of the policy's noRoom.
                      type: string
                      enum:
                        - Warn
                        - Pace
                    now:
                      description: Start at once, whatever maxUnavailable and the windows say. A pause still holds it.
                      type: boolean
                exclusion:
                  description: "Stored by 0.1 and 0.2: what is now backend.opensearch."
                  type: object
                  properties:
                    nodeId:
                      type: string
                      description: The member's OpenSearch node ID.
                    scopes:
                      type: array
                      items:
                        type: string
                        enum:
                          - persistent
                          - transient
                      description: The settings to which draingate adds the ID.
                    endpoint:
                      type: object
                      properties:
                        url:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')
                              message: must be an http or https URL with no query and no credentials (use credentialsSecretRef)
                          description: The cluster's HTTP endpoint.
                        credentialsSecretRef:
                          description: A Secret with the keys username and password, for basic authentication.
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              description: The Secret's name, in the StatefulSet's namespace.
                          required:
                            - name
                        caSecretRef:
                          description: A Secret with the CA that signed the endpoint's certificate.
                          type: object
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              description: The Secret's name, in the StatefulSet's namespace.
                            key:
                              description: "The key. Default: ca.crt."
                              type: string
                              maxLength: 253
                          required:
                            - name
                      required:
                        - url
                      description: Where to lift it, even after the policy has changed.
                  required:
                    - nodeId
                    - scopes
                    - endpoint
          required:
            - spec
          x-kubernetes-validations:
            - rule: "!(self.spec.target.kind == 'Node' && !has(self.spec.target.cluster) && size(self.spec.target.name) <= 248) || self.metadata.name == 'node-' + self.spec.target.name"
              message: metadata.name must be node-<spec.target.name>, so that a Node has only one Drain
          description: The work order for draining one Node or one StatefulSet member. Deleting it undoes the drain.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: drainpolicies.draingate.io
  labels:
    app.kubernetes.io/name: draingate
spec:
  group: draingate.io
  scope: Cluster
  names:
    kind: DrainPolicy
    listKind: DrainPolicyList
    plural: drainpolicies
    singular: drainpolicy
    categories:
      - draingate
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mode
          type: string
          jsonPath: .spec.mode
        - name: Windows valid
          type: string
          jsonPath: .status.conditions[?(@.type=="WindowsValid")].status
        - name: Namespaces labelled
          type: string
          jsonPath: .status.conditions[?(@.type=="NamespacesLabelled")].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              description: The settings. Each has a default.
              type: object
              properties:
                autoDrain:
                  type: boolean
                  description: "With false, drains that denials begin stay Queued until `draingate drain`. Default: true."
                abandonAfter:
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                  description: "A drain that a denial began is undone when nobody has asked again for this long. Default: 1h."
                retention:
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                  description: "How long a Drain is kept after its target is gone. Default: 168h."
                exempt:
                  type: object
                  properties:
                    users:
                      description: User names.
                      type: array
                      items:
                        type: string
                    groups:
                      description: Group names.
                      type: array
                      items:
                        type: string
                  description: Whose requests pass without a drain. They are still audited.
                countUnavailable:
                  type: boolean
                  description: "With true, nodes that are not Ready, or that somebody else has cordoned, use up maxUnavailable. Default: false."
                removalRules:
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 63
                        description: The name that a refusal gives.
                      nodeSelector:
                        description: "The nodes that it is about. Default: all."
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present.
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              default: ""
                          matchExpressions:
                            description: Requirements that must all hold.
                            maxItems: 32
                            type: array
                            items:
                              type: object
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  description: The label.
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  description: How the label relates to the values.
                                values:
                                  description: The values, for In and NotIn.
                                  maxItems: 256
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              required:
                                - key
                                - operator
                              x-kubernetes-validations:
                                - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  message: In and NotIn need values; Exists and DoesNotExist take none
                      requesters:
                        description: Whom it binds. With neither users nor groups, everybody.
                        type: object
                        properties:
                          users:
                            description: User names.
                            type: array
                            items:
                              type: string
                              minLength: 1
                          groups:
                            description: Group names.
                            type: array
                            items:
                              type: string
                              minLength: 1
                      protect:
                        description: None of the nodes may be removed, not even a dead one.
                        type: boolean
                      minNodes:
                        description: How many nodes of the selection must stay Ready and not cordoned.
                        type: integer
                        minimum: 1
                      minNodesPerZone:
                        description: The same for each value of topology.kubernetes.io/zone.
                        type: integer
                        minimum: 1
                      maxRemovals:
                        description: A limit on the rate of removals.
                        type: object
                        properties:
                          count:
                            type: integer
                            minimum: 1
                            maximum: 1000
                            description: How many nodes its requesters may remove together.
                          per:
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                              - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                                message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                            description: In any period of this length.
                        required:
                          - count
                          - per
                      windows:
                        description: When a removal may begin.
                        maxItems: 16
                        type: array
                        items:
                          type: object
                          properties:
                            schedule:
                              type: string
                              maxLength: 128
                              x-kubernetes-validations:
                                - rule: self.matches('^[[:space:]]*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([[:graph:]]+[[:space:]]+){4}[[:graph:]]+)[[:space:]]*$')
                                  message: must be five cron fields, such as "0 22 * * 1-5", or a macro such as @daily (@every has no fixed start, and a time zone goes in timeZone)
                              description: When the window opens, written like a CronJob's schedule.
                            duration:
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                                - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                                  message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                              description: How long it stays open.
                            timeZone:
                              description: "An IANA time zone such as Europe/Berlin. Default: UTC."
                              type: string
                              maxLength: 64
                          required:
                            - schedule
                            - duration
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: (has(self.protect) && self.protect) || (has(self.minNodes) || has(self.minNodesPerZone) || has(self.maxRemovals) || (has(self.windows) && size(self.windows) > 0))
                        message: "the rule limits nothing: set protect: true, or minNodes, minNodesPerZone, maxRemovals or windows"
                      - rule: "!((has(self.protect) && self.protect) && (has(self.minNodes) || has(self.minNodesPerZone) || has(self.maxRemovals) || (has(self.windows) && size(self.windows) > 0)))"
                        message: "protect refuses every removal, so the other limits could never allow one: keep one or the other"
                  x-kubernetes-list-type: atomic
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.name == b.name))
                      message: rule names must differ
                  description: Limits on removing nodes, empty ones too. Every rule that matches must allow.
                audit:
                  type: object
                  properties:
                    retention:
                      description: "How long a record is kept. Default: 2160h, which is 90 days."
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                          message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                    maxRecords:
                      description: "How many are kept. Default: 10000."
                      type: integer
                      minimum: 1
                      maximum: 100000
                  description: Limits on AuditRecords.
                podRules:
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    properties:
                      namespaces:
                        description: "The namespaces it covers. Default: all."
                        maxItems: 256
                        type: array
                        items:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      selector:
                        description: "The pods it covers. Default: all."
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present.
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              default: ""
                          matchExpressions:
                            description: Requirements that must all hold.
                            maxItems: 32
                            type: array
                            items:
                              type: object
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  description: The label.
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  description: How the label relates to the values.
                                values:
                                  description: The values, for In and NotIn.
                                  maxItems: 256
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              required:
                                - key
                                - operator
                              x-kubernetes-validations:
                                - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  message: In and NotIn need values; Exists and DoesNotExist take none
                      ownerKinds:
                        x-kubernetes-validations:
                          - rule: self.all(k, k.lowerAscii() != 'cronjob')
                            message: "a CronJob's pods belong to its Jobs: write Job"
                        description: "The kinds of controller whose pods it covers, such as Job or Deployment. Default: any, or none."
                        maxItems: 32
                        type: array
                        items:
                          type: string
                          maxLength: 63
                      annotations:
                        description: Annotations that the pod must all have.
                        type: object
                        additionalProperties:
                          type: string
                          default: ""
                      action:
                        description: Evict the pod, Skip it, or Wait until it finishes by itself. Without it the rule only sets the order.
                        type: string
                        enum:
                          - Evict
                          - Skip
                          - Wait
                      order:
                        description: "Lower orders leave first. Default: 0."
                        type: integer
                        minimum: -1000
                        maximum: 1000
                      maxWait:
                        description: "With Wait: how long after the drain's start the pod is evicted after all."
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                            message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                    x-kubernetes-validations:
                      - rule: "!has(self.maxWait) || (has(self.action) && self.action == 'Wait')"
                        message: "maxWait needs action: Wait"
                  description: How to treat particular pods. The first match wins.
                statefulSets:
                  description: The StatefulSets to guard. The first match wins.
                  maxItems: 128
                  type: array
                  items:
                    type: object
                    properties:
                      namespace:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        description: Their namespace. It also needs the label draingate.io/statefulsets=guarded.
                      selector:
                        description: "Matches the StatefulSet's own labels. Default: all in the namespace."
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present.
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              default: ""
                          matchExpressions:
                            description: Requirements that must all hold.
                            maxItems: 32
                            type: array
                            items:
                              type: object
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  description: The label.
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  description: How the label relates to the values.
                                values:
                                  description: The values, for In and NotIn.
                                  maxItems: 256
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              required:
                                - key
                                - operator
                              x-kubernetes-validations:
                                - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  message: In and NotIn need values; Exists and DoesNotExist take none
                      timeout:
                        description: "How long the drain of a member may take. Default: the policy's timeout."
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                            message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                      opensearch:
                        type: object
                        properties:
                          url:
                            type: string
                            maxLength: 512
                            x-kubernetes-validations:
                              - rule: self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')
                                message: must be an http or https URL with no query and no credentials (use credentialsSecretRef)
                            description: The cluster's HTTP endpoint.
                          credentialsSecretRef:
                            description: A Secret with the keys username and password, for basic authentication.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                description: The Secret's name, in the StatefulSet's namespace.
                            required:
                              - name
                          caSecretRef:
                            description: A Secret with the CA that signed the endpoint's certificate.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                description: The Secret's name, in the StatefulSet's namespace.
                              key:
                                description: "The key. Default: ca.crt."
                                type: string
                                maxLength: 253
                            required:
                              - name
                        required:
                          - url
                        description: The OpenSearch or Elasticsearch cluster that the members belong to.
                      valkey:
                        type: object
                        properties:
                          port:
                            description: "The port, at each member's pod address. Default: 6379."
                            type: integer
                            minimum: 1
                            maximum: 65535
                          credentialsSecretRef:
                            description: A Secret with the key password, and with username unless that is default.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                description: The Secret's name, in the StatefulSet's namespace.
                            required:
                              - name
                          caSecretRef:
                            description: A Secret with the CA that signed the members' certificates. It turns TLS on.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                description: The Secret's name, in the StatefulSet's namespace.
                              key:
                                description: "The key. Default: ca.crt."
                                type: string
                                maxLength: 253
                            required:
                              - name
                          certificateSecretRef:
                            description: A Secret with the keys tls.crt and tls.key, for members that ask for a client certificate.
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                description: The Secret's name, in the StatefulSet's namespace.
                            required:
                              - name
                        x-kubernetes-validations:
                          - rule: has(self.caSecretRef) || !has(self.certificateSecretRef)
                            message: certificateSecretRef needs caSecretRef
                        description: The members form a Valkey Cluster or Redis Cluster.
                      http:
                        type: object
                        properties:
                          port:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: The port, at each member's pod address.
                          path:
                            type: string
                            maxLength: 512
                            pattern: ^\/[!-"$-~]*$
                            description: Where POST starts the drain, GET reports on it and DELETE undoes it.
                          removedPath:
                            description: Where a survivor is told by POST that a member has gone.
                            type: string
                            maxLength: 512
                            pattern: ^\/[!-"$-~]*$
                          protocol:
                            description: Drain, the default, or PrepareShutdown for Mimir's and Loki's endpoint.
                            type: string
                            enum:
                              - Drain
                              - PrepareShutdown
                        required:
                          - port
                          - path
                        x-kubernetes-validations:
                          - rule: "!has(self.removedPath) || !has(self.protocol) || self.protocol != 'PrepareShutdown'"
                            message: PrepareShutdown has no removedPath
                        description: An endpoint on each member through which it drains itself.
                    required:
                      - namespace
                    x-kubernetes-validations:
                      - rule: "[has(self.opensearch), has(self.valkey), has(self.http)].exists_one(isSet, isSet)"
                        message: "set exactly one of: opensearch, valkey, http"
                pools:
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 63
                        description: The name that Drains show.
                      nodeSelector:
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all be present.
                            type: object
                            additionalProperties:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              default: ""
                          matchExpressions:
                            description: Requirements that must all hold.
                            maxItems: 32
                            type: array
                            items:
                              type: object
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  description: The label.
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  description: How the label relates to the values.
                                values:
                                  description: The values, for In and NotIn.
                                  maxItems: 256
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              required:
                                - key
                                - operator
                              x-kubernetes-validations:
                                - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  message: In and NotIn need values; Exists and DoesNotExist take none
                        description: The nodes of the pool.
                      mode:
                        type: string
                        enum:
                          - Enforce
                          - Audit
                        description: Audit allows everything, warns, and starts no drain.
                      maxUnavailable:
                        x-kubernetes-int-or-string: true
                        minimum: 1
                        pattern: ^(100|[1-9][0-9]?)%$
                        description: How many nodes may be draining or drained at once. A percentage rounds down, to at least one. A pool's limit applies on top of the cluster's.
                      windows:
                        maxItems: 16
                        type: array
                        items:
                          type: object
                          properties:
                            schedule:
                              type: string
                              maxLength: 128
                              x-kubernetes-validations:
                                - rule: self.matches('^[[:space:]]*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([[:graph:]]+[[:space:]]+){4}[[:graph:]]+)[[:space:]]*$')
                                  message: must be five cron fields, such as "0 22 * * 1-5", or a macro such as @daily (@every has no fixed start, and a time zone goes in timeZone)
                              description: When the window opens, written like a CronJob's schedule.
                            duration:
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                                - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                                  message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                              description: How long it stays open.
                            timeZone:
                              description: "An IANA time zone such as Europe/Berlin. Default: UTC."
                              type: string
                              maxLength: 64
                          required:
                            - schedule
                            - duration
                        description: When drains may start. With none, at any time.
                      evictionSlots:
                        type: integer
                        minimum: 1
                        maximum: 100
                        description: How many Eviction calls one drain has in flight at most.
                      timeout:
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                            message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                        description: How long an attempt may take.
                      onTimeout:
                        type: string
                        enum:
                          - Fail
                          - Proceed
                          - Force
                        description: "At a node's deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first."
                      deadNodeAfter:
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                            message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                        description: How long a node must be not Ready to count as dead.
                      unmanagedPods:
                        type: string
                        enum:
                          - Block
                          - Evict
                        description: What to do with pods that no controller would bring back.
                      emptyDirPods:
                        type: string
                        enum:
                          - Evict
                          - Block
                        description: What to do with pods that have an emptyDir volume.
                      surge:
                        type: boolean
                        description: Start a Deployment pod's replacement first where its eviction would be an outage.
                      noRoom:
                        type: string
                        enum:
                          - Warn
                          - Pace
                        description: "For pods that no other node can take: Pace lets one of each workload wait for room at a time, and never the last ready one. Warn evicts them."
                      nodeBoundPods:
                        type: string
                        enum:
                          - Evict
                          - Block
                        description: What to do with pods that can run only on their own node.
                      localData:
                        type: string
                        enum:
                          - Block
                          - Discard
                        description: Block refuses to remove a node while a Bound PersistentVolume exists only there. Discard lets it go.
                      excludeFromLoadBalancers:
                        type: string
                        enum:
                          - AfterPods
                          - AtCordon
                          - Never
                        description: When a draining node is taken out of cloud load balancers.
                      maxNotice:
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                            message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                        description: The longest notice of its eviction that a pod can ask for.
                    required:
                      - name
                      - nodeSelector
                  x-kubernetes-list-type: atomic
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.name == b.name))
                      message: pool names must differ
                  description: Other settings for some nodes. The first match wins, and inherits what it does not set.
                mode:
                  type: string
                  enum:
                    - Enforce
                    - Audit
                  description: "Audit allows everything, warns, and starts no drain. Default: Enforce."
                maxUnavailable:
                  x-kubernetes-int-or-string: true
                  minimum: 1
                  pattern: ^(100|[1-9][0-9]?)%$
                  description: "How many nodes may be draining or drained at once. A percentage rounds down, to at least one. A pool's limit applies on top of the cluster's. Default: 10%."
                windows:
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      schedule:
                        type: string
                        maxLength: 128
                        x-kubernetes-validations:
                          - rule: self.matches('^[[:space:]]*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([[:graph:]]+[[:space:]]+){4}[[:graph:]]+)[[:space:]]*$')
                            message: must be five cron fields, such as "0 22 * * 1-5", or a macro such as @daily (@every has no fixed start, and a time zone goes in timeZone)
                        description: When the window opens, written like a CronJob's schedule.
                      duration:
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                            message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                        description: How long it stays open.
                      timeZone:
                        description: "An IANA time zone such as Europe/Berlin. Default: UTC."
                        type: string
                        maxLength: 64
                    required:
                      - schedule
                      - duration
                  description: When drains may start. With none, at any time.
                evictionSlots:
                  type: integer
                  minimum: 1
                  maximum: 100
                  description: "How many Eviction calls one drain has in flight at most. Default: 5."
                timeout:
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                  description: "How long an attempt may take. Default: 1h."
                onTimeout:
                  type: string
                  enum:
                    - Fail
                    - Proceed
                    - Force
                  description: "At a node's deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first. Default: Fail."
                deadNodeAfter:
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                  description: "How long a node must be not Ready to count as dead. Default: 5m."
                unmanagedPods:
                  type: string
                  enum:
                    - Block
                    - Evict
                  description: "What to do with pods that no controller would bring back. Default: Block."
                emptyDirPods:
                  type: string
                  enum:
                    - Evict
                    - Block
                  description: "What to do with pods that have an emptyDir volume. Default: Evict."
                surge:
                  type: boolean
                  description: "Start a Deployment pod's replacement first where its eviction would be an outage. Default: true."
                noRoom:
                  type: string
                  enum:
                    - Warn
                    - Pace
                  description: "For pods that no other node can take: Pace lets one of each workload wait for room at a time, and never the last ready one. Warn evicts them. Default: Pace."
                nodeBoundPods:
                  type: string
                  enum:
                    - Evict
                    - Block
                  description: "What to do with pods that can run only on their own node. Default: Evict."
                localData:
                  type: string
                  enum:
                    - Block
                    - Discard
                  description: "Block refuses to remove a node while a Bound PersistentVolume exists only there. Discard lets it go. Default: Block."
                excludeFromLoadBalancers:
                  type: string
                  enum:
                    - AfterPods
                    - AtCordon
                    - Never
                  description: "When a draining node is taken out of cloud load balancers. Default: AfterPods."
                maxNotice:
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                  description: "The longest notice of its eviction that a pod can ask for. Default: 30m."
            status:
              description: What the server has found out about the policy.
              type: object
              properties:
                conditions:
                  description: "WindowsValid, NamespacesLabelled and SelectorsMatch: what only the server can check."
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, for a person.
                      observedGeneration:
                        description: The generation of the spec that it was computed from.
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
          x-kubernetes-validations:
            - rule: self.metadata.name == 'default'
              message: metadata.name must be default
          description: How draingate gates and drains. Optional, and applied without a restart.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: drainpauses.draingate.io
  labels:
    app.kubernetes.io/name: draingate
spec:
  group: draingate.io
  scope: Cluster
  names:
    kind: DrainPause
    listKind: DrainPauseList
    plural: drainpauses
    singular: drainpause
    categories:
      - draingate
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: From
          type: string
          jsonPath: .spec.from
        - name: Until
          type: string
          jsonPath: .spec.until
        - name: Reason
          type: string
          jsonPath: .spec.reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                reason:
                  type: string
                  minLength: 1
                  maxLength: 256
                  description: Why. Every refusal quotes it.
                from:
                  description: "When it begins. Default: at once."
                  type: string
                  format: date-time
                until:
                  description: "When it ends. Default: when it is deleted."
                  type: string
                  format: date-time
                nodeSelector:
                  description: "The nodes that it is about. Default: all, and all members."
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present.
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        default: ""
                    matchExpressions:
                      description: Requirements that must all hold.
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How the label relates to the values.
                          values:
                            description: The values, for In and NotIn.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values; Exists and DoesNotExist take none
              required:
                - reason
              x-kubernetes-validations:
                - rule: "!has(self.from) || !has(self.until) || self.from < self.until"
                  message: until must be later than from
              description: What is paused, when, and why.
          required:
            - spec
          description: While it is in force no drain starts, no pod is evicted, and gated removals are refused.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: auditrecords.draingate.io
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false
  labels:
    app.kubernetes.io/name: draingate
spec:
  group: draingate.io
  scope: Cluster
  names:
    kind: AuditRecord
    listKind: AuditRecordList
    plural: auditrecords
    singular: auditrecord
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Action
          type: string
          jsonPath: .spec.action
        - name: User
          type: string
          jsonPath: .spec.user
        - name: Kind
          type: string
          jsonPath: .spec.object.kind
        - name: Object
          type: string
          jsonPath: .spec.object.name
        - name: Verdict
          type: string
          jsonPath: .spec.verdict
        - name: Count
          type: integer
          jsonPath: .spec.count
        - name: Ending
          type: string
          jsonPath: .spec.ending
        - name: Given reason
          type: string
          jsonPath: .spec.givenReason
          priority: 1
        - name: Message
          type: string
          jsonPath: .spec.message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                action:
                  type: string
                  description: Remove, an override such as SetBypass, Roll, RollNode, Evict, Gap or Prune. An open set.
                user:
                  type: string
                  description: Who asked. Empty if nobody did, or if that is not known.
                operation:
                  type: string
                  description: CREATE, UPDATE or DELETE. Empty for what is no request.
                object:
                  type: object
                  properties:
                    kind:
                      type: string
                      description: Its kind.
                    namespace:
                      description: Its namespace.
                      type: string
                    name:
                      type: string
                      description: Its name.
                    uid:
                      description: Its UID.
                      type: string
                  required:
                    - kind
                    - name
                  description: What the request was for.
                verdict:
                  type: string
                  description: Denied, WouldDeny, Passed or Allowed for Remove, and otherwise Observed.
                count:
                  type: integer
                  description: How many requests. For Prune, how many records.
                firstTime:
                  type: string
                  format: date-time
                  description: The first time.
                lastTime:
                  type: string
                  format: date-time
                  description: The latest time.
                reasons:
                  type: array
                  items:
                    type: string
                  description: Why it got that verdict, each in one word, as they were at the time.
                message:
                  type: string
                  description: The latest explanation.
                givenReason:
                  description: The reason that the user gave.
                  type: string
                refusals:
                  description: The first refusal for each set of reasons. 10 at most.
                  type: array
                  items:
                    type: object
                    properties:
                      time:
                        type: string
                        format: date-time
                        description: When it was first given.
                      reasons:
                        type: array
                        items:
                          type: string
                        description: Why, each in one word.
                      message:
                        type: string
                        description: What the requester was told.
                    required:
                      - time
                      - reasons
                      - message
                victims:
                  description: The nodes or members that it was about. 500 at most.
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        description: Its kind.
                      namespace:
                        description: Its namespace.
                        type: string
                      name:
                        type: string
                        description: Its name.
                      cluster:
                        description: The cluster of a Node that is not in this one.
                        type: object
                        properties:
                          namespace:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: The namespace of the Cluster and of its kubeconfig Secret.
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Cluster; its Secret is <name>-kubeconfig.
                        required:
                          - namespace
                          - name
                      uid:
                        description: The UID of the Node, or of the member's StatefulSet.
                        type: string
                      drain:
                        type: string
                        description: The name that its Drain has, if it has one.
                      attempt:
                        description: The attempt of that Drain which the record is about.
                        type: string
                      outcome:
                        description: The outcome of its drain.
                        type: string
                      ending:
                        description: Removed once it has gone, Allowed until then, NotRepeated, Restarted, or the attempt's phase.
                        type: string
                      endTime:
                        description: When that became final.
                        type: string
                        format: date-time
                    required:
                      - kind
                      - name
                      - drain
                pods:
                  description: The pods that were evicted, deleted or left on the node. 2,000 at most.
                  type: array
                  items:
                    type: object
                    properties:
                      namespace:
                        type: string
                        description: Its namespace.
                      name:
                        type: string
                        description: Its name.
                      action:
                        type: string
                        description: "Evicted; Deleted by Force; or Undrained: it was on a node whose removal was allowed."
                      drain:
                        description: The Drain of the pod's node.
                        type: string
                      attempt:
                        description: The attempt that removed it.
                        type: string
                    required:
                      - namespace
                      - name
                      - action
                morePods:
                  description: At least this many more were. The log has them all.
                  type: integer
                command:
                  description: "For a roll: the command's program, or its Job."
                  type: string
                rebooted:
                  description: "For RollNode: the node came back with another boot ID."
                  type: boolean
                ending:
                  description: That of its victims, a roll's or its node's result, or Done. Missing while there is none.
                  type: string
                endTime:
                  description: When it ended.
                  type: string
                  format: date-time
                endedBy:
                  description: The latest request for the same removal that went through.
                  type: object
                  properties:
                    user:
                      type: string
                      description: Whose request went through.
                    reason:
                      type: string
                      description: Why it did, such as Drained or Bypass.
                    givenReason:
                      description: For Bypass, the reason in the annotation.
                      type: string
                    time:
                      description: When.
                      type: string
                      format: date-time
                  required:
                    - user
                    - reason
                key:
                  description: Events with the same key make one record.
                  type: string
                events:
                  description: The IDs of the events that its latest writes added.
                  type: array
                  items:
                    type: string
                nodes:
                  description: "For Checkpoint: the name and UID of each Node."
                  type: array
                  items:
                    type: string
                afterSequence:
                  description: Stored by 0.2.
                  type: integer
              required:
                - action
                - user
                - operation
                - object
                - verdict
                - count
                - firstTime
                - lastTime
                - reasons
                - message
              description: Who did what, why, and how it ended.
          required:
            - spec
          description: One requester's attempt to remove an object, one override, a roll or its node, or a gap in the trail. Only draingate writes it.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: leavingsets.draingate.io
  labels:
    app.kubernetes.io/name: draingate
spec:
  group: draingate.io
  scope: Cluster
  names:
    kind: LeavingSet
    listKind: LeavingSetList
    plural: leavingsets
    singular: leavingset
    categories:
      - draingate
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                nodes:
                  maxItems: 5000
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        description: The Node's name.
                      cluster:
                        description: Its cluster, if that is another one.
                        type: object
                        properties:
                          namespace:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: The namespace of the Cluster and of its kubeconfig Secret.
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Cluster; its Secret is <name>-kubeconfig.
                        required:
                          - namespace
                          - name
                    required:
                      - name
                  description: The nodes that the command has yet to drain.
                renewTime:
                  type: string
                  format: date-time
                  description: Changes every 15 seconds while the command runs.
              required:
                - nodes
                - renewTime
              description: The nodes.
          required:
            - spec
          description: The nodes that a running `draingate delete` has yet to drain. They are tainted draingate.io/leaving:PreferNoSchedule. It goes when the command ends.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reservationsets.draingate.io
  labels:
    app.kubernetes.io/name: draingate
spec:
  group: draingate.io
  scope: Cluster
  names:
    kind: ReservationSet
    listKind: ReservationSetList
    plural: reservationsets
    singular: reservationset
    categories:
      - draingate
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                reservations:
                  description: The nodes whose removal has begun. They count as gone.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The Node's name.
                      uid:
                        type: string
                        description: Its UID.
                      cluster:
                        description: Its cluster, if that is another one.
                        type: object
                        properties:
                          namespace:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: The namespace of the Cluster and of its kubeconfig Secret.
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Cluster; its Secret is <name>-kubeconfig.
                        required:
                          - namespace
                          - name
                      user:
                        type: string
                        description: Who asked to remove it.
                      time:
                        type: string
                        format: date-time
                        description: When it was reserved.
                      afterSequence:
                        type: integer
                        description: The highest sequence number of any Drain then. Only a later undo ends it.
                      rules:
                        description: The rules whose maxRemovals it counts against.
                        type: array
                        items:
                          type: string
                      periods:
                        description: How long it is kept for each of those rules, whatever becomes of the rule.
                        type: array
                        items:
                          type: object
                          properties:
                            rule:
                              type: string
                              description: Its name.
                            per:
                              type: string
                              description: Its longest period so far.
                          required:
                            - rule
                            - per
                      count:
                        description: How many past removals it stands for, if earlier ones were merged into it.
                        type: integer
                      machine:
                        description: Its Machine.
                        type: object
                        properties:
                          apiVersion:
                            type: string
                            description: The Machine's group and version.
                          namespace:
                            type: string
                            description: Its namespace.
                          name:
                            type: string
                            description: Its name.
                          uid:
                            type: string
                            description: Its UID.
                        required:
                          - apiVersion
                          - namespace
                          - name
                          - uid
                      allowed:
                        description: The step that has been allowed, such as "UPDATE MachineDeployment".
                        type: string
                      idleTime:
                        description: Since when no drain or removal has been under way.
                        type: string
                        format: date-time
                      goneTime:
                        description: When the Node was found gone.
                        type: string
                        format: date-time
                    required:
                      - name
                      - uid
                      - user
                      - time
                      - afterSequence
                autoscalerRefusals:
                  description: The nodes that an autoscaler was refused, and is told to leave alone until it would be allowed.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The Node's name.
                      uid:
                        type: string
                        description: Its UID.
                      cluster:
                        description: Its cluster, if that is another one.
                        type: object
                        properties:
                          namespace:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: The namespace of the Cluster and of its kubeconfig Secret.
                          name:
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            description: The name of the Cluster; its Secret is <name>-kubeconfig.
                        required:
                          - namespace
                          - name
                      user:
                        type: string
                        description: Who asked to remove it.
                      groups:
                        type: array
                        items:
                          type: string
                        description: That user's groups.
                    required:
                      - name
                      - uid
                      - user
                      - groups
              description: The nodes.
          required:
            - spec
          description: draingate's own count of the removals that have begun, for the removal rules. Only draingate writes it.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rolls.draingate.io
  labels:
    app.kubernetes.io/name: draingate
spec:
  group: draingate.io
  scope: Cluster
  names:
    kind: Roll
    listKind: RollList
    plural: rolls
    singular: roll
    categories:
      - draingate
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Done
          type: string
          jsonPath: .status.progress
        - name: Estimated end
          type: string
          jsonPath: .status.estimatedEndTime
        - name: Selector
          type: string
          jsonPath: .spec.selector
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Runner
          type: string
          jsonPath: .spec.runner.id
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                selector:
                  description: The labels that chose the nodes when it began, for people to read.
                  type: string
                nodes:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        description: The Node's name.
                      conditionTime:
                        description: When the plan's nodeCondition turned true, if that is why it was chosen.
                        type: string
                        format: date-time
                      step:
                        description: "Stored by 0.2: see status.nodes."
                        type: string
                        enum:
                          - Waiting
                          - Checking
                          - Draining
                          - Running
                          - AwaitingNode
                          - AwaitingWorkloads
                          - Done
                          - NotNeeded
                          - Gone
                          - Skipped
                      message:
                        description: "Stored by 0.2: see status.nodes."
                        type: string
                      bootId:
                        description: "Stored by 0.2: see status.nodes."
                        type: string
                      heartbeat:
                        description: "Stored by 0.2: see status.nodes."
                        type: string
                      workloads:
                        description: "Stored by 0.2: see status.nodes."
                        type: array
                        items:
                          type: object
                          properties:
                            namespace:
                              type: string
                              description: Its namespace.
                            apiVersion:
                              type: string
                              description: Its group and version.
                            kind:
                              type: string
                              description: Its kind.
                            name:
                              type: string
                              description: Its name.
                            uid:
                              type: string
                              description: Its UID.
                            ready:
                              type: integer
                              description: How many ready pods it had.
                          required:
                            - namespace
                            - apiVersion
                            - kind
                            - name
                            - uid
                            - ready
                    required:
                      - name
                  description: In the order in which they are taken. One that is waiting can be taken out.
                job:
                  description: The template of the Job to run on each drained node.
                  type: object
                  properties:
                    namespace:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: Its namespace, which must have bound the ClusterRole draingate-jobs.
                    cronJob:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: 'A suspended CronJob with the label draingate.io/job-template: "true".'
                  required:
                    - namespace
                    - cronJob
                checkJob:
                  description: The template of a Job to run before the drain. Exit code 0 takes the node, and 1 leaves it.
                  type: object
                  properties:
                    namespace:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: Its namespace, which must have bound the ClusterRole draingate-jobs.
                    cronJob:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: 'A suspended CronJob with the label draingate.io/job-template: "true".'
                  required:
                    - namespace
                    - cronJob
                reboot:
                  description: "true: each node must come back with a new boot ID. false: it does not reboot. Default: it stays cordoned until it has rebooted, or has stayed up for a minute."
                  type: boolean
                parallel:
                  description: "How many nodes at once, as far as maxUnavailable allows. Default: 1."
                  type: integer
                  minimum: 1
                byZone:
                  description: Nodes of two zones are never out of service together.
                  type: boolean
                delay:
                  description: How long after a node is back the next one may start.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                holdWhile:
                  description: No next node starts while the query has a result, or cannot be answered.
                  type: object
                  properties:
                    prometheus:
                      type: object
                      properties:
                        url:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/?#@[:space:]]+(/[^?#[:space:]]*)?$')
                              message: must be an http or https URL with no credentials and no query, such as http://prometheus.monitoring:9090
                          description: Prometheus' address, without /api/v1/query.
                        query:
                          type: string
                          minLength: 1
                          maxLength: 4096
                          description: An instant query in PromQL.
                      required:
                        - url
                        - query
                      description: The query, and whom to ask.
                  required:
                    - prometheus
                skipBlocked:
                  description: Go on past a node that cannot be drained, and stop at the end.
                  type: boolean
                timeout:
                  description: "How long each drain may take. Default: the policy's timeout."
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                readyTimeout:
                  description: "How long a node, and then its workloads, may take to come back, and a Job's pod to start. Default: 30m."
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                noRoom:
                  description: Instead of the policy's noRoom.
                  type: string
                  enum:
                    - Warn
                    - Pace
                reason:
                  description: Why, for the audit trail.
                  type: string
                  maxLength: 256
                plan:
                  description: The MaintenancePlan that made it.
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: Its name.
                    uid:
                      type: string
                      description: Its UID.
                    scheduleTime:
                      description: When its schedule made this Roll.
                      type: string
                      format: date-time
                    nodeCondition:
                      description: The type of the Node condition that made this Roll.
                      type: string
                  required:
                    - name
                    - uid
                command:
                  description: How `draingate roll --resume` and `--abort` control the Roll.
                  type: object
                  properties:
                    action:
                      type: string
                      enum:
                        - Resume
                        - Rerun
                        - Abort
                      description: Resume goes on after a stop. Rerun also repeats the command or Job of each node that has not come back. Abort gives the roll up.
                    id:
                      type: string
                      minLength: 1
                      maxLength: 64
                      description: Any text. A command runs once for each new id.
                  required:
                    - action
                    - id
                program:
                  description: The local command's program. Its arguments are not stored.
                  type: string
                  maxLength: 256
                runner:
                  description: The process that runs the local command. One that was killed stays here until the roll is resumed.
                  type: object
                  properties:
                    id:
                      type: string
                      description: Its host, and a random part.
                    renewTime:
                      type: string
                      format: date-time
                      description: Changes every few seconds while it runs.
                    finishing:
                      description: It starts no further command.
                      type: boolean
                  required:
                    - id
                    - renewTime
                results:
                  description: What that process reports, by NODE/RUN, until the node's step shows it.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      failure:
                        description: How the command failed, unless it succeeded.
                        type: string
                        maxLength: 1024
              required:
                - nodes
              description: The nodes, and what to do with each.
            status:
              description: The progress. Only the coordinator writes it.
              type: object
              properties:
                phase:
                  description: Held goes on by itself. Stopped waits for a person.
                  type: string
                  enum:
                    - Running
                    - Held
                    - Stopped
                    - Complete
                    - Aborted
                reason:
                  description: Why it is Held or Stopped, in one word. An open set.
                  type: string
                message:
                  description: The same, for a person.
                  type: string
                progress:
                  description: How many of its nodes are finished, such as 3/8.
                  type: string
                startTime:
                  description: When no other Roll stood in its way any longer.
                  type: string
                  format: date-time
                estimatedEndTime:
                  description: When it ends, if the remaining nodes take as long as the finished ones.
                  type: string
                  format: date-time
                finishTime:
                  description: When it became Complete or Aborted. Retention counts from here.
                  type: string
                  format: date-time
                lastNodeTime:
                  description: When a node was last back in service. The delay counts from here.
                  type: string
                  format: date-time
                meanNodeSeconds:
                  description: How long the finished nodes took, on average.
                  type: number
                nodes:
                  description: The nodes that it has begun with.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        description: The Node's name.
                      step:
                        type: string
                        enum:
                          - Waiting
                          - Checking
                          - Draining
                          - Running
                          - AwaitingNode
                          - AwaitingWorkloads
                          - Done
                          - NotNeeded
                          - Gone
                          - Skipped
                        description: How far it has got. Running means that the command may have started, and is not known to have succeeded.
                      message:
                        description: What it waits for, why it stopped at that step, or what is unusual about it.
                        type: string
                      stopped:
                        description: It has stopped the roll.
                        type: boolean
                      uid:
                        description: The Node's UID.
                        type: string
                      startTime:
                        description: When the roll began with it.
                        type: string
                        format: date-time
                      run:
                        description: Counts the times that its command or Job was asked for, from 1.
                        type: integer
                      runner:
                        description: The process that has been asked to run the command.
                        type: string
                      job:
                        description: Set until the result of its Job is known.
                        type: string
                        enum:
                          - Creating
                          - Created
                      bootId:
                        description: Its boot ID before the command.
                        type: string
                      rebooted:
                        description: It came back with another boot ID.
                        type: boolean
                      heartbeat:
                        description: Its Lease's renewTime after the command.
                        type: string
                      nodePods:
                        description: Its static pods, and the DaemonSets that had a ready pod on it.
                        type: array
                        items:
                          type: string
                      containerStarts:
                        description: When those pods' containers had started. A status that shows such a time is from before the reboot.
                        type: array
                        items:
                          type: string
                      workloads:
                        description: The controllers of the other ready pods that it had.
                        type: array
                        items:
                          type: object
                          properties:
                            namespace:
                              type: string
                              description: Its namespace.
                            apiVersion:
                              type: string
                              description: Its group and version.
                            kind:
                              type: string
                              description: Its kind.
                            name:
                              type: string
                              description: Its name.
                            uid:
                              type: string
                              description: Its UID.
                            ready:
                              type: integer
                              description: How many ready pods it had.
                          required:
                            - namespace
                            - apiVersion
                            - kind
                            - name
                            - uid
                            - ready
                    required:
                      - name
                      - step
                handledCommand:
                  description: The id of the latest command that the coordinator has run.
                  type: string
                revision:
                  description: Counts the coordinator's writes.
                  type: integer
          required:
            - spec
          description: Drains each of its nodes, runs a Job or a local command for it, and puts it back in service. Deleting it ends its Jobs and commands, and undoes no drain.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: maintenanceplans.draingate.io
  labels:
    app.kubernetes.io/name: draingate
spec:
  group: draingate.io
  scope: Cluster
  names:
    kind: MaintenancePlan
    listKind: MaintenancePlanList
    plural: maintenanceplans
    singular: maintenanceplan
    categories:
      - draingate
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Suspend
          type: boolean
          jsonPath: .spec.suspend
        - name: Next
          type: string
          jsonPath: .status.nextScheduleTime
        - name: Roll
          type: string
          jsonPath: .status.roll
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                nodeSelector:
                  description: "The nodes that it is about. Default: all."
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present.
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        default: ""
                    matchExpressions:
                      description: Requirements that must all hold.
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How the label relates to the values.
                          values:
                            description: The values, for In and NotIn.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values; Exists and DoesNotExist take none
                schedule:
                  description: When to roll them, written like a CronJob's schedule. A start that is over an hour late is left out.
                  type: string
                  maxLength: 128
                  x-kubernetes-validations:
                    - rule: self.matches('^[[:space:]]*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([[:graph:]]+[[:space:]]+){4}[[:graph:]]+)[[:space:]]*$')
                      message: must be five cron fields, such as "0 22 * * 1-5", or a macro such as @daily (@every has no fixed start, and a time zone goes in timeZone)
                timeZone:
                  description: "An IANA time zone such as Europe/Berlin. Default: UTC."
                  type: string
                  maxLength: 64
                nodeCondition:
                  description: Rolls a node once for each time that this condition of its Node turns true.
                  type: object
                  properties:
                    type:
                      type: string
                      minLength: 1
                      maxLength: 316
                      description: Its type, such as KernelDeadlock.
                    for:
                      description: "How long it must have been true. Default: no time at all."
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                          message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                  required:
                    - type
                job:
                  type: object
                  properties:
                    namespace:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: Its namespace, which must have bound the ClusterRole draingate-jobs.
                    cronJob:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: 'A suspended CronJob with the label draingate.io/job-template: "true".'
                  required:
                    - namespace
                    - cronJob
                  description: The template of the Job to run on each drained node.
                checkJob:
                  description: The template of a Job to run before the drain. Exit code 0 takes the node, and 1 leaves it.
                  type: object
                  properties:
                    namespace:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      description: Its namespace, which must have bound the ClusterRole draingate-jobs.
                    cronJob:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: 'A suspended CronJob with the label draingate.io/job-template: "true".'
                  required:
                    - namespace
                    - cronJob
                reboot:
                  description: "true: each node must come back with a new boot ID. false: it does not reboot. Default: it stays cordoned until it has rebooted, or has stayed up for a minute."
                  type: boolean
                parallel:
                  description: "How many nodes at once, as far as maxUnavailable allows. Default: 1."
                  type: integer
                  minimum: 1
                byZone:
                  description: Nodes of two zones are never out of service together.
                  type: boolean
                delay:
                  description: How long after a node is back the next one may start.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                holdWhile:
                  description: No next node starts while the query has a result, or cannot be answered.
                  type: object
                  properties:
                    prometheus:
                      type: object
                      properties:
                        url:
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/?#@[:space:]]+(/[^?#[:space:]]*)?$')
                              message: must be an http or https URL with no credentials and no query, such as http://prometheus.monitoring:9090
                          description: Prometheus' address, without /api/v1/query.
                        query:
                          type: string
                          minLength: 1
                          maxLength: 4096
                          description: An instant query in PromQL.
                      required:
                        - url
                        - query
                      description: The query, and whom to ask.
                  required:
                    - prometheus
                skipBlocked:
                  description: Go on past a node that cannot be drained, and stop at the end.
                  type: boolean
                timeout:
                  description: "How long each drain may take. Default: the policy's timeout."
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                readyTimeout:
                  description: "How long a node, and then its workloads, may take to come back, and a Job's pod to start. Default: 30m."
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')
                      message: "must be a positive duration such as 90s, 5m or 1h30m (days are written in hours: 168h)"
                noRoom:
                  description: Instead of the policy's noRoom.
                  type: string
                  enum:
                    - Warn
                    - Pace
                suspend:
                  description: Makes no new Roll. One that has begun goes on.
                  type: boolean
              required:
                - job
              x-kubernetes-validations:
                - rule: has(self.schedule) || has(self.nodeCondition)
                  message: a plan needs a schedule, a nodeCondition or both
              description: Which nodes to roll, when, and how.
            status:
              description: Whether it can work, and what it has done.
              type: object
              properties:
                conditions:
                  description: Ready, which is False while the plan cannot work, and says why.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: The cause, in one word.
                      message:
                        type: string
                        description: The cause, for a person.
                      observedGeneration:
                        description: The generation of the spec that it was computed from.
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                roll:
                  description: Its Roll that has not ended.
                  type: string
                lastScheduleTime:
                  description: When its schedule last made a Roll.
                  type: string
                  format: date-time
                nextScheduleTime:
                  description: When its schedule is next due.
                  type: string
                  format: date-time
                takenNodes:
                  description: The nodes that it has taken for their condition, for as long as that stays true.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        description: The Node's name.
                      conditionTime:
                        description: When the plan's nodeCondition turned true, if that is why it was chosen.
                        type: string
                        format: date-time
                    required:
                      - name
          required:
            - spec
          description: Makes Rolls, one at a time, as a CronJob makes Jobs. Deleting it aborts its Roll.
---
# Some providers keep system-cluster-critical for kube-system.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: draingate
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
value: 1000000000
description: No gated removal passes while draingate has no pod.
---
# A placeholder pod asks an autoscaler for the node that a workload's only pod needs, before that pod is evicted.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: draingate-placeholder
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
# Below ordinary pods, so that they preempt it, and above -10, below which cluster-autoscaler adds no node.
value: -5
preemptionPolicy: Never
description: Holds room for a pod that draingate is about to evict.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: draingate
  namespace: "draingate"
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
---
# Bound to nobody: bind it to those who may break the glass.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-bypass
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [draingate.io], resources: [drains], verbs: [bypass]}
  # To write the annotation, and to uncordon or taint a node while draingate is down.
  - {apiGroups: [''], resources: [nodes], verbs: [get, patch]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machines], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  # Cordons, pins and proofs. Nothing here deletes a Node or a Machine, or changes a replica count.
  - {apiGroups: [''], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machines], verbs: [get, list, watch, patch]}
  # patch is for surges and members' proofs, delete for onTimeout: Force.
  - {apiGroups: [''], resources: [pods], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [''], resources: [pods/eviction, events], verbs: [create]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [''], resources: [namespaces, persistentvolumeclaims], verbs: [get]}
  # For the volumes that exist on one node only.
  - {apiGroups: [''], resources: [persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list]}
  # A pod is not surged if that would take it out of a Service.
  - {apiGroups: [''], resources: [services], verbs: [list]}
  # patch takes off a bypass that has expired. The admission policy draingate-statefulsets refuses it any other change.
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, patch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [get, list, watch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [get]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedrainrules], verbs: [list]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machinesets], verbs: [get, list, watch]}
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters, nodepools], verbs: [get]}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [get]}
  - {apiGroups: [draingate.io], resources: [drains], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [draingate.io], resources: [drainpolicies, drainpauses], verbs: [list, watch]}
  - {apiGroups: [draingate.io], resources: [leavingsets], verbs: [list, watch, delete]}
  - {apiGroups: [draingate.io], resources: [reservationsets], verbs: [get, list, watch, create, update]}
  - {apiGroups: [draingate.io], resources: [auditrecords], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [draingate.io], resources: [rolls], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [draingate.io], resources: [maintenanceplans], verbs: [get, list, watch]}
  - {apiGroups: [draingate.io], resources: [drains/status, drainpolicies/status, rolls/status, maintenanceplans/status], verbs: [update]}
  # A roll waits for each kubelet's heartbeat.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}
  # Keeps the secret paths and the caBundle current.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [draingate]
    verbs: [get, list, watch, update]
---
# Bind it in the namespaces whose Job templates a roll may run.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-jobs
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, delete]}
---
# Bind it in the namespaces that hold a workload cluster's kubeconfig or the credentials of a guarded StatefulSet.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-secrets
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [''], resources: [secrets], verbs: [get]}
---
# For people: status, plan and audit. Nothing binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-view
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [draingate.io], resources: [drains, drainpolicies, drainpauses, auditrecords, leavingsets, reservationsets, rolls, maintenanceplans], verbs: [get, list, watch]}
  - {apiGroups: [''], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [''], resources: [namespaces, persistentvolumeclaims, persistentvolumes], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
  - {apiGroups: [''], resources: [services], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list]}
  - apiGroups: [cluster.x-k8s.io, machine.openshift.io]
    resources: [machines, machinesets, machinedeployments, machinedrainrules, clusters]
    verbs: [get, list, watch]
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters, nodepools], verbs: [get]}
  # Where draingate is installed, and whether a server runs. The webhook configuration holds secrets, and is not for them.
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], resourceNames: [draingate], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [draingate], verbs: [get, list, watch]}
---
# For people: the commands that act on nodes, Machines and pools too. Nothing binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-operator
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [draingate.io], resources: [drains, drainpolicies, drainpauses, auditrecords, leavingsets, reservationsets, rolls, maintenanceplans], verbs: [get, list, watch]}
  - {apiGroups: [''], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [''], resources: [namespaces, persistentvolumeclaims, persistentvolumes], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
  - {apiGroups: [''], resources: [services], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list]}
  - apiGroups: [cluster.x-k8s.io, machine.openshift.io]
    resources: [machines, machinesets, machinedeployments, machinedrainrules, clusters]
    verbs: [get, list, watch]
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters, nodepools], verbs: [get]}
  # Where draingate is installed, and whether a server runs. The webhook configuration holds secrets, and is not for them.
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], resourceNames: [draingate], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [draingate], verbs: [get, list, watch]}
  - {apiGroups: [draingate.io], resources: [drains, drainpauses], verbs: [create, patch, delete]}
  - {apiGroups: [draingate.io], resources: [rolls, maintenanceplans, leavingsets], verbs: [create, patch, delete]}
  # For the dry runs of plan.
  - {apiGroups: [''], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [''], resources: [nodes], verbs: [delete]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machines], verbs: [delete]}
  - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], resources: [machinesets/scale, machinedeployments/scale], verbs: [get, patch]}
  - {apiGroups: [hypershift.openshift.io], resources: [nodepools/scale], verbs: [get, patch]}
---
# For whoever is on call: the last resorts of docs/emergencies.md, each of which opens the whole gate. Nothing binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: draingate-emergency
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  # To switch to Audit mode. RBAC cannot limit a create to one name, and the CRD allows no other.
  - {apiGroups: [draingate.io], resources: [drainpolicies], verbs: [get, create, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [draingate], verbs: [delete]}
  # For draingate's own pods on dead nodes, and for a surged pod whose Drain is gone.
  - {apiGroups: [''], resources: [pods], verbs: [get, list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: draingate
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: draingate}
subjects:
  - {kind: ServiceAccount, name: draingate, namespace: "draingate"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: draingate-placeholders
  namespace: "draingate"
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  - {apiGroups: [''], resources: [pods], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: draingate
  namespace: "draingate"
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
rules:
  # RBAC cannot limit a create to one name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [draingate], verbs: [get, list, watch, patch]}
  - {apiGroups: [''], resources: [secrets], verbs: [create]}
  - {apiGroups: [''], resources: [secrets], resourceNames: [draingate-tls], verbs: [get, list, watch, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: draingate-placeholders
  namespace: "draingate"
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: draingate-placeholders}
subjects:
  - {kind: ServiceAccount, name: draingate, namespace: "draingate"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: draingate
  namespace: "draingate"
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: draingate}
subjects:
  - {kind: ServiceAccount, name: draingate, namespace: "draingate"}
---
apiVersion: v1
kind: Service
metadata:
  name: draingate
  namespace: "draingate"
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  selector:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/component: server
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: draingate
  namespace: "draingate"
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: draingate
  template:
    metadata:
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/name: draingate
        app.kubernetes.io/version: 0.3.0
    spec:
      serviceAccountName: draingate
      priorityClassName: "draingate"
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
          operator: Exists
        - effect: NoSchedule
          key: node-role.kubernetes.io/master
          operator: Exists
        - key: CriticalAddonsOnly
          operator: Exists
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 30
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 30
      topologySpreadConstraints:
        # Cordoned and tainted nodes do not count, so both replicas still run where only one node is left.
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: draingate
      containers:
        - name: draingate
          args:
            - serve
            - --namespace
            - "draingate"
            - --port
            - "10250"
          image: "draingate:0.3.0"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 160Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          env:
            # V8's default young generation would be a quarter of the resident size.
            - name: NODE_OPTIONS
              value: --max-semi-space-size=4
            - name: POD_NAME
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
          ports:
            - {name: webhook, containerPort: 10250}
            - {name: metrics, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: draingate
  namespace: "draingate"
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: draingate
---
# The API server enforces this by itself, so it holds while draingate is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-bypass
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    # A write to a status subresource can change annotations too.
    resourceRules:
      - {apiGroups: [''], apiVersions: [v1], resources: [nodes, nodes/status], operations: [CREATE, UPDATE], scope: '*'}
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets, statefulsets/status], operations: [CREATE, UPDATE], scope: '*'}
      - {apiGroups: [cluster.x-k8s.io, machine.openshift.io], apiVersions: ['*'], resources: [machines, machines/status], operations: [CREATE, UPDATE], scope: '*'}
  matchConditions:
    - name: sets-or-changes-the-bypass
      expression: >-
        object.metadata.?annotations[?'draingate.io/bypass'].hasValue() && (oldObject == null || oldObject.metadata.?annotations[?'draingate.io/bypass'] != object.metadata.?annotations[?'draingate.io/bypass'])
  validations:
    - expression: authorizer.group('draingate.io').resource('drains').check('bypass').allowed()
      reason: Forbidden
      message: >-
        setting draingate.io/bypass needs the verb "bypass" on drains.draingate.io, which the ClusterRole draingate-bypass grants
    - expression: object.metadata.annotations['draingate.io/bypass'].trim() != ''
      reason: Forbidden
      message: draingate.io/bypass must give a reason, which goes into the audit log
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-placeholders
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: '*'}
  matchConditions:
    - name: is-draingate
      expression: request.userInfo.username == 'system:serviceaccount:draingate:draingate'
  variables:
    - {name: container, expression: 'object.spec.containers[0]'}
  validations:
    - expression: >-
        object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'draingate-placeholder' && object.spec.?priorityClassName.orValue('') == 'draingate-placeholder' && !has(object.spec.nodeName)
      reason: Forbidden
      message: draingate may create only placeholder pods, with their label and priority, for the scheduler to place
    - expression: >-
        size(object.spec.containers) == 1 && !has(object.spec.initContainers) && variables.container.image == "draingate:0.3.0" && variables.container.?command.orValue([]) == ['sleep', 'infinity'] && !has(variables.container.args) && !has(variables.container.lifecycle) && !has(variables.container.startupProbe) && !has(variables.container.livenessProbe) && !has(variables.container.readinessProbe)
      reason: Forbidden
      message: a placeholder pod may run only sleep, in draingate's own image
    - expression: >-
        object.spec.?automountServiceAccountToken.orValue(true) == false && object.spec.?serviceAccountName.orValue('default') == 'default' && !has(object.spec.volumes) && !has(object.spec.resourceClaims) && !has(variables.container.env) && !has(variables.container.envFrom) && !has(variables.container.ports) && !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) && !object.spec.?hostIPC.orValue(false) && !variables.container.?securityContext.?allowPrivilegeEscalation.orValue(true) && !variables.container.?securityContext.?capabilities.?add.hasValue()
      reason: Forbidden
      message: a placeholder pod gets no token, volume, variable, port, privilege or namespace of its node
---
# A request names the Machine that the coordinator pins, so writing one needs the same right as writing a Drain's status.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-requests
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [draingate.io], apiVersions: [v1], resources: [drains], operations: [CREATE, UPDATE], scope: Cluster}
  matchConditions:
    - name: sets-or-changes-the-request
      expression: >-
        dyn(object).spec.?request.hasValue() && (oldObject == null || dyn(oldObject).spec.?request != dyn(object).spec.?request)
  validations:
    - expression: authorizer.group('draingate.io').resource('drains').subresource('status').check('update').allowed()
      reason: Forbidden
      message: only draingate writes spec.request. Leave it out, and ask for a drain with spec.command or draingate drain
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-selectors
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [draingate.io], apiVersions: [v1], resources: [drainpolicies, drainpauses, maintenanceplans], operations: [CREATE, UPDATE], scope: Cluster}
  variables:
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: oldSpec
      expression: 'oldObject == null ? {} : dyn(oldObject).?spec.orValue({})'
    # kubectl apply drops a null from what it sends, but not from the copy that it keeps in this annotation.
    - name: applied
      expression: object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')
    - name: isApply
      expression: >-
        oldObject == null || variables.applied != oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') || request.options.?fieldManager.orValue('') == 'kubectl-client-side-apply'
    - name: untilNull
      expression: >-
        variables.applied.find(r'"spec":\{.*"(matchLabels|annotations)":\{("([^"\\]|\\.)*":"([^"\\]|\\.)*",)*"([^"\\]|\\.)*":null')
    - name: pools
      expression: >-
        variables.spec.?pools.orValue([]).map(e, e.?nodeSelector.?matchLabels.hasValue(), e.nodeSelector.matchLabels)
    - name: poolsBefore
      expression: >-
        variables.oldSpec.?pools.orValue([]).map(e, e.?nodeSelector.?matchLabels.hasValue(), e.nodeSelector.matchLabels)
    - name: poolsBadKeys
      expression: >-
        variables.pools.map(m, m.filter(k, !k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !variables.poolsBefore.exists(old, k in old))).filter(keys, size(keys) > 0)
    - name: removalRules
      expression: >-
        variables.spec.?removalRules.orValue([]).map(e, e.?nodeSelector.?matchLabels.hasValue(), e.nodeSelector.matchLabels)
    - name: removalRulesBefore
      expression: >-
        variables.oldSpec.?removalRules.orValue([]).map(e, e.?nodeSelector.?matchLabels.hasValue(), e.nodeSelector.matchLabels)
    - name: removalRulesBadKeys
      expression: >-
        variables.removalRules.map(m, m.filter(k, !k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !variables.removalRulesBefore.exists(old, k in old))).filter(keys, size(keys) > 0)
    - name: podRules
      expression: >-
        variables.spec.?podRules.orValue([]).map(e, e.?selector.?matchLabels.hasValue(), e.selector.matchLabels)
    - name: podRulesBefore
      expression: >-
        variables.oldSpec.?podRules.orValue([]).map(e, e.?selector.?matchLabels.hasValue(), e.selector.matchLabels)
    - name: podRulesBadKeys
      expression: >-
        variables.podRules.map(m, m.filter(k, !k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !variables.podRulesBefore.exists(old, k in old))).filter(keys, size(keys) > 0)
    - name: podAnnotations
      expression: >-
        variables.spec.?podRules.orValue([]).map(e, e.?annotations.hasValue(), e.annotations)
    - name: podAnnotationsBefore
      expression: >-
        variables.oldSpec.?podRules.orValue([]).map(e, e.?annotations.hasValue(), e.annotations)
    - name: podAnnotationsBadKeys
      expression: >-
        variables.podAnnotations.map(m, m.filter(k, !k.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !variables.podAnnotationsBefore.exists(old, k in old))).filter(keys, size(keys) > 0)
    - name: statefulSets
      expression: >-
        variables.spec.?statefulSets.orValue([]).map(e, e.?selector.?matchLabels.hasValue(), e.selector.matchLabels)
    - name: statefulSetsBefore
      expression: >-
        variables.oldSpec.?statefulSets.orValue([]).map(e, e.?selector.?matchLabels.hasValue(), e.selector.matchLabels)
    - name: statefulSetsBadKeys
      expression: >-
        variables.statefulSets.map(m, m.filter(k, !k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !variables.statefulSetsBefore.exists(old, k in old))).filter(keys, size(keys) > 0)
    - name: pause
      expression: >-
        [variables.spec].map(e, e.?nodeSelector.?matchLabels.hasValue(), e.nodeSelector.matchLabels)
    - name: pauseBefore
      expression: >-
        [variables.oldSpec].map(e, e.?nodeSelector.?matchLabels.hasValue(), e.nodeSelector.matchLabels)
    - name: pauseBadKeys
      expression: >-
        variables.pause.map(m, m.filter(k, !k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !variables.pauseBefore.exists(old, k in old))).filter(keys, size(keys) > 0)
  validations:
    - expression: "!variables.isApply || variables.untilNull == ''"
      messageExpression: >-
        variables.untilNull.find('"[^"]*":null$').replace(':null', '') + ' has no value, and kubectl apply would drop it and select more: give it a value, or write "" for the empty one'
    - expression: size(variables.pools.filter(m, size(m) == 0)) <= size(variables.poolsBefore.filter(m, size(m) == 0))
      message: >-
        spec.pools[].nodeSelector.matchLabels is empty, as it is after a key with no value was dropped: write "" for the empty value, or leave the map out to select everything
    - expression: size(variables.poolsBadKeys) == 0
      messageExpression: >-
        'spec.pools[].nodeSelector.matchLabels has the key "' + variables.poolsBadKeys[0][0] + '": a key is up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, after an optional prefix such as example.com/'
    - expression: size(variables.removalRules.filter(m, size(m) == 0)) <= size(variables.removalRulesBefore.filter(m, size(m) == 0))
      message: >-
        spec.removalRules[].nodeSelector.matchLabels is empty, as it is after a key with no value was dropped: write "" for the empty value, or leave the map out to select everything
    - expression: size(variables.removalRulesBadKeys) == 0
      messageExpression: >-
        'spec.removalRules[].nodeSelector.matchLabels has the key "' + variables.removalRulesBadKeys[0][0] + '": a key is up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, after an optional prefix such as example.com/'
    - expression: size(variables.podRules.filter(m, size(m) == 0)) <= size(variables.podRulesBefore.filter(m, size(m) == 0))
      message: >-
        spec.podRules[].selector.matchLabels is empty, as it is after a key with no value was dropped: write "" for the empty value, or leave the map out to select everything
    - expression: size(variables.podRulesBadKeys) == 0
      messageExpression: >-
        'spec.podRules[].selector.matchLabels has the key "' + variables.podRulesBadKeys[0][0] + '": a key is up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, after an optional prefix such as example.com/'
    - expression: size(variables.podAnnotations.filter(m, size(m) == 0)) <= size(variables.podAnnotationsBefore.filter(m, size(m) == 0))
      message: >-
        spec.podRules[].annotations is empty, as it is after a key with no value was dropped: write "" for the empty value, or leave the map out to select everything
    - expression: size(variables.podAnnotationsBadKeys) == 0
      messageExpression: >-
        'spec.podRules[].annotations has the key "' + variables.podAnnotationsBadKeys[0][0] + '": a key is up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, after an optional prefix such as example.com/'
    - expression: size(variables.statefulSets.filter(m, size(m) == 0)) <= size(variables.statefulSetsBefore.filter(m, size(m) == 0))
      message: >-
        spec.statefulSets[].selector.matchLabels is empty, as it is after a key with no value was dropped: write "" for the empty value, or leave the map out to select everything
    - expression: size(variables.statefulSetsBadKeys) == 0
      messageExpression: >-
        'spec.statefulSets[].selector.matchLabels has the key "' + variables.statefulSetsBadKeys[0][0] + '": a key is up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, after an optional prefix such as example.com/'
    - expression: size(variables.pause.filter(m, size(m) == 0)) <= size(variables.pauseBefore.filter(m, size(m) == 0))
      message: >-
        spec.nodeSelector.matchLabels is empty, as it is after a key with no value was dropped: write "" for the empty value, or leave the map out to select everything
    - expression: size(variables.pauseBadKeys) == 0
      messageExpression: >-
        'spec.nodeSelector.matchLabels has the key "' + variables.pauseBadKeys[0][0] + '": a key is up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, after an optional prefix such as example.com/'
---
# RBAC has no rights for single fields, and draingate must never change a replica count or a pod template.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: draingate-statefulsets
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [UPDATE], scope: Namespaced}
  matchConditions:
    - name: is-draingate
      expression: "request.userInfo.username == 'system:serviceaccount:draingate:draingate'"
  variables:
    - {name: before, expression: 'oldObject.metadata.?annotations.orValue({})'}
    - {name: after, expression: 'object.metadata.?annotations.orValue({})'}
  validations:
    - expression: >-
        object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels && dyn(object.metadata).?ownerReferences == dyn(oldObject.metadata).?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers && variables.after.all(key, key in variables.before && variables.before[key] == variables.after[key]) && variables.before.all(key, key == 'draingate.io/bypass' || key in variables.after)
      reason: Forbidden
      message: draingate may only take draingate.io/bypass off a StatefulSet
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-bypass
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  policyName: draingate-bypass
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-placeholders
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  policyName: draingate-placeholders
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-requests
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  policyName: draingate-requests
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-selectors
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  policyName: draingate-selectors
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: draingate-statefulsets
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
spec:
  policyName: draingate-statefulsets
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: draingate
  labels:
    app.kubernetes.io/name: draingate
    app.kubernetes.io/version: "0.3.0"
  annotations:
    admissions.enforcer/disabled: "true"
    draingate.io/routes: |-
      {
        "autoscaler-taint.draingate.io": "rules",
        "evictions.draingate.io": "validate",
        "karpenter-taint.draingate.io": "rules",
        "machines.draingate.io": "validate",
        "nodes.draingate.io": "validate",
        "observe-autoscaler-taint.draingate.io": "observe",
        "observe-bypasses.draingate.io": "overrides",
        "observe-karpenter-taint.draingate.io": "observe",
        "observe-machines.draingate.io": "observe",
        "observe-nodes.draingate.io": "observe",
        "observe-overrides.draingate.io": "overrides",
        "observe-rolls.draingate.io": "overrides",
        "observe-statefulset-creates.draingate.io": "observe",
        "observe-statefulsets.draingate.io": "observe",
        "scale-downs.draingate.io": "validate",
        "statefulset-creates.draingate.io": "validate",
        "statefulsets.draingate.io": "validate",
        "unreachable-nodes.draingate.io": "validate"
      }
    draingate.io/users: |-
      {
        "cloudController": [
          "system:serviceaccount:kube-system:node-controller",
          "system:serviceaccount:kube-system:cloud-controller-manager",
          "system:cloud-controller-manager"
        ],
        "karpenter": [
          "system:serviceaccount:kube-system:karpenter",
          "system:serviceaccount:karpenter:karpenter"
        ],
        "vmRecreation": [
          "system:gcp-controller-manager"
        ]
      }
webhooks:
  - name: nodes.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - DELETE
        resources:
          - nodes
        scope: Cluster
    matchConditions:
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: not-unreachable
        expression: |-
          !(oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'Unknown'))
      - name: not-observed-node-delete
        expression: |-
          !(oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
          || (request.userInfo.username in ["system:serviceaccount:kube-system:node-controller","system:serviceaccount:kube-system:cloud-controller-manager","system:cloud-controller-manager"]
          && !oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))
          || request.userInfo.username in ["system:gcp-controller-manager"]
          || request.userInfo.username in ["system:serviceaccount:kube-system:karpenter","system:serviceaccount:karpenter:karpenter"])
  - name: observe-nodes.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - DELETE
        resources:
          - nodes
        scope: Cluster
    matchConditions:
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: observed-node-delete
        expression: |-
          oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
          || (request.userInfo.username in ["system:serviceaccount:kube-system:node-controller","system:serviceaccount:kube-system:cloud-controller-manager","system:cloud-controller-manager"]
          && !oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))
          || request.userInfo.username in ["system:gcp-controller-manager"]
          || request.userInfo.username in ["system:serviceaccount:kube-system:karpenter","system:serviceaccount:karpenter:karpenter"]
  - name: unreachable-nodes.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - DELETE
        resources:
          - nodes
        scope: Cluster
    matchConditions:
      - name: unreachable
        expression: |-
          oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'Unknown')
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: not-observed-node-delete
        expression: |-
          !(oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
          || (request.userInfo.username in ["system:serviceaccount:kube-system:node-controller","system:serviceaccount:kube-system:cloud-controller-manager","system:cloud-controller-manager"]
          && !oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))
          || request.userInfo.username in ["system:gcp-controller-manager"]
          || request.userInfo.username in ["system:serviceaccount:kube-system:karpenter","system:serviceaccount:karpenter:karpenter"])
  - name: autoscaler-taint.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
        scope: Cluster
    matchConditions:
      - name: adds-autoscaler-taint
        expression: |-
          object.?spec.?taints.orValue([]).exists(t, t.key == 'ToBeDeletedByClusterAutoscaler')
          && !oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'ToBeDeletedByClusterAutoscaler')
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: not-bypassed
        expression: |-
          !(oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != '')
  - name: observe-autoscaler-taint.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
        scope: Cluster
    matchConditions:
      - name: adds-autoscaler-taint
        expression: |-
          object.?spec.?taints.orValue([]).exists(t, t.key == 'ToBeDeletedByClusterAutoscaler')
          && !oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'ToBeDeletedByClusterAutoscaler')
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: bypassed
        expression: |-
          oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
  - name: karpenter-taint.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
        scope: Cluster
    matchConditions:
      - name: adds-karpenter-taint
        expression: |-
          object.?spec.?taints.orValue([]).exists(t, t.key == 'karpenter.sh/disrupted')
          && !oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'karpenter.sh/disrupted')
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: not-bypassed
        expression: |-
          !(oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != '')
  - name: observe-karpenter-taint.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
        scope: Cluster
    matchConditions:
      - name: adds-karpenter-taint
        expression: |-
          object.?spec.?taints.orValue([]).exists(t, t.key == 'karpenter.sh/disrupted')
          && !oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'karpenter.sh/disrupted')
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: bypassed
        expression: |-
          oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
  - name: machines.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - cluster.x-k8s.io
          - machine.openshift.io
        apiVersions:
          - '*'
        operations:
          - DELETE
        resources:
          - machines
        scope: Namespaced
    matchConditions:
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: not-bypassed
        expression: |-
          !(oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != '')
  - name: observe-machines.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - cluster.x-k8s.io
          - machine.openshift.io
        apiVersions:
          - '*'
        operations:
          - DELETE
        resources:
          - machines
        scope: Namespaced
    matchConditions:
      - name: not-terminating
        expression: |-
          !(has(oldObject.metadata.deletionTimestamp))
      - name: bypassed
        expression: |-
          oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
  - name: scale-downs.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - cluster.x-k8s.io
        apiVersions:
          - '*'
        operations:
          - UPDATE
        resources:
          - machinedeployments
          - machinedeployments/scale
        scope: Namespaced
      - apiGroups:
          - cluster.x-k8s.io
          - machine.openshift.io
        apiVersions:
          - '*'
        operations:
          - UPDATE
        resources:
          - machinesets
          - machinesets/scale
        scope: Namespaced
      - apiGroups:
          - hypershift.openshift.io
        apiVersions:
          - '*'
        operations:
          - UPDATE
        resources:
          - nodepools
          - nodepools/scale
        scope: Namespaced
    matchConditions:
      - name: fewer-replicas
        expression: |-
          object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)
      - name: not-hands-over-to-autoscaler
        expression: |-
          !(request.kind.kind == 'NodePool' && !object.?spec.?replicas.hasValue() && object.?spec.?autoScaling.hasValue())
  - name: statefulsets.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    namespaceSelector:
      matchLabels:
        draingate.io/statefulsets: guarded
    rules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        operations:
          - UPDATE
          - DELETE
        resources:
          - statefulsets
          - statefulsets/scale
        scope: Namespaced
    matchConditions:
      - name: removes-members
        expression: |-
          request.operation == 'DELETE' || (oldObject.?spec.?replicas.orValue(0) > 0
          && (object.?spec.?ordinals.?start.orValue(0) > oldObject.?spec.?ordinals.?start.orValue(0)
          || object.?spec.?ordinals.?start.orValue(0) + object.?spec.?replicas.orValue(0)
          < oldObject.?spec.?ordinals.?start.orValue(0) + oldObject.?spec.?replicas.orValue(0)))
      - name: not-bypassed
        expression: |-
          !(oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != '')
  - name: observe-statefulsets.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    namespaceSelector:
      matchLabels:
        draingate.io/statefulsets: guarded
    rules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        operations:
          - UPDATE
          - DELETE
        resources:
          - statefulsets
          - statefulsets/scale
        scope: Namespaced
    matchConditions:
      - name: removes-members
        expression: |-
          request.operation == 'DELETE' || (oldObject.?spec.?replicas.orValue(0) > 0
          && (object.?spec.?ordinals.?start.orValue(0) > oldObject.?spec.?ordinals.?start.orValue(0)
          || object.?spec.?ordinals.?start.orValue(0) + object.?spec.?replicas.orValue(0)
          < oldObject.?spec.?ordinals.?start.orValue(0) + oldObject.?spec.?replicas.orValue(0)))
      - name: bypassed
        expression: |-
          oldObject.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
  - name: statefulset-creates.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    namespaceSelector:
      matchLabels:
        draingate.io/statefulsets: guarded
    rules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - statefulsets
        scope: Namespaced
    matchConditions:
      - name: not-created-with-bypass
        expression: |-
          !(object.metadata.?annotations[?'draingate.io/bypass'].orValue('') != '')
  - name: observe-statefulset-creates.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    namespaceSelector:
      matchLabels:
        draingate.io/statefulsets: guarded
    rules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - statefulsets
        scope: Namespaced
    matchConditions:
      - name: created-with-bypass
        expression: |-
          object.metadata.?annotations[?'draingate.io/bypass'].orValue('') != ''
  - name: evictions.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    namespaceSelector:
      matchLabels:
        draingate.io/evictions: guarded
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - pods/eviction
        scope: Namespaced
    matchConditions:
      - name: named-like-member
        expression: |-
          request.name.matches('-[0-9]+$')
  - name: observe-overrides.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - draingate.io
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
          - DELETE
        resources:
          - drains
          - drainpauses
          - drainpolicies
          - maintenanceplans
        scope: Cluster
    matchConditions:
      - name: changes-spec
        expression: |-
          object == null || oldObject == null || object.?spec != oldObject.?spec
      - name: not-is-draingate
        expression: |-
          !(request.userInfo.username == 'system:serviceaccount:draingate:draingate')
  - name: observe-rolls.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - draingate.io
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
          - DELETE
        resources:
          - rolls
        scope: Cluster
    matchConditions:
      - name: commands-roll
        expression: |-
          oldObject == null || (object == null
          ? oldObject.?status.?phase.orValue('') in ['Running', 'Held', 'Stopped']
          : object.?spec.?command != oldObject.?spec.?command)
      - name: not-is-draingate
        expression: |-
          !(request.userInfo.username == 'system:serviceaccount:draingate:draingate')
  - name: observe-bypasses.draingate.io
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service:
        namespace: "draingate"
        name: draingate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - nodes
          - nodes/status
        scope: Cluster
      - apiGroups:
          - apps
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - statefulsets
          - statefulsets/status
        scope: Namespaced
      - apiGroups:
          - cluster.x-k8s.io
          - machine.openshift.io
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - machines
        scope: Namespaced
    matchConditions:
      - name: sets-bypass-or-out-of-service
        expression: |-
          (object.metadata.?annotations[?'draingate.io/bypass'].hasValue() && (oldObject == null
          || oldObject.metadata.?annotations[?'draingate.io/bypass'] != object.metadata.?annotations[?'draingate.io/bypass']))
          || (object.?spec.?taints.orValue([]).exists(t, t.key == 'node.kubernetes.io/out-of-service') && (oldObject == null
          || !oldObject.?spec.?taints.orValue([]).exists(t, t.key == 'node.kubernetes.io/out-of-service')))
