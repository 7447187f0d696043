apiVersion: v1
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    creationTimestamp: "2026-12-31T15:10:30Z"
    generation: 1
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:group: {}
          f:names:
            f:kind: {}
            f:plural: {}
          f:scope: {}
          f:versions: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:30Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kcp
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:35Z"
    name: deployments.apps
    uid: 59b13458-cb0b-48d4-ac97-253270d7b8c5
  spec:
    conversion:
      strategy: None
    group: apps
    names:
      kind: Deployment
      listKind: DeploymentList
      plural: deployments
      singular: deployment
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
      served: true
      storage: true
      subresources:
        status: {}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    creationTimestamp: "2026-12-31T15:10:30Z"
    generation: 1
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:group: {}
          f:names:
            f:kind: {}
            f:plural: {}
          f:scope: {}
          f:versions: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:30Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kcp
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:35Z"
    name: jobs.batch
    uid: f61d2070-1c44-41af-8ab4-2e1f0624c3dc
  spec:
    conversion:
      strategy: None
    group: batch
    names:
      kind: Job
      listKind: JobList
      plural: jobs
      singular: job
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
      served: true
      storage: true
      subresources:
        status: {}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    creationTimestamp: "2026-12-31T15:10:30Z"
    generation: 1
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:group: {}
          f:names:
            f:kind: {}
            f:plural: {}
          f:scope: {}
          f:versions: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:30Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kcp
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:35Z"
    name: services.core
    uid: bb676480-6eb6-4f46-bb24-8f3c87173daa
  spec:
    conversion:
      strategy: None
    group: ""
    names:
      kind: Service
      listKind: ServiceList
      plural: services
      singular: service
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
      served: true
      storage: true
      subresources:
        status: {}
- apiVersion: v1
  data:
    key: RfYhuqfyrVzm9IQbSY6OOWzharq42qRZmopFUshm0TU=
  immutable: true
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T15:10:44Z"
    labels:
      vault.syncset.dev/holds: key
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:key: {}
        f:immutable: {}
        f:metadata:
          f:labels:
            .: {}
            f:vault.syncset.dev/holds: {}
        f:type: {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:44Z"
    name: syncset-digest-key
    namespace: syncset-system
    uid: b6492779-ec47-43cc-be47-3cb7f0b2d956
  type: Opaque
- apiVersion: v1
  data:
    6b68e15341ea767002528c113f94e84a: c2Vjb25k
  immutable: true
  kind: Secret
  metadata:
    annotations:
      vault.syncset.dev/approved: "2026-12-31T15:10:46.269722319Z"
      vault.syncset.dev/proposed: "2026-12-31T15:10:45.887842402Z"
      vault.syncset.dev/secret: Secret/release-1cc8072/login
    creationTimestamp: "2026-12-31T15:10:45Z"
    labels:
      vault.syncset.dev/holds: values
      vault.syncset.dev/secret: 4a51965502751390e4b0416c3a068480
      vault.syncset.dev/target: eu
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:6b68e15341ea767002528c113f94e84a: {}
        f:immutable: {}
        f:metadata:
          f:annotations:
            .: {}
            f:vault.syncset.dev/approved: {}
            f:vault.syncset.dev/proposed: {}
            f:vault.syncset.dev/secret: {}
          f:labels:
            .: {}
            f:vault.syncset.dev/holds: {}
            f:vault.syncset.dev/secret: {}
            f:vault.syncset.dev/target: {}
        f:type: {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:46Z"
    name: syncset-values-1126528f0c90fb9563989cadc2757272
    namespace: syncset-system
    uid: c2300396-2f20-41cb-9d37-f0b9f85da0f3
  type: Opaque
- apiVersion: v1
  data:
    005654ddc7cd1239d4a7fe3482015f91: Zmlyc3Q=
  immutable: true
  kind: Secret
  metadata:
    annotations:
      vault.syncset.dev/approved: "2026-12-31T15:10:45.346156201Z"
      vault.syncset.dev/proposed: "2026-12-31T15:10:45.009732778Z"
      vault.syncset.dev/secret: Secret/release-1cc8072/login
    creationTimestamp: "2026-12-31T15:10:45Z"
    labels:
      vault.syncset.dev/holds: values
      vault.syncset.dev/secret: 4a51965502751390e4b0416c3a068480
      vault.syncset.dev/target: eu
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:005654ddc7cd1239d4a7fe3482015f91: {}
        f:immutable: {}
        f:metadata:
          f:annotations:
            .: {}
            f:vault.syncset.dev/approved: {}
            f:vault.syncset.dev/proposed: {}
            f:vault.syncset.dev/secret: {}
          f:labels:
            .: {}
            f:vault.syncset.dev/holds: {}
            f:vault.syncset.dev/secret: {}
            f:vault.syncset.dev/target: {}
        f:type: {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:45Z"
    name: syncset-values-741e15db7b1d28a344afefc15e387a8f
    namespace: syncset-system
    uid: c8d01cad-a105-4456-8019-7948133c2834
  type: Opaque
- apiVersion: v1
  data:
    motd: |
      two
      lines
    text: proposed
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-31T15:10:44Z"
    labels:
      set: reviewed
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:motd: {}
        f:metadata:
          f:labels:
            f:set: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:text: {}
      manager: e2e
      operation: Update
      time: "2026-12-31T15:10:47Z"
    name: banner
    namespace: release-1cc8072
    uid: 917d0af1-65c0-4e5e-bf44-78d3f1cb5df6
- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-31T15:10:41Z"
    labels:
      set: typo
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:set: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:41Z"
    name: deselected
    namespace: release-1cc8072
    uid: d70c7d19-5389-4a6d-90e2-03cb14425f01
- apiVersion: v1
  data:
    color: blue
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-31T15:10:40Z"
    labels:
      set: bulk
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:color: {}
        f:metadata:
          f:labels:
            f:set: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:40Z"
    name: item-0000
    namespace: release-1cc8072
    uid: 95155387-06b4-4328-8dc5-5f0cb665ea32
- apiVersion: v1
  data:
    color: blue
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-31T15:10:40Z"
    labels:
      set: bulk
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:color: {}
        f:metadata:
          f:labels:
            f:set: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:40Z"
    name: item-0001
    namespace: release-1cc8072
    uid: 756da8be-758a-41e6-92f0-e96887d621f1
- apiVersion: v1
  data:
    color: blue
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-31T15:10:30Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:color: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:30Z"
    name: web-settings
    namespace: release-1cc8072
    uid: 0b4955b6-fc3a-4614-9496-340f8cba97e7
- apiVersion: v1
  data:
    password: c2Vjb25k
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T15:10:44Z"
    labels:
      set: reviewed
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:set: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
      manager: e2e
      operation: Update
      time: "2026-12-31T15:10:45Z"
    name: login
    namespace: release-1cc8072
    uid: 33231891-9467-4d26-ada0-c671f755f899
  type: Opaque
- apiVersion: v1
  data:
    token: bWFkZS11cA==
  kind: Secret
  metadata:
    annotations:
      returned.syncset.dev/deletion-policy: Delete
      returned.syncset.dev/hub: release-1cc8072
      returned.syncset.dev/origin: 660c4202772792cb
      returned.syncset.dev/related: shop/token
      returned.syncset.dev/source: Deployment.apps/release-1cc8072/web
    creationTimestamp: "2026-12-31T15:10:39Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:token: {}
        f:metadata:
          f:annotations:
            .: {}
            f:returned.syncset.dev/deletion-policy: {}
            f:returned.syncset.dev/hub: {}
            f:returned.syncset.dev/origin: {}
            f:returned.syncset.dev/related: {}
            f:returned.syncset.dev/source: {}
        f:type: {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:39Z"
    name: web-token
    namespace: release-1cc8072
    uid: ebae60fb-06e8-45d3-87c2-7fe21464aaf1
  type: Opaque
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-12-31T15:10:36Z"
    generation: 1
    labels:
      set: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:set: {}
        f:spec:
          f:ports: {}
          f:selector:
            .: {}
            f:app: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:36Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions: {}
          f:loadBalancer: {}
          f:observedGeneration: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:37Z"
    name: web
    namespace: release-1cc8072
    uid: e7335747-269f-4864-adf7-951076c69f3f
  spec:
    ports:
    - name: http
      port: 80
    selector:
      app: web
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:37Z"
      message: Healthy on 1 of 1 targets
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: syncset.dev/Healthy
    - lastTransitionTime: "2026-12-31T15:10:37Z"
      message: Service is ready
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: target.syncset.dev/us
    loadBalancer: {}
    observedGeneration: 1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-31T15:10:44Z"
    generation: 1
    labels:
      set: reviewed
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:set: {}
        f:spec:
          f:replicas: {}
          f:selector:
            .: {}
            f:matchLabels:
              .: {}
              f:app: {}
          f:template:
            .: {}
            f:metadata:
              .: {}
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              .: {}
              f:containers: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:44Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:availableReplicas: {}
          f:conditions: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updatedReplicas: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:45Z"
    name: api
    namespace: release-1cc8072
    uid: 9cd2bf18-f460-4c09-91ee-bea931e3bb90
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: api
    template:
      metadata:
        labels:
          app: api
      spec:
        containers:
        - image: app:1
          name: app
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:45Z"
      message: Healthy on 1 of 1 targets
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: syncset.dev/Healthy
    - lastTransitionTime: "2026-12-31T15:10:45Z"
      message: 'Deployment is available. Replicas: 1'
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: target.syncset.dev/eu
    - lastTransitionTime: "2026-12-31T15:10:45Z"
      lastUpdateTime: "2026-12-31T15:10:45Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-31T15:10:45Z"
      lastUpdateTime: "2026-12-31T15:10:45Z"
      message: ReplicaSet "api-6fb448c895" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-31T15:10:36Z"
    generation: 1
    labels:
      set: shop
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:set: {}
        f:spec:
          f:replicas: {}
          f:selector:
            .: {}
            f:matchLabels:
              .: {}
              f:app: {}
          f:template:
            .: {}
            f:metadata:
              .: {}
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              .: {}
              f:containers: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:36Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:availableReplicas: {}
          f:conditions: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updatedReplicas: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:38Z"
    name: web
    namespace: release-1cc8072
    uid: 4f4bcd4d-9bb9-49b8-9353-92712e20076b
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: web-settings
          image: app:1
          name: app
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:38Z"
      message: Healthy on 1 of 1 targets
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: syncset.dev/Healthy
    - lastTransitionTime: "2026-12-31T15:10:38Z"
      message: 'Deployment is available. Replicas: 2'
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: target.syncset.dev/us
    - lastTransitionTime: "2026-12-31T15:10:38Z"
      lastUpdateTime: "2026-12-31T15:10:38Z"
      message: ReplicaSet "web-86f5c877b5" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    - lastTransitionTime: "2026-12-31T15:10:38Z"
      lastUpdateTime: "2026-12-31T15:10:38Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: "2026-12-31T15:10:36Z"
    generation: 1
    labels:
      set: shop
    managedFields:
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:set: {}
        f:spec:
          f:backoffLimit: {}
          f:template:
            .: {}
            f:spec:
              .: {}
              f:containers: {}
              f:restartPolicy: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:36Z"
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:completionTime: {}
          f:conditions: {}
          f:observedGeneration: {}
          f:ready: {}
          f:startTime: {}
          f:succeeded: {}
          f:terminating: {}
          f:uncountedTerminatedPods: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:40Z"
    name: migrate
    namespace: release-1cc8072
    uid: 69103a6e-cabb-4773-a46c-f64a69320ee7
  spec:
    backoffLimit: 0
    template:
      spec:
        containers:
        - image: migrate:1
          name: app
        restartPolicy: Never
  status:
    completionTime: "2026-12-31T15:10:39Z"
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:40Z"
      message: Healthy on 1 of 1 targets
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: syncset.dev/Healthy
    - lastTransitionTime: "2026-12-31T15:10:40Z"
      message: 'Job Completed. succeeded: 1/1'
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: target.syncset.dev/us
    - lastProbeTime: "2026-12-31T15:10:39Z"
      lastTransitionTime: "2026-12-31T15:10:39Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-31T15:10:39Z"
      lastTransitionTime: "2026-12-31T15:10:39Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    observedGeneration: 1
    ready: 0
    startTime: "2026-12-31T15:10:38Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
- apiVersion: syncset.dev/v1alpha1
  kind: SyncTarget
  metadata:
    creationTimestamp: "2026-12-31T15:10:44Z"
    finalizers:
    - syncset.dev/copies
    generation: 2
    labels:
      region: eu
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:region: {}
        f:spec:
          f:kubeconfig:
            f:secretRef:
              f:name: {}
              f:namespace: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:44Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:git:
            .: {}
            f:branch: {}
            f:interval: {}
            f:mode: {}
            f:proposalBranch: {}
            f:secretRef:
              .: {}
              f:name: {}
              f:namespace: {}
            f:url: {}
      manager: e2e
      operation: Update
      time: "2026-12-31T15:10:44Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"syncset.dev/copies": {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:44Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:clusterID: {}
          f:conditions:
            .: {}
            k:{"type":"GitReady"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:kubernetesVersion: {}
          f:observedGeneration: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:44Z"
    name: eu
    uid: a4f18040-7267-400f-865b-c7149c7de157
  spec:
    deletionPolicy: Orphan
    git:
      branch: main
      interval: 200ms
      mode: Review
      proposalBranch: syncset/{target}
      secretRef:
        name: git
        namespace: syncset-system
      url: $git-url
    kubeconfig:
      secretRef:
        key: kubeconfig
        name: eu
        namespace: syncset-system
  status:
    clusterID: $cluster-eu
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:44Z"
      message: the target answers
      observedGeneration: 2
      reason: Connected
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T15:10:44Z"
      message: branch main has been read
      observedGeneration: 2
      reason: Fetched
      status: "True"
      type: GitReady
    kubernetesVersion: v1.34.3
    observedGeneration: 2
- apiVersion: syncset.dev/v1alpha1
  kind: SyncTarget
  metadata:
    creationTimestamp: "2026-12-31T15:10:30Z"
    finalizers:
    - syncset.dev/copies
    generation: 1
    labels:
      region: us
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:region: {}
        f:spec:
          f:kubeconfig:
            f:secretRef:
              f:name: {}
              f:namespace: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:30Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"syncset.dev/copies": {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:30Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:clusterID: {}
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:kubernetesVersion: {}
          f:observedGeneration: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:30Z"
    name: us
    uid: b472e711-f935-4b20-b967-04e6e0edf5c8
  spec:
    deletionPolicy: Orphan
    kubeconfig:
      secretRef:
        key: kubeconfig
        name: us
        namespace: syncset-system
  status:
    clusterID: $cluster-us
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:30Z"
      message: the target answers
      observedGeneration: 1
      reason: Connected
      status: "True"
      type: Ready
    kubernetesVersion: v1.34.3
    observedGeneration: 1
- apiVersion: syncset.dev/v1alpha1
  kind: SyncSet
  metadata:
    creationTimestamp: "2026-12-31T15:10:40Z"
    finalizers:
    - syncset.dev/copies
    generation: 1
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:placements:
            k:{"name":"us"}:
              .: {}
              f:name: {}
              f:targetSelector: {}
          f:resources: {}
          f:source:
            f:namespaces:
              v:"release-1cc8072": {}
            f:selector: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:40Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"syncset.dev/copies": {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:40Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Placed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:selectedGeneration: {}
          f:targets:
            .: {}
            k:{"name":"us"}:
              .: {}
              f:healthy: {}
              f:held: {}
              f:name: {}
              f:total: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:44Z"
    name: bulk
    uid: a0f74e16-1a79-4b31-bb33-104222e0e48b
  spec:
    deletionPolicy: Delete
    drift: Repair
    placements:
    - groupBy: SyncSet
      name: us
      targetSelector:
        matchExpressions:
        - key: region
          operator: In
          values:
          - us
    prune: true
    resources:
    - apiVersion: v1
      dependencies: true
      kind: ConfigMap
    source:
      namespaces:
      - release-1cc8072
      selector:
        matchLabels:
          set: bulk
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:42Z"
      message: '2 of 3 healthy, 1 held; ConfigMap release-1cc8072/item-0002 on us:
        its source vanished with its CRD, or with most others while the controller
        was not watching; undo that, or run `syncset prune --confirm`'
      observedGeneration: 1
      reason: Held
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T15:10:40Z"
      message: every source is where its placements ask
      observedGeneration: 1
      reason: Placed
      status: "True"
      type: Placed
    observedGeneration: 1
    selectedGeneration: 1
    targets:
    - healthy: 2
      held: 1
      name: us
      total: 3
- apiVersion: syncset.dev/v1alpha1
  kind: SyncSet
  metadata:
    creationTimestamp: "2026-12-31T15:10:44Z"
    finalizers:
    - syncset.dev/copies
    generation: 1
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:placements:
            k:{"name":"eu"}:
              .: {}
              f:name: {}
              f:targetSelector: {}
          f:resources: {}
          f:source:
            f:namespaces:
              v:"release-1cc8072": {}
            f:selector: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:44Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"syncset.dev/copies": {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:44Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Placed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:selectedGeneration: {}
          f:targets:
            .: {}
            k:{"name":"eu"}:
              .: {}
              f:healthy: {}
              f:held: {}
              f:name: {}
              f:total: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:48Z"
    name: reviewed
    uid: 459d69ca-8b88-4e5a-88de-87b00ae900ec
  spec:
    deletionPolicy: Delete
    drift: Repair
    placements:
    - groupBy: SyncSet
      name: eu
      targetSelector:
        matchExpressions:
        - key: region
          operator: In
          values:
          - eu
    prune: true
    resources:
    - apiVersion: v1
      dependencies: true
      kind: ConfigMap
    - apiVersion: v1
      dependencies: true
      kind: Secret
    - apiVersion: apps/v1
      dependencies: true
      kind: Deployment
    source:
      namespaces:
      - release-1cc8072
      selector:
        matchLabels:
          set: reviewed
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:48Z"
      message: '2 of 3 healthy, 1 held; ConfigMap release-1cc8072/banner on eu: awaiting
        review: merge branch syncset/eu (commit f818918f883e1375125815339f38410a9a573470)'
      observedGeneration: 1
      reason: Held
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T15:10:44Z"
      message: every source is where its placements ask
      observedGeneration: 1
      reason: Placed
      status: "True"
      type: Placed
    observedGeneration: 1
    selectedGeneration: 1
    targets:
    - healthy: 2
      held: 1
      name: eu
      total: 3
- apiVersion: syncset.dev/v1alpha1
  kind: SyncSet
  metadata:
    creationTimestamp: "2026-12-31T15:10:30Z"
    finalizers:
    - syncset.dev/copies
    generation: 1
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:placements:
            k:{"name":"all"}:
              .: {}
              f:count: {}
              f:name: {}
              f:targetSelector: {}
          f:resources: {}
          f:source:
            f:namespaces:
              v:"release-1cc8072": {}
            f:selector: {}
          f:transforms: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:30Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"syncset.dev/copies": {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:30Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Placed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:selectedGeneration: {}
          f:targets:
            .: {}
            k:{"name":"eu"}:
              .: {}
              f:healthy: {}
              f:name: {}
              f:total: {}
            k:{"name":"us"}:
              .: {}
              f:healthy: {}
              f:name: {}
              f:total: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:44Z"
    name: shop
    uid: 36335d7c-9687-4987-8365-47e753d85a73
  spec:
    deletionPolicy: Delete
    drift: Repair
    placements:
    - count: 1
      groupBy: SyncSet
      name: all
      targetSelector: {}
    prune: true
    resources:
    - apiVersion: apps/v1
      dependencies: true
      kind: Deployment
      related:
      - apiVersion: v1
        identifier: token
        kind: Secret
        name: '''web-token'''
        origin: Target
    - apiVersion: v1
      dependencies: true
      kind: Service
    - apiVersion: batch/v1
      dependencies: true
      kind: Job
    source:
      namespaces:
      - release-1cc8072
      selector:
        matchLabels:
          set: shop
    transforms:
    - images:
      - name: app
        newTag: "2"
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:39Z"
      message: 4 of 4 healthy
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T15:10:38Z"
      message: every source is where its placements ask
      observedGeneration: 1
      reason: Placed
      status: "True"
      type: Placed
    observedGeneration: 1
    selectedGeneration: 1
    targets:
    - healthy: 0
      name: eu
      total: 0
    - healthy: 4
      name: us
      total: 4
- apiVersion: syncset.dev/v1alpha1
  kind: SyncSet
  metadata:
    creationTimestamp: "2026-12-31T15:10:41Z"
    finalizers:
    - syncset.dev/copies
    generation: 2
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:placements:
            k:{"name":"us"}:
              .: {}
              f:name: {}
              f:targetSelector: {}
          f:resources: {}
          f:source:
            f:namespaces:
              v:"release-1cc8072": {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:41Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"syncset.dev/copies": {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:41Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:source:
            f:selector: {}
      manager: e2e
      operation: Update
      time: "2026-12-31T15:10:43Z"
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"Placed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:selectedGeneration: {}
          f:targets:
            .: {}
            k:{"name":"us"}:
              .: {}
              f:healthy: {}
              f:held: {}
              f:name: {}
              f:total: {}
      manager: syncset
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:44Z"
    name: typo
    uid: 7a79b874-9d12-429a-bb8a-f1012d847235
  spec:
    deletionPolicy: Delete
    drift: Repair
    placements:
    - groupBy: SyncSet
      name: us
      targetSelector:
        matchExpressions:
        - key: region
          operator: In
          values:
          - us
    prune: true
    resources:
    - apiVersion: v1
      dependencies: true
      kind: ConfigMap
    source:
      namespaces:
      - release-1cc8072
      selector:
        matchLabels:
          set: tpyo
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:43Z"
      message: '0 of 1 healthy, 1 held; ConfigMap release-1cc8072/deselected on us:
        an edit left SyncSet typo selecting nothing; undo that, or run `syncset prune
        --confirm`'
      observedGeneration: 2
      reason: NothingSelected
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T15:10:41Z"
      message: every source is where its placements ask
      observedGeneration: 2
      reason: Placed
      status: "True"
      type: Placed
    observedGeneration: 2
    selectedGeneration: 1
    targets:
    - healthy: 0
      held: 1
      name: us
      total: 1
kind: List
