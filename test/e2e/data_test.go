package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = workloads.Describe("what holds data", func() {
	It("is released with its namespace, reclaimed by its source, and deleted only if annotated", func(ctx SpecContext) {
		set, claim := SyncSet(Unique("app"), Claims), Claim("data")
		hub.Apply(ctx, set, claim)
		before, namespace := eu.Get(ctx, claim), eu.Get(ctx, Namespaces.New(ns))
		Expect(namespace).To(BeCopyOf(hub))

		hub.Delete(ctx, claim)
		Eventually(eu.Object(claim)).Should(BeReleased(before))
		Eventually(eu.Object(namespace)).Should(BeReleased(namespace))

		hub.Apply(ctx, claim.Annotated("syncset.dev/prune", "enabled"))
		Eventually(eu.Object(claim)).Should(SatisfyAll(BeCopyOf(hub), BeSameAs(before)))

		hub.Delete(ctx, claim)
		Eventually(eu.Object(claim)).ShouldNot(Exist())
	})

	It("is released with its objects if it is a CRD", func(ctx SpecContext) {
		widgets := CustomKind("Widget")
		crd, theirs := widgets.CRD().Labelled("app", ns), widgets.New("theirs")
		set := SyncSet(Unique("app"), CRDs).With("spec.source.selector.matchLabels.app", ns)
		hub.Sync(ctx, set, crd)
		eu.Apply(ctx, theirs)
		before := eu.Get(ctx, crd)

		hub.Delete(ctx, set)

		Eventually(hub.Object(set)).ShouldNot(Exist())
		Expect(eu.Get(ctx, crd)).To(BeReleased(before))
		Expect(eu.Object(theirs)()).To(Exist())
	})
})
