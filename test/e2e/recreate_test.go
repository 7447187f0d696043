package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = workloads.Describe("a change to an immutable field", func() {
	var set, web, before *Object

	BeforeEach(func(ctx SpecContext) {
		set, web = SyncSet(Unique("app"), Deployments), Deployment("web", 0)
		hub.Sync(ctx, set, web)
		before = eu.Get(ctx, web)
	})

	reselected := func() *Object {
		return web.With("spec.selector.matchLabels.app", "shop").With("spec.template.metadata.labels.app", "shop")
	}

	It("fails with its cause, and replaces the copy only once the source is annotated", func(ctx SpecContext) {
		hub.Apply(ctx, reselected())
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Failed", "spec.selector is immutable", "syncset.dev/recreate=enabled"))
		Expect(eu.Get(ctx, web)).To(BeSameAs(before))

		hub.Apply(ctx, reselected().Annotated("syncset.dev/recreate", "enabled"))

		Eventually(eu.Object(web)).Should(SatisfyAll(HaveValueAt("spec.selector.matchLabels.app", "shop"), Not(BeSameAs(before))))
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
	})

	It("replaces nothing if the object is invalid, with or without that change", func(ctx SpecContext) {
		for field, invalid := range map[string]*Object{
			"spec.minReadySeconds":      web.With("spec.minReadySeconds", -1),
			"spec.revisionHistoryLimit": reselected().With("spec.revisionHistoryLimit", -1),
		} {
			hub.Apply(ctx, invalid.Annotated("syncset.dev/recreate", "enabled"))
			Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Failed", field))
		}

		Expect(eu.Requests(lab.Verb("delete"), lab.In(ns))()).To(BeEmpty())
		Expect(eu.Get(ctx, web)).To(BeSameAs(before))
	})
})
