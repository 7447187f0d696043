package e2e

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// previewed is what `syncset diff` has printed, and how it ended.
type previewed struct {
	Output string
	Code   int
}

func runDiff(ctx context.Context, cli lab.CLI, objects []*Object, flags ...string) previewed {
	cmd := cli.WithStdin(manifestsOf(objects...)).Command(ctx, append([]string{"diff", "-f", "-"}, flags...)...)
	output, _ := cmd.CombinedOutput() // the code tells
	GinkgoWriter.Printf("%s\n", output)
	return previewed{string(output), cmd.ProcessState.ExitCode()}
}

func exitWith(code int, texts ...string) OmegaMatcher {
	matchers := []OmegaMatcher{HaveField("Code", code), HaveField("Output", Not(MatchRegexp("hunter|aHVudGVy|digest|\x1b")))}
	for _, text := range texts {
		matchers = append(matchers, HaveField("Output", ContainSubstring(text)))
	}
	return SatisfyAll(matchers...)
}

var previewing = NewSharedHub("In a preview,")

var _ = previewing.Describe("diff", func() {
	var set, settings *Object

	BeforeEach(func(ctx SpecContext) {
		set, settings = SyncSet(Unique("app"), ConfigMaps, Secrets), ConfigMap("settings", "color", "blue", "size", "large")
		hub.Apply(ctx, Namespaces.New(ns))
	})

	diff := func(ctx context.Context, objects ...*Object) previewed { return runDiff(ctx, hub.CLI(), objects) }
	does := func(action string, obj *Object) string {
		return "eu: " + action + " " + obj.GetKind() + " " + obj.GetNamespace() + "/" + obj.GetName()
	}

	It("shows all that would happen, masks Secrets, and sends nothing but reads and dry runs", func(ctx SpecContext) {
		db := Secret("db", "password", "hunter2", "user", "hunter")
		frozen := ConfigMap("frozen", "a", "1").With("immutable", true).Annotated("syncset.dev/recreate", "enabled")
		old, kept := ConfigMap("old"), ConfigMap("kept").Annotated("syncset.dev/prune", "disabled")
		hub.Sync(ctx, set, settings, db, old, kept)
		banner, theirs := ConfigMap("banner", "text", "Sale"), ConfigMap("theirs", "a", "1", "only", "there")
		must(eu.Kubectl().WithStdin(manifestsOf(theirs)).Run(ctx, "apply", "-f", "-"))
		Expect(diff(ctx, set, settings, db)).To(Equal(previewed{}))
		Expect(diff(ctx, theirs)).To(exitWith(1, does("conflict", theirs)+": it exists and is not ours"))

		hub.Apply(ctx, frozen.Without("immutable").Annotated("patch.syncset.dev/eu", `[{"op": "add", "path": "/immutable", "value": true}]`))
		Eventually(eu.Object(frozen)).Should(HaveValueAt("immutable", true))
		hub.Stop(ctx)
		hub.Gate.Reset()
		eu.Gate.Reset()
		next := []*Object{
			set.With("spec.adopt", true).With("spec.resources[0].filter", `!(object.metadata.name in ["old", "kept"])`),
			ConfigMap("settings", "color", "red"), Secret("db", "password", "hunter3", "user", "hunter"),
			banner, ConfigMap("theirs", "a", "2"), frozen.With("data.a", "2"),
		}
		Expect(runDiff(ctx, must(lab.NewSyncSet(tempDir(), hub.Link.Endpoint)), next)).To(exitWith(1,
			does("create", banner), "--- /dev/null\n+++ planned/"+FileOf("eu", banner), "+  text: Sale\n",
			does("change", settings), "-  color: blue\n-  size: large\n+  color: red\n",
			does("change", db), "-  password: '*** (before)'\n+  password: '*** (after)'\n   user: '***'\n",
			does("adopt", theirs), "-  only: there\n",
			does("replace", frozen), does("prune", old), does("release", kept),
		))
		for _, api := range []*API{hub.API, eu} {
			Expect(api.Gate.Requests(lab.Writes)).To(HaveEach(HaveField("DryRun", true)))
		}

		hub.Apply(ctx, next...)
		hub.Start(ctx)
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("settings", "banner", "theirs", "frozen", "kept"))
		Eventually(eu.Object(theirs)).Should(SatisfyAll(HaveValueAt("data.a", "2"), HaveNothingAt("data.only")))
		Eventually(diff).WithContext(ctx).WithArguments(next[0]).Should(Equal(previewed{}))
	})

	It("shows a new SyncSet, with a namespace and a kind that neither side has yet", func(ctx SpecContext) {
		fresh, gadgets := Unique("fresh"), CustomKind("Gadget")
		set = SyncSet(Unique("app"), ConfigMaps, gadgets).With("spec.source.namespaces", []string{fresh})
		Expect(diff(ctx, set, Namespaces.New(fresh), settings.In(fresh))).To(exitWith(1,
			"eu: create Namespace "+fresh, does("create", settings.In(fresh)), "Warning: SyncSet "+set.GetName()+": the hub does not serve"))
		Expect(diff(ctx, set, gadgets.New("a").In(fresh))).To(exitWith(2, "eu: fail Gadget", "install its CRD"))
	})

	It("follows kubectl's own apply, and shows what would be held", func(ctx SpecContext) {
		hub.Sync(ctx, set, ConfigMap("first"))
		must(hub.Kubectl().WithStdin(manifestsOf(settings)).Run(ctx, "apply", "-f", "-"))
		eu.Get(ctx, settings)
		Expect(diff(ctx, settings)).To(Equal(previewed{}))
		smaller := ConfigMap("settings", "color", "blue")
		Expect(diff(ctx, smaller)).To(exitWith(1, "-  size: large\n"))
		Expect(diff(ctx, smaller, set.With("spec.suspend", true))).To(exitWith(1, does("hold", settings), "is suspended", "-  size: large\n"))
		Expect(diff(ctx, set.With("spec.source.namespaces", []string{"typo"}))).To(exitWith(1, does("hold", settings), "selecting nothing"))
	})

	It("exits with 2 on errors, and a dead target hides no other", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings)
		Expect(runDiff(ctx, hub.CLI(), nil, "--no-such-flag")).To(exitWith(2, "unknown flag"))
		Expect(diff(ctx, set.With("spec.adpot", true))).To(exitWith(2, "standard input:2: spec.adpot", "did you mean adopt?"))
		Expect(diff(ctx, Secret("db", "a/b", "hunter2"))).To(exitWith(2, "standard input:2: the hub refuses Secret"))
		Expect(diff(ctx, set.With("spec.transforms", YAML(`[{set: [{path: /data/a, value: object.nothing}]}]`)))).To(exitWith(2, does("fail", settings)))

		dead := NewWorkspace(ctx, "dead")
		registration := []*Object{KubeconfigSecret("dead", dead.Kubeconfig()), SyncTarget("dead")}
		hub.Stop(ctx)
		hub.Apply(ctx, registration...)
		DeferCleanup(func(ctx SpecContext) { hub.Delete(ctx, registration...) })
		Expect(diff(ctx, registration...)).To(exitWith(1, "dead: create ConfigMap "+ns+"/settings"))
		dead.Link.Cut()
		changed := slices.Concat(registration, []*Object{settings.With("data.color", "red")})
		Expect(diff(ctx, changed...)).To(exitWith(2, "dead: not compared: it does not answer", does("change", settings)))
		Expect(runDiff(ctx, hub.CLI(), changed, "-o", "json")).To(exitWith(2, `"error": "it does not answer`, `"action": "change"`))
	})

	It("shows what a changed SyncSet would do to its tenants' copies", func(ctx SpecContext) {
		databases, export := CustomKind("Database"), Unique("db")
		eu.Define(ctx, databases)
		set = TenantSet(Unique("databases"), export, databases)
		hub.Apply(ctx, set)
		alice := NewTenants(ctx, "alice")[0]
		alice.Bind(ctx, hub.API, export)
		alice.AwaitKinds(ctx, databases)
		db := databases.New("orders").With("spec.size", "small")
		alice.Apply(ctx, db)
		eu.Get(ctx, alice.CopyOf(db))

		Expect(diff(ctx, set)).To(Equal(previewed{}))
		Expect(diff(ctx, set.With("spec.transforms", YAML(`[{labels: {tier: gold}}]`)))).
			To(exitWith(1, "eu: change Database", alice.CopyOf(db).GetNamespace()+"/orders", "+    tier: gold\n"))
		alice.Delete(ctx, db)
		Eventually(alice.Names(databases)).Should(BeEmpty())
	})
})
