package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

const containers = "spec.template.spec.containers"

var sidecar = map[string]string{"name": "sidecar", "image": "sidecar:1"}

// handEdit saves one change to a copy on eu with kubectl edit.
func handEdit(ctx context.Context, obj *Object, path string, value any) {
	GinkgoHelper()
	Expect(byHand(ctx, obj, func(live *Object) error { return kubectlEdit(ctx, live.With(path, value)) })).To(Succeed())
}

// expectNoWriteAfterRestart proves that the copies are seen to be settled without what the controller remembers.
func expectNoWriteAfterRestart(ctx context.Context, obj *Object) {
	GinkgoHelper()
	hub.Stop(ctx)
	eu.Gate.Reset()
	hub.Start(ctx)
	hub.Flush(ctx, eu)
	Expect(eu.Requests(lab.Writes, lab.In(ns), lab.Named(obj.GetName()))()).To(BeEmpty())
}

var editing = NewSharedHub("After a hand edit,")

var _ = editing.Describe("what a person added", func() {
	var set, web, settings *Object

	BeforeEach(func() {
		set, web, settings = SyncSet(Unique("app"), ConfigMaps, Secrets, Deployments), Deployment("web", 0), ConfigMap("settings", "color", "blue")
	})

	It("is removed and named, while what a controller added stays", func(ctx SpecContext) {
		hub.Sync(ctx, set, web)
		eu.As("mesh").Set(ctx, web, containers+"[1]", map[string]string{"name": "proxy", "image": "proxy:1"})

		handEdit(ctx, web, containers+"[2]", sidecar)

		Eventually(eu.Object(web)).Should(HaveValueAt(containers, HaveExactElements(HaveKeyWithValue("name", "app"), HaveKeyWithValue("name", "proxy"))))
		Eventually(hub.Events(web)).Should(HaveEvent("DriftRepaired", "kubectl-edit added spec.template.spec.containers.1"))
		expectNoWriteAfterRestart(ctx, web)
	})

	It("is removed even if the controller ends between taking it over and applying", func(ctx SpecContext) {
		hub.Sync(ctx, set, web)
		eu.Gate.Reset()
		takenOver := func() OmegaMatcher {
			return HaveValueAt("metadata.managedFields", Not(ContainElement(HaveKeyWithValue("manager", "kubectl-edit"))))
		}
		release := eu.Gate.Block(lab.Writes, lab.In(ns), func(lab.Request) bool {
			live, err := eu.get(ctx, web)
			return err == nil && must(takenOver().Match(live))
		})
		handEdit(ctx, web, containers+"[1]", sidecar)
		Eventually(eu.Object(web)).Should(SatisfyAll(HaveValueAt(containers, HaveLen(2)), takenOver()))

		hub.Controller.Kill()
		release()
		hub.Restart(ctx)

		Eventually(eu.Object(web)).Should(HaveValueAt(containers, HaveLen(1)))
	})

	It("stays if it is a label, an annotation, ignored, or replicas that the source leaves out", func(ctx SpecContext) {
		web = web.Without("spec.replicas")
		hub.Sync(ctx, set, web)
		eu.Gate.Reset()

		must(eu.Kubectl().Run(ctx, "rollout", "restart", "-n", ns, "deployment/web"))
		must(eu.Kubectl().Run(ctx, "label", "-n", ns, "deployment/web", "team=shop"))
		handEdit(ctx, web, "spec.replicas", 0)
		hub.Flush(ctx, eu)
		hub.Set(ctx, web, Image, "app:2")

		kept := SatisfyAll(HaveLabel("team", "shop"), HaveValueAt("spec.replicas", 0), HaveValueAt("spec.template.metadata.annotations", HaveLen(1)))
		Eventually(eu.Object(web)).Should(SatisfyAll(HaveValueAt(Image, "app:2"), kept))
		Expect(eu.Requests(lab.In(ns), lab.Named("web"))()).To(HaveLen(1))

		hub.Sync(ctx, set.With("spec.resources[2].ignore", []string{"/spec/template/spec/containers/0/resources/limits"}))
		handEdit(ctx, web, containers+"[0].resources", YAML(`{limits: {cpu: "2"}, requests: {cpu: "1"}}`))

		Eventually(eu.Object(web)).Should(SatisfyAll(HaveValueAt(containers+"[0].resources", YAML(`{limits: {cpu: "2"}}`)), kept))
		expectNoWriteAfterRestart(ctx, web)
	})

	It("stays and is Degraded if it is a key of a ConfigMap or a Secret", func(ctx SpecContext) {
		login := Secret("login", "user", "app")
		hub.Sync(ctx, set, settings, login)

		handEdit(ctx, settings, "data", YAML(`{color: red, note: mine}`))
		Expect(kubectlWith(ctx, Secrets.New("login").With("stringData", YAML(`{user: root, password: hunter2}`)), "apply", "--server-side")).To(Succeed())

		Eventually(eu.Object(settings)).Should(HaveValueAt("data", YAML(`{color: blue, note: mine}`)))
		Eventually(eu.Object(login)).Should(HaveValueAt("data", Secret("", "user", "app", "password", "hunter2").At("data")))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
			HaveProblem(settings, "Degraded", "kubectl-edit added data.note"),
			HaveProblem(login, "Degraded", "password"),
			WithTransform(func(o *Object) string { return asJSON(o) }, Not(MatchRegexp("hunter|aHVudGVy"))),
		))
		expectNoWriteAfterRestart(ctx, settings)

		hub.Set(ctx, settings, "data.note", "ours")
		handEdit(ctx, login, "data.password", nil)

		Eventually(eu.Object(settings)).Should(HaveValueAt("data.note", "ours"))
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("keeps a Secret from being replaced if it is a key", func(ctx SpecContext) {
		login := Secret("login", "user", "app").Annotated("syncset.dev/recreate", "enabled")
		hub.Sync(ctx, set, login)
		handEdit(ctx, login, "data.password", []byte("hunter2"))
		before := eu.Get(ctx, login)

		hub.Stop(ctx)
		hub.Delete(ctx, login)
		hub.Apply(ctx, login.With("type", "example.com/login"))
		hub.Start(ctx)

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(login, "Failed", "it is not replaced", "data.password"))
		Expect(eu.Get(ctx, login)).To(BeUntouchedSince(before))
	})

	It("stays and is Degraded if it cannot be undone, and holds up no change from the hub", func(ctx SpecContext) {
		claim := Claim("data")
		hub.Apply(ctx, SyncSet(Unique("claims"), Claims), claim)
		before := eu.Get(ctx, claim)

		handEdit(ctx, claim, "spec.volumeName", Unique("by-hand"))
		Eventually(hub.Object(claim)).Should(HaveHealthOn(eu, "Degraded", "kubectl-edit added spec.volumeName", "delete the copy"))
		hub.Apply(ctx, claim.Labelled("tier", "gold"))

		Eventually(eu.Object(claim)).Should(SatisfyAll(HaveLabel("tier", "gold"), HaveValueAt("spec.volumeName", Unique("by-hand")), BeSameAs(before)))
	})

	It("is reported and left under drift: Report, until it is undone by hand", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.drift", "Report"), web)
		eu.Gate.Reset()

		handEdit(ctx, web, containers+"[1]", sidecar)
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Degraded", "kubectl-edit added spec.template.spec.containers.1"))
		Expect(eu.Requests(lab.Writes, lab.In(ns))()).To(BeEmpty())

		hub.Apply(ctx, web.With(containers+"[1]", YAML(`{name: logs, image: "logs:1"}`)))
		Eventually(eu.Object(web)).Should(HaveValueAt(containers, HaveLen(3)))
		hub.Apply(ctx, web)
		Eventually(eu.Object(web)).Should(HaveValueAt(containers, HaveLen(2)))

		handEdit(ctx, web, containers+"[0].imagePullPolicy", "Always")
		handEdit(ctx, web, containers, eu.Get(ctx, web).At(containers).([]any)[:1])
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Degraded", "added spec.template.spec.containers.0.imagePullPolicy;"))
		handEdit(ctx, web, containers+"[0].imagePullPolicy", "IfNotPresent")
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
	})

	It("gives way to the entry's own item when the source changes under drift: Report", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.drift", "Report"), web)
		handEdit(ctx, web, containers+"[0].name", "renamed")
		Eventually(hub.Object(web)).Should(HaveHealth("Degraded"))

		hub.Set(ctx, web, Image, "app:2")

		Eventually(eu.Object(web)).Should(HaveValueAt(containers, HaveExactElements(HaveKeyWithValue("image", "app:2"))))
	})

	It("shows in diff before it is removed, even where it excludes a field of the entry", func(ctx SpecContext) {
		web = web.With(containers+"[0].ports", YAML(`[{name: http, containerPort: 80}]`))
		hub.Sync(ctx, set, web)
		hub.Stop(ctx)
		handEdit(ctx, web, containers+"[0].ports[0].containerPort", 9090)
		handEdit(ctx, web, containers+"[1]", sidecar)
		edited := eu.Get(ctx, web)

		Expect(runDiff(ctx, hub.CLI(), []*Object{set})).To(SatisfyAll(exitWith(1, "kubectl-edit"), HaveField("Output", SatisfyAll(
			MatchRegexp(`(?m)^\s*-.*name: sidecar`), MatchRegexp(`(?m)^\s*-.*containerPort: 9090`), MatchRegexp(`(?m)^\s*\+.*containerPort: 80`),
		))))
		Expect(eu.Get(ctx, web)).To(HaveValueAt("spec", edited.At("spec")))
	})
})
