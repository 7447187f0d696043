apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: syncset-system
  name: syncset
  labels: {app.kubernetes.io/name: syncset}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: syncset}
  template:
    metadata:
      labels: {app.kubernetes.io/name: syncset}
    spec:
      serviceAccountName: syncset
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: syncset
          image: syncset:dev
          args:
            - run
            - --health-probe-bind-address=:8081
            - --metrics-bind-address=:8080
          env:
            # The controller sets Go's memory limit to 90% of this.
            - name: SYNCSET_MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: git-clones, mountPath: /tmp}
      volumes:
        - name: git-clones
          emptyDir: {sizeLimit: 2Gi}
