# The hub has all of the agent's rights. If these included create, it could make itself a lasting token of any account here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: syncset-agent, name: syncset-agent}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [syncset-agent]
    verbs: [get, update]
