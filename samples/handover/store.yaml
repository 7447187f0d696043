apiVersion: data.example.com/v1
kind: Store
metadata:
  name: photos
  namespace: archive
  annotations:
    # The coordinator knows when the data have arrived, so the old copy needs no confirmation.
    syncset.dev/prune: enabled
spec:
  size: 10Gi
