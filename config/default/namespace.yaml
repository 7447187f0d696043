apiVersion: v1
kind: Namespace
metadata:
  name: syncset-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
