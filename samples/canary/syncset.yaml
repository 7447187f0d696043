# A change reaches production once the whole app is healthy with it on the canary. Apply targets.yaml,
# this file and app.yaml, and then ship an image that does not start:
#
#   kubectl -n storefront set image deployment/web web=nginx:broken
#   kubectl get sset storefront -o wide   # Held: us waits for the canary, and keeps running nginx:1.27
#   kubectl -n storefront set image deployment/web web=nginx:1.28
#   kubectl -n storefront rollout status deployment/web
apiVersion: syncset.dev/v1alpha1
kind: SyncSet
metadata:
  name: storefront
spec:
  source:
    namespaces: [storefront]
  resources:
    - {apiVersion: apps/v1, kind: Deployment}
  placements:
    - name: canary
      targetSelector:
        matchLabels: {stage: canary}
    - name: production
      targetSelector:
        matchLabels: {stage: production}
      after: canary
