package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = pruning.Describe("the order", func() {
	It("is definitions, objects and then webhooks, and the reverse for deletion", func(ctx SpecContext) {
		gadgets := CustomKind("Gadget")
		crd := gadgets.CRD().Annotated("syncset.dev/prune", "enabled")
		settings, webhook := ConfigMap("settings"), Webhook(func(*Object) error { return nil }, "leases")
		stages := []*Object{crd, settings, webhook}
		set := SyncSet(Unique("app"), Webhooks, ConfigMaps, CRDs).With("spec.source.selector.matchLabels.app", ns)
		for _, obj := range stages {
			hub.Apply(ctx, obj.Labelled("app", ns))
		}

		// inTurn holds each object's write, and sees that no later one is sent meanwhile.
		inTurn := func(verb string, begin func(), objects ...*Object) {
			GinkgoHelper()
			var releases []func()
			for _, obj := range objects {
				releases = append(releases, eu.Gate.Block(lab.Verb(verb), lab.Named(obj.GetName())))
			}
			begin()
			for i, obj := range objects[:len(objects)-1] {
				Eventually(eu.Requests(lab.Verb(verb), lab.Named(obj.GetName()))).ShouldNot(BeEmpty())
				Consistently(eu.Requests(lab.Verb(verb), lab.Named(objects[i+1].GetName())), "500ms").Should(BeEmpty())
				releases[i]()
			}
			releases[len(objects)-1]()
		}

		inTurn("patch", func() { hub.Apply(ctx, set) }, crd, settings, webhook)
		Eventually(hub.Object(set)).Should(BeReady())

		inTurn("delete", func() { hub.Delete(ctx, set) }, webhook, settings, crd)
		Eventually(hub.Object(set)).ShouldNot(Exist())
		for _, obj := range stages {
			Expect(eu.Object(obj)()).NotTo(Exist())
		}
	})
})
