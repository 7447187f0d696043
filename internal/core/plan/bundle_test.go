package plan_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

const addOn = `bundles: [{name: addon}], ` + everywhere

func unpacked(t rapid.TB, objects ...*unstructured.Unstructured) *bundle.Release {
	t.Helper()
	packed, err := bundle.Pack(objects)
	if err != nil {
		t.Fatal(err)
	}
	release, err := bundle.Unpack("addon", packed)
	if err != nil {
		t.Fatal(err)
	}
	return release
}

// bundling gives the first SyncSet the content of the Bundle addon.
func (h *hub) bundling(release *bundle.Release) *hub {
	h.Sets[0] = plan.Refs{Releases: []*bundle.Release{release}}.Compile(h.Sets[0].SyncSet)
	return h
}

func (h *hub) planBundled(obj *unstructured.Unstructured) *plan.Plan {
	h.t.Helper()
	p, err := plan.Make(inventory.Source{Bundle: "addon", ID: inventory.IDOf(obj)}, h.World)
	if err != nil {
		h.t.Fatal(err)
	}
	return p
}

func TestABundlesSourceIsNotTheHubsObjectOfTheSameName(t *testing.T) {
	g, bundled, live := NewWithT(t), web(t, "labels: {from: bundle}"), web(t, "labels: {from: hub}")
	h := newHub(t, addOn, configMaps+everywhere).bundling(unpacked(t, bundled))

	g.Expect(summarize(h.plan(live))).To(Equal("b:eu-1 b:eu-2 b:us-1"))
	p := h.planBundled(bundled)
	g.Expect(summarize(p)).To(Equal("a:eu-1 a:eu-2 a:us-1"))
	g.Expect(p.Outputs[0].Entry.Source.Ref()).To(Equal("addon@ConfigMap/shop/web"))
	g.Expect(p.Outputs[0].Entry.Object().GetLabels()).To(HaveKeyWithValue("from", "bundle"))

	h.bundling(unpacked(t, object(t, "v1 ConfigMap shop/other", "")))
	g.Expect(h.planBundled(bundled)).To(SatisfyAll(HaveField("Gone", true), HaveField("Outputs", BeEmpty())))
}

func TestASetWithoutItsBundleMayWantAnyOfItsObjects(t *testing.T) {
	g, h := NewWithT(t), newHub(t, addOn)
	p := h.planBundled(web(t, ""))

	g.Expect(p).To(SatisfyAll(HaveField("Gone", false), HaveField("Outputs", BeEmpty())))
	g.Expect(h.Sets[0].MayWant(p.Source)).To(BeTrue())
	g.Expect(h.Sets[0].Brings(p.Source.GroupKind())).To(BeTrue())
	g.Expect(h.Sets[0].MayWant(inventory.Source{ID: p.Source.ID})).To(BeFalse())
}

func TestWhatWasWrittenTravelsExactly(t *testing.T) {
	const (
		meta   = `metadata: {namespace: shop, name: web}`
		secret = `apiVersion: v1, kind: Secret, ` + meta
	)
	for written, want := range map[string]string{
		`apiVersion: v1, kind: Service, ` + meta + `, spec: {type: NodePort, clusterIP: 10.0.0.10, ports: [{port: 53, nodePort: 30053}]}`: "",
		`apiVersion: apps/v1, kind: Deployment, ` + meta + `, spec: {replicas: 1, template: {spec: {serviceAccountName: absent}}}`:        "",
		`apiVersion: v1, kind: ServiceAccount, metadata: {namespace: kube-system, name: default, finalizers: [example.com/a]}`:            "",
		`apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: web, labels: {kcp.io/a: b}}`:                                  "",

		`apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web, uid: a, annotations: {syncset.dev/prune: disabled}}, status: {}`: `apiVersion: v1, kind: Service, ` + meta,

		secret + `, data: {a: YQ==, b: YQ==}, stringData: {b: b, c: null}`: secret + `, data: {a: YQ==, b: Yg==, c: ""}`,
		secret + `, data: null, stringData: {b: b}`:                        secret + `, data: {b: Yg==}`,
		secret + `, stringData: {b: 1}`:                                    "",
	} {
		g, source, expected := NewWithT(t), &unstructured.Unstructured{}, &unstructured.Unstructured{}
		decode(t, written, source)
		if decode(t, written, expected); want != "" {
			decode(t, want, expected)
		}

		p := newHub(t, addOn).bundling(unpacked(t, source)).planBundled(source)

		g.Expect(p.Outputs).To(HaveLen(3), "nothing comes along with %s", written)
		g.Expect(p.Outputs[0].Hold).To(BeZero(), written)
		text, _ := json.Marshal(expected)
		g.Expect(json.Marshal(p.Outputs[0].Entry.Object())).To(MatchJSON(text))
	}
}

func TestHelmsAnnotationsAreDefaultsForOurs(t *testing.T) {
	for annotations, want := range map[string]inventory.Policy{
		"":                              {Prune: inventory.PruneAuto, Recreate: true},
		"helm.sh/resource-policy: keep": {Prune: inventory.PruneDisabled, Recreate: true},
		"helm.sh/resource-policy: keep, syncset.dev/prune: enabled, syncset.dev/recreate: disabled": {Prune: inventory.PruneEnabled},
	} {
		job := object(t, "batch/v1 Job shop/migrate", "annotations: {"+annotations+"}")
		policy := newHub(t, addOn).bundling(unpacked(t, job)).planBundled(job).Outputs[0].Entry.Policy

		NewWithT(t).Expect(inventory.Policy{Prune: policy.Prune, Recreate: policy.Recreate}).To(Equal(want), annotations)
	}
}

func TestABundledObjectLosesItsNamespaceWhereItsKindHasNone(t *testing.T) {
	policy := object(t, "example.com/v1 Policy shop/strict", "")
	h := newHub(t, addOn).bundling(unpacked(t, policy))
	h.ClusterScoped = func(target string, _ schema.GroupKind) bool { return target == "eu-2" }

	var namespaces []string
	for _, output := range h.planBundled(policy).Outputs {
		namespaces = append(namespaces, output.Entry.Object().GetNamespace())
	}
	NewWithT(t).Expect(namespaces).To(HaveExactElements("shop", "", "shop"))
}

func TestLookUpFindsUnknownNamesAndCycles(t *testing.T) {
	for _, tc := range []struct {
		// graph lists each SyncSet's name, and then those that it depends on. The first is looked up.
		graph, want string
		leavesFirst bool
	}{
		{"a b c, b d, c d, d", "", true},
		{"a b, b c, c b", "", true},
		{"a b x, b", "spec.dependsOn[1]: there is no SyncSet x", true},
		{"a a b, b", "spec.dependsOn[0]: a -> a is a cycle", false},
		{"a d b, b d c, c a, d", "spec.dependsOn[1]: a -> b -> c -> a is a cycle", false},
	} {
		g, sets := NewWithT(t), map[string]*v1alpha1.SyncSet{}
		for line := range strings.SplitSeq(tc.graph, ",") {
			names := strings.Fields(line)
			obj := &v1alpha1.SyncSet{ObjectMeta: metav1.ObjectMeta{Name: names[0]}}
			for _, name := range names[1:] {
				obj.Spec.DependsOn = append(obj.Spec.DependsOn, v1alpha1.SyncSetRef{Name: name})
			}
			sets[obj.Name] = obj
		}

		set := plan.LookUp(sets["a"], func(name string) *v1alpha1.SyncSet { return sets[name] }, nil).Compile(sets["a"])

		g.Expect(set.Broken.Message).To(Equal(tc.want))
		g.Expect(set.Err != nil).To(Equal(tc.want != ""), tc.graph)
		g.Expect(set.DependsOn("b")).To(Equal(tc.leavesFirst), tc.graph)
	}
}

// BenchmarkLargestBundle has 5,000 objects and 50 MiB, of which a tenth cannot be compressed, and three targets.
func BenchmarkLargestBundle(b *testing.B) {
	g, random, noise := NewWithT(b), rand.NewChaCha8([32]byte{}), make([]byte, 512)
	objects := make([]*unstructured.Unstructured, bundle.MaxObjects)
	for i := range objects {
		_, _ = random.Read(noise)
		objects[i] = object(b, fmt.Sprint("v1 ConfigMap shop/page-", i), "")
		objects[i].Object["data"] = map[string]any{"noise": hex.EncodeToString(noise), "text": strings.Repeat("lorem ipsum ", 780)}
	}
	packed, err := bundle.Pack(objects)
	g.Expect(err).NotTo(HaveOccurred())
	h := newHub(b, addOn).bundling(unpacked(b, objects...))

	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"Pack", func() error { _, err := bundle.Pack(objects); return err }},
		{"Unpack", func() error { _, err := bundle.Unpack("addon", packed); return err }},
		{"Plan", func() error {
			for _, obj := range objects {
				if p := h.planBundled(obj); p.Outputs[0].Entry == nil {
					return p.Outputs[0].Hold
				}
			}
			return nil
		}},
	} {
		b.Run(step.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				NewWithT(b).Expect(step.run()).To(Succeed())
			}
		})
	}
}
