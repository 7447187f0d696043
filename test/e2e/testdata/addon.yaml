# An add-on with the traits of real ones, written as their charts print them: with nulls, without defaults, and with
# stringData. $ns is the spec's namespace. Its webhook is for a resource that nobody has, so no server ever calls it.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: gadgets.$ns.example.com, creationTimestamp: null}
  spec:
    group: $ns.example.com
    scope: Namespaced
    names: {kind: Gadget, plural: gadgets}
    versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  status: {acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: []}
- apiVersion: $ns.example.com/v1
  kind: Gadget
  metadata: {name: first, namespace: $ns}
  spec: {size: 1}
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: operator, namespace: $ns, annotations: null}
  automountServiceAccountToken: true
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: $ns-operator}
  rules: [{apiGroups: [$ns.example.com], resources: [gadgets], verbs: [get, list, watch]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: $ns-operator}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $ns-operator}
  subjects: [{apiGroup: "", kind: ServiceAccount, name: operator, namespace: $ns}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: $ns-election, namespace: kube-system}
  rules: [{apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [$ns], verbs: [get]}]
- apiVersion: v1
  kind: Secret
  metadata: {name: login, namespace: $ns}
  stringData: {password: correct-horse, legacy: battery-staple}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings, namespace: $ns}
  data: {color: blue}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: ledger, namespace: $ns, annotations: {helm.sh/resource-policy: keep}}
  data: null
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: operator, namespace: $ns}
  spec:
    replicas: 1
    strategy: {}
    selector: {matchLabels: {app: operator}}
    template:
      metadata: {labels: {app: operator}, annotations: null, creationTimestamp: null}
      spec:
        serviceAccountName: operator
        hostNetwork: false
        tolerations: []
        securityContext: {}
        containers:
        - name: operator
          image: operator:1
          args: null
          env: [{name: PROXY, value: ""}]
          ports: [{name: https, containerPort: 8443}]
          resources: {requests: {cpu: 0.1, memory: 1024Mi}}
- apiVersion: v1
  kind: Service
  metadata: {name: operator, namespace: $ns}
  spec: {selector: {app: operator}, ports: [{port: 443, targetPort: https}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: $ns-webhook}
  webhooks:
  - name: check.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig: {service: {namespace: $ns, name: operator}}
    rules: [{apiGroups: [$ns.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
# Nothing serves this, which would break discovery for all specs. Only a release whose operator cannot start may have it.
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1.metrics.$ns.example.com}
  spec:
    group: metrics.$ns.example.com
    version: v1
    groupPriorityMinimum: 100
    versionPriority: 100
    service: {namespace: $ns, name: operator}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: certs, namespace: $ns, annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "-5"}}
  spec:
    ttlSecondsAfterFinished: 0
    backoffLimit: 0
    template: {spec: {restartPolicy: Never, containers: [{name: job, image: "certs:1"}]}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: prepare, namespace: $ns, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
  spec:
    backoffLimit: 0
    template: {spec: {restartPolicy: Never, containers: [{name: job, image: "prepare:1"}]}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: migrate, namespace: $ns, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "1"}}
  spec:
    backoffLimit: 0
    template: {spec: {restartPolicy: Never, containers: [{name: job, image: "migrate:1"}]}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: check, namespace: $ns, annotations: {helm.sh/hook: "post-install,post-upgrade", helm.sh/hook-weight: "2"}}
  spec:
    backoffLimit: 0
    template: {spec: {restartPolicy: Never, containers: [{name: job, image: "check:1"}]}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: $ns, annotations: {helm.sh/hook: test}}
  spec:
    template: {spec: {restartPolicy: Never, containers: [{name: job, image: "probe:1"}]}}
