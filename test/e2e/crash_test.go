package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = pruning.Describe("a controller that is killed leaks nothing", func() {
	var (
		widgets     Kind
		set, widget *Object
	)

	// The kind is new to the Inventory, and leaves the SyncSet with its source, so only the record knows of it.
	BeforeEach(func(ctx SpecContext) {
		widgets = CustomKind("Widget")
		set, widget = SyncSet(Unique("app"), ConfigMaps), widgets.New("knob")
		hub.Define(ctx, widgets)
		eu.Define(ctx, widgets)
		hub.Apply(ctx, widget)
		hub.Sync(ctx, set, ConfigMap("kept"))
	})

	recorded := func() OmegaMatcher {
		return HaveValueAt("status.kinds", ContainElement(HaveKeyWithValue("apiVersion", widgets.APIVersion)))
	}
	// reachApply lets the controller come as far as its write of the widget.
	reachApply := func(ctx SpecContext) (release func()) {
		GinkgoHelper()
		release = eu.Gate.Block(lab.Writes, lab.Resource("widgets"))
		hub.Set(ctx, set, "spec.resources[1]", widgets)
		Eventually(eu.Requests(lab.Writes, lab.Resource("widgets"))).ShouldNot(BeEmpty())
		Expect(hub.Get(ctx, Inventory("eu"))).To(recorded())
		return release
	}
	nothingLeaks := func(ctx SpecContext) {
		GinkgoHelper()
		hub.Delete(ctx, widget)
		hub.Set(ctx, set, "spec.pruneGuard", "Disabled")
		hub.Unset(ctx, set, "spec.resources[1]")
		hub.Gate.Open()
		eu.Gate.Open()
		hub.Start(ctx)

		Eventually(hub.Object(Inventory("eu"))).ShouldNot(recorded())
		Expect(eu.Object(widget)()).NotTo(Exist())
		Eventually(hub.Objects(SyncViews)).ShouldNot(ContainElement(HaveValueAt("spec.source.namespace", ns)))
	}

	It("between recording and applying", func(ctx SpecContext) {
		reachApply(ctx)
		hub.Controller.Kill()

		nothingLeaks(ctx)
	})

	It("between applying and reporting", func(ctx SpecContext) {
		release := reachApply(ctx)
		hub.Gate.Deny(lab.Writes)
		release()
		Eventually(eu.Object(widget)).Should(Exist())
		hub.Controller.Kill()

		nothingLeaks(ctx)
	})
})
