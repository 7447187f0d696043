package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = keeping.Describe("a copy is released", func() {
	var set, settings, other *Object

	BeforeEach(func() {
		set, settings, other = SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings", "color", "blue"), ConfigMap("other")
	})

	It("under prune: false, unless its source is annotated to be pruned", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.prune", false), settings, other.Annotated("syncset.dev/prune", "enabled"))
		before := eu.Get(ctx, settings)

		hub.Delete(ctx, settings, other)

		Eventually(eu.Object(settings)).Should(SatisfyAll(BeReleased(before), HaveValueAt("data.color", "blue")))
		Eventually(eu.Object(other)).ShouldNot(Exist())
	})

	It("when an annotated source is deleted, or pruning turned off, while the controller is down", func(ctx SpecContext) {
		credentials, secrets := Secret("credentials"), SyncSet(Unique("secrets"), Secrets)
		hub.Sync(ctx, set, settings.Annotated("syncset.dev/prune", "disabled"), other)
		hub.Sync(ctx, secrets, credentials)
		annotated, unpruned := eu.Get(ctx, settings), eu.Get(ctx, credentials)

		hub.Stop(ctx)
		hub.Set(ctx, secrets, "spec.prune", false)
		hub.Delete(ctx, settings, other, credentials)
		hub.Start(ctx)

		Eventually(eu.Object(other)).ShouldNot(Exist())
		Eventually(eu.Object(settings)).Should(BeReleased(annotated))
		Eventually(eu.Object(credentials)).Should(BeReleased(unpruned))
	})

	It("when its source is annotated and deleted before the annotation can reach the copy", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings, other)
		before := eu.Get(ctx, settings)

		allow := eu.Gate.Deny(lab.Writes)
		hub.Apply(ctx, settings.Annotated("syncset.dev/prune", "disabled"))
		hub.Delete(ctx, settings)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Failed", "cannot be removed"))
		allow()

		Eventually(eu.Object(settings)).Should(BeReleased(before))
	})

	It("when the annotation is misspelt, which holds the entry until then", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings, other)
		before := eu.Get(ctx, settings)

		hub.Apply(ctx, settings.Annotated("syncset.dev/prune", "false"))
		Eventually(hub.Object(set)).Should(BeUnready("Held", "must be enabled or disabled"))

		hub.Delete(ctx, settings)
		Eventually(eu.Object(settings)).Should(BeReleased(before))
	})

	It("but not an object that takes its place meanwhile", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.prune", false), settings, other)
		lookalike := settings.With("metadata.labels", eu.Get(ctx, settings).GetLabels())
		release := eu.Gate.Block(lab.Writes, lab.Named("settings"))
		eu.Gate.Reset()
		hub.Delete(ctx, settings)
		Eventually(eu.Requests(lab.Writes, lab.In(ns), lab.Named("settings"))).ShouldNot(BeEmpty())

		eu.Delete(ctx, settings)
		eu.As("operator").Apply(ctx, lookalike)
		theirs := eu.Get(ctx, settings)
		release()

		Eventually(hub.Object(set)).Should(SatisfyAll(BeReady(), HaveValueAt("status.targets[0].total", 1)))
		Consistently(eu.Object(settings)).Should(BeUntouchedSince(theirs))
	})

	It("and no other source can claim it", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.prune", false), settings, other)
		hub.Delete(ctx, settings)
		Eventually(eu.Object(settings)).Should(BeUnmarked())
		released, elsewhere := eu.Get(ctx, settings), Unique("elsewhere")

		moving := SyncSet(Unique("moving"), ConfigMaps).With("spec.source.namespaces[0]", elsewhere).With("spec.transforms", YAML(`[{namespace: $ns}]`))
		hub.Apply(ctx, moving, settings.In(elsewhere))

		Eventually(hub.Object(moving)).Should(BeUnready("Conflict", "it was released"))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(released))
	})

	It("when its source is annotated and its SyncSet deleted while the controller is down", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings)
		before := eu.Get(ctx, settings)

		hub.Stop(ctx)
		hub.Apply(ctx, settings.Annotated("syncset.dev/prune", "disabled"))
		hub.Delete(ctx, set)
		hub.Start(ctx)

		Eventually(eu.Object(settings)).Should(BeReleased(before))
	})

	It("by a mark that reaches it although its drift is only reported", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.drift", "Report"), settings)
		eu.As("alice").Set(ctx, settings, "data.color", "red")
		Eventually(hub.Object(set)).Should(BeUnready("Degraded"))

		hub.Apply(ctx, settings.Annotated("syncset.dev/prune", "disabled"))

		Eventually(eu.Object(settings)).Should(SatisfyAll(HaveAnnotation("copy.syncset.dev/prune", "disabled"), HaveValueAt("data.color", "red")))
		Consistently(hub.Object(set)).Should(BeUnready("Degraded"))
	})
})
