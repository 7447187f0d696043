package render_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/render"
)

func TestCleanDropsTheHubsMetadata(t *testing.T) {
	g := NewWithT(t)
	const text = `
apiVersion: example.com/v1
kind: Widget
metadata:
  {name: w, namespace: shop, generateName: w-, uid: u, resourceVersion: "7", generation: 2, creationTimestamp: "2027-01-01T00:00:00Z",
   finalizers: [a], ownerReferences: [{name: o}], managedFields: [{manager: kubectl}],
   labels: {claimed.internal.apis.kcp.io/a: b, syncset.dev/hub: h},
   annotations: {kcp.io/cluster: c, patch.syncset.dev/eu: "[]", kubectl.kubernetes.io/last-applied-configuration: "{}",
     notkcp.io/a: b, syncset.dev: b, example.com/syncset.dev: b}}
spec: {status: kept, empty: {}}
status: {ready: true}`
	source := object(g, text)
	got := render.Clean(source)
	g.Expect(got).To(BeComparableTo(object(g, `{apiVersion: example.com/v1, kind: Widget, spec: {status: kept, empty: {}},
	  metadata: {name: w, namespace: shop, annotations: {notkcp.io/a: b, syncset.dev: b, example.com/syncset.dev: b}}}`)))

	clear(got.Object["spec"].(map[string]any))
	g.Expect(source).To(Equal(object(g, text)), "the result shares memory with the source")
}

func TestCleanLeavesBehindWhatTheHubMade(t *testing.T) {
	const (
		service = `spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ipFamilies: [IPv4], ipFamilyPolicy: SingleStack,
		  healthCheckNodePort: 30002, ports: [{port: 53, protocol: TCP, nodePort: 30000}, {port: 53, protocol: UDP, nodePort: 30001}]}`
		job = `metadata: {labels: {job-name: x, app: a}}, spec: {manualSelector: %t, selector: {matchLabels: {controller-uid: u}},
		  template: {metadata: {labels: {controller-uid: u, batch.kubernetes.io/job-name: x}}, spec: {}}}`
		claim = `metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: v, storageClassName: s, volumeMode: Block}`
		bound = `spec: {volumeMode: Block, claimRef: {apiVersion: v1, kind: PersistentVolumeClaim, name: c, namespace: a, uid: u, resourceVersion: "1"}}`
	)
	// user and hub are the fieldsV1 of kubectl and of kube-controller-manager.
	for name, tc := range map[string]struct{ apiVersion, kind, live, user, hub, want string }{
		"allocated addresses": {apiVersion: "v1", kind: "Service", live: service,
			want: `spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]}`},
		"chosen addresses": {apiVersion: "v1", kind: "Service", live: service,
			user: `"f:spec": {"f:clusterIP": {}, "f:ipFamilyPolicy": {}, "f:ports": {
			  'k:{"port":53,"protocol":"TCP"}': {".": {}}, 'k:{"port":53,"protocol":"UDP"}': {"f:nodePort": {}}}}`,
			want: `spec: {clusterIP: 10.0.0.1, ipFamilyPolicy: SingleStack, ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP, nodePort: 30001}]}`},
		"a headless Service": {apiVersion: "v1", kind: "Service", live: `spec: {clusterIP: None, clusterIPs: [None]}`, want: `spec: {clusterIP: None}`},
		"ports of a schema without list keys": {apiVersion: "v1", kind: "Service", live: `spec: {ports: [{port: 80, nodePort: 30000}]}`,
			user: `"f:spec": {"f:ports": {}}`, want: `spec: {ports: [{port: 80, nodePort: 30000}]}`},
		"a port that lacks a defaulted key": {apiVersion: "v1", kind: "Service", live: `spec: {ports: [{port: 80, nodePort: 30000}]}`,
			user: `"f:spec": {"f:ports": {'k:{"port":80,"protocol":"TCP"}': {"f:nodePort": {}}}}`, want: `spec: {ports: [{port: 80, nodePort: 30000}]}`},
		"a custom kind called Service": {apiVersion: "example.com/v1", kind: "Service", live: service, want: service},
		"a generated selector": {apiVersion: "batch/v1", kind: "Job", live: fmt.Sprintf(job, false),
			user: `"f:spec": {"f:template": {"f:metadata": {}}}`,
			want: `metadata: {labels: {app: a}}, spec: {manualSelector: false, template: {spec: {}}}`},
		"a manual selector": {apiVersion: "batch/v1", kind: "Job", live: fmt.Sprintf(job, true), want: fmt.Sprintf(job, true)},
		"a bound claim": {apiVersion: "v1", kind: "PersistentVolumeClaim", live: claim,
			hub: `"f:spec": {"f:volumeName": {}}`, want: `spec: {volumeMode: Block}`},
		"a chosen volume": {apiVersion: "v1", kind: "PersistentVolumeClaim", live: claim,
			user: `"f:spec": {"f:volumeName": {}, "f:storageClassName": {}}`, want: `spec: {volumeName: v, storageClassName: s, volumeMode: Block}`},
		"a bound volume": {apiVersion: "v1", kind: "PersistentVolume", live: bound,
			hub: `"f:spec": {"f:claimRef": {"f:name": {}}}`, want: `spec: {volumeMode: Block}`},
		"a reserved volume": {apiVersion: "v1", kind: "PersistentVolume", live: bound,
			user: `"f:spec": {"f:claimRef": {"f:name": {}, "f:namespace": {}, "f:uid": {}}}`,
			want: `spec: {volumeMode: Block, claimRef: {name: c, namespace: a}}`},
		"a ServiceAccount's token": {apiVersion: "v1", kind: "ServiceAccount", live: `secrets: [{name: x-token-a}, {name: mine}]`,
			user: `"f:secrets": {'k:{"name":"mine"}': {}}`, hub: `"f:secrets": {'k:{"name":"x-token-a"}': {}}`, want: `secrets: [{name: mine}]`},
		"a token": {apiVersion: "v1", kind: "Secret", user: `"f:data": {"f:token": {}}`,
			live: `type: kubernetes.io/service-account-token, data: {token: YQ==, ca.crt: YQ==, namespace: YQ==},
			  metadata: {annotations: {kubernetes.io/service-account.name: a, kubernetes.io/service-account.uid: u}}`,
			want: `type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: a}}`},
		"another Secret": {apiVersion: "v1", kind: "Secret", live: `data: {token: YQ==}`, want: `data: {token: YQ==}`},
		"an admitted Pod": {apiVersion: "v1", kind: "Pod",
			live: `spec: {nodeName: a, priority: 0, serviceAccountName: default, tolerations: [{key: a}], volumes: [{name: data}, {name: kube-api-access-a}],
			  containers: [{name: a, volumeMounts: [{name: kube-api-access-a, mountPath: /run}]}]}`,
			want: `spec: {volumes: [{name: data}], containers: [{name: a}]}`},
		"a pinned Pod": {apiVersion: "v1", kind: "Pod", live: `spec: {nodeName: a}`, user: `"f:spec": {"f:nodeName": {}}`, want: `spec: {nodeName: a}`},
		"a Namespace": {apiVersion: "v1", kind: "Namespace", user: `"f:metadata": {"f:labels": {"f:kubernetes.io/metadata.name": {}}}`,
			live: `metadata: {labels: {kubernetes.io/metadata.name: x}}, spec: {finalizers: [kubernetes]}`},
		"a revision": {apiVersion: "apps/v1", kind: "Deployment", want: `spec: {template: {metadata: {labels: {a: b}}}}`,
			live: `metadata: {annotations: {deployment.kubernetes.io/revision: "3"}}, spec: {template: {metadata: {creationTimestamp: null, labels: {a: b}}}}`},
		"aggregated rules": {apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole",
			live: `aggregationRule: {}, rules: [{verbs: [get]}]`, want: `aggregationRule: {}`},
		"plain rules": {apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", live: `rules: [{verbs: [get]}]`, want: `rules: [{verbs: [get]}]`},
		"an injected CA bundle": {apiVersion: "admissionregistration.k8s.io/v1", kind: "MutatingWebhookConfiguration",
			live: `webhooks: [{name: a, clientConfig: {url: u, caBundle: YQ==}}, {name: b, clientConfig: {caBundle: Yg==}}]`,
			user: `"f:webhooks": {'k:{"name":"b"}': {"f:clientConfig": {"f:caBundle": {}}}}`,
			want: `webhooks: [{name: a, clientConfig: {url: u}}, {name: b, clientConfig: {caBundle: Yg==}}]`},
		"fields of the wrong shape": {apiVersion: "v1", kind: "Service", live: `spec: {ports: [a, null, []]}`, want: `spec: {ports: [a, null, []]}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			build := func(fields string) *unstructured.Unstructured {
				obj := object(g, fmt.Sprintf("{apiVersion: %s, kind: %s, %s}", tc.apiVersion, tc.kind, fields))
				obj.SetName("x")
				return obj
			}
			source := build(tc.live)
			source.SetUID("u")
			source.Object["metadata"].(map[string]any)["managedFields"] = []any{
				object(g, "{manager: kubectl, fieldsV1: {"+tc.user+"}}").Object,
				object(g, "{manager: kube-controller-manager, fieldsV1: {"+tc.hub+"}}").Object,
			}
			before := source.DeepCopy()
			got := render.Clean(source)
			g.Expect(got).To(BeComparableTo(build(tc.want)))
			g.Expect(source).To(Equal(before))
			g.Expect(render.Clean(got)).To(Equal(got))
		})
	}
}

func TestCleanWithoutManagedFields(t *testing.T) {
	for metadata, travels := range map[string]bool{
		`{name: file}`: true,
		`{name: workspace, uid: u, annotations: {kcp.io/cluster: c}}`: true,
		`{name: cluster, uid: u}`:                                     false,
	} {
		t.Run(metadata, func(t *testing.T) {
			g := NewWithT(t)
			got := render.Clean(object(g, `{apiVersion: v1, kind: Service, metadata: `+metadata+`, spec: {type: ClusterIP, clusterIP: 10.0.0.1}}`))
			g.Expect(got.Object["spec"].(map[string]any)["clusterIP"] != nil).To(Equal(travels))
		})
	}
}

func TestGenerated(t *testing.T) {
	const (
		role    = `apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, `
		binding = `apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, `
		crd     = `apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, `
		api     = `apiVersion: apis.kcp.io/v1alpha1, kind: APIBinding, spec: {reference: {export: `
		secret  = `apiVersion: v1, kind: Secret, metadata: `
	)
	for text, want := range map[string]bool{
		`apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}`:             true,
		`apiVersion: v1, kind: ConfigMap, metadata: {name: default}`:                      false,
		`apiVersion: v1, kind: ServiceAccount, metadata: {name: default}`:                 true,
		`apiVersion: example.com/v1, kind: ServiceAccount, metadata: {name: default}`:     false,
		`apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: a}`:                  true,
		`apiVersion: v1, kind: Service, metadata: {name: kubernetes, namespace: default}`: true,
		`apiVersion: v1, kind: Service, metadata: {name: kubernetes, namespace: shop}`:    false,
		`apiVersion: v1, kind: Secret, metadata: {name: default-token-a}`:                 false,

		`apiVersion: v1, kind: Secret, metadata: {name: default-token-a, annotations: {kubernetes.io/service-account.name: default}}`: true,
		`apiVersion: v1, kind: Secret, metadata: {name: mine, annotations: {kubernetes.io/service-account.name: default}}`:            false,

		role + `metadata: {name: view, labels: {kubernetes.io/bootstrapping: rbac-defaults}}`: true,
		role + `metadata: {name: view}`:                          false,
		role + `metadata: {name: "system:kcp:workspace:access"}`: true,

		binding + `metadata: {name: workspace-admin, annotations: {kcp.io/cluster: 2x9k}}`: true,
		binding + `metadata: {name: workspace-admin}`:                                      false,

		crd + `metadata: {name: syncsets.syncset.dev}`:                                      true,
		crd + `metadata: {name: mounts.mounts.syncset.dev}`:                                 true,
		crd + `metadata: {name: widgets.notsyncset.dev}`:                                    false,
		crd + `metadata: {name: deployments.apps, annotations: {syncset.dev/imported: ""}}`: true,

		api + `{name: tenancy.kcp.io}}}`: true,
		api + `{name: syncset.dev}}}`:    true,
		api + `{name: db.example.com}}}`: false,

		secret + `{name: syncset-values-1a, namespace: syncset-system}`: true,
		secret + `{name: eu, labels: {syncset.dev/account: a}}`:         true,
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(render.Generated(object(g, "{"+text+"}"))).To(Equal(want))
		})
	}
}
