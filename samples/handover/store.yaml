apiVersion: data.example.com/v1
kind: Store
metadata:
  name: photos
  namespace: archive
spec:
  size: 10Gi
