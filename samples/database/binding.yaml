# For a tenant's workspace.
apiVersion: apis.kcp.io/v1alpha1
kind: APIBinding
metadata:
  name: db.example.com
spec:
  reference:
    export: {path: "root:provider", name: db.example.com}
  permissionClaims:
    - {resource: secrets, all: true, state: Accepted}
    - {resource: events, all: true, state: Accepted}
