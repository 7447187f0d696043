---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: bundles.syncset.dev
spec:
  group: syncset.dev
  names:
    categories:
    - syncset-all
    kind: Bundle
    listKind: BundleList
    plural: bundles
    shortNames:
    - sbundle
    singular: bundle
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.revision
      name: Revision
      type: integer
    - jsonPath: .spec.objects
      name: Objects
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Bundle holds the manifests of a release as data, so that nothing in it acts on the hub. `syncset apply` writes it.
          The manifests themselves are in Secrets in the hub's namespace syncset-system.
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
            description: Spec names the present content, and the revisions so far.
            properties:
              digest:
                description: Digest is equal for equal manifests.
                pattern: ^[0-9a-f]{32}$
                type: string
              history:
                description: |-
                  History has the last ten revisions, the oldest first. The controller adds the present content if
                  that is not the last of them. It is no part of the status, so that a backup keeps it.
                items:
                  description: BundleRevision is content that a Bundle has had.
                  properties:
                    digest:
                      description: Digest is equal for equal manifests.
                      pattern: ^[0-9a-f]{32}$
                      type: string
                    objects:
                      description: Objects is the number of manifests.
                      format: int32
                      type: integer
                    parts:
                      description: Parts has the digests of the pieces of the compressed
                        manifests, in order.
                      items:
                        pattern: ^[0-9a-f]{32}$
                        type: string
                      maxItems: 512
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: Reason says why the revision was made.
                      maxLength: 1024
                      type: string
                    revision:
                      description: Revision counts from 1. A rollback makes a new
                        one.
                      format: int64
                      type: integer
                    time:
                      description: Time is when it was made.
                      format: date-time
                      type: string
                  required:
                  - digest
                  - parts
                  - revision
                  - time
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              objects:
                description: Objects is the number of manifests.
                format: int32
                type: integer
              parts:
                description: Parts has the digests of the pieces of the compressed
                  manifests, in order.
                items:
                  pattern: ^[0-9a-f]{32}$
                  type: string
                maxItems: 512
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              reason:
                description: Reason says why the revision was made.
                maxLength: 1024
                type: string
            required:
            - digest
            - parts
            type: object
          status:
            description: Status sums up the copies.
            properties:
              conditions:
                description: Conditions holds Ready, which is true when the revision
                  is healthy on every target.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              hints:
                additionalProperties:
                  type: string
                description: Hints says what to do about a condition, by its type.
                  The condition's message ends in the same words.
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              revision:
                description: Revision is the one that this status describes.
                format: int64
                type: integer
              targets:
                description: Targets counts the Bundle's objects on each target.
                items:
                  description: NamedCounts is the share of one target or one SyncSet.
                  properties:
                    conflict:
                      description: Conflict counts the entries whose name or fields
                        someone else has.
                      format: int32
                      type: integer
                    degraded:
                      description: Degraded copies do not work fully, or have drifted.
                      format: int32
                      type: integer
                    failed:
                      description: Failed entries were refused, or their copies have
                        failed.
                      format: int32
                      type: integer
                    healthy:
                      description: Healthy copies are current and work.
                      format: int32
                      type: integer
                    held:
                      description: Held copies are left as they are for now.
                      format: int32
                      type: integer
                    name:
                      description: Name of the target or SyncSet.
                      type: string
                    progressing:
                      description: Progressing copies are on their way.
                      format: int32
                      type: integer
                    total:
                      description: Total is the number of entries, and of copies that
                        await removal.
                      format: int32
                      type: integer
                    unreachable:
                      description: Unreachable counts the entries of a target that
                        does not answer.
                      format: int32
                      type: integer
                  required:
                  - healthy
                  - name
                  - total
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name of a Bundle may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
