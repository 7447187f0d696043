apiVersion: v1
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      copy.syncset.dev/created: "true"
      copy.syncset.dev/digest: cc553afb5ddec1ba3a8e358de83f9970
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: Namespace//release-1cc8072
      copy.syncset.dev/source: Namespace//release-1cc8072
      copy.syncset.dev/syncsets: ""
    creationTimestamp: "2026-12-31T15:10:45Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      kubernetes.io/metadata.name: release-1cc8072
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:copy.syncset.dev/created: {}
            f:copy.syncset.dev/digest: {}
            f:copy.syncset.dev/prune: {}
            f:copy.syncset.dev/self: {}
            f:copy.syncset.dev/source: {}
            f:copy.syncset.dev/syncsets: {}
          f:labels:
            f:hub.syncset.dev/name: {}
            f:hub.syncset.dev/namespace: {}
      manager: syncset/release-1cc8072
      operation: Apply
      time: "2026-12-31T15:10:45Z"
    name: release-1cc8072
    uid: d1b04263-55c0-4b2c-92f6-107eac17c860
  spec:
    finalizers:
    - kubernetes
- apiVersion: v1
  data:
    motd: |
      two
      lines
    text: approved
  kind: ConfigMap
  metadata:
    annotations:
      copy.syncset.dev/digest: e60cd49e2b217ad5ec6065eb8149a92a
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: ConfigMap/release-1cc8072/banner
      copy.syncset.dev/source: ConfigMap/release-1cc8072/banner
      copy.syncset.dev/syncsets: reviewed
    creationTimestamp: "2026-12-31T15:10:45Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: reviewed
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:motd: {}
          f:text: {}
        f:metadata:
          f:annotations:
            f:copy.syncset.dev/digest: {}
            f:copy.syncset.dev/prune: {}
            f:copy.syncset.dev/self: {}
            f:copy.syncset.dev/source: {}
            f:copy.syncset.dev/syncsets: {}
          f:labels:
            f:hub.syncset.dev/name: {}
            f:hub.syncset.dev/namespace: {}
            f:set: {}
      manager: syncset/release-1cc8072
      operation: Apply
      time: "2026-12-31T15:10:45Z"
    name: banner
    namespace: release-1cc8072
    uid: b5fbcb6a-97c0-41e8-aade-9dc271ad1596
- apiVersion: v1
  data:
    password: c2Vjb25k
  kind: Secret
  metadata:
    annotations:
      copy.syncset.dev/digest: 3e625832a2df2d9924574e0e2236746b
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: Secret/release-1cc8072/login
      copy.syncset.dev/source: Secret/release-1cc8072/login
      copy.syncset.dev/syncsets: reviewed
    creationTimestamp: "2026-12-31T15:10:45Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: reviewed
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:annotations:
            f:copy.syncset.dev/digest: {}
            f:copy.syncset.dev/prune: {}
            f:copy.syncset.dev/self: {}
            f:copy.syncset.dev/source: {}
            f:copy.syncset.dev/syncsets: {}
          f:labels:
            f:hub.syncset.dev/name: {}
            f:hub.syncset.dev/namespace: {}
            f:set: {}
        f:type: {}
      manager: syncset/release-1cc8072
      operation: Apply
      time: "2026-12-31T15:10:46Z"
    name: login
    namespace: release-1cc8072
    uid: f895303a-c25d-49d7-945f-823b797c5dd6
  type: Opaque
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      copy.syncset.dev/digest: d7c7fd879f9de0285cd37015d761a15a
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: Deployment.apps/release-1cc8072/api
      copy.syncset.dev/source: Deployment.apps/release-1cc8072/api
      copy.syncset.dev/syncsets: reviewed
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-31T15:10:45Z"
    generation: 1
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: reviewed
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:copy.syncset.dev/digest: {}
            f:copy.syncset.dev/prune: {}
            f:copy.syncset.dev/self: {}
            f:copy.syncset.dev/source: {}
            f:copy.syncset.dev/syncsets: {}
          f:labels:
            f:hub.syncset.dev/name: {}
            f:hub.syncset.dev/namespace: {}
            f:set: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:name: {}
      manager: syncset/release-1cc8072
      operation: Apply
      time: "2026-12-31T15:10:45Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:availableReplicas: {}
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-31T15:10:45Z"
    name: api
    namespace: release-1cc8072
    uid: 406142e6-8ac4-4033-b7a1-64268d901236
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: api
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: api
      spec:
        containers:
        - image: app:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
kind: List
