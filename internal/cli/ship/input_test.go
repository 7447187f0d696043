package ship

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/inventory"
)

const settings = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n"

func pack(stdin io.Reader, paths ...string) (Content, error) {
	in, err := Read(append(paths, "-"), stdin)
	if err != nil {
		return Content{}, err
	}
	content, _, err := in.Pack("shop")
	return content, err
}

func contentOf(g Gomega, documents ...string) Content {
	content, err := pack(strings.NewReader(strings.Join(documents, "\n---\n")))
	g.Expect(err).NotTo(HaveOccurred())
	return content
}

func TestBadInputIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                        ":1: there are no objects",
		"---\n# Source: a\n---\n": ":1: there are no objects",
		settings + "\tdata: {}":   ":5: the line is indented with a tab",
		settings + "---\n" + settings + "  namespace: shop":                                                                ":6: ConfigMap shop/settings is also at standard input:1",
		settings + "  annotations:\n    helm.sh/hook: preinstall":                                                          `:6: helm.sh/hook has the unknown hook "preinstall"`,
		settings + "  annotations:\n    helm.sh/hook: test":                                                                ":1: there are only test, delete and rollback hooks",
		settings + "  annotations:\n    helm.sh/hook-weight: 5":                                                            ":6: metadata.annotations.helm.sh/hook-weight must be a string",
		settings + "  namespace: Shop":                                                                                     ":5: this cannot be a namespace",
		strings.Replace(settings, "name:", "generateName:", 1):                                                             ":4: the ConfigMap has only a generateName",
		strings.Replace(settings, "  name:", "name:", 1):                                                                   ":3: the ConfigMap has no metadata.name",
		strings.Replace(settings, "settings", "Settings", 1):                                                               ":4: this cannot name a ConfigMap",
		"apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\nspec: {scope: cluster}": ":4: the CRD has no valid spec.scope",

		strings.Replace(settings, "v1", "a/b/v1", 1):            ":1: apiVersion is malformed",
		strings.Replace(settings, "ConfigMap", "Config Map", 1): ":2: kind is malformed",
	} {
		t.Run(want, func(t *testing.T) {
			NewWithT(t).Expect(pack(strings.NewReader(text))).Error().To(MatchError(HavePrefix("standard input" + want)))
		})
	}
}

func TestOneEmptyInputAmongOthersIsRefused(t *testing.T) {
	g, file := NewWithT(t), filepath.Join(t.TempDir(), "extra.yaml")
	g.Expect(os.WriteFile(file, []byte(settings), 0o600)).To(Succeed())
	g.Expect(pack(strings.NewReader(""), file)).Error().To(MatchError(HavePrefix("standard input:1: there are no objects")))
}

func TestOnlyKindsThatMayHaveNamespacesGetOne(t *testing.T) {
	g := NewWithT(t)
	release, err := bundle.Unpack("shop", contentOf(g, settings, settings+"  namespace: kube-system",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: written}}",
		"{apiVersion: example.com/v1, kind: Issuer, metadata: {name: a, namespace: written}}",
		"{apiVersion: example.com/v1, kind: Unknown, metadata: {name: a}}",
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {group: example.com, scope: Cluster, names: {kind: Issuer}}}",
	).Packed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(maps.Keys(release.Members)).To(ConsistOf(
		inventory.ID{Kind: "ConfigMap", Namespace: "shop", Name: "settings"},
		inventory.ID{Kind: "ConfigMap", Namespace: "kube-system", Name: "settings"},
		inventory.ID{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "a"},
		inventory.ID{Group: "example.com", Kind: "Issuer", Name: "a"},
		inventory.ID{Group: "example.com", Kind: "Unknown", Namespace: "shop", Name: "a"},
		inventory.ID{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: "a"},
	))
}

func TestAnExportHasTheDigestOfItsManifest(t *testing.T) {
	g := NewWithT(t)
	export := `{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, status: {a: b}, metadata: {
  name: settings, namespace: shop, uid: a, resourceVersion: "7", generation: 2, creationTimestamp: null, managedFields: [{manager: a}],
  labels: null, annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}}]}`
	g.Expect(contentOf(g, export)).To(Equal(contentOf(g, settings)))
}

// numbered returns so many documents, each of one line and so many bytes.
func numbered(count, size int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%-*s\"}}\n", size-4, fmt.Sprintf(`--- {apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {a: "`, i))
	}
	return text.String()
}

func TestTheLargestInputFits(t *testing.T) {
	g := NewWithT(t)
	g.Expect(contentOf(g, numbered(bundle.MaxObjects, bundle.MaxSize/bundle.MaxObjects)).Objects).To(BeEquivalentTo(bundle.MaxObjects))
}

type blankLines struct{}

func (blankLines) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", 1023)+"\n"), nil }

func TestInputPastALimitIsReadNoFurther(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	g.Expect(os.WriteFile("many.yaml", []byte(numbered(bundle.MaxObjects+1, 100)+"--- {unclosed"), 0o600)).To(Succeed())
	g.Expect(pack(nil, "many.yaml")).Error().To(MatchError(HavePrefix("many.yaml:5001: the input passes 5000 objects here")))
	g.Expect(pack(blankLines{})).Error().To(MatchError(MatchRegexp(`^standard input:\d+: the input passes 50 MiB here`)))

	g.Expect(os.WriteFile("many.yaml", []byte(numbered(bundle.MaxObjects+1, 100)), 0o600)).To(Succeed())
	g.Expect(os.WriteFile("kustomization.yaml", []byte("resources: [many.yaml]"), 0o600)).To(Succeed())
	g.Expect(pack(nil, ".")).Error().To(MatchError(ContainSubstring("many.yaml:5001: the input passes 5000 objects here")))
}
