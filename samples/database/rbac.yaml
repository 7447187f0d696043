# The controller's identity in the provider's workspace. Apply config/rbac/role.yaml too.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: syncset-system, name: syncset}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: syncset-access}
rules:
  - {nonResourceURLs: [/], verbs: [access]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: syncset-access}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: syncset-access}
subjects: [{kind: ServiceAccount, namespace: syncset-system, name: syncset}]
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
