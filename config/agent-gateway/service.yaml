apiVersion: v1
kind: Service
metadata:
  namespace: syncset-system
  name: syncset-agents
  labels: {app.kubernetes.io/name: syncset}
spec:
  type: LoadBalancer
  selector: {app.kubernetes.io/name: syncset}
  ports:
    - {name: agents, port: 8444, targetPort: agents}
