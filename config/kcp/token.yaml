# A token for the controller's ServiceAccount in a kcp workspace. kcp fills it in, and it lasts until this Secret is deleted.
apiVersion: v1
kind: Secret
metadata:
  namespace: syncset-system
  name: syncset-token
  annotations: {kubernetes.io/service-account.name: syncset}
type: kubernetes.io/service-account-token
