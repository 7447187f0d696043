apiVersion: syncset.dev/v1alpha1
kind: SyncSet
metadata:
  name: set
spec:
  adopt: true
  placements:
  - name: service
    targetSelector: {}
  resources:
  - apiVersion: databases.example.com/v1beta1
    as:
      apiVersion: postgres.example.org/v1
      kind: Cluster
    dependencies: false
    kind: Database
    summarize:
    - field: status.node
      rule: None
    naming:
      name: '(has(object.metadata.namespace) ? hash(object.metadata.namespace) : workspace.name)
        + ''-'' + hash(object.metadata.name)'
      namespace: workspace.name
    related:
    - apiVersion: v1
      identifier: credentials
      kind: Secret
      name: object.metadata.name + '-app'
      origin: Target
    - apiVersion: v1
      identifier: initscripts
      kind: ConfigMap
      name: "[object.?spec.?init.?configMap.orValue([])].flatten().filter(name, name != '')"
      origin: Hub
    selector:
      matchLabels:
        tier: "1"
  - apiVersion: postgres.example.org/v1
    dependencies: false
    kind: Backup
    naming:
      name: '(has(object.metadata.namespace) ? hash(object.metadata.namespace) : workspace.name)
        + ''-'' + hash(object.metadata.name)'
      namespace: '''backups-'' + workspace.name'
  source:
    apiExport: export
  transforms:
  - match:
      group: databases\.example\.com
      kind: Database
    set:
    - path: /spec/superuser
      value: "null"
    - path: /spec/owner
      value: '''tenant-'' + object.?metadata.?name.orValue('''')'
    - path: /metadata/annotations/syncagent.kcp.io~1remote-object-workspace-path
      value: workspace.path
