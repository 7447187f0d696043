---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: syncviews.syncset.dev
spec:
  group: syncset.dev
  names:
    categories:
    - syncset-all
    kind: SyncView
    listKind: SyncViewList
    plural: syncviews
    shortNames:
    - sview
    singular: syncview
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.source.kind
      name: Kind
      type: string
    - jsonPath: .spec.source.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.source.name
      name: Source
      type: string
    - jsonPath: .status.health
      name: Health
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SyncView holds what each target says about one source. The controller creates it for a source
          that has something to remember, and deletes it with the source. Its status is no subresource, so
          that a restored backup keeps it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec names the source.
            properties:
              instructions:
                description: Instructions are written by the source's coordinator,
                  if it has one.
                properties:
                  epoch:
                    description: Epoch is the leaseTransitions of the coordinator's
                      Lease.
                    format: int32
                    minimum: 0
                    type: integer
                  error:
                    description: Error says why the coordinator could not decide.
                      The copies are then left as they are.
                    maxLength: 1024
                    type: string
                  revision:
                    description: Revision is the coordinator's own count. A view repeats
                      it once its copy follows these instructions.
                    format: int64
                    type: integer
                  sourceDigest:
                    description: |-
                      SourceDigest, if set, must be that of the source's content too. It is for kinds that have a
                      status but no generation, such as Service.
                    maxLength: 64
                    type: string
                  sourceGeneration:
                    description: SourceGeneration is its generation.
                    format: int64
                    type: integer
                  sourceResourceVersion:
                    description: |-
                      SourceResourceVersion, if set, must be the source's too. It is for kinds that have neither a
                      generation nor a status, such as ConfigMap.
                    maxLength: 64
                    type: string
                  sourceUID:
                    description: SourceUID is that of the source which they were made
                      for.
                    type: string
                  summarize:
                    description: Summarize comes after the SyncSet's rules and the
                      source's.
                    items:
                      description: SummaryRule says how the targets' values for one
                        field of the status become the source's.
                      properties:
                        expression:
                          description: Expression is CEL over object and views, a
                            list with each target's name, state, health and status.
                          maxLength: 4096
                          type: string
                        field:
                          description: Field is a dotted path, such as status.readyReplicas.
                            With Promote or None it may be all of status.
                          maxLength: 256
                          pattern: ^status(\.[^.]+)*$
                          type: string
                        rule:
                          description: Rule combines the values. None keeps the field
                            from the source.
                          enum:
                          - Promote
                          - Sum
                          - Min
                          - Max
                          - All
                          - Any
                          - Union
                          - None
                          type: string
                        target:
                          description: Target is the one whose value Promote takes.
                            The default is the least healthy.
                          maxLength: 63
                          type: string
                      required:
                      - field
                      type: object
                      x-kubernetes-validations:
                      - message: give either a rule or an expression
                        rule: has(self.rule) != has(self.expression)
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  targets:
                    description: Targets has one instruction per target. A target
                      without one gets no copy, and may lose the one it has.
                    items:
                      description: TargetInstruction is a coordinator's word on one
                        target.
                      properties:
                        holdRemoval:
                          description: HoldRemoval keeps the copy when the source
                            moves away from this target. Set it ahead of the move.
                          type: boolean
                        name:
                          description: Name of the SyncTarget.
                          maxLength: 63
                          type: string
                        patch:
                          description: Patch is a JSON Patch, which is applied after
                            all others.
                          maxLength: 262144
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                required:
                - epoch
                - sourceUID
                type: object
                x-kubernetes-validations:
                - message: the epoch cannot be lowered; another coordinator holds
                    the Lease now
                  rule: self.epoch >= oldSelf.epoch
              source:
                description: Source is the object that the views are of.
                properties:
                  apiExport:
                    description: APIExport is the export through which that is read.
                    type: string
                  apiVersion:
                    description: APIVersion is the group and version, such as apps/v1.
                    maxLength: 317
                    pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-z]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  bundle:
                    description: Bundle holds the source, if that is no object on
                      the hub.
                    type: string
                  kind:
                    description: Kind is the kind's name, such as Deployment.
                    maxLength: 63
                    pattern: ^[A-Za-z][-A-Za-z0-9]*$
                    type: string
                  name:
                    description: Name of the source.
                    type: string
                  namespace:
                    description: Namespace of the source, if it has one.
                    type: string
                  workspace:
                    description: Workspace is the logical cluster of a tenant's source.
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
            required:
            - source
            type: object
          status:
            description: Status holds the views.
            properties:
              health:
                description: Health is the worst health among the targets.
                enum:
                - Healthy
                - Progressing
                - Degraded
                - Failed
                - Conflict
                - Held
                - Unreachable
                type: string
              sourceUID:
                description: SourceUID is the source's UID.
                type: string
              syncSets:
                description: SyncSets are those that select the source, or last did.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              targets:
                description: Targets holds one view per target.
                items:
                  description: TargetView is what one target says about a source.
                  properties:
                    clusterID:
                      description: ClusterID is where a Job or Pod was seen.
                      type: string
                    digest:
                      description: Digest is that of the copy's entry, and empty without
                        a copy.
                      type: string
                    finished:
                      description: Finished is true once a Job or Pod has ended. It
                        is not run there again.
                      type: boolean
                    health:
                      description: Health of the copy.
                      enum:
                      - Healthy
                      - Progressing
                      - Degraded
                      - Failed
                      - Conflict
                      - Held
                      - Unreachable
                      type: string
                    hint:
                      description: Hint says what to do, where that is known. The
                        message ends in the same words.
                      type: string
                    message:
                      description: Message explains the health.
                      type: string
                    name:
                      description: Name of the SyncTarget.
                      type: string
                    pod:
                      description: Pod is the one that keeps the copy, a workload,
                        from being healthy.
                      properties:
                        detail:
                          description: Detail says more, and may name the cluster's
                            nodes and registries.
                          type: string
                        name:
                          description: Name of the Pod.
                          type: string
                        reason:
                          description: Reason is one word, such as ImagePullBackOff.
                          type: string
                      required:
                      - name
                      - reason
                      type: object
                    reason:
                      description: Reason names the cause for programs, in CamelCase.
                      type: string
                    revision:
                      description: Revision is that of the last instructions which
                        it followed.
                      format: int64
                      type: integer
                    sourceGeneration:
                      description: SourceGeneration is the source's last that the
                        copy's own controller has seen.
                      format: int64
                      type: integer
                    state:
                      description: State says whether the copy is coming, there, or
                        going.
                      enum:
                      - Pending
                      - Active
                      - Leaving
                      type: string
                    status:
                      description: Status is the copy's own status, as last seen.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    truncated:
                      description: Truncated is true if the largest fields were left
                        out to bound status.
                      type: boolean
                  required:
                  - health
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              targetsAwaited:
                description: TargetsAwaited keeps Jobs and Pods from rerunning on
                  lost targets.
                items:
                  description: TargetView is what one target says about a source.
                  properties:
                    clusterID:
                      description: ClusterID is where a Job or Pod was seen.
                      type: string
                    digest:
                      description: Digest is that of the copy's entry, and empty without
                        a copy.
                      type: string
                    finished:
                      description: Finished is true once a Job or Pod has ended. It
                        is not run there again.
                      type: boolean
                    health:
                      description: Health of the copy.
                      enum:
                      - Healthy
                      - Progressing
                      - Degraded
                      - Failed
                      - Conflict
                      - Held
                      - Unreachable
                      type: string
                    hint:
                      description: Hint says what to do, where that is known. The
                        message ends in the same words.
                      type: string
                    message:
                      description: Message explains the health.
                      type: string
                    name:
                      description: Name of the SyncTarget.
                      type: string
                    pod:
                      description: Pod is the one that keeps the copy, a workload,
                        from being healthy.
                      properties:
                        detail:
                          description: Detail says more, and may name the cluster's
                            nodes and registries.
                          type: string
                        name:
                          description: Name of the Pod.
                          type: string
                        reason:
                          description: Reason is one word, such as ImagePullBackOff.
                          type: string
                      required:
                      - name
                      - reason
                      type: object
                    reason:
                      description: Reason names the cause for programs, in CamelCase.
                      type: string
                    revision:
                      description: Revision is that of the last instructions which
                        it followed.
                      format: int64
                      type: integer
                    sourceGeneration:
                      description: SourceGeneration is the source's last that the
                        copy's own controller has seen.
                      format: int64
                      type: integer
                    state:
                      description: State says whether the copy is coming, there, or
                        going.
                      enum:
                      - Pending
                      - Active
                      - Leaving
                      type: string
                    status:
                      description: Status is the copy's own status, as last seen.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    truncated:
                      description: Truncated is true if the largest fields were left
                        out to bound status.
                      type: boolean
                  required:
                  - health
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
