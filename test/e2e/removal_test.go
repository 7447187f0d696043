package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = pruning.Describe("a delete", func() {
	var set, settings, before *Object

	BeforeEach(func(ctx SpecContext) {
		set, settings = SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, set, settings, ConfigMap("other"))
		before = eu.Get(ctx, settings)
	})

	deletes := func() []lab.Request { return eu.Requests(lab.Verb("delete"), lab.In(ns))() }

	It("that is refused is reported and retried, also after a restart", func(ctx SpecContext) {
		allow := eu.Gate.Deny(lab.Verb("delete"))
		hub.Delete(ctx, settings)
		Eventually(hub.Object(set)).Should(BeUnready("Failed", "cannot be removed", "denied by the gate"))

		hub.Stop(ctx)
		eu.Gate.Reset()
		hub.Start(ctx)
		Eventually(deletes).ShouldNot(BeEmpty())
		allow()

		Eventually(eu.Object(settings)).ShouldNot(Exist())
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("that waits for a finalizer names it, and keeps the SyncSet until it is through", func(ctx SpecContext) {
		eu.As("operator").Set(ctx, settings, "metadata.finalizers", []string{"example.com/backup"})

		hub.Delete(ctx, set)
		Eventually(hub.Object(set)).Should(BeUnready("Deleting", "1 left on eu"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Progressing", "example.com/backup"))

		eu.Unset(ctx, settings, "metadata.finalizers")
		Eventually(hub.Object(set)).ShouldNot(Exist())
	})

	It("that awaits its retry is dropped when the source is created again", func(ctx SpecContext) {
		allow := eu.Gate.Deny(lab.Verb("delete"))
		hub.Delete(ctx, settings)
		Eventually(deletes).ShouldNot(BeEmpty())

		hub.Apply(ctx, settings.With("data.color", "red"))
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		allow()

		Eventually(hub.Object(set)).Should(BeReady())
		Consistently(eu.Object(settings)).Should(BeSameAs(before))
	})

	It("that is under way spares an object that has taken the copy's place", func(ctx SpecContext) {
		release := eu.Gate.Block(lab.Verb("delete"))
		hub.Delete(ctx, settings)
		Eventually(deletes).ShouldNot(BeEmpty())

		eu.Delete(ctx, settings)
		eu.Apply(ctx, settings)
		theirs := eu.Get(ctx, settings)
		release()

		Eventually(hub.Object(set)).Should(SatisfyAll(BeReady(), HaveValueAt("status.targets[0].total", 1)))
		Expect(eu.Object(settings)()).To(BeUntouchedSince(theirs))
	})

	It("that is under way spares a copy whose marks have just been rewritten", func(ctx SpecContext) {
		release := eu.Gate.Block(lab.Verb("delete"))
		hub.Delete(ctx, settings)
		Eventually(deletes).ShouldNot(BeEmpty())

		eu.As("alice").Set(ctx, settings, "metadata.annotations[copy.syncset.dev/prune]", "disabled")
		release()

		Eventually(hub.Object(set)).Should(SatisfyAll(BeReady(), HaveValueAt("status.targets[0].total", 1)))
		Eventually(eu.Object(settings)).Should(BeReleased(before))
	})

	DescribeTable("is not sent while the watch has yet to show an edit", func(ctx SpecContext, kind Kind, resource string) {
		edited := map[Kind]*Object{SyncSets: set, SyncTargets: SyncTarget("eu")}[kind]
		watches := []lab.Filter{lab.Watches, lab.Resource(resource)}
		release := hub.Gate.Block(watches...)
		hub.Gate.Reset()
		hub.Gate.EndWatches(watches...)
		Eventually(func() []lab.Request { return hub.Gate.Requests(watches...) }).ShouldNot(BeEmpty())
		hub.Set(ctx, edited, "spec.suspend", true)
		DeferCleanup(func(ctx SpecContext) { hub.Set(ctx, edited, "spec.suspend", false) })

		hub.Delete(ctx, settings)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Progressing", "the hub has just changed"))
		release()

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "is suspended"))
		Expect(deletes()).To(BeEmpty())
	},
		Entry("of the SyncSet", SyncSets, "syncsets"),
		Entry("of the SyncTarget", SyncTargets, "synctargets"),
	)

	It("is not sent if the live read finds the source back before the watch does", func(ctx SpecContext) {
		release := hub.Gate.Block(lab.Verb("get"), lab.Named("settings"))
		hub.Delete(ctx, settings)
		Eventually(hub.Requests(lab.Verb("get"), lab.Named("settings"))).ShouldNot(BeEmpty())

		hub.Apply(ctx, settings.With("data.color", "red"))
		release()

		Eventually(eu.Object(settings)).Should(SatisfyAll(HaveValueAt("data.color", "red"), BeSameAs(before)))
		Expect(deletes()).To(BeEmpty())
	})
})
