---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: syncset
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - create
  - get
  - update
- apiGroups:
  - apis.kcp.io
  resources:
  - apibindings
  verbs:
  - list
- apiGroups:
  - apis.kcp.io
  resources:
  - apiexportendpointslices
  verbs:
  - create
  - get
  - list
  - watch
- apiGroups:
  - apis.kcp.io
  resources:
  - apiexports
  verbs:
  - bind
  - create
  - get
  - patch
  - update
- apiGroups:
  - apis.kcp.io
  resources:
  - apiexports/content
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - apis.kcp.io
  resources:
  - apiresourceschemas
  verbs:
  - create
  - get
- apiGroups:
  - core.kcp.io
  resources:
  - logicalclusters
  verbs:
  - get
- apiGroups:
  - syncset.dev
  resources:
  - bundles
  verbs:
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - syncset.dev
  resources:
  - bundles/status
  - syncsets/status
  - synctargets/status
  verbs:
  - update
- apiGroups:
  - syncset.dev
  resources:
  - inventories
  - syncchoices
  - syncrollouts
  - syncviews
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - syncset.dev
  resources:
  - syncsets
  - synctargets
  verbs:
  - get
  - list
  - patch
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncset
  namespace: syncset-system
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - patch
  - update
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
  - watch
