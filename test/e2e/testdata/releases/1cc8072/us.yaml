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
    creationTimestamp: "2026-12-31T15:10:37Z"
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
      time: "2026-12-31T15:10:37Z"
    name: release-1cc8072
    uid: 25219100-6735-41fe-aa0d-2870492f700f
  spec:
    finalizers:
    - kubernetes
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      copy.syncset.dev/digest: a86b961a7f7f26b91000e708ac3a8198
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: ConfigMap/release-1cc8072/deselected
      copy.syncset.dev/source: ConfigMap/release-1cc8072/deselected
      copy.syncset.dev/syncsets: typo
    creationTimestamp: "2026-12-31T15:10:41Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: typo
    managedFields:
    - apiVersion: v1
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
      manager: syncset/release-1cc8072
      operation: Apply
      time: "2026-12-31T15:10:41Z"
    name: deselected
    namespace: release-1cc8072
    uid: 1a23e586-7db3-4f2b-905d-266a3c0531cd
- apiVersion: v1
  data:
    color: blue
  kind: ConfigMap
  metadata:
    annotations:
      copy.syncset.dev/digest: 6e9668f220805c9120864793818acdf0
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: ConfigMap/release-1cc8072/item-0000
      copy.syncset.dev/source: ConfigMap/release-1cc8072/item-0000
      copy.syncset.dev/syncsets: bulk
    creationTimestamp: "2026-12-31T15:10:40Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: bulk
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:color: {}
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
      time: "2026-12-31T15:10:40Z"
    name: item-0000
    namespace: release-1cc8072
    uid: fdd46103-0b55-4be4-82e2-db1db59d50a5
- apiVersion: v1
  data:
    color: blue
  kind: ConfigMap
  metadata:
    annotations:
      copy.syncset.dev/digest: 2a74d8a32161a69dda5125ed32b7b125
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: ConfigMap/release-1cc8072/item-0001
      copy.syncset.dev/source: ConfigMap/release-1cc8072/item-0001
      copy.syncset.dev/syncsets: bulk
    creationTimestamp: "2026-12-31T15:10:40Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: bulk
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:color: {}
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
      time: "2026-12-31T15:10:40Z"
    name: item-0001
    namespace: release-1cc8072
    uid: 30131a77-b3e0-4602-aea5-708a8b35adeb
- apiVersion: v1
  data:
    color: blue
  kind: ConfigMap
  metadata:
    annotations:
      copy.syncset.dev/digest: 73b2e30008c7bbe2590becb745f6790b
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: ConfigMap/release-1cc8072/item-0002
      copy.syncset.dev/source: ConfigMap/release-1cc8072/item-0002
      copy.syncset.dev/syncsets: bulk
    creationTimestamp: "2026-12-31T15:10:40Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: bulk
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:color: {}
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
      time: "2026-12-31T15:10:40Z"
    name: item-0002
    namespace: release-1cc8072
    uid: bf07ed63-5971-4202-8c4f-b6c593ef98f7
- apiVersion: v1
  data:
    color: blue
  kind: ConfigMap
  metadata:
    annotations:
      copy.syncset.dev/digest: bc1db0d95a6de080daf7c0efe066b38d
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: ConfigMap/release-1cc8072/web-settings
      copy.syncset.dev/source: ConfigMap/release-1cc8072/web-settings
      copy.syncset.dev/syncsets: shop
    creationTimestamp: "2026-12-31T15:10:38Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:color: {}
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
      manager: syncset/release-1cc8072
      operation: Apply
      time: "2026-12-31T15:10:38Z"
    name: web-settings
    namespace: release-1cc8072
    uid: a9903ed6-7591-44e3-a6fd-6c45b5882751
- apiVersion: v1
  data:
    token: bWFkZS11cA==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T15:10:39Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:token: {}
      manager: e2e
      operation: Apply
      time: "2026-12-31T15:10:39Z"
    name: web-token
    namespace: release-1cc8072
    uid: e77e17af-4b60-46a9-bd25-08d4b380ad21
  type: Opaque
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      copy.syncset.dev/digest: 884d618a087d4aa448cc941f5c9b986c
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: Service/release-1cc8072/web
      copy.syncset.dev/source: Service/release-1cc8072/web
      copy.syncset.dev/syncsets: shop
    creationTimestamp: "2026-12-31T15:10:37Z"
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: shop
    managedFields:
    - apiVersion: v1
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
          f:ports:
            k:{"port":80,"protocol":"TCP"}:
              .: {}
              f:name: {}
              f:port: {}
          f:selector: {}
      manager: syncset/release-1cc8072
      operation: Apply
      time: "2026-12-31T15:10:37Z"
    name: web
    namespace: release-1cc8072
    uid: a488f9cc-87c0-40f0-a470-1946b8da3bd7
  spec:
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 80
    selector:
      app: web
    sessionAffinity: None
    type: ClusterIP
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      copy.syncset.dev/digest: 6a0fa74dba297190ab48380b44a85d1e
      copy.syncset.dev/prune: auto
      copy.syncset.dev/self: Deployment.apps/release-1cc8072/web
      copy.syncset.dev/source: Deployment.apps/release-1cc8072/web
      copy.syncset.dev/syncsets: shop
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-31T15:10:37Z"
    generation: 1
    labels:
      hub.syncset.dev/name: release-1cc8072
      hub.syncset.dev/namespace: ""
      set: shop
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
                  f:envFrom: {}
                  f:image: {}
                  f:name: {}
      manager: syncset/release-1cc8072
      operation: Apply
      time: "2026-12-31T15:10:37Z"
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
      time: "2026-12-31T15:10:38Z"
    name: web
    namespace: release-1cc8072
    uid: 5469efd2-ff38-45b5-a216-5122ddde3fae
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: web-settings
          image: app:2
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
