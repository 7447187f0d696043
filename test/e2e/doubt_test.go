package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("In doubt, nothing is deleted:", func() {
	var set, settings, before *Object

	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		set, settings = SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, set, settings)
		before = eu.Get(ctx, settings)
	})

	// recovers ends the doubt's spec with proof that the controller works, and has sent no delete.
	recovers := func(ctx SpecContext) {
		GinkgoHelper()
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(eu.Object(settings)).Should(SatisfyAll(HaveValueAt("data.color", "red"), BeSameAs(before)))
		Expect(eu.Requests(lab.Verb("delete", "deletecollection"))()).To(BeEmpty())
	}

	It("when the hub is unreachable", func(ctx SpecContext) {
		hub.Link.Cut()
		Consistently(eu.Object(settings)).Should(BeSameAs(before))

		hub.Link.Restore()
		recovers(ctx)
	})

	It("when the controller starts and may not read the sources", func(ctx SpecContext) {
		hub.Stop(ctx)
		allow := hub.Gate.Deny(lab.Resource("configmaps"))
		hub.Start(ctx)
		Eventually(hub.Object(set)).Should(BeUnready("KindUnavailable", "ConfigMap"))
		Consistently(eu.Object(settings)).Should(BeSameAs(before))

		allow()
		recovers(ctx)
	})

	It("when a source is deleted but the read that would prove it is denied", func(ctx SpecContext) {
		allow := hub.Gate.Deny(lab.Verb("get"), lab.Named("settings"))
		hub.Gate.Reset()

		hub.Delete(ctx, settings)
		Eventually(hub.Requests(lab.Verb("get"), lab.Named("settings"))).ShouldNot(BeEmpty())
		Consistently(eu.Object(settings)).Should(BeSameAs(before))

		allow()
		Eventually(eu.Object(settings)).ShouldNot(Exist())
	})

	It("when the source's CRD is missing", func(ctx SpecContext) {
		widgets := CustomKind("Widget")
		widget := widgets.New("knob")
		hub.Define(ctx, widgets)
		eu.Define(ctx, widgets)
		hub.Apply(ctx, SyncSet("widgets", widgets), widget)
		widgetBefore := eu.Get(ctx, widget)

		hub.Stop(ctx)
		hub.Delete(ctx, widgets.CRD())
		Eventually(hub.Object(widgets.CRD())).ShouldNot(Exist())
		// Were the kind imported again, a live read would rightly show that the source is gone.
		hub.Gate.Deny(lab.Writes, lab.Resource("customresourcedefinitions"))
		hub.Start(ctx)

		Eventually(hub.Object(SyncSets.New("widgets"))).Should(BeUnready("KindUnavailable", "Widget"))
		Consistently(eu.Object(widget)).Should(BeSameAs(widgetBefore))
		recovers(ctx)
	})

	It("when a transform fails", func(ctx SpecContext) {
		hub.Set(ctx, set, "spec.transforms", YAML(`
			- patches:
			  - patch: '[{"op": "remove", "path": "/data/absent"}]'`))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "transforms[0]"))

		hub.Restart(ctx)
		Consistently(eu.Object(settings)).Should(BeUntouchedSince(before))

		hub.Unset(ctx, set, "spec.transforms")
		recovers(ctx)
	})

	It("when a filter fails on a source", func(ctx SpecContext) {
		hub.Set(ctx, set, "spec.resources[0].filter", `object.data.absent == "x"`)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "filter"))

		hub.Unset(ctx, set, "spec.resources[0].filter")
		recovers(ctx)
	})

	It("when an edit leaves the SyncSet selecting nothing", func(ctx SpecContext) {
		hub.Set(ctx, set, "spec.source.selector.matchLabels.mistyped", "label")
		Eventually(hub.Object(set)).Should(BeUnready("NothingSelected"))
		Consistently(eu.Object(settings)).Should(BeSameAs(before))

		hub.Unset(ctx, set, "spec.source.selector")
		recovers(ctx)
	})
})
