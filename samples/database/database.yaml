# For a tenant's workspace.
apiVersion: db.example.com/v1
kind: Database
metadata: {namespace: default, name: orders}
spec:
  secretName: orders-credentials
