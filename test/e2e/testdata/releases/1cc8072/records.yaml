apiVersion: v1
items:
- apiVersion: syncset.dev/v1alpha1
  kind: SyncChoice
  metadata:
    creationTimestamp: "2026-12-31T15:10:37Z"
    generation: 1
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:placement: {}
          f:syncSet: {}
        f:status:
          .: {}
          f:targets:
            .: {}
            v:"us": {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:37Z"
    name: shop-all-3e9b521efebd2228
    uid: 11654e10-e784-421e-a487-9eb5a4924cb6
  spec:
    placement: all
    syncSet: shop
  status:
    targets:
    - us
- apiVersion: syncset.dev/v1alpha1
  kind: SyncView
  metadata:
    creationTimestamp: "2026-12-31T15:10:44Z"
    generation: 3
    labels:
      source.syncset.dev/kind: Deployment
      source.syncset.dev/name: api
      source.syncset.dev/namespace: release-1cc8072
      source.syncset.dev/uid: 9cd2bf18-f460-4c09-91ee-bea931e3bb90
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:source.syncset.dev/kind: {}
            f:source.syncset.dev/name: {}
            f:source.syncset.dev/namespace: {}
            f:source.syncset.dev/uid: {}
        f:spec:
          .: {}
          f:source:
            .: {}
            f:apiVersion: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
        f:status:
          .: {}
          f:health: {}
          f:sourceUID: {}
          f:targets:
            .: {}
            k:{"name":"eu"}:
              .: {}
              f:digest: {}
              f:health: {}
              f:message: {}
              f:name: {}
              f:sourceGeneration: {}
              f:state: {}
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
      time: "2026-12-31T15:10:45Z"
    name: deployment-release-1cc8072-api-8489607ce8756b92
    uid: 37667cba-b875-4f56-ad52-4b0f07fa10d8
  spec:
    source:
      apiVersion: apps/v1
      kind: Deployment
      name: api
      namespace: release-1cc8072
  status:
    health: Healthy
    sourceUID: 9cd2bf18-f460-4c09-91ee-bea931e3bb90
    targets:
    - digest: d7c7fd879f9de0285cd37015d761a15a
      health: Healthy
      message: 'Deployment is available. Replicas: 1'
      name: eu
      sourceGeneration: 1
      state: Active
      status:
        availableReplicas: 1
        conditions:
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
- apiVersion: syncset.dev/v1alpha1
  kind: SyncView
  metadata:
    creationTimestamp: "2026-12-31T15:10:38Z"
    generation: 3
    labels:
      source.syncset.dev/kind: Deployment
      source.syncset.dev/name: web
      source.syncset.dev/namespace: release-1cc8072
      source.syncset.dev/uid: 4f4bcd4d-9bb9-49b8-9353-92712e20076b
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:source.syncset.dev/kind: {}
            f:source.syncset.dev/name: {}
            f:source.syncset.dev/namespace: {}
            f:source.syncset.dev/uid: {}
        f:spec:
          .: {}
          f:source:
            .: {}
            f:apiVersion: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
        f:status:
          .: {}
          f:health: {}
          f:sourceUID: {}
          f:targets:
            .: {}
            k:{"name":"us"}:
              .: {}
              f:digest: {}
              f:health: {}
              f:message: {}
              f:name: {}
              f:sourceGeneration: {}
              f:state: {}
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
      time: "2026-12-31T15:10:38Z"
    name: deployment-release-1cc8072-web-ce953902d14544bc
    uid: bcc19115-c32b-44ef-8eb1-7adf82802cd0
  spec:
    source:
      apiVersion: apps/v1
      kind: Deployment
      name: web
      namespace: release-1cc8072
  status:
    health: Healthy
    sourceUID: 4f4bcd4d-9bb9-49b8-9353-92712e20076b
    targets:
    - digest: 6a0fa74dba297190ab48380b44a85d1e
      health: Healthy
      message: 'Deployment is available. Replicas: 2'
      name: us
      sourceGeneration: 1
      state: Active
      status:
        availableReplicas: 2
        conditions:
        - lastTransitionTime: "2026-12-31T15:10:38Z"
          lastUpdateTime: "2026-12-31T15:10:38Z"
          message: Deployment has minimum availability.
          reason: MinimumReplicasAvailable
          status: "True"
          type: Available
        - lastTransitionTime: "2026-12-31T15:10:38Z"
          lastUpdateTime: "2026-12-31T15:10:38Z"
          message: ReplicaSet "web-86f5c877b5" has successfully progressed.
          reason: NewReplicaSetAvailable
          status: "True"
          type: Progressing
        observedGeneration: 1
        readyReplicas: 2
        replicas: 2
        updatedReplicas: 2
- apiVersion: syncset.dev/v1alpha1
  kind: SyncView
  metadata:
    creationTimestamp: "2026-12-31T15:10:38Z"
    generation: 4
    labels:
      source.syncset.dev/kind: Job
      source.syncset.dev/name: migrate
      source.syncset.dev/namespace: release-1cc8072
      source.syncset.dev/uid: 69103a6e-cabb-4773-a46c-f64a69320ee7
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:source.syncset.dev/kind: {}
            f:source.syncset.dev/name: {}
            f:source.syncset.dev/namespace: {}
            f:source.syncset.dev/uid: {}
        f:spec:
          .: {}
          f:source:
            .: {}
            f:apiVersion: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
        f:status:
          .: {}
          f:health: {}
          f:sourceUID: {}
          f:targets:
            .: {}
            k:{"name":"us"}:
              .: {}
              f:digest: {}
              f:finished: {}
              f:health: {}
              f:message: {}
              f:name: {}
              f:sourceGeneration: {}
              f:state: {}
              f:status:
                .: {}
                f:completionTime: {}
                f:conditions: {}
                f:ready: {}
                f:startTime: {}
                f:succeeded: {}
                f:terminating: {}
                f:uncountedTerminatedPods: {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:40Z"
    name: job-release-1cc8072-migrate-7754947c8591abb0
    uid: b65a2b17-d7a6-425c-8673-bf94eb85252d
  spec:
    source:
      apiVersion: batch/v1
      kind: Job
      name: migrate
      namespace: release-1cc8072
  status:
    health: Healthy
    sourceUID: 69103a6e-cabb-4773-a46c-f64a69320ee7
    targets:
    - digest: af032300dc9e6622876a2ac0211dd151
      finished: true
      health: Healthy
      message: 'Job Completed. succeeded: 1/1'
      name: us
      sourceGeneration: 1
      state: Active
      status:
        completionTime: "2026-12-31T15:10:39Z"
        conditions:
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
        ready: 0
        startTime: "2026-12-31T15:10:38Z"
        succeeded: 1
        terminating: 0
        uncountedTerminatedPods: {}
- apiVersion: syncset.dev/v1alpha1
  kind: SyncView
  metadata:
    creationTimestamp: "2026-12-31T15:10:38Z"
    generation: 1
    labels:
      source.syncset.dev/kind: Service
      source.syncset.dev/name: web
      source.syncset.dev/namespace: release-1cc8072
      source.syncset.dev/uid: e7335747-269f-4864-adf7-951076c69f3f
    managedFields:
    - apiVersion: syncset.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:source.syncset.dev/kind: {}
            f:source.syncset.dev/name: {}
            f:source.syncset.dev/namespace: {}
            f:source.syncset.dev/uid: {}
        f:spec:
          .: {}
          f:source:
            .: {}
            f:apiVersion: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
        f:status:
          .: {}
          f:health: {}
          f:sourceUID: {}
          f:targets:
            .: {}
            k:{"name":"us"}:
              .: {}
              f:digest: {}
              f:health: {}
              f:message: {}
              f:name: {}
              f:sourceGeneration: {}
              f:state: {}
              f:status:
                .: {}
                f:loadBalancer: {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:38Z"
    name: service-release-1cc8072-web-71434f0147571a26
    uid: a4ba79f1-2bc7-48a3-995c-e0801cf20f78
  spec:
    source:
      apiVersion: v1
      kind: Service
      name: web
      namespace: release-1cc8072
  status:
    health: Healthy
    sourceUID: e7335747-269f-4864-adf7-951076c69f3f
    targets:
    - digest: 884d618a087d4aa448cc941f5c9b986c
      health: Healthy
      message: Service is ready
      name: us
      sourceGeneration: 1
      state: Active
      status:
        loadBalancer: {}
- apiVersion: syncset.dev/v1alpha1
  kind: Inventory
  metadata:
    creationTimestamp: "2026-12-31T15:10:44Z"
    generation: 9
    managedFields:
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
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:counts:
            .: {}
            f:healthy: {}
            f:held: {}
            f:total: {}
          f:digest: {}
          f:git:
            .: {}
            f:approved: {}
            f:location: {}
            f:proposals:
              .: {}
              k:{"branch":"syncset/eu"}:
                .: {}
                f:branch: {}
                f:changes: {}
                f:commit: {}
            f:since: {}
          f:kinds: {}
          f:problems: {}
          f:syncSets:
            .: {}
            k:{"name":"reviewed"}:
              .: {}
              f:healthy: {}
              f:held: {}
              f:name: {}
              f:total: {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:49Z"
    name: eu
    uid: 84846a42-1d39-4922-bfb5-ebb1309c7b1e
  status:
    clusterID: $cluster-eu
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:49Z"
      message: '2 of 3 healthy, 1 held; ConfigMap release-1cc8072/banner: awaiting
        review: merge branch syncset/eu (commit f818918f883e1375125815339f38410a9a573470)'
      reason: Held
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T15:10:44Z"
      message: branch main has been read
      reason: Fetched
      status: "True"
      type: GitReady
    counts:
      healthy: 2
      held: 1
      total: 3
    digest: 01098982ec53ee5059e82160cd3194ec
    git:
      approved: 03310e613a344b6737ffb4591258029487123e83
      location: Review $git-url main /eu
      proposals:
      - branch: syncset/eu
        changes: 1
        commit: f818918f883e1375125815339f38410a9a573470
      since: d7915e7e4a032b05d789c8f4cddb178f3e1d7185
    kinds:
    - apiVersion: v1
      kind: ConfigMap
    - apiVersion: v1
      kind: Namespace
    - apiVersion: v1
      kind: Secret
    - apiVersion: v1
      kind: Service
    - apiVersion: apps/v1
      kind: Deployment
    - apiVersion: batch/v1
      kind: Job
    problems:
    - health: Held
      message: 'awaiting review: merge branch syncset/eu (commit f818918f883e1375125815339f38410a9a573470)'
      object: ConfigMap release-1cc8072/banner
    syncSets:
    - healthy: 2
      held: 1
      name: reviewed
      total: 3
- apiVersion: syncset.dev/v1alpha1
  kind: Inventory
  metadata:
    creationTimestamp: "2026-12-31T15:10:30Z"
    generation: 14
    managedFields:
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
              f:reason: {}
              f:status: {}
              f:type: {}
          f:counts:
            .: {}
            f:healthy: {}
            f:held: {}
            f:total: {}
          f:digest: {}
          f:holds: {}
          f:kinds: {}
          f:problems: {}
          f:syncSets:
            .: {}
            k:{"name":"bulk"}:
              .: {}
              f:healthy: {}
              f:held: {}
              f:name: {}
              f:total: {}
            k:{"name":"shop"}:
              .: {}
              f:healthy: {}
              f:name: {}
              f:total: {}
            k:{"name":"typo"}:
              .: {}
              f:healthy: {}
              f:held: {}
              f:name: {}
              f:total: {}
      manager: syncset
      operation: Update
      time: "2026-12-31T15:10:44Z"
    name: us
    uid: 32234a8d-6486-4394-9395-d53f6592a885
  status:
    clusterID: $cluster-us
    conditions:
    - lastTransitionTime: "2026-12-31T15:10:42Z"
      message: '6 of 8 healthy, 2 held; ConfigMap release-1cc8072/deselected: an edit
        left SyncSet typo selecting nothing; undo that, or run `syncset prune --confirm`'
      reason: Held
      status: "False"
      type: Ready
    counts:
      healthy: 6
      held: 2
      total: 8
    digest: 42277bb32bf85e670c64555738960b8b
    holds:
    - copies:
      - object: ConfigMap release-1cc8072/deselected
        uid: 1a23e586-7db3-4f2b-905d-266a3c0531cd
      count: 1
      reason: NothingSelected
      syncSet: typo
    - copies:
      - object: ConfigMap release-1cc8072/item-0002
        uid: bf07ed63-5971-4202-8c4f-b6c593ef98f7
      count: 1
      reason: SourcesVanished
    kinds:
    - apiVersion: v1
      kind: ConfigMap
    - apiVersion: v1
      kind: Namespace
    - apiVersion: v1
      kind: Service
    - apiVersion: apps/v1
      kind: Deployment
    - apiVersion: batch/v1
      kind: Job
    problems:
    - health: Held
      message: an edit left SyncSet typo selecting nothing; undo that, or run `syncset
        prune --confirm`
      object: ConfigMap release-1cc8072/deselected
    - health: Held
      message: its source vanished with its CRD, or with most others while the controller
        was not watching; undo that, or run `syncset prune --confirm`
      object: ConfigMap release-1cc8072/item-0002
    syncSets:
    - healthy: 2
      held: 1
      name: bulk
      total: 3
    - healthy: 4
      name: shop
      total: 4
    - healthy: 0
      held: 1
      name: typo
      total: 1
kind: List
