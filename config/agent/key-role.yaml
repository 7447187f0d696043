# The name of the Secret with the agent's key follows from the join file, so here the agent has to create it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: syncset-agent, name: syncset-agent}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, update, create]
