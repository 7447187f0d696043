---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: synctargets.syncset.dev
spec:
  group: syncset.dev
  names:
    categories:
    - syncset-all
    kind: SyncTarget
    listKind: SyncTargetList
    plural: synctargets
    shortNames:
    - stgt
    singular: synctarget
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .status.clusterID
      name: Cluster
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: SyncTarget registers a cluster, or a kcp workspace, that SyncSets
          can place objects on.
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
            description: Spec says how to reach the target and how to treat it.
            properties:
              agent:
                description: Agent says that the target is reached through an agent
                  that dials the controller, in place of a kubeconfig.
                type: object
              deletionPolicy:
                default: Orphan
                description: DeletionPolicy says what becomes of the copies when this
                  SyncTarget is deleted.
                enum:
                - Delete
                - Orphan
                type: string
              evictAfter:
                description: EvictAfter drains the target from then on. Each group
                  leaves once it is healthy elsewhere.
                format: date-time
                type: string
              git:
                description: Git mirrors the target's inventory, or applies only what
                  was merged. No SyncSet can go around it.
                properties:
                  author:
                    description: Author is named as the author and committer of the
                      controller's commits.
                    properties:
                      email:
                        description: Email is the author's address.
                        maxLength: 254
                        pattern: ^[^<>@\x00-\x20]+@[^<>@\x00-\x20]+$
                        type: string
                      name:
                        description: Name is the author's name.
                        maxLength: 128
                        pattern: ^[^<>\x00-\x20]([^<>\x00-\x1f]*[^<>\x00-\x20])?$
                        type: string
                    required:
                    - email
                    - name
                    type: object
                  branch:
                    default: main
                    description: Branch is the one that is mirrored to, or that holds
                      what is approved.
                    maxLength: 255
                    minLength: 1
                    type: string
                  forge:
                    description: Forge gets a pull request for each proposal, and
                      commit statuses. It counts only under Review.
                    properties:
                      apiURL:
                        description: APIURL is the root of the forge's API, where
                          that cannot be derived from the repository's URL.
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: write it as https://host/path, and put credentials
                            in the Secret of secretRef
                          rule: self.matches('^https://[^/@?# ]+(/[^?# ]*)?$')
                      labels:
                        description: Labels are put on each pull request.
                        items:
                          maxLength: 50
                          minLength: 1
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: set
                      provider:
                        description: Provider is GitHub, GitLab, or Gitea, which stands
                          for Forgejo too.
                        enum:
                        - GitHub
                        - GitLab
                        - Gitea
                        type: string
                      reviewers:
                        description: 'Reviewers are asked to review each pull request:
                          users or, on GitHub and Gitea, teams as org/team.'
                        items:
                          maxLength: 255
                          minLength: 1
                          type: string
                        maxItems: 15
                        type: array
                        x-kubernetes-list-type: set
                    required:
                    - provider
                    type: object
                  interval:
                    default: 30s
                    description: Interval is the time between fetches.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: the interval must be at least 100ms
                      rule: duration(self) >= duration('100ms')
                  mode:
                    default: Review
                    description: Mode is Review, which applies only what is on the
                      branch, or Mirror, which gates nothing.
                    enum:
                    - Review
                    - Mirror
                    type: string
                  path:
                    description: Path is the target's directory in the repository.
                      The default is the target's name.
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: the path leaves the repository; make it relative, without
                        ..
                      rule: '!self.startsWith(''/'') && !self.matches(''(^|/)[.][.](/|$)'')'
                  proposalBranch:
                    default: syncset/{target}
                    description: |-
                      ProposalBranch names the branch that changes are proposed on. {target} and {syncset} stand for
                      their names, so the latter splits a review by SyncSet, and a fixed name joins those of several targets.
                    maxLength: 255
                    minLength: 1
                    type: string
                  secretRef:
                    description: |-
                      SecretRef names a Secret with username and password, or bearerToken, and perhaps ca.crt, for
                      HTTPS; or with identity and known_hosts for SSH.
                    properties:
                      name:
                        description: Name of the Secret.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace of the Secret.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  url:
                    description: 'URL of the repository: https://, ssh://, or file://
                      for trying it out. Credentials go in the Secret.'
                    maxLength: 2048
                    pattern: ^(https?|ssh|file)://\S+$
                    type: string
                    x-kubernetes-validations:
                    - message: the URL holds credentials; put them in the Secret of
                        secretRef
                      rule: '!self.matches(''^https?://[^/]*@'') && !self.matches(''^ssh://[^/@]*:[^/]*@'')'
                  verify:
                    description: |-
                      Verify lists public keys, each a line of authorized_keys or an armored OpenPGP block. Under Review,
                      nothing is applied while the approved branch's tip is signed by none of them.
                    items:
                      maxLength: 16384
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - url
                type: object
              kubeconfig:
                description: Kubeconfig holds the target's address and credentials.
                properties:
                  secretRef:
                    description: SecretRef names a Secret on the hub. Changes to it
                      take effect at once.
                    properties:
                      key:
                        default: kubeconfig
                        description: Key is the Secret's key that holds the kubeconfig.
                        maxLength: 253
                        type: string
                      name:
                        description: Name of the Secret.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace of the Secret.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                required:
                - secretRef
                type: object
              mounts:
                description: Mounts lists who may mount this cluster as a workspace.
                items:
                  description: MountGrant lets one workspace mount a cluster.
                  properties:
                    workspace:
                      description: Workspace is the consumer's path, such as root:consumers:alice,
                        or its logical cluster name.
                      maxLength: 1024
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(:[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - workspace
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-map-keys:
                - workspace
                x-kubernetes-list-type: map
              namespaces:
                description: |-
                  Namespaces are the only ones that are read and written on the target, so that a RoleBinding in each is enough.
                  Any other entry is held. The default is the whole cluster.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              suspend:
                description: Suspend stops all writes to the target. Health is still
                  reported.
                type: boolean
              unschedulable:
                description: 'Unschedulable cordons the target: it takes nothing new,
                  and keeps updating what it has.'
                type: boolean
              windows:
                description: Windows are the times in which the target takes changes
                  and prunes. The default is always. Drift is repaired at any time.
                items:
                  description: Window is a time in which a target takes changes.
                  properties:
                    duration:
                      description: Duration is how long it stays open, whatever the
                        clocks do meanwhile.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: duration must be positive, such as 3h
                        rule: duration(self) > duration('0s')
                    schedule:
                      description: Schedule says when it opens, in cron's five fields,
                        such as "0 2 * * 1-4".
                      maxLength: 256
                      type: string
                      x-kubernetes-validations:
                      - message: 'schedule must have cron''s five fields: minute,
                          hour, day of the month, month and day of the week'
                        rule: self.matches('^[ ]*(@[a-z]+|[-*/,?0-9A-Za-z]+([ ]+[-*/,?0-9A-Za-z]+){4})[
                          ]*$')
                    timeZone:
                      description: TimeZone is that of the schedule, such as Europe/Berlin.
                        The default is UTC.
                      maxLength: 64
                      pattern: ^[A-Za-z][-+_A-Za-z0-9]*(/[-+_A-Za-z0-9]+)*$
                      type: string
                  required:
                  - duration
                  - schedule
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: 'give either kubeconfig or agent: {}'
              rule: has(self.kubeconfig) != has(self.agent)
          status:
            description: Status says whether the target answers, and who it is.
            properties:
              agent:
                description: Agent is set for a target that has one.
                properties:
                  awaited:
                    description: Awaited is true until the target has first answered
                      through an agent. That time does not count for failoverAfter.
                    type: boolean
                  lastSeen:
                    description: LastSeen is set while the agent is away, if a controller
                      saw it go.
                    format: date-time
                    type: string
                  version:
                    description: Version is that of the agent which last connected.
                    type: string
                type: object
              clusterID:
                description: |-
                  ClusterID is the UID of the cluster's kube-system namespace, or a workspace's logical
                  cluster name. It is pinned on first contact: nothing is written while another cluster answers.
                  If kube-system could not be read then, it is the UID of the first of spec.namespaces that could.
                type: string
              conditions:
                description: Conditions holds Ready, which is true while the target
                  answers its probe.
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
              hubID:
                description: HubID is the id with which the controller marks its copies.
                  A hub that is restored elsewhere takes them back with it as --hub-id.
                type: string
              kubernetesVersion:
                description: KubernetesVersion is the version that the target reports.
                type: string
              namespaceUIDs:
                additionalProperties:
                  type: string
                description: NamespaceUIDs has the UIDs of spec.namespaces, and that
                  of kube-system if it is known. The cluster is the same while one
                  of them matches.
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name of a SyncTarget may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
