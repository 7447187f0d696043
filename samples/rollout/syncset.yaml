# A change soaks on a canary, and then reaches 20 production targets, two at a time. The app is one
# ConfigMap, so empty kcp workspaces will do as targets. With a context for each:
#
#   syncset target add canary --target-context canary --label stage=canary
#   for n in $(seq -w 20); do syncset target add prod-$n --target-context prod-$n --label stage=production; done
#   kubectl apply --server-side -f syncset.yaml -f app.yaml
#   syncset rollout status checkout    # Soaking
#   syncset rollout promote checkout   # or wait for ten minutes, here and below
#
# Then ship a change that the canary takes, and production does not:
#
#   sed 's/"50"/"500"/' app.yaml | kubectl apply --server-side -f -
#   syncset rollout promote checkout   # once it is Soaking
#   syncset rollout status checkout    # Stopped: it failed on prod-01 and prod-02, and no other has it
#   kubectl apply --server-side -f app.yaml
#   syncset rollout promote checkout   # the revert goes to those two
apiVersion: syncset.dev/v1alpha1
kind: SyncSet
metadata:
  name: checkout
spec:
  source:
    namespaces: [checkout]
  resources:
    - apiVersion: v1
      kind: ConfigMap
      # This stands for an app that fails when it asks its database for too much.
      health:
        failed: int(object.data.connections) > int(object.data.databaseLimit)
  placements:
    - name: canary
      targetSelector:
        matchLabels: {stage: canary}
    - name: production
      targetSelector:
        matchLabels: {stage: production}
      after: canary
      soak: 10m
      rollout: {maxConcurrent: 10%, maxFailures: 0, timeout: 15m}
  transforms:
    - targetSelector:
        matchLabels: {stage: production}
      set:
        - {path: /data/databaseLimit, value: '"100"'}
