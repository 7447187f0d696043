package render_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

// stored is an object as a Kubernetes hub has it.
type stored struct {
	fields string
	// last is its last-applied configuration.
	last string
	// writers are made by wrote.
	writers []string
}

// wrote returns an entry of managedFields. who is a manager, then Apply or a subresource if it has one.
// A path has > between its steps, and a step that starts with k: or v: is an item.
func wrote(who string, paths ...string) string {
	set := map[string]any{}
	for _, path := range paths {
		node := set
		for step := range strings.SplitSeq(path, ">") {
			if !strings.HasPrefix(step, "k:") && !strings.HasPrefix(step, "v:") {
				step = "f:" + step
			}
			if node[step] == nil {
				node[step] = map[string]any{}
			}
			node = node[step].(map[string]any)
		}
	}
	manager, how, _ := strings.Cut(who, " ")
	entry := map[string]any{"manager": manager, "operation": "Update", "subresource": how, "fieldsV1": set}
	if how == "Apply" {
		entry["operation"], entry["subresource"] = how, ""
	}
	text, _ := (&unstructured.Unstructured{Object: entry}).MarshalJSON()
	return strings.TrimSpace(string(text))
}

func (s stored) object(g Gomega) *unstructured.Unstructured {
	obj := object(g, "{ "+s.fields+"}")
	obj.SetName("x")
	obj.SetUID("new")
	obj.Object["metadata"].(map[string]any)["managedFields"] = object(g, "list: ["+strings.Join(s.writers, ",")+"]").Object["list"]
	if s.last != "" {
		text, _ := object(g, "{ "+s.last+"}").MarshalJSON()
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: string(text)}))
	}
	return obj
}

func entryOf(obj *unstructured.Unstructured) (*unstructured.Unstructured, inventory.Policy) {
	source := render.Prepare(obj)
	return source.Finish(source.Object, inventory.Policy{})
}

const (
	ownsLast   = "metadata>annotations>" + corev1.LastAppliedConfigAnnotation
	ownsVelero = "metadata>labels>velero.io/restore-name"
	velero     = `labels: {velero.io/restore-name: r, velero.io/backup-name: b}`
)

func TestReplicas(t *testing.T) {
	const (
		number, rest = "spec>replicas", "spec>selector"
		none, reset  = -1, -2
	)
	applied := wrote("kubectl Apply", rest)
	export := func(writers ...string) string {
		return `metadata: {uid: old, managedFields: [` + strings.Join(writers, ",") + `]}`
	}
	for name, tc := range map[string]struct {
		live, want int64
		last       string
		writers    []string
	}{
		"left out of an apply":          {1, none, "", []string{wrote("kustomize-controller Apply", rest)}},
		"1 in an apply":                 {1, 1, "", []string{wrote("kustomize-controller Apply", rest, number)}},
		"left out client-side":          {1, none, `spec: {}`, []string{wrote("argocd-controller", rest, number, ownsLast)}},
		"1 client-side":                 {1, 1, `spec: {replicas: 1}`, []string{wrote("argocd-controller", rest, number, ownsLast)}},
		"1 or nothing in a create":      {1, reset, "", []string{wrote("helm", rest, number)}},
		"3 in a create":                 {3, 3, "", []string{wrote("helm", rest, number)}},
		"0 in a create":                 {0, 0, "", []string{wrote("helm", rest, number)}},
		"edited to 1":                   {1, reset, `spec: {replicas: 3}`, []string{wrote("kubectl-client-side-apply", rest, ownsLast), wrote("kubectl-edit", number)}},
		"edited to 3":                   {3, 3, `spec: {}`, []string{wrote("kubectl-client-side-apply", rest, ownsLast), wrote("kubectl-edit", number)}},
		"scaled to 1 by a person":       {1, 1, "", []string{applied, wrote("k9s scale", number)}},
		"scaled by the hub":             {7, none, "", []string{applied, wrote("kube-controller-manager scale", number)}},
		"scaled with no record":         {7, none, "", []string{applied}},
		"scaled to 0":                   {0, 3, `spec: {replicas: 3}`, []string{wrote("kubectl-client-side-apply", rest, ownsLast)}},
		"removed by an apply":           {1, none, `spec: {replicas: 3}`, []string{applied}},
		"scaled by KEDA":                {2, none, "", []string{applied, wrote("keda scale", number)}},
		"scaled by who reports":         {7, none, "", []string{applied, wrote("other scale", number), wrote("other status", "status")}},
		"taken from the author":         {7, 3, `spec: {replicas: 3}`, []string{applied, wrote("k3s scale", number)}},
		"made by a controller":          {3, 3, "", []string{wrote("kube-controller-manager", rest, number)}},
		"3 with no record":              {3, 3, "", nil},
		"3 with only a status recorded": {3, 3, "", []string{wrote("kube-controller-manager status", "status")}},
		"1 with no record":              {1, reset, "", nil},
		"an autoscaler's in an export":  {7, none, export(applied, wrote("k3s scale", number)), []string{wrote("kubectl-create", rest, number, ownsLast)}},
		"the author's 1 in an export":   {1, 1, export(wrote("kubectl Apply", rest, number)), []string{wrote("kubectl-create", rest, number, ownsLast)}},
		"an edited export of this same": {5, 5, strings.Replace(export(applied), "old", "new", 1), []string{wrote("kubectl-client-side-apply", number, ownsLast)}},
		"restored by Velero":            {7, none, `spec: {}`, []string{wrote("velero", rest, number, ownsVelero)}},
	} {
		for _, kind := range []string{"apps/v1, kind: Deployment", "apps/v1, kind: StatefulSet", "apps/v1, kind: ReplicaSet", "v1, kind: ReplicationController"} {
			t.Run(name+" "+kind, func(t *testing.T) {
				g := NewWithT(t)
				source := stored{fmt.Sprintf("apiVersion: %s, spec: {replicas: %d}", kind, tc.live), tc.last, tc.writers}.object(g)
				got, policy := entryOf(source)
				if tc.want < 0 {
					g.Expect(got.Object["spec"]).To(BeEmpty())
				} else {
					g.Expect(got.Object["spec"]).To(HaveKeyWithValue("replicas", tc.want))
				}
				g.Expect(policy).To(Equal(inventory.Policy{ResetReplicas: tc.want == reset}))

				source.SetAnnotations(map[string]string{"kcp.io/cluster": "c"})
				got, _ = entryOf(source)
				g.Expect(got.Object["spec"]).To(HaveKeyWithValue("replicas", tc.live), "a workspace fills in nothing")
			})
		}
	}
}

func TestOnlyAnAutoscalersReplicasOfACustomKindStayBehind(t *testing.T) {
	g := NewWithT(t)
	const widget = `apiVersion: example.com/v1, kind: Widget, spec: {replicas: 1}`
	got, _ := entryOf(stored{fields: widget, writers: []string{wrote("helm", "spec>replicas")}}.object(g))
	g.Expect(got.Object["spec"]).To(HaveKey("replicas"))
	got, _ = entryOf(stored{fields: widget, writers: []string{wrote("kube-controller-manager scale", "spec>replicas")}}.object(g))
	g.Expect(got.Object["spec"]).To(BeEmpty())
}

func TestReplicasOfACustomKindTravelWhereTheirOwnerCannotBeRead(t *testing.T) {
	inVersion := func(version, writer string) string {
		return strings.Replace(writer, "{", `{"apiVersion": "example.com/`+version+`", `, 1)
	}
	for name, tc := range map[string]struct {
		writer  string
		travels bool
	}{
		"an atomic spec":                  {inVersion("v2", wrote("kubectl Apply", "spec")), true},
		"another name in another version": {inVersion("v1", wrote("kubectl Apply", "spec>size")), true},
		"but not where it left them out":  {inVersion("v2", wrote("kubectl Apply", "spec>size")), false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got, _ := entryOf(stored{fields: `apiVersion: example.com/v2, kind: Widget, spec: {replicas: 3}`, writers: []string{tc.writer}}.object(g))
			_, travels := got.Object["spec"].(map[string]any)["replicas"]
			g.Expect(travels).To(Equal(tc.travels))
		})
	}
}

func TestAReturnedObjectKeepsItsInjectedCA(t *testing.T) {
	for _, fields := range []string{
		`metadata: {annotations: {service.beta.openshift.io/inject-cabundle: "true"}}, data: {service-ca.crt: a}`,
		`metadata: {labels: {config.openshift.io/inject-trusted-cabundle: "true"}}, data: {ca-bundle.crt: a}`,
	} {
		g := NewWithT(t)
		origin := stored{fields: `apiVersion: v1, kind: ConfigMap, ` + fields}.object(g)
		g.Expect(render.Clean(origin).Object).To(HaveKeyWithValue("data", origin.Object["data"]))
		g.Expect(render.Prepare(origin).Object.Object).NotTo(HaveKey("data"))
	}
}

func TestWhoseFieldItIs(t *testing.T) {
	const (
		service   = `apiVersion: v1, kind: Service, `
		addresses = `clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ipFamilies: [IPv4], ipFamilyPolicy: SingleStack`
		ports     = `ports: [{port: 80, nodePort: 31234}]`
		nodePort  = `spec>ports>k:{"port":80}>nodePort`
		claim     = `apiVersion: v1, kind: PersistentVolumeClaim, `
		volume    = `apiVersion: v1, kind: PersistentVolume, `
		webhook   = `apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, `
		hook      = `webhooks>k:{"name":"a"}>`
		bundled   = `webhooks: [{name: a, clientConfig: {url: u, caBundle: YQ==}}]`
		unbundled = `webhooks: [{name: a, clientConfig: {url: u}}]`
		injects   = `metadata: {annotations: {service.beta.openshift.io/inject-cabundle: "true"}}, `
	)
	wholeService := func(who string, more ...string) []string {
		return []string{wrote(who, append(more, "spec>clusterIP", "spec>clusterIPs", "spec>ipFamilies", "spec>ipFamilyPolicy",
			"spec>sessionAffinity", "spec>internalTrafficPolicy", nodePort)...)}
	}
	wholeClaim := []string{wrote("kubectl-create", "spec>accessModes", "spec>volumeName", "spec>storageClassName", `metadata>finalizers>v:"kubernetes.io/pvc-protection"`)}
	wholeHook := wrote("installer", hook+"sideEffects", hook+"clientConfig>caBundle")
	for name, tc := range map[string]struct {
		stored
		want   string
		ignore []string
	}{
		"an exported Service": {stored: stored{service + `spec: {` + addresses + `, ` + ports + `}`, "", wholeService("kubectl-create")},
			want: `spec: {ports: [{port: 80}]}`},
		"choices that no server makes": {stored: stored{service + `spec: {ipFamilyPolicy: PreferDualStack, ports: [{port: 80, nodePort: 30080}]}`, "", wholeService("kubectl-create")},
			want: `spec: {ipFamilyPolicy: PreferDualStack, ports: [{port: 80, nodePort: 30080}]}`},
		"a manifest that states all addresses": {stored: stored{service + `spec: {` + addresses + `, ` + ports + `}`, `spec: {` + addresses + `}`, wholeService("kubectl-client-side-apply", ownsLast)},
			want: `spec: {` + addresses + `, ports: [{port: 80}]}`},
		"a chart that states them": {stored: stored{service + `spec: {` + addresses + `}`, "", wholeService("helm")}, want: `spec: {` + addresses + `}`},
		"an export that lost only its UID": {want: `spec: {ports: [{port: 80}]}`, stored: stored{service + `spec: {` + addresses + `, ` + ports + `}`,
			`spec: {sessionAffinity: None, internalTrafficPolicy: Cluster, ` + addresses + `, ` + ports + `}`, wholeService("kubectl-client-side-apply", ownsLast)}},
		"a port that was edited after a restore": {want: `spec: {` + ports + `}`,
			stored: stored{service + `spec: {` + addresses + `, ` + ports + `}`, "", append(wholeService("kubectl-create"), wrote("kubectl-edit", nodePort))}},
		"a pinned address that Velero cleared": {want: `spec: {type: ClusterIP, clusterIP: 10.0.0.10}`,
			stored: stored{service + `metadata: {` + velero + `}, spec: {type: ClusterIP, ` + addresses + `}`, `spec: {clusterIP: 10.0.0.10}`, []string{wrote("kubectl-client-side-apply", "spec>clusterIP")}}},
		"a Job that Velero restored": {want: `spec: {template: {spec: {}}}`, stored: stored{fields: `apiVersion: batch/v1, kind: Job,
			metadata: {labels: {velero.io/restore-name: r, controller-uid: old, job-name: x}},
			spec: {selector: {matchLabels: {controller-uid: new}}, template: {metadata: {labels: {job-name: x}}, spec: {}}}`,
			writers: []string{wrote("velero", ownsVelero, "spec>selector", "metadata>labels>controller-uid", "metadata>labels>job-name", "spec>template>metadata>labels>job-name")}}},
		"an exported claim that was bound": {want: `spec: {storageClassName: s}`, ignore: []string{"/spec/storageClassName"},
			stored: stored{claim + `metadata: {annotations: {pv.kubernetes.io/bound-by-controller: "yes"}}, spec: {volumeName: v, storageClassName: s}`, "", wholeClaim}},
		"an exported claim that was pinned": {stored: stored{claim + `spec: {volumeName: v}`, "", wholeClaim}, want: `spec: {volumeName: v}`},
		"a claim while Velero restores it": {ignore: []string{"/spec/volumeName"},
			stored: stored{claim + `metadata: {` + velero + `}, spec: {volumeName: v}`, "", wholeClaim}},
		"a claim that a program pinned": {stored: stored{claim + `spec: {volumeName: v}`, "", []string{wrote("operator", "spec>accessModes", "spec>volumeName")}}, want: `spec: {volumeName: v}`},
		"a claim that a person pinned":  {stored: stored{claim + `spec: {volumeName: v}`, "", []string{wrote("kubectl-patch", "spec>volumeName")}}, want: `spec: {volumeName: v}`},
		"a claim that a program bound":  {stored: stored{claim + `spec: {volumeName: v}`, "", []string{wrote("other", "spec>volumeName")}}},
		"a provisioned volume": {stored: stored{volume + `metadata: {annotations: {pv.kubernetes.io/provisioned-by: p}}, spec: {claimRef: {name: c, uid: u}}`, "",
			[]string{wrote("other", "spec>accessModes", "spec>claimRef>uid", "metadata>annotations>pv.kubernetes.io/provisioned-by")}}},
		"an exported Pod": {want: `spec: {serviceAccountName: robot}`, ignore: []string{"/spec/nodeName"}, stored: stored{`apiVersion: v1, kind: Pod, spec: {nodeName: a, priority: 0,
			serviceAccountName: robot, tolerations: [{key: node.kubernetes.io/not-ready, tolerationSeconds: 300}]}`, "",
			[]string{wrote("kubectl-create", "spec>nodeName", "spec>priority", "spec>preemptionPolicy", "spec>serviceAccountName", "spec>tolerations")}}},
		"an exported ServiceAccount": {want: `secrets: [{name: x-token-extra}]`, stored: stored{`apiVersion: v1, kind: ServiceAccount, secrets: [{name: x-token-b7x2k}, {name: x-token-extra}]`, "",
			[]string{wrote("kubectl-create", `secrets>k:{"name":"x-token-b7x2k"}`, `secrets>k:{"name":"x-token-extra"}`)}}},
		"the creator's CA":         {stored: stored{webhook + bundled, "", []string{wholeHook}}, want: bundled},
		"a CA beside an injector":  {stored: stored{webhook + injects + bundled, "", []string{wholeHook}}, want: injects + unbundled},
		"a placeholder on its own": {stored: stored{webhook + strings.Replace(bundled, "YQ==", "Cg==", 1), "", []string{wholeHook}}, want: unbundled},
		"an APIService's CA": {want: injects + `spec: {group: g}`,
			stored: stored{`apiVersion: apiregistration.k8s.io/v1, kind: APIService, ` + injects + `spec: {group: g, caBundle: YQ==}`, "", []string{wrote("kubectl Apply", "spec>caBundle")}}},
		"a conversion's CA": {want: injects + `spec: {group: g}`, stored: stored{`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, ` + injects +
			`spec: {group: g, conversion: {webhook: {clientConfig: {caBundle: YQ==}}}}`, "", []string{wrote("kubectl Apply", "spec>conversion>webhook>clientConfig>caBundle")}}},
		"a ConfigMap's CA": {stored: stored{fields: `apiVersion: v1, kind: ConfigMap, ` + injects + `data: {service-ca.crt: a, b: c}`}, want: injects + `data: {b: c}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			source := tc.object(g)
			want := object(g, "{ "+tc.want+"}")
			want.SetGroupVersionKind(source.GroupVersionKind())
			want.SetName("x")
			got, policy := entryOf(source)
			g.Expect(got).To(BeComparableTo(want))
			g.Expect(policy.Ignore).To(Equal(tc.ignore))
			g.Expect(source).To(Equal(tc.object(g)))
		})
	}
}

func TestATransformSettlesAGuess(t *testing.T) {
	g := NewWithT(t)
	source := render.Prepare(stored{`apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {ingressClassName: a}`, `metadata: {uid: old}`,
		[]string{wrote("kubectl-client-side-apply", ownsLast, "spec>ingressClassName")}}.object(g))
	_, policy := source.Finish(source.Object, inventory.Policy{Ignore: []string{"/a"}})
	g.Expect(policy.Ignore).To(ConsistOf("/a", "/spec/ingressClassName"))

	patched, err := pipeline(g, patching(`spec: {ingressClassName: b}`)).Apply(source.Object)
	g.Expect(err).NotTo(HaveOccurred())
	_, policy = source.Finish(patched, inventory.Policy{})
	g.Expect(policy.Ignore).To(BeEmpty())
}

func TestAPatchMayRemoveWhatHasStayedBehind(t *testing.T) {
	g := NewWithT(t)
	service := object(g, `{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}`)
	got, err := pipeline(g, patching(`[{op: remove, path: /spec/ports/0/nodePort}]`)).Apply(service)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got.Object["spec"]).To(Equal(service.Object["spec"]))
	_, err = pipeline(g, patching(`[{op: remove, path: /spec/ports/0/name}]`)).Apply(service)
	g.Expect(err).To(HaveOccurred())
}

func TestGeneratedEndpoints(t *testing.T) {
	const (
		trigger = `metadata: {annotations: {endpoints.kubernetes.io/last-change-trigger-time: t}}, `
		ofPod   = `subsets: [{notReadyAddresses: [{ip: 10.0.0.1, targetRef: {kind: Pod}}]}]`
		foreign = `subsets: [{addresses: [{ip: 10.0.0.1}]}]`
	)
	for name, tc := range map[string]struct {
		fields, manager string
		want            bool
	}{
		"by the controller":           {ofPod, "kube-controller-manager", true},
		"under another name":          {ofPod, "other", true},
		"with no Pod yet":             {trigger + `subsets: []`, "other", true},
		"with nothing":                {`subsets: []`, "", true},
		"restored":                    {trigger + ofPod, "kubectl-create", true},
		"by a person":                 {foreign, "kubectl-create", false},
		"by a program":                {foreign, "other", false},
		"by a person, for a Pod":      {ofPod, "kubectl Apply", false},
		"by a person, from an export": {trigger + foreign, "kubectl-create", false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s := stored{fields: `apiVersion: v1, kind: Endpoints, ` + tc.fields}
			if tc.manager != "" {
				s.writers = []string{wrote(tc.manager, "subsets")}
			}
			g.Expect(render.Generated(s.object(g))).To(Equal(tc.want))
		})
	}
}
