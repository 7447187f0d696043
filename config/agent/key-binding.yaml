apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: syncset-agent, name: syncset-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncset-agent}
subjects: [{kind: ServiceAccount, namespace: syncset-agent, name: syncset-agent}]
