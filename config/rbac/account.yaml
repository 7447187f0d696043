apiVersion: v1
kind: ServiceAccount
metadata: {namespace: syncset-system, name: syncset}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: syncset}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: syncset}
subjects: [{kind: ServiceAccount, namespace: syncset-system, name: syncset}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: syncset-system, name: syncset}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncset}
subjects: [{kind: ServiceAccount, namespace: syncset-system, name: syncset}]
---
# The kinds that SyncSets name. It is empty until a ClusterRole has this label, as config/sources/workloads.yaml has.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: syncset-sources}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {syncset.dev/aggregate-to-sources: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: syncset-sources}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: syncset-sources}
subjects: [{kind: ServiceAccount, namespace: syncset-system, name: syncset}]
