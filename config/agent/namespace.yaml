apiVersion: v1
kind: Namespace
metadata:
  name: syncset-agent
  labels: {pod-security.kubernetes.io/enforce: restricted}
