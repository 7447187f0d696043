package e2e

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = keeping.Describe("a kind that goes", func() {
	var (
		widgets             Kind
		set, widget, before *Object
	)

	BeforeEach(func(ctx SpecContext) {
		widgets = CustomKind("Widget")
		set, widget = SyncSet(Unique("app"), widgets).With("spec.resources[0].health.current", "true"), widgets.New("knob")
		eu.Define(ctx, widgets)
		hub.Sync(ctx, set, widget)
		before = eu.Get(ctx, widget)
	})

	It("from the target takes its copies along, but a failed discovery proves nothing", func(ctx SpecContext) {
		hub.Stop(ctx)
		allow := eu.Gate.Deny(func(r lab.Request) bool { return strings.HasSuffix(r.Path, widgets.APIVersion) })
		hub.Delete(ctx, set)
		hub.Start(ctx)
		Eventually(hub.Object(set)).Should(BeUnready("Deleting", "Widget cannot be watched"))
		Expect(eu.Get(ctx, widget)).To(BeSameAs(before))

		eu.Delete(ctx, widgets.CRD())
		Eventually(eu.Object(widgets.CRD())).ShouldNot(Exist())
		Expect(hub.Object(set)()).To(Exist())
		allow()

		Eventually(hub.Object(set)).ShouldNot(Exist())
	})

	It("from its SyncSet by a misspelling holds its copies", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.resources[1]", ConfigMaps), widget, ConfigMap("settings"))

		hub.Set(ctx, set, "spec.resources[0].kind", "Wigdet")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(widget, "Held", "not pruned", "Wigdet"))

		hub.Set(ctx, set, "spec.resources[0].kind", "Widget")
		Eventually(hub.Object(set)).Should(BeReady())
		Expect(eu.Get(ctx, widget)).To(BeSameAs(before))
	})

	It("from the hub and is imported again latches its copies, also across a restart", func(ctx SpecContext) {
		imported := hub.Get(ctx, widgets.CRD())

		hub.Delete(ctx, imported)

		Eventually(hub.Object(imported)).Should(Not(HaveValueAt("metadata.uid", imported.GetUID())))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SourcesVanished", widget))
		hub.Restart(ctx)
		Consistently(eu.Object(widget)).Should(BeSameAs(before))

		hub.Sync(ctx, set, widget)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveNothingAt("status.holds"))
		Expect(eu.Get(ctx, widget)).To(BeSameAs(before))

		hub.Delete(ctx, widget)
		Eventually(eu.Object(widget)).ShouldNot(Exist())
	})

	It("from the hub does not make its copies' removal a wish, when their sources come back deselected", func(ctx SpecContext) {
		stays, notes := ConfigMap("stays").Labelled("kept", "yes"), ConfigMap("notes")
		hub.Sync(ctx, set.With("spec.resources[1]", ConfigMaps), widget, stays, notes)
		imported := hub.Get(ctx, widgets.CRD())
		hub.Delete(ctx, imported)
		Eventually(hub.Object(imported)).Should(Not(HaveValueAt("metadata.uid", imported.GetUID())))

		hub.Set(ctx, set, "spec.source.selector.matchLabels.kept", "yes")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("Deselected", notes))
		hub.Apply(ctx, widget, stays.Named("marker"))

		eu.Get(ctx, stays.Named("marker"))
		Consistently(eu.Object(widget)).Should(BeSameAs(before))
		hub.Unset(ctx, set, "spec.source.selector")
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("from the hub unseen by a target latches its copies there after a restart", func(ctx SpecContext) {
		imported := hub.Get(ctx, widgets.CRD())
		hub.Stop(ctx)
		hub.Delete(ctx, imported)
		Eventually(hub.Object(imported)).ShouldNot(Exist())
		// Timestamps have whole seconds.
		Eventually(time.Now).Should(BeTemporally(">", before.GetCreationTimestamp().Add(time.Second)))
		hub.Define(ctx, widgets)
		hub.Start(ctx)

		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SourcesVanished", widget))
		hub.Sync(ctx, set, widget)
		Expect(eu.Get(ctx, widget)).To(BeSameAs(before))
	})
})

var _ = It("A source that comes and goes before its imported kind can be watched is pruned", func(ctx SpecContext) {
	hub = StartHub(ctx, eu)
	widgets := CustomKind("Widget")
	widget := widgets.New("brief")
	eu.Define(ctx, widgets)
	list, watch := hub.Gate.Block(lab.Verb("list"), lab.Resource("widgets")), hub.Gate.Block(lab.Watches, lab.Resource("widgets"))
	hub.Apply(ctx, SyncSet("app", widgets), widget)
	list()
	eu.Get(ctx, widget)

	hub.Delete(ctx, widget)
	watch()

	Eventually(eu.Object(widget)).ShouldNot(Exist())
})

var _ = It("A source that is listed while its imported kind's watch is refused is pruned later", func(ctx SpecContext) {
	hub = StartHub(ctx, eu)
	widgets := CustomKind("Widget")
	set, first, second := SyncSet("app", widgets), widgets.New("first"), widgets.New("second")
	eu.Define(ctx, widgets)
	allow := hub.Gate.Deny(lab.Watches, lab.Resource("widgets"))
	hub.Apply(ctx, set, first)
	eu.Get(ctx, first)
	Eventually(hub.Object(set)).Should(BeUnready("KindUnavailable", "cannot be watched"))
	hub.Apply(ctx, second)
	eu.Get(ctx, second)
	allow()
	Eventually(hub.Object(set)).Should(BeUnready("Progressing"))

	hub.Delete(ctx, second)

	Eventually(eu.Object(second)).ShouldNot(Exist())
})
