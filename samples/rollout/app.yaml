apiVersion: v1
kind: Namespace
metadata:
  name: checkout
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: checkout
data:
  connections: "50"
  databaseLimit: "1000"
