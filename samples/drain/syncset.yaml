# Runs the app on one cluster. Apply ../shop/targets.yaml, this file and app.yaml, and then empty eu:
#
#   kubectl get syncchoices   # billing is on eu
#   kubectl patch synctarget eu --type=merge --patch-file=samples/drain/evict.yaml
#   kubectl get syncchoices   # it is on us, and leaves eu once it is healthy there
apiVersion: syncset.dev/v1alpha1
kind: SyncSet
metadata:
  name: billing
spec:
  source:
    namespaces: [billing]
  resources:
    - {apiVersion: apps/v1, kind: Deployment}
  placements:
    - name: one
      targetSelector: {}
      count: 1
      failoverAfter: 5m
