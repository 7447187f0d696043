apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: syncset-agent
  name: syncset-agent
  labels: {app.kubernetes.io/name: syncset-agent}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: syncset-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: syncset-agent}
    spec:
      serviceAccountName: syncset-agent
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: syncset:dev
          command: [/syncset-agent]
          args:
            - --key-secret=syncset-agent
            - --join-file=/etc/syncset/join
          env:
            # The agent sets Go's memory limit to 90% of this.
            - name: SYNCSET_MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory}
          resources:
            requests: {cpu: 10m, memory: 48Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: join, mountPath: /etc/syncset, readOnly: true}
      volumes:
        - name: join
          secret: {secretName: syncset-agent-join}
