apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/version: "1.10"
  annotations:
    inventory.syncset.dev/adopt: "true"
    inventory.syncset.dev/drift: Report
    inventory.syncset.dev/ignore: '["/spec/replicas"]'
    inventory.syncset.dev/prune: disabled
    inventory.syncset.dev/recreate: enabled
    inventory.syncset.dev/source: 2x9k:Deployment.apps/default/web
    inventory.syncset.dev/syncsets: shop,base
spec:
  replicas: 3
  strategy: {}
  template:
    spec:
      containers:
        - name: app
          args:
            - --listen=:8080
            - |
              echo "Grüße 🚀"

              exec server
          env:
            - name: DEBUG
              value: "on"
          image: example.com/shop/web:1.10
          resources:
            limits:
              cpu: 100m
              memory: 128Mi
