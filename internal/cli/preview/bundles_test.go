package preview

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/infra/parts"
	"syncset.dev/syncset/inventory"
)

// addonOf returns the documents of the Bundle addon, and then of its parts.
func addonOf(g Gomega, manifests ...string) (documents []string) {
	decoded, err := manifest.Decode("release.yaml", strings.NewReader(strings.Join(manifests, "\n---\n")))
	g.Expect(err).NotTo(HaveOccurred())
	var objects []*unstructured.Unstructured
	for _, obj := range decoded {
		obj.SetNamespace("default")
		objects = append(objects, obj.Unstructured)
	}
	packed, err := bundle.Pack(objects)
	g.Expect(err).NotTo(HaveOccurred())
	stored := []client.Object{&v1alpha1.Bundle{ObjectMeta: metav1.ObjectMeta{Name: "addon"}, Spec: v1alpha1.BundleSpec{BundleContent: packed.BundleContent}}}
	for digest, data := range packed.Data {
		stored = append(stored, parts.Secret("addon", digest, data))
	}
	files, err := FilesOf("memory", stored...)
	g.Expect(err).NotTo(HaveOccurred())
	for _, obj := range files.Objects {
		text, err := json.Marshal(obj.Object)
		g.Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(text))
	}
	return documents
}

// shipped adds a target, and a SyncSet for the Bundle addon.
func shipped(spec string, documents ...string) []string {
	set := `{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: addon}, spec: {
  bundles: [{name: addon}], placements: [{name: all, targetSelector: {}}], ` + spec + `}}`
	return append([]string{targetEU("", ""), set}, documents...)
}

func rendered(g Gomega, documents []string) (*Inventory, error) {
	objects, err := manifest.Decode("in.yaml", strings.NewReader(strings.Join(documents, "\n---\n")))
	g.Expect(err).NotTo(HaveOccurred())
	return Render(Files{Objects: objects}, RenderOptions{})
}

func TestRenderOfABundleShowsNeitherPartsNorValues(t *testing.T) {
	g := NewWithT(t)
	release := addonOf(g, configMapsOf("pay", 1), "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}")

	result, err := rendered(g, shipped(`resources: [{apiVersion: v1, kind: Secret, namespaces: [syncset-system]}],
  transforms: [{match: {kind: Secret}, set: [{path: /metadata/labels/leak, value: "'x' + object.stringData.password"}]}]`, release...))

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Failures).To(BeEmpty())
	g.Expect(result.Files).To(HaveExactElements(HaveField("Path", "default/configmap/pay-0.yaml"), HaveField("Path", "default/secret/login.yaml")))
	g.Expect(string(result.Files[1].Data)).To(SatisfyAll(ContainSubstring("leak: "+blankDigest), Not(MatchRegexp("hunter|aHVudGVy"))))
}

func TestAMalformedSecretInABundleIsMaskedAndStopsNothingElse(t *testing.T) {
	g := NewWithT(t)
	release := addonOf(g, configMapsOf("pay", 1), "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {pin: 4711}}")

	result, err := rendered(g, shipped("", release...))

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Files).To(HaveLen(2))
	g.Expect(string(result.Files[1].Data)).NotTo(ContainSubstring("4711"))
	g.Expect(result.Warnings).To(ConsistOf(HavePrefix("Secret default/login: ")))
}

func TestRenderOfABundleThatCannotBeRead(t *testing.T) {
	release := addonOf(NewWithT(t), configMapsOf("pay", 1))
	for want, documents := range map[string][]string{
		"spec.bundles[0]: there is no Bundle addon":             nil,
		"the files lack Secret syncset-system/syncset-bundle-a": release[:1],
		"does not match its digest":                             {release[0], strings.Replace(release[1], `"part":"H4sI`, `"part":"AAAA`, 1)},
	} {
		t.Run(want, func(t *testing.T) {
			g := NewWithT(t)
			_, err := rendered(g, shipped("", documents...))
			g.Expect(err).To(MatchError(ContainSubstring(want)))
		})
	}
}

func TestWhatARevisionDropsIsDeselected(t *testing.T) {
	for name, c := range map[string]struct {
		dropped string
		want    map[Action]int
	}{
		"nine":                   {configMapsOf("pay", 9), map[Action]int{Prune: 9}},
		"ten":                    {configMapsOf("pay", 10), map[Action]int{Hold: 10}},
		"one that may hold data": {databaseOf("pay"), map[Action]int{Hold: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			g, alsoOnHub := NewWithT(t), "resources: [{apiVersion: v1, kind: ConfigMap}]"
			before, after := shipped(alsoOnHub, addonOf(g, configMapsOf("ops", 1), c.dropped)...), shipped(alsoOnHub, addonOf(g, configMapsOf("ops", 1))...)
			g.Expect(removals(g, synced(g, before...), before, after)).To(Equal(c.want))
		})
	}
}

func TestABundledSourceIsNotTheHubsObjectOfItsName(t *testing.T) {
	g := NewWithT(t)
	documents := shipped("", addonOf(g, configMapsOf("pay", 1))...)
	eu, id := synced(g, documents...), inventory.ID{Kind: "ConfigMap", Namespace: "default", Name: "pay-0"}
	s := planned(g, eu, documents...)
	concerns := func(given inventory.ID) bool {
		return (&comparison{cluster: eu, target: s.Targets[0], before: s, after: s, given: sets.New(given)}).concerned(id)
	}
	g.Expect(concerns(id)).To(BeFalse())
	g.Expect(concerns(ours("Bundle", "addon"))).To(BeTrue())
}

func TestATargetTellsThatAKindHasNoNamespaces(t *testing.T) {
	g, kind := NewWithT(t), schema.GroupKind{Group: "example.com", Kind: "Issuer"}
	s := planned(g, &cluster{unscoped: sets.New(kind)}, shipped("", addonOf(g, "{apiVersion: example.com/v1, kind: Issuer, metadata: {name: a}}")...)...)
	g.Expect(s.outputs["eu"]).To(HaveKey(inventory.ID{Group: kind.Group, Kind: kind.Kind, Name: "a"}))
}
