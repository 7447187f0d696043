package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/infra/parts"
	"syncset.dev/syncset/test/lab"
)

// printedBundle returns the parts of a release and then its Bundle, as someone has them who fills a hub from git.
func printedBundle(name string, release ...*Object) (printed []*Object) {
	GinkgoHelper()
	var objects []*unstructured.Unstructured
	for _, obj := range release {
		objects = append(objects, &unstructured.Unstructured{Object: obj.Object})
	}
	packed := must(bundle.Pack(objects))
	for digest, data := range packed.Data {
		printed = append(printed, Manifest(asJSON(parts.Secret(name, digest, data))))
	}
	kind := Kind{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Bundle", ClusterScoped: true}
	return append(printed, kind.New(name).With("spec", packed.BundleContent))
}

var _ = previewing.Describe("a Bundle", func() {
	var name string
	var set *Object

	BeforeEach(func() {
		name = Unique("addon")
		set = SyncSet(name).Without("spec.resources").With("spec.bundles", YAML("[{name: "+name+"}]")).
			With("spec.placements", []any{Placement("all", "eu")}) // other specs add a target that serves no Jobs
	})

	ship := func(ctx context.Context, printed []*Object) {
		GinkgoHelper()
		hub.Apply(ctx, printed...)
		hub.Apply(ctx, set)
		Eventually(ctx, hub.Object(printed[len(printed)-1])).Should(BeReady())
	}

	It("is predicted by diff, from its first revision to its next", func(ctx SpecContext) {
		gadgets := CustomKind("Gadget")
		const properties = "spec.versions[0].schema.openAPIV3Schema.properties.spec"
		crd := gadgets.CRD().Without("spec.versions[0].subresources").With(properties, YAML(`{type: object, properties: {size: {type: integer}}}`))
		gadget, login := gadgets.New("one").With("spec.size", 1), Secret("login", "password", "hunter2")
		job, old := Job("migrate", "app:1"), ConfigMap("old")
		spent := Job("check", "app:1")
		first := printedBundle(name, crd, gadget, login, job, spent, old)
		diff := func(objects ...*Object) previewed { return runDiff(ctx, hub.CLI(), objects) }

		Expect(diff(append(first, set)...)).To(SatisfyAll(
			exitWith(1, "/one: not tried, since its CRD comes first", "eu: create "+login.String()),
			HaveField("Output", Not(ContainSubstring("syncset-bundle-"))),
		))
		ship(ctx, first)
		Expect(diff(first...)).To(Equal(previewed{}))
		Expect(diff(set)).To(Equal(previewed{}), "the Bundle is read from the hub")

		Eventually(hub.Objects(SyncViews)).Should(ContainElement(SatisfyAll(
			HaveValueAt("spec.source.bundle", name), HaveValueAt("spec.source.name", spent.GetName()), HaveValueAt("status.targets[0].finished", true),
		)), "diff reads the view, which may be written after the Bundle is Ready")
		must(eu.Kubectl().Run(ctx, "delete", "job", "-n", ns, spent.GetName()))
		next := printedBundle(name, crd.With(properties+".properties.colour.type", "string"), gadget.With("spec.colour", "red"),
			Secret("login", "password", "hunter3"), Job("migrate", "app:2"), spent)
		Expect(diff(next...)).To(SatisfyAll(
			exitWith(1, "eu: replace "+job.String(), "eu: prune "+old.String(), "password: '*** (after)'", "/one: not tried, since its CRD comes first"),
			HaveField("Output", Not(ContainSubstring(spent.String()))),
		))
	})

	It("is shown by status and tree, also to those who may not read it", func(ctx SpecContext) {
		settings, job := ConfigMap("settings"), Job("migrate", "app:1")
		ship(ctx, printedBundle(name, settings, job))
		route := NewAPI(hub.Endpoint)
		cli := must(lab.NewSyncSet(tempDir(), route.Link.Endpoint))
		run := func(code int, args ...string) string {
			GinkgoHelper()
			return ExitsWith(code, Launch(cli, args...))
		}

		Eventually(func() (string, error) { return cli.Run(ctx, "tree", "bundle/"+name) }).Should(Equal("Bundle " + name + ", revision 1  Healthy\n" +
			"└── eu: 2/2\n    ├── " + settings.String() + "  Healthy\n    └── " + job.String() + "  Healthy\n"))
		Eventually(hub.Object(set)).Should(BeReady())
		Expect(run(1, "tree", "bundle/other")).To(ContainSubstring(`there is no Bundle "other"`))

		route.Gate.Deny(lab.Resource("secrets"))
		Expect(run(0, "status", name)).To(MatchRegexp(`BUNDLE +REVISION +STATUS +eu\n%s +1 +Healthy +2/2\n`, name))
		Expect(run(0, "tree", "bundle/"+name)).To(SatisfyAll(ContainSubstring("eu: 2/2"), ContainSubstring("its objects are not shown")))

		route.Gate.Deny(lab.Resource("bundles"))
		Expect(run(0, "status", name)).To(SatisfyAll(MatchRegexp(`%s +Healthy +2/2\n`, name), ContainSubstring("NotShown: Bundles")))

		later := SyncSet(Unique("later"), ConfigMaps).With("spec.dependsOn", YAML("[{name: "+Unique("idle")+"}]"))
		idle := SyncSet(Unique("idle"), ClusterRoles).With("spec.source", YAML("{selector: {matchLabels: {only: $ns}}}"))
		hub.Apply(ctx, Namespaces.New(ns), idle, later, ConfigMap("queued"))
		DeferCleanup(func(ctx SpecContext) { hub.Delete(ctx, later, idle) })
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(ConfigMap("queued"), "Progressing", "it has nothing on this target"))
		Eventually(func() string { return run(3, "status", later.GetName(), idle.GetName()) }).Should(SatisfyAll(
			ContainSubstring("Waiting (1)\n  Progressing: "+ConfigMap("queued").String()+" on eu\n    waiting for SyncSet "+idle.GetName()),
			ContainSubstring("LiveOnHub: SyncSet "+idle.GetName()), Not(ContainSubstring("Problems")),
		))
	})
})
