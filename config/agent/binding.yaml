# What the hub may do on this cluster. For less, bind another role, or replace this with a RoleBinding in each of spec.namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: syncset-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: syncset-agent, name: syncset-agent}]
