apiVersion: syncagent.kcp.io/v1alpha1
kind: PublishedResource
metadata:
  name: databases
  labels:
    team: storage
spec:
  resource:
    apiGroup: postgres.example.org
    kind: Cluster
    versions: [v1]
  projection:
    group: databases.example.com
    kind: Database
    versions:
      v1: v1beta1
  filter:
    resource:
      matchLabels:
        tier: "1"
  enableWorkspacePaths: true
  mutation:
    spec:
      - delete:
          path: spec.superuser
      - template:
          path: spec.owner
          template: "tenant-{{ .LocalObject.metadata.name }}"
    status:
      - delete:
          path: status.node
  related:
    - identifier: credentials
      origin: service
      version: v1
      resource: secrets
      cleanup: true
      object:
        template:
          template: "{{ .Object.metadata.name }}-app"
    - identifier: initScripts
      origin: kcp
      kind: ConfigMap
      object:
        reference:
          path: spec.init.configMap
---
apiVersion: syncagent.kcp.io/v1alpha1
kind: PublishedResource
metadata:
  name: backups
spec:
  resource:
    apiGroup: postgres.example.org
    kind: Backup
    version: v1
  naming:
    namespace: "backups-{{ .ClusterName }}"
