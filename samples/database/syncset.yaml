# For the provider's workspace. Each tenant gets one cluster, and its credentials come back from there.
apiVersion: syncset.dev/v1alpha1
kind: SyncSet
metadata:
  name: databases
spec:
  source:
    apiExport: db.example.com
  resources:
    - apiVersion: db.example.com/v1
      kind: Database
      health:
        current: has(object.status.host)
      related:
        - {identifier: credentials, origin: Target, apiVersion: v1, kind: Secret, name: object.spec.secretName}
  placements:
    - {name: one, targetSelector: {}, count: 1, groupBy: Workspace}
  tenants:
    hideTargets: true
    namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}
