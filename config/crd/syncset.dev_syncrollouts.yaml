---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: syncrollouts.syncset.dev
spec:
  group: syncset.dev
  names:
    categories:
    - syncset-all
    kind: SyncRollout
    listKind: SyncRolloutList
    plural: syncrollouts
    shortNames:
    - sroll
    singular: syncrollout
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.syncSet
      name: SyncSet
      type: string
    - jsonPath: .spec.placement
      name: Placement
      type: string
    - jsonPath: .spec.group
      name: Group
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SyncRollout records how far a group's change has come in one placement of a SyncSet that rolls out in stages. The
          controller writes it before it lets a batch go. Its status is no subresource, so that a restored backup keeps it.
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
            description: Spec names the group, and may ask for a promotion.
            properties:
              group:
                description: Group is the workspace, namespace or object that the
                  sources have in common, if any.
                type: string
              placement:
                description: Placement is the one that the change is coming to.
                type: string
              promote:
                description: |-
                  Promote asks to skip the present soak or batch, if status.revision is still this. `syncset rollout promote`
                  writes it, and the controller takes it out.
                maxLength: 64
                type: string
              syncSet:
                description: SyncSet is the one that selects the group's sources.
                type: string
            required:
            - placement
            - syncSet
            type: object
          status:
            description: Status has the progress.
            properties:
              hint:
                description: Hint says what to do, where that is known. The message
                  ends in the same words.
                type: string
              message:
                description: Message explains the phase.
                type: string
              phase:
                description: Phase says what the rollout is doing, and Message what
                  for.
                enum:
                - Waiting
                - Soaking
                - Progressing
                - Paused
                - Stopped
                - Complete
                type: string
              revision:
                description: Revision is a digest of the group's present content.
                type: string
              soak:
                description: Soak is set while the placement before this one is healthy
                  with the revision.
                properties:
                  promoted:
                    description: Promoted is true if the rest of it was skipped.
                    type: boolean
                  since:
                    description: Since is when it began.
                    format: date-time
                    type: string
                required:
                - since
                type: object
              targets:
                description: Targets has the placement's targets, by name.
                items:
                  description: RolloutTarget is how far a change has come on one target.
                  properties:
                    admitted:
                      description: Admitted is true once that content may go there.
                      type: boolean
                    has:
                      description: Has is a digest of the group's copies on the target.
                        It is empty if there are none, or they cannot be seen.
                      type: string
                    message:
                      description: Message says what it waits for, or why it has failed.
                      type: string
                    name:
                      description: Name of the SyncTarget.
                      type: string
                    since:
                      description: Since is when it came into the state. While it
                        is Updating, that is when its timeout began, and unset while
                        a review or a window holds it.
                      format: date-time
                      type: string
                    state:
                      description: State says whether it has the change.
                      enum:
                      - Waiting
                      - Skipped
                      - Updating
                      - Failed
                      - Promoted
                      - Done
                      type: string
                    suspect:
                      description: Suspect is true while it waits with an earlier
                        change on which it never turned healthy. Such targets go first.
                      type: boolean
                    wants:
                      description: Wants is the digest that they are to have. Targets
                        that get the same content have the same digest.
                      type: string
                  required:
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
