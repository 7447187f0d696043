package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = pruning.Describe("a copy keeps its UID", func() {
	It("when a label moves its source from one SyncSet to another", func(ctx SpecContext) {
		settings := ConfigMap("settings")
		for _, team := range []string{"red", "blue"} {
			hub.Apply(ctx, SyncSet(Unique(team), ConfigMaps).With("spec.source.selector.matchLabels.team", team))
		}
		hub.Apply(ctx, settings.Labelled("team", "red"))
		before := eu.Get(ctx, settings)

		for _, team := range []string{"blue", "red", "blue"} {
			hub.Apply(ctx, settings.Labelled("team", team))
			Eventually(eu.Object(settings)).Should(SatisfyAll(HaveAnnotation("copy.syncset.dev/syncsets", Unique(team)), BeSameAs(before)))
		}
		Expect(eu.Requests(lab.Verb("delete"), lab.In(ns))()).To(BeEmpty())
	})

	It("when its API version changes", func(ctx SpecContext) {
		widgets := CustomKind("Widget")
		crd, widget := widgets.CRD(), widgets.New("knob").With("spec.size", 1)
		crd = crd.With("spec.versions[1]", crd.At("spec.versions[0]")).With("spec.versions[1].name", "v2").With("spec.versions[1].storage", false)
		hub.Apply(ctx, crd, widget)
		eu.Apply(ctx, crd)
		eu.AwaitKinds(ctx, widgets)
		set := SyncSet(Unique("app"), widgets).With("spec.resources[0].health.current", "true")
		hub.Sync(ctx, set, widget)
		before := eu.Get(ctx, widget)

		hub.Sync(ctx, set.With("spec.resources[0].apiVersion", ns+".example.com/v2"), widget.With("spec.size", 2))

		Eventually(eu.Object(widget)).Should(SatisfyAll(
			HaveValueAt("spec.size", 2),
			HaveValueAt("metadata.managedFields[0].apiVersion", HaveSuffix("/v2")),
			BeSameAs(before),
		))
		Expect(eu.Requests(lab.Verb("delete"), lab.In(ns))()).To(BeEmpty())
	})
})
