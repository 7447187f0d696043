apiVersion: syncset.dev/v1alpha1
kind: SyncSet
metadata:
  name: archive
spec:
  source:
    namespaces: [archive]
  resources:
    - {apiVersion: data.example.com/v1, kind: Store, coordinator: handover}
  placements:
    - {name: one, targetSelector: {}, count: 1}
