# A change reaches production once the whole app is healthy with it on the canary. Apply targets.yaml,
# this file and app.yaml, and then ship an image that does not start:
#
#   sed s/nginx:1.27/nginx:broken/ app.yaml | kubectl apply --server-side -f -
#   kubectl get sset storefront -o wide   # Held: us waits for the canary, and keeps running nginx:1.27
#   sed s/nginx:1.27/nginx:1.28/ app.yaml | kubectl apply --server-side -f -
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
