# Sends the shop to every target. Apply it before app.yaml: a kcp workspace has no Deployments or
# Services until a SyncSet names them.
apiVersion: syncset.dev/v1alpha1
kind: SyncSet
metadata:
  name: shop
spec:
  source:
    namespaces: [shop]
  resources:
    - {apiVersion: v1, kind: ConfigMap}
    - {apiVersion: v1, kind: Service}
    - {apiVersion: apps/v1, kind: Deployment}
  placements:
    - name: everywhere
      targetSelector: {}
  transforms:
    - targetSelector:
        matchLabels: {region: eu}
      patches:
        - target: {kind: ConfigMap, name: settings}
          patch: |
            - {op: replace, path: /data/currency, value: EUR}
    - match: {kind: ConfigMap, name: settings}
      set:
        - path: /data/url
          value: '"https://" + target.metadata.labels.region + ".example.com"'
