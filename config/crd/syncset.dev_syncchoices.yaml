---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: syncchoices.syncset.dev
spec:
  group: syncset.dev
  names:
    categories:
    - syncset-all
    kind: SyncChoice
    listKind: SyncChoiceList
    plural: syncchoices
    shortNames:
    - schoice
    singular: syncchoice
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
    - jsonPath: .status.targets
      name: Targets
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
          SyncChoice records the targets that a placement with a count has chosen for one group. The controller
          writes it before anything is applied. Its status is no subresource, so that a restored backup keeps it.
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
            description: Spec names the group, and may ask for a move.
            properties:
              group:
                description: Group is the workspace, namespace or object that the
                  sources have in common, if any.
                type: string
              move:
                description: |-
                  Move asks for one target to be replaced. `syncset move` writes it, and the controller takes it
                  out once it has chosen anew or refused.
                properties:
                  from:
                    description: From is the target to leave.
                    minLength: 1
                    type: string
                  to:
                    description: To is the target to go to. The default is the one
                      with the fewest groups.
                    type: string
                required:
                - from
                type: object
              placement:
                description: Placement is the one that chooses.
                type: string
              syncSet:
                description: SyncSet is the one that selects the group's sources.
                type: string
            required:
            - placement
            - syncSet
            type: object
          status:
            description: Status has the choice.
            properties:
              hint:
                description: Hint says what to do, where that is known. The message
                  ends in the same words.
                type: string
              message:
                description: Message says why they are not what the placement asks
                  for.
                type: string
              refusal:
                description: Refusal says why the last move that was asked for was
                  not made.
                type: string
              targets:
                description: Targets are the chosen ones. One that was replaced keeps
                  its copies until the group is healthy on these.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
