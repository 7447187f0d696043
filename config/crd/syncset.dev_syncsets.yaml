---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: syncsets.syncset.dev
spec:
  group: syncset.dev
  names:
    categories:
    - syncset-all
    kind: SyncSet
    listKind: SyncSetList
    plural: syncsets
    shortNames:
    - sset
    singular: syncset
  scope: Cluster
  versions:
  - additionalPrinterColumns:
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
        description: SyncSet selects objects on the hub and keeps copies of them on
          SyncTargets.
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
            description: Spec says what to sync, where to, and how.
            properties:
              adopt:
                description: |-
                  Adopt takes over an object that already has an entry's name. When false, that is a conflict.
                  Another hub's copy is never adopted.
                type: boolean
              allowAnnotations:
                description: AllowAnnotations lets a tenant's syncset.dev annotations
                  count, as those on the hub always do.
                type: boolean
              bundles:
                description: Bundles name releases, each of whose objects is a source.
                  Nothing in them acts on the hub.
                items:
                  description: BundleRef makes each object of a Bundle a source.
                  properties:
                    ignore:
                      description: Ignore lists JSON pointers to fields that are left
                        to the target once a copy exists.
                      items:
                        maxLength: 512
                        pattern: ^(/([^~/]|~[01])+)+$
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: set
                    name:
                      description: Name of the Bundle.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    restartOnChange:
                      description: RestartOnChange puts a digest of a workload's ConfigMaps
                        and Secrets into its pod template, so that a change of them
                        rolls its Pods.
                      type: boolean
                  required:
                  - name
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              deletionPolicy:
                default: Delete
                description: DeletionPolicy says what becomes of the copies when this
                  SyncSet is deleted.
                enum:
                - Delete
                - Orphan
                type: string
              dependsOn:
                description: |-
                  DependsOn names SyncSets that must be healthy on a target before this one's changes go there.
                  They leave a target only after this one has.
                items:
                  description: SyncSetRef names another SyncSet.
                  properties:
                    name:
                      description: Name of the SyncSet.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              drift:
                default: Repair
                description: Drift says whether a copy that someone changed is repaired
                  or only reported.
                enum:
                - Repair
                - Report
                type: string
              paused:
                description: Paused keeps changes and removals from going any further.
                  Drift is still repaired.
                type: boolean
              placements:
                description: Placements select the targets. A source goes to the union
                  of them.
                items:
                  description: Placement selects targets for a SyncSet's sources.
                  properties:
                    after:
                      description: After names another placement. A group's change
                        comes here once all of the group is healthy there.
                      maxLength: 63
                      type: string
                    count:
                      description: |-
                        Count is the number of targets that each group gets. They are chosen among those that are Ready
                        and serve its kinds, and the choice is kept in a SyncChoice. The default is all that fit.
                      format: int32
                      maximum: 1000
                      minimum: 1
                      type: integer
                    failoverAfter:
                      description: FailoverAfter is how long a target may be not Ready
                        before its groups leave it. The default is for ever.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: failoverAfter must be a positive duration, such as
                          5m
                        rule: duration(self) > duration('0s')
                    filter:
                      description: Filter is a CEL expression over object, target
                        and workspace. A target fits a source if it is true.
                      maxLength: 4096
                      type: string
                    groupBy:
                      default: SyncSet
                      description: GroupBy says which sources are placed, moved and
                        rolled out together.
                      enum:
                      - SyncSet
                      - Workspace
                      - Namespace
                      - Object
                      type: string
                    move:
                      description: |-
                        Move says whether a group leaves a target by itself, or only by `syncset move`. The default is
                        Automatic, but Manual for tenants, whose copies may hold data.
                      enum:
                      - Automatic
                      - Manual
                      type: string
                    name:
                      description: Name tells this placement from the SyncSet's others.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    rollout:
                      description: Rollout lets a change reach this placement's targets
                        in batches. The default is all at once.
                      properties:
                        maxConcurrent:
                          anyOf:
                          - type: integer
                          - type: string
                          default: 1
                          description: |-
                            MaxConcurrent bounds the targets that have the change and are not yet healthy. It is a number, or a
                            share such as 10%, which is rounded down to no less than 1.
                          pattern: ^([1-9][0-9]?|100)%$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: maxConcurrent must be a number from 1, or a share
                              from 1% to 100%
                            rule: type(self) in [string] || self >= 1 && self <= 100000
                        maxFailures:
                          anyOf:
                          - type: integer
                          - type: string
                          default: 0
                          description: MaxFailures is how many targets may fail before
                            the rollout stops. It is a number, or a share, which is
                            rounded down.
                          pattern: ^([1-9]?[0-9]|100)%$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: maxFailures must be a number from 0, or a share
                              from 0% to 100%
                            rule: type(self) in [string] || self >= 0 && self <= 100000
                        timeout:
                          description: Timeout is how long a target may take to turn
                            healthy before it counts as failed. The default is for
                            ever.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: timeout must be a positive duration, such as
                              15m
                            rule: duration(self) > duration('0s')
                      type: object
                    soak:
                      description: Soak is how long the group must have been unchanged
                        and healthy there. The default, and the least, is 2s.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: soak must be a duration, such as 10m
                        rule: duration(self) >= duration('0s')
                    spreadBy:
                      description: SpreadBy is a label of the targets. The count is
                        then chosen across its values, as evenly as they allow.
                      maxLength: 317
                      pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                    targetSelector:
                      description: TargetSelector selects SyncTargets by their labels.
                        {} is every target.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                  required:
                  - name
                  - targetSelector
                  type: object
                  x-kubernetes-validations:
                  - message: a placement cannot come after itself
                    rule: '!has(self.after) || self.after != self.name'
                  - message: soak is the time for which the placement before this
                      one must be healthy, so give after too
                    rule: '!has(self.soak) || has(self.after)'
                  - message: spreadBy chooses among the targets, so give a count too
                    rule: '!has(self.spreadBy) || has(self.count)'
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              prune:
                default: true
                description: Prune deletes a copy that is no longer wanted. When false,
                  the copy is released.
                type: boolean
              pruneGuard:
                default: Enabled
                description: |-
                  PruneGuard holds what an edit of a SyncSet, a Namespace or a SyncTarget takes off a target, if that is ten
                  or more copies with no replacement, or any that may hold data. Disabled lifts that hold, and no other.
                enum:
                - Enabled
                - Disabled
                type: string
              resources:
                description: Resources select the sources. Where several select one
                  object, the first applies.
                items:
                  description: Resource selects the sources of one kind.
                  properties:
                    apiVersion:
                      description: APIVersion is the group and version, such as apps/v1.
                      maxLength: 317
                      pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    as:
                      description: As is the kind on the targets, where it differs.
                        Both kinds have the same fields and scope.
                      properties:
                        apiVersion:
                          description: APIVersion is the group and version, such as
                            apps/v1.
                          maxLength: 317
                          pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        kind:
                          description: Kind is the kind's name, such as Deployment.
                          maxLength: 63
                          pattern: ^[A-Za-z][-A-Za-z0-9]*$
                          type: string
                      required:
                      - apiVersion
                      - kind
                      type: object
                    coordinator:
                      description: |-
                        Coordinator names the coordination controller that instructs each target, such as replica-splitter.
                        No copy exists without its instructions.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    dependencies:
                      default: true
                      description: |-
                        Dependencies brings along the ConfigMaps, Secrets, ServiceAccount and claims that a pod template
                        refers to, and an Ingress's TLS Secrets.
                      type: boolean
                    filter:
                      description: Filter is a CEL expression over object and workspace.
                        The object is a source if it is true.
                      maxLength: 4096
                      type: string
                    health:
                      description: Health replaces the built-in judgement of a copy's
                        health.
                      minProperties: 1
                      properties:
                        current:
                          description: Current is true when the copy is Healthy. Without
                            it, the built-in judgement decides that.
                          maxLength: 4096
                          type: string
                        failed:
                          description: Failed is true when the copy has Failed. It
                            is asked first.
                          maxLength: 4096
                          type: string
                      type: object
                    identityHash:
                      description: |-
                        IdentityHash is that of the APIExport which provides the kind to tenants, if that is another
                        provider's and the hub is not bound to it.
                      maxLength: 128
                      type: string
                    ignore:
                      description: Ignore lists JSON pointers to fields that are left
                        to the target once the copy exists.
                      items:
                        maxLength: 512
                        pattern: ^(/([^~/]|~[01])+)+$
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: set
                    kind:
                      description: Kind is the kind's name, such as Deployment.
                      maxLength: 63
                      pattern: ^[A-Za-z][-A-Za-z0-9]*$
                      type: string
                    namespaceSelector:
                      description: NamespaceSelector selects namespaces by their labels.
                        With namespaces, both must match.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    namespaces:
                      description: |-
                        Namespaces to select from. The default is all but kube-system, kube-public, kube-node-lease,
                        kcp-system and syncset-system, which are selected only when they are named here.
                      items:
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 1024
                      type: array
                      x-kubernetes-list-type: set
                    naming:
                      description: Naming says what the copies are called.
                      properties:
                        name:
                          description: Name is CEL too. The default is the source's,
                            with the same prefix if it is cluster-scoped.
                          maxLength: 4096
                          type: string
                        namespace:
                          description: |-
                            Namespace is CEL over object, target and workspace. The default is the source's, which for a
                            tenant gets the workspace's name and a hyphen in front.
                          maxLength: 4096
                          type: string
                      type: object
                    related:
                      description: Related are further objects that go to a target
                        with the source, or come back from it.
                      items:
                        description: Related names objects that belong with a source.
                        properties:
                          apiVersion:
                            description: APIVersion is the group and version, such
                              as apps/v1.
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-z]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          as:
                            description: As is the kind on the targets, where it differs,
                              whichever side is the origin. Both kinds have the same
                              fields and scope.
                            properties:
                              apiVersion:
                                description: APIVersion is the group and version,
                                  such as apps/v1.
                                maxLength: 317
                                pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-z]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              kind:
                                description: Kind is the kind's name, such as Deployment.
                                maxLength: 63
                                pattern: ^[A-Za-z][-A-Za-z0-9]*$
                                type: string
                            required:
                            - apiVersion
                            - kind
                            type: object
                          deletionPolicy:
                            description: |-
                              DeletionPolicy says what becomes of the objects returned from a target when their source is deleted.
                              The default is Delete.
                            enum:
                            - Delete
                            - Orphan
                            type: string
                          identifier:
                            description: Identifier tells this from the resource's
                              other related objects.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          identityHash:
                            description: |-
                              IdentityHash is that of the APIExport which provides the kind, if that is another provider's
                              and the hub is not bound to it.
                            maxLength: 128
                            type: string
                          kind:
                            description: Kind is the kind's name, such as Deployment.
                            maxLength: 63
                            pattern: ^[A-Za-z][-A-Za-z0-9]*$
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels adds to the selector labels whose
                              values are CEL, evaluated on the origin's side.
                            maxProperties: 16
                            type: object
                          name:
                            description: |-
                              Name is CEL over object, target and workspace that yields a name or a list of them. For the hub's
                              side, object is the source; for the target's, it is the entry, with the source's status.
                            maxLength: 4096
                            type: string
                          namespace:
                            description: Namespace is CEL, like name. The default
                              is the namespace of the source, and that of its copy.
                            maxLength: 4096
                            type: string
                          origin:
                            description: Origin is the side on which the objects are
                              written. They are copied to the other.
                            enum:
                            - Hub
                            - Target
                            type: string
                          selector:
                            description: Selector finds the objects by their labels.
                              They keep their names.
                            properties:
                              matchExpressions:
                                description: matchExpressions is a list of label selector
                                  requirements. The requirements are ANDed.
                                items:
                                  description: |-
                                    A label selector requirement is a selector that contains values, a key, and an operator that
                                    relates the key and values.
                                  properties:
                                    key:
                                      description: key is the label key that the selector
                                        applies to.
                                      type: string
                                    operator:
                                      description: |-
                                        operator represents a key's relationship to a set of values.
                                        Valid operators are In, NotIn, Exists and DoesNotExist.
                                      type: string
                                    values:
                                      description: |-
                                        values is an array of string values. If the operator is In or NotIn,
                                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                        the values array must be empty. This array is replaced during a strategic
                                        merge patch.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                  map is equivalent to an element of matchExpressions, whose key field is "key", the
                                  operator is "In", and the values array contains only "value". The requirements are ANDed.
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          syncStatus:
                            description: SyncStatus lets the status travel the same
                              way as the object.
                            type: boolean
                          targetName:
                            description: TargetName takes the place of name on the
                              target's side.
                            maxLength: 4096
                            type: string
                          targetNamespace:
                            description: TargetNamespace takes the place of namespace
                              on the target's side.
                            maxLength: 4096
                            type: string
                        required:
                        - apiVersion
                        - identifier
                        - kind
                        - origin
                        type: object
                        x-kubernetes-validations:
                        - message: give either a name, or a selector or labels
                          rule: has(self.name) != (has(self.selector) || has(self.labels))
                        - message: targetName needs a name
                          rule: has(self.name) || !has(self.targetName)
                      maxItems: 32
                      type: array
                      x-kubernetes-list-map-keys:
                      - identifier
                      x-kubernetes-list-type: map
                    restartOnChange:
                      description: RestartOnChange puts a digest of a workload's ConfigMaps
                        and Secrets into its pod template, so that a change of them
                        rolls its Pods.
                      type: boolean
                    selector:
                      description: Selector selects objects by their labels. Beside
                        namespaces, a cluster-scoped kind needs this or a filter;
                        {} selects all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    summarize:
                      description: Summarize replaces or adds to the rules by which
                        the targets' statuses become the source's.
                      items:
                        description: SummaryRule says how the targets' values for
                          one field of the status become the source's.
                        properties:
                          expression:
                            description: Expression is CEL over object and views,
                              a list with each target's name, state, health and status.
                            maxLength: 4096
                            type: string
                          field:
                            description: Field is a dotted path, such as status.readyReplicas.
                              With Promote or None it may be all of status.
                            maxLength: 256
                            pattern: ^status(\.[^.]+)*$
                            type: string
                          rule:
                            description: Rule combines the values. None keeps the
                              field from the source.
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
                  required:
                  - apiVersion
                  - kind
                  type: object
                maxItems: 128
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              source:
                description: Source holds the defaults for every resource.
                properties:
                  apiExport:
                    description: |-
                      APIExport names an export in the hub's workspace. The sources are then in its tenants, and not on the
                      hub. It is created if it is missing, and gets the schemas and permission claims that this SyncSet needs.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespaceSelector:
                    description: NamespaceSelector selects namespaces by their labels.
                      With namespaces, both must match.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  namespaces:
                    description: |-
                      Namespaces to select from. The default is all but kube-system, kube-public, kube-node-lease,
                      kcp-system and syncset-system, which are selected only when they are named here.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 1024
                    type: array
                    x-kubernetes-list-type: set
                  selector:
                    description: Selector selects objects by their labels. Beside
                      namespaces, a cluster-scoped kind needs this or a filter; {}
                      selects all.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              suspend:
                description: Suspend stops all writes to this SyncSet's copies.
                type: boolean
              tenants:
                description: Tenants says how the tenants of source.apiExport are
                  treated.
                properties:
                  allowPrivileged:
                    description: |-
                      AllowPrivileged lets their RBAC, webhooks, CRDs, namespaces, volumes and token Secrets onto a target,
                      and pods that do not meet Pod Security's baseline. It also lets naming.namespace give their objects
                      a namespace that is not theirs alone.
                    type: boolean
                  hideTargets:
                    description: HideTargets keeps the targets' names out of the conditions
                      and events that tenants see.
                    type: boolean
                  namespaceLabels:
                    additionalProperties:
                      type: string
                    description: NamespaceLabels are put on the namespaces that hold
                      their copies, as Pod Security needs.
                    maxProperties: 64
                    type: object
                type: object
              transforms:
                description: Transforms change what a target gets, in order. They
                  never change the source.
                items:
                  description: |-
                    Transform changes what some targets get. Its parts run in kustomize's order:
                    patches, namespace, labels, images. The assignments of all transforms come after those.
                  properties:
                    images:
                      description: Images change container images, as in a kustomization.
                      items:
                        description: Image changes the containers that use one image.
                        properties:
                          digest:
                            description: Digest replaces the tag with a digest.
                            type: string
                          name:
                            description: Name is the image to change, without its
                              tag.
                            minLength: 1
                            type: string
                          newName:
                            description: NewName replaces the name.
                            type: string
                          newTag:
                            description: NewTag replaces the tag.
                            type: string
                        required:
                        - name
                        type: object
                      maxItems: 128
                      type: array
                      x-kubernetes-list-type: atomic
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels are added to the object's own metadata,
                        and not to selectors or templates.
                      maxProperties: 64
                      type: object
                    match:
                      description: Match selects the objects that this applies to.
                        The default is all.
                      properties:
                        annotationSelector:
                          description: AnnotationSelector is a selector over the object's
                            annotations.
                          type: string
                        group:
                          description: Group of the object.
                          type: string
                        kind:
                          description: Kind of the object.
                          type: string
                        labelSelector:
                          description: LabelSelector is a selector over the object's
                            labels, such as tier=web.
                          type: string
                        name:
                          description: Name of the object.
                          type: string
                        namespace:
                          description: Namespace of the object, on the hub or after
                            earlier transforms.
                          type: string
                        version:
                          description: Version of the object.
                          type: string
                      type: object
                    namespace:
                      description: Namespace moves namespaced objects, and the ServiceAccounts
                        among a binding's subjects.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    patches:
                      description: Patches are strategic merge patches or JSON Patches,
                        as in a kustomization.
                      items:
                        description: Patch is one inline patch.
                        properties:
                          patch:
                            description: Patch is a strategic merge patch or a JSON
                              Patch, in YAML or JSON.
                            maxLength: 262144
                            minLength: 1
                            type: string
                          target:
                            description: |-
                              Target selects the objects to patch. Without it, a strategic merge patch applies to the
                              object that it names, and a JSON Patch to all that the transform matches.
                            properties:
                              annotationSelector:
                                description: AnnotationSelector is a selector over
                                  the object's annotations.
                                type: string
                              group:
                                description: Group of the object.
                                type: string
                              kind:
                                description: Kind of the object.
                                type: string
                              labelSelector:
                                description: LabelSelector is a selector over the
                                  object's labels, such as tier=web.
                                type: string
                              name:
                                description: Name of the object.
                                type: string
                              namespace:
                                description: Namespace of the object, on the hub or
                                  after earlier transforms.
                                type: string
                              version:
                                description: Version of the object.
                                type: string
                            type: object
                        required:
                        - patch
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    set:
                      description: Set assigns the values of CEL expressions to fields.
                      items:
                        description: Assignment gives one field a computed value.
                        properties:
                          path:
                            description: Path is a JSON pointer. Missing maps on the
                              way are made, and - appends to a list.
                            maxLength: 512
                            pattern: ^(/([^~/]|~[01])+)+$
                            type: string
                          value:
                            description: Value is a CEL expression over object, which
                              is the source, target and workspace. Null removes the
                              field.
                            maxLength: 4096
                            type: string
                        required:
                        - path
                        - value
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    targetSelector:
                      description: TargetSelector selects the SyncTargets that this
                        applies to. The default is all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: give resources, bundles or both
              rule: has(self.resources) || has(self.bundles)
            - message: a Bundle is the hub's own, so give it another SyncSet than
                that of an apiExport
              rule: '!has(self.bundles) || !has(self.source) || !has(self.source.apiExport)'
          status:
            description: Status sums up the copies.
            properties:
              conditions:
                description: Conditions holds Ready, which is true when every copy
                  is healthy, and Placed.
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
              finalized:
                description: |-
                  Finalized lists the kinds whose objects may have this hub's finalizer. Each is recorded before the
                  first gets it, so that it can be lifted after the kind has left the SyncSet.
                items:
                  description: ExportedKind is a kind in the tenants of one APIExport.
                  properties:
                    apiExport:
                      description: APIExport is the export's name.
                      type: string
                    apiVersion:
                      description: APIVersion is the group and version, such as apps/v1.
                      maxLength: 317
                      pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    kind:
                      description: Kind is the kind's name, such as Deployment.
                      maxLength: 63
                      pattern: ^[A-Za-z][-A-Za-z0-9]*$
                      type: string
                  required:
                  - apiExport
                  - apiVersion
                  - kind
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
              selectedGeneration:
                description: |-
                  SelectedGeneration is the last generation that selected a source and a target for it.
                  While it is behind, the copies that an edit deselected are not pruned.
                format: int64
                type: integer
              targets:
                description: Targets counts this SyncSet's objects on each target.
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
    served: true
    storage: true
    subresources:
      status: {}
