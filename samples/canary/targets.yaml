# Two clusters, of which eu gets each change first. Each needs its kubeconfig on the hub:
#
#   kubectl -n syncset-system create secret generic eu --from-file=kubeconfig=eu.kubeconfig
apiVersion: syncset.dev/v1alpha1
kind: SyncTarget
metadata:
  name: eu
  labels: {region: eu, stage: canary}
spec:
  kubeconfig:
    secretRef: {namespace: syncset-system, name: eu}
---
apiVersion: syncset.dev/v1alpha1
kind: SyncTarget
metadata:
  name: us
  labels: {region: us, stage: production}
spec:
  kubeconfig:
    secretRef: {namespace: syncset-system, name: us}
