package convert_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/plan"
)

func TestPublishedResourcesBecomeOneSyncSet(t *testing.T) {
	g := NewWithT(t)
	input, err := os.ReadFile("testdata/published.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	want, err := os.ReadFile("testdata/syncset.yaml")
	g.Expect(err).NotTo(HaveOccurred())

	set, notes, err := try(g, string(input))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(toYAML(g, set)).To(MatchYAML(want))
	g.Expect(plan.Compile(set).Err).NotTo(HaveOccurred())
	g.Expect(notes).To(BeEmpty())
}

func TestKinds(t *testing.T) {
	for name, c := range map[string]struct{ spec, hub, target, note string }{
		"the core group":   {"resource: {apiGroup: '', version: v1, kind: Service}", "v1 Service", "", ""},
		"one version":      {widgets + ", projection: {version: v2}", "example.com/v2 Widget", "example.com/v1 Widget", ""},
		"many versions":    {"resource: {apiGroup: a.io, versions: [v2, v10, v11beta1], kind: A}", "a.io/v10 A", "", "spec.resource.versions"},
		"all versions":     {"resource: {apiGroup: a.io, kind: A}, projection: {versions: {v3: v4}}", "a.io/v4 A", "a.io/v3 A", "spec.resource.versions"},
		"an odd plural":    {widgets + ", projection: {kind: Policy}", "example.com/v1 Policy", "example.com/v1 Widget", `spec.projection.plural: "policys"`},
		"a usual plural":   {widgets + ", projection: {kind: Policy, plural: policies}", "example.com/v1 Policy", "example.com/v1 Widget", ""},
		"short names":      {widgets + ", projection: {shortNames: []}", "example.com/v1 Widget", "", "spec.projection.shortNames"},
		"categories":       {widgets + ", projection: {categories: [all]}", "example.com/v1 Widget", "", "spec.projection.categories"},
		"a scope":          {widgets + ", projection: {scope: Cluster}", "example.com/v1 Widget", "", "spec.projection.scope"},
		"a misnamed group": {widgets + ", projection: {apiGroup: a.io}", "example.com/v1 Widget", "", "spec.projection.apiGroup: left out: the field is unknown; rename it to group"},
		"a stray field":    {widgets + ", projection: {Kind: A}", "example.com/v1 Widget", "", "spec.projection.Kind: left out"},
	} {
		t.Run(name, func(t *testing.T) {
			g, spec := converted(t, published(c.spec), c.note)
			resource, target := spec.Resources[0], ""
			if resource.As != nil {
				target = resource.As.APIVersion + " " + resource.As.Kind
			}
			g.Expect([]string{resource.APIVersion + " " + resource.Kind.Kind, target}).To(Equal([]string{c.hub, c.target}))
		})
	}
}

func TestWhatIsNotSyncedIsLeftOut(t *testing.T) {
	g := NewWithT(t)
	set, notes, err := try(g, "{apiVersion: v1, kind: Namespace, metadata: {name: agent}}\n"+
		published(widgets, "synchronization: {enabled: false}")+
		published(widgets, "synchronization: {enabled: true}", "filter: {namespace: {matchLabels: {a: b}}}")+
		published(widgets))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(set.Spec.Resources).To(ConsistOf(HaveField("NamespaceSelector.MatchLabels", HaveKey("a"))))
	g.Expect(notes).To(HaveExactElements(
		HavePrefix("Namespace agent: kind: left out"),
		HavePrefix("PublishedResource one: spec.synchronization.enabled: left out"),
		HavePrefix("PublishedResource one: spec.resource: left out")))
}

func TestAFilterMayNameItsNamespace(t *testing.T) {
	g, spec := converted(t, published(widgets, "filter: {namespace: shop}"))
	g.Expect(spec.Resources[0].Namespaces).To(ConsistOf("shop"))
}

func TestBadInputIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"nothing":        {"", "no PublishedResource"},
		"no kind":        {published(), "in.yaml:2: PublishedResource one: spec.resource.kind is missing"},
		"a wrong type":   {published(widgets, "naming: {name: 7}"), "spec.naming.name cannot be a number"},
		"a bad selector": {published(widgets, "filter: {resource: {matchExpressions: [{key: a, operator: Near}]}}"), "one: its translation is invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, _, err := try(g, c.text)
			g.Expect(err).To(MatchError(ContainSubstring(c.want)))
		})
	}
}
